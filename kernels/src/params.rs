//! The structs that kernels take by value. Each has a twin of the same name in `cl/`, which
//! explains its fields.

use bytemuck::{Pod, Zeroable};

pub const MAX_RANK: usize = 8;
pub const JOINED: usize = 16;
pub const TILE_RANK: usize = 6;

#[cfg(test)]
type Layout = (&'static str, usize, &'static [(&'static str, usize, &'static str)]);

macro_rules! structs {
    ($($name:ident { $($field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
        #[repr(C)]
        pub struct $name { $(pub $field: $type),* }
    )*
        /// Each struct's name and size, and each field's name, offset and type.
        #[cfg(test)]
        pub const LAYOUTS: &[Layout] = &[$((
            stringify!($name),
            size_of::<$name>(),
            &[$((stringify!($field), core::mem::offset_of!($name, $field), stringify!($type))),*],
        )),*];
    };
}

structs! {
    Divisor { value: u32, reciprocal: u32 }

    Axis { extent: Divisor, dst: u32, src: [u32; 4] }
    Nest { items: u32, line: Divisor, rank: u32, dst: u32, src: [u32; 4], axes: [Axis; MAX_RANK] }
    Filling { length: u32, pattern: [u32; 2] }
    Shares { level: u32, firsts: [u32; 4], tables: [u32; 4] }
    Repeat { level: u32, step: u32, extent: u32, dst: u32, src: [u32; 4] }
    Stretches { first_items: [u32; 4], starts: [u32; 4], lengths: [u32; 4] }
    Pixels { length: u32, size: u32, backwards: u32, staged: u32 }
    Planes { count: u32, stride: u32 }
    Matrix {
        rows: u32, columns: u32, row_stride: u32, column_stride: u32, inner: Divisor, outer_stride: u32,
    }
    Moves { level: u32, extent: u32, log_step: u32, times: u32, dst: u32, src: [u32; 4] }
    Side { extent: Divisor, dst: u32, src: u32, before: u32, kept: u32, period: Divisor, phase: u32 }
    Frame {
        items: u32, rank: u32, mode: u32, width: u32, dst: u32, src: u32, pattern: [u32; 2],
        moved: Side, sides: [Side; MAX_RANK],
    }
    Parts {
        items: u32, width: u32, units: Divisor, dst: u32,
        firsts: [u32; JOINED], offsets: [u32; JOINED], strides: [u32; JOINED],
    }
    TileAxis { extent: Divisor, inside: u32, outside: u32, cuts: [u32; 2] }
    Walk { items: u32, rank: u32, axes: [TileAxis; TILE_RANK] }
    Boxes { width: u32, extents: [u32; 2], run: u32, run_steps: [u32; 2] }
    Batches { rows: u32, log_rows: u32, row: u32, log_lanes: u32 }
    Counting { offset: u32, row: u32, step: u32, run: Divisor, period: Divisor }
    Rounding { length: u32, mode: u32 }

    BatchAxis { extent: Divisor, values: u32, indices: u32, key_step: u32 }
    Target { extent: u32, key_step: u32 }
    Tuples {
        first: u32, count: u32, rank: u32, components: u32, offset: u32, component_stride: u32,
        index_size: u32, sign_bit: u32, wraps: u32, first_key: u32,
        batch: [BatchAxis; MAX_RANK], targets: [Target; MAX_RANK],
    }
    SliceAxis { extent: Divisor, dst: u32, src: u32 }
    Slice {
        items: u32, units: Divisor, row: Divisor, width: u32, key_bytes: u32,
        rank: u32, dst: u32, src: u32, axes: [SliceAxis; MAX_RANK],
    }
    Rule { op: u32, sign_bit: u32 }
    Table {
        buckets: u32, bucket_mask: u32, seed: u32, bitmap: u32, word_bits: u32, owners: u32,
        by_exchange: u32,
    }
    SortPass { shift: u32, from: u32, to: u32, counts: u32, sums: u32, chunks: u32 }
    Chains { pairs: u32, long_list: u32, short_list: u32, longest_short: u32, groups: u32 }
    Bins { count: u32 }

    Type { kind: u32, size: u32 }
    Conversion { from: Type, to: Type, mode: u32, factor: f32, zero_point: f32, by_table: u32 }
    Steps { inductions: [u32; 12], edges: [u32; 4] }
    Level { extent: Divisor, steps: Steps }
    Pass {
        items: u32, rank: u32, inductions: u32, entry_step: u32, ends: [u32; 4],
        start: Steps, lane: Steps, set: Steps, levels: [Level; MAX_RANK],
    }
    Stage { code: u32, supply: u32, value: u32, extra: u32 }
    Gathering {
        width: u32, zeros: u32, components: u32, component_stride: u32, index_size: u32, is_signed: u32,
        extents: [u32; MAX_RANK], strides: [u32; MAX_RANK],
    }
    Window { r#type: Type, pairs: u32, carry_in: u32, carry_out: u32, start: u32, end: u32, includes_self: u32 }

    Component { offset: u32, picture_stride: u32, strides: [u32; 2], shifts: [u32; 2], masks: [u32; 2], steps: [u32; 2], high_byte: u32, lift: u32 }
    Source {
        components: [Component; 3], coding: u32, makes_grey: u32, is_deep: u32, black: u32, factors: [u32; 5],
    }
    Canvas {
        offset: u32, picture_stride: u32, strides: [u32; 2], channel_stride: u32, channels: u32, size: u32,
        alpha: u32, fills: [u32; 3],
    }
    Placing { first: u32, step: u32, from: u32, to: u32, margin: u32 }
    Coordinates {
        count: u32, numbers: u32, is_sideways: u32, width: u32, height: u32, limits: [u32; 2], offsets: [u32; 2],
        picture_strides: [u32; 2], item_strides: [u32; 2], strides: [u32; 2], items: Divisor, spans: [Placing; 2],
    }
    Regions {
        are_given: u32, offset: u32, stride: u32, corners: [u32; 4], is_float: u32,
        sides: [u32; 2], fit: u32, short_side: u32, count: Count,
    }
    Count { kind: u32, offset: u32 }
    Warps { kind: u32, offset: u32, strides: [u32; 3], count: Count }
    Warping { items: u32, sides: [u32; 2], is_nearest: u32, repeats_edge: u32, width: Divisor, height: Divisor }
    Encoding {
        items: u32, first: [u32; 2], converts: u32, black: u32, y: [u32; 3], chroma: [u32; 4],
        planes: [u32; 3], pitches: [u32; 3], chroma_step: u32, offset: u32, strides: [u32; 3],
        width: Divisor, height: Divisor, row: Divisor,
    }
    Points { offset: u32, strides: [u32; 3] }
    Fitting { count: u32, outline: u32, points: u32, shares: [f32; 2], first: Points, second: Points, matrices: Points }
    Sampling {
        first_picture: u32, rows: u32, width: u32, height: u32, is_nearest: u32, is_fast: u32, resizes_planes: u32,
        columns: Divisor, bands: Divisor, spans: [Placing; 2],
    }
    Taps { start: u32, shown: u32, table: u32, first: u32, step: u32 }
    Filtering { items: u32, lines: u32, width: Divisor, height: Divisor, across: Taps, down: Taps }

    SegmentAxis { extent: Divisor, stride: u32 }
    Segments {
        clusters: u32, units: Divisor, log_lanes: u32, lane_shift: u32, chunk_slots: u32,
        by_columns: u32, width: u32, steps: [u32; 4], len: u32, skipped: u32, size: u32,
        has_dense_quads: u32, block_slots: u32, outermost_stride: u32, inner_axes: u32,
        inner: [SegmentAxis; MAX_RANK - 1],
    }
    Loops { outermost_stride: u32, inner_axes: u32, inner: [SegmentAxis; MAX_RANK - 1] }
    Rows { src: u32, dst: u32, size: u32, count: u32, skipped: u32, len: u32, across: Loops, along: Loops }
    Screening {
        rows: Rows, items: u32, chunk: u32, width: u32, beside: u32, onwards: u32,
        units: Divisor, line: Divisor, run: Divisor, flip: u32, least: u32, tops: u32,
    }
    Picking { rows: Rows, first: u32, result_size: u32, table: u32 }
    Picks { start: u32, len: u32, step: u32, row_stride: u32, columns: Divisor }
    Keying { shift: u32, infinity: u32, sign_bit: u32, largest: u32, flip: u32, nan: u32, is_total: u32 }
    Seeking { takes_last: u32, value_size: u32, index_size: u32, is_later: u32 }
    Summing { log_block: u32, count: u32, result_size: u32 }
    Totalling { is_signed: u32, count: u32, result_size: u32, gives_doubles: u32 }
    Scales { count: u32, offset: u32, stride: u32 }
    Runs { k: u32, span: u32, longest: u32, held: u32, start: u32, index_size: u32, steps: [u32; 2] }
    Contest { count: u32, quads: u32, log_subrange: u32, winners: u32, start: u32, lowest: u32 }
    Merging {
        entries: u32, len: u32, span: u32, count: u32, start: u32, log_ways: u32, log_lanes: u32,
        longest: Divisor, held: Divisor,
    }
    List { capacity: u32, offset: u32, strides: [u32; 2], size: u32 }
    Counters { kept: u32, left_out: u32 }
    Marking { bits: u32, counts: u32, starts: u32, tiles: u32, zero: u32, mask: u32 }
    Adding { from: u32, stride: u32, to: u32, first: u32, end: u32 }
    ShortSlices { offset: u32, stride: u32, units: u32, zeros: u32 }
    Shape { rank: u32, extents: [Divisor; MAX_RANK] }
    BoxTable {
        offsets: [u32; 4], stride: u32, batch_stride: u32, is_centred: u32, is_unordered: u32,
        size: u32, is_signed: u32, scale: f32, zero_point: f32, labels: Divisor,
    }
    Suppressing {
        candidates: u32, held: u32, states: u32, classes: u32, class_bits: u32,
        first: u32, end: u32, most_kept: u32, iou: u32, is_joined: u32, segments_per_picture: Divisor,
    }
    Listing { starts: u32, segments: u32, share: Divisor }
    HeadRows { offset: u32, first: u32, classes: u32, strides: [u32; 2], block: Divisor }
    Detecting { count: u32, scores: u32, lowest: u32, highest_score: f32, size: [f32; 2], keying: Keying, rows: List, anchors: List }
    Turning { gaussians: u32, least: f32, reach: f32 }
    Numbers { offset: u32, strides: [u32; 4], size: u32, flip: u32, zero_point: u32 }
    Multiplying { items: u32, depth: u32, has_quads: u32, size: u32, offset: u32, strides: [u32; 4], scale: f32, extents: [Divisor; 3] }
    Spacing { start: [u32; 2], step: [u32; 2], last: u32 }
    Resizing {
        items: u32, ending: u32, channels: u32, bound: u32, size: u32, offset: u32, strides: [u32; 4],
        extents: [Divisor; 3], across: Spacing, down: Spacing,
    }
    Masking {
        objects: u32, is_separate: u32, channels: u32, block: u32, size: u32, offset: u32, strides: [u32; 3],
        coefficients: [u32; 3], boxes: [u32; 3], starts: [u32; 2], ends: [u32; 2], tile: [u32; 2],
        count: Count, tiles: [Divisor; 2], across: Spacing, down: Spacing,
    }
    Scene {
        sides: [u32; 2], scale: u32, columns: u32, is_turned: u32, has_labels: u32, points: u32, has_visibility: u32,
        limbs: u32, glyphs: u32, objects: u32, letters: u32, visibility: f32, parts: Divisor,
    }
    Names { offset: u32, stride: u32, len: u32 }
    Plane { offset: u32, strides: [u32; 3], size: u32 }
    Painting { items: u32, mask_offset: u32, mask_strides: [u32; 2], mask_size: u32, width: Divisor, first: Plane, chroma: Plane }
    Owning { owners: u32, parts: Divisor }
}

impl Divisor {
    /// An extent of 0 belongs to a launch with no items, and divides as 1.
    pub fn new(extent: usize) -> Self {
        let value = extent.max(1) as u32;
        Self { value, reciprocal: u32::MAX / value }
    }
}
