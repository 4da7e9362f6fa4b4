//! Where the loops write: to the destination, or through a stage if it is too large to cache.

use super::arch::{self, Isa, STREAMS};
use super::line::{LINE, Line};
use super::order::read_ahead;
use super::vector::{Block, copy_short, read_block, write_block};
use crate::plan::Nest;

/// Small enough that the core overlaps reading one piece with writing the last.
const PIECE: usize = 15 * LINE;

/// Scratch after a piece, so that a loop may end with whole vectors.
const SLACK: usize = 64;

/// In a shorter run, the two ends cost more than is saved on the lines between them.
pub(crate) const SHORTEST_STREAM: usize = 8 * LINE;

/// From this length the core's own prefetcher follows a row better without help.
const LONG_ROW: usize = 8192;

/// A smaller output is likely to be read from the cache by whatever comes next.
const STREAM_FROM: usize = if cfg!(test) { 4096 } else { 8 << 20 };

/// It lies within one page: a store across two makes a streaming loop up to four times slower.
#[cfg_attr(target_arch = "x86_64", repr(align(2048)))]
struct Stage([u8; if STREAMS { 2 * PIECE + SLACK } else { 0 }]);

const _: () = assert!(size_of::<Stage>() <= align_of::<Stage>());

/// The destination of one plan, which writes no byte twice.
pub(crate) struct Output<'a> {
    isa: Isa,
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
    pub fn new(isa: Isa, nest: &Nest, dst: &'a mut [u8]) -> Self {
        Self::sized(isa, nest.bytes(), contiguous(nest), dst)
    }

    /// For a plan that writes `bytes`, in stretches of `contiguous`.
    #[inline(always)]
    pub fn sized(isa: Isa, bytes: usize, contiguous: usize, dst: &'a mut [u8]) -> Self {
        let streams = is_worth_streaming(bytes, contiguous);
        Self { isa, dst, streams, stage: Stage([0; _]), start: 0, end: 0, next: usize::MAX }
    }

    /// The same, for a plan that prefetches the ends of its stretches, so that they may be shorter.
    pub fn in_lines(isa: Isa, bytes: usize, contiguous: usize, dst: &'a mut [u8]) -> Self {
        Self::sized(isa, bytes, if contiguous >= SHORTEST_STREAM { PIECE } else { 0 }, dst)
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

    #[inline(always)]
    pub fn prefetch(&self, at: usize) {
        arch::prefetch(self.isa, self.dst, at);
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

    /// Prefetches the lines that a stretch with these ends shares with its neighbours.
    pub fn prefetch_shared(&self, ends: [usize; 2]) {
        for end in ends.into_iter().filter(|&end| self.head(end) > 0) {
            arch::prefetch_for_later(self.isa, self.dst, end);
        }
    }

    /// Prefetches what must be read to write `len` bytes from `at`.
    #[inline(always)]
    pub fn prefetch_stretch(&self, at: usize, len: usize) {
        if self.streams() {
            return self.prefetch_shared([at, at.wrapping_add(len)]);
        }
        for ahead in (0..len + LINE - 1).step_by(LINE) {
            arch::prefetch_for_later(self.isa, self.dst, at.wrapping_add(ahead));
        }
    }

    /// How many bytes from `at` must go through `room` before `lines` may start.
    #[inline(always)]
    pub fn head(&self, at: usize) -> usize {
        if self.streams() {
            self.dst.as_ptr().addr().wrapping_add(at).wrapping_neg() % LINE
        } else {
            0
        }
    }

    /// The whole lines in the `len` bytes from `at`, which need no stage.
    #[inline(always)]
    pub(crate) fn lines(&mut self, at: usize, len: usize) -> Lines<'_> {
        if !self.streams() {
            return Lines::cached(&mut self.dst[at..][..len]);
        }
        if self.start < self.end {
            self.drain();
        }
        Lines::streamed(&mut self.dst[at..][..len])
    }

    /// Writes `len` bytes at `at`, if it streams. `next` gives the line that starts where it
    /// stands, and moves on by as many bytes as it is told.
    #[inline(always)]
    pub fn produce(&mut self, at: usize, len: usize, mut next: impl FnMut(usize) -> Block) {
        let (isa, head) = (self.isa, self.head(at).min(len));
        let tail = (len - head) % LINE;
        if head > 0 {
            write_block(&mut self.room(at, head).as_chunks_mut().0[0], next(head));
        }
        let mut lines = self.lines(at + head, len - head);
        for _ in 0..(len - head) / LINE {
            lines.push(isa, [next(LINE)]);
        }
        if tail > 0 {
            write_block(&mut self.room(at + len - tail, tail).as_chunks_mut().0[0], next(tail));
        }
    }

    /// Writes `len` bytes at `at` from a cached source that has a line to spare.
    #[inline(always)]
    pub fn copy_padded(&mut self, at: usize, len: usize, mut src: &[u8]) {
        if !self.streams() {
            return copy_short(self.room(at, len), src);
        }
        let isa = self.isa;
        self.produce(
            at,
            len,
            #[inline(always)]
            |len| {
                let line = read_block(isa, src);
                src = &src[len..];
                line
            },
        );
    }

    /// Writes `src` at `at`, prefetching `lead` bytes ahead in it.
    #[inline(always)]
    pub fn copy(&mut self, mut at: usize, mut src: &[u8], lead: isize) {
        let isa = self.isa;
        if !self.streams() {
            return copy_short(self.room(at, src.len()), src);
        }
        if src.len() > PIECE {
            // Whole lines need no stage.
            let head = self.head(at);
            copy_short(&mut self.room(at, head)[..head], src);
            let (lines, tail) = src[head..].as_chunks();
            let dst = self.lines(at + head, size_of_val(lines));
            if src.len() < LONG_ROW {
                dst.copy(isa, lines, |line| read_ahead(isa, line, 0, lead));
            } else {
                dst.copy(isa, lines, |_| {});
            }
            (at, src) = (at + src.len() - tail.len(), tail);
        }
        let room = &mut self.room(at, src.len())[..src.len()];
        let (lines, rest) = src.as_chunks::<LINE>();
        for (line, to) in lines.iter().zip(room.as_chunks_mut().0) {
            read_ahead(isa, line, 0, lead);
            *to = *line;
        }
        read_ahead(isa, rest, 0, lead);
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
        Lines::streamed(&mut dst[head.len()..]).copy(self.isa, lines, |_| {});
        self.stage.0.copy_within(whole..whole + LINE, 0);
        (self.start, self.end) = (0, self.end - whole);
    }

    #[inline(never)]
    fn drain(&mut self) {
        if self.end >= LINE {
            let this = &mut *self;
            vectorized!(this.isa, this.write_lines());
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
            arch::fence(self.isa);
        }
    }
}

/// Whole lines that a loop writes straight from its registers.
pub(crate) struct Lines<'a> {
    dst: &'a mut [Line],
    /// Only an `Output` sets this, and only for aligned lines.
    streams: bool,
}

impl<'a> Lines<'a> {
    #[inline(always)]
    pub fn cached(dst: &'a mut [u8]) -> Self {
        Self { dst: dst.as_chunks_mut().0, streams: false }
    }

    #[inline(always)]
    fn streamed(dst: &'a mut [u8]) -> Self {
        Self { streams: dst.as_ptr().addr().is_multiple_of(LINE), dst: dst.as_chunks_mut().0 }
    }

    /// Makes one line of each of `items`.
    #[inline(always)]
    pub fn fill<I: Iterator>(
        &mut self,
        isa: Isa,
        items: I,
        mut line: impl FnMut(I::Item) -> Block,
    ) {
        let streams = self.streams;
        for (to, item) in core::mem::take(&mut self.dst).iter_mut().zip(items) {
            Self::put(isa, streams, to, line(item));
        }
    }

    /// Writes the next `N` lines, if there are as many.
    #[inline(always)]
    pub fn push<const N: usize>(&mut self, isa: Isa, blocks: [Block; N]) {
        if let Some((next, rest)) = core::mem::take(&mut self.dst).split_first_chunk_mut::<N>() {
            for (to, block) in next.iter_mut().zip(blocks) {
                Self::put(isa, self.streams, to, block);
            }
            self.dst = rest;
        }
    }

    #[inline(always)]
    fn put(isa: Isa, streams: bool, to: &mut Line, block: Block) {
        if STREAMS && streams {
            // SAFETY: `to` is aligned. The `Output` that lent it neither reads it nor writes it
            // again, and fences when it is dropped.
            #[allow(unsafe_code)]
            unsafe {
                arch::stream(isa, to, block)
            };
        } else {
            write_block(to, block);
        }
    }

    #[inline(always)]
    pub fn copy(mut self, isa: Isa, lines: &[Line], before_each: impl Fn(&Line)) {
        self.fill(
            isa,
            lines.iter(),
            #[inline(always)]
            |line| {
                before_each(line);
                read_block(isa, line)
            },
        );
    }
}

/// Whether the `Output` of `nest` streams.
#[inline(always)]
pub(crate) fn streams(nest: &Nest) -> bool {
    is_worth_streaming(nest.bytes(), contiguous(nest))
}

#[inline(always)]
fn is_worth_streaming(bytes: usize, contiguous: usize) -> bool {
    STREAMS && bytes >= STREAM_FROM && contiguous >= PIECE
}

/// Whether every row starts at an address that is a multiple of `size`.
pub(crate) fn is_aligned(nest: &Nest, dst: &[u8], size: usize) -> bool {
    dst.as_ptr().addr().wrapping_add(nest.dst).is_multiple_of(size)
        && nest.axes.iter().all(|axis| axis.dst.unsigned_abs().is_multiple_of(size))
}

/// How many bytes of the destination follow each other without a gap.
pub(crate) fn contiguous(nest: &Nest) -> usize {
    let mut bytes = nest.row;
    for axis in &nest.axes {
        if axis.dst != bytes as isize {
            break;
        }
        bytes *= axis.extent;
    }
    bytes
}
