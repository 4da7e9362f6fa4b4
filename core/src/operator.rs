use crate::error::{Operand, Result};
use crate::rule::{Checked, Rule, Sharing};
use crate::run::{PerOutput, Share, check_views, untyped};
use crate::{Storage, TensorInfo, Untyped, View, ViewMut, check};
use core::marker::PhantomData;

/// The outputs of a run: one [`ViewMut`], or `&mut` of a list of them. To list outputs of different types,
/// [`reborrow`](ViewMut::reborrow) each.
pub trait Outputs<'a> {
    /// Only the code for this type is linked.
    type Storage: Storage;

    #[doc(hidden)]
    fn views(self) -> Result<PerOutput<ViewMut<'a>>>;
}

impl<'a, T: Storage> Outputs<'a> for ViewMut<'a, T> {
    type Storage = T;

    fn views(self) -> Result<PerOutput<ViewMut<'a>>> {
        Ok([self.untyped()].into())
    }
}

impl<'a, 'b: 'a, L: AsMut<[ViewMut<'b>]> + ?Sized> Outputs<'a> for &'a mut L {
    type Storage = Untyped;

    fn views(self) -> Result<PerOutput<ViewMut<'a>>> {
        untyped(self.as_mut())
    }
}

/// What every operator offers. Each also has a method to run on plain slices.
///
/// This trait is sealed.
pub trait Operator: Rule {
    /// The inputs' descriptors, in the order that runs take them.
    fn inputs(&self) -> &[TensorInfo] {
        self.descriptors()[0]
    }

    /// The outputs' descriptors: dense, unless one was supplied.
    fn outputs(&self) -> &[TensorInfo] {
        self.descriptors()[1]
    }

    /// The first of them. Most operators have no other.
    fn output(&self) -> &TensorInfo {
        &self.outputs()[0]
    }

    /// Checks `output` and uses it in place of the first inferred descriptor, whose shape it must have.
    fn with_output(mut self, output: &TensorInfo) -> Result<Self>
    where
        Self: Sized,
    {
        self.check_encoding(output)?;
        check::shape(Operand::Output, output.shape(), self.output().shape())?;
        check::no_overlap(output)?;
        self.descriptors_mut(Checked(()))[1][0] = output.clone();
        Ok(self)
    }

    /// How many words of scratch memory a run on the CPU needs. Their contents do not matter.
    ///
    /// It is 0 except for top-k, suppression, detection, `MatMul`, `Resize`, `Masks`, a large `ScatterMean`, and
    /// a `Prepare` that antialiases or makes YUV.
    fn scratch_len(&self) -> usize {
        self.scratch_words()
    }

    /// Runs on the CPU, on views that bring their own descriptors.
    ///
    /// These may differ from the configured ones in strides and offset, and may be shorter on
    /// any axis, as long as they still agree with each other.
    fn run_views<'a>(&self, inputs: &[View], outputs: impl Outputs<'a>) -> Result<Outcome>
    where
        Self: Sized,
    {
        self.run_with_scratch(inputs, outputs, &mut [])
    }

    /// Like [`run_views`](Self::run_views), with [`scratch_len`](Self::scratch_len) words lent to work in.
    fn run_with_scratch<'a, O: Outputs<'a>>(
        &self,
        inputs: &[View],
        outputs: O,
        scratch: &mut [usize],
    ) -> Result<Outcome>
    where
        Self: Sized,
    {
        let outputs = outputs.views()?;
        let infos = check_views(self, &inputs, &outputs)?;
        check::scratch(scratch.len(), self.scratch_len())?;
        let whole = Share::whole(outputs.into_iter());
        let ran = whole
            .run::<O::Storage, false>((&inputs, &infos), scratch, |run, cpu| self.lower(run, cpu));
        ran.map(Outcome::from)
    }

    /// Checks the views as [`run_views`](Self::run_views) does, and splits its work into at most
    /// `count` parts, for the caller's threads or cores. There is always at least one.
    ///
    /// Each part writes its own share of the output. Running them all, in any order or at once,
    /// gives the bytes of `run_views`, and their outcomes add up to its outcome. A selector's scans
    /// must wait for each other, so it is one part here, and takes threads in a pipeline.
    ///
    /// ```
    /// # use clops_core::{DType, Operator, Reverse, TensorInfo, View, ViewMut};
    /// let frame = TensorInfo::new(DType::U8, &[48, 64, 3])?;
    /// let swap_channels = Reverse::new(&frame, &[2])?;
    /// let (rgb, mut bgr) = ([1u8, 2, 3].repeat(48 * 64), vec![0u8; frame.len()]);
    ///
    /// let inputs = [View::new(&frame, &rgb)];
    /// let parts = swap_channels.parts(&inputs, ViewMut::new(&frame, &mut bgr), 4)?;
    /// std::thread::scope(|scope| {
    ///     let threads: Vec<_> = parts.map(|part| scope.spawn(|| part.run())).collect();
    ///     threads.into_iter().try_for_each(|thread| thread.join().unwrap().map(drop))
    /// })?;
    /// assert_eq!(bgr, [3, 2, 1].repeat(48 * 64));
    /// # Ok::<(), clops_core::Error>(())
    /// ```
    fn parts<'a, O: Outputs<'a>>(
        &'a self,
        inputs: &'a [View<'a>],
        outputs: O,
        count: usize,
    ) -> Result<impl Iterator<Item = Part<'a, Self, O::Storage>>>
    where
        Self: Sized,
    {
        let mut views = outputs.views()?;
        let (outputs, sharing) = (check_views(self, &inputs, &views)?, self.sharing());
        let cut =
            (sharing != Sharing::Input).then(|| Share::of_output(views.remove(0), count, sharing));
        let whole = cut.is_none().then(|| Share::whole(views.into_iter()));
        let shares = cut.into_iter().flatten().chain(whole);
        Ok(shares.map(move |share| Part {
            op: self,
            inputs,
            outputs: outputs.clone(),
            share,
            storage: PhantomData,
        }))
    }

    /// Like [`run_views`](Self::run_views), by the operator's plain element-by-element
    /// definition. It is slow, and every backend must give its bytes.
    fn run_reference<'a>(&self, inputs: &[View], outputs: impl Outputs<'a>) -> Result<Outcome> {
        let mut outputs = outputs.views()?;
        check_views(self, &inputs, &outputs)?;
        self.reference(inputs, &mut outputs).map(Outcome::from)
    }
}

impl<Op: Rule + ?Sized> Operator for Op {}

/// What a run reports besides its outputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Outcome {
    /// How many index tuples were out of range, and skipped. A selector's unused places do not count.
    pub skipped: usize,
}

#[doc(hidden)]
impl From<usize> for Outcome {
    fn from(skipped: usize) -> Self {
        Self { skipped }
    }
}

/// A share of one run on the CPU, from [`Operator::parts`]. It can be sent to another thread.
#[derive(Debug)]
#[must_use = "the output is complete only when every part has run"]
pub struct Part<'a, O, T = Untyped> {
    op: &'a O,
    inputs: &'a [View<'a>],
    outputs: PerOutput<&'a TensorInfo>,
    share: Share<'a>,
    storage: PhantomData<T>,
}

impl<O: Operator, T: Storage> Part<'_, O, T> {
    /// Writes this part of the output. It fails only on bad data, or for lack of scratch memory.
    pub fn run(self) -> Result<Outcome> {
        self.run_with_scratch(&mut [])
    }

    /// Like [`run`](Self::run), with [`Operator::scratch_len`] words of its own to work in.
    pub fn run_with_scratch(self, scratch: &mut [usize]) -> Result<Outcome> {
        let Self { op, inputs, outputs, share, .. } = self;
        check::scratch(scratch.len(), op.scratch_len())?;
        share
            .run::<T, true>((&inputs, &outputs), scratch, |run, cpu| op.lower(run, cpu))
            .map(Outcome::from)
    }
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
