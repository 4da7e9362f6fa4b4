use super::folded::{Folded, extreme, extreme_order, float_sum};
use super::prelude::*;
use crate::plan::{Fill, Fold, Order};

named! {
    /// What a [`Reduce`] makes of many elements.
    pub enum Aggregate {
        /// The largest. A NaN wins, and -0 is below +0. Of no elements, it is the type's lowest value.
        Max = "max",
        /// The smallest. A NaN wins, and -0 is below +0. Of no elements, it is the type's highest value.
        Min = "min",
        /// The sum. That of integers is an i64, or a u64 if they have no sign.
        Sum = "sum",
        /// The sum over the count. That of integers is an f64.
        Mean = "mean",
    }
}

impl Aggregate {
    fn adds(self) -> bool {
        matches!(self, Self::Sum | Self::Mean)
    }
}

operator! {
    /// The maximum, minimum, sum or mean over some axes. Its types are NumPy's: the input's, but for the sum and
    /// the mean of integers.
    ///
    /// Floats are summed in f32 (f64 for f64), in an order that depends on their number alone. Each
    /// block of 256 adds its second half to its first until one is left. The blocks' sums are then added
    /// in the same way.
    ///
    /// ```
    /// # use clops_core::{Aggregate, DType, Reduce, TensorInfo};
    /// let rows = TensorInfo::new(DType::F32, &[2, 3])?;
    /// let mut means = [0f32; 2];
    /// Reduce::new(&rows, Aggregate::Mean, &[1])?.run(&[1.0, 2.0, 6.0, 0.0, 0.0, 3.0], &mut means)?;
    /// assert_eq!(means, [3.0, 1.0]);
    /// # Ok::<(), clops_core::Error>(())
    /// ```
    pub struct Reduce(1 => 1) { aggregate: Aggregate, folded: Folded }
}

impl Reduce {
    /// The output lacks `axes`. With none, each element stands alone.
    ///
    /// Max and min take every type. Sum and mean take all but bool and the quantised ones.
    pub fn new(input: &TensorInfo, aggregate: Aggregate, axes: &[i32]) -> Result<Self> {
        let dtype = input.dtype();
        let is_number = dtype != DType::Bool && !dtype.is_quantized();
        let is_supported = is_number || !aggregate.adds();
        check::supported(Operand::Input(0), dtype, is_supported, "an integer or a float")?;
        let widened = match aggregate {
            Aggregate::Sum if dtype.is_signed() => DType::I64,
            Aggregate::Sum => DType::U64,
            _ => DType::F64,
        };
        let (widens, widened) =
            (aggregate.adds() && !dtype.is_float(), TensorInfo::new(widened, &[])?);
        Self::of(
            [input],
            [if widens { &widened } else { input }],
            aggregate,
            Folded::new(input, axes)?,
        )
    }

    /// Gives the result the input's type, as ONNX does. Integers are still summed in 64 bits. Their sum then
    /// wraps, and their mean is truncated. The output becomes dense.
    pub fn keep_type(self) -> Result<Self> {
        Self { outputs: self.inputs.clone(), ..self }.inferred()
    }

    /// Leaves the axes in the output, with extent 1. The output becomes dense.
    pub fn keep_axes(mut self) -> Result<Self> {
        self.folded.keeps_axes = true;
        self.inferred()
    }

    /// Reads only the first `len` positions of the axes, in row-major order. An NPU's 85 channels
    /// in NC1HWC2 are the first 85 of axes 1 and 4. The output becomes dense.
    pub fn first(mut self, len: usize) -> Result<Self> {
        self.folded.first = Some(len);
        self.inferred()
    }

    /// What it makes of the elements.
    #[doc(hidden)]
    pub fn aggregate(&self) -> Aggregate {
        self.aggregate
    }

    run_on_slices!(<T> T => T);

    /// Like [`run`](Self::run), for a sum or a mean of integers.
    pub fn run_widening<T: Element, U: Element>(&self, input: &[T], output: &mut [U]) -> Result {
        run::slices(self, &[input], output)
    }

    /// The result for no elements.
    fn of_nothing(&self, dtype: DType, element: &mut [u8]) {
        let value = match self.aggregate {
            Aggregate::Max if dtype != DType::Bool => f64::NEG_INFINITY,
            Aggregate::Min => f64::INFINITY,
            Aggregate::Max | Aggregate::Sum => 0.0,
            Aggregate::Mean => f64::NAN,
        };
        Value::Float(value).store(dtype, element);
    }
}

impl Rule for Reduce {
    fn shape(&self, inputs: &dyn Infos, _: usize) -> Result<Shape> {
        let most = if self.aggregate.adds() { usize::MAX } else { u32::MAX as usize };
        check::positions(self.folded.len(inputs.info(0))?, most)?;
        Ok(self.folded.shape(inputs.info(0)))
    }

    fn kept_axis(&self, axis: usize) -> Option<usize> {
        self.folded.kept_axis(axis)
    }

    fn weight(&self, run: Run) -> usize {
        bytes_of(run.input(0))
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        let output = run.output();
        let (segments, dtype) = (self.folded.segments(run.input(0), output), output.dtype());
        if segments.len == 0 {
            let mut pattern = [0; 8];
            pattern.chunks_mut(dtype.size()).for_each(|element| self.of_nothing(dtype, element));
            return executor.fill(&Fill::new(output, pattern));
        }
        let order = Order { is_total: true, ..extreme_order(self.aggregate == Aggregate::Min) };
        let fold = match self.aggregate {
            Aggregate::Sum => Fold::Sum(dtype),
            Aggregate::Mean => Fold::Mean(dtype),
            _ => Fold::Extreme { order, takes_last: false, index_type: None },
        };
        let keeps_order = self.aggregate.adds()
            && (segments.dtype.is_float() || dtype.is_float() && segments.dtype.size() == 8);
        executor.fold(&if keeps_order { segments } else { segments.in_any_order() }, fold)
    }

    fn element(&self, inputs: &[View], at: Position, bytes: &mut [u8]) {
        let (input, from, dtype) = (inputs[0], inputs[0].info.dtype(), self.output().dtype());
        let len = self.folded.len(input.info).unwrap_or(0);
        let position = |number| self.folded.position(input.info, &at, number);
        let value = |number| input.value_at(&position(number));
        let count = if self.aggregate == Aggregate::Mean { len } else { 1 };
        match self.aggregate {
            _ if len == 0 => self.of_nothing(dtype, bytes),
            Aggregate::Max | Aggregate::Min => {
                let best =
                    value(extreme(0..len, value, self.aggregate == Aggregate::Min).unwrap_or(0));
                let ties = (0..len).filter(|&number| value(number).compare(best).is_eq());
                // A zero's sign or a bool's byte settles them.
                let bits = |&number: &usize| {
                    (value(number).to_f64().is_sign_positive(), input.at(&position(number))[0])
                };
                let best = if self.aggregate == Aggregate::Min {
                    ties.min_by_key(bits)
                } else {
                    ties.max_by_key(bits)
                };
                bytes.copy_from_slice(input.at(&position(best.unwrap_or(0))));
            }
            // Integers of 64 bits could overflow an exact sum.
            _ if from.is_float() || (dtype.is_float() && from.size() == 8) => {
                let sum = float_sum(dtype, len, &|number| value(number).to_f64());
                let in_f32 = f64::from(sum as f32 / count as f32);
                Value::Float(if dtype == DType::F64 { sum / count as f64 } else { in_f32 })
                    .store(dtype, bytes);
            }
            _ => {
                let terms = (0..len).map(|number| value(number).to_integer() as u64);
                let sum = terms.fold(0, u64::wrapping_add);
                let sum = if from.is_signed() { i128::from(sum as i64) } else { sum.into() };
                match dtype {
                    DType::F64 => Value::Float(sum as f64 / count as f64).store(dtype, bytes),
                    _ => Value::Integer(sum / count as i128).store(dtype, bytes),
                }
            }
        }
    }
}
