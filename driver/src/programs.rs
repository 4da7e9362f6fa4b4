//! A context's programs: built once, from a bundle or from source.

use crate::error::{Error, Result};
use crate::{DeviceInfo, ffi};
use clops_kernels::program::Program;
use std::fmt;

/// A smaller pass takes the general kernel, as its launch costs more than its stages.
pub(crate) const FEWEST_ELEMENTS: usize = 1 << 14;

/// How many passes' own kernels are built from source. Any later pass takes the general kernel.
const MOST_OWN: usize = 64;

/// A program, or what it is when built for one pass.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Variant {
    pub program: &'static Program,
    pub outline: Option<String>,
}

impl From<&'static Program> for Variant {
    fn from(program: &'static Program) -> Self {
        Self { program, outline: None }
    }
}

/// Its name in a bundle.
impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.program.name)?;
        self.outline.iter().try_for_each(|outline| write!(f, " {outline}"))
    }
}

impl Variant {
    pub fn named(name: &str) -> Option<Self> {
        let mut parts = name.splitn(2, ' ');
        Some(Self {
            program: Program::named(parts.next()?)?,
            outline: parts.next().map(String::from),
        })
    }
}

pub(crate) struct Programs {
    pub built: Vec<(Variant, ffi::Program)>,
    /// Handed to the driver on first use, since some drivers generate code as they load.
    pub binaries: Vec<(Variant, Vec<u8>)>,
    pub forbids_source: bool,
    /// A pass of at least so many elements has its own kernel built.
    pub own_from: Option<usize>,
    pub source_builds: usize,
}

impl Default for Programs {
    fn default() -> Self {
        let (built, binaries, own_from) = (Vec::new(), Vec::new(), Some(FEWEST_ELEMENTS));
        Self { built, binaries, forbids_source: false, own_from, source_builds: 0 }
    }
}

pub(crate) fn find<'a, T>(list: &'a [(Variant, T)], wanted: &Variant) -> Option<&'a T> {
    list.iter().find(|(variant, _)| variant == wanted).map(|(_, found)| found)
}

impl Programs {
    /// `own` if it is at hand or worth building for so many `elements`, and otherwise its general program.
    pub fn choose(&self, own: Variant, elements: usize) -> Variant {
        let is_at_hand = find(&self.built, &own).is_some() || find(&self.binaries, &own).is_some();
        let has_room = self.built.iter().filter(|it| it.0.outline.is_some()).count() < MOST_OWN;
        let is_worthwhile = self.own_from.is_some_and(|fewest| elements >= fewest);
        if is_at_hand || (has_room && is_worthwhile) { own } else { own.program.into() }
    }

    pub fn get(
        &mut self,
        handle: &ffi::Context,
        device: &DeviceInfo,
        variant: &Variant,
    ) -> Result<&ffi::Program> {
        if let Some(index) = self.built.iter().position(|(built, _)| built == variant) {
            return Ok(&self.built[index].1);
        }
        let Variant { program, outline } = variant;
        let options = program.options_on(device.max_work_group).concat();
        let build = |made: ffi::Program| made.build(device.id, program.name, &options);
        let loaded = find(&self.binaries, variant)
            .map(|binary| build(handle.program_from_binary(device.id, binary)?));
        let built = match loaded.unwrap_or(Err(Error::NotInBundle { program: program.name })) {
            Err(_) if !self.forbids_source => {
                let (fast_local_memory, has_fma) = (device.fast_local_memory, device.has_fma());
                let prelude = outline
                    .as_ref()
                    .map(|it| Program::prelude(it, fast_local_memory, has_fma).to_string());
                let sources = prelude.as_deref().into_iter().chain(program.sources.iter().copied());
                let built = build(handle.program_from_source(&sources.collect::<Vec<_>>())?)?;
                self.binaries.retain(|(refused, _)| refused != variant);
                self.source_builds += 1;
                built
            }
            loaded => loaded?,
        };
        self.built.push((variant.clone(), built));
        Ok(&self.built[self.built.len() - 1].1)
    }
}

pub(crate) fn kernels(built: &ffi::Program, program: &Program) -> Result<Vec<ffi::Kernel>> {
    program.kernels.iter().map(|name| built.kernel(name)).collect()
}
