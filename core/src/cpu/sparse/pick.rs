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
    let (list, dtype) = (&list[plan.list..].as_chunks().0[..plan.rows], plan.segments.dtype);
    let widen = plan.widening.map(|how| {
        move |tile: &[u8], dst: &mut [u8]| convert::<S, T>(how, [dtype, DType::F32], tile, dst)
    });
    for runs in runs(&plan.segments, if widen.is_some() { TILE / dtype.size() } else { usize::MAX })
    {
        // A run of a known length is one move.
        let pick = match runs.len * dtype.size() {
            1 => in_runs_of::<1>,
            2 => in_runs_of::<2>,
            4 => in_runs_of::<4>,
            16 => in_runs_of::<16>,
            _ => in_runs_of::<0>,
        };
        pick(plan, &runs, (list, src), dst, widen.as_ref().map(|it| it as Widen));
    }
}

type Widen<'a> = &'a dyn Fn(&[u8], &mut [u8]);

/// The runs have so many `BYTES`, unless that is 0.
fn in_runs_of<const BYTES: usize>(
    plan: &Picking,
    runs: &Runs,
    (list, src): (&[[u8; 4]], &[u8]),
    dst: &mut [u8],
    widen: Option<Widen>,
) {
    let (segments, count) = (&plan.segments, plan.segments.count());
    let run = if BYTES == 0 { runs.len * segments.dtype.size() } else { BYTES };
    let (read, written) = (run * runs.count, runs.len * runs.count * plan.size());
    let first = segments.dst + runs.position * plan.size();
    let listed = list.iter().zip((first..).step_by(plan.row_stride)).filter_map(|(&number, at)| {
        let segment = i32::from_ne_bytes(number).wrapping_sub(plan.first) as u32 as usize;
        (segment < count).then(|| (start_of(segments, segment).wrapping_add(runs.offset), at))
    });
    let fetch = |start: usize, to: &mut [u8]| {
        let grid = Grid::new(src, start, runs.stride, runs.count, run);
        (0..grid.rows())
            .zip(to.chunks_exact_mut(run))
            .for_each(|(it, to)| to.copy_from_slice(grid.row(it)));
    };
    let Some(widen) = widen else {
        return listed.for_each(|(start, at)| fetch(start, &mut dst[at..][..read]));
    };
    // The first bytes that the tile holds go to these of the output.
    let (tile, mut held, mut to) = (&mut [0; TILE], 0, 0..0);
    for (start, at) in listed {
        if at != to.end || held + read > TILE {
            widen(tile, &mut dst[core::mem::replace(&mut to, at..at)]);
            held = 0;
        }
        fetch(start, &mut tile[held..][..read]);
        (held, to.end) = (held + read, at + written);
    }
    widen(tile, &mut dst[to]);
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
