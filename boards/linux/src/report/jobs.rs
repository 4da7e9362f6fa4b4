//! Times a frame's jobs, and says where each is fastest.

use crate::stopwatch::median_microseconds;
use anyhow::{Context, Result};
use clops_harness::workloads;
use clops_pipeline::host::Backend;

/// Each has its words, its workload, and how far that shrinks.
const JOBS: [(&str, &str, u16); 8] = [
    ("1080p NV12 to YOLO's input", "frame-nv12", 1),
    ("1080p RGB to a classifier's", "frame-antialias", 1),
    ("8 faces, aligned", "faces-nv12", 8),
    ("YOLOv8's outputs to boxes", "select-detector-npu-reordered", 1),
    ("8 masks", "mask-instances", 1),
    ("A map of 19 classes", "mask-classes", 1),
    ("4 faces against 2,000", "mask-gallery", 1),
    ("20 labelled boxes on 1080p", "mask-draw", 1),
];

/// The microseconds of each job in one place, unless it failed there.
pub struct Times {
    place: String,
    microseconds: Vec<Option<f64>>,
}

/// Each run is waited for, as an application waits for each frame.
fn time(name: &str, shrink: u16, backend: &Backend) -> Result<f64> {
    let mut all = workloads::standard().into_iter().chain(workloads::selecting());
    let work = all.find(|it| it.name == name).context("there is no such workload")?.work(shrink)?;
    let (case, mut outputs) = (&work.case, work.case.outputs.clone());
    let mut staged = backend.stage(&case.pipeline, &case.inputs, &mut outputs)?;
    work.run(&mut staged, 1)?;
    if !matches!(backend, Backend::Cpu(1)) {
        let skipped = staged.fetch()?;
        case.compare_with(&Backend::Cpu(1), staged.outputs, skipped)?;
    }
    median_microseconds(|times| (0..times).try_for_each(|_| work.run(&mut staged, 1)))
}

impl Times {
    /// With the reason for each failure. A result that is not that of one thread is one.
    pub fn take(place: String, backend: &Backend) -> (Self, Vec<anyhow::Error>) {
        let mut failures = Vec::new();
        let timed = |&(words, name, shrink)| {
            time(name, shrink, backend).context(words).map_err(|it| failures.push(it)).ok()
        };
        (Self { place, microseconds: JOBS.iter().map(timed).collect() }, failures)
    }
}

/// In Markdown, with a column for each place.
pub fn table(all: &[Times]) -> String {
    let head = all.iter().map(|it| it.place.replace('|', "/"));
    let head: Vec<_> =
        ["Microseconds".into()].into_iter().chain(head).chain(["Fastest".into()]).collect();
    let rule =
        (0..head.len()).map(|it| if it % (head.len() - 1) == 0 { "---" } else { "--:" }.into());
    let mut rows = vec![head.clone(), rule.collect()];
    for (job, &(words, ..)) in JOBS.iter().enumerate() {
        let times = || all.iter().map(|it| it.microseconds[job]);
        let fastest = times().zip(&head[1..]).filter_map(|(time, place)| Some((time?, place)));
        let fastest = fastest.min_by(|a, b| a.0.total_cmp(&b.0)).map_or("", |it| it.1);
        let cells = times().map(|it| it.map_or("failed".into(), |it| format!("{it:.0}")));
        rows.push([words.into()].into_iter().chain(cells).chain([fastest.into()]).collect());
    }
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let line = |row: &Vec<String>| {
        let cells = row.iter().enumerate().map(|(column, cell)| match width(column).unwrap_or(0) {
            width if rows[1][column] == "---" => format!("| {cell:width$} "),
            width => format!("| {cell:>width$} "),
        });
        cells.collect::<String>() + "|\n"
    };
    rows.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fastest_is_one_that_worked() {
        let times = |place: &str, first, others| {
            let mut microseconds = vec![Some(others); JOBS.len()];
            microseconds[0] = first;
            Times { place: place.into(), microseconds }
        };
        let table = table(&[times("A76", Some(900.4), 70.0), times("Mali", None, 8.0)]);
        let lines: Vec<_> = table.lines().collect();
        assert_eq!(lines[2], "| 1080p NV12 to YOLO's input  | 900 | failed | A76     |");
        assert_eq!(lines[3], "| 1080p RGB to a classifier's |  70 |      8 | Mali    |");
    }
}
