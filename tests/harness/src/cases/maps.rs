use super::filled::filled;
use crate::Case;
use crate::random::Random;
use clops_core::*;
use clops_pipeline::Op;

const FLOATS: &[DType] = &[DType::F16, DType::BF16, DType::F32, DType::F64];

fn any_of(random: &mut Random, types: &[DType]) -> Result<TensorInfo, Error> {
    let (dtype, shape) = (random.pick(types), random.shape(0));
    random.info(dtype, &shape)
}

fn on_awkward_floats(random: &mut Random, op: impl Op) -> Result<Case, Error> {
    let mut case = filled(random, op)?;
    random.overwrite(&mut case.inputs[0], Random::awkward_float);
    Ok(Case { computes: true, ..case })
}

pub fn rounding<T: Op>(
    random: &mut Random,
    make: fn(&TensorInfo) -> Result<T, Error>,
) -> Result<Case, Error> {
    let op = make(&any_of(random, FLOATS)?)?;
    on_awkward_floats(random, op)
}

pub fn cast(random: &mut Random) -> Result<Case, Error> {
    let mut types: Vec<_> =
        DType::ALL.iter().copied().filter(|dtype| !dtype.is_quantized()).collect();
    types.extend([DType::F32, DType::F32, DType::F16]);
    let op = Cast::new(&any_of(random, &types)?, random.pick(&types))?;
    on_awkward_floats(random, op)
}

/// Now and then the scale is so extreme that it, or its reciprocal, is subnormal.
fn quantized(random: &mut Random, shape: &[usize]) -> Result<(TensorInfo, Quant), Error> {
    let (dtype, zero_point) = random.pick(&[(DType::U8, 0), (DType::I8, -128)]);
    let scale = if random.one_in(6) {
        random.pick(&[1e-44, 2e-39, 3e38])
    } else {
        random.pick(&[0.5, 1.0, 0.1, 1.0 / 255.0, 3.0, 0.731])
    };
    let quant = Quant::new(scale, zero_point + random.rng.i32(0..256))?;
    Ok((TensorInfo::new(dtype, shape)?.with_quant(quant)?, quant))
}

pub fn quantize(random: &mut Random) -> Result<Case, Error> {
    let input = any_of(random, &FLOATS[..3])?;
    let (output, quant) = quantized(random, &[])?;
    let mut case = filled(random, Quantize::new(&input, output.dtype(), quant)?)?;
    // Half of the values lie within a few last places of a tie.
    random.overwrite(&mut case.inputs[0], |random| match random.rng.bool() {
        true => Some(
            (random.below(600) as f64 - 299.5)
                * f64::from(quant.scale())
                * (1.0 + (random.rng.f64() - 0.5) * 4e-7),
        ),
        false => random.awkward_float(),
    });
    Ok(case)
}

pub fn dequantize(random: &mut Random) -> Result<Case, Error> {
    let shape = random.shape(0);
    let op = Dequantize::new(&quantized(random, &shape)?.0, random.pick(&FLOATS[..3]))?;
    filled(random, op)
}
