//! The loops for NEON and AVX2. Each is written once; `neon` and `avx2` hold what differs.

/// Compiles `$body`, and all that is inlined into it, with the instructions of `$unit`.
macro_rules! vectorized {
    ($unit:expr, $body:expr) => {
        fearless_simd::Simd::vectorize(
            $unit,
            #[inline(always)]
            move || $body,
        )
    };
}

mod ahead;
#[cfg_attr(target_arch = "aarch64", path = "neon.rs")]
#[cfg_attr(target_arch = "x86_64", path = "avx2.rs")]
mod arch;
mod cell;
mod columns;
mod combine;
mod convert;
mod copy;
mod decode;
mod firmware;
mod gather;
mod heads;
mod interleave;
mod join;
mod lanes;
mod line;
mod loads;
mod map;
mod mapper;
mod mirror;
mod output;
mod pad;
mod period;
mod periodic;
mod picks;
mod repeater;
mod round;
mod rows;
mod runs;
mod scatter;
mod shuffle;
mod singles;
mod tile;
mod transpose;
mod turn;
mod turning;
mod unweave;
mod vector;
mod weave;

pub(super) use ahead::Ahead;
pub(super) use arch::{Unit, detect};
pub(super) use convert::{convert, convert_row};
pub(super) use copy::{copy, fill, join};
pub(super) use gather::{count_skipped, gather};
pub(super) use join::join_many;
pub(super) use map::map_by_slices;
pub(super) use mirror::mirror;
pub(super) use output::Output;
pub(super) use pad::pad;
pub(super) use round::{round, round_row};
pub(super) use scatter::scatter;
pub(super) use singles::Singles;
