//! Applies a function of each element, which is given as a loop over whole lines.

use super::Unit;
use super::output::{LINE, Lines, Output};
use super::runs::{Runs, lead, read_ahead};
use super::vector::{Block, copy_short};
use crate::plan::{Map, advance};

/// Fills the lines from the start of a source, and prefetches the given distance ahead in it.
pub(super) type Kernel<'a> = &'a dyn Fn(&[u8], Lines, isize);

/// Bytes of each side that are packed at a time. One line's source fits.
const PACKED: usize = 8 * LINE;

/// A long row streams as several stretches that take turns, which keeps more reads in flight.
const STRETCHES: usize = 4;
const STRETCH: usize = if cfg!(test) { 1024 } else { 128 << 10 };
const STRETCH_LEAD: isize = 1024;

/// Bytes of the destination in a turn.
const TURN: usize = 8 * LINE;

/// Not generic, so that each function of elements adds only its kernel to a program.
pub(super) fn map(unit: Unit, plan: &Map, src: &[u8], dst: &mut [u8], kernel: Kernel) {
    let nest = &plan.nest;
    let mapper = Mapper { from: plan.from.size(), to: plan.to.size(), src, kernel };
    vectorized!(unit, {
        let (along, src_row) = (nest.axis(0), mapper.in_source(nest.row));
        let lead = lead(src_row as isize, along.src[0]);
        let mut output = Output::new(unit, nest, dst);
        let per_pack = PACKED / src_row.max(nest.row).max(1);
        let (mut inputs, mut results) = ([0; PACKED], [0; PACKED]);
        for (at, count) in Runs::new(nest, 0) {
            let from = |step| advance(at.src[0], step, along.src[0]);
            let to = |step| advance(at.dst, step, along.dst);
            if per_pack < 4 {
                for step in 0..count {
                    mapper.row(&mut output, from(step), to(step), nest.row, lead);
                }
                continue;
            }
            // Short rows share the lines of one call.
            for first in (0..count).step_by(per_pack) {
                let steps = first..count.min(first + per_pack);
                for (step, input) in steps.clone().zip(inputs.chunks_mut(src_row)) {
                    copy_short(input, &src[from(step)..]);
                }
                let len = (steps.len() * nest.row).next_multiple_of(LINE);
                kernel(&inputs, Lines::cached(&mut results[..len]), 0);
                for (step, result) in steps.zip(results.chunks(nest.row)) {
                    copy_short(&mut output.room(to(step), nest.row)[..nest.row], result);
                }
            }
        }
    })
}

/// The loop of a kernel from `A` to `B`. `line` gets the source of one line.
#[inline(always)]
pub(super) fn by_lines<A, B>(
    unit: Unit,
    src: &[u8],
    lines: Lines,
    lead: isize,
    line: impl Fn(&[u8]) -> Block,
) {
    vectorized!(unit, {
        let len = LINE / size_of::<B>() * size_of::<A>();
        lines.fill(
            unit,
            src.chunks_exact(len),
            #[inline(always)]
            |src| {
                for at in (0..len).step_by(LINE) {
                    read_ahead(unit, src, at, lead);
                }
                line(src)
            },
        );
    })
}

/// `from` and `to` are the sizes of elements.
struct Mapper<'a> {
    from: usize,
    to: usize,
    src: &'a [u8],
    kernel: Kernel<'a>,
}

impl Mapper<'_> {
    #[inline(always)]
    fn in_source(&self, bytes: usize) -> usize {
        (bytes >> self.to.trailing_zeros()) * self.from
    }

    #[inline(always)]
    fn row(&self, output: &mut Output, from: usize, to: usize, len: usize, lead: isize) {
        let (src, head) = (&self.src[from..], output.head(to).min(len));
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
                        output.lines(to + at, turn),
                        STRETCH_LEAD,
                    );
                }
            }
            done += STRETCHES * STRETCH;
        }
        if done < end {
            (self.kernel)(&src[self.in_source(done)..], output.lines(to + done, end - done), lead);
        }
        if end < len {
            self.part_of_a_line(output, &src[self.in_source(end)..], to + end, len - end);
        }
    }

    #[inline(always)]
    fn part_of_a_line(&self, output: &mut Output, src: &[u8], to: usize, len: usize) {
        let (mut line, len) = ([0; LINE], len.min(LINE));
        if src.len() >= self.in_source(LINE) {
            (self.kernel)(src, Lines::cached(&mut line), 0);
        } else {
            let mut padded = [0; PACKED];
            padded[..src.len()].copy_from_slice(src);
            (self.kernel)(&padded, Lines::cached(&mut line), 0);
        }
        copy_short(&mut output.room(to, len)[..len], &line);
    }
}
