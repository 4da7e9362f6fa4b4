use crate::alarms::{Owner, this_thread};
use crate::context::{Context, lock};
use crate::error::{Error, Result};
use crate::{DeviceInfo, Survey, ffi};
use clops_kernels::launch::Grid;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

/// At most twice this many launches are in flight, since a driver's memory grows with each.
const LAUNCHES_PER_MARKER: usize = 256;

/// An opened device, with one in-order queue. A clone is another handle on the same queue.
///
/// Dropping the last handle, and the last operator configured on it, waits for the queue.
#[derive(Clone, Debug)]
pub struct Device(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    backlog: Mutex<Backlog>,
    queue: Arc<ffi::Queue>,
    context: Arc<Context>,
    /// How many of the context's faults this queue's waits have reported.
    faults_seen: Arc<AtomicUsize>,
}

#[derive(Debug, Default)]
struct Backlog {
    launches: usize,
    /// The load of the launches since the last flush that was made here.
    load: f32,
    marker: Option<ffi::Event>,
}

impl Drop for Shared {
    fn drop(&mut self) {
        // A queue that may still be busy stays on the context's list.
        if self.queue.finish().is_ok() {
            lock(&self.context.queues).retain(|queue| !Arc::ptr_eq(queue, &self.queue));
        }
    }
}

impl DeviceInfo {
    /// Opens the device, with a context and a queue of its own.
    pub fn open(&self) -> Result<Device> {
        let faults = ffi::Faults::new();
        let handle = ffi::Context::new(&self.library.api, self.platform_id, self.id, &faults)?;
        let queue = handle.queue(self.id)?;
        Ok(Device::on(Context::new(self.clone(), handle, faults), queue))
    }
}

impl Device {
    /// Opens the best OpenCL device: a GPU, wherever it is listed, and otherwise any.
    ///
    /// [`Survey`] offers the choice.
    pub fn open() -> Result<Self> {
        Survey::take().best()?.open()
    }

    pub(crate) fn on(context: Arc<Context>, queue: ffi::Queue) -> Self {
        let queue = Arc::new(queue);
        lock(&context.queues).push(queue.clone());
        let faults_seen = Arc::default();
        // Earlier faults hit no work of this queue.
        context.faults.after(&faults_seen);
        Self(Arc::new(Shared { backlog: Mutex::default(), queue, context, faults_seen }))
    }

    /// A handle with a queue of its own, which shares this one's tensors and programs.
    ///
    /// Work on different queues is unordered, except by [`wait_for`](Self::wait_for).
    pub fn new_queue(&self) -> Result<Self> {
        Ok(Self::on(self.context().clone(), self.context().handle.queue(self.info().id)?))
    }

    /// What the device says of itself.
    pub fn info(&self) -> &DeviceInfo {
        &self.context().info
    }

    /// Starts the work on this queue, without waiting. Mali's drivers hold it back until then, or
    /// until something waits or takes an [`event`](Self::event).
    pub fn flush(&self) -> Result {
        self.queue().flush()
    }

    /// Waits for all work on this queue.
    ///
    /// Like every wait, it reports an [`Error::Fault`] that the device has had since the last, and an index,
    /// a scale or a score that failed a run of this thread.
    pub fn finish(&self) -> Result {
        self.waited(self.queue().finish())
    }

    /// Every wait whose result reaches the caller goes through this.
    pub(crate) fn waited(&self, result: Result) -> Result {
        self.waited_for(this_thread(), result)
    }

    /// The same for results that the thread `producer` computed.
    pub(crate) fn waited_for(&self, producer: Owner, result: Result) -> Result {
        self.waited_in_a_run(result)?;
        lock(&self.context().alarms).hear(Some(self.queue()), producer)
    }

    pub(crate) fn waited_in_a_run(&self, result: Result) -> Result {
        // The driver's own words say more than a status does.
        self.context().check_faults(&self.0.faults_seen).and(result)
    }

    /// An event that is done once the work enqueued so far is.
    pub fn event(&self) -> Result<Event> {
        let handle = self.queue().marker()?;
        self.queue().flush()?;
        Ok(Event {
            handle,
            context: self.context().clone(),
            faults_seen: self.0.faults_seen.clone(),
            producer: this_thread(),
        })
    }

    /// Holds later work on this queue back until `event` is done. The caller does not wait.
    pub fn wait_for(&self, event: &Event) -> Result {
        if !Arc::ptr_eq(&event.context, self.context()) {
            return Err(Error::ForeignEvent);
        }
        self.queue().wait_for(&event.handle)
    }

    pub(crate) fn context(&self) -> &Arc<Context> {
        &self.0.context
    }

    pub(crate) fn queue(&self) -> &Arc<ffi::Queue> {
        &self.0.queue
    }

    /// Enqueues a kernel, and waits if the host has run too far ahead of the device.
    pub(crate) fn launch(&self, kernel: &ffi::Kernel, grid: Grid) -> Result {
        let mut backlog = lock(&self.0.backlog);
        // A driver may make one job of all launches up to a flush, and kill that for its length.
        if backlog.load + grid.load > 1.0 {
            self.flush()?;
            backlog.load = 0.0;
        }
        self.queue().launch(kernel, grid)?;
        backlog.load += grid.load;
        backlog.launches += 1;
        if backlog.launches < LAUNCHES_PER_MARKER {
            return Ok(());
        }
        backlog.launches = 0;
        let earlier = backlog.marker.replace(self.queue().marker()?);
        self.queue().flush()?;
        earlier.map_or(Ok(()), |marker| self.waited_in_a_run(marker.wait()))
    }
}

/// A point in a queue, from [`Device::event`].
#[derive(Debug)]
pub struct Event {
    pub(crate) handle: ffi::Event,
    context: Arc<Context>,
    faults_seen: Arc<AtomicUsize>,
    producer: Owner,
}

impl Event {
    /// Waits for the work before the event.
    pub fn wait(&self) -> Result {
        let result = self.handle.wait();
        self.context.check_faults(&self.faults_seen).and(result)?;
        lock(&self.context.alarms).hear(None, self.producer)
    }

    /// Whether the work before the event is done. It does not wait.
    pub fn is_done(&self) -> Result<bool> {
        let result = self.handle.is_done();
        let is_done = self.context.check_faults(&self.faults_seen).and(result)?;
        if is_done { self.wait().map(|()| true) } else { Ok(false) }
    }
}
