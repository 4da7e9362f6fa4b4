//! Chooses the loop for a copy or a fill.

use super::listed_rows::listed_rows;
use super::matrices::ROOM;
use super::pack_planes::pack_planes;
use super::pack_three_planes::pack_three_planes;
use super::periodic::periodic;
use super::pixel::{Fragment, Pixel};
use super::rows::rows;
use super::shuffle::shuffle;
use super::sides::Sides;
use super::transpose_long::transpose_long;
use super::transpose_tiled::{FEW_PLANES, transpose_tiled};
use super::unpack_planes::unpack_planes;
use crate::cpu::common::Inputs;
use crate::cpu::common::walk::Walk;
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::line::LINE;
use crate::cpu::simd::base::order::ordered_for_the_cache;
use crate::cpu::simd::base::output::{Output, streams};
use crate::cpu::simd::base::vector::{WIDTH, read_block};
use crate::plan::{Copy, Nest, SOURCES};

/// A run of fewer bytes is better taken whole, as a period.
const SHORT_RUN: usize = 128;

/// So many narrow rows are moved sooner than a loop is chosen for them.
const FEW_ROWS: usize = 16;

/// Copies from one source.
pub(crate) fn copy(isa: Isa, nest: &Nest, src: &[u8], dst: &mut [u8]) {
    if nest.is_empty() {
        return;
    }
    if nest.bytes() <= FEW_ROWS * nest.row.min(WIDTH) {
        for at in Walk::rows(nest) {
            dst[at.dst..][..nest.row].copy_from_slice(&src[at.src[0]..][..nest.row]);
        }
        return;
    }
    let mut nest = nest.clone();
    nest.axes.retain(|axis| axis.extent > 1);
    if nest.axes.is_empty() {
        return dst[nest.dst..][..nest.row].copy_from_slice(&src[nest.src[0]..][..nest.row]);
    }
    // Only the axis of a join can run backwards in the destination.
    if nest.axes[0].dst < 0 {
        nest.reverse(0);
    }
    if listed_rows(isa, &nest, src, dst) {
        return;
    }
    let sides = Sides::of(&nest, nest.row);
    let by_strips = |dst: &mut [u8]| {
        sides.as_ref().is_some_and(|sides| transpose_long(isa, sides, None, src, dst))
    };
    if sides.as_ref().is_some_and(are_long_when_joined) && by_strips(dst)
        || transpose_tiled(isa, &nest, src, dst)
    {
        return;
    }
    let row = [Fragment { src, slot: 0, offset: 0, len: nest.row }];
    let pixel = Pixel::of(&nest, src);
    // A shuffle would spend a whole load on each element.
    let is_sparse = nest.axis(0).src[0].unsigned_abs() / nest.row > FEW_PLANES;
    let is_done = match &pixel {
        Some(pixel) if pixel.depth > 0 || !is_sparse => by_pixels(isa, &nest, pixel, &row, dst),
        _ => false,
    };
    if is_done {
        return;
    }
    let ordered = &ordered_for_the_cache(&nest, 0);
    let is_thin = ordered.axis(0).extent.min(ordered.axis(1).extent) <= FEW_PLANES;
    let is_done = is_thin && periodic(isa, &nest, &row, dst)
        || by_strips(dst)
        || periodic(isa, &nest, &row, dst);
    if !is_done {
        rows(isa, ordered, &row, dst);
    }
}

/// Whether a side has two axes, and both sides are then long enough for strips.
fn are_long_when_joined(sides: &Sides) -> bool {
    let (width, size) = (sides.width() * sides.outer.row, sides.outer.row);
    let is_joined = sides.columns[1].extent > 1 || sides.rows[1].extent > 1;
    is_joined
        && width >= 2 * LINE
        && sides.height() * size >= LINE
        && width * sides.height() > ROOM / size
}

/// Copies from several sources in one pass over the destination. Returns false, with nothing
/// written, unless they share each row and keep their bytes.
pub(crate) fn join(isa: Isa, plan: &Copy, inputs: &dyn Inputs, dst: &mut [u8]) -> bool {
    let Copy { nest, sources, split } = plan;
    let shares_rows = sources.len() > 1 && *split == 0 && !nest.axes.is_empty();
    if !shares_rows || sources.iter().any(|source| source.requant.is_some()) {
        return false;
    }
    let fragments = sources.iter().enumerate().map(|(slot, source)| {
        let (src, start) = (inputs.view(source.input).bytes, plan.start(slot));
        Fragment { src, slot, offset: start as isize, len: source.end - start }
    });
    let fragments: heapless::Vec<_, SOURCES> = fragments.collect();
    let pixel = Pixel::of_row(nest, &fragments);
    let is_done = pixel.is_some_and(|pixel| by_pixels(isa, nest, &pixel, &fragments, dst));
    if !is_done && !periodic(isa, nest, &fragments, dst) {
        rows(isa, nest, &fragments, dst);
    }
    true
}

pub(crate) fn fill(isa: Isa, nest: &Nest, pattern: [u8; 8], dst: &mut [u8]) {
    let repeated = [pattern; 32];
    if nest.row <= size_of_val(&repeated) {
        // A fill's source strides are all zero.
        return copy(isa, nest, repeated.as_flattened(), dst);
    }
    vectorized!(isa, {
        if streams(nest) {
            let mut output = Output::new(isa, nest, dst);
            let bytes = repeated.as_flattened();
            for at in Walk::rows(nest) {
                let mut done = 0;
                output.produce(
                    at.dst,
                    nest.row,
                    #[inline(always)]
                    |len| {
                        let line = read_block(isa, &bytes[done % pattern.len()..]);
                        done += len;
                        line
                    },
                );
            }
            return;
        }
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

/// `fragments` make up the row.
fn by_pixels(isa: Isa, nest: &Nest, pixel: &Pixel, fragments: &[Fragment], dst: &mut [u8]) -> bool {
    // These loops pay for each run, and read whole vectors from a source of any length.
    let is_short = nest.axis(pixel.depth).extent * pixel.size < SHORT_RUN;
    let is_tiny = fragments.iter().any(|fragment| fragment.src.len() < WIDTH);
    if (is_short || is_tiny) && periodic(isa, nest, fragments, dst) {
        return true;
    }
    let nest = &ordered_for_the_cache(nest, pixel.depth);
    pack_planes(isa, nest, pixel, dst)
        || pack_three_planes(isa, nest, pixel, dst)
        || unpack_planes(isa, nest, pixel, dst)
        || shuffle(isa, nest, pixel, dst)
}
