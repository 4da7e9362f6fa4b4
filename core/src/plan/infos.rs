use crate::TensorInfo;

/// The descriptors of a run's inputs, however the caller holds them.
pub trait Infos {
    fn count(&self) -> usize;
    fn info(&self, input: usize) -> &TensorInfo;
}

impl<I: AsRef<TensorInfo>> Infos for &[I] {
    fn count(&self) -> usize {
        self.len()
    }

    fn info(&self, input: usize) -> &TensorInfo {
        self[input].as_ref()
    }
}
