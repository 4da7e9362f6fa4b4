use super::prelude::*;
use crate::exponential::soft_arg_max;
use crate::plan::{Fold, MOST_BINS, Segments};

operator! {
    /// The mean position on the last axis, weighted by its softmax. Decoders turn a distance's bins into a number with it.
    ///
    /// It is `sum(power * position) / sum(power)`, where each power is `exp(x - max)`. Both sums go in order.
    pub struct SoftArgMax(1 => 1) {}
}

impl SoftArgMax {
    /// The input is f32, with 1 to 64 positions on its last axis. The output lacks that axis.
    pub fn new(input: &TensorInfo) -> Result<Self> {
        check::dtype(Operand::Input(0), input.dtype(), DType::F32)?;
        Self::of([input], [input])
    }
}

impl Rule for SoftArgMax {
    fn shape(&self, inputs: &dyn Infos, _: usize) -> Result<Shape> {
        let shape = inputs.info(0).shape();
        let last = resolve(-1, shape.len())?;
        check::shape(Operand::Input(0), &shape[last..], &[shape[last].clamp(1, MOST_BINS)])?;
        per_axis(&shape[..last])
    }

    fn kept_axis(&self, axis: usize) -> Option<usize> {
        (axis < self.outputs[0].rank()).then_some(axis)
    }

    fn weight(&self, run: Run) -> usize {
        bytes_of(run.input(0))
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        let segments = Segments::new(0, run.input(0), &[run.output().rank()], run.outputs);
        executor.fold(&segments.in_memory_order(), Fold::SoftArgMax)
    }

    fn element(&self, inputs: &[View], at: Position, bytes: &mut [u8]) {
        let (input, last) = (inputs[0], self.outputs[0].rank());
        let bins = (0..input.info.shape()[last]).map(|it| input.value_at(&moved_to(at, last, it)));
        bytes.copy_from_slice(&soft_arg_max(bins.map(Value::to_f32)).to_ne_bytes());
    }
}
