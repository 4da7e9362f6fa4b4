//! One file per operator or close family: its validation, its lowering and its reference.

#[macro_use]
mod macros;

mod addressing;
mod arg_reduce;
mod broadcast;
mod concat;
mod convert;
mod depth;
mod draw;
mod elementwise;
mod fill;
mod folded;
mod gather;
mod lookup;
mod masks;
mod matmul;
mod pad;
mod per_axis;
mod prelude;
mod prepare;
mod reduce;
mod requantize;
mod resize;
mod reverse;
mod reverse_by;
mod rounding;
mod scatter;
mod select;
mod slice;
mod soft_arg_max;
mod softmax;
mod split;
mod stack;
mod tile;
mod to_frame;
mod transforms;
mod transpose;

pub use arg_reduce::ArgReduce;
pub use broadcast::Broadcast;
pub use concat::Concat;
pub use convert::{Cast, Dequantize, Quantize};
pub use depth::{DepthOrder, DepthToSpace, SpaceToDepth};
pub use draw::{Draw, Overlay};
pub use elementwise::Elementwise;
pub use fill::Fill;
pub use gather::{Gather, GatherElements, GatherNd};
pub use lookup::TableLookup;
pub use masks::{MaskOptions, Masks};
pub use matmul::MatMul;
pub use pad::Pad;
pub use per_axis::{DequantizeAxis, QuantizeAxis};
#[doc(hidden)]
pub use prepare::Cropping;
pub use prepare::Prepare;
pub use reduce::{Aggregate, Reduce};
pub use requantize::Requantize;
pub use resize::{Alignment, Resize};
pub use reverse::Reverse;
pub use reverse_by::ReverseBy;
pub use rounding::{Ceil, Floor, Round, Trunc};
pub use scatter::{Scatter, ScatterElements, ScatterMean};
pub use select::*;
pub use slice::Slice;
#[doc(hidden)]
pub use soft_arg_max::SoftArgMax;
pub use softmax::Softmax;
pub use split::Split;
pub use stack::Stack;
pub use tile::Tile;
pub use to_frame::ToFrame;
pub use transforms::Transforms;
pub use transpose::Transpose;
