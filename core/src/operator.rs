use crate::error::{Error, Operand, Result};
use crate::plan::{Executor, Fusion, Infos};
use crate::reference::Cells;
use crate::{Part, Storage, TensorInfo, View, ViewMut, check, cpu, part};

/// What a run reports besides its output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Outcome {
    /// How many index tuples were out of range, and skipped. A selector's unused places do not count.
    pub skipped: usize,
}

impl Outcome {
    /// The same, unless it skipped what it should not have.
    pub(crate) fn unless(self, is_strict: bool) -> Result<Self> {
        match self.skipped {
            count @ 1.. if is_strict => Err(Error::OutOfRange { count }),
            _ => Ok(self),
        }
    }
}

/// A bound on [`Operator`] brings the methods of `Rule` along. Only this crate can call one that
/// takes this.
pub struct Checked(());

/// What lets a device run the plans of a rule with no check of its own.
///
/// # Safety
///
/// On descriptors that the rule accepts, its plans must stay inside those views.
#[expect(unsafe_code, reason = "a wrong plan would take a kernel out of its buffers")]
pub unsafe trait Trusted {}

/// An operator's rule. Safe code cannot implement it:
///
/// ```compile_fail,E0200
/// struct Wild;
/// impl clops_core::plan::Trusted for Wild {}
/// ```
#[doc(hidden)]
pub trait Rule: Trusted {
    /// Whether `check` derives the output's whole shape from the inputs. A shorter input may then
    /// shorten any axis of the output, as in a transpose.
    const INFERS_OUTPUT: bool = false;

    fn configured(&self) -> (&[TensorInfo], &TensorInfo);

    fn output_mut(&mut self, _: Checked) -> &mut TensorInfo;

    /// What errors call an input.
    fn operand(&self, input: usize) -> Operand {
        Operand::Input(input)
    }

    /// Whether these descriptors agree with each other and with the operator's attributes.
    fn check(&self, inputs: &dyn Infos, output: &TensorInfo) -> Result;

    /// Whether the length of an input's buffer agrees with what was assumed of its layout.
    fn check_length(&self, _input: usize, _: &TensorInfo, _bytes: usize) -> Result {
        Ok(())
    }

    /// Hands `executor` the primitives that compute checked descriptors.
    fn lower<E: Executor>(
        &self,
        inputs: &dyn Infos,
        output: &TensorInfo,
        executor: &mut E,
    ) -> Result<(), E::Error>;

    /// How it can share a pass, on its configured descriptors.
    fn fusion(&self) -> Fusion {
        Fusion::Alone
    }

    /// An axis of the output whose positions are computed together, as a picture's channels are. The
    /// operator lowers to a `Sample` alone.
    fn shared_axis(&self) -> Option<usize> {
        None
    }

    /// The bytes that the time of a run grows with.
    fn weight(&self, _inputs: &dyn Infos, output: &TensorInfo) -> usize {
        output.len().saturating_mul(output.dtype().size())
    }

    /// The element-by-element definition. It shares no planning code with `lower`.
    fn reference(&self, inputs: &[View], output: &mut Cells) -> Result<Outcome>;
}

/// What every operator offers. Each also has a `run` method on plain slices.
///
/// This trait is sealed.
pub trait Operator: Rule + Sized {
    /// The inputs' descriptors, in the order that runs take them.
    fn inputs(&self) -> &[TensorInfo] {
        self.configured().0
    }

    /// The output's descriptor: dense, unless one was supplied.
    fn output(&self) -> &TensorInfo {
        self.configured().1
    }

    /// Checks `output` and uses it in place of the inferred descriptor, whose shape it must have.
    fn with_output(mut self, output: &TensorInfo) -> Result<Self> {
        self.check(&self.inputs(), output)?;
        check::shape(Operand::Output, output.shape(), self.output().shape())?;
        check::no_overlap(output)?;
        *self.output_mut(Checked(())) = output.clone();
        Ok(self)
    }

    /// Runs on the CPU, on views that bring their own descriptors.
    ///
    /// These may differ from the configured ones in strides and offset, and may be shorter on
    /// any axis, as long as they still agree with each other. It lends no scratch memory, which a
    /// [`ScatterMean`](crate::ScatterMean) of more than a few thousand tuples needs to be fast,
    /// and an antialiased [`Prepare`](crate::Prepare) needs to run at all.
    fn run_views<T: Storage>(&self, inputs: &[View], output: ViewMut<T>) -> Result<Outcome> {
        self.run_with_scratch(inputs, output, &mut [])
    }

    /// How long a scratch buffer [`run_with_scratch`](Self::run_with_scratch) can use. It is 0
    /// except for [`ScatterMean`](crate::ScatterMean) and an antialiased [`Prepare`](crate::Prepare).
    fn scratch_len(&self) -> usize {
        0
    }

    /// Like [`run_views`](Self::run_views), with memory lent to work in. Its contents do not
    /// matter. With a shorter buffer, a mean gives the same result more slowly, and `Prepare` an error.
    fn run_with_scratch<T: Storage>(
        &self,
        inputs: &[View],
        output: ViewMut<T>,
        scratch: &mut [usize],
    ) -> Result<Outcome> {
        check_views(self, inputs, output.as_view())?;
        cpu::run(self, &inputs, output, scratch)
    }

    /// Checks the views as [`run_views`](Self::run_views) does, and splits its work into at most
    /// `count` parts, for the caller's threads or cores. There is always at least one.
    ///
    /// Each part writes its own share of the output. Running them all, in any order or at once,
    /// gives the bytes of `run_views`, and their outcomes add up to its outcome. Every part of a
    /// scatter reads all the indices, so it gains most where each index moves a long slice.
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
    fn parts<'a, T: Storage>(
        &'a self,
        inputs: &'a [View<'a>],
        output: ViewMut<'a, T>,
        count: usize,
    ) -> Result<impl Iterator<Item = Part<'a, Self, T>>> {
        check_views(self, inputs, output.as_view())?;
        Ok(part::split(self, inputs, output, count))
    }

    /// Like [`run_views`](Self::run_views), by the operator's plain element-by-element
    /// definition. It is slow, and every backend must give its bytes.
    fn run_reference<T: Storage>(&self, inputs: &[View], output: ViewMut<T>) -> Result<Outcome> {
        check_views(self, inputs, output.as_view())?;
        self.reference(inputs, &mut Cells::new(output))
    }
}

/// Whether a configured operator accepts these descriptors.
pub fn check_run<Op: Operator>(op: &Op, inputs: &dyn Infos, output: &TensorInfo) -> Result {
    check::input_count(inputs.count(), op.inputs().len())?;
    for (number, configured) in op.inputs().iter().enumerate() {
        check::fits(op.operand(number), inputs.info(number), configured)?;
    }
    if !Op::INFERS_OUTPUT {
        check::fits(Operand::Output, output, op.output())?;
    }
    check::no_overlap(output)?;
    op.check(inputs, output)
}

pub(crate) fn check_views(op: &impl Operator, inputs: &[View], output: View) -> Result {
    check_run(op, &inputs, output.info)?;
    cpu::check_buffers(op, &inputs, output)
}
