//! Carries out plans on the CPU: by `simd` where there is NEON or AVX2, else by small loops.

/// Evaluates `$work` if this core has the vector unit that the `simd` module is written for.
macro_rules! if_simd {
    ($unit:ident => $work:expr) => {
        #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
        if let Some($unit) = $crate::cpu::simd::detect() {
            $work
        }
    };
}

/// Evaluates `$work`, which is inlined, with the vector unit's instructions if there is one.
macro_rules! in_vectors {
    ($work:expr) => {{
        if_simd!(unit => return fearless_simd::Simd::vectorize(unit, #[inline(always)] || $work));
        $work
    }};
}

mod common;
mod convert;
mod copy;
mod fold;
mod gather;
#[cfg(test)]
mod layout_tests;
mod mean;
mod pass;
mod round;
mod sample;
mod scatter;
mod select;
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
mod simd;
mod skipped;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod window;

pub use common::Inputs;
pub(crate) use sample::{MOST_PLANES, Piece, antialias_scratch_len, interpolate};
pub(crate) use select::{Selection, ranking_scratch_len, sieve_scratch_len};
pub(crate) use window::Window;

use crate::error::{Error, Operand, Result};
use crate::operator::check_views;
use crate::plan::{
    Border, Conversion, Copy, Executor, Fibers, Fill, Fold, Indexed, Infos, Join, Lookup, Map,
    Nest, Pass, Rounding, Sample,
};
use crate::{
    DType, Element, Operator, Outcome, Reduction, Storage, TensorInfo, Untyped, View, ViewMut,
    check,
};
use core::marker::PhantomData;

fn has_vectors() -> bool {
    if_simd!(_unit => return true);
    false
}

/// Any number of buffers beside their descriptors, with no array of views on the stack.
struct Slices<'a, T> {
    infos: &'a [TensorInfo],
    buffers: &'a [&'a [T]],
}

impl<T> Infos for Slices<'_, T> {
    fn count(&self) -> usize {
        self.buffers.len()
    }

    fn info(&self, input: usize) -> &TensorInfo {
        &self.infos[input]
    }
}

impl<T: Element> Inputs for Slices<'_, T> {
    fn view(&self, input: usize) -> View<'_> {
        View::new(&self.infos[input], self.buffers[input])
    }
}

pub(crate) fn check_buffers(op: &impl Operator, inputs: &dyn Inputs, output: View) -> Result {
    check::input_count(inputs.count(), op.inputs().len())?;
    for number in 0..inputs.count() {
        let view = inputs.view(number);
        view.check(op.operand(number))?;
        op.check_length(number, view.info, view.bytes.len())?;
    }
    output.check(Operand::Output)
}

/// Runs on checked views.
pub(crate) fn run<T: Storage>(
    op: &impl Operator,
    inputs: &dyn Inputs,
    output: ViewMut<T>,
    scratch: &mut [usize],
) -> Result<Outcome> {
    run_from::<Untyped, T>(op, inputs, output, scratch)
}

// Not inlined, so that plans are not on the stack while the caller configures.
#[inline(never)]
fn run_from<S: Storage, T: Storage>(
    op: &impl Operator,
    inputs: &dyn Inputs,
    output: ViewMut<T>,
    scratch: &mut [usize],
) -> Result<Outcome> {
    let mut cpu = Cpu::<T, S>::new(inputs, output.bytes, scratch);
    op.lower(inputs, output.info, &mut cpu)?;
    Ok(cpu.outcome)
}

/// Runs on views of the configured descriptors, which need no second check. `op` does not convert.
pub(crate) fn run_configured<T: Storage>(
    op: &impl Operator,
    inputs: &dyn Inputs,
    output: ViewMut<T>,
) -> Result<Outcome> {
    run_configured_from::<T, T>(op, inputs, output)
}

fn run_configured_from<S: Storage, T: Storage>(
    op: &impl Operator,
    inputs: &dyn Inputs,
    output: ViewMut<T>,
) -> Result<Outcome> {
    check_buffers(op, inputs, output.as_view())?;
    run_from::<S, T>(op, inputs, output, &mut [])
}

pub(crate) fn run_slices<T: Element, U: Element>(
    op: &impl Operator,
    buffers: &[&[T]],
    output: &mut [U],
) -> Result {
    let inputs = Slices { infos: op.inputs(), buffers };
    run_configured_from::<T, U>(op, &inputs, ViewMut::new(op.output(), output)).map(drop)
}

/// Checks `data` as both the input and the output of `op`, and lets `work` change it.
// Not inlined, as `run_from`.
#[inline(never)]
pub(crate) fn in_place<T: Storage>(
    op: &impl Operator,
    data: ViewMut<T>,
    work: impl FnOnce(&mut Cpu<T>, &TensorInfo) -> Result,
) -> Result {
    check_views(op, &[data.as_view()], data.as_view())?;
    let no_inputs: &[View] = &[];
    work(&mut Cpu::new(&no_inputs, data.bytes, &mut []), data.info)
}

/// The executor for outputs stored as `T`. It converts from inputs stored as `S`.
pub(crate) struct Cpu<'a, T, S = Untyped> {
    inputs: &'a dyn Inputs,
    output: &'a mut [u8],
    scratch: &'a mut [usize],
    outcome: Outcome,
    storage: PhantomData<(T, S)>,
}

impl<'a, T: Storage, S: Storage> Cpu<'a, T, S> {
    fn new(inputs: &'a dyn Inputs, output: &'a mut [u8], scratch: &'a mut [usize]) -> Self {
        Self { inputs, output, scratch, outcome: Outcome::default(), storage: PhantomData }
    }

    /// Carries out the copy that `plan` gives, of the output from its own reverse, if that is faster
    /// than exchanging its rows. Returns whether it did.
    #[inline(always)]
    #[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(unused_variables))]
    pub fn mirror(&mut self, plan: impl FnOnce() -> Copy) -> bool {
        if_simd!(unit => return simd::mirror(unit, &plan().nest, self.output));
        false
    }

    fn count(&mut self, plan: &Indexed, skipped: usize) -> Result {
        self.outcome.skipped += Outcome { skipped }.unless(plan.is_strict)?.skipped;
        Ok(())
    }

    /// Exchanges the source and the destination of `nest`, two separate parts of the output.
    pub fn swap(&mut self, nest: &Nest) {
        copy::swap(nest, self.output);
    }
}

impl<T: Storage, S: Storage> Executor for Cpu<'_, T, S> {
    type Error = Error;

    fn prefers_pieces(&self) -> bool {
        true
    }

    fn prefers_tables(&self) -> bool {
        !has_vectors()
    }

    fn copy(&mut self, plan: &Copy) -> Result {
        if_simd!(unit => if simd::join(unit, plan, self.inputs, self.output) {
            return Ok(());
        });
        let may_requantize = T::holds(DType::QU8) || T::holds(DType::QI8);
        let mut nest = Nest::EMPTY;
        for (slot, source) in plan.sources.iter().enumerate() {
            plan.single_into(slot, &mut nest);
            let src = self.inputs.view(source.input).bytes;
            match source.requant {
                Some(change) if may_requantize => copy::look_up(&nest, &change, src, self.output),
                _ => copy::copy(&nest, src, self.output),
            }
        }
        Ok(())
    }

    fn pad(&mut self, plan: &Border) -> Result {
        if_simd!(unit => if simd::pad(unit, plan, self.inputs.view(0).bytes, self.output, 0).is_some() {
            return Ok(());
        });
        plan.in_pieces(self)
    }

    #[inline(always)]
    fn join(&mut self, plan: &Join) -> Result {
        if_simd!(unit => if simd::join_many(unit, plan, self.inputs, self.output, 0).is_some() {
            return Ok(());
        });
        plan.in_pieces(self)
    }

    fn fill(&mut self, plan: &Fill) -> Result {
        copy::fill(&plan.nest, plan.pattern, self.output);
        Ok(())
    }

    // Inlined, so that an operator links only the loop for the mode that it names.
    #[inline(always)]
    fn round(&mut self, plan: &Map, rounding: Rounding) -> Result {
        let src = plan.input.map(|input| self.inputs.view(input).bytes);
        round::by::<T>(rounding, plan, src, self.output);
        Ok(())
    }

    fn pass(&mut self, plan: &Pass) -> Result {
        pass::pass::<S>(plan, self.inputs, self.output, 0);
        Ok(())
    }

    fn scatter(&mut self, plan: &Indexed, reduction: Reduction) -> Result {
        let [indices, updates] = [plan.indices, plan.values].map(|i| self.inputs.view(i).bytes);
        let skipped = scatter::scatter::<T>(plan, reduction, indices, updates, self.output);
        self.count(plan, skipped)
    }

    fn scatter_constant(&mut self, plan: &Indexed, pattern: [u8; 8]) -> Result {
        let indices = self.inputs.view(plan.indices).bytes;
        scatter::scatter::<T>(plan, Reduction::Update, indices, &pattern, self.output);
        Ok(())
    }

    fn check_indices(&mut self, plan: &Indexed) -> Result {
        self.count(plan, skipped::skipped(plan, &plan.batch, self.inputs.view(plan.indices).bytes))
    }

    fn check_scales(&mut self, input: usize, _: &TensorInfo) -> Result {
        crate::plan::check_scales(self.inputs.view(input))
    }

    fn convert(&mut self, plan: &Map, conversion: Conversion) -> Result {
        convert::convert::<S, T>(plan, conversion, self.inputs.view(0).bytes, self.output);
        Ok(())
    }

    fn sample(&mut self, plan: &Sample) -> Result {
        let whole = Piece { bytes: self.output, origin: 0 };
        sample::sample::<T>(plan, self.inputs, &mut [whole], self.scratch)
    }

    #[inline(always)]
    fn fold(&mut self, plan: &Fibers, fold: Fold) -> Result {
        let dst = fold::Share { bytes: self.output, origin: 0 };
        fold::fold::<S>(plan, fold, self.inputs.view(plan.input).bytes, dst);
        Ok(())
    }

    fn mean(&mut self, plan: &Indexed, includes_self: bool) -> Result {
        let [indices, updates] = [plan.indices, plan.values].map(|i| self.inputs.view(i).bytes);
        mean::mean::<T>(plan, includes_self, indices, updates, self.output, self.scratch);
        self.count(plan, skipped::skipped(plan, &plan.batch, indices))
    }

    fn gather(&mut self, plan: &Lookup) -> Result {
        let [data, indices] = [0, 1].map(|i| self.inputs.view(i).bytes);
        let skipped = gather::gather(plan, data, indices, self.output);
        self.count(&plan.tuples, skipped)
    }

    fn fetch(&mut self, plan: &Copy, host: &mut [u8]) -> Result {
        Cpu::<T, S>::new(self.inputs, host, &mut []).copy(plan)
    }
}
