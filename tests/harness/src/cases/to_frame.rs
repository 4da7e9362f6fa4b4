//! Points and boxes, back through a crop, boxes or matrices.

use super::filled::filled;
use super::prepare::{of_a_crop, of_boxes};
use super::warps::of_matrices;
use crate::Case;
use crate::random::Random;
use clops_core::*;

pub fn to_frame(random: &mut Random) -> Result<Case, Error> {
    let others = |(op, mut case): (Prepare, Case)| (op.clone(), case.inputs.split_off(op.planes()));
    let (prepare, boxes) = match random.below(3) {
        0 => (of_a_crop(random)?, Vec::new()),
        1 => of_boxes(random).map(others)?,
        _ => of_matrices(random).map(others)?,
    };
    let outermost =
        boxes.first().map(|it| it.info.shape()).filter(|it| !matches!(it, [_, 3])).map(|it| it[0]);
    let mut shape = vec![outermost.unwrap_or(random.below(9)), random.below(random.size / 30 + 2)];
    shape.truncate(random.below(3).max(outermost.is_some().into()));
    shape.push(random.pick(&[2, 3, 4, 6]));
    let op = ToFrame::new(&prepare, &TensorInfo::new(DType::F32, &shape)?)?;
    let op = if random.rng.bool() { op.clipped() } else { op };
    let mut case = filled(random, op)?;
    let point = |random: &mut Random| {
        random
            .one_in(20)
            .then(|| random.pick(&[f64::NAN, f64::INFINITY, -0.0, 1e30]))
            .or(Some(60.0 * random.rng.f64() - 10.0))
    };
    random.overwrite(&mut case.inputs[0], point);
    case.inputs.splice(1.., boxes);
    Ok(Case { computes: true, ..case })
}
