//! Which steps treat each row alone.

use crate::graph::{Kind, Node};
use alloc::{vec, vec::Vec};
use clops_core::MatMul;
use clops_core::plan::{Fusion, Origin, Others};

/// For each axis of some rows, the axis of an input that it lies along, unless the input repeats there.
pub type Along = Vec<Option<usize>>;

/// Where each input of `node` has the rows that it has on `axes`, if each of those is made from one row of each input,
/// in a way that cannot fail.
pub fn inputs_rows(nodes: &[Node], node: &Node, axes: &[usize]) -> Option<Vec<Along>> {
    let shape_of = |input: usize| nodes[node.inputs[input]].info.shape();
    let (shape, all) = (node.info.shape(), 0..node.inputs.len());
    let in_one = |from: &dyn Fn(usize, usize) -> bool| {
        let find = |&axis| (0..shape_of(0).len()).find(|&own| from(own, axis)).map(Some);
        Some(vec![axes.iter().map(find).collect::<Option<_>>()?])
    };
    let op = match &node.kind {
        _ if node.info.is_empty() => return None,
        Kind::Operator(op, _) => op,
        Kind::Reshape => return Some(vec![before_reshape(shape_of(0), shape, axes)?]),
        _ => return None,
    };
    match op.fusion() {
        Fusion::Formula(formula) => {
            // Scales and tables stay whole, and scales that may change are checked in each run.
            let are_fixed = || node.inputs[1..].iter().all(|&it| nodes[it].constant().is_some());
            let is_alone = match formula.others {
                Others::Along(axis) => !axes.contains(&axis) && are_fixed(),
                _ => true,
            };
            let along = |input| {
                let (own, rank) = (shape_of(input), shape.len());
                let lies_along = |it, axis| formula.axis_of(input, own, it, rank) == Some(axis);
                axes.iter().map(|&axis| (0..own.len()).find(|&it| lies_along(it, axis))).collect()
            };
            is_alone.then(|| all.map(along).collect())
        }
        Fusion::View { axes: origins, .. } => in_one(&|own, axis| {
            origins[own] == Origin::new(0, 1, axis) && shape_of(0)[own] == shape[axis]
        }),
        Fusion::Joined { axis: joined, is_new } if !axes.contains(&joined) => {
            let own = axes.iter().map(|&axis| Some(axis - usize::from(is_new && axis > joined)));
            Some(vec![own.collect(); all.len()])
        }
        Fusion::Alone if let Some(product) = node.operator::<MatMul>() => Some(
            all.map(|input| axes.iter().map(|&axis| product.axis_in(input, axis)).collect())
                .collect(),
        ),
        Fusion::Alone if all.len() == 1 => in_one(&|own, axis| op.kept_axis(own) == Some(axis)),
        _ => None,
    }
}

/// The least runs of axes that have as many elements before a reshape as after it. Extents of 1 are in none.
pub fn groups(from: &[usize], to: &[usize]) -> Vec<[Vec<usize>; 2]> {
    let shapes = [from, to];
    let mut axes = shapes.map(|shape| (0..shape.len()).filter(move |&axis| shape[axis] > 1));
    let (mut groups, mut group, mut sizes) = (Vec::new(), [Vec::new(), Vec::new()], [1, 1]);
    while let side = usize::from(sizes[1] < sizes[0])
        && let Some(axis) = axes[side].next()
    {
        group[side].push(axis);
        sizes[side] *= shapes[side][axis];
        if sizes[0] == sizes[1] {
            groups.push(core::mem::take(&mut group));
        }
    }
    groups
}

/// The axes of `from` that a reshape makes `axes` of, if it mixes them with no others.
fn before_reshape(from: &[usize], to: &[usize], mut axes: &[usize]) -> Option<Along> {
    let (groups, mut before) = (groups(from, to), Vec::new());
    while !axes.is_empty() {
        let [own, made] = groups.iter().find(|[_, made]| axes.starts_with(made))?;
        before.extend(own.iter().copied().map(Some));
        axes = &axes[made.len()..];
    }
    Some(before)
}
