//! Where the loops write: to the destination, or through a stage if it is too large to cache.

use super::Unit;
use super::arch::{self, STREAMS};
use super::runs::read_ahead;
use super::vector::copy_short;
use crate::plan::Nest;

pub(super) const LINE: usize = 64;

pub(super) type Line = [u8; LINE];

/// Small enough that the core overlaps reading one piece with writing the last.
const PIECE: usize = 15 * LINE;

/// Scratch after a piece, so that a loop may end with whole vectors.
const SLACK: usize = 64;

/// From this length the core's own prefetcher follows a row better without help.
const LONG_ROW: usize = 8192;

/// A smaller output is likely to be read from the cache by whatever comes next.
const STREAM_FROM: usize = if cfg!(test) { 4096 } else { 8 << 20 };

/// It lies within one page: a store across two makes a streaming loop up to four times slower.
#[cfg_attr(target_arch = "x86_64", repr(align(2048)))]
struct Stage([u8; if STREAMS { 2 * PIECE + SLACK } else { 0 }]);

const _: () = assert!(size_of::<Stage>() <= align_of::<Stage>());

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
        let streams = STREAMS && nest.bytes() >= STREAM_FROM && contiguous(nest) >= PIECE;
        Self { unit, dst, streams, stage: Stage([0; _]), start: 0, end: 0, next: usize::MAX }
    }

    #[inline(always)]
    pub fn streams(&self) -> bool {
        STREAMS && self.streams
    }

    /// How many bytes to ask `room` for at a time.
    #[inline(always)]
    pub fn piece(&self) -> usize {
        if self.streams() { PIECE } else { 8 * PIECE }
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

    /// Writes `src` at `at`, prefetching `lead` bytes ahead in it.
    #[inline(always)]
    pub fn copy(&mut self, mut at: usize, mut src: &[u8], lead: isize) {
        let unit = self.unit;
        if !self.streams() {
            return copy_short(self.room(at, src.len()), src);
        }
        if src.len() > PIECE {
            // Whole lines need no stage.
            let head = self.dst.as_ptr().addr().wrapping_add(at).wrapping_neg() % LINE;
            copy_short(&mut self.room(at, head)[..head], src);
            self.drain();
            let (lines, tail) = src[head..].as_chunks();
            let dst = &mut self.dst[at + head..];
            if src.len() < LONG_ROW {
                stream(unit, dst, lines, |line| read_ahead(unit, line, 0, lead));
            } else {
                stream(unit, dst, lines, |_| {});
            }
            (at, src) = (at + src.len() - tail.len(), tail);
        }
        let room = &mut self.room(at, src.len())[..src.len()];
        let (lines, rest) = src.as_chunks::<LINE>();
        for (line, to) in lines.iter().zip(room.as_chunks_mut().0) {
            read_ahead(unit, line, 0, lead);
            *to = *line;
        }
        read_ahead(unit, rest, 0, lead);
        copy_short(&mut room[size_of_val(lines)..], rest);
    }

    /// Writes the whole lines in the stage, and moves the rest to its front.
    #[inline(always)]
    fn write_lines(&mut self) {
        let whole = self.end / LINE * LINE;
        let pending = &self.stage.0[self.start..whole];
        let dst = &mut self.dst[self.next - (self.end - self.start)..][..pending.len()];
        let (head, lines) = pending.as_rchunks();
        copy_short(&mut dst[..head.len()], head);
        stream(self.unit, &mut dst[head.len()..], lines, |_| {});
        self.stage.0.copy_within(whole..whole + LINE, 0);
        (self.start, self.end) = (0, self.end - whole);
    }

    #[inline(never)]
    fn drain(&mut self) {
        if self.end >= LINE {
            let this = &mut *self;
            vectorized!(this.unit, this.write_lines());
        }
        let pending = &self.stage.0[self.start..self.end];
        if !pending.is_empty() {
            copy_short(&mut self.dst[self.next - pending.len()..self.next], pending);
        }
        self.start = self.end;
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

/// Writes `lines` past the caches to `dst`, which starts a line. Only an `Output` may call this.
#[inline(always)]
fn stream(unit: Unit, dst: &mut [u8], lines: &[Line], before_each: impl Fn(&Line)) {
    assert!(dst.as_ptr().addr().is_multiple_of(LINE));
    for (to, line) in dst.as_chunks_mut().0.iter_mut().zip(lines) {
        before_each(line);
        // SAFETY: `to` is aligned. The `Output` that borrows it neither reads it nor writes it
        // again, and fences when it is dropped.
        #[allow(unsafe_code)]
        unsafe {
            arch::stream(unit, to, line)
        };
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
