//! The header's enums. Their values are kept for good, so a new one goes last.
//!
//! C may pass any number for one, so functions and structs hold them in a `MaybeUninit`.

use crate::failure::{Failure, Result};
use clops_core::*;
use core::mem::MaybeUninit;

/// The type of a tensor's elements. A bool is one byte. QU8 and QI8 have a scale and a zero point.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
pub enum clops_dtype { Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, BF16, F32, F64, QU8, QI8 }

/// How an axis is numbered. Arm Compute Library counts from the innermost.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
pub enum clops_axis_order { OutermostFirst, InnermostFirst }

/// What pads a tensor. For a quantised type, zero is the zero point.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
pub enum clops_pad_mode { Zero, Edge, Reflect, Wrap }

/// ONNX's two orders of the channels in a block.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
pub enum clops_depth_order { Dcr, Crd }

/// An elementwise function. docs/operators.md has the rules.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
pub enum clops_function {
    Add, Sub, Mul, Div, Mod, Rem, Min, Max, Neg, Abs, Sqrt, Exp, Sigmoid, Clip,
    Equal, Less, LessOrEqual, Greater, GreaterOrEqual, And, Or, Xor, Not, Where, Sign,
    Log, Pow, Tanh, Erf, Sin, Cos,
}

/// How a scatter combines an update with what is there.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
pub enum clops_reduction { Update, Add, Sub, Mul, Min, Max }

/// What a scatter's output starts as: a copy of its first input, zeros, or what it holds already.
/// CLOPS_START_EMPTY is zeros that do not count: where updates land, only they do.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
pub enum clops_start { Data, Zeros, InPlace, Empty }

/// What `clops_reduce` gives.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
pub enum clops_aggregate { Max, Min, Sum, Mean }

/// How a frame's pixels are stored. docs/prepare.md has the planes of each.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
pub enum clops_format { Nv12, Nv21, I420, Yuyv, Uyvy, Grey, Rgb, Bgr, Rgba, Bgra, Rgb565, Nv16, Nv24, I422, I444, P010, Nv15 }

/// The matrix of a YUV format.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
pub enum clops_matrix { Bt601, Bt709 }

/// The clockwise turn that makes a frame upright.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
pub enum clops_rotation { None, By90, By180, By270 }

/// How a picture takes the shape of a model's input.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
pub enum clops_fit { Letterbox, Stretch, Cover, Corner }

/// How a picture is resized. Those that end in AA, and AREA, are antialiased, and need scratch memory.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
pub enum clops_filter { Bilinear, Nearest, BilinearAa, BicubicAa, BilinearFast, Area }

/// What a warp reads outside the frame.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
pub enum clops_border { Fill, Edge }

/// The channels of a model's input, or of a frame for a display or an encoder. NV12 and I420 need scratch memory.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
pub enum clops_channels { Rgb, Bgr, Grey, Rgba, Bgra, Nv12, I420 }

/// The order of a picture's axes.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
pub enum clops_layout { Hwc, Chw }

/// Where the positions of a resized axis lie: ONNX's half_pixel, pytorch_half_pixel, align_corners and asymmetric.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
pub enum clops_alignment { HalfPixel, PytorchHalfPixel, Corners, Asymmetric }

/// What an input of `clops_draw` holds. docs/drawing.md has the shapes.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq)]
pub enum clops_overlay { Rows, Count, Angles, Keypoints, Names, Mask, Classes, Frame }

/// An enum of `u32`, each of whose values stands for a Rust value.
pub trait Choice: Copy + 'static {
    type Rust: Copy + PartialEq;
    const NAME: &str;
    const PAIRS: &[(u32, Self, Self::Rust)];
}

/// `raw` is from C, or from [`choice_of`].
pub unsafe fn chosen<C: Choice>(raw: MaybeUninit<C>) -> Result<C::Rust> {
    let found = raw.as_ptr().cast::<u32>().read();
    let pair = C::PAIRS.iter().find(|pair| pair.0 == found);
    pair.map(|pair| pair.2).ok_or(Failure::Choice { name: C::NAME, found: found.into() })
}

pub fn choice_of<C: Choice>(value: C::Rust) -> Result<MaybeUninit<C>> {
    let pair = C::PAIRS.iter().find(|pair| pair.2 == value);
    pair.map(|pair| MaybeUninit::new(pair.1))
        .ok_or(Failure::Argument("the header lacks this value"))
}

macro_rules! choices {
    ($($c:ident = $rust:ident: $($value:ident)*;)*) => {$(
        impl Choice for $c {
            type Rust = $rust;
            const NAME: &str = stringify!($c);
            const PAIRS: &[(u32, Self, $rust)] = &[$((Self::$value as u32, Self::$value, $rust::$value)),*];
        }
    )*};
}

choices! {
    clops_dtype = DType: Bool U8 I8 U16 I16 U32 I32 U64 I64 F16 BF16 F32 F64 QU8 QI8;
    clops_axis_order = AxisOrder: OutermostFirst InnermostFirst;
    clops_pad_mode = PadMode: Zero Edge Reflect Wrap;
    clops_depth_order = DepthOrder: Dcr Crd;
    clops_function = Function: Add Sub Mul Div Mod Rem Min Max Neg Abs Sqrt Exp Sigmoid Clip Equal
        Less LessOrEqual Greater GreaterOrEqual And Or Xor Not Where Sign Log Pow Tanh Erf Sin Cos;
    clops_reduction = Reduction: Update Add Sub Mul Min Max;
    clops_start = clops_start: Data Zeros InPlace Empty;
    clops_aggregate = Aggregate: Max Min Sum Mean;
    clops_format = PixelFormat: Nv12 Nv21 I420 Yuyv Uyvy Grey Rgb Bgr Rgba Bgra Rgb565 Nv16 Nv24 I422 I444 P010 Nv15;
    clops_matrix = ColorMatrix: Bt601 Bt709;
    clops_rotation = Rotation: None By90 By180 By270;
    clops_fit = Fit: Letterbox Stretch Cover Corner;
    clops_filter = Filter: Bilinear Nearest BilinearAa BicubicAa BilinearFast Area;
    clops_border = Border: Fill Edge;
    clops_channels = Channels: Rgb Bgr Grey Rgba Bgra Nv12 I420;
    clops_layout = PictureLayout: Hwc Chw;
    clops_alignment = Alignment: HalfPixel PytorchHalfPixel Corners Asymmetric;
    clops_overlay = Overlay: Rows Count Angles Keypoints Names Mask Classes Frame;
}

const _: () =
    assert!(clops_function::PAIRS.len() == Function::ALL.len(), "the header lacks a function");
