use crate::error::{Error, Result};
use crate::ffi::Id;
use crate::{DeviceInfo, DeviceKind, Library};
use cl_sys::CL_PLATFORM_NAME;
use std::sync::Mutex;

/// The OpenCL devices of this machine.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Survey {
    /// The usable ones, GPUs first.
    pub devices: Vec<DeviceInfo>,
    /// Each library, platform or device that was of no use, and why.
    pub passed_over: Vec<String>,
}

impl Survey {
    /// Looks in the library that the environment variable `CLOPS_OPENCL_LIBRARY` names, or else in
    /// the ICD loader and then under the names of Arm's driver, until it has found a GPU.
    pub fn take() -> Self {
        let mut survey = Self::default();
        for library in Library::candidates() {
            match library {
                Ok(library) => survey.search(&library),
                Err(error) => survey.passed_over.push(error.to_string()),
            }
            if survey.devices.first().is_some_and(|best| best.kind == DeviceKind::Gpu) {
                break;
            }
        }
        survey
    }

    /// Looks in one library.
    pub fn of(library: &Library) -> Self {
        let mut survey = Self::default();
        survey.search(library);
        survey
    }

    /// The device to prefer, or [`Error::NoDevice`] with the reasons.
    pub fn best(&self) -> Result<&DeviceInfo> {
        self.devices
            .first()
            .ok_or_else(|| Error::NoDevice { passed_over: self.passed_over.clone() })
    }

    fn search(&mut self, library: &Library) {
        // Some drivers initialise themselves on the first query, without a lock.
        static FIRST_QUERIES: Mutex<()> = Mutex::new(());
        let _alone = FIRST_QUERIES.lock();
        let (api, place) = (&library.api, library.name());
        for platform in self.found(place, "platform", api.platforms()) {
            let name = api.platform(platform, CL_PLATFORM_NAME).text();
            let place = format!("{place}: {}", name.as_deref().unwrap_or("a platform"));
            for id in self.found(&place, "device", api.devices(platform)) {
                match DeviceInfo::query(library, id).and_then(|info| Ok((info.flaw()?, info))) {
                    // One library may go by several names.
                    Ok((None, _)) if self.devices.iter().any(|known| known.id == id) => {}
                    Ok((None, info)) => self.devices.push(info),
                    Ok((Some(flaw), info)) => {
                        self.passed_over.push(format!("{place}: {}: {flaw}", info.name))
                    }
                    Err(error) => self.passed_over.push(format!("{place}: {error}")),
                }
            }
        }
        self.devices.sort_by_key(|device| device.kind);
    }

    fn found(&mut self, place: &str, what: &str, ids: Result<Vec<Id>>) -> Vec<Id> {
        match ids {
            Ok(ids) if !ids.is_empty() => return ids,
            Ok(_) => self.passed_over.push(format!("{place}: it has no {what}")),
            Err(error) => self.passed_over.push(format!("{place}: {error}")),
        }
        Vec::new()
    }
}
