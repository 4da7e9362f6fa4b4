//! `clops run`: a cut of an ONNX model, on files.

mod named;

use crate::files::{self, output_path};
use crate::session::{Session, run_on_the_cpu};
use crate::target::Target;
use crate::usage::wrong_usage;
use anyhow::{Context, Result};
use clap::Args;
use clops_core::Reverse;
use clops_pipeline::host::HostTensor;
use clops_pipeline::onnx::{Cut, Error, Input, Model, Section};
use named::{Named, in_order};
use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

/// A larger input that decides a shape is data, such as scores whose sum is a k. The run waits for that.
const LARGEST_SETTING: usize = 4096;

#[derive(Args)]
#[group(skip)]
pub struct Options {
    /// The .onnx file
    #[arg(value_name = "MODEL")]
    model: PathBuf,
    #[command(flatten)]
    part: Part,
    /// A file for each output: by name, or in the order of --until or of the model's outputs
    #[arg(short, long, value_name = "[NAME=]FILE", value_parser = output_path())]
    output: Vec<PathBuf>,
    /// Print one line for each pass
    #[arg(long)]
    explain: bool,
}

/// Which part of a model runs, and on what.
#[derive(Args)]
#[group(skip)]
pub struct Part {
    /// A tensor to start from [default: the model's inputs]
    #[arg(long, value_name = "NAME", allow_hyphen_values = true, requires = "model")]
    from: Vec<String>,
    /// A tensor to compute [default: the model's outputs]
    #[arg(long, value_name = "NAME", allow_hyphen_values = true, requires = "model")]
    until: Vec<String>,
    /// A file for each input: by name, or in the order of --from and then of the model's inputs
    #[arg(short, long, value_name = "[NAME=]FILE", requires = "model")]
    input: Vec<PathBuf>,
}

/// A file's name may stand for `--from` or `--until`.
fn cut(model: &Model, options: &Part, inputs: &[Named], outputs: &[Named]) -> Result<Cut, Error> {
    let (own, mut from) = (model.inputs(), options.from.clone());
    // Files for all of the model's inputs are welcome, even if the cut needs only some.
    if from.is_empty() && inputs.len() == own.len() && inputs.iter().all(|it| it.name.is_none()) {
        from = own;
    }
    let mut from: Vec<_> = from.iter().map(String::as_str).collect();
    for name in inputs.iter().filter_map(|input| input.name) {
        from.extend((!from.contains(&name)).then_some(name));
    }
    let mut until: Vec<_> = options.until.iter().map(String::as_str).collect();
    if until.is_empty() {
        until = outputs.iter().map(|output| output.name).collect::<Option<_>>().unwrap_or_default();
    }
    model.cut(&from, &until)
}

/// The first section, and the arrays that it takes.
fn build(cut: &Cut, paths: &[&Path]) -> Result<(Section, Vec<HostTensor>)> {
    let arrays = paths.iter().map(|path| files::read(path)).collect::<Result<Vec<_>>>()?;
    let is_constant = |input: usize, array: &HostTensor| {
        cut.decides_shape(input) && array.bytes.len() <= LARGEST_SETTING
    };
    let inputs = arrays.iter().enumerate().map(|(input, array)| match is_constant(input, array) {
        true => Input::constant(array.view()),
        false => Input::tensor(&array.info),
    });
    let section = cut.build(&inputs.collect::<Vec<_>>()).map_err(|error| {
        let is_at_fault =
            |name: &String| matches!(&error, Error::Input { name: own, .. } if own == name);
        match cut.inputs().iter().position(is_at_fault) {
            Some(input) => anyhow::Error::from(error).context(paths[input].display().to_string()),
            None => error.into(),
        }
    })?;
    let taken = arrays.into_iter().enumerate().filter(|(input, array)| !is_constant(*input, array));
    Ok((section, taken.map(|(_, array)| array).collect()))
}

fn explain(section: &Section) -> Result<()> {
    let passes = section.pipeline().passes();
    for (number, pass) in passes.iter().enumerate() {
        let wait = section.wait().filter(|_| number + 1 == passes.len());
        let wait = wait.map(|wait| format!("; then the run waits for {wait}"));
        writeln!(stdout(), "{pass}{}", wait.unwrap_or_default())?;
    }
    Ok(())
}

/// Runs one section after another, and returns the last with its outputs.
fn run_all(
    session: &Session,
    (mut section, mut inputs): (Section, Vec<HostTensor>),
    explains: bool,
) -> Result<(Section, Vec<HostTensor>)> {
    loop {
        if explains {
            explain(&section)?;
        }
        let pipeline = section.pipeline();
        let mut outputs = files::allocate_outputs(pipeline)?;
        session.run(pipeline, &inputs, &mut outputs)?;
        let Some(wait) = section.wait() else { return Ok((section, outputs)) };
        inputs.append(&mut outputs);
        section = wait.resume(
            &wait.awaited().iter().map(|&input| inputs[input].view()).collect::<Vec<_>>(),
        )?;
    }
}

fn stage_trimmed(
    section: &Section,
    outputs: &[HostTensor],
    output: usize,
    path: &Path,
) -> Result<files::Staged> {
    if section.length(output).is_none() {
        return files::stage_tensor(path, &outputs[output]);
    }
    let used =
        section.trimmed(output, &outputs.iter().map(HostTensor::view).collect::<Vec<_>>())?;
    let dense = run_on_the_cpu(
        Reverse::new(&used, &[])?,
        HostTensor { info: used, bytes: outputs[output].bytes.clone() },
    )?;
    files::stage_tensor(path, &dense)
}

/// The cut, the files of its inputs, and `outputs` with any names.
fn open<'a>(
    path: &Path,
    part: &'a Part,
    outputs: &'a [PathBuf],
) -> Result<(Cut, Vec<&'a Path>, Vec<Named<'a>>)> {
    let model = Model::open(path).with_context(files::name(path))?;
    let (inputs, outputs) = (Named::all(&model, &part.input), Named::all(&model, outputs));
    let cut = cut(&model, part, &inputs, &outputs).with_context(files::name(path))?;
    let sources = in_order(cut.inputs(), &inputs, "-i")?;
    Ok((cut, sources, outputs))
}

/// Runs a part for the sake of its kernels. Those after a wait depend on what the run finds.
pub fn rehearse(model: &Path, part: &Part, session: &Session) -> Result<()> {
    let (cut, sources, _) = open(model, part, &[])?;
    run_all(session, build(&cut, &sources)?, false).map(drop)
}

pub fn run(options: &Options, target: &Target) -> Result<()> {
    let (cut, sources, outputs) = open(&options.model, &options.part, &options.output)?;
    let targets = in_order(cut.outputs(), &outputs, "-o")?;
    if let Some(twice) = files::named_twice(&targets) {
        return Err(wrong_usage(format!("{} is named for two outputs", twice.display())));
    }
    let first = build(&cut, &sources)?;
    let pipeline = first.0.pipeline().clone();
    let (last, results) =
        Session::with(target, [&pipeline], |session| run_all(session, first, options.explain))?;
    let numbered = targets.iter().enumerate();
    files::commit(numbered.map(|(output, path)| stage_trimmed(&last, &results, output, path)))
}
