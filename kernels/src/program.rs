//! The finite list of programs. A build option names a type or a kind of device, never a shape or a value.
//!
//! The two for passes can also be built for one recipe: see cl/own_pass.cl.
#![allow(missing_docs)]

use clops_core::DType;
use core::fmt::Display;

/// The most work-items in a group, and the size of the kernels' local arrays.
pub const MAX_GROUP: usize = 256;

/// One build of some sources.
#[derive(Debug)]
pub struct Program {
    pub name: &'static str,
    pub sources: &'static [&'static str],
    options: &'static str,
    pub kernels: &'static [&'static str],
}

impl PartialEq for Program {
    fn eq(&self, other: &Self) -> bool {
        core::ptr::eq(self, other)
    }
}

impl Program {
    pub fn named(name: &str) -> Option<&'static Self> {
        ALL.iter().copied().find(|program| program.name == name)
    }

    /// Whether a device ever launches it.
    pub fn serves(&self, fast_local_memory: bool) -> bool {
        fast_local_memory || *self != STAGED
    }

    /// The pieces of the build options, on a device with groups of up to `max_group` work-items.
    ///
    /// Midgard is short of registers, which shows as a low limit. Mesa gives a kernel all 16 only if
    /// it promises groups of 64, and otherwise 8.
    pub fn options_on(&self, max_group: usize, fast_local_memory: bool) -> [&'static str; 3] {
        let group = if (64..MAX_GROUP).contains(&max_group) { " -DGROUP=64" } else { "" };
        let spares = !fast_local_memory && SPARING.contains(&self);
        [self.options, group, if spares { " -DFEW_REGISTERS" } else { "" }]
    }

    /// What stands before the sources of a pass's own kernel.
    pub fn prelude(outline: impl Display, fast_local_memory: bool, has_fma: bool) -> impl Display {
        let sets = if fast_local_memory { "" } else { "#define FEW_REGISTERS\n" };
        let fma = if has_fma { "#define HAS_FMA\n" } else { "" };
        core::fmt::from_fn(move |f| writeln!(f, "{sets}{fma}#define RECIPE {outline}"))
    }

    /// Changes whenever the sources or the options do.
    pub fn fingerprint(&self) -> u64 {
        static CRC: crc::Crc<u64> = crc::Crc::<u64>::new(&crc::CRC_64_XZ);
        let mut digest = CRC.digest();
        self.sources.iter().chain([&self.options]).for_each(|text| digest.update(text.as_bytes()));
        digest.finalize()
    }
}

/// Each source is the file of that name in cl/. One that several programs share is linked once.
macro_rules! programs {
    ($($id:ident: $name:literal, [$($source:ident),*], $options:literal, $kernels:expr;)*) => {
        $(pub static $id: Program = Program {
            name: $name,
            sources: &[
                include_str!("../cl/common.cl"),
                $(include_str!(concat!("../cl/", stringify!($source), ".cl"))),*
            ],
            // Without -w, PoCL prints a count of the loops that it did not unroll.
            options: concat!("-cl-std=CL1.2 -w ", $options),
            kernels: $kernels,
        };)*

        pub static ALL: &[&Program] = &[$(&$id),*];
    };
}

#[rustfmt::skip]
const COPY_KERNELS: &[&str] = &[
    "units1", "units2", "units4", "units8", "units16", "rows", "requantize_units", "requantize_rows",
    "flip", "flip_triples",
    "interleave2", "interleave3", "interleave4", "deinterleave2", "deinterleave3", "deinterleave4",
    "transpose1", "transpose2", "transpose4", "transpose8",
    "pad", "join",
];
const ROUND_KERNELS: &[&str] = &["round_blocks", "round_rows", "round_elements"];
const RANK_KERNELS: &[&str] = &["sort_runs", "sort_contestants", "merge_runs"];
const REDUCE_KERNELS: &[&str] = &["scatter_few", "reduce_short", "reduce_long"];

programs! {
    FILL: "fill", [nest, blocks, in_use, filling, fill, alarms], "",
        &["fill", "fill_unused", "plain_copy", "keep_skipped", "check_scales"];
    COPY: "copy", [nest, moves, blocks, copy, pad, shuffle, pixels, matrix, transpose, parts, join], "", COPY_KERNELS;
    STAGED: "staged", [nest, moves, blocks, stage, tile, matrix, staged_transpose, parts, staged_join], "",
        &["transpose_staged1", "transpose_staged2", "transpose_boxes", "join_staged"];
    ROUND_F16: "round-f16", [nest, blocks, round], "-DF16", ROUND_KERNELS;
    ROUND_BF16: "round-bf16", [nest, blocks, round], "-DBF16", ROUND_KERNELS;
    ROUND_F32: "round-f32", [nest, blocks, round], "-DF32", ROUND_KERNELS;
    ROUND_F64: "round-f64", [nest, blocks, round], "-DF64", ROUND_KERNELS;
    CONVERT: "convert", [nest, moves, half, types, words, lanes, convert, wide], "",
        &["convert_fours", "convert_lanes", "cast_wide"];
    PASS: "pass", [half, types, words, arithmetic, transcendental, lanes, compute, in_use, pass, general_pass, own_pass], "", &["pass_sixteens"];
    PASS_WIDE: "pass-wide", [half, types, words, arithmetic, transcendental, doubles, lanes, compute, in_use, pass, general_pass, own_pass], "-DWIDE",
        &["pass_ones"];
    GATHER: "gather", [nest, moves, blocks, gather], "", &["gather", "gather_rows", "gather_fours"];
    SAMPLE: "sample", [picture, count, boxes, sample], "", &["sample"];
    SAMPLE_DEEP: "sample-deep", [picture, count, boxes, sample], "-DDEEP", &["sample"];
    WARP: "warp", [half, types, words, arithmetic, picture, count, positions, warp], "-DDEEP", &["warp"];
    ENCODE: "encode", [picture, encode], "-DDEEP", &["encode"];
    TRANSFORMS: "transforms", [half, types, words, arithmetic, transcendental, points, transforms], "", &["fit"];
    TO_FRAME: "to-frame", [half, types, words, arithmetic, picture, count, boxes, positions, to_frame], "", &["to_frame", "to_frame_by_matrices"];
    ANTIALIAS: "antialias", [picture, antialias], "-DDEEP", &["filter_across", "filter_down"];
    PRODUCT: "product", [half, types, arithmetic, numbers, product], "", &["multiply"];
    RESIZE: "resize", [half, types, arithmetic, numbers, stretch, resize], "", &["resize"];
    MASKS: "masks", [half, types, arithmetic, count, numbers, stretch, chosen, masks], "", &["mark"];
    DRAW: "draw", [half, types, words, arithmetic, transcendental, count, chosen, points, scene, shapes, paint], "", &["blend", "make_shapes", "paint"];
    MEAN: "mean", [tuples, half, types, mean], "", &["mean"];
    UPDATE: "update", [nest, blocks, filling, tuples, combine, few, update], "",
        &["scatter_few", "claim", "fill_and_claim", "write_latest"];
    SORT: "sort", [tuples, chains, sort], "", &["count_digits", "place_pairs", "find_chains"];
    REDUCE_F16: "reduce-f16", [tuples, half, combine, few, chains, reduce], "-DBITS=16 -DFLOAT", REDUCE_KERNELS;
    REDUCE_F32: "reduce-f32", [tuples, half, combine, few, chains, reduce], "-DBITS=32 -DFLOAT", REDUCE_KERNELS;
    REDUCE_INT8: "reduce-int8", [tuples, combine, few, chains, reduce], "-DBITS=8", REDUCE_KERNELS;
    REDUCE_INT16: "reduce-int16", [tuples, combine, few, chains, reduce], "-DBITS=16", REDUCE_KERNELS;
    REDUCE_INT32: "reduce-int32", [tuples, combine, few, chains, reduce, tally], "-DBITS=32",
        &["scatter_few", "reduce_short", "reduce_long", "tally"];
    FOLD: "fold", [nest, blocks, half, types, arithmetic, segments, in_use, keys, extremes, sums], "",
        &["find_extremes", "find_extreme_bytes", "sum_floats", "softmax", "sum_powers", "write_shares", "soft_arg_max"];
    FOLD_WIDE: "fold-wide", [nest, types, segments, in_use, keys, extremes, totals], "-DWIDE", &["find_extremes", "sum_integers"];
    RANK: "rank", [nest, segments, keys, ranks], "", RANK_KERNELS;
    RANK_WIDE: "rank-wide", [nest, segments, keys, ranks], "-DWIDE", RANK_KERNELS;
    SPARSE: "sparse", [nest, blocks, half, segments, in_use, sparse], "", &["screen", "pick_rows"];
    COMPACT: "compact", [nest, moves, segments, lists, compact], "",
        &["mark_kept", "add_counts", "list_kept", "move_kept"];
    NMS: "nms", [nest, half, types, arithmetic, transcendental, segments, keys, lists, nms, detect, turned, merge], "",
        &["keep_boxes", "strike_boxes", "write_selected", "list_scores", "write_detections", "describe_turned", "strike_turned",
            "find_owners", "merge_boxes"];
}

/// Without fast local memory, a device is taken to be a Mali, which runs half as many threads if they need
/// over 32 registers. These programs have a form for it, as the passes' own kernels do.
static SPARING: &[&Program] = &[&CONVERT, &RANK, &SAMPLE, &SAMPLE_DEEP, &WARP, &ENCODE];

pub(crate) fn round(dtype: DType) -> &'static Program {
    match dtype {
        DType::F16 => &ROUND_F16,
        DType::BF16 => &ROUND_BF16,
        DType::F32 => &ROUND_F32,
        _ => &ROUND_F64,
    }
}

/// The program for add, sub, mul, min and max on `dtype`, if there is one.
pub(crate) fn reduce(dtype: DType) -> Option<&'static Program> {
    match (dtype, dtype.size()) {
        (DType::F16, _) => Some(&REDUCE_F16),
        (DType::F32, _) => Some(&REDUCE_F32),
        (DType::BF16, _) | (_, 8) => None,
        (_, 1) => Some(&REDUCE_INT8),
        (_, 2) => Some(&REDUCE_INT16),
        _ => Some(&REDUCE_INT32),
    }
}

/// The program that finds the extremes of `dtype`.
pub(crate) fn fold(dtype: DType) -> &'static Program {
    if dtype.size() == 8 { &FOLD_WIDE } else { &FOLD }
}

pub(crate) fn rank(dtype: DType) -> &'static Program {
    if dtype.size() == 8 { &RANK_WIDE } else { &RANK }
}
