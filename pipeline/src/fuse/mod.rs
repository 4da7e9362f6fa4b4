//! Groups steps into passes.

mod fused;
mod groups;
mod linear;
mod loops;
mod pieces;
mod registers;
mod table;
mod trace;

pub(crate) use groups::passes;
