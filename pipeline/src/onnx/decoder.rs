//! A decoder that runs a model's own tail.

use super::cut::Cut;
use super::error::Error;
use super::input::Input;
use crate::graph::used;
use crate::{Decoder, DecoderOptions, Pipeline};
use clops_core::TopK;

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
        let (nodes, is_used) = (&tail.0.nodes, used(&tail.0.nodes, &tail.0.output_nodes));
        let has_chosen = nodes
            .iter()
            .zip(is_used)
            .any(|(node, is_used)| is_used && node.operator::<TopK>().is_some());
        let values =
            tail.inputs().iter().map(|info| steps.input(info)).collect::<Result<Vec<_>, _>>()?;
        let values = steps.pipeline(&tail, &values)?;
        Ok(Decoder::after_tail(steps, &values, has_chosen, options)?)
    }
}
