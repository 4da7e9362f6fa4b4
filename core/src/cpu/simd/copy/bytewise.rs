//! A copy as loops over single bytes, which is the form that tiles are cut from.

use crate::plan::{INDUCTIONS, Level, Nest, Space};

/// The row is the first loop. Induction 0 is the destination, and induction 1 the source.
pub(super) fn bytewise(nest: &Nest) -> Space {
    let inductions = |dst: isize, src: isize| {
        let mut inductions = [0; INDUCTIONS];
        (inductions[0], inductions[1]) = (dst as i64, src as i64);
        inductions
    };
    let element = Level { extent: nest.row, steps: inductions(1, 1) };
    let axes = nest
        .axes
        .iter()
        .map(|it| Level { extent: it.extent, steps: inductions(it.dst, it.src[0]) });
    let start = inductions(nest.dst as isize, nest.src[0] as isize);
    Space { start, levels: [element].into_iter().chain(axes).collect() }
}
