//! The README's program: from a camera's NV12 frame to labelled boxes on it, around a stand-in for the NPU's call.
//! It needs only `clops-core` and `clops-pipeline`.

use clops_core::*;
use clops_pipeline::{Decoder, DecoderOptions, Family, Scores};

/// Not a model: its first anchor sees class 2 at the centre, as surely as that is bright.
fn npu(picture: &[u8]) -> Vec<f32> {
    let mut head = vec![0.0; 84 * 8400];
    let score = f32::from(picture[(320 * 640 + 320) * 3]) / 255.0;
    for (row, value) in [(0, 320.0), (1, 320.0), (2, 40.0), (3, 20.0), (4 + 2, score)] {
        head[row * 8400] = value;
    }
    head
}

fn main() -> Result<(), clops_pipeline::Error> {
    let frame = Frame::new(PixelFormat::Nv12, 1920, 1080)?;
    let prepare = Prepare::new(&frame, &ModelInput::new(640, 640))?;
    let outputs = [TensorInfo::new(DType::F32, &[1, 84, 8400])?];
    let mut options = DecoderOptions::new(80, Scores::Probabilities).size(640, 640);
    options.frame = Some(prepare.clone());
    let mut decoder = Decoder::new(Family::YoloV8, &outputs, &options)?.on_cpu()?;

    let (mut nv12, mut picture) =
        (vec![235; frame.buffer_bytes()], vec![0; prepare.output().len()]);
    prepare.run(&nv12, &mut picture)?;
    let head = npu(&picture);
    let found = decoder.run(&[View::new(&outputs[0], &head)])?;
    Draw::rows(&frame, &mut nv12, found.rows(), "person\nbicycle\ncar")?;

    let drawn = nv12.iter().filter(|&&byte| byte != 235).count();
    println!("{:?}, drawn with {drawn} bytes", found.rows());
    Ok(())
}
