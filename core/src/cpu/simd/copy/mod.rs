//! The loops that move bytes. `docs/design.md` says which one serves which layout.

mod bytewise;
mod choose;
mod column_heads;
mod join;
mod listed_rows;
mod matrices;
mod narrow_rows;
mod pack_planes;
mod pack_three_planes;
mod pad;
mod period;
mod periodic;
mod pixel;
mod repeater;
mod reverse_in_place;
mod rows;
mod shuffle;
mod shuffle_table;
mod sides;
mod strip;
mod transpose_long;
mod transpose_tiled;
mod unpack_planes;

pub(crate) use choose::{copy, fill, join};
pub(crate) use join::join_many;
pub(crate) use pad::pad;
pub(crate) use reverse_in_place::mirror;
pub(crate) use sides::Sides;
pub(crate) use transpose_long::transpose_long;
