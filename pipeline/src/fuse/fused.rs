//! Several steps as one operator.

use super::linear::{Linear, Position};
use super::loops::{Boundary, Loops};
use crate::pass::Slot;
use alloc::vec::Vec;
use clops_core::plan::{
    Action, Executor, INDUCTIONS, Level, Map, Pass, Predicate, Recipe, Region, Result, Space,
    Stage, Supply,
};
use clops_core::rule::{Checked, Described, Rule, Run};
use clops_core::{Operand, TensorInfo};

#[derive(Clone, Debug, Default)]
pub(super) struct Fused {
    pub loops: Loops,
    pub inputs: Vec<TensorInfo>,
    /// There is one.
    pub outputs: Vec<TensorInfo>,
    /// Each input, and where it is read. Its strides are known only in a run. One that only the other pieces
    /// read has no position.
    pub reads: Vec<(Slot, Option<Position>)>,
    /// The inductions after those of the inputs.
    pub inductions: Vec<Linear>,
    pub stages: Vec<Stage>,
    /// The stages that a table replaced, if they are simple enough to be faster in vectors than
    /// a table that changes from element to element.
    pub untabulated: Option<Vec<Stage>>,
    pub predicates: Vec<Predicate>,
    pub constants: Vec<u8>,
    pub written: Region,
    /// Where the inputs of a join meet in the output, outermost join first.
    pub boundaries: Vec<Boundary>,
    /// Simpler passes that write the same output between them, if there are any.
    pub pieces: Vec<Fused>,
    /// Whether it follows a screen, and so has few rows in use.
    pub is_screened: bool,
}

impl Fused {
    fn recipe(&self, prefers_tables: bool) -> Recipe<'_> {
        let Self { stages, untabulated, predicates, constants, written, .. } = self;
        Recipe {
            stages: untabulated.as_ref().filter(|_| !prefers_tables).unwrap_or(stages),
            predicates,
            constants,
            written: *written,
            output: self.outputs[0].dtype(),
            inputs: self.inputs.len(),
        }
    }

    /// Whether vectors lose to the table. Long runs of the output must each read one, as the planes of a
    /// picture do. Even so wide entries are read one by one, which is slower than four stages.
    fn gains_by_its_table(&self, space: &Space) -> bool {
        const LONG_RUN: u64 = 256;
        let is_short = |stages: &Vec<Stage>| stages.len() <= self.stages.len() + 3;
        if self.outputs[0].dtype().size() > 1 && self.untabulated.as_ref().is_some_and(is_short) {
            return false;
        }
        let Some(table) = self.stages.last().and_then(|it| it.supply.induction()) else {
            return true;
        };
        let mut changes = space.levels.iter().filter(|it| it.extent > 1 && it.steps[table] != 0);
        changes.all(|level| level.steps[0].unsigned_abs() >= LONG_RUN)
    }

    fn space(&self, run: Run) -> Space {
        let output = run.output();
        let place = |at, info: &TensorInfo| Linear::place(&at, info.strides(), info.offset());
        let reads = self.reads.iter().enumerate();
        let reads = reads.map(|(input, (_, at))| place(at.unwrap_or_default(), run.input(input)));
        let all = [place(self.loops.output, output)].into_iter().chain(reads);
        let all = all.chain(self.inductions.iter().copied());
        let mut inductions = [Linear::default(); INDUCTIONS];
        inductions.iter_mut().zip(all).for_each(|(induction, linear)| *induction = linear);

        let levels = self.loops.extents.iter().zip(&self.loops.axes).enumerate().map(
            |(number, (&extent, axis))| Level {
                extent: axis.map_or(extent, |axis| output.shape()[axis]),
                steps: inductions.map(|induction| induction.steps[number]),
            },
        );
        let mut space =
            Space { start: inductions.map(|induction| induction.start), levels: levels.collect() };
        space.simplify();
        space
    }

    /// Its plans are on the stack only once, also for a piece.
    #[inline(never)]
    fn lower_whole(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        let space = self.space(run);
        let is_plain = self.predicates.is_empty() && !(self.is_screened && executor.skips_rows());
        match *self.recipe(false).stages {
            [Stage { action: Action::Take, dtype, supply: Supply::Input(input), .. }]
                if is_plain =>
            {
                executor.copy(&space.copy(input.into(), dtype.size()))
            }
            [
                Stage { action: Action::Take, dtype, supply: Supply::Input(0), .. },
                Stage { action: Action::Convert(conversion, to), .. },
            ] if is_plain => executor.convert(&Map::of(&space, dtype, to), conversion),
            _ => {
                let recipe =
                    self.recipe(executor.prefers_tables() || self.gains_by_its_table(&space));
                executor.pass(&Pass { space, recipe, entry_step: 1 })
            }
        }
    }
}

// SAFETY: its pipeline alone can run it, on tensors of the shapes that it was traced for, or shorter
// on axes that all its loops then follow.
#[allow(unsafe_code)]
unsafe impl Described for Fused {
    fn descriptors(&self) -> [&[TensorInfo]; 2] {
        [&self.inputs, &self.outputs]
    }

    fn descriptors_mut(&mut self, _: Checked) -> [&mut [TensorInfo]; 2] {
        [&mut [], &mut self.outputs]
    }
}

/// It has no reference of its own. The pipeline's runs its steps one by one.
impl Rule for Fused {
    /// Only its pipeline runs it, and that has checked every length.
    fn check_shape(&self, _: Run, _: usize, _: Operand) -> Result {
        Ok(())
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        let output = run.output();
        if output.is_empty() {
            return Ok(());
        }
        // A piece keeps the extents that it was built with, but for the axes that it has whole.
        let mut shortened =
            (0..output.rank()).filter(|&it| output.shape()[it] != self.outputs[0].shape()[it]);
        if !self.pieces.is_empty()
            && executor.prefers_pieces()
            && shortened
                .all(|axis| self.pieces.iter().all(|it| it.loops.axes.contains(&Some(axis))))
        {
            return self.pieces.iter().try_for_each(|piece| piece.lower_whole(run, executor));
        }
        self.lower_whole(run, executor)
    }
}
