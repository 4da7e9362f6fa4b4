//! Lists the elements that are not zero, and may then gather by that list. See cl/compact.cl.

use super::lines::alignment;
use super::scratch::HEADER;
use super::segments::Clusters;
use super::{Buffer, Launcher, Limits, Result};
use crate::params::{self, Adding, Counters, Divisor, Marking, Shape, ShortSlices};
use crate::program::COMPACT;
use clops_core::DType;
use clops_core::plan::{Axis, Compaction, CountOffsets, Kept, List, Lookup};

/// `BITS` in cl/compact.cl.
const BITS: usize = 32;

/// The most counts that one launch adds up.
const MOST_ADDED: usize = 1 << 16;

pub(super) fn list_params(list: &List) -> params::List {
    params::List {
        capacity: list.capacity as u32,
        offset: list.offset as u32,
        strides: list.strides.map(|stride| stride as u32),
        size: list.dtype.size() as u32,
    }
}

pub(super) fn counters([kept, left_out]: CountOffsets) -> Counters {
    Counters { kept: kept as u32, left_out: left_out as u32 }
}

/// The output and the input of a gather, if `move_kept` can take its place.
fn short_slices(Lookup { tuples, zero, .. }: &Lookup) -> Option<(params::List, ShortSlices)> {
    const MOST_UNITS: usize = 4;
    let ([along @ Axis { src: [0, 4, ..], .. }], [target], slice) =
        (&tuples.batch[..], &tuples.targets[..], &tuples.slice)
    else {
        return None;
    };
    let size =
        alignment([slice.row, slice.dst, slice.src[0], along.dst as usize, target.stride as usize]);
    let (units, strides) = (slice.row / size, [along.dst as u32, size as u32]);
    let list = params::List {
        capacity: along.extent as u32,
        offset: slice.dst as u32,
        strides,
        size: size as u32,
    };
    let short = ShortSlices {
        offset: slice.src[0] as u32,
        stride: target.stride as u32,
        units: units as u32,
        zeros: u32::from_ne_bytes([*zero; 4]),
    };
    (slice.axes.is_empty() && (1..=MOST_UNITS).contains(&units)).then_some((list, short))
}

/// The scratch buffer, in words. A gather's header comes first.
pub(super) struct Layout {
    tiles: usize,
    counts: usize,
    starts: usize,
    positions: usize,
    pub end: usize,
}

impl Layout {
    pub fn new(plan: &Compaction, limits: &Limits) -> Self {
        let (capacity, listed) = match &plan.kept {
            Kept::Tuples(list, _) => (list.capacity, 0),
            Kept::Slices(slices) => (slices.capacity(), slices.capacity()),
        };
        let tiles = plan.mask.len.max(capacity).max(1).div_ceil(BITS * limits.group);
        let counts = HEADER + tiles * limits.group;
        let positions = (counts + 2 * tiles + 1).next_multiple_of(4);
        Self { tiles, counts, starts: counts + tiles, positions, end: positions + listed }
    }
}

impl Launcher<'_> {
    pub(super) fn list_and_gather(&mut self, plan: &Compaction) -> Result {
        let (layout, mask, group) =
            (Layout::new(plan, &self.limits), &plan.mask, self.limits.group);
        let marking = Marking {
            bits: HEADER as u32,
            counts: layout.counts as u32,
            starts: layout.starts as u32,
            tiles: layout.tiles as u32,
            zero: plan.zero.into(),
            mask: !(u32::from(mask.dtype.is_float()) << (8 * mask.dtype.size().min(4) - 1)),
        };
        let (nest, segments) =
            Clusters { by_columns: false, lanes: 1, chunk_slots: 1, group }.params(mask, None);
        let buffers = [Buffer::Scratch, Buffer::Input(mask.input)];
        let call = COMPACT.call("mark_kept", &buffers, &[&segments, &marking, &nest.src[0]]);
        self.launch(&call, layout.tiles * group, BITS / 2)?;
        self.add_counts((layout.counts, 1), layout.tiles, layout.starts)?;

        let (counters, items) = (counters(plan.counts), layout.tiles * group);
        let (dst, list, extents, gather) = match &plan.kept {
            Kept::Tuples(list, shape) => (Buffer::Output(0), *list, *shape, None),
            Kept::Slices(slices) => {
                let (capacity, offset) = (slices.capacity(), 4 * layout.positions);
                let gather = slices.gather(slices.all(), 0..capacity, layout.positions)?;
                if let Some((list, short)) = short_slices(&gather) {
                    let [dst, kept, left_out] = [0, 1, 2].map(Buffer::Output);
                    let buffers = [dst, kept, left_out, Buffer::Scratch, Buffer::Input(0)];
                    let call =
                        COMPACT.call("move_kept", &buffers, &[&marking, &list, &counters, &short]);
                    return self.launch(&call, items, BITS * short.units as usize);
                }
                let list = List { dtype: DType::I32, capacity, offset, strides: [4, 0] };
                (Buffer::Scratch, list, core::slice::from_ref(&mask.len), Some(gather))
            }
        };
        let mut shape = Shape { rank: extents.len() as u32, ..Shape::default() };
        for (twin, &extent) in shape.extents.iter_mut().zip(extents.iter().rev()) {
            *twin = Divisor::new(extent);
        }
        let list = list_params(&list);
        let buffers = [dst, Buffer::Output(1), Buffer::Output(2), Buffer::Scratch];
        let steps = BITS * extents.len().max(1);
        let call = COMPACT.call("list_kept", &buffers, &[&marking, &list, &counters, &shape]);
        self.launch(&call, items, steps)?;
        gather.map_or(Ok(()), |gather| self.gather_slices(&gather, Buffer::Scratch))
    }

    /// Sets `count + 1` words from `to` to the running sums of as many less one, `stride` apart from `from`.
    pub(super) fn add_counts(
        &mut self,
        (from, stride): (usize, usize),
        count: usize,
        to: usize,
    ) -> Result {
        for first in (0..count.max(1)).step_by(MOST_ADDED) {
            let end = count.min(first + MOST_ADDED);
            let steps = 8 + 2 * (end - first) / self.limits.group;
            let [from, stride, to, first, end] = [from, stride, to, first, end].map(|it| it as u32);
            let adding = Adding { from, stride, to, first, end };
            self.launch(&COMPACT.call("add_counts", &[Buffer::Scratch], &[&adding]), 1, steps)?;
        }
        Ok(())
    }
}
