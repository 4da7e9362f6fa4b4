//! Runs a pipeline's steps one by one, by their plain definitions.

use crate::error::{Error, Result, zeros};
use crate::graph::{Kind, readers, used};
use crate::operator::AnySelector;
use crate::pipeline::Pipeline;
use alloc::vec::Vec;
use clops_core::plan::dense;
use clops_core::{Operator, Outcome, Reverse, Storage, TensorInfo, View, ViewMut};

impl Pipeline {
    /// Like [`OnCpu::run`](crate::OnCpu::run), but each step runs alone, by its operator's plain
    /// definition. It is slow and it allocates, and every backend must give its bytes.
    pub fn run_reference<S: Storage>(
        &self,
        inputs: &[View],
        outputs: &mut [ViewMut<S>],
    ) -> Result<Outcome> {
        self.run_reference_watching(inputs, outputs, |_, _| {})
    }

    /// The same, which shows `watch` each dense value.
    #[doc(hidden)]
    pub fn run_reference_watching<S: Storage>(
        &self,
        inputs: &[View],
        outputs: &mut [ViewMut<S>],
        mut watch: impl FnMut(&TensorInfo, &[u8]),
    ) -> Result<Outcome> {
        let plan = &self.0;
        plan.check_views(inputs, outputs)?;
        let is_used =
            used(&plan.nodes, &plan.output_nodes, &readers(&plan.nodes, &plan.output_nodes));
        let (mut values, mut outcome) = (Vec::<(TensorInfo, Vec<u8>)>::new(), Outcome::default());
        // A step whose elements are all cropped away is dropped too, and counts nothing.
        let mut counts = alloc::vec![false; plan.nodes.len()];
        plan.passes.iter().for_each(|pass| counts[pass.writes[0].node] = true);
        for ((node, is_used), counts) in plan.nodes.iter().zip(is_used).zip(counts) {
            let info = node.at_run_lengths(&inputs);
            let info = dense(&info, info.shape())?;
            let mut bytes = zeros(if is_used { info.buffer_bytes() } else { 0 })?;
            let sources = node
                .inputs
                .iter()
                .map(|&input| View::from_bytes(&values[input].0, &values[input].1));
            match &node.kind {
                _ if !is_used => {}
                &Kind::Input(input) => copy(inputs[input], ViewMut::from_bytes(&info, &mut bytes))?,
                Kind::Constant(constant) => bytes.copy_from_slice(constant),
                Kind::Reshape => bytes.copy_from_slice(&values[node.inputs[0]].1),
                Kind::Selected(op, output) => {
                    let sources: Vec<_> = sources.collect();
                    bytes = selected(&**op, &sources)
                        .map_err(|it| match it {
                            Error::Invalid(cause) => node.blame(cause),
                            other => other,
                        })?
                        .swap_remove(*output);
                }
                Kind::Operator(op) => {
                    let ran = op.by_reference(
                        &sources.collect::<Vec<_>>(),
                        ViewMut::from_bytes(&info, &mut bytes),
                    );
                    outcome.skipped +=
                        usize::from(counts) * ran.map_err(|cause| node.blame(cause))?.skipped;
                }
            }
            watch(&info, &bytes);
            values.push((info, bytes));
        }
        for (output, &node) in outputs.iter_mut().zip(&plan.output_nodes) {
            copy(View::from_bytes(&values[node].0, &values[node].1), output.reborrow())?;
        }
        Ok(outcome)
    }
}

/// The bytes of each output.
fn selected(op: &dyn AnySelector, inputs: &[View]) -> Result<Vec<Vec<u8>>> {
    let infos = op.infer(&inputs)?;
    let mut all =
        infos.iter().map(|info| zeros(info.buffer_bytes())).collect::<Result<Vec<_>>>()?;
    let views = infos.iter().zip(&mut all).map(|(info, bytes)| ViewMut::from_bytes(info, bytes));
    op.by_reference(inputs, &mut views.collect::<Vec<_>>())?;
    Ok(all)
}

fn copy(from: View, to: ViewMut) -> Result {
    Reverse::new(from.info(), &[])?.run_reference(&[from], to)?;
    Ok(())
}
