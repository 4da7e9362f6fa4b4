//! Seeded frames in the ratios that have loops of their own, wide enough for several strips.

use super::testing::{Vec, check, check_on_noise, dense, laid_out, noise, pick};
use crate::Rotation::{By90, By180, By270};
use crate::*;
use fastrand::Rng;

/// Of a side of the frame to that of the output.
const RATIOS: [[usize; 2]; 10] =
    [[1, 1], [1, 1], [1, 1], [2, 1], [3, 1], [4, 1], [1, 3], [7, 5], [17, 4], [31, 2]];

fn any_model(rng: &mut Rng, [width, height]: [usize; 2]) -> ModelInput {
    let model = ModelInput::new(width, height)
        .fit(Fit::Stretch)
        .filter(pick(rng, &Filter::ALL[..3]))
        .channels(pick(rng, &[Channels::Rgb, Channels::Bgr, Channels::Grey]))
        .layout(pick(rng, &[PictureLayout::Hwc, PictureLayout::Hwc, PictureLayout::Chw]));
    match rng.u8(..11) {
        8.. if rng.u8(..3) == 0 || (width | height) % 2 == 1 => {
            model.layout(PictureLayout::Hwc).channels(pick(rng, &[Channels::Rgba, Channels::Bgra]))
        }
        8.. => {
            model.layout(PictureLayout::Hwc).channels(pick(rng, &[Channels::Nv12, Channels::I420]))
        }
        0 => model.normalize([123.675, 116.28, 103.53], [58.395, 57.12, 57.375]).cast(DType::F32),
        1 => model.normalize([0.0; 3], [255.0; 3]).cast(DType::F16),
        2 => model.quantize(DType::I8, Quant::new(pick(rng, &[1.0, 1.1]), -128).unwrap()),
        _ => model,
    }
}

#[test]
fn every_format_in_every_ratio_and_turn() {
    let rng = &mut Rng::with_seed(1);
    for _ in 0..1000 {
        let ([from, to], format) = (pick(rng, &RATIOS), pick(rng, PixelFormat::ALL));
        let [width, height] =
            pick(rng, &[[32, 5], [45, 43], [96, 4], [131, 3], [704, 2], [66, 36], [3, 90]])
                .map(|side: usize| side.div_ceil(to));
        let crop = Rect::new(rng.usize(..3), rng.usize(..3), width * from, height * from);
        let size = [crop.x + crop.width + rng.usize(..2), crop.y + crop.height];
        let mut frame = Frame::new(format, size[0], size[1]).unwrap();
        let is_packed_yuv = matches!(format, PixelFormat::Yuyv | PixelFormat::Uyvy);
        if frame.planes().len() == 1 && !is_packed_yuv && rng.u8(..4) == 0 {
            let order = pick(rng, &[[2, 0, 1], [1, 0, 2], [0, 2, 1]]);
            let pixels = laid_out(DType::U8, frame.planes()[0].shape(), &order, 0);
            frame = Frame::from_tensor(format, &pixels).unwrap();
        }
        let rotation = pick(rng, &[Rotation::None, Rotation::None, By90, By180, By270]);
        let sides =
            if matches!(rotation, By90 | By270) { [height, width] } else { [width, height] };
        let frame = frame.with_rotation(rotation).with_mirror(rng.u8(..4) == 0);
        let model = any_model(rng, sides.map(|side| side * to));
        let prepare = Prepare::new(
            &frame,
            &if rng.u8(..12) == 0 { model.filter(Filter::Area) } else { model },
        );
        check_on_noise(rng, &prepare.unwrap().with_crop(crop).unwrap());
    }
}

/// The rows are long enough for several chunks, and the buffer ends with the frame.
#[test]
fn every_format_is_warped_inside_the_frame_and_over_its_edges() {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..300 {
        let frame =
            Frame::new(pick(rng, PixelFormat::ALL), rng.usize(150..160), rng.usize(9..14)).unwrap();
        let (size, rows) = (pick(rng, &[[128, 4], [300, 2], [45, 10]]), rng.usize(2..4));
        let model = any_model(rng, size)
            .filter(pick(rng, &Filter::ALL[..2]))
            .border(pick(rng, Border::ALL));
        let op = Prepare::transforms(&frame, &dense(DType::F32, &[rows, 3]), None, &model).unwrap();
        let (across, down) =
            (pick(rng, &[140.0, 160.0]) / size[0] as f32, pick(rng, &[4.0, 14.0]) / size[1] as f32);
        let [a, b, c, d] = [(); 4].map(|()| rng.f32() - 0.5);
        let matrix =
            [across, a, 2.0 + 6.0 * b, c / 100.0, down, 2.0 + 6.0 * d, a / 4000.0, b / 100.0, 1.0];
        let mut inputs: Vec<_> = frame.planes().iter().map(|plane| noise(rng, plane)).collect();
        inputs.push(bytemuck::cast_slice(&matrix[..3 * rows]).into());
        check(rng, &op, &inputs);
    }
}
