//! The primitives that operators lower to, for the other crates of clops alone.
//!
//! Nothing here is a stable interface. Plans hold no pointers, and their offsets and strides
//! count bytes, except in a pass.
#![allow(missing_docs)]

mod border;
mod checks;
mod copy;
pub mod drawing;
mod executor;
mod footprint;
mod fusion;
mod indexed;
mod infos;
mod join;
mod lookup;
mod loops;
mod map;
mod nest;
mod pass;
mod product;
mod rows;
pub mod sample;
mod scaling;
mod segments;
mod select;
mod sparse;
mod stage;
mod strided;

pub use crate::conversion::Conversion;
pub use crate::error::Result;
pub use border::{Border, BorderLevel, Layout};
pub use checks::*;
pub use copy::{Copier, Copy, Fill, Requant, Source};
pub use drawing::Drawing;
pub use executor::{Executor, FETCH_LIMIT};
pub use footprint::{are_disjoint, dense, pitched_bytes, span, tight};
pub use fusion::{Formula, Fusion, Origin, Others};
pub(crate) use indexed::{Addressing, is_unused};
pub use indexed::{Indexed, Target};
pub use infos::Infos;
pub use join::Join;
pub use lookup::Lookup;
pub(crate) use loops::Loops;
pub use map::Map;
pub use nest::{Axis, Nest, SOURCES};
pub(crate) use nest::{advance, byte_offset, byte_stride};
pub use pass::{INDUCTIONS, Level, PASS_INPUTS, Pass, Space};
pub use product::{PARTIAL_SUMS, Product};
pub use rows::{Counted, Positions, Threshold};
pub use sample::{Coordinates, Encoding, Fitting, Sample};
pub(crate) use scaling::whole_coefficient;
pub use scaling::{Ending, Masking, Resizing, Stretch};
pub(crate) use scaling::{coefficient_scale, mix};
pub use segments::{Fold, MOST_BINS, Order, SUM_BLOCK, Segments};
pub use select::*;
pub use sparse::{Bar, Picking, Screening};
pub use stage::{
    Action, FORMULA_STAGES, HELD_BYTES, Predicate, Recipe, Region, Rounding, SAVED, STAGES, STEPS,
    Stage, Supply,
};
pub use strided::{Count, Numbers, Strided};
