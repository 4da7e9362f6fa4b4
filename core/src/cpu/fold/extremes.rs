//! Finds the best element of each segment.

use super::reader::{Cast, IS_ROOMY, SHORTEST_ROW, SegmentReader};
use super::results::{Results, strips};
use crate::DType;
use crate::cpu::common::grid::Grid;
use crate::cpu::common::keys::{Key, Leaders, keys};
use crate::plan::Segments;

/// The most segments in a strip.
pub(super) const STRIP: usize = if IS_ROOMY { 1024 } else { 8 };

/// A key that every loop takes.
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
pub(in crate::cpu) trait Ranked: Key + crate::cpu::simd::Lane {}
#[cfg(not(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon"))))]
pub(in crate::cpu) trait Ranked: Key {}

macro_rules! ranked {
    ($($key:ty),*) => { $(impl Ranked for $key {})* };
}

ranked!(i8, i16, i32, i64, f32, f64);

/// Room for the best keys of a strip.
#[repr(align(32))]
pub(in crate::cpu) struct Extremes<K>(pub [K; STRIP]);

impl<K: Ranked> Extremes<K> {
    pub const EMPTY: Self = Self([K::LEAST; _]);
}

/// Finds the best key in each of some segments, from the one at `start`.
pub(in crate::cpu) fn best_keys<K: Ranked>(
    reader: &mut SegmentReader,
    start: usize,
    flip: K,
    keys: &mut [K],
) {
    lead(
        reader,
        start,
        &mut Leaders { keys, positions: &mut [], flip, takes_last: false, first: 0 },
        &mut [],
    );
}

pub(super) fn write<K: Ranked>(
    plan: &Segments,
    src: &[u8],
    widen: Option<Cast>,
    prefers_small: bool,
    takes_last: bool,
    index_type: Option<DType>,
    mut results: Results,
) {
    let (reader, flip) =
        (&mut SegmentReader::new(plan, src, widen), K::flip(plan.dtype, prefers_small));
    reader.choose_columns(SHORTEST_ROW);
    let (mut extremes, mut winners, mut positions) =
        (Extremes::<K>::EMPTY, Extremes::<K>::EMPTY, [0; STRIP]);
    let (step, winners) = (plan.beside().dst, bytemuck::cast_slice_mut(&mut winners.0));
    // Narrow keys take the place of positions that are not wanted, which makes their strips longer.
    let (keys, positions): (&mut [K], &mut [u32]) = match index_type {
        None if size_of::<K>() < size_of::<u32>() => {
            (bytemuck::cast_slice_mut(&mut positions), &mut [])
        }
        _ => (&mut extremes.0, &mut positions),
    };
    strips(
        plan,
        Some(results.window.reached(0)),
        reader.width(keys.len(), usize::MAX),
        |at, count| {
            let (keys, positions) =
                (&mut keys[..count], &mut positions[..index_type.map_or(0, |_| count)]);
            lead(
                reader,
                at.src[0],
                &mut Leaders { keys, positions, flip, takes_last, first: 0 },
                winners,
            );
            let (positions, dst) = (positions.iter().copied(), &mut results.window);
            match index_type.map(DType::size) {
                Some(1) => dst.write(at.dst, step, positions, |position| position as u8),
                Some(2) => dst.write(at.dst, step, positions, |position| position as u16),
                Some(4) => dst.write(at.dst, step, positions, |position| position),
                Some(_) => dst.write(at.dst, step, positions, u64::from),
                None if results.narrow.is_none() => {
                    dst.write(at.dst, step, keys.iter(), move |key| key.flipped(flip))
                }
                None => {
                    keys.iter_mut().for_each(move |key| *key = key.flipped(flip));
                    results.write(at.dst, [step, 0], 1, keys);
                }
            }
        },
    );
}

/// Takes `leaders` through their segments, from the one at `start`.
fn lead<K: Ranked>(
    reader: &mut SegmentReader,
    start: usize,
    leaders: &mut Leaders<K>,
    winners: &mut [u8],
) {
    let (len, count, by_columns) = (reader.plan.len, leaders.keys.len(), reader.by_columns);
    let most = match (leaders.positions.is_empty(), by_columns) {
        (true, _) => len,
        // A byte names the row that wins a column.
        (false, true) => 252,
        // A piece of a row is searched while it is in the first cache.
        (false, false) => (8 << 10) / size_of::<K>(),
    };
    leaders.keys.fill(K::LEAST);
    leaders.positions.fill(0);
    let depth = reader.depth(count, usize::MAX).min(most);
    for first in (0..len).step_by(depth) {
        leaders.first = first;
        meet(
            reader.grid(start, count, first..first + depth.min(len - first)),
            by_columns,
            leaders,
            winners,
        );
    }
}

#[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(unused_variables))]
fn meet<K: Ranked>(grid: Grid, by_columns: bool, leaders: &mut Leaders<K>, winners: &mut [u8]) {
    if_simd!(isa => if grid.len() >= SHORTEST_ROW {
        use crate::cpu::simd::fold::{lead_columns, lead_rows};
        return if by_columns { lead_columns(isa, grid, leaders, winners) } else { lead_rows(isa, grid, leaders) };
    });
    for row in 0..grid.rows() {
        for (column, key) in keys(grid.row(row), leaders.flip).enumerate() {
            let (segment, place) = if by_columns { (column, row) } else { (row, column) };
            leaders.meet(segment, key, || place);
        }
    }
}
