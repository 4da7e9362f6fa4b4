//! One file per operator or close family: its validation, its lowering and its reference.

/// The two accessors of a `Rule` that keeps its inputs in `$inputs` and its output in `output`.
// An array is borrowed directly: a call to `as_ref` makes firmware copy the whole operator.
macro_rules! configured {
    ($inputs:ident $(.$as_slice:ident())?) => {
        fn configured(&self) -> (&[TensorInfo], &TensorInfo) {
            (&self.$inputs$(.$as_slice())?, &self.output)
        }

        fn output_mut(&mut self, _: crate::operator::Checked) -> &mut TensorInfo {
            &mut self.output
        }
    };
}

/// The lowering and the fusion of a `Rule` that has a method `formula`.
macro_rules! by_formula {
    () => {
        fn lower<E: crate::plan::Executor>(
            &self,
            inputs: &dyn Infos,
            output: &TensorInfo,
            executor: &mut E,
        ) -> Result<(), E::Error> {
            self.formula().lower(inputs, output, executor)
        }

        fn fusion(&self) -> crate::plan::Fusion {
            crate::plan::Fusion::Formula(self.formula())
        }
    };
}

/// The setting of a gather that has a field `is_strict`.
macro_rules! skip_out_of_range {
    () => {
        /// Whether an index that is out of range reads zero, or the zero point of a quantised type, and is
        /// counted. By default it fails the run with [`OutOfRange`](crate::Error::OutOfRange).
        #[must_use]
        pub fn skip_out_of_range(self, skips: bool) -> Self {
            Self { is_strict: !skips, ..self }
        }
    };
}

#[macro_use]
mod movement;

mod arg_reduce;
mod broadcast;
mod concat;
mod convert;
mod depth;
mod elementwise;
mod fill;
mod folded;
mod gather;
mod gather_elements;
mod gather_nd;
mod lookup;
mod pad;
mod per_axis;
mod prepare;
mod reduce;
mod requantize;
mod reverse;
mod reverse_by;
mod rounding;
mod scatter;
mod scatter_elements;
mod scatter_mean;
mod select;
mod slice;
mod softmax;
mod split;
mod stack;
mod tile;
mod transpose;

pub use arg_reduce::ArgReduce;
pub use broadcast::Broadcast;
pub use concat::Concat;
pub use convert::{Cast, Dequantize, Quantize};
pub use depth::{DepthOrder, DepthToSpace, SpaceToDepth};
pub use elementwise::Elementwise;
pub use fill::Fill;
pub use gather::Gather;
pub use gather_elements::GatherElements;
pub use gather_nd::GatherNd;
pub use lookup::TableLookup;
pub use pad::Pad;
pub use per_axis::{DequantizeAxis, QuantizeAxis};
pub use prepare::Prepare;
pub use reduce::{Aggregate, Reduce};
pub use requantize::Requantize;
pub use reverse::Reverse;
pub use reverse_by::ReverseBy;
pub use rounding::{Ceil, Floor, Round, Trunc};
pub use scatter::{Reduction, Scatter};
pub use scatter_elements::ScatterElements;
pub use scatter_mean::ScatterMean;
pub use select::*;
pub use slice::Slice;
pub use softmax::Softmax;
pub use split::Split;
pub use stack::Stack;
pub use tile::Tile;
pub use transpose::Transpose;

macro_rules! trusted {
    ($($op:ident $(<$list:ident>)?)*) => {$(
        // SAFETY: each plans from the descriptors of its run alone, once it has checked them.
        #[allow(unsafe_code)]
        unsafe impl $(<$list>)? crate::plan::Trusted for $op $(<$list>)? {}
    )*};
}

trusted! {
    ArgReduce Broadcast Cast Ceil Compress Concat<L> DepthToSpace Dequantize DequantizeAxis Detect
    Elementwise Fill Floor Gather GatherElements GatherNd NonMaxSuppression NonZero Pad Prepare Quantize
    QuantizeAxis Reduce Requantize Reverse ReverseBy Round Scatter ScatterElements ScatterMean Slice
    Softmax SpaceToDepth Stack<L> TableLookup Tile TopK Transpose Trunc
}
