use alloc::vec::Vec;

pub(crate) type Result<T = (), E = Error> = core::result::Result<T, E>;

/// Why a pipeline was not built, or did not run.
///
/// Steps are numbered from 0 in the order that they were added, inputs and constants included.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    #[error("step {step} ({name}): {cause}")]
    Step { step: usize, name: &'static str, cause: clops_core::Error },
    #[error("step {step} ({name}) works in place, so its value must be one of the outputs")]
    InPlace { step: usize, name: &'static str },
    #[error("a value belongs to another builder")]
    ForeignValue,
    #[error("the value is not the result of a prepare step that this pipeline runs")]
    NotPrepared,
    #[error("a pipeline has at most {limit} steps")]
    TooManySteps { limit: usize },
    #[error("there is not enough memory for {bytes} bytes")]
    OutOfMemory { bytes: usize },
    #[error(transparent)]
    Invalid(#[from] clops_core::Error),
    #[error("output {output}: {}", alloc::format!("{cause}").trim_start_matches("output: "))]
    Output { output: usize, cause: clops_core::Error },
    #[error(
        "input {input}: outermost extent {found} must be {configured}, since step {step} depends on it"
    )]
    FixedLength { input: usize, configured: usize, found: usize, step: usize },
    /// A model's outputs do not fit a decoder's family or settings. It says what was expected.
    #[error("{0}")]
    Misfit(alloc::string::String),
    /// Why some part of a model cannot be used. Whoever knows which part puts it into an `onnx::Error`.
    #[doc(hidden)]
    #[error("{0}")]
    Refused(alloc::string::String),
    #[cfg(feature = "device")]
    #[doc(hidden)]
    #[error("this runs on {place}, and takes only tensors that lie there")]
    Elsewhere { place: &'static str },
    #[cfg(feature = "device")]
    #[error(transparent)]
    Device(clops_driver::Error),
}

#[cfg(feature = "device")]
impl From<clops_driver::Error> for Error {
    fn from(error: clops_driver::Error) -> Self {
        Self::blaming(error, Self::Invalid)
    }
}

impl Error {
    /// What an operator found wrong with its descriptors or its data, wherever it ran.
    pub fn cause(&self) -> Option<clops_core::Error> {
        match *self {
            Self::Invalid(cause) | Self::Step { cause, .. } | Self::Output { cause, .. } => {
                Some(cause)
            }
            _ => None,
        }
    }

    /// Lets `blame` say where an operator's complaint arose.
    #[cfg(feature = "device")]
    pub(crate) fn blaming(
        error: clops_driver::Error,
        blame: impl FnOnce(clops_core::Error) -> Self,
    ) -> Self {
        match error {
            clops_driver::Error::Invalid(cause) => blame(cause),
            error => Self::Device(error),
        }
    }
}

/// An empty buffer with room for `len`, which a user chose.
pub(crate) fn with_room<T>(len: usize) -> Result<Vec<T>> {
    let (mut buffer, bytes) = (Vec::new(), len.saturating_mul(size_of::<T>()));
    buffer.try_reserve_exact(len).map(|()| buffer).map_err(|_| Error::OutOfMemory { bytes })
}

/// The system gives a large one pages only as they are used, so room that a count leaves unused takes no memory.
pub(crate) fn zeros<T: bytemuck::Pod>(len: usize) -> Result<Vec<T>> {
    let bytes = len.saturating_mul(size_of::<T>());
    bytemuck::try_zeroed_vec(len).or(Err(Error::OutOfMemory { bytes }))
}

pub(crate) fn copied<T: Copy>(elements: &[T]) -> Result<Vec<T>> {
    let mut buffer = with_room(elements.len())?;
    buffer.extend_from_slice(elements);
    Ok(buffer)
}
