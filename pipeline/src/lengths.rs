//! Works out which axes shrink when a run's inputs are shorter on their outermost axis.
//!
//! An axis follows an input for as long as steps carry it along whole and in order. Inputs whose
//! axes meet must shrink alike. A step that does anything else with such an axis fixes its length.

use crate::error::{Error, Result};
use crate::graph::{Follows, Kind, MAX_RANK, Node, shrunk};
use crate::operator::Op;
use alloc::vec::Vec;
use clops_core::plan::{self, Fusion};
use clops_core::{Operand, Operator, TensorInfo};

/// What a run may give for the outermost extent of each input.
#[derive(Default)]
pub(crate) struct Lengths {
    /// An earlier input that it must equal, or itself.
    leaders: Vec<usize>,
    /// For a leader, a step that needs the configured extent.
    fixed_by: Vec<Option<usize>>,
}

impl Lengths {
    /// Fills in what each node that `is_used` follows.
    pub fn of(nodes: &mut [Node], inputs: usize, is_used: impl Fn(usize) -> bool) -> Self {
        let mut lengths =
            Self { leaders: (0..inputs).collect(), fixed_by: alloc::vec![None; inputs] };
        for number in (0..nodes.len()).filter(|&number| is_used(number)) {
            nodes[number].follows = lengths.follow(nodes, &nodes[number]);
            let Node { follows, is_rigid, step, .. } = nodes[number];
            follows
                .into_iter()
                .flatten()
                .filter(|_| is_rigid)
                .for_each(|input| lengths.fix(input as usize, step));
        }
        (0..inputs).for_each(|input| lengths.leaders[input] = lengths.leader(input));
        // Runs then need not look at the lengths that turned out to be fixed.
        for input in nodes.iter_mut().flat_map(|node| &mut node.follows) {
            input.take_if(|input| lengths.fixed_by[lengths.leaders[*input as usize]].is_some());
        }
        lengths
    }

    fn fix(&mut self, input: usize, step: usize) {
        let leader = self.leader(input);
        self.fixed_by[leader] = Some(step);
    }

    fn leader(&self, mut input: usize) -> usize {
        while self.leaders[input] != input {
            input = self.leaders[input];
        }
        input
    }

    fn tie(&mut self, a: usize, b: usize) {
        let (a, b) = (self.leader(a), self.leader(b));
        self.leaders[a.max(b)] = a.min(b);
    }

    fn follow(&mut self, nodes: &[Node], node: &Node) -> Follows {
        let mut follows = Follows::default();
        if let Kind::Input(input) = node.kind {
            follows[0] = (node.info.rank() > 0).then_some(input as u32);
        }
        // The leaders that reach this node, each with its extent.
        let mut reaching = Vec::new();
        for source in node.inputs.iter().map(|&input| &nodes[input]) {
            for (&extent, input) in source.info.shape().iter().zip(source.follows) {
                reaching.extend(input.map(|input| (extent, self.leader(input as usize))));
            }
        }
        reaching.sort_unstable();
        reaching.dedup();
        reaching.retain(|&(extent, leader)| extent > 0 && self.fixed_by[leader].is_none());
        for alike in reaching.chunk_by(|a, b| a.0 == b.0) {
            let (extent, mut leaders) =
                (alike[0].0, alike.iter().map(|pair| pair.1).collect::<Vec<_>>());
            // Trying each of many inputs alone would take quadratic time.
            if leaders.len() <= 4 {
                leaders.retain(|&leader| !self.carry(nodes, node, &[leader], extent, &mut follows));
            }
            if leaders.len() > 1 && self.carry(nodes, node, &leaders, extent, &mut follows) {
                leaders.iter().for_each(|&leader| self.tie(leaders[0], leader));
            } else {
                leaders.into_iter().for_each(|leader| self.fix(leader, node.step));
            }
        }
        follows
    }

    /// Whether `node` lets these leaders shrink together. If so, marks the axes that follow them.
    fn carry(
        &mut self,
        nodes: &[Node],
        node: &Node,
        leaders: &[usize],
        extent: usize,
        follows: &mut Follows,
    ) -> bool {
        let mut current: Vec<_> = leaders.iter().map(|&leader| self.leader(leader)).collect();
        current.sort_unstable();
        let shrinks = |input: usize| current.binary_search(&self.leader(input)).is_ok();
        let first = &nodes[node.inputs[0]];
        let mut shrinking = (0..MAX_RANK)
            .filter(|&axis| first.follows[axis].is_some_and(|it| shrinks(it as usize)));
        let axes = match &node.kind {
            Kind::Operator(op, output) => match op.fusion() {
                // A fused view keeps its configured start and step, whatever the length.
                Fusion::View { axes, .. }
                    if shrinking.any(|axis| (axes[axis].start, axes[axis].step) != (0, 1)) =>
                {
                    None
                }
                _ => {
                    let mut trials = [0, 1.min(extent - 1), extent - 1].into_iter().map(|len| {
                        let sources = node.inputs.iter().map(|&input| &nodes[input]);
                        let inputs = sources.map(|it| {
                            shrunk(&it.info, &it.follows, |it| shrinks(it).then_some(len))
                        });
                        shrinking_axes(&**op, &inputs.collect::<Vec<_>>(), *output, [extent, len])
                    });
                    trials.next().flatten().filter(|&axes| trials.all(|other| other == Some(axes)))
                }
            },
            _ => shrinking.try_fold(0, |axes, axis| {
                Some(axes | 1 << kept_axis(first.info.shape(), axis, node.info.shape())?)
            }),
        };
        for axis in (0..MAX_RANK).filter(|axis| axes.unwrap_or(0) >> axis & 1 == 1) {
            // Extents of 1 broadcast, so each of two inputs may seem free to shrink alone.
            if let Some(other) = follows[axis].replace(leaders[0] as u32) {
                self.tie(other as usize, leaders[0]);
            }
        }
        axes.is_some()
    }

    /// Whether every run has the `configured` inputs' shapes.
    pub fn are_fixed(&self, configured: &[TensorInfo]) -> bool {
        configured
            .iter()
            .zip(&self.leaders)
            .all(|(it, &leader)| it.rank() == 0 || self.fixed_by[leader].is_some())
    }

    /// Checks a run's inputs.
    pub fn check(&self, configured: &[TensorInfo], found: &dyn plan::Infos) -> Result {
        plan::input_count(found.count(), configured.len())?;
        for (input, configured) in configured.iter().enumerate() {
            let (operand, shape) = (Operand::Input(input), found.info(input).shape());
            plan::check_fit(operand, found.info(input), configured)?;
            let leader = self.leaders[input];
            for (axis, (&extent, &configured)) in shape.iter().zip(configured.shape()).enumerate() {
                let expected = if axis == 0 { found.info(leader).shape()[0] } else { configured };
                if let Some(step) =
                    self.fixed_by[leader].filter(|_| axis == 0 && extent != configured)
                {
                    return Err(Error::FixedLength { input, configured, found: extent, step });
                }
                if extent != expected {
                    return Err(clops_core::Error::Extent {
                        operand,
                        axis,
                        expected,
                        found: extent,
                    }
                    .into());
                }
            }
        }
        Ok(())
    }
}

/// Where a reshape puts an axis that it neither splits nor merges.
fn kept_axis(from: &[usize], axis: usize, to: &[usize]) -> Option<usize> {
    let before = |shape: &[usize], axis| shape[..axis].iter().product::<usize>();
    (0..to.len()).find(|&place| to[place] == from[axis] && before(to, place) == before(from, axis))
}

/// The axes of an output, as bits, that go from `extent` to `len` when the inputs are these. No other may change.
fn shrinking_axes(
    op: &dyn Op,
    inputs: &[TensorInfo],
    output: usize,
    [extent, len]: [usize; 2],
) -> Option<u32> {
    let shape = op.shape(&inputs, output).ok()?;
    let extents = op.outputs()[output].shape().iter().zip(&shape).enumerate();
    let mut changed = extents.filter(|(_, (full, found))| full != found);
    changed.try_fold(0, |axes, (axis, both)| (both == (&extent, &len)).then_some(axes | 1 << axis))
}
