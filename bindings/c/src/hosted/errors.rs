//! Gives each error of the other crates its status.

use crate::failure::Failure;
use crate::failure::clops_status::*;
use clops_pipeline::onnx;

impl From<clops_driver::Error> for Failure {
    fn from(error: clops_driver::Error) -> Self {
        use clops_driver::Error::*;
        let status = match error {
            Invalid(cause) => return cause.into(),
            Library { .. } | NoDevice { .. } => CLOPS_ERROR_NO_DEVICE,
            TooLarge { .. } | NoKernel { .. } | ImportUnsupported { .. } | Unsuitable { .. } => {
                CLOPS_ERROR_UNSUPPORTED
            }
            NotInBundle { .. } | StaleBundle { .. } | DamagedBundle(_) => CLOPS_ERROR_BUNDLE,
            Call { .. } | Build { .. } | Fault { .. } | DmaBuf { .. } => CLOPS_ERROR_DEVICE,
            _ => CLOPS_ERROR_ARGUMENT,
        };
        Self::Worded(status, error.to_string())
    }
}

impl From<clops_pipeline::Error> for Failure {
    fn from(error: clops_pipeline::Error) -> Self {
        use clops_pipeline::Error::*;
        let status = match error {
            Device(cause) => return cause.into(),
            Invalid(cause) | Output { cause, .. } | Step { cause, .. } => {
                Self::Invalid(cause).status()
            }
            OutOfMemory { .. } => CLOPS_ERROR_MEMORY,
            _ => CLOPS_ERROR_INVALID,
        };
        Self::Worded(status, error.to_string())
    }
}

impl From<onnx::Error> for Failure {
    fn from(error: onnx::Error) -> Self {
        match error {
            onnx::Error::Pipeline(cause) => cause.into(),
            _ => Self::Worded(CLOPS_ERROR_MODEL, error.to_string()),
        }
    }
}
