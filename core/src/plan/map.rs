use super::{INDUCTIONS, Level, Nest, Space};
use crate::{DType, TensorInfo};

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
        let nest = Nest::between(dst, src, dst.rank());
        Self { nest, input: Some(0), from: src.dtype(), to: dst.dtype() }
    }

    /// The same for the first input of a pass.
    pub fn of(space: &Space, from: DType, to: DType) -> Self {
        let nest = space.nest_of_sizes([0, 1], [to.size(), from.size()]);
        Self { nest, input: Some(0), from, to }
    }

    /// Its loops, as a pass has them.
    pub fn space(&self) -> Space {
        let inductions = |dst: isize, src: isize| {
            let mut inductions = [0; INDUCTIONS];
            inductions[0] = dst as i64 / self.to.size() as i64;
            inductions[1] = src as i64 / self.from.size() as i64;
            inductions
        };
        let Nest { axes, dst, src, row } = &self.nest;
        let row = Level {
            extent: row / self.to.size(),
            steps: inductions(self.to.size() as isize, self.from.size() as isize),
        };
        let levels = axes
            .iter()
            .map(|axis| Level { extent: axis.extent, steps: inductions(axis.dst, axis.src[0]) });
        Space {
            start: inductions(*dst as isize, src[0] as isize),
            levels: [row].into_iter().filter(|row| row.extent > 1).chain(levels).collect(),
        }
    }

    pub fn in_place(data: &TensorInfo) -> Self {
        Self { input: None, ..Self::new(data, data) }
    }
}
