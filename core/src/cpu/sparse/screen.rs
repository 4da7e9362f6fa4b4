//! Marks the segments in which some element reaches a bar. Few do, so most of the work is passing over the others.

use super::runs::runs;
use crate::cpu::common::grid::Grid;
use crate::cpu::fold::strips;
use crate::cpu::window::Window;
use crate::plan::{Bar, Screening, advance};

/// The streams of memory that are read side by side. A prefetcher follows no more.
const MOST_PLANES: usize = 5;
const _: () = assert!(MOST_PLANES == 5, "the vector loop lists each number of planes");

pub(in crate::cpu) fn screen(Screening { segments, bar }: &Screening, src: &[u8], marks: Window) {
    let (size, pitch) = (segments.dtype.size(), segments.beside().src[0]);
    for runs in runs(segments, usize::MAX) {
        let (len, planes) =
            (runs.len * size, runs.count.div_ceil(runs.count.div_ceil(MOST_PLANES)));
        strips(segments, Some(marks.reached(0)), usize::MAX, |at, count| {
            let marks = &mut marks.bytes[at.dst - marks.origin..][..count];
            for plane in (0..runs.count).step_by(planes) {
                let start = advance(at.src[0].wrapping_add(runs.offset), plane, runs.stride);
                let planes = |start, len| {
                    Grid::new(src, start, runs.stride, planes.min(runs.count - plane), len)
                };
                #[allow(unused_mut)]
                let mut done = 0;
                if_simd!(isa => if let Some(pitch) = usize::try_from(pitch).ok().filter(|&it| it >= len) {
                    let planes = planes(start, (count - 1) * pitch + len);
                    done = crate::cpu::simd::screen(isa, planes, [size, len, pitch], *bar, marks);
                });
                for (row, mark) in marks.iter_mut().enumerate().skip(done) {
                    *mark |= u8::from(reaches(planes(advance(start, row, pitch), len), size, *bar));
                }
            }
        });
    }
}

#[inline(always)]
fn reaches(grid: Grid, size: usize, Bar { flip, least }: Bar) -> bool {
    let passes = |bits: u32| bits ^ flip >= least;
    (0..grid.rows()).map(|row| grid.row(row)).any(|row| match size {
        1 => row.iter().any(|&it| passes(it.into())),
        2 => row.as_chunks().0.iter().any(|&it| passes(u16::from_ne_bytes(it).into())),
        _ => row.as_chunks().0.iter().any(|&it| passes(u32::from_ne_bytes(it))),
    })
}
