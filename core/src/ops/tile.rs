use super::prelude::*;
use crate::plan::Loops;

operator! {
    /// Repeats the whole tensor along each axis: `[1, 2]` twice is `[1, 2, 1, 2]`.
    pub struct Tile(1 => 1) { repeats: Shape }
}

impl Tile {
    /// `repeats` has one count for each axis.
    pub fn new(input: &TensorInfo, repeats: &[usize]) -> Result<Self> {
        check::one_per_axis(repeats.len(), input.rank())?;
        Self::of([input], [input], per_axis(repeats)?)
    }

    run_on_slices!(<T> T => T);
}

impl Rule for Tile {
    fn shape(&self, inputs: &dyn Infos, _: usize) -> Result<Shape> {
        let extents = inputs.info(0).shape().iter().zip(&self.repeats);
        extents
            .map(|(extent, &times)| extent.checked_mul(times).ok_or(Error::SizeOverflow))
            .collect()
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        let mut loops = Loops::new(run.output(), run.input(0));
        for (axis, (&extent, &times)) in run.input(0).shape().iter().zip(&self.repeats).enumerate()
        {
            loops.repeat(extent, (axis, 1), (axis, 1));
            loops.repeat(times, (axis, extent as isize), (axis, 0));
        }
        loops.copy(executor)
    }

    fn element(&self, inputs: &[View], mut position: Position, bytes: &mut [u8]) {
        position
            .iter_mut()
            .zip(inputs[0].info.shape())
            .for_each(|(index, extent)| *index %= extent);
        bytes.copy_from_slice(inputs[0].at(&position));
    }
}
