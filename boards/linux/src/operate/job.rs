use crate::files;
use crate::session::Session;
use crate::target::Target;
use anyhow::{Context, Result, bail};
use clops_core::{Operand, Operator, TensorInfo};
use clops_pipeline::host::HostTensor;
use clops_pipeline::{AnyOp, Pipeline};
use std::path::{Path, PathBuf};

/// The files that one command reads, and the operator for each file that it writes.
#[derive(Default)]
pub struct Job {
    inputs: Vec<HostTensor>,
    sources: Vec<(Operand, PathBuf)>,
    outputs: Vec<(Pipeline, PathBuf)>,
    /// What an output holds before the run, unless all of it is written.
    start: Option<HostTensor>,
    /// What to add to the report of skipped indices.
    advice: &'static str,
}

/// Runs the job that `plan` fills in.
pub fn run(target: &Target, plan: impl FnOnce(&mut Job) -> Result<()>) -> Result<()> {
    let mut job = Job::default();
    let ran = plan(&mut job).and_then(|()| {
        Session::with(target, job.outputs.iter().map(|it| &it.0), |session| job.run(session))
    });
    ran.map_err(|error| job.blame(error))
}

impl Job {
    /// Reads the operators' next input.
    pub fn read(&mut self, operand: Operand, path: &Path) -> Result<()> {
        self.inputs.push(files::read(path)?);
        self.sources.push((operand, path.into()));
        Ok(())
    }

    /// Reads what the output starts as.
    pub fn start_from(&mut self, path: &Path) -> Result<&TensorInfo> {
        Ok(&self.start.insert(files::read(path)?).info)
    }

    /// Those of the inputs so far.
    pub fn infos(&self) -> Vec<TensorInfo> {
        self.inputs.iter().map(|input| input.info.clone()).collect()
    }

    /// Takes the planes of a frame, which all lie in `bytes`, as the first inputs.
    pub fn add_planes(&mut self, path: &Path, planes: &[TensorInfo], bytes: Vec<u8>) {
        let buffers = std::iter::repeat_n(bytes, planes.len());
        for (number, (info, bytes)) in planes.iter().cloned().zip(buffers).enumerate() {
            self.inputs.push(HostTensor { info, bytes });
            self.sources.push((Operand::Input(number), path.into()));
        }
    }

    /// For a scatter that skips negative indices. They are the input that was read last.
    pub fn advise_on_negative_indices(&mut self) {
        let Some(indices) = self.inputs.last().filter(|indices| indices.info.dtype().is_signed())
        else {
            return;
        };
        let size = indices.info.dtype().size();
        if indices.bytes.chunks(size).any(|little_endian| little_endian[size - 1] >= 128) {
            self.advice = "; negative ones count from the end with --wrap-negative";
        }
    }

    /// Has `op`, which takes all the inputs, make the file at `path`.
    pub fn write(&mut self, op: AnyOp, path: &Path) {
        // A file does not say its quantisation.
        self.inputs.iter_mut().zip(op.inputs()).for_each(|(input, info)| input.info = info.clone());
        self.outputs.push((Pipeline::of(op), path.into()));
    }

    fn run(&self, session: &Session) -> Result<()> {
        files::commit(self.outputs.iter().map(|(pipeline, path)| {
            let mut outputs = files::allocate_outputs(pipeline).with_context(files::name(path))?;
            if let Some(HostTensor { info, bytes }) = &self.start {
                let copy = clops_core::Reverse::new(info, &[])?;
                copy.run_views(
                    &[clops_core::View::from_bytes(info, bytes)],
                    outputs[0].view_mut(),
                )?;
            }
            self.report(session.run(pipeline, &self.inputs, &mut outputs))?;
            files::stage_tensor(path, &outputs[0])
        }))
    }

    fn report(&self, skipped: Result<usize, clops_pipeline::Error>) -> Result<()> {
        let (indices, advice) = (self.describe(Operand::Indices).unwrap_or_default(), self.advice);
        match skipped.map_err(|error| (error.cause(), error)) {
            Ok(0) => {}
            Ok(skipped) => note!("warning: {indices}: skipped {skipped} out of range{advice}"),
            Err((Some(clops_core::Error::OutOfRange { count }), _)) => {
                bail!(
                    "{indices}: {count} out of range; nothing was written. --skip-out-of-range skips those{advice}"
                )
            }
            Err((_, error)) => return Err(error.into()),
        }
        Ok(())
    }

    fn describe(&self, operand: Operand) -> Option<String> {
        let number = self.sources.iter().position(|(known, _)| *known == operand)?;
        Some(format!("{} ({})", self.sources[number].1.display(), self.inputs[number].info))
    }

    /// Names the file that an operator's complaint is about.
    fn blame(&self, error: anyhow::Error) -> anyhow::Error {
        // An error with a context has named its file already.
        let Some(refusal) =
            error.chain().next().and_then(|outer| outer.downcast_ref::<clops_core::Error>())
        else {
            return error;
        };
        let operands =
            refusal.operand().into_iter().chain(self.sources.first().map(|(first, _)| *first));
        match operands.filter_map(|operand| self.describe(operand)).next() {
            Some(file) => error.context(file),
            None => error,
        }
    }
}
