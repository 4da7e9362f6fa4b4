//! The primitives that operators lower to, for the other crates of clops alone.
//!
//! Nothing here is a stable interface. Plans hold no pointers, and their offsets and strides
//! count bytes, except in a pass.
#![allow(missing_docs)]

mod border;
mod copy;
mod fibers;
mod footprint;
mod fusion;
mod indexed;
mod join;
mod lookup;
mod loops;
mod map;
mod nest;
mod pass;
pub mod sample;
mod select;
mod stage;

pub use crate::conversion::Conversion;
pub use crate::cpu::Inputs;
pub use crate::operator::{Checked, Rule, Trusted, check_run};
pub use crate::part::{Stretch, stretches};
pub use crate::reference::Cells;
pub use crate::selector::{
    Descriptors, MOST_OUTPUTS, SelectorRule, check_selection, run as run_selector,
};
pub use border::{Border, BorderLevel, Layout};
pub use copy::{Copy, Fill, Requant, Source};
pub use fibers::{Fibers, Fold, Order, SUM_BLOCK};
pub use footprint::{are_disjoint, dense, pitched_bytes, span, tight};
pub use fusion::{Formula, Fusion, Origin, Others};
pub(crate) use indexed::is_unused;
pub use indexed::{Indexed, Target};
pub use join::Join;
pub use lookup::Lookup;
pub(crate) use loops::Loops;
pub use map::{Map, Rounding, Rounds};
pub use nest::{Axis, Nest, SOURCES};
pub(crate) use nest::{advance, byte_offset, byte_stride};
pub use pass::{Level, PASS_INPUTS, Pass, Space, TRACKS};
pub use sample::Sample;
pub use select::*;
pub use stage::{Action, FORMULA_STAGES, Guard, Recipe, Region, SAVED, STAGES, Stage, Supply};

use crate::{DType, Error, Operand, Reduction, TensorInfo};

/// The descriptors of a run's inputs, however the caller holds them.
pub trait Infos {
    fn count(&self) -> usize;
    fn info(&self, input: usize) -> &TensorInfo;
}

impl<I: AsRef<TensorInfo>> Infos for &[I] {
    fn count(&self) -> usize {
        self.len()
    }

    fn info(&self, input: usize) -> &TensorInfo {
        self[input].as_ref()
    }
}

/// Carries out plans in order, on the inputs and the output of one run. A plan may be empty.
pub trait Executor {
    type Error: From<Error>;

    /// Whether a lookup in a table is faster than a few simple stages.
    fn prefers_tables(&self) -> bool {
        true
    }

    /// Whether a pass over joined tensors is faster as a simpler pass for each of them.
    fn prefers_pieces(&self) -> bool {
        false
    }

    fn copy(&mut self, plan: &Copy) -> Result<(), Self::Error>;
    fn fill(&mut self, plan: &Fill) -> Result<(), Self::Error>;
    fn round(&mut self, plan: &Map, rounding: Rounding) -> Result<(), Self::Error>;
    fn convert(&mut self, plan: &Map, conversion: Conversion) -> Result<(), Self::Error>;
    fn pass(&mut self, plan: &Pass) -> Result<(), Self::Error>;
    fn gather(&mut self, plan: &Lookup) -> Result<(), Self::Error>;
    fn sample(&mut self, plan: &Sample) -> Result<(), Self::Error>;
    /// Each fiber has at least one element.
    fn fold(&mut self, plan: &Fibers, fold: Fold) -> Result<(), Self::Error>;
    /// `includes_self` says whether the value that updates land on counts too.
    fn mean(&mut self, plan: &Indexed, includes_self: bool) -> Result<(), Self::Error>;
    fn scatter(&mut self, plan: &Indexed, reduction: Reduction) -> Result<(), Self::Error>;

    /// Sets each slice to one element, repeated in `pattern`, in place of updates whose strides are all 0.
    /// It counts no tuple.
    fn scatter_constant(&mut self, plan: &Indexed, pattern: [u8; 8]) -> Result<(), Self::Error>;

    /// Fails, now or at a device's next wait, unless each f32 of input `input` is finite and positive.
    fn check_scales(&mut self, input: usize, scales: &TensorInfo) -> Result<(), Self::Error>;

    /// Fails before a strict plan writes anything, if the executor can see its indices.
    fn check_indices(&mut self, _: &Indexed) -> Result<(), Self::Error> {
        Ok(())
    }

    /// An executor may write the border as it goes, and so cross the output only once.
    fn pad(&mut self, plan: &Border) -> Result<(), Self::Error> {
        plan.in_pieces(self)
    }

    /// An executor may write more inputs at once than one copy holds.
    #[inline(always)]
    fn join(&mut self, plan: &Join) -> Result<(), Self::Error> {
        plan.in_pieces(self)
    }

    /// Sets all of `output` to real zero, and scatters into it. A device may do both in one launch.
    #[inline(always)]
    fn scatter_into_zeros(
        &mut self,
        output: &TensorInfo,
        plan: &Indexed,
        reduction: Reduction,
    ) -> Result<(), Self::Error> {
        self.fill(&Fill::zeros(output))?;
        self.scatter(plan, reduction)
    }

    /// Copies at most [`FETCH_LIMIT`] bytes to `host` instead of the output, and waits for them.
    fn fetch(&mut self, plan: &Copy, host: &mut [u8]) -> Result<(), Self::Error>;
}

pub const FETCH_LIMIT: usize = 128;

/// The plain type whose elements store `dtype`.
pub fn stored_as(dtype: DType) -> DType {
    dtype.stored_as()
}

/// Whether a buffer of `bytes` holds the view.
pub fn check_buffer(operand: Operand, info: &TensorInfo, bytes: usize) -> Result<(), Error> {
    crate::check::buffer(operand, info, bytes / info.dtype().size())
}

/// Whether `view` has the type that its buffer stores, and lies inside it.
pub fn check_view(operand: Operand, view: crate::View) -> Result<(), Error> {
    view.check(operand)
}

/// Whether a run may pass `found` for a `configured` tensor.
pub fn check_fit(
    operand: Operand,
    found: &TensorInfo,
    configured: &TensorInfo,
) -> Result<(), Error> {
    crate::check::fits(operand, found, configured)
}

/// Whether `found` is `expected` in a layout that can be written.
pub fn check_output(found: &TensorInfo, expected: &TensorInfo) -> Result<(), Error> {
    crate::check::alike(Operand::Output, found, expected)?;
    crate::check::no_overlap(found)
}

/// Whether each element of a checked view of rank 1 is a scale.
pub fn check_scales(scales: crate::View) -> Result<(), Error> {
    (0..scales.info.len()).try_for_each(|position| {
        let scale = scales.at(&crate::reference::joined(&[position], &[]));
        crate::Quant::new(bytemuck::pod_read_unaligned(scale), 0).map(drop)
    })
}
