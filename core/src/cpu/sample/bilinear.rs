//! The filters of two taps a side, a pixel at a time.

use crate::Filter;
use crate::cpu::common::picture::{Rows, Source, Taps};
use crate::picture::filter::{Pair, WHOLE};
use crate::plan::sample::Span;

/// Columns whose taps are found once for all rows.
const COLUMNS: usize = 16;

pub(super) fn resize(source: &Source, spans: [Span; 2], rows: &mut dyn Rows) {
    if_simd!(isa => if crate::cpu::simd::sample::resize(isa, source, spans, rows) {
        return;
    });
    let (plan, shown, wanted) = (source.plan, spans[0].shown(), rows.wanted(spans[1].shown()));
    let (mut across, mut levels) = ([[Pair::default(); 2]; COLUMNS], [0; 3 * COLUMNS]);
    for start in shown.clone().step_by(COLUMNS) {
        let columns = start..shown.end.min(start + COLUMNS);
        let mut taps = Taps::new(plan, &spans, 0);
        columns.clone().for_each(|x| across[x - start] = taps.both(x));
        taps = Taps::new(plan, &spans, 1);
        for y in wanted.clone() {
            let (down, channels) = (taps.both(y), plan.canvas.channels);
            for (at, across) in across[..columns.len()].iter().enumerate() {
                levels[at * channels..][..3].copy_from_slice(&pixel(source, across, &down));
            }
            rows.write(y, columns.clone(), &levels);
        }
    }
}

/// Each axis has the taps of a pixel, and those of its chroma.
fn pixel(source: &Source, across: &[Pair; 2], down: &[Pair; 2]) -> [u8; 3] {
    let (filter, resizes_planes) = (source.plan.filter, source.plan.resizes_planes());
    if !resizes_planes && [across[0].weights, down[0].weights] == [WHOLE; 2] {
        return source.levels([across[0].taps[0], down[0].taps[0]]);
    }
    let (mut taps, mut levels) = ([[0; 3]; 4], [0; 3]);
    for (corner, tap) in taps.iter_mut().enumerate() {
        let position = |kind: usize| [across[kind].taps[corner % 2], down[kind].taps[corner / 2]];
        *tap = match resizes_planes {
            true => {
                core::array::from_fn(|number| source.component(number, position(number.min(1))))
            }
            false => source.levels(position(0)),
        };
    }
    for (channel, level) in levels.iter_mut().enumerate() {
        let [[left, right], [upper, lower]] =
            [across, down].map(|it| it[channel.min(1)].weights.map(u32::from));
        let sum = |first: usize| {
            (u32::from(taps[first][channel]) * left + u32::from(taps[first + 1][channel]) * right)
                >> 4
        };
        *level = match filter {
            Filter::BilinearFast => (sum(0) * upper + sum(2) * lower + (129 << 10)) >> 18,
            _ => (((sum(0) * upper) >> 16) + ((sum(2) * lower) >> 16) + 2) >> 2,
        } as u8;
    }
    if resizes_planes { source.decode(levels) } else { levels }
}
