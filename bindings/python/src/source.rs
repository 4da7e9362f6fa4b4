//! A **source** says where one input of a run comes from: an argument of the call, or a view of one.

use crate::array::{Array, encoded_as};
use crate::errors::{Result, value_error};
use clops_core::{Error, TensorInfo};

/// One step from a tensor to a view of it.
#[derive(Clone)]
pub enum Viewing {
    Narrow { axis: usize, start: usize, len: usize },
    Reshape(Vec<usize>),
}

#[derive(Clone, Default)]
pub struct Source {
    pub argument: usize,
    pub steps: Vec<Viewing>,
    /// The shape that the steps start from. Without steps, the run checks the shape.
    pub shape: Vec<usize>,
    /// Whether the outermost axis passes through all steps, and so may have any extent.
    pub is_batch: bool,
}

/// An array or a tensor on a device.
pub trait Argument: AsRef<TensorInfo> + Clone {
    fn info_mut(&mut self) -> &mut TensorInfo;
}

impl AsRef<TensorInfo> for Array<'_> {
    fn as_ref(&self) -> &TensorInfo {
        &self.info
    }
}

impl Argument for Array<'_> {
    fn info_mut(&mut self) -> &mut TensorInfo {
        &mut self.info
    }
}

impl Source {
    pub fn whole(argument: usize) -> Self {
        Self { argument, ..Self::default() }
    }

    pub fn view(&self, whole: &TensorInfo) -> Result<TensorInfo, Error> {
        let mut view = whole.clone();
        for step in &self.steps {
            view = match step {
                &Viewing::Narrow { axis, start, len } => view.narrow(axis, start, len)?,
                Viewing::Reshape(shape) if self.is_batch && shape[0] != whole.shape()[0] => {
                    view.reshape(&[&whole.shape()[..1], &shape[1..]].concat())?
                }
                Viewing::Reshape(shape) => view.reshape(shape)?,
            };
        }
        Ok(view)
    }

    pub fn check(&self, found: &[usize]) -> Result {
        let (Self { argument, shape, .. }, first) = (self, usize::from(self.is_batch));
        if !self.steps.is_empty() && found.get(first..) != shape.get(first..) {
            return value_error(format!("input {argument}: expected {shape:?}, found {found:?}"));
        }
        Ok(())
    }

    /// Where no view has the right shape, this takes one of a dense `copy`.
    fn take<T: Argument>(&self, arguments: &[T], copy: impl Fn(&T) -> Result<T>) -> Result<T> {
        let Some(mut whole) = arguments.get(self.argument).cloned() else {
            return value_error(format!("argument {} is missing", self.argument));
        };
        self.check(whole.as_ref().shape())?;
        *whole.info_mut() = match self.view(whole.as_ref()) {
            Err(Error::NotContiguous { .. }) => {
                whole = copy(&whole)?;
                self.view(whole.as_ref())?
            }
            view => view?,
        };
        Ok(whole)
    }
}

/// The inputs of a run, each with the quantisation of its `configured` one. With no `sources`, they are the `arguments`.
pub fn inputs<T: Argument>(
    arguments: Vec<T>,
    sources: &[Source],
    configured: &[TensorInfo],
    copy: impl Fn(&T) -> Result<T>,
) -> Result<Vec<T>> {
    let mut inputs = arguments;
    if !sources.is_empty() || configured.is_empty() {
        let arguments = std::mem::replace(&mut inputs, Vec::with_capacity(sources.len()));
        for source in sources {
            inputs.push(source.take(&arguments, &copy)?);
        }
    }
    for (input, model) in inputs.iter_mut().zip(configured).filter(|it| it.1.quant().is_some()) {
        *input.info_mut() = encoded_as(input.as_ref(), model)?;
    }
    Ok(inputs)
}
