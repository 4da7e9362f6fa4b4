//! One bundle for each device, in the user's cache folder. Without it, runs are only slower.

use crate::files;
use anyhow::Result;
use clops_driver::{Device, IfMissing};
use std::io::Write;
use std::path::PathBuf;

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

pub struct Cache {
    device: Device,
    path: PathBuf,
}

impl Cache {
    /// Gives `device` the programs that earlier runs built.
    pub fn load(device: &Device) -> Option<Self> {
        let name = format!("{}-{}", device.info().platform, device.info().name);
        let name: String = name
            .chars()
            .take(120)
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '-' })
            .collect();
        let path = dirs::cache_dir()?.join("clops").join(name + ".bundle");
        if let Ok(bytes) = std::fs::read(&path)
            && let Err(error) = load_bundle(device, &bytes, IfMissing::Build)
        {
            note!("warning: {}: {error}; rebuilding the kernels", path.display());
        }
        Some(Self { device: device.clone(), path })
    }

    /// Of two runs at once the later one wins, and the other's programs are built again when needed.
    pub fn save(&self) {
        if self.device.source_builds() > 0
            && let Err(error) = self.write()
        {
            note!("warning: the kernels were not cached: {error:#}");
        }
    }

    fn write(&self) -> Result<()> {
        self.path.parent().map(std::fs::create_dir_all).transpose()?;
        files::stage(&self.path, |file| Ok(file.write_all(&self.device.export_bundle()?)?))?
            .commit()
    }
}
