//! One line of the table of operators.

use super::rows;
use crate::Value;
use crate::onnx::attributes::Attributes;
use crate::onnx::reason::Result;
use crate::onnx::step::{Step, Tensor};
use crate::onnx::weights::Stored;

type Translate<T> = fn(&mut Step) -> Result<T>;

#[derive(Clone, Copy)]
pub enum Translation {
    One(Translate<Value>),
    Several(Translate<Vec<Value>>),
    /// It has one output, whose length depends on the data.
    Counted(Translate<Tensor>),
    /// It stands for the nodes of one of two graphs.
    Branch,
}

/// What is known of a node before any shape is.
pub struct Preview<'a> {
    pub attributes: Attributes<'a>,
    /// For each input that is stored in the model.
    pub stored: Vec<Option<Stored<'a>>>,
}

pub struct Entry {
    pub name: &'static str,
    pub since: i64,
    pub most_inputs: usize,
    pub translation: Translation,
    pub attributes: &'static [&'static str],
    /// The inputs whose elements must be known while the pipeline is built.
    pub settings: &'static [usize],
    /// Refuses early what the translation would refuse, so that one message can list all such nodes.
    pub preview: fn(&Preview) -> Result,
    pub rows: rows::Rule,
}

pub const fn entry(
    name: &'static str,
    since: i64,
    most_inputs: usize,
    translation: Translation,
) -> Entry {
    let (preview, rows) = (|_: &Preview| Ok(()), |_: &Step, _| Ok(None));
    Entry { name, since, most_inputs, translation, attributes: &[], settings: &[], preview, rows }
}

pub const fn one(name: &'static str, since: i64, inputs: usize, how: Translate<Value>) -> Entry {
    entry(name, since, inputs, Translation::One(how))
}

/// An operator that works element by element, on inputs that broadcast.
pub const fn each(name: &'static str, since: i64, inputs: usize, how: Translate<Value>) -> Entry {
    one(name, since, inputs, how).rows(rows::elementwise)
}

impl Entry {
    pub const fn attributes(self, attributes: &'static [&'static str]) -> Self {
        Self { attributes, ..self }
    }

    pub const fn settings(self, settings: &'static [usize]) -> Self {
        Self { settings, ..self }
    }

    pub const fn preview(self, preview: fn(&Preview) -> Result) -> Self {
        Self { preview, ..self }
    }

    pub const fn rows(self, rows: rows::Rule) -> Self {
        Self { rows, ..self }
    }

    /// Whether its outputs are elements of its first input, unchanged.
    pub fn only_moves(&self) -> bool {
        const MOVERS: &str = "Compress DepthToSpace Expand Flatten Gather GatherElements GatherND Identity \
            Reshape Resize Slice SpaceToDepth Split Squeeze Tile Transpose Unsqueeze Upsample";
        MOVERS.split(' ').any(|name| name == self.name)
    }

    /// Whether its outputs depend on the elements of an input, and not just on its shape or type.
    pub fn reads(&self, input: usize) -> bool {
        !matches!((self.name, input), ("Shape" | "Size", _) | ("CastLike", 1))
    }
}
