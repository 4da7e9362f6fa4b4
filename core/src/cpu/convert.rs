use super::walk::Walk;
use crate::plan::{Conversion, Map};

pub(super) fn convert(plan: &Map, conversion: Conversion, src: &[u8], dst: &mut [u8]) {
    for at in Walk::rows(&plan.nest) {
        let cells = dst[at.dst..][..plan.nest.row].chunks_exact_mut(plan.to.size());
        for (cell, element) in cells.zip(src[at.src[0]..].chunks_exact(plan.from.size())) {
            conversion.apply(plan.from, element, plan.to, cell);
        }
    }
}
