//! Seeded cases for each operator, over shapes, types, layouts and index patterns.
//!
//! An operator is configured on dense descriptors, and then run on views in other layouts.

mod drawing;
mod elementwise;
mod filled;
mod indexed;
mod maps;
mod movement;
pub mod pipelines;
mod prepare;
mod products;
mod rearrange;
mod reductions;
mod selectors;
pub mod tails;
mod to_frame;
mod warps;

use crate::Case;
use crate::random::Random;
use clops_core::{Ceil, Error, Floor, Round, Trunc};

/// Makes one case.
pub type Generator = fn(&mut Random) -> Result<Case, Error>;

/// Each generator, by name.
pub const ALL: &[(&str, Generator)] = &[
    ("floor", |random| maps::rounding(random, Floor::new)),
    ("reverse", movement::reverse),
    ("reverse-by", movement::reverse_by),
    ("concat", movement::concat),
    ("scatter", indexed::scatter),
    ("ceil", |random| maps::rounding(random, Ceil::new)),
    ("round", |random| maps::rounding(random, Round::new)),
    ("trunc", |random| maps::rounding(random, Trunc::new)),
    ("cast", maps::cast),
    ("quantize", maps::quantize),
    ("dequantize", maps::dequantize),
    ("slice", rearrange::slice),
    ("transpose", rearrange::transpose),
    ("tile", rearrange::tile),
    ("broadcast", rearrange::broadcast),
    ("split", rearrange::split),
    ("stack", rearrange::stack),
    ("pad", rearrange::pad),
    ("depth-to-space", rearrange::depth_to_space),
    ("space-to-depth", rearrange::space_to_depth),
    ("fill", rearrange::fill),
    ("gather", indexed::gather),
    ("gather-nd", indexed::gather_nd),
    ("scatter-mean", indexed::scatter_mean),
    ("elementwise", elementwise::elementwise),
    ("table-lookup", elementwise::table_lookup),
    ("requantize", elementwise::requantize),
    ("per-axis", elementwise::per_axis),
    ("prepare", prepare::prepare),
    ("prepare-boxes", prepare::boxes),
    ("prepare-into", prepare::into_frame),
    ("prepare-warps", warps::matrices),
    ("prepare-map", warps::map),
    ("transforms", warps::transforms),
    ("to-frame", to_frame::to_frame),
    ("gather-elements", indexed::gather_elements),
    ("scatter-elements", indexed::scatter_elements),
    ("reduce", reductions::reduce),
    ("arg-reduce", reductions::arg_reduce),
    ("softmax", reductions::softmax),
    ("soft-arg-max", reductions::soft_arg_max),
    ("top-k", selectors::top_k),
    ("compress", selectors::compress),
    ("non-zero", selectors::non_zero),
    ("suppression", selectors::suppression),
    ("detect", selectors::detect),
    ("detect-turned", selectors::detect_turned),
    ("detect-merged", selectors::detect_merged),
    ("matmul", products::matmul),
    ("resize", products::resize),
    ("masks", products::masks),
    ("draw", drawing::draw),
    ("pipeline", pipelines::pipeline),
    ("tail", tails::tail),
];
