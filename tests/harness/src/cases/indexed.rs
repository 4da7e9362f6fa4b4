use super::filled::filled;
use super::movement::{any_axis, any_tensor};
use crate::random::Random;
use crate::{Backend, Case, HostTensor};
use clops_core::*;
use clops_pipeline::Op;

/// Index tuples of shape `[..batch, extents.len()]`, in any layout: distinct, colliding, skewed,
/// all equal, or partly out of range.
fn tuples(random: &mut Random, info: &TensorInfo, extents: &[usize]) -> Result<HostTensor, Error> {
    let (count, slots) = (info.len() / extents.len().max(1), extents.iter().product::<usize>());
    let (pattern, has_strays) = (random.below(5), random.one_in(3));
    let (distinct, favourite) = (random.permutation(slots.max(1)), random.below(slots));
    let mut dense = HostTensor::zeroed(info);
    let mut cells = dense.bytes.chunks_exact_mut(info.dtype().size());
    for number in 0..count {
        let mut slot = match pattern {
            0 => distinct[number % distinct.len()],
            1 => favourite,
            2 => (slots as f64 * random.rng.f64().powi(6)) as usize,
            _ => random.below(slots),
        };
        for (&extent, cell) in extents.iter().zip(&mut cells) {
            let (index, signed) = ((slot % extent.max(1)) as i64, extent as i64);
            slot /= extent.max(1);
            let strays = [
                index - signed,
                -1,
                signed,
                -signed - 1,
                index + (1 << 32),
                i64::MIN,
                i32::MIN.into(),
            ];
            let index = if has_strays && random.one_in(6) { random.pick(&strays) } else { index };
            cell.copy_from_slice(&index.to_le_bytes()[..cell.len()]);
        }
    }
    let layout = random.layout(info, false)?;
    let mut laid_out = random.bits(&layout, 0);
    Reverse::new(info, &[])?.run_reference(&[dense.view()], laid_out.view_mut())?;
    Ok(laid_out)
}

/// Now and then `case` gets this operator, which does not skip what is out of range.
fn or_strict(random: &mut Random, case: Case, strict: impl Op) -> Case {
    let pipeline = Case::new(strict, Vec::new()).pipeline;
    let passes =
        || Backend::Reference.run(&pipeline, &case.inputs, &mut case.outputs.clone()).is_ok();
    if random.allows_bad_data || (random.rng.bool() && passes()) {
        Case { pipeline, ..case }
    } else {
        case
    }
}

/// A case of a gather, with tuples into `addressed`.
fn gather_by<T: Op + Clone>(
    random: &mut Random,
    (op, skipping): (T, fn(T, bool) -> T),
    addressed: &[usize],
) -> Result<Case, Error> {
    let mut case = filled(random, skipping(op.clone(), true))?;
    case.inputs[1] = tuples(random, &op.inputs()[1], addressed)?;
    Ok(or_strict(random, case, op))
}

fn index_type(random: &mut Random) -> DType {
    random.pick(&[DType::I32, DType::I32, DType::U32, DType::I64])
}

fn gather_index_type(random: &mut Random) -> DType {
    if random.one_in(3) { random.pick(&[DType::U8, DType::U16]) } else { index_type(random) }
}

/// Up to `rank` axes that hold about `count` elements.
fn batch_shape(random: &mut Random, count: usize, rank: usize) -> Vec<usize> {
    let mut shape = match random.below(8) {
        0 => vec![],
        1 => vec![count.div_ceil(3), 1, 3],
        2 => vec![2, count / 2],
        _ => vec![count],
    };
    shape.truncate(rank);
    shape
}

/// Floats whose sum or product shows the order of its steps, and never becomes subnormal.
fn operand(random: &mut Random, reduction: Reduction, has_specials: bool) -> Option<f64> {
    let magnitude = match reduction {
        Reduction::Update | Reduction::Min | Reduction::Max => return random.awkward_float(),
        _ if has_specials && random.one_in(50) => random.pick(&[0.0, f64::INFINITY, f64::NAN]),
        Reduction::Mul => (random.rng.f64() / 8.0 - 0.0625).exp2(),
        _ => (random.rng.f64() * 24.0 - 18.0).exp2(),
    };
    Some(if random.rng.bool() { magnitude } else { -magnitude })
}

/// A type, and a reduction that is defined on it.
fn any_reduction(random: &mut Random) -> Result<(DType, Reduction), Error> {
    loop {
        let dtype = if random.one_in(3) {
            random.pick(&[DType::F32, DType::I32])
        } else {
            random.pick(DType::ALL)
        };
        let reduction =
            if random.one_in(5) { Reduction::Update } else { random.pick(Reduction::ALL) };
        let [scalar, tuple] = [TensorInfo::new(dtype, &[])?, TensorInfo::new(DType::I32, &[0])?];
        if Scatter::new(&scalar, &tuple, &scalar, reduction).is_ok() {
            return Ok((dtype, reduction));
        }
    }
}

pub fn scatter(random: &mut Random) -> Result<Case, Error> {
    let (dtype, reduction) = any_reduction(random)?;
    let (start, wrap) =
        (random.pick(&[Scatter::new, Scatter::into_zeros, Scatter::in_place]), random.rng.bool());
    let includes = !random.one_in(4);
    scatter_by(random, dtype, reduction, usize::MAX, |data, indices, updates, skips| {
        let op = start(data, indices, updates, reduction)?.wrap_negative(wrap);
        Ok(op.include_self(includes).skip_out_of_range(skips))
    })
}

pub fn scatter_mean(random: &mut Random) -> Result<Case, Error> {
    let types: Vec<_> = DType::ALL
        .iter()
        .copied()
        .filter(|&dtype| dtype != DType::Bool && !dtype.is_quantized())
        .collect();
    let (dtype, start) = (
        random.pick(&types),
        random.pick(&[ScatterMean::new, ScatterMean::into_zeros, ScatterMean::in_place]),
    );
    let includes = random.rng.bool();
    // The reference takes quadratic time.
    scatter_by(random, dtype, Reduction::Add, 200, |data, indices, updates, skips| {
        let op = start(data, indices, updates)?.wrap_negative(true);
        Ok(op.include_self(includes).skip_out_of_range(skips))
    })
}

/// A case of at most `limit` tuples, with values that suit `reduction`.
fn scatter_by<T: Op>(
    random: &mut Random,
    dtype: DType,
    reduction: Reduction,
    limit: usize,
    construct: impl Fn(&TensorInfo, &TensorInfo, &TensorInfo, bool) -> Result<T, Error>,
) -> Result<Case, Error> {
    let shape = if random.one_in(4) {
        vec![random.extent(40), random.pick(&[1, 1, 3, 4, 16])]
    } else {
        random.shape(0)
    };
    let data = random.info(dtype, &shape)?;
    let len = shape.len() - random.pick(&[0, 0, 0, 1, 1, 1, 2, 8]).min(shape.len());
    let (addressed, slice) = shape.split_at(len);
    let most = 2 * random.size / slice.iter().product::<usize>().max(1);
    let count = if random.one_in(4) { random.below(10) } else { random.below(limit.min(most + 2)) };
    let batch = batch_shape(random, count, (8 - slice.len()).min(7));
    let indices = TensorInfo::new(index_type(random), &[&batch[..], &[len]].concat())?;
    let updates = plan::dense(&data, &[&batch, slice].concat())?;

    let case = filled(random, construct(&data, &indices, &updates, true)?)?;
    let case = with_operands(random, case, reduction, addressed)?;
    Ok(or_strict(random, case, construct(&data, &indices, &updates, false)?))
}

/// A scatter's case, with tuples into `addressed` and values that suit `reduction`.
fn with_operands(
    random: &mut Random,
    mut case: Case,
    reduction: Reduction,
    addressed: &[usize],
) -> Result<Case, Error> {
    let has_specials = random.one_in(6);
    for tensor in case.inputs.iter_mut().chain(&mut case.outputs) {
        random.overwrite(tensor, |random| operand(random, reduction, has_specials));
    }
    let indices_input = case.inputs.len() - 2;
    let indices = case.pipeline.inputs()[indices_input].clone();
    case.inputs[indices_input] = tuples(random, &indices, addressed)?;
    let computes = !matches!(reduction, Reduction::Update | Reduction::Min | Reduction::Max);
    Ok(Case { computes, ..case })
}

pub fn gather(random: &mut Random) -> Result<Case, Error> {
    let data = any_tensor(random, 1)?;
    let (axis, named) = any_axis(random, data.rank());
    let extent = data.shape()[axis];
    let count = random.below(2 * extent + 4);
    let batch = batch_shape(random, count, 9 - data.rank());
    let indices = TensorInfo::new(gather_index_type(random), &batch)?;
    gather_by(random, (Gather::new(&data, &indices, named)?, Gather::skip_out_of_range), &[extent])
}

pub fn gather_nd(random: &mut Random) -> Result<Case, Error> {
    let data = any_tensor(random, 0)?;
    let shared = random.pick(&[0, 0, 1, 2]).min(data.rank());
    let end = shared + random.below(data.rank() - shared + 1);
    let (outer, addressed) = data.shape()[..end].split_at(shared);
    let count = random.below(2 * addressed.iter().product::<usize>() + 4);
    let batch = batch_shape(random, count, (8 + addressed.len() - data.rank()).min(7 - shared));
    let indices =
        TensorInfo::new(gather_index_type(random), &[outer, &batch, &[addressed.len()]].concat())?;
    gather_by(
        random,
        (GatherNd::new(&data, &indices, shared)?, GatherNd::skip_out_of_range),
        addressed,
    )
}

/// The shape of indices for single elements: no longer than `data`, except on `axis`.
fn element_shape(random: &mut Random, data: &[usize], axis: usize) -> Vec<usize> {
    let extents = data.iter().enumerate().map(|(it, &extent)| match it == axis {
        true => random.below(2 * extent + 3),
        false if random.one_in(4) => 1 + random.below(extent) - usize::from(extent == 0),
        false => extent,
    });
    extents.collect()
}

pub fn gather_elements(random: &mut Random) -> Result<Case, Error> {
    let data = any_tensor(random, 1)?;
    let (axis, named) = any_axis(random, data.rank());
    let shape = element_shape(random, data.shape(), axis);
    let indices = TensorInfo::new(gather_index_type(random), &shape)?;
    let op = GatherElements::new(&data, &indices, named)?;
    gather_by(random, (op, GatherElements::skip_out_of_range), &data.shape()[axis..=axis])
}

pub fn scatter_elements(random: &mut Random) -> Result<Case, Error> {
    let ((dtype, reduction), shape) = (any_reduction(random)?, random.shape(1));
    let (data, (axis, named)) = (random.info(dtype, &shape)?, any_axis(random, shape.len()));
    let indices = TensorInfo::new(index_type(random), &element_shape(random, &shape, axis))?;
    let updates = plan::dense(&data, indices.shape())?;
    let start = random.pick(&[
        ScatterElements::new,
        ScatterElements::into_zeros,
        ScatterElements::in_place,
    ]);
    let op = start(&data, &indices, &updates, named, reduction)?.wrap_negative(random.rng.bool());
    let op = op.include_self(!random.one_in(4));
    let case = filled(random, op.clone())?;
    let case = with_operands(random, case, reduction, &shape[axis..=axis])?;
    Ok(or_strict(random, case, op.skip_out_of_range(false)))
}
