//! The options that say where to run.

use clap::Args;
use std::path::PathBuf;

#[derive(Args, Clone)]
#[command(next_help_heading = "Where to run")]
pub struct Target {
    /// auto (a GPU if there is one and the job is large, else cpu), cpu, gpu, opencl (any kind of device) or opencl:N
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
