//! Brings what a kernel found wrong with its data to the thread that started it, at that thread's next wait.

use crate::bound::Buffer;
use crate::error::Result;
use crate::ffi;
use clops_kernels::launch::Cause;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A thread. None has the number 0.
pub(crate) type Owner = usize;

/// Unlike `thread::current`, this never allocates.
pub(crate) fn this_thread() -> Owner {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    thread_local!(static NUMBER: Owner = NEXT.fetch_add(1, Relaxed));
    NUMBER.with(|number| *number)
}

/// Where the runs of one operator note bad data.
#[derive(Debug)]
pub(crate) struct Alarm {
    pub buffer: Buffer,
    cause: Cause,
    /// The operator's.
    queue: Arc<ffi::Queue>,
}

impl Alarm {
    const BYTES: usize = 16;

    fn read(&self, queue: &ffi::Queue) -> Result<[u32; 2]> {
        let mut words = [0; 2];
        queue.read(&self.buffer.memory, 0, bytemuck::cast_slice_mut(&mut words))?;
        Ok(words)
    }
}

/// An alarm that runs may have raised since it was last read.
struct Armed {
    alarm: Arc<Alarm>,
    owner: Owner,
    /// How often a run counts each index.
    visits: usize,
}

/// An error that its owner has not heard yet.
struct Raised {
    error: clops_core::Error,
    owner: Owner,
    /// Whether another thread has, which read a result of the owner's.
    was_overheard: bool,
}

/// Those of one context.
#[derive(Default)]
pub(crate) struct Alarms {
    all: Vec<Arc<Alarm>>,
    armed: Vec<Armed>,
    raised: Vec<Raised>,
    /// It reads an alarm without waiting for work that came after the caller's wait.
    idle_queue: Option<ffi::Queue>,
}

impl Alarms {
    pub fn add(
        &mut self,
        (context, device): (&ffi::Context, ffi::Id),
        queue: &Arc<ffi::Queue>,
        cause: Cause,
    ) -> Result<Arc<Alarm>> {
        // Only these two lists still hold the alarm of an operator that was dropped.
        self.settle(|armed| Ok(Arc::strong_count(&armed.alarm) == 2))?;
        self.all.retain(|alarm| Arc::strong_count(alarm) > 1);
        if self.idle_queue.is_none() {
            self.idle_queue = Some(context.queue(device)?);
        }
        let memory = context.buffer(cl_sys::CL_MEM_READ_WRITE, Alarm::BYTES)?;
        queue.write(&memory, &[0; Alarm::BYTES])?;
        let alarm = Arc::new(Alarm { buffer: memory.into(), cause, queue: queue.clone() });
        self.all.push(alarm.clone());
        // So that arming allocates nothing.
        self.armed.reserve(self.all.len() - self.armed.len());
        Ok(alarm)
    }

    /// Before a run. If another thread ran the operator last and has not waited since, this waits.
    pub fn take_over(&mut self, alarm: &Arc<Alarm>) -> Result {
        self.settle(|armed| Ok(Arc::ptr_eq(&armed.alarm, alarm) && armed.owner != this_thread()))
    }

    /// After a run.
    pub fn arm(&mut self, alarm: &Arc<Alarm>, visits: usize) {
        self.armed.retain(|armed| !Arc::ptr_eq(&armed.alarm, alarm));
        self.armed.push(Armed { alarm: alarm.clone(), owner: this_thread(), visits });
    }

    /// After a wait for an event, or for all of the queue `finished`. It reports the caller's own errors, and
    /// those of the thread whose results it waited for.
    pub fn hear(&mut self, finished: Option<&Arc<ffi::Queue>>, producer: Owner) -> Result {
        let (own, idle_queue) = (this_thread(), self.idle_queue.take());
        let settled = self.settle(|Armed { alarm, owner, .. }| match &idle_queue {
            _ if ![own, producer].contains(owner) => Ok(false),
            Some(idle) if finished.is_none_or(|queue| !Arc::ptr_eq(queue, &alarm.queue)) => {
                Ok(alarm.read(idle)?[0] != 0)
            }
            _ => Ok(true),
        });
        self.idle_queue = idle_queue;
        settled?;
        if let Some(place) = self.raised.iter().position(|raised| raised.owner == own) {
            return Err(self.raised.swap_remove(place).error.into());
        }
        match self.raised.iter_mut().find(|it| it.owner == producer && !it.was_overheard) {
            Some(raised) => {
                raised.was_overheard = true;
                Err(raised.error.into())
            }
            None => Ok(()),
        }
    }

    /// Reads and disarms the alarms that are `chosen`. Each thread keeps one error.
    fn settle(&mut self, chosen: impl Fn(&Armed) -> Result<bool>) -> Result {
        for place in (0..self.armed.len()).rev() {
            let armed @ &Armed { ref alarm, owner, visits } = &self.armed[place];
            if !chosen(armed)? {
                continue;
            }
            if let words @ [1..=u32::MAX, _] = alarm.read(&alarm.queue)? {
                alarm.queue.write(&alarm.buffer.memory, &[0; Alarm::BYTES])?;
                self.raised.retain(|raised| raised.owner != owner);
                let error = alarm.cause.error(words, visits);
                self.raised.push(Raised { error, owner, was_overheard: false });
            }
            self.armed.remove(place);
        }
        Ok(())
    }
}
