//! What the elementwise operators give at their edges, on every backend.

use anyhow::Result;
use clops_core::Function::{self, *};
use clops_core::{
    DType, Element, Elementwise, Error, Operand, Quant, QuantizeAxis, Requantize, TableLookup, f16,
};
use clops_harness::random::Random;
use clops_harness::{Case, HostTensor, compare};
use clops_pipeline::Op;
use clops_tests::{backends, dense, effort};

fn row<T: Element>(elements: &[T]) -> HostTensor {
    HostTensor::of(&[elements.len()], elements).unwrap()
}

fn case(function: Function, inputs: &[HostTensor]) -> Case {
    let infos: Vec<_> = inputs.iter().map(|input| &input.info).collect();
    Case {
        computes: true,
        ..Case::new(Elementwise::new(function, &infos).unwrap(), inputs.to_vec())
    }
}

#[track_caller]
fn gives<T: Element>(case: Case, expected: &[T]) {
    for backend in backends() {
        let compared = compare(&[row(expected)], &case.result(&backend).unwrap().0, true);
        compared.unwrap_or_else(|error| panic!("{error}, on {backend}"));
    }
}

#[test]
fn a_column_and_a_row_broadcast_to_a_matrix() -> Result<()> {
    gives(case(Add, &[HostTensor::of(&[2, 1], &[1, 2])?, row(&[10, 20])]), &[11, 21, 12, 22]);
    Ok(())
}

#[test]
fn a_sign_keeps_a_nan_and_has_one_zero() {
    gives(
        case(Sign, &[row(&[-0.0, 0.0, 1e-45, f32::NEG_INFINITY, f32::NAN])]),
        &[0.0, 0.0, 1.0, -1.0, f32::NAN],
    );
    gives(case(Sign, &[row(&[i64::MIN, 0, 1 << 32])]), &[-1i64, 0, 1]);
    gives(case(Sign, &[row(&[0u8, 255])]), &[0u8, 1]);
}

#[test]
fn exp_and_sigmoid_neither_overflow_nor_turn_subnormal() {
    gives(case(Sigmoid, &[row(&[-100.0, 100.0, f32::NEG_INFINITY, 0.0])]), &[0f32, 1.0, 0.0, 0.5]);
    gives(case(Exp, &[row(&[-87.4, 88.8, f32::NAN, -0.0])]), &[0.0, f32::INFINITY, f32::NAN, 1.0]);
}

#[test]
fn integers_truncate_wrap_and_give_zero_by_zero() {
    macro_rules! each {
        ($($type:ty),*) => {$(
            let inputs = [row(&[-7, 7, 5, <$type>::MIN]), row::<$type>(&[2, -2, 0, -1])];
            gives(case(Div, &inputs), &[-3, -3, 0, <$type>::MIN]);
            gives::<$type>(case(Rem, &inputs), &[-1, 1, 0, 0]);
            gives::<$type>(case(Mod, &inputs), &[1, -1, 0, 0]);
            gives(case(Abs, &inputs[..1]), &[7, 7, 5, <$type>::MIN]);
        )*};
    }
    each!(i8, i16, i32, i64);
    gives(case(Div, &[row(&[u64::MAX, u64::MAX]), row(&[u64::MAX - 1, 3])]), &[1, u64::MAX / 3]);
}

#[test]
fn a_nan_wins_min_max_and_clip_and_fails_every_comparison() {
    let (nan, tiny) = (f32::NAN, f32::from_bits(1));
    let inputs = [row(&[nan, 1.0, 0.0, -0.0, tiny]), row(&[1.0, nan, -0.0, 0.0, 0.0])];
    gives(case(Min, &inputs), &[nan, nan, -0.0, -0.0, 0.0]);
    gives(case(Max, &inputs), &[nan, nan, 0.0, 0.0, tiny]);
    gives(case(GreaterOrEqual, &inputs), &[0u8, 0, 1, 1, 1]);
    gives(case(Equal, &inputs), &[0u8, 0, 1, 1, 0]);
    gives(case(Clip, &[row(&[nan, 0.0, 9.0]), row(&[3f32]), row(&[2f32])]), &[nan, 2.0, 2.0]);
}

#[test]
fn where_moves_bits_and_takes_any_byte_but_zero_as_true() {
    let mask = HostTensor { info: dense(DType::Bool, &[3]), bytes: vec![128, 0, 1] };
    let (a, b) = (row(&[-0.0, 1.0, f32::from_bits(0x7fa0_0001)]), row(&[2.0, -0f32, 3.0]));
    gives(case(Where, &[mask, a, b]), &[1u32 << 31, 1 << 31, 0x7fa0_0001]);
}

#[test]
fn tables_axes_and_signs_of_quantised_values() -> Result<()> {
    fn on(op: impl Op, inputs: &[&HostTensor]) -> Case {
        Case::new(op, inputs.iter().copied().cloned().collect())
    }
    let (bytes, table) = (row(&[-1i8, 2]), row(&(1000..1256).collect::<Vec<i32>>()));
    gives(on(TableLookup::new(&bytes.info, &table.info)?, &[&bytes, &table]), &[1255, 1002]);

    let real = HostTensor::of(&[2, 2], &[1.25, f32::NAN, 5.0, 900.0])?;
    let (scales, zeros) = (row(&[0.5f32, 2.0]), row(&[10u8, 1]));
    let by_row = QuantizeAxis::new(&real.info, &scales.info, &zeros.info, 0)?;
    gives(on(by_row, &[&real, &scales, &zeros]), &[12u8, 10, 3, 255]);

    let unsigned = HostTensor {
        info: dense(DType::U8, &[3]).with_quant(Quant::new(0.5, 128)?)?,
        bytes: vec![0, 129, 255],
    };
    gives(
        on(Requantize::new(&unsigned.info, DType::I8, Quant::new(0.5, 0)?)?, &[&unsigned]),
        &[-128i8, 1, 127],
    );
    Ok(())
}

/// The kernels do these in integers, so even a device without subnormals must agree on all bits.
#[test]
fn division_roots_and_remainders_are_exact_on_any_bits() -> Result<()> {
    let mut random = Random::new(0, 0);
    let inputs = [(); 2].map(|()| random.bits(&dense(DType::F32, &[effort(200_000)]), 0));
    for function in [Div, Sqrt, Rem, Exp, Sigmoid] {
        let case = case(function, &inputs[..function.input_count()]);
        backends().iter().try_for_each(|backend| case.verify(backend))?;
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
        let case = case(function, &inputs[..function.input_count()]);
        backends().iter().try_for_each(|backend| case.verify(backend))?;
    }
    Ok(())
}

#[test]
fn exp_and_sigmoid_are_within_their_stated_error() -> Result<()> {
    let inputs: Vec<_> =
        (-87_000..88_000).step_by(100 / effort(100).min(100)).map(|n| n as f32 / 1000.0).collect();
    let sigmoid: fn(f64) -> f64 = |x| 1.0 / (1.0 + (-x).exp());
    for (function, truth, bound) in [(Sigmoid, sigmoid, 2.5), (Exp, f64::exp, 1.3)] {
        let found = case(function, &[row(&inputs)]).result(&backends()[1])?.0[0].elements::<f32>();
        for (&x, found) in inputs.iter().zip(found) {
            let last_place = f64::from(found.next_up()) - f64::from(found);
            assert!(
                (f64::from(found) - truth(x.into())).abs() <= bound * last_place,
                "{function}({x})"
            );
        }
    }
    gives(case(Exp, &[row(&[f16::ONE])]), &[f16::E]);
    Ok(())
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
