use super::{Level, Nest, Space, TRACKS};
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

    /// The same for the first input of a pass.
    pub fn of(space: &Space, from: DType, to: DType) -> Self {
        let nest = space.nest_of_sizes([0, 1], [to.size(), from.size()]);
        Self { nest, input: Some(0), from, to }
    }

    /// Its loops, as a pass has them.
    pub fn space(&self) -> Space {
        let tracks = |dst: isize, src: isize| {
            let mut tracks = [0; TRACKS];
            tracks[0] = dst as i64 / self.to.size() as i64;
            tracks[1] = src as i64 / self.from.size() as i64;
            tracks
        };
        let Nest { axes, dst, src, row } = &self.nest;
        let row = Level {
            extent: row / self.to.size(),
            steps: tracks(self.to.size() as isize, self.from.size() as isize),
        };
        let levels = axes
            .iter()
            .map(|axis| Level { extent: axis.extent, steps: tracks(axis.dst, axis.src[0]) });
        Space {
            start: tracks(*dst as isize, src[0] as isize),
            levels: [row].into_iter().filter(|row| row.extent > 1).chain(levels).collect(),
        }
    }

    pub fn in_place(data: &TensorInfo) -> Self {
        Self { input: None, ..Self::new(data, data) }
    }
}
