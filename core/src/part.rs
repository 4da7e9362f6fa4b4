use crate::cpu::{Inputs, MOST_PLANES, Piece, Window};
use crate::error::Result;
use crate::plan::span;
use crate::{Operator, Outcome, Storage, TensorInfo, Untyped, View, ViewMut};
use core::marker::PhantomData;
use core::ops::Range;
use core::slice::ChunksMut;

/// Parts meet at multiples of this: a cache line, and a whole number of any element.
const GRAIN: usize = 64;

/// A share of one run on the CPU, from [`Operator::parts`]. It can be sent to another thread.
#[derive(Debug)]
#[must_use = "the output is complete only when every part has run"]
pub struct Part<'a, O, T = Untyped> {
    op: &'a O,
    inputs: &'a [View<'a>],
    stretch: Stretch<'a>,
    storage: PhantomData<T>,
}

/// The bytes of an output's buffer that one thread alone may write.
#[derive(Debug)]
pub struct Stretch<'a> {
    output: &'a TensorInfo,
    /// One, or the same stretch of each plane of a picture.
    pieces: heapless::Vec<Piece<'a>, MOST_PLANES>,
    is_first: bool,
}

impl Stretch<'_> {
    /// Runs the share of `op` that writes here, on checked views.
    pub fn run<T: Storage>(
        &mut self,
        op: &impl Operator,
        inputs: &dyn Inputs,
        scratch: &mut [usize],
    ) -> Result<Outcome> {
        for input in 0..inputs.count() {
            op.check_length(input, inputs.info(input), inputs.view(input).bytes.len())?;
        }
        let (first, others) = self.pieces.split_at_mut(1);
        let mut window = Window::<T>::new(inputs, first[0].bytes, first[0].origin, scratch);
        window.others.extend(others.iter_mut().map(Piece::reborrow));
        op.lower(inputs, self.output, &mut window)?;
        // Every part sees every index, and one reports them.
        Ok(if self.is_first { window.outcome() } else { Outcome::default() })
    }
}

impl<O: Operator, T: Storage> Part<'_, O, T> {
    /// Writes this part's stretch of the output.
    ///
    /// It fails only on an input's contents, such as the axes of [`ReverseBy`](crate::ReverseBy),
    /// or for lack of scratch memory. Every part then fails alike.
    pub fn run(self) -> Result<Outcome> {
        self.run_with_scratch(&mut [])
    }

    /// Like [`run`](Self::run), with memory lent to work in: up to [`Operator::scratch_len`] words.
    ///
    /// A part of a mean needs room only for the tuples that land in its own stretch.
    pub fn run_with_scratch(mut self, scratch: &mut [usize]) -> Result<Outcome> {
        self.stretch.run::<T>(self.op, &self.inputs, scratch)
    }
}

/// Splits a run on checked views.
pub(crate) fn split<'a, O: Operator, T>(
    op: &'a O,
    inputs: &'a [View<'a>],
    output: ViewMut<'a, T>,
    count: usize,
) -> impl Iterator<Item = Part<'a, O, T>> {
    let stretches = stretches(output, count, op.shared_axis());
    stretches.map(move |stretch| Part { op, inputs, stretch, storage: PhantomData })
}

/// Cuts a checked output into at least one stretch, and at most `count`.
///
/// If `shared_axis` has the longest stride, each of its positions is cut alike, so that no two
/// stretches compute the same pixel.
pub fn stretches<T>(
    output: ViewMut<'_, T>,
    count: usize,
    shared_axis: Option<usize>,
) -> impl Iterator<Item = Stretch<'_>> {
    let Range { start, end } = span(output.info);
    let plane = shared_axis.map_or(0, |axis| {
        output.info.strides()[axis].unsigned_abs().saturating_mul(output.info.dtype().size())
    });
    let (start, plane) =
        match plane > 0 && (2..=MOST_PLANES).contains(&(end - start).div_ceil(plane)) {
            true => (start, plane),
            false => (start / GRAIN * GRAIN, end.max(1) - start / GRAIN * GRAIN),
        };
    let len = plane.div_ceil(count.max(1)).next_multiple_of(GRAIN);
    let mut planes: heapless::Vec<_, MOST_PLANES> =
        output.bytes[start..end].chunks_mut(plane).map(|plane| plane.chunks_mut(len)).collect();
    (0..plane.div_ceil(len)).map(move |number| {
        // An empty output has indices to count and axes to check all the same.
        let piece = |at| Piece {
            bytes: planes
                .get_mut(at)
                .and_then(|it: &mut ChunksMut<_>| it.next())
                .unwrap_or_default(),
            origin: start + at * plane + number * len,
        };
        let count = (end - start).div_ceil(plane).max(1);
        Stretch {
            output: output.info,
            pieces: (0..count).map(piece).collect(),
            is_first: number == 0,
        }
    })
}

#[cfg(test)]
mod tests {
    use crate::cpu::testing::dense;
    use crate::{DType, Error, Floor, Operator, ReverseBy, View, ViewMut};

    #[test]
    fn parts_are_as_many_as_asked_for_and_as_the_output_allows() {
        for (len, count, expected) in
            [(1024, 4, 4), (1024, 0, 1), (17, 4, 2), (0, 4, 1), (64, usize::MAX, 4)]
        {
            let info = dense(DType::F32, &[len]);
            let (floor, inputs) = (Floor::new(&info).unwrap(), [View::new(&info, &[0f32; 1024])]);
            let mut output = [0f32; 1024];
            let parts = floor.parts(&inputs, ViewMut::new(&info, &mut output), count).unwrap();
            assert_eq!(parts.count(), expected, "{len} elements in {count} parts");
        }
    }

    #[test]
    fn a_short_buffer_is_refused_before_any_part_exists() {
        let info = dense(DType::F32, &[4]);
        let (floor, inputs) = (Floor::new(&info).unwrap(), [View::new(&info, &[0f32; 4])]);
        let refusal = floor.parts(&inputs, ViewMut::new(&info, &mut [0f32; 3]), 2).err();
        assert!(matches!(refusal, Some(Error::BufferTooSmall { .. })));
    }

    #[test]
    fn a_bad_axis_fails_every_part_and_writes_nothing() {
        let (data, axes) = (dense(DType::U8, &[256]), dense(DType::I32, &[1]));
        let reverse = ReverseBy::new(&data, &axes).unwrap();
        let inputs = [View::new(&data, &[1u8; 256]), View::new(&axes, &[5])];
        let mut output = [0u8; 256];
        for part in reverse.parts(&inputs, ViewMut::new(&data, &mut output), 3).unwrap() {
            assert_eq!(part.run(), Err(Error::Axis { axis: 5, rank: 1 }));
        }
        assert_eq!(output, [0; 256]);
    }
}
