//! Where the loops write: to the destination, or through a stage if it is too large to cache.

use super::Unit;
use super::arch::{self, STREAMS};
use super::vector::copy_short;
use crate::plan::Nest;

pub(super) const LINE: usize = 64;

pub(super) type Line = [u8; LINE];

/// Small enough that the core overlaps reading one piece with writing the last.
const PIECE: usize = 512;

/// Scratch after a piece, so that a loop may end with whole vectors.
const SLACK: usize = 64;

/// A smaller output is likely to be read from the cache by whatever comes next.
const STREAM_FROM: usize = if cfg!(test) { 4096 } else { 8 << 20 };

#[repr(align(64))]
struct Stage([u8; if STREAMS { 2 * PIECE + SLACK } else { 0 }]);

/// The destination of one plan, which writes no byte twice.
pub(super) struct Output<'a> {
    unit: Unit,
    dst: &'a mut [u8],
    streams: bool,
    /// `stage[start..end]` waits to be written to `dst`, ending at `next`. A byte has the same
    /// place in its cache line in both.
    stage: Stage,
    start: usize,
    end: usize,
    next: usize,
}

impl<'a> Output<'a> {
    #[inline(always)]
    pub fn new(unit: Unit, nest: &Nest, dst: &'a mut [u8]) -> Self {
        let streams = STREAMS && nest.bytes() >= STREAM_FROM && contiguous(nest) >= 2 * PIECE;
        Self { unit, dst, streams, stage: Stage([0; _]), start: 0, end: 0, next: usize::MAX }
    }

    #[inline(always)]
    pub fn streams(&self) -> bool {
        STREAMS && self.streams
    }

    /// The most bytes that `room` may be asked for.
    #[inline(always)]
    pub fn piece(&self) -> usize {
        if self.streams() { PIECE } else { isize::MAX as usize }
    }

    /// Where to put the `len` bytes from `at`. Anything in it past `len` is scratch.
    #[inline(always)]
    pub fn room(&mut self, at: usize, len: usize) -> &mut [u8] {
        if !self.streams() {
            return &mut self.dst[at..][..len];
        }
        if at != self.next {
            self.drain();
            self.start = self.dst.as_ptr().addr().wrapping_add(at) % LINE;
            self.end = self.start;
        } else if self.end > PIECE - LINE {
            self.write_lines();
        }
        self.next = at + len;
        self.end += len;
        &mut self.stage.0[self.end - len..]
    }

    /// Writes the whole lines in the stage, and moves the rest to its front.
    #[inline(always)]
    fn write_lines(&mut self) {
        let whole = self.end / LINE * LINE;
        let pending = &self.stage.0[self.start..whole];
        let dst = &mut self.dst[self.next - (self.end - self.start)..][..pending.len()];
        let (head, lines) = dst.as_rchunks_mut::<LINE>();
        copy_short(head, pending);
        for (to, from) in lines.iter_mut().zip(pending.as_rchunks().1) {
            debug_assert!(to.as_ptr().addr().is_multiple_of(LINE));
            // SAFETY: `whole` ends a line of the stage, and so one of `dst`. Nothing reads `dst`
            // or writes this line again until `drop` has fenced.
            #[allow(unsafe_code)]
            unsafe {
                arch::stream(self.unit, to, from)
            };
        }
        self.stage.0.copy_within(whole..whole + LINE, 0);
        (self.start, self.end) = (0, self.end - whole);
    }

    #[inline(never)]
    fn drain(&mut self) {
        if self.end >= LINE {
            vectorized!(self.unit, self.write_lines());
        }
        let pending = &self.stage.0[self.start..self.end];
        if !pending.is_empty() {
            copy_short(&mut self.dst[self.next - pending.len()..self.next], pending);
        }
    }
}

impl Drop for Output<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.streams() {
            self.drain();
            arch::fence(self.unit);
        }
    }
}

/// How many bytes of the destination follow each other without a gap.
fn contiguous(nest: &Nest) -> usize {
    let mut bytes = nest.row;
    for axis in &nest.axes {
        if axis.dst != bytes as isize {
            break;
        }
        bytes *= axis.extent;
    }
    bytes
}
