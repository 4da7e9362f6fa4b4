//! OpenCL's C interface, behind handles that own their objects.
#![allow(unsafe_code, reason = "every call into OpenCL is unsafe")]

mod api;
mod extensions;
mod faults;
mod handle;
mod program;
mod query;
mod queue;

pub use api::Api;
pub use extensions::{ArmImport, ExternalMemory, ImportSource};
pub use faults::Faults;
pub use handle::{Context, Event, Id, Kernel, Memory, Program, Queue};
pub use program::Argument;

use crate::error::{Error, Result};

fn check(call: &'static str, status: i32) -> Result {
    if status == cl_sys::CL_SUCCESS { Ok(()) } else { Err(Error::Call { call, status }) }
}

fn checked(name: &'static str, call: impl FnOnce() -> i32) -> Result {
    check(name, faults::listen_during(name, call))
}

/// Calls a function that returns a status.
macro_rules! call {
    ($api:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $crate::ffi::checked(stringify!($name), || ($api.$name)($($argument),*))
    };
}

/// Calls a function that returns a pointer, and puts its status in a last argument.
macro_rules! create {
    ($api:expr, $name:ident($($argument:expr),* $(,)?)) => {{
        let mut created = std::ptr::null_mut();
        let checked = $crate::ffi::checked(stringify!($name), || {
            let mut status = cl_sys::CL_SUCCESS;
            created = ($api.$name)($($argument,)* &mut status);
            status
        });
        checked.map(|()| created)
    }};
}

use {call, create};
