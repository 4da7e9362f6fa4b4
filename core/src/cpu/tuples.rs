//! Turns index tuples into byte offsets.

use super::number::load;
use crate::DType;
use crate::plan::{Indexed, advance};

/// How far the tuple at byte `at` of `indices` points from tuple zero, unless it is out of range.
pub(super) fn displacement(plan: &Indexed, indices: &[u8], mut at: usize) -> Option<usize> {
    let mut displacement = 0;
    for target in &plan.targets {
        let index = match plan.index_type {
            DType::U8 => indices[at].into(),
            DType::U16 => load::<u16>(&indices[at..]).into(),
            DType::I32 => load::<i32>(&indices[at..]).into(),
            DType::U32 => load::<u32>(&indices[at..]).into(),
            _ => load::<i64>(&indices[at..]),
        };
        let index = if plan.wrap && index < 0 { index + target.extent as i64 } else { index };
        if index as u64 >= target.extent as u64 {
            return None;
        }
        displacement = advance(displacement, index as usize, target.stride);
        at = advance(at, 1, plan.component_stride);
    }
    Some(displacement)
}
