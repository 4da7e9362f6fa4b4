//! Chooses the loop for a copy or a fill.

use super::fragment::Fragment;
use super::planes::{pack, unpack};
use super::rows::rows;
use super::shuffle::{Witness, shuffle};
use super::squares::transpose;
use crate::cpu::common::Inputs;
use crate::cpu::common::walk::Walk;
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::vector::{LINE, WIDTH};
use crate::plan::{Copy, Nest, SOURCES, advance};

/// So many rows are moved sooner than a loop is chosen for them.
const FEW_ROWS: usize = 8;

/// A matrix of fewer bytes is better shuffled whole.
const SMALL_MATRIX: usize = 4 * LINE;

/// Copies from one source.
pub(crate) fn copy(isa: Isa, nest: &Nest, src: &[u8], dst: &mut [u8], witness: Witness) {
    if nest.is_empty() || nest.count_from(0) <= FEW_ROWS {
        for at in Walk::rows(nest) {
            dst[at.dst..][..nest.row].copy_from_slice(&src[at.src[0]..][..nest.row]);
        }
        return;
    }
    // A short source is one that is repeated, and the loops read whole vectors of it.
    let mut padded = [0; 2 * WIDTH];
    let src = if src.len() < WIDTH {
        padded[..src.len()].copy_from_slice(src);
        &padded
    } else {
        src
    };
    let row = [Fragment { src, offset: 0, len: nest.row }];
    let mut nest = forwards(nest);
    let down = nest.axes.iter().skip(1).position(|it| it.src[0].unsigned_abs() == nest.row);
    let Some(down) = down.filter(|_| nest.axes[0].dst == nest.row as isize && nest.row < WIDTH)
    else {
        return without_transposing(isa, nest, &row, dst, witness);
    };
    let is_small = nest.row * nest.axes[0].extent * nest.axes[down + 1].extent <= SMALL_MATRIX;
    if is_small && shuffle(isa, &nest, &row, dst, witness) {
        return;
    }
    let given = nest.clone();
    nest.axes[1..=down + 1].rotate_right(1);
    if nest.axes[1].src[0] < 0 {
        nest.reverse(1);
    }
    let is_done = pack_planes(isa, &nest, src, dst)
        || unpack(isa, &nest, src, dst)
        || transpose(isa, &nest, src, dst);
    if !is_done {
        without_transposing(isa, given, &row, dst, witness);
    }
}

/// Copies from several sources in one pass over the destination. Returns false, with nothing
/// written, unless they share each row and keep their bytes.
pub(crate) fn join(isa: Isa, plan: &Copy, inputs: &dyn Inputs, dst: &mut [u8]) -> bool {
    let Copy { nest, sources, split } = plan;
    let shares_rows = sources.len() > 1 && *split == 0 && nest.count_from(0) > FEW_ROWS;
    if !shares_rows || sources.iter().any(|source| source.requant.is_some()) {
        return false;
    }
    let fragments = sources.iter().enumerate().map(|(slot, source)| {
        let (src, offset) = (inputs.view(source.input).bytes, plan.start(slot));
        Fragment { src, offset, len: source.end - offset }
    });
    let (fragments, nest): (heapless::Vec<_, SOURCES>, _) = (fragments.collect(), forwards(nest));
    if !pack(isa, &nest, &fragments, dst) {
        without_transposing(isa, nest, &fragments, dst, &mut |_| {});
    }
    true
}

pub(crate) fn fill(isa: Isa, nest: &Nest, pattern: [u8; 8], dst: &mut [u8]) {
    let repeated = [pattern; 32];
    if nest.row <= size_of_val(&repeated) {
        // A fill's source strides are all zero.
        return copy(isa, nest, repeated.as_flattened(), dst, &mut |_| {});
    }
    vectorized!(isa, {
        for at in Walk::rows(nest) {
            let row = &mut dst[at.dst..][..nest.row];
            if pattern == [pattern[0]; 8] {
                row.fill(pattern[0]);
            } else {
                let (words, rest) = row.as_chunks_mut();
                words.fill(pattern);
                rest.copy_from_slice(&pattern[..rest.len()]);
            }
        }
    })
}

/// Only the axis of a join can have one step, or run backwards in the destination.
fn forwards(nest: &Nest) -> Nest {
    let mut nest = nest.clone();
    nest.axes.retain(|axis| axis.extent > 1);
    if nest.axes[0].dst < 0 {
        nest.reverse(0);
    }
    nest
}

/// Takes the first axis as the sources of a join.
fn pack_planes(isa: Isa, nest: &Nest, src: &[u8], dst: &mut [u8]) -> bool {
    let (size, planes) = (nest.row, nest.axes[0]);
    if planes.extent > SOURCES {
        return false;
    }
    let start =
        |plane: usize| advance(nest.src[0], plane, planes.src[0].wrapping_sub(size as isize));
    let mut joined =
        Nest { row: size * planes.extent, src: core::array::from_fn(start), ..nest.clone() };
    joined.axes.remove(0);
    joined.axes.iter_mut().for_each(|axis| axis.src = [axis.src[0]; SOURCES]);
    let fragments: [_; SOURCES] =
        core::array::from_fn(|plane| Fragment { src, offset: plane * size, len: size });
    pack(isa, &joined, &fragments[..planes.extent], dst)
}

fn without_transposing(
    isa: Isa,
    nest: Nest,
    fragments: &[Fragment],
    dst: &mut [u8],
    witness: Witness,
) {
    if nest.row >= WIDTH * fragments.len() || !shuffle(isa, &nest, fragments, dst, witness) {
        rows(isa, nest, fragments, dst);
    }
}
