//! Frames of every format, to pictures of every type.

use super::filled::filled;
use crate::random::Random;
use crate::{Case, HostTensor};
use clops_core::*;

/// A width and a height, of about `pixels` in all. Now and then one is 1, and the other long.
pub(super) fn size(random: &mut Random, pixels: usize) -> [usize; 2] {
    let long = 1 + random.below(pixels.min(16_384));
    match random.below(8) {
        0 => [long, 1 + random.below(2)],
        1 => [1 + random.below(2), long],
        _ => [2, 1].map(|times| 1 + random.below(times * pixels.isqrt())),
    }
}

pub(super) fn frame(random: &mut Random) -> Result<(Frame, [usize; 2]), Error> {
    let [width, height] = size(random, random.size);
    let turns = [Rotation::None, Rotation::None, Rotation::By90, Rotation::By180, Rotation::By270];
    let frame = Frame::new(random.pick(PixelFormat::ALL), width, height)?
        .with_matrix(random.pick(&[ColorMatrix::Bt601, ColorMatrix::Bt709]))
        .with_full_range(random.one_in(3))
        .with_rotation(random.pick(&turns))
        .with_mirror(random.one_in(3));
    Ok((frame, [width, height]))
}

fn model(random: &mut Random, filters: &[Filter], pictures: usize) -> Result<ModelInput, Error> {
    let size = output_size(random, pictures);
    model_of(random, filters, size)
}

/// An interpreter takes long over many tall `pictures`, so they share the pixels of one.
pub(super) fn output_size(random: &mut Random, pictures: usize) -> [usize; 2] {
    let size = size(random, (random.size / 4).div_ceil(pictures.max(1)));
    if random.one_in(3) { size.map(|side| side.next_multiple_of(2)) } else { size }
}

pub(super) fn model_of(
    random: &mut Random,
    filters: &[Filter],
    [width, height]: [usize; 2],
) -> Result<ModelInput, Error> {
    let short_side = Fit::ShortSide(1 + random.below((2 * width.min(height)).min(400)));
    // Covering a long output with a thin frame would pass the limit on a resized side.
    let cover = if width.max(height) < 500 { Fit::Cover } else { Fit::Stretch };
    let mut model = ModelInput::new(width, height)
        .fit(random.pick(&[
            Fit::Letterbox,
            Fit::Corner,
            Fit::Stretch,
            Fit::Stretch,
            cover,
            short_side,
        ]))
        .fill(random.rng.u8(..))
        .filter(random.pick(filters))
        .channels(random.pick(&[Channels::Rgb, Channels::Rgb, Channels::Bgr, Channels::Grey]))
        .layout(random.pick(&[PictureLayout::Hwc, PictureLayout::Chw]));
    if random.one_in(if (width | height) % 2 == 0 { 3 } else { 8 }) {
        let all = [Channels::Rgba, Channels::Bgra, Channels::Nv12, Channels::I420, Channels::Nv12];
        let channels = random.pick(&all[..if (width | height) % 2 == 0 { 5 } else { 2 }]);
        return Ok(model.channels(channels).layout(PictureLayout::Hwc));
    }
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

pub(super) fn of_a_crop(random: &mut Random) -> Result<Prepare, Error> {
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

/// Into a part of a larger frame. Often nothing is resized.
pub fn into_frame(random: &mut Random) -> Result<Case, Error> {
    let ((frame, sides), (channels, format)) = (
        frame(random)?,
        random.pick(&[(Channels::Nv12, PixelFormat::Nv12), (Channels::I420, PixelFormat::I420)]),
    );
    let mut size = output_size(random, 1).map(|side| side.next_multiple_of(2));
    let model =
        ModelInput::new(size[0], size[1]).filter(random.pick(Filter::ALL)).fill(random.rng.u8(..));
    let mut op = Prepare::new(
        &frame,
        &model.fit(random.pick(&[Fit::Letterbox, Fit::Stretch])).channels(channels),
    )?;
    if sides[0] > 1 && sides[1] > 1 && random.rng.bool() {
        size = sides.map(|side| side / 2 * 2);
        let [x, y] = sides.map(|side| side % 2);
        let same =
            ModelInput::new(size[0], size[1]).filter(random.pick(Filter::ALL)).channels(channels);
        op = Prepare::new(&frame.with_rotation(Rotation::None).with_mirror(false), &same)?
            .with_crop(Rect::new(x, y, size[0], size[1]))?;
    }
    let [x, y] = size.map(|side| 2 * random.below(3).min((16_384 - side) / 2));
    let [width, height] =
        [size[0] + x, size[1] + y].map(|side| (side + random.below(3)).min(16_384));
    let larger = Frame::new(format, width, height)?
        .with_pitch(width + random.below(3))?
        .with_rows(height + random.below(3))?;
    let larger = if random.one_in(4) {
        larger.with_matrix(ColorMatrix::Bt709).with_full_range(true)
    } else {
        larger
    };
    filled(random, op.into_frame(&larger, x, y)?)
}

pub fn boxes(random: &mut Random) -> Result<Case, Error> {
    of_boxes(random).map(|(_, case)| case)
}

pub(super) fn of_boxes(random: &mut Random) -> Result<(Prepare, Case), Error> {
    let ((frame, sides), len) = (frame(random)?, random.below(6));
    let boxes = TensorInfo::new(random.pick(&[DType::I32, DType::F32]), &[len, 4])?;
    let (count, model) = (any_count(random)?, model(random, &Filter::ALL[..3], len)?);
    let op = Prepare::boxes(&frame, &boxes, count.as_ref(), &model)?;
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
    count.iter_mut().for_each(|count| set_count(random, count, len));
    Ok((op, case))
}

pub(super) fn any_count(random: &mut Random) -> Result<Option<TensorInfo>, Error> {
    let count = TensorInfo::new(random.pick(&[DType::I32, DType::U32]), &[1][random.below(2)..])?;
    Ok(random.rng.bool().then_some(count))
}

/// From -1 to just past `len`.
pub(super) fn set_count(random: &mut Random, count: &mut HostTensor, len: usize) {
    let used = random.below(len + 3) as i32 - 1;
    count.bytes[4 * count.info.offset()..][..4].copy_from_slice(&used.to_ne_bytes());
}
