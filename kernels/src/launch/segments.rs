//! The kernels' view of segments, and of the order of their elements. See cl/segments.cl and cl/keys.cl.

use super::lines::alignment;
use super::{Buffer, Limits};
use crate::params::{self, Divisor, Keying, Nest, SegmentAxis};
use clops_core::DType;
use clops_core::plan::{Axis, Order, Segments};

/// `RECORD` in cl/segments.cl.
pub(super) const RECORD: usize = 16;

/// Segments in a buffer.
#[derive(Clone)]
pub(super) struct Source {
    pub buffer: Buffer,
    pub segments: Segments,
}

/// Where results go, for each segment.
#[derive(Clone, Copy)]
pub(super) enum Sink {
    /// To the plan's first output.
    Planned,
    /// To the scratch buffer, `step` apart from byte `start`.
    Packed { start: usize, step: usize },
}

impl Sink {
    pub fn buffer(self) -> Buffer {
        if let Self::Planned = self { Buffer::Output(0) } else { Buffer::Scratch }
    }
}

impl Source {
    pub fn of(segments: &Segments) -> Self {
        Self { buffer: Buffer::Input(segments.input), segments: segments.clone() }
    }

    /// As many segments in the scratch buffer, from byte `start`. Each has `len` elements, `step` apart.
    pub fn packed(&self, dtype: DType, start: usize, len: usize, step: usize) -> Self {
        let along = [Axis { extent: len, src: [step as isize, 0, 0, 0], ..Axis::UNIT }].into();
        let mut segments = Segments { dtype, along, skipped: 0, len, ..self.segments.clone() };
        let mut stride = len * step;
        segments.src[0] = start;
        for axis in &mut segments.across {
            (axis.src[0], stride) = (stride as isize, stride * axis.extent);
        }
        Self { buffer: Buffer::Scratch, segments }
    }
}

impl Limits {
    /// How many work-items may share each of so many `jobs` before the device is full: a power of two.
    pub(super) fn spare_lanes(&self, jobs: usize) -> usize {
        // The GPUs that have local memory of their own are the wide ones.
        let items_per_core = if self.fast_local_memory { 1024 } else { 256 };
        1 << (self.cores.saturating_mul(items_per_core) / jobs.max(1)).max(1).ilog2()
    }
}

/// How clusters share segments.
#[derive(Clone, Copy)]
pub(super) struct Clusters {
    /// Whether a quad comes from four segments.
    pub by_columns: bool,
    /// The members of one: a power of two.
    pub lanes: usize,
    pub chunk_slots: usize,
    /// The work-items of a group, which holds whole clusters.
    pub group: usize,
}

/// The quads that a segment of `len` takes.
pub(super) fn slots(len: usize, by_columns: bool) -> usize {
    if by_columns { len } else { len.div_ceil(4) }
}

impl Clusters {
    pub fn chunks(&self, len: usize) -> usize {
        slots(len, self.by_columns).div_ceil(self.chunk_slots)
    }

    /// Whether each dense quad of segments along one axis starts at a multiple of its size.
    fn are_aligned(&self, plan: &Segments) -> bool {
        let start =
            plan.src[0].wrapping_add(plan.skipped.wrapping_mul(plan.onwards().src[0] as usize));
        let (across, along) = (plan.across.iter(), plan.along.iter());
        let others =
            across.skip(self.by_columns.into()).chain(along.skip((!self.by_columns).into()));
        alignment(others.map(|axis| axis.src[0] as usize).chain([start])) >= 4 * plan.dtype.size()
    }

    /// `sinks` take the place of the plan's outputs.
    pub fn params(&self, plan: &Segments, sinks: Option<[Sink; 2]>) -> (Nest, params::Segments) {
        // The four inductions, from the planned ones and from a number of segments.
        let inductions = |dst: usize, src: [usize; 4], number: usize, is_start: bool| {
            let place = |sink| match sink {
                Sink::Planned => dst,
                Sink::Packed { start, .. } if is_start => start,
                Sink::Packed { step, .. } => number * step,
            };
            let outputs = sinks.map_or([dst, src[1]], |sinks| sinks.map(place));
            [src[0], outputs[0], outputs[1], number].map(|induction| induction as u32)
        };
        let steps = |axis: &Axis, number| {
            inductions(axis.dst as usize, axis.src.map(|stride| stride as usize), number, false)
        };
        let (beside, outer) = (plan.beside(), plan.across.get(1..).unwrap_or_default());
        let line = if self.by_columns { beside.extent.div_ceil(4) } else { beside.extent };
        let src = inductions(plan.dst, plan.src, 0, true);
        let mut nest =
            Nest { line: Divisor::new(line), rank: outer.len() as u32, src, ..Nest::default() };
        let (mut number, mut units) = (beside.extent, line);
        for (twin, axis) in nest.axes.iter_mut().zip(outer) {
            (twin.extent, twin.src) = (Divisor::new(axis.extent), steps(axis, number));
            (number, units) = (number * axis.extent, units * axis.extent);
        }
        let quads_fit = plan.onwards().extent.is_multiple_of(4) && plan.skipped.is_multiple_of(4);
        let is_even = self.by_columns || plan.along.len() <= 1 || quads_fit;
        let step = if self.by_columns { beside } else { plan.onwards() };
        let (outermost, inner) = plan.along.split_last().unwrap_or((&Axis::UNIT, &[]));
        let mut segments = params::Segments {
            clusters: (units * self.chunks(plan.len)) as u32,
            units: Divisor::new(units),
            log_lanes: self.lanes.ilog2(),
            lane_shift: if self.by_columns { (self.group / self.lanes).ilog2() } else { 0 },
            chunk_slots: self.chunk_slots as u32,
            by_columns: self.by_columns.into(),
            width: beside.extent as u32,
            steps: steps(&beside, 1),
            len: plan.len as u32,
            skipped: plan.skipped as u32,
            outermost_stride: outermost.src[0] as u32,
            inner_axes: inner.len() as u32,
            inner: segment_axes(inner),
            size: plan.dtype.size() as u32,
            has_dense_quads: (is_even && step.src[0] == plan.dtype.size() as isize).into(),
            ..params::Segments::default()
        };
        if segments.has_dense_quads != 0 && self.are_aligned(plan) {
            segments.block_slots = if self.by_columns { plan.len } else { plan.len / 4 } as u32;
        }
        (nest, segments)
    }
}

pub(super) fn segment_axes<const N: usize>(loops: &[Axis]) -> [SegmentAxis; N] {
    let twin =
        |it: &Axis| SegmentAxis { extent: Divisor::new(it.extent), stride: it.src[0] as u32 };
    core::array::from_fn(|number| loops.get(number).map(twin).unwrap_or_default())
}

pub(super) fn keying(dtype: DType, order: Order) -> Keying {
    let infinity = match dtype {
        DType::F16 => 0x7c00_0000,
        DType::BF16 | DType::F32 => 0x7f80_0000,
        DType::F64 => 0x7ff0_0000,
        _ => 0,
    };
    let all_if = |is_set| if is_set { u32::MAX } else { 0 };
    Keying {
        shift: 32 - 8 * dtype.size().min(4) as u32,
        infinity,
        sign_bit: u32::from(dtype.is_signed()) << 31,
        largest: if dtype == DType::Bool && !order.is_total { 1 } else { u32::MAX },
        flip: all_if(order.prefers_small),
        nan: all_if(order.prefers_nan),
        is_total: order.is_total.into(),
    }
}
