use super::movement::Movement;
use crate::TensorInfo;
use crate::error::{Error, Result};
use crate::info::{PerAxis, per_axis};
use crate::plan::{Executor, Fusion, Loops, Origin};
use crate::reference::{Position, joined};

movement! {
    /// Repeats a tensor along its axes of extent 1, and along new outer axes (ONNX's Expand).
    Broadcast(Target)
}

impl Broadcast {
    /// The two shapes are lined up at their ends. Where they differ, one extent must be 1, and the
    /// output takes the other.
    pub fn new(input: &TensorInfo, shape: &[usize]) -> Result<Self> {
        let new_axes = core::iter::repeat_n(1, input.rank().saturating_sub(shape.len()));
        Self::of(input, Target(new_axes.chain(per_axis(shape)?).collect()))
    }
}

/// Has at least the input's rank.
#[derive(Clone, Debug)]
struct Target(PerAxis<usize>);

impl Movement for Target {
    fn shape(&self, input: &[usize]) -> Result<PerAxis<usize>> {
        let mut shape = self.0.clone();
        for (axis, (target, &extent)) in
            shape[self.0.len() - input.len()..].iter_mut().zip(input).enumerate()
        {
            match *target {
                1 => *target = extent,
                to if extent != 1 && extent != to => {
                    return Err(Error::Broadcast { axis, extent, to });
                }
                _ => {}
            }
        }
        Ok(shape)
    }

    fn plan<E: Executor>(
        &self,
        input: &TensorInfo,
        output: &TensorInfo,
        executor: &mut E,
    ) -> Result<(), E::Error> {
        let mut loops = Loops::new(output, input);
        for (axis, &extent) in output.shape().iter().enumerate() {
            let own = (axis + input.rank())
                .checked_sub(output.rank())
                .filter(|&own| input.shape()[own] != 1);
            loops.repeat(extent, (axis, 1), own.map_or((0, 0), |own| (own, 1)));
        }
        loops.copy(executor)
    }

    fn fusion(&self, input: &[usize]) -> Fusion {
        let along = self.0.len() - input.len()..;
        Fusion::view(
            input.iter().zip(along).map(|(&extent, axis)| {
                Origin::new(0, (extent != 1 || self.0[axis] == 1).into(), axis)
            }),
        )
    }

    fn origin(&self, input: &[usize], position: Position) -> Result<Position, [u8; 8]> {
        let mut origin = joined(&position[self.0.len() - input.len()..], &[]);
        origin.iter_mut().zip(input).for_each(|(index, extent)| *index %= extent);
        Ok(origin)
    }
}
