//! Puts failures into words, and checks the lists and numbers that a model gives.

pub(crate) use crate::error::Result;

use crate::Error;
use femtopb::error::DecodeError;

impl Error {
    /// Why some part of a model cannot be used, unless no part is to blame.
    pub(super) fn words(self) -> Result<String> {
        match self {
            Self::OutOfMemory { .. } => Err(self),
            // A step's number would mean nothing to one who has only the model.
            Self::Step { cause, .. } => Ok(cause.to_string()),
            error => Ok(error.to_string()),
        }
    }
}

#[doc(hidden)]
impl From<DecodeError> for Error {
    fn from(_: DecodeError) -> Self {
        Self::Refused("the file is truncated or damaged, or is not an ONNX model".into())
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
