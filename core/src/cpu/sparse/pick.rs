//! Copies the listed segments into dense rows, and widens them on the way.

use super::runs::{Runs, runs};
use crate::cpu::common::grid::Grid;
use crate::cpu::convert::convert;
use crate::plan::{Picking, Segments, advance};
use crate::{DType, Storage};

/// The bytes that wait to be widened together.
const TILE: usize = 2048;

pub(in crate::cpu) fn pick<S: Storage, T: Storage>(
    plan: &Picking,
    list: &[u8],
    src: &[u8],
    dst: &mut [u8],
) {
    let (segments, tile) = (&plan.segments, &mut [0; TILE]);
    let (from, to, count) = (segments.dtype.size(), plan.size(), segments.count());
    for runs in runs(segments, plan.widening.map_or(usize::MAX, |_| TILE / from)) {
        let len = runs.len * runs.count;
        // The tile holds so many elements, which go to the bytes before `end`.
        let (mut held, mut end) = (0, 0);
        let widen = |tile: &[u8], dst: &mut [u8], held: usize, end: usize| {
            if let Some(how) = plan.widening.filter(|_| held > 0) {
                let types = [segments.dtype, DType::F32];
                convert::<S, T>(how, types, tile, &mut dst[end - held * to..end]);
            }
        };
        for (row, &number) in list[plan.list..].as_chunks().0[..plan.rows].iter().enumerate() {
            let segment = i32::from_ne_bytes(number).wrapping_sub(plan.first) as u32 as usize;
            if segment >= count {
                continue;
            }
            let at = segments.dst + row * plan.row_stride + runs.position * to;
            let room = match plan.widening {
                None => &mut dst[at..][..len * to],
                Some(_) => {
                    if at != end || (held + len) * from > TILE {
                        widen(tile, dst, core::mem::take(&mut held), end);
                    }
                    (held, end) = (held + len, at + len * to);
                    &mut tile[(held - len) * from..held * from]
                }
            };
            fetch(src, start_of(segments, segment), &runs, room);
        }
        widen(tile, dst, held, end);
    }
}

#[inline(always)]
fn start_of(segments: &Segments, mut number: usize) -> usize {
    let mut start = segments.src[0];
    let Some((outermost, inner)) = segments.across.split_last() else { return start };
    for axis in inner {
        (start, number) = (advance(start, number % axis.extent, axis.src[0]), number / axis.extent);
    }
    advance(start, number, outermost.src[0])
}

#[inline(always)]
fn fetch(src: &[u8], start: usize, runs: &Runs, dst: &mut [u8]) {
    let (start, len) = (start.wrapping_add(runs.offset), dst.len() / runs.count);
    // A run of a known length is one move.
    macro_rules! in_runs_of {
        ($len:expr) => {{
            let grid = Grid::new(src, start, runs.stride, dst.len() / $len, $len);
            for (run, to) in (0..grid.rows()).zip(dst.chunks_exact_mut($len)) {
                to.copy_from_slice(grid.row(run));
            }
        }};
    }
    match len {
        1 => in_runs_of!(1),
        2 => in_runs_of!(2),
        4 => in_runs_of!(4),
        16 => in_runs_of!(16),
        _ => in_runs_of!(len),
    }
}
