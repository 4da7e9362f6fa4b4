use crate::session::choose;
use crate::target::Target;
use anyhow::Result;
use clops_driver::{DeviceInfo, Survey};
use serde_json::json;
use std::io::{Write, stdout};

fn imports(device: &DeviceInfo) -> Vec<&'static str> {
    let extensions = [
        "cl_arm_import_memory",
        "cl_arm_import_memory_host",
        "cl_arm_import_memory_dma_buf",
        "cl_khr_external_memory_dma_buf",
    ];
    extensions.into_iter().filter(|name| device.has_extension(name)).collect()
}

pub fn details(device: &DeviceInfo) -> [(&'static str, String); 6] {
    let DeviceInfo { compute_units, max_work_group, has_subnormals, .. } = *device;
    let [memory, tensor] = [device.memory_bytes, device.max_tensor_bytes].map(|bytes| bytes >> 20);
    let subnormals = if has_subnormals { "kept" } else { "may be flushed in f32 arithmetic" };
    let imports = imports(device).join(", ");
    [
        ("platform", format!("{}, from {}", device.platform, device.library.name())),
        ("version", format!("{}, driver {}", device.device_version, device.driver_version)),
        ("cores", format!("{compute_units}, with work-groups of up to {max_work_group}")),
        ("memory", format!("{memory} MiB, at most {tensor} MiB in a tensor")),
        ("subnormals", subnormals.into()),
        ("imports", if imports.is_empty() { "none".into() } else { imports }),
    ]
}

pub fn run(target: &Target, as_json: bool) -> Result<()> {
    let (survey, mut out) = (Survey::take(), stdout().lock());
    if as_json {
        let devices = survey.devices.iter().enumerate().map(|(number, device)| {
            json!({
                "id": format!("opencl:{number}"),
                "name": device.name,
                "kind": device.kind.to_string(),
                "platform": device.platform,
                "library": device.library.name(),
                "device_version": device.device_version,
                "driver_version": device.driver_version,
                "platform_version": device.platform_version,
                "compute_units": device.compute_units,
                "max_work_group": device.max_work_group,
                "max_tensor_bytes": device.max_tensor_bytes,
                "memory_bytes": device.memory_bytes,
                "subnormals": device.has_subnormals,
                "imports": imports(device),
            })
        });
        writeln!(
            out,
            "{:#}",
            json!({ "devices": devices.collect::<Vec<_>>(), "passed_over": survey.passed_over })
        )?;
    } else {
        writeln!(out, "cpu       this processor, without OpenCL")?;
        for (number, device) in survey.devices.iter().enumerate() {
            writeln!(out, "opencl:{number}  {} ({})", device.name, device.kind)?;
            for (label, value) in details(device) {
                writeln!(out, "          {label:<11} {value}")?;
            }
        }
        if !survey.passed_over.is_empty() {
            writeln!(out, "\nPassed over:\n  {}", survey.passed_over.join("\n  "))?;
        }
    }
    note!("device: {}", choose(target.device)?.map_or("CPU".into(), |device| device.name));
    Ok(())
}
