//! Evenly spaced rows in a buffer, whose bounds were checked once for all of them. A check for each
//! load would halve the speed of the loops that take a vector from each row.

#![allow(unsafe_code)]

use crate::plan::advance;
use core::ops::Deref;

/// Every row lies in `bytes`. Rows may overlap.
#[derive(Clone, Copy)]
pub(crate) struct Spaced<B> {
    bytes: B,
    first: usize,
    stride: isize,
    rows: usize,
    len: usize,
}

pub(crate) type Grid<'a> = Spaced<&'a [u8]>;
pub(crate) type GridMut<'a> = Spaced<&'a mut [u8]>;

#[allow(dead_code, reason = "only a vector unit needs all of these")]
impl<B: Deref<Target = [u8]>> Spaced<B> {
    /// `None` unless all `rows` of `len` bytes lie in `bytes`.
    #[inline(always)]
    pub fn checked(bytes: B, first: usize, stride: isize, rows: usize, len: usize) -> Option<Self> {
        let reach = isize::try_from(rows.saturating_sub(1)).ok()?.checked_mul(stride)?;
        let highest = first.max(first.wrapping_add_signed(reach));
        (len <= bytes.len() && highest <= bytes.len() - len || rows == 0).then_some(Self {
            bytes,
            first,
            stride,
            rows,
            len,
        })
    }

    #[inline(always)]
    pub fn new(bytes: B, first: usize, stride: isize, rows: usize, len: usize) -> Self {
        Self::checked(bytes, first, stride, rows, len).expect("a plan stays inside its views")
    }

    /// Rows that follow each other from the start of `bytes`.
    #[inline(always)]
    pub fn dense(bytes: B, rows: usize, len: usize) -> Self {
        Self::new(bytes, 0, len as isize, rows, len)
    }

    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn stride(&self) -> isize {
        self.stride
    }

    /// The bytes of a row.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// `len` bytes from byte `at` of so many `rows` from `row`.
    #[inline(always)]
    pub fn part(self, row: usize, rows: usize, at: usize, len: usize) -> Self {
        assert!(rows <= self.rows && row <= self.rows - rows);
        assert!(len <= self.len && at <= self.len - len);
        Self { first: advance(self.first, row, self.stride).wrapping_add(at), rows, len, ..self }
    }

    /// `count` parts, at least one, from that which `part` gives. Each lies `down` rows and `along` bytes further.
    #[inline(always)]
    pub fn parts(
        self,
        [row, rows, at, len]: [usize; 4],
        [down, along]: [usize; 2],
        count: usize,
    ) -> Parts<B> {
        let reach = |size: usize, step: usize| {
            size.saturating_add(step.saturating_mul(count.wrapping_sub(1)))
        };
        let all = self.part(row, reach(rows, down), at, reach(len, along));
        Parts { step: advance(along, down, all.stride), first: Self { rows, len, ..all }, count }
    }

    /// Every row that is a multiple of `step` after `row`.
    pub fn every(self, row: usize, step: usize) -> Self {
        let (first, rows) = (self.start(row), (self.rows - row).div_ceil(step));
        Self { first, rows, stride: self.stride.wrapping_mul(step as isize), ..self }
    }

    #[inline(always)]
    fn start(&self, row: usize) -> usize {
        assert!(row < self.rows);
        advance(self.first, row, self.stride)
    }
}

#[allow(dead_code, reason = "only a vector unit needs all of these")]
impl<'a> Grid<'a> {
    #[inline(always)]
    pub fn row(&self, row: usize) -> &'a [u8] {
        // SAFETY: `checked` found the first and the last row inside, and this one lies between them.
        unsafe { core::slice::from_raw_parts(self.bytes.as_ptr().add(self.start(row)), self.len) }
    }

    /// A row and all that follows it, for a loop that ends with a whole vector.
    #[inline(always)]
    pub fn onwards(&self, row: usize) -> &'a [u8] {
        // SAFETY: as in `row`.
        unsafe { self.bytes.get_unchecked(self.start(row)..) }
    }
}

impl GridMut<'_> {
    #[inline(always)]
    pub fn row(&mut self, row: usize) -> &mut [u8] {
        let start = self.start(row);
        // SAFETY: as for a `Grid`. The borrow of `self` keeps it from lending two rows that overlap.
        unsafe { core::slice::from_raw_parts_mut(self.bytes.as_mut_ptr().add(start), self.len) }
    }

    #[inline(always)]
    pub fn reborrow(&mut self) -> GridMut<'_> {
        Spaced {
            bytes: self.bytes,
            first: self.first,
            stride: self.stride,
            rows: self.rows,
            len: self.len,
        }
    }
}

/// Evenly spaced parts of a grid, which all lie in it.
#[derive(Clone, Copy)]
pub(crate) struct Parts<B> {
    first: Spaced<B>,
    step: usize,
    count: usize,
}

#[allow(dead_code, reason = "only a vector unit uses it")]
impl<B: Deref<Target = [u8]>> Spaced<B> {
    /// It and its like, `count` in all and `step` bytes apart. `None` unless the last lies in the buffer too.
    #[inline(always)]
    pub fn repeated(self, step: isize, count: usize) -> Option<Parts<B>> {
        let reach = isize::try_from(count.saturating_sub(1)).ok()?.checked_mul(step)?;
        let last = self.first.checked_add_signed(reach)?;
        Spaced::checked(&*self.bytes, last, self.stride, self.rows, self.len)?;
        Some(Parts { first: self, step: step as usize, count })
    }
}

#[allow(dead_code, reason = "only a vector unit uses it")]
impl<'a> Parts<&'a [u8]> {
    #[inline(always)]
    pub fn get(&self, number: usize) -> Grid<'a> {
        assert!(number < self.count);
        Spaced { first: advance(self.first.first, number, self.step as isize), ..self.first }
    }
}

#[allow(dead_code, reason = "only a vector unit uses it")]
impl Parts<&mut [u8]> {
    #[inline(always)]
    pub fn get(&mut self, number: usize) -> GridMut<'_> {
        assert!(number < self.count);
        let first = advance(self.first.first, number, self.step as isize);
        Spaced { first, ..self.first.reborrow() }
    }
}

impl<'a> From<GridMut<'a>> for Grid<'a> {
    fn from(Spaced { bytes, first, stride, rows, len }: GridMut<'a>) -> Self {
        Self { bytes, first, stride, rows, len }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_outside_the_buffer_are_refused() {
        let fits =
            |first, stride, rows, len| Grid::checked(&[0; 10], first, stride, rows, len).is_some();
        assert!(fits(0, 3, 3, 4) && fits(6, -3, 3, 4) && fits(0, isize::MIN, 1, 10));
        assert!(
            !fits(1, 3, 3, 4) && !fits(5, -3, 3, 4) && !fits(7, -3, 3, 4) && !fits(0, 0, 1, 11)
        );
        let repeats =
            |step, count| Grid::new(&[0; 10], 4, -2, 2, 3).repeated(step, count).is_some();
        assert!(repeats(1, 4) && repeats(-1, 3) && !repeats(1, 5) && !repeats(-1, 4));
        assert!(!repeats(isize::MIN, 3) && !repeats(isize::MAX, 2));
        assert!(!fits(0, isize::MIN, 3, 1) && !fits(usize::MAX, 1, 2, 1));
    }
}
