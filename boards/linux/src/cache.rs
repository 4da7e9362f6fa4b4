//! One bundle for each device, in the user's cache folder. Without it, runs are only slower.

use crate::files;
use anyhow::Result;
use clops_driver::bundle::program_and_outline;
use clops_driver::{Device, IfMissing};
use std::io::Write;
use std::path::{Path, PathBuf};

/// `bytes` are from a file that the user named, or from the user's own cache.
#[expect(unsafe_code, reason = "a bundle is machine code")]
pub fn load_bundle(
    device: &Device,
    bytes: &[u8],
    if_missing: IfMissing,
) -> Result<(), clops_driver::Error> {
    // SAFETY: such a file is trusted as the command's own is.
    unsafe { device.load_bundle(bytes, if_missing) }
}

/// Like [`load_bundle`], but a bundle that is refused is only worth a warning.
pub fn offer(device: &Device, path: &Path, bytes: &[u8], if_missing: IfMissing) -> bool {
    let warn = |error: &_| note!("warning: {}: {error}; rebuilding the kernels", path.display());
    load_bundle(device, bytes, if_missing).inspect_err(warn).is_ok()
}

/// Gives `device` the programs that earlier runs built, and returns the file that they are kept in.
pub fn load(device: &Device) -> Option<PathBuf> {
    let name = format!("{}-{}", device.info().platform, device.info().name);
    let name: String =
        name.chars().take(120).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
    let path = dirs::cache_dir()?.join("clops").join(name + ".bundle");
    if let Ok(bytes) = std::fs::read(&path) {
        offer(device, &path, &bytes, IfMissing::Build);
    }
    Some(path)
}

/// Of two runs at once the later one wins, and the other's programs are built again when needed.
pub fn save(device: &Device, path: &Path) {
    let write = || {
        path.parent().map(std::fs::create_dir_all).transpose()?;
        // Passes' own kernels would make it grow without end.
        let bundle = device.export_programs(|name| program_and_outline(name).1.is_none())?;
        files::commit([files::stage(path, |file| Ok(file.write_all(&bundle)?))])
    };
    if device.source_builds() > 0
        && let Err(error) = write()
    {
        note!("warning: the kernels were not cached: {error:#}");
    }
}
