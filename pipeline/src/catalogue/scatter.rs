//! The scatters, which share their forms.

use super::names::Named;
use crate::AnyOp;
use clops_core::*;
use std::sync::Arc;

/// How the updates that land on one place are combined.
#[derive(Clone, Copy)]
pub enum Combination {
    By(Reduction),
    Mean,
}

impl Named for Combination {
    fn all() -> impl Iterator<Item = (&'static str, Self)> {
        Reduction::all().map(|(name, it)| (name, Self::By(it))).chain([("mean", Self::Mean)])
    }
}

/// What the output starts as.
pub enum Start {
    /// The first input.
    Data,
    Zeros(TensorInfo),
    InPlace(TensorInfo),
}

pub struct ScatterForm {
    pub start: Start,
    pub wraps: bool,
    pub skips: bool,
    pub includes_self: Option<bool>,
}

macro_rules! scatter {
    ($op:ident, $form:ident, $inputs:ident $(, $rest:ident)*) => {{
        let op = match (&$form.start, $inputs) {
            (Start::Data, [data, indices, updates]) => $op::new(data, indices, updates $(, $rest)*),
            (Start::Zeros(like), [indices, updates]) => $op::into_zeros(like, indices, updates $(, $rest)*),
            (Start::InPlace(like), [indices, updates]) => $op::in_place(like, indices, updates $(, $rest)*),
            _ => Err(Error::InputCount { expected: 3, found: $inputs.len() }),
        }?;
        let op = op.wrap_negative($form.wraps).skip_out_of_range($form.skips);
        Ok(Arc::new($form.includes_self.into_iter().fold(op, $op::include_self)))
    }};
}

impl ScatterForm {
    pub fn by_tuples(
        &self,
        inputs: &[TensorInfo],
        combination: Combination,
    ) -> Result<AnyOp, Error> {
        match combination {
            Combination::By(reduction) => scatter!(Scatter, self, inputs, reduction),
            Combination::Mean => scatter!(ScatterMean, self, inputs),
        }
    }

    pub fn by_elements(
        &self,
        inputs: &[TensorInfo],
        axis: i32,
        reduction: Reduction,
    ) -> Result<AnyOp, Error> {
        scatter!(ScatterElements, self, inputs, axis, reduction)
    }
}
