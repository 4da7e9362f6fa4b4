//! Runs a pipeline on an OpenCL device.

use crate::error::{Error, Result};
use crate::graph::Value;
use crate::operator::AnyConfigured;
use crate::pass::{Place, Slot};
use crate::pipeline::Pipeline;
use alloc::boxed::Box;
use alloc::vec::Vec;
use clops_core::plan::{Infos, MOST_OUTPUTS};
use clops_core::{DType, Mapping, Operand, Prepare, Rect, TensorInfo};
use clops_driver::{Configured, Device, Inputs, Many, Output, Outputs, Tensor, TensorView};
use core::any::Any;
use core::ops::Range;

/// A pipeline with its kernels and memory, ready to run on a device any number of times.
pub struct OnDevice {
    pipeline: Pipeline,
    device: Device,
    passes: Vec<Box<dyn AnyConfigured>>,
    temporaries: Tensor,
    constants: Tensor,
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
        Ok(OnDevice {
            passes: self
                .passes()
                .iter()
                .map(|pass| pass.work.on_device(device))
                .collect::<Result<_, _>>()?,
            temporaries: device.tensor(&bytes(self.temporary_bytes())?)?,
            constants: device.upload(&bytes(self.0.constants.len())?, &self.0.constants)?,
            infos: Vec::with_capacity(self.0.most_reads() + MOST_OUTPUTS),
            pipeline: self.clone(),
            device: device.clone(),
        })
    }
}

/// Views that a function finds by their number.
struct Numbered<'a, 'b>(usize, &'b dyn Fn(usize) -> TensorView<'a>);

// SAFETY: its one function looks slots up in a finished plan.
#[allow(unsafe_code)]
unsafe impl Many for Numbered<'_, '_> {
    fn len(&self) -> usize {
        self.0
    }

    fn get(&self, number: usize) -> TensorView<'_> {
        self.1(number)
    }
}

struct Descriptors<'a>(&'a dyn Many);

impl Infos for Descriptors<'_> {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn info(&self, number: usize) -> &TensorInfo {
        self.0.get(number).info()
    }
}

impl OnDevice {
    /// The pipeline, with its descriptors.
    pub fn pipeline(&self) -> &Pipeline {
        &self.pipeline
    }

    /// Changes the crop of the [`prepare`](crate::Builder::prepare) step that gave `value`, for later runs,
    /// and returns its new mapping.
    pub fn set_crop(&mut self, value: Value, crop: Rect) -> Result<Mapping> {
        let pass: &mut dyn Any = &mut *self.passes[self.pipeline.0.pass_of(value)?];
        let prepare: &mut Configured<Prepare> = pass.downcast_mut().ok_or(Error::NotPrepared)?;
        match prepare.set_crop(crop) {
            Ok(()) => Ok(prepare.operator().mapping()),
            Err(clops_driver::Error::Invalid(cause)) => Err(cause.into()),
            Err(error) => Err(error.into()),
        }
    }

    /// Checks the tensors and enqueues every pass. It compiles nothing and allocates nothing, and
    /// waits only where [`Configured::run`](clops_driver::Configured::run) would.
    ///
    /// The tensors may have any strides and offsets, and the inputs a shorter outermost extent.
    pub fn run(&mut self, inputs: impl Inputs, outputs: &mut [impl Output]) -> Result {
        self.run_passes(0..usize::MAX, inputs, outputs)
    }

    /// Runs only some passes, so that they can be timed. The ones before them must have run last.
    #[doc(hidden)]
    pub fn run_passes(
        &mut self,
        chosen: Range<usize>,
        inputs: impl Inputs,
        outputs: &mut [impl Output],
    ) -> Result {
        let Self { pipeline: Pipeline(plan), device, passes, temporaries, constants, infos } = self;
        let outputs = Outputs(outputs);
        plan.check(&Descriptors(&inputs), &Descriptors(&outputs))?;
        (0..inputs.len())
            .try_for_each(|input| inputs.get(input).check(device, Operand::Input(input)))?;
        (0..outputs.len()).try_for_each(|output| {
            outputs.get(output).check(device, Operand::Output).map_err(|error| match error {
                clops_driver::Error::Invalid(cause) => Error::Output { output, cause },
                error => error.into(),
            })
        })?;
        for (pass, configured) in plan.passes.iter().zip(passes).take(chosen.end).skip(chosen.start)
        {
            let reads = pass.reads.len();
            let slot = |number: usize| {
                pass.reads.get(number).unwrap_or_else(|| &pass.writes[number - reads])
            };
            infos.clear();
            for number in 0..reads + pass.writes.len() {
                let Slot { place, node } = slot(number);
                infos.push(in_its_buffer(
                    plan.nodes[*node].at_run_lengths(&Descriptors(&inputs)),
                    place,
                )?);
            }
            let view = |number: usize| match slot(number).place {
                Place::Input(input) => inputs.get(input),
                Place::Output(output) => outputs.get(output),
                Place::Constant(_) => constants.view(&infos[number]).one_of_many(),
                Place::Temporary(_) => temporaries.view(&infos[number]).one_of_many(),
            };
            let ran = configured
                .run(&Numbered(reads, &view), &Numbered(pass.writes.len(), &|it| view(reads + it)));
            ran.map_err(|error| match error {
                clops_driver::Error::Invalid(cause) => plan.nodes[pass.writes[0].node].blame(cause),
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
