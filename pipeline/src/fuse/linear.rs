//! Numbers that move by a fixed step with each loop of a pass.

use crate::graph::MAX_RANK;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Linear {
    pub start: i64,
    pub steps: [i64; MAX_RANK],
}

/// A place in a tensor: one number for each of its axes.
pub(super) type Position = [Linear; MAX_RANK];

impl Linear {
    pub fn constant(start: i64) -> Self {
        Self { start, ..Self::default() }
    }

    /// The position on one loop.
    pub fn of_loop(number: usize) -> Self {
        let mut linear = Self::default();
        linear.steps[number] = 1;
        linear
    }

    /// `self + other * times`. It wraps, as the places of a pass do.
    pub fn plus(self, other: Self, times: i64) -> Self {
        let sum = |own: i64, other: i64| own.wrapping_add(other.wrapping_mul(times));
        Self {
            start: sum(self.start, other.start),
            steps: core::array::from_fn(|number| sum(self.steps[number], other.steps[number])),
        }
    }

    /// Where a position lies in a buffer.
    pub fn place(position: &Position, strides: &[isize], offset: usize) -> Self {
        let terms = position.iter().zip(strides);
        terms.fold(Self::constant(offset as i64), |sum, (&index, &stride)| {
            sum.plus(index, stride as i64)
        })
    }

    /// The least and the greatest value, unless they are so large that sums of them could overflow.
    pub fn reach(&self, extents: &[usize]) -> Option<(i64, i64)> {
        let (mut low, mut high) = (self.start, self.start);
        for (step, &extent) in self.steps.iter().zip(extents) {
            let distance = step.checked_mul(extent as i64 - 1)?;
            (low, high) = (low.checked_add(distance.min(0))?, high.checked_add(distance.max(0))?);
        }
        (-1 << 60 < low && high < 1 << 60).then_some((low, high))
    }

    /// `(quotient, rest)`, such that this is `quotient * base + rest`. Each loop goes to one of them.
    pub fn divided(&self, base: i64) -> (Self, Self) {
        let quotient = Self {
            start: self.start.div_euclid(base),
            steps: self.steps.map(|step| if step % base == 0 { step / base } else { 0 }),
        };
        (quotient, self.plus(quotient, -base))
    }
}
