use super::results::*;
use crate::cpu;
use crate::ops::prelude::*;
use crate::plan::{Compaction, Counted, Kept, List, Segments};

operator! {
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
    pub struct NonZero(1 => 3) { capacity: usize, leaves_room: bool }
}

impl NonZero {
    /// `index_type` is i32 or i64.
    pub fn new(input: &TensorInfo, capacity: usize, index_type: DType) -> Result<Self> {
        check::positions(input.len(), MOST_COUNTED)?;
        Self::of(
            [input],
            [&index_info(index_type)?, &count_info()?, &count_info()?],
            capacity,
            false,
        )
    }

    /// Runs on the CPU, on buffers laid out as configured.
    pub fn run<T: Element, I: Element>(&self, input: &[T], tuples: &mut [I]) -> Result<Counts> {
        let (inputs, tuples) =
            ([View::new(&self.inputs[0], input)], ViewMut::new(self.output(), tuples).untyped());
        counting(|[a, b]| run::configured::<T, I, _>(self, &&inputs[..], [tuples, a, b], &mut []))
    }
}

impl Rule for NonZero {
    fn shape(&self, inputs: &dyn Infos, output: usize) -> Result<Shape> {
        result_or_count(output, &[self.capacity, inputs.info(0).rank()])
    }

    fn counted(&self) -> Option<Counted> {
        Some(Counted { count: 1, axis: 0 })
    }

    fn leave_room(&mut self) {
        self.leaves_room = true;
    }

    fn scan_words(&self, scans: usize) -> usize {
        cpu::compaction_scan_len(scans, self.inputs[0].len())
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        let input = run.input(0);
        executor.compact(&Compaction {
            mask: Segments::new(0, input, &(0..input.rank()).collect::<PerAxis<_>>(), &[]),
            zero: input.zero_byte(),
            kept: Kept::Tuples(List::of(run.outputs[0]), input.shape()),
            counts: count_offsets(run),
            leaves_room: self.leaves_room,
        })
    }

    fn reference(&self, inputs: &[View], outputs: &mut [ViewMut]) -> Result<usize> {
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
        Ok(0)
    }
}
