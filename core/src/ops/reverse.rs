use crate::axis::AxisSet;
use crate::error::{Operand, Result};
use crate::operator::Rule;
use crate::plan::{Copy, Executor, Fusion, Infos, Origin};
use crate::reference::Cells;
use crate::{AxisOrder, Element, Operator, Outcome, Storage, TensorInfo, View, ViewMut};
use crate::{check, cpu};

/// Reverses the order of the elements on some axes: mirrors a frame, or swaps RGB to BGR.
///
/// Negative axes count from the other end, a repeated axis flips once, and no axis is a copy.
/// [`ReverseBy`](crate::ReverseBy) reads the axes from a tensor instead.
#[derive(Clone, Debug)]
pub struct Reverse {
    input: [TensorInfo; 1],
    output: TensorInfo,
    axes: AxisSet,
}

impl Reverse {
    /// Fails if an axis is out of range.
    pub fn new(input: &TensorInfo, axes: &[i32]) -> Result<Self> {
        Self::with_axis_order(input, axes, AxisOrder::OutermostFirst)
    }

    /// Like [`new`](Self::new), with axes numbered in `order`.
    pub fn with_axis_order(input: &TensorInfo, axes: &[i32], order: AxisOrder) -> Result<Self> {
        let axes = AxisSet::resolve(axes.iter().map(|&axis| axis.into()), order, input.rank())?;
        Ok(Self { input: [input.clone()], output: input.dense_like(input.shape())?, axes })
    }

    /// Runs on the CPU, on buffers laid out as configured.
    pub fn run<T: Element>(&self, input: &[T], output: &mut [T]) -> Result {
        cpu::run_slices(self, &[input], output)
    }

    /// Runs on the CPU, on one buffer laid out as the input.
    pub fn run_in_place<T: Element>(&self, data: &mut [T]) -> Result {
        self.run_view_in_place(ViewMut::new(&self.input[0], data))
    }

    /// Runs in place on a view that [`run_views`](Operator::run_views) would accept.
    pub fn run_view_in_place<T: Storage>(&self, data: ViewMut<T>) -> Result {
        cpu::in_place(self, data, |cpu, info| {
            if cpu.mirror(|| Copy::new(info, 0, &flipped(info, self.axes))) {
                return Ok(());
            }
            // Swapping the halves of one axis leaves only its middle slice, if it has one.
            let mut rest = info.clone();
            for axis in (0..info.rank()).filter(|&axis| self.axes.contains(axis)) {
                let extent = info.shape()[axis];
                let (mut front, mut back) = (rest.clone(), flipped(&rest, self.axes));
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
pub(super) fn flipped(input: &TensorInfo, axes: AxisSet) -> TensorInfo {
    let mut view = input.clone();
    (0..input.rank()).filter(|&axis| axes.contains(axis)).for_each(|axis| view.run_backwards(axis));
    view
}

pub(super) fn reference(input: &View, axes: AxisSet, output: &mut Cells) {
    output.set_each(|mut position, cell| {
        for (axis, &extent) in input.info.shape().iter().enumerate() {
            if axes.contains(axis) {
                position[axis] = extent - 1 - position[axis];
            }
        }
        cell.copy_from_slice(input.at(&position));
    });
}

impl Operator for Reverse {}

impl Rule for Reverse {
    configured!(input);

    fn check(&self, inputs: &dyn Infos, output: &TensorInfo) -> Result {
        check::alike(Operand::Output, output, inputs.info(0))
    }

    fn lower<E: Executor>(
        &self,
        inputs: &dyn Infos,
        output: &TensorInfo,
        executor: &mut E,
    ) -> Result<(), E::Error> {
        executor.copy(&Copy::new(output, 0, &flipped(inputs.info(0), self.axes)))
    }

    fn fusion(&self) -> Fusion {
        Fusion::view(self.output.shape().iter().enumerate().map(|(axis, &extent)| {
            match self.axes.contains(axis) {
                true => Origin::new(extent as i64 - 1, -1, axis),
                false => Origin::new(0, 1, axis),
            }
        }))
    }

    fn reference(&self, inputs: &[View], output: &mut Cells) -> Result<Outcome> {
        reference(&inputs[0], self.axes, output);
        Ok(Outcome::default())
    }
}
