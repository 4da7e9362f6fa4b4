//! Stages that start from a byte and meet only constants become one table, or one for each channel.

use super::fused::Fused;
use super::linear::{Linear, Position};
use super::loops::Loops;
use crate::pass::Slot;
use crate::workers::run_once;
use alloc::vec::Vec;
use clops_core::plan::{Action, INDUCTIONS, Region, Stage, Supply};
use clops_core::{DType, Function, TensorInfo, View, ViewMut};

/// Tables must stay in the first cache.
const MOST_BYTES: usize = 16 << 10;

pub(super) fn tabulated(mut fused: Fused) -> Fused {
    let Some((first, stage, induction, table)) =
        (1..fused.stages.len()).find_map(|first| tabulate(&fused, first))
    else {
        return fused;
    };
    let tail = &fused.stages[first..];
    fused.untabulated =
        (tail.len() <= 6 && !tail.iter().any(is_slow)).then(|| fused.stages.clone());
    fused.stages.truncate(first);
    fused.stages.push(stage);
    fused.inductions.push(induction);
    fused.constants.resize(fused.constants.len().next_multiple_of(8), 0);
    fused.constants.extend(table);
    fused
}

fn is_slow(stage: &Stage) -> bool {
    use Function::*;
    let is_half = matches!(stage.dtype, DType::F16 | DType::BF16);
    match stage.action {
        Action::Call(
            Div | Mod | Rem | Sqrt | Exp | Sigmoid | Log | Pow | Tanh | Erf | Sin | Cos,
        )
        | Action::LookUp => true,
        action => is_half && matches!(action, Action::Call(_)),
    }
}

/// Whether a lookup is cheaper than `stages`.
fn is_worth_a_table(stages: &[Stage]) -> bool {
    stages.len() > 3 || (stages.len() > 1 && stages.iter().any(is_slow))
}

/// The lookup that can replace the stages from `first` on, with its induction and its table.
fn tabulate(fused: &Fused, first: usize) -> Option<(usize, Stage, Linear, Vec<u8>)> {
    let (head, tail) = fused.stages.split_at(first);
    let byte = head.iter().rev().find_map(Stage::result).filter(|dtype| dtype.size() == 1)?;
    let (mut stages, mut channel) =
        (alloc::vec![Stage::new(Action::Take, byte, Supply::Input(0))], None);
    for &stage in tail {
        let has = |action| stages.iter().any(|earlier: &Stage| earlier.action == action);
        let supply = match stage.supply {
            _ if stage.region != Region::default() && stage.region != fused.written => return None,
            _ if stage.action == Action::Otherwise && !has(Action::Test) => return None,
            Supply::Input(_) => return None,
            Supply::Saved(place) if !has(Action::Save(place)) => return None,
            Supply::Constant { induction, .. }
                if *channel.get_or_insert(induction) != induction =>
            {
                return None;
            }
            Supply::Constant { start, .. } => Supply::Constant { start, induction: 2 },
            supply => supply,
        };
        stages.push(Stage::new(stage.action, stage.dtype, supply));
    }
    let (first_own, dtype) = (1 + fused.inputs.len(), fused.outputs[0].dtype());
    let channel = channel.map_or(Linear::default(), |induction| {
        fused.inductions[usize::from(induction) - first_own]
    });
    let channels = usize::try_from(channel.reach(&fused.loops.extents)?.1).ok()? + 1;
    let induction = first_own + fused.inductions.len();
    if !is_worth_a_table(tail)
        || channels > MOST_BYTES / 256 / dtype.size()
        || induction == INDUCTIONS
    {
        return None;
    }

    // Channels past a constant's end are never looked up, but they are computed.
    let constants = [&fused.constants[..], &alloc::vec![0; 8 * channels]].concat();
    let (input, output) =
        (TensorInfo::new(DType::U8, &[256]).ok()?, TensorInfo::new(dtype, &[channels, 256]).ok()?);
    let (loops, mut position) = (Loops::over(output.shape()), Position::default());
    position[0] = loops.output[1];
    let every_byte = Fused {
        inputs: alloc::vec![input.clone()],
        outputs: alloc::vec![output.clone()],
        reads: alloc::vec![(Slot::of(0), Some(position))],
        inductions: alloc::vec![loops.output[0]],
        loops,
        stages,
        constants,
        ..Fused::default()
    };
    let (bytes, mut table) = (
        core::array::from_fn::<_, 256, _>(|byte| byte as u8),
        alloc::vec![0; output.buffer_bytes()],
    );
    run_once(&every_byte, View::new(&input, &bytes), ViewMut::from_bytes(&output, &mut table))
        .ok()?;

    let supply = Supply::Constant {
        start: fused.constants.len().next_multiple_of(8) as u32,
        induction: induction as u8,
    };
    let stage = Stage { region: fused.written, ..Stage::new(Action::LookUp, dtype, supply) };
    Some((first, stage, Linear::default().plus(channel, 256), table))
}
