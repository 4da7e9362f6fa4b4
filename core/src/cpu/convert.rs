//! Without a vector unit, converts a few elements at a time through a wide type that holds them
//! exactly. That takes one loop for each source and a few for each destination, not one for each pair.

use super::common::cast::{Castable, cast, each};
use super::common::number::with_number;
use crate::element::holds;
use crate::plan::Conversion;
use crate::{DType, Storage, bf16, f16};

/// Elements that are wide at one time.
const BATCH: usize = 64;

/// Converts elements until either slice ends.
type RowLoop = fn(&[u8], &mut [u8]);

/// Fills `dst` from the start of `src`. Only the types that `S` and `T` hold are compiled in.
pub(super) fn convert<S: Storage, T: Storage>(
    conversion: Conversion,
    types: [DType; 2],
    src: &[u8],
    dst: &mut [u8],
) {
    if_simd!(isa => return super::simd::convert::<S, T>(isa, conversion, types, src, dst));
    if let Some(route) = route::<S, T>(conversion, types) {
        route.follow(conversion, types, src, dst);
    }
}

fn route<S: Storage, T: Storage>(conversion: Conversion, [from, to]: [DType; 2]) -> Option<Route> {
    match conversion {
        Conversion::Cast if const { holds::<S>(DType::Bool) } && from == DType::Bool => {
            Route::by::<f32, T>(|src, dst| each(src, dst, |n: u8| f32::from(n != 0)), to)
        }
        Conversion::Cast => with_number!(S, from, N => Route::of::<N, T>(to)),
        _ => with_number!(S, from, N => Route::by::<f32, T>(cast::<N, f32>, to);
            u8, i8, f16, bf16, f32),
    }
}

/// The way through a wide type of `size` bytes.
struct Route {
    widen: RowLoop,
    size: usize,
    narrow: RowLoop,
}

impl Route {
    #[inline(always)]
    fn of<N: Castable, T: Storage>(to: DType) -> Option<Self> {
        Self::by::<N::Wide, T>(cast::<N, N::Wide>, to)
    }

    #[inline(always)]
    fn by<W: Castable, T: Storage>(widen: RowLoop, to: DType) -> Option<Self> {
        let narrow: RowLoop = if const { holds::<T>(DType::Bool) } && to == DType::Bool {
            |src, dst| each(src, dst, |wide: W| u8::from(wide != W::zeroed()))
        } else {
            with_number!(T, to, N => Some(cast::<W, N> as RowLoop))?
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
    let elements = wide.as_chunks_mut().0.iter_mut();
    match conversion {
        Conversion::Cast => {}
        Conversion::Quantize(quant) => elements.for_each(|element| {
            let steps = libm::roundevenf(f32::from_ne_bytes(*element) / quant.scale());
            let steps = if steps.is_nan() { 0.0 } else { steps };
            *element = (steps + quant.zero_point() as f32).to_ne_bytes();
        }),
        Conversion::Dequantize(quant) => elements.for_each(|element| {
            let steps = f32::from_ne_bytes(*element) - quant.zero_point() as f32;
            *element = (steps * quant.scale()).to_ne_bytes();
        }),
    }
}
