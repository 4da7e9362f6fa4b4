use super::scatter::{Scatter, for_each_tuple};
use crate::conversion::Value;
use crate::error::{Operand, Result};
use crate::operator::{Checked, Rule};
use crate::plan::{Executor, Indexed, Infos};
use crate::reference::{Cells, for_each_position, joined};
use crate::{DType, Element, Operator, Outcome, Reduction, TensorInfo, View, ViewMut, check, cpu};

/// [`Scatter`] with the reduction `mean` of ONNX opset 29: each element that updates land on
/// becomes the mean of them and of its own value.
///
/// Integers are summed exactly, and the quotient is floored. Floats are summed in index order in
/// f32 (f64 for f64), divided, and then rounded to their own type.
///
/// On the CPU it sorts the tuples, in [`scratch_len`](Operator::scratch_len) words that the caller
/// lends: to [`run_using`](Self::run_using), [`Operator::run_with_scratch`] or
/// [`Part::run_with_scratch`](crate::Part::run_with_scratch). A run without them sorts a few at a
/// time on the stack, in a time that grows with the square of their number.
///
/// ```
/// # use clops_core::{DType, Operator, ScatterMean, TensorInfo};
/// let cells = TensorInfo::new(DType::I32, &[2])?;
/// let indices = TensorInfo::new(DType::I32, &[2, 1])?;
/// let mean = ScatterMean::in_place(&cells, &indices, &cells)?;
/// let (mut values, mut scratch) = ([-1, 5], vec![0; mean.scratch_len()]);
/// mean.run_using(None, &[0, 0], &[-2, -4], &mut values, &mut scratch)?;
/// assert_eq!(values, [-3, 5]);
/// # Ok::<(), clops_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ScatterMean(Scatter);

type Constructor = fn(&TensorInfo, &TensorInfo, &TensorInfo, Reduction) -> Result<Scatter>;

impl ScatterMean {
    /// The output starts as a copy of `data`.
    pub fn new(data: &TensorInfo, indices: &TensorInfo, updates: &TensorInfo) -> Result<Self> {
        Self::by(Scatter::new, [data, indices, updates])
    }

    /// The output starts as zeros, and only the updates count towards each mean.
    pub fn into_zeros(
        output: &TensorInfo,
        indices: &TensorInfo,
        updates: &TensorInfo,
    ) -> Result<Self> {
        Ok(Self::by(Scatter::into_zeros, [output, indices, updates])?.include_self(false))
    }

    /// The output starts as it is.
    pub fn in_place(
        output: &TensorInfo,
        indices: &TensorInfo,
        updates: &TensorInfo,
    ) -> Result<Self> {
        Self::by(Scatter::in_place, [output, indices, updates])
    }

    fn by(construct: Constructor, [data, indices, updates]: [&TensorInfo; 3]) -> Result<Self> {
        let dtype = data.dtype();
        check::supported(
            Operand::Data,
            dtype,
            dtype != DType::Bool && !dtype.is_quantized(),
            "an integer or a float",
        )?;
        construct(data, indices, updates, Reduction::Add).map(Self)
    }

    /// See [`Scatter::wrap_negative`].
    #[must_use]
    pub fn wrap_negative(self, wrap: bool) -> Self {
        Self(self.0.wrap_negative(wrap))
    }

    /// See [`Scatter::skip_out_of_range`].
    #[must_use]
    pub fn skip_out_of_range(self, skips: bool) -> Self {
        Self(self.0.skip_out_of_range(skips))
    }

    /// See [`Scatter::include_self`].
    #[must_use]
    pub fn include_self(self, includes: bool) -> Self {
        Self(self.0.include_self(includes))
    }

    /// Like [`Scatter::run`], using [`scratch_len`](Operator::scratch_len) words of `scratch`.
    ///
    /// Their contents do not matter, and fewer give the same result more slowly.
    pub fn run_using<T: Element, I: Element>(
        &self,
        data: Option<&[T]>,
        indices: &[I],
        updates: &[T],
        output: &mut [T],
        scratch: &mut [usize],
    ) -> Result<Outcome> {
        let inputs = self.0.views(data, indices, updates);
        let inputs = &inputs[usize::from(data.is_none())..];
        let output = ViewMut::new(self.output(), output);
        cpu::check_buffers(self, &inputs, output.as_view())?;
        cpu::run(self, &inputs, output, scratch)
    }

    /// Like [`run_using`](Self::run_using), with no scratch memory.
    #[deprecated = "its time grows with the square of the tuples; call `run_using`"]
    pub fn run<T: Element, I: Element>(
        &self,
        data: Option<&[T]>,
        indices: &[I],
        updates: &[T],
        output: &mut [T],
    ) -> Result<Outcome> {
        self.run_using(data, indices, updates, output, &mut [])
    }
}

impl Operator for ScatterMean {
    fn scratch_len(&self) -> usize {
        let indices = self.inputs()[self.inputs().len() - 2].shape();
        indices[..indices.len() - 1].iter().product::<usize>().saturating_mul(2)
    }
}

impl Rule for ScatterMean {
    fn configured(&self) -> (&[TensorInfo], &TensorInfo) {
        self.0.configured()
    }

    fn output_mut(&mut self, checked: Checked) -> &mut TensorInfo {
        self.0.output_mut(checked)
    }

    fn operand(&self, input: usize) -> Operand {
        self.0.operand(input)
    }

    fn check(&self, inputs: &dyn Infos, output: &TensorInfo) -> Result {
        self.0.check(inputs, output)
    }

    fn lower<E: Executor>(
        &self,
        inputs: &dyn Infos,
        output: &TensorInfo,
        executor: &mut E,
    ) -> Result<(), E::Error> {
        let first = self.0.indices_input();
        let plan = self.0.configure(Indexed::scatter(
            [output, inputs.info(first), inputs.info(first + 1)],
            first,
        ));
        self.0.start(inputs, output, &plan, executor)?;
        executor.mean(&plan, self.0.includes_self)
    }

    fn fusion(&self) -> crate::plan::Fusion {
        self.0.fusion()
    }

    /// Each tuple looks at all the others, so this takes quadratic time.
    fn reference(&self, inputs: &[View], output: &mut Cells) -> Result<Outcome> {
        self.0.verdict(for_each_tuple(&self.0, inputs, output.info, |_, _| {}))?;
        self.0.start_reference(inputs, output);
        let (info, updates) = (output.info, inputs[inputs.len() - 1]);
        let dtype = info.dtype();
        Ok(for_each_tuple(&self.0, inputs, info, |batch, tuple| {
            let each_equal = |visit: &mut dyn FnMut(&[usize])| {
                for_each_tuple(&self.0, inputs, info, |batch, other| {
                    if other == tuple {
                        visit(batch);
                    }
                });
            };
            let mut is_first = true;
            each_equal(&mut |other| is_first &= other >= batch);
            if !is_first {
                return;
            }
            for_each_position(&info.shape()[tuple.len()..], |within| {
                let cell = output.at(&joined(tuple, &within));
                let (mut sum, mut count) = (Value::load(dtype, cell), self.0.includes_self.into());
                each_equal(&mut |batch| {
                    sum = match (sum, Value::load(dtype, updates.at(&joined(batch, &within)))) {
                        (_, first) if count == 0 => first,
                        (Value::Integer(a), Value::Integer(b)) => Value::Integer(a + b),
                        (Value::Float(a), Value::Float(b)) if dtype == DType::F64 => {
                            Value::Float(a + b)
                        }
                        (a, b) => Value::Float((a.to_f32() + b.to_f32()).into()),
                    };
                    count += 1;
                });
                let mean = match sum {
                    Value::Integer(sum) => Value::Integer(sum.div_euclid(count)),
                    Value::Float(sum) if dtype == DType::F64 => Value::Float(sum / count as f64),
                    sum => Value::Float((sum.to_f32() / count as f32).into()),
                };
                mean.store(dtype, cell);
            });
        }))
    }
}
