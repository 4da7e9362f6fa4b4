//! Tensors in files. An input is known by its contents, and an output by its extension.

mod npy;
mod picture;

use anyhow::{Context, Result, bail};
use clops_core::TensorInfo;
use clops_harness::HostTensor;
use image::ImageFormat;
use std::fs::{self, File, Permissions};
use std::io::{BufRead, BufReader, BufWriter};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use tempfile::TempPath;

fn name(path: &Path) -> impl FnOnce() -> String {
    || path.display().to_string()
}

pub fn read_all(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(name(path))
}

/// Fails instead of aborting if there is not enough memory.
pub fn allocate(info: &TensorInfo) -> Result<HostTensor> {
    let Ok(bytes) = bytemuck::allocation::try_zeroed_vec(info.buffer_bytes()) else {
        bail!("there is no memory for the {} bytes of {info}", info.buffer_bytes());
    };
    Ok(HostTensor { info: info.clone(), bytes })
}

pub fn read(path: &Path) -> Result<HostTensor> {
    let read = || {
        let mut file = BufReader::new(File::open(path)?);
        let start = file.fill_buf()?;
        match image::guess_format(start) {
            Ok(ImageFormat::Png) => picture::read_png(file),
            Ok(ImageFormat::Jpeg) => picture::read_jpeg(file),
            _ if start.starts_with(npy::MAGIC) => npy::read(file),
            _ if start.starts_with(b"PK") => {
                bail!("this is a zip archive, such as .npz; unzip it to get its .npy files")
            }
            _ if start.is_empty() => bail!("the file is empty"),
            _ => bail!("this is not a .npy, PNG or JPEG file"),
        }
    };
    read().with_context(name(path))
}

/// A complete file that has not yet taken its place. Dropping it removes it.
#[must_use]
pub struct Staged {
    temporary: TempPath,
    path: PathBuf,
}

impl Staged {
    pub fn commit(self) -> Result<()> {
        self.temporary
            .persist(&self.path)
            .map_err(|failed| failed.error)
            .with_context(name(&self.path))
    }
}

/// Lets `write` fill a file beside `path`, so that a failure leaves `path` as it was.
pub fn stage(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<File>) -> Result<()>,
) -> Result<Staged> {
    let stage = || {
        // A link stays a link, and an existing file keeps its permissions.
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let existing = fs::metadata(&path).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            bail!("this is not a regular file");
        }
        let mut builder = tempfile::Builder::new();
        builder.prefix(".clops-").permissions(Permissions::from_mode(0o666));
        let (file, temporary) = builder.tempfile_in(path.parent().unwrap_or(&path))?.into_parts();
        existing.map(|existing| file.set_permissions(existing.permissions())).transpose()?;
        let mut writer = BufWriter::new(file);
        write(&mut writer)?;
        writer.into_inner()?.sync_all()?;
        Ok(Staged { temporary, path })
    };
    stage().with_context(name(path))
}

/// `tensor` is dense.
pub fn stage_tensor(path: &Path, tensor: &HostTensor) -> Result<Staged> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    stage(path, |file| match &*extension {
        "npy" => npy::write(file, tensor),
        "png" => picture::write(file, tensor, ImageFormat::Png),
        "jpg" | "jpeg" => picture::write(file, tensor, ImageFormat::Jpeg),
        _ => bail!("the output's name must end in .npy, .png, .jpg or .jpeg"),
    })
}
