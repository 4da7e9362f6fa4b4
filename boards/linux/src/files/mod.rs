//! Tensors in files. An input is known by its contents, and an output by its extension.

mod allocate;
mod npy;
mod picture;

pub use allocate::allocate_outputs;

use anyhow::{Context, Result, bail};
use clap::builder::{PathBufValueParser, TypedValueParser};
use clops_core::Frame;
use clops_pipeline::host::HostTensor;
use image::ImageFormat;
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Cursor, Read};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

/// What an error calls the file.
pub fn name(path: &Path) -> impl FnOnce() -> String {
    || path.display().to_string()
}

pub fn read_all(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(name(path))
}

/// Reads a file of raw bytes that holds one frame.
pub fn read_frame(path: &Path, frame: &Frame) -> Result<Vec<u8>> {
    let read = || {
        // A pipe may never end. What could hold a second frame is a video.
        let (needed, mut bytes) = (frame.buffer_bytes(), Vec::new());
        let most = needed.saturating_mul(2).max(needed.next_multiple_of(4096) + 1);
        File::open(path)?.take(most as u64).read_to_end(&mut bytes)?;
        match bytes.len() {
            found if found < needed => bail!("it takes {needed} bytes, but the file has {found}"),
            found if found == most => {
                bail!("it takes {needed} bytes, but the file has twice as many or more")
            }
            found => Ok(frame.check_buffer(found).map(|()| bytes)?),
        }
    };
    read().with_context(name(path))
}

pub fn read(path: &Path) -> Result<HostTensor> {
    let read = || {
        // A pipe may bring its first bytes one by one, and cannot be rewound.
        let (mut file, mut start) = (BufReader::new(File::open(path)?), Vec::new());
        file.by_ref().take(8).read_to_end(&mut start)?;
        match image::guess_format(&start) {
            Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg)) => {
                file.read_to_end(&mut start)?;
                let read =
                    if format == ImageFormat::Png { picture::read_png } else { picture::read_jpeg };
                read(Cursor::new(start))
            }
            _ if start.starts_with(npy::MAGIC) => npy::read(&start, file),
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

/// No file takes its place until all are complete.
pub fn commit(files: impl IntoIterator<Item = Result<Staged>>) -> Result<()> {
    for Staged { temporary, path } in files.into_iter().collect::<Result<Vec<_>>>()? {
        temporary.persist(&path).map_err(|failed| failed.error).with_context(name(&path))?;
    }
    Ok(())
}

/// The one name of the file that writing to `path` replaces or creates.
fn destination(path: &Path) -> io::Result<PathBuf> {
    match fs::canonicalize(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let path = std::path::absolute(path)?;
            let (Some(folder), Some(file)) = (path.parent(), path.file_name()) else {
                return Err(error);
            };
            let folder = fs::canonicalize(folder)?;
            match fs::read_link(&path) {
                Ok(target) => destination(&folder.join(target)),
                Err(_) => Ok(folder.join(file)),
            }
        }
        found => found,
    }
}

/// The first path that leads to the file of an earlier one. One that leads nowhere is reported when it is written.
pub fn named_twice<P: AsRef<Path>>(paths: &[P]) -> Option<&P> {
    let mut seen = HashSet::new();
    paths.iter().find(|path| destination(path.as_ref()).is_ok_and(|file| !seen.insert(file)))
}

/// Lets `write` fill a file beside `path`, so that a failure leaves `path` as it was.
pub fn stage(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<File>) -> Result<()>,
) -> Result<Staged> {
    let stage = || {
        // A link stays a link, and an existing file keeps its permissions.
        let path = destination(path)?;
        let existing = fs::metadata(&path).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            bail!("this is not a regular file");
        }
        let create = |temporary: &Path| {
            // First, so that no signal finds a file that is not on the list.
            crate::ending::remove_on_signal(temporary);
            File::create_new(temporary)
        };
        let folder = path.parent().unwrap_or(&path);
        let (file, temporary) =
            tempfile::Builder::new().prefix(".clops-").make_in(folder, create)?.into_parts();
        existing.map(|existing| file.set_permissions(existing.permissions())).transpose()?;
        let mut writer = BufWriter::new(file);
        write(&mut writer)?;
        writer.into_inner()?.sync_all()?;
        Ok(Staged { temporary, path })
    };
    stage().with_context(name(path))
}

/// The kind of picture that an output's extension names, or `None` for `.npy`.
fn output_format(path: &Path) -> Result<Option<ImageFormat>> {
    match &*path.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
        "npy" => Ok(None),
        "png" => Ok(Some(ImageFormat::Png)),
        "jpg" | "jpeg" => Ok(Some(ImageFormat::Jpeg)),
        _ => bail!("the output's name must end in .npy, .png, .jpg or .jpeg"),
    }
}

/// Parses the name of a file to write a tensor to.
pub fn output_path() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| output_format(&path).map(|_| path))
}

/// `tensor` is dense.
pub fn stage_tensor(path: &Path, tensor: &HostTensor) -> Result<Staged> {
    stage(path, |file| match output_format(path)? {
        None => npy::write(file, tensor),
        Some(format) => picture::write(file, tensor, format),
    })
}
