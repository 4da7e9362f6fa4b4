//! Computes only the listed rows of a value, by moving the list ahead of each step that treats its rows alone.

use super::mosaic::{Mosaic, Part, by_rows};
use super::operators::Pick;
use super::rows::inputs_rows;
use super::sources::{self, MOST_DEPTH};
use crate::graph::{Kind, Node};
use crate::{Builder, Value};
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use clops_core::plan::{Fusion, dense};
use clops_core::rule::refit;
use clops_core::{Broadcast, Elementwise, Function, MatMul, Transpose};

/// Beyond so many steps, the rest is computed whole.
const MOST_STEPS: usize = 256;

/// The rows of a node on some axes, which the list counts from `first`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rows {
    pub node: usize,
    pub axes: Vec<usize>,
    pub first: usize,
}

pub struct Picker<'a> {
    pub steps: &'a mut Builder,
    /// For each node, whether some step needs all of it.
    is_whole: &'a dyn Fn(usize) -> bool,
    /// i32 `[capacity, 1]`. The row of a number that names none holds anything.
    list: Value,
    capacity: usize,
    /// What a screen read to make the list, if one did.
    pub screened: Mosaic,
    known: BTreeMap<Rows, Value>,
    depth: usize,
    /// The elements of the values that are no longer computed whole.
    pub spared: usize,
}

impl<'a> Picker<'a> {
    pub fn new(steps: &'a mut Builder, is_whole: &'a dyn Fn(usize) -> bool, list: Value) -> Self {
        let capacity = steps.nodes[list.node].info.len();
        let (screened, known) = Default::default();
        Self { steps, is_whole, list, capacity, screened, known, depth: 0, spared: 0 }
    }

    /// The listed rows, on the first of their axes. The others have extent 1.
    pub fn pick(&mut self, rows: Rows) -> Option<Value> {
        if let Some(&known) = self.known.get(&rows) {
            return Some(known);
        }
        // No mosaic describes an empty value, such as the inside of a border may be.
        let node = Some(&self.steps.nodes[rows.node]).filter(|it| !it.info.is_empty())?;
        let (mut shape, len) = (node.info.shape().to_vec(), node.info.len());
        let tables = [
            sources::of_elements(&self.steps.nodes, rows.node),
            [Part::all_of(rows.node, &shape, 0)].into(),
        ];
        let table =
            tables.into_iter().find_map(|parts| by_rows(parts, &shape, &rows.axes, true))?;
        rows.axes.iter().for_each(|&axis| shape[axis] = 1);
        shape[rows.axes[0]] = self.capacity;

        // Elements are fetched in the order in which they lie, and transposed once they are few.
        let is_better_later = node.operator::<Transpose>().is_some()
            || table.iter().any(|it| self.is_spared(it.source));
        let may_go_on =
            self.is_spared(rows.node) && self.depth < MOST_DEPTH && self.known.len() < MOST_STEPS;
        self.depth += 1;
        let later =
            (is_better_later && may_go_on).then(|| self.after_its_inputs(&rows, &shape)).flatten();
        self.depth -= 1;
        if later.is_some()
            || table.iter().all(|part| part.source != rows.node) && self.is_spared(rows.node)
        {
            self.spared = self.spared.saturating_add(len);
        }
        let picked = later.or_else(|| self.fetch(&rows, table, &shape))?;
        self.known.insert(rows, picked);
        Some(picked)
    }

    fn is_spared(&self, node: usize) -> bool {
        self.steps.nodes[node].is_computed() && !(self.is_whole)(node)
    }

    fn fetch(&mut self, rows: &Rows, table: Mosaic, shape: &[usize]) -> Option<Value> {
        let (axis, mut stored) = (rows.axes[0], shape.to_vec());
        let is_outermost = shape[..axis].iter().all(|&extent| extent == 1);
        if !is_outermost {
            stored[..=axis].rotate_right(1);
        }
        let output = (
            dense(&self.steps.nodes[rows.node].info, &stored).ok()?,
            if is_outermost { axis } else { 0 },
        );
        let (pick, inputs) =
            Pick::new(&self.steps.nodes, table, (self.list.node, rows.first), output)?;
        let inputs: Vec<_> = inputs.into_iter().map(|node| self.steps.value(node)).collect();
        let picked = self.steps.apply("pick", &inputs, |_| Ok(pick)).ok()?;
        let mut order: Vec<_> = (0..shape.len() as i32).collect();
        order[..=axis].rotate_left(1);
        if is_outermost { Some(picked) } else { self.steps.transpose(picked, &order).ok() }
    }

    /// The same step, on the listed rows of its inputs.
    fn after_its_inputs(&mut self, rows: &Rows, shape: &[usize]) -> Option<Value> {
        let node = &self.steps.nodes[rows.node];
        let (whole, sources, name) = (node.info.shape().to_vec(), node.inputs.clone(), node.name);
        let (fusion, is_broadcast) = (node.fusion(), node.operator::<Broadcast>().is_some());
        if let Some(Fusion::Joined { axis, is_new: false }) = fusion
            && axis == rows.axes[0]
        {
            return self.in_each_input(rows, shape.len());
        }
        // A product's other side repeats along some axes and not others, which no broadcast describes.
        if rows.axes.len() > 1 && node.operator::<MatMul>().is_some() {
            return None;
        }
        let (along, mut inputs) = (inputs_rows(&self.steps.nodes, node, &rows.axes)?, Vec::new());
        if node.operator().map(Elementwise::function) == Some(Function::Where)
            && self.steps.nodes[sources[1]].info.shape() == whole
            && rows.first == 0
            && self.is_what_was_screened(sources[0], &along[0]) == Some(true)
        {
            return self.pick(Rows { node: sources[1], ..rows.clone() });
        }
        for (source, along) in sources.into_iter().zip(along) {
            let (value, first) = (self.steps.value(source), rows.first);
            inputs.push(match along.iter().copied().collect() {
                Some(axes) => self.pick(Rows { node: source, axes, first })?,
                None if along.iter().all(Option::is_none) => value,
                None => {
                    let spread = (0..whole.len())
                        .map(|it| if rows.axes.contains(&it) { whole[it] } else { 1 });
                    let spread = self.steps.broadcast(value, &spread.collect::<Vec<_>>()).ok()?;
                    self.pick(Rows { node: spread.node, ..rows.clone() })?
                }
            });
        }
        let picked = match (fusion, name) {
            (None, _) => self.steps.reshape(inputs[0], shape).ok()?,
            (_, None) => inputs[0],
            (Some(Fusion::Joined { axis, is_new: false }), _) => {
                self.steps.concat(&inputs, axis as i32).ok()?
            }
            (Some(Fusion::Joined { axis, .. }), _) => {
                self.steps.stack(&inputs, axis as i32).ok()?
            }
            _ if is_broadcast => self.steps.broadcast(inputs[0], shape).ok()?,
            _ => self.steps.refitted(rows.node, &inputs)?[0],
        };
        (self.steps.info(picked).ok()?.shape() == shape).then_some(picked)
    }

    /// Whether a `condition`, which has its rows `along` some axes, is true in just the listed ones.
    fn is_what_was_screened(&self, condition: usize, along: &[Option<usize>]) -> Option<bool> {
        let (nodes, axes) = (&self.steps.nodes, along.iter().copied().collect::<Option<Vec<_>>>()?);
        let info = &nodes[condition].info;
        let own = by_rows(sources::of_condition(nodes, condition)?, info.shape(), &axes, false)?;
        let tests =
            |parts: &Mosaic| parts.iter().map(Part::test_of_rows).collect::<Option<Vec<_>>>();
        let rows: usize = axes.iter().map(|&axis| info.shape()[axis]).product();
        Some(info.len() == rows && tests(&own)? == tests(&self.screened)?)
    }

    /// For a join of rows: each input makes all the listed ones, and the right one is chosen.
    fn in_each_input(&mut self, rows: &Rows, rank: usize) -> Option<Value> {
        let (list, mut first, mut chosen) =
            (self.list_along(rows.axes[0], rank)?, rows.first, None);
        for node in self.steps.nodes[rows.node].inputs.clone() {
            let extents: Vec<_> =
                rows.axes.iter().map(|&it| self.steps.nodes[node].info.shape()[it]).collect();
            let own =
                (extents[0] > 1).then(|| self.pick(Rows { node, first, ..rows.clone() }))??;
            let start = self.steps.constant(&[], &[first as i32]).ok()?;
            let is_earlier = self.steps.call(Function::Less, &[list, start]).ok()?;
            let choose = |earlier| self.steps.call(Function::Where, &[is_earlier, earlier, own]);
            chosen = Some(chosen.map_or(Ok(own), choose).ok()?);
            first += extents.iter().product::<usize>();
        }
        chosen
    }

    /// The list, on one `axis` of so many.
    pub fn list_along(&mut self, axis: usize, rank: usize) -> Option<Value> {
        let shape: Vec<_> =
            (0..rank).map(|it| if it == axis { self.capacity } else { 1 }).collect();
        self.steps.reshape(self.list, &shape).ok()
    }
}

impl Builder {
    /// Adds the operator of a node again, for inputs of other extents.
    pub(super) fn refitted(&mut self, node: usize, inputs: &[Value]) -> Option<Vec<Value>> {
        let Node { kind: Kind::Operator(op, _), name: Some(name), .. } = &self.nodes[node] else {
            return None;
        };
        let mut op = op.boxed();
        self.add_any(name, inputs, |infos| refit(&mut *op, infos).map(|()| op.into())).ok()
    }
}
