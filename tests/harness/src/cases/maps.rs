use super::filled;
use crate::random::Random;
use crate::{AnyOperator, Case};
use clops_core::{DType, Error, Floor, TensorInfo};

const FLOATS: &[DType] = &[DType::F16, DType::BF16, DType::F32, DType::F64];

fn any_of(random: &mut Random, types: &[DType]) -> Result<TensorInfo, Error> {
    let (dtype, shape) = (random.pick(types), random.shape(0));
    random.info(dtype, &shape)
}

fn on_awkward_floats(random: &mut Random, op: impl AnyOperator + 'static) -> Result<Case, Error> {
    let mut case = filled(random, op)?;
    random.overwrite(&mut case.inputs[0], Random::awkward_float);
    Ok(Case { computes: true, ..case })
}

pub fn floor(random: &mut Random) -> Result<Case, Error> {
    let op = Floor::new(&any_of(random, FLOATS)?)?;
    on_awkward_floats(random, op)
}
