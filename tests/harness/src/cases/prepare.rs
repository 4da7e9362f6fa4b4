//! Frames of every format, to pictures of every type.

use super::filled::filled;
use crate::Case;
use crate::random::Random;
use clops_core::*;

/// A width and a height, of about `pixels` in all. Now and then one is 1, and the other long.
fn size(random: &mut Random, pixels: usize) -> [usize; 2] {
    let long = 1 + random.below(pixels.min(16_384));
    match random.below(8) {
        0 => [long, 1 + random.below(2)],
        1 => [1 + random.below(2), long],
        _ => [2, 1].map(|times| 1 + random.below(times * pixels.isqrt())),
    }
}

fn frame(random: &mut Random) -> Result<(Frame, [usize; 2]), Error> {
    let [width, height] = size(random, random.size);
    let turns = [Rotation::None, Rotation::None, Rotation::By90, Rotation::By180, Rotation::By270];
    let frame = Frame::new(random.pick(PixelFormat::ALL), width, height)?
        .with_matrix(random.pick(&[ColorMatrix::Bt601, ColorMatrix::Bt709]))
        .with_full_range(random.one_in(3))
        .with_rotation(random.pick(&turns))
        .with_mirror(random.one_in(3));
    Ok((frame, [width, height]))
}

/// An interpreter takes long over many tall `pictures`, so they share the pixels of one.
fn model(random: &mut Random, filters: &[Filter], pictures: usize) -> Result<ModelInput, Error> {
    let [width, height] = size(random, (random.size / 4).div_ceil(pictures.max(1)));
    let short_side = Fit::ShortSide(1 + random.below((2 * width.min(height)).min(400)));
    // Covering a long output with a thin frame would pass the limit on a resized side.
    let cover = if width.max(height) < 500 { Fit::Cover } else { Fit::Stretch };
    let mut model = ModelInput::new(width, height)
        .fit(random.pick(&[Fit::Letterbox, Fit::Stretch, cover, short_side]))
        .fill(random.rng.u8(..))
        .filter(random.pick(filters))
        .channels(random.pick(&[Channels::Rgb, Channels::Rgb, Channels::Bgr, Channels::Grey]))
        .layout(random.pick(&[PictureLayout::Hwc, PictureLayout::Chw]));
    let (is_signed, least) = random.pick(&[(false, 0), (true, -128)]);
    let codes = if is_signed { DType::I8 } else { DType::U8 };
    Ok(match random.below(6) {
        0 => model.quantize(DType::I8, Quant::new(1.0, -128)?),
        1 => model,
        // An 8-bit type must hold most of each channel's levels.
        2 | 3 => {
            let unit = random.pick(&[0.7, 1.0, 58.395, 255.0]);
            let means = [(); 3].map(|()| 108.0 + 40.0 * random.rng.f32());
            model = model.normalize(means, [(); 3].map(|()| unit * random.pick(&[1.0, 1.0, -2.0])));
            match is_signed && unit == 1.0 {
                true => model.cast(codes),
                false => {
                    let scale = (0.95 + 2.0 * random.rng.f32()) / unit;
                    model.quantize(codes, Quant::new(scale, least + random.rng.i32(118..138))?)
                }
            }
        }
        _ => {
            if random.rng.bool() {
                let means = [(); 3].map(|()| 200.0 * random.rng.f32());
                let deviations =
                    [(); 3].map(|()| random.pick(&[0.7, 1.0, -2.0, 58.395, 255.0, 1e-39]));
                model = model.normalize(means, deviations);
            }
            model.cast(random.pick(&[DType::F16, DType::F32]))
        }
    })
}

fn of_a_crop(random: &mut Random) -> Result<Prepare, Error> {
    let (mut frame, sides) = frame(random)?;
    if random.one_in(4) {
        frame = frame.with_batch(random.below(4))?;
    }
    let mut op = Prepare::new(&frame, &model(random, Filter::ALL, 1)?)?;
    if random.rng.bool() {
        let [x, y] = sides.map(|side| random.below(side));
        let [width, height] = [sides[0] - x, sides[1] - y].map(|room| 1 + random.below(room));
        op = op.with_crop(Rect::new(x, y, width, height))?;
    }
    Ok(op)
}

pub fn prepare(random: &mut Random) -> Result<Case, Error> {
    of_a_crop(random).and_then(|op| filled(random, op))
}

pub fn boxes(random: &mut Random) -> Result<Case, Error> {
    of_boxes(random).map(|(_, case)| case)
}

pub fn to_frame(random: &mut Random) -> Result<Case, Error> {
    let (prepare, boxes) = match random.rng.bool() {
        true => (of_a_crop(random)?, Vec::new()),
        false => of_boxes(random)
            .map(|(op, mut case)| (op.clone(), case.inputs.split_off(op.planes())))?,
    };
    let outermost = boxes.first().map(|boxes| boxes.info.shape()[0]);
    let mut shape = vec![outermost.unwrap_or(random.below(9)), random.below(random.size / 30 + 2)];
    shape.truncate(random.below(3).max(outermost.is_some().into()));
    shape.push(random.pick(&[2, 3, 4, 6]));
    let op = ToFrame::new(&prepare, &TensorInfo::new(DType::F32, &shape)?)?;
    let op = if random.rng.bool() { op.clipped() } else { op };
    let mut case = filled(random, op)?;
    let point = |random: &mut Random| {
        random
            .one_in(20)
            .then(|| random.pick(&[f64::NAN, f64::INFINITY, -0.0, 1e30]))
            .or(Some(60.0 * random.rng.f64() - 10.0))
    };
    random.overwrite(&mut case.inputs[0], point);
    case.inputs.splice(1.., boxes);
    Ok(Case { computes: true, ..case })
}

fn of_boxes(random: &mut Random) -> Result<(Prepare, Case), Error> {
    let ((frame, sides), len) = (frame(random)?, random.below(6));
    let boxes = TensorInfo::new(random.pick(&[DType::I32, DType::F32]), &[len, 4])?;
    let count = TensorInfo::new(random.pick(&[DType::I32, DType::U32]), &[1][random.below(2)..])?;
    let (count, model) =
        (random.rng.bool().then_some(&count), model(random, &Filter::ALL[..3], len)?);
    let op = Prepare::boxes(&frame, &boxes, count, &model)?;
    let mut case = filled(random, op.clone())?;

    let (boxes, count) = case.inputs[frame.planes().len()..].split_at_mut(1);
    let (info, bytes) = (&boxes[0].info, &mut boxes[0].bytes);
    for (number, corner) in (0..len).flat_map(|number| (0..4).map(move |corner| (number, corner))) {
        // Low ends lie around the first half of the frame, and high ones around the second.
        let share = 0.7 * random.rng.f32() + if corner < 2 { -0.1 } else { 0.4 };
        let usual = share * sides[corner as usize % 2] as f32;
        let awkward = random.one_in(12).then(|| random.awkward_float()).flatten();
        let place = awkward.map_or(usual, |it| it as f32);
        let bits = if info.dtype() == DType::F32 { place.to_bits() } else { place as i32 as u32 };
        let steps = number as isize * info.strides()[0] + corner * info.strides()[1];
        bytes[4 * info.offset().wrapping_add_signed(steps)..][..4]
            .copy_from_slice(&bits.to_ne_bytes());
    }
    for count in count {
        let used = random.below(len + 3) as i32 - 1;
        count.bytes[4 * count.info.offset()..][..4].copy_from_slice(&used.to_ne_bytes());
    }
    Ok((op, case))
}
