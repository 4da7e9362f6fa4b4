use super::addressing::Tuples;
use super::prelude::*;
use crate::info::MAX_RANK;
use crate::plan::{Addressing, Copy, Fill, Indexed};
use crate::{Outcome, Reduction, cpu};

/// What the output holds before the first update.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Start {
    Data,
    Zeros,
    InPlace,
}

/// The settings that all scatters have.
#[derive(Clone, Copy, Debug)]
struct Form<const BY_ELEMENTS: bool, const IS_MEAN: bool> {
    start: Start,
    reduction: Reduction,
    axis: usize,
    wraps: bool,
    is_strict: bool,
    includes_self: bool,
}

type ByTuples = Form<false, false>;
type ByElements = Form<true, false>;
type Averaged = Form<false, true>;

/// Each constructor takes the data or the output, the indices, the updates and the `$setting`s. Those give the
/// axis and the reduction.
macro_rules! scatter {
    ($(#[$doc:meta])* $name:ident($($setting:ident: $type:ty),*) => $form:ident($axis:expr, $reduction:expr)) => {
        operator!($(#[$doc])* pub struct $name(heapless::Vec<TensorInfo, 3> => 1) { form: $form });

        impl $name {
            /// The output starts as a copy of `data`.
            pub fn new(data: &TensorInfo, indices: &TensorInfo, updates: &TensorInfo $(, $setting: $type)*) -> Result<Self> {
                Self::of(Start::Data, [data, indices, updates], $axis, $reduction)
            }

            /// The output starts as zeros, or as the zero point of a quantised type.
            pub fn into_zeros(output: &TensorInfo, indices: &TensorInfo, updates: &TensorInfo $(, $setting: $type)*) -> Result<Self> {
                Self::of(Start::Zeros, [output, indices, updates], $axis, $reduction)
            }

            /// The output starts as it is.
            pub fn in_place(output: &TensorInfo, indices: &TensorInfo, updates: &TensorInfo $(, $setting: $type)*) -> Result<Self> {
                Self::of(Start::InPlace, [output, indices, updates], $axis, $reduction)
            }

            fn of(start: Start, tensors: [&TensorInfo; 3], axis: i32, reduction: Reduction) -> Result<Self> {
                let form = $form::new(start, tensors, axis, reduction)?;
                let inputs = tensors.into_iter().skip(1 - form.indices()).cloned().collect();
                let op = Self { inputs, outputs: [tensors[0].clone()], form };
                if start == Start::Data { op.inferred() } else { check::no_overlap(tensors[0]).map(|()| op) }
            }

            /// Whether components in `-extent..0` count from the end, as in ONNX. By default they are out
            /// of range, as in Arm Compute Library.
            #[must_use]
            pub fn wrap_negative(mut self, wrap: bool) -> Self {
                self.form.wraps = wrap;
                self
            }

            /// Whether a tuple that is out of range is skipped and counted, as it is by default and in Arm Compute
            /// Library. Otherwise it fails the run with [`Error::OutOfRange`]; in place on the CPU, before any write.
            #[must_use]
            pub fn skip_out_of_range(mut self, skips: bool) -> Self {
                self.form.is_strict = !skips;
                self
            }

            /// Whether an element that updates land on counts its own value, as it does by default. Otherwise only
            /// the updates count, so that the max of negative ones into zeros is not 0.
            #[must_use]
            pub fn include_self(mut self, includes: bool) -> Self {
                self.form.includes_self = includes;
                self
            }

            #[inline(always)]
            fn run_slices<T: Element, I: Element>(
                &self,
                (data, indices, updates): (Option<&[T]>, &[I], &[T]),
                output: &mut [T],
                scratch: &mut [usize],
            ) -> Result<Outcome> {
                let [first, second] = [0, 1].map(|it| &self.inputs[self.form.indices() + it]);
                let all = [View::new(&self.inputs[0], data.unwrap_or_default()), View::new(first, indices), View::new(second, updates)];
                let (inputs, output) = (&all[usize::from(data.is_none())..], ViewMut::new(self.output(), output));
                run::configured::<T, T, 1>(self, &inputs, [output.untyped()], scratch).map(Outcome::from)
            }
        }

        impl Rule for $name {
            fn operand(&self, input: usize) -> Operand {
                [Operand::Data, Operand::Indices, Operand::Updates][(input + 1 - self.form.indices()).min(2)]
            }

            fn shape(&self, inputs: &dyn Infos, _: usize) -> Result<Shape> {
                let data = if self.form.start == Start::Data { inputs.info(0) } else { self.output() };
                self.form.check_tensors(self.form.tensors(data, inputs))?;
                per_axis(data.shape())
            }

            fn check_shape(&self, run: Run, _: usize, name: Operand) -> Result {
                match self.form.start {
                    Start::Data => check::shape(name, run.output().shape(), run.input(0).shape())?,
                    _ => check::fits(name, run.output(), self.output())?,
                }
                self.form.check_tensors(self.form.tensors(run.output(), run.inputs))
            }

            fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
                self.form.lower(run, executor)
            }

            fn fusion(&self) -> Fusion {
                if self.form.start == Start::InPlace { Fusion::InPlace } else { Fusion::Alone }
            }

            fn scratch_words(&self) -> usize {
                self.form.scratch_words(&self.inputs[self.form.indices()])
            }

            fn sharing(&self) -> Sharing {
                Sharing::OutputByIndices
            }

            fn reference(&self, inputs: &[View], outputs: &mut [ViewMut]) -> Result<usize> {
                self.form.define(inputs, &mut outputs[0])
            }
        }
    };
}

scatter! {
    /// Writes updates to the places that index tuples name (ONNX's ScatterND).
    ///
    /// With `indices` of shape `[..batch, k]`, in i32, u32 or i64, `updates` has the shape
    /// `[..batch, ..output[k..]]`. On every backend the result is that of applying the updates one by
    /// one, in index order. A tuple with a component out of range is skipped whole, and counted.
    ///
    /// The inputs are the data (only after [`new`](Self::new)), the indices and the updates.
    ///
    /// ```
    /// # use clops_core::{DType, Reduction, Scatter, TensorInfo};
    /// let bins = TensorInfo::new(DType::F32, &[3])?;
    /// let indices = TensorInfo::new(DType::I32, &[4, 1])?;
    /// let weights = TensorInfo::new(DType::F32, &[4])?;
    /// let histogram = Scatter::into_zeros(&bins, &indices, &weights, Reduction::Add)?;
    ///
    /// let mut sums = [0f32; 3];
    /// let outcome = histogram.run(None, &[2, 0, 2, 9], &[1.0, 2.0, 4.0, 8.0], &mut sums)?;
    /// assert_eq!((sums, outcome.skipped), ([2.0, 0.0, 5.0], 1));
    /// # Ok::<(), clops_core::Error>(())
    /// ```
    Scatter(reduction: Reduction) => ByTuples(0, reduction)
}

scatter! {
    /// Writes each update to the position on one axis that its index names, and to its own position on
    /// the others (ONNX's ScatterElements).
    ///
    /// The indices and the updates have one shape, of the output's rank and no longer than the output on
    /// the other axes. The inputs, their order, the reductions and bad indices are as in [`Scatter`].
    ///
    /// ```
    /// # use clops_core::{DType, Reduction, ScatterElements, TensorInfo};
    /// let (grid, column) = (TensorInfo::new(DType::I32, &[2, 3])?, TensorInfo::new(DType::I32, &[2, 1])?);
    /// let scatter = ScatterElements::into_zeros(&grid, &column, &column, 0, Reduction::Update)?;
    /// let mut elements = [0; 6];
    /// scatter.run(None, &[1, 0], &[7, 8], &mut elements)?;
    /// assert_eq!(elements, [8, 0, 0, 7, 0, 0]);
    /// # Ok::<(), clops_core::Error>(())
    /// ```
    ScatterElements(axis: i32, reduction: Reduction) => ByElements(axis, reduction)
}

scatter! {
    /// [`Scatter`] with the reduction `mean` of ONNX opset 29: each element that updates land on
    /// becomes the mean of them and of its own value. The zeros of `into_zeros` do not count.
    ///
    /// Integers are summed exactly, and the quotient is floored. Floats are summed in index order in
    /// f32 (f64 for f64), divided, and then rounded to their own type.
    ///
    /// On the CPU it sorts the tuples, in [`scratch_len`](Operator::scratch_len) words that the caller lends.
    ///
    /// ```
    /// # use clops_core::{DType, Operator, ScatterMean, TensorInfo};
    /// let elements = TensorInfo::new(DType::I32, &[2])?;
    /// let indices = TensorInfo::new(DType::I32, &[2, 1])?;
    /// let mean = ScatterMean::in_place(&elements, &indices, &elements)?;
    /// let (mut values, mut scratch) = ([-1, 5], vec![0; mean.scratch_len()]);
    /// mean.run_using(None, &[0, 0], &[-2, -4], &mut values, &mut scratch)?;
    /// assert_eq!(values, [-3, 5]);
    /// # Ok::<(), clops_core::Error>(())
    /// ```
    ScatterMean() => Averaged(0, Reduction::Add)
}

macro_rules! run_without_scratch {
    () => {
        /// Runs on the CPU, on buffers laid out as configured.
        ///
        /// `data` is `Some` after [`new`](Self::new), and otherwise `None`.
        pub fn run<T: Element, I: Element>(
            &self,
            data: Option<&[T]>,
            indices: &[I],
            updates: &[T],
            output: &mut [T],
        ) -> Result<Outcome> {
            self.run_slices((data, indices, updates), output, &mut [])
        }
    };
}

impl Scatter {
    run_without_scratch!();
}

impl ScatterElements {
    run_without_scratch!();
}

impl ScatterMean {
    /// Like [`Scatter::run`], with [`scratch_len`](Operator::scratch_len) words to work in.
    pub fn run_using<T: Element, I: Element>(
        &self,
        data: Option<&[T]>,
        indices: &[I],
        updates: &[T],
        output: &mut [T],
        scratch: &mut [usize],
    ) -> Result<Outcome> {
        self.run_slices((data, indices, updates), output, scratch)
    }
}

impl<const BY_ELEMENTS: bool, const IS_MEAN: bool> Form<BY_ELEMENTS, IS_MEAN> {
    fn new(start: Start, tensors: [&TensorInfo; 3], axis: i32, how: Reduction) -> Result<Self> {
        let (dtype, includes_self) = (tensors[0].dtype(), !IS_MEAN || start != Start::Zeros);
        let is_supported = !IS_MEAN || how.is_defined_on(dtype);
        check::supported(Operand::Data, dtype, is_supported, "an integer or a float")?;
        let axis = if BY_ELEMENTS { resolve(axis, tensors[0].rank())? } else { 0 };
        let form =
            Self { start, reduction: how, axis, wraps: false, is_strict: false, includes_self };
        form.check_tensors(tensors).map(|()| form)
    }

    fn addressing(self) -> Addressing {
        if BY_ELEMENTS { Addressing::Elements(self.axis) } else { Addressing::Tuples(0) }
    }

    fn scratch_words(self, indices: &TensorInfo) -> usize {
        let batch = indices.shape().iter().rev().skip(1);
        if IS_MEAN { cpu::mean_scratch_len(batch.product()) } else { 0 }
    }

    /// The number of the input that holds the indices. The updates follow it.
    fn indices(self) -> usize {
        usize::from(self.start == Start::Data)
    }

    fn tensors<'a>(self, output: &'a TensorInfo, inputs: &'a dyn Infos) -> [&'a TensorInfo; 3] {
        [output, inputs.info(self.indices()), inputs.info(self.indices() + 1)]
    }

    fn replaces_self(self) -> bool {
        !self.includes_self && self.reduction != Reduction::Update
    }

    #[inline(always)]
    fn check_tensors(self, [output, indices, updates]: [&TensorInfo; 3]) -> Result {
        check::index_type(indices)?;
        check::encoding(Operand::Updates, updates, output)?;
        check::shape(
            Operand::Updates,
            updates.shape(),
            &self.addressing().slices(output, indices)?,
        )?;
        let (reduction, dtype) = (self.reduction, output.dtype());
        if reduction.is_defined_on(dtype) {
            Ok(())
        } else {
            Err(Error::Reduction { reduction, dtype })
        }
    }

    #[inline(always)]
    fn lower(self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        let [output, indices, updates] = self.tensors(run.output(), run.inputs);
        let (first, addressing) = (self.indices(), self.addressing());
        let plan_for = |updates| {
            let plan =
                Indexed::new::<false>([output, indices, updates], addressing, self.is_strict);
            Indexed { indices: first, values: first + 1, wrap: self.wraps, ..plan }
        };
        let mut to_zero = None;
        match self.start {
            Start::Data => executor.copy(&Copy::new(output, 0, run.input(0)))?,
            Start::Zeros if IS_MEAN || self.replaces_self() => {
                executor.fill(&Fill::zeros(output))?
            }
            Start::Zeros => to_zero = Some(output),
            Start::InPlace if self.is_strict => executor.check_indices(&plan_for(updates))?,
            Start::InPlace => {}
        }
        if IS_MEAN {
            return executor.mean(&plan_for(updates), self.includes_self);
        }
        let repeated;
        if self.replaces_self() {
            repeated = updates.with_layout(&[0; MAX_RANK][..updates.rank()], 0)?;
            executor
                .scatter_constant(&plan_for(&repeated), self.reduction.identity(output.dtype()))?;
        }
        executor.scatter(&plan_for(updates), self.reduction, to_zero)
    }

    /// The reference.
    fn define(self, inputs: &[View], output: &mut ViewMut) -> Result<usize> {
        let (info, updates) = (output.info, inputs[self.indices() + 1]);
        let tuples = self.addressing().tuples(info, inputs[self.indices()], self.wraps);
        let skipped = tuples.skipped(self.is_strict)?;
        match self.start {
            Start::Data => output.set_each(|at, bytes| bytes.copy_from_slice(inputs[0].at(&at))),
            Start::Zeros => output.set_each(|_, bytes| bytes.fill(info.zero_byte())),
            Start::InPlace => {}
        }
        let mut for_each_update = |visit: &dyn Fn(&mut [u8], Position)| {
            for_each_position(updates.info.shape(), |at| {
                tuples.place(&at).into_iter().for_each(|place| visit(output.at(&place), at))
            })
        };
        if IS_MEAN {
            for_each_update(&|bytes, at| self.average(&tuples, updates, at, bytes));
            return Ok(skipped);
        }
        if self.replaces_self() {
            for_each_update(&|bytes, _| {
                bytes.copy_from_slice(&self.reduction.identity(info.dtype())[..bytes.len()])
            });
        }
        for_each_update(&|bytes, at| self.reduction.apply(info.dtype(), bytes, updates.at(&at)));
        Ok(skipped)
    }

    /// For the reference: if update `at` is the first to land on `bytes`, averages all that do. That takes
    /// quadratic time.
    fn average(self, tuples: &Tuples, updates: View, at: Position, bytes: &mut [u8]) {
        let (dtype, batch, place) = (updates.info.dtype(), tuples.batch.end, tuples.place(&at));
        let (mut sum, mut count, mut is_first) =
            (Value::load(dtype, bytes), self.includes_self.into(), true);
        for_each_position(&updates.info.shape()[..batch], |outer| {
            let other = joined(&outer[..batch], &at[batch..]);
            if is_first && tuples.place(&other) == place {
                sum = match (sum, updates.value_at(&other)) {
                    (_, first) if count == 0 => first,
                    (Value::Integer(a), Value::Integer(b)) => Value::Integer(a + b),
                    (Value::Float(a), Value::Float(b)) if dtype == DType::F64 => {
                        Value::Float(a + b)
                    }
                    (a, b) => Value::Float((a.to_f32() + b.to_f32()).into()),
                };
                (count, is_first) = (count + 1, other >= at);
            }
        });
        match sum {
            _ if !is_first => {}
            Value::Integer(sum) => Value::Integer(sum.div_euclid(count)).store(dtype, bytes),
            Value::Float(sum) if dtype == DType::F64 => {
                Value::Float(sum / count as f64).store(dtype, bytes)
            }
            sum => Value::Float((sum.to_f32() / count as f32).into()).store(dtype, bytes),
        }
    }
}
