//! Each loop below, at and above its tile. Under test, those are small.

use super::testing::*;
use crate::DType::{self, *};
use crate::conversion::Value;
use crate::plan::{Copier, Fill};
use crate::{Cast, Dequantize, Gather, GatherNd, Quantize};
use crate::{Concat, Floor, Operator, Quant, Reduction, Reverse, Scatter};
use crate::{TensorInfo, Untyped, View, ViewMut};
use fastrand::Rng;

const WIDTHS: [DType; 4] = [U8, U16, U32, U64];
const FLOATS: [DType; 4] = [F16, BF16, F32, F64];
const LENGTHS: [usize; 15] = [1, 2, 3, 5, 15, 16, 17, 31, 32, 33, 64, 65, 129, 257, 1500];

#[track_caller]
fn check_copy(rng: &mut Rng, src: &TensorInfo, dst: &TensorInfo) {
    check_on_noise(rng, &Reverse::new(src, &[]).unwrap().with_output(dst).unwrap());
}

fn any_shape(rng: &mut Rng) -> Vec<usize> {
    let mut shape: Vec<_> = (0..rng.usize(..4)).map(|_| rng.usize(1..6)).collect();
    shape.push(if rng.u8(..50) == 0 { 0 } else { pick(rng, &LENGTHS[..14]) });
    rng.shuffle(&mut shape);
    shape
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn the_vector_unit_is_found_unless_it_is_turned_off() {
    extern crate std;
    if cfg!(target_arch = "x86_64") && std::env::var_os("CLOPS_TEST_PORTABLE").is_some() {
        return assert!(super::simd::detect().is_none());
    }
    #[cfg(target_arch = "x86_64")]
    let expected = cfg!(feature = "std") && std::is_x86_feature_detected!("avx2");
    #[cfg(target_arch = "aarch64")]
    let expected = std::arch::is_aarch64_feature_detected!("neon");
    assert!(super::simd::detect().is_some() || !expected);
}

#[test]
fn mirrors_and_channel_swaps() {
    let rng = &mut Rng::with_seed(1);
    for (dtype, channels) in (1..=17).map(|n| (U8, n)).chain([(U16, 3), (U32, 3), (U32, 4)]) {
        for width in LENGTHS {
            for axes in [&[1][..], &[2], &[0, 1, 2]] {
                let info = dense(dtype, &[3, width, channels]);
                let reverse = Reverse::new(&info, axes).unwrap();
                check_on_noise(rng, &reverse);
                let in_place = |data: ViewMut| reverse.run_view_in_place(data).unwrap();
                check_in_place(&reverse, noise(rng, &info), in_place);
            }
        }
    }
}

#[test]
fn rows_of_every_length_with_and_without_padding() {
    let rng = &mut Rng::with_seed(2);
    for len in (1..300).chain([511, 959, 960, 961, 1024, 1100, 5000, 9000]) {
        for gap in [0, 5] {
            let [src, dst] = [3, gap].map(|gap| laid_out(U8, &[37, len], &[0, 1], gap));
            check_copy(rng, &src, &dst);
        }
    }
}

#[test]
fn transposes() {
    let rng = &mut Rng::with_seed(3);
    for dtype in WIDTHS {
        for rows in [2, 3, 4, 5, 8, 15, 16, 17, 64, 65, 130] {
            for columns in [2, 3, 4, 5, 8, 15, 16, 17, 128, 129, 300] {
                let src = laid_out(dtype, &[rows, columns], &[1, 0], rng.usize(..2));
                let src = flipped(rng, src);
                check_copy(rng, &src, &dense(dtype, src.shape()));
            }
        }
    }
}

#[test]
fn planes_to_pixels_and_back() {
    let rng = &mut Rng::with_seed(4);
    for dtype in WIDTHS {
        for channels in 2..=5 {
            for pixels in [15, 16, 17, 64, 1024, 4095, 4096, 9001] {
                let shape = [2, pixels, channels];
                let (packed, planar) =
                    (dense(dtype, &shape), laid_out(dtype, &shape, &[0, 2, 1], 0));
                check_copy(rng, &planar, &packed);
                check_copy(rng, &packed, &planar);
            }
        }
    }
}

#[test]
fn broadcasts_and_steps() {
    let rng = &mut Rng::with_seed(5);
    for dtype in WIDTHS {
        for len in LENGTHS {
            let dst = dense(dtype, &[len, 3]);
            for strides in [[0, 0], [0, 1], [1, 0], [6, 1], [6, 2], [9, 3], [15, 5], [1, 1]] {
                check_copy(rng, &dst.with_layout(&strides, 1).unwrap(), &dst);
            }
        }
    }
}

#[test]
fn joins_of_narrow_and_wide_inputs() {
    let rng = &mut Rng::with_seed(6);
    let narrow = [&[1; 2][..], &[1; 3], &[1; 4], &[1; 5], &[3, 1], &[2, 5, 1]];
    let wide = [&[61, 64, 67, 33][..], &[600, 1], &[130, 300]];
    for dtype in WIDTHS {
        for widths in narrow.into_iter().chain(wide) {
            for rows in LENGTHS.into_iter().filter(|rows| rows * widths[0] < 5000) {
                let inputs: Vec<_> = widths.iter().map(|&w| dense(dtype, &[rows, w])).collect();
                check_on_noise(rng, &Concat::new(inputs, 1).unwrap());
            }
        }
    }
}

#[test]
fn copies_and_joins_of_any_layout() {
    let rng = &mut Rng::with_seed(7);
    for _ in 0..3000 {
        let (dtype, mut shape) = (pick(rng, &[U8, QU8, U16, U32, U64]), any_shape(rng));
        let axis = rng.usize(..shape.len());
        let mut inputs = Vec::new();
        for _ in 0..rng.usize(1..6) {
            let mut input = any_layout(rng, dtype, &shape);
            if dtype == QU8 {
                input = input.with_quant(Quant::new(1.0, rng.i32(0..2)).unwrap()).unwrap();
            }
            inputs.push(input);
            shape[axis] = rng.usize(..5);
        }
        let concat = Concat::new(inputs, axis as i32).unwrap();
        let output = any_layout(rng, dtype, concat.output().shape());
        check_on_noise(rng, &concat.with_output(&output).unwrap());
    }
}

#[test]
fn fills_repeat_their_pattern_and_leave_gaps() {
    let pattern = [1, 2, 1, 2, 1, 2, 1, 2];
    for len in LENGTHS {
        let info = laid_out(U16, &[40, len], &[0, 1], 1);
        let mut found = [0].repeat(info.buffer_bytes());
        let no_inputs: &[View] = &[];
        let window = super::Window { bytes: &mut found, origin: 0 };
        super::Cpu::<Untyped, Untyped, false>::new(&no_inputs, &mut [window], &mut [])
            .fill(&Fill::new(&info, pattern))
            .unwrap();
        assert_eq!(found, [&[0, 0][..], &[1, 2].repeat(len)].concat().repeat(40));
    }
}

#[test]
fn floor_of_every_half_width_value() {
    let values: Vec<u8> = (0..=u16::MAX).flat_map(u16::to_ne_bytes).collect();
    for dtype in [F16, BF16] {
        let floor = Floor::new(&dense(dtype, &[1 << 16])).unwrap();
        check(&mut Rng::with_seed(8), &floor, core::slice::from_ref(&values));
    }
}

#[test]
fn floor_in_any_layout_and_in_place() {
    let rng = &mut Rng::with_seed(9);
    for _ in 0..1500 {
        let (dtype, shape) = (pick(rng, &FLOATS), any_shape(rng));
        let [input, output] = [(); 2].map(|()| any_layout(rng, dtype, &shape));
        let floor = Floor::new(&input).unwrap().with_output(&output).unwrap();
        check_on_noise(rng, &floor);
        check_in_place(&floor, noise(rng, &input), |data| floor.run_view_in_place(data).unwrap());
    }
}

/// Tuples that collide, and that are often, seldom or never negative or out of range.
fn tuples(rng: &mut Rng, info: &TensorInfo, largest: usize) -> Vec<u8> {
    let bad = pick(rng, &[190, 6, 0]);
    indices(rng, info, largest, bad)
}

#[test]
fn scatters_of_every_type_and_reduction() {
    let rng = &mut Rng::with_seed(10);
    let dtypes = [U8, I8, U16, I16, U32, I32, U64, I64, F16, BF16, F32, F64];
    for _ in 0..4000 {
        let (dtype, shape) = (pick(rng, &dtypes), any_shape(rng));
        let (addressed, slice) = shape.split_at(rng.usize(..=shape.len()));
        let counts: &[usize] = match slice.iter().product() {
            0..40 => &[0, 1, 33, 255, 256, 257, 383, 384, 385, 600],
            _ => &[1, 7],
        };
        let batch = [rng.usize(1..3), pick(rng, counts)];
        let index_type = pick(rng, &[I32, U32, I64]);
        let indices = any_layout(rng, index_type, &[&batch[..], &[addressed.len()]].concat());
        let updates = any_layout(rng, dtype, &[&batch, slice].concat());
        let new = pick(rng, &[Scatter::new, Scatter::into_zeros, Scatter::in_place]);
        let data = any_layout(rng, dtype, &shape);
        let scatter = new(&data, &indices, &updates, pick(rng, Reduction::ALL)).unwrap();
        let largest = rng.choice(addressed).copied().unwrap_or(0);
        let inputs = [noise(rng, &data), tuples(rng, &indices, largest), noise(rng, &updates)];
        let scatter = scatter.wrap_negative(rng.bool());
        check(rng, &scatter, &inputs[3 - scatter.inputs().len()..]);
    }
}

/// These are decoded ahead of the batch that is applied.
#[test]
fn scatters_of_single_elements_into_an_uncached_output() {
    let rng = &mut Rng::with_seed(20);
    for count in [127, 129, 256, 257, 383, 384, 385, 512, 513, 640, 641, 1100] {
        for (index_type, shape) in [(I32, &[1500][..]), (U32, &[40, 40]), (I64, &[12, 12, 12])] {
            let dtype = pick(rng, &[U8, F16, I32, F64]);
            let (indices, updates) =
                (dense(index_type, &[count, shape.len()]), dense(dtype, &[count]));
            let reduction = pick(rng, &[Reduction::Update, Reduction::Add]);
            let scatter = Scatter::in_place(&dense(dtype, shape), &indices, &updates, reduction);
            let inputs = [tuples(rng, &indices, shape[0]), noise(rng, &updates)];
            check(rng, &scatter.unwrap(), &inputs);
        }
    }
}

/// Every 16-bit pattern, or noise mixed with the values where conversions go wrong.
fn awkward(rng: &mut Rng, info: &TensorInfo) -> Vec<u8> {
    let (dtype, mut bytes) = (info.dtype(), noise(rng, info));
    for (number, element) in bytes.chunks_mut(dtype.size()).enumerate() {
        let power = 1i128 << rng.u32(..66);
        // A tie for one of the float types, or a limit of one of the integer types.
        let edge = (power + (power >> pick(rng, &[8, 11, 24, 99]))) * pick(rng, &[1, -1]);
        let value = match rng.u8(..5) {
            _ if info.len() == 1 << 16 => Value::Integer(number as i128),
            0 => Value::Integer(edge + rng.i128(-1..=1)),
            1 => Value::Float(edge as f64 * pick(rng, &[1.0 - 1e-12, 1.0, 1.0 + 1e-12, 1e-9])),
            2 => Value::Float(f64::from(rng.i16(-1100..1100)) / 4.0),
            3 => Value::Float(pick(rng, &[f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0])),
            _ => continue,
        };
        value.store(if info.len() == 1 << 16 { U16 } else { dtype }, element);
    }
    bytes
}

/// Converts between dense tensors around a line's length, and then between any layouts.
fn check_conversion<O: Operator>(rng: &mut Rng, from: DType, new: impl Fn(&TensorInfo) -> O) {
    let all = if from.size() == 2 { 1 << 16 } else { 4500 };
    for len in [1, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 129, all] {
        let op = new(&dense(from, &[len]));
        let input = awkward(rng, &op.inputs()[0]);
        check(rng, &op, &[input]);
    }
    for round in 0..8 {
        let shape = if round == 0 { [5, 1100].to_vec() } else { any_shape(rng) };
        let op = new(&any_layout(rng, from, &shape));
        let input = awkward(rng, &op.inputs()[0]);
        check_into_any(rng, op, &[input]);
    }
}

#[test]
fn casts_between_all_types() {
    let rng = &mut Rng::with_seed(11);
    let dtypes = || DType::ALL.iter().copied().filter(|dtype| !dtype.is_quantized());
    for (from, to) in dtypes().flat_map(|from| dtypes().map(move |to| (from, to))) {
        check_conversion(rng, from, |input| Cast::new(input, to).unwrap());
    }
}

/// Rounding by way of an f32 would take these for ties.
#[test]
fn doubles_beside_every_tie_of_a_half_width_float() {
    let rng = &mut Rng::with_seed(21);
    for to in [F16, BF16] {
        let value = |bits: u16| match to {
            F16 => crate::f16::from_bits(bits).to_f64(),
            _ => crate::bf16::from_bits(bits).to_f64(),
        };
        let ties = (0..0x7fff).map(|bits| value(bits).midpoint(value(bits + 1)));
        let beside = ties.flat_map(|tie| [tie.next_down(), tie, tie.next_up()]);
        let bytes: Vec<_> = beside.flat_map(f64::to_ne_bytes).collect();
        check(rng, &Cast::new(&dense(F64, &[bytes.len() / 8]), to).unwrap(), &[bytes]);
    }
}

#[test]
fn quantising_and_back() {
    let rng = &mut Rng::with_seed(12);
    for real in [F16, BF16, F32] {
        for (stored, zero_point) in [(U8, 0), (U8, 131), (I8, -128), (I8, 7)] {
            for scale in [0.5, 0.787, 1.5, 1e-40, 3e38] {
                let quant = Quant::new(scale, zero_point).unwrap();
                check_conversion(rng, real, |input| Quantize::new(input, stored, quant).unwrap());
                check_conversion(rng, stored, |input| {
                    Dequantize::new(&input.with_quant(quant).unwrap(), real).unwrap()
                });
            }
        }
    }
}

#[test]
fn typed_runs_find_their_loops() {
    let (mut bytes, mut words) = ([9u8; 2], [9u32; 2]);
    let cast = |from, to| Cast::new(&dense(from, &[2]), to).unwrap();
    cast(F32, U8).run(&[-1.5f32, 300.0], &mut bytes).unwrap();
    assert_eq!(bytes, [0, 255]);
    cast(Bool, U32).run(&bytes, &mut words).unwrap();
    assert_eq!(words, [0, 1]);
    cast(I64, Bool).run(&[1i64 << 40, 0], &mut bytes).unwrap();
    assert_eq!(bytes, [1, 0]);
}

#[track_caller]
fn check_lookup(rng: &mut Rng, op: impl Operator, largest: usize) {
    let inputs = [noise(rng, &op.inputs()[0]), tuples(rng, &op.inputs()[1], largest)];
    check_into_any(rng, op, &inputs);
}

#[test]
fn gathers_of_every_row_length_and_count() {
    let rng = &mut Rng::with_seed(13);
    for len in [0, 1, 2, 3, 4, 5, 8, 12, 16, 32, 33, 64, 65, 200, 961, 9000] {
        for count in [0, 1, 3, 128, 129, 255, 256, 257, 600] {
            for outer in [1, 2, 100].into_iter().filter(|outer| outer * count * len < 100_000) {
                let (extent, index_type) =
                    (pick(rng, &[0, 1, 9, 9, 40]), pick(rng, &[U8, U16, I32, U32, I64]));
                let data = any_layout(rng, U8, &[outer, extent, len]);
                let indices = match rng.u8(..8) {
                    0 => dense(index_type, &[count]).with_layout(&[0], 0).unwrap(),
                    _ => any_layout(rng, index_type, &[count]),
                };
                let gather = Gather::new(&data, &indices, 1).unwrap();
                check_lookup(rng, gather.skip_out_of_range(true), extent);
            }
        }
    }
}

#[test]
fn gathers_by_tuples_with_batch_axes() {
    let rng = &mut Rng::with_seed(14);
    for _ in 0..1000 {
        let (dtype, shape) = (pick(rng, &WIDTHS), any_shape(rng));
        let shared = rng.usize(..shape.len());
        let list = [pick(rng, &[1, 2, 17]), rng.usize(1..=shape.len() - shared)];
        let indices = any_layout(rng, I32, &[&shape[..shared], &list].concat());
        let gather = GatherNd::new(&any_layout(rng, dtype, &shape), &indices, shared).unwrap();
        check_lookup(rng, gather.skip_out_of_range(true), shape[shared]);
    }
}

#[test]
fn transposes_with_long_rows() {
    let rng = &mut Rng::with_seed(15);
    for dtype in WIDTHS {
        for rows in [17, 127, 129, 600] {
            for bytes in [64, 128, 192, 504, 512, 520, 768, 776, 1024] {
                let src = flipped(rng, laid_out(dtype, &[rows, bytes / dtype.size()], &[1, 0], 0));
                let dst = laid_out(dtype, src.shape(), &[0, 1], pick(rng, &[0, 0, 64]));
                check_copy(rng, &src, &dst);
            }
        }
    }
}

/// These go through the transposing loop, or through several tiles.
#[test]
fn conversions_of_large_views() {
    let rng = &mut Rng::with_seed(16);
    let pairs = [(U8, F32), (F32, U8), (F16, F32), (F32, F16), (F64, F32), (I32, I64), (U64, Bool)];
    for (from, to) in pairs {
        let matrices = [[17, 300], [600, 64], [600, 192], [129, 517], [8, 1100], [2000, 9]];
        let matrices = matrices.map(|shape| (shape.to_vec(), [1, 0].to_vec()));
        let others = [[0, 2, 1], [2, 0, 1], [0, 1, 2], [1, 0, 2]].into_iter();
        let others = others.flat_map(|order| {
            [[5, 700, 3], [4, 3, 900], [7, 40, 61]].map(|shape| (shape.to_vec(), order.to_vec()))
        });
        for (shape, order) in matrices.into_iter().chain(others) {
            let src = laid_out(from, &shape, &order, rng.usize(..2));
            let src = flipped(rng, src);
            let (cast, input) = (Cast::new(&src, to).unwrap(), [awkward(rng, &src)]);
            check(rng, &cast, &input);
            check_into_any(rng, cast, &input);
        }
    }
}
