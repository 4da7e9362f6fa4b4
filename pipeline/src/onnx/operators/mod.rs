//! ONNX's operators, each with how it becomes steps of a pipeline.

mod activations;
mod arithmetic;
mod constants;
mod entry;
mod formula;
mod indexed;
mod movement;
mod products;
mod quantise;
mod reductions;
mod resize;
mod rows;
mod selectors;
mod shapes;

pub use entry::{Entry, Preview, Translation};
pub use rows::Rows;

use super::graph::BRANCHES;
use super::proto;
use super::reason::Result;
use arithmetic::{call, variadic};
use clops_core::Aggregate as By;
use clops_core::ArgReduce;
use clops_core::Function::*;
use entry::Translation::{Branch, Counted, Several};
use entry::{each, entry, one};
use reductions::{arg_reduce, pool, reduce};

/// The newest opset whose changes were looked at.
const NEWEST: i64 = 29;

/// The most inputs of an operator that takes any number.
const MANY: usize = 10_000;

const AXIS: &[&str] = &["axis"];
const AXES: &[&str] = &["axes"];
const REDUCE: &[&str] = &["axes", "keepdims", "noop_with_empty_axes"];
const ARG_REDUCE: &[&str] = &["axis", "keepdims", "select_last_index"];
const BLOCKS: &[&str] = &["blocksize", "mode"];
/// These matter only to floats of 8 bits.
const CAST: &[&str] = &["to", "saturate", "round_mode"];

/// Each starts with its name, the first opset that defines it as it is translated, and its most inputs.
#[rustfmt::skip]
static ALL: &[Entry] = &[
    each("Abs", 1, 1, |step| call(step, Abs)),
    each("Add", 7, 2, |step| call(step, Add)),
    each("And", 7, 2, |step| call(step, And)),
    one("ArgMax", 1, 1, |step| arg_reduce(step, "argmax", ArgReduce::max)).attributes(ARG_REDUCE).rows(rows::arg_reduce),
    one("ArgMin", 1, 1, |step| arg_reduce(step, "argmin", ArgReduce::min)).attributes(ARG_REDUCE).rows(rows::arg_reduce),
    each("BitwiseAnd", 18, 2, |step| call(step, And)),
    each("BitwiseNot", 18, 1, |step| call(step, Not)),
    each("BitwiseOr", 18, 2, |step| call(step, Or)),
    each("BitwiseXor", 18, 2, |step| call(step, Xor)),
    each("Cast", 6, 1, arithmetic::cast).attributes(CAST).preview(|it| arithmetic::cast_type(&it.attributes).map(drop)),
    one("CastLike", 15, 2, arithmetic::cast_like).attributes(CAST).rows(rows::first_input),
    each("Ceil", 1, 1, |step| step.steps.ceil(step.input(0)?)),
    one("Clip", 1, 3, arithmetic::clip).attributes(&["min", "max"]).rows(rows::first_input),
    entry("Compress", 9, 2, Counted(selectors::compress)).attributes(AXIS),
    one("Concat", 4, MANY, movement::concat).attributes(AXIS).rows(rows::concat),
    one("Constant", 1, 0, constants::constant).attributes(constants::FORMS),
    one("ConstantOfShape", 9, 1, constants::of_shape).attributes(&["value"]).settings(&[0]),
    one("Conv", 1, 3, products::conv).attributes(products::CONV).preview(products::preview_conv),
    each("Cos", 7, 1, |step| call(step, Cos)),
    one("DepthToSpace", 1, 1, movement::depth_to_space).attributes(BLOCKS),
    one("DequantizeLinear", 10, 3, quantise::dequantize).attributes(quantise::ATTRIBUTES).preview(quantise::preview),
    each("Div", 7, 2, |step| call(step, Div)),
    each("Equal", 7, 2, |step| call(step, Equal)),
    each("Erf", 9, 1, |step| call(step, Erf)),
    each("Exp", 1, 1, |step| call(step, Exp)),
    one("Expand", 8, 2, movement::expand).settings(&[1]),
    one("Flatten", 1, 1, shapes::flatten).attributes(AXIS),
    each("Floor", 1, 1, |step| step.steps.floor(step.input(0)?)),
    one("Gather", 1, 2, indexed::gather).attributes(AXIS).rows(rows::gather),
    one("GatherElements", 11, 2, indexed::gather_elements).attributes(AXIS),
    one("GatherND", 11, 2, indexed::gather_nd).attributes(&["batch_dims"]).rows(rows::gather_nd),
    each("Gelu", 20, 1, activations::gelu).attributes(&["approximate"]),
    one("Gemm", 7, 3, products::gemm).attributes(&["alpha", "beta", "transA", "transB"]),
    one("GlobalAveragePool", 1, 1, |step| pool(step, By::Mean)),
    one("GlobalMaxPool", 1, 1, |step| pool(step, By::Max)),
    each("Greater", 7, 2, |step| call(step, Greater)),
    each("GreaterOrEqual", 12, 2, |step| call(step, GreaterOrEqual)),
    each("HardSigmoid", 1, 1, activations::hard_sigmoid).attributes(&["alpha", "beta"]),
    each("HardSwish", 14, 1, activations::hard_swish),
    each("Identity", 1, 1, |step| step.input(0)),
    entry("If", 1, MANY, Branch).attributes(&BRANCHES).settings(&[0]),
    each("LeakyRelu", 1, 1, activations::leaky_relu).attributes(&["alpha"]),
    each("Less", 7, 2, |step| call(step, Less)),
    each("LessOrEqual", 12, 2, |step| call(step, LessOrEqual)),
    each("Log", 1, 1, |step| call(step, Log)),
    one("LogSoftmax", 1, 1, reductions::log_softmax).attributes(AXIS),
    one("LpNormalization", 1, 1, reductions::normalize).attributes(&["axis", "p"]),
    one("MatMul", 1, 2, products::matmul).rows(rows::matmul),
    each("Max", 1, MANY, |step| variadic(step, Max)),
    each("Min", 1, MANY, |step| variadic(step, Min)),
    each("Mod", 10, 2, arithmetic::modulo).attributes(&["fmod"]),
    each("Mul", 7, 2, |step| call(step, Mul)),
    each("Neg", 1, 1, |step| call(step, Neg)),
    entry("NonMaxSuppression", 10, 5, Counted(selectors::suppress)).attributes(&["center_point_box"]).settings(&[2, 3, 4]),
    entry("NonZero", 9, 1, Counted(selectors::non_zero)),
    each("Not", 1, 1, |step| call(step, Not)),
    each("Or", 7, 2, |step| call(step, Or)),
    one("Pad", 2, 4, movement::pad).attributes(&["mode", "pads", "value"]).settings(&[1, 2, 3]),
    each("Pow", 7, 2, arithmetic::power),
    one("QuantizeLinear", 10, 3, quantise::quantize).attributes(quantise::ATTRIBUTES).preview(quantise::preview),
    one("Range", 11, 3, constants::range).attributes(&["stash_type"]).settings(&[0, 1, 2]),
    each("Reciprocal", 1, 1, activations::reciprocal),
    one("ReduceL2", 1, 2, reductions::reduce_l2).attributes(REDUCE).settings(&[1]).rows(rows::reduce),
    one("ReduceMax", 1, 2, |step| reduce(step, By::Max)).attributes(REDUCE).settings(&[1]).rows(rows::reduce),
    one("ReduceMean", 1, 2, |step| reduce(step, By::Mean)).attributes(REDUCE).settings(&[1]).rows(rows::reduce),
    one("ReduceMin", 1, 2, |step| reduce(step, By::Min)).attributes(REDUCE).settings(&[1]).rows(rows::reduce),
    one("ReduceSum", 1, 2, |step| reduce(step, By::Sum)).attributes(REDUCE).settings(&[1]).rows(rows::reduce),
    each("Relu", 1, 1, arithmetic::relu),
    one("Reshape", 1, 2, shapes::reshape).attributes(&["shape", "allowzero"]).settings(&[1]).rows(rows::reshape),
    one("Resize", 10, 4, resize::resize).attributes(resize::ATTRIBUTES).settings(&[1, 2, 3]).preview(resize::preview),
    each("Round", 11, 1, |step| step.steps.round(step.input(0)?)),
    one("Scatter", 9, 3, indexed::scatter_elements).attributes(AXIS),
    one("ScatterElements", 11, 3, indexed::scatter_elements).attributes(&["axis", "reduction"]),
    one("ScatterND", 11, 3, indexed::scatter_nd).attributes(&["reduction"]),
    one("Shape", 1, 1, shapes::shape).attributes(&["start", "end"]),
    each("Sigmoid", 1, 1, |step| call(step, Sigmoid)),
    each("Sign", 9, 1, |step| call(step, Sign)),
    each("Sin", 7, 1, |step| call(step, Sin)),
    one("Size", 1, 1, shapes::size),
    one("Slice", 1, 5, movement::slice).attributes(&["starts", "ends", "axes"]).settings(&[1, 2, 3, 4]).rows(rows::slice),
    one("Softmax", 1, 1, reductions::softmax).attributes(AXIS),
    each("Softplus", 1, 1, activations::softplus),
    one("SpaceToDepth", 1, 1, movement::space_to_depth).attributes(BLOCKS),
    entry("Split", 2, 2, Several(movement::split)).attributes(&["axis", "split", "num_outputs"]).settings(&[1]).rows(rows::split),
    each("Sqrt", 1, 1, |step| call(step, Sqrt)),
    one("Squeeze", 1, 2, shapes::squeeze).attributes(AXES).settings(&[1]).rows(rows::squeeze),
    each("Sub", 7, 2, |step| call(step, Sub)),
    each("Sum", 1, MANY, |step| variadic(step, Add)),
    each("Tanh", 1, 1, |step| call(step, Tanh)),
    one("Tile", 6, 2, movement::tile).settings(&[1]),
    entry("TopK", 1, 2, Several(selectors::top_k)).attributes(&["axis", "k", "largest", "sorted"]).settings(&[1]),
    one("Transpose", 1, 1, movement::transpose).attributes(&["perm"]).rows(rows::transpose),
    one("Unsqueeze", 1, 2, shapes::unsqueeze).attributes(AXES).settings(&[1]).rows(rows::unsqueeze),
    one("Upsample", 7, 2, resize::resize).attributes(&["mode", "scales"]).settings(&[1]).preview(resize::preview),
    each("Where", 9, 3, |step| call(step, Where)),
    each("Xor", 7, 2, |step| call(step, Xor)),
];

pub fn find(node: &proto::Node, opset: i64) -> Result<&'static Entry> {
    if !proto::is_standard(node.domain) {
        refuse!("clops has no operators of the domain {:?}", node.domain);
    }
    let Some(entry) = ALL.iter().find(|entry| entry.name == node.operator) else {
        refuse!("clops has no such operator");
    };
    if !(entry.since..=NEWEST).contains(&opset) {
        refuse!("it runs in opsets {} to {NEWEST}, and the model has opset {opset}", entry.since);
    }
    Ok(entry)
}
