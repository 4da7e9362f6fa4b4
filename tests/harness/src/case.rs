use crate::{AnyOperator, Backend, HostTensor};
use anyhow::{Context, Result, bail, ensure};
use clops_core::{DType, bf16, f16};

/// One run, with all its data.
#[derive(Debug)]
pub struct Case {
    /// The operator.
    pub op: Box<dyn AnyOperator>,
    /// Its inputs.
    pub inputs: Vec<HostTensor>,
    /// What the output's buffer holds before the run.
    pub output: HostTensor,
    /// Whether the operator computes its floats, so that a NaN may be any NaN.
    pub computes: bool,
}

impl Case {
    /// A case whose output starts as zero bits, and must be matched exactly.
    pub fn new(op: impl AnyOperator + 'static, inputs: Vec<HostTensor>) -> Self {
        let output = HostTensor::zeroed(op.descriptors().1);
        Self { op: Box::new(op), inputs, output, computes: false }
    }

    /// The output's whole buffer after a run, and the count of skipped tuples.
    pub fn result(&self, backend: &Backend) -> Result<(HostTensor, usize), clops_driver::Error> {
        let mut output = self.output.clone();
        let skipped = backend.run(&*self.op, &self.inputs, &mut output)?;
        Ok((output, skipped))
    }

    /// Fails unless `backend` gives the reference's bytes, inside the view and around it.
    pub fn verify(&self, backend: &Backend) -> Result<()> {
        let views: Vec<_> =
            self.inputs.iter().chain([&self.output]).map(|tensor| &tensor.info).collect();
        let compared = self
            .result(backend)
            .map_err(Into::into)
            .and_then(|(found, skipped)| self.compare(&found, skipped));
        compared.with_context(|| format!("on {backend}: {:?}\nwith the views {views:?}", self.op))
    }

    /// Fails unless this is the reference's result.
    pub fn compare(&self, found: &HostTensor, skipped: usize) -> Result<()> {
        self.compare_with(&Backend::Reference, found, skipped)
    }

    /// Fails unless this is the result of `oracle`.
    pub fn compare_with(&self, oracle: &Backend, found: &HostTensor, skipped: usize) -> Result<()> {
        let (expected, expected_skipped) = self.result(oracle)?;
        ensure!(
            skipped == expected_skipped,
            "{skipped} tuples were skipped, not {expected_skipped}"
        );
        expected.compare(found, self.computes)
    }
}

impl HostTensor {
    /// Fails unless `found` has these bytes. If floats were computed, a NaN may be any NaN.
    pub fn compare(&self, found: &Self, computes: bool) -> Result<()> {
        if found == self {
            return Ok(());
        }
        ensure!(found.bytes.len() == self.bytes.len(), "the buffers differ in length");
        let dtype = self.info.dtype();
        let cells = found.bytes.chunks(dtype.size()).zip(self.bytes.chunks(dtype.size()));
        for (at, (found, expected)) in cells.enumerate() {
            if found != expected && !(computes && is_nan(dtype, found) && is_nan(dtype, expected)) {
                bail!("element {at} of the buffer has the bytes {found:02x?}, not {expected:02x?}");
            }
        }
        Ok(())
    }
}

fn is_nan(dtype: DType, cell: &[u8]) -> bool {
    match dtype {
        DType::F16 => bytemuck::try_pod_read_unaligned(cell).is_ok_and(f16::is_nan),
        DType::BF16 => bytemuck::try_pod_read_unaligned(cell).is_ok_and(bf16::is_nan),
        DType::F32 => bytemuck::try_pod_read_unaligned(cell).is_ok_and(f32::is_nan),
        DType::F64 => bytemuck::try_pod_read_unaligned(cell).is_ok_and(f64::is_nan),
        _ => false,
    }
}
