//! The `clGet*` calls.

use super::{Api, Context, Event, Id, Kernel, Memory, Program, Queue, call, check};
use crate::error::{Error, Result};
use bytemuck::Pod;
use cl_sys::*;
use std::ptr::{null_mut, with_exposed_provenance_mut};

/// A query that takes the size of its answer's place, the place, and where to put the true size.
pub struct Query<F>(F);

impl<F: Fn(usize, *mut c_void, *mut usize) -> Result> Query<F> {
    pub fn value<T: Pod>(&self) -> Result<T> {
        let mut value = T::zeroed();
        self.0(size_of::<T>(), (&raw mut value).cast(), null_mut())?;
        Ok(value)
    }

    pub fn list<T: Pod>(&self) -> Result<Vec<T>> {
        let mut bytes = 0;
        self.0(0, null_mut(), &mut bytes)?;
        let mut list = vec![T::zeroed(); bytes / size_of::<T>()];
        if !list.is_empty() {
            self.0(size_of_val(&list[..]), list.as_mut_ptr().cast(), null_mut())?;
        }
        Ok(list)
    }

    pub fn text(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.list()?).trim_end_matches('\0').trim().to_owned())
    }

    fn pointer(&self) -> Result<*mut c_void> {
        self.value().map(with_exposed_provenance_mut)
    }
}

macro_rules! queries {
    ($($owner:ty: fn $method:ident($this:ident $(, $id:ident)?) = $api:expr, $name:ident($($handle:expr),*);)*) => {$(
        impl $owner {
            pub fn $method(&$this, $($id: Id,)? what: u32) -> Query<impl Fn(usize, *mut c_void, *mut usize) -> Result> {
                // SAFETY: the handles are live, and `Query` passes a place of the size that it states.
                Query(move |size, place, true_size| unsafe { call!($api, $name($($handle,)* what, size, place, true_size)) })
            }
        }
    )*};
}

queries! {
    Api: fn platform(self, id) = self, clGetPlatformInfo(id.0);
    Api: fn device(self, id) = self, clGetDeviceInfo(id.0);
    Queue: fn query(self) = self.api, clGetCommandQueueInfo(self.raw);
    Memory: fn query(self) = self.api, clGetMemObjectInfo(self.raw);
    Program: fn query(self) = self.api, clGetProgramInfo(self.raw);
    Program: fn build_query(self, id) = self.api, clGetProgramBuildInfo(self.raw, id.0);
    Kernel: fn query(self, id) = self.api, clGetKernelWorkGroupInfo(self.raw, id.0);
    Event: fn query(self) = self.api, clGetEventInfo(self.raw);
}

/// Asks for a count, and then for that many ids. The status `none` is an empty list.
fn ids(none: i32, get: impl Fn(u32, *mut *mut c_void, *mut u32) -> Result) -> Result<Vec<Id>> {
    let mut count = 0;
    match get(0, null_mut(), &mut count) {
        Err(Error::Call { status, .. }) if status == none => return Ok(Vec::new()),
        counted => counted?,
    }
    let mut ids = vec![null_mut(); count as usize];
    if count > 0 {
        get(count, ids.as_mut_ptr(), null_mut())?;
    }
    Ok(ids.into_iter().map(Id).collect())
}

impl Api {
    pub fn platforms(&self) -> Result<Vec<Id>> {
        // SAFETY: `ids` passes a list of the length that it states.
        ids(CL_PLATFORM_NOT_FOUND_KHR, |len, list, count| unsafe {
            call!(self, clGetPlatformIDs(len, list, count))
        })
    }

    pub fn devices(&self, platform: Id) -> Result<Vec<Id>> {
        // SAFETY: as above.
        ids(CL_DEVICE_NOT_FOUND, |len, list, count| unsafe {
            call!(self, clGetDeviceIDs(platform.0, CL_DEVICE_TYPE_ALL, len, list, count))
        })
    }

    pub fn platform_of(&self, device: Id) -> Result<Id> {
        self.device(device, CL_DEVICE_PLATFORM).pointer().map(Id)
    }
}

impl Queue {
    pub fn device(&self) -> Result<Id> {
        self.query(CL_QUEUE_DEVICE).pointer().map(Id)
    }

    pub fn context(&self) -> Result<Context> {
        // SAFETY: a live queue keeps its context alive.
        unsafe { Context::retain(&self.api, self.query(CL_QUEUE_CONTEXT).pointer()?) }
    }
}

impl Memory {
    pub fn belongs_to(&self, context: &Context) -> Result<bool> {
        Ok(self.query(CL_MEM_CONTEXT).pointer()? == context.raw)
    }
}

impl Event {
    pub fn is_done(&self) -> Result<bool> {
        let status: i32 = self.query(CL_EVENT_COMMAND_EXECUTION_STATUS).value()?;
        // A negative state is the status that the work failed with.
        check("the work before the event", status.min(CL_SUCCESS))?;
        Ok(status == CL_COMPLETE)
    }
}
