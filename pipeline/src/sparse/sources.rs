//! Follows a value back to the tensors that its elements come from, or that show whether it can pass a threshold.

use super::bounds::{TRUE, least_input, rank_of, ranks};
use super::mosaic::{MOST_PARTS, Mosaic, Part, Span, count, reshaped};
use crate::graph::{Kind, Node};
use alloc::collections::BTreeMap;
use alloc::{vec, vec::Vec};
use clops_core::plan::{Action, Conversion, Fusion, Origin};
use clops_core::{Aggregate, DType, Elementwise, Function, Reduce};

/// These keep building quick, and its stack short. Beyond them, a value is its own source.
const MOST_VISITS: usize = 512;
pub const MOST_DEPTH: usize = 48;

/// Where the elements of `node` lie. They may be widened to f32 on their way.
pub fn of_elements(nodes: &[Node], node: usize) -> Mosaic {
    Tracer::new(nodes).trace(node, None)
}

/// For each element of `node`, others of which one must reach its part's `least` if the element is to reach this `least`.
pub fn of_threshold(nodes: &[Node], node: usize, least: i64) -> Mosaic {
    Tracer::new(nodes).trace(node, Some(least))
}

/// The same for a bool, if it is sure to be true where its part reaches that. Only bytes are, as a screen may pass a NaN.
pub fn of_condition(nodes: &[Node], node: usize) -> Option<Mosaic> {
    let mut tracer = Tracer::new(nodes);
    let parts = tracer.trace(node, Some(TRUE));
    let are_bytes = parts.iter().all(|part| nodes[part.source].info.dtype().size() == 1);
    (tracer.is_enough && are_bytes).then_some(parts)
}

struct Tracer<'a> {
    nodes: &'a [Node],
    known: BTreeMap<(usize, Option<i64>), Mosaic>,
    depth: usize,
    /// Whether all that was found to be needed for a threshold is also enough.
    is_enough: bool,
}

impl<'a> Tracer<'a> {
    fn new(nodes: &'a [Node]) -> Self {
        Self { nodes, known: BTreeMap::new(), depth: 0, is_enough: true }
    }

    fn trace(&mut self, node: usize, least: Option<i64>) -> Mosaic {
        if let Some(known) = self.known.get(&(node, least)) {
            return known.clone();
        }
        let (own, is_allowed) =
            (&self.nodes[node], self.depth < MOST_DEPTH && self.known.len() < MOST_VISITS);
        self.depth += 1;
        let parts = is_allowed.then(|| self.through(own, least)).flatten();
        self.depth -= 1;
        let itself = || vec![Part::all_of(node, own.info.shape(), least.unwrap_or(0))];
        let parts = parts.filter(|parts| parts.len() <= MOST_PARTS).unwrap_or_else(itself);
        self.known.insert((node, least), parts.clone());
        parts
    }

    fn through(&mut self, node: &Node, least: Option<i64>) -> Option<Mosaic> {
        let (nodes, shape) = (self.nodes, node.info.shape());
        if node.inputs.len() > MOST_PARTS || node.inputs.iter().any(|&it| nodes[it].info.is_empty())
        {
            return None;
        }
        let &first = node.inputs.first()?;
        if let Kind::Reshape = node.kind {
            return reshaped(self.trace(first, least), nodes[first].info.shape(), shape);
        }
        match (node.fusion()?, least) {
            (Fusion::View { axes, .. }, _) => {
                let is_plain = |it: &Origin| {
                    it.inside.is_none() && (matches!(it.step, 0 | 1) || shape[it.axis] == 1)
                };
                let parts = axes.iter().all(is_plain).then(|| self.trace(first, least))?;
                Some(parts.iter().filter_map(|part| part.viewed(&axes, shape)).collect())
            }
            (Fusion::Joined { axis, is_new }, _) => {
                let (mut all, mut start) = (Vec::new(), 0);
                for &input in &node.inputs {
                    for mut part in self.trace(input, least) {
                        if is_new {
                            part.spans.insert(axis, Span::repeating(1));
                        }
                        part.spans[axis].first += start;
                        all.push(part);
                    }
                    start += if is_new { 1 } else { nodes[input].info.shape()[axis] };
                }
                Some(all)
            }
            (Fusion::Formula(formula), None) => {
                let [_, stage] = formula.stages[..] else { return None };
                let Action::Convert(conversion, DType::F32) = stage.action else { return None };
                let is_half = nodes[first].info.dtype() == DType::F16;
                let mut parts = (is_half || matches!(conversion, Conversion::Dequantize(_)))
                    .then(|| self.trace(first, None))?;
                parts.iter_mut().for_each(|part| part.widening = Some(conversion));
                Some(parts)
            }
            (Fusion::Formula(_), Some(least)) => {
                let found = least_input(nodes, node, least);
                self.is_enough &= found.is_some_and(|it| it.2);
                let needed =
                    found.map_or_else(|| self.needed(node, least), |it| vec![(it.0, it.1)]);
                let mosaics: Vec<_> = needed
                    .into_iter()
                    .map(|(input, least)| self.broadcast(node.inputs[input], least, shape))
                    .collect();
                mosaics
                    .into_iter()
                    .min_by_key(|parts| parts.iter().map(|part| self.bytes(part)).sum::<u64>())
            }
            (_, Some(_)) if node.operator::<Reduce>()?.aggregate() == Aggregate::Max => {
                let (Kind::Operator(op, _), mut parts) = (&node.kind, self.trace(first, least))
                else {
                    return None;
                };
                self.is_enough = false;
                for part in &mut parts {
                    let before =
                        core::mem::replace(&mut part.spans, vec![Span::repeating(1); shape.len()]);
                    for (axis, span) in before.into_iter().enumerate() {
                        match op.kept_axis(axis) {
                            Some(kept) => part.spans[kept] = span,
                            None => part.folded.push(span),
                        }
                    }
                }
                Some(parts)
            }
            _ => None,
        }
    }

    /// The inputs of a function that must each reach some rank, if its result is to reach `least`.
    fn needed(&mut self, node: &Node, least: i64) -> Vec<(usize, i64)> {
        let (nodes, dtype) = (self.nodes, node.info.dtype());
        let fails = |input: usize| {
            let bytes = nodes[node.inputs[input]].constant().filter(|_| ranks(dtype).is_some());
            bytes.is_some_and(|it| {
                it.chunks(dtype.size()).all(|it| rank_of(dtype, it).is_none_or(|rank| rank < least))
            })
        };
        let mut is_share = |input: usize| {
            let function = |part: &Part| nodes[part.source].operator().map(Elementwise::function);
            self.trace(node.inputs[input], None)
                .iter()
                .all(|it| function(it) == Some(Function::Sigmoid))
        };
        match node.operator().map(Elementwise::function) {
            Some(Function::Where) if fails(2) => vec![(0, TRUE), (1, least)],
            Some(Function::And) if dtype == DType::Bool && least >= TRUE => {
                vec![(0, TRUE), (1, TRUE)]
            }
            // A factor from 0 to 1 never raises a positive number.
            Some(Function::Mul) if dtype.is_float() && least > 0 => {
                (0..2).filter(|&input| is_share(1 - input)).map(|input| (input, least)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn broadcast(&mut self, node: usize, least: i64, shape: &[usize]) -> Mosaic {
        let own = self.nodes[node].info.shape();
        let axes = own.iter().zip(shape.len() - own.len()..);
        let origins: Vec<_> =
            axes.map(|(&extent, axis)| Origin::new(0, (extent > 1).into(), axis)).collect();
        self.trace(node, Some(least))
            .iter()
            .filter_map(|part| part.viewed(&origins, shape))
            .collect()
    }

    /// What it costs to read. A source that is computed must first be written.
    fn bytes(&self, part: &Part) -> u64 {
        let distinct = |span: &Span| {
            let moving: Vec<_> =
                span.digits.iter().copied().filter(|digit| digit.step > 0).collect();
            span.len.min(count(&moving)) as u64
        };
        let (source, spans) = (&self.nodes[part.source], part.spans.iter().chain(&part.folded));
        let size = source.info.dtype().size() as u64 * if source.is_computed() { 4 } else { 1 };
        spans.map(distinct).fold(size, u64::saturating_mul).min(1 << 56)
    }
}
