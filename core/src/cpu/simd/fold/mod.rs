//! The loops that reduce a grid, along each row or down each column, and that search one. A row has at
//! least a cache line, unless a loop says otherwise.

mod extremes;
mod search;
mod softmax;
mod sums;

pub(crate) use extremes::{lead_columns, lead_rows};
pub(crate) use search::{find_in_columns, mark, raise_groups, reaching};
pub(crate) use softmax::{decay, scale, soft_arg_max};
pub(crate) use sums::{MOST_ROWS, add_columns, add_rows};
