//! Shares the loops of a pass out among work-items and their lanes. See cl/lanes.cl.

use super::lines::share_out;
use super::stages::is_wide;
use super::{Buffer, Call, Launcher, Queue};
use crate::params::{self, Divisor, Steps};
use crate::program::{PASS, PASS_WIDE, Program};
use bytemuck::bytes_of;
use clops_core::Function;
use clops_core::plan::{Action, Level, PASS_INPUTS, Pass, Recipe, TRACKS};

pub(super) fn program(recipe: &Recipe) -> &'static Program {
    if is_wide(recipe) { &PASS_WIDE } else { &PASS }
}

/// How many steps, as `Limits` counts them, one element takes at most.
fn cost(recipe: &Recipe) -> usize {
    let costs = recipe.stages.iter().map(|stage| match stage.action {
        Action::Call(Function::Div | Function::Mod | Function::Rem) => 8,
        _ => 1,
    });
    costs.sum::<usize>() + 1
}

/// The loop that a work-item's four lanes lie along, and whether they are neighbours on it.
/// Neighbours move in one access where a buffer is dense along that loop.
fn lanes_along(levels: &[Level], inputs: usize) -> (usize, bool) {
    let is_dense = |level: &Level, track: usize| level.steps[track].abs() == 1 && level.extent >= 4;
    let is_sparse = |track: usize| levels[0].steps[track].abs() > 1;
    let for_an_input = (1..=inputs)
        .filter(|&track| is_sparse(track))
        .find_map(|track| levels.iter().position(|level| is_dense(level, track)));
    match for_an_input {
        Some(number) => (number, true),
        None if is_dense(&levels[0], 0) && !(1..=inputs).any(is_sparse) => (0, true),
        None => (longest(levels.iter().map(|level| level.extent)), false),
    }
}

fn longest(extents: impl Iterator<Item = usize>) -> usize {
    extents.enumerate().max_by_key(|&(_, extent)| extent).map_or(0, |(number, _)| number)
}

fn times(steps: Steps, count: usize) -> Steps {
    let scale = |step: u32| step.wrapping_mul(count as u32);
    Steps { tracks: steps.tracks.map(scale), edges: steps.edges.map(scale) }
}

/// Gives each work-item `count` positions of `level`, and returns the steps between them.
fn spread(level: &mut params::Level, count: usize, are_neighbours: bool) -> Steps {
    let (extent, steps) = (level.extent.value as usize, level.steps);
    if are_neighbours {
        *level = params::Level {
            extent: Divisor::new(extent.div_ceil(count)),
            steps: times(steps, count),
        };
        return steps;
    }
    let items = if extent > 64 { share_out(extent, count) } else { extent.div_ceil(count) };
    level.extent = Divisor::new(items);
    times(steps, items)
}

fn describe(plan: &Pass, lanes: usize) -> params::Pass {
    let (mut levels, recipe) = (plan.space.levels.clone(), &plan.recipe);
    if levels.is_empty() {
        levels.extend([Level { extent: 1, steps: [0; TRACKS] }]);
    }
    // Loops that come back to the same cache lines run close together.
    levels[1..].sort_unstable_by_key(|level| {
        level.steps[..=recipe.inputs]
            .iter()
            .filter(|&&step| step != 0)
            .map(|step| step.unsigned_abs())
            .min()
    });
    let steps =
        |tracks: [i64; TRACKS]| Steps { tracks: tracks.map(|step| step as u32), edges: [0; 2] };
    let supplies = recipe.stages.iter().filter_map(|stage| stage.supply.track());
    let mut pass = params::Pass {
        rank: levels.len() as u32,
        tracks: supplies.chain(recipe.guards.iter().map(|guard| guard.track)).max().unwrap_or(0)
            as u32
            + 1,
        entry_step: plan.entry_step as u32,
        edges: [1; 2],
        start: steps(plan.space.start),
        ..Default::default()
    };
    let twins = &mut pass.levels[..levels.len()];
    for (twin, level) in twins.iter_mut().zip(&levels) {
        *twin = params::Level { extent: Divisor::new(level.extent), steps: steps(level.steps) };
    }
    if lanes > 1 {
        let (number, are_neighbours) = lanes_along(&levels, recipe.inputs);
        (twins[number].steps.edges[0], pass.edges[0]) = (1, twins[number].extent.value);
        pass.lane = spread(&mut twins[number], 4, are_neighbours);
        let number = longest(twins.iter().map(|twin| twin.extent.value as usize));
        (twins[number].steps.edges[1], pass.edges[1]) = (1, twins[number].extent.value);
        pass.set = spread(&mut twins[number], 4, false);
    }
    pass.items = twins.iter().map(|twin| twin.extent.value).product();
    pass
}

impl<Q: Queue> Launcher<Q> {
    pub(super) fn follow(&mut self, plan: &Pass) -> Result<(), Q::Error> {
        if plan.space.is_empty() {
            return Ok(());
        }
        let recipe = &plan.recipe;
        let (kernel, lanes) =
            if is_wide(recipe) { ("pass_ones", 1usize) } else { ("pass_sixteens", 16) };
        let buffers: [_; PASS_INPUTS + 2] = core::array::from_fn(|track| match track {
            0 => Buffer::Output,
            _ if track <= recipe.inputs => Buffer::Input(track - 1),
            _ => Buffer::Tables,
        });
        let pass = describe(plan, lanes);
        let params = [bytes_of(&pass)];
        let blocks = pass.tracks.div_ceil(4) as usize + recipe.saved() * lanes.div_ceil(4);
        // Every device has 32 KiB of local memory.
        let group = self.limits.group.min(if blocks < 16 { 128 } else { 64 });
        let call = Call {
            local_bytes: 16 * blocks * group,
            ..Call::new(program(recipe), kernel, &buffers, &params)
        };
        self.launch_in(group, &call, pass.items as usize, lanes * cost(recipe))
    }
}
