use super::prelude::*;
use crate::axis::distinct;
use crate::plan::{Loops, Origin};

operator! {
    /// Reorders the axes: NCHW to NHWC is the permutation `[0, 2, 3, 1]`, and back is `[0, 3, 1, 2]`.
    ///
    /// ```
    /// # use clops_core::{DType, TensorInfo, Transpose};
    /// let pixels = TensorInfo::new(DType::U8, &[2, 3])?;
    /// let mut planes = [0u8; 6];
    /// Transpose::new(&pixels, &[1, 0])?.run(&[1, 2, 3, 4, 5, 6], &mut planes)?;
    /// assert_eq!(planes, [1, 4, 2, 5, 3, 6]);
    /// # Ok::<(), clops_core::Error>(())
    /// ```
    pub struct Transpose(1 => 1) { permutation: PerAxis<usize> }
}

impl Transpose {
    /// Axis `i` of the output is axis `permutation[i]` of the input. Each axis must be named once.
    pub fn new(input: &TensorInfo, permutation: &[i32]) -> Result<Self> {
        check::one_per_axis(permutation.len(), input.rank())?;
        Self::of([input], [input], distinct(permutation.iter().copied(), input.rank())?)
    }

    run_on_slices!(<T> T => T);
}

impl Rule for Transpose {
    fn shape(&self, inputs: &dyn Infos, _: usize) -> Result<Shape> {
        Ok(self.permutation.iter().map(|&axis| inputs.info(0).shape()[axis]).collect())
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        let mut loops = Loops::new(run.output(), run.input(0));
        for (to, &from) in self.permutation.iter().enumerate() {
            loops.repeat(run.output().shape()[to], (to, 1), (from, 1));
        }
        loops.copy(executor)
    }

    fn fusion(&self) -> Fusion {
        let moved_to =
            |axis| self.permutation.iter().position(|&from| from == axis).unwrap_or(axis);
        Fusion::view((0..self.permutation.len()).map(|axis| Origin::new(0, 1, moved_to(axis))))
    }

    fn element(&self, inputs: &[View], mut position: Position, bytes: &mut [u8]) {
        self.permutation.iter().zip(position).for_each(|(&from, index)| position[from] = index);
        bytes.copy_from_slice(inputs[0].at(&position));
    }
}
