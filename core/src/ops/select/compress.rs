use super::results::*;
use crate::cpu;
use crate::ops::prelude::*;
use crate::plan::{Compaction, Counted, Kept, Segments, Slices, Threshold};

operator! {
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
    pub struct Compress(2 => 3) { axis: usize, capacity: usize, leaves_room: bool }
}

impl Compress {
    /// The first output has `capacity` positions on the axis.
    pub fn new(data: &TensorInfo, mask: &TensorInfo, axis: i32, capacity: usize) -> Result<Self> {
        check::dtype(Operand::Mask, mask.dtype(), DType::Bool)?;
        let axis = resolve(axis, data.rank())?;
        Self::of([data, mask], [data, &count_info()?, &count_info()?], axis, capacity, false)
    }

    /// Runs on the CPU, on buffers laid out as configured.
    pub fn run<T: Element>(&self, data: &[T], mask: &[u8], output: &mut [T]) -> Result<Counts> {
        let inputs = [View::new(&self.inputs[0], data), View::new(&self.inputs[1], mask)];
        let kept = ViewMut::new(self.output(), output).untyped();
        counting(|[a, b]| run::configured::<u8, T, _>(self, &&inputs[..], [kept, a, b], &mut []))
    }
}

impl Rule for Compress {
    fn operand(&self, input: usize) -> Operand {
        if input == 0 { Operand::Data } else { Operand::Mask }
    }

    fn shape(&self, inputs: &dyn Infos, output: usize) -> Result<Shape> {
        let mut shape = per_axis(inputs.info(0).shape())?;
        let len = core::mem::replace(&mut shape[self.axis], self.capacity);
        check::shape(Operand::Mask, inputs.info(1).shape(), &[len])?;
        check::positions(len.max(self.capacity), MOST_COUNTED)?;
        Ok(if output == 0 { shape } else { Shape::new() })
    }

    fn counted(&self) -> Option<Counted> {
        Some(Counted { count: 1, axis: self.axis })
    }

    fn leave_room(&mut self) {
        self.leaves_room = true;
    }

    fn threshold(&self) -> Option<Threshold> {
        let least = Threshold::TRUE;
        Some(Threshold { axes: [self.axis, 0], input: 1, scores: None, least, positions: None })
    }

    fn scan_words(&self, scans: usize) -> usize {
        cpu::compaction_scan_len(scans, self.inputs[1].len())
    }

    fn weight(&self, run: Run) -> usize {
        run.input(1).len()
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        let slices = Slices { data: run.input(0), output: run.outputs[0], axis: self.axis };
        executor.compact(&Compaction {
            mask: Segments::new(1, run.input(1), &[0], &[]),
            zero: 0,
            kept: Kept::Slices(slices),
            counts: count_offsets(run),
            leaves_room: self.leaves_room,
        })
    }

    fn reference(&self, inputs: &[View], outputs: &mut [ViewMut]) -> Result<usize> {
        let (data, mask, axis) = (inputs[0], inputs[1], self.axis);
        outputs[0].set_each(|_, element| element.fill(data.info.zero_byte()));
        let (mut slice, mut found) = (data.info.clone(), 0);
        slice.select(axis, 0, 1, 1);
        for number in (0..mask.info.len()).filter(|&it| mask.at(&[it])[0] != 0) {
            if found < self.capacity {
                for_each_position(slice.shape(), |at| {
                    let element = outputs[0].at(&moved_to(at, axis, found));
                    element.copy_from_slice(data.at(&moved_to(at, axis, number)));
                });
            }
            found += 1;
        }
        put_counts(outputs, found.min(self.capacity), found.saturating_sub(self.capacity));
        Ok(0)
    }
}
