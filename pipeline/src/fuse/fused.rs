//! Several steps as one operator.

use super::linear::{Linear, Position};
use super::loops::Loops;
use alloc::vec::Vec;
use clops_core::plan::{
    Action, Cells, Checked, Executor, Guard, Infos, Level, Map, Pass, Recipe, Region, Rule, Space,
    Stage, Supply, TRACKS,
};
use clops_core::{Error, Operator, Outcome, TensorInfo, View};

#[derive(Clone)]
pub(super) struct Fused {
    pub loops: Loops,
    pub inputs: Vec<TensorInfo>,
    pub output: TensorInfo,
    /// Where each input is read. Its strides are known only in a run.
    pub positions: Vec<Position>,
    /// The tracks after those of the inputs.
    pub tracks: Vec<Linear>,
    pub stages: Vec<Stage>,
    /// The stages that a table replaced, if they are simple enough to be faster in vectors.
    pub untabulated: Option<Vec<Stage>>,
    pub guards: Vec<Guard>,
    pub constants: Vec<u8>,
    pub written: Region,
    /// Simpler passes that write the same output between them, if there are any.
    pub pieces: Vec<Fused>,
}

impl Fused {
    fn recipe(&self, prefers_tables: bool) -> Recipe<'_> {
        let Self { stages, untabulated, guards, constants, written, .. } = self;
        Recipe {
            stages: untabulated.as_ref().filter(|_| !prefers_tables).unwrap_or(stages),
            guards,
            constants,
            written: *written,
            output: self.output.dtype(),
            inputs: self.inputs.len(),
        }
    }

    fn space(&self, inputs: &dyn Infos, output: &TensorInfo) -> Space {
        let place =
            |position, info: &TensorInfo| Linear::place(position, info.strides(), info.offset());
        let reads =
            self.positions.iter().enumerate().map(|(input, at)| place(at, inputs.info(input)));
        let all = [place(&self.loops.output, output)]
            .into_iter()
            .chain(reads)
            .chain(self.tracks.iter().copied());
        let mut tracks = [Linear::default(); TRACKS];
        tracks.iter_mut().zip(all).for_each(|(track, linear)| *track = linear);

        let levels = self.loops.extents.iter().zip(&self.loops.axes).enumerate().map(
            |(number, (&extent, axis))| Level {
                extent: axis.map_or(extent, |axis| output.shape()[axis]),
                steps: tracks.map(|track| track.steps[number]),
            },
        );
        let mut space = Space { start: tracks.map(|track| track.start), levels: levels.collect() };
        space.simplify();
        space
    }
}

// SAFETY: its pipeline alone can run it, on tensors of the shapes that it was traced for, or shorter
// on axes that all its loops then follow.
#[allow(unsafe_code)]
unsafe impl clops_core::plan::Trusted for Fused {}

impl Operator for Fused {}

impl Rule for Fused {
    fn configured(&self) -> (&[TensorInfo], &TensorInfo) {
        (&self.inputs, &self.output)
    }

    fn output_mut(&mut self, _: Checked) -> &mut TensorInfo {
        &mut self.output
    }

    /// Only its pipeline runs it, and that has checked every length.
    fn check(&self, _: &dyn Infos, _: &TensorInfo) -> Result<(), Error> {
        Ok(())
    }

    fn lower<E: Executor>(
        &self,
        inputs: &dyn Infos,
        output: &TensorInfo,
        executor: &mut E,
    ) -> Result<(), E::Error> {
        if output.is_empty() {
            return Ok(());
        }
        // A piece keeps the extents that it was built with.
        if !self.pieces.is_empty()
            && executor.prefers_pieces()
            && output.shape() == self.output.shape()
        {
            return self.pieces.iter().try_for_each(|piece| piece.lower(inputs, output, executor));
        }
        let space = self.space(inputs, output);
        let is_plain = self.inputs.len() == 1 && self.guards.is_empty();
        match *self.recipe(false).stages {
            [Stage { action: Action::Take, dtype, supply: Supply::Input(0), .. }] if is_plain => {
                executor.copy(&space.copy(dtype.size()))
            }
            [
                Stage { action: Action::Take, dtype, supply: Supply::Input(0), .. },
                Stage { action: Action::Convert(conversion, to), .. },
            ] if is_plain => executor.convert(&Map::of(&space, dtype, to), conversion),
            _ => {
                let recipe = self.recipe(executor.prefers_tables());
                executor.pass(&Pass { space, recipe, entry_step: 1 })
            }
        }
    }

    /// It has no definition of its own. The pipeline's reference runs its steps one by one.
    fn reference(&self, inputs: &[View], output: &mut Cells) -> Result<Outcome, Error> {
        self.run_views(inputs, output.view_mut())
    }
}
