//! Runs a pipeline on an OpenCL device.

use crate::error::{Error, Result};
use crate::graph::Value;
use crate::operator::Op;
use crate::pass::{Place, Slot};
use crate::pipeline::Pipeline;
use alloc::boxed::Box;
use alloc::vec::Vec;
use clops_core::rule::MOST_OUTPUTS;
use clops_core::{DType, Mapping, Operand, Rect, TensorInfo};
use clops_driver::{Configured, Device, Inputs, Many, Output, Tensor, TensorView};
use core::ops::Range;

/// A pipeline with its kernels and memory, ready to run on a device any number of times.
pub struct OnDevice {
    pipeline: Pipeline,
    device: Device,
    passes: Vec<Box<Configured<dyn Op>>>,
    /// The temporaries and the constants. A lone operator has neither.
    memory: Option<[Tensor; 2]>,
    /// Room for the descriptors of one pass's inputs and outputs.
    infos: Vec<TensorInfo>,
}

impl core::fmt::Debug for OnDevice {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("OnDevice").field("pipeline", &self.pipeline).finish_non_exhaustive()
    }
}

impl Pipeline {
    /// Prepares the kernels of every pass, as [`Device::configure`] does, and reserves the memory.
    pub fn on(&self, device: &Device) -> Result<OnDevice> {
        let bytes = |len| TensorInfo::new(DType::U8, &[len]);
        let temporaries = || device.tensor(&bytes(self.temporary_bytes())?);
        let constants = || device.upload(&bytes(self.0.constants.len())?, &self.0.constants);
        Ok(OnDevice {
            passes: self
                .passes()
                .iter()
                .map(|pass| pass.op.configure(device))
                .collect::<Result<_, _>>()?,
            memory: if self.lone().is_some() { None } else { Some([temporaries()?, constants()?]) },
            infos: Vec::with_capacity(self.0.most_reads() + MOST_OUTPUTS),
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
        let Self { pipeline: Pipeline(schedule), device, passes, memory, infos } = self;
        let Some([temporaries, constants]) = memory else {
            return Ok(passes[0].run_on(inputs, outputs)?);
        };
        schedule.check(&inputs, &outputs)?;
        (0..inputs.len())
            .try_for_each(|input| inputs.get(input).check(device, Operand::Input(input)))?;
        (0..outputs.len()).try_for_each(|output| {
            outputs.get(output).check(device, Operand::Output).map_err(|error| match error {
                clops_driver::Error::Invalid(cause) => Error::Output { output, cause },
                error => error.into(),
            })
        })?;
        for (pass, configured) in
            schedule.passes.iter().zip(passes).take(chosen.end).skip(chosen.start)
        {
            let reads = pass.reads.len();
            let slot = |number: usize| {
                pass.reads.get(number).unwrap_or_else(|| &pass.writes[number - reads])
            };
            infos.clear();
            for number in 0..reads + pass.writes.len() {
                let Slot { place, node } = slot(number);
                infos.push(in_its_buffer(schedule.nodes[*node].at_run_lengths(&inputs), place)?);
            }
            let view = |number: usize| match slot(number).place {
                Place::Input(input) => inputs.get(input),
                Place::Output(output) => outputs.get(output),
                Place::Constant(_) => constants.view(&infos[number]).one_of_many(),
                Place::Temporary(_) => temporaries.view(&infos[number]).one_of_many(),
            };
            let ran = configured.run_on(
                &Numbered(reads, &view),
                &Numbered(pass.writes.len(), &|it| view(reads + it)),
            );
            ran.map_err(|error| match error {
                clops_driver::Error::Invalid(cause) => {
                    schedule.nodes[pass.writes[0].node].blame(cause)
                }
                error => error.into(),
            })?;
        }
        Ok(())
    }

    /// How many index tuples of the latest run were out of range, in all steps. This waits for the queue.
    pub fn skipped(&self) -> Result<usize> {
        self.passes.iter().map(|pass| Ok(pass.skipped()?)).sum()
    }

    /// A bundle of just the programs that this pipeline needs, for [`Device::load_bundle`].
    pub fn export_bundle(&self) -> Result<Vec<u8>> {
        Ok(self
            .device
            .export_programs(|name| self.passes.iter().any(|pass| pass.uses_program(name)))?)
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
