//! Carries out plans on the CPU: by `simd` where there is NEON or AVX2, else by small loops.

/// Evaluates `$work` if this core has the vector unit that the `simd` module is written for.
macro_rules! if_simd {
    ($isa:ident => $work:expr) => {
        #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
        if let Some($isa) = $crate::cpu::simd::detect() {
            $work
        }
    };
}

/// Evaluates `$work`, which is inlined, with the vector unit's instructions if there is one.
macro_rules! in_vectors {
    ($work:expr) => {{
        if_simd!(isa => return fearless_simd::Simd::vectorize(isa, #[inline(always)] || $work));
        $work
    }};
}

mod common;
mod convert;
mod copy;
mod draw;
mod executor;
mod fold;
#[cfg(test)]
mod fold_tests;
mod gather;
#[cfg(test)]
mod layout_tests;
mod map;
mod mean;
mod pass;
#[cfg(test)]
mod picture_tests;
mod product;
mod round;
mod sample;
mod scale;
mod scatter;
mod select;
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
mod simd;
mod skipped;
mod sparse;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod to_frame;
mod transforms;
mod window;

pub use common::Inputs;
pub(crate) use executor::Cpu;
pub(crate) use mean::mean_scratch_len;
pub(crate) use product::product_scratch_len;
pub(crate) use sample::{MOST_PLANES, antialias_scratch_len, band_len, interpolate};
pub(crate) use scale::{masks_scratch_len, scaling_scratch_len};
pub(crate) use select::{
    Phase, compaction_scan_len, detection_scan_len, nms_scratch_len, ranking_scan_len,
    ranking_scratch_len,
};
pub(crate) use window::Window;
