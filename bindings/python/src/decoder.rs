//! Decoders, by a family's name or from a cut.

use crate::call::prepare;
use crate::device::Device;
use crate::errors::Result;
use crate::runner::Runner;
use crate::settings::{Object, read, with_quant};
use clops_core::TensorInfo;
use clops_pipeline::catalogue::next;
use clops_pipeline::{Decoder, DecoderOptions, Extra, Family};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

/// A runner, and the name of its fourth output if it has one.
pub type Made = (Runner, Option<&'static str>);

/// After the options may come a picture's arguments, and the settings of its `prepare`.
pub fn options(settings: &Bound<PyTuple>) -> Result<DecoderOptions> {
    let settings = &mut settings.iter().map(Object);
    let mut options: DecoderOptions = next(settings)?;
    if let Some::<Vec<TensorInfo>>(picture) = next(settings)? {
        options.frame = Some(prepare(settings, &picture)?.0);
    }
    Ok(options)
}

pub fn ready(
    py: Python,
    decoder: &Decoder,
    device: Option<Device>,
    threads: usize,
) -> Result<Made> {
    let extra = decoder.extra().map(|extra| match extra {
        Extra::Keypoints { .. } => "keypoints",
        Extra::Angle => "angles",
        _ => "coefficients",
    });
    Ok((Runner::new(py, decoder.pipeline().clone(), Vec::new(), device, threads)?, extra))
}

/// Each of `outputs` is a shape and a type, and any quantisation.
#[pyfunction]
pub fn decoder<'py>(
    family: &str,
    outputs: Vec<(Bound<'py, PyAny>, Bound<'py, PyAny>)>,
    settings: &Bound<'py, PyTuple>,
    device: Option<Device>,
    threads: usize,
) -> Result<Made> {
    let infos = outputs.iter().map(|(like, quant)| with_quant(read(like)?, quant));
    let (infos, mut options) = (infos.collect::<Result<Vec<_>>>()?, options(settings)?);
    let (py, (family, extra)) = (settings.py(), Family::named(family)?);
    options.extra = options.extra.or(extra);
    ready(py, &py.detach(|| Decoder::new(family, &infos, &options))?, device, threads)
}
