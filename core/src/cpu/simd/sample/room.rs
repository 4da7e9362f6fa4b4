//! Shares a buffer on the stack out between tables and lines, and finds the frame's own lines.

use crate::cpu::common::picture::Source;
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::vector::{LINE, prefetch_lines};
use crate::plan::advance;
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

impl<'a> Line<'a> {
    /// That of a component at a `position` of the frame. It runs along the output's `axis`.
    #[inline(always)]
    pub fn of(source: &Source<'a>, number: usize, axis: usize, position: usize) -> Self {
        let distance = source.plan.pixels.components[number].distance(1 - axis, position);
        Self { bytes: source.planes[number], start: source.origins[number].wrapping_add(distance) }
    }

    /// Zero outside the buffer.
    #[inline(always)]
    pub fn byte(&self, distance: usize) -> u8 {
        self.bytes.get(self.start.wrapping_add(distance)).copied().unwrap_or(0)
    }
}

/// Starts to fetch a stretch of any line. A processor foresees none that is short, or far from the last.
pub(super) struct Ahead(heapless::Vec<Stretch, 3>);

/// Its address and its bytes in line 0 of a plane, and the stride and the shift along lines and between them.
type Stretch = (usize, usize, [(isize, u8); 2]);

impl Ahead {
    /// The stretch lies between two positions on the output's `axis`.
    pub fn new(source: &Source, axis: usize, ends: [usize; 2]) -> Self {
        let mut planes = heapless::Vec::<Stretch, 3>::new();
        for (number, it) in source.plan.pixels.components.iter().enumerate() {
            let origin = source.planes[number].as_ptr().addr().wrapping_add(source.origins[number]);
            let [a, b] = ends.map(|end| origin.wrapping_add(it.distance(axis, end)));
            if planes.last().is_none_or(|last| last.0.abs_diff(a.min(b)) >= LINE) {
                let steps = [axis, 1 - axis].map(|axis| (it.strides[axis], it.shifts[axis]));
                planes.extend([(a.min(b), a.abs_diff(b), steps)]);
            }
        }
        Self(planes)
    }

    /// The stretch is `moved` along by so many positions.
    #[inline(always)]
    pub fn fetch(&self, isa: Isa, line: usize, moved: isize) {
        for &(start, len, [along, down]) in &self.0 {
            let start = advance(start, line >> down.1, down.0);
            let start = advance(start, (moved >> along.1) as usize, along.0);
            prefetch_lines(isa, start / LINE..start.wrapping_add(len) / LINE + 1);
        }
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
