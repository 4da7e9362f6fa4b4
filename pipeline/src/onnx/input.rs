//! Brings a cut's input from the form in which it is given to the one that the model declares.

use super::graph::{Graph, Origin};
use super::proto;
use super::reason::{Result, short_list};
use super::step::Tensor;
use super::weights;
use crate::{Builder, Value};
use clops_core::{DType, TensorInfo, View};
use femtopb::Message;

/// How one input of a cut is given.
///
/// A quantised input is dequantised by its own scale and zero point, also where the model has codes and a
/// `DequantizeLinear` for them. One of f16 or bf16 is widened if the model has f32. Those steps fuse into the pass that reads the input.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a>(Form<'a>);

#[derive(Clone, Copy, Debug)]
enum Form<'a> {
    Tensor(&'a TensorInfo),
    Blocked(&'a TensorInfo, usize),
    ChannelsLast(&'a TensorInfo),
    Constant(View<'a>),
}

impl<'a> Input<'a> {
    /// An input of each run, with any strides. Its shape is the same in all runs.
    pub fn tensor(info: &'a TensorInfo) -> Self {
        Self(Form::Tensor(info))
    }

    /// The same in an NPU's NC1HWC2: `[batch, blocks, .., channels in a block]` stands for
    /// `[batch, channels, ..]`. The last block may be padded.
    pub fn blocked(info: &'a TensorInfo, channels: usize) -> Self {
        Self(Form::Blocked(info, channels))
    }

    /// Elements that are the same in all runs, which therefore do not take this input.
    /// Give those so that [decide a shape](super::Cut::decides_shape).
    pub fn constant(view: View<'a>) -> Self {
        Self(Form::Constant(view))
    }

    /// As a decoder takes the model's `tensor`: five axes stand for four in NC1HWC2, and four may be NHWC.
    pub(super) fn as_an_npu_gives(self, graph: &Graph, tensor: usize, is_nhwc: bool) -> Self {
        match (self.0, channels(graph, tensor)) {
            (Form::Tensor(info), Some(channels)) if info.rank() == 5 => {
                Self::blocked(info, channels)
            }
            (Form::Tensor(info), _) if info.rank() == 4 && is_nhwc => {
                Self(Form::ChannelsLast(info))
            }
            _ => self,
        }
    }

    /// Adds it to `steps`, as the model's `tensor`.
    pub(super) fn bind(&self, steps: &mut Builder, graph: &Graph, tensor: usize) -> Result<Tensor> {
        let value = match self.0 {
            Form::Tensor(info) => steps.rigid_input(info),
            Form::Blocked(info, channels) => unblocked(steps, info, channels),
            Form::ChannelsLast(info) => {
                steps.rigid_input(info).and_then(|it| steps.transpose(it, &[0, 3, 1, 2]))
            }
            Form::Constant(view) => steps.constant_from(view),
        }?;
        let declared = proto::ValueInfo::decode(graph.message(&graph.tensors[tensor].declared))?;
        let declared = declared.kind.and_then(|kind| kind.tensor).unwrap_or_default();
        if let Some(shape) = declared.shape {
            let is_firm = matches!(graph.tensors[tensor].origin, Origin::Input);
            check_shape(steps.info(value)?, &short_list(shape.dims.iter())?, is_firm)?;
        }
        let dtype =
            Some(declared.data_type.into()).filter(|&number| number != 0).map(weights::dtype);
        let given = steps.info(value)?.clone();
        let value =
            converted(steps, value, dtype.transpose()?.or(implied_codes(graph, tensor, &given)))?;
        let are_codes = steps.info(value)?.dtype().size() == 1;
        Ok(Tensor { quant: given.quant().filter(|_| are_codes), ..value.into() })
    }
}

/// Those of a tensor of four axes, if the model declares them or has the convolution that makes it.
fn channels(graph: &Graph, tensor: usize) -> Option<usize> {
    let own = &graph.tensors[tensor];
    if let Origin::Node(node) = own.origin
        && graph.node(node).operator == "Conv"
        && let Origin::Stored(place) = &graph.tensors[(*graph.nodes[node].inputs.get(1)?)?].origin
        && let &[channels, _, _, _] =
            weights::Stored::decode(graph.message(place)).ok()?.info.shape()
    {
        return Some(channels);
    }
    let shape = proto::ValueInfo::decode(graph.message(&own.declared)).ok()?.kind?.tensor?.shape?;
    let [_, channels, _, _] = &short_list(shape.dims.iter()).ok()?[..] else { return None };
    usize::try_from(channels.extent).ok().filter(|&channels| channels > 0)
}

fn unblocked(steps: &mut Builder, info: &TensorInfo, channels: usize) -> Result<Value> {
    let [batch, blocks, ref others @ .., block] = *info.shape() else {
        refuse!("{info} has too few axes to be in blocks");
    };
    let room = blocks.saturating_mul(block);
    if channels > room {
        refuse!("{info} has room for {room} channels, not {channels}");
    }
    let (value, last) = (steps.rigid_input(info)?, info.rank() as i32 - 1);
    let by_channel =
        steps.transpose(value, &[0, 1, last].into_iter().chain(2..last).collect::<Vec<_>>())?;
    let padded = steps.shaped(by_channel, &[&[batch, room], others].concat())?;
    steps.first(padded, 1, channels)
}

/// What a model records of its inner tensors often keeps the extents of one export, so only their rank counts.
fn check_shape(info: &TensorInfo, declared: &[proto::Dimension], is_firm: bool) -> Result {
    if info.rank() != declared.len() {
        refuse!("the model declares rank {}, but this is {info}", declared.len());
    }
    for (axis, (&found, declared)) in info.shape().iter().zip(declared).enumerate() {
        if is_firm && declared.extent > 0 && declared.extent != found as i64 {
            refuse!(
                "the model declares extent {} on axis {axis}, but this is {info}",
                declared.extent
            );
        }
    }
    Ok(())
}

/// The plain type of a quantised input that the model dequantises itself, for a model that declares none.
fn implied_codes(graph: &Graph, tensor: usize, info: &TensorInfo) -> Option<DType> {
    let dequantises = |node: usize| {
        graph.nodes[node].inputs.first() == Some(&Some(tensor))
            && graph.node(node).operator == "DequantizeLinear"
    };
    (info.quant().is_some() && (0..graph.nodes.len()).any(dequantises))
        .then(|| info.dtype().stored_as())
}

fn converted(steps: &mut Builder, value: Value, declared: Option<DType>) -> Result<Value> {
    use DType::*;
    match (steps.info(value)?.dtype(), declared) {
        (QU8 | QI8, None | Some(F16 | BF16 | F32)) => {
            steps.dequantize(value, declared.unwrap_or(F32))
        }
        (found @ (QU8 | QI8), Some(codes)) if codes == found.stored_as() => {
            steps.relabel(value, None)
        }
        (F16 | BF16, Some(F32)) => steps.typed(value, F32),
        (found, Some(declared)) if found != declared => {
            refuse!("the model declares {declared}, but this is {found}")
        }
        _ => Ok(value),
    }
}
