//! A decoder that runs a model's own tail.

use super::cut::Cut;
use super::error::Error;
use super::input::Input;
use crate::graph::{Node, used};
use crate::{Decoder, DecoderOptions, Pipeline};
use clops_core::TopK;
use clops_core::plan::{Action, Fusion};

impl Cut {
    /// Decodes `inputs` by this cut, and then suppresses the boxes in its outputs. Only the anchors that pass go through it.
    ///
    /// Its outputs are a head with a box, any objectness and the classes for each anchor, or boxes and scores
    /// apart, or rows that the model has chosen. Prototypes of masks are passed over. An input of five axes is NC1HWC2.
    pub fn decoder(&self, inputs: &[Input], options: &DecoderOptions) -> Result<Decoder, Error> {
        let (walk, mut inputs) = (&self.all.walk, inputs.to_vec());
        for (input, &tensor) in inputs.iter_mut().zip(&walk.inputs) {
            *input = input.as_an_npu_gives(&walk.graph, tensor, options.is_nhwc);
        }
        let (tail, mut steps) = (self.pipeline(&inputs)?, Pipeline::builder());
        let (nodes, outputs) = (&tail.0.nodes, tail.0.output_nodes.iter().copied());
        let heads: Vec<_> = outputs.filter(|&output| nodes[output].info.rank() == 3).collect();
        let is_used = used(nodes, &heads);
        let has = |test: fn(&Node) -> bool| {
            nodes.iter().zip(&is_used).any(|(node, &is_used)| is_used && test(node))
        };
        if heads.is_empty() || !has(multiplies) {
            return Err(Error::Invalid {
                reason: "the cut decodes no boxes; make the decoder by its family's name".into(),
            });
        }
        let values =
            tail.inputs().iter().map(|info| steps.input(info)).collect::<Result<Vec<_>, _>>()?;
        let mut values = steps.pipeline(&tail, &values)?;
        values.retain(|&value| steps.nodes[value.node].info.rank() == 3);
        Ok(Decoder::after_tail(
            steps,
            &values,
            has(|node| node.operator::<TopK>().is_some()),
            options,
        )?)
    }
}

/// Every way to decode a box scales it, by a stride or by a prior's size.
fn multiplies(node: &Node) -> bool {
    let Some(Fusion::Formula(formula)) = node.fusion() else { return false };
    formula.stages.iter().any(|stage| stage.action == Action::Call(clops_core::Function::Mul))
}
