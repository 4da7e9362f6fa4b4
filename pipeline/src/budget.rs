//! The limits on a builder whose steps come from a model, since a file may come from anywhere.

use crate::error::{Error, Result};
use crate::graph::Node;
use alloc::format;
use clops_core::TensorInfo;

/// No device takes a larger one.
const LARGEST_TENSOR: u64 = u32::MAX as u64;

/// The bytes that a cut has spent on its constants.
#[derive(Clone, Copy, Default)]
pub(crate) struct Budget {
    #[cfg(feature = "onnx")]
    stored: u64,
    read: u64,
    written: u64,
}

fn spend(spent: &mut u64, bytes: usize, mebibytes: u64, what: &str) -> Result {
    if spent.saturating_add(bytes as u64) > mebibytes << 20 {
        let words =
            format!("{bytes} more bytes would pass the limit of {mebibytes} MiB for {what}");
        return Err(Error::Refused(words));
    }
    *spent += bytes as u64;
    Ok(())
}

impl Budget {
    #[cfg(feature = "onnx")]
    pub fn store(&mut self, bytes: usize) -> Result {
        spend(&mut self.stored, bytes, 2048, "stored tensors")
    }

    /// Counts `bytes` that are about to be computed from constants.
    pub fn reserve(&mut self, bytes: usize) -> Result {
        spend(&mut self.written, bytes, 256, "what is computed from constants")
    }

    /// Checks a step before it takes any memory.
    pub fn admit(&mut self, nodes: &[Node], inputs: &[usize], outputs: &[TensorInfo]) -> Result {
        let is_fixed = inputs.iter().all(|&input| nodes[input].is_fixed);
        for output in outputs {
            if is_fixed {
                self.reserve(output.buffer_bytes())?;
            } else if output.buffer_bytes() as u64 > LARGEST_TENSOR {
                return Err(Error::Refused(format!(
                    "its result, {output}, would take 4 GiB or more"
                )));
            }
        }
        let mut read = inputs.iter().filter(|_| is_fixed).map(|&it| nodes[it].info.buffer_bytes());
        read.try_for_each(|bytes| {
            spend(&mut self.read, bytes, 1024, "what steps on constants read")
        })
    }
}
