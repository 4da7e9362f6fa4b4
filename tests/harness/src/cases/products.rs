//! Matrix products, resized tensors, and the masks that are made of both.

use super::filled::filled;
use super::prepare::{any_count, of_a_crop, set_count};
use super::warps::{HOSTILE, set};
use crate::Case;
use crate::random::Random;
use clops_core::*;

const FACTORS: [DType; 6] =
    [DType::F32, DType::F32, DType::F16, DType::QU8, DType::QI8, DType::QI8];

/// Its floats are moderate and often tie. A few cases have some that are not finite.
fn of_numbers(random: &mut Random, op: impl clops_pipeline::Op) -> Result<Case, Error> {
    let (mut case, rarity, is_coarse) =
        (filled(random, op)?, random.pick(&[50, 1 << 30, 1 << 30]), random.one_in(3));
    for input in &mut case.inputs {
        random.overwrite(input, |random| match 8.0 * random.rng.f64() - 4.0 {
            _ if random.one_in(rarity) => {
                Some(random.pick(&[f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0]))
            }
            usual => Some(if is_coarse { usual.round() } else { usual }),
        });
    }
    Ok(Case { computes: true, ..case })
}

fn batch(random: &mut Random) -> Vec<usize> {
    (0..random.pick(&[0, 0, 0, 1, 2, 3]))
        .map(|_| random.pick(&[1, 1, 2, 2, 2, 2, 2, 2, 3, 0]))
        .collect()
}

pub fn matmul(random: &mut Random) -> Result<Case, Error> {
    let (batch, small) = (batch(random), random.pick(&[1, 1, 2, 4, 5, 9, 37]));
    let depth = random.pick(&[0, 1, 3, 4, 8, 16, 16, 32, 37, 68]);
    let room = 8 * random.size / (small * depth * batch.iter().product::<usize>()).max(4);
    let mut sides = [small, random.extent(room)];
    sides.rotate_left(random.below(2));
    let mut factor = |matrix: [usize; 2]| {
        let shape = if random.one_in(8) {
            vec![depth]
        } else {
            [&random.narrower(&batch), &matrix[..]].concat()
        };
        let dtype = random.pick(&FACTORS);
        random.info(dtype, &shape)
    };
    let (left, right) = (factor([sides[0], depth])?, factor([depth, sides[1]])?);
    let mut case = of_numbers(random, MatMul::new(&left, &right)?)?;
    // A gallery is dense, and transposed.
    if let (&[_, columns], true) = (right.shape(), random.rng.bool()) {
        case.inputs[1] = random.moderate(&right.reshape(&[columns, depth])?.permute(&[1, 0])?, 0);
    }
    Ok(case)
}

/// A width and a height, which may take several tiles.
fn size(random: &mut Random, pixels: usize) -> [usize; 2] {
    let most = random.pick(&[pixels.isqrt(), pixels.isqrt(), pixels.min(600)]);
    let width = random.extent(most);
    [width, random.extent(pixels / width)]
}

/// The input of one: mostly smaller.
fn source_size(random: &mut Random, size: [usize; 2]) -> [usize; 2] {
    let eighths = random.pick(&[1, 1, 2, 2, 5, 8, 13]);
    size.map(|side| (side * eighths / 8 + usize::from(random.one_in(3))).max(1))
}

pub fn resize(random: &mut Random) -> Result<Case, Error> {
    let (mut shape, ending) = (batch(random), random.below(3));
    if ending == 0 {
        shape.push(random.pick(&[1, 2, 5, 19]));
    }
    let [width, height] = size(random, 2 * random.size / shape.iter().product::<usize>().max(1));
    shape.extend(source_size(random, [height, width]));
    let dtype = random.pick(&[DType::F32, DType::F32, DType::F16, DType::U8, DType::QI8]);
    let op = Resize::new(&random.info(dtype, &shape)?, width, height, random.pick(Alignment::ALL))?;
    let op = match ending {
        0 => op.argmax(random.pick(&[DType::U8, DType::U8, DType::I16, DType::I32, DType::I64]))?,
        1 => {
            let (number, function) = (
                TensorInfo::new(DType::F32, &[])?,
                random.pick(&[Function::Greater, Function::GreaterOrEqual]),
            );
            let threshold = [random.pick(&[
                0.0,
                0.0,
                1.0,
                -2.0,
                100.0,
                f32::INFINITY,
                f32::NEG_INFINITY,
                f32::NAN,
            ])];
            op.with_comparison(function, View::new(&number, &threshold), random.rng.bool())
                .ok_or(Error::NoInputs)?
        }
        _ => op,
    };
    of_numbers(random, op)
}

/// Rows of `columns` numbers that start with a box, which may reach past a frame or be hostile.
pub(super) fn rows(random: &mut Random, len: usize, columns: usize, sides: [usize; 2]) -> Vec<f32> {
    let row = |_| {
        let [x, y] = sides.map(|side| (1.2 * random.rng.f32() - 0.3) * side as f32);
        let [width, height] =
            sides.map(|side| random.rng.f32() * random.pick(&[0.1, 0.6, 1.3]) * side as f32);
        let mut row = [
            x,
            y,
            x + width,
            y + height,
            random.rng.f32(),
            random.pick(&[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 123.0]),
        ];
        match random.below(6) {
            0 => row[random.below(6)] = random.pick(&HOSTILE),
            1 => row = row.map(|it| (2.0 * it).round() / 2.0),
            _ => {}
        }
        row.into_iter().take(columns)
    };
    (0..len).flat_map(row).collect()
}

pub fn masks(random: &mut Random) -> Result<Case, Error> {
    let (len, channels) = (
        if random.one_in(12) { 260 } else { random.below(6) },
        random.pick(&[1, 3, 8, 16, 32, 32, 37]),
    );
    let own = size(random, random.size * 4 / (4 + channels / 4 + len / 16));
    let options = if random.one_in(3) && len < 6 {
        MaskOptions::in_frame(&of_a_crop(random)?)?
    } else {
        MaskOptions::new(own[0], own[1])
    };
    let options = if random.one_in(4) && len < 6 { options.separate() } else { options };
    let ([width, height], block) = (source_size(random, own), random.pick(&[4, 8, 16]));
    let (shape, layout) = match random.below(4) {
        0 => (vec![1, height, width, channels], PictureLayout::Hwc),
        1 => (vec![1, channels.div_ceil(block), height, width, block], PictureLayout::Chw),
        _ => (vec![channels, height, width], PictureLayout::Chw),
    };
    let (dtype, columns, count) = (random.pick(&FACTORS), random.pick(&[4, 6]), any_count(random)?);
    let [coefficients, boxes] =
        [channels, columns].map(|it| TensorInfo::new(DType::F32, &[len, it]));
    let op = Masks::new(
        &coefficients?,
        &random.info(dtype, &shape)?,
        &boxes?,
        count.as_ref(),
        &options.layout(layout),
    )?;
    let sides = [1, 2].map(|it| op.output().shape()[op.output().rank() - it]);
    let mut case = of_numbers(random, op)?;
    set(&mut case.inputs[2], &rows(random, len, columns, sides))?;
    case.inputs[3..].iter_mut().for_each(|count| set_count(random, count, len));
    Ok(case)
}
