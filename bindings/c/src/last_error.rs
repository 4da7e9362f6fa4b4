//! Turns a call's result into a status, and keeps its message.

use crate::failure::{Failure, Result, clops_status};
use core::ffi::c_char;
use core::sync::atomic::{AtomicUsize, Ordering};

/// The message of this thread's latest failure, or "". It lasts until the thread's next failure.
///
/// Firmware has one message for the whole program, of at most 191 bytes.
#[unsafe(no_mangle)]
pub extern "C" fn clops_last_error() -> *const c_char {
    kept::message()
}

/// How many index tuples this thread's latest run on the CPU skipped, as they were out of range. For a device,
/// ask `clops_runner_skipped`. Firmware has one count for the whole program.
#[unsafe(no_mangle)]
pub extern "C" fn clops_last_skipped() -> usize {
    with_skipped(|count| count.load(Ordering::Relaxed))
}

pub fn keep_skipped(skipped: usize) {
    with_skipped(|count| count.store(skipped, Ordering::Relaxed));
}

fn with_skipped<T>(work: impl FnOnce(&AtomicUsize) -> T) -> T {
    cfg_select! {
        feature = "std" => {
            thread_local!(static SKIPPED: AtomicUsize = const { AtomicUsize::new(0) });
            SKIPPED.with(work)
        }
        _ => {
            static SKIPPED: AtomicUsize = AtomicUsize::new(0);
            work(&SKIPPED)
        }
    }
}

/// Every function's body runs in this.
pub fn status(body: impl FnOnce() -> Result) -> clops_status {
    #[cfg(feature = "std")]
    let body = || {
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(body)).unwrap_or_else(|panic| {
            let words = panic.downcast_ref::<String>().map(String::as_str);
            let words = words.or(panic.downcast_ref().copied()).unwrap_or_default();
            Err(Failure::Worded(
                clops_status::CLOPS_ERROR_INTERNAL,
                format!("a fault in clops: {words}"),
            ))
        })
    };
    body().map_or_else(report, |()| clops_status::CLOPS_OK)
}

#[cold]
fn report(failure: Failure) -> clops_status {
    let status = failure.status();
    kept::keep(failure);
    status
}

#[cfg(feature = "std")]
mod kept {
    use super::*;
    use std::cell::RefCell;

    thread_local!(static MESSAGE: RefCell<String> = RefCell::new("\0".into()));

    // A destructor or an exit handler may call in after the thread's own storage has gone.
    pub fn keep(failure: Failure) {
        let _ = MESSAGE.try_with(|message| message.replace(format!("{failure}\0")));
    }

    pub fn message() -> *const c_char {
        MESSAGE.try_with(|message| message.borrow().as_ptr().cast()).unwrap_or(c"".as_ptr())
    }
}

/// The failure is worded only when that is asked for, so that other firmware links no words.
#[cfg(not(feature = "std"))]
mod kept {
    use super::*;
    use core::fmt::Write;
    use core::sync::atomic::AtomicBool;

    type Kept = (Option<Failure>, heapless::String<192, u8>);

    /// A task that interrupts another here goes without, since waiting would never end.
    fn alone<T>(work: impl FnOnce(&mut Kept) -> T) -> Option<T> {
        static IS_TAKEN: AtomicBool = AtomicBool::new(false);
        static mut KEPT: Kept = (None, heapless::String::new());
        (!IS_TAKEN.swap(true, Ordering::Acquire)).then(|| {
            let kept = &raw mut KEPT;
            // SAFETY: the flag keeps all others out.
            let result = work(unsafe { &mut *kept });
            IS_TAKEN.store(false, Ordering::Release);
            result
        })
    }

    pub fn keep(failure: Failure) {
        alone(|kept| kept.0 = Some(failure));
    }

    pub fn message() -> *const c_char {
        let worded = alone(|(failure, text)| {
            text.clear();
            let _ = write!(text, "{}", failure.as_ref()?);
            if text.len() == text.capacity() {
                text.pop();
            }
            text.push('\0').ok().map(|()| text.as_ptr().cast())
        });
        worded.flatten().unwrap_or(c"".as_ptr())
    }
}
