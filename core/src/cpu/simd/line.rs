//! A cache line.

pub(super) const LINE: usize = 64;

pub(super) type Line = [u8; LINE];
