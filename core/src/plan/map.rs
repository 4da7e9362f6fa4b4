use super::Nest;
use crate::{DType, TensorInfo};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Floor,
    Ceil,
    Round,
    Trunc,
}

/// An operator that is one rounding, and so can work in place.
pub trait Rounds: crate::Operator {
    const MODE: Rounding;
}

/// A function of each element.
#[derive(Clone, Debug)]
pub struct Map {
    pub nest: Nest,
    /// Which of the run's inputs is read; `None` is the output itself.
    pub input: Option<usize>,
    pub from: DType,
    pub to: DType,
}

impl Map {
    /// Maps the first input, described by `src`, to `dst` of the same shape.
    pub(crate) fn new(dst: &TensorInfo, src: &TensorInfo) -> Self {
        let mut nest = Nest::EMPTY;
        nest.write(dst, dst.rank());
        nest.read(0, src);
        nest.simplify(src.dtype().size());
        Self { nest, input: Some(0), from: src.dtype(), to: dst.dtype() }
    }

    pub fn in_place(data: &TensorInfo) -> Self {
        Self { input: None, ..Self::new(data, data) }
    }
}
