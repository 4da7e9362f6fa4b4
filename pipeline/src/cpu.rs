//! Runs a pipeline on the CPU.

use crate::around::Around;
use crate::error::{Error, Result, zeros};
use crate::graph::Value;
use crate::operator::{AnyOperator, Work};
use crate::pass::{Place, Slot};
use crate::pipeline::{Pipeline, Plan};
use crate::threads::{Job, OneThread, Threads};
use alloc::boxed::Box;
use alloc::vec::Vec;
use clops_core::plan::{self, Infos, Inputs, MOST_OUTPUTS, stretches};
use clops_core::{Mapping, Operand, Outcome, Prepare, Rect, Storage, TensorInfo, View, ViewMut};
use core::any::Any;
use core::ops::Range;

pub(crate) const MOST_JOBS: usize = 64;

/// Below this many bytes, waking a thread costs more than it saves.
const BYTES_PER_JOB: usize = 32 << 10;

/// A pipeline with its memory, ready to run on the CPU any number of times.
pub struct OnCpu<T = OneThread> {
    pipeline: Pipeline,
    threads: T,
    temporaries: Vec<u8>,
    /// The same number of words for each job.
    scratch: Vec<usize>,
    jobs: usize,
    /// Room for the descriptors of one pass's inputs and outputs.
    infos: Vec<TensorInfo>,
    /// For each pass that prepares a frame, a copy whose crop can change.
    prepares: Vec<Option<Box<Prepare>>>,
}

impl<T> core::fmt::Debug for OnCpu<T> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("OnCpu").field("pipeline", &self.pipeline).finish_non_exhaustive()
    }
}

impl Pipeline {
    /// Reserves the memory for runs on the thread that starts them.
    pub fn on_cpu(&self) -> Result<OnCpu> {
        self.on_threads(OneThread)
    }

    /// Reserves the memory for runs on `threads`. The results are the same on any number.
    pub fn on_threads<T: Threads>(&self, threads: T) -> Result<OnCpu<T>> {
        let jobs = threads.count().clamp(1, MOST_JOBS);
        let words = self.passes().iter().map(|pass| match &pass.work {
            Work::Operator(op) => op.scratch_len(),
            // It runs on one thread, which can use the words of all.
            Work::Selector(op) => op.scratch_len().div_ceil(jobs),
        });
        let words = words.max().unwrap_or(0);
        Ok(OnCpu {
            pipeline: self.clone(),
            threads,
            temporaries: zeros(self.temporary_bytes())?,
            scratch: zeros(words.max(1).saturating_mul(jobs))?,
            jobs,
            infos: Vec::with_capacity(self.0.most_reads() + MOST_OUTPUTS),
            prepares: (self.passes().iter())
                .map(|pass| match &pass.work {
                    Work::Operator(op) => (&**op as &dyn Any).downcast_ref().cloned().map(Box::new),
                    Work::Selector(_) => None,
                })
                .collect(),
        })
    }
}

impl Plan {
    pub fn check_views<S>(&self, inputs: &[View], outputs: &[ViewMut<S>]) -> Result {
        self.check(&inputs, &outputs)?;
        for (input, &view) in inputs.iter().enumerate() {
            plan::check_view(Operand::Input(input), view)?;
        }
        outputs.iter().enumerate().try_for_each(|(output, view)| {
            plan::check_view(Operand::Output, view.as_view())
                .map_err(|cause| Error::Output { output, cause })
        })
    }
}

/// What one pass reads.
struct Sources<'a, 'b, S> {
    slots: &'a [Slot],
    infos: &'a [TensorInfo],
    inputs: &'a [View<'a>],
    outputs: Around<'a, ViewMut<'b, S>>,
    temporaries: Around<'a, u8>,
    constants: &'a [u8],
}

impl<S> Infos for Sources<'_, '_, S> {
    fn count(&self) -> usize {
        self.slots.len()
    }

    fn info(&self, input: usize) -> &TensorInfo {
        self.view(input).info()
    }
}

impl<S> Inputs for Sources<'_, '_, S> {
    fn view(&self, input: usize) -> View<'_> {
        let bytes = match &self.slots[input].place {
            &Place::Input(input) => return self.inputs[input],
            &Place::Output(output) => return self.outputs.from(output)[0].as_view(),
            Place::Constant(bytes) => &self.constants[bytes.clone()],
            Place::Temporary(bytes) => &self.temporaries.from(bytes.start)[..bytes.len()],
        };
        View::from_bytes(&self.infos[input], bytes)
    }
}

impl<T: Threads> OnCpu<T> {
    /// The pipeline, with its descriptors.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// Changes the crop of the [`prepare`](crate::Builder::prepare) step that gave `value`, for later runs,
    /// and returns its new mapping.
    pub fn set_crop(&mut self, value: Value, crop: Rect) -> Result<Mapping> {
        let prepare = &mut self.prepares[self.pipeline.0.pass_of(value)?];
        let prepare = prepare.as_mut().ok_or(Error::NotPrepared)?;
        prepare.set_crop(crop)?;
        Ok(prepare.mapping())
    }

    /// Checks the views and runs every pass. It allocates nothing.
    ///
    /// The views may have any strides and offsets, and the inputs a shorter outermost extent. To list
    /// outputs of different types, [`reborrow`](ViewMut::reborrow) each.
    pub fn run<S: Storage>(
        &mut self,
        inputs: &[View],
        outputs: &mut [ViewMut<S>],
    ) -> Result<Outcome> {
        self.run_passes(0..usize::MAX, inputs, outputs)
    }

    /// Runs only some passes, so that they can be timed. The ones before them must have run last.
    #[doc(hidden)]
    pub fn run_passes<S: Storage>(
        &mut self,
        chosen: Range<usize>,
        inputs: &[View],
        outputs: &mut [ViewMut<S>],
    ) -> Result<Outcome> {
        let Self { pipeline: Pipeline(plan), threads, temporaries, scratch, jobs, infos, prepares } =
            self;
        plan.check_views(inputs, outputs)?;
        let mut outcome = Outcome::default();
        for (pass, prepare) in plan.passes.iter().zip(prepares).take(chosen.end).skip(chosen.start)
        {
            infos.clear();
            let slots = pass.reads.iter().chain(&pass.writes);
            infos.extend(slots.map(|slot| plan.nodes[slot.node].at_run_lengths(&inputs)));
            let (infos, written) = infos.split_at(pass.reads.len());
            let ranges = |of: fn(&Place) -> Option<Range<usize>>| {
                core::array::from_fn(|it| {
                    pass.writes.get(it).and_then(|it| of(&it.place)).unwrap_or(0..0)
                })
            };
            let (outputs, views) = Around::cut(outputs, ranges(Place::among_outputs));
            let (temporaries, bytes) = Around::cut(temporaries, ranges(Place::among_temporaries));
            let mut targets: heapless::Vec<_, MOST_OUTPUTS> =
                (written.iter().zip(views).zip(bytes))
                    .map(|((info, view), bytes)| {
                        view.first_mut().map_or(ViewMut::from_bytes(info, bytes), ViewMut::reborrow)
                    })
                    .collect();
            let sources = Sources {
                slots: &pass.reads,
                infos,
                inputs,
                outputs,
                temporaries,
                constants: &plan.constants,
            };
            let words = scratch.len() / *jobs;
            let skipped = match &pass.work {
                Work::Operator(op) => {
                    let op = prepare.as_deref().map_or(&**op, |own| own);
                    share_out(
                        op,
                        &sources,
                        targets[0].reborrow(),
                        scratch.chunks_mut(words),
                        threads,
                    )
                }
                Work::Selector(op) => op.on_cpu(&sources, &mut targets, scratch).map(|()| 0),
            };
            outcome.skipped +=
                skipped.map_err(|cause| plan.nodes[pass.writes[0].node].blame(cause))?;
        }
        Ok(outcome)
    }
}

/// Runs `op` in up to one job for each `scratch`, and returns its count of skipped tuples.
fn share_out<'a>(
    op: &dyn AnyOperator,
    sources: &(impl Inputs + Sync),
    output: ViewMut,
    scratch: impl ExactSizeIterator<Item = &'a mut [usize]>,
    threads: &mut impl Threads,
) -> Result<usize, clops_core::Error> {
    // Building tried only a few of the shorter lengths on each operator.
    op.check_run(sources, output.info())?;
    let count = (op.weight(sources, output.info()) / BYTES_PER_JOB).min(scratch.len());
    let shares = stretches(output, count, op.shared_axis()).zip(scratch);
    if count <= 1 {
        // Room for many jobs would cost a small run more than its work.
        return shares
            .map(|(mut stretch, scratch)| Ok(op.on_cpu(sources, &mut stretch, scratch)?.skipped))
            .sum();
    }
    let mut results = [Ok(Outcome::default()); MOST_JOBS];
    let mut jobs: heapless::Vec<_, MOST_JOBS> = (shares.zip(&mut results))
        .map(|((mut stretch, scratch), result)| {
            move || *result = op.on_cpu(sources, &mut stretch, scratch)
        })
        .collect();
    match &mut jobs[..] {
        [only] => only(),
        jobs => threads.run(
            &mut jobs.iter_mut().map(|job| job as Job).collect::<heapless::Vec<_, MOST_JOBS>>(),
        ),
    }
    drop(jobs);
    results.into_iter().map(|result| Ok(result?.skipped)).sum()
}
