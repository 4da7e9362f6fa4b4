//! Cuts a pass into tiles: boxes of its loops that are small enough to stay in the first cache.

use super::copy::copy;
use crate::info::MAX_RANK;
use crate::plan::{Axis, Nest, Space, TRACKS};

/// Elements that are worth reading or writing together: a cache line of bytes.
const RUN: usize = 64;

/// How many positions of each loop a tile takes.
pub(super) struct Tiling([usize; MAX_RANK]);

impl Tiling {
    /// Tiles of at most `capacity` elements, with long runs in the output and in the first `inputs`.
    pub fn new(space: &Space, inputs: usize, capacity: usize) -> Self {
        let (mut tiling, levels) = (Self([1; MAX_RANK]), &space.levels);
        tiling.follow_the_output(space, RUN.min(capacity));
        for track in 1..=inputs {
            let step = |number: usize| levels[number].steps[track].unsigned_abs();
            // A loop that reads between the steps of the innermost one uses the same cache lines.
            for number in (1..levels.len()).filter(|&number| (1..step(0)).contains(&step(number))) {
                tiling.grow(space, number, (RUN as u64 / step(number)) as usize, capacity);
            }
        }
        tiling.follow_the_output(space, capacity);
        if levels.first().is_some_and(|line| (RUN..line.extent).contains(&tiling.0[0])) {
            tiling.0[0] -= tiling.0[0] % RUN;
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

    /// How many elements of a whole tile follow each other in the output.
    #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
    pub fn run(&self, space: &Space) -> usize {
        let levels = space.levels.iter().zip(self.0);
        levels.fold(
            1,
            |run, (level, taken)| if level.steps[0] == run as i64 { run * taken } else { run },
        )
    }

    /// Visits each tile, with where the next one starts.
    pub fn for_each(&self, space: &Space, mut visit: impl FnMut(&Space, &[i64; TRACKS])) {
        let place = |tile: &mut Space, firsts: [usize; MAX_RANK]| {
            tile.start = space.start;
            for (number, level) in space.levels.iter().enumerate() {
                tile.narrow(
                    number,
                    firsts[number]..level.extent.min(firsts[number] + self.0[number]),
                );
            }
        };
        let (mut firsts, mut tile, mut next) =
            ([0; MAX_RANK], &mut space.clone(), &mut space.clone());
        place(tile, firsts);
        while let Some(number) =
            (0..space.levels.len()).find(|&it| firsts[it] + self.0[it] < space.levels[it].extent)
        {
            firsts[number] += self.0[number];
            firsts[..number].fill(0);
            place(next, firsts);
            visit(tile, &next.start);
            core::mem::swap(&mut tile, &mut next);
        }
        visit(tile, &tile.start);
    }
}

/// `tile` with its own elements in track `track`, one after the other.
pub(super) fn packed(tile: &Space, track: usize) -> Space {
    let (mut packed, mut step) = (tile.clone(), 1);
    packed.start[track] = 0;
    for level in &mut packed.levels {
        level.steps[track] = step;
        step *= level.extent as i64;
    }
    packed
}

/// Copies into a tile. What the outermost loop only repeats is copied once, and then doubled.
pub(super) fn load(mut nest: Nest, src: &[u8], tile: &mut [u8]) {
    let (start, len) = (nest.dst, nest.bytes());
    let repeats = |axis: &&Axis| axis.src[0] == 0 && axis.dst as usize * axis.extent == len;
    let Some(&repeats) = nest.axes.last().filter(repeats) else { return copy(&nest, src, tile) };
    nest.axes.pop();
    copy(&nest, src, tile);
    let (tile, mut done) = (&mut tile[start..][..len], repeats.dst as usize);
    while done < len {
        tile.copy_within(..done.min(len - done), done);
        done *= 2;
    }
}
