use anyhow::{Context, Result, bail, ensure};
use clops_core::{DType, View, ViewMut, bf16, f16};
use clops_pipeline::host::{Backend, HostTensor};
use clops_pipeline::{EVERY_PASS, Error, Op, Pipeline};
use std::sync::Arc;

/// One run, with all its data.
#[derive(Debug)]
pub struct Case {
    /// It may be a lone operator.
    pub pipeline: Pipeline,
    /// Its inputs.
    pub inputs: Vec<HostTensor>,
    /// What the outputs' buffers hold before the run.
    pub outputs: Vec<HostTensor>,
    /// Whether it computes its floats, so that a NaN may be any NaN.
    pub computes: bool,
}

impl Case {
    /// A case whose outputs start as zero bits, and must be matched exactly.
    pub fn new(op: impl Op, inputs: Vec<HostTensor>) -> Self {
        Self::of_pipeline(Pipeline::of(Arc::new(op)), inputs)
    }

    /// The same for several steps.
    pub fn of_pipeline(pipeline: Pipeline, inputs: Vec<HostTensor>) -> Self {
        let outputs = pipeline.outputs().iter().map(HostTensor::zeroed).collect();
        Self { pipeline, inputs, outputs, computes: false }
    }

    /// The outputs' whole buffers after a run, and the count of skipped tuples. Threads share a run of any size.
    pub fn result(&self, backend: &Backend) -> Result<(Vec<HostTensor>, usize), Error> {
        let mut outputs = self.outputs.clone();
        let mut staged = backend.stage(&self.pipeline, &self.inputs, &mut outputs)?;
        staged.cut_finely();
        let skipped = staged.run(EVERY_PASS, 1).and_then(|()| staged.fetch())?;
        Ok((outputs, skipped))
    }

    /// Hands `work` views of the inputs and of a copy of the outputs. It returns that copy and `work`'s result.
    pub fn lend<T>(&self, work: impl FnOnce(&[View], &mut [ViewMut]) -> T) -> (Vec<HostTensor>, T) {
        let mut outputs = self.outputs.clone();
        let inputs: Vec<_> = self.inputs.iter().map(HostTensor::view).collect();
        let mut views: Vec<_> = outputs.iter_mut().map(HostTensor::view_mut).collect();
        let result = work(&inputs, &mut views);
        (outputs, result)
    }

    /// Fails unless `backend` gives the reference's bytes, inside the views and around them.
    pub fn verify(&self, backend: &Backend) -> Result<()> {
        self.verify_against(&Backend::Reference, backend)
    }

    /// The same with another oracle, for where the reference is too slow.
    pub fn verify_against(&self, oracle: &Backend, backend: &Backend) -> Result<()> {
        let views: Vec<_> = self.inputs.iter().chain(&self.outputs).map(|it| &it.info).collect();
        let context = || format!("on {backend}: {:?}\nwith the views {views:?}", self.pipeline);
        let (found, skipped) = self.result(backend).with_context(context)?;
        self.compare_with(oracle, &found, skipped).with_context(context)
    }

    /// Fails unless this is the result of `oracle`.
    pub fn compare_with(
        &self,
        oracle: &Backend,
        found: &[HostTensor],
        skipped: usize,
    ) -> Result<()> {
        let (expected, expected_skipped) = self.result(oracle)?;
        ensure!(
            skipped == expected_skipped,
            "{skipped} tuples were skipped, not {expected_skipped}"
        );
        compare(&expected, found, self.computes)
    }
}

/// Fails unless `found` has the `expected` bytes. If floats were computed, a NaN may be any NaN.
pub fn compare(expected: &[HostTensor], found: &[HostTensor], computes: bool) -> Result<()> {
    ensure!(found.len() == expected.len(), "the outputs differ in number");
    for (output, (expected, found)) in
        expected.iter().zip(found).enumerate().filter(|(_, (a, b))| a != b)
    {
        ensure!(found.bytes.len() == expected.bytes.len(), "the buffers differ in length");
        let dtype = expected.info.dtype();
        let pairs = found.bytes.chunks(dtype.size()).zip(expected.bytes.chunks(dtype.size()));
        for (at, (found, expected)) in pairs.enumerate() {
            if found != expected && !(computes && is_nan(dtype, found) && is_nan(dtype, expected)) {
                bail!(
                    "element {at} of output {output}'s buffer has the bytes {found:02x?}, not {expected:02x?}"
                );
            }
        }
    }
    Ok(())
}

fn is_nan(dtype: DType, element: &[u8]) -> bool {
    match dtype {
        DType::F16 => bytemuck::try_pod_read_unaligned(element).is_ok_and(f16::is_nan),
        DType::BF16 => bytemuck::try_pod_read_unaligned(element).is_ok_and(bf16::is_nan),
        DType::F32 => bytemuck::try_pod_read_unaligned(element).is_ok_and(f32::is_nan),
        DType::F64 => bytemuck::try_pod_read_unaligned(element).is_ok_and(f64::is_nan),
        _ => false,
    }
}
