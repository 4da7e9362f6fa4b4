//! Shares a buffer on the stack out between tables and lines.

use crate::cpu::simd::base::vector::LINE;
use bytemuck::Pod;

#[repr(align(64))]
pub(super) struct Aligned<const LEN: usize>(pub [u8; LEN]);

pub(super) struct Room<'a>(pub &'a mut [u8]);

impl<'a> Room<'a> {
    /// `None` if too little is left.
    pub fn take<T: Pod>(&mut self, count: usize) -> Option<&'a mut [T]> {
        let bytes = self.0.split_off_mut(..(count * size_of::<T>()).next_multiple_of(LINE))?;
        Some(bytemuck::cast_slice_mut(&mut bytes[..count * size_of::<T>()]))
    }
}

/// A line, from a byte of its buffer on. That may wrap, if the line is only partly used.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub bytes: &'a [u8],
    pub start: usize,
}

impl Line<'_> {
    /// Zero outside the buffer.
    #[inline(always)]
    pub fn byte(&self, distance: usize) -> u8 {
        self.bytes.get(self.start.wrapping_add(distance)).copied().unwrap_or(0)
    }
}

/// Which two lines some work has been kept for.
pub(super) struct Kept([usize; 2]);

impl Kept {
    pub const NONE: Self = Self([usize::MAX; 2]);

    /// The places of an upper and a lower line, and how many of them, from the lower up, are new there.
    #[inline(always)]
    pub fn places(&mut self, lines: [usize; 2]) -> ([usize; 2], usize) {
        let (places, new) = match each!(2, at => self.0.iter().position(|&kept| kept == lines[at]))
        {
            [Some(upper), Some(lower)] => ([upper, lower], 0),
            [Some(upper), None] => ([upper, 1 - upper], 1),
            _ => ([0, 1], 2),
        };
        (self.0[places[0]], self.0[places[1]]) = (lines[0], lines[1]);
        (places, new)
    }
}
