//! Tracing saves every result in a place of its own. This drops the saves that nothing needs, and
//! lets the others share places.

use alloc::vec::Vec;
use clops_core::plan::{Action, SAVED, Stage, Supply};

/// `None` if more results are needed at one time than a pass can save.
pub(super) fn share_places(mut stages: Vec<Stage>) -> Option<Vec<Stage>> {
    // What was just saved is still the running value.
    stages.dedup_by(|take, save| match (save.action, take.action, take.supply) {
        (Action::Save(saved), Action::Take, Supply::Saved(taken)) => saved == taken,
        _ => false,
    });
    let mut reads_left = [0u8; 256];
    for stage in &stages {
        if let Supply::Saved(result) = stage.supply {
            reads_left[usize::from(result)] += 1;
        }
    }
    stages.retain(|stage| !matches!(stage.action, Action::Save(result) if reads_left[usize::from(result)] == 0));

    let mut held = [None; SAVED];
    for stage in &mut stages {
        if let Action::Save(result) = &mut stage.action {
            let place = held.iter().position(Option::is_none)?;
            held[place] = Some(core::mem::replace(result, place as u8));
        }
        if let Supply::Saved(result) = &mut stage.supply {
            let (place, left) = (
                held.iter().position(|&it| it == Some(*result))?,
                &mut reads_left[usize::from(*result)],
            );
            *left -= 1;
            held[place] = held[place].filter(|_| *left > 0);
            *result = place as u8;
        }
    }
    Some(stages)
}
