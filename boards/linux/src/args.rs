//! The command line, but for the operators' own arguments.

use crate::{bench, operate, precompile};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, CommandFactory, Parser, Subcommand};
use clops_core::DType;
use std::path::PathBuf;

/// Tensor operators for Arm SoCs, on the CPU or on a GPU through OpenCL.
///
/// Files are NumPy's .npy, or PNG and JPEG as [height, width, channels].
#[derive(Parser)]
#[command(name = "clops", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub target: Target,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Operate(operate::Operation),
    /// List the OpenCL devices, their limits, and what was passed over
    Devices {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Run every operator on the device against the reference
    Check,
    /// Time operators beside a plain copy
    Bench(bench::Options),
    /// Build this device's kernels into a bundle
    Precompile(precompile::Options),
    /// Draw LiDAR points over a camera frame, with four operators
    Demo {
        /// The picture to write
        #[arg(short, long, default_value = "clops-demo.png", value_parser = crate::files::output_path())]
        output: PathBuf,
    },
    /// What `bench startup` times in a new process
    #[command(hide = true)]
    FirstResult,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Where to run")]
pub struct Target {
    /// auto (a GPU if there is one, else cpu), cpu, gpu, opencl (any kind of device) or opencl:N
    #[arg(long, global = true, default_value = "auto", value_parser = parse_choice)]
    pub device: Choice,
    /// Take kernels from this bundle, instead of the cache
    #[arg(long, global = true, value_name = "FILE")]
    pub bundle: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Choice {
    Auto,
    Cpu,
    Gpu,
    OpenCl,
    Numbered(usize),
}

fn parse_choice(text: &str) -> Result<Choice, &'static str> {
    match text {
        "auto" => Ok(Choice::Auto),
        "cpu" => Ok(Choice::Cpu),
        "gpu" => Ok(Choice::Gpu),
        "opencl" => Ok(Choice::OpenCl),
        _ => {
            let number = text.strip_prefix("opencl:").and_then(|number| number.parse().ok());
            number.map(Choice::Numbered).ok_or("expected auto, cpu, gpu, opencl or opencl:N")
        }
    }
}

/// Accepts the name of one of `values`.
pub fn one_of<T: Copy + Send + Sync>(
    values: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(values.iter().map(|&value| name(value))).try_map(move |text| {
        values.iter().copied().find(|&value| name(value) == text).ok_or("unknown name")
    })
}

pub fn dtype() -> impl TypedValueParser<Value = DType> {
    one_of(DType::ALL, DType::name)
}

/// An error that exits with status 2, as clap's own do.
pub fn wrong_usage(message: impl std::fmt::Display) -> anyhow::Error {
    Cli::command().error(clap::error::ErrorKind::ValueValidation, message).into()
}
