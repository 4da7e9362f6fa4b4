use super::folded::{extreme, float_sum};
use super::prelude::*;
use crate::exponential::Exponential;
use crate::plan::{Fold, Segments};

operator! {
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
    pub struct Softmax(1 => 1) { axis: usize }
}

impl Softmax {
    /// Fails unless the input is a float and has this axis.
    pub fn new(input: &TensorInfo, axis: i32) -> Result<Self> {
        check::supported(Operand::Input(0), input.dtype(), input.dtype().is_float(), "a float")?;
        let axis = resolve(axis, input.rank())?;
        check::positions(input.shape()[axis], u32::MAX as usize)?;
        Self::of([input], [input], axis)
    }

    run_on_slices!(<T> T => T);
}

impl Rule for Softmax {
    fn kept_axis(&self, axis: usize) -> Option<usize> {
        (axis != self.axis).then_some(axis)
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        if run.output().is_empty() {
            return Ok(());
        }
        let segments = Segments::new(0, run.input(0), &[self.axis], run.outputs);
        executor.fold(&segments.in_memory_order(), Fold::Softmax)
    }

    fn reference(&self, inputs: &[View], outputs: &mut [ViewMut]) -> Result<usize> {
        let (input, axis, dtype) = (inputs[0], self.axis, outputs[0].info.dtype());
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
                    .store(dtype, outputs[0].at(&moved_to(start, axis, number)));
            }
        });
        Ok(0)
    }
}
