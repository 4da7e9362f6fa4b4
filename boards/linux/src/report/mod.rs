//! Checks and times a board, into one file that its owner can send in.

mod jobs;
mod machine;

use crate::session::{as_an_application_on, choose};
use crate::target::{Choice, Target};
use crate::{check, devices, files};
use anyhow::{Context, Result, ensure};
use clap::Args;
use clops_driver::Survey;
use clops_pipeline::host::Backend;
use jobs::Times;
use machine::Cores;
use std::fs::File;
use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Args)]
pub struct Options {
    /// The file to write
    #[arg(short, long, default_value = "clops-report.md")]
    output: PathBuf,
    /// How long seeded cases may run on each device. `clops check` runs them all
    #[arg(long, default_value_t = 20, value_name = "N")]
    seconds: u16,
}

/// It is written line by line, so that it shows how far it came if a driver crashes.
struct Report<'a> {
    path: &'a Path,
    file: File,
    columns: Vec<Times>,
    failures: usize,
}

impl Report<'_> {
    fn line(&mut self, line: impl std::fmt::Display) -> Result<()> {
        writeln!(self.file, "{line}").with_context(files::name(self.path))?;
        // The file matters more than a closed pipe.
        let _ = writeln!(stdout(), "{line}");
        Ok(())
    }

    fn fail(&mut self, error: &anyhow::Error) -> Result<()> {
        self.failures += 1;
        self.line(format_args!("- FAILED: {error:#}"))
    }

    fn verdict(&mut self, verdict: Result<String>) -> Result<()> {
        match verdict {
            Ok(verdict) => self.line(format_args!("- check: {verdict}")),
            Err(error) => self.fail(&error),
        }
    }

    fn keep(&mut self, (times, failures): (Times, Vec<anyhow::Error>)) -> Result<()> {
        self.columns.push(times);
        failures.iter().try_for_each(|error| self.fail(error))
    }

    fn cores(&mut self, cores: &Cores, patience: Duration) -> Result<()> {
        let (name, count) = (&cores.name, cores.numbers.len());
        self.line(format_args!("\n## {count} x {name}\n"))?;
        cores.clock().map(|clock| self.line(format_args!("- clock: {clock}"))).transpose()?;
        self.verdict(cores.run(|| check::within(&Backend::Cpu(1), patience)))?;
        // An application leaves some cores of a large machine to its other work.
        for threads in [1, count.min(4)].into_iter().take(count) {
            let place = format!("{threads} x {name}");
            self.keep(cores.run(|| Ok(Times::take(place, &Backend::Cpu(threads))))?)?;
        }
        Ok(())
    }
}

pub fn run(target: &Target, Options { output: path, seconds }: &Options) -> Result<()> {
    let patience = Duration::from_secs((*seconds).into());
    let (devices, passed_over) = match target.device {
        Choice::Auto => {
            let survey = Survey::take();
            (survey.devices, survey.passed_over)
        }
        choice => (Vec::from_iter(choose(choice)?), Vec::new()),
    };
    let file = File::create(path).with_context(files::name(path))?;
    let mut report = Report { path, file, columns: Vec::new(), failures: 0 };
    let version = env!("CARGO_PKG_VERSION");
    report.line(format_args!("# A report of clops {version}, on {}\n", std::env::consts::ARCH))?;
    for (label, value) in machine::facts().iter().filter(|it| !it.1.is_empty()) {
        report.line(format_args!("- {label}: {value}"))?;
    }
    passed_over.iter().try_for_each(|it| report.line(format_args!("- passed over: {it}")))?;
    Cores::all()?.iter().try_for_each(|cores| report.cores(cores, patience / 4))?;
    for device in &devices {
        report.line(format_args!("\n## {} (OpenCL, {})\n", device.name, device.kind))?;
        for (label, value) in devices::details(device) {
            report.line(format_args!("- {label}: {value}"))?;
        }
        let ran = as_an_application_on(device, target, |backend| {
            report.keep(Times::take(device.name.clone(), backend))?;
            report.verdict(check::within(backend, patience))
        });
        ran.or_else(|error| report.fail(&error))?;
    }
    report.line(format_args!("\n## A frame's jobs\n\n{}", jobs::table(&report.columns)))?;
    note!("wrote {}", path.display());
    ensure!(report.failures == 0, "{} checks failed; please send that file in", report.failures);
    Ok(())
}
