//! Builds a pipeline step by step.

use super::handle::{self, creating};
use super::pipeline::clops_pipeline;
use super::runner::{clops_value, made};
use crate::failure::{Failure, Result, clops_status};
use crate::last_error::status;
use crate::op::clops_op;
use crate::raw;
use crate::tensor::clops_tensor;
use ::clops_pipeline::{Builder, Pipeline, Value};
use clops_core::{Operator, plan};

/// Collects the steps of a pipeline. Each is validated as it is added, and one that is refused changes nothing.
///
/// The caller owns the handle. One thread at a time may use it.
pub struct clops_builder {
    /// Nothing once it is finished.
    steps: Option<Builder>,
    values: Vec<Value>,
}

const FINISHED: Failure = Failure::Argument("the builder is finished");

impl clops_builder {
    fn steps(&mut self) -> Result<&mut Builder> {
        self.steps.as_mut().ok_or(FINISHED)
    }

    fn value(&self, number: clops_value) -> Result<Value> {
        handle::nth("value", &self.values, number as usize).copied()
    }

    fn values(&self, numbers: &[clops_value]) -> Result<Vec<Value>> {
        numbers.iter().map(|&number| self.value(number)).collect()
    }

    fn number(&mut self, value: Value) -> clops_value {
        self.values.push(value);
        (self.values.len() - 1) as clops_value
    }
}

/// Runs the body of a function that adds one value.
unsafe fn adding(
    builder: *mut clops_builder,
    value: *mut clops_value,
    add: impl FnOnce(&mut clops_builder) -> Result<Value>,
) -> clops_status {
    raw::giving("value", value, || {
        let builder = raw::one_mut("builder", builder)?;
        add(builder).map(|value| builder.number(value))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_builder_new(builder: *mut *mut clops_builder) -> clops_status {
    creating("builder", builder, || {
        Ok(clops_builder { steps: Some(Pipeline::builder()), values: Vec::new() })
    })
}

/// Adds the next input of a run, with the longest outermost extent that it will have. Its memory is not needed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_builder_input(
    builder: *mut clops_builder,
    tensor: *const clops_tensor,
    value: *mut clops_value,
) -> clops_status {
    adding(builder, value, |builder| {
        Ok(builder.steps()?.input(&raw::one("tensor", tensor)?.info()?)?)
    })
}

/// Adds a copy of a tensor on the host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_builder_constant(
    builder: *mut clops_builder,
    tensor: *const clops_tensor,
    value: *mut clops_value,
) -> clops_status {
    adding(builder, value, |builder| {
        let tensor = raw::one("tensor", tensor)?;
        Ok(builder.steps()?.constant_from(tensor.view(&tensor.info()?)?)?)
    })
}

/// Adds any operator, and gives a value for each of its outputs. That of a scatter in place must be among the
/// pipeline's outputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_builder_add(
    builder: *mut clops_builder,
    op: *const clops_op,
    inputs: *const clops_value,
    input_count: usize,
    outputs: *mut clops_value,
    output_count: usize,
) -> clops_status {
    status(|| {
        let (builder, (name, make)) = (raw::one_mut("builder", builder)?, clops_op::filled(op)?);
        let inputs = builder.values(raw::many("inputs", inputs, input_count)?)?;
        let outputs = raw::many_mut("outputs", outputs, output_count)?;
        let added = builder.steps()?.add_any(name, &inputs, |infos| {
            let op = made(make, infos, &[])?;
            plan::output_count(output_count, op.outputs().len()).map(|()| op)
        })?;
        outputs.iter_mut().zip(added).for_each(|(output, value)| *output = builder.number(value));
        Ok(())
    })
}

/// Adds the steps of another pipeline, which fuse with those around them, and gives a value for each of its
/// outputs. A model's section must not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_builder_add_pipeline(
    builder: *mut clops_builder,
    pipeline: *const clops_pipeline,
    inputs: *const clops_value,
    input_count: usize,
    outputs: *mut clops_value,
    output_count: usize,
) -> clops_status {
    status(|| {
        let (builder, other) = (raw::one_mut("builder", builder)?, raw::one("pipeline", pipeline)?);
        if other.section.as_ref().is_some_and(|section| section.wait().is_some()) {
            return Err(Failure::Argument(
                "the section waits for a shape, and so cannot be a step",
            ));
        }
        let inputs = builder.values(raw::many("inputs", inputs, input_count)?)?;
        let outputs = raw::many_mut("outputs", outputs, output_count)?;
        plan::output_count(output_count, other.pipeline.outputs().len())?;
        let added = builder.steps()?.pipeline(&other.pipeline, &inputs)?;
        outputs.iter_mut().zip(added).for_each(|(output, value)| *output = builder.number(value));
        Ok(())
    })
}

/// Adds `clops_to_frame` with the settings and any boxes of the `clops_prepare` step that gave `prepared`. It
/// follows that step's crop.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_builder_to_frame(
    builder: *mut clops_builder,
    points: clops_value,
    prepared: clops_value,
    clips: bool,
    value: *mut clops_value,
) -> clops_status {
    adding(builder, value, |builder| {
        let (points, prepared) = (builder.value(points)?, builder.value(prepared)?);
        Ok(builder.steps()?.to_frame(points, prepared, clips)?)
    })
}

/// Adds the same elements in row-major order, in another shape.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_builder_reshape(
    builder: *mut clops_builder,
    input: clops_value,
    shape: *const i64,
    rank: usize,
    value: *mut clops_value,
) -> clops_status {
    adding(builder, value, |builder| {
        let input = builder.value(input)?;
        Ok(builder.steps()?.reshape(input, &raw::shape(shape, rank)?)?)
    })
}

/// The type and shape of a value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_builder_describe(
    builder: *const clops_builder,
    value: clops_value,
    tensor: *mut clops_tensor,
) -> clops_status {
    raw::giving("tensor", tensor, || {
        let builder = raw::one("builder", builder)?;
        clops_tensor::of(builder.steps.as_ref().ok_or(FINISHED)?.info(builder.value(value)?)?)
    })
}

/// Drops the steps that `outputs` do not need, and fuses the rest. The builder is then good only for freeing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_builder_finish(
    builder: *mut clops_builder,
    outputs: *const clops_value,
    output_count: usize,
    pipeline: *mut *mut clops_pipeline,
) -> clops_status {
    creating("pipeline", pipeline, || {
        let builder = raw::one_mut("builder", builder)?;
        let outputs = builder.values(raw::many("outputs", outputs, output_count)?)?;
        let pipeline = builder.steps.take().ok_or(FINISHED)?.finish(&outputs)?;
        Ok(clops_pipeline::new(pipeline, builder.values.clone(), None))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_builder_free(builder: *mut clops_builder) -> clops_status {
    handle::free(builder)
}
