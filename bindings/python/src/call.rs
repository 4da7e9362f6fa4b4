//! What a call by name runs: an operator of the catalogue, or one that works on a picture.

use crate::errors::Result;
use crate::picture::Picture;
use crate::settings::Object;
use crate::source::Source;
use clops_core::{
    Cropping, Draw, MaskOptions, ModelInput, Operator, Overlay, Prepare, Rect, TensorInfo, ToFrame,
};
use clops_pipeline::AnyOp;
use clops_pipeline::catalogue::{self, next};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use std::sync::Arc;

/// An operator, or several that share their inputs.
pub struct Call {
    /// What a pipeline calls the step.
    pub name: &'static str,
    pub ops: Vec<AnyOp>,
    pub sources: Vec<Source>,
}

impl Call {
    pub fn new(name: &str, settings: &Bound<PyTuple>, arguments: &[TensorInfo]) -> Result<Self> {
        let settings = &mut settings.iter().map(Object);
        let mut sources = Vec::new();
        let (name, ops): (_, Vec<AnyOp>) = match (name, arguments) {
            ("prepare", _) => {
                let op;
                (op, sources) = prepare(settings, arguments)?;
                ("prepare", vec![Arc::new(op)])
            }
            // Its settings are whether it clips, the picture's arguments, and then those of its `prepare`.
            ("to_frame", [points, boxes @ ..]) => {
                let (clips, picture): (bool, Vec<TensorInfo>) = (next(settings)?, next(settings)?);
                let op = ToFrame::new(&prepare(settings, &[&picture, boxes].concat())?.0, points)?;
                ("to_frame", vec![Arc::new(if clips { op.clipped() } else { op })])
            }
            ("masks_in_frame", _) => {
                let (layout, quant, is_separate) =
                    (next(settings)?, next(settings)?, next(settings)?);
                let picture: Vec<TensorInfo> = next(settings)?;
                let options = MaskOptions::in_frame(&prepare(settings, &picture)?.0)?;
                (
                    "masks",
                    vec![Arc::new(catalogue::masks(
                        arguments,
                        options,
                        layout,
                        quant,
                        is_separate,
                    )?)],
                )
            }
            ("draw", _) => ("draw", vec![Arc::new(draw(settings, arguments)?)]),
            _ => catalogue::make(name, settings, arguments)?,
        };
        Ok(Self { name, ops, sources })
    }

    pub fn inputs(&self) -> &[TensorInfo] {
        self.ops[0].inputs()
    }
}

fn draw<'py>(
    settings: &mut impl Iterator<Item = Object<'py>>,
    arguments: &[TensorInfo],
) -> Result<Draw> {
    let (picture, like): (_, TensorInfo) = (Picture::read(settings)?, next(settings)?);
    let (overlays, scale, skeleton): (Vec<Overlay>, Option<usize>, Option<Vec<[u16; 2]>>) =
        (next(settings)?, next(settings)?, next(settings)?);
    let mut draw = Draw::new(&picture.find(std::slice::from_ref(&like))?.0)?
        .shaped(like.shape())?
        .visibility(next(settings)?);
    draw = scale.into_iter().try_fold(draw, Draw::scale)?;
    draw = skeleton.iter().try_fold(draw, |draw, it| draw.skeleton(it))?;
    Ok(overlays
        .into_iter()
        .zip(arguments)
        .try_fold(draw, |draw, (overlay, info)| draw.with(overlay, info))?)
}

/// Any `arguments` after the picture are its boxes, matrices or map, and their count.
pub fn prepare<'py>(
    settings: &mut impl Iterator<Item = Object<'py>>,
    arguments: &[TensorInfo],
) -> Result<(Prepare, Vec<Source>)> {
    let picture = Picture::read(settings)?;
    let (model, cropping): (ModelInput, Cropping) = (next(settings)?, next(settings)?);
    let (larger, at): (Option<TensorInfo>, Option<[usize; 2]>) = (next(settings)?, next(settings)?);
    let crop: Option<Rect> = next(settings)?;
    let (frame, mut sources) = picture.find(arguments)?;
    let first = picture.planes.unwrap_or(1).min(arguments.len());
    if !sources.is_empty() {
        sources.extend((first..arguments.len()).map(Source::whole));
    }
    let prepare = Prepare::with_others(&frame, (cropping, &arguments[first..]), &model, crop)?;
    match larger.zip(at) {
        Some((larger, at)) => Ok((prepare.into_rows(&larger, at)?, sources)),
        None => Ok((prepare, sources)),
    }
}
