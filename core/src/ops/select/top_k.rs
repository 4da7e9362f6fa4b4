use super::results::MOST_COUNTED;
use crate::axis::AxisSet;
use crate::conversion::Value;
use crate::error::{Error, Result};
use crate::order::in_order;
use crate::plan::{Fibers, Infos, Order, Ranking, Selecting};
use crate::reference::{Cells, for_each_position, moved_to};
use crate::selector::{Descriptors, SelectorRule, run_configured};
use crate::{AxisOrder, DType, Element, Selector, TensorInfo, View, ViewMut, check, cpu};

/// The `k` largest or smallest elements on one axis, best first. The outputs are their values and
/// their positions.
///
/// Ties go to the lower position, and -0 ties with +0. A NaN is above every number, so it comes first
/// among the largest and last among the smallest.
///
/// ```
/// # use clops_core::{DType, Selector, TensorInfo, TopK};
/// let top = TopK::largest(&TensorInfo::new(DType::U8, &[5])?, -1, 3, DType::I32)?;
/// let (mut values, mut classes) = ([0u8; 3], [0; 3]);
/// top.run(&[4, 9, 1, 4, 7], &mut values, &mut classes, &mut vec![0; top.scratch_len()])?;
/// assert_eq!((values, classes), ([9, 7, 4], [1, 4, 0]));
/// # Ok::<(), clops_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct TopK {
    inputs: [TensorInfo; 1],
    outputs: Descriptors,
    axis: usize,
    k: usize,
    index_type: DType,
    prefers_small: bool,
}

impl TopK {
    /// `k` is at most the axis's extent, and `index_type` any integer that holds every position.
    pub fn largest(input: &TensorInfo, axis: i32, k: usize, index_type: DType) -> Result<Self> {
        let axis = AxisOrder::OutermostFirst.resolve(axis.into(), input.rank())?;
        let (inputs, outputs) = ([input.clone()], Descriptors::new());
        let op = Self { inputs, outputs, axis, k, index_type, prefers_small: false };
        Ok(Self { outputs: op.infer(&op.inputs())?, ..op })
    }

    /// Like [`largest`](Self::largest), for the smallest.
    pub fn smallest(input: &TensorInfo, axis: i32, k: usize, index_type: DType) -> Result<Self> {
        Ok(Self { prefers_small: true, ..Self::largest(input, axis, k, index_type)? })
    }

    /// Runs on the CPU, on buffers laid out as configured, with [`Selector::scratch_len`] words lent.
    pub fn run<T: Element, I: Element>(
        &self,
        input: &[T],
        values: &mut [T],
        indices: &mut [I],
        scratch: &mut [usize],
    ) -> Result {
        let results = [
            ViewMut::new(&self.outputs[0], values).untyped(),
            ViewMut::new(&self.outputs[1], indices).untyped(),
        ];
        run_configured::<T, _>(self, &[View::new(&self.inputs[0], input)], results, scratch)?;
        Ok(())
    }
}

impl Selector for TopK {
    fn scratch_len(&self) -> usize {
        cpu::ranking_scratch_len(self.k, self.inputs[0].shape()[self.axis])
    }
}

impl SelectorRule for TopK {
    descriptors!();

    fn infer(&self, inputs: &dyn Infos) -> Result<Descriptors> {
        let (input, wanted) = (inputs.info(0), self.k);
        let len = input.shape()[self.axis];
        check::positions(len, MOST_COUNTED)?;
        check::holds_positions(self.index_type, len)?;
        if wanted > len {
            return Err(Error::TooFew { wanted, len });
        }
        let best = input.narrow(self.axis, 0, wanted)?;
        Ok([best.dense_like(best.shape())?, TensorInfo::new(self.index_type, best.shape())?].into())
    }

    fn lower<E: Selecting>(
        &self,
        inputs: &dyn Infos,
        outputs: &dyn Infos,
        executor: &mut E,
    ) -> Result<(), E::Error> {
        let (&Self { k, index_type, prefers_small, .. }, values) = (self, outputs.info(0));
        if values.is_empty() {
            return Ok(());
        }
        let axes = AxisSet::of(&[self.axis]);
        let fibers =
            Fibers::new(0, inputs.info(0), axes, &[values, outputs.info(1)]).in_memory_order();
        let order = Order { prefers_small, prefers_nan: !prefers_small };
        executor.top_k(&Ranking { fibers, order, k, index_type })
    }

    fn reference(&self, inputs: &[View], outputs: &mut [Cells]) -> Result {
        let (input, axis) = (inputs[0], self.axis);
        let mut starts = outputs[0].info.clone();
        starts.select(axis, 0, self.k.min(1), 1);
        for_each_position(starts.shape(), |start| {
            let value = |number| Some(input.value_at(&moved_to(start, axis, number)));
            let order = |a: Value, b| if self.prefers_small { a.compare(b) } else { b.compare(a) };
            for (place, best) in (0..self.k).zip(in_order(input.info.shape()[axis], value, order)) {
                let at = moved_to(start, axis, place);
                outputs[0].at(&at).copy_from_slice(input.at(&moved_to(start, axis, best)));
                outputs[1].put_index(&at, best);
            }
        });
        Ok(())
    }
}
