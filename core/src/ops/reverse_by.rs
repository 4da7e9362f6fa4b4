use super::prelude::*;
use super::reverse::{flipped, reversed_at};
use crate::plan::{Copy, FETCH_LIMIT};

const MAX_AXES: usize = FETCH_LIMIT / 4;

operator! {
    /// [`Reverse`](crate::Reverse), with the axes in a tensor whose contents may change between runs.
    ///
    /// The inputs are the data, then the axes. A run fails if an axis is out of range. On a GPU each
    /// run waits for earlier work, to read the axes.
    pub struct ReverseBy(2 => 1) { order: AxisOrder }
}

impl ReverseBy {
    /// `axes` describes a 1-D u32 or i32 tensor of at most 32 entries.
    pub fn new(input: &TensorInfo, axes: &TensorInfo) -> Result<Self> {
        Self::with_axis_order(input, axes, AxisOrder::OutermostFirst)
    }

    /// Like [`new`](Self::new), with axes numbered in `order`.
    pub fn with_axis_order(
        input: &TensorInfo,
        axes: &TensorInfo,
        order: AxisOrder,
    ) -> Result<Self> {
        let is_axis_type = matches!(axes.dtype(), DType::U32 | DType::I32);
        check::supported(Operand::Axes, axes.dtype(), is_axis_type, "u32 or i32")?;
        check::rank(Operand::Axes, axes.rank(), 1)?;
        if axes.len() > MAX_AXES {
            return Err(Error::TooManyAxes { len: axes.len(), limit: MAX_AXES });
        }
        Self::of([input, axes], [input], order)
    }

    /// Runs on the CPU, on buffers laid out as configured.
    pub fn run<T: Element, A: Element>(&self, input: &[T], axes: &[A], output: &mut [T]) -> Result {
        let inputs = [View::new(&self.inputs[0], input), View::new(&self.inputs[1], axes)];
        run::views::<T, T>(self, &inputs, output).map(drop)
    }
}

impl Rule for ReverseBy {
    fn operand(&self, input: usize) -> Operand {
        if input == 0 { Operand::Input(0) } else { Operand::Axes }
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        let (input, axes) = (run.input(0), run.input(1));
        let mut words = [0u32; MAX_AXES];
        let words = &mut words[..axes.len()];
        let plan = Copy::new(&axes.dense_like(axes.shape())?, 1, axes);
        executor.fetch(&plan, bytemuck::cast_slice_mut(words))?;
        let signed = axes.dtype().is_signed();
        let axes =
            words.iter().map(|&word| if signed { (word as i32).into() } else { word.into() });
        let axes = self.order.resolve_all(axes, input.rank())?;
        executor.copy(&Copy::new(run.output(), 0, &flipped(input, &axes)))
    }

    fn reference(&self, inputs: &[View], outputs: &mut [ViewMut]) -> Result<usize> {
        let axes = (0..inputs[1].info.len()).map(|i| inputs[1].index_at(&[i]));
        let axes = self.order.resolve_all(axes, inputs[0].info.rank())?;
        outputs[0].set_each(|at, bytes| bytes.copy_from_slice(reversed_at(&inputs[0], &axes, at)));
        Ok(0)
    }
}
