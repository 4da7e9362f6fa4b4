use crate::error::{Error, Result};
use crate::fuse::{Group, groups};
use crate::graph::{Kind, Node, Value, readers, used};
use crate::layout::{ALIGNMENT, Arena};
use crate::lengths::Lengths;
use crate::pass::{Pass, Place, Slot};
use alloc::sync::Arc;
use alloc::vec::Vec;
use clops_core::TensorInfo;
use clops_core::plan::{self, Infos, dense};
use core::fmt;

/// Steps that were validated and fused. It prints its passes and the memory that it needs.
///
/// Its results are the bytes of its steps run one by one. Clones share everything.
#[derive(Clone)]
pub struct Pipeline(pub(crate) Arc<Plan>);

pub(crate) struct Plan {
    builder: usize,
    pub nodes: Vec<Node>,
    pub output_nodes: Vec<usize>,
    pub passes: Vec<Pass>,
    /// Those that passes read as tensors.
    pub constants: Vec<u8>,
    inputs: Vec<TensorInfo>,
    outputs: Vec<TensorInfo>,
    lengths: Lengths,
    temporary_bytes: usize,
}

impl Pipeline {
    /// `outputs` are computed nodes, and all differ.
    pub(crate) fn new(
        builder: usize,
        mut nodes: Vec<Node>,
        inputs: Vec<TensorInfo>,
        outputs: Vec<usize>,
        may_shrink: bool,
    ) -> Result<Self> {
        let readers = readers(&nodes, &outputs);
        let mut places = alloc::vec![None; nodes.len()];
        outputs
            .iter()
            .enumerate()
            .for_each(|(output, &node)| places[node] = Some(Place::Output(output)));
        let is_used = used(&nodes, &outputs, &readers);
        let lengths = match may_shrink {
            true => Lengths::of(&mut nodes, inputs.len(), |node| is_used[node]),
            false => Lengths::fixed(inputs.len()),
        };
        let groups = groups(&nodes, &outputs, &readers);

        let mut last_read = alloc::vec![0; nodes.len()];
        for (number, group) in groups.iter().enumerate() {
            group.reads.iter().for_each(|read| last_read[read.stored] = number);
        }
        let (mut arena, mut constants, mut passes) = (Arena::default(), Vec::new(), Vec::new());
        for (number, Group { work, node, reads, members }) in groups.into_iter().enumerate() {
            let mut slot = |stored: usize, seen_as: usize| -> Result<Slot> {
                let place = match (places[stored].take(), &nodes[stored].kind) {
                    (Some(place), _) => place,
                    (_, &Kind::Input(input)) => Place::Input(input),
                    (_, Kind::Constant(bytes)) => {
                        let start = constants.len().next_multiple_of(ALIGNMENT);
                        let more = start - constants.len() + bytes.len();
                        constants.try_reserve(more).or(Err(Error::OutOfMemory { bytes: more }))?;
                        constants.resize(start, 0);
                        constants.extend_from_slice(bytes);
                        Place::Constant(start..constants.len())
                    }
                    _ => Place::Temporary(
                        arena
                            .take(nodes[stored].info.buffer_bytes())
                            .ok_or(clops_core::Error::SizeOverflow)?,
                    ),
                };
                places[stored] = Some(place.clone());
                Ok(Slot { place, node: seen_as })
            };
            let written = nodes[node].siblings(node);
            let writes = written.clone().map(|node| slot(node, node)).collect::<Result<_>>()?;
            let slots =
                reads.iter().map(|read| slot(read.stored, read.seen_as)).collect::<Result<_>>()?;
            // A selector writes all of its outputs, even those that nothing reads.
            let touched = reads.iter().map(|read| read.stored).chain(written.clone());
            for done in touched.filter(|&node| last_read[node] <= number) {
                if let Some(Place::Temporary(bytes)) = places[done].take()
                    && !bytes.is_empty()
                {
                    arena.give_back(bytes);
                }
            }
            let names = members
                .iter()
                .rev()
                .map(|&member| nodes[member].name)
                .filter(|name| !name.is_empty());
            passes.push(Pass {
                work,
                reads: slots,
                writes,
                outputs: nodes[written].iter().map(|node| node.info.clone()).collect(),
                names: names.collect(),
            });
        }
        Ok(Self(Arc::new(Plan {
            outputs: outputs.iter().map(|&node| nodes[node].info.clone()).collect(),
            output_nodes: outputs,
            temporary_bytes: arena.peak,
            builder,
            nodes,
            passes,
            constants,
            inputs,
            lengths,
        })))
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
        self.0.lengths.check(self.inputs(), &inputs)?;
        let infos =
            self.0.output_nodes.iter().map(|&node| self.0.nodes[node].at_run_lengths(&inputs));
        infos.map(|info| Ok(dense(&info, info.shape())?)).collect()
    }

    /// The passes, in the order that they run.
    pub fn passes(&self) -> &[Pass] {
        &self.0.passes
    }

    /// The size of the buffer that holds all results between passes.
    pub fn temporary_bytes(&self) -> usize {
        self.0.temporary_bytes
    }
}

impl Plan {
    /// Whether a run may use these descriptors.
    pub fn check(&self, inputs: &dyn Infos, outputs: &dyn Infos) -> Result {
        self.lengths.check(&self.inputs, inputs)?;
        if outputs.count() != self.outputs.len() {
            let (expected, found) = (self.outputs.len(), outputs.count());
            return Err(clops_core::Error::OutputCount { expected, found }.into());
        }
        for (output, node) in self.output_nodes.iter().map(|&node| &self.nodes[node]).enumerate() {
            let expected = node.at_run_lengths(inputs);
            plan::check_output(outputs.info(output), &expected)
                .map_err(|cause| Error::Output { output, cause })?;
        }
        Ok(())
    }

    /// The number of the pass that stores `value`.
    pub fn pass_of(&self, value: Value) -> Result<usize> {
        if value.builder != self.builder {
            return Err(Error::ForeignValue);
        }
        self.passes
            .iter()
            .position(|pass| pass.writes[0].node == value.node)
            .ok_or(Error::NotPrepared)
    }

    /// The most tensors that one pass reads.
    pub fn most_reads(&self) -> usize {
        self.passes.iter().map(|pass| pass.reads.len()).max().unwrap_or(0)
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
        f.debug_struct("Pipeline")
            .field("inputs", &self.inputs())
            .field("passes", &self.passes())
            .finish()
    }
}
