//! Gives an operator all that its runs may need of a device.

use crate::Device;
use crate::alarms::Alarm;
use crate::bound::{BoundKernel, Buffer};
use crate::context::{Context, lock};
use crate::error::{Error, Result, Stash};
use cl_sys::{
    CL_KERNEL_COMPILE_WORK_GROUP_SIZE, CL_KERNEL_WORK_GROUP_SIZE, CL_MEM_READ_ONLY,
    CL_MEM_READ_WRITE,
};
use clops_core::plan;
use clops_core::rule::{Erased, Run};
use clops_kernels::launch::{Cause, Limits, Needs, Provider};
use clops_kernels::program::Program;
use std::fmt::Display;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

/// An operator's own kernel objects and buffers.
#[derive(Debug)]
pub(crate) struct Prepared {
    /// Each with the name of what was built from it.
    pub programs: Vec<(&'static Program, String, Vec<BoundKernel>)>,
    pub scratch: Option<Buffer>,
    pub tables: Option<Buffer>,
    pub alarm: Option<Arc<Alarm>>,
    pub limits: Limits,
    pub seed: u32,
    pub device: Device,
}

impl Prepared {
    pub fn empty(device: &Device) -> Self {
        let (limits, device) = (device.info().limits(usize::MAX), device.clone());
        let (programs, seed) = (Vec::new(), RandomState::new().hash_one(0) as u32);
        Self { programs, scratch: None, tables: None, alarm: None, limits, seed, device }
    }

    pub fn new(device: &Device, operator: &dyn Erased) -> Result<Self> {
        let (context, [inputs, outputs]) = (device.context(), operator.descriptors());
        for info in inputs.iter().chain(outputs) {
            // Kernels also count elements in 32 bits, even those that share memory or are empty.
            let elements: usize = info.shape().iter().map(|&extent| extent.max(1)).product();
            let (bytes, limit) = ((elements * info.dtype().size()) as u64, u32::MAX.into());
            context.check_size(info.buffer_bytes() as u64)?;
            if bytes > limit {
                return Err(Error::TooLarge { bytes, limit });
            }
        }
        let (prepared, stash) = (Self::empty(device), Stash::default());
        let mut asked =
            Asked { prepared, scratch_bytes: 0, tables: Vec::new(), alarm: None, stash };
        let outputs: Vec<_> = outputs.iter().collect();
        let lowered = operator
            .lower_erased(Run { inputs: &inputs, outputs: &outputs }, &mut Needs(&mut asked));

        let Asked { mut prepared, scratch_bytes, tables, alarm, stash } = asked;
        stash.recover(lowered)?;
        context.check_size(scratch_bytes)?;
        if scratch_bytes > 0 {
            prepared.scratch =
                Some(context.handle.buffer(CL_MEM_READ_WRITE, scratch_bytes as usize)?.into());
        }
        if !tables.is_empty() {
            let buffer = prepared
                .tables
                .insert(context.handle.buffer(CL_MEM_READ_ONLY, tables.len())?.into());
            device.queue().write(&buffer.memory, &tables)?;
        }
        let add = |cause| {
            lock(&context.alarms).add((&context.handle, context.info.id), device.queue(), cause)
        };
        prepared.alarm = alarm.map(add).transpose()?;
        Ok(prepared)
    }

    pub fn uses(&self, name: &str) -> bool {
        self.programs.iter().any(|(_, own, _)| own == name)
    }

    pub fn add(&mut self, program: &'static Program, name: &str) -> Result {
        if self.uses(name) {
            return Ok(());
        }
        let Context { programs, handle, info, .. } = &**self.device.context();
        let kernels = lock(programs).kernels((handle, info), program, name)?;
        for kernel in &kernels {
            let query = |what| kernel.query(info.id, what);
            let group = match query(CL_KERNEL_COMPILE_WORK_GROUP_SIZE).value::<[usize; 3]>()? {
                [0, ..] => query(CL_KERNEL_WORK_GROUP_SIZE).value()?,
                [promised, ..] => promised,
            };
            self.limits = info.limits(group.min(self.limits.group));
        }
        let kernels = kernels.into_iter().map(BoundKernel::new).collect();
        self.programs.push((program, name.into(), kernels));
        Ok(())
    }
}

/// What an operator has asked for so far.
struct Asked {
    prepared: Prepared,
    scratch_bytes: u64,
    tables: Vec<u8>,
    alarm: Option<Cause>,
    stash: Stash,
}

impl Provider for Asked {
    fn program(&mut self, program: &'static Program) -> plan::Result {
        self.stash.keep(self.prepared.add(program, program.name))
    }

    fn pass(
        &mut self,
        program: &'static Program,
        outline: &dyn Display,
        elements: usize,
    ) -> plan::Result {
        let own = format!("{} {outline}", program.name);
        let programs = lock(&self.prepared.device.context().programs);
        let takes_own = programs.has(&own) || programs.builds_own(elements);
        drop(programs);
        self.stash.keep(self.prepared.add(program, if takes_own { &own } else { program.name }))
    }

    fn limits(&self) -> Limits {
        self.prepared.limits
    }

    fn scratch(&mut self, bytes: u64) {
        self.scratch_bytes = self.scratch_bytes.max(bytes);
    }

    fn alarm(&mut self, cause: Cause) {
        self.alarm = Some(cause);
    }

    fn table(&mut self, offset: usize, bytes: &[u8]) {
        self.tables.resize(self.tables.len().max(offset + bytes.len()), 0);
        self.tables[offset..][..bytes.len()].copy_from_slice(bytes);
    }
}
