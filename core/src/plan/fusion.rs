//! What an operator tells a pipeline, so that it can share a pass with its neighbours.

use super::{
    Action, Executor, FORMULA_STAGES, INDUCTIONS, Infos, Level, Pass, Recipe, Space, Stage, Supply,
};
use crate::error::Result;
use crate::info::PerAxis;
use crate::{DType, TensorInfo};
use core::ops::Range;

#[derive(Clone, Debug)]
pub enum Fusion {
    /// It runs by itself.
    Alone,
    /// It reads what its output held before.
    InPlace,
    Formula(Formula),
    /// Each element comes from the one input. Where it would lie outside, it is the border.
    View {
        axes: PerAxis<Origin>,
        border: [u8; 8],
    },
    /// The inputs lie end to end on `axis`, which they lack if it `is_new`.
    Joined {
        axis: usize,
        is_new: bool,
    },
}

/// The position on one axis of an input: `start`, and `step` more for each on an axis of the output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    pub start: i64,
    pub step: i64,
    pub axis: usize,
    /// The positions that are read, if there is a border.
    pub inside: Option<Range<usize>>,
}

impl Origin {
    pub fn new(start: i64, step: i64, axis: usize) -> Self {
        Self { start, step, axis, inside: None }
    }
}

impl Fusion {
    pub(crate) fn view(axes: impl Iterator<Item = Origin>) -> Self {
        Self::View { axes: axes.collect(), border: [0; 8] }
    }
}

/// How the inputs after the first line up with the output. The first is broadcast.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Others {
    Broadcast,
    /// They are scales and zero points, whose one axis lies along this one.
    Along(usize),
    Table,
}

/// The stages that compute one element of an operator.
#[derive(Clone, Debug)]
pub struct Formula {
    pub stages: heapless::Vec<Stage, FORMULA_STAGES, u8>,
    pub others: Others,
    /// The type of the running value.
    dtype: DType,
}

impl Formula {
    /// Starts from an input.
    pub(crate) fn of(input: u8, dtype: DType) -> Self {
        Self { stages: heapless::Vec::new(), others: Others::Broadcast, dtype }.take(input, dtype)
    }

    pub(crate) fn take(self, input: u8, dtype: DType) -> Self {
        self.with(Action::Take, dtype, Supply::Input(input))
    }

    pub(crate) fn with(mut self, action: Action, dtype: DType, supply: Supply) -> Self {
        let stage = Stage::new(action, dtype, supply);
        self.dtype = stage.result().unwrap_or(self.dtype);
        // Never full: no operator has as many.
        let _ = self.stages.push(stage);
        self
    }

    /// Adds a stage whose supply has the type of the running value.
    pub(crate) fn then(self, action: Action, supply: Supply) -> Self {
        let dtype = self.dtype;
        self.with(action, dtype, supply)
    }

    pub(crate) fn cast(self, to: DType) -> Self {
        if self.dtype == to {
            return self;
        }
        self.then(Action::Convert(super::Conversion::Cast, to), Supply::Nothing)
    }

    /// The axis of an output of `rank` that `axis` of an input lies along, unless it repeats.
    pub fn axis_of(
        &self,
        input: usize,
        shape: &[usize],
        axis: usize,
        rank: usize,
    ) -> Option<usize> {
        match self.others {
            _ if shape[axis] == 1 => None,
            Others::Along(along) if input > 0 => Some(along),
            Others::Table if input > 0 => None,
            _ => Some(axis + rank - shape.len()),
        }
    }

    pub(crate) fn lower(
        &self,
        inputs: &dyn Infos,
        output: &TensorInfo,
        executor: &mut (impl Executor + ?Sized),
    ) -> Result {
        if let Others::Along(_) = self.others {
            executor.check_scales(1, inputs.info(1))?;
        }
        let mut pass = Pass {
            space: Space::default(),
            recipe: Recipe::plain(&self.stages, inputs.count(), output.dtype()),
            entry_step: if self.others == Others::Table {
                inputs.info(1).strides()[0] as i64
            } else {
                0
            },
        };
        let space = &mut pass.space;
        space.start[0] = output.offset() as i64;
        for (&extent, &stride) in output.shape().iter().zip(output.strides()) {
            let mut steps = [0; INDUCTIONS];
            steps[0] = stride as i64;
            space.levels.extend([Level { extent, steps }]);
        }
        for input in 0..inputs.count() {
            let info = inputs.info(input);
            space.start[input + 1] = info.offset() as i64;
            for (axis, &stride) in info.strides().iter().enumerate() {
                if let Some(along) = self.axis_of(input, info.shape(), axis, output.rank()) {
                    space.levels[along].steps[input + 1] = stride as i64;
                }
            }
        }
        space.simplify();
        executor.pass(&pass)
    }
}
