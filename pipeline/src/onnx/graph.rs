//! Which node reads and writes which tensor. All else stays in the file's bytes until it is needed.

use super::proto;
use super::reason::Result;
use femtopb::Message;
use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

/// The most nodes, and mentions of a tensor's name, together.
const MOST_ENTRIES: usize = 1 << 20;

/// How deep an `If` may lie in others.
const DEEPEST: usize = 16;

/// The attributes of an `If`, for a condition that is false and one that is true.
pub const BRANCHES: [&str; 2] = ["else_branch", "then_branch"];

/// Where a tensor comes from. Ranges are those of messages in the file.
#[derive(Clone)]
pub enum Origin {
    Nowhere,
    Input,
    Stored(Range<usize>),
    Sparse(Range<usize>),
    Node(usize),
}

pub struct Tensor {
    pub name: Arc<str>,
    pub origin: Origin,
    /// Its `ValueInfo`, which is empty if it has none.
    pub declared: Range<usize>,
}

/// An optional input or output that is left out is `None`.
pub struct Node {
    message: Range<usize>,
    pub inputs: Vec<Option<usize>>,
    pub outputs: Vec<Option<usize>>,
    /// Those of an `If`. What they read from outside is their inputs, and follows the condition in its own.
    pub branches: Vec<Arc<Graph>>,
}

impl Node {
    pub fn reads(&self) -> impl Iterator<Item = usize> + '_ {
        self.inputs.iter().flatten().copied()
    }

    pub fn writes(&self) -> impl Iterator<Item = usize> + '_ {
        self.outputs.iter().flatten().copied()
    }
}

#[derive(Default)]
pub struct Graph {
    bytes: Arc<Vec<u8>>,
    /// The model's path, if it came from a file.
    pub path: Option<PathBuf>,
    /// The version of ONNX's own operators, or 0.
    pub opset: i64,
    pub nodes: Vec<Node>,
    pub tensors: Vec<Tensor>,
    pub numbers: HashMap<Arc<str>, usize>,
    /// Without those that have a stored default.
    pub inputs: Vec<usize>,
    pub outputs: Vec<usize>,
    entries: usize,
    depth: usize,
}

impl Graph {
    pub fn parse(bytes: Vec<u8>, path: Option<PathBuf>) -> Result<Self> {
        let file = Arc::new(bytes);
        let mut own = Self { bytes: file.clone(), path, ..Self::default() };
        let model = proto::Model::decode(&file)?;
        let Some(graph) = model.graph else {
            refuse!("the file holds no graph, so it is not an ONNX model")
        };
        if model.opsets.is_empty() {
            refuse!("the file names no opset, and may be truncated");
        }
        for opset in &model.opsets {
            let opset = opset?;
            if proto::is_standard(opset.domain) {
                own.opset = opset.version;
            }
        }
        own.read(graph).map(|()| own)
    }

    /// `graph` lies in this one's file.
    fn read(&mut self, graph: proto::Graph) -> Result {
        let file = self.bytes.as_ptr().addr();
        let place = |message: &[u8]| {
            let start = message.as_ptr().addr() - file;
            start..start + message.len()
        };
        for message in &graph.initializers {
            let message = message?;
            self.define(proto::Tensor::decode(message)?.name, Origin::Stored(place(message)))?;
        }
        for message in &graph.sparse_initializers {
            let message = message?;
            let values = proto::Tensor::decode(proto::SparseTensor::decode(message)?.values)?;
            self.define(values.name, Origin::Sparse(place(message)))?;
        }
        for message in &graph.nodes {
            let message = message?;
            self.add_node(&proto::Node::decode(message)?, place(message))?;
        }
        let mut declare = |message: &[u8]| -> Result<usize> {
            let tensor = self.number(proto::ValueInfo::decode(message)?.name)?;
            self.tensors[tensor].declared = place(message);
            Ok(tensor)
        };
        let [_, outputs, inputs] = [graph.value_infos, graph.outputs, graph.inputs]
            .map(|list| list.iter().map(|message| declare(message?)).collect::<Result<Vec<_>>>());
        self.outputs = outputs?;
        for input in inputs? {
            if !matches!(self.tensors[input].origin, Origin::Stored(_) | Origin::Sparse(_)) {
                self.define(&self.tensors[input].name.clone(), Origin::Input)?;
                self.inputs.push(input);
            }
        }
        Ok(())
    }

    fn add_node(&mut self, node: &proto::Node, message: Range<usize>) -> Result {
        self.count_entry()?;
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for name in &node.inputs {
            let name = name?;
            inputs.push(Some(self.number(name)?).filter(|_| !name.is_empty()));
        }
        for name in &node.outputs {
            outputs.push(match name? {
                "" => self.count_entry().map(|()| None)?,
                name => Some(self.define(name, Origin::Node(self.nodes.len()))?),
            });
        }
        let mut branches = Vec::new();
        for name in
            BRANCHES.iter().filter(|_| node.operator == "If" && proto::is_standard(node.domain))
        {
            let mut attributes = node.attributes.iter().map_while(Result::ok);
            let Some(attribute) = attributes.find(|it| it.name == *name) else {
                refuse!("an If lacks its {name}")
            };
            let branch = self.branch(attribute.graph)?;
            for &input in &branch.inputs {
                inputs.push(Some(self.number(branch.name(input))?));
            }
            branches.push(Arc::new(branch));
        }
        self.nodes.push(Node { message, inputs, outputs, branches });
        Ok(())
    }

    fn branch(&mut self, message: &[u8]) -> Result<Self> {
        if self.depth == DEEPEST {
            refuse!("an If lies in more than {DEEPEST} others");
        }
        let (bytes, path, Self { opset, entries, depth, .. }) =
            (self.bytes.clone(), self.path.clone(), &*self);
        let mut branch = Self {
            bytes,
            path,
            opset: *opset,
            entries: *entries,
            depth: depth + 1,
            ..Self::default()
        };
        branch.read(proto::Graph::decode(message)?)?;
        let read: Vec<_> = branch
            .nodes
            .iter()
            .flat_map(Node::reads)
            .chain(branch.outputs.iter().copied())
            .collect();
        for tensor in read {
            if matches!(branch.tensors[tensor].origin, Origin::Nowhere) {
                branch.tensors[tensor].origin = Origin::Input;
                branch.inputs.push(tensor);
            }
        }
        self.entries = branch.entries;
        Ok(branch)
    }

    fn count_entry(&mut self) -> Result {
        self.entries += 1;
        if self.entries > MOST_ENTRIES {
            refuse!("the graph has more than {MOST_ENTRIES} nodes and mentions of tensors");
        }
        Ok(())
    }

    fn number(&mut self, name: &str) -> Result<usize> {
        self.count_entry()?;
        Ok(self.numbers.get(name).copied().unwrap_or_else(|| {
            let name = Arc::<str>::from(name);
            self.numbers.insert(name.clone(), self.tensors.len());
            self.tensors.push(Tensor { name, origin: Origin::Nowhere, declared: 0..0 });
            self.tensors.len() - 1
        }))
    }

    fn define(&mut self, name: &str, origin: Origin) -> Result<usize> {
        let tensor = self.number(name)?;
        match std::mem::replace(&mut self.tensors[tensor].origin, origin) {
            Origin::Nowhere => Ok(tensor),
            _ => refuse!("tensor {name:?} is defined twice"),
        }
    }

    pub fn message(&self, place: &Range<usize>) -> &[u8] {
        &self.bytes[place.clone()]
    }

    pub fn node(&self, number: usize) -> proto::Node<'_> {
        // It was decoded once already.
        proto::Node::decode(self.message(&self.nodes[number].message)).unwrap_or_default()
    }

    pub fn name(&self, tensor: usize) -> &str {
        &self.tensors[tensor].name
    }

    pub fn names(&self, tensors: impl IntoIterator<Item = usize>) -> Vec<String> {
        tensors.into_iter().map(|tensor| self.name(tensor).into()).collect()
    }
}
