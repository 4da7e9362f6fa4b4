use crate::bundle;
use clops_core::{DType, Operand};

pub(crate) type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Why a device could not do something.
///
/// A run that was refused has written nothing. After [`Error::Call`], its output is unspecified,
/// and after [`Error::Fault`] so are those of all runs since the wait before.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    /// The descriptors do not suit the operator.
    #[error(transparent)]
    Invalid(clops_core::Error),
    #[error("{call} failed with {} ({status})", status_name(*status))]
    Call { call: &'static str, status: i32 },
    #[error("clBuildProgram failed on {program} with {} ({status}):\n{log}", status_name(*status))]
    Build { program: &'static str, status: i32, log: String },
    #[error("{library}: {reason}")]
    Library { library: String, reason: String },
    #[error("no OpenCL device was found{}", passed_over.iter().fold(String::new(), |all, why| all + "\n  " + why))]
    NoDevice { passed_over: Vec<String> },
    #[error("{bytes} bytes are more than the {limit} that one buffer on this device may span")]
    TooLarge { bytes: u64, limit: u64 },
    #[error("{operation} on {dtype} has no OpenCL kernel, and runs on the CPU only")]
    NoKernel { operation: &'static str, dtype: DType },
    #[error("the bundle lacks the program {program}; precompile it with this operator and type")]
    NotInBundle { program: &'static str },
    #[error("the bundle is stale: its {what} is \"{bundled}\", but here it is \"{current}\"")]
    StaleBundle { what: String, bundled: String, current: String },
    #[error("the bundle is damaged: {0}")]
    DamagedBundle(bundle::Error),
    #[error("{operand}: the tensor belongs to another OpenCL context")]
    ForeignTensor { operand: Operand },
    #[error("the event belongs to another OpenCL context")]
    ForeignEvent,
    #[error("the tensor's buffer has {expected} bytes, but {found} were given")]
    Length { expected: usize, found: usize },
    #[error("the queue may run commands out of order; an in-order one is needed")]
    OutOfOrderQueue,
    #[error("the device cannot be used: {reason}")]
    Unsuitable { reason: &'static str },
    #[error("the buffer cannot be used: {reason}")]
    Unusable { reason: &'static str },
    #[error("the memory must start on a multiple of {alignment} bytes")]
    Misaligned { alignment: usize },
    #[error(
        "the device cannot import this memory: it lacks {needed}, as Mesa's drivers do. Copy the data into a \
         host-visible buffer of the device, run on the CPU, or install Arm's driver"
    )]
    ImportUnsupported { needed: &'static str },
    #[error("the dma-buf's descriptor could not be duplicated: {kind}")]
    Descriptor { kind: std::io::ErrorKind },
    #[error("{call} failed on the dma-buf: {kind}")]
    DmaBuf { call: &'static str, kind: std::io::ErrorKind },
    #[error("the device reported a fault: {message}")]
    Fault { message: String },
    #[error("input {input} may share bytes with the output")]
    Aliased { input: usize },
}

impl From<clops_core::Error> for Error {
    fn from(error: clops_core::Error) -> Self {
        match error {
            clops_core::Error::NoKernel { operation, dtype } => Self::NoKernel { operation, dtype },
            error => Self::Invalid(error),
        }
    }
}

/// Carries a driver's error across core's code, whose own errors cannot hold one.
#[derive(Default)]
pub(crate) struct Stash(Option<Error>);

impl Stash {
    pub fn keep(&mut self, result: Result) -> Result<(), clops_core::Error> {
        result.map_err(|error| self.0 = Some(error)).or(Err(clops_core::Error::Device))
    }

    pub fn recover(self, result: Result<(), clops_core::Error>) -> Result {
        result.map_err(|error| self.0.unwrap_or(error.into()))
    }
}

fn status_name(status: i32) -> &'static str {
    macro_rules! names {
        ($($name:ident)*) => {
            match status {
                $(cl_sys::$name => stringify!($name),)*
                _ => "an unknown status",
            }
        };
    }
    names!(
        CL_DEVICE_NOT_FOUND CL_DEVICE_NOT_AVAILABLE CL_COMPILER_NOT_AVAILABLE
        CL_MEM_OBJECT_ALLOCATION_FAILURE CL_OUT_OF_RESOURCES CL_OUT_OF_HOST_MEMORY
        CL_MEM_COPY_OVERLAP CL_BUILD_PROGRAM_FAILURE CL_MAP_FAILURE CL_MISALIGNED_SUB_BUFFER_OFFSET
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST CL_INVALID_VALUE CL_INVALID_DEVICE_TYPE
        CL_INVALID_PLATFORM CL_INVALID_DEVICE CL_INVALID_CONTEXT CL_INVALID_QUEUE_PROPERTIES
        CL_INVALID_COMMAND_QUEUE CL_INVALID_HOST_PTR CL_INVALID_MEM_OBJECT CL_INVALID_BINARY
        CL_INVALID_BUILD_OPTIONS CL_INVALID_PROGRAM CL_INVALID_PROGRAM_EXECUTABLE
        CL_INVALID_KERNEL_NAME CL_INVALID_KERNEL_DEFINITION CL_INVALID_KERNEL CL_INVALID_ARG_INDEX
        CL_INVALID_ARG_VALUE CL_INVALID_ARG_SIZE CL_INVALID_KERNEL_ARGS CL_INVALID_WORK_DIMENSION
        CL_INVALID_WORK_GROUP_SIZE CL_INVALID_WORK_ITEM_SIZE CL_INVALID_GLOBAL_OFFSET
        CL_INVALID_EVENT_WAIT_LIST CL_INVALID_EVENT CL_INVALID_OPERATION CL_INVALID_BUFFER_SIZE
        CL_INVALID_GLOBAL_WORK_SIZE CL_INVALID_PROPERTY CL_PLATFORM_NOT_FOUND_KHR
    )
}
