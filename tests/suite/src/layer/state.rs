//! What the layer is to imitate, and what it has seen.

use super::call::Call;
use super::import;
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
pub(super) struct State {
    pub quirks: Quirks,
    pub record: Record,
    pub backlog: usize,
    pub drops_launches: bool,
    pub options: BTreeMap<u64, String>,
    pub kernel_names: BTreeMap<u64, (String, String)>,
    /// The buffer in each kernel's argument of each index.
    pub buffers: BTreeMap<(u64, u64), u64>,
    pub imports: import::Imports,
    /// The latest context's callback, and its argument.
    pub callback: Option<(Callback, usize)>,
}

pub(super) type Callback = extern "C" fn(*const std::ffi::c_char, usize, usize, usize);

impl State {
    /// Keeps the record of a call that succeeded.
    pub(super) fn note(&mut self, call: &Call, created: u64) {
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
                "clSetKernelArg" => {
                    let buffer = call.kernel_buffer().unwrap_or(0);
                    self.buffers.insert((call.args[0], call.args[1]), buffer);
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
