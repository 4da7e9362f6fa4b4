//! Answers as the drivers on Arm boards do.

use super::call::Call;
use super::state::{Quirks, State};
use bytemuck::bytes_of;
use cl_sys::*;

const EMPTY_PLATFORMS: [usize; 2] = [1, 2];
/// The imitated GPU's id is the real device's with this bit set.
const AS_GPU: u64 = 1;

/// Answers a query whose last three arguments are the size, the place and the true size.
fn reply(call: &Call, bytes: &[u8]) -> i64 {
    let &[.., size, place, _] = call.args else { unreachable!() };
    // SAFETY: the caller's place has that size.
    unsafe {
        call.put(call.args.len() - 1, bytes.len());
        if place != 0 {
            std::ptr::copy(bytes.as_ptr(), place as usize as _, bytes.len().min(size as usize));
        }
    }
    0
}

/// Answers a call whose last three arguments are a length, a list and a count, with changed ids.
fn list(call: &Call, change: impl Fn(Vec<usize>) -> Vec<usize>) -> i64 {
    let (mut ids, mut count, at) = (vec![0; 16], 0u32, call.args.len() - 3);
    let own = [16, ids.as_mut_ptr() as u64, &raw mut count as u64];
    let status = call.forward(&[&call.args[..at], &own].concat());
    ids.truncate(count as usize);
    let ids = change(ids);
    let len = ids.len().min(call.args[at] as usize);
    // SAFETY: the caller's list has that length.
    unsafe {
        call.put(at + 2, ids.len() as u32);
        (0..len).for_each(|i| (call.args[at + 1] as usize as *mut usize).add(i).write(ids[i]));
    }
    status
}

/// Forwards a call with the real device in place of the imitated GPU.
fn with_real_device(call: &Call) -> i64 {
    let (mut args, device) = (call.args.to_vec(), &mut 0usize);
    match call.name {
        "clGetDeviceInfo" => args[0] &= !AS_GPU,
        "clCreateCommandQueue" | "clGetKernelWorkGroupInfo" | "clGetProgramBuildInfo" => {
            args[1] &= !AS_GPU
        }
        "clCreateContext" | "clBuildProgram" | "clCreateProgramWithBinary" => {
            // SAFETY: these take a list of one device.
            *device = unsafe { call.get::<usize>(2) } & !AS_GPU as usize;
            args[2] = device as *mut usize as usize as u64;
        }
        _ => {}
    }
    call.forward(&args)
}

/// Answers a query of the device.
fn describe(quirks: &Quirks, call: &Call, what: u32) -> i64 {
    let is_gpu = call.args[0] & AS_GPU != 0;
    let bytes = match what {
        _ if let Some(answer) = quirks.answers.iter().find(|it| it.0 == what) => answer.1,
        CL_DEVICE_TYPE if is_gpu => bytes_of(&CL_DEVICE_TYPE_GPU),
        CL_DEVICE_TYPE if quirks.gpu_last => bytes_of(&CL_DEVICE_TYPE_CPU),
        CL_DEVICE_NAME if is_gpu => b"Mali-LODX r0p0\0",
        CL_DEVICE_MAX_COMPUTE_UNITS if is_gpu => bytes_of(&1u32),
        CL_DEVICE_LOCAL_MEM_TYPE if quirks.fast_local_memory == Some(true) => bytes_of(&CL_LOCAL),
        CL_DEVICE_LOCAL_MEM_TYPE if quirks.fast_local_memory == Some(false) => bytes_of(&CL_GLOBAL),
        CL_DEVICE_MAX_WORK_GROUP_SIZE if let Some(limit) = &quirks.group_limit => bytes_of(limit),
        CL_DEVICE_EXTENSIONS if let Some(names) = quirks.extensions => names.as_bytes(),
        _ => return with_real_device(call),
    };
    reply(call, bytes)
}

fn tracks_initialisation() -> bool {
    std::env::var_os("OCLGRIND_UNINITIALIZED").is_some()
}

/// Oclgrind takes all of a buffer past the host's latest write as uninitialised for good, and a fill
/// as many short writes.
fn write_again_whole(call: &Call) -> i64 {
    let (queue, buffer, mut len) = (call.args[0], call.args[1], 0usize);
    let query = [buffer, CL_MEM_SIZE.into(), size_of_val(&len) as u64, &raw mut len as u64, 0];
    // SAFETY: the arguments are OpenCL's, and both transfers block and have `len` bytes.
    unsafe {
        let status = (call.real)("clGetMemObjectInfo", &query);
        let mut bytes = vec![0u8; len];
        let args = [queue, buffer, 1, 0, len as u64, bytes.as_mut_ptr() as u64, 0, 0, 0];
        let transfers = ["clEnqueueReadBuffer", "clEnqueueWriteBuffer"];
        transfers.into_iter().fold(status, |status, name| status | (call.real)(name, &args))
    }
}

pub(super) fn answer(state: &State, call: &Call) -> i64 {
    let quirks = &state.quirks;
    let limit_of = |kernel| quirks.kernel_limit.map(|limit| limit(&state.kernel_names[&kernel].1));
    let (first, what) = (call.args[0], call.args.get(1).map_or(0, |&what| what as u32));
    let is_empty_platform = EMPTY_PLATFORMS.contains(&(first as usize));
    match (call.name, what) {
        ("clGetPlatformIDs", _) if quirks.no_platforms => CL_PLATFORM_NOT_FOUND_KHR.into(),
        ("clGetPlatformIDs", _) if quirks.empty_platforms => {
            list(call, |ids| [&EMPTY_PLATFORMS[..], &ids].concat())
        }
        ("clGetPlatformInfo", _) if is_empty_platform => reply(call, b"Empty\0"),
        ("clGetDeviceIDs", _) if is_empty_platform => CL_DEVICE_NOT_FOUND.into(),
        ("clGetDeviceIDs", _) if quirks.gpu_last => {
            list(call, |ids| ids.iter().flat_map(|&id| [id, id | AS_GPU as usize]).collect())
        }
        ("clGetDeviceInfo", _) => describe(quirks, call, what),
        ("clGetKernelWorkGroupInfo", _)
            if call.args[2] == CL_KERNEL_WORK_GROUP_SIZE.into()
                && let Some(limit) = limit_of(first) =>
        {
            reply(call, bytes_of(&limit))
        }
        ("clGetCommandQueueInfo", CL_QUEUE_PROPERTIES) if quirks.out_of_order => {
            reply(call, bytes_of(&CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE))
        }
        // Oclgrind would give a later buffer this one's record of what is initialised.
        ("clReleaseMemObject", _) if tracks_initialisation() => 0,
        ("clEnqueueFillBuffer" | "clEnqueueWriteBuffer", _) if tracks_initialisation() => {
            let status = call.forward(call.args);
            if status == 0 { write_again_whole(call) } else { status }
        }
        ("clEnqueueNDRangeKernel", _)
            if let Some(limit) = limit_of(call.args[1]).or(quirks.group_limit) =>
        {
            // SAFETY: argument 5 is the work-group's size.
            let group: usize = unsafe { call.get(5) };
            if group > limit { CL_INVALID_WORK_GROUP_SIZE.into() } else { call.forward(call.args) }
        }
        ("clCreateProgramWithSource", _) if quirks.bad_source => {
            let text = c"kernel void broken(global int *x) { *x = no_such_name; }".as_ptr();
            call.forward(&[first, 1, &raw const text as usize as u64, 0, call.args[4]])
        }
        _ => with_real_device(call),
    }
}
