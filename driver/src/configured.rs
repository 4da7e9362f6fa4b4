use crate::bound::BoundKernel;
use crate::context::lock;
use crate::error::{Error, Result};
use crate::operands::{Many, Output, Outputs};
use crate::replay::{Recording, Request};
use crate::run::{Prepared, Recorded, Run};
use crate::{Device, Inputs, TensorView, TensorViewMut};
use cl_sys::{
    CL_KERNEL_COMPILE_WORK_GROUP_SIZE, CL_KERNEL_WORK_GROUP_SIZE, CL_MEM_READ_ONLY,
    CL_MEM_READ_WRITE,
};
use clops_core::plan::{self, Executor, Infos, Map, Rounds};
use clops_core::{Operand, Operator, Prepare, Rect, Selector, TensorInfo};
use clops_kernels::launch::{Cause, Launcher, Limits, Needs, Provider, Queue};
use clops_kernels::program::Program;
use std::fmt;
use std::hash::{BuildHasher, RandomState};

/// An operator that is ready to run on a device, any number of times.
///
/// A run may use other tensors, other strides and offsets, and shorter extents on any axis. It
/// compiles nothing, allocates nothing, and creates no OpenCL buffer, program or kernel.
pub struct Configured<Op> {
    operator: Op,
    state: State,
}

/// All of it but the operator. Its code is compiled once, and not for each type of operator.
struct State {
    prepared: Prepared,
    /// What was prepared for. The list in a `Concat` is the user's type, and might change.
    inputs: Vec<TensorInfo>,
    seed: u32,
    /// How many times the latest run counted each skipped tuple, if it counted.
    counted: Option<usize>,
    recording: Recording,
}

impl<Op: fmt::Debug> fmt::Debug for Configured<Op> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Configured").field("operator", &self.operator).finish_non_exhaustive()
    }
}

/// Gathers what an operator needs.
struct Preparation {
    prepared: Prepared,
    scratch_bytes: u64,
    tables: Vec<u8>,
    alarm: Option<Cause>,
}

impl Prepared {
    pub fn add(&mut self, program: &'static Program) -> Result {
        if self.programs.iter().any(|(known, _)| *known == program) {
            return Ok(());
        }
        let (info, kernels) = (self.device.info(), self.device.context().kernels(program)?);
        for kernel in &kernels {
            let query = |what| kernel.query(info.id, what);
            let group = match query(CL_KERNEL_COMPILE_WORK_GROUP_SIZE).value::<[usize; 3]>()? {
                [0, ..] => query(CL_KERNEL_WORK_GROUP_SIZE).value()?,
                [promised, ..] => promised,
            };
            self.limits = info.limits(group.min(self.limits.group));
        }
        self.programs.push((program, kernels.into_iter().map(BoundKernel::new).collect()));
        Ok(())
    }
}

impl Provider for Preparation {
    type Error = Error;

    fn program(&mut self, program: &'static Program) -> Result {
        self.prepared.add(program)
    }

    fn limits(&self) -> Limits {
        self.prepared.limits
    }

    fn scratch(&mut self, bytes: u64) {
        self.scratch_bytes = self.scratch_bytes.max(bytes);
    }

    fn alarm(&mut self, cause: Cause) {
        self.alarm = Some(cause);
    }

    fn table(&mut self, offset: usize, bytes: &[u8]) {
        self.tables.resize(self.tables.len().max(offset + bytes.len()), 0);
        self.tables[offset..][..bytes.len()].copy_from_slice(bytes);
    }
}

impl Device {
    /// Prepares the kernels that `operator` may need, and reserves its scratch memory.
    ///
    /// Kernels come from the [bundle](Self::load_bundle), or else are built from source, once for
    /// each opened device.
    pub fn configure<Op: Operator + Clone>(&self, operator: &Op) -> Result<Configured<Op>> {
        let (inputs, output) = (operator.inputs(), operator.output());
        let tensors = [inputs, std::slice::from_ref(output)];
        let state = self.prepare(tensors, &|needs| operator.lower(&inputs, output, needs))?;
        Ok(Configured { operator: operator.clone(), state })
    }

    /// Like [`configure`](Self::configure), for an operator with several outputs. Run it with
    /// [`Configured::select`].
    pub fn configure_selector<Op: Selector + Clone>(
        &self,
        selector: &Op,
    ) -> Result<Configured<Op>> {
        let tensors @ [inputs, outputs] = [selector.inputs(), selector.outputs()];
        let state = self.prepare(tensors, &|needs| selector.lower(&inputs, &outputs, needs))?;
        Ok(Configured { operator: selector.clone(), state })
    }

    fn prepare(
        &self,
        [inputs, outputs]: [&[TensorInfo]; 2],
        lower: &dyn Fn(&mut Needs<Preparation>) -> Result,
    ) -> Result<State> {
        let context = self.context();
        for info in inputs.iter().chain(outputs) {
            // Kernels also count elements in 32 bits, even those that share memory or are empty.
            let elements: usize = info.shape().iter().map(|&extent| extent.max(1)).product();
            let (bytes, limit) = ((elements * info.dtype().size()) as u64, u32::MAX.into());
            context.check_size(info.buffer_bytes() as u64)?;
            if bytes > limit {
                return Err(Error::TooLarge { bytes, limit });
            }
        }
        let mut preparation = Preparation {
            prepared: Prepared::new(self),
            scratch_bytes: 0,
            tables: Vec::new(),
            alarm: None,
        };
        lower(&mut Needs(&mut preparation))?;

        let Preparation { mut prepared, scratch_bytes, tables, alarm } = preparation;
        context.check_size(scratch_bytes)?;
        if scratch_bytes > 0 {
            prepared.scratch =
                Some(context.handle.buffer(CL_MEM_READ_WRITE, scratch_bytes as usize)?.into());
        }
        if !tables.is_empty() {
            let buffer = prepared
                .tables
                .insert(context.handle.buffer(CL_MEM_READ_ONLY, tables.len())?.into());
            self.queue().write(&buffer.memory, &tables)?;
        }
        let add = |cause| {
            lock(&context.alarms).add((&context.handle, context.info.id), self.queue(), cause)
        };
        prepared.alarm = alarm.map(add).transpose()?;
        let seed = RandomState::new().hash_one(0) as u32;
        let recording = Recording::new(inputs.len() + outputs.len());
        Ok(State { prepared, inputs: inputs.to_vec(), seed, counted: None, recording })
    }
}

struct Descriptors<'a>(&'a dyn Many);

impl Infos for Descriptors<'_> {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn info(&self, input: usize) -> &TensorInfo {
        self.0.get(input).info
    }
}

impl<Op> Configured<Op> {
    /// The operator, with its descriptors.
    pub fn operator(&self) -> &Op {
        &self.operator
    }

    /// Whether it launches kernels of the program of this name.
    #[doc(hidden)]
    pub fn uses_program(&self, name: &str) -> bool {
        self.state.prepared.programs.iter().any(|(program, _)| program.name == name)
    }

    /// How many index tuples of the latest run were out of range, and skipped. This waits for the queue.
    pub fn skipped(&self) -> Result<usize> {
        self.state.skipped()
    }
}

impl State {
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

    /// `names` are what errors call an input and an output.
    fn launch(
        &mut self,
        [inputs, outputs]: [&dyn Many; 2],
        in_place: bool,
        names: [&dyn Fn(usize) -> Operand; 2],
        check: &dyn Fn() -> std::result::Result<(), clops_core::Error>,
        lower: &dyn Fn(&mut Launcher<Recorded>) -> Result,
    ) -> Result {
        let whole_blocks = (0..inputs.len()).all(|input| inputs.get(input).has_whole_blocks());
        let request = Request { inputs, outputs, in_place, whole_blocks };
        let is_known = self.recording.serves(&request);
        if !is_known {
            check()?;
            if inputs.len() != self.inputs.len() {
                return Err(clops_core::Error::InputCount {
                    expected: self.inputs.len(),
                    found: inputs.len(),
                }
                .into());
            }
            for (input, configured) in self.inputs.iter().enumerate() {
                plan::check_fit(names[0](input), inputs.get(input).info, configured)?;
            }
            self.recording.start(&request);
        }
        let device = &self.prepared.device;
        (0..inputs.len()).try_for_each(|it| inputs.get(it).check(device, names[0](it)))?;
        (0..outputs.len()).try_for_each(|it| outputs.get(it).check(device, names[1](it)))?;
        let (limits, recording) = (self.prepared.limits, &mut self.recording);
        self.counted = None;
        let ran = Run::with(&mut self.prepared, inputs, outputs, |mut run| {
            if is_known {
                return recording.replay(|call, grid| run.enqueue(call, grid));
            }
            let mut launcher =
                Launcher::new(Recorded(run, recording), limits, whole_blocks, self.seed);
            lower(&mut launcher)?;
            let counted = launcher.counted();
            recording.finish(counted);
            Ok(())
        });
        if let Prepared { alarm: Some(alarm), device, .. } = &self.prepared {
            lock(&device.context().alarms).arm(alarm, self.recording.counted.unwrap_or(1));
        }
        ran.map(|()| self.counted = self.recording.counted)
    }
}

impl<Op: Operator> Configured<Op> {
    /// Checks the tensors and enqueues the work.
    ///
    /// It waits only if the queue holds several hundred launches, or to read the axes of a
    /// [`ReverseBy`](clops_core::ReverseBy). An index or a scale that fails the run is reported by this
    /// thread's next wait.
    pub fn run<'a>(&mut self, inputs: impl Inputs, output: impl Into<TensorViewMut<'a>>) -> Result {
        self.run_on(&inputs, output.into())
    }

    #[doc(hidden)]
    pub fn run_on(&mut self, inputs: &dyn Many, TensorViewMut(output): TensorViewMut) -> Result {
        self.launch_one(inputs, output, false, |operator, launcher| {
            operator.lower(&Descriptors(inputs), output.info, launcher)
        })
    }

    fn launch_one(
        &mut self,
        inputs: &dyn Many,
        output: TensorView,
        in_place: bool,
        lower: impl Fn(&Op, &mut Launcher<Recorded>) -> Result,
    ) -> Result {
        let Self { operator, state } = self;
        for (input, view) in (0..inputs.len().min(operator.inputs().len()))
            .map(|it| (it, inputs.get(it)))
            .filter(|it| !it.1.is_one_of_many)
        {
            operator.check_length(input, view.info, view.tensor.bytes)?;
        }
        state.launch(
            [inputs, &output],
            in_place,
            [&|input| operator.operand(input), &|_| Operand::Output],
            &|| plan::check_run(operator, &Descriptors(inputs), output.info),
            &|launcher| lower(operator, launcher),
        )
    }
}

impl<Op: Selector> Configured<Op> {
    /// Checks the tensors and enqueues the work. Counts stay on the device, so it waits only if the
    /// queue holds several hundred launches.
    pub fn select(&mut self, inputs: impl Inputs, outputs: &mut [impl Output]) -> Result {
        self.select_on(&inputs, &Outputs(outputs))
    }

    #[doc(hidden)]
    pub fn select_on(&mut self, inputs: &dyn Many, outputs: &dyn Many) -> Result {
        let infos = [inputs, outputs].map(Descriptors);
        let Self { operator: selector, state } = self;
        state.launch(
            [inputs, outputs],
            false,
            [&|input| selector.operand(input), &Operand::NthOutput],
            &|| plan::check_selection(selector, &infos[0], &infos[1]),
            &|launcher| selector.lower(&infos[0], &infos[1], launcher),
        )
    }
}

impl Configured<Prepare> {
    /// Changes the crop for later runs, as [`Prepare::set_crop`] does. It neither waits nor allocates.
    pub fn set_crop(&mut self, crop: Rect) -> Result {
        self.operator.set_crop(crop)?;
        self.state.recording.leave_gap();
        Ok(())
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
        self.launch_one(&data, data, true, |_, launcher| {
            launcher.round(&Map::in_place(data.info), Op::MODE)
        })
    }
}
