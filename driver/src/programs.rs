//! A context's programs: built once, from a bundle or from source.

use crate::error::{Error, Result};
use crate::{DeviceInfo, ffi};
use clops_kernels::program::Program;

#[derive(Default)]
pub(crate) struct Programs {
    pub built: Vec<(&'static Program, ffi::Program)>,
    /// Handed to the driver on first use, since some drivers generate code as they load.
    pub binaries: Vec<(&'static Program, Vec<u8>)>,
    pub forbids_source: bool,
    pub source_builds: usize,
}

pub(crate) fn find<'a, T>(list: &'a [(&Program, T)], wanted: &Program) -> Option<&'a T> {
    list.iter().find(|(program, _)| *program == wanted).map(|(_, found)| found)
}

impl Programs {
    pub fn get(
        &mut self,
        handle: &ffi::Context,
        device: &DeviceInfo,
        program: &'static Program,
    ) -> Result<&ffi::Program> {
        if let Some(index) = self.built.iter().position(|(built, _)| *built == program) {
            return Ok(&self.built[index].1);
        }
        let options = program.options_on(device.max_work_group).concat();
        let build = |made: ffi::Program| made.build(device.id, program.name, &options);
        let loaded = find(&self.binaries, program)
            .map(|binary| build(handle.program_from_binary(device.id, binary)?));
        let built = match loaded.unwrap_or(Err(Error::NotInBundle { program: program.name })) {
            Err(_) if !self.forbids_source => {
                let built = build(handle.program_from_source(program.sources)?)?;
                self.binaries.retain(|(refused, _)| *refused != program);
                self.source_builds += 1;
                built
            }
            loaded => loaded?,
        };
        self.built.push((program, built));
        Ok(&self.built[self.built.len() - 1].1)
    }
}

pub(crate) fn kernels(built: &ffi::Program, program: &Program) -> Result<Vec<ffi::Kernel>> {
    program.kernels.iter().map(|name| built.kernel(name)).collect()
}
