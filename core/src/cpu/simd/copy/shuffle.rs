//! Builds each vector of the destination from up to four loads and one byte shuffle. This one loop
//! mirrors, swaps channels, joins narrow inputs, broadcasts, and takes every other element.
//!
//! A **period** is the innermost axes, as far as they are short and dense in the destination. A step
//! of the loop takes as many periods as fit in a vector. A longer period is made a vector at a time.

use super::fragment::Fragment;
use crate::cpu::common::grid::{Grid, GridMut};
use crate::cpu::common::walk::{Offsets, Walk};
use crate::cpu::simd::base::arch::{
    Isa, Register, VECTORS_PER_REGISTER, look_up, register_of, vectors_of,
};
use crate::cpu::simd::base::order::{blocks, order_for_the_cache, overlapping};
use crate::cpu::simd::base::shuffles::ZERO;
use crate::cpu::simd::base::vector::{
    WIDTH, get_apart, get_padded, prefetch, put, put_cut, repeated,
};
use crate::plan::{Nest, advance};
use core::ops::Range;

const LONGEST_PERIOD: usize = 256;
const MOST_LOADS: usize = 4;

/// Preparing a period costs as much as moving this many rows one by one.
const FEWEST_ROWS: usize = if cfg!(test) { 16 } else { 256 };

/// The bytes of a run, if its lines are visited again.
const CACHED: usize = if cfg!(test) { 1024 } else { 8 << 10 };

/// Steps that are all loaded before any is stored.
const GROUP: usize = 4;

/// A distance of 32 bits from where a fragment starts, and `APART` times its number. A pass plans for
/// each tile, and single numbers compare fastest.
type Origin = i64;
const APART: Origin = 1 << 40;

/// One vector of each step.
struct Column {
    place: usize,
    loads: heapless::Vec<Origin, MOST_LOADS, u8>,
    picks: [u8; WIDTH],
}

/// Where one load or the store of a block starts, and the distances to the next step and to the next run.
#[derive(Clone, Copy)]
struct Place {
    first: usize,
    step: isize,
    run: isize,
}

impl Place {
    #[inline(always)]
    fn of(&self, run: usize, step: usize) -> usize {
        advance(advance(self.first, run, self.run), step, self.step)
    }
}

/// Returns false, with nothing written, if a vector would take too many loads.
#[inline(never)]
pub(super) fn shuffle(isa: Isa, nest: &Nest, fragments: &[Fragment], dst: &mut [u8]) -> bool {
    let (mut depth, mut len) = (0, nest.row);
    while let [axis, _, ..] = nest.axes[depth..]
        && axis.dst == len as isize
        && let period @ ..=LONGEST_PERIOD = len.saturating_mul(axis.extent)
        // Listing a byte of a period costs as much as starting a run, so a tile's few rows are runs.
        && (period < 2 * GROUP * WIDTH || period <= nest.count_from(depth + 1))
    {
        (depth, len) = (depth + 1, period);
    }
    let (along, inner) = (nest.axes[depth], nest.axes[0]);
    let is_sparse =
        fragments.len() == 1 && inner.src[0].unsigned_abs() >= WIDTH && inner.extent > MOST_LOADS;
    if is_sparse && nest.row <= WIDTH / 2
        || nest.count_from(0) < FEWEST_ROWS
        || len < WIDTH && along.dst != len as isize
        || along.dst < 0
    {
        return false;
    }
    let repeats = (WIDTH / len).clamp(1, along.extent);
    let mut columns = heapless::Vec::new();
    if plan(nest, depth, repeats, fragments, &mut columns).is_none() {
        return false;
    }

    let (mut nest, pitch) = (nest.clone(), along.dst as usize);
    let returns = order_for_the_cache(&mut nest, depth) || columns.len() > 1;
    let step = pitch.max(along.src[0].unsigned_abs()).min(LONGEST_PERIOD);
    let longest = if returns { CACHED / step / repeats * repeats } else { along.extent };
    let across = nest.axis(depth + 1);
    let runs = if columns.len() > 1 { longest / along.extent } else { across.extent };
    blocks(&nest, depth, [longest, runs], |at, [count, runs]| {
        for column in &columns {
            let load = |number: usize| {
                let (slot, offset) = (
                    ((column.loads[number] + APART / 2) / APART) as usize,
                    column.loads[number] as i32 as isize,
                );
                let first = fragments[slot].start(slot, at).wrapping_add_signed(offset);
                (
                    fragments[slot].src,
                    Place {
                        first,
                        step: along.src[slot].wrapping_mul(repeats as isize),
                        run: across.src[slot],
                    },
                )
            };
            let to = Place {
                first: at.dst + column.place,
                step: (repeats * pitch) as isize,
                run: across.dst,
            };
            let (picks, sizes) = (column.picks, [(count - 1) * pitch + len.min(WIDTH), runs]);
            match column.loads.len() {
                1 => block::<1>(isa, core::array::from_fn(load), picks, dst, to, sizes),
                2 => block::<2>(isa, core::array::from_fn(load), picks, dst, to, sizes),
                3 => block::<3>(isa, core::array::from_fn(load), picks, dst, to, sizes),
                _ => block::<4>(isa, core::array::from_fn(load), picks, dst, to, sizes),
            }
        }
    });
    true
}

/// Lists the `columns` of so many `repeats` of the period, which is the axes before `depth`.
#[inline(never)]
fn plan(
    nest: &Nest,
    depth: usize,
    repeats: usize,
    fragments: &[Fragment],
    columns: &mut heapless::Vec<Column, { LONGEST_PERIOD / WIDTH }>,
) -> Option<()> {
    let mut origins = heapless::Vec::<Origin, LONGEST_PERIOD>::new();
    for repeat in 0..repeats {
        for at in Walk::new(&nest.axes[..depth], Offsets { dst: 0, src: [0; _] }) {
            for (slot, fragment) in fragments.iter().enumerate() {
                let start = i32::try_from(
                    advance(at.src[slot], repeat, nest.axes[depth].src[slot]) as isize,
                )
                .ok()?;
                let end = start.checked_add(fragment.len as i32)?;
                origins.extend(
                    (start..end).map(|offset| slot as Origin * APART + Origin::from(offset)),
                );
            }
        }
    }
    let width = origins.len().min(WIDTH);
    overlapping(origins.len(), width)
        .try_for_each(|place| columns.push(Column::new(place, &origins[place..][..width])?).ok())
}

impl Column {
    fn new(place: usize, origins: &[Origin]) -> Option<Self> {
        let mut column = Self { place, loads: heapless::Vec::new(), picks: [ZERO; WIDTH] };
        let mut left = [Origin::MAX; WIDTH];
        left[..origins.len()].copy_from_slice(origins);
        while let Some(start) = left.into_iter().min().filter(|&it| it != Origin::MAX) {
            let first = (column.loads.len() * WIDTH) as Origin - start;
            for (pick, origin) in column.picks.iter_mut().zip(&mut left) {
                if *origin < start + WIDTH as Origin {
                    (*pick, *origin) = ((first + *origin) as u8, Origin::MAX);
                }
            }
            column.loads.push(start).ok()?;
        }
        Some(column)
    }
}

/// Fills `len` bytes in each of some `runs`, step by step, since each store may spill over the next.
#[inline(never)]
fn block<const N: usize>(
    isa: Isa,
    loads: [(&[u8], Place); N],
    picks: [u8; WIDTH],
    dst: &mut [u8],
    to: Place,
    [len, runs]: [usize; 2],
) {
    vectorized!(isa, {
        let (picks, step) = (repeated(isa, picks), to.step as usize);
        let (steps, whole) = (len.div_ceil(step), (len + step).saturating_sub(WIDTH) / step);
        for run in 0..runs {
            let dst = &mut dst[to.of(run, 0)..][..len];
            let is_done = whole >= GROUP
                && match VECTORS_PER_REGISTER > 1 && whole >= WIDTH {
                    true => inside(isa, &loads, picks, run, 0..whole, dst, step),
                    false => in_groups(isa, &loads, picks, run, 0..whole, dst, step),
                };
            let mut done = if is_done { whole } else { 0 };
            while done < steps {
                // Near an end of its buffer, a load would leave it.
                if done == WIDTH
                    && whole >= 2 * WIDTH + GROUP
                    && inside(isa, &loads, picks, run, WIDTH..whole - WIDTH, dst, step)
                {
                    done = whole - WIDTH;
                }
                let table = each!(N, at => register_of([get_padded(isa, loads[at].0, loads[at].1.of(run, done)); _]));
                put_cut(&mut dst[done * step..], vectors_of(look_up(isa, table, picks))[0]);
                done += 1;
            }
        }
    })
}

/// `in_groups` as a call, which leaves x86 enough registers for a long run.
#[cfg_attr(target_arch = "aarch64", cold)]
#[inline(never)]
fn inside<const N: usize>(
    isa: Isa,
    loads: &[(&[u8], Place); N],
    picks: Register,
    run: usize,
    steps: Range<usize>,
    dst: &mut [u8],
    step: usize,
) -> bool {
    vectorized!(
        isa,
        match step {
            WIDTH if VECTORS_PER_REGISTER > 1 =>
                in_groups(isa, loads, picks, run, steps, dst, WIDTH),
            _ => in_groups(isa, loads, picks, run, steps, dst, step),
        }
    )
}

/// Takes some `steps` of a run, at least a group. Returns false, with nothing written, if a load would leave its buffer.
#[inline(always)]
fn in_groups<const N: usize>(
    isa: Isa,
    loads: &[(&[u8], Place); N],
    picks: Register,
    run: usize,
    steps: Range<usize>,
    dst: &mut [u8],
    step: usize,
) -> bool {
    let count = steps.end - steps.start;
    let from = each!(N, at => Grid::checked(loads[at].0, loads[at].1.of(run, steps.start), loads[at].1.step, count, WIDTH));
    if from.iter().any(Option::is_none) {
        return false;
    }
    let mut to = GridMut::new(dst, steps.start * step, step as isize, count, WIDTH);
    // A processor does not foresee the next run if each is read backwards.
    let ahead = if loads[0].1.step < 0 { loads[0].1.run as usize } else { 0 };
    macro_rules! take {
        ($first:expr, $groups:expr) => {
            let from = each!(N, at => from[at].expect("all were found").parts([$first, GROUP, 0, WIDTH], [GROUP, 0], $groups));
            let mut to = to.reborrow().parts([$first, GROUP, 0, WIDTH], [GROUP, 0], $groups);
            for group in 0..$groups {
                if VECTORS_PER_REGISTER > 1 {
                    prefetch(isa, from[0].get(group).row(0), ahead);
                }
                let made = each!(GROUP / VECTORS_PER_REGISTER, register => {
                    let first = register * VECTORS_PER_REGISTER;
                    let table = each!(N, at => get_apart(isa, #[inline(always)] |half| from[at].get(group).row(first + half)));
                    vectors_of(look_up(isa, table, picks))
                });
                for (row, &vector) in made.as_flattened().iter().enumerate() {
                    put(to.get(group).row(row), vector);
                }
            }
        };
    }
    take!(0, count / GROUP);
    if !count.is_multiple_of(GROUP) {
        take!(count - GROUP, 1);
    }
    true
}
