//! How indices name places in a tensor. A gather reads those, and a scatter writes them.

use super::prelude::*;
use crate::info::shape_from;
use crate::plan::{Addressing, is_unused};
use core::ops::Range;

impl Addressing {
    /// The shape of the slices.
    #[inline(always)]
    pub(super) fn slices(self, data: &TensorInfo, indices: &TensorInfo) -> Result<Shape> {
        let shape = data.shape();
        match self {
            Self::Axis(axis) => shape_from(&[&shape[..axis], indices.shape(), &shape[axis + 1..]]),
            Self::Tuples(shared) => {
                let (&len, batch) = indices.shape().split_last().ok_or(Error::ScalarIndices)?;
                let limit = batch.len().min(data.rank());
                if shared > limit {
                    return Err(Error::BatchAxes { found: shared, limit });
                }
                let (outer, rest) = shape.split_at(shared);
                check::shape(Operand::Indices, &batch[..shared], outer)?;
                shape_from(&[
                    batch,
                    rest.get(len..).ok_or(Error::TupleLength { len, rank: rest.len() })?,
                ])
            }
            Self::Elements(axis) => {
                check::element_indices(indices, data, axis)?;
                per_axis(indices.shape())
            }
        }
    }

    /// For the references.
    pub(super) fn tuples<'a>(
        self,
        data: &'a TensorInfo,
        indices: View<'a>,
        wraps: bool,
    ) -> Tuples<'a> {
        let rank = indices.info.rank();
        let (addressed, batch) = match self {
            Self::Axis(axis) => (axis..axis + 1, axis..axis + rank),
            Self::Tuples(shared) => (shared..shared + indices.info.shape()[rank - 1], 0..rank - 1),
            Self::Elements(axis) => (axis..axis + 1, 0..rank),
        };
        let rest = if let Self::Elements(axis) = self { axis + 1 } else { batch.end };
        Tuples { data, indices, wraps, addressed, batch, rest }
    }
}

/// The references' view of checked indices.
pub(super) struct Tuples<'a> {
    data: &'a TensorInfo,
    indices: View<'a>,
    wraps: bool,
    /// The axes of the data that a tuple names.
    addressed: Range<usize>,
    /// The axes of the slices that choose a tuple, and the first of those that follow it in the data.
    pub batch: Range<usize>,
    rest: usize,
}

impl Tuples<'_> {
    fn components(&self, batch: &[usize]) -> impl Iterator<Item = (i64, i64)> {
        let extents = self.data.shape()[self.addressed.clone()].iter().enumerate();
        extents.map(move |(number, &extent)| {
            (self.indices.index_at(&joined(batch, &[number])), extent as i64)
        })
    }

    fn tuple(&self, batch: &[usize]) -> Option<PerAxis<usize>> {
        let resolve = |(index, extent)| {
            let index = if self.wraps && index < 0 { index + extent } else { index };
            (0..extent).contains(&index).then_some(index as usize)
        };
        self.components(batch).map(resolve).collect()
    }

    /// The place in the data of an element of the slices, unless its tuple is out of range.
    pub fn place(&self, at: &Position) -> Option<Position> {
        let tuple = self.tuple(&at[self.batch.clone()])?;
        Some(joined(&at[..self.addressed.start], &joined(&tuple, &at[self.rest..])))
    }

    pub fn skipped(&self, is_strict: bool) -> Result<usize> {
        let (shape, mut count) = (&self.indices.info.shape()[..self.batch.len()], 0);
        for_each_position(shape, |at| {
            let batch = &at[..shape.len()];
            let is_used = || !self.components(batch).any(|(index, _)| is_unused(index));
            count += usize::from(self.tuple(batch).is_none() && is_used());
        });
        if is_strict && count > 0 { Err(Error::OutOfRange { count }) } else { Ok(count) }
    }
}
