use crate::budget::Budget;
use crate::error::{Error, Result, copied, zeros};
use crate::graph::{Follows, Kind, Node, Value};
use crate::operator::AnyOp;
use crate::workers::run_once;
use alloc::sync::Arc;
use alloc::vec::Vec;
use clops_core::plan::{self, Formula, Fusion, Others, dense};
use clops_core::rule::{Run, check_run};
use clops_core::{
    DType, Element, Operand, Operator, Quant, Reverse, TableLookup, TensorInfo, View, ViewMut,
};
use core::fmt::{self, Debug};
use core::sync::atomic::{AtomicUsize, Ordering};

const MOST_STEPS: usize = 100_000;

/// A step on constants is folded unless it makes more bytes than this, and more than it reads.
const MOST_GROWTH: usize = 1 << 20;

/// Which steps a builder reorders. Tests compare them all.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[expect(missing_docs, reason = "only clops names it")]
pub enum Reordering {
    Never,
    #[default]
    WhereItPays,
    Always,
}

/// Collects the steps of a [`Pipeline`](crate::Pipeline), at most 100,000. Each is validated as it is added, and
/// one that is refused changes nothing.
pub struct Builder {
    pub(crate) id: usize,
    pub(crate) nodes: Vec<Node>,
    pub(crate) inputs: Vec<TensorInfo>,
    pub(crate) steps: usize,
    /// Only a model has one.
    pub(crate) budget: Option<Budget>,
    #[doc(hidden)]
    pub reordering: Reordering,
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("steps", &self.steps).finish_non_exhaustive()
    }
}

impl Builder {
    pub(crate) fn new() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        Builder {
            id,
            nodes: Vec::new(),
            inputs: Vec::new(),
            steps: 0,
            budget: None,
            reordering: Default::default(),
        }
    }

    /// The type and shape of a value.
    pub fn info(&self, value: Value) -> Result<&TensorInfo> {
        Ok(&self.nodes[self.node(value)?].info)
    }

    /// Adds the next input of a run. Give it the longest outermost extent that a run will have.
    pub fn input(&mut self, info: &TensorInfo) -> Result<Value> {
        let own = self.check("input", dense(info, info.shape()))?;
        self.inputs.push(info.clone());
        Ok(self.add_step("input", Kind::Input(self.inputs.len() - 1), Vec::new(), own))
    }

    /// A model computes with its tensors' shapes.
    pub(crate) fn rigid_input(&mut self, info: &TensorInfo) -> Result<Value> {
        self.input(info).inspect(|value| self.nodes[value.node].is_rigid = true)
    }

    /// Adds a dense constant. The shape `[]` makes a scalar.
    pub fn constant<T: Element>(&mut self, shape: &[usize], elements: &[T]) -> Result<Value> {
        let (expected, found) =
            (self.check("constant", TensorInfo::new(T::DTYPE, shape))?, elements.len());
        if found != expected.len() {
            self.check(
                "constant",
                Err(clops_core::Error::ElementCount { expected: found, found: expected.len() }),
            )?;
        }
        self.constant_from(View::new(&expected, elements))
    }

    /// Adds a copy of any view as a constant, which may be a bool or be quantised.
    pub fn constant_from(&mut self, view: View) -> Result<Value> {
        let copy = self.check("constant", Reverse::new(view.info(), &[]))?;
        let mut bytes = zeros(copy.output().buffer_bytes())?;
        let output = ViewMut::from_bytes(copy.output(), &mut bytes);
        self.check("constant", run_once(&copy, view, output))?;
        Ok(self.add_step("constant", Kind::Constant(bytes), Vec::new(), copy.output().clone()))
    }

    /// Adds any operator with one output, which `make` builds from the descriptors of `inputs`.
    ///
    /// One that works in place, such as [`Scatter::in_place`](clops_core::Scatter::in_place), changes what the
    /// caller's buffer holds, and so its value must be among the outputs.
    ///
    /// ```
    /// # use clops_core::{DType, TensorInfo, Tile};
    /// let mut steps = clops_pipeline::Pipeline::builder();
    /// let row = steps.input(&TensorInfo::new(DType::U8, &[3])?)?;
    /// let twice = steps.apply("tile", &[row], |infos| Tile::new(&infos[0], &[2]))?;
    /// assert_eq!(steps.info(twice)?.shape(), [6]);
    /// # Ok::<(), clops_pipeline::Error>(())
    /// ```
    pub fn apply<Op: Operator + Clone + Debug + Send + Sync + 'static>(
        &mut self,
        name: &'static str,
        inputs: &[Value],
        make: impl FnOnce(&[TensorInfo]) -> Result<Op, clops_core::Error>,
    ) -> Result<Value> {
        self.select(name, inputs, make).map(|[value]| value)
    }

    /// Like [`apply`](Self::apply), for an operator with `N` outputs.
    ///
    /// ```
    /// # use clops_core::{DType, TensorInfo, TopK};
    /// let mut steps = clops_pipeline::Pipeline::builder();
    /// let costs = steps.input(&TensorInfo::new(DType::F32, &[100])?)?;
    /// let [_, cheapest] = steps.select("cheapest", &[costs], |infos| TopK::smallest(&infos[0], 0, 3, DType::U8))?;
    /// assert_eq!(steps.info(cheapest)?.shape(), [3]);
    /// # Ok::<(), clops_pipeline::Error>(())
    /// ```
    pub fn select<Op: Operator + Clone + Debug + Send + Sync + 'static, const N: usize>(
        &mut self,
        name: &'static str,
        inputs: &[Value],
        make: impl FnOnce(&[TensorInfo]) -> Result<Op, clops_core::Error>,
    ) -> Result<[Value; N]> {
        let values = self.add_any(name, inputs, |infos| {
            let op = make(infos)?;
            plan::output_count(N, op.outputs().len()).map(|()| Arc::new(op) as AnyOp)
        })?;
        Ok(core::array::from_fn(|output| values[output]))
    }

    /// Adds an operator, and returns a value for each of its outputs.
    #[doc(hidden)]
    pub fn add_any(
        &mut self,
        name: &'static str,
        inputs: &[Value],
        make: impl FnOnce(&[TensorInfo]) -> Result<AnyOp, clops_core::Error>,
    ) -> Result<Vec<Value>> {
        let (inputs, infos) = self.sources(inputs)?;
        let op = self.check(name, make(&infos))?;
        self.add_made(name, op, inputs, infos)
    }

    /// Not generic, so that it is compiled once for all operators.
    fn add_made(
        &mut self,
        name: &'static str,
        op: AnyOp,
        inputs: Vec<usize>,
        infos: Vec<TensorInfo>,
    ) -> Result<Vec<Value>> {
        let outputs = op.outputs().iter().map(|info| dense(info, info.shape()));
        let outputs: Vec<_> = self.check(name, outputs.collect())?;
        let written: Vec<_> = outputs.iter().collect();
        self.check(name, check_run(&*op, Run { inputs: &&infos[..], outputs: &written }))?;
        self.check_configured(name, op.inputs(), &infos)?;
        if let Fusion::Formula(Formula { others: Others::Along(_), .. }) = op.fusion()
            && let Some(scales) = self.nodes[inputs[1]].constant()
        {
            self.check(name, plan::check_scales(View::from_bytes(&infos[1], scales)))?;
        }
        if let Some(budget) = &mut self.budget {
            budget.admit(&self.nodes, &inputs, &outputs)?;
        }
        let mut folded = self.fold(name, &op, &inputs, &outputs)?.into_iter();
        let values = outputs.into_iter().enumerate().map(|(output, info)| {
            let (kind, inputs) = match folded.next() {
                Some(bytes) => (Kind::Constant(bytes), Vec::new()),
                None => (Kind::Operator(op.clone(), output), inputs.clone()),
            };
            Value { builder: self.id, node: self.push(Some(name), kind, inputs, info) }
        });
        let values = values.collect();
        self.steps += 1;
        Ok(values)
    }

    /// Adds the same elements in row-major order, in another shape.
    pub fn reshape(&mut self, value: Value, shape: &[usize]) -> Result<Value> {
        let node = self.node(value)?;
        if let Some(budget) = &mut self.budget {
            budget.admit(&self.nodes, &[node], core::slice::from_ref(&self.nodes[node].info))?;
        }
        let info = self.check(
            "reshape",
            self.nodes[node].info.reshape(shape).and_then(|it| dense(&it, shape)),
        )?;
        if let Some(bytes) = self.nodes[node].constant().or(info.is_empty().then_some(&[])) {
            return Ok(self.add_step("reshape", Kind::Constant(copied(bytes)?), Vec::new(), info));
        }
        let copy = self.copy(node)?;
        Ok(self.add_step("reshape", Kind::Reshape, alloc::vec![copy], info))
    }

    /// The same bytes as codes with this quantisation, or as plain ones. They go through a table, which fuses.
    #[doc(hidden)]
    pub fn relabel(&mut self, value: Value, quant: Option<Quant>) -> Result<Value> {
        let info = self.info(value)?;
        if info.quant() == quant {
            return Ok(value);
        }
        let plain = TensorInfo::new(info.dtype().stored_as(), &[256])?;
        let codes = quant.map_or(Ok(plain.clone()), |quant| plain.with_quant(quant))?;
        let bytes: [u8; 256] = core::array::from_fn(|byte| byte as u8);
        let table = self.constant_from(View::from_bytes(&codes, &bytes))?;
        self.apply("look_up", &[value, table], |infos| TableLookup::new(&infos[0], &infos[1]))
    }

    /// Takes back an input that is to be no output, if no step reads it, and says whether it did. Later ones move up.
    #[doc(hidden)]
    pub fn withdraw(&mut self, value: Value) -> Result<bool> {
        let node = self.node(value)?;
        let Kind::Input(withdrawn) = self.nodes[node].kind else { return Ok(false) };
        if self.nodes.iter().any(|reader| reader.inputs.contains(&node)) {
            return Ok(false);
        }
        self.inputs.remove(withdrawn);
        self.nodes[node].info = TensorInfo::new(DType::U8, &[0])?;
        self.nodes[node].kind = Kind::Constant(Vec::new());
        for node in &mut self.nodes {
            if let Kind::Input(input) = &mut node.kind {
                *input -= usize::from(*input > withdrawn);
            }
        }
        Ok(true)
    }

    pub(crate) fn node(&self, value: Value) -> Result<usize> {
        if value.builder == self.id { Ok(value.node) } else { Err(Error::ForeignValue) }
    }

    /// The nodes of a step's inputs, and their descriptors.
    pub(crate) fn sources(&self, inputs: &[Value]) -> Result<(Vec<usize>, Vec<TensorInfo>)> {
        let source = |&value| self.node(value).map(|node| (node, self.nodes[node].info.clone()));
        inputs.iter().map(source).collect()
    }

    /// A step may not be configured for more than it gets, since fusing goes by that.
    pub(crate) fn check_configured(
        &self,
        name: &'static str,
        configured: &[TensorInfo],
        found: &[TensorInfo],
    ) -> Result {
        configured.iter().zip(found).enumerate().try_for_each(|(input, (configured, found))| {
            self.check(name, plan::check_fit(Operand::Input(input), configured, found))
        })
    }

    /// Names the next step in an error, and refuses it if there are too many.
    pub(crate) fn check<T>(
        &self,
        name: &'static str,
        result: Result<T, clops_core::Error>,
    ) -> Result<T> {
        if self.steps == MOST_STEPS {
            return Err(Error::TooManySteps { limit: MOST_STEPS });
        }
        result.map_err(|cause| Error::Step { step: self.steps, name, cause })
    }

    /// Each output of a step whose inputs are all constant, or none. One that skips indices is left to
    /// report them in each run.
    fn fold(
        &self,
        name: &'static str,
        op: &AnyOp,
        inputs: &[usize],
        outputs: &[TensorInfo],
    ) -> Result<Vec<Vec<u8>>> {
        let sources = inputs.iter().map(|&input| &self.nodes[input]);
        let views = sources.map(|source| Some(View::from_bytes(&source.info, source.constant()?)));
        let Some(views) = views.collect::<Option<Vec<_>>>() else { return Ok(Vec::new()) };
        let read = views.iter().map(|it| it.info().buffer_bytes()).fold(0, usize::saturating_add);
        // A crop may change, and a step in place reads its output.
        let may_change = op.has_crop() || matches!(op.fusion(), Fusion::InPlace);
        if may_change || outputs[0].buffer_bytes() > read.max(MOST_GROWTH) {
            return Ok(Vec::new());
        }
        let mut all =
            outputs.iter().map(|info| zeros(info.buffer_bytes())).collect::<Result<Vec<_>>>()?;
        let written = outputs.iter().zip(&mut all);
        let mut written: Vec<_> =
            written.map(|(info, bytes)| ViewMut::from_bytes(info, bytes)).collect();
        let outcome = op.run(&views, &mut written, &mut zeros(op.scratch_len())?);
        Ok(if self.check(name, outcome)?.skipped == 0 { all } else { Vec::new() })
    }

    pub(crate) fn copy(&mut self, node: usize) -> Result<usize> {
        let info = self.nodes[node].info.clone();
        let kind = Kind::Operator(Arc::new(Reverse::new(&info, &[])?), 0);
        Ok(self.push(None, kind, alloc::vec![node], info))
    }

    fn add_step(
        &mut self,
        name: &'static str,
        kind: Kind,
        inputs: Vec<usize>,
        info: TensorInfo,
    ) -> Value {
        let node = self.push(Some(name), kind, inputs, info);
        self.steps += 1;
        Value { builder: self.id, node }
    }

    fn push(
        &mut self,
        name: Option<&'static str>,
        kind: Kind,
        inputs: Vec<usize>,
        info: TensorInfo,
    ) -> usize {
        let depth = inputs.iter().map(|&input| self.nodes[input].depth + 1).max().unwrap_or(0);
        let cropped_as =
            matches!(&kind, Kind::Operator(op, _) if op.has_crop()).then_some(self.nodes.len());
        let is_input = matches!(kind, Kind::Input(_));
        let is_selected = matches!(&kind, Kind::Operator(op, _) if op.counted().is_some())
            || inputs.iter().any(|&input| self.nodes[input].is_selected);
        self.nodes.push(Node {
            is_selected,
            counted: None,
            runs_by: None,
            is_rigid: false,
            is_fixed: !is_input && inputs.iter().all(|&input| self.nodes[input].is_fixed),
            cropped_as,
            kind,
            inputs,
            info,
            follows: Follows::default(),
            depth,
            step: self.steps,
            name,
        });
        self.nodes.len() - 1
    }
}
