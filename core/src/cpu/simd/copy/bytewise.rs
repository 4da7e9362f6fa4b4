//! A copy as loops over single bytes, which is the form that tiles are cut from.

use crate::plan::{Level, Nest, Space, TRACKS};

/// The row is the first loop. Track 0 is the destination, and track 1 the source.
pub(super) fn bytewise(nest: &Nest) -> Space {
    let tracks = |dst: isize, src: isize| {
        let mut tracks = [0; TRACKS];
        (tracks[0], tracks[1]) = (dst as i64, src as i64);
        tracks
    };
    let element = Level { extent: nest.row, steps: tracks(1, 1) };
    let axes =
        nest.axes.iter().map(|it| Level { extent: it.extent, steps: tracks(it.dst, it.src[0]) });
    let start = tracks(nest.dst as isize, nest.src[0] as isize);
    Space { start, levels: [element].into_iter().chain(axes).collect() }
}
