use super::results::{MOST_COUNTED, count_info, count_offsets, index_list, put_counts};
use crate::axis::AxisSet;
use crate::error::Result;
use crate::plan::{Compaction, Fibers, Infos, Kept, List, Selecting};
use crate::reference::{Cells, for_each_position};
use crate::selector::{Descriptors, SelectorRule, run_configured};
use crate::{Counts, DType, Element, Selector, TensorInfo, View, ViewMut, check};

/// Lists where the elements lie that are not zero, in row-major order.
///
/// The outputs are the tuples, their count, and the count of those that did not fit. The tuples have
/// the shape `[capacity, rank]` that [`GatherNd`](crate::GatherNd) and [`Scatter`](crate::Scatter)
/// take; ONNX's are the transpose. -0 and the zero point of a quantised type are zero, and a NaN is not.
///
/// ```
/// # use clops_core::{DType, NonZero, TensorInfo};
/// let find = NonZero::new(&TensorInfo::new(DType::U8, &[2, 2])?, 2, DType::I32)?;
/// let mut tuples = [0; 4];
/// let counts = find.run(&[0u8, 7, 1, 1], &mut tuples)?;
/// assert_eq!((tuples, counts.kept, counts.left_out), ([0, 1, 1, 0], 2, 1));
/// # Ok::<(), clops_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct NonZero {
    inputs: [TensorInfo; 1],
    outputs: Descriptors,
}

impl NonZero {
    /// `index_type` is i32 or i64.
    pub fn new(input: &TensorInfo, capacity: usize, index_type: DType) -> Result<Self> {
        check::positions(input.len(), MOST_COUNTED)?;
        let tuples = index_list(index_type, &[capacity, input.rank()])?;
        Ok(Self { inputs: [input.clone()], outputs: [tuples, count_info()?, count_info()?].into() })
    }

    /// Runs on the CPU, on buffers laid out as configured.
    pub fn run<T: Element, I: Element>(&self, input: &[T], tuples: &mut [I]) -> Result<Counts> {
        let results = [ViewMut::new(&self.outputs[0], tuples).untyped()];
        run_configured::<T, _>(self, &[View::new(&self.inputs[0], input)], results, &mut [])
    }
}

impl Selector for NonZero {}

impl SelectorRule for NonZero {
    descriptors!();

    fn infer(&self, _: &dyn Infos) -> Result<Descriptors> {
        Ok(self.outputs.clone())
    }

    fn lower<E: Selecting>(
        &self,
        inputs: &dyn Infos,
        outputs: &dyn Infos,
        executor: &mut E,
    ) -> Result<(), E::Error> {
        let input = inputs.info(0);
        executor.compact(&Compaction {
            mask: Fibers::new(0, input, AxisSet::all(input.rank()), &[]),
            zero: input.zero_byte(),
            kept: Kept::Tuples(List::of(outputs.info(0)), input.shape()),
            counts: count_offsets(outputs),
        })
    }

    fn reference(&self, inputs: &[View], outputs: &mut [Cells]) -> Result {
        let (input, capacity, mut found) = (inputs[0], outputs[0].info.shape()[0], 0);
        let zero = input.info.quant().map_or(0, |quant| quant.zero_point());
        outputs[0].mark_unused();
        for_each_position(input.info.shape(), |at| {
            if input.value_at(&at).to_f64() == f64::from(zero) {
                return;
            }
            for axis in (0..input.info.rank()).filter(|_| found < capacity) {
                outputs[0].put_index(&[found, axis], at[axis]);
            }
            found += 1;
        });
        put_counts(outputs, found.min(capacity), found.saturating_sub(capacity));
        Ok(())
    }
}
