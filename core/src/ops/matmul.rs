use super::elementwise::broadcast_shape;
use super::prelude::*;
use crate::cpu;
use crate::info::shape_from;
use crate::plan::{Numbers, PARTIAL_SUMS, Product, Strided};

/// A device adds a sum's terms in one work-item, which must end soon.
const DEEPEST: usize = 1 << 18;

/// A sum of so many products of codes fits 32 bits.
const DEEPEST_OF_CODES: usize = 1 << 15;

operator! {
    /// The matrix product of NumPy and ONNX, for galleries and a head's last layer. It is fastest if one side is small.
    ///
    /// Each input is f32, f16 or quantised. The output is f16 if both are, and otherwise f32. Axes before the last two
    /// broadcast, and an input of rank 1 is a row on the left or a column on the right.
    ///
    /// Codes count less their zero point, and the sum is multiplied by the product of the scales. If both inputs are
    /// codes, the sum of up to 32,768 terms is exact until it becomes an f32. Otherwise there are up to 262,144 terms,
    /// and zeros fill the last four. Term `k` goes into sum `k % 4` by a fused multiply-add in f32, and the result is
    /// `(s0 + s1) + (s2 + s3)`.
    ///
    /// ```
    /// # use clops_core::{DType, MatMul, Operator, TensorInfo};
    /// let (face, gallery) = (TensorInfo::new(DType::F32, &[2])?, TensorInfo::new(DType::F32, &[3, 2])?);
    /// let likeness = MatMul::new(&face, &gallery.permute(&[1, 0])?)?;
    ///
    /// let (mut scores, mut scratch) = ([0f32; 3], vec![0; likeness.scratch_len()]);
    /// likeness.run(&[1f32, 2.0], &[1f32, 0.0, 0.0, 1.0, 3.0, 4.0], &mut scores, &mut scratch)?;
    /// assert_eq!(scores, [1.0, 2.0, 11.0]);
    /// # Ok::<(), clops_core::Error>(())
    /// ```
    pub struct MatMul(2 => 1) {}
}

/// For products and masks: f32, f16 or quantised.
pub(super) fn check_factor(operand: Operand, info: &TensorInfo) -> Result {
    let is_factor = matches!(info.dtype(), DType::F32 | DType::F16) || info.dtype().is_quantized();
    check::supported(
        operand,
        info.dtype(),
        is_factor,
        "f32, f16, or 8 bits with a scale and a zero point",
    )
}

/// For the references: an element less its zero point.
pub(super) fn steps_at(view: &View, position: &[usize]) -> f32 {
    view.value_at(position).to_f32() - view.info.quant().map_or(0, |it| it.zero_point()) as f32
}

/// For the references: the sum of products, in the documented order.
pub(super) fn sum_of_products(
    depth: usize,
    are_whole: bool,
    factors: impl Fn(usize) -> [f32; 2],
) -> f32 {
    if are_whole {
        return (0..depth).map(factors).map(|[a, b]| a as i64 * b as i64).sum::<i64>() as f32;
    }
    let mut sums = [0f32; PARTIAL_SUMS];
    for term in 0..depth.next_multiple_of(PARTIAL_SUMS) {
        let [a, b] = if term < depth { factors(term) } else { [0.0; 2] };
        sums[term % PARTIAL_SUMS] = libm::fmaf(a, b, sums[term % PARTIAL_SUMS]);
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}

/// Its batch, any rows or columns, and its depth.
fn parts(shape: &[usize], is_right: bool) -> (&[usize], &[usize], usize) {
    let (batch, matrix) = shape.split_at(shape.len().saturating_sub(2));
    match matrix {
        [depth, own @ ..] if is_right => (batch, own, *depth),
        [own @ .., depth] => (batch, own, *depth),
        [] => (batch, matrix, 0),
    }
}

impl MatMul {
    /// Multiplies `[.., rows, depth]` by `[.., depth, columns]`. Either may be a transposed view.
    pub fn new(left: &TensorInfo, right: &TensorInfo) -> Result<Self> {
        check_factor(Operand::Input(0), left).and(check_factor(Operand::Input(1), right))?;
        let dtype =
            if [left.dtype(), right.dtype()] == [DType::F16; 2] { DType::F16 } else { DType::F32 };
        Self::of([left, right], [&TensorInfo::new(dtype, &[])?])
    }

    /// Runs on the CPU, on buffers laid out as configured, with [`scratch_len`](Operator::scratch_len) words to work in.
    pub fn run<A: Element, B: Element, C: Element>(
        &self,
        left: &[A],
        right: &[B],
        output: &mut [C],
        scratch: &mut [usize],
    ) -> Result {
        let inputs = [View::new(&self.inputs[0], left), View::new(&self.inputs[1], right)];
        self.run_with_scratch(&inputs, ViewMut::new(self.output(), output), scratch).map(drop)
    }

    /// The axis of an input that an axis of the output lies along, unless that input repeats there.
    #[doc(hidden)]
    pub fn axis_in(&self, input: usize, axis: usize) -> Option<usize> {
        let [(_, rows, _), (_, columns, _)] =
            [0, 1].map(|it| parts(self.inputs[it].shape(), it == 1));
        let (own, batch) = (&self.inputs[input], self.output().rank() - rows.len() - columns.len());
        let found = match axis.checked_sub(batch) {
            None => (axis + own.rank().saturating_sub(2)).checked_sub(batch),
            Some(inner) => {
                (usize::from(inner >= rows.len()) == input).then(|| own.rank() + input - 2)
            }
        };
        found.filter(|&it| own.shape()[it] == self.output().shape()[axis])
    }

    fn is_of_codes(&self) -> bool {
        self.inputs.iter().all(|it| it.dtype().is_quantized())
    }

    fn scale(&self) -> f32 {
        self.inputs.iter().filter_map(TensorInfo::quant).map(|it| it.scale()).product()
    }
}

impl Rule for MatMul {
    fn shape(&self, inputs: &dyn Infos, _: usize) -> Result<Shape> {
        if let Some(input) = (0..2).find(|&it| inputs.info(it).rank() == 0) {
            return Err(Error::Form {
                operand: Operand::Input(input),
                expected: "of a vector or a matrix",
            });
        }
        let [(first, rows, depth), (second, columns, found)] =
            [0, 1].map(|it| parts(inputs.info(it).shape(), it == 1));
        if found != depth {
            return Err(Error::Extent {
                operand: Operand::Input(1),
                axis: second.len(),
                expected: depth,
                found,
            });
        }
        check::positions(depth, if self.is_of_codes() { DEEPEST_OF_CODES } else { DEEPEST })?;
        shape_from(&[&broadcast_shape([first, second].into_iter())?, rows, columns])
    }

    fn scratch_words(&self) -> usize {
        let [(_, rows, depth), (_, columns, _)] =
            [0, 1].map(|it| parts(self.inputs[it].shape(), it == 1));
        cpu::product_scratch_len([rows, columns].map(|it| it.iter().product()), depth)
    }

    fn weight(&self, run: Run) -> usize {
        run.output().len().saturating_mul(parts(run.input(0).shape(), false).2.max(PARTIAL_SUMS))
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        let (mut output, [left, right]) = (run.output().clone(), [0, 1].map(|it| run.input(it)));
        if output.is_empty() {
            return Ok(());
        }
        if right.rank() == 1 {
            output = output.with_unit_axis(output.rank());
        }
        if left.rank() == 1 {
            output = output.with_unit_axis(output.rank() - 1);
        }
        let (batch, depth) = (&output.shape()[..output.rank() - 2], parts(left.shape(), false).2);
        let spread = |info: &TensorInfo, input: usize| {
            let matrix = if info.rank() == 1 { info.with_unit_axis(input) } else { info.clone() };
            matrix.broadcast_to(&shape_from(&[batch, &matrix.shape()[matrix.rank() - 2..]])?)
        };
        let (both, mut outcome) = ([spread(left, 0)?, spread(right, 1)?], Ok(()));
        for_each_position(&batch[..batch.len().saturating_sub(2)], |outer| {
            let mut factors =
                [0, 1].map(|it| Numbers::new(Strided::last(it, &both[it], &outer), &both[it]));
            factors[1].place.strides.swap(2, 3);
            let (extents, dtype, scale) = (output.last_extents(), output.dtype(), self.scale());
            let output = Strided::last(0, &output, &outer);
            outcome = outcome.and_then(|()| {
                executor.product(&Product { extents, depth, factors, output, dtype, scale })
            });
        });
        outcome
    }

    fn element(&self, inputs: &[View], at: Position, bytes: &mut [u8]) {
        let factor = |input: usize, term: usize| {
            let (view, mut position) = (&inputs[input], Position::default());
            for (axis, &index) in at.iter().enumerate().take(self.output().rank()) {
                if let Some(own) = self.axis_in(input, axis).filter(|&it| view.info.shape()[it] > 1)
                {
                    position[own] = index;
                }
            }
            steps_at(view, &moved_to(position, view.info.rank().saturating_sub(1 + input), term))
        };
        let depth = parts(inputs[0].info.shape(), false).2;
        let sum =
            sum_of_products(depth, self.is_of_codes(), |term| [factor(0, term), factor(1, term)]);
        Value::Float((sum * self.scale()).into()).store(self.output().dtype(), bytes);
    }
}
