//! Has a resize store only what an argmax or a threshold makes of it.

use super::rewrite::rewrite;
use crate::Builder;
use crate::graph::{Node, used};
use alloc::{vec, vec::Vec};
use clops_core::{Elementwise, Operator, Resize, View};

/// Returns what stands for the `outputs`.
pub fn fuse(steps: &mut Builder, outputs: &[usize]) -> Vec<usize> {
    let mut readers = vec![0; steps.nodes.len()];
    let in_use = steps.nodes.iter().zip(used(&steps.nodes, outputs)).filter(|it| it.1);
    in_use.flat_map(|(node, _)| &node.inputs).chain(outputs).for_each(|&it| readers[it] += 1);
    let now = rewrite(steps, outputs, |steps, number, now| {
        let node = &steps.nodes[number];
        let mut alone = node.inputs.iter().enumerate().filter(|&(_, &input)| readers[input] == 1);
        let (resized, (name, op)) =
            alone.find_map(|(place, &input)| Some((input, ended(&steps.nodes, node, place)?)))?;
        let (source, follows) = (steps.value(now[steps.nodes[resized].inputs[0]]), node.follows);
        let fused = steps.apply(name, &[source], |_| Ok(op)).ok()?.node;
        steps.nodes[fused].follows = follows;
        Some(vec![fused])
    });
    outputs.iter().map(|&output| now[output]).collect()
}

/// One operator for `node` and for the resize that is its input in `place`.
fn ended(nodes: &[Node], node: &Node, place: usize) -> Option<(&'static str, Resize)> {
    let resize = nodes[node.inputs[place]].operator::<Resize>()?;
    if let Some(argmax) = node.operator() {
        return Some(("resize, argmax", resize.with_argmax(argmax)?));
    }
    let function =
        node.operator().map(Elementwise::function).filter(|it| it.verdicts().is_some())?;
    let number = Some(&nodes[node.inputs[1 - place]]).filter(|it| it.info.len() == 1)?;
    let op = resize.with_comparison(
        function,
        View::from_bytes(&number.info, number.constant()?),
        place == 1,
    )?;
    (op.output().shape() == node.info.shape()).then_some(("resize, threshold", op))
}
