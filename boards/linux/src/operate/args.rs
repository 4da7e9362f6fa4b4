//! The subcommands that run one operator on files.

use crate::args::one_of;
use clap::{Args, Subcommand};
use clops_core::{AxisOrder, Quant, Reduction};
use std::path::PathBuf;

#[derive(Args)]
pub struct Output {
    /// The file to write: .npy, .png or .jpg. It may be an input
    #[arg(short = 'o', long = "output", id = "output", value_name = "OUT")]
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
    /// The indices: int32, uint32 or int64
    #[arg(long = "indices", id = "indices", value_name = "I")]
    pub path: PathBuf,
    /// Fail if an index is out of range, instead of warning
    #[arg(long)]
    pub strict: bool,
}

#[derive(Subcommand)]
pub enum Operation {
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
        /// The quantisation of the output [default: that of the first input]
        #[arg(long, value_name = "SCALE:ZERO", value_parser = quant, requires = "quant")]
        out_quant: Option<Quant>,
    },
    /// Apply updates at index tuples, in order (ScatterND)
    Scatter {
        /// What the output starts as
        #[arg(required_unless_present = "zeros", conflicts_with = "zeros")]
        data: Option<PathBuf>,
        /// Start as zeros of this shape instead
        #[arg(long, value_name = "D0,D1,...", value_delimiter = ',')]
        zeros: Vec<usize>,
        #[command(flatten)]
        indices: Indices,
        /// The updates, of shape [..batch, ..output[k..]] for indices of shape [..batch, k]
        #[arg(long, value_name = "U")]
        updates: PathBuf,
        /// How an update is combined with the value that it lands on
        #[arg(long, default_value = "update", value_parser = one_of(Reduction::ALL, Reduction::name))]
        reduce: Reduction,
        /// Count negative indices from the end, as ONNX does
        #[arg(long)]
        wrap_negative: bool,
        #[command(flatten)]
        output: Output,
    },
}

fn quant(text: &str) -> anyhow::Result<Quant> {
    let Some((scale, zero_point)) = text.split_once(':') else {
        anyhow::bail!("expected SCALE:ZERO, such as 0.5:128")
    };
    Ok(Quant::new(scale.parse()?, zero_point.parse()?)?)
}
