use super::filled::filled;
use crate::Case;
use crate::random::Random;
use clops_core::DType::*;
use clops_core::*;
use clops_pipeline::Op;

fn on_numbers(random: &mut Random, op: impl Op, computes: bool) -> Result<Case, Error> {
    let inputs = op.inputs().iter().map(|info| random.numbers(info)).collect::<Result<_, _>>()?;
    Ok(Case { outputs: vec![random.output(op.output())?], computes, ..Case::new(op, inputs) })
}

pub fn elementwise(random: &mut Random) -> Result<Case, Error> {
    let (function, shape) = (random.pick(Function::ALL), random.shape(0));
    loop {
        let dtype = if random.one_in(4) { F32 } else { random.pick(DType::ALL) };
        let model = random.info(dtype, &[])?;
        let inputs = (0..function.input_count()).map(|input| {
            let shape = random.narrower(&shape);
            match function {
                Function::Where if input == 0 => TensorInfo::new(Bool, &shape),
                _ => plan::dense(&model, &shape),
            }
        });
        match Elementwise::new(function, &inputs.collect::<Result<Vec<_>, _>>()?) {
            Err(Error::Unsupported { .. }) => {}
            op => return on_numbers(random, op?, function != Function::Where),
        }
    }
}

pub fn table_lookup(random: &mut Random) -> Result<Case, Error> {
    let (from, to, shape) =
        (random.pick(&[U8, I8, QU8, QI8]), random.pick(DType::ALL), random.shape(0));
    let op = TableLookup::new(&random.info(from, &shape)?, &random.info(to, &[256])?)?;
    filled(random, op)
}

pub fn requantize(random: &mut Random) -> Result<Case, Error> {
    let (from, to, shape) = (random.pick(&[QU8, QI8]), random.pick(&[QU8, QI8]), random.shape(0));
    let quant = random.info(to, &[])?.quant().ok_or(Error::NotQuantizable { dtype: to })?;
    let op = Requantize::new(&random.info(from, &shape)?, to, quant)?;
    filled(random, op)
}

pub fn per_axis(random: &mut Random) -> Result<Case, Error> {
    let (real, stored, shape) =
        (random.pick(&[F16, BF16, F32]), random.pick(&[U8, I8]), random.shape(1));
    let axis = random.below(shape.len());
    let [scales, zeros] = [F32, stored].map(|dtype| TensorInfo::new(dtype, &[shape[axis]]));
    let (scales, zeros, axis) = (scales?, zeros?, axis as i32);
    let mut case = if random.rng.bool() {
        let op = QuantizeAxis::new(&TensorInfo::new(real, &shape)?, &scales, &zeros, axis)?;
        on_numbers(random, op, false)
    } else {
        let codes = TensorInfo::new(stored, &shape)?;
        on_numbers(random, DequantizeAxis::new(&codes, &scales, &zeros, axis, real)?, true)
    }?;
    random.overwrite(&mut case.inputs[1], |random| {
        match random.allows_bad_data && random.one_in(30) {
            true => Some(random.pick(&[0.0, -1.0, f64::NAN, f64::INFINITY])),
            false if random.rng.bool() => Some(random.pick(&[0.5, 1.0, 3.0, 1e-9, 1e30])),
            false => Some(0.001 + 4.0 * random.rng.f64()),
        }
    });
    Ok(case)
}
