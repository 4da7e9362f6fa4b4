use crate::conversion::Value;
use crate::{DType, Function, bf16, f16};

named! {
    /// How an update is combined with the value that it lands on.
    ///
    /// Integers wrap, and floats round at each step in their own type. Quantised types take
    /// `Update`, `Min` and `Max`; bool takes `Update`. The mean is [`ScatterMean`](crate::ScatterMean).
    #[derive(Default)]
    pub enum Reduction {
        /// The last update wins.
        #[default]
        Update = "update",
        /// Adds the update.
        Add = "add",
        /// Subtracts the update.
        Sub = "sub",
        /// Multiplies by the update.
        Mul = "mul",
        /// Keeps the smaller. A NaN loses to a number, and -0 is below +0.
        Min = "min",
        /// Keeps the larger. A NaN loses to a number, and -0 is below +0.
        Max = "max",
    }
}

impl Reduction {
    /// The element of `dtype` that the first update replaces, repeated.
    pub(crate) fn identity(self, dtype: DType) -> [u8; 8] {
        let (size, is_float) = (dtype.size(), dtype.is_float());
        let sign = u64::from(dtype.is_signed()) << (8 * size - 1);
        // Bits, since converting from a float would cost firmware 4 KiB.
        let bits = match (self, dtype) {
            (Self::Mul, DType::F16) => f16::ONE.to_bits().into(),
            (Self::Mul, DType::BF16) => bf16::ONE.to_bits().into(),
            (Self::Mul, DType::F32) => 1f32.to_bits().into(),
            (Self::Mul, DType::F64) => 1f64.to_bits(),
            (Self::Mul, _) => 1,
            // A NaN, and -0.
            (Self::Min | Self::Max, _) if is_float => !0,
            (Self::Add, _) if is_float => sign,
            (Self::Min, _) => !sign,
            (Self::Max, _) => sign,
            (Self::Update | Self::Add | Self::Sub, _) => 0,
        };
        core::array::from_fn(|byte| bits.to_le_bytes()[byte % size])
    }

    /// One step of the reference.
    pub(crate) fn apply(self, dtype: DType, bytes: &mut [u8], update: &[u8]) {
        let (old, new) = (Value::load(dtype, bytes), Value::load(dtype, update));
        let order = match (old, new) {
            (Value::Integer(old), Value::Integer(new)) => new.cmp(&old),
            _ => new.to_f64().total_cmp(&old.to_f64()),
        };
        let function = match self {
            Self::Add => Function::Add,
            Self::Sub => Function::Sub,
            Self::Mul => Function::Mul,
            Self::Min | Self::Max if new.is_nan() => return,
            Self::Min if !old.is_nan() && order.is_ge() => return,
            Self::Max if !old.is_nan() && order.is_le() => return,
            Self::Update | Self::Min | Self::Max => return bytes.copy_from_slice(update),
        };
        function.define(dtype, [old, new, new]).store(dtype, bytes);
    }

    pub(crate) fn is_defined_on(self, dtype: DType) -> bool {
        match self {
            Self::Update => true,
            Self::Min | Self::Max => dtype != DType::Bool,
            _ => dtype != DType::Bool && !dtype.is_quantized(),
        }
    }
}
