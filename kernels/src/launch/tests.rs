//! Which launches a plan becomes, and the arithmetic that sizes them.

extern crate std;

use super::lines::{Lines, alignment, share_out};
use super::scratch::{Claims, Sorting};
use super::*;
use crate::params::Divisor;
use clops_core::DType::*;
use clops_core::plan::Axis;
use clops_core::rule::Run;
use clops_core::{
    Concat, DType, Gather, Operator, Pad, PadMode, Reduction, Reverse, Scatter, TensorInfo,
    Transpose,
};
use std::vec::Vec;

const MALI: Limits = Limits { group: 256, cores: 4, fast_local_memory: false };

/// A launch's kernel, its grid, and its bytes of local memory.
type Launch = (&'static str, Grid, usize);

impl Queue for Vec<Launch> {
    fn enqueue(&mut self, call: &Call, grid: Grid) -> Result {
        assert!(call.program.kernels.contains(&call.kernel));
        self.push((call.kernel, grid, call.local_bytes));
        Ok(())
    }

    fn read_scratch(&mut self, _: &mut [u8]) -> Result {
        Ok(())
    }
}

fn dense(dtype: DType, shape: &[usize]) -> TensorInfo {
    TensorInfo::new(dtype, shape).unwrap()
}

fn launches(op: &impl Operator, limits: Limits) -> Vec<Launch> {
    let mut launches = Vec::new();
    let run = Run { inputs: &op.inputs(), outputs: &[op.output()] };
    op.lower(run, &mut Launcher::new(&mut launches, limits, true, 1)).unwrap();
    launches
}

fn kernels(op: &impl Operator, limits: Limits) -> Vec<&'static str> {
    launches(op, limits).into_iter().map(|launch| launch.0).collect()
}

#[test]
fn a_reversal_takes_the_kernel_of_its_layout() {
    for (dtype, shape, axis, kernel) in [
        (F32, &[8, 64][..], 0, "units16"),
        (U8, &[8, 1001], 0, "rows"),
        (U8, &[8, 640, 4], 1, "flip"),
        (U8, &[8, 640, 3], 1, "flip_triples"),
        (U8, &[8, 640, 3], 2, "flip_triples"),
    ] {
        assert_eq!(kernels(&Reverse::new(&dense(dtype, shape), &[axis]).unwrap(), MALI), [kernel]);
    }
}

#[test]
fn nothing_is_staged_unless_local_memory_is_fast() {
    let transpose = Transpose::new(&dense(U8, &[255, 169]), &[1, 0]).unwrap();
    let mirror = Reverse::new(&dense(U8, &[8, 640, 3]), &[1]).unwrap();
    let narrow = Transpose::new(&dense(U8, &[13, 1001]), &[1, 0]).unwrap();
    let planes = Concat::new(std::vec![dense(U8, &[999, 1]); 9], 1).unwrap();
    for fast_local_memory in [false, true] {
        let limits = Limits { fast_local_memory, ..MALI };
        assert_eq!(kernels(&transpose, limits) == ["transpose_staged1"], fast_local_memory);
        assert_eq!(kernels(&narrow, limits) == ["transpose_boxes"], fast_local_memory);
        assert_eq!(kernels(&planes, limits) == ["join_staged"], fast_local_memory);
        assert_eq!(launches(&mirror, limits)[0].2 > 16, fast_local_memory);
    }
}

#[test]
fn a_border_and_sixteen_inputs_each_take_one_launch() {
    let picture = dense(U8, &[56, 56, 3]);
    for mode in [PadMode::Zero, PadMode::Edge, PadMode::Reflect, PadMode::Wrap] {
        let pad = Pad::new(&picture, &[[1, 2], [2, 1], [0, 1]], mode).unwrap();
        assert_eq!(kernels(&pad, MALI), ["pad"]);
    }
    assert_eq!(kernels(&Concat::new(std::vec![picture; 16], -1).unwrap(), MALI), ["join"]);
}

#[test]
fn a_gather_takes_the_kernel_of_its_slices() {
    for (width, kernel) in [(3, "gather_fours"), (4, "gather"), (131, "gather_rows")] {
        let gather = Gather::new(&dense(U8, &[256, width]), &dense(U8, &[4096]), 0).unwrap();
        assert_eq!(kernels(&gather, MALI), [kernel]);
        assert_eq!(kernels(&gather.skip_out_of_range(true), MALI), ["fill", kernel]);
    }
}

/// A step of 2 GiB or more would go backwards.
#[test]
fn moves_are_never_too_far_apart_for_a_signed_step() {
    let far = Axis { extent: 2, dst: 64, src: [i32::MAX as isize; 4] };
    assert!(moves::can_step(far, 1) && !moves::can_step(far, 2));
    let mut levels = [Axis { extent: 16, ..Axis::UNIT }, Axis { extent: 4, ..far }];
    assert_eq!(moves::spread(&mut levels, 16, |_| true).times, 1);
}

#[test]
fn one_launch_takes_up_to_128_tuples_and_fewer_of_wide_slices() {
    for (count, width, is_one) in
        [(128, 1, true), (129, 1, false), (128, 4096, false), (8, 4096, true)]
    {
        let [output, indices, updates] =
            [(F32, [9, width]), (I32, [count, 1]), (F32, [count, width])]
                .map(|(dtype, shape)| dense(dtype, &shape));
        let scatter = Scatter::in_place(&output, &indices, &updates, Reduction::Add).unwrap();
        assert_eq!(kernels(&scatter, MALI) == ["scatter_few"], is_one, "{count} of {width}");
    }
}

#[test]
fn long_work_is_cut_into_adjoining_launches_of_whole_groups() {
    let copy = Reverse::new(&dense(U8, &[(100 << 20) + 16]), &[]).unwrap();
    for group in [32, 64, 256] {
        let mut next = 0;
        for (_, grid, _) in launches(&copy, Limits { group, ..MALI }) {
            assert_eq!((grid.first, grid.group, grid.count % group), (next, group, 0));
            assert!(grid.load <= 1.0);
            next += grid.count;
        }
        // The last block starts a part of its own.
        assert_eq!(next, (100 << 16) / moves::MOST_MOVES + MAX_GROUP);
    }
}

/// Configuring reserves scratch memory for the most tuples and the sparsest keys.
#[test]
fn fewer_tuples_and_denser_keys_need_no_more_scratch() {
    for count in (1..3000).chain([16_383, 16_384, 16_385]) {
        let reserved = Claims::new(count, usize::MAX).end;
        assert!(Claims::new(count - 1, usize::MAX).end <= reserved);
        assert!(Sorting::new(count - 1, &MALI).end <= Sorting::new(count, &MALI).end);
        for keys in (0..24).flat_map(|power| [1 << power, (1 << power) + 1]) {
            let claims = Claims::new(count, keys);
            // A search ends at an empty bucket, unless each key has its own.
            assert!(claims.end <= reserved && claims.buckets >= count.min(keys));
        }
    }
}

#[test]
fn a_reciprocal_gives_a_quotient_that_is_at_most_one_short() {
    for extent in [1, 2, 3, 7, 640, 65_535, 1 << 31, u32::MAX] {
        let reciprocal = u64::from(Divisor::new(extent as usize).reciprocal);
        for number in [0, extent - 1, extent, u32::MAX / 2, u32::MAX] {
            assert!(number / extent - ((u64::from(number) * reciprocal) >> 32) as u32 <= 1);
        }
    }
}

#[test]
fn work_items_cover_their_line() {
    assert_eq!([alignment([48, 32]), alignment([12, 8]), alignment([0])], [16, 4, 16]);
    for units in 1..3000usize {
        assert!((units.div_ceil(4)..=units).contains(&share_out(units, 4)));
    }
    for (dst, length) in (0..32usize).flat_map(|dst| (1..70).map(move |length| (dst, length))) {
        let lines = Lines { dst, src: [0; 4], axes: &[] };
        assert_eq!(lines.tiles(1, 0, length), (dst + length).div_ceil(16) - dst / 16);
    }
}

/// A run may have shorter segments than were configured, and then ranks them in other rounds.
#[test]
fn shorter_segments_need_no_more_room_to_be_ranked() {
    for (k, group) in [(5, 256), (33, 256), (40, 64), (300, 256)] {
        let bytes = |len| ranks::Ranks::new(F32, len, k, &Limits { group, ..MALI }).bytes(1);
        assert!((k..k << 11).map(bytes).is_sorted(), "k = {k}");
    }
}
