//! Runs the operators of `clops-core` on a GPU, through OpenCL found at run time.
//!
//! ```
//! use clops_core::{DType, Operator, Reverse, TensorInfo};
//! use clops_driver::Device;
//!
//! let frame = TensorInfo::new(DType::U8, &[1, 2, 3])?;
//! let mirror = Reverse::new(&frame, &[1])?;
//!
//! let gpu = Device::open()?;
//! let src = gpu.upload(&frame, &[1u8, 2, 3, 4, 5, 6])?;
//! let mut dst = gpu.tensor(mirror.output())?;
//! let mut mirror = gpu.configure(&mirror)?; // chooses kernels and reserves scratch memory
//!
//! mirror.run(&src, &mut dst)?; // only enqueues: no compiler, no heap
//! assert_eq!(gpu.download::<u8>(&dst)?, [4, 5, 6, 1, 2, 3]);
//! # Ok::<(), clops_driver::Error>(())
//! ```
//!
//! # Threads
//!
//! Every public type is `Send` and `Sync` (a [`Configured`] if its operator is). A run needs
//! `&mut` of its [`Configured`], so each thread configures its own.

mod alarms;
mod bound;
mod bundles;
mod configured;
mod context;
mod device;
mod dma_buf;
mod error;
mod ffi;
mod import;
mod info;
mod library;
mod mapped;
mod operands;
mod origin;
mod prepared;
mod programs;
mod raw;
mod replay;
mod submission;
mod survey;
mod tensor;
mod transfer;
mod yardstick;

pub use bundles::IfMissing;
pub use clops_kernels::bundle;
pub use configured::{Configured, InPlace, RowCount};
pub use device::{Device, Event};
pub use error::Error;
pub use info::{DeviceInfo, DeviceKind};
pub use library::Library;
pub use mapped::{Mapped, MappedToRead};
#[doc(hidden)]
pub use operands::Many;
pub use operands::{AsTensorView, Inputs, Output, Outputs};
pub use programs::LARGE_PASS;
pub use survey::Survey;
pub use tensor::{Tensor, TensorView, TensorViewMut};
#[doc(hidden)]
pub use yardstick::Yardstick;
