use super::elementwise::{broadcast_at, broadcast_shape};
use super::prelude::*;
use crate::plan::{Loops, Origin};

operator! {
    /// Repeats a tensor along its axes of extent 1, and along new outer axes (ONNX's Expand).
    pub struct Broadcast(1 => 1) { target: Shape }
}

impl Broadcast {
    /// The two shapes are lined up at their ends. Where they differ, one extent must be 1, and the
    /// output takes the other.
    pub fn new(input: &TensorInfo, shape: &[usize]) -> Result<Self> {
        Self::of([input], [input], per_axis(shape)?)
    }

    run_on_slices!(<T> T => T);
}

impl Rule for Broadcast {
    fn shape(&self, inputs: &dyn Infos, _: usize) -> Result<Shape> {
        broadcast_shape([&self.target, inputs.info(0).shape()].into_iter())
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        let (input, output) = (run.input(0), run.output());
        let mut loops = Loops::new(output, input);
        for (axis, &extent) in output.shape().iter().enumerate() {
            let own = (axis + input.rank())
                .checked_sub(output.rank())
                .filter(|&own| input.shape()[own] != 1);
            loops.repeat(extent, (axis, 1), own.map_or((0, 0), |own| (own, 1)));
        }
        loops.copy(executor)
    }

    fn fusion(&self) -> Fusion {
        let (input, output) = (self.inputs[0].shape(), self.output().shape());
        let along = input.iter().zip(output.len() - input.len()..);
        Fusion::view(
            along.map(|(&extent, axis)| Origin::new(0, (extent == output[axis]).into(), axis)),
        )
    }

    fn element(&self, inputs: &[View], position: Position, bytes: &mut [u8]) {
        bytes.copy_from_slice(broadcast_at(&inputs[0], &position, self.output().rank()));
    }
}
