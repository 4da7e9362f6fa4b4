use crate::args::{self, Choice, Target, one_of};
use crate::{files, session};
use anyhow::{Context, Result, ensure};
use clap::Args;
use clops_core::*;
use clops_driver::bundle::Bundle;
use clops_harness::{AnyOperator, Backend};
use std::io::Write;
use std::path::PathBuf;

#[derive(Args)]
pub struct Options {
    /// The bundle to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Only these operators [default: all]
    #[arg(long, value_delimiter = ',', value_parser = one_of(OPERATORS, |name| name))]
    operators: Vec<&'static str>,
    /// Only these types [default: all]
    #[arg(long, value_delimiter = ',', value_parser = args::dtype())]
    types: Vec<DType>,
}

#[rustfmt::skip]
const OPERATORS: &[&str] = &[
    "floor", "reverse", "concat", "scatter", "ceil", "round", "trunc", "cast", "quantize", "dequantize",
    "slice", "transpose", "tile", "broadcast", "split", "stack", "pad", "depth-to-space", "space-to-depth",
    "fill", "gather", "gather-nd",
];

fn boxed<Op: AnyOperator + 'static>(op: Result<Op, Error>) -> Option<Box<dyn AnyOperator>> {
    op.ok().map(|op| Box::new(op) as _)
}

/// Small operators that together need every program of the one called `name` on `dtype`.
fn samples(name: &str, dtype: DType) -> Result<Vec<Box<dyn AnyOperator>>> {
    let (data, index) = (TensorInfo::new(dtype, &[1])?, TensorInfo::new(DType::I32, &[1, 1])?);
    let samples = match name {
        "floor" | "ceil" | "round" | "trunc" => vec![boxed(Floor::new(&data))],
        // One program serves every conversion.
        "cast" | "quantize" | "dequantize" => vec![boxed(Cast::new(&index, DType::F32))],
        "scatter" => {
            let reductions = Reduction::ALL
                .iter()
                .map(|&reduction| boxed(Scatter::new(&data, &index, &data, reduction)));
            reductions.chain([boxed(ScatterMean::new(&data, &index, &data))]).collect()
        }
        "gather" | "gather-nd" => vec![boxed(GatherNd::new(&data, &index, 0))],
        "fill" => vec![boxed(Fill::new(&index, 0))],
        "pad" => vec![boxed(Pad::new(&data, &[[1, 1]], PadMode::Zero))],
        _ => vec![boxed(Reverse::new(&data, &[]))],
    };
    Ok(samples.into_iter().flatten().collect())
}

pub fn run(target: &Target, options: &Options) -> Result<()> {
    // Only OpenCL has anything to compile.
    let choice = if target.device == Choice::Auto { Choice::OpenCl } else { target.device };
    let device = session::choose(choice)?
        .context("the CPU needs no bundle; choose an OpenCL device")?
        .open()?;
    note!("device: {}", Backend::OpenCl(device.clone()));

    let staged = files::stage(&options.output, |file| {
        if options.operators.is_empty() && options.types.is_empty() {
            device.build_all()?;
        }
        for name in if options.operators.is_empty() { OPERATORS } else { &options.operators } {
            for &dtype in if options.types.is_empty() { DType::ALL } else { &options.types } {
                for op in samples(name, dtype)? {
                    match op.on_device(&device) {
                        Ok(_) | Err(clops_driver::Error::NoKernel { .. }) => {}
                        Err(error) => return Err(error.into()),
                    }
                }
            }
        }
        ensure!(device.source_builds() > 0, "none of these operators takes any of these types");
        let bundle = device.export_bundle()?;
        let names: Vec<_> = Bundle::parse(&bundle)?.entries().map(|entry| entry.name).collect();
        note!("{} KiB: {}", bundle.len().div_ceil(1024), names.join(", "));
        Ok(file.write_all(&bundle)?)
    });
    staged?.commit()
}
