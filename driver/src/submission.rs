//! Binds the buffers of one run to the kernels that were prepared for it.

use crate::alarms::this_thread;
use crate::context::lock;
use crate::error::{Error, Result, Stash};
use crate::operands::{Many, each};
use crate::origin::Origin;
use crate::prepared::Prepared;
use crate::replay::{LAUNCHES, Recording};
use clops_core::plan;
use clops_kernels::launch::{Buffer, Call, Grid, Launcher, Queue};
use std::sync::atomic::Ordering::Relaxed;

/// Configuring prepares all that any run can ask for. This stands in for a panic if it did not.
const UNPREPARED: Error = Error::Unusable { reason: "the run needs more than was configured" };

/// The inputs and the outputs of a run, and any count of its rows.
type Tensors<'a> = [&'a dyn Many; 3];

impl Prepared {
    /// Repeats `recording` if that is whole, and otherwise enqueues and records what `lower` launches.
    pub fn submit(
        &mut self,
        tensors: Tensors,
        recording: &mut Recording,
        whole_blocks: bool,
        lower: impl FnOnce(&mut Launcher) -> plan::Result,
    ) -> Result {
        self.acquiring(tensors, |prepared| {
            if recording.is_whole {
                let mut launches = recording.launches.iter();
                return launches
                    .try_for_each(|(call, grid)| prepared.enqueue(tensors, call, *grid));
            }
            let Prepared { limits, seed, .. } = *prepared;
            let (launches, stash) = (&mut recording.launches, Stash::default());
            let mut queue = Submission { prepared, tensors, launches, is_whole: true, stash };
            let mut launcher = Launcher::new(&mut queue, limits, whole_blocks, seed);
            let (lowered, counted) = (lower(&mut launcher), launcher.counted());
            queue.stash.recover(lowered)?;
            (recording.is_whole, recording.counted) = (queue.is_whole, counted);
            Ok(())
        })
    }

    /// Lets `work` enqueue launches, with any external memory acquired.
    fn acquiring(&mut self, tensors: Tensors, work: impl FnOnce(&mut Self) -> Result) -> Result {
        let [read, written, _] = tensors.map(|all| each(all).map(|view| view.tensor));
        if written.clone().any(|output| !output.is_writable()) {
            return Err(Error::Unusable { reason: "it is read-only, and so cannot be an output" });
        }
        let Prepared { alarm, device, .. } = &*self;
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
        let result = acquire.and_then(|()| work(self));
        if acquired == 0 {
            return result;
        }
        // Whatever failed, each buffer that was acquired goes back to its other users.
        let queue = self.device.queue();
        let releases =
            external.take(acquired).map(|(it, memory)| it.release.enqueue(queue, memory));
        releases.fold(result, Result::and).and(queue.flush())
    }

    fn enqueue(&mut self, [inputs, outputs, count]: Tensors, call: &Call, grid: Grid) -> Result {
        let Prepared { programs, scratch, tables, alarm, device, .. } = self;
        let found = programs.iter_mut().find(|(program, ..)| *program == call.program);
        let index = call.program.kernels.iter().position(|&name| name == call.kernel);
        let ((program, name, kernels), index) = found.zip(index).ok_or(UNPREPARED)?;
        let kernel = &mut kernels[index];

        let buffers = call.buffers.iter().map(|buffer| match *buffer {
            Buffer::Input(input) => Ok(&inputs.get(input).tensor.buffer),
            Buffer::Output(output) => Ok(&outputs.get(output).tensor.buffer),
            Buffer::Count => Ok(&count.get(0).tensor.buffer),
            Buffer::Scratch => scratch.as_ref().ok_or(UNPREPARED),
            Buffer::Alarm => alarm.as_ref().map(|alarm| &alarm.buffer).ok_or(UNPREPARED),
            Buffer::Tables => tables.as_ref().ok_or(UNPREPARED),
        });
        // A pass's own kernel has in registers what the general one has in local memory.
        let local_bytes = if name == program.name { call.local_bytes } else { 0 };
        kernel.bind(buffers, call, local_bytes)?;
        device.launch(&kernel.kernel, grid)
    }
}

/// A run as a launcher sees it. It also records what it does.
struct Submission<'a> {
    prepared: &'a mut Prepared,
    tensors: Tensors<'a>,
    launches: &'a mut Vec<(Call, Grid)>,
    is_whole: bool,
    stash: Stash,
}

impl Queue for Submission<'_> {
    fn enqueue(&mut self, call: &Call, grid: Grid) -> plan::Result {
        self.is_whole &= self.launches.len() < LAUNCHES;
        if self.is_whole {
            self.launches.push((call.clone(), grid));
        }
        self.stash.keep(self.prepared.enqueue(self.tensors, call, grid))
    }

    fn read_scratch(&mut self, host: &mut [u8]) -> plan::Result {
        // What follows depends on the data.
        self.is_whole = false;
        let Prepared { scratch, device, .. } = &self.prepared;
        let scratch = scratch.as_ref().ok_or(UNPREPARED);
        let read = scratch.and_then(|scratch| device.queue().read(&scratch.memory, 0, host));
        self.stash.keep(device.waited_in_a_run(read))
    }
}
