//! An OpenCL library that forwards to a real one, and can count, fail and imitate.
//!
//! Its state belongs to the calling thread, so tests that run at once do not see each other.
#![allow(unsafe_code, reason = "it implements OpenCL's C interface")]

mod call;
mod entry;
mod imitate;
mod import;
mod intercept;
mod state;

use clops_driver::{Device, Error, Library, Survey};
use intercept::{BEFORE_LAUNCH, STATE};
use state::State;
use std::collections::BTreeSet;

pub use entry::real;
pub use state::{Quirks, Record};

/// Starts afresh with `quirks`.
pub fn library(quirks: Quirks) -> Library {
    std::sync::LazyLock::force(&entry::REAL);
    STATE.set(State { quirks, ..State::default() });
    // SAFETY: each entry has the signature of the function that it stands for.
    unsafe { Library::from_resolver("the test layer", entry::resolve) }.unwrap()
}

/// Starts afresh with `quirks`, and opens the best device.
pub fn open(quirks: Quirks) -> Result<Device, Error> {
    Survey::of(&library(quirks)).best()?.open()
}

/// What the layer has seen on this thread.
pub fn record() -> Record {
    STATE.with_borrow(|state| state.record.clone())
}

/// How many launches it has seen.
pub fn launches() -> usize {
    record().count("clEnqueueNDRangeKernel")
}

/// Makes a call fail, after `calls` more have not.
pub fn fail_in(calls: usize) {
    STATE.with_borrow_mut(|state| {
        state.quirks.fail_call = Some(state.record.calls.values().sum::<usize>() + calls)
    });
}

/// The kernels that `work` would launch. They do not run, and do not go on the record.
pub fn rehearse(work: impl FnOnce()) -> BTreeSet<(String, String)> {
    let swap = |drops_launches, launched| {
        STATE.with_borrow_mut(|state| {
            state.drops_launches = drops_launches;
            std::mem::replace(&mut state.record.launched, launched)
        })
    };
    let real = swap(true, BTreeSet::new());
    work();
    swap(false, real)
}

/// Calls `hook` with the buffers of each launch that `work` is about to make. The hook may use the device.
pub fn with_hook<T>(hook: impl FnMut(&[u64]) + 'static, work: impl FnOnce() -> T) -> T {
    BEFORE_LAUNCH.set(Some(Box::new(hook)));
    let result = work();
    BEFORE_LAUNCH.set(None);
    result
}

/// Reports a fault to the latest context's callback from another thread, as a driver does.
pub fn report_fault(message: &'static std::ffi::CStr) {
    let (callback, argument) = STATE.with_borrow(|state| state.callback).expect("a callback");
    std::thread::spawn(move || callback(message.as_ptr(), 0, 0, argument)).join().unwrap();
}
