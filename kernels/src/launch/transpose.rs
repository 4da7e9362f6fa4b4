//! Recognises copies whose source is contiguous along another axis than their destination.

use super::copy::buffers;
use super::lines::{Lines, alignment};
use super::{Buffer, Call, Launcher, Queue};
use crate::params::{MAX_RANK, Matrix};
use crate::program::COPY;
use bytemuck::bytes_of;
use clops_core::plan::{Axis, Copy};

/// Narrower matrices are left to the pixel kernels, or are served well by the cache.
const NARROWEST: usize = 8;
/// `SIDE` in cl/transpose.cl.
const STAGED_SIDE: usize = 32;
/// Neighbouring work-items cover a patch of this many tiles each way, so that both their loads
/// and their stores fill whole cache lines.
const PATCH: usize = 8;

/// `extent` steps of `by` positions on `axis`, counted in the source slot `counter`.
fn strides(axis: Axis, counter: usize, by: usize, extent: usize) -> Axis {
    let far = |stride: isize| stride.wrapping_mul(by as isize);
    let mut src = [far(axis.src[0]), 0, 0, 0];
    src[counter] = by as isize;
    Axis { extent, dst: far(axis.dst), src }
}

impl<Q: Queue> Launcher<Q> {
    /// Launches `plan` if a transposing kernel suits it.
    pub(super) fn transpose(&mut self, dst: Buffer, plan: &Copy) -> Result<bool, Q::Error> {
        let (nest, size, rows) = (&plan.nest, plan.nest.row, plan.nest.axis(0));
        let found = nest.axes.iter().skip(1).position(|axis| axis.src[0] == size as isize);
        let Some(across) = found.map(|position| position + 1) else { return Ok(false) };
        let columns = nest.axis(across);
        let is_matrix = plan.sources.len() == 1
            && matches!(size, 1 | 2 | 4 | 8)
            && rows.dst == size as isize
            && rows.extent.min(columns.extent) >= NARROWEST
            && nest.axes.len() + 2 <= MAX_RANK;
        if !is_matrix {
            return Ok(false);
        }
        let others = nest.axes.iter().enumerate().filter(|&(i, _)| i != 0 && i != across);
        let others = others.map(|(_, axis)| Axis { src: [axis.src[0], 0, 0, 0], ..*axis });
        let mut axes: heapless::Vec<Axis, MAX_RANK> = others.collect();
        let src = [nest.src[0], 0, 0, 0];
        let starts = Lines { dst: nest.dst, src, axes: &axes }.alignment();
        let starts = alignment([starts, rows.src[0] as usize, columns.dst as usize]);

        let log_size = size.ilog2() as usize;
        let side = [8, 4, 4, 2][log_size];
        let in_registers = starts >= side * size && (rows.extent | columns.extent) % side == 0;
        let staged = ["transpose_staged1", "transpose_staged2", "transpose_staged4"].get(log_size);
        let (kernel, side, patch) = match staged {
            _ if in_registers => {
                (["transpose1", "transpose2", "transpose4", "transpose8"][log_size], side, PATCH)
            }
            Some(kernel) if starts >= size => (*kernel, STAGED_SIDE, 1),
            _ => return Ok(false),
        };
        let [row_patch, column_patch] =
            [rows, columns].map(|axis| patch.min(axis.extent.div_ceil(side)));
        let patches = |axis: Axis, counter, patch| {
            strides(axis, counter, side * patch, axis.extent.div_ceil(side * patch))
        };
        let tiles = [
            strides(rows, 1, side, row_patch),
            strides(columns, 2, side, column_patch),
            patches(rows, 1, row_patch),
            patches(columns, 2, column_patch),
        ];
        axes = tiles.into_iter().chain(axes).filter(|axis| axis.extent > 1).collect();

        let nest = Lines { dst: nest.dst, src, axes: &axes }.nest(1);
        let matrix = Matrix {
            rows: rows.extent as u32,
            columns: columns.extent as u32,
            row_stride: rows.src[0] as u32,
            column_stride: columns.dst as u32,
        };
        let (buffers, params) = (buffers(dst, plan), [bytes_of(&nest), bytes_of(&matrix)]);
        let (call, tiles) = (Call::new(&COPY, kernel, &buffers[..2], &params), nest.items as usize);
        if in_registers {
            self.launch(&call, tiles, side)?;
        } else {
            // At most one item for each element of the narrowest matrix, so items fit in 32 bits.
            let group = self.limits.group.min(NARROWEST * NARROWEST);
            self.launch_in_groups(&call, tiles * group, side * side / group, group)?;
        }
        Ok(true)
    }
}
