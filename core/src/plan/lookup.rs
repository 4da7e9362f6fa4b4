use super::{Addressing, Indexed, Nest};
use crate::TensorInfo;

/// Reads one slice per index tuple, from input 0 by input 1.
///
/// In `tuples`, the targets are axes of the source, and the batch also steps through the output.
#[derive(Clone, Debug)]
pub struct Lookup {
    pub tuples: Indexed,
    /// Each byte of a slice whose tuple is out of range.
    pub zero: u8,
    /// How many times the batch visits each tuple.
    pub visits: usize,
}

impl Lookup {
    pub(crate) fn new(tensors: [&TensorInfo; 3], addressing: Addressing, is_strict: bool) -> Self {
        let [output, data, indices] = tensors;
        let mut tuples = Indexed::new::<true>([data, indices, output], addressing, is_strict);
        let mut visits = 1;
        if output.is_empty() {
            tuples.slice = Nest::EMPTY;
        } else if let Addressing::Axis(axis) = addressing {
            visits = output.shape()[..axis].iter().product();
        }
        Self { tuples, zero: data.zero_byte(), visits }
    }
}
