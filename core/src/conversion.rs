//! What becomes of one element when its type changes.

use crate::{DType, Quant, bf16, f16};
use bytemuck::pod_read_unaligned as read;

/// A change of type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Conversion {
    /// Keeps the value, as far as it can.
    Cast,
    /// From a real value to a stored one.
    Quantize(Quant),
    /// From a stored value to a real one.
    Dequantize(Quant),
}

/// Of a number below 2^22. Ties go to the even one. Unlike a call of `libm`, it can be put in vectors.
#[inline(always)]
pub(crate) fn nearest_whole(number: f32) -> f32 {
    const ROUNDER: f32 = (3 << 22) as f32;
    number + ROUNDER - ROUNDER
}

/// Any element, exactly.
#[derive(Clone, Copy)]
pub(crate) enum Value {
    Integer(i128),
    Float(f64),
}

impl Value {
    #[inline]
    pub fn load(dtype: DType, element: &[u8]) -> Self {
        let element = &element[..dtype.size()];
        match dtype {
            DType::Bool => Self::Integer((element[0] != 0).into()),
            DType::U8 | DType::QU8 => Self::Integer(element[0].into()),
            DType::I8 | DType::QI8 => Self::Integer((element[0] as i8).into()),
            DType::U16 => Self::Integer(read::<u16>(element).into()),
            DType::I16 => Self::Integer(read::<i16>(element).into()),
            DType::U32 => Self::Integer(read::<u32>(element).into()),
            DType::I32 => Self::Integer(read::<i32>(element).into()),
            DType::U64 => Self::Integer(read::<u64>(element).into()),
            DType::I64 => Self::Integer(read::<i64>(element).into()),
            DType::F16 => Self::Float(read::<f16>(element).to_f32().into()),
            DType::BF16 => Self::Float(read::<bf16>(element).to_f32().into()),
            DType::F32 => Self::Float(read::<f32>(element).into()),
            DType::F64 => Self::Float(read(element)),
        }
    }

    /// An integer wraps into an integer type. A float is truncated and saturates, with NaN as 0.
    /// Into a float type, both round once, to nearest even.
    #[inline]
    pub fn store(self, dtype: DType, element: &mut [u8]) {
        let (element, bits) = (&mut element[..dtype.size()], 8 * dtype.size() as u32);
        match (dtype, self) {
            (DType::Bool, _) => element[0] = (self.to_f64() != 0.0).into(),
            (DType::F16, _) => {
                element.copy_from_slice(&f16::from_f32(self.to_odd_f32()).to_ne_bytes())
            }
            (DType::BF16, _) => {
                element.copy_from_slice(&bf16::from_f32(self.to_odd_f32()).to_ne_bytes())
            }
            (DType::F32, _) => element.copy_from_slice(&self.to_f32().to_ne_bytes()),
            (DType::F64, _) => element.copy_from_slice(&self.to_f64().to_ne_bytes()),
            (_, Self::Float(x)) => {
                let lowest = if dtype.is_signed() { -1 << (bits - 1) } else { 0 };
                Self::Integer((x as i128).clamp(lowest, lowest + (1 << bits) - 1))
                    .store(dtype, element);
            }
            (_, Self::Integer(n)) => {
                let low_end = if cfg!(target_endian = "little") { 0 } else { 16 - element.len() };
                element.copy_from_slice(&n.to_ne_bytes()[low_end..][..element.len()]);
            }
        }
    }

    #[inline]
    pub fn to_f32(self) -> f32 {
        match self {
            Self::Integer(n) => n as f32,
            Self::Float(x) => x as f32,
        }
    }

    #[inline]
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(n) => n as f64,
            Self::Float(x) => x,
        }
    }

    pub fn to_integer(self) -> i128 {
        match self {
            Self::Integer(n) => n,
            Self::Float(x) => x as i128,
        }
    }

    /// The neighbouring f32 with an odd last bit, unless one is exact. Rounding that to fewer
    /// digits gives what rounding the value itself would; rounding the nearest f32 may not.
    fn to_odd_f32(self) -> f32 {
        let nearest = self.to_f32();
        let excess = match self {
            Self::Integer(n) => (nearest as i128).abs().partial_cmp(&n.abs()),
            Self::Float(x) => f64::from(nearest).abs().partial_cmp(&x.abs()),
        };
        match excess {
            Some(excess) if excess.is_ne() => {
                f32::from_bits((nearest.to_bits() - u32::from(excess.is_gt())) | 1)
            }
            _ => nearest,
        }
    }
}

impl Conversion {
    /// Converts the element at the start of `src` into the start of `dst`.
    #[inline]
    pub fn apply(self, from: DType, src: &[u8], to: DType, dst: &mut [u8]) {
        let value = Value::load(from, src);
        let converted = match self {
            Self::Cast => value,
            Self::Quantize(quant) => {
                let steps = libm::roundevenf(value.to_f32() / quant.scale());
                Value::Float(
                    (if steps.is_nan() { 0.0 } else { steps } + quant.zero_point() as f32).into(),
                )
            }
            Self::Dequantize(quant) => {
                Value::Float(((value.to_f32() - quant.zero_point() as f32) * quant.scale()).into())
            }
        };
        converted.store(to, dst);
    }
}
