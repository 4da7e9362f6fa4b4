//! Why a call failed.

use clops_core::Operand;

pub type Result<T = (), E = Failure> = core::result::Result<T, E>;

/// What every function returns. Later releases may add errors.
/// cbindgen:rename-all=None
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(not(feature = "std"), expect(dead_code, reason = "firmware has the same header"))]
pub enum clops_status {
    CLOPS_OK,
    /// A null pointer, an unknown enum value, a short buffer, overlapping outputs and the like.
    CLOPS_ERROR_ARGUMENT,
    /// The tensors or the settings do not suit the operator or the pipeline, or an index, a scale or a score is wrong.
    CLOPS_ERROR_INVALID,
    /// The device cannot do this, though the CPU or another device may.
    CLOPS_ERROR_UNSUPPORTED,
    /// There is no such OpenCL device, or no OpenCL.
    CLOPS_ERROR_NO_DEVICE,
    /// An OpenCL call failed, or the device reported a fault. The outputs are unspecified.
    CLOPS_ERROR_DEVICE,
    /// A bundle is stale or damaged, or lacks a program.
    CLOPS_ERROR_BUNDLE,
    /// An ONNX file cannot be read, or its cut cannot run.
    CLOPS_ERROR_MODEL,
    /// There is not enough memory for a model, a constant or a pipeline's buffers.
    CLOPS_ERROR_MEMORY,
    /// A fault in clops itself. The handles of that call are good only for freeing.
    CLOPS_ERROR_INTERNAL,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0} is NULL")]
    Null(&'static str),
    #[error("{name} is not aligned to {alignment} bytes")]
    Misaligned { name: &'static str, alignment: usize },
    #[error("{found} is not a value of {name}")]
    Choice { name: &'static str, found: i64 },
    #[error("{name} is {found}, which is negative or too large")]
    Number { name: &'static str, found: i64 },
    #[error("{found} {name} are more than the limit of {limit}")]
    TooMany { name: &'static str, found: usize, limit: usize },
    #[error("there is no {name} {number}, as there are {count}")]
    NoSuch { name: &'static str, number: usize, count: usize },
    #[error(
        "the reserved end of a {0} is not zero: it was not initialised, or is for a later release"
    )]
    Reserved(&'static str),
    #[error("clops has no type for DLPack's code {code}, with {bits} bits and {lanes} lanes")]
    DataType { code: u8, bits: u8, lanes: u16 },
    #[error("the clops_op holds no operator")]
    NoOperator,
    #[error("{0}: {1}")]
    Memory(Operand, &'static str),
    #[error("{0}: {1}")]
    Descriptor(Operand, clops_core::Error),
    #[error("{0} may share bytes with {1}")]
    Overlap(Operand, Operand),
    #[error("{0}")]
    Argument(&'static str),
    #[error("{0}")]
    Invalid(clops_core::Error),
    #[cfg(feature = "std")]
    #[error("{1}")]
    Worded(clops_status, String),
}

impl From<clops_core::Error> for Failure {
    fn from(error: clops_core::Error) -> Self {
        Self::Invalid(error)
    }
}

impl Failure {
    pub fn status(&self) -> clops_status {
        use clops_core::Error::{BufferTooSmall, Overlap, Scratch};
        match *self {
            Self::Invalid(BufferTooSmall { .. } | Overlap { .. } | Scratch { .. }) => {
                clops_status::CLOPS_ERROR_ARGUMENT
            }
            Self::Invalid(_) | Self::Descriptor(..) => clops_status::CLOPS_ERROR_INVALID,
            #[cfg(feature = "std")]
            Self::Worded(status, _) => status,
            _ => clops_status::CLOPS_ERROR_ARGUMENT,
        }
    }
}
