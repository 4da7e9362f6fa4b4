use super::prelude::*;
use crate::Storage;
use crate::plan::{Copy, Origin};

operator! {
    /// Reverses the order of the elements on some axes: mirrors a frame, or swaps RGB to BGR.
    ///
    /// Negative axes count from the other end, a repeated axis flips once, and no axis is a copy.
    /// [`ReverseBy`](crate::ReverseBy) reads the axes from a tensor instead.
    pub struct Reverse(1 => 1) { axes: PerAxis<usize> }
}

impl Reverse {
    /// Fails if an axis is out of range.
    pub fn new(input: &TensorInfo, axes: &[i32]) -> Result<Self> {
        Self::with_axis_order(input, axes, AxisOrder::OutermostFirst)
    }

    /// Like [`new`](Self::new), with axes numbered in `order`.
    pub fn with_axis_order(input: &TensorInfo, axes: &[i32], order: AxisOrder) -> Result<Self> {
        let axes = order.resolve_all(axes.iter().map(|&axis| axis.into()), input.rank())?;
        Self::of([input], [input], axes)
    }

    run_on_slices!(<T> T => T);

    /// Runs on the CPU, on one buffer laid out as the input.
    pub fn run_in_place<T: Element>(&self, data: &mut [T]) -> Result {
        self.run_view_in_place(ViewMut::new(&self.inputs[0], data))
    }

    /// Runs in place on a view that [`run_views`](Operator::run_views) would accept.
    pub fn run_view_in_place<T: Storage>(&self, data: ViewMut<T>) -> Result {
        run::in_place(self, data, |cpu, info| {
            if cpu.mirror(|| Copy::new(info, 0, &flipped(info, &self.axes))) {
                return Ok(());
            }
            // Swapping the halves of one axis leaves only its middle slice, if it has one.
            let mut rest = info.clone();
            for axis in (0..info.rank()).filter(|axis| self.axes.contains(axis)) {
                let extent = info.shape()[axis];
                let (mut front, mut back) = (rest.clone(), flipped(&rest, &self.axes));
                front.select(axis, 0, extent / 2, 1);
                back.select(axis, 0, extent / 2, 1);
                cpu.swap(&Copy::new(&front, 0, &back).nest);
                rest.select(axis, extent / 2, extent % 2, 1);
            }
            Ok(())
        })
    }
}

/// The view of `input` that reads it reversed.
pub(super) fn flipped(input: &TensorInfo, axes: &[usize]) -> TensorInfo {
    let mut view = input.clone();
    axes.iter().for_each(|&axis| view.run_backwards(axis));
    view
}

/// For the references.
pub(super) fn reversed_at<'a>(input: &'a View, axes: &[usize], mut position: Position) -> &'a [u8] {
    axes.iter().for_each(|&axis| position[axis] = input.info.shape()[axis] - 1 - position[axis]);
    input.at(&position)
}

impl Rule for Reverse {
    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        executor.copy(&Copy::new(run.output(), 0, &flipped(run.input(0), &self.axes)))
    }

    fn fusion(&self) -> Fusion {
        Fusion::view(self.output().shape().iter().enumerate().map(|(axis, &extent)| {
            match self.axes.contains(&axis) {
                true => Origin::new(extent as i64 - 1, -1, axis),
                false => Origin::new(0, 1, axis),
            }
        }))
    }

    fn element(&self, inputs: &[View], position: Position, bytes: &mut [u8]) {
        bytes.copy_from_slice(reversed_at(&inputs[0], &self.axes, position));
    }
}
