//! Runs a pipeline's steps one by one, by their plain definitions.

use crate::error::{Result, copied, zeros};
use crate::graph::{Kind, used};
use crate::pipeline::Pipeline;
use alloc::collections::BTreeSet;
use alloc::vec::Vec;
use clops_core::plan::dense;
use clops_core::run::untyped;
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
        let schedule = &self.0;
        if let Some(op) = self.lone() {
            return Ok(op.run_reference(inputs, &mut untyped(outputs)?)?);
        }
        schedule.check_views(inputs, outputs)?;
        let is_used = used(&schedule.nodes, &schedule.output_nodes);
        let infos = schedule.nodes.iter().map(|node| node.at_run_lengths(&inputs));
        let infos = infos.map(|info| dense(&info, info.shape())).collect::<Result<Vec<_>, _>>()?;
        let sizes = infos
            .iter()
            .zip(&is_used)
            .map(|(info, &is_used)| usize::from(is_used) * info.buffer_bytes());
        let mut values = sizes.map(zeros).collect::<Result<Vec<Vec<u8>>>>()?;
        // A step in place starts from what its output holds.
        for (output, &node) in outputs
            .iter()
            .zip(&schedule.output_nodes)
            .filter(|it| schedule.nodes[*it.1].is_in_place())
        {
            copy(output.as_view(), ViewMut::from_bytes(&infos[node], &mut values[node]))?;
        }
        // A step whose elements are all cropped away is dropped too, and counts nothing.
        let passes = &schedule.passes[schedule.passes_for(&inputs)];
        let counts: BTreeSet<_> = passes.iter().map(|pass| schedule.last_step(pass).step).collect();
        let mut outcome = Outcome::default();
        for (number, node) in schedule.nodes.iter().enumerate().filter(|it| is_used[it.0]) {
            let (earlier, rest) = values.split_at_mut(number);
            match &node.kind {
                &Kind::Input(input) => {
                    copy(inputs[input], ViewMut::from_bytes(&infos[number], &mut rest[0]))?
                }
                Kind::Constant(bytes) => rest[0] = copied(bytes)?,
                Kind::Reshape => rest[0] = copied(&earlier[node.inputs[0]])?,
                Kind::Operator(op, 0) => {
                    let sources: Vec<_> = node
                        .inputs
                        .iter()
                        .map(|&it| View::from_bytes(&infos[it], &earlier[it]))
                        .collect();
                    let targets = infos[node.siblings(number)].iter().zip(rest);
                    let mut targets: Vec<_> =
                        targets.map(|(info, bytes)| ViewMut::from_bytes(info, bytes)).collect();
                    let ran = op
                        .run_reference(&sources, &mut targets)
                        .map_err(|cause| node.blame(cause))?;
                    outcome.skipped += usize::from(counts.contains(&node.step)) * ran.skipped;
                }
                Kind::Operator(..) => {}
            }
            watch(&infos[number], &values[number]);
        }
        for (output, &node) in outputs.iter_mut().zip(&schedule.output_nodes) {
            copy(View::from_bytes(&infos[node], &values[node]), output.reborrow())?;
        }
        Ok(outcome)
    }
}

fn copy(from: View, to: ViewMut) -> Result {
    Reverse::new(from.info(), &[])?.run_reference(&[from], to)?;
    Ok(())
}
