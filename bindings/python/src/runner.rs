//! Runs operators and pipelines, with the GIL released.

use crate::array::{Array, claim, encoded_as};
use crate::call::Call;
use crate::claims::{FORKS, any_pair};
use crate::device::{Device, Tensor, zeros};
use crate::errors::{Result, value_error};
use crate::settings::read;
use crate::source::{self, Source};
use clops_core::{Operator, TensorInfo, View, ViewMut, plan};
use clops_pipeline::onnx::Section;
use clops_pipeline::{EVERY_PASS, Error, OneThread, Pipeline, Pool, Threads, Workers};
use numpy::PyUntypedArray;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};

type Objects<'py> = Bound<'py, PyTuple>;

const OVERLAP: &str = "two outputs may share memory";

/// Nothing unless they and `out` are all plain NumPy arrays. Python turns anything else into those.
fn arrays<'py>(
    arguments: &Objects<'py>,
    out: Option<&Objects<'py>>,
) -> Result<Option<Vec<Array<'py>>>> {
    let mut all = arguments.iter().chain(out.into_iter().flatten().filter(|it| !it.is_none()));
    if !all.all(|it| it.is_exact_instance_of::<PyUntypedArray>()) {
        return Ok(None);
    }
    let mut arrays = Vec::with_capacity(arguments.len());
    for object in arguments {
        arrays.push(Array::input(&object)?);
    }
    Ok(Some(arrays))
}

/// Calls `work` on `out`, or where that has none on new arrays, and returns them. As in NumPy, an input that overlaps an output
/// is copied first.
fn on_cpu<'py, 'a>(
    py: Python<'py>,
    mut inputs: Vec<Array<'py>>,
    expected: impl Iterator<Item = &'a TensorInfo> + Clone,
    out: Option<&Objects<'py>>,
    work: impl FnOnce(&[View], &mut [ViewMut]) -> Result + Send,
) -> Result<Objects<'py>> {
    let count = expected.clone().count();
    plan::output_count(out.map_or(count, |out| out.len()), count)?;
    let mut outputs = Vec::<Array>::with_capacity(count);
    for (number, like) in expected.enumerate() {
        let Some(out) = out.map(|out| out.get_item(number)).transpose()?.filter(|it| !it.is_none())
        else {
            outputs.push(Array::empty(py, like)?);
            continue;
        };
        let mut output = Array::output(&out)?;
        output.info = encoded_as(&output.info, like)?;
        plan::check_output(&output.info, like)?;
        for input in inputs.iter_mut().filter(|input| input.overlaps(&output)) {
            *input = input.dense_copy()?;
        }
        outputs.push(output);
    }
    let given = if out.is_some() { &outputs[..] } else { &[] };
    if any_pair(given, |it| it.addresses.clone(), Array::overlaps) {
        return value_error(OVERLAP);
    }
    let _claim = claim(py, &inputs, given);
    let views: Vec<_> = inputs.iter().map(Array::view).collect();
    let mut written: Vec<_> = outputs.iter_mut().map(Array::view_mut).collect();
    py.detach(|| work(&views, &mut written))?;
    Ok(PyTuple::new(py, outputs.into_iter().map(|output| output.object))?)
}

/// Runs a call once on the CPU, unless an argument is no plain array. It needs no `Runner`, as it keeps nothing.
#[pyfunction]
pub fn run<'py>(
    name: &str,
    settings: &Objects<'py>,
    arguments: &Objects<'py>,
    out: Option<&Objects<'py>>,
) -> Result<Option<Objects<'py>>> {
    let (py, Some(arguments)) = (arguments.py(), arrays(arguments, out)?) else { return Ok(None) };
    let infos: Vec<_> = arguments.iter().map(|it| it.info.clone()).collect();
    let call = Call::new(name, settings, &infos)?;
    let inputs = source::inputs(arguments, &call.sources, call.inputs(), Array::dense_copy)?;
    // While one call has the threads, others do their own work.
    let shared = lock(&POOL).clone();
    let mut taken = shared.as_ref().and_then(|pool| pool.try_lock().ok());
    let pool = taken.as_deref_mut();
    let expected = call.ops.iter().flat_map(|op| op.outputs());
    let ran = on_cpu(py, inputs, expected, out, |inputs, mut outputs| {
        let alone: &mut dyn Threads = &mut OneThread;
        let mut workers = Workers::new(pool.map_or(alone, |pool| pool));
        call.ops.iter().try_for_each(|op| {
            let own = outputs.split_off_mut(..op.outputs().len()).unwrap_or_default();
            workers.reserve(&**op)?;
            Ok(workers.run(&**op, &inputs, own).map(drop)?)
        })
    });
    ran.map(Some)
}

/// The threads of calls outside a pipeline. The outer lock is held only with the GIL, and so never across a fork.
/// Nothing waits for the inner one.
static POOL: Mutex<Option<Arc<Mutex<Pool>>>> = Mutex::new(None);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[pyfunction]
pub fn set_threads(count: &Bound<PyAny>) -> Result {
    *lock(&POOL) = Some(Arc::new(Pool::new(read(count)?).into()));
    Ok(())
}

/// Prepares a call for a device, for arguments of these shapes and types.
#[pyfunction]
pub fn configure(
    name: &str,
    settings: &Objects,
    arguments: &Bound<PyAny>,
    device: Device,
) -> Result<Runner> {
    let call = Call::new(name, settings, &read::<Vec<_>>(arguments)?)?;
    let pipeline = match &call.ops[..] {
        [op] => Pipeline::of(op.clone()),
        _ => side_by_side(&call)?,
    };
    Runner::new(arguments.py(), pipeline, call.sources, Some(device), 1)
}

fn side_by_side(call: &Call) -> Result<Pipeline, Error> {
    let (mut steps, mut outputs) = (Pipeline::builder(), Vec::new());
    let inputs = call.inputs().iter().map(|it| steps.input(it)).collect::<Result<Vec<_>, _>>()?;
    for op in &call.ops {
        outputs.extend(steps.add_any(call.name, &inputs, |_| Ok(op.clone()))?);
    }
    steps.finish(&outputs)
}

/// A configured pipeline, which may be a section of an ONNX cut. Threads take turns at it.
#[pyclass(frozen, module = "clops._native")]
pub struct Runner {
    /// Locked only with the GIL released, which the holder may be waiting for.
    ready: Mutex<clops_pipeline::Runner>,
    /// `FORKS` when the lock was last known to be sound.
    forks: AtomicUsize,
    pub pipeline: Pipeline,
    pub sources: Vec<Source>,
    section: Option<Section>,
    device: Option<Device>,
}

impl Runner {
    pub fn new(
        py: Python,
        pipeline: Pipeline,
        sources: Vec<Source>,
        device: Option<Device>,
        threads: usize,
    ) -> Result<Self> {
        let on = device.as_ref().map(|device| &device.0);
        let ready = py.detach(|| clops_pipeline::Runner::new(&pipeline, on, threads))?.into();
        let forks = FORKS.load(Relaxed).into();
        Ok(Self { ready, forks, pipeline, sources, section: None, device })
    }

    pub fn of_section(
        py: Python,
        section: Section,
        device: Option<Device>,
        threads: usize,
    ) -> Result<Self> {
        let runner = Self::new(py, section.pipeline().clone(), Vec::new(), device, threads)?;
        Ok(Self { section: Some(section), ..runner })
    }

    /// A forked child lacks the thread that may have held the lock.
    fn ready(&self) -> Result<&Mutex<clops_pipeline::Runner>> {
        let forks = FORKS.load(Relaxed);
        if self.forks.load(Relaxed) != forks
            && matches!(self.ready.try_lock(), Err(TryLockError::WouldBlock))
        {
            return Err(PyRuntimeError::new_err(
                "a thread was running this pipeline when the process forked; build it again",
            )
            .into());
        }
        self.forks.store(forks, Relaxed);
        Ok(&self.ready)
    }
}

#[pymethods]
impl Runner {
    fn run_on_cpu<'py>(
        &self,
        arguments: &Objects<'py>,
        out: Option<&Objects<'py>>,
    ) -> Result<Option<Objects<'py>>> {
        let ready = self.ready()?;
        let (py, Some(arguments)) = (arguments.py(), arrays(arguments, out)?) else {
            return Ok(None);
        };
        let inputs =
            source::inputs(arguments, &self.sources, self.pipeline.inputs(), Array::dense_copy)?;
        let expected = self.pipeline.outputs_for(&inputs)?;
        let outputs = on_cpu(py, inputs, expected.iter(), out, |inputs, outputs| {
            Ok(lock(ready).run_on_cpu(EVERY_PASS, inputs, outputs)?)
        })?;
        Ok(Some(outputs))
    }

    /// Returns `out`, which overlaps no argument, with new tensors where it has none.
    fn run_on_device(
        &self,
        py: Python,
        arguments: Vec<Tensor>,
        out: Option<Vec<Option<Tensor>>>,
    ) -> Result<Vec<Tensor>> {
        let ready = self.ready()?;
        let Some(Device(device)) = &self.device else { return value_error("this runs on the CPU") };
        let inputs = source::inputs(arguments, &self.sources, self.pipeline.inputs(), |it| {
            it.dense_copy(py, device)
        })?;
        let expected = self.pipeline.outputs_for(&inputs)?;
        let out = out.unwrap_or_else(|| vec![None; expected.len()]);
        plan::output_count(out.len(), expected.len())?;
        let outputs = out
            .into_iter()
            .zip(&expected)
            .map(|(it, like)| it.map_or_else(|| zeros(py, device, like), Ok));
        let outputs = outputs.collect::<Result<Vec<_>>>()?;
        let span = |it: &Tensor| {
            let (buffer, Range { start, end }) = (Arc::as_ptr(&it.buffer), plan::span(&it.info));
            (buffer, start)..(buffer, end)
        };
        if any_pair(&outputs, span, |a, b| a.overlaps(b)) {
            return value_error(OVERLAP);
        }
        let infos = outputs.iter().zip(&expected).map(|(it, like)| encoded_as(&it.info, like));
        let infos = infos.collect::<Result<Vec<_>>>()?;
        infos.iter().zip(&expected).try_for_each(|(info, like)| plan::check_output(info, like))?;
        let views: Vec<_> =
            inputs.iter().map(|it| it.buffer.view(&it.info).one_of_many()).collect();
        let written: Vec<_> =
            outputs.iter().zip(&infos).map(|(it, info)| it.buffer.view(info)).collect();
        py.detach(|| lock(ready).run_on_device(EVERY_PASS, &&views, &&written))?;
        Ok(outputs)
    }

    fn skipped(&self, py: Python) -> Result<usize> {
        let ready = self.ready()?;
        Ok(py.detach(|| lock(ready).skipped())?)
    }

    fn set_crop(&self, py: Python, step: usize, crop: &Bound<PyAny>) -> Result {
        let ready = self.ready()?;
        let (value, crop) =
            (self.pipeline.prepares().nth(step).ok_or(Error::NotPrepared)?, read(crop)?);
        Ok(py.detach(|| lock(ready).set_crop(value, crop)).map(drop)?)
    }

    fn export_bundle(&self, py: Python) -> Result<Vec<u8>> {
        let ready = self.ready()?;
        py.detach(|| match &*lock(ready) {
            clops_pipeline::Runner::Device(ready) => Ok(ready.export_bundle()?),
            _ => value_error("a pipeline on the CPU has no kernels"),
        })
    }

    fn inputs(&self) -> usize {
        self.pipeline.inputs().len()
    }

    fn describe(&self) -> String {
        self.pipeline.to_string()
    }

    fn passes(&self) -> Vec<String> {
        self.pipeline.passes().iter().map(ToString::to_string).collect()
    }

    /// The axis of an output whose length depends on the data, and the output that counts it.
    fn length(&self, output: usize) -> Option<(usize, usize)> {
        self.section.as_ref()?.length(output).map(|length| (length.axis, length.count))
    }

    /// Which of its inputs and outputs must be read before the rest can be built, if there is a rest.
    fn awaited(&self) -> Option<Vec<usize>> {
        Some(self.section.as_ref()?.wait()?.awaited().to_vec())
    }

    fn resume(&self, py: Python, awaited: Vec<Bound<PyAny>>, threads: usize) -> Result<Self> {
        let Some(wait) = self.section.as_ref().and_then(Section::wait) else {
            return value_error("it waits for nothing");
        };
        let arrays = awaited.iter().map(Array::input).collect::<Result<Vec<_>>>()?;
        let _claim = claim(py, &arrays, &[]);
        let views: Vec<_> = arrays.iter().map(Array::view).collect();
        Self::of_section(py, py.detach(|| wait.resume(&views))?, self.device.clone(), threads)
    }
}
