use super::folded::{Folded, extreme, extreme_order};
use super::prelude::*;
use crate::plan::Fold;

operator! {
    /// Argmax and argmin: where the largest or the smallest element lies on an axis.
    ///
    /// Ties go to the lower position, and -0 ties with +0. A NaN wins, as in NumPy. Quantised elements
    /// are compared as they are stored. On several axes, positions count in row-major order.
    ///
    /// ```
    /// # use clops_core::{ArgReduce, DType, TensorInfo};
    /// let logits = TensorInfo::new(DType::I8, &[3, 2])?; // classes, pixels
    /// let mut class_map = [0u8; 2];
    /// ArgReduce::max(&logits, &[0], DType::U8)?.run(&[1i8, 5, 7, 5, 7, -9], &mut class_map)?;
    /// assert_eq!(class_map, [1, 0]);
    /// # Ok::<(), clops_core::Error>(())
    /// ```
    pub struct ArgReduce(1 => 1) { folded: Folded, prefers_small: bool, takes_last: bool }
}

impl ArgReduce {
    /// The output lacks `axes`. Its type is `index_type`: any integer that holds every position.
    pub fn max(input: &TensorInfo, axes: &[i32], index_type: DType) -> Result<Self> {
        let output = TensorInfo::new(index_type, &[])?;
        Self::of([input], [&output], Folded::new(input, axes)?, false, false)
    }

    /// Like [`max`](Self::max), for the smallest.
    pub fn min(input: &TensorInfo, axes: &[i32], index_type: DType) -> Result<Self> {
        Ok(Self { prefers_small: true, ..Self::max(input, axes, index_type)? })
    }

    /// Gives ties to the higher position, as ONNX's `select_last_index` does.
    #[must_use]
    pub fn last_of_ties(self) -> Self {
        Self { takes_last: true, ..self }
    }

    /// See [`Reduce::keep_axes`](crate::Reduce::keep_axes).
    pub fn keep_axes(mut self) -> Result<Self> {
        self.folded.keeps_axes = true;
        self.inferred()
    }

    /// See [`Reduce::first`](crate::Reduce::first).
    pub fn first(mut self, len: usize) -> Result<Self> {
        self.folded.first = Some(len);
        self.inferred()
    }

    /// Whether it keeps `axis`, if it is a plain argmax on that alone.
    pub(super) fn finds_first_greatest_on(&self, axis: usize) -> Option<bool> {
        let is_plain = !self.prefers_small && !self.takes_last && self.folded.first.is_none();
        (is_plain && self.folded.axes == [axis]).then_some(self.folded.keeps_axes)
    }

    run_on_slices!(<T, I> T => I);
}

impl Rule for ArgReduce {
    fn shape(&self, inputs: &dyn Infos, _: usize) -> Result<Shape> {
        let len = self.folded.len(inputs.info(0))?;
        check::holds_positions(self.output().dtype(), len)?;
        if len == 0 {
            Err(Error::TooFew { wanted: 1, len })
        } else {
            Ok(self.folded.shape(inputs.info(0)))
        }
    }

    fn kept_axis(&self, axis: usize) -> Option<usize> {
        self.folded.kept_axis(axis)
    }

    fn weight(&self, run: Run) -> usize {
        bytes_of(run.input(0))
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        let (order, index_type) = (extreme_order(self.prefers_small), Some(run.output().dtype()));
        let fold = Fold::Extreme { order, takes_last: self.takes_last, index_type };
        executor.fold(&self.folded.segments(run.input(0), run.output()), fold)
    }

    fn element(&self, inputs: &[View], at: Position, bytes: &mut [u8]) {
        let (input, len) = (inputs[0], self.folded.len(inputs[0].info).unwrap_or(0));
        let positions = (0..len).map(|it| if self.takes_last { len - 1 - it } else { it });
        let value = |number| input.value_at(&self.folded.position(input.info, &at, number));
        let best = extreme(positions, value, self.prefers_small).unwrap_or(0);
        Value::Integer(best as i128).store(self.output().dtype(), bytes);
    }
}
