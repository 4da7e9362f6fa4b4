use crate::error::{Error, Result};
use crate::graph::{Node, Value, used};
use crate::layout::lay_out;
use crate::lengths::Lengths;
use crate::operator::{AnyOp, Op};
use crate::pass::Pass;
use crate::sparse::reorder;
use crate::{Builder, fuse};
use alloc::sync::Arc;
use alloc::{vec, vec::Vec};
use clops_core::plan::{self, Infos, dense};
use clops_core::{Mapping, Prepare, TensorInfo};
use core::fmt;
use core::ops::Range;

/// Steps that were validated and fused. It prints its passes and the memory that it needs.
///
/// Its results are the bytes of its steps run one by one. Clones share everything.
#[derive(Clone)]
pub struct Pipeline(pub(crate) Arc<Schedule>);

#[derive(Default)]
pub(crate) struct Schedule {
    builder: Option<usize>,
    pub nodes: Vec<Node>,
    /// So many of them are the steps as they were written, and the outputs' are among those.
    pub written: usize,
    pub output_nodes: Vec<usize>,
    pub passes: Vec<Pass>,
    /// Where the passes for shorter inputs start, if those need their own.
    when_shorter: Option<usize>,
    /// Those that passes read as tensors.
    pub constants: Vec<u8>,
    inputs: Vec<TensorInfo>,
    outputs: Vec<TensorInfo>,
    /// Nothing for a lone operator, which checks its own runs.
    lengths: Option<Lengths>,
    temporary_bytes: usize,
}

impl Builder {
    /// Drops the steps that `outputs` do not need, reorders and fuses the rest, and lays out their memory.
    pub fn finish(self, outputs: &[Value]) -> Result<Pipeline> {
        self.finish_with(outputs, false)
    }

    /// If it `leaves_room`, a run may write anything in the places of an output that a count says are unused.
    pub(crate) fn finish_with(mut self, outputs: &[Value], leaves_room: bool) -> Result<Pipeline> {
        let mut is_taken: Vec<_> = self.nodes.iter().map(|node| !node.is_computed()).collect();
        let outputs = outputs.iter().map(|&value| {
            let node = self.node(value)?;
            // Each output needs a step of its own to write it.
            if core::mem::replace(&mut is_taken[node], true) { self.copy(node) } else { Ok(node) }
        });
        let outputs = outputs.collect::<Result<_>>()?;
        if let Some((node, _)) =
            self.nodes.iter().zip(is_taken).find(|(node, is_taken)| !is_taken && node.is_in_place())
        {
            return Err(Error::InPlace { step: node.step, name: node.name.unwrap_or_default() });
        }
        Pipeline::new(self, outputs, leaves_room)
    }
}

impl Pipeline {
    /// Starts a pipeline with no steps.
    pub fn builder() -> Builder {
        Builder::new()
    }

    /// `outputs` are computed nodes, and all differ.
    fn new(mut steps: Builder, outputs: Vec<usize>, leaves_room: bool) -> Result<Self> {
        // A model may use no more of a value than its shape.
        let (written, nodes) = (steps.nodes.len(), &mut steps.nodes);
        let rigid = (0..written).filter(|&node| nodes[node].is_rigid);
        let is_used = used(nodes, &rigid.chain(outputs.iter().copied()).collect::<Vec<_>>());
        let lengths = Lengths::of(nodes, steps.inputs.len(), |node| is_used[node]);

        let reordered = reorder(&mut steps, &outputs, leaves_room);
        let may_shrink = reordered.needs_full_lengths && !lengths.are_fixed(&steps.inputs);
        let mut schedule = Schedule {
            outputs: outputs.iter().map(|&node| steps.nodes[node].info.clone()).collect(),
            builder: Some(steps.id),
            written,
            nodes: steps.nodes,
            inputs: steps.inputs,
            lengths: Some(lengths),
            ..Schedule::default()
        };
        schedule.add_passes(&reordered.outputs)?;
        if may_shrink {
            schedule.when_shorter = Some(schedule.passes.len());
            schedule.add_passes(&outputs)?;
        }
        Ok(Self(Arc::new(Schedule { output_nodes: outputs, ..schedule })))
    }

    /// An operator by itself. Its runs take whatever the operator's own do, and report its errors as they are.
    #[doc(hidden)]
    pub fn of(op: AnyOp) -> Self {
        let [inputs, outputs] = op.descriptors().map(<[_]>::to_vec);
        let passes = vec![Pass {
            op,
            reads: Vec::new(),
            writes: Vec::new(),
            names: Vec::new(),
            count: None,
        }];
        Self(Arc::new(Schedule { passes, inputs, outputs, ..Schedule::default() }))
    }

    /// The inputs' descriptors, in the order that runs take them.
    pub fn inputs(&self) -> &[TensorInfo] {
        &self.0.inputs
    }

    /// The outputs' dense descriptors, for inputs of their full lengths.
    pub fn outputs(&self) -> &[TensorInfo] {
        &self.0.outputs
    }

    /// The outputs' dense descriptors in a run on `inputs`, which may be shorter than configured.
    pub fn outputs_for(&self, inputs: &[impl AsRef<TensorInfo>]) -> Result<Vec<TensorInfo>> {
        let Some(lengths) = &self.0.lengths else { return Ok(self.outputs().to_vec()) };
        lengths.check(self.inputs(), &inputs)?;
        let infos =
            self.0.output_nodes.iter().map(|&node| self.0.nodes[node].at_run_lengths(&inputs));
        infos.map(|info| Ok(dense(&info, info.shape())?)).collect()
    }

    /// The passes, in the order that they run.
    pub fn passes(&self) -> &[Pass] {
        &self.0.passes[self.0.passes_for(&self.inputs())]
    }

    /// The operator, if this is [`Pipeline::of`] one.
    #[doc(hidden)]
    pub fn lone(&self) -> Option<&dyn Op> {
        self.0.lengths.is_none().then(|| &*self.0.passes[0].op)
    }

    /// The value of each `prepare` step.
    #[doc(hidden)]
    pub fn prepares(&self) -> impl Iterator<Item = Value> {
        let nodes = self.0.nodes[..self.0.written]
            .iter()
            .enumerate()
            .filter(|(_, it)| it.operator::<Prepare>().is_some());
        nodes.filter_map(|(node, _)| Some(Value { builder: self.0.builder?, node }))
    }

    /// The size of the buffer that holds all results between passes.
    pub fn temporary_bytes(&self) -> usize {
        self.0.temporary_bytes
    }
}

impl Schedule {
    fn add_passes(&mut self, outputs: &[usize]) -> Result {
        let mut passes = fuse::passes(&self.nodes, outputs);
        let bytes = lay_out(&mut passes, &self.nodes, outputs, &mut self.constants)?;
        self.temporary_bytes = self.temporary_bytes.max(bytes);
        self.passes.extend(passes);
        Ok(())
    }

    /// The passes of a run on these checked inputs.
    pub fn passes_for(&self, inputs: &dyn Infos) -> Range<usize> {
        let is_full =
            || self.inputs.iter().enumerate().all(|(at, it)| inputs.info(at).shape() == it.shape());
        match self.when_shorter {
            Some(first) if is_full() => 0..first,
            first => first.unwrap_or(0)..self.passes.len(),
        }
    }

    /// Whether a run of a pipeline that is not lone may use these descriptors.
    pub fn check(&self, inputs: &dyn Infos, outputs: &dyn Infos) -> Result {
        self.lengths.iter().try_for_each(|lengths| lengths.check(&self.inputs, inputs))?;
        plan::output_count(outputs.count(), self.outputs.len())?;
        for (output, node) in self.output_nodes.iter().map(|&node| &self.nodes[node]).enumerate() {
            plan::check_output(outputs.info(output), &node.at_run_lengths(inputs))
                .map_err(|cause| Error::Output { output, cause })?;
        }
        Ok(())
    }

    /// Lets `change` give a crop to each pass that follows that of `value`, and returns the new mapping.
    pub fn set_crop(
        &self,
        value: Value,
        mut change: impl FnMut(usize) -> plan::Result<Mapping>,
    ) -> Result<Mapping> {
        if Some(value.builder) != self.builder {
            return Err(Error::ForeignValue);
        }
        let mut mapping = Err(Error::NotPrepared);
        for (number, pass) in self.passes.iter().enumerate() {
            if self.last_step(pass).cropped_as == Some(value.node) {
                mapping = Ok(change(number)?);
            }
        }
        mapping
    }

    pub fn last_step(&self, pass: &Pass) -> &Node {
        &self.nodes[pass.writes[0].stored]
    }

    /// Room for the descriptors of any one pass's inputs and outputs.
    pub fn room_for_infos<T>(&self) -> Vec<T> {
        Vec::with_capacity(self.passes.iter().map(|pass| pass.slots().count()).max().unwrap_or(0))
    }
}

impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.passes().iter().try_for_each(|pass| writeln!(f, "{pass}"))?;
        write!(
            f,
            "{} bytes of temporaries, {} of constants",
            self.temporary_bytes(),
            self.0.constants.len()
        )
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(op) = self.lone() {
            return op.fmt(f);
        }
        f.debug_struct("Pipeline")
            .field("inputs", &self.inputs())
            .field("passes", &self.passes())
            .finish()
    }
}
