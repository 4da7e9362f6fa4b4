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

/// An array of `$len` values. `array::from_fn` is not always inlined, and would then lose the vector unit.
macro_rules! each {
    ($len:expr, $at:ident => $value:expr) => {{
        let mut values = [{
            let $at = 0usize;
            $value
        }; $len];
        #[allow(clippy::reversed_empty_ranges, clippy::needless_range_loop)]
        for $at in 1..$len {
            values[$at] = $value;
        }
        values
    }};
}

mod base;
mod copy;
pub(super) mod fold;
mod indexed;
mod map;
mod product;
pub(super) mod sample;
mod scale;
mod screen;

pub(super) use base::arch::{Isa, detect};
pub(super) use base::lanes::Lane;
pub(super) use base::vector::prefetch_lines;
pub(super) use copy::{Shuffle, copy, fill, join, mirror, split_pixels};
pub(super) use indexed::{count_skipped, gather, scatter};
pub(super) use map::{call, convert, look_up, look_up_wide, normalize, pair, round};
pub(super) use product::{read_reals, sums_of_codes, sums_of_floats};
pub(super) use scale::{classes, mark, resize_across};
pub(super) use screen::screen;
