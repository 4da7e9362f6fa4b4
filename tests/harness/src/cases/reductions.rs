use super::filled::filled;
use super::movement::{any_axis, any_tensor};
use crate::random::Random;
use crate::{Case, HostTensor};
use clops_core::*;

/// An input like `info` to be put in order: random bits, or a few values that often tie.
pub fn contestants(random: &mut Random, info: &TensorInfo) -> Result<HostTensor, Error> {
    let (mut tensor, size) = (random.input(info)?, info.dtype().size());
    if random.one_in(4) {
        return Ok(tensor);
    }
    let mut few = random.bits(&TensorInfo::new(info.dtype(), &[6])?, 0);
    // The extremes of the integers, and two that differ in their low byte alone.
    for (cell, bits) in few.bytes.chunks_exact_mut(size).zip([0, -1, 1i64 << (8 * size - 1), 1]) {
        if random.rng.bool() {
            cell.copy_from_slice(&bits.to_le_bytes()[..size]);
        }
    }
    let specials =
        [0.0, -0.0, -1.0, -1.0 - f64::EPSILON, f64::NEG_INFINITY, f64::INFINITY, f64::NAN, 1e-40];
    random.overwrite(&mut few, |random| Some(random.pick(&specials)).filter(|_| !random.one_in(4)));
    let count = 1 + random.below(6);
    for cell in tensor.bytes.chunks_exact_mut(size) {
        cell.copy_from_slice(&few.bytes[size * random.below(count)..][..size]);
    }
    Ok(tensor)
}

/// Any of the types that hold `len` positions.
pub fn index_type(random: &mut Random, len: usize) -> DType {
    use DType::*;
    let narrow =
        usize::from(len > 1 << 7) + usize::from(len > 1 << 8) + 2 * usize::from(len > 1 << 15);
    random.pick(&[I8, U8, I16, U16, I32, U32, I64, U64][narrow..])
}

/// Some axes, and perhaps a number of their first positions.
fn any_axes(random: &mut Random, input: &TensorInfo) -> (Vec<i32>, usize, Option<usize>) {
    let count = random.pick(&[0, 1, 1, 1, 1, 2, 2, 3, 8]);
    let axes = &random.permutation(input.rank())[..count.min(input.rank())];
    let len: usize = axes.iter().map(|&axis| input.shape()[axis]).product();
    let first = random.one_in(4).then(|| len - random.below(len.min(20)));
    (axes.iter().map(|&axis| axis as i32).collect(), len, first)
}

pub fn reduce(random: &mut Random) -> Result<Case, Error> {
    let aggregate = random.pick(Aggregate::ALL);
    let adds = matches!(aggregate, Aggregate::Sum | Aggregate::Mean);
    let mut input = any_tensor(random, 0)?;
    if Reduce::new(&input, aggregate, &[]).is_err() || random.one_in(3) {
        input = TensorInfo::new(random.pick(&[DType::F32, DType::F16]), input.shape())?;
    }
    let (axes, _, first) = any_axes(random, &input);
    let mut op = Reduce::new(&input, aggregate, &axes)?;
    op = if random.rng.bool() { op.keep_axes()? } else { op };
    op = if random.rng.bool() { op.keep_type()? } else { op };
    op = first.map_or(Ok(op.clone()), |len| op.first(len))?;
    let mut case = Case { computes: true, ..filled(random, op)? };
    if adds {
        // The sum of these shows the order of its steps, and never becomes subnormal.
        let has_specials = random.one_in(6);
        random.overwrite(&mut case.inputs[0], |random| match has_specials && random.one_in(50) {
            true => Some(random.pick(&[-0.0, f64::INFINITY, f64::NAN])),
            false => Some((random.rng.f64() * 20.0 - 16.0).exp2() * random.pick(&[1.0, -1.0])),
        });
    } else {
        case.inputs[0] = contestants(random, &input)?;
    }
    Ok(case)
}

pub fn arg_reduce(random: &mut Random) -> Result<Case, Error> {
    let input = any_tensor(random, 0)?;
    let (axes, len, first) = any_axes(random, &input);
    if len == 0 {
        return arg_reduce(random);
    }
    let mut op =
        random.pick(&[ArgReduce::max, ArgReduce::min])(&input, &axes, index_type(random, len))?;
    op = if random.rng.bool() { op.keep_axes()? } else { op };
    op = if random.one_in(3) { op.last_of_ties() } else { op };
    op = first.map_or(Ok(op.clone()), |len| op.first(len))?;
    Ok(Case { inputs: vec![contestants(random, &input)?], ..filled(random, op)? })
}

pub fn softmax(random: &mut Random) -> Result<Case, Error> {
    use DType::*;
    let (mut shape, dtype) = (random.shape(1), random.pick(&[F32, F32, F32, F16, F16, BF16, F64]));
    let mut axis = any_axis(random, shape.len()).1;
    if random.one_in(3) {
        // Long columns, which no one cluster of a device holds.
        (shape, axis) = (vec![random.size / 5 + random.below(9), 4 + random.below(2)], 0);
    }
    let op = Softmax::new(&TensorInfo::new(dtype, &shape)?, axis)?;
    Ok(with_logits(filled(random, op)?, random))
}

pub fn soft_arg_max(random: &mut Random) -> Result<Case, Error> {
    let bins = random.pick(&[1, 3, 4, 7, 8, 16, 16, 17, 64]);
    let shape = [1 + random.below(3), random.below(random.size / bins + 20), bins];
    let op = SoftArgMax::new(&TensorInfo::new(DType::F32, &shape[random.below(3)..])?)?;
    Ok(with_logits(filled(random, op)?, random))
}

fn with_logits(mut case: Case, random: &mut Random) -> Case {
    let range = random.pick(&[1.0, 10.0, 120.0, 1e4]);
    let rarity = random.pick(&[2, 300, 1 << 30, 1 << 30]);
    random.overwrite(&mut case.inputs[0], |random| match random.one_in(rarity) {
        true if random.one_in(20) => Some(random.pick(&[f64::INFINITY, f64::NAN])),
        true => Some(f64::NEG_INFINITY),
        false => Some((random.rng.f64() - 0.5) * range),
    });
    Case { computes: true, ..case }
}
