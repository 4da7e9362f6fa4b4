//! Builds workloads on random data.

use crate::random::Random;
use crate::{Case, HostTensor};
use anyhow::Result;
use clops_core::*;
use clops_pipeline::host::Staged;
use clops_pipeline::{EVERY_PASS, Op, Pipeline};
use std::sync::Arc;

/// A workload with its data.
pub struct Work {
    /// The run.
    pub case: Case,
    /// The bytes that must be read, and those that must be written.
    pub traffic: usize,
    /// What one thread of the CPU runs instead, on an output that starts as the input.
    pub in_place: Option<Reverse>,
}

impl Work {
    /// Runs its staged case `times` times.
    pub fn run(&self, staged: &mut Staged, times: usize) -> Result<()> {
        let Some(op) = &self.in_place else { return Ok(staged.run(EVERY_PASS, times)?) };
        Ok((0..times).try_for_each(|_| op.run_view_in_place(staged.outputs[0].view_mut()))?)
    }
}

/// Which slots index tuples name.
#[derive(Clone, Copy, Debug)]
pub enum Slots {
    Distinct,
    Uniform,
    /// Half of them fall in the lowest 0.4% of the slots.
    Skewed,
    One,
}

pub struct Maker {
    random: Random,
    shrink: usize,
}

pub fn bytes(info: &TensorInfo) -> usize {
    info.len() * info.dtype().size()
}

impl Maker {
    pub fn shrunk(&self, extent: usize) -> usize {
        extent.div_ceil(self.shrink)
    }

    /// A tensor whose outermost extent shrinks, and then the next as far as that is not enough. Colour channels stay.
    pub fn large(&self, dtype: DType, shape: &[usize]) -> Result<TensorInfo> {
        let mut shape = shape.to_vec();
        let left = self.shrink.div_ceil(shape[0]);
        shape[0] = self.shrunk(shape[0]);
        let next = shape.iter_mut().skip(1).find(|extent| **extent > 4);
        next.into_iter().for_each(|extent| *extent = extent.div_ceil(left));
        Ok(TensorInfo::new(dtype, &shape)?)
    }

    fn data(&mut self, info: &TensorInfo) -> HostTensor {
        if !info.dtype().is_float() {
            return self.random.bits(info, 0);
        }
        // A prime period, so that no shape repeats it in step.
        let mut period =
            HostTensor { info: info.clone(), bytes: vec![0; 1_000_003 * info.dtype().size()] };
        self.random.overwrite(&mut period, |random| Some(random.rng.f64() * 200.0 - 100.0));
        let mut tensor = HostTensor::zeroed(info);
        tensor
            .bytes
            .chunks_mut(period.bytes.len())
            .for_each(|part| part.copy_from_slice(&period.bytes[..part.len()]));
        tensor
    }

    /// An operator that reads all of its inputs.
    pub fn work(&mut self, op: impl Op) -> Result<Work> {
        self.work_of(Pipeline::of(Arc::new(op)))
    }

    /// The same for several steps. Of the outputs, only the first counts as traffic.
    pub fn work_of(&mut self, pipeline: Pipeline) -> Result<Work> {
        let traffic = pipeline.inputs().iter().chain(&pipeline.outputs()[..1]).map(bytes).sum();
        let inputs = pipeline.inputs().iter().map(|info| self.data(info)).collect();
        Ok(Work { case: Case::of_pipeline(pipeline, inputs), traffic, in_place: None })
    }

    /// i32 tuples into axes of these extents.
    pub fn indices(
        &mut self,
        count: usize,
        extents: &[usize],
        pattern: Slots,
    ) -> Result<HostTensor> {
        let slots: usize = extents.iter().product();
        let distinct =
            if let Slots::Distinct = pattern { self.random.permutation(slots) } else { Vec::new() };
        let mut components = vec![0; count * extents.len()];
        for (number, tuple) in components.chunks_mut(extents.len()).enumerate() {
            let mut slot = match pattern {
                Slots::Distinct => distinct[number % slots],
                Slots::Uniform => self.random.below(slots),
                Slots::Skewed => (slots as f64 * self.random.rng.f64().powi(8)) as usize,
                Slots::One => slots / 2,
            };
            for (component, extent) in tuple.iter_mut().zip(extents).rev() {
                (*component, slot) = ((slot % extent) as i32, slot / extent);
            }
        }
        Ok(HostTensor::of(&[count, extents.len()], &components)?)
    }

    /// Scatters `count` tuples of length `len` into `output`: in place, unless it `is_zeroed` first.
    pub fn scatter(
        &mut self,
        output: TensorInfo,
        (count, len, pattern): (usize, usize, Slots),
        reduction: Reduction,
        is_zeroed: bool,
    ) -> Result<Work> {
        let (addressed, slice) = output.shape().split_at(len);
        let indices = self.indices(count, addressed, pattern)?;
        let updates = self.data(&TensorInfo::new(output.dtype(), &[&[count], slice].concat())?);
        let start = if is_zeroed { Scatter::into_zeros } else { Scatter::in_place };
        let op = start(&output, &indices.info, &updates.info, reduction)?;
        let touched =
            if is_zeroed { bytes(&output) } else { bytes(&output).min(updates.bytes.len()) };
        let passes = if reduction == Reduction::Update { 1 } else { 2 };
        let traffic = indices.bytes.len() + updates.bytes.len() + passes * touched;
        Ok(Work {
            case: Case {
                outputs: vec![self.data(&output)],
                computes: true,
                ..Case::new(op, vec![indices, updates])
            },
            traffic,
            in_place: None,
        })
    }
}

type Make = dyn Fn(&mut Maker) -> Result<Work>;

/// A job whose data is made only when it is needed.
pub struct Workload {
    /// Words joined by hyphens, of which the first names a family.
    pub name: String,
    pub(super) make: Box<Make>,
}

impl Workload {
    /// Makes its data, `shrink` times smaller if it is large.
    pub fn work(&self, shrink: u16) -> Result<Work> {
        (self.make)(&mut Maker { random: Random::new(1, 0), shrink: shrink.into() })
    }
}

pub fn workload(
    name: impl Into<String>,
    make: impl Fn(&mut Maker) -> Result<Work> + 'static,
) -> Workload {
    Workload { name: name.into(), make: Box::new(make) }
}

/// An operator on one [large](Maker::large) input.
pub fn unary<T: Op>(
    name: impl Into<String>,
    dtype: DType,
    shape: &[usize],
    op: impl Fn(&TensorInfo) -> Result<T, Error> + 'static,
) -> Workload {
    let shape = shape.to_vec();
    workload(name, move |make| make.work(op(&make.large(dtype, &shape)?)?))
}

/// Joins large inputs of the shapes `[..outer, width]`.
pub fn concat(name: &str, dtype: DType, outer: &[usize], widths: &[usize]) -> Workload {
    let shapes: Vec<_> = widths.iter().map(|&width| [outer, &[width]].concat()).collect();
    workload(name, move |make| {
        let inputs = shapes.iter().map(|shape| make.large(dtype, shape));
        make.work(Concat::new(inputs.collect::<Result<Vec<_>>>()?, -1)?)
    })
}

/// Scatters in place into a large matrix. The count of tuples shrinks with it.
pub fn scatter(
    name: &str,
    (dtype, shape): (DType, [usize; 2]),
    (count, len, pattern): (usize, usize, Slots),
    reduction: Reduction,
) -> Workload {
    workload(name.to_lowercase(), move |make| {
        let tuples = (make.shrunk(count), len, pattern);
        make.scatter(make.large(dtype, &shape)?, tuples, reduction, false)
    })
}

/// For a workload's name.
pub fn list<T: ToString>(items: &[T], separator: &str) -> String {
    items.iter().map(T::to_string).collect::<Vec<_>>().join(separator)
}
