//! Warps by matrices and by maps, and what makes their matrices.

use super::filled::filled;
use super::prepare::{any_count, frame, model_of, output_size, set_count};
use crate::random::Random;
use crate::{Case, HostTensor};
use clops_core::*;

/// What anyone may write into a matrix or a map.
pub(super) const HOSTILE: [f32; 12] = [
    0.0,
    -0.0,
    -1.0,
    f32::NAN,
    f32::INFINITY,
    f32::NEG_INFINITY,
    1e-40,
    1e-25,
    32768.0,
    131_073.0,
    1e25,
    -3e38,
];

fn model(random: &mut Random, pictures: usize) -> Result<(ModelInput, [usize; 2]), Error> {
    let size = output_size(random, pictures);
    let model = model_of(random, &[Filter::Bilinear, Filter::Bilinear, Filter::Nearest], size)?;
    Ok((model.border(random.pick(Border::ALL)), size))
}

/// It takes an output to a turned part of the frame, which often reaches past it.
fn matrix(random: &mut Random, sides: [usize; 2], size: [usize; 2]) -> [f32; 9] {
    let ([width, height], reach) = (sides.map(|it| it as f32), random.pick(&[0.1, 0.4, 0.4, 1.5]));
    let mut share = || 2.0 * random.rng.f32() - 1.0;
    let [across, down] = size.map(|it| reach / it as f32);
    let mut row =
        |side: f32| [share() * side * across, share() * side * down, side * (0.5 + 0.1 * share())];
    let mut matrix: [f32; 9] = bytemuck::cast([row(width), row(height), row(2.0)]);
    match random.below(6) {
        // Positions then tie.
        0 => matrix = matrix.map(|it| (2.0 * it).round() / 2.0),
        1 => matrix[random.below(9)] = random.pick(&HOSTILE),
        2 => {
            let factor = random.pick(&HOSTILE);
            matrix = matrix.map(|it| it * factor);
        }
        _ => {}
    }
    matrix
}

/// Sets the elements of a view in row-major order.
pub(super) fn set(tensor: &mut HostTensor, numbers: &[f32]) -> Result<(), Error> {
    let dense = TensorInfo::new(DType::F32, tensor.info.shape())?;
    let mut index = vec![0; dense.rank()];
    for (number, value) in numbers.iter().enumerate() {
        index
            .iter_mut()
            .zip(dense.strides())
            .zip(dense.shape())
            .for_each(|((it, &stride), extent)| *it = number / stride as usize % extent);
        let steps: isize =
            index.iter().zip(tensor.info.strides()).map(|(&at, stride)| at as isize * stride).sum();
        tensor.bytes[4 * tensor.info.offset().wrapping_add_signed(steps)..][..4]
            .copy_from_slice(&value.to_ne_bytes());
    }
    Ok(())
}

pub(super) fn of_matrices(random: &mut Random) -> Result<(Prepare, Case), Error> {
    let ((mut frame, sides), rows, is_one) =
        (frame(random)?, 2 + random.below(2), random.one_in(5));
    let (len, count) = if is_one { (1, None) } else { (random.below(5), any_count(random)?) };
    if is_one && random.rng.bool() {
        frame = frame.with_batch(random.below(3))?;
    }
    let ((model, size), matrices) =
        (model(random, len)?, TensorInfo::new(DType::F32, &[len, rows, 3][is_one.into()..])?);
    let op = Prepare::transforms(&frame, &matrices, count.as_ref(), &model)?;
    let mut case = filled(random, op.clone())?;
    let numbers: Vec<_> =
        (0..len).flat_map(|_| matrix(random, sides, size).into_iter().take(3 * rows)).collect();
    set(&mut case.inputs[op.planes()], &numbers)?;
    case.inputs[op.planes() + 1..].iter_mut().for_each(|count| set_count(random, count, len));
    Ok((op, case))
}

pub fn matrices(random: &mut Random) -> Result<Case, Error> {
    of_matrices(random).map(|(_, case)| case)
}

pub fn map(random: &mut Random) -> Result<Case, Error> {
    let (mut frame, sides) = frame(random)?;
    if random.one_in(4) {
        frame = frame.with_batch(random.below(3))?;
    }
    let ((model, [width, height]), rarity) = (model(random, 1)?, random.pick(&[4, 100, 1 << 30]));
    let op = Prepare::map(&frame, &TensorInfo::new(DType::F32, &[height, width, 2])?, &model)?;
    let (mut case, beyond) = (filled(random, op.clone())?, random.pick(&[0.0, 2.0]));
    let position = |at: usize| match random.rng.f32() * (sides[at % 2] as f32 - 1.0 + 2.0 * beyond)
        - beyond
    {
        _ if random.one_in(rarity) => random.pick(&HOSTILE),
        near if random.one_in(4) => (near * random.pick(&[2.0, 512.0, 1024.0])).round() / 1024.0,
        usual => usual,
    };
    let positions: Vec<_> = (0..2 * width * height).map(position).collect();
    set(&mut case.inputs[op.planes()], &positions)?;
    Ok(case)
}

pub fn transforms(random: &mut Random) -> Result<Case, Error> {
    let (len, points, numbers) =
        (random.below(random.size / 20 + 3), random.pick(&[2, 5, 5, 68]), 2 + random.below(2));
    let (reals, [width, height]) =
        (|shape: &[usize]| TensorInfo::new(DType::F32, shape), output_size(random, 1));
    let op = match random.below(3) {
        0 => Transforms::from_landmarks(&reals(&[len, points, numbers])?, &reals(&[points, 2])?),
        1 => Transforms::from_boxes(&reals(&[len, 2 * numbers])?, &reals(&[len])?, width, height),
        _ => Transforms::from_corners(&reals(&[len, 4, numbers])?, width, height),
    }?;
    let (mut case, rarity) = (filled(random, op)?, random.pick(&[3, 200, 1 << 30]));
    for input in &mut case.inputs {
        let range = if input.info.rank() == 1 { 10.0 } else { 2000.0 };
        random.overwrite(input, |random| match random.one_in(rarity) {
            true => Some(random.pick(&[0.0, 0.0, 1.0, 64.0, f64::NAN, f64::INFINITY])),
            false => Some(range * (random.rng.f64() - 0.25)),
        });
    }
    Ok(Case { computes: true, ..case })
}
