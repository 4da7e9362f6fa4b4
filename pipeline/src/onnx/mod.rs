//! Runs the part of an ONNX model that an NPU leaves out. `docs/onnx.md` lists the operators and the limits.
//!
//! A **cut** is the nodes between some named tensors. Once its inputs' shapes are given, it becomes a
//! [`Pipeline`](crate::Pipeline) like any other.
//!
//! ```no_run
//! use clops_core::{DType, Quant, TensorInfo};
//! use clops_pipeline::onnx::{Input, Model};
//!
//! let cut = Model::open("segmenter.onnx")?.cut(&["logits"], &["classes"])?;
//! // The NPU writes its 21 channels as 8-bit codes, in blocks of 16.
//! let blocks = TensorInfo::new(DType::I8, &[1, 2, 64, 64, 16])?.with_quant(Quant::new(0.1, 3)?)?;
//! let pipeline = cut.pipeline(&[Input::blocked(&blocks, 21)])?;
//! let ready = pipeline.on_cpu()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

/// Returns why some part of a model cannot be used, from the arguments of `format!`.
macro_rules! refuse {
    ($($words:tt)*) => {
        return Err($crate::Error::Refused(format!($($words)*)))
    };
}

mod attributes;
mod cut;
mod decoder;
mod error;
mod graph;
mod input;
mod model;
mod operators;
mod proto;
mod reason;
mod refusal;
mod section;
mod step;
mod steps;
mod translate;
mod walk;
mod weights;

pub use cut::Cut;
pub use error::Error;
pub use input::Input;
pub use model::Model;
pub use refusal::{Refusal, Suggestion};
pub use section::{Length, Section, Wait};
