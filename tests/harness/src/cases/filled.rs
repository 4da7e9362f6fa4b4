use crate::Case;
use crate::random::Random;
use clops_core::{Error, Operator};
use clops_pipeline::Op;

/// A case with random bits in every tensor.
pub fn filled(random: &mut Random, op: impl Op) -> Result<Case, Error> {
    let inputs = op.inputs().iter().map(|info| random.input(info)).collect::<Result<_, _>>()?;
    let outputs = op.outputs().iter().map(|info| random.output(info)).collect::<Result<_, _>>()?;
    Ok(Case { outputs, ..Case::new(op, inputs) })
}
