//! Tidies up when the command is interrupted or aborts, as it does when memory runs out.
#![allow(unsafe_code, reason = "signal handlers are installed through the C library")]

use std::ffi::{CString, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::OnceLock;

/// A list that only grows, so that a handler can read it without a lock.
struct Temporary {
    path: CString,
    next: OnceLock<Box<Temporary>>,
}

static TEMPORARIES: OnceLock<Box<Temporary>> = OnceLock::new();

/// Has a signal remove `path`, if it still exists then.
pub fn remove_on_signal(path: &Path) {
    let path = CString::new(path.as_os_str().as_bytes()).unwrap_or_default();
    let mut end = &TEMPORARIES;
    while let Some(temporary) = end.get() {
        end = &temporary.next;
    }
    // Only the main thread writes files.
    let _ = end.set(Box::new(Temporary { path, next: OnceLock::new() }));
}

extern "C" fn end(signal: c_int) {
    const ABORTED: &str = "error: the command had to stop; the likely cause is a lack of memory\n";
    // SAFETY: POSIX allows each of these calls in a handler, and the pointers are to live data.
    unsafe {
        for temporary in std::iter::successors(TEMPORARIES.get(), |temporary| temporary.next.get())
        {
            libc::unlink(temporary.path.as_ptr());
        }
        if signal == libc::SIGABRT {
            libc::write(libc::STDERR_FILENO, ABORTED.as_ptr().cast(), ABORTED.len());
            libc::_exit(1);
        }
        // A shell stops its script only if the command dies of the signal itself.
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

pub fn handle_signals() {
    // SAFETY: the handler has the right signature, and is safe at any moment.
    unsafe {
        for signal in [libc::SIGABRT, libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM] {
            // What `nohup` or a shell has set to be ignored stays so.
            if libc::signal(signal, end as *const () as libc::sighandler_t) == libc::SIG_IGN {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
        // A file that outgrows `ulimit -f` is then an ordinary failed write.
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
}
