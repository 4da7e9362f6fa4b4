//! Hands each plan to its loop.

use super::select::{self, Phase, Selection};
use super::window::Window;
use super::{
    Inputs, convert, copy, draw, fold, gather, map, mean, pass, product, round, sample, scale,
    scatter, skipped, sparse, to_frame, transforms,
};
use crate::element::holds;
use crate::error::{Error, Result};
use crate::plan::*;
use crate::{DType, Reduction, Storage, TensorInfo};
use core::marker::PhantomData;

/// Bytes that take much longer to write than a plan takes to make.
const BAND_FOR_A_PLAN: usize = if cfg!(test) { 64 } else { 32 << 10 };

/// The executor for inputs stored as `S` and outputs stored as `T`. Unless `IS_CUT`, its windows are whole
/// outputs, and firmware links nothing that cuts plans down.
pub(crate) struct Cpu<'a, 'b, S, T, const IS_CUT: bool> {
    inputs: &'a dyn Inputs,
    /// One for each output, or for each plane of a picture.
    windows: &'a mut [Window<'b>],
    scratch: &'a mut [usize],
    pub phase: Phase,
    pub skipped: usize,
    storage: PhantomData<(S, T)>,
}

impl<'a, 'b, S: Storage, T: Storage, const IS_CUT: bool> Cpu<'a, 'b, S, T, IS_CUT> {
    pub fn new(
        inputs: &'a dyn Inputs,
        windows: &'a mut [Window<'b>],
        scratch: &'a mut [usize],
    ) -> Self {
        Self { inputs, windows, scratch, phase: Phase::WHOLE, skipped: 0, storage: PhantomData }
    }

    /// Carries out the copy that `plan` gives, of the output from its own reverse, if that is faster
    /// than exchanging its rows. Returns whether it did.
    #[inline(always)]
    #[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(unused_variables))]
    pub fn mirror(&mut self, plan: impl FnOnce() -> Copy) -> bool {
        if_simd!(isa => return super::simd::mirror(isa, &plan().nest, self.windows[0].bytes));
        false
    }

    /// Exchanges the source and the destination of `nest`, two separate parts of the output.
    pub fn swap(&mut self, nest: &Nest) {
        copy::swap(nest, self.windows[0].bytes);
    }

    fn input(&self, number: usize) -> &'a [u8] {
        self.inputs.view(number).bytes
    }

    /// Lets `write` do what `nest` does in the window. `in_source` is as for `Bounds::pieces`.
    #[inline(always)]
    fn in_window(
        &mut self,
        nest: &Nest,
        in_source: impl Fn(usize) -> usize,
        write: impl Fn(&Nest, &mut [u8]),
    ) {
        let window = &mut self.windows[0];
        if !IS_CUT {
            return write(nest, window.bytes);
        }
        window.bounds().pieces(nest, in_source, &mut |piece| write(&piece, window.bytes));
    }

    #[inline(always)]
    fn map(&mut self, plan: &Map, row: &dyn Fn(&[u8], &mut [u8])) {
        let inputs = self.inputs;
        if !IS_CUT {
            return map::map(plan, inputs, self.windows[0].bytes, row);
        }
        let in_source = |bytes| bytes / plan.to.size() * plan.from.size();
        self.in_window(&plan.nest, in_source, |nest, dst| {
            map::map(&Map { nest: nest.clone(), ..*plan }, inputs, dst, row)
        });
    }

    /// Lets `write` follow `plan` from the window's start. Those loops drop what lands outside it.
    #[inline(always)]
    fn indexed<R>(
        &mut self,
        plan: &Indexed,
        write: impl FnOnce(&Indexed, &mut [u8], &mut [usize]) -> R,
    ) -> R {
        let Window { bytes, origin } = &mut self.windows[0];
        if !IS_CUT || *origin == 0 {
            return write(plan, bytes, self.scratch);
        }
        let mut plan = plan.clone();
        plan.slice.dst = plan.slice.dst.wrapping_sub(*origin);
        write(&plan, bytes, self.scratch)
    }

    fn count(&mut self, plan: &Indexed, count: usize) -> Result {
        self.skipped += count;
        if plan.is_strict && count > 0 { Err(Error::OutOfRange { count }) } else { Ok(()) }
    }

    /// Lets `write` fill a large `output` in bands of the window, so that its `plans`, which each write a
    /// part of every row, find a band still in the cache.
    #[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(dead_code))]
    fn in_bands(
        &mut self,
        output: &TensorInfo,
        plans: usize,
        write: impl Fn(&mut Cpu<S, T, true>) -> Result,
    ) -> Option<Result> {
        let (Window { bytes, origin }, band) =
            (&mut self.windows[0], plans.max(8).saturating_mul(BAND_FOR_A_PLAN));
        let is_large = plans > 1
            && (band.saturating_mul(4)..=2 * output.len() * output.dtype().size())
                .contains(&bytes.len());
        let bands = bytes.chunks_mut(band).zip((*origin..).step_by(band));
        is_large.then(|| {
            { bands }.try_for_each(|(bytes, origin)| {
                write(&mut Cpu::new(self.inputs, &mut [Window { bytes, origin }], &mut []))
            })
        })
    }

    fn selection(&mut self) -> Selection<'_, 'b> {
        Selection::new(self.inputs, self.windows, self.scratch, self.phase)
    }
}

/// A copy of one source.
fn copy_from<T: Storage>(source: &Source, nest: &Nest, inputs: &dyn Inputs, dst: &mut [u8]) {
    let src = inputs.view(source.input).bytes;
    match source.requant {
        Some(change) if const { holds::<T>(DType::QU8) || holds::<T>(DType::QI8) } => {
            copy::look_up(nest, &change, src, dst)
        }
        _ => copy::copy(nest, src, dst),
    }
}

fn copy_whole<T: Storage>(plan: &Copy, inputs: &dyn Inputs, dst: &mut [u8]) {
    if_simd!(isa => if super::simd::join(isa, plan, inputs, dst) {
        return;
    });
    let mut nest = Nest::EMPTY;
    for (slot, source) in plan.sources.iter().enumerate() {
        plan.single_into(slot, &mut nest);
        copy_from::<T>(source, &nest, inputs, dst);
    }
}

impl<S: Storage, T: Storage, const IS_CUT: bool> Copier for Cpu<'_, '_, S, T, IS_CUT> {
    fn copy(&mut self, plan: &Copy) -> Result {
        let (inputs, window) = (self.inputs, &mut self.windows[0]);
        if !IS_CUT {
            copy_whole::<T>(plan, inputs, window.bytes);
            return Ok(());
        }
        // The sources stay together, except in the one or two blocks that an end cuts through.
        let bounds = window.bounds();
        bounds.blocks(&plan.nest, plan.split, &mut |block, is_whole| {
            let mut block = Copy { nest: block.clone(), ..plan.clone() };
            if is_whole {
                block.nest.dst -= window.origin;
                return copy_whole::<T>(&block, inputs, window.bytes);
            }
            for (slot, source) in plan.sources.iter().enumerate() {
                let write = &mut |nest| copy_from::<T>(source, &nest, inputs, window.bytes);
                bounds.pieces(&block.single(slot), |bytes| bytes, write);
            }
        });
        Ok(())
    }

    fn fill(&mut self, plan: &Fill) -> Result {
        self.in_window(&plan.nest, |_| 0, |nest, dst| copy::fill(nest, plan.pattern, dst));
        Ok(())
    }
}

impl<S: Storage, T: Storage, const IS_CUT: bool> Executor for Cpu<'_, '_, S, T, IS_CUT> {
    fn prefers_pieces(&self) -> bool {
        true
    }

    fn prefers_tables(&self) -> bool {
        if_simd!(_isa => return false);
        true
    }

    fn pad(&mut self, plan: &Border) -> Result {
        if_simd!(_isa => {
            let borders = plan.layouts.iter().filter(|it| it.before + it.after > 0).count();
            if let Some(outcome) = self.in_bands(plan.output, 3usize.pow(borders as u32), |band| plan.in_pieces(band)) {
                return outcome;
            }
        });
        plan.in_pieces(self)
    }

    #[inline(always)]
    fn join(&mut self, plan: &Join) -> Result {
        if_simd!(_isa => {
            let plans = plan.inputs.count().div_ceil(SOURCES);
            if let Some(outcome) = self.in_bands(plan.output, plans, |band| plan.in_pieces(band)) {
                return outcome;
            }
        });
        plan.in_pieces(self)
    }

    // Inlined, so that an operator links only the loop for the mode that it names.
    #[inline(always)]
    fn round(&mut self, plan: &Map, rounding: Rounding) -> Result {
        let round = round::rounder::<T>(rounding);
        self.map(plan, &|src, dst| round(plan.to, src, dst));
        Ok(())
    }

    fn convert(&mut self, plan: &Map, conversion: Conversion) -> Result {
        self.map(plan, &|src, dst| {
            convert::convert::<S, T>(conversion, [plan.from, plan.to], src, dst)
        });
        Ok(())
    }

    fn pass(&mut self, plan: &Pass) -> Result {
        let Window { bytes, origin } = &mut self.windows[0];
        pass::pass::<S>(plan, self.inputs, bytes, *origin);
        Ok(())
    }

    fn scatter(&mut self, plan: &Indexed, how: Reduction, to_zero: Option<&TensorInfo>) -> Result {
        to_zero.map_or(Ok(()), |output| self.fill(&Fill::zeros(output)))?;
        let [indices, updates] = [plan.indices, plan.values].map(|input| self.input(input));
        let skipped = self
            .indexed(plan, |plan, dst, _| scatter::scatter::<T>(plan, how, indices, updates, dst));
        self.count(plan, skipped)
    }

    fn scatter_constant(&mut self, plan: &Indexed, pattern: [u8; 8]) -> Result {
        let indices = self.input(plan.indices);
        self.indexed(plan, |plan, dst, _| {
            scatter::scatter::<T>(plan, Reduction::Update, indices, &pattern, dst)
        });
        Ok(())
    }

    fn mean(&mut self, plan: &Indexed, includes_self: bool) -> Result {
        let inputs = [plan.indices, plan.values].map(|input| self.input(input));
        self.indexed(plan, |plan, dst, scratch| {
            mean::mean::<T>(plan, includes_self, inputs, dst, scratch)
        });
        self.check_indices(plan)
    }

    fn gather(&mut self, plan: &Lookup) -> Result {
        let [data, indices] = [0, 1].map(|input| self.input(input));
        let skipped = self.indexed(&plan.tuples, |tuples, dst, _| {
            gather::gather(&Lookup { tuples: tuples.clone(), ..*plan }, data, indices, dst)
        });
        self.count(&plan.tuples, skipped)
    }

    fn check_indices(&mut self, plan: &Indexed) -> Result {
        self.count(plan, skipped::skipped(plan, &plan.batch, self.input(plan.indices)))
    }

    fn check_scales(&mut self, input: usize, _: &TensorInfo) -> Result {
        check_scales(self.inputs.view(input))
    }

    fn sample(&mut self, plan: &Sample) -> Result {
        sample::sample::<T>(plan, self.inputs, self.windows, self.scratch)
    }

    fn encode(&mut self, plan: &Encoding) -> Result {
        sample::encode(plan, self.inputs, self.windows, self.scratch)
    }

    fn fit(&mut self, plan: &Fitting) -> Result {
        transforms::fit(plan, self.inputs, &mut self.windows[0]);
        Ok(())
    }

    fn to_frame(&mut self, plan: &Coordinates) -> Result {
        to_frame::to_frame(plan, self.inputs, &mut self.windows[0]);
        Ok(())
    }

    fn product(&mut self, plan: &Product) -> Result {
        product::product(plan, self.inputs, &mut self.windows[0], self.scratch);
        Ok(())
    }

    fn resize(&mut self, plan: &Resizing) -> Result {
        scale::resize(plan, self.inputs, &mut self.windows[0], self.scratch);
        Ok(())
    }

    fn masks(&mut self, plan: &Masking) -> Result {
        scale::masks(plan, self.inputs, &mut self.windows[0], self.scratch);
        Ok(())
    }

    /// It is never shared, so its window is the whole output.
    fn draw(&mut self, plan: &Drawing) -> Result {
        draw::draw(plan, self.inputs, self.windows[0].bytes);
        Ok(())
    }

    #[inline(always)]
    fn fold(&mut self, plan: &Segments, fold: Fold) -> Result {
        fold::fold::<S>(plan, fold, self.input(plan.input), self.windows[0].reborrow());
        Ok(())
    }

    fn top_k(&mut self, plan: &Ranking) -> Result {
        select::top_k::<S>(plan, self.selection());
        Ok(())
    }

    fn compact(&mut self, plan: &Compaction) -> Result {
        select::compact::<S>(plan, self.selection())
    }

    fn suppress(&mut self, plan: &Suppression) -> Result {
        select::suppress::<S>(plan, self.selection());
        Ok(())
    }

    fn detect(&mut self, plan: &Detection) -> Result {
        select::detect::<S>(plan, self.selection())
    }

    fn screen(&mut self, parts: &mut dyn Iterator<Item = Screening>) -> Result {
        for plan in parts {
            sparse::screen(&plan, self.input(plan.segments.input), self.windows[0].reborrow());
        }
        Ok(())
    }

    /// It is never shared, so its window is the whole output.
    fn pick(&mut self, parts: &mut dyn Iterator<Item = Picking>) -> Result {
        for plan in parts {
            let [list, src] = [0, plan.segments.input].map(|input| self.input(input));
            sparse::pick::<S, T>(&plan, list, src, self.windows[0].bytes);
        }
        Ok(())
    }

    fn fetch(&mut self, plan: &Copy, host: &mut [u8]) -> Result {
        copy_whole::<T>(plan, self.inputs, host);
        Ok(())
    }
}
