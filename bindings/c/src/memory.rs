//! Lends the tensors of one run to Rust, once it is known that none which is written overlaps another.

use crate::failure::{Failure, Result};
use crate::raw;
use crate::tensor::clops_tensor;
use clops_core::{Operand, TensorInfo, View, ViewMut, plan};
use core::ops::Range;

/// The inputs of a run, and then its outputs.
#[derive(Clone, Copy)]
pub struct Operands<'a> {
    pub inputs: &'a [clops_tensor],
    pub outputs: &'a [clops_tensor],
}

impl<'a> Operands<'a> {
    pub unsafe fn new(
        (inputs, input_count): (*const clops_tensor, usize),
        (outputs, output_count): (*const clops_tensor, usize),
    ) -> Result<Self> {
        Ok(Self {
            inputs: raw::many("inputs", inputs, input_count)?,
            outputs: raw::many("outputs", outputs, output_count)?,
        })
    }

    pub fn all(self) -> impl Iterator<Item = (Operand, &'a clops_tensor)> + Clone {
        let inputs =
            self.inputs.iter().enumerate().map(|(it, tensor)| (Operand::Input(it), tensor));
        inputs.chain(
            self.outputs.iter().enumerate().map(|(it, tensor)| (Operand::NthOutput(it), tensor)),
        )
    }

    /// Adds the descriptor of each to `infos`, which has room.
    pub unsafe fn describe(self, infos: &mut impl Extend<TensorInfo>) -> Result {
        for (operand, tensor) in self.all() {
            infos.extend([tensor.info().map_err(|failure| match failure {
                Failure::Invalid(cause) => Failure::Descriptor(operand, cause),
                other => other,
            })?]);
        }
        Ok(())
    }

    /// Fails if an output `overlaps` anything before it. Both are given by their numbers.
    pub fn check_apart(self, overlaps: impl Fn(usize, usize) -> bool) -> Result {
        for (output, (written, _)) in self.all().enumerate().skip(self.inputs.len()) {
            if let Some((_, (other, _))) =
                self.all().enumerate().take(output).find(|it| overlaps(it.0, output))
            {
                return Err(Failure::Overlap(written, other));
            }
        }
        Ok(())
    }

    pub fn get(self, number: usize) -> &'a clops_tensor {
        self.inputs.get(number).unwrap_or_else(|| &self.outputs[number - self.inputs.len()])
    }

    /// Makes views on the host. Each of `infos` then starts at its lowest element, so that two parts of
    /// one buffer have a slice each.
    pub unsafe fn lend<'b>(
        self,
        infos: &'b mut [TensorInfo],
        scratch: Range<*const usize>,
        inputs: &mut impl Extend<View<'b>>,
        outputs: &mut impl Extend<ViewMut<'b>>,
    ) -> Result {
        let overlap = |a: Range<usize>, b: Range<usize>| a.start.max(b.start) < a.end.min(b.end);
        for ((operand, tensor), info) in self.all().zip(&*infos) {
            tensor.check_host_memory(operand, info)?;
            if overlap(addresses(tensor, info), scratch.start.addr()..scratch.end.addr()) {
                return Err(Failure::Memory(operand, "it overlaps the scratch memory"));
            }
        }
        self.check_apart(|a, b| {
            overlap(addresses(self.get(a), &infos[a]), addresses(self.get(b), &infos[b]))
        })?;
        for ((operand, tensor), info) in self.all().zip(infos) {
            let span = addresses(tensor, info);
            let start = tensor.data.cast::<u8>().with_addr(span.start);
            *info = plan::tight(info, info.strides())?;
            match operand {
                Operand::Input(_) => {
                    inputs.extend([View::from_bytes(info, raw::many("data", start, span.len())?)])
                }
                _ => outputs
                    .extend([ViewMut::from_bytes(info, raw::many_mut("data", start, span.len())?)]),
            }
        }
        Ok(())
    }
}

/// From the lowest element to the end of the highest.
fn addresses(tensor: &clops_tensor, info: &TensorInfo) -> Range<usize> {
    let (span, data) = (plan::span(info), tensor.data.addr());
    data.wrapping_add(span.start)..data.wrapping_add(span.end)
}
