//! Runs a pipeline on the CPU.

use crate::around::Around;
use crate::error::{Error, Result, zeros};
use crate::graph::{Count, Follows, MAX_RANK, Node, Value};
use crate::operator::Op;
use crate::pass::{Pass, Place, Slot};
use crate::pipeline::{Pipeline, Schedule};
use crate::threads::{OneThread, Threads};
use crate::workers::Workers;
use alloc::boxed::Box;
use alloc::vec::Vec;
use clops_core::plan::{Infos, dense};
use clops_core::run::{Inputs, PerOutput, untyped};
use clops_core::{Mapping, Operand, Outcome, Rect, Storage, TensorInfo, View, ViewMut};
use core::ops::Range;

/// A pipeline with its memory, ready to run on the CPU any number of times.
pub struct OnCpu<T = OneThread> {
    pipeline: Pipeline,
    /// Each pass's own, so that a crop can change.
    ops: Vec<Box<dyn Op>>,
    pub(crate) workers: Workers<T>,
    temporaries: Vec<u8>,
    /// Room for the descriptors of one pass's inputs and outputs, where they are not as configured.
    infos: Vec<Option<TensorInfo>>,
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
        Ok(OnCpu {
            pipeline: self.clone(),
            ops: self.0.passes.iter().map(|pass| pass.op.boxed()).collect(),
            workers: self.workers(threads)?,
            temporaries: zeros(self.temporary_bytes())?,
            infos: self.0.room_for_infos(),
        })
    }

    fn workers<T: Threads>(&self, threads: T) -> Result<Workers<T>> {
        let mut workers = Workers::new(threads);
        self.0.passes.iter().try_for_each(|pass| workers.reserve(&*pass.op)).map(|()| workers)
    }
}

impl Schedule {
    /// A slot's descriptor, unless it is as configured or an input's. `own` is that of the caller's output.
    fn info_in_run(
        &self,
        slot: &Slot,
        own: Option<&TensorInfo>,
        inputs: &dyn Infos,
        rows: Option<(usize, usize)>,
    ) -> Result<Option<TensorInfo>> {
        let node = &self.nodes[slot.seen_as];
        let may_shrink =
            node.follows != Follows::default() && !matches!(slot.place, Place::Input(_));
        let shorter = (may_shrink && own.is_none()).then(|| node.at_run_lengths(inputs));
        let Some((axis, len)) =
            rows.and_then(|(count, len)| Some((node.axis_counted_by(count)?, len)))
        else {
            return Ok(shorter.or_else(|| own.cloned()));
        };
        let info = own.or(shorter.as_ref()).unwrap_or(&node.info);
        let len = len.min(info.shape()[axis]);
        // A selector writes before its count is known, and so spreads its rows over all their room.
        if own.is_some() || node.siblings(slot.seen_as).len() > 1 {
            return Ok(Some(info.narrow(axis, 0, len)?));
        }
        let shape: [_; MAX_RANK] = core::array::from_fn(|it| {
            if it == axis { len } else { *info.shape().get(it).unwrap_or(&0) }
        });
        Ok(Some(dense(info, &shape[..info.rank()])?))
    }

    /// If a pass follows a count: that count's node, and how many rows it is to do.
    fn rows_of<S>(
        &self,
        pass: &Pass,
        outputs: &[ViewMut<S>],
        temporaries: &[u8],
    ) -> Option<(usize, usize)> {
        let bytes = match pass.count.as_ref()?.place {
            Place::Output(output) => {
                let view = outputs[output].as_view();
                &view.bytes()[view.info().offset() * size_of::<u32>()..]
            }
            ref place => &temporaries[place.among_temporaries()?],
        };
        let Count { node, unused } = self.last_step(pass).runs_by?;
        Some((node, u32::from_ne_bytes(*bytes.first_chunk()?) as usize + unused))
    }

    pub fn check_views<S>(&self, inputs: &[View], outputs: &[ViewMut<S>]) -> Result {
        self.check(&inputs, &outputs)?;
        for (input, &view) in inputs.iter().enumerate() {
            view.check(Operand::Input(input))?;
        }
        outputs.iter().enumerate().try_for_each(|(output, view)| {
            view.as_view().check(Operand::Output).map_err(|cause| Error::Output { output, cause })
        })
    }
}

/// What one pass reads.
struct Sources<'a, 'b, S> {
    slots: &'a [Slot],
    infos: &'a [Option<TensorInfo>],
    nodes: &'a [Node],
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
        match self.slots[input] {
            Slot { place: Place::Input(input), .. } => self.inputs[input].info(),
            Slot { seen_as, .. } => self.infos[input].as_ref().unwrap_or(&self.nodes[seen_as].info),
        }
    }
}

impl<S> Inputs for Sources<'_, '_, S> {
    fn view(&self, input: usize) -> View<'_> {
        let bytes = match &self.slots[input].place {
            &Place::Input(input) => return self.inputs[input],
            &Place::Output(output) => self.outputs.from(output)[0].as_view().bytes(),
            Place::Constant(bytes) => &self.constants[bytes.clone()],
            Place::Temporary(bytes) => &self.temporaries.from(bytes.start)[..bytes.len()],
        };
        View::from_bytes(self.info(input), bytes)
    }
}

impl<T: Threads> OnCpu<T> {
    /// The pipeline, with its descriptors.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    #[cfg(feature = "device")]
    pub(crate) fn replace_threads(&mut self, threads: T) -> Result {
        self.pipeline.workers(threads).map(|workers| self.workers = workers)
    }

    /// Changes the crop of the [`prepare`](crate::Builder::prepare) step that gave `value`, and of the steps that
    /// [map back](crate::Builder::to_frame) from it, for later runs. It returns the new mapping.
    pub fn set_crop(&mut self, value: Value, crop: Rect) -> Result<Mapping> {
        self.pipeline.0.set_crop(value, |pass| self.ops[pass].change_crop(crop))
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

    /// How many rows a pass that follows a count would do. The passes before it must have run last, on full lengths.
    #[doc(hidden)]
    pub fn rows_for<S>(&self, pass: usize, outputs: &[ViewMut<S>]) -> Option<usize> {
        let pass = self.pipeline.passes().get(pass)?;
        Some(self.pipeline.0.rows_of(pass, outputs, &self.temporaries)?.1)
    }

    /// Runs only some passes, so that they can be timed. The ones before them must have run last.
    #[doc(hidden)]
    pub fn run_passes<S: Storage>(
        &mut self,
        chosen: Range<usize>,
        inputs: &[View],
        outputs: &mut [ViewMut<S>],
    ) -> Result<Outcome> {
        let Self { pipeline, ops, workers, temporaries, infos } = self;
        let schedule = &pipeline.0;
        if pipeline.lone().is_some() {
            return Ok(workers.run(&*ops[0], &inputs, &mut untyped(outputs)?)?.into());
        }
        schedule.check_views(inputs, outputs)?;
        let mut outcome = Outcome::default();
        let own = schedule.passes_for(&inputs);
        let passes = schedule.passes[own.clone()].iter().zip(&ops[own]);
        for (pass, op) in passes.take(chosen.end).skip(chosen.start) {
            let rows = schedule.rows_of(pass, outputs, temporaries);
            if rows.is_some_and(|(_, len)| len == 0) && pass.writes.len() == 1 {
                continue;
            }
            infos.clear();
            for slot in pass.slots() {
                let own = if let Place::Output(it) = slot.place {
                    Some(outputs[it].info())
                } else {
                    None
                };
                infos.push(schedule.info_in_run(slot, own, &inputs, rows)?);
            }
            let (infos, written) = infos.split_at(pass.reads.len());
            let ranges = |of: fn(&Place) -> Option<Range<usize>>| {
                core::array::from_fn(|it| {
                    pass.writes.get(it).and_then(|it| of(&it.place)).unwrap_or(0..0)
                })
            };
            let (outputs, views) = Around::cut(outputs, ranges(Place::among_outputs));
            let (temporaries, bytes) = Around::cut(temporaries, ranges(Place::among_temporaries));
            let mut targets: PerOutput<_> = (written
                .iter()
                .zip(&pass.writes)
                .zip(views)
                .zip(bytes))
            .map(|(((info, slot), view), bytes)| {
                let info = info.as_ref().unwrap_or(&schedule.nodes[slot.seen_as].info);
                ViewMut::from_bytes(info, view.first_mut().map_or(bytes, ViewMut::bytes_mut))
            })
            .collect();
            let sources = Sources {
                slots: &pass.reads,
                infos,
                nodes: &schedule.nodes,
                inputs,
                outputs,
                temporaries,
                constants: &schedule.constants,
            };
            // A pass that follows a count is short, and has only views that were checked or made here.
            let run = if rows.is_some() { Workers::run_checked } else { Workers::run };
            let skipped = run(workers, &**op, &sources, &mut targets);
            outcome.skipped += skipped.map_err(|cause| schedule.last_step(pass).blame(cause))?;
        }
        Ok(outcome)
    }
}
