use super::filled::filled;
use super::movement::{any_axis, any_tensor};
use super::reductions::{contestants, index_type};
use crate::random::Random;
use crate::{Case, HostTensor};
use clops_core::*;
use clops_pipeline::Op;

/// The references take time for each element and each result. This bounds their product.
const MOST_WORK: usize = 1 << 20;

fn on(random: &mut Random, op: impl Op, inputs: Vec<HostTensor>) -> Result<Case, Error> {
    Ok(Case { inputs, ..filled(random, op)? })
}

pub fn top_k(random: &mut Random) -> Result<Case, Error> {
    let input = any_tensor(random, 1)?;
    let (axis, named) = any_axis(random, input.rank());
    let len = input.shape()[axis];
    let most = random.pick(&[1, 5, 40, len]).min(len).min(MOST_WORK / input.len().max(1));
    let k = most - random.below(most / 2 + 1);
    let op =
        random.pick(&[TopK::largest, TopK::smallest])(&input, named, k, index_type(random, len))?;
    let inputs = vec![contestants(random, &input)?];
    on(random, op, inputs)
}

/// Room for none, some, all or more than all of `len`.
fn any_capacity(random: &mut Random, len: usize) -> usize {
    let some = random.below(len + 1);
    random.pick(&[0, some, some, len, len, len + 3])
}

pub fn compress(random: &mut Random) -> Result<Case, Error> {
    let data = any_tensor(random, 1)?;
    let (axis, named) = any_axis(random, data.rank());
    let mask = TensorInfo::new(DType::Bool, &data.shape()[axis..=axis])?;
    let op = Compress::new(&data, &mask, named, any_capacity(random, mask.len()))?;
    let (mut mask, rarity) = (random.input(&mask)?, random.pick(&[1, 2, 2, 30, 1 << 30]));
    mask.bytes.iter_mut().for_each(|byte| *byte *= u8::from(random.one_in(rarity)));
    let inputs = vec![random.input(&data)?, mask];
    on(random, op, inputs)
}

pub fn non_zero(random: &mut Random) -> Result<Case, Error> {
    let input = any_tensor(random, 0)?;
    let capacity = any_capacity(random, input.len());
    let op = NonZero::new(&input, capacity, random.pick(&[DType::I32, DType::I64]))?;
    let mut tensor = contestants(random, &input)?;
    let zero = input.quant().map_or(0, |quant| quant.zero_point() as u8);
    let cells = tensor.bytes.chunks_exact_mut(input.dtype().size());
    cells.filter(|_| random.one_in(3)).for_each(|cell| cell.fill(zero));
    on(random, op, vec![tensor])
}

/// Boxes and scores from 0 to 1, on a grid coarse enough for ties and for IoUs right at a threshold. A rare one
/// is odd, or the `highest`.
fn reals(random: &mut Random, shape: &[usize], highest: f64) -> Result<HostTensor, Error> {
    use DType::*;
    let mut info = TensorInfo::new(random.pick(&[F32, F32, F16, U8, I8]), shape)?;
    if !info.dtype().is_float() {
        let zero_point = random.rng.i32(0..40) - if info.dtype().is_signed() { 128 } else { 0 };
        info = info.with_quant(Quant::new(random.pick(&[1.0 / 256.0, 0.0039]), zero_point)?)?;
    }
    let (mut tensor, steps) = (random.input(&info)?, random.pick(&[1, 4, 8, 8, 1000, 1000]));
    let rarity = random.pick(&[40, 1 << 30, 1 << 30]);
    random.overwrite(&mut tensor, |random| match random.one_in(rarity) {
        true => Some(random.pick(&[f64::NAN, highest, f64::NEG_INFINITY, -0.0, -0.5])),
        false => Some((1 + random.below(steps)) as f64 / steps as f64),
    });
    Ok(tensor)
}

fn any_thresholds(random: &mut Random) -> (f32, f32) {
    (
        random.pick(&[-1.0, 0.0, 0.25, 0.5, 0.75, 0.9, 0.9, 2.0]),
        random.pick(&[0.0, 0.1, 0.25, 0.5, 0.5, 1.0]),
    )
}

pub fn suppression(random: &mut Random) -> Result<Case, Error> {
    let (batch, classes) = (random.pick(&[0, 1, 1, 1, 1, 2, 3]), random.pick(&[1, 1, 1, 2, 3]));
    let most = random.size.min(MOST_WORK.isqrt() * 3 / 2) / (batch * classes).max(1);
    let some = random.below(most);
    let len = random.pick(&[some / 100, some / 10, some, most]);
    let inputs = vec![
        reals(random, &[batch, len, 4], f64::INFINITY)?,
        reals(random, &[batch, classes, len], f64::INFINITY)?,
    ];
    let (score, iou) = any_thresholds(random);
    let mut options = SuppressionOptions::new(random.pick(&[0, 1, 7, 7, 100, 100]), iou);
    options = if random.one_in(4) { options } else { options.score(score) };
    options = if random.rng.bool() { options } else { options.centred().index_type(DType::I32) };
    let op = NonMaxSuppression::new(&inputs[0].info, &inputs[1].info, &options)?;
    on(random, op, inputs)
}

pub fn detect(random: &mut Random) -> Result<Case, Error> {
    detection(random, DetectOptions::new(), 0)
}

pub fn detect_turned(random: &mut Random) -> Result<Case, Error> {
    detection(random, DetectOptions::new().turned(), 1)
}

pub fn detect_merged(random: &mut Random) -> Result<Case, Error> {
    let (options, extras) = (DetectOptions::new(), random.pick(&[0, 1, 6]));
    let (options, extras) =
        random.pick(&[(options.weighted(extras), extras), (options.joined(), 0)]);
    detection(random, options, extras)
}

/// The form of `options` reads so many rows `after` the classes.
fn detection(random: &mut Random, mut options: DetectOptions, after: usize) -> Result<Case, Error> {
    let (classes, block) = (random.pick(&[1, 1, 2, 3, 20, 300]), random.pick(&[1, 1, 1, 3, 16]));
    let rows = usize::div_ceil(4 + classes + after + random.pick(&[0, 0, 5]), block);
    let batch = random.pick(&[0, 1, 1, 1, 1, 1, 1, 1, 2, 3]);
    let some = random.below(random.size.min(6000) / classes / batch.max(1) + 2);
    let anchors = random.pick(&[some / 10, some, some]);
    let first = usize::from(batch == 1 && random.rng.bool());
    let shape = &[batch, rows, anchors, block][first..3 + usize::from(block > 1)];
    let highest = if random.allows_bad_data { random.pick(&[1.5, f64::INFINITY]) } else { 1.0 };
    let (head, (score, iou)) = (reals(random, shape, highest)?, any_thresholds(random));
    options = options.score(score).iou(iou).most(random.pick(&[0, 3, 30, 300]));
    for choice in
        [DetectOptions::corners, DetectOptions::across_classes, DetectOptions::multi_label]
    {
        options = if random.one_in(3) { choice(options) } else { options };
    }
    let is_plain = rows == 4 + classes + after && block == 1 && classes <= 20;
    options = if is_plain { options } else { options.classes(classes) };
    options = if random.rng.bool() { options } else { options.size(640, 384) };
    options = if random.rng.bool() {
        options
    } else {
        options.candidates(random.pick(&[0, 5, 100, 1100]))
    };
    let op = if block > 1 { Detect::blocked } else { Detect::new }(&head.info, &options)?;
    // A box of infinite size has corners that are NaNs.
    Ok(Case { computes: true, ..on(random, op, vec![head])? })
}
