use super::results::{MOST_COUNTED, count_info, count_offsets, put_counts};
use crate::axis::AxisSet;
use crate::error::{Operand, Result};
use crate::plan::{Compaction, Fibers, Infos, Kept, Selecting, Slices};
use crate::reference::{Cells, for_each_position, joined, moved_to};
use crate::selector::{Descriptors, SelectorRule, run_configured};
use crate::{AxisOrder, Counts, DType, Element, Selector, TensorInfo, View, ViewMut, check};

/// Keeps the positions on one axis where a mask is true, in their order.
///
/// The inputs are the data and the mask, a bool for each position. The outputs are the kept slices,
/// their count, and the count of those that did not fit. Unused places hold zeros, or the zero point
/// of a quantised type.
///
/// ```
/// # use clops_core::{Compress, DType, TensorInfo};
/// let (points, mask) = (TensorInfo::new(DType::I16, &[3, 2])?, TensorInfo::new(DType::Bool, &[3])?);
/// let mut kept = [9i16; 6];
/// let counts = Compress::new(&points, &mask, 0, 3)?.run(&[1, 2, 3, 4, 5, 6], &[1, 0, 1], &mut kept)?;
/// assert_eq!((kept, counts.kept, counts.left_out), ([1, 2, 5, 6, 0, 0], 2, 0));
/// # Ok::<(), clops_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Compress {
    inputs: [TensorInfo; 2],
    outputs: Descriptors,
    axis: usize,
    capacity: usize,
}

impl Compress {
    /// The first output has `capacity` positions on the axis.
    pub fn new(data: &TensorInfo, mask: &TensorInfo, axis: i32, capacity: usize) -> Result<Self> {
        check::dtype(Operand::Mask, mask.dtype(), DType::Bool)?;
        let axis = AxisOrder::OutermostFirst.resolve(axis.into(), data.rank())?;
        let inputs = [data.clone(), mask.clone()];
        let op = Self { inputs, outputs: Descriptors::new(), axis, capacity };
        Ok(Self { outputs: op.infer(&op.inputs())?, ..op })
    }

    /// Runs on the CPU, on buffers laid out as configured.
    pub fn run<T: Element>(&self, data: &[T], mask: &[u8], output: &mut [T]) -> Result<Counts> {
        let inputs = [View::new(&self.inputs[0], data), View::new(&self.inputs[1], mask)];
        let results = [ViewMut::new(&self.outputs[0], output).untyped()];
        run_configured::<u8, _>(self, &inputs, results, &mut [])
    }
}

impl Selector for Compress {}

impl SelectorRule for Compress {
    descriptors!();

    fn operand(&self, input: usize) -> Operand {
        if input == 0 { Operand::Data } else { Operand::Mask }
    }

    fn infer(&self, inputs: &dyn Infos) -> Result<Descriptors> {
        let (data, axis) = (inputs.info(0), self.axis);
        let shape = data.shape();
        check::shape(Operand::Mask, inputs.info(1).shape(), &[shape[axis]])?;
        check::positions(shape[axis].max(self.capacity), MOST_COUNTED)?;
        let kept = data.dense_from(&[&shape[..axis], &[self.capacity], &shape[axis + 1..]])?;
        Ok([kept, count_info()?, count_info()?].into())
    }

    fn lower<E: Selecting>(
        &self,
        inputs: &dyn Infos,
        outputs: &dyn Infos,
        executor: &mut E,
    ) -> Result<(), E::Error> {
        let slices = Slices { data: inputs.info(0), output: outputs.info(0), axis: self.axis };
        executor.compact(&Compaction {
            mask: Fibers::new(1, inputs.info(1), AxisSet::of(&[0]), &[]),
            zero: 0,
            kept: Kept::Slices(slices),
            counts: count_offsets(outputs),
        })
    }

    fn reference(&self, inputs: &[View], outputs: &mut [Cells]) -> Result {
        let (data, mask, axis) = (inputs[0], inputs[1], self.axis);
        outputs[0].set_each(|_, cell| cell.fill(data.info.zero_byte()));
        let (mut slice, mut found) = (data.info.clone(), 0);
        slice.select(axis, 0, 1, 1);
        for number in (0..mask.info.len()).filter(|&it| mask.at(&joined(&[it], &[]))[0] != 0) {
            if found < self.capacity {
                for_each_position(slice.shape(), |at| {
                    let cell = outputs[0].at(&moved_to(at, axis, found));
                    cell.copy_from_slice(data.at(&moved_to(at, axis, number)));
                });
            }
            found += 1;
        }
        put_counts(outputs, found.min(self.capacity), found.saturating_sub(self.capacity));
        Ok(())
    }
}
