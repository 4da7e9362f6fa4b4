use anyhow::{Result, bail};
use clops_core::TensorInfo;
use clops_pipeline::Pipeline;
use clops_pipeline::host::HostTensor;

/// Fails instead of aborting if there is not enough memory.
pub fn allocate(info: &TensorInfo) -> Result<HostTensor> {
    let Ok(bytes) = bytemuck::allocation::try_zeroed_vec(info.buffer_bytes()) else {
        bail!("there is no memory for the {} bytes of {info}", info.buffer_bytes());
    };
    Ok(HostTensor { info: info.clone(), bytes })
}

pub fn allocate_outputs(pipeline: &Pipeline) -> Result<Vec<HostTensor>> {
    pipeline.outputs().iter().map(allocate).collect()
}
