//! Finds the best keys, and where they lie.

use crate::cpu::common::grid::{Grid, GridMut};
use crate::cpu::common::keys::{Key, Leaders, keys};
use crate::cpu::simd::base::arch::{Isa, ORDERS_FLOATS, first_mark};
use crate::cpu::simd::base::lanes::{Lane, best, best_lane, greatest, marks};
use crate::cpu::simd::base::order::stretches;
use crate::cpu::simd::base::vector::{Block, LINE, get, prefetch, put, quarters};
use fearless_simd::prelude::*;

/// In a lane, instead of the row that has won it.
const NO_ROW: u8 = u8::MAX;

/// The rows that contest a column at a time. More would not fit NEON's registers. x86 follows so many short rows
/// only if it is told what comes next.
const RIVALS: usize = if cfg!(target_arch = "x86_64") { 4 } else { 2 };

/// The instance of `$loop` that compares elements as they are, given what `$flip` does to their order.
macro_rules! unflipped {
    ($loop:ident::<$K:ty>($flip:expr)) => {
        match [0, -1, <$K>::LEAST.rank().unwrap_or(0)].map(|rank| $flip.rank() == Some(rank)) {
            _ if <$K>::DTYPE.is_float() && bytemuck::bytes_of(&$flip).contains(&0x80) => {
                $loop::<$K, $K, true>
            }
            [true, ..] => $loop::<$K, $K, false>,
            [_, true, _] => $loop::<$K, $K, true>,
            [.., true] => $loop::<$K, <$K>::Unsigned, false>,
            _ => $loop::<$K, <$K>::Unsigned, true>,
        }
    };
}

#[inline(always)]
pub(super) fn line<K: Lane>(bytes: &[u8], flip: K::Line) -> K::Line {
    K::Line::from_bytes(get::<Block>(flip.token(), bytes) ^ flip.to_bytes())
}

/// Each column is a segment. For positions there are under 256 rows, and `winners` has room for one of them.
pub(crate) fn lead_columns<K: Key + Lane>(
    isa: Isa,
    grid: Grid,
    leaders: &mut Leaders<K>,
    winners: &mut [u8],
) {
    let (keys, flip, first) =
        (bytemuck::cast_slice_mut(leaders.keys), leaders.flip, leaders.first as u32);
    if leaders.positions.is_empty() {
        return unflipped!(raise::<K>(flip))(isa, grid, flip, keys);
    }
    let (winners, positions) = (&mut winners[..grid.len()], &mut *leaders.positions);
    winners.fill(NO_ROW);
    (if leaders.takes_last { contest::<K, true> } else { contest::<K, false> })(
        isa, grid, flip, keys, winners,
    );
    vectorized!(
        isa,
        for (position, winner) in positions.iter_mut().zip(winners.chunks_exact(size_of::<K>())) {
            let mut word = [0; 8];
            word[..size_of::<K>()].copy_from_slice(winner);
            let row = u64::from_le_bytes(word) as u32 & 0xff;
            // Keeping a position is a masked store, which is slow, and the first rows have none to keep.
            let kept = if first == 0 { 0 } else { *position };
            *position = if row == NO_ROW.into() { kept } else { first + row };
        }
    )
}

/// The lines from `start` of the rows from `first`. The last row stands in for those after it.
#[inline(always)]
pub(super) fn lines_of<'a, const ROWS: usize>(
    grid: Grid<'a>,
    first: usize,
    start: usize,
    count: usize,
) -> [Grid<'a>; ROWS] {
    each!(ROWS, row => Grid::new(grid.row((first + row).min(grid.rows() - 1)), start, LINE as isize, count, LINE))
}

fn raise<K: Lane, N: Lane, const IS_LEAST: bool>(isa: Isa, grid: Grid, flip: K, keys: &mut [u8]) {
    vectorized!(
        isa,
        for (start, count) in stretches(grid.len(), LINE) {
            let (flip, mut keys) =
                (K::Line::splat(isa, flip), GridMut::new(keys, start, LINE as isize, count, LINE));
            macro_rules! sweep {
                ($first:ident, $rows:literal) => {{
                    let rows = lines_of::<$rows>(grid, $first, start, count);
                    for at in 0..count {
                        let (lines, best) = (each!($rows, row => get(isa, rows[row].row(at))), best::<N::Line, IS_LEAST>);
                        let pairs = each!($rows / 2, pair => best(lines[2 * pair], lines[2 * pair + 1]));
                        let found = if let [a, b] = pairs[..] { best(a, b) } else { pairs[0] };
                        let key = K::Line::from_bytes(found.to_bytes() ^ flip.to_bytes());
                        let key = greatest(key, get(isa, keys.row(at)));
                        put(keys.row(at), key);
                    }
                }};
            }
            for first in (0..grid.rows()).step_by(4) {
                if grid.rows() - first > 2 { sweep!(first, 4) } else { sweep!(first, 2) }
            }
        }
    )
}

fn contest<K: Lane, const TAKES_LAST: bool>(
    isa: Isa,
    grid: Grid,
    flip: K,
    keys: &mut [u8],
    winners: &mut [u8],
) {
    vectorized!(
        isa,
        for (start, count) in stretches(grid.len(), LINE) {
            let (flip, mut keys) =
                (K::Line::splat(isa, flip), GridMut::new(keys, start, LINE as isize, count, LINE));
            let mut winners = GridMut::new(winners, start, LINE as isize, count, LINE);
            for first in (0..grid.rows()).step_by(RIVALS) {
                let numbers = each!(RIVALS, row => K::Line::from_bytes(Block::splat(isa, (first + row).min(grid.rows() - 1) as u8)));
                let rows = lines_of::<RIVALS>(grid, first, start, count);
                for at in 0..count {
                    let (mut best, mut winner): (K::Line, K::Line) =
                        (get(isa, keys.row(at)), get(isa, winners.row(at)));
                    for (row, number) in rows.iter().zip(numbers) {
                        if RIVALS > 2 {
                            prefetch(isa, row.row(at), grid.len());
                        }
                        let key = line::<K>(row.row(at), flip);
                        let [a, b] = if TAKES_LAST { [key, best] } else { [best, key] };
                        // Whether `b` beats `a`.
                        let beats = if const { K::DTYPE.is_float() } {
                            !b.simd_le(a) & a.simd_eq(a)
                        } else {
                            b.simd_gt(a)
                        };
                        winner = if TAKES_LAST {
                            beats.select(winner, number)
                        } else {
                            beats.select(number, winner)
                        };
                        best = if const { K::DTYPE.is_float() } {
                            beats.select(b, a)
                        } else {
                            a.max(b)
                        };
                    }
                    put(keys.row(at), best);
                    put(winners.row(at), winner);
                }
            }
        }
    )
}

/// Each row is a segment. It is searched only if its best is a new leader.
pub(crate) fn lead_rows<K: Key + Lane>(isa: Isa, grid: Grid, leaders: &mut Leaders<K>) {
    unflipped!(along::<K>(leaders.flip))(isa, grid, leaders);
}

fn along<K: Key + Lane, N: Lane, const IS_LEAST: bool>(
    isa: Isa,
    grid: Grid,
    leaders: &mut Leaders<K>,
) {
    vectorized!(isa, {
        let (&Leaders { flip, takes_last, first, .. }, rows) = (&*leaders, grid.rows());
        macro_rules! each_row {
            ($segment:ident, $row:ident, $element:ident => $then:expr) => {
                for $segment in 0..rows {
                    let $row = grid.row($segment);
                    let $element: K = bytemuck::cast(best_of::<N, IS_LEAST>(isa, $row));
                    $then;
                }
            };
        }
        let keys = &mut leaders.keys[..rows];
        match leaders.positions.get_mut(..rows) {
            _ if first > 0 => each_row!(segment, row, element => {
                leaders.meet(segment, element.flipped(flip), || vectorized!(isa, find(isa, row, element, takes_last)))
            }),
            None => each_row!(segment, row, element => keys[segment] = element.flipped(flip)),
            Some(positions) => each_row!(segment, row, element => {
                (keys[segment], positions[segment]) = (element.flipped(flip), find(isa, row, element, takes_last) as u32)
            }),
        }
    })
}

#[inline(always)]
fn best_of<N: Lane, const IS_LEAST: bool>(isa: Isa, row: &[u8]) -> N {
    if const { ORDERS_FLOATS || !N::DTYPE.is_float() } {
        return exactly::<N, IS_LEAST>(isa, row);
    }
    // Plain comparisons are right unless there is a NaN, or a zero wins.
    #[inline(always)]
    fn plain<V: SimdBase<Isa>, const IS_LEAST: bool>(a: V, b: V) -> V {
        if IS_LEAST { a.min(b) } else { a.max(b) }
    }
    let plain = plain::<N::Line, IS_LEAST>;
    let (found, nans) = along_a_row::<N, _>(
        isa,
        row,
        #[inline(always)]
        |a, b| (plain(a, b), a + b),
        #[inline(always)]
        |a, b| (plain(a.0, b.0), a.1 + b.1),
    );
    let [a, b, c, d] = each!(4, at => N::Vector::from_bytes(quarters(found.to_bytes())[at]));
    let found = if IS_LEAST {
        a.min(b).min(c.min(d)).reduce_min()
    } else {
        a.max(b).max(c.max(d)).reduce_max()
    };
    if nans.simd_eq(nans).all_true()
        && N::Vector::splat(isa, found).simd_eq(N::zeroed()).all_false()
    {
        return found;
    }
    exactly::<N, IS_LEAST>(isa, row)
}

#[inline(always)]
fn exactly<N: Lane, const IS_LEAST: bool>(isa: Isa, row: &[u8]) -> N {
    let best = best::<N::Line, IS_LEAST>;
    best_lane::<N, IS_LEAST>(along_a_row::<N, _>(isa, row, best, best))
}

/// Joins what `pair` makes of each two lines of a row. Some may be taken twice.
#[inline(always)]
fn along_a_row<N: Lane, T>(
    isa: Isa,
    row: &[u8],
    pair: impl Fn(N::Line, N::Line) -> T,
    join: impl Fn(T, T) -> T,
) -> T {
    let (pairs, odd) = row[..row.len() - 1].as_chunks::<LINE>().0.as_chunks::<2>();
    let last = &row[row.len() - LINE..];
    let mut found = pair(get(isa, last), get(isa, odd.first().map_or(last, |it| it)));
    for [a, b] in pairs {
        found = join(found, pair(get(isa, a), get(isa, b)));
    }
    found
}

#[inline(always)]
fn find<K: Key + Lane>(isa: Isa, row: &[u8], element: K, takes_last: bool) -> usize {
    let last = row.len() - LINE;
    let (mut at, end) = if takes_last { (last, 0) } else { (0, last) };
    loop {
        let marks =
            marks::<K::Line>(isa, get::<K::Line>(isa, &row[at.min(last)..]).simd_eq(element));
        match first_mark(isa, marks, takes_last) {
            Some(byte) => return (at.min(last) + byte) / size_of::<K>(),
            None if takes_last && at > end => at = at.saturating_sub(LINE),
            None if !takes_last && at < end => at += LINE,
            None => return find_nan::<K>(row, takes_last),
        }
    }
}

/// There is none if a camera is still writing the buffer.
#[cold]
fn find_nan<K: Key>(row: &[u8], takes_last: bool) -> usize {
    let mut nans = keys(row, K::zeroed()).enumerate().filter(|(_, key)| key.rank().is_none());
    (if takes_last { nans.last() } else { nans.next() }).map_or(0, |(place, _)| place)
}
