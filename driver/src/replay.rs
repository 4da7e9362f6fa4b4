//! Planning takes a quarter of a small run, so a run of one launch is remembered and repeated.

use crate::inputs::Many;
use clops_core::TensorInfo;
use clops_kernels::launch::{Buffer, Call, Grid};
use clops_kernels::program::Program;

/// More than any kernel takes.
const MOST_BUFFERS: usize = 8;

/// A launch without its values, which its kernel still holds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Launch {
    program: &'static Program,
    kernel: &'static str,
    buffers: [Buffer; MOST_BUFFERS],
    buffer_count: usize,
    pub grid: Grid,
}

impl Launch {
    pub fn of(call: &Call, grid: Grid) -> Option<Self> {
        let (mut buffers, buffer_count) = ([Buffer::Output; MOST_BUFFERS], call.buffers.len());
        buffers.get_mut(..buffer_count)?.copy_from_slice(call.buffers);
        Some(Self { program: call.program, kernel: call.kernel, buffers, buffer_count, grid })
    }

    pub fn call(&self) -> Call<'_> {
        let buffers = &self.buffers[..self.buffer_count];
        Call { program: self.program, kernel: self.kernel, buffers, params: &[], local_bytes: 0 }
    }
}

/// All that planning reads, besides the operator.
pub(crate) struct Request<'a> {
    pub inputs: &'a dyn Many,
    pub output: &'a TensorInfo,
    pub in_place: bool,
    pub whole_blocks: bool,
}

impl Request<'_> {
    fn descriptors(&self) -> impl Iterator<Item = &TensorInfo> {
        (0..self.inputs.len()).map(|input| self.inputs.get(input).info).chain([self.output])
    }

    fn flags(&self) -> [bool; 2] {
        [self.in_place, self.whole_blocks]
    }
}

/// The latest run's request, and its launch if it took just one.
pub(crate) struct Replay {
    descriptors: Vec<TensorInfo>,
    flags: [bool; 2],
    launch: Option<Launch>,
}

impl Replay {
    pub fn new(inputs: usize) -> Self {
        Self { descriptors: Vec::with_capacity(inputs + 1), flags: [false; 2], launch: None }
    }

    /// The launch that serves `request`. It is forgotten either way, since a run that fails may
    /// leave the kernel with other values.
    pub fn take(&mut self, request: &Request) -> Option<Launch> {
        let launch = self.launch.take();
        if self.flags == request.flags() && request.descriptors().eq(&self.descriptors) {
            return launch;
        }
        self.flags = request.flags();
        self.descriptors.clear();
        // A request with too many inputs is about to be refused.
        self.descriptors.extend(request.descriptors().take(self.descriptors.capacity()).cloned());
        None
    }

    /// The only launch of the request that was last passed to `take`.
    pub fn remember(&mut self, launch: Option<Launch>) {
        self.launch = launch;
    }
}
