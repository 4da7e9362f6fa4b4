//! The `clops` command.
#![deny(clippy::print_stderr, clippy::print_stdout, reason = "they panic if the stream is full")]

/// Writes a line to standard error. If that is full or closed, the work matters more.
macro_rules! note {
    ($($line:tt)*) => {{
        use std::io::Write;
        let _ = writeln!(std::io::stderr(), $($line)*);
    }};
}

mod args;
mod bench;
mod cache;
mod check;
mod demo;
mod devices;
mod draw;
mod ending;
mod files;
mod operate;
mod precompile;
mod run;
mod session;
mod stopwatch;
mod target;
mod usage;

use anyhow::Result;
use args::{Cli, Command};
use clap::{CommandFactory, Parser};
use session::Session;
use std::io::{self, ErrorKind};
use std::process::ExitCode;

fn run(Cli { command, target }: Cli) -> Result<()> {
    match command {
        Command::Operate(operation) => operate::run(&operation, &target),
        Command::Detect(options) => operate::detect::run(&options, &target),
        Command::Run(options) => run::run(&options, &target),
        Command::Devices { json } => devices::run(&target, json),
        Command::Check => Session::with(&target, |session| check::run(session.build_own_kernels())),
        Command::Bench(options) => bench::run(&target, &options),
        Command::Precompile(options) => precompile::run(&target, &options),
        Command::Demo { output } => {
            Session::with(&target, |session| demo::run(session.build_own_kernels(), &output))
        }
        Command::FirstResult => bench::first_result(&target),
    }
}

fn main() -> ExitCode {
    ending::handle_signals();
    let Err(error) = run(Cli::parse()) else { return ExitCode::SUCCESS };
    let error = match error.downcast::<clap::Error>() {
        Ok(usage) => usage.format(&mut Cli::command()).exit(),
        Err(error) => error,
    };
    // Whoever closed the pipe has read enough.
    if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != ErrorKind::BrokenPipe) {
        note!("error: {error:#}");
    }
    ExitCode::FAILURE
}
