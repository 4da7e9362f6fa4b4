//! Binds the buffers of one run to the kernels that were prepared for it.

use crate::alarms::this_thread;
use crate::context::lock;
use crate::error::{Error, Result, Stash};
use crate::operands::{Many, each};
use crate::origin::Origin;
use crate::prepared::Prepared;
use crate::replay::Recording;
use clops_core::plan;
use clops_kernels::launch::{Buffer, Call, Grid, Queue};
use std::sync::atomic::Ordering::Relaxed;

/// Configuring prepares all that any run can ask for. This stands in for a panic if it did not.
const UNPREPARED: Error = Error::Unusable { reason: "the run needs more than was configured" };

/// The launches of one run.
pub(crate) struct Submission<'a> {
    prepared: &'a mut Prepared,
    inputs: &'a dyn Many,
    outputs: &'a dyn Many,
}

impl<'a> Submission<'a> {
    /// Lets `work` enqueue launches, with any external memory acquired.
    pub fn with(
        prepared: &'a mut Prepared,
        inputs: &'a dyn Many,
        outputs: &'a dyn Many,
        work: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        let [read, written] = [inputs, outputs].map(|all| each(all).map(|view| view.tensor));
        if written.clone().any(|output| !output.is_writable()) {
            return Err(Error::Unusable { reason: "it is read-only, and so cannot be an output" });
        }
        let Prepared { alarm, device, .. } = &*prepared;
        alarm.iter().try_for_each(|alarm| lock(&device.context().alarms).take_over(alarm))?;
        let mut producers = read.clone().map(|input| input.producer.load(Relaxed));
        if let Some(producer) =
            alarm.as_ref().map(|_| this_thread()).or(producers.find(|&it| it != 0))
        {
            written.clone().for_each(|output| output.producer.store(producer, Relaxed));
        }
        let all = read.chain(written);
        let external = all.clone().enumerate().filter_map(|(number, tensor)| {
            let Origin::DmaBuf(_, Some(external)) = &tensor.origin else { return None };
            let is_repeat = all.clone().take(number).any(|earlier| std::ptr::eq(earlier, tensor));
            (!is_repeat).then_some((external, &tensor.buffer.memory))
        });

        let mut acquired = 0;
        let acquire = external.clone().try_for_each(|(external, memory)| {
            external.acquire.enqueue(device.queue(), memory).map(|()| acquired += 1)
        });
        let mut run = Self { prepared, inputs, outputs };
        let result = acquire.and_then(|()| work(&mut run));
        if acquired == 0 {
            return result;
        }
        // Whatever failed, each buffer that was acquired goes back to its other users.
        let queue = run.prepared.device.queue();
        let releases =
            external.take(acquired).map(|(it, memory)| it.release.enqueue(queue, memory));
        releases.fold(result, Result::and).and(queue.flush())
    }

    pub fn enqueue(&mut self, call: &Call, grid: Grid) -> Result {
        let Prepared { programs, scratch, tables, alarm, device, .. } = self.prepared;
        let kernels = programs.iter_mut().find(|(program, _)| *program == call.program);
        let index = call.program.kernels.iter().position(|&name| name == call.kernel);
        let kernel = kernels
            .zip(index)
            .map(|((_, kernels), index)| &mut kernels[index])
            .ok_or(UNPREPARED)?;

        let buffers = call.buffers.iter().map(|buffer| match *buffer {
            Buffer::Input(input) => Ok(&self.inputs.get(input).tensor.buffer),
            Buffer::Output(output) => Ok(&self.outputs.get(output).tensor.buffer),
            Buffer::Scratch => scratch.as_ref().ok_or(UNPREPARED),
            Buffer::Alarm => alarm.as_ref().map(|alarm| &alarm.buffer).ok_or(UNPREPARED),
            Buffer::Tables => tables.as_ref().ok_or(UNPREPARED),
        });
        kernel.bind(buffers, call.params, call.local_bytes)?;
        device.launch(&kernel.kernel, grid)
    }

    /// Enqueues and records what `lower` launches.
    pub fn record(
        &mut self,
        recording: &mut Recording,
        lower: impl FnOnce(&mut dyn Queue) -> plan::Result,
    ) -> Result {
        let mut queue = Recorded { submission: self, recording, stash: Stash::default() };
        let lowered = lower(&mut queue);
        queue.stash.recover(lowered)
    }
}

/// A submission as a launcher sees it. It also records what it does.
struct Recorded<'a, 'b> {
    submission: &'a mut Submission<'b>,
    recording: &'a mut Recording,
    stash: Stash,
}

impl Queue for Recorded<'_, '_> {
    fn enqueue(&mut self, call: &Call, grid: Grid) -> plan::Result {
        self.recording.add(call, grid);
        self.stash.keep(self.submission.enqueue(call, grid))
    }

    fn read_scratch(&mut self, host: &mut [u8]) -> plan::Result {
        // What follows depends on the data.
        self.recording.leave_gap();
        let Prepared { scratch, device, .. } = &self.submission.prepared;
        let scratch = scratch.as_ref().ok_or(UNPREPARED);
        let read = scratch.and_then(|scratch| device.queue().read(&scratch.memory, 0, host));
        self.stash.keep(device.waited_in_a_run(read))
    }
}
