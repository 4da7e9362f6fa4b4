use super::elementwise::{broadcast_at, broadcast_shape};
use super::prelude::*;
use crate::plan::{Copy, Origin};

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
        executor.copy(&Copy::new(
            run.output(),
            0,
            &run.input(0).broadcast_to(run.output().shape())?,
        ))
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
