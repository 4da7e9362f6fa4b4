//! Shares the loops of a pass out among work-items, and their lanes and sets. See cl/lanes.cl.
//!
//! Neighbouring work-items should touch the same cache lines, and a work-item's four neighbouring
//! elements move in one access where they are aligned.

use super::lines::share_out;
use crate::params::{self, Divisor, MAX_RANK, Steps};
use clops_core::plan::{Level, Space};

/// Cutting a shorter loop in four would leave too many lanes idle.
const LONG: usize = 16;

/// In a transpose, neighbouring work-items cover this many parts of both loops.
const PATCH: usize = 8;

/// About this many work-items take one channel of some pixels, before the next ones take the next.
const PIXELS: usize = 128;

/// A loop, or a part of one.
#[derive(Clone, Copy)]
struct Loop {
    extent: usize,
    steps: Steps,
}

impl Loop {
    const UNIT: Self = Self { extent: 1, steps: Steps { inductions: [0; _], edges: [0; _] } };

    /// Cuts the innermost `extent` positions off.
    fn inner(&mut self, extent: usize) -> Self {
        let (inner, scale) =
            (Self { extent, ..*self }, |step: u32| step.wrapping_mul(extent as u32));
        self.steps = Steps {
            inductions: self.steps.inductions.map(scale),
            edges: self.steps.edges.map(scale),
        };
        self.extent = self.extent.div_ceil(extent);
        inner
    }

    /// Cuts `count` positions off, as far apart as they can be, and returns their steps.
    fn outer(&mut self, count: usize) -> Steps {
        let kept = if self.extent > 16 * count {
            share_out(self.extent, count)
        } else {
            self.extent.div_ceil(count)
        };
        let inner = self.inner(kept);
        core::mem::replace(self, inner).steps
    }

    /// Cuts off a patch of work-items, and the steps of four elements for each.
    fn patch(&mut self, are_neighbours: bool) -> (Self, Steps) {
        let width = PATCH.min(self.extent.div_ceil(4));
        if are_neighbours {
            let steps = self.inner(4).steps;
            (self.inner(width), steps)
        } else {
            (self.inner(width), self.inner(4).steps)
        }
    }
}

/// The loops that decide how a pass is shared out.
struct Shape<'a> {
    space: &'a Space,
    inputs: usize,
    /// The innermost long one.
    along: usize,
    /// One further out, which reads between its steps.
    across: Option<usize>,
}

impl<'a> Shape<'a> {
    fn of(space: &'a Space, inputs: usize) -> Self {
        let levels = &space.levels;
        let longest = longest(levels.iter().map(|level| level.extent));
        let along = levels.iter().position(|level| level.extent >= LONG).unwrap_or(longest);
        let between = (along + 1..levels.len()).flat_map(|number| {
            let steps = (1..=inputs).map(move |induction| {
                [number, along].map(|it| levels[it].steps[induction].unsigned_abs())
            });
            steps
                .filter(|&[own, wider]| (1..wider).contains(&own))
                .map(move |[own, _]| (own, number))
        });
        // Patches take two more loops.
        let across =
            between.min().map(|(_, number)| number).filter(|_| levels.len() + 2 <= MAX_RANK);
        Self { space, inputs, along, across }
    }

    /// Whether fours of neighbours on a loop are always aligned in an induction.
    fn is_aligned(&self, number: usize, induction: usize) -> bool {
        let Some(Level { extent, steps }) = self.space.levels.get(number) else { return false };
        let others = self.space.levels.iter().enumerate().filter(|other| other.0 != number);
        let first = self.space.start[induction].wrapping_add(i64::from(steps[induction] < 0));
        steps[induction].abs() == 1
            && (extent % 4 == 0 || *extent >= LONG)
            && others.fold(first, |bits, other| bits | other.1.steps[induction]) % 4 == 0
    }

    fn has_units(&self, number: usize) -> bool {
        (0..=self.inputs).any(|induction| self.is_aligned(number, induction))
    }
}

fn longest(extents: impl Iterator<Item = usize>) -> usize {
    extents.enumerate().max_by_key(|&(_, extent)| extent).map_or(0, |(number, _)| number)
}

/// Each work-item gets 16 elements if it `has_lanes` and otherwise one. If the pass `is_counted`, they lie close
/// together, so that few work-items have any that is in use.
pub(super) fn share(
    space: &Space,
    inputs: usize,
    has_lanes: bool,
    is_counted: bool,
) -> params::Pass {
    let steps = |inductions: [i64; _]| Steps {
        inductions: inductions.map(|step| step as u32),
        edges: [0; _],
    };
    let mut loops = [Loop::UNIT; MAX_RANK];
    for (own, level) in loops.iter_mut().zip(&space.levels) {
        *own = Loop { extent: level.extent, steps: steps(level.steps) };
    }
    let (shape, mut ends) = (Shape::of(space, inputs), [1; 4]);
    let mut watch =
        |edge: usize, cut: &mut Loop| (cut.steps.edges[edge], ends[edge]) = (1, cut.extent as u32);
    let (along, mut patches) = (shape.along, [Loop::UNIT; 2]);
    let (mut lane, mut set) = (Loop::UNIT.steps, Loop::UNIT.steps);
    let tiled =
        shape.across.filter(|&across| loops[across].extent >= LONG || shape.has_units(across));
    match tiled {
        Some(across) if !has_lanes => {
            for (edge, number) in [along, across].into_iter().enumerate() {
                watch(edge, &mut loops[number]);
                patches[edge] = loops[number].inner(loops[number].extent.min(2 * PATCH));
            }
        }
        Some(across) if along > 0 && shape.has_units(0) => {
            [(0, 0), (1, across), (2, along)]
                .into_iter()
                .for_each(|(edge, number)| watch(edge, &mut loops[number]));
            lane = loops[0].inner(4).steps;
            patches[0] = loops[along].inner(loops[along].extent.min(PATCH));
            (patches[1], set) = loops[across].patch(true);
        }
        Some(across) => {
            [across, along]
                .into_iter()
                .enumerate()
                .for_each(|(edge, number)| watch(edge, &mut loops[number]));
            (patches[0], set) = loops[along].patch(shape.is_aligned(along, 0));
            (patches[1], lane) = loops[across].patch(shape.has_units(across));
        }
        None => {
            if has_lanes {
                let in_units = [0, along].into_iter().find(|&number| shape.has_units(number));
                let cut = &mut loops[in_units.unwrap_or(longest(loops.iter().map(|it| it.extent)))];
                watch(0, cut);
                lane = if in_units.is_some() || is_counted {
                    cut.inner(4).steps
                } else {
                    cut.outer(4)
                };
                let cut = &mut loops[longest(loops.iter().map(|it| it.extent))];
                watch(1, cut);
                set = if is_counted { cut.inner(4).steps } else { cut.outer(4) };
            }
            // A few channels, whose pixels are read again while they are still in the cache.
            if let Some(across) = shape.across {
                let (extent, cut) = (loops[along].extent, &mut loops[along]);
                watch(2, cut);
                let most = if is_counted { PATCH } else { PIXELS };
                let patch = cut.inner(
                    extent.div_ceil(extent.div_ceil(most)).next_multiple_of(PATCH).min(extent),
                );
                patches = [patch, core::mem::replace(&mut loops[across], Loop::UNIT)];
            }
        }
    }

    let in_order = loops[..along].iter().chain(&patches).chain(&loops[along..]);
    let mut pass =
        params::Pass { items: 1, ends, start: steps(space.start), lane, set, ..Default::default() };
    for (twin, own) in pass.levels.iter_mut().zip(in_order.filter(|own| own.extent > 1)) {
        *twin = params::Level { extent: Divisor::new(own.extent), steps: own.steps };
        (pass.rank, pass.items) = (pass.rank + 1, pass.items * own.extent as u32);
    }
    pass
}
