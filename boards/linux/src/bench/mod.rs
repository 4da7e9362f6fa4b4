//! Times operators beside a plain copy of as many bytes. `docs/performance.md` gives the method.

mod startup;
mod timing;

pub use startup::first_result;

use crate::session::as_an_application;
use crate::target::Target;
use crate::usage::wrong_usage;
use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use clops_harness::workloads::{self, LAYOUT, Workload};
use clops_pipeline::host::Backend;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;
use std::io::{Write, stdout};
use timing::Row;

#[derive(Args)]
pub struct Options {
    /// Workloads, or their first words, such as `scatter` [default: all]. `sweep` times neighbouring
    /// shapes, types and index patterns, `layout` random layouts, `view` conversions through views,
    /// `select` larger and harder selections, `math` elementwise functions, and `startup` the way from opening a device to a first result
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Make the large workloads this many times smaller, for a board with little memory
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    shrink: u16,
    /// The seed of the random layouts
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u32,
    /// How many random layouts there are
    #[arg(long, default_value_t = 300, value_name = "N")]
    cases: u16,
    /// How many threads the CPU uses
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: u16,
    /// What each result is checked against before it is timed
    #[arg(long, value_enum, default_value = "reference")]
    against: Against,
}

#[derive(Clone, Copy, ValueEnum)]
enum Against {
    /// The plain definition
    Reference,
    /// The CPU's fast paths, which take a hundredth of the time
    Cpu,
}

const STARTUP: &str = "startup";

fn chosen(
    Options { names, seed, cases, shrink, .. }: &Options,
    is_cpu: bool,
) -> Result<Vec<Workload>> {
    if names.is_empty() {
        return Ok(workloads::standard());
    }
    let families = [
        workloads::standard,
        workloads::sweep,
        workloads::views,
        workloads::selecting,
        workloads::math,
    ];
    let mut all: Vec<_> = families.iter().flat_map(|family| family()).collect();
    if names.iter().any(|name| name.starts_with(LAYOUT)) {
        all.extend(workloads::layouts(*seed, *cases, *shrink, is_cpu)?);
    }
    // A whole name is never also a prefix: scatter-points does not bring scatter-points-add.
    let whole: Vec<_> =
        names.iter().filter(|&name| all.iter().any(|known| known.name == *name)).collect();
    let selects = |name: &String, known: &str| {
        known == name || (!whole.contains(&name) && known.starts_with(&format!("{name}-")))
    };
    if let Some(unknown) = names
        .iter()
        .find(|&name| name != STARTUP && !all.iter().any(|known| selects(name, &known.name)))
    {
        let known: Vec<_> = workloads::standard().into_iter().map(|known| known.name).collect();
        return Err(wrong_usage(format!(
            "there is no workload '{unknown}'; choose from {}, sweep, layout, view, select, math, {STARTUP}",
            known.join(", ")
        )));
    }
    all.retain(|known| names.iter().any(|name| selects(name, &known.name)));
    Ok(all)
}

fn measure(workload: &Workload, backend: &Backend, options: &Options) -> Result<Row> {
    let work = workload.work(options.shrink)?;
    let (case, traffic, mut outputs) = (&work.case, work.traffic, work.case.outputs.clone());
    let mut staged = backend.stage(&case.pipeline, &case.inputs, &mut outputs)?;
    work.run(&mut staged, 1)?;
    let skipped = staged.fetch()?;
    let oracle = match options.against {
        Against::Reference => Backend::Reference,
        Against::Cpu => Backend::Cpu(1),
    };
    case.compare_with(&oracle, staged.outputs, skipped)?;
    let (microseconds, launch_microseconds) =
        timing::beside_empty_launch(backend, &mut |times| work.run(&mut staged, times))?;
    drop(staged);
    let inputs = case.inputs.iter().map(|input| input.info.shape().to_vec()).collect();
    drop((work, outputs));
    let copy_microseconds = Some(timing::copy_microseconds(backend, traffic / 2)?);
    Ok(Row {
        name: workload.name.clone(),
        inputs,
        microseconds,
        copy_microseconds,
        launch_microseconds,
    })
}

fn print_table(rows: &[Row]) -> Result<()> {
    let (mut out, width) =
        (stdout().lock(), rows.iter().map(|row| row.name.len()).max().unwrap_or(0));
    let launch = if rows.iter().any(|row| row.launch_microseconds.is_some()) {
        "  empty launch, µs"
    } else {
        ""
    };
    writeln!(
        out,
        "{:width$}  {:>11}  {:>11}  {:>10}{launch}",
        "name", "µs", "copy, µs", "copy speed"
    )?;
    for Row { name, microseconds, copy_microseconds, launch_microseconds, .. } in rows {
        let copy = copy_microseconds
            .map(|copy| format!("  {copy:>11.1}  {:>9.0}%", 100.0 * copy / microseconds));
        let launch = launch_microseconds.map(|launch| format!("  {launch:>16.1}"));
        writeln!(
            out,
            "{name:width$}  {microseconds:>11.1}{}{}",
            copy.unwrap_or_default(),
            launch.unwrap_or_default()
        )?;
    }
    Ok(())
}

/// The median and the worst of the random layouts, if there are many.
fn print_floor(rows: &[Row]) -> Result<()> {
    const WORST: usize = 10;
    let layouts = rows.iter().filter(|row| row.name.starts_with(LAYOUT));
    let mut shares: Vec<_> = layouts
        .filter_map(|row| Some((100.0 * row.copy_microseconds? / row.microseconds, &row.name)))
        .collect();
    shares.sort_by(|a, b| a.0.total_cmp(&b.0));
    if shares.len() > WORST {
        let (mut out, median) = (stdout().lock(), shares[shares.len() / 2].0);
        writeln!(out, "\nThe median layout runs at {median:.0}% of copy speed. The worst are:")?;
        shares[..WORST]
            .iter()
            .try_for_each(|(share, name)| writeln!(out, "{share:>4.0}%  {name}"))?;
    }
    Ok(())
}

pub fn run(target: &Target, options: &Options) -> Result<()> {
    // Khronos's loader cuts `OCL_ICD_FILENAMES` short in place, which would hide devices from a child.
    let environment: Vec<_> = std::env::vars_os().collect();
    as_an_application(target, options.threads.into(), |backend| {
        let workloads = chosen(options, matches!(backend, Backend::Cpu(_)))?;
        let progress = ProgressBar::new(workloads.len() as u64)
            .with_style(ProgressStyle::with_template("{bar:30} {pos}/{len} {msg}")?);
        let mut rows = Vec::new();
        for workload in &workloads {
            if progress.is_hidden() {
                note!("{}/{} {}", rows.len() + 1, workloads.len(), workload.name);
            }
            progress.set_message(workload.name.clone());
            rows.push(measure(workload, backend, options).with_context(|| workload.name.clone())?);
            progress.inc(1);
        }
        progress.finish_and_clear();
        if options.names.iter().any(|name| name == STARTUP) {
            rows.extend(startup::measure(target, &environment)?);
        }
        if !options.json {
            return print_table(&rows).and_then(|()| print_floor(&rows));
        }
        let rows = rows.iter().map(|row| {
            json!({
                "name": row.name,
                "inputs": row.inputs,
                "microseconds": row.microseconds,
                "copy_microseconds": row.copy_microseconds,
                "launch_microseconds": row.launch_microseconds,
            })
        });
        let report = json!({
            "device": backend.to_string(),
            "shrink": options.shrink,
            "results": rows.collect::<Vec<_>>(),
        });
        Ok(writeln!(stdout(), "{report:#}")?)
    })
}
