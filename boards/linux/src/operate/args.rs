//! The subcommands that run one operator on files.

use super::values::*;
use crate::files::output_path;
use crate::usage::one_of;
use clap::{Args, Subcommand};
use clops_core::{AxisOrder, AxisRange, DType, DepthOrder, Quant};
use std::path::PathBuf;

#[derive(Args)]
pub struct Output {
    /// The file to write: .npy, .png or .jpg. It may be an input
    #[arg(short = 'o', long = "output", id = "output", value_name = "OUT", value_parser = output_path())]
    pub path: PathBuf,
}

#[derive(Args)]
pub struct Unary {
    /// The tensor to read
    #[arg(value_name = "IN")]
    pub input: PathBuf,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Args)]
pub struct Order {
    /// Number axes from the innermost, as Arm Compute Library does
    #[arg(long)]
    inner_first: bool,
}

impl Order {
    pub fn get(&self) -> AxisOrder {
        if self.inner_first { AxisOrder::InnermostFirst } else { AxisOrder::OutermostFirst }
    }
}

#[derive(Args)]
pub struct Indices {
    /// The indices: int32, uint32 or int64, and for a gather also uint8 or uint16
    #[arg(long = "indices", id = "indices", value_name = "I")]
    pub path: PathBuf,
    /// Fail if an index is out of range, as a gather does by default
    #[arg(long)]
    pub strict: bool,
    /// Skip an index that is out of range with a warning, as a scatter does by default; a gather reads zero
    #[arg(long, conflicts_with = "strict")]
    pub skip_out_of_range: bool,
}

#[derive(Subcommand)]
pub enum Operation {
    /// Convert, crop, resize and normalise a frame into a model's input
    Prepare(Box<super::prepare_args::Options>),
    /// Round each float down
    Floor(Unary),
    /// Reverse the order of the elements on some axes
    Reverse {
        #[command(flatten)]
        files: Unary,
        /// The axes; negative ones count from the end
        #[arg(
            long,
            required = true,
            value_name = "A[,B...]",
            value_delimiter = ',',
            allow_hyphen_values = true
        )]
        axis: Vec<i32>,
        #[command(flatten)]
        order: Order,
    },
    /// Join tensors end to end on one axis
    Concat {
        /// The tensors to read
        #[arg(required = true, value_name = "IN")]
        inputs: Vec<PathBuf>,
        #[command(flatten)]
        output: Output,
        /// The axis; a negative one counts from the end
        #[arg(long, allow_negative_numbers = true)]
        axis: i32,
        #[command(flatten)]
        order: Order,
        /// The quantisation of an 8-bit input; give it once for each, in order
        #[arg(long, value_name = "SCALE:ZERO", value_parser = quant)]
        quant: Vec<Quant>,
        /// The quantisation of the output [default: one that covers the range of every input]
        #[arg(long, value_name = "SCALE:ZERO", value_parser = quant, requires = "quant")]
        out_quant: Option<Quant>,
    },
    /// Apply updates at index tuples, in order (ScatterND)
    Scatter {
        /// What the output starts as
        #[arg(required_unless_present = "zeros", conflicts_with = "zeros")]
        data: Option<PathBuf>,
        /// Start as zeros of this shape instead
        #[arg(long, value_name = "D0,D1,...", value_parser = list::<usize>)]
        zeros: Option<List<usize>>,
        #[command(flatten)]
        indices: Indices,
        /// The updates, of shape [..batch, ..output[k..]] for indices of shape [..batch, k]
        #[arg(long, value_name = "U")]
        updates: PathBuf,
        /// How an update is combined with the value that it lands on
        #[arg(long, default_value = "update", value_parser = reduction())]
        reduce: Reduce,
        /// Where updates land, count only them and not the value that was there; a mean into --zeros always does
        #[arg(long)]
        only_updates: bool,
        /// Count negative indices from the end, as ONNX does
        #[arg(long)]
        wrap_negative: bool,
        #[command(flatten)]
        output: Output,
    },
    /// Round each float up
    Ceil(Unary),
    /// Round each float to the nearest whole number, and ties to even
    Round(Unary),
    /// Round each float towards zero
    Trunc(Unary),
    /// Convert to another type; floats saturate into integers
    Cast {
        #[command(flatten)]
        files: Unary,
        /// The output's type
        #[arg(long, value_parser = plain_dtype())]
        to: DType,
    },
    /// Turn floats into 8-bit integers: round(x / scale) + zero
    Quantize {
        #[command(flatten)]
        files: Unary,
        /// The output's quantisation
        #[arg(long, value_name = "SCALE:ZERO", value_parser = quant)]
        quant: Quant,
        /// The output's type
        #[arg(long, default_value = "u8", value_parser = one_of(&[DType::U8, DType::I8], DType::name))]
        to: DType,
    },
    /// Turn 8-bit integers into floats: (q - zero) * scale
    Dequantize {
        #[command(flatten)]
        files: Unary,
        /// The input's quantisation
        #[arg(long, value_name = "SCALE:ZERO", value_parser = quant)]
        quant: Quant,
        /// The output's type
        #[arg(long, default_value = "f32", value_parser = one_of(&[DType::F16, DType::BF16, DType::F32], DType::name))]
        to: DType,
    },
    /// Copy a range of positions on some axes
    Slice {
        #[command(flatten)]
        files: Unary,
        /// Such as 0=10:20, 1=::2 or -1=::-1; give it once for each axis to cut
        #[arg(long, value_name = "AXIS=START:END[:STEP]", value_parser = range, allow_hyphen_values = true)]
        range: Vec<AxisRange>,
    },
    /// Reorder the axes
    Transpose {
        #[command(flatten)]
        files: Unary,
        /// The input's axis for each of the output's [default: the reverse order]
        #[arg(long, value_name = "A,B,...", value_parser = list::<i32>, allow_hyphen_values = true)]
        perm: Option<List<i32>>,
    },
    /// Repeat the whole tensor along each axis
    Tile {
        #[command(flatten)]
        files: Unary,
        /// One count for each axis
        #[arg(long, value_name = "R0,R1,...", value_parser = list::<usize>)]
        repeats: List<usize>,
    },
    /// Repeat axes of extent 1 to fill a shape (Expand)
    Broadcast {
        #[command(flatten)]
        files: Unary,
        /// The shape, lined up with the input's at its end
        #[arg(long, value_name = "D0,D1,...", value_parser = list::<usize>)]
        shape: List<usize>,
    },
    /// Cut a tensor into pieces on one axis
    Split {
        /// The tensor to read
        #[arg(value_name = "IN")]
        input: PathBuf,
        /// The file for a piece; give it once for each, in order
        #[arg(short, long, required = true, value_name = "OUT", value_parser = output_path())]
        output: Vec<PathBuf>,
        /// The axis; a negative one counts from the end
        #[arg(long, allow_negative_numbers = true)]
        axis: i32,
        /// The extent of each piece [default: equal, but for the last]
        #[arg(long, value_name = "N0,N1,...", value_parser = list::<usize>)]
        sizes: Option<List<usize>>,
    },
    /// Join tensors of one shape along a new axis
    Stack {
        /// The tensors to read
        #[arg(required = true, value_name = "IN")]
        inputs: Vec<PathBuf>,
        #[command(flatten)]
        output: Output,
        /// The new axis's place in the output
        #[arg(long, allow_negative_numbers = true)]
        axis: i32,
    },
    /// Add positions around a tensor
    Pad {
        #[command(flatten)]
        files: Unary,
        /// One pair for each axis; a negative count crops
        #[arg(long, value_name = "BEFORE:AFTER,...", value_parser = list::<Pair>, allow_hyphen_values = true)]
        pads: List<Pair>,
        /// What the new positions hold
        #[arg(long, default_value = "constant", value_parser = one_of(PAD_MODES, |(name, _)| name))]
        mode: (&'static str, clops_core::PadMode),
        /// The constant [default: 0]
        #[arg(long, allow_hyphen_values = true)]
        value: Option<String>,
    },
    /// Turn [n, c * block², h, w] into [n, c, h * block, w * block]
    DepthToSpace(Blocks),
    /// Turn [n, c, h * block, w * block] into [n, c * block², h, w]
    SpaceToDepth(Blocks),
    /// Make a tensor of one value
    Fill {
        /// The output's shape
        #[arg(long, value_name = "D0,D1,...", value_parser = list::<usize>)]
        shape: List<usize>,
        /// The output's type
        #[arg(long = "type", default_value = "f32", value_name = "TYPE", value_parser = plain_dtype())]
        dtype: DType,
        /// The value
        #[arg(long, default_value = "0", allow_hyphen_values = true)]
        value: String,
        #[command(flatten)]
        output: Output,
    },
    /// Pick positions on one axis
    Gather {
        #[command(flatten)]
        files: Unary,
        #[command(flatten)]
        indices: Indices,
        /// The axis; a negative one counts from the end
        #[arg(long, default_value_t = 0, allow_negative_numbers = true)]
        axis: i32,
    },
    /// Read the slices that index tuples name (GatherND)
    GatherNd {
        #[command(flatten)]
        files: Unary,
        #[command(flatten)]
        indices: Indices,
        /// How many outer axes the data and the indices share
        #[arg(long, default_value_t = 0, value_name = "N")]
        batch_axes: usize,
    },
}

#[derive(Args)]
pub struct Blocks {
    #[command(flatten)]
    pub files: Unary,
    /// The side of a block
    #[arg(long)]
    pub block: usize,
    /// The order of the deep channels: dcr is [block, block, c], and crd is [c, block, block]
    #[arg(long, default_value = "dcr", value_parser = one_of(DEPTH_ORDERS, |(name, _)| name))]
    pub order: (&'static str, DepthOrder),
}
