//! What all handles of one opened device share.

use crate::alarms::Alarms;
use crate::error::{Error, Result};
use crate::programs::Programs;
use crate::{DeviceInfo, ffi};
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// No update under these locks can be left half done, so a panic elsewhere spoils nothing.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct Context {
    pub programs: Mutex<Programs>,
    pub alarms: Mutex<Alarms>,
    /// Every queue that may have work in flight.
    pub queues: Mutex<Vec<Arc<ffi::Queue>>>,
    pub handle: ffi::Context,
    pub faults: ffi::Faults,
    pub info: DeviceInfo,
}

/// The name alone: a bundle's binaries are megabytes.
impl std::fmt::Debug for Context {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.info.name.fmt(f)
    }
}

impl Context {
    pub fn new(info: DeviceInfo, handle: ffi::Context, faults: ffi::Faults) -> Arc<Self> {
        Arc::new(Self {
            programs: Mutex::new(Programs::new()),
            alarms: Mutex::default(),
            queues: Mutex::default(),
            handle,
            faults,
            info,
        })
    }

    /// Waits for every queue, before the host touches memory that any of them might.
    pub fn finish_all(&self) -> Result {
        lock(&self.queues).iter().try_for_each(|queue| queue.finish())
    }

    /// Fails once for each `seen` after a fault, since the driver does not say whose work it hit.
    pub fn check_faults(&self, seen: &AtomicUsize) -> Result {
        self.faults.after(seen).map_or(Ok(()), |message| Err(Error::Fault { message }))
    }

    pub fn check_size(&self, bytes: u64) -> Result {
        let limit = self.info.max_tensor_bytes;
        if bytes <= limit { Ok(()) } else { Err(Error::TooLarge { bytes, limit }) }
    }
}
