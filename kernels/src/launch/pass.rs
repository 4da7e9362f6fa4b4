//! Launches a pass.

use super::lanes::share;
use super::stages::is_wide;
use super::{Buffer, Launcher, Result};
use crate::params;
use crate::program::{PASS, PASS_WIDE, Program};
use clops_core::plan::{Action, PASS_INPUTS, Pass, Recipe};
use clops_core::{DType, Function};

pub(super) fn program(recipe: &Recipe) -> &'static Program {
    if is_wide(recipe) { &PASS_WIDE } else { &PASS }
}

/// How many steps, as `Limits` counts them, one element takes at most.
fn cost(recipe: &Recipe) -> usize {
    use Function::*;
    let costs = recipe.stages.iter().map(|stage| match stage.action {
        // The long division may take a step for each of 2,098 digits.
        Action::Call(Mod | Rem) if stage.dtype == DType::F64 => 512,
        Action::Call(Div | Mod | Rem | Log | Pow | Tanh | Erf | Sin | Cos) => 8,
        _ => 1,
    });
    costs.sum::<usize>() + 1
}

impl Launcher<'_> {
    pub(super) fn follow(&mut self, plan: &Pass) -> Result {
        if plan.space.is_empty() {
            return Ok(());
        }
        let recipe = &plan.recipe;
        let (kernel, lanes) =
            if is_wide(recipe) { ("pass_ones", 1usize) } else { ("pass_sixteens", 16) };
        let buffers: [_; PASS_INPUTS + 2] = core::array::from_fn(|induction| match induction {
            0 => Buffer::Output(0),
            _ if induction <= recipe.inputs => Buffer::Input(induction - 1),
            _ => Buffer::Tables,
        });
        let supplies = recipe.stages.iter().filter_map(|stage| stage.supply.induction());
        let last_induction =
            supplies.chain(recipe.predicates.iter().map(|predicate| predicate.induction)).max();
        let counted = self.in_use.and_then(|it| Some((it, it.unmerge_space(plan.space.clone())?)));
        let space = counted.as_ref().map_or(&plan.space, |(_, space)| space);
        let pass = params::Pass {
            inductions: last_induction.unwrap_or(0) as u32 + 1,
            entry_step: plan.entry_step as u32,
            ..share(space, recipe.inputs, lanes > 1, counted.is_some())
        };
        let blocks = pass.inductions.div_ceil(4) as usize + recipe.saved() * lanes.div_ceil(4);
        // Every device has 32 KiB of local memory.
        let group = self.limits.group.min(if blocks < 16 { 128 } else { 64 });
        let counting = counted.map(|(rows, _)| rows.of_pass(&pass));
        let mut call = program(recipe).call(kernel, &buffers, &[&pass]).following(counting);
        call.local_bytes = 16 * blocks * group;
        self.launch_in(group, &call, pass.items as usize, lanes * cost(recipe))
    }
}
