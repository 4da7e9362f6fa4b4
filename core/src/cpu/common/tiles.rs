//! Cuts nested loops into tiles, boxes of them that are small enough to stay in the first cache.
//! A line of a tile is a run of its innermost loops, which is worked through as one.

use crate::info::MAX_RANK;
use crate::plan::{INDUCTIONS, Space};

/// Blocks hold a multiple of this many elements, so that no loop has a tail.
pub(crate) const CHUNK: usize = if IS_MICROCONTROLLER { 8 } else { 64 };

pub(crate) const IS_MICROCONTROLLER: bool =
    cfg!(all(target_os = "none", target_pointer_width = "32"));

/// Fewer elements are not worth a line's preparation, so the next loop joins them.
const SHORTEST_LINE: usize = 3 * CHUNK;

/// Bytes of an input that are worth reading together.
const RUN: u64 = 128;

/// Rows of a transposed output that are finished together, so that their pages stay in the TLB.
const BAND: usize = if cfg!(test) { 100 } else { 2048 };

/// How many loops a line takes at least.
pub(crate) fn least_depth(space: &Space) -> usize {
    let lens = space.levels.iter().scan(1, |len, level| {
        *len *= level.extent;
        Some(*len)
    });
    { lens }.position(|len| len >= SHORTEST_LINE).map_or(space.levels.len(), |last| last + 1)
}

/// For how many of the innermost loops an induction moves by `step` from each element to the next.
pub(crate) fn even_depth(space: &Space, induction: usize, mut step: i64) -> usize {
    let evens = space.levels.iter().take_while(|level| {
        let is_even = level.steps[induction] == step;
        step = step.wrapping_mul(level.extent as i64);
        is_even
    });
    evens.count()
}

/// How many positions of each loop a tile takes.
pub(crate) struct Tiling(pub [usize; MAX_RANK]);

impl Tiling {
    /// Tiles of at most `capacity` elements, with long runs in the output and in `inputs`, each of
    /// which is an induction and the size of its elements. With no capacity, there is one tile.
    pub fn new(
        space: &Space,
        inputs: impl Iterator<Item = (usize, usize)>,
        capacity: Option<usize>,
    ) -> Self {
        let (mut tiling, levels, capacity) =
            (Self([1; MAX_RANK]), &space.levels, capacity.unwrap_or(usize::MAX));
        tiling.follow_the_output(space, capacity.min(SHORTEST_LINE));
        for (induction, size) in inputs {
            let step = |number: usize| {
                levels[number].steps[induction].unsigned_abs().saturating_mul(size as u64)
            };
            for number in (0..levels.len()).filter(|&number| (1..RUN).contains(&step(number))) {
                tiling.grow(space, number, RUN.div_ceil(step(number)) as usize, capacity);
            }
        }
        tiling.follow_the_output(space, capacity);
        // Lines of whole chunks have no tail.
        if let Some(cut) = tiling.first_cut(space) {
            let unit = CHUNK >> tiling.len(cut).trailing_zeros().min(CHUNK.ilog2());
            tiling.0[cut] -= if tiling.0[cut] > unit { tiling.0[cut] % unit } else { 0 };
        }
        tiling
    }

    fn follow_the_output(&mut self, space: &Space, capacity: usize) {
        (0..space.levels.len()).for_each(|number| self.grow(space, number, usize::MAX, capacity));
    }

    fn grow(&mut self, space: &Space, number: usize, wanted: usize, capacity: usize) {
        let room = capacity / (self.0.iter().product::<usize>() / self.0[number]);
        self.0[number] = wanted.min(room).min(space.levels[number].extent).max(self.0[number]);
    }

    fn first_cut(&self, space: &Space) -> Option<usize> {
        space.levels.iter().zip(self.0).position(|(level, taken)| taken < level.extent)
    }

    /// How many loops a line can take at most.
    pub fn depth(&self, space: &Space) -> usize {
        self.first_cut(space).map_or(space.levels.len(), |cut| cut + 1)
    }

    /// How many elements the innermost loops of a whole tile have.
    pub fn len(&self, depth: usize) -> usize {
        self.0[..depth].iter().product()
    }

    /// A bit for each loop that `tile` takes less of than a whole tile does. Those that agree in it have one shape.
    pub fn shortfall(&self, tile: &Space) -> u8 {
        let loops = tile.levels.iter().zip(self.0);
        loops.fold(0, |bits, (level, taken)| bits << 1 | u8::from(level.extent < taken))
    }

    /// Visits each tile, with the positions at which any next one starts.
    pub fn for_each(
        &self,
        space: &Space,
        visit: &mut dyn FnMut(&Space, Option<&[usize; MAX_RANK]>),
    ) {
        // A second loop that is cut is one that an input runs along, as in a transpose.
        let is_cut = |&number: &usize| (2..space.levels[number].extent).contains(&self.0[number]);
        let across = (self.depth(space)..space.levels.len()).find(is_cut);
        let (mut firsts, tile) = ([0; MAX_RANK], &mut space.clone());
        loop {
            tile.start = space.start;
            for (number, level) in space.levels.iter().enumerate() {
                tile.narrow(
                    number,
                    firsts[number]..level.extent.min(firsts[number] + self.0[number]),
                );
            }
            let has_more = self.advance(space, across, &mut firsts);
            visit(tile, has_more.then_some(&firsts));
            if !has_more {
                return;
            }
        }
    }

    /// Moves to the next tile: along `across` within a band, and then as the output lies.
    fn advance(
        &self,
        space: &Space,
        across: Option<usize>,
        firsts: &mut [usize; MAX_RANK],
    ) -> bool {
        let mut steps = self.0;
        if let Some(number) = across {
            let (next, band) =
                (firsts[number] + steps[number], BAND.next_multiple_of(steps[number]));
            if next < space.levels[number].extent && next % band != 0 {
                firsts[number] = next;
                return true;
            }
            (firsts[number], steps[number]) = (firsts[number] / band * band, band);
        }
        let moving =
            (0..space.levels.len()).find(|&it| firsts[it] + steps[it] < space.levels[it].extent);
        moving
            .inspect(|&number| {
                firsts[number] += steps[number];
                firsts[..number].fill(0);
            })
            .is_some()
    }
}

/// Visits the lines of the first `depth` loops in order: where each starts in every induction, its
/// place in the tile, and its length.
#[inline(always)]
pub(crate) fn lines(
    tile: &Space,
    depth: usize,
    mut visit: impl FnMut(&[i64; INDUCTIONS], usize, usize),
) {
    let (inner, outer) = tile.levels.split_at(depth.min(tile.levels.len()));
    let len = inner.iter().map(|level| level.extent).product();
    let (mut start, mut positions) = (tile.start, [0; MAX_RANK]);
    for first in (0..tile.len()).step_by(len) {
        visit(&start, first, len);
        for (level, position) in outer.iter().zip(&mut positions) {
            let moved = if *position + 1 < level.extent as i64 { 1 } else { -*position };
            *position += moved;
            for (start, step) in start.iter_mut().zip(level.steps) {
                *start = start.wrapping_add(step.wrapping_mul(moved));
            }
            if moved > 0 {
                break;
            }
        }
    }
}

/// `tile` with its own elements in induction `induction`, one after the other.
pub(crate) fn packed(tile: &Space, induction: usize) -> Space {
    let (mut packed, mut step) = (tile.clone(), 1);
    packed.start[induction] = 0;
    for level in &mut packed.levels {
        level.steps[induction] = step;
        step *= level.extent as i64;
    }
    packed
}
