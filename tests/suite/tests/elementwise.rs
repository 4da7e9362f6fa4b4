//! What the elementwise operators give at their edges, on every backend.

use anyhow::Result;
use clops_core::Function::{self, *};
use clops_core::{
    DType, Element, Elementwise, Error, Operand, Quant, QuantizeAxis, Requantize, TableLookup, f16,
};
use clops_harness::random::Random;
use clops_harness::{Backend, Case, HostTensor};
use clops_tests::known::{expect, quantized, row, tensor, unary};
use clops_tests::{accuracy, agreed, dense, effort};
use std::fmt::Debug;

fn op(function: Function, inputs: &[HostTensor]) -> Elementwise {
    let infos: Vec<_> = inputs.iter().map(|input| &input.info).collect();
    Elementwise::new(function, &infos).unwrap()
}

fn case(function: Function, inputs: &[HostTensor]) -> Case {
    Case { computes: true, ..Case::new(op(function, inputs), inputs.to_vec()) }
}

#[track_caller]
fn gives<T: Element + Debug>(function: Function, inputs: &[HostTensor], expected: &[T]) {
    expect(op(function, inputs), inputs, expected);
}

#[test]
fn a_column_and_a_row_broadcast_to_a_matrix() {
    gives(Add, &[tensor(&[2, 1], &[1, 2]), row(&[10, 20])], &[11, 21, 12, 22]);
}

#[test]
fn a_sign_keeps_a_nan_and_has_one_zero() {
    let floats = row(&[-0.0, 0.0, 1e-45, f32::NEG_INFINITY, f32::NAN]);
    gives(Sign, &[floats], &[0.0, 0.0, 1.0, -1.0, f32::NAN]);
    gives(Sign, &[row(&[i64::MIN, 0, 1 << 32])], &[-1i64, 0, 1]);
    gives(Sign, &[row(&[0u8, 255])], &[0u8, 1]);
}

#[test]
fn exp_and_sigmoid_neither_overflow_nor_turn_subnormal() {
    gives(Sigmoid, &[row(&[-100.0, 100.0, f32::NEG_INFINITY, 0.0])], &[0f32, 1.0, 0.0, 0.5]);
    gives(Exp, &[row(&[-87.4, 88.8, f32::NAN, -0.0])], &[0.0, f32::INFINITY, f32::NAN, 1.0]);
}

#[test]
fn integers_truncate_wrap_and_give_zero_by_zero() {
    macro_rules! each {
        ($($type:ty),*) => {$(
            let inputs = [row(&[-7, 7, 5, <$type>::MIN]), row::<$type>(&[2, -2, 0, -1])];
            gives(Div, &inputs, &[-3, -3, 0, <$type>::MIN]);
            gives::<$type>(Rem, &inputs, &[-1, 1, 0, 0]);
            gives::<$type>(Mod, &inputs, &[1, -1, 0, 0]);
            gives(Abs, &inputs[..1], &[7, 7, 5, <$type>::MIN]);
        )*};
    }
    each!(i8, i16, i32, i64);
    gives(Div, &[row(&[u64::MAX, u64::MAX]), row(&[u64::MAX - 1, 3])], &[1, u64::MAX / 3]);
}

#[test]
fn a_nan_wins_min_max_and_clip_and_fails_every_comparison() {
    let (nan, tiny) = (f32::NAN, f32::from_bits(1));
    let inputs = [row(&[nan, 1.0, 0.0, -0.0, tiny]), row(&[1.0, nan, -0.0, 0.0, 0.0])];
    gives(Min, &inputs, &[nan, nan, -0.0, -0.0, 0.0]);
    gives(Max, &inputs, &[nan, nan, 0.0, 0.0, tiny]);
    gives(GreaterOrEqual, &inputs, &[0u8, 0, 1, 1, 1]);
    gives(Equal, &inputs, &[0u8, 0, 1, 1, 0]);
    gives(Clip, &[row(&[nan, 0.0, 9.0]), row(&[3f32]), row(&[2f32])], &[nan, 2.0, 2.0]);
}

#[test]
fn where_moves_bits_and_takes_any_byte_but_zero_as_true() {
    let mask = HostTensor { info: dense(DType::Bool, &[3]), bytes: vec![128, 0, 1] };
    let (a, b) = (row(&[-0.0, 1.0, f32::from_bits(0x7fa0_0001)]), row(&[2.0, -0f32, 3.0]));
    gives(Where, &[mask, a, b], &[1u32 << 31, 1 << 31, 0x7fa0_0001]);
}

#[test]
fn tables_axes_and_signs_of_quantised_values() -> Result<()> {
    let (bytes, table) = (row(&[-1i8, 2]), row(&(1000..1256).collect::<Vec<i32>>()));
    expect(TableLookup::new(&bytes.info, &table.info)?, &[bytes, table], &[1255, 1002]);

    let real = HostTensor::of(&[2, 2], &[1.25, f32::NAN, 5.0, 900.0])?;
    let (scales, zeros) = (row(&[0.5f32, 2.0]), row(&[10u8, 1]));
    let by_row = QuantizeAxis::new(&real.info, &scales.info, &zeros.info, 0)?;
    expect(by_row, &[real, scales, zeros], &[12u8, 10, 3, 255]);

    let unsigned = quantized(row(&[0u8, 129, 255]), 0.5, 128);
    unary(&unsigned, |x| Requantize::new(x, DType::I8, Quant::new(0.5, 0)?), &[-128i8, 1, 127]);
    Ok(())
}

/// The kernels do these in integers, so even a device without subnormals must agree on all bits.
#[test]
fn division_roots_and_remainders_are_exact_on_any_bits() -> Result<()> {
    let mut random = Random::new(0, 0);
    let inputs = [(); 2].map(|()| random.bits(&dense(DType::F32, &[effort(200_000)]), 0));
    for function in [Div, Sqrt, Rem, Exp, Sigmoid] {
        agreed(&case(function, &inputs[..function.input_count()]))?;
    }
    Ok(())
}

#[test]
fn doubles_compare_and_leave_remainders_as_on_the_cpu() -> Result<()> {
    let mut rng = Random::new(0, 0).rng;
    let edges = [0.0, 1.0, 5e-324, f64::MIN_POSITIVE, f64::MAX, f64::INFINITY, f64::NAN];
    let mut draw = |field: u64| {
        let magnitude = match rng.u8(..8) {
            0 => edges[rng.usize(..edges.len())].to_bits(),
            1 => rng.u64(..1 << 63),
            _ => {
                field.saturating_sub(rng.u64(..70)) << 52 | rng.u64(..1 << 52) & !0 << rng.u8(..52)
            }
        };
        f64::from_bits(magnitude | u64::from(rng.bool()) << 63)
    };
    let fields = (0..effort(20_000) as u64).map(|number| number * 37 % 2047);
    let inputs = [(); 2].map(|()| row(&fields.clone().map(&mut draw).collect::<Vec<_>>()));
    for function in [Mod, Rem, Min, Max, Less, Equal, Neg, Abs] {
        agreed(&case(function, &inputs[..function.input_count()]))?;
    }
    Ok(())
}

#[test]
fn exp_and_sigmoid_keep_their_bounds_up_to_each_end_of_the_normal_numbers() -> Result<()> {
    let steps = (-87_000..88_000).step_by(100 / effort(100).min(100));
    let ends = [f32::MIN_POSITIVE, f32::MAX].map(|end| end.ln().to_bits());
    let bits = steps
        .map(|step| (step as f32 / 1000.0).to_bits())
        .chain(ends.into_iter().flat_map(|end| end - 50..end + 50));
    for (function, bound) in accuracy::BOUNDS.into_iter().filter(|it| matches!(it.0, Exp | Sigmoid))
    {
        keeps_bound(function, bound, bits.clone())?;
    }
    gives(Exp, &[row(&[f16::ONE])], &[f16::E]);
    Ok(())
}

fn keeps_bound(function: Function, bound: f64, bits: impl Iterator<Item = u32>) -> Result<()> {
    let (case, operands) = accuracy::case(function, bits)?;
    let (error, at) = accuracy::worst(function, &operands, &case.result(&Backend::Cpu(1))?.0[0]);
    assert!(error <= bound, "{function} is {error} units off at {at:?}");
    case.verify(&Backend::Cpu(1))
}

#[test]
fn wrong_inputs_are_refused_by_name() {
    let (f32s, bools) = (dense(DType::F32, &[2, 3]), dense(DType::Bool, &[3]));
    let refusal = |function, inputs: &[_]| Elementwise::new(function, inputs).unwrap_err();
    assert_eq!(refusal(Add, &[&f32s]), Error::InputCount { expected: 2, found: 1 });
    assert_eq!(refusal(Add, &[&f32s, &bools]).operand(), Some(Operand::Input(1)));
    assert_eq!(refusal(Where, &[&f32s, &f32s, &f32s]).operand(), Some(Operand::Input(0)));
    assert!(matches!(refusal(Not, &[&f32s]), Error::Unsupported { found: DType::F32, .. }));
    let pair = dense(DType::F32, &[2]);
    assert_eq!(refusal(Sub, &[&f32s, &pair]), Error::Broadcast { axis: 1, extent: 2, to: 3 });
}

/// The example `every_float` does the same for all of them.
#[test]
fn functions_keep_their_bounds_across_all_floats() -> Result<()> {
    for (function, bound) in accuracy::BOUNDS {
        keeps_bound(function, bound, (0..u32::MAX).step_by(4_294_967 / effort(100)))?;
    }
    Ok(())
}

#[test]
fn special_values_give_what_they_do_in_c() {
    const INFINITY: f32 = f32::INFINITY;
    const NAN: f32 = f32::NAN;
    let edges = || [row(&[-0.0, 0.0, INFINITY, -INFINITY, NAN])];
    gives(Log, &edges(), &[-INFINITY, -INFINITY, INFINITY, NAN, NAN]);
    gives(Log, &[row(&[1.0, -1e-45, 1e-45f32])], &[0.0, NAN, -103.27893]);
    gives(Tanh, &edges(), &[-0.0, 0.0, 1.0, -1.0, NAN]);
    gives(Erf, &edges(), &[-0.0, 0.0, 1.0, -1.0, NAN]);
    gives(Sin, &edges(), &[-0.0, 0.0, NAN, NAN, NAN]);
    gives(Cos, &edges(), &[1.0, 1.0, NAN, NAN, NAN]);

    let all = [0.0, 1.0, INFINITY, NAN, 4.0, 0.25, 0.5, 3.0, 16_777_215.0, 1e30, 1e-45];
    let all = || all.into_iter().flat_map(|it| [it, -it]);
    let pairs = all().flat_map(|x| all().map(move |y| (x, y)));
    let is_special = |it: f32| it.is_nan() || [0.0, 1.0, INFINITY].contains(&it.abs());
    let (bases, exponents): (Vec<_>, Vec<_>) =
        pairs.filter(|&(x, y)| is_special(x.powf(y))).unzip();
    let powers: Vec<_> = bases.iter().zip(&exponents).map(|(x, &y)| x.powf(y)).collect();
    gives(Pow, &[row(&bases), row(&exponents)], &powers);
}

#[test]
fn powers_keep_their_bound_next_to_the_least_normal_number() -> Result<()> {
    let least = f64::from(f32::MIN_POSITIVE).ln();
    let bases = (2..effort(2000).max(100)).map(|it| it as f32 / 7.0).filter(|&it| it != 1.0);
    let operands: Vec<_> = bases.map(|x| [x, (least / f64::from(x).ln()) as f32]).collect();
    let column = |number: usize| row(&operands.iter().map(|it| it[number]).collect::<Vec<_>>());
    let results = agreed(&case(Pow, &[column(0), column(1)]))?;
    let (error, at) = accuracy::worst(Pow, &operands, &results[0]);
    assert!(error <= 16.0, "{error} units off at {at:?}");
    Ok(())
}
