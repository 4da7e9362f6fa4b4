use super::{Limits, Result};
use crate::program::Program;
use clops_core::Error;
use core::fmt::Display;

/// What raises an operator's alarm.
#[derive(Clone, Copy, Debug)]
pub enum Cause {
    Index,
    Scale,
    Score,
}

impl Cause {
    /// The error for an alarm's words, if each index was counted `visits` times.
    pub fn error(self, [times, bits]: [u32; 2], visits: usize) -> Error {
        match self {
            Self::Index => Error::OutOfRange { count: (times as usize).div_ceil(visits.max(1)) },
            Self::Scale => Error::Scale { scale: f32::from_bits(bits) },
            Self::Score => Error::NotAProbability { score: f32::from_bits(bits) },
        }
    }
}

/// Meets an operator's needs as they are found. The same one may be named twice.
pub trait Provider {
    /// Prepares every kernel of `program`.
    fn program(&mut self, program: &'static Program) -> Result;

    /// The same for the program of a pass over so many `elements`, which may be built for its `outline` alone.
    fn pass(&mut self, program: &'static Program, outline: &dyn Display, elements: usize)
    -> Result;

    /// The limits that hold for the programs so far.
    fn limits(&self) -> Limits;

    fn scratch(&mut self, bytes: u64);

    /// Puts `bytes` into the buffer of tables.
    fn table(&mut self, offset: usize, bytes: &[u8]);

    fn alarm(&mut self, cause: Cause);
}
