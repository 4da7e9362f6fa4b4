//! A context's programs: built once, from a bundle or from source.
//!
//! Each goes by its name in a bundle. That of a pass's own kernel is the general one's, a space, and its outline.

use crate::error::{Error, Result};
use crate::{DeviceInfo, ffi};
use clops_kernels::bundle::program_and_outline;
use clops_kernels::program::Program;
use std::collections::BTreeMap;

/// A smaller pass takes the general kernel, as its launch costs more than its stages.
#[doc(hidden)]
pub const LARGE_PASS: usize = 1 << 14;

/// How many passes' own kernels are built from source. Any later pass takes the general kernel.
const MOST_OWN: usize = 64;

pub(crate) fn program_of(name: &str) -> Option<&'static Program> {
    Program::named(program_and_outline(name).0)
}

#[derive(Default)]
pub(crate) struct Programs {
    pub built: BTreeMap<String, ffi::Program>,
    /// Handed to the driver on first use, since some drivers generate code as they load.
    pub binaries: BTreeMap<String, Vec<u8>>,
    pub forbids_source: bool,
    /// A pass of at least so many elements has its own kernel built.
    pub own_from: Option<usize>,
    pub source_builds: usize,
}

impl Programs {
    pub fn new() -> Self {
        Self { own_from: Some(LARGE_PASS), ..Self::default() }
    }

    pub fn has(&self, name: &str) -> bool {
        self.built.contains_key(name) || self.binaries.contains_key(name)
    }

    /// Whether a pass of so many `elements` is worth building a kernel for.
    pub fn builds_own(&self, elements: usize) -> bool {
        let has_room =
            self.built.keys().filter_map(|name| program_and_outline(name).1).count() < MOST_OWN;
        has_room && self.own_from.is_some_and(|fewest| elements >= fewest)
    }

    /// New kernel objects, in the order of the program's names for them.
    pub fn kernels(
        &mut self,
        (handle, device): (&ffi::Context, &DeviceInfo),
        program: &'static Program,
        name: &str,
    ) -> Result<Vec<ffi::Kernel>> {
        if !self.built.contains_key(name) {
            let options =
                program.options_on(device.max_work_group, device.fast_local_memory).concat();
            let build = |made: ffi::Program| made.build(device.id, program.name, &options);
            let binary =
                self.binaries.get(name).ok_or(Error::NotInBundle { program: program.name });
            let mut built = binary.and_then(|it| build(handle.program_from_binary(device.id, it)?));
            if built.is_err() && !self.forbids_source {
                let prelude = program_and_outline(name).1.map(|outline| {
                    Program::prelude(outline, device.fast_local_memory, device.has_fma).to_string()
                });
                let sources = prelude.as_deref().into_iter().chain(program.sources.iter().copied());
                built = Ok(build(handle.program_from_source(&sources.collect::<Vec<_>>())?)?);
                self.binaries.remove(name);
                self.source_builds += 1;
            }
            self.built.insert(name.into(), built?);
        }
        program.kernels.iter().map(|kernel| self.built[name].kernel(kernel)).collect()
    }
}
