//! The command line, but for the operators' own arguments.

use crate::operate::{catalogued, detect_args, prepare_args, scatter, split};
use crate::target::Target;
use crate::{bench, precompile, report, run};
use clap::{Args, Subcommand};
use std::path::PathBuf;

/// It has a subcommand for each operator of the catalogue, and each of [`Command`].
pub fn parser() -> clap::Command {
    let clops = clap::Command::new("clops").next_display_order(1);
    Target::augment_args(Command::augment_subcommands(clops.subcommands(catalogued::all())))
}

/// Tensor operators for Arm SoCs, on the CPU or on a GPU through OpenCL.
///
/// Files are NumPy's .npy, or PNG and JPEG as [height, width, channels].
#[derive(Subcommand)]
#[command(version, subcommand_required = true, arg_required_else_help = true)]
pub enum Command {
    /// Convert, crop, resize and normalise a frame into a model's input
    #[command(display_order = 0)]
    Prepare(Box<prepare_args::Options>),
    /// Apply updates at index tuples, in order (ScatterND)
    Scatter(scatter::Options),
    /// Cut a tensor into pieces on one axis
    Split(split::Options),
    /// Turn a detector's head or its raw outputs into boxes
    Detect(Box<detect_args::Options>),
    /// Run an ONNX model, or the part of it between named tensors
    Run(run::Options),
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
    /// Check and time this board in about a minute, and write a file to send in
    Report(report::Options),
    /// Build this device's kernels into a bundle
    Precompile(precompile::Options),
    /// Take a drawn camera frame to its detections and their close-ups, and time each pass
    Demo {
        /// The picture to write
        #[arg(short, long, default_value = "clops-demo.png", value_parser = crate::files::output_path())]
        output: PathBuf,
    },
    /// What `bench startup` times in a new process
    #[command(hide = true)]
    FirstResult,
}
