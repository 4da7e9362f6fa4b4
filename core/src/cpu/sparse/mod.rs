//! Finds the few rows that matter, and fetches those.

mod pick;
mod runs;
mod screen;

pub(super) use pick::pick;
pub(super) use screen::screen;
