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
const CACHED: usize = if cfg!(test) { 1024 } else { 12 << 10 };

/// Steps that are all loaded before any is stored.
const GROUP: usize = 4;

/// A distance of 32 bits from where a fragment starts, and `APART` times its number. Single numbers compare fastest.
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

/// One column of a block, ready to run. A pass keeps those of a tile for the next.
#[derive(Clone)]
pub(crate) struct Shuffle {
    /// Each has the number of its fragment.
    loads: heapless::Vec<(usize, Place), MOST_LOADS, u8>,
    picks: [u8; WIDTH],
    to: Place,
    /// The bytes of a run, and the number of runs.
    sizes: [usize; 2],
}

/// Is shown each shuffle that a copy is made of.
pub(crate) type Witness<'a> = &'a mut dyn FnMut(&Shuffle);

impl Shuffle {
    /// Reads `shift` bytes further on in each of the `sources`.
    #[inline(always)]
    pub fn run<'a>(
        &self,
        isa: Isa,
        sources: impl Fn(usize) -> &'a [u8],
        shift: usize,
        dst: &mut [u8],
    ) {
        let &Self { picks, to, sizes, .. } = self;
        let load = |number: usize| {
            let (slot, place) = self.loads[number];
            (sources(slot), Place { first: place.first.wrapping_add(shift), ..place })
        };
        match self.loads.len() {
            1 => block::<1>(isa, core::array::from_fn(load), picks, dst, to, sizes),
            2 => block::<2>(isa, core::array::from_fn(load), picks, dst, to, sizes),
            3 => block::<3>(isa, core::array::from_fn(load), picks, dst, to, sizes),
            _ => block::<4>(isa, core::array::from_fn(load), picks, dst, to, sizes),
        }
    }
}

/// Returns false, with nothing written, if a vector would take too many loads.
#[inline(never)]
pub(super) fn shuffle(
    isa: Isa,
    nest: &Nest,
    fragments: &[Fragment],
    dst: &mut [u8],
    witness: Witness,
) -> bool {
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
    let nearest = (longest + along.extent / 2) / along.extent;
    let runs = if columns.len() > 1 { nearest } else { across.extent };
    blocks(&nest, depth, [longest, runs], |at, [count, runs]| {
        for column in &columns {
            let loads = column.loads.iter().map(|&origin| {
                let slot = ((origin + APART / 2) / APART) as usize;
                let first = fragments[slot].start(slot, at).wrapping_add(origin as i32 as usize);
                let step = along.src[slot].wrapping_mul(repeats as isize);
                (slot, Place { first, step, run: across.src[slot] })
            });
            let to = Place {
                first: at.dst + column.place,
                step: (repeats * pitch) as isize,
                run: across.dst,
            };
            let sizes = [(count - 1) * pitch + len.min(WIDTH), runs];
            let shuffle = Shuffle { loads: loads.collect(), picks: column.picks, to, sizes };
            shuffle.run(isa, |slot| fragments[slot].src, 0, dst);
            witness(&shuffle);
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
        // Runs that follow each other may spill too. Only the first and the last come near an end of a buffer.
        let spills = usize::from(whole < steps);
        let together = [0..runs - spills, 1..runs - 1].into_iter().find(|runs| {
            let suits =
                steps >= GROUP && !runs.is_empty() && (spills == 0 || to.run == len as isize);
            suits && inside(isa, &loads, picks, [runs.clone(), 0..steps], dst, to)
        });
        for run in
            together.map_or((0..0).chain(0..runs), |done| (0..done.start).chain(done.end..runs))
        {
            let is_done =
                whole >= GROUP && inside(isa, &loads, picks, [run..run + 1, 0..whole], dst, to);
            let mut done = if is_done { whole } else { 0 };
            while done < steps {
                // Near an end of its buffer, a load would leave it.
                if done == WIDTH
                    && whole >= 2 * WIDTH + GROUP
                    && inside(isa, &loads, picks, [run..run + 1, WIDTH..whole - WIDTH], dst, to)
                {
                    done = whole - WIDTH;
                }
                let table = each!(N, at => register_of([get_padded(isa, loads[at].0, loads[at].1.of(run, done)); _]));
                let rest = &mut dst[to.of(run, 0)..][done * step..len];
                put_cut(rest, vectors_of(look_up(isa, table, picks))[0]);
                done += 1;
            }
        }
    })
}

/// `in_groups` as a call, which leaves x86 enough registers.
#[inline(never)]
fn inside<const N: usize>(
    isa: Isa,
    loads: &[(&[u8], Place); N],
    picks: Register,
    part: [Range<usize>; 2],
    dst: &mut [u8],
    to: Place,
) -> bool {
    vectorized!(
        isa,
        match to.step as usize {
            WIDTH => in_groups(isa, loads, picks, part, dst, Place { step: WIDTH as isize, ..to }),
            _ => in_groups(isa, loads, picks, part, dst, to),
        }
    )
}

/// Takes some `steps`, at least a group, of some `runs`. Returns false, with nothing written, if a load would leave its buffer.
#[inline(always)]
fn in_groups<const N: usize>(
    isa: Isa,
    loads: &[(&[u8], Place); N],
    picks: Register,
    [runs, steps]: [Range<usize>; 2],
    dst: &mut [u8],
    to: Place,
) -> bool {
    let (count, first, runs) = (steps.end - steps.start, runs.start, runs.end - runs.start);
    let from = each!(N, at => {
        let (src, place) = loads[at];
        let grid = Grid::checked(src, place.of(first, steps.start), place.step, count, WIDTH);
        if let Some(grid) = grid { grid.repeated(place.run, runs) } else { None }
    });
    let grid = GridMut::new(dst, to.of(first, steps.start), to.step, count, WIDTH);
    let (Some(mut to), false) = (grid.repeated(to.run, runs), from.iter().any(Option::is_none))
    else {
        return false;
    };
    // A processor does not foresee the next run if each is read backwards.
    let ahead = if loads[0].1.step < 0 { loads[0].1.run as usize } else { 0 };
    let from = each!(N, at => from[at].expect("all were found"));
    for run in 0..runs {
        macro_rules! take {
            ($first:expr, $groups:expr) => {
                let from = each!(N, at => from[at].get(run).parts([$first, GROUP, 0, WIDTH], [GROUP, 0], $groups));
                let mut to = to.get(run).parts([$first, GROUP, 0, WIDTH], [GROUP, 0], $groups);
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
    }
    true
}
