//! Steps that are made from other steps: those of another pipeline, and the way back from a `prepare`.

use crate::error::{Error, Result};
use crate::graph::{Kind, Value};
use crate::{Builder, Pipeline};
use alloc::vec::Vec;
use clops_core::{Prepare, ToFrame, View, plan};

impl Builder {
    /// Adds the steps of another pipeline, such as an ONNX section's, and returns a value for each of its outputs.
    /// They fuse with the steps around them. `inputs` have the types and the shapes of its own.
    pub fn pipeline(&mut self, other: &Pipeline, inputs: &[Value]) -> Result<Vec<Value>> {
        let (_, infos) = self.sources(inputs)?;
        self.check("pipeline", plan::input_count(infos.len(), other.inputs().len()))?;
        self.check_configured("pipeline", other.inputs(), &infos)?;
        self.check_configured("pipeline", &infos, other.inputs())?;
        let (nodes, steps) = (self.nodes.len(), self.steps);
        let values = self.add_steps_of(other, inputs).inspect_err(|_| {
            self.nodes.truncate(nodes);
            self.steps = steps;
        })?;
        let rigid = other.0.nodes.iter().zip(&values).filter(|(node, _)| node.is_rigid);
        rigid.for_each(|(_, value)| self.nodes[value.node].is_rigid = true);
        Ok(other.0.output_nodes.iter().map(|&node| values[node]).collect())
    }

    /// Returns a value for each of its nodes.
    fn add_steps_of(&mut self, other: &Pipeline, inputs: &[Value]) -> Result<Vec<Value>> {
        let mut values: Vec<Value> = Vec::with_capacity(other.0.written);
        for node in &other.0.nodes[..other.0.written] {
            let sources: Vec<_> = node.inputs.iter().map(|&input| values[input]).collect();
            let first_new = self.nodes.len();
            match (&node.kind, node.name) {
                (&Kind::Input(input), _) => values.push(inputs[input]),
                (Kind::Constant(bytes), _) => {
                    values.push(self.constant_from(View::from_bytes(&node.info, bytes))?)
                }
                (Kind::Reshape, _) => values.push(self.reshape(sources[0], node.info.shape())?),
                (_, None) => values.push(sources[0]),
                (Kind::Operator(op, 0), Some(name)) => {
                    values.extend(self.add_any(name, &sources, |_| Ok(op.clone()))?)
                }
                (Kind::Operator(..), _) => {}
            }
            if let Some(prepared) = node.cropped_as {
                self.nodes[first_new].cropped_as = Some(values[prepared].node);
            }
        }
        Ok(values)
    }

    /// Adds a step of [`ToFrame`], from the output of the [`prepare`](Self::prepare) step that gave `prepared`. It
    /// takes that step's boxes or matrices, if there are any, and follows its crop. If it `clips`, points stay inside the frame.
    pub fn to_frame(&mut self, points: Value, prepared: Value, clips: bool) -> Result<Value> {
        let node = &self.nodes[self.node(prepared)?];
        let prepare = node.operator::<Prepare>().ok_or(Error::NotPrepared)?.clone();
        let boxes = node.inputs[prepare.planes()..].iter().map(|&node| Value { node, ..prepared });
        let inputs: Vec<_> = [points].into_iter().chain(boxes).collect();
        let value = self.apply("to_frame", &inputs, |infos| {
            ToFrame::new(&prepare, &infos[0]).map(|op| if clips { op.clipped() } else { op })
        })?;
        self.nodes[value.node].cropped_as = Some(prepared.node);
        Ok(value)
    }
}
