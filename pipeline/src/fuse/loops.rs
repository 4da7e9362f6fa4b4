//! The loops of a fused pass. There is one for each axis of its output, until a reshape needs one
//! split in two, as an NPU's channels lie in blocks of 16.

use super::linear::{Linear, Position};
use crate::graph::MAX_RANK;
use alloc::vec::Vec;
use core::ops::Range;

/// Keeps a number within a range.
pub(super) type Bound = (Linear, Range<i64>);

#[derive(Clone, Debug, Default)]
pub(super) struct Loops {
    pub extents: Vec<usize>,
    /// For a loop that is a whole axis of the output, that axis. A run may shorten it.
    pub axes: Vec<Option<usize>>,
    pub output: Position,
    /// Where the two halves of a split loop run past its ends.
    pub bounds: Vec<Bound>,
}

/// Makes loop `number` an inner one of `by` positions and an outer one, starting `lead` early.
#[derive(Clone, Copy)]
pub(super) struct Split {
    number: usize,
    by: usize,
    lead: usize,
}

/// An axis of the output, and the first position on it past one input of a join.
pub(super) type Boundary = (usize, usize);

/// Every position of each axis.
pub(super) fn all_of(shape: &[usize]) -> Vec<Range<usize>> {
    shape.iter().map(|&extent| 0..extent).collect()
}

impl Loops {
    pub fn over(shape: &[usize]) -> Self {
        Self::over_part(shape, &all_of(shape))
    }

    pub fn over_part(shape: &[usize], part: &[Range<usize>]) -> Self {
        let mut loops = Self::default();
        for (axis, range) in part.iter().enumerate() {
            loops.output[axis] = Linear::constant(range.start as i64);
            if range.len() > 1 {
                loops.output[axis].steps[loops.extents.len()] = 1;
                loops.extents.push(range.len());
                loops.axes.push((range.len() == shape[axis]).then_some(axis));
            }
        }
        loops
    }

    /// Where `index` reaches `end`, if it rises with one axis of the output alone.
    pub fn boundary(&self, index: Linear, end: i64) -> Option<Boundary> {
        self.output.iter().enumerate().find_map(|(axis, &position)| {
            let rate = index.steps[position.steps.iter().position(|&step| step == 1)?];
            let rest = index.plus(position, rate.wrapping_neg());
            let distance = usize::try_from(end.checked_sub(rest.start)?).ok()?;
            (rate > 0 && rest == Linear::constant(rest.start))
                .then(|| (axis, distance.div_ceil(usize::try_from(rate).unwrap_or(usize::MAX))))
        })
    }

    /// A split that may keep `rest` within `0..base`, if there is one that wastes little.
    pub fn split_for(&self, mut rest: Linear, base: i64) -> Option<Split> {
        let number = (0..self.extents.len()).max_by_key(|&number| rest.steps[number].abs())?;
        let (step, extent) = (core::mem::take(&mut rest.steps[number]), self.extents[number]);
        let (low, high) = rest.reach(&self.extents)?;
        if base.checked_rem(step)? != 0 || self.extents.len() == MAX_RANK {
            return None;
        }
        let room = if step > 0 { low } else { base - 1 - high };
        let (by, lead) =
            ((base / step.abs()) as usize, (room.rem_euclid(base) / step.abs()) as usize);
        let covered = (lead + extent).next_multiple_of(by);
        // Kernels count work-items in 32 bits.
        let total = self
            .extents
            .iter()
            .fold(covered as u64, |product, &it| product.saturating_mul(it as u64));
        let is_cheap = covered == extent
            || (covered / 2 <= extent.max(16) && total / extent as u64 <= u32::MAX.into());
        (covered > by && is_cheap).then_some(Split { number, by, lead })
    }

    pub fn split(&mut self, Split { number, by, lead }: Split) {
        let (extent, inner) = (self.extents[number], Linear::of_loop(number));
        let change =
            Linear::constant(-(lead as i64)).plus(Linear::of_loop(self.extents.len()), by as i64);
        for linear in self.output.iter_mut().chain(self.bounds.iter_mut().map(|bound| &mut bound.0))
        {
            *linear = linear.plus(change, linear.steps[number]);
        }
        self.bounds.push((inner.plus(change, 1), 0..extent as i64));
        (self.extents[number], self.axes[number]) = (by, None);
        self.extents.push((lead + extent).div_ceil(by));
        self.axes.push(None);
    }
}
