//! Converts a few elements at a time through a wide type that holds them exactly. That takes one
//! loop for each source and a few for each destination, instead of one for each pair.

use super::number::{load, store, with_number};
use super::walk::Walk;
use crate::plan::{Conversion, Map};
use crate::{DType, Element, Storage, bf16, f16};

/// Elements that are wide at one time.
const BATCH: usize = 64;

/// Converts elements until either slice ends.
type Step = fn(&[u8], &mut [u8]);

/// Only the types that `S` and `T` hold are compiled in.
pub(super) fn convert<S: Storage, T: Storage>(
    plan: &Map,
    conversion: Conversion,
    src: &[u8],
    dst: &mut [u8],
) {
    if_simd!(unit => if super::simd::convert::<S, T>(unit, plan, conversion, src, dst) {
        return;
    });
    let types = [plan.from, plan.to];
    let Some(route) = route::<S, T>(conversion, types) else { return };
    let follow = |src: &[u8], dst: &mut [u8]| route.follow(conversion, types, src, dst);
    if_simd!(unit => return super::simd::map_by_slices(unit, plan, src, dst, &follow));
    for at in Walk::rows(&plan.nest) {
        follow(&src[at.src[0]..], &mut dst[at.dst..][..plan.nest.row]);
    }
}

/// The same for elements that follow each other, and fill whole cache lines of `dst`.
pub(super) fn convert_row<S: Storage, T: Storage>(
    conversion: Conversion,
    types: [DType; 2],
    src: &[u8],
    dst: &mut [u8],
) {
    if_simd!(unit => if super::simd::convert_row::<S, T>(unit, conversion, types, src, dst) {
        return;
    });
    if let Some(route) = route::<S, T>(conversion, types) {
        route.follow(conversion, types, src, dst);
    }
}

fn route<S: Storage, T: Storage>(conversion: Conversion, [from, to]: [DType; 2]) -> Option<Route> {
    match conversion {
        Conversion::Cast if S::holds(DType::Bool) && from == DType::Bool => Route::by::<f32, T>(
            |src, dst| in_vectors!(each(src, dst, |n: u8| f32::from(n != 0))),
            to,
        ),
        // Vectors turn an f64 into other floats, but not an i64.
        Conversion::Cast if S::holds(DType::U32) && from == DType::U32 && to.is_float() => {
            Route::by::<f64, T>(step::<u32, f64>, to)
        }
        Conversion::Cast => with_number!(S, from, N => Route::of::<N, T>(to)),
        _ => with_number!(S, from, N => Route::by::<f32, T>(step::<N, f32>, to);
            u8, i8, f16, bf16, f32),
    }
}

/// The way through a wide type of `size` bytes.
struct Route {
    widen: Step,
    size: usize,
    narrow: Step,
}

impl Route {
    #[inline(always)]
    fn of<N: Number, T: Storage>(to: DType) -> Option<Self> {
        Self::by::<N::Wide, T>(step::<N, N::Wide>, to)
    }

    #[inline(always)]
    fn by<W: Number, T: Storage>(widen: Step, to: DType) -> Option<Self> {
        let narrow: Step = if T::holds(DType::Bool) && to == DType::Bool {
            |src, dst| in_vectors!(each(src, dst, |wide: W| u8::from(wide != W::zeroed())))
        } else {
            with_number!(T, to, N => Some(step::<W, N> as Step))?
        };
        Some(Self { widen, size: size_of::<W>(), narrow })
    }

    /// Fills `dst`.
    fn follow(&self, conversion: Conversion, types: [DType; 2], src: &[u8], dst: &mut [u8]) {
        let ([from, to], mut wide) = (types.map(DType::size), [0; BATCH * size_of::<u64>()]);
        for (src, dst) in src.chunks(BATCH * from).zip(dst.chunks_mut(BATCH * to)) {
            let wide = &mut wide[..dst.len() / to * self.size];
            (self.widen)(src, wide);
            rescale(conversion, wide);
            (self.narrow)(wide, dst);
        }
    }
}

/// Unless it is a cast, `wide` holds `f32`.
fn rescale(conversion: Conversion, wide: &mut [u8]) {
    let cells = wide.as_chunks_mut().0.iter_mut();
    match conversion {
        Conversion::Cast => {}
        Conversion::Quantize(quant) => cells.for_each(|cell| {
            let steps = libm::roundevenf(f32::from_ne_bytes(*cell) / quant.scale());
            let steps = if steps.is_nan() { 0.0 } else { steps };
            *cell = (steps + quant.zero_point() as f32).to_ne_bytes();
        }),
        Conversion::Dequantize(quant) => cells.for_each(|cell| {
            let steps = f32::from_ne_bytes(*cell) - quant.zero_point() as f32;
            *cell = (steps * quant.scale()).to_ne_bytes();
        }),
    }
}

/// Casts at most a batch. The compiler cannot put 16-bit floats in vectors, so those go by f32.
fn step<A: Number, B: Number>(src: &[u8], dst: &mut [u8]) {
    if_simd!(unit => if dst.len() == BATCH * size_of::<B>() {
        use super::simd::convert_row;
        let is_done = match (A::DTYPE, B::DTYPE) {
            (_, DType::F16 | DType::BF16) => {
                let mut singles = [0; BATCH * size_of::<f32>()];
                let widen = |singles: &mut [u8]| in_vectors!(each(src, singles, before_narrowing::<A, B>));
                widen(&mut singles);
                convert_row::<f32, B>(unit, Conversion::Cast, [DType::F32, B::DTYPE], &singles, dst)
            }
            (DType::F16 | DType::BF16, _) => {
                convert_row::<A, B>(unit, Conversion::Cast, [A::DTYPE, B::DTYPE], src, dst)
            }
            _ => false,
        };
        if is_done {
            return;
        }
    });
    in_vectors!(cast::<A, B>(src, dst))
}

/// An f32 that rounds to `B`, a float of 16 bits, as `value` itself would.
#[inline(always)]
fn before_narrowing<A: Number, B: Number>(value: A) -> f32 {
    /// An f32 holds every integer up to this, and an f16 overflows long before.
    const LIMIT: i32 = 1 << f32::MANTISSA_DIGITS;
    match (A::Wide::DTYPE, B::DTYPE) {
        (DType::I64, DType::F16) => {
            value.to::<i64>().clamp(-i64::from(LIMIT), LIMIT.into()) as i32 as f32
        }
        (DType::U64, DType::F16) => value.to::<u64>().min(LIMIT as u64) as i32 as f32,
        _ => value.rounded_to_odd(),
    }
}

#[inline(always)]
pub(super) fn cast<A: Number, B: Number>(src: &[u8], dst: &mut [u8]) {
    each(src, dst, A::to::<B>);
}

#[inline(always)]
fn each<A: Element, B: Element>(src: &[u8], dst: &mut [u8], change: impl Fn(A) -> B) {
    for (to, from) in dst.chunks_exact_mut(size_of::<B>()).zip(src.chunks_exact(size_of::<A>())) {
        store(to, change(load(from)));
    }
}

pub(super) trait Number: Element + PartialEq {
    /// One of the four types below, which holds every value of this one.
    type Wide: Number;

    fn of_i64(wide: i64) -> Self;
    fn of_u64(wide: u64) -> Self;
    fn of_f32(wide: f32) -> Self;
    fn of_f64(wide: f64) -> Self;
    fn to<N: Number>(self) -> N;

    /// An f32 that rounds to 16 bits as the value itself would: if it is not exact, it is the
    /// neighbour whose last bit is set.
    #[inline(always)]
    fn rounded_to_odd(self) -> f32 {
        /// Replaces the bits that an f64 might not hold by one that tells whether any was set.
        macro_rules! sticky {
            ($n:expr, $is_exact:expr) => {
                (if $is_exact { $n } else { ($n | (($n & 0x7ff) + 0x7ff)) & !0x7ff }) as f64
            };
        }
        let exact = match Self::Wide::DTYPE {
            DType::F32 => return self.to(),
            DType::U64 => sticky!(self.to::<u64>(), self.to::<u64>() >> 53 == 0),
            DType::I64 => sticky!(self.to::<i64>(), self.to::<i64>().unsigned_abs() >> 53 == 0),
            _ => self.to(),
        };
        let nearest = exact as f32;
        let (found, wanted) = (f64::from(nearest).abs(), exact.abs());
        let towards_zero = nearest.to_bits() - u32::from(found > wanted);
        f32::from_bits(towards_zero | u32::from(found != wanted))
    }
}

/// Rust's `as` follows the rules of a cast.
macro_rules! primitives {
    ($($($type:ty),+ => $wide:ty, $of_wide:ident;)*) => {$($(
        impl Number for $type {
            type Wide = $wide;

            #[inline(always)]
            fn of_i64(wide: i64) -> Self {
                wide as Self
            }
            #[inline(always)]
            fn of_u64(wide: u64) -> Self {
                wide as Self
            }
            #[inline(always)]
            fn of_f32(wide: f32) -> Self {
                wide as Self
            }
            #[inline(always)]
            fn of_f64(wide: f64) -> Self {
                wide as Self
            }
            #[inline(always)]
            fn to<N: Number>(self) -> N {
                N::$of_wide(self as $wide)
            }
        }
    )+)*};
}

primitives! {
    u8, i8, u16, i16, u32, i32, i64 => i64, of_i64;
    u64 => u64, of_u64;
    f32 => f32, of_f32;
    f64 => f64, of_f64;
}

macro_rules! halves {
    ($($type:ty),*) => {$(
        impl Number for $type {
            type Wide = f32;

            #[inline]
            fn of_i64(wide: i64) -> Self {
                Self::from_f32(before_narrowing::<_, Self>(wide))
            }
            #[inline]
            fn of_u64(wide: u64) -> Self {
                Self::from_f32(before_narrowing::<_, Self>(wide))
            }
            #[inline]
            fn of_f32(wide: f32) -> Self {
                Self::from_f32(wide)
            }
            #[inline]
            fn of_f64(wide: f64) -> Self {
                Self::from_f32(before_narrowing::<_, Self>(wide))
            }
            #[inline]
            fn to<N: Number>(self) -> N {
                N::of_f32(self.to_f32())
            }
        }
    )*};
}

halves!(f16, bf16);
