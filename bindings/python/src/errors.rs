//! Gives each error of clops the exception that Python would raise for it.

use clops_pipeline::onnx;
use pyo3::PyErr;
use pyo3::exceptions::*;

/// An exception that `?` makes from any of them.
pub struct Raised(pub PyErr);

pub type Result<T = (), E = Raised> = std::result::Result<T, E>;

pub fn value_error<T>(message: impl Into<String>) -> Result<T> {
    Err(Raised(PyValueError::new_err(message.into())))
}

impl From<Raised> for PyErr {
    fn from(raised: Raised) -> Self {
        raised.0
    }
}

impl From<PyErr> for Raised {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

fn invalid(cause: clops_core::Error, message: String) -> Raised {
    use clops_core::Error::*;
    Raised(match cause {
        Unsupported { .. } | Type { .. } | Reduction { .. } | NotQuantizable { .. } => {
            PyTypeError::new_err(message)
        }
        OutOfRange { count } => PyIndexError::new_err(format!(
            "indices: {count} out of range; a gather or a scatter skips those with skip_out_of_range=True"
        )),
        _ => PyValueError::new_err(message),
    })
}

impl From<clops_core::Error> for Raised {
    fn from(error: clops_core::Error) -> Self {
        invalid(error, error.to_string())
    }
}

impl From<clops_driver::Error> for Raised {
    fn from(error: clops_driver::Error) -> Self {
        use clops_driver::Error::*;
        let message = error.to_string();
        Self(match error {
            Invalid(cause) => return cause.into(),
            NoKernel { .. } => PyNotImplementedError::new_err(message),
            TooLarge { .. } => PyMemoryError::new_err(message),
            StaleBundle { .. } | DamagedBundle(_) | ForeignTensor { .. } => {
                PyValueError::new_err(message)
            }
            _ => PyRuntimeError::new_err(message),
        })
    }
}

impl From<clops_pipeline::Error> for Raised {
    fn from(error: clops_pipeline::Error) -> Self {
        use clops_pipeline::Error::*;
        let message = error.to_string();
        match error {
            Device(cause) => cause.into(),
            Invalid(cause) | Step { cause, .. } | Output { cause, .. } => invalid(cause, message),
            OutOfMemory { .. } => Self(PyMemoryError::new_err(message)),
            _ => Self(PyValueError::new_err(message)),
        }
    }
}

impl From<onnx::Error> for Raised {
    fn from(error: onnx::Error) -> Self {
        match error {
            onnx::Error::Io(cause) => Self(cause.into()),
            onnx::Error::Pipeline(cause) => cause.into(),
            _ => Self(PyValueError::new_err(error.to_string())),
        }
    }
}
