use super::filled::filled;
use crate::random::Random;
use crate::{Case, HostTensor};
use clops_core::{AxisOrder, Concat, DType, Error, Operator, Reverse, ReverseBy, TensorInfo};

pub fn any_tensor(random: &mut Random, least_rank: usize) -> Result<TensorInfo, Error> {
    let (dtype, shape) = (random.pick(DType::ALL), random.shape(least_rank));
    random.info(dtype, &shape)
}

/// An axis, counted from either end. The last two are where the special kernels are.
pub fn any_axis(random: &mut Random, rank: usize) -> (usize, i32) {
    let from_end = if random.rng.bool() { random.below(rank.min(2)) } else { random.below(rank) };
    let axis = rank - 1 - from_end;
    (axis, axis as i32 - if random.rng.bool() { rank as i32 } else { 0 })
}

fn any_axes(random: &mut Random, rank: usize) -> (Vec<i32>, AxisOrder) {
    let count = if rank == 0 { 0 } else { random.pick(&[0, 1, 1, 1, 1, 2, 3, 6]) };
    let order =
        if random.one_in(5) { AxisOrder::InnermostFirst } else { AxisOrder::OutermostFirst };
    ((0..count).map(|_| any_axis(random, rank).1).collect(), order)
}

pub fn reverse(random: &mut Random) -> Result<Case, Error> {
    let input = any_tensor(random, 0)?;
    let (axes, order) = any_axes(random, input.rank());
    filled(random, Reverse::with_axis_order(&input, &axes, order)?)
}

pub fn reverse_by(random: &mut Random) -> Result<Case, Error> {
    let input = any_tensor(random, 0)?;
    let (axes, order) = any_axes(random, input.rank());
    let axes = HostTensor::of(&[axes.len()], &axes)?;
    let mut case = filled(random, ReverseBy::with_axis_order(&input, &axes.info, order)?)?;
    case.inputs[1] = axes;
    Ok(case)
}

pub fn concat(random: &mut Random) -> Result<Case, Error> {
    let first = any_tensor(random, 1)?;
    let (axis, named) = any_axis(random, first.rank());
    let (count, is_even) = (random.pick(&[1, 2, 2, 3, 3, 4, 4, 4, 5, 9]), random.rng.bool());
    let mut shape = first.shape().to_vec();
    if is_even && random.rng.bool() {
        shape[axis] = random.pick(&[1, 1, 2]);
    }
    let mut inputs = Vec::new();
    for _ in 0..count {
        if !is_even {
            shape[axis] = if random.one_in(8) { 0 } else { random.extent(first.shape()[axis] + 1) };
        }
        inputs.push(random.info(first.dtype(), &shape)?);
    }
    let mut op = Concat::new(inputs, named)?;
    if random.rng.bool() {
        let output = random.info(first.dtype(), op.output().shape())?;
        op = op.with_output(&output)?;
    }
    filled(random, op)
}
