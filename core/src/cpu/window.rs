//! Carries out the share of each plan that writes one stretch of the output.

use super::common::walk::Offsets;
use super::sample::{MOST_PLANES, Piece, sample};
use super::{Cpu, Inputs};
use crate::error::{Error, Result};
use crate::plan::{
    Axis, Border, Conversion, Copy, Executor, Fibers, Fill, Fold, Indexed, Join, Lookup, Map, Nest,
    Pass, Rounding, Sample, Source,
};
use crate::{Outcome, Reduction, Storage, TensorInfo, Untyped};
use core::ops::Range;

/// The executor for the bytes of an output from `origin`. Its ends lie between elements.
pub(crate) struct Window<'a, T> {
    cpu: Cpu<'a, T>,
    bounds: Bounds,
    /// The same stretch of a picture's other planes, which only a `Sample` is given.
    pub others: heapless::Vec<Piece<'a>, MOST_PLANES>,
}

impl<'a, T: Storage> Window<'a, T> {
    pub fn new(
        inputs: &'a dyn Inputs,
        bytes: &'a mut [u8],
        origin: usize,
        scratch: &'a mut [usize],
    ) -> Self {
        let bounds = Bounds(origin..origin + bytes.len());
        Self { bounds, cpu: Cpu::new(inputs, bytes, scratch), others: heapless::Vec::new() }
    }

    pub fn outcome(&self) -> Outcome {
        self.cpu.outcome
    }

    /// Visits the windows before and after `done`, a stretch of this one's bytes.
    #[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(dead_code))]
    fn around(&mut self, done: Range<usize>, visit: impl Fn(&mut Window<T>) -> Result) -> Result {
        [0..done.start, done.end..self.cpu.output.len()].into_iter().try_for_each(|rest| {
            let origin = self.bounds.0.start + rest.start;
            visit(&mut Window::new(self.cpu.inputs, &mut self.cpu.output[rest], origin, &mut []))
        })
    }
}

impl<T: Storage> Executor for Window<'_, T> {
    type Error = Error;

    fn prefers_tables(&self) -> bool {
        self.cpu.prefers_tables()
    }

    fn prefers_pieces(&self) -> bool {
        self.cpu.prefers_pieces()
    }

    fn copy(&mut self, plan: &Copy) -> Result {
        // The sources stay together, except in the one or two blocks that an end cuts through.
        self.bounds.blocks(&plan.nest, plan.split, &mut |block, is_whole| {
            let mut block = Copy { nest: block.clone(), ..plan.clone() };
            if is_whole {
                block.nest.dst -= self.bounds.0.start;
                return self.cpu.copy(&block);
            }
            for (slot, &source) in plan.sources.iter().enumerate() {
                self.bounds.pieces(&block.single(slot), |bytes| bytes, &mut |nest| {
                    let sources = heapless::Vec::from_array([Source { end: nest.row, ..source }]);
                    self.cpu.copy(&Copy { nest, sources, split: 0 })
                })?;
            }
            Ok(())
        })
    }

    fn pad(&mut self, plan: &Border) -> Result {
        if_simd!(unit => {
            let (src, origin) = (self.cpu.inputs.view(0).bytes, self.bounds.0.start);
            if let Some(done) = super::simd::pad(unit, plan, src, self.cpu.output, origin) {
                return self.around(done, |rest| plan.in_pieces(rest));
            }
        });
        plan.in_pieces(self)
    }

    fn join(&mut self, plan: &Join) -> Result {
        if_simd!(unit => {
            let (inputs, origin) = (self.cpu.inputs, self.bounds.0.start);
            if let Some(done) = super::simd::join_many(unit, plan, inputs, self.cpu.output, origin) {
                return self.around(done, |rest| plan.in_pieces(rest));
            }
        });
        plan.in_pieces(self)
    }

    fn fill(&mut self, plan: &Fill) -> Result {
        self.bounds.pieces(&plan.nest, |_| 0, &mut |nest| self.cpu.fill(&Fill { nest, ..*plan }))
    }

    fn round(&mut self, plan: &Map, rounding: Rounding) -> Result {
        self.bounds.maps(plan, |piece| self.cpu.round(piece, rounding))
    }

    fn convert(&mut self, plan: &Map, conversion: Conversion) -> Result {
        self.bounds.maps(plan, |piece| self.cpu.convert(piece, conversion))
    }

    fn pass(&mut self, plan: &Pass) -> Result {
        super::pass::pass::<Untyped>(plan, self.cpu.inputs, self.cpu.output, self.bounds.0.start);
        Ok(())
    }

    fn scatter(&mut self, plan: &Indexed, reduction: Reduction) -> Result {
        self.cpu.scatter(&self.bounds.rebased(plan), reduction)
    }

    fn sample(&mut self, plan: &Sample) -> Result {
        let own = Piece { bytes: self.cpu.output, origin: self.bounds.0.start };
        let mut pieces: heapless::Vec<_, MOST_PLANES> =
            [own].into_iter().chain(self.others.iter_mut().map(Piece::reborrow)).collect();
        sample::<T>(plan, self.cpu.inputs, &mut pieces, self.cpu.scratch)
    }

    fn fold(&mut self, plan: &Fibers, fold: Fold) -> Result {
        let dst = super::fold::Share { bytes: self.cpu.output, origin: self.bounds.0.start };
        super::fold::fold::<Untyped>(plan, fold, self.cpu.inputs.view(plan.input).bytes, dst);
        Ok(())
    }

    fn mean(&mut self, plan: &Indexed, includes_self: bool) -> Result {
        self.cpu.mean(&self.bounds.rebased(plan), includes_self)
    }

    fn scatter_constant(&mut self, plan: &Indexed, pattern: [u8; 8]) -> Result {
        self.cpu.scatter_constant(&self.bounds.rebased(plan), pattern)
    }

    fn check_indices(&mut self, plan: &Indexed) -> Result {
        self.cpu.check_indices(plan)
    }

    fn check_scales(&mut self, input: usize, scales: &TensorInfo) -> Result {
        self.cpu.check_scales(input, scales)
    }

    fn gather(&mut self, plan: &Lookup) -> Result {
        self.cpu.gather(&Lookup { tuples: self.bounds.rebased(&plan.tuples), ..*plan })
    }

    fn fetch(&mut self, plan: &Copy, host: &mut [u8]) -> Result {
        self.cpu.fetch(plan, host)
    }
}

/// A stretch of the output's buffer, which cuts nests down to it.
struct Bounds(Range<usize>);

impl Bounds {
    /// `plan` counted from the start of the bounds. Its loops drop what lands outside them.
    fn rebased(&self, plan: &Indexed) -> Indexed {
        let mut plan = plan.clone();
        plan.slice.dst = plan.slice.dst.wrapping_sub(self.0.start);
        plan
    }

    fn maps(&self, plan: &Map, mut visit: impl FnMut(&Map) -> Result) -> Result {
        let in_source = |bytes| bytes / plan.to.size() * plan.from.size();
        self.pieces(&plan.nest, in_source, &mut |nest| visit(&Map { nest, ..*plan }))
    }

    /// Visits nests that together write what `nest` does in the bounds, counted from their start.
    /// `in_source` turns a distance along the destination's row into one along the source's.
    fn pieces(
        &self,
        nest: &Nest,
        in_source: impl Fn(usize) -> usize,
        visit: &mut dyn FnMut(Nest) -> Result,
    ) -> Result {
        self.blocks(nest, 0, &mut |block, is_whole| {
            let mut piece = block.clone();
            if !is_whole {
                piece.dst = block.dst.max(self.0.start);
                piece.row = (block.dst + block.row).min(self.0.end) - piece.dst;
                piece.src = block.src.map(|at| at + in_source(piece.dst - block.dst));
            }
            piece.dst -= self.0.start;
            visit(piece)
        })
    }

    /// Visits the blocks of `nest` that reach into the bounds, and tells whether each is wholly
    /// inside. One that is not has just the innermost `kept` axes, which are never divided.
    fn blocks(
        &self,
        nest: &Nest,
        kept: usize,
        visit: &mut dyn FnMut(&Nest, bool) -> Result,
    ) -> Result {
        let (Range { start, end }, all) = (self.0.clone(), span(nest));
        if all.is_empty() || all.end <= start || end <= all.start {
            return Ok(());
        }
        let is_whole = start <= all.start && all.end <= end;
        if is_whole || nest.axes.len() <= kept {
            return visit(nest, is_whole);
        }
        let (mut inner, outermost) = (nest.clone(), nest.axes.len() - 1);
        if inner.axes[outermost].dst < 0 {
            inner.reverse(outermost);
        }
        let axis = inner.axes.remove(outermost);
        // An output never overlaps itself, so each step lies wholly after the one before.
        let (first, stride) = (span(&inner), axis.dst.unsigned_abs());
        let from = start.saturating_sub(first.start).div_ceil(stride).min(axis.extent);
        let to = end.checked_sub(first.end).map_or(0, |room| room / stride + 1).min(axis.extent);
        if from > 0 {
            self.blocks(&stepped(&inner, &axis, from - 1), kept, visit)?;
        }
        if from < to {
            let mut whole = stepped(&inner, &axis, from);
            // Never full: an axis was just taken off.
            let _ = whole.axes.push(Axis { extent: to - from, ..axis });
            visit(&whole, true)?;
        }
        if (from..axis.extent).contains(&to) {
            self.blocks(&stepped(&inner, &axis, to), kept, visit)?;
        }
        Ok(())
    }
}

/// From the lowest byte that `nest` writes to the highest.
fn span(nest: &Nest) -> Range<usize> {
    if nest.is_empty() {
        return 0..0;
    }
    nest.axes.iter().fold(nest.dst..nest.dst + nest.row, |Range { start, end }, axis| {
        let reach = (axis.extent - 1) * axis.dst.unsigned_abs();
        if axis.dst < 0 { start - reach..end } else { start..end + reach }
    })
}

fn stepped(nest: &Nest, axis: &Axis, count: usize) -> Nest {
    let mut at = Offsets { dst: nest.dst, src: nest.src };
    at.step(axis, count);
    Nest { dst: at.dst, src: at.src, ..nest.clone() }
}
