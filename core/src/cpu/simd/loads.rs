use super::Unit;
use super::vector::{Vector, WIDTH};
use crate::plan::advance;
use fearless_simd::prelude::*;

/// Evenly spaced vectors of a buffer, whose bounds were checked once for all of them. A check for
/// each load would halve the speed of the loops that shuffle.
#[derive(Clone, Copy)]
pub(super) struct Loads<'a> {
    src: &'a [u8],
    first: usize,
    stride: isize,
    count: usize,
}

impl<'a> Loads<'a> {
    pub const NONE: Self = Self { src: &[], first: 0, stride: 0, count: 0 };

    /// `None` unless there are some, and all lie in `src`.
    #[inline(always)]
    pub fn new(src: &'a [u8], first: usize, stride: isize, count: usize) -> Option<Self> {
        let reach = isize::try_from(count.checked_sub(1)?).ok()?.checked_mul(stride)?;
        let highest = first.checked_add_signed(reach)?.max(first);
        (highest <= src.len().checked_sub(WIDTH)?).then_some(Self { src, first, stride, count })
    }

    #[inline(always)]
    pub fn get(&self, unit: Unit, number: usize) -> Vector {
        assert!(number < self.count);
        let at = advance(self.first, number, self.stride);
        // SAFETY: `new` checked the first and the last load, and this one lies between them.
        #[allow(unsafe_code)]
        Vector::from_slice(unit, unsafe { self.src.get_unchecked(at..at + WIDTH) })
    }
}
