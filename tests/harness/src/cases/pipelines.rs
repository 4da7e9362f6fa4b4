//! Seeded pipelines, with branches, shared values, constants and steps that cannot be fused.

use crate::random::Random;
use crate::{Case, HostTensor};
use anyhow::{Context, Result};
use clops_core::DType::*;
use clops_core::*;
use clops_pipeline::{Builder, Pipeline, Reordering, Value};

struct Drawing<'a> {
    random: &'a mut Random,
    steps: Builder,
    values: Vec<Value>,
}

const TYPES: &[DType] =
    &[F32, F32, F32, F32, F16, F16, BF16, U8, U8, I8, I16, U16, I32, I32, U32, I64, U64, Bool];

impl Drawing<'_> {
    /// A new input or constant with the encoding of `model`.
    fn source(&mut self, model: &TensorInfo, shape: &[usize]) -> Result<Value> {
        let info = plan::dense(model, shape)?;
        Ok(
            match self.random.one_in(if shape == model.shape() { 5 } else { 1 })
                && !self.random.one_in(4)
            {
                true => self.steps.constant_from(self.random.numbers(&info)?.view())?,
                false => self.steps.input(&info)?,
            },
        )
    }

    /// Something to combine with a value like `model`: an earlier value, or a new source.
    fn partner(&mut self, model: &TensorInfo) -> Result<Value> {
        let alike: Vec<_> =
            self.values.iter().copied().filter(|&it| self.steps.info(it) == Ok(model)).collect();
        if !alike.is_empty() && self.random.rng.bool() {
            return Ok(self.random.pick(&alike));
        }
        let shape = self.random.narrower(model.shape());
        self.source(model, &shape)
    }

    /// Adds a step on `value`. Many are refused, for a type or a shape.
    fn step(&mut self, value: Value) -> Result<Value> {
        let info = self.steps.info(value)?.clone();
        let (shape, axis) = (info.shape(), self.random.below(info.rank()));
        let extent = shape.get(axis).copied().unwrap_or(1);
        let (Self { random, steps, .. }, signed_axis) = (&mut *self, axis as i32);
        Ok(match random.below(22) {
            0 => steps.reverse(value, &[signed_axis])?,
            1 => {
                let order: Vec<_> =
                    random.permutation(info.rank()).into_iter().map(|axis| axis as i32).collect();
                steps.transpose(value, &order)?
            }
            2 => {
                let (low, high) = (
                    random.below(extent / 3 + 1) as i64,
                    (extent - random.below(extent / 3 + 1)) as i64,
                );
                let range = match random.pick(&[1, 1, 1, 2, -1]) {
                    -1 => AxisRange::new(signed_axis, high, low).step_by(-1),
                    step => AxisRange::new(signed_axis, low, high).step_by(step),
                };
                steps.slice(value, &[range])?
            }
            3 => steps.broadcast(value, &[&[1 + random.below(2)], shape].concat())?,
            4 | 5 => {
                let (outer, inner) = shape.split_at(axis);
                let factor = (2..9).rfind(|factor| extent % factor == 0).unwrap_or(1);
                let middle = match (inner, random.below(4)) {
                    ([a, b, rest @ ..], 0) => [&[*b, *a], rest].concat(),
                    ([a, b, rest @ ..], 1 | 2) => [&[a * b], rest].concat(),
                    _ => [&[extent / factor, factor], inner.get(1..).unwrap_or_default()].concat(),
                };
                steps.reshape(value, &[outer, &middle].concat())?
            }
            6 => {
                let mode =
                    random.pick(&[PadMode::Zero, PadMode::Zero, PadMode::Zero, PadMode::Edge]);
                let mut pads = vec![[0; 2]; info.rank()];
                for axis in [axis, random.below(info.rank())] {
                    *pads.get_mut(axis).context("a scalar")? =
                        [(); 2].map(|()| random.pick(&[0, 0, 1, 2, -1]));
                }
                match info.dtype() {
                    F32 => steps.pad(value, &pads, 1.5f32)?,
                    _ => steps.apply("pad", &[value], |infos| Pad::new(&infos[0], &pads, mode))?,
                }
            }
            7 | 8 => {
                let (count, is_new) = (random.pick(&[1, 2, 2, 3, 4, 9]), random.one_in(3));
                let parts = (1..count).map(|_| match self.random.rng.bool() {
                    true => self.partner(&info),
                    false => self.source(&info, shape),
                });
                let parts = parts.chain([Ok(value)]).collect::<Result<Vec<_>>>()?;
                (if is_new { Builder::stack } else { Builder::concat })(
                    &mut self.steps,
                    &parts,
                    signed_axis,
                )?
            }
            9 | 10 => match info.quant() {
                Some(quant) if random.one_in(3) => {
                    steps.requantize(value, info.dtype(), Quant::new(0.3, quant.zero_point())?)?
                }
                Some(_) => steps.dequantize(value, random.pick(&[F32, F32, F16]))?,
                None if random.one_in(4) => {
                    steps.quantize(value, random.pick(&[U8, I8]), Quant::new(0.1, 3)?)?
                }
                None => steps.cast(value, random.pick(TYPES))?,
            },
            11 => random.pick(&[Builder::floor, Builder::ceil, Builder::round, Builder::trunc])(
                steps, value,
            )?,
            12 if info.dtype().size() == 1 => {
                let table = TensorInfo::new(random.pick(TYPES), &[])?;
                let table = self.source(&table, &[256])?;
                self.steps.look_up(value, table)?
            }
            12 => {
                let levels = self.source(&TensorInfo::new(U8, &[])?, &[extent])?;
                let terms = [self.steps.cast(levels, F32)?, self.steps.constant(&[], &[0.25f32])?];
                let scales = match self.random.rng.bool() {
                    true => self.steps.call(Function::Add, &terms)?,
                    false => {
                        let scales = (0..extent).map(|_| 0.01 + self.random.rng.f32());
                        self.steps.constant(&[extent], &scales.collect::<Vec<_>>())?
                    }
                };
                let zeros = self.source(&TensorInfo::new(U8, &[])?, &[extent])?;
                let make = |infos: &[TensorInfo]| {
                    QuantizeAxis::new(&infos[0], &infos[1], &infos[2], signed_axis)
                };
                self.steps.apply("quantize", &[value, scales, zeros], make)?
            }
            13 => {
                let indices = self.source(&TensorInfo::new(I32, &[])?, &[3])?;
                self.steps.apply("gather", &[value, indices], |infos| {
                    Ok(Gather::new(&infos[0], &infos[1], signed_axis)?.skip_out_of_range(true))
                })?
            }
            14 => {
                let indices = self.source(
                    &TensorInfo::new(I32, &[])?,
                    &[*shape.first().context("a scalar")?, 1],
                )?;
                self.steps.scatter(value, indices, value, Reduction::Update)?
            }
            // It is never fused, so its result is a temporary.
            15 if info.dtype() == F32 => steps.softmax(value, signed_axis)?,
            kind => {
                let function =
                    random.pick(if kind < 18 { &Function::ALL[..3] } else { Function::ALL });
                let mut inputs = vec![value];
                for _ in 1..function.input_count() {
                    inputs.insert(self.random.below(inputs.len() + 1), self.partner(&info)?);
                }
                if function == Function::Where {
                    inputs[0] = self.partner(&TensorInfo::new(Bool, shape)?)?;
                }
                self.steps.call(function, &inputs)?
            }
        })
    }

    /// Keeps some positions of an axis of `value`: those that an input names, or whose best passes a threshold.
    fn selection(&mut self, value: Value) -> Result<Value> {
        let Self { random, steps, .. } = self;
        let info = steps.info(value)?.clone();
        let (axis, capacity) = (random.below(info.rank()) as i32, random.pick(&[1, 2, 5, 20]));
        if random.one_in(3) {
            let indices = steps.input(&TensorInfo::new(I32, &[capacity])?)?;
            return Ok(steps.apply("gather", &[value, indices], |infos| {
                Ok(Gather::new(&infos[0], &infos[1], axis)?.skip_out_of_range(true))
            })?);
        }
        let others: Vec<_> = (0..info.rank() as i32).filter(|&it| it != axis).collect();
        let best = steps.reduce(value, Aggregate::Max, &others)?;
        let threshold = steps.constant_from(random.numbers(&plan::dense(&info, &[])?)?.view())?;
        let mask = steps.call(Function::Greater, &[best, threshold])?;
        Ok(steps.compress(value, mask, axis, capacity)?[0])
    }
}

/// If it `selects`, a third of the steps do, and all of those that can move ahead.
fn try_drawing(random: &mut Random, output_count: usize, selects: bool) -> Result<[Case; 2]> {
    let (dtype, shape, size) = (random.pick(TYPES), random.shape(0), random.size);
    let mut steps = Pipeline::builder();
    steps.reordering = if selects { Reordering::Always } else { steps.reordering };
    let values = vec![steps.input(&TensorInfo::new(dtype, &shape)?)?];
    let (count, mut drawing) =
        (random.pick(&[2, 4, 8, 8, 16, 30]), Drawing { random, steps, values });
    for _ in 0..count {
        let Drawing { random, values, .. } = &mut drawing;
        let value = if random.one_in(5) { random.pick(values) } else { values[values.len() - 1] };
        let step = if selects && random.one_in(3) { Drawing::selection } else { Drawing::step };
        let added = step(&mut drawing, value).ok();
        drawing.values.extend(
            added.filter(|&it| drawing.steps.info(it).is_ok_and(|info| info.len() <= 6 * size)),
        );
    }
    let Drawing { random, steps, values } = drawing;
    let outputs = (1..output_count).map(|_| random.pick(&values)).chain(values.last().copied());
    let pipeline = steps.finish(&outputs.collect::<Vec<_>>())?;
    runs_of(random, pipeline, |random, info, _| random.numbers(info))
}

/// Those of [`draw`]. `input` is told which of the two it is for.
pub(super) fn runs_of(
    random: &mut Random,
    pipeline: Pipeline,
    input: impl Fn(&mut Random, &TensorInfo, usize) -> Result<HostTensor, Error>,
) -> Result<[Case; 2]> {
    let mut infos = pipeline.inputs().to_vec();
    let full = infos.iter().map(|info| input(random, info, 0)).collect::<Result<_, _>>()?;
    let full = Case::of_pipeline(pipeline.clone(), full);
    let chosen = random.below(infos.len());
    if let Some(&extent) = infos[chosen].shape().first().filter(|_| !random.one_in(3)) {
        let len = if random.one_in(3) { 0 } else { random.below(extent) };
        // Either all inputs of that length are shortened, or just one.
        for is_alone in [random.rng.bool(), false] {
            let shorter = pipeline.inputs().iter().enumerate().map(|(input, info)| {
                let is_short =
                    info.shape().first() == Some(&extent) && (!is_alone || input == chosen);
                if is_short { info.narrow(0, 0, len) } else { Ok(info.clone()) }
            });
            let shorter = shorter.collect::<Result<Vec<_>, _>>()?;
            if pipeline.outputs_for(&shorter).is_ok() {
                infos = shorter;
                break;
            }
        }
    }
    let inputs = infos.iter().map(|info| input(random, info, 1)).collect::<Result<_, _>>()?;
    let outputs = pipeline.outputs_for(&infos)?;
    let outputs = outputs.iter().map(|info| random.output(info)).collect::<Result<_, _>>()?;
    Ok([full, Case { pipeline, inputs, outputs, computes: true }])
}

/// Whether a device without subnormals might give other bytes.
pub(super) fn meets_subnormals(case: &Case) -> bool {
    let is_subnormal = |cell: &[u8]| {
        let mut word = [0; 4];
        word[4 - cell.len()..].copy_from_slice(cell);
        f32::from_le_bytes(word).is_subnormal()
    };
    let mut meets = false;
    let watch = |info: &TensorInfo, bytes: &[u8]| {
        meets |= matches!(info.dtype(), F32 | BF16)
            && bytes.chunks(info.dtype().size()).any(is_subnormal);
    };
    // A refusal is left for the caller to meet.
    let _ = case.lend(|from, to| case.pipeline.run_reference_watching(from, to, watch));
    meets
}

/// Two runs of a pipeline of this many outputs. The first has inputs as configured, and is there to leave its
/// temporaries behind. Those of the second may be shorter.
pub fn draw(random: &mut Random, outputs: usize) -> [Case; 2] {
    draw_with(random, outputs, false)
}

/// The same with selections among the steps, which are reordered.
pub fn draw_selecting(random: &mut Random, outputs: usize) -> [Case; 2] {
    draw_with(random, outputs, true)
}

fn draw_with(random: &mut Random, outputs: usize, selects: bool) -> [Case; 2] {
    loop {
        let runs =
            try_drawing(random, outputs, selects).expect("valid steps make a valid pipeline");
        if !meets_subnormals(&runs[1]) {
            return runs;
        }
    }
}

pub(super) fn pipeline(random: &mut Random) -> Result<Case, Error> {
    let [_, case] = draw(random, 1);
    Ok(case)
}
