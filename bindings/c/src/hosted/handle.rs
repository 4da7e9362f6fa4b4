//! Handles, and the strings and bytes that cross the boundary.

use crate::failure::{Failure, Result, clops_status};
use crate::last_error::status;
use crate::raw;
use std::ffi::{CStr, CString, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;

/// Runs a function's body, and hands what that makes to the caller.
pub unsafe fn creating<T>(
    name: &'static str,
    place: *mut *mut T,
    body: impl FnOnce() -> Result<T>,
) -> clops_status {
    raw::making(name, place, || Ok(Box::into_raw(Box::new(body()?))))
}

/// `handle` is null, or from `creating` and not used again.
pub unsafe fn free<T>(handle: *mut T) -> clops_status {
    status(|| {
        drop((!handle.is_null()).then(|| Box::from_raw(handle)));
        Ok(())
    })
}

pub unsafe fn path<'a>(name: &'static str, text: *const c_char) -> Result<&'a OsStr> {
    raw::check(name, text).map(|()| OsStr::from_bytes(CStr::from_ptr(text).to_bytes()))
}

/// C reads it up to any zero byte.
pub fn c_string(text: &str) -> CString {
    CString::new(text.split('\0').next().unwrap_or_default()).unwrap_or_default()
}

pub fn nth<'a, T>(name: &'static str, all: &'a [T], number: usize) -> Result<&'a T> {
    all.get(number).ok_or(Failure::NoSuch { name, number, count: all.len() })
}

/// Writes the size of a bundle, and the bundle itself unless `bytes` is null.
pub unsafe fn hand_over(
    bundle: &[u8],
    bytes: *mut c_void,
    capacity: usize,
    size: *mut usize,
) -> Result {
    raw::check("size", size)?;
    size.write(bundle.len());
    if !bytes.is_null() {
        raw::check_count("bytes", bundle.len(), capacity)?;
        raw::many_mut("bytes", bytes.cast(), bundle.len())?.copy_from_slice(bundle);
    }
    Ok(())
}
