//! The command line, but for the operators' own arguments.

use crate::target::Target;
use crate::{bench, operate, precompile, run};
use clap::{Parser, Subcommand};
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
    /// Turn the head of a YOLO-style detector into boxes
    Detect(operate::detect::Options),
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
