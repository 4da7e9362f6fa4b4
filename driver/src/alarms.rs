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
    /// It reads the alarm without waiting for work that came after the caller's wait.
    idle_queue: Arc<ffi::Queue>,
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
    armed: Vec<Armed>,
    raised: Vec<Raised>,
    /// Each alarm has a clone.
    idle_queue: Option<Arc<ffi::Queue>>,
}

impl Alarms {
    pub fn add(
        &mut self,
        (context, device): (&ffi::Context, ffi::Id),
        queue: &Arc<ffi::Queue>,
        cause: Cause,
    ) -> Result<Arc<Alarm>> {
        // Only this list still holds the alarm of an operator that was dropped.
        self.settle(|armed| Ok(Arc::strong_count(&armed.alarm) == 1))?;
        let idle_queue = match &self.idle_queue {
            Some(queue) => queue.clone(),
            None => self.idle_queue.insert(context.queue(device)?.into()).clone(),
        };
        let memory = context.buffer(cl_sys::CL_MEM_READ_WRITE, Alarm::BYTES)?;
        queue.write(&memory, &[0; Alarm::BYTES])?;
        // Room for every alarm, so that arming allocates nothing.
        self.armed.reserve(Arc::strong_count(&idle_queue));
        Ok(Arc::new(Alarm { buffer: memory.into(), cause, queue: queue.clone(), idle_queue }))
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
        let own = this_thread();
        self.settle(|Armed { alarm, owner, .. }| {
            let is_finished = finished.is_some_and(|queue| Arc::ptr_eq(queue, &alarm.queue));
            let is_asked_for = [own, producer].contains(owner);
            Ok(is_asked_for && (is_finished || alarm.read(&alarm.idle_queue)?[0] != 0))
        })?;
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
