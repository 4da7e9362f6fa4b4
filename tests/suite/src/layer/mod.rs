//! An OpenCL library that forwards to a real one, and can count, fail and imitate.
//!
//! Its state belongs to the calling thread, so tests that run at once do not see each other.
#![allow(unsafe_code, reason = "it implements OpenCL's C interface")]

mod entry;
mod imitate;
mod import;

use clops_driver::{Device, Error, Library, Survey};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

/// How the layer differs from the library under it.
#[derive(Clone, Debug, Default)]
pub struct Quirks {
    /// The call that fails, counting from 0.
    pub fail_call: Option<usize>,
    /// Whether the loader has no platform at all.
    pub no_platforms: bool,
    /// Lists two platforms without a device first.
    pub empty_platforms: bool,
    /// Lists a second device, which calls itself a GPU.
    pub gpu_last: bool,
    /// The device's work-group limit. Kernels still report a larger one, as Mesa's do.
    pub group_limit: Option<usize>,
    /// Gives each kernel a work-group limit of its own by its name, as Arm's Midgard driver does.
    pub kernel_limit: Option<fn(&str) -> usize>,
    /// Whether local memory calls itself fast, whatever the real device says.
    pub fast_local_memory: Option<bool>,
    /// The extensions that the device reports. Imported memory refuses every command but a launch.
    pub extensions: Option<&'static str>,
    /// Whether queues say that they run out of order.
    pub out_of_order: bool,
    /// Other answers to queries of the device.
    pub answers: &'static [(u32, &'static [u8])],
    /// Spoils every kernel source.
    pub bad_source: bool,
}

/// What the layer saw.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// How often each function was called.
    pub calls: BTreeMap<&'static str, usize>,
    /// The function that was made to fail.
    pub failed: Option<&'static str>,
    /// The references that are held on each object.
    pub references: BTreeMap<u64, usize>,
    /// The kernels that were launched: their program's build options, and their name.
    pub launched: BTreeSet<(String, String)>,
    /// The most work-items in one launch.
    pub largest_launch: usize,
    /// The most launches between two waits.
    pub longest_backlog: usize,
    /// The bytes of every buffer that was created.
    pub buffer_bytes: u64,
}

impl Record {
    /// How often `function` was called.
    pub fn count(&self, function: &str) -> usize {
        self.calls.get(function).copied().unwrap_or(0)
    }
}

#[derive(Default)]
struct State {
    quirks: Quirks,
    record: Record,
    backlog: usize,
    drops_launches: bool,
    options: BTreeMap<u64, String>,
    kernel_names: BTreeMap<u64, (String, String)>,
    imports: import::Imports,
    /// The latest context's callback, and its argument.
    callback: Option<(Callback, usize)>,
}

type Callback = extern "C" fn(*const std::ffi::c_char, usize, usize, usize);

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
    static BEFORE_LAUNCH: RefCell<Option<Box<dyn FnMut()>>> = RefCell::default();
}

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

/// Calls `hook` before each launch that `work` makes. The hook may use the device.
pub fn with_hook<T>(hook: impl FnMut() + 'static, work: impl FnOnce() -> T) -> T {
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

/// The real function of that name, for a test that plays the application.
///
/// # Safety
///
/// `F` must be its type.
pub unsafe fn real<F: Copy>(name: &str) -> F {
    // SAFETY: by the caller's promise.
    *unsafe { entry::REAL.get::<F>(name) }.unwrap()
}

/// One call on its way. Arguments are widened to 64 bits, and so is the result.
struct Call<'a> {
    name: &'static str,
    args: &'a [u64],
    /// Whether the result is a pointer, and the last argument takes the status.
    creates: bool,
}

impl Call<'_> {
    /// # Safety
    ///
    /// Argument `index` must be null or point to a `T`.
    unsafe fn put<T>(&self, index: usize, value: T) {
        let place = self.args[index] as usize as *mut T;
        if !place.is_null() {
            // SAFETY: by the caller's promise.
            unsafe { place.write_unaligned(value) };
        }
    }

    /// # Safety
    ///
    /// Argument `index` must point to a `T`.
    unsafe fn get<T>(&self, index: usize) -> T {
        // SAFETY: by the caller's promise.
        unsafe { (self.args[index] as usize as *const T).read_unaligned() }
    }

    /// # Safety
    ///
    /// Argument `index` must be a C string.
    unsafe fn text(&self, index: usize) -> String {
        // SAFETY: by the caller's promise.
        unsafe { std::ffi::CStr::from_ptr(self.args[index] as usize as _) }.to_string_lossy().into()
    }

    fn fail(&self, status: i32) -> i64 {
        if !self.creates {
            return status.into();
        }
        // SAFETY: such a function's last argument takes its status.
        unsafe { self.put(self.args.len() - 1, status) };
        0
    }
}

fn intercept(call: &Call, forward: &dyn Fn(&[u64]) -> i64) -> i64 {
    if call.name == "clEnqueueNDRangeKernel" {
        BEFORE_LAUNCH.with_borrow_mut(|hook| hook.iter_mut().for_each(|hook| hook()));
    }
    STATE.with_borrow_mut(|state| {
        let number = state.record.calls.values().sum();
        *state.record.calls.entry(call.name).or_default() += 1;
        if state.quirks.fail_call == Some(number) {
            state.record.failed = Some(call.name);
            // Drivers explain a failed call through the context's callback too.
            if let Some((callback, argument)) = state.callback {
                callback(c"the layer failed a call".as_ptr(), 0, 0, argument);
            }
            return call.fail(cl_sys::CL_OUT_OF_RESOURCES);
        }
        let dropped = (state.drops_launches && call.name == "clEnqueueNDRangeKernel").then_some(0);
        let result = dropped
            .or_else(|| state.imports.intercept(call))
            .unwrap_or_else(|| imitate::answer(state, call, forward));
        if (result != 0) == call.creates {
            state.note(call, result as usize as u64);
        }
        result
    })
}

impl State {
    /// Keeps the record of a call that succeeded.
    fn note(&mut self, call: &Call, created: u64) {
        let Record { references, launched, largest_launch, longest_backlog, buffer_bytes, .. } =
            &mut self.record;
        // SAFETY: each argument that is read has that type in OpenCL.
        unsafe {
            match call.name {
                "clBuildProgram" => drop(self.options.insert(call.args[0], call.text(3))),
                "clCreateKernel" => drop(
                    self.kernel_names
                        .insert(created, (self.options[&call.args[0]].clone(), call.text(1))),
                ),
                "clCreateContext" => {
                    let callback: Option<Callback> = std::mem::transmute(call.args[3] as usize);
                    self.callback = callback.map(|callback| (callback, call.args[4] as usize));
                }
                "clCreateBuffer" => *buffer_bytes += call.args[2],
                "clEnqueueMarkerWithWaitList" => {
                    *references.entry(call.get::<usize>(3) as u64).or_default() += 1
                }
                "clFinish" | "clWaitForEvents" => self.backlog = 0,
                "clEnqueueNDRangeKernel" => {
                    launched.insert(self.kernel_names[&call.args[1]].clone());
                    self.backlog += 1;
                    *largest_launch = call.get::<usize>(4).max(*largest_launch);
                    *longest_backlog = self.backlog.max(*longest_backlog);
                }
                _ => {}
            }
        }
        if call.name.starts_with("clCreate") || call.name == "clImportMemoryARM" {
            *references.entry(created).or_default() += 1;
        } else if call.name.starts_with("clRetain") {
            *references.entry(call.args[0]).or_default() += 1;
        } else if call.name.starts_with("clRelease") {
            *references.get_mut(&call.args[0]).expect("a release without a reference") -= 1;
            references.retain(|_, held| *held > 0);
        }
    }
}
