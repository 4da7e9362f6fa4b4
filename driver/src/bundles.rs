//! Loads a device's programs from a bundle, and exports them as one.

use crate::Device;
use crate::bundle::{self, Bundle, Entry};
use crate::context::lock;
use crate::error::{Error, Result};
use crate::programs::{FEWEST_ELEMENTS, Variant, find, kernels};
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

/// The program that `entry` is a binary of.
fn program_of(entry: &Entry) -> Result<Variant> {
    let variant = Variant::named(entry.name);
    let current = variant.as_ref().map(|variant| variant.program.fingerprint());
    variant.filter(|_| current == Some(entry.fingerprint)).ok_or_else(|| {
        let show = |fingerprint: u64| format!("{fingerprint:016x}");
        let what = format!("kernel source for {}", entry.name);
        stale(what, show(entry.fingerprint), current.map_or("absent".into(), show))
    })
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
        let binaries =
            bundle.entries().map(|entry| Ok((program_of(&entry)?, entry.binary.to_vec())));
        let binaries = binaries.collect::<Result<Vec<_>>>()?;

        let mut programs = lock(&self.context().programs);
        programs.binaries.retain(|(program, _)| find(&binaries, program).is_none());
        programs.binaries.extend(binaries);
        programs.forbids_source = if_missing == IfMissing::Fail;
        programs.own_from = None;
        Ok(())
    }

    /// From so many elements, a pass has its own kernel built unless a bundle was loaded.
    #[doc(hidden)]
    pub const LARGE_PASS: usize = FEWEST_ELEMENTS;

    /// Sets from how many elements a pass has its own kernel built. Loading a bundle sets `None`.
    #[doc(hidden)]
    pub fn build_own_kernels_from(&self, elements: Option<usize>) {
        let mut programs = lock(&self.context().programs);
        programs.own_from = elements.filter(|_| !programs.forbids_source);
    }

    /// Builds the programs of every operator and type, for [`export_bundle`](Self::export_bundle).
    pub fn build_all(&self) -> Result {
        program::ALL.iter().try_for_each(|program| self.build_program(program))
    }

    #[doc(hidden)]
    pub fn build_program(&self, program: &'static Program) -> Result {
        self.context().kernels(&program.into()).map(drop)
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
        let (context, programs) = (self.context(), &mut *lock(&self.context().programs));
        let built = programs.built.iter().map(|it| &it.0);
        let mut wanted: BTreeMap<_, _> = (built.chain(programs.binaries.iter().map(|it| &it.0)))
            .filter(|variant| is_wanted(&variant.to_string()))
            .flat_map(|variant| [variant.clone(), variant.program.into()])
            .map(|variant| (variant.to_string(), variant))
            .collect();
        wanted.retain(|_, variant| {
            let is_loaded = find(&programs.binaries, variant).is_some();
            is_loaded || find(&programs.built, variant).is_some() || !programs.forbids_source
        });
        for variant in wanted.values() {
            if find(&programs.binaries, variant).is_none() {
                let built = programs.get(&context.handle, &context.info, variant)?;
                // Arm's driver may compile only as it creates the kernels.
                let _compiled = kernels(built, variant.program)?;
                let binary = built.binary(context.info.id)?;
                programs.binaries.push((variant.clone(), binary));
            }
        }
        let entries = wanted.iter().filter_map(|(name, variant)| {
            Some(Entry::new(
                name,
                variant.program.fingerprint(),
                find(&programs.binaries, variant)?,
            ))
        });
        Ok(bundle::write(&context.info.identity(), &entries.collect::<Vec<_>>()))
    }

    /// How many programs were built from source. If any were, a cached bundle is worth renewing.
    pub fn source_builds(&self) -> usize {
        lock(&self.context().programs).source_builds
    }
}
