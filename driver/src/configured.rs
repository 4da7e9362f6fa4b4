use crate::context::lock;
use crate::error::Result;
use crate::operands::{Many, each};
use crate::prepared::Prepared;
use crate::replay::Recording;
use crate::{Device, Inputs, Outputs, TensorView, TensorViewMut};
use clops_core::plan::{self, Executor, Map};
use clops_core::rule::{Erased, Rounds, Run, check_run, output_name};
use clops_core::run::PerOutput;
use clops_core::{Mapping, Operand, Operator, Rect, TensorInfo};
use clops_kernels::launch::{Buffer, InUse, Launcher};
use std::fmt;

/// An operator that is ready to run on a device, any number of times.
///
/// A run may use other tensors, other strides and offsets, and shorter extents on any axis. It
/// compiles nothing, allocates nothing, and creates no OpenCL buffer, program or kernel.
pub struct Configured<Op: ?Sized> {
    state: State,
    operator: Op,
}

/// All of it but the operator. Its code is compiled once, and not for each type of operator.
struct State {
    prepared: Prepared,
    /// What was prepared for. The list in a `Concat` is the user's type, and might change.
    inputs: Vec<TensorInfo>,
    /// How many times the latest run counted each skipped tuple, if it counted.
    counted: Option<usize>,
    recording: Recording,
}

/// Only the first positions of one axis of a dense tensor are in use. A run may write anything in the others.
#[doc(hidden)]
#[derive(Debug)]
pub struct RowCount<'a> {
    /// An i32 scalar, which nothing else may change during the run.
    pub count: TensorView<'a>,
    /// The input that has a selector's scores. Without one, the tensor is the output.
    pub scores: Option<usize>,
    pub axis: usize,
}

impl RowCount<'_> {
    fn in_use(&self, run: Run) -> Option<InUse> {
        let (buffer, info) = match self.scores {
            Some(input) => (Buffer::Input(input), run.input(input)),
            None => (Buffer::Output(0), run.output()),
        };
        InUse::new(buffer, info, self.axis, self.count.info.offset())
    }
}

impl<Op: fmt::Debug + ?Sized> fmt::Debug for Configured<Op> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Configured").field("operator", &&self.operator).finish_non_exhaustive()
    }
}

impl Device {
    /// Prepares the kernels that `operator` may need, and reserves its scratch memory.
    ///
    /// Kernels come from the [bundle](Self::load_bundle), or else are built from source, once for
    /// each opened device.
    pub fn configure<Op: Operator + Clone>(&self, operator: &Op) -> Result<Configured<Op>> {
        let operator = operator.clone();
        Ok(Configured { state: State::new(self, &operator)?, operator })
    }
}

impl<Op: ?Sized> Configured<Op> {
    /// The operator, with its descriptors.
    pub fn operator(&self) -> &Op {
        &self.operator
    }

    /// How many index tuples of the latest run were out of range, and skipped. This waits for the queue.
    pub fn skipped(&self) -> Result<usize> {
        self.state.skipped()
    }
}

impl<Op: Operator> Configured<Op> {
    /// Checks the tensors and enqueues the work. A selector's counts stay on the device.
    ///
    /// It waits only if the queue holds several hundred launches, or to read the axes of a
    /// [`ReverseBy`](clops_core::ReverseBy). An index or a scale that fails the run is reported by this
    /// thread's next wait.
    pub fn run(&mut self, inputs: impl Inputs, outputs: impl Outputs) -> Result {
        self.run_on(&inputs, &outputs)
    }

    /// Changes the crop of a `Prepare` or a `ToFrame` for later runs, as [`Prepare::set_crop`] does. It neither
    /// waits nor allocates.
    ///
    /// [`Prepare::set_crop`]: clops_core::Prepare::set_crop
    pub fn set_crop(&mut self, crop: Rect) -> Result {
        Ok(self.change_crop(crop).map(drop)?)
    }
}

#[doc(hidden)]
impl<Op: Erased + ?Sized> Configured<Op> {
    /// The caller keeps the outputs apart from each other and from the inputs.
    pub fn run_on(&mut self, inputs: &dyn Many, outputs: &dyn Many) -> Result {
        self.state.run(self.operator.erased(), [inputs, outputs], None, None)
    }

    /// The same, where only some rows are in use. It is told of the same ones in each run.
    pub fn run_by(&mut self, inputs: &dyn Many, outputs: &dyn Many, count: &RowCount) -> Result {
        self.state.run(self.operator.erased(), [inputs, outputs], None, Some(count))
    }

    /// Whether it launches kernels of the program of this name.
    pub fn uses_program(&self, name: &str) -> bool {
        self.state.prepared.uses(name)
    }

    pub fn change_crop(&mut self, crop: Rect) -> plan::Result<Mapping> {
        self.state.recording.is_whole = false;
        self.operator.change_crop(crop)
    }
}

/// An operator that a device can [run in place](Configured::run_in_place): `Floor`, `Ceil`, `Round`
/// or `Trunc`. This trait is sealed.
pub trait InPlace: Rounds {}

impl<Op: Rounds> InPlace for Op {}

impl<Op: InPlace> Configured<Op> {
    /// Like [`run`](Self::run), with one tensor as the input and the output.
    pub fn run_in_place<'a>(&mut self, data: impl Into<TensorViewMut<'a>>) -> Result {
        let data = data.into().0;
        self.state.run(&self.operator, [&data, &data], Some(Op::MODE), None)
    }
}

impl State {
    fn new(device: &Device, operator: &dyn Erased) -> Result<Self> {
        let [inputs, outputs] = operator.descriptors();
        Ok(Self {
            prepared: Prepared::new(device, operator)?,
            inputs: inputs.to_vec(),
            counted: None,
            recording: Recording::new(inputs.len() + outputs.len()),
        })
    }

    fn skipped(&self) -> Result<usize> {
        if self.prepared.alarm.is_some() {
            return self.prepared.device.finish().map(|()| 0);
        }
        let (Some(times), Some(scratch)) = (self.counted, &self.prepared.scratch) else {
            return Ok(0);
        };
        let mut word = [0; 4];
        let device = &self.prepared.device;
        device.waited(device.queue().read(&scratch.memory, 0, &mut word))?;
        Ok(u32::from_le_bytes(word) as usize / times)
    }

    /// With `in_place`, it rounds its one tensor so.
    fn run(
        &mut self,
        operator: &dyn Erased,
        [inputs, outputs]: [&dyn Many; 2],
        in_place: Option<plan::Rounding>,
        count: Option<&RowCount>,
    ) -> Result {
        plan::input_count(inputs.len(), self.inputs.len())?;
        plan::output_count(outputs.len(), operator.descriptors()[1].len())?;
        let infos: PerOutput<_> = each(outputs).map(|output| output.info).collect();
        let run = Run { inputs: &inputs, outputs: &infos };
        let whole_blocks = each(inputs).all(|input| input.has_whole_blocks());
        let descriptors = each(inputs).map(|input| input.info).chain(infos.iter().copied());
        self.recording.renew(descriptors, [in_place.is_some(), whole_blocks], || {
            check_run(operator, run)?;
            self.inputs.iter().enumerate().try_for_each(|(input, configured)| {
                plan::check_fit(operator.operand(input), run.input(input), configured)
            })
        })?;
        let device = &self.prepared.device;
        for (input, view) in each(inputs).enumerate() {
            view.check(device, operator.operand(input))?;
            if !view.is_one_of_many {
                operator.check_length(input, view.info, view.tensor.bytes)?;
            }
        }
        (0..outputs.len())
            .try_for_each(|it| outputs.get(it).check(device, output_name(operator, it)))?;
        count.iter().try_for_each(|it| it.count.check(device, Operand::Count))?;

        self.counted = None;
        let lower = |launcher: &mut Launcher| {
            launcher.in_use = count.and_then(|count| count.in_use(run));
            match in_place {
                Some(mode) => launcher.round(&Map::in_place(run.output()), mode),
                None => operator.lower_erased(run, launcher),
            }
        };
        let tensors = [inputs, outputs, count.map_or(&() as &dyn Many, |it| &it.count)];
        let ran = self.prepared.submit(tensors, &mut self.recording, whole_blocks, lower);
        if let Prepared { alarm: Some(alarm), device, .. } = &self.prepared {
            lock(&device.context().alarms).arm(alarm, self.recording.counted.unwrap_or(1));
        }
        ran.map(|()| self.counted = self.recording.counted)
    }
}
