use crate::error::Result;
use crate::ffi::Id;
use crate::{Library, bundle::Identity};
use cl_sys::*;
use clops_kernels::launch::{Limits, MAX_GROUP};
use std::fmt;

/// What sort of hardware a device is. The order is that of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A GPU.
    Gpu,
    /// A dedicated accelerator, or anything else.
    Accelerator,
    /// The host's own processor, or a simulator on it.
    Cpu,
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Gpu => "gpu",
            Self::Accelerator => "accelerator",
            Self::Cpu => "cpu",
        })
    }
}

/// A device that can be opened, as it describes itself.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// Its name. The same GPU may have another under another driver.
    pub name: String,
    /// What sort of hardware it is.
    pub kind: DeviceKind,
    /// The name of its platform.
    pub platform: String,
    /// `CL_DEVICE_VERSION`.
    pub device_version: String,
    /// `CL_DRIVER_VERSION`.
    pub driver_version: String,
    /// `CL_PLATFORM_VERSION`.
    pub platform_version: String,
    /// Its cores.
    pub compute_units: usize,
    /// The most work-items in a group.
    pub max_work_group: usize,
    /// The most bytes that one tensor may span.
    pub max_tensor_bytes: u64,
    /// All its memory.
    pub memory_bytes: u64,
    /// If not, f32 arithmetic may flush subnormals to zero.
    pub has_subnormals: bool,
    /// The library that it was found in.
    pub library: Library,
    extensions: String,
    pub(crate) fast_local_memory: bool,
    /// Whether a fused multiply-add is one instruction. Not every driver of a GPU says so.
    pub(crate) has_fma: bool,
    /// In bytes: the longer of the device's and a Cortex-A core's.
    pub(crate) cache_line: usize,
    pub(crate) platform_id: Id,
    pub(crate) id: Id,
}

impl DeviceInfo {
    pub(crate) fn query(library: &Library, id: Id) -> Result<Self> {
        let (api, platform_id) = (&library.api, library.api.platform_of(id)?);
        let device = |what| api.device(id, what);
        let kind = match device(CL_DEVICE_TYPE).value::<u64>()? {
            bits if bits & CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
            bits if bits & CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
            _ => DeviceKind::Accelerator,
        };
        let row = device(CL_DEVICE_MAX_WORK_ITEM_SIZES).list::<usize>()?.first().copied();
        let floats: u64 = device(CL_DEVICE_SINGLE_FP_CONFIG).value()?;
        Ok(Self {
            name: device(CL_DEVICE_NAME).text()?,
            kind,
            platform: api.platform(platform_id, CL_PLATFORM_NAME).text()?,
            device_version: device(CL_DEVICE_VERSION).text()?,
            driver_version: device(CL_DRIVER_VERSION).text()?,
            platform_version: api.platform(platform_id, CL_PLATFORM_VERSION).text()?,
            compute_units: device(CL_DEVICE_MAX_COMPUTE_UNITS).value::<u32>()? as usize,
            max_work_group: row.unwrap_or(1).min(device(CL_DEVICE_MAX_WORK_GROUP_SIZE).value()?),
            max_tensor_bytes: u64::from(u32::MAX)
                .min(device(CL_DEVICE_MAX_MEM_ALLOC_SIZE).value()?),
            memory_bytes: device(CL_DEVICE_GLOBAL_MEM_SIZE).value()?,
            has_subnormals: floats & CL_FP_DENORM != 0,
            has_fma: floats & CL_FP_FMA != 0 || kind == DeviceKind::Gpu,
            library: library.clone(),
            extensions: device(CL_DEVICE_EXTENSIONS).text()?,
            fast_local_memory: device(CL_DEVICE_LOCAL_MEM_TYPE).value::<u32>()? == CL_LOCAL,
            cache_line: device(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE).value::<u32>()?.max(64)
                as usize,
            platform_id,
            id,
        })
    }

    /// Whether it reports an OpenCL extension, such as `cl_arm_import_memory`.
    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.split_whitespace().any(|extension| extension == name)
    }

    /// What a bundle must have been built for.
    pub fn identity(&self) -> Identity<'_> {
        Identity::new([
            &self.name,
            &self.device_version,
            &self.driver_version,
            &self.platform_version,
        ])
    }

    /// For kernels that allow groups of `kernel_group` work-items.
    pub(crate) fn limits(&self, kernel_group: usize) -> Limits {
        Limits {
            group: 1 << kernel_group.min(self.max_work_group).clamp(1, MAX_GROUP).ilog2(),
            cores: if self.kind == DeviceKind::Gpu { self.compute_units.max(1) } else { 1 },
            fast_local_memory: self.fast_local_memory,
        }
    }

    pub(crate) fn flaw(&self) -> Result<Option<&'static str>> {
        let device = |what| self.library.api.device(self.id, what);
        let is = |what| device(what).value::<u32>().map(|flag| flag != 0);
        let is_old =
            ["OpenCL 1.0", "OpenCL 1.1"].iter().any(|old| self.device_version.starts_with(old));
        // Mesa may call a Mali embedded for its images alone, so each difference is looked at.
        let is_embedded = device(CL_DEVICE_PROFILE).text()? != "FULL_PROFILE";
        let floats: u64 = device(CL_DEVICE_SINGLE_FP_CONFIG).value()?;
        let flaws = [
            (is_old, "it is older than OpenCL 1.2"),
            (!is(CL_DEVICE_AVAILABLE)?, "it is not available"),
            (!is(CL_DEVICE_ENDIAN_LITTLE)?, "it is big-endian"),
            (is_embedded && !self.has_extension("cles_khr_int64"), "it has no 64-bit integers"),
            (floats & CL_FP_ROUND_TO_NEAREST == 0, "it rounds floats towards zero"),
            (floats & CL_FP_INF_NAN == 0, "it has no infinities or NaNs"),
            (
                device(CL_DEVICE_LOCAL_MEM_SIZE).value::<u64>()? < 32 << 10,
                "it has under 32 KiB of local memory",
            ),
            (
                device(CL_DEVICE_MAX_PARAMETER_SIZE).value::<usize>()? < 1024,
                "its kernels take under 1 KiB of arguments",
            ),
        ];
        Ok(flaws.into_iter().find_map(|(applies, flaw)| applies.then_some(flaw)))
    }
}
