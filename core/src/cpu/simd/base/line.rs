//! A cache line.

pub(crate) const LINE: usize = 64;

pub(crate) type Line = [u8; LINE];
