//! Tensor operators for Arm SoCs, with no operating system and no heap.
//!
//! An operator is validated from descriptors alone, and then runs any number of times on the
//! caller's memory. `clops-driver` runs the same operators on a GPU.
//!
//! ```
//! use clops_core::{DType, Operator, Reverse, TensorInfo};
//!
//! let frame = TensorInfo::new(DType::U8, &[1, 2, 3])?; // height, width, channels
//! let mirror = Reverse::new(&frame, &[1])?;
//! assert_eq!(mirror.output().shape(), [1, 2, 3]);
//!
//! let mut mirrored = [0u8; 6];
//! mirror.run(&[1, 2, 3, 4, 5, 6], &mut mirrored)?;
//! assert_eq!(mirrored, [4, 5, 6, 1, 2, 3]);
//! # Ok::<(), clops_core::Error>(())
//! ```
#![no_std]

#[macro_use]
mod named;

mod axis;
mod check;
mod conversion;
mod cpu;
mod dtype;
mod element;
mod error;
mod exponential;
mod function;
mod info;
mod operator;
mod ops;
mod order;
mod overlay;
mod pad_mode;
mod picture;
#[doc(hidden)]
pub mod plan;
mod probiou;
mod quant;
mod range;
mod rearranged;
mod reduction;
mod reference;
#[doc(hidden)]
pub mod rule;
#[doc(hidden)]
pub mod run;
mod transcendental;
mod view;

pub use axis::AxisOrder;
pub use dtype::DType;
pub use element::{Element, Storage, Untyped};
pub use error::{Error, Operand};
pub use function::Function;
pub use half::{bf16, f16};
pub use info::TensorInfo;
pub use operator::{Operator, Outcome, Outputs, Part};
pub use ops::*;
pub use pad_mode::PadMode;
pub use picture::color::ColorMatrix;
pub use picture::filter::Filter;
pub use picture::format::PixelFormat;
pub use picture::frame::Frame;
pub use picture::mapping::Mapping;
pub use picture::model_input::{Channels, ModelInput, PictureLayout};
pub use picture::placement::{Fit, Rect, Rotation};
pub use picture::warp::Border;
pub use quant::Quant;
pub use range::AxisRange;
pub use reduction::Reduction;
pub use view::{View, ViewMut};
