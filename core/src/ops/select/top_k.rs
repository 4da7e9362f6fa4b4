use super::results::*;
use crate::cpu;
use crate::ops::prelude::*;
use crate::order::in_order;
use crate::plan::{Order, Ranking, Segments};

operator! {
    /// The `k` largest or smallest elements on one axis, best first. The outputs are their values and
    /// their positions.
    ///
    /// Ties go to the lower position, and -0 ties with +0. A NaN is above every number, so it comes first
    /// among the largest and last among the smallest.
    ///
    /// ```
    /// # use clops_core::{DType, Operator, TensorInfo, TopK};
    /// let top = TopK::largest(&TensorInfo::new(DType::U8, &[5])?, -1, 3, DType::I32)?;
    /// let (mut values, mut classes) = ([0u8; 3], [0; 3]);
    /// top.run(&[4, 9, 1, 4, 7], &mut values, &mut classes, &mut vec![0; top.scratch_len()])?;
    /// assert_eq!((values, classes), ([9, 7, 4], [1, 4, 0]));
    /// # Ok::<(), clops_core::Error>(())
    /// ```
    pub struct TopK(1 => 2) { axis: usize, k: usize, prefers_small: bool }
}

impl TopK {
    /// `k` is at most the axis's extent, and `index_type` any integer that holds every position.
    pub fn largest(input: &TensorInfo, axis: i32, k: usize, index_type: DType) -> Result<Self> {
        let axis = resolve(axis, input.rank())?;
        Self::of([input], [input, &TensorInfo::new(index_type, &[])?], axis, k, false)
    }

    /// Like [`largest`](Self::largest), for the smallest.
    pub fn smallest(input: &TensorInfo, axis: i32, k: usize, index_type: DType) -> Result<Self> {
        Ok(Self { prefers_small: true, ..Self::largest(input, axis, k, index_type)? })
    }

    /// Runs on the CPU, on buffers laid out as configured, with [`Operator::scratch_len`] words lent.
    pub fn run<T: Element, I: Element>(
        &self,
        input: &[T],
        values: &mut [T],
        indices: &mut [I],
        scratch: &mut [usize],
    ) -> Result {
        let values = ViewMut::new(&self.outputs[0], values).untyped();
        let outputs = [values, ViewMut::new(&self.outputs[1], indices).untyped()];
        run::configured::<T, T, _>(
            self,
            &&[View::new(&self.inputs[0], input)][..],
            outputs,
            scratch,
        )
        .map(drop)
    }
}

impl Rule for TopK {
    fn shape(&self, inputs: &dyn Infos, _: usize) -> Result<Shape> {
        let (mut shape, wanted) = (per_axis(inputs.info(0).shape())?, self.k);
        let len = core::mem::replace(&mut shape[self.axis], wanted);
        check::positions(len, MOST_COUNTED)?;
        check::holds_positions(self.outputs[1].dtype(), len)?;
        if wanted > len { Err(Error::TooFew { wanted, len }) } else { Ok(shape) }
    }

    fn scratch_words(&self) -> usize {
        cpu::ranking_scratch_len(self.k, self.inputs[0].shape()[self.axis])
    }

    fn scan_words(&self, scans: usize) -> usize {
        let len = self.inputs[0].shape()[self.axis];
        cpu::ranking_scan_len(scans, [self.inputs[0].len() / len.max(1), len, self.k])
    }

    fn weight(&self, run: Run) -> usize {
        // The last share ranks all that the others keep.
        bytes_of(run.input(0)).saturating_sub(4 * bytes_of(run.output()))
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        let (&Self { k, prefers_small, .. }, index_type) = (self, run.outputs[1].dtype());
        if run.output().is_empty() {
            return Ok(());
        }
        let segments = Segments::new(0, run.input(0), &[self.axis], run.outputs).in_memory_order();
        let order = Order { prefers_small, prefers_nan: !prefers_small, is_total: false };
        executor.top_k(&Ranking { segments, order, k, index_type })
    }

    fn reference(&self, inputs: &[View], outputs: &mut [ViewMut]) -> Result<usize> {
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
        Ok(0)
    }
}
