#![allow(unsafe_code, reason = "loading a library runs its code")]

use crate::error::{Error, Result};
use crate::ffi::Api;
use std::error::Error as _;
use std::ffi::{CString, OsStr, c_char, c_void};
use std::sync::Arc;

/// The ICD loader first. Arm's driver also works without one, under several names.
const LINUX_NAMES: &[&str] = &[
    "libOpenCL.so.1",
    "libOpenCL.so",
    "libmali.so.1",
    "libmali.so",
    "libMaliOpenCL.so.1",
    "libGLES_mali.so",
];

/// An app may load only the vendor's libraries that its manifest names, and only by bare name.
/// The paths serve programs that run from a shell.
fn android_names(pointer_bits: u32) -> Vec<String> {
    let folder = if pointer_bits == 64 { "/vendor/lib64" } else { "/vendor/lib" };
    let names = ["libOpenCL.so", "libOpenCL-pixel.so", "libGLES_mali.so", "libmali.so"];
    let paths = ["libOpenCL.so", "libOpenCL-pixel.so", "egl/libGLES_mali.so"];
    let paths = paths.into_iter().map(|path| format!("{folder}/{path}"));
    names.into_iter().map(String::from).chain(paths).collect()
}

/// An OpenCL implementation, or the ICD loader. It is never unloaded.
///
/// [`Device::open`](crate::Device::open) finds one by itself.
#[derive(Clone, Debug)]
pub struct Library {
    pub(crate) api: Arc<Api>,
    name: String,
}

impl Library {
    /// Loads a library by its path, or by a name that the dynamic linker looks up.
    ///
    /// # Safety
    ///
    /// Its initialisers must be safe to run, and its `cl*` functions must be those of OpenCL.
    pub unsafe fn load(path: impl AsRef<OsStr>) -> Result<Self> {
        let name = path.as_ref().to_string_lossy();
        // SAFETY: by the caller's promise.
        let library = unsafe { libloading::Library::new(path.as_ref()) }.map_err(|error| {
            let reason = error.source().unwrap_or(&error).to_string();
            let reason = reason.strip_prefix(&format!("{name}: ")).unwrap_or(&reason).to_owned();
            Error::Library { library: name.to_string(), reason }
        })?;
        // Drivers start threads that outlive their last object, so the code must stay.
        let library = std::mem::ManuallyDrop::new(library);
        // SAFETY: a symbol's address is read as a pointer, and stays valid. The two functions of a
        // Pixel's library have these signatures.
        unsafe {
            // A Pixel's library must be switched on, and then hands out its functions itself.
            if let Ok(enable) = library.get::<unsafe extern "C" fn()>("enableOpenCL") {
                enable();
            }
            let hand_out = library
                .get::<unsafe extern "C" fn(*const c_char) -> *mut c_void>("loadOpenCLPointer");
            Self::from_resolver(&name, |symbol| match &hand_out {
                Ok(hand_out) => hand_out(CString::new(symbol).unwrap_or_default().as_ptr()),
                Err(_) => {
                    library.get::<*mut c_void>(symbol).map_or(std::ptr::null_mut(), |found| *found)
                }
            })
        }
    }

    /// Takes each function from `resolve`, for an application that loads OpenCL in its own way.
    ///
    /// # Safety
    ///
    /// `resolve` must return null, or the OpenCL function of that name, valid for ever.
    pub unsafe fn from_resolver(
        name: &str,
        mut resolve: impl FnMut(&str) -> *mut c_void,
    ) -> Result<Self> {
        // SAFETY: by the caller's promise.
        let api = unsafe { Api::resolve(&mut resolve) }.map_err(|function| Error::Library {
            library: name.to_owned(),
            reason: format!("it lacks {function}, which OpenCL 1.2 requires"),
        })?;
        Ok(Self { api: Arc::new(api), name: name.to_owned() })
    }

    /// The name or path that it was loaded by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The library that `CLOPS_OPENCL_LIBRARY` names, or else any linked one and the usual ones.
    pub(crate) fn candidates() -> impl Iterator<Item = Result<Self>> {
        let (linked, names) = match std::env::var_os("CLOPS_OPENCL_LIBRARY") {
            Some(path) if !path.is_empty() => (None, vec![path]),
            _ if cfg!(target_os = "android") => {
                (Self::linked(), android_names(usize::BITS).into_iter().map(Into::into).collect())
            }
            _ => (Self::linked(), LINUX_NAMES.iter().map(Into::into).collect()),
        };
        // SAFETY: these names are OpenCL's, and the environment is trusted as the dynamic linker trusts it.
        linked.map(Ok).into_iter().chain(names.into_iter().map(|name| unsafe { Self::load(name) }))
    }

    fn linked() -> Option<Self> {
        cfg_select! {
            feature = "linked" => Some(Self { api: Arc::new(Api::linked()), name: "the linked OpenCL".into() }),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::android_names;

    #[test]
    fn an_android_process_tries_bare_names_and_then_the_folder_of_its_own_width() {
        for (bits, folder) in [(32, "/vendor/lib/"), (64, "/vendor/lib64/")] {
            let names = android_names(bits);
            let (bare, paths) = names.split_at(names.partition_point(|name| !name.contains('/')));
            assert!(bare.contains(&"libOpenCL-pixel.so".into()));
            assert!(!paths.is_empty() && paths.iter().all(|path| path.starts_with(folder)));
        }
    }
}
