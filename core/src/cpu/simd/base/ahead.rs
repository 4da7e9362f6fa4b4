//! Fetches what the next tile reads, a share after each piece of this one. That keeps the memory
//! busy while the core computes.

use super::arch::{Isa, prefetch_for_later};
use super::line::LINE;
use crate::info::PerAxis;
use crate::plan::{PASS_INPUTS, Space};
use core::ops::Range;

pub(crate) struct Ahead<'a> {
    isa: Isa,
    inputs: heapless::Vec<Stretches<'a>, PASS_INPUTS, u8>,
}

/// The cache lines that a tile reads in one input.
struct Stretches<'a> {
    memory: &'a [u8],
    /// The first stretch.
    start: usize,
    len: usize,
    /// The loops around it, innermost first: extents and strides.
    loops: PerAxis<(usize, usize)>,
    /// The stretches still to come, and the rest of the current one.
    numbers: Range<usize>,
    rest: Range<usize>,
    lines_in_a_share: usize,
}

impl<'a> Ahead<'a> {
    pub fn new(isa: Isa) -> Self {
        Self { isa, inputs: heapless::Vec::new() }
    }

    pub fn clear(&mut self) {
        self.inputs.clear();
    }

    /// Adds the elements of `size` bytes that `next` reads in `induction`, to be fetched in `shares`.
    pub fn add(
        &mut self,
        memory: &'a [u8],
        next: &Space,
        induction: usize,
        size: usize,
        shares: usize,
    ) {
        // Never full: there is room for every input.
        let _ = self.inputs.push(Stretches::new(memory, next, induction, size, shares));
    }

    #[inline(always)]
    pub fn fetch(&mut self) {
        for input in &mut self.inputs {
            let mut left = input.lines_in_a_share;
            while left > 0 && (!input.rest.is_empty() || input.take_the_next()) {
                let lines = left.min(input.rest.len().div_ceil(LINE));
                for line in 0..lines {
                    prefetch_for_later(self.isa, input.memory, input.rest.start + line * LINE);
                }
                input.rest.start = input.rest.start.saturating_add(lines * LINE);
                left -= lines;
            }
        }
    }
}

impl<'a> Stretches<'a> {
    fn new(memory: &'a [u8], tile: &Space, induction: usize, size: usize, shares: usize) -> Self {
        let strides =
            tile.levels.iter().filter(|level| level.extent > 1 && level.steps[induction] != 0);
        let strides = strides.map(|it| {
            (it.extent, (it.steps[induction].unsigned_abs() as usize).saturating_mul(size))
        });
        let (mut sorted, mut loops, mut len): (PerAxis<_>, _, _) =
            (strides.collect(), PerAxis::new(), size);
        sorted.sort_unstable_by_key(|&(_, stride)| stride);
        for (extent, stride) in sorted {
            if stride < len + LINE && loops.is_empty() {
                len += (extent - 1) * stride;
            } else {
                loops.extend([(extent, stride)]);
            }
        }
        let count: usize = loops.iter().map(|&(extent, _)| extent).product();
        let start = (tile.reach(induction).0 as usize).wrapping_mul(size);
        let lines_in_a_share = (count * (len.div_ceil(LINE) + 1)).div_ceil(shares);
        Self { memory, start, len, loops, numbers: 0..count, rest: 0..0, lines_in_a_share }
    }

    #[inline(never)]
    fn take_the_next(&mut self) -> bool {
        let Some(mut number) = self.numbers.next() else { return false };
        let mut start = self.start;
        for &(extent, stride) in &self.loops {
            let position;
            (number, position) =
                if number < extent { (0, number) } else { (number / extent, number % extent) };
            start = start.wrapping_add(position.wrapping_mul(stride));
        }
        // A predicate may keep the start of the first stretch unread, and that may lie before the memory.
        let inside = |at: usize| ((at as isize).max(0) as usize).min(self.memory.len());
        let (start, end) = (inside(start), inside(start.wrapping_add(self.len)));
        let early = self.memory.as_ptr().addr().wrapping_add(start) % LINE;
        self.rest = start.saturating_sub(early)..end;
        true
    }
}
