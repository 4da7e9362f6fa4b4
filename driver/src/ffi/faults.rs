//! What a context's callback hears. A GPU that faults may say so there and nowhere else.

use cl_sys::{CL_SUCCESS, c_char, c_void};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::CStr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

#[derive(Default)]
struct Log {
    faults: usize,
    latest: String,
    /// Heard during a call, which has yet to say whether it failed.
    pending: String,
}

impl Log {
    fn commit(&mut self) {
        self.faults += 1;
        self.latest = std::mem::take(&mut self.pending);
    }
}

/// By number, not by pointer: the application may keep a context, and its callback, after we let go.
static LOGS: Mutex<BTreeMap<usize, Log>> = Mutex::new(BTreeMap::new());

fn with_logs<T>(work: impl FnOnce(&mut BTreeMap<usize, Log>) -> T) -> T {
    work(&mut LOGS.lock().unwrap_or_else(PoisonError::into_inner))
}

#[derive(Clone, Copy, PartialEq)]
enum Thread {
    Elsewhere,
    InCall,
    /// In a call, during which the log of this number heard something.
    Heard(usize),
}

thread_local! {
    static THREAD: Cell<Thread> = const { Cell::new(Thread::Elsewhere) };
}

/// The callback is meant for errors, but drivers also send it warnings and hints. A message has no kind
/// but its words, so one counts as a fault unless it calls itself something less.
fn is_advice(message: &str) -> bool {
    let message = message.to_lowercase();
    let says = |stems: &[&str]| {
        message
            .split(|c: char| !c.is_alphabetic())
            .any(|word| stems.iter().any(|it| word.starts_with(it)))
    };
    says(&["warn", "hint", "note", "info", "perf"])
        && !says(&["err", "fault", "fail", "lost", "out"])
}

pub(super) extern "C" fn callback(
    text: *const c_char,
    _: *const c_void,
    _: usize,
    number: *mut c_void,
) {
    // SAFETY: OpenCL passes a C string, which lasts for this call.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy());
    if text.as_deref().is_some_and(is_advice) {
        return;
    }
    with_logs(|logs| {
        let Some(log) = logs.get_mut(&number.addr()) else { return };
        log.pending = text.unwrap_or_default().trim().to_owned();
        match THREAD.get() {
            Thread::Elsewhere => log.commit(),
            _ => THREAD.set(Thread::Heard(number.addr())),
        }
    });
}

/// Makes an OpenCL call. Drivers also explain failed calls and builds through the callback, and
/// those are no faults: they have a status or a log of their own.
pub(super) fn listen_during(name: &str, call: impl FnOnce() -> i32) -> i32 {
    THREAD.set(Thread::InCall);
    let status = call();
    if let Thread::Heard(number) = THREAD.replace(Thread::Elsewhere)
        && status == CL_SUCCESS
        && name != "clBuildProgram"
    {
        with_logs(|logs| logs.get_mut(&number).map(Log::commit));
    }
    status
}

/// The faults of one context.
#[derive(Debug)]
pub struct Faults {
    pub(super) number: usize,
}

impl Faults {
    pub fn new() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        let number = NEXT.fetch_add(1, Relaxed);
        with_logs(|logs| logs.insert(number, Log::default()));
        Self { number }
    }

    /// The latest fault's message, if there were more than `seen`, which is brought up to date.
    pub fn after(&self, seen: &AtomicUsize) -> Option<String> {
        with_logs(|logs| {
            let log = logs.get(&self.number)?;
            (seen.swap(log.faults, Relaxed) < log.faults).then(|| log.latest.clone())
        })
    }
}

impl Drop for Faults {
    fn drop(&mut self) {
        with_logs(|logs| logs.remove(&self.number));
    }
}
