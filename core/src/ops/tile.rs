use super::movement::Movement;
use crate::error::{Error, Result};
use crate::info::{PerAxis, per_axis};
use crate::plan::{Executor, Loops};
use crate::reference::Position;
use crate::{TensorInfo, check};

movement! {
    /// Repeats the whole tensor along each axis: `[1, 2]` twice is `[1, 2, 1, 2]`.
    Tile(Repeats)
}

impl Tile {
    /// `repeats` has one count for each axis.
    pub fn new(input: &TensorInfo, repeats: &[usize]) -> Result<Self> {
        check::one_per_axis(repeats.len(), input.rank())?;
        Self::of(input, Repeats(per_axis(repeats)?))
    }
}

#[derive(Clone, Debug)]
struct Repeats(PerAxis<usize>);

impl Movement for Repeats {
    fn shape(&self, input: &[usize]) -> Result<PerAxis<usize>> {
        input
            .iter()
            .zip(&self.0)
            .map(|(extent, &times)| extent.checked_mul(times).ok_or(Error::SizeOverflow))
            .collect()
    }

    fn plan<E: Executor>(
        &self,
        input: &TensorInfo,
        output: &TensorInfo,
        executor: &mut E,
    ) -> Result<(), E::Error> {
        let mut loops = Loops::new(output, input);
        for (axis, (&extent, &times)) in input.shape().iter().zip(&self.0).enumerate() {
            loops.repeat(extent, (axis, 1), (axis, 1));
            loops.repeat(times, (axis, extent as isize), (axis, 0));
        }
        loops.copy(executor)
    }

    fn origin(&self, input: &[usize], mut position: Position) -> Result<Position, [u8; 8]> {
        position.iter_mut().zip(input).for_each(|(index, extent)| *index %= extent);
        Ok(position)
    }
}
