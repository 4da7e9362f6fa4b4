//! The loops for NEON and AVX2. Each is written once; `base/neon.rs` and `base/avx2.rs` hold what differs.

/// Compiles `$body`, and all that is inlined into it, with the instructions of `$isa`.
macro_rules! vectorized {
    ($isa:expr, $body:expr) => {
        fearless_simd::Simd::vectorize(
            $isa,
            #[inline(always)]
            move || $body,
        )
    };
}

mod base;
mod copy;
mod indexed;
pub(super) mod keys;
mod map;
pub(super) mod powers;
pub(super) mod sample;

pub(super) use base::ahead::Ahead;
#[cfg(target_arch = "x86_64")]
pub(super) use base::arch::prefetch_stretch;
pub(super) use base::arch::{Isa, detect};
pub(super) use base::output::Output;
pub(super) use copy::{copy, fill, join, join_many, mirror, pad};
pub(super) use indexed::{count_skipped, gather, scatter};
pub(super) use map::{Singles, convert, convert_row, round, round_row};
