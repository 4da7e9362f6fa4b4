//! How far the functions of f32 lie from those of f64.

use anyhow::Result;
use clops_core::Elementwise;
use clops_core::Function::{self, *};
use clops_harness::random::Random;
use clops_harness::{Case, HostTensor};

/// The most units in the last place.
pub const BOUNDS: [(Function, f64); 10] = [
    (Div, 0.5),
    (Sqrt, 0.5),
    (Exp, 1.3),
    (Sigmoid, 2.5),
    (Log, 4.0),
    (Tanh, 4.0),
    (Erf, 4.0),
    (Sin, 4.0),
    (Cos, 4.0),
    (Pow, 16.0),
];

/// `function` of the floats with these bits, and its operands. Most exponents keep a power finite.
pub fn case(function: Function, bits: impl Iterator<Item = u32>) -> Result<(Case, Vec<[f32; 2]>)> {
    let pair = |bits: u32| {
        let (x, rng) = (f32::from_bits(bits), &mut Random::new(bits.into(), 0).rng);
        let exponent = (rng.f32() * 180.0 - 90.0) / x.abs().ln();
        match function {
            Pow if !bits.is_multiple_of(8) => {
                [x, if x < 0.0 { exponent.round() } else { exponent }]
            }
            _ => [x, f32::from_bits(rng.u32(..))],
        }
    };
    let operands: Vec<_> = bits.map(pair).collect();
    let column = |number| operands.iter().map(|pair: &[f32; 2]| pair[number]).collect::<Vec<_>>();
    let inputs =
        (0..function.input_count()).map(|it| HostTensor::of(&[operands.len()], &column(it)));
    let inputs = inputs.collect::<Result<Vec<_>, _>>()?;
    let op = Elementwise::new(function, &inputs.iter().map(|it| &it.info).collect::<Vec<_>>())?;
    Ok((Case { computes: true, ..Case::new(op, inputs) }, operands))
}

fn truth(function: Function, x: f64, y: f64) -> f64 {
    match function {
        Div => x / y,
        Sqrt => x.sqrt(),
        Exp => x.exp(),
        Sigmoid => 1.0 / (1.0 + (-x).exp()),
        Log => x.ln(),
        Tanh => x.tanh(),
        Erf => libm::erf(x),
        Sin | Cos if x.abs() > 65536.0 => f64::NAN,
        Sin => x.sin(),
        Cos => x.cos(),
        _ => x.powf(y),
    }
}

/// In units of the last place. Infinity counts as 2^128, and a zero must have the right sign.
fn error(function: Function, found: f32, truth: f64) -> f64 {
    let (least, most) = (f64::from(f32::MIN_POSITIVE), 2f64.powi(128));
    if found.is_nan() || truth.is_nan() || found.is_sign_negative() != truth.is_sign_negative() {
        return if found.is_nan() && truth.is_nan() { 0.0 } else { f64::INFINITY };
    }
    // These two leave the normal numbers just where their true values do, for 0 or infinity.
    let rounded = if truth < least { 0.0 } else { truth as f32 };
    if matches!(function, Exp | Sigmoid) && !(found.is_normal() && rounded.is_normal()) {
        return if found == rounded { 0.0 } else { f64::INFINITY };
    }
    let (found, truth) = (f64::from(found.abs()).min(most), truth.abs().min(most));
    // A power gives 0 where its own result is below the least normal number.
    let flushes = function == Pow && found == 0.0;
    let distance = if flushes { (truth - least).max(0.0) } else { (found - truth).abs() };
    let binade = f64::from_bits(truth.to_bits() & 0x7ff << 52).clamp(least, most / 2.0);
    distance / (binade * f64::from(f32::EPSILON))
}

/// The greatest error among `results`, and its operands.
pub fn worst(function: Function, operands: &[[f32; 2]], results: &HostTensor) -> (f64, [f32; 2]) {
    let errors = operands.iter().zip(results.elements()).map(|(&[x, y], found)| {
        (error(function, found, truth(function, x.into(), y.into())), [x, y])
    });
    errors.fold((0.0, [0.0; 2]), |worst, own| if own.0 > worst.0 { own } else { worst })
}
