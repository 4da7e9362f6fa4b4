//! Where the columns of a transpose start. They move on together, so one check serves them all.

use crate::cpu::simd::base::firmware::IS_FIRMWARE;
use core::marker::PhantomData;

pub(super) const MOST_COLUMNS: usize = if cfg!(test) || IS_FIRMWARE { 256 } else { 1024 };

#[derive(Default)]
pub(super) struct Heads<'a> {
    heads: heapless::Vec<*const u8, MOST_COLUMNS>,
    /// How far every column can go back, and how far on, inside its buffer.
    before: usize,
    after: usize,
    buffers: PhantomData<&'a [u8]>,
}

impl<'a> Heads<'a> {
    pub fn clear(&mut self) {
        self.heads.clear();
    }

    /// Adds a column that starts at byte `at`, which lies in `buffer`.
    pub fn push(&mut self, buffer: &'a [u8], at: usize) {
        if self.heads.is_empty() {
            (self.before, self.after) = (usize::MAX, usize::MAX);
        }
        (self.before, self.after) = (self.before.min(at), self.after.min(buffer[at..].len()));
        self.heads.extend([buffer.as_ptr().wrapping_add(at)]);
    }

    /// Makes `times` as many columns, each set `stride` on from the one before. All lie in their buffers.
    pub fn repeat(&mut self, times: usize, stride: isize) {
        let (count, reach) = (self.heads.len(), stride.unsigned_abs().saturating_mul(times - 1));
        let room = if stride < 0 { &mut self.before } else { &mut self.after };
        assert!(reach <= *room);
        *room -= reach;
        assert!(self.heads.resize(count * times, core::ptr::null()).is_ok());
        repeat(&mut self.heads, count, |head, times| {
            head.wrapping_offset(stride.wrapping_mul(times as isize))
        });
    }

    /// Adds the first column again until there are `count`.
    pub fn fill_up(&mut self, count: usize) {
        let first = self.heads[0];
        self.heads.extend((self.heads.len()..count).map(|_| first));
    }

    /// Whether every column has `len` bytes, `shift` from its head.
    #[inline(always)]
    pub fn have(&self, shift: isize, len: usize) -> bool {
        match usize::try_from(shift) {
            Ok(on) => on.saturating_add(len) <= self.after,
            Err(_) => {
                let back = shift.unsigned_abs();
                back <= self.before && len.saturating_sub(back) <= self.after
            }
        }
    }

    /// Those bytes of `N` columns from `first`, which must have them.
    #[inline(always)]
    pub fn take<const N: usize>(&self, first: usize, shift: isize, len: usize) -> [&'a [u8]; N] {
        assert!(self.have(shift, len));
        let mut columns = [&[][..]; N];
        for (column, head) in columns.iter_mut().zip(&self.heads[first..first + N]) {
            // SAFETY: the head points into a buffer that is borrowed for `'a`, and `have` found
            // that these bytes lie in it.
            #[allow(unsafe_code)]
            let bytes = unsafe { core::slice::from_raw_parts(head.offset(shift), len) };
            *column = bytes;
        }
        columns
    }

    /// For each of `rows` elements of `size` bytes, `LEN` bytes from it in each of those columns.
    #[inline(always)]
    pub fn elements<const N: usize, const LEN: usize>(
        &self,
        first: usize,
        shift: isize,
        (rows, size): (usize, usize),
    ) -> impl Iterator<Item = [&'a [u8]; N]> {
        let reach = rows.saturating_sub(1).saturating_mul(size).saturating_add(LEN);
        let columns = self.take::<N>(first, shift, reach);
        (0..rows).map(
            #[inline(always)]
            move |row| {
                let mut elements = columns;
                for element in &mut elements {
                    // SAFETY: each column has `reach` bytes, which is where the last row ends.
                    #[allow(unsafe_code)]
                    let bytes = unsafe { element.get_unchecked(row * size..row * size + LEN) };
                    *element = bytes;
                }
                elements
            },
        )
    }
}

/// Fills `table` with sets of its first `count` entries. `moved` takes an entry some sets further.
pub(super) fn repeat<T: Copy>(table: &mut [T], count: usize, moved: impl Fn(T, usize) -> T) {
    let mut sets = 1;
    while let Some((done, rest)) = table.split_at_mut_checked(sets * count) {
        rest.iter_mut().zip(&*done).for_each(|(entry, &earlier)| *entry = moved(earlier, sets));
        sets *= 2;
    }
}
