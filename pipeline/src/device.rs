//! Runs a pipeline on an OpenCL device.

use crate::error::{Error, Result};
use crate::graph::Value;
use crate::operator::Op;
use crate::pass::{Pass, Place, Slot};
use crate::pipeline::{Pipeline, Schedule};
use clops_core::{DType, Mapping, Operand, Rect, TensorInfo};
use clops_driver::{Configured, Device, Inputs, Many, Output, RowCount, Tensor, TensorView};
use std::ops::Range;

/// A pipeline with its kernels and memory, ready to run on a device any number of times.
pub struct OnDevice {
    pipeline: Pipeline,
    device: Device,
    passes: Vec<Box<Configured<dyn Op>>>,
    /// The temporaries and the constants. A lone operator has neither.
    memory: Option<[Tensor; 2]>,
    /// Room for the descriptors of one pass's inputs and outputs.
    infos: Vec<TensorInfo>,
    /// The passes of the latest run.
    latest: Range<usize>,
}

impl std::fmt::Debug for OnDevice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("OnDevice").field("pipeline", &self.pipeline).finish_non_exhaustive()
    }
}

impl Pipeline {
    /// Prepares the kernels of every pass, as [`Device::configure`] does, and reserves the memory.
    pub fn on(&self, device: &Device) -> Result<OnDevice> {
        let bytes = |len| TensorInfo::new(DType::U8, &[len]);
        let temporaries = || device.tensor(&bytes(self.temporary_bytes())?);
        let constants = || device.upload(&bytes(self.0.constants.len())?, &self.0.constants);
        let passes = self.0.passes.iter().map(|pass| pass.op.configure(device));
        Ok(OnDevice {
            passes: passes.collect::<Result<_, _>>()?,
            memory: if self.lone().is_some() { None } else { Some([temporaries()?, constants()?]) },
            infos: self.0.room_for_infos(),
            latest: 0..self.passes().len(),
            pipeline: self.clone(),
            device: device.clone(),
        })
    }
}

/// Views that a function finds by their number.
struct Numbered<'a, 'b>(usize, &'b dyn Fn(usize) -> TensorView<'a>);

// SAFETY: its one function looks slots up in a finished pipeline.
#[allow(unsafe_code)]
unsafe impl Many for Numbered<'_, '_> {
    fn len(&self) -> usize {
        self.0
    }

    fn get(&self, number: usize) -> TensorView<'_> {
        self.1(number)
    }
}

impl OnDevice {
    /// The pipeline, with its descriptors.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// Like [`OnCpu::set_crop`](crate::OnCpu::set_crop). It does not wait.
    pub fn set_crop(&mut self, value: Value, crop: Rect) -> Result<Mapping> {
        self.pipeline.0.set_crop(value, |pass| self.passes[pass].change_crop(crop))
    }

    /// Checks the tensors and enqueues every pass. It compiles nothing and allocates nothing, and
    /// waits only where [`Configured::run`](clops_driver::Configured::run) would.
    ///
    /// The tensors may have any strides and offsets, and the inputs a shorter outermost extent.
    pub fn run(&mut self, inputs: impl Inputs, outputs: &mut [impl Output]) -> Result {
        self.run_passes(0..usize::MAX, &inputs, &outputs)
    }

    /// Runs only some passes, so that they can be timed. The ones before them must have run last.
    #[doc(hidden)]
    pub fn run_passes(
        &mut self,
        chosen: Range<usize>,
        inputs: &dyn Many,
        outputs: &dyn Many,
    ) -> Result {
        let Self { pipeline: Pipeline(schedule), device, passes, memory, infos, latest } = self;
        let Some([temporaries, constants]) = memory else {
            return Ok(passes[0].run_on(inputs, outputs)?);
        };
        schedule.check(&inputs, &outputs)?;
        for input in 0..inputs.len() {
            inputs.get(input).check(device, Operand::Input(input))?;
        }
        for output in 0..outputs.len() {
            let checked = outputs.get(output).check(device, Operand::Output);
            checked.map_err(|it| Error::blaming(it, |cause| Error::Output { output, cause }))?;
        }
        *latest = schedule.passes_for(&inputs);
        let all = schedule.passes[latest.clone()].iter().zip(&mut passes[latest.clone()]);
        for (pass, configured) in all.take(chosen.end).skip(chosen.start) {
            infos.clear();
            for Slot { seen_as, place, .. } in pass.slots() {
                infos.push(in_its_buffer(schedule.nodes[*seen_as].at_run_lengths(&inputs), place)?);
            }
            let view = |slot: &Slot, number: usize| match slot.place {
                Place::Input(input) => inputs.get(input),
                Place::Output(output) => outputs.get(output),
                Place::Constant(_) => constants.view(&infos[number]).one_of_many(),
                Place::Temporary(_) => temporaries.view(&infos[number]).one_of_many(),
            };
            let Pass { reads, writes, .. } = pass;
            let from = Numbered(reads.len(), &|it| view(&reads[it], it));
            let to = Numbered(writes.len(), &|it| view(&writes[it], reads.len() + it));
            let ran = match schedule.screened_rows(pass) {
                Some((slot, scores, axis)) => {
                    let info =
                        in_its_buffer(schedule.nodes[slot.stored].info.clone(), &slot.place)?;
                    let count = temporaries.view(&info).one_of_many();
                    configured.run_by(&from, &to, &RowCount { count, scores, axis })
                }
                None => configured.run_on(&from, &to),
            };
            ran.map_err(|it| Error::blaming(it, |cause| schedule.last_step(pass).blame(cause)))?;
        }
        Ok(())
    }

    /// How many index tuples of the latest run were out of range, in all steps. This waits for the queue.
    pub fn skipped(&self) -> Result<usize> {
        self.passes[self.latest.clone()].iter().map(|pass| Ok(pass.skipped()?)).sum()
    }

    /// A bundle of just the programs that this pipeline needs, for [`Device::load_bundle`].
    pub fn export_bundle(&self) -> Result<Vec<u8>> {
        Ok(self
            .device
            .export_programs(|name| self.passes.iter().any(|pass| pass.uses_program(name)))?)
    }
}

impl Schedule {
    /// If a pass follows a screen: the count, which is a temporary, the input that has any scores, and the rows' axis.
    /// Other passes do all their room, whose unused rows are then alike.
    fn screened_rows<'a>(&self, pass: &'a Pass) -> Option<(&'a Slot, Option<usize>, usize)> {
        let count = self.last_step(pass).runs_by.filter(|it| it.unused == 0)?;
        let scores = pass.op.threshold().map(|it| it.input);
        let rows = scores.map_or(&pass.writes[0], |input| &pass.reads[input]);
        Some((pass.count.as_ref()?, scores, self.nodes[rows.seen_as].axis_counted_by(count.node)?))
    }
}

fn in_its_buffer(info: TensorInfo, place: &Place) -> Result<TensorInfo> {
    match place {
        Place::Constant(bytes) | Place::Temporary(bytes) => {
            Ok(info.with_offset(bytes.start / info.dtype().size())?)
        }
        _ => Ok(info),
    }
}
