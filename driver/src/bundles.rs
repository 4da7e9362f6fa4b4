//! Loads a device's programs from a bundle, and exports them as one.

use crate::Device;
use crate::bundle::{self, Bundle, Entry};
use crate::context::{Context, lock};
use crate::error::{Error, Result};
use crate::programs::program_of;
use clops_kernels::program::{self, Program};
use std::collections::BTreeMap;

/// What configuring an operator does if the loaded bundle lacks one of its programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum IfMissing {
    /// It fails with [`Error::NotInBundle`]. Nothing is ever built from source.
    Fail,
    /// It builds the program from source, as it does if the driver refuses a binary.
    Build,
}

fn stale(what: impl ToString, bundled: impl ToString, current: impl ToString) -> Error {
    let (what, bundled, current) = (what.to_string(), bundled.to_string(), current.to_string());
    Error::StaleBundle { what, bundled, current }
}

fn check_source(entry: &Entry) -> Result {
    let current = program_of(entry.name).map(Program::fingerprint);
    if current == Some(entry.fingerprint) {
        return Ok(());
    }
    let show = |fingerprint: u64| format!("{fingerprint:016x}");
    let what = format!("kernel source for {}", entry.name);
    Err(stale(what, show(entry.fingerprint), current.map_or("absent".into(), show)))
}

impl Device {
    /// Takes programs from `bytes`, such as the output of `clops precompile`, instead of compiling.
    /// From then on, a pass that has no kernel of its own there runs on the general one.
    ///
    /// A [damaged](Error::DamagedBundle) or [stale](Error::StaleBundle) bundle is refused before
    /// the driver sees any of it, and changes nothing: carry on, and kernels are built from source.
    ///
    /// # Safety
    ///
    /// A bundle is machine code, and its checksum catches only accidents. One that passes must be what
    /// clops exported, so trust its source as you do that of your program.
    #[expect(unsafe_code, reason = "the device, or on some drivers the host, will run these bytes")]
    pub unsafe fn load_bundle(&self, bytes: &[u8], if_missing: IfMissing) -> Result {
        let bundle = Bundle::parse(bytes).map_err(|error| match error {
            bundle::Error::Version { found } => stale("format version", found, bundle::VERSION),
            damage => Error::DamagedBundle(damage),
        })?;
        let mut fields =
            bundle.identity().fields().into_iter().zip(self.info().identity().fields());
        if let Some(((what, bundled), (_, current))) = fields.find(|(theirs, ours)| theirs != ours)
        {
            return Err(stale(what, bundled, current));
        }
        bundle.entries().try_for_each(|entry| check_source(&entry))?;

        let mut programs = lock(&self.context().programs);
        programs.binaries.extend(bundle.entries().map(|it| (it.name.into(), it.binary.into())));
        programs.forbids_source = if_missing == IfMissing::Fail;
        programs.own_from = None;
        Ok(())
    }

    /// Sets from how many elements a pass has its own kernel built. Loading a bundle sets `None`.
    #[doc(hidden)]
    pub fn build_own_kernels_from(&self, elements: Option<usize>) {
        let mut programs = lock(&self.context().programs);
        programs.own_from = elements.filter(|_| !programs.forbids_source);
    }

    /// Builds the programs of every operator and type, for [`export_bundle`](Self::export_bundle).
    pub fn build_all(&self) -> Result {
        self.programs().try_for_each(|program| self.build_program(program))
    }

    /// All that this device ever launches.
    #[doc(hidden)]
    pub fn programs(&self) -> impl Iterator<Item = &'static Program> {
        program::ALL.iter().copied().filter(|it| it.serves(self.info().fast_local_memory))
    }

    #[doc(hidden)]
    pub fn build_program(&self, program: &'static Program) -> Result {
        let Context { programs, handle, info, .. } = &**self.context();
        lock(programs).kernels((handle, info), program, program.name).map(drop)
    }

    /// A bundle of every program that was loaded or built so far.
    ///
    /// It serves the operators and types that were configured, in every shape and layout.
    pub fn export_bundle(&self) -> Result<Vec<u8>> {
        self.export_programs(|_| true)
    }

    /// A pass's own kernel brings the general one with it.
    #[doc(hidden)]
    pub fn export_programs(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<u8>> {
        let Context { programs, handle, info, .. } = &**self.context();
        let mut programs = lock(programs);
        let names = programs.built.keys().chain(programs.binaries.keys());
        let wanted: BTreeMap<_, _> = names
            .filter(|name| is_wanted(name))
            .filter_map(|name| Some((name, program_of(name)?)))
            .flat_map(|(name, program)| [(name.clone(), program), (program.name.into(), program)])
            .filter(|(name, _)| programs.has(name) || !programs.forbids_source)
            .collect();
        for (name, program) in &wanted {
            if !programs.binaries.contains_key(name) {
                // Arm's driver may compile only as it creates the kernels.
                let _compiled = programs.kernels((handle, info), program, name)?;
                let binary = programs.built[name].binary(info.id)?;
                programs.binaries.insert(name.clone(), binary);
            }
        }
        let entries = wanted
            .iter()
            .map(|(name, it)| Entry::new(name, it.fingerprint(), &programs.binaries[name]));
        Ok(bundle::write(&info.identity(), &entries.collect::<Vec<_>>()))
    }

    /// How many programs were built from source. If any were, a cached bundle is worth renewing.
    pub fn source_builds(&self) -> usize {
        lock(&self.context().programs).source_builds
    }
}
