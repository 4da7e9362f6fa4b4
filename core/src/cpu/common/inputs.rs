use crate::View;
use crate::plan::Infos;

/// A run's inputs, however the caller holds them.
pub trait Inputs: Infos {
    /// One of them.
    fn view(&self, input: usize) -> View<'_>;
}

impl Inputs for &[View<'_>] {
    fn view(&self, input: usize) -> View<'_> {
        self[input]
    }
}
