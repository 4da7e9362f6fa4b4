use super::folded::{extreme, float_sum};
use crate::axis::AxisSet;
use crate::conversion::Value;
use crate::error::{Operand, Result};
use crate::exponential::Exponential;
use crate::operator::Rule;
use crate::plan::{Executor, Fibers, Fold, Infos};
use crate::reference::{Cells, for_each_position, moved_to};
use crate::{AxisOrder, DType, Element, Operator, Outcome, TensorInfo, View, check, cpu};

/// Turns the floats on one axis into shares that add up to 1.
///
/// Each is `exp(x - max) * (1 / sum)` in f32 (f64 for f64), or 0 where that is below the least normal
/// number. The sum has the order of [`Reduce`](crate::Reduce). A NaN or +inf makes every share on its
/// axis NaN, and so does an axis of nothing but -inf.
///
/// ```
/// # use clops_core::{DType, Softmax, TensorInfo};
/// let mut shares = [0f32; 3];
/// Softmax::new(&TensorInfo::new(DType::F32, &[3])?, -1)?.run(&[900.0, 0.0, 900.0], &mut shares)?;
/// assert_eq!(shares, [0.5, 0.0, 0.5]);
/// # Ok::<(), clops_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Softmax {
    inputs: [TensorInfo; 1],
    output: TensorInfo,
    axis: usize,
}

impl Softmax {
    /// Fails unless the input is a float and has this axis.
    pub fn new(input: &TensorInfo, axis: i32) -> Result<Self> {
        check::supported(Operand::Input(0), input.dtype(), input.dtype().is_float(), "a float")?;
        let axis = AxisOrder::OutermostFirst.resolve(axis.into(), input.rank())?;
        check::positions(input.shape()[axis], u32::MAX as usize)?;
        Ok(Self { inputs: [input.clone()], output: input.dense_like(input.shape())?, axis })
    }

    /// Runs on the CPU, on buffers laid out as configured.
    pub fn run<T: Element>(&self, input: &[T], output: &mut [T]) -> Result {
        cpu::run_slices(self, &[input], output)
    }
}

impl Operator for Softmax {}

impl Rule for Softmax {
    configured!(inputs);

    fn check(&self, inputs: &dyn Infos, output: &TensorInfo) -> Result {
        check::alike(Operand::Output, output, inputs.info(0))
    }

    fn lower<E: Executor>(
        &self,
        inputs: &dyn Infos,
        output: &TensorInfo,
        executor: &mut E,
    ) -> Result<(), E::Error> {
        if output.is_empty() {
            return Ok(());
        }
        let fibers = Fibers::new(0, inputs.info(0), AxisSet::of(&[self.axis]), &[output]);
        executor.fold(&fibers.in_memory_order(), Fold::Softmax)
    }

    fn reference(&self, inputs: &[View], output: &mut Cells) -> Result<Outcome> {
        let (input, axis, dtype) = (inputs[0], self.axis, output.info.dtype());
        let len = input.info.shape()[axis];
        for_each_position(input.info.narrow(axis, 0, len.min(1))?.shape(), |start| {
            let value = |number| input.value_at(&moved_to(start, axis, number));
            let peak = value(extreme(0..len, value, false).unwrap_or(0));
            let power = |number| match dtype {
                DType::F64 => (value(number).to_f64() - peak.to_f64()).exponential(),
                _ => (value(number).to_f32() - peak.to_f32()).exponential().into(),
            };
            let sum = float_sum(dtype, len, &power);
            for number in 0..len {
                let (share, least) = match dtype {
                    DType::F64 => (power(number) * (1.0 / sum), f64::MIN_POSITIVE),
                    _ => {
                        let share = power(number) as f32 * (1.0 / sum as f32);
                        (share.into(), f32::MIN_POSITIVE.into())
                    }
                };
                Value::Float(if share < least { 0.0 } else { share })
                    .store(dtype, output.at(&moved_to(start, axis, number)));
            }
        });
        Ok(Outcome::default())
    }
}
