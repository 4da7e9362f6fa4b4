#![allow(unsafe_code, reason = "loading a library runs its code")]

use crate::error::{Error, Result};
use crate::ffi::Api;
use std::error::Error as _;
use std::ffi::{OsStr, c_void};
use std::sync::Arc;

/// The ICD loader first. Arm's driver also works without one, under several names.
const USUAL_NAMES: &[&str] = &[
    "libOpenCL.so.1",
    "libOpenCL.so",
    "libmali.so.1",
    "libmali.so",
    "libMaliOpenCL.so.1",
    "libGLES_mali.so",
    #[cfg(target_os = "android")]
    "/vendor/lib64/libOpenCL.so",
    #[cfg(target_os = "android")]
    "/vendor/lib64/egl/libGLES_mali.so",
];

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
        // SAFETY: a symbol's address is read as a pointer, and stays valid.
        unsafe {
            Self::from_resolver(&name, |symbol| {
                library.get::<*mut c_void>(symbol).map_or(std::ptr::null_mut(), |found| *found)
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
            _ => (Self::linked(), USUAL_NAMES.iter().map(Into::into).collect()),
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
