//! Takes a row through a function of each element, which is given as a loop over whole lines.

use super::arch::Isa;
use super::line::LINE;
use super::order::read_ahead;
use super::output::{Lines, Output};
use super::vector::{Block, copy_short};

/// Fills the lines from the start of a source, and prefetches the given distance ahead in it. The
/// lines are lent: a copy of that struct would wait for all the streamed stores before it.
pub(crate) type Kernel<'a> = &'a dyn Fn(&[u8], &mut Lines, isize);

/// The most bytes that one line is made from.
const WIDEST_SOURCE: usize = 8 * LINE;

/// A long row streams as several stretches that take turns, which keeps more reads in flight.
const STRETCHES: usize = 4;
const STRETCH: usize = if cfg!(test) { 1024 } else { 128 << 10 };
const STRETCH_LEAD: isize = 1024;

/// Bytes of the destination in a turn.
const TURN: usize = 8 * LINE;

/// The loop of a kernel from `A` to `B`. `line` gets the source of one line.
#[inline(always)]
pub(crate) fn by_lines<A, B>(
    isa: Isa,
    src: &[u8],
    lines: &mut Lines,
    lead: isize,
    line: impl Fn(&[u8]) -> Block,
) {
    vectorized!(isa, {
        let len = LINE / size_of::<B>() * size_of::<A>();
        lines.fill(
            isa,
            src.chunks_exact(len),
            #[inline(always)]
            |src| {
                for at in (0..len).step_by(LINE) {
                    read_ahead(isa, src, at, lead);
                }
                line(src)
            },
        );
    })
}

/// `from` and `to` are the sizes of elements.
pub(crate) struct Mapper<'a> {
    pub from: usize,
    pub to: usize,
    pub kernel: Kernel<'a>,
}

impl Mapper<'_> {
    #[inline(always)]
    pub fn in_source(&self, bytes: usize) -> usize {
        (bytes >> self.to.trailing_zeros()) * self.from
    }

    /// Makes `len` bytes at `to` from the start of `src`.
    #[inline(always)]
    pub fn row(&self, output: &mut Output, src: &[u8], to: usize, len: usize, lead: isize) {
        let head = output.head(to).min(len);
        // A line that starts inside an element cannot come straight from the kernel.
        let head = if head & (self.to - 1) == 0 { head } else { len };
        for done in (0..head).step_by(LINE) {
            self.part_of_a_line(output, &src[self.in_source(done)..], to + done, head - done);
        }
        let end = len - (len - head) % LINE;
        let (mut done, turn) = (head, if self.from > self.to { TURN / 2 } else { TURN });
        while output.streams() && end - done >= STRETCHES * STRETCH {
            for first in (done..done + STRETCH).step_by(turn) {
                for at in (first..).step_by(STRETCH).take(STRETCHES) {
                    (self.kernel)(
                        &src[self.in_source(at)..],
                        &mut output.lines(to + at, turn),
                        STRETCH_LEAD,
                    );
                }
            }
            done += STRETCHES * STRETCH;
        }
        if done < end {
            (self.kernel)(
                &src[self.in_source(done)..],
                &mut output.lines(to + done, end - done),
                lead,
            );
        }
        if end < len {
            self.part_of_a_line(output, &src[self.in_source(end)..], to + end, len - end);
        }
    }

    #[inline(always)]
    fn part_of_a_line(&self, output: &mut Output, src: &[u8], to: usize, len: usize) {
        let (mut line, len) = ([0; LINE], len.min(LINE));
        if src.len() >= self.in_source(LINE) {
            (self.kernel)(src, &mut Lines::cached(&mut line), 0);
        } else {
            let mut padded = [0; WIDEST_SOURCE];
            padded[..src.len()].copy_from_slice(src);
            (self.kernel)(&padded, &mut Lines::cached(&mut line), 0);
        }
        copy_short(&mut output.room(to, len)[..len], &line);
    }
}
