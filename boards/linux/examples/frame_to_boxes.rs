//! From a camera's NV12 frame to boxes in its own pixels, around a stand-in for the NPU's call.
//! It needs only `clops-core`.

use clops_core::*;

/// Not a model: its first anchor sees class 7 at the centre, as surely as that is bright.
fn npu(picture: &[u8]) -> Vec<f32> {
    let mut head = vec![0.0; 84 * 8400];
    let score = f32::from(picture[(320 * 640 + 320) * 3]) / 255.0;
    for (row, value) in [(0, 320.0), (1, 320.0), (2, 40.0), (3, 20.0), (4 + 7, score)] {
        head[row * 8400] = value;
    }
    head
}

fn main() -> Result<(), Error> {
    let frame = Frame::new(PixelFormat::Nv12, 1920, 1080)?;
    let prepare = Prepare::new(&frame, &ModelInput::new(640, 640))?;
    let detect = Detect::new(&TensorInfo::new(DType::F32, &[84, 8400])?, &DetectOptions::new())?;

    let (nv12, mut picture) = (vec![235; frame.buffer_bytes()], vec![0; prepare.output().len()]);
    let (mut rows, mut anchors) = ([0.0; 300 * 6], [0; 300]);
    let mut scratch = vec![0; detect.scratch_len()];

    prepare.run(&nv12, &mut picture)?;
    let head = npu(&picture);
    let found = detect.run(&head, &mut rows, &mut anchors, &mut scratch)?;
    for &[x1, y1, x2, y2, score, class] in &rows.as_chunks().0[..found.kept] {
        println!("{class}: {score} at {:?}", prepare.mapping().box_to_frame([x1, y1, x2, y2]));
    }
    Ok(())
}
