//! Seeded layouts with short, odd and joined axes, large enough to reach the general loops.

use super::testing::*;
use crate::DType::{self, *};
use crate::{
    Cast, Concat, Elementwise, Function, Gather, Operator, Pad, PadMode, Reduction, Reverse,
    Scatter, Stack, TensorInfo, Transpose, ViewMut,
};
use fastrand::Rng;

const TYPES: [DType; 6] = [U8, U8, U8, U16, U32, U64];

/// A few axes with at most `most` elements between them.
fn shape(rng: &mut Rng, most: usize) -> Vec<usize> {
    let extent = |rng: &mut Rng| {
        let longest = pick(rng, &[4, 17, 17, 70, 300, 1200]);
        rng.usize(1..=longest)
    };
    within(most, || (0..rng.usize(2..=4)).map(|_| extent(rng)).collect())
}

/// Mostly into a dense output.
#[track_caller]
fn check_mostly_dense(rng: &mut Rng, op: impl Operator) {
    let (dtype, shape) = (op.output().dtype(), op.output().shape().to_vec());
    let output = if rng.bool() { dense(dtype, &shape) } else { any_layout(rng, dtype, &shape) };
    check_on_noise(rng, &op.with_output(&output).unwrap());
}

fn any_tensor(rng: &mut Rng, most: usize) -> TensorInfo {
    let (dtype, shape) = (pick(rng, &TYPES), shape(rng, most));
    any_layout(rng, dtype, &shape)
}

#[test]
fn transposes_of_any_axes() {
    let rng = &mut Rng::with_seed(1);
    for _ in 0..2000 {
        let input = any_tensor(rng, 12_000);
        let mut order: Vec<_> = (0..input.rank() as i32).collect();
        // The last axis then makes an element of any size.
        let moved = order.len() - usize::from(rng.bool());
        rng.shuffle(&mut order[..moved]);
        check_mostly_dense(rng, Transpose::new(&input, &order).unwrap());
    }
}

#[test]
fn borders_in_every_mode() {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..2000 {
        let input = any_tensor(rng, 2000);
        let side = |rng: &mut Rng| pick(rng, &[0, 1, 1, 2, 3, 9, -1]);
        let pads = input.shape().iter().map(|&extent| match rng.bool() && extent > 2 {
            true => [side(rng), side(rng)],
            false => [0, isize::from(rng.u8(..4) == 0)],
        });
        let pads: Vec<_> = pads.collect();
        let pad = match pick(rng, &[PadMode::Zero, PadMode::Edge, PadMode::Reflect, PadMode::Wrap])
        {
            PadMode::Zero if input.dtype() == U32 => Pad::constant(&input, &pads, 0x0102_0304u32),
            PadMode::Zero if input.dtype() == U8 => Pad::constant(&input, &pads, 114u8),
            mode => Pad::new(&input, &pads, mode),
        };
        check_mostly_dense(rng, pad.unwrap());
    }
}

#[test]
fn a_border_round_an_axis_whose_stride_is_never_taken() {
    let rng = &mut Rng::with_seed(6);
    for stride in [isize::MIN, isize::MAX] {
        let input = dense(U8, &[1, 1, 100]).with_layout(&[stride, stride, 1], 0).unwrap();
        check_on_noise(rng, &Pad::new(&input, &[[2, 2], [2, 2], [1, 1]], PadMode::Edge).unwrap());
    }
}

#[test]
fn joins_of_many_inputs() {
    let rng = &mut Rng::with_seed(3);
    for _ in 0..500 {
        let (dtype, count) = (pick(rng, &TYPES), pick(rng, &[3, 5, 6, 12, 16, 17, 32, 33, 40]));
        let (widest, are_alike) = (pick(rng, &[1, 2, 3, 4, 17, 40]), rng.bool());
        let rows = rng.usize(1..=20_000 / count / widest);
        let input = |_| {
            let width = if are_alike { widest } else { rng.usize(0..=widest) };
            let shape = [rows, width];
            if rng.usize(..2 * count) == 0 {
                any_layout(rng, dtype, &shape)
            } else {
                dense(dtype, &shape)
            }
        };
        let inputs: Vec<_> = (0..count).map(input).collect();
        if are_alike && rng.bool() {
            let axis = rng.i32(0..3);
            check_mostly_dense(rng, Stack::new(inputs, axis).unwrap());
        } else {
            check_mostly_dense(rng, Concat::new(inputs, 1).unwrap());
        }
    }
}

#[test]
fn broadcasts_of_any_axes() {
    let rng = &mut Rng::with_seed(4);
    for _ in 0..500 {
        let (dtype, whole) = (pick(rng, &TYPES), shape(rng, 12_000));
        let stored: Vec<_> = whole.iter().map(|&extent| pick(rng, &[1, extent])).collect();
        let input = any_layout(rng, dtype, &stored).broadcast_to(&whole).unwrap();
        check_mostly_dense(rng, Reverse::new(&input, &[]).unwrap());
    }
}

#[test]
fn reversals_of_any_axes_also_in_place() {
    let rng = &mut Rng::with_seed(5);
    for _ in 0..1000 {
        let input = any_tensor(rng, 12_000);
        let axes: Vec<_> = (0..input.rank() as i32).filter(|_| rng.bool()).collect();
        let reverse = Reverse::new(&input, &axes).unwrap();
        let in_place = |data: ViewMut| reverse.run_view_in_place(data).unwrap();
        check_in_place(&reverse, noise(rng, &input), in_place);
        check_mostly_dense(rng, reverse);
    }
}

#[test]
fn transposes_whose_sides_have_two_axes_also_with_a_cast() {
    let rng = &mut Rng::with_seed(7);
    for _ in 0..150 {
        let (short, long) = (pick(rng, &[2, 3, 6, 16, 37]), pick(rng, &[64, 130, 256, 300]));
        let mut shape = [2, short, rng.usize(5..50), long];
        shape.swap(1, pick(rng, &[1, 3]));
        let dtype = pick(rng, &[U8, U16, U32, U64]);
        let view = any_layout(rng, dtype, &shape).permute(&[0, 3, 2, 1]).unwrap();
        let to = pick(rng, &[dtype, dtype, U8, F32]);
        check_mostly_dense(rng, Cast::new(&view, to).unwrap());
    }
}

#[test]
fn transposes_of_small_matrices_whose_source_may_overlap() {
    let rng = &mut Rng::with_seed(11);
    for _ in 0..300 {
        let shape = [rng.usize(1..4), rng.usize(1..40), rng.usize(2..200), rng.usize(4..32)];
        let (dtype, step) = (pick(rng, &TYPES), rng.usize(1..=shape[1]));
        let strides = [shape[1] * shape[2] * shape[3], 1, step, step * shape[2]];
        let view = dense(dtype, &shape).with_layout(&strides.map(|it| it as isize), 0).unwrap();
        check_on_noise(rng, &Reverse::new(&view, &[]).unwrap());
    }
}

#[test]
fn rows_of_every_length_in_any_order() {
    let rng = &mut Rng::with_seed(12);
    for len in 1..=260 {
        let shape = [rng.usize(1..5), rng.usize(2..20), rng.usize(2..20), len];
        let rows = dense(U8, &shape).permute(&[0, 2, 1, 3]).unwrap();
        let axes = pick(rng, &[&[][..], &[1], &[0, 2]]);
        check_on_noise(rng, &Reverse::new(&rows, axes).unwrap());
    }
}

#[test]
fn borders_round_many_small_planes() {
    let rng = &mut Rng::with_seed(8);
    for _ in 0..300 {
        let shape = [rng.usize(1..3), rng.usize(5..30), rng.usize(3..8), rng.usize(3..20), 2];
        let (dtype, rows) = (pick(rng, &[U8, U16]), [rng.isize(0..3), rng.isize(-1..3)]);
        let pads = [[0, rng.isize(0..2)], [0, 0], rows, [1, 2], [0, 0]];
        let mode = pick(rng, &[PadMode::Zero, PadMode::Edge, PadMode::Reflect, PadMode::Wrap]);
        let input = any_layout(rng, dtype, &shape);
        check_on_noise(rng, &Pad::new(&input, &pads, mode).unwrap());
    }
}

#[test]
fn functions_of_an_operand_that_repeats_along_a_row() {
    let rng = &mut Rng::with_seed(13);
    for &function in Function::ALL {
        for dtype in [U8, I16, I64, F16, F32, F64] {
            let shape = [2, pick(rng, &[200, 577, 1100, 4200])];
            let input = |number| {
                let stored = [pick(rng, &[1, 2]), pick(rng, &[1, 1, shape[1]])];
                let dtype = if (function, number) == (Function::Where, 0) { Bool } else { dtype };
                dense(dtype, &stored).broadcast_to(&shape).unwrap()
            };
            let inputs: Vec<_> = (0..function.input_count()).map(input).collect();
            Elementwise::new(function, &inputs).into_iter().for_each(|op| check_on_noise(rng, &op));
        }
    }
}

#[test]
fn gathers_from_tables_by_indices_that_are_nearly_all_in_range() {
    let rng = &mut Rng::with_seed(9);
    for _ in 0..600 {
        let shape =
            [pick(rng, &[1, 1, 2]), pick(rng, &[1, 16, 17, 64, 65, 250]), rng.usize(1..=17)];
        let (table, index_type) = (any_layout(rng, U8, &shape), pick(rng, &[U8, U16, I32, I64]));
        let (list, bad) = (dense(index_type, &[rng.usize(200..1500)]), pick(rng, &[0, 3]));
        let inputs = [noise(rng, &table), indices(rng, &list, shape[1], bad)];
        check(rng, &Gather::new(&table, &list, 1).unwrap().skip_out_of_range(true), &inputs);
    }
}

#[test]
fn scatters_of_slices_with_many_rows_however_many_are_skipped() {
    let rng = &mut Rng::with_seed(10);
    for _ in 0..300 {
        let slice = [rng.usize(1..3), pick(rng, &[3, 8, 64, 65, 150]), pick(rng, &[1, 1, 5])];
        let (dtype, count, bad) = (pick(rng, &TYPES), rng.usize(1..40), pick(rng, &[0, 500, 950]));
        let data = any_layout(rng, dtype, &[&[9], &slice[..]].concat());
        let updates = any_layout(rng, dtype, &[&[count], &slice[..]].concat());
        let (list, reduction) =
            (dense(I32, &[count, 1]), pick(rng, &[Reduction::Update, Reduction::Add]));
        let inputs = [indices(rng, &list, 9, bad), noise(rng, &updates)];
        check(rng, &Scatter::in_place(&data, &list, &updates, reduction).unwrap(), &inputs);
    }
}
