use super::movement::Movement;
use crate::axis::distinct;
use crate::error::Result;
use crate::info::PerAxis;
use crate::plan::{Executor, Fusion, Loops, Origin};
use crate::reference::Position;
use crate::{TensorInfo, check};

movement! {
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
    Transpose(Permutation)
}

impl Transpose {
    /// Axis `i` of the output is axis `permutation[i]` of the input. Each axis must be named once.
    pub fn new(input: &TensorInfo, permutation: &[i32]) -> Result<Self> {
        check::one_per_axis(permutation.len(), input.rank())?;
        Self::of(input, Permutation(distinct(permutation.iter().copied(), input.rank())?))
    }
}

#[derive(Clone, Debug)]
struct Permutation(PerAxis<usize>);

impl Movement for Permutation {
    fn shape(&self, input: &[usize]) -> Result<PerAxis<usize>> {
        Ok(self.0.iter().map(|&axis| input[axis]).collect())
    }

    fn plan<E: Executor>(
        &self,
        input: &TensorInfo,
        output: &TensorInfo,
        executor: &mut E,
    ) -> Result<(), E::Error> {
        let mut loops = Loops::new(output, input);
        for (to, &from) in self.0.iter().enumerate() {
            loops.repeat(input.shape()[from], (to, 1), (from, 1));
        }
        loops.copy(executor)
    }

    fn fusion(&self, input: &[usize]) -> Fusion {
        let moved_to = |axis| self.0.iter().position(|&from| from == axis).unwrap_or(axis);
        Fusion::view((0..input.len()).map(|axis| Origin::new(0, 1, moved_to(axis))))
    }

    fn origin(&self, _: &[usize], position: Position) -> Result<Position, [u8; 8]> {
        let mut origin = Position::default();
        self.0.iter().zip(position).for_each(|(&from, index)| origin[from] = index);
        Ok(origin)
    }
}
