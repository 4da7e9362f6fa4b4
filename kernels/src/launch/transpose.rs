//! Recognises copies whose source is contiguous along another axis than their destination.

use super::copy::buffers;
use super::lines::{Lines, alignment};
use super::moves::SECTOR;
use super::{Buffer, Launcher, Result, STAGED_GROUP};
use crate::params::{Divisor, MAX_RANK, Matrix};
use crate::program::{COPY, STAGED};
use clops_core::plan::{Axis, Copy};

/// Narrower matrices are left to the pixel kernels, or are served well by the cache.
const NARROWEST: usize = 8;
/// A staged tile, as in cl/transpose.cl. Matrices of under half that would leave it mostly idle.
const STAGED_COLUMNS: usize = 64;
const STAGED_COLUMN_BYTES: usize = 128;
/// Neighbouring work-items cover a patch of this many tiles each way, so that both their loads
/// and their stores fill whole cache lines.
const PATCH: usize = 8;

/// Steps of `by` positions over the first `span` of `axis`, counted in the source slot `counter`.
fn strides(axis: Axis, counter: usize, by: usize, span: usize) -> Axis {
    let far = |stride: isize| stride.wrapping_mul(by as isize);
    let mut src = [far(axis.src[0]), 0, 0, 0];
    src[counter] = by as isize;
    Axis { extent: span.div_ceil(by), dst: far(axis.dst), src }
}

impl Launcher<'_> {
    /// Launches `plan` if a transposing kernel suits it.
    pub(super) fn transpose(&mut self, dst: Buffer, plan: &Copy) -> Result<bool> {
        let (nest, size, rows) = (&plan.nest, plan.nest.row, plan.nest.axis(0));
        let found = nest.axes.iter().skip(1).position(|axis| axis.src[0] == size as isize);
        let Some(across) = found.map(|position| position + 1) else { return Ok(false) };
        let inner = nest.axis(across);
        let may_stage = self.may_stage() && size <= 2 && rows.src[0] != 0;
        // A few channels would leave a staged tile idle, so its columns go on along the next level.
        let follows = |axis: &Axis| axis.src[0] == (inner.extent * size) as isize;
        let outer = nest.axes.iter().skip(1).position(follows).map(|position| position + 1);
        let outer =
            outer.filter(|_| may_stage && inner.extent < STAGED_COLUMNS && inner.extent % 8 != 0);
        let outer_axis = outer.map_or(Axis::UNIT, |outer| nest.axis(outer));
        let columns = Axis { extent: inner.extent * outer_axis.extent, ..inner };
        let is_matrix = plan.sources.len() == 1
            && matches!(size, 1 | 2 | 4 | 8)
            && rows.dst == size as isize
            && rows.extent.min(columns.extent) >= NARROWEST
            && nest.axes.len() + 2 <= MAX_RANK;
        if !is_matrix {
            return Ok(false);
        }
        let others = nest
            .axes
            .iter()
            .enumerate()
            .filter(|&(i, _)| i != 0 && i != across && Some(i) != outer);
        let others = others.map(|(_, axis)| Axis { src: [axis.src[0], 0, 0, 0], ..*axis });
        let mut axes: heapless::Vec<Axis, MAX_RANK> = others.collect();
        let src = [nest.src[0], 0, 0, 0];
        let starts = Lines { dst: nest.dst, src, axes: &axes }.alignment();
        let starts = alignment([
            starts,
            rows.src[0] as usize,
            columns.dst as usize,
            outer_axis.dst as usize,
        ]);

        let log_size = size.ilog2() as usize;
        let side = [8, 4, 4, 2][log_size];
        // Short columns that lie apart would each write a part of a sector.
        let is_sparse = rows.extent * size < SECTOR && columns.dst as usize > rows.extent * size;
        let in_registers = outer.is_none()
            && !(is_sparse && may_stage)
            && starts >= side * size
            && (rows.extent | columns.extent).is_multiple_of(side);
        let staged = ["transpose_staged1", "transpose_staged2"].get(log_size);
        let is_large = rows.extent >= (STAGED_COLUMN_BYTES / 2 / size).max(48)
            && columns.extent >= STAGED_COLUMNS / 2;
        let (kernel, tiles) = match staged {
            _ if in_registers => {
                let [row_patch, column_patch] =
                    [rows, columns].map(|axis| PATCH.min(axis.extent / side));
                let tiles = [
                    strides(rows, 1, side, row_patch * side),
                    strides(columns, 2, side, column_patch * side),
                    strides(rows, 1, row_patch * side, rows.extent),
                    strides(columns, 2, column_patch * side, columns.extent),
                ];
                (["transpose1", "transpose2", "transpose4", "transpose8"][log_size], tiles)
            }
            Some(kernel) if starts >= size && is_large && may_stage => {
                // A column may start anywhere in its first block.
                let down = strides(rows, 1, STAGED_COLUMN_BYTES / size, rows.extent + 15 / size);
                (
                    *kernel,
                    [
                        down,
                        strides(Axis { dst: 0, ..columns }, 2, STAGED_COLUMNS, columns.extent),
                        Axis::UNIT,
                        Axis::UNIT,
                    ],
                )
            }
            _ => return Ok(false),
        };
        axes = tiles.into_iter().chain(axes).filter(|axis| axis.extent > 1).collect();

        let nest = Lines { dst: nest.dst, src, axes: &axes }.nest(1);
        let matrix = Matrix {
            rows: rows.extent as u32,
            columns: columns.extent as u32,
            row_stride: rows.src[0] as u32,
            column_stride: columns.dst as u32,
            inner: Divisor::new(inner.extent),
            outer_stride: outer_axis.dst as u32,
        };
        let program = if in_registers { &COPY } else { &STAGED };
        let call = program.call(kernel, &buffers(dst, plan)[..2], &[&nest, &matrix]);
        let tiles = nest.items as usize;
        if in_registers {
            self.launch(&call, tiles, side)?;
        } else {
            let group = self.limits.group.min(STAGED_GROUP);
            self.launch_in(group, &call, tiles * group, 32 * STAGED_COLUMNS / group)?;
        }
        Ok(true)
    }
}
