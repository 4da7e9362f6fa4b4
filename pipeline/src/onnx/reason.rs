//! Why some part of a model cannot be used. Whoever knows which part puts it into an `Error`.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use femtopb::error::DecodeError;

pub type Result<T = (), E = Reason> = core::result::Result<T, E>;

#[derive(Debug)]
pub enum Reason {
    Words(String),
    /// No part of the model is to blame.
    OutOfMemory {
        bytes: usize,
    },
}

impl Reason {
    pub fn words(self) -> Result<String, crate::Error> {
        match self {
            Self::Words(words) => Ok(words),
            Self::OutOfMemory { bytes } => Err(crate::Error::OutOfMemory { bytes }),
        }
    }
}

impl From<clops_core::Error> for Reason {
    fn from(error: clops_core::Error) -> Self {
        Self::Words(error.to_string())
    }
}

impl From<crate::Error> for Reason {
    fn from(error: crate::Error) -> Self {
        match error {
            // A step's number would mean nothing to one who has only the model.
            crate::Error::Step { cause, .. } => cause.into(),
            crate::Error::OutOfMemory { bytes } => Self::OutOfMemory { bytes },
            error => Self::Words(error.to_string()),
        }
    }
}

impl From<DecodeError> for Reason {
    fn from(_: DecodeError) -> Self {
        Self::Words("the file is truncated or damaged, or is not an ONNX model".into())
    }
}

/// The most numbers in an attribute, or in an input that decides a shape.
pub const LONGEST_LIST: usize = 1 << 16;

/// Decodes a list that has no reason to be long.
pub fn short_list<T>(items: impl Iterator<Item = Result<T, DecodeError>>) -> Result<Vec<T>> {
    let list = items.take(LONGEST_LIST + 1).collect::<Result<Vec<_>, _>>()?;
    if list.len() > LONGEST_LIST {
        refuse!("a list has more than {LONGEST_LIST} entries");
    }
    Ok(list)
}

/// An extent, or a count of something.
pub fn natural(number: i64) -> Result<usize> {
    match number.try_into() {
        Ok(number) => Ok(number),
        Err(_) => refuse!("{number} cannot be an extent or a count"),
    }
}

pub fn naturals(numbers: &[i64]) -> Result<Vec<usize>> {
    numbers.iter().copied().map(natural).collect()
}
