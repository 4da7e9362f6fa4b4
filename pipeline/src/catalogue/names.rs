//! The settings that are one of a few names.

use super::given::{Given, Setting};
use crate::Scores;
use clops_core::*;

pub trait Named: Copy + 'static {
    fn all() -> impl Iterator<Item = (&'static str, Self)>;
}

impl<T: Named> Setting for T {
    fn form() -> String {
        T::all().map(|(name, _)| name).collect::<Vec<_>>().join("|")
    }

    fn read<G: Given>(given: &G) -> Result<Self, G::Error> {
        let found =
            given.position(T::all().map(|(name, _)| name)).and_then(|place| T::all().nth(place));
        found.map(|(_, value)| value).ok_or_else(|| {
            G::invalid(format!("{given} is none of {}", T::form().replace('|', ", ")))
        })
    }
}

macro_rules! named {
    ($($type:ident: $($name:literal $value:ident),*;)*) => {$(
        impl Named for $type {
            fn all() -> impl Iterator<Item = (&'static str, Self)> {
                [$(($name, Self::$value)),*].into_iter()
            }
        }
    )*};
    ($($type:ident),*) => {$(
        impl Named for $type {
            fn all() -> impl Iterator<Item = (&'static str, Self)> {
                Self::ALL.iter().map(|&it| (it.name(), it))
            }
        }
    )*};
}

named!(Aggregate, Alignment, Border, Cropping, Filter, Function, Overlay, PixelFormat, Reduction);

named! {
    Channels: "rgb" Rgb, "bgr" Bgr, "grey" Grey, "rgba" Rgba, "bgra" Bgra, "nv12" Nv12, "i420" I420;
    ColorMatrix: "bt601" Bt601, "bt709" Bt709;
    DepthOrder: "dcr" Dcr, "crd" Crd;
    Fit: "letterbox" Letterbox, "stretch" Stretch, "cover" Cover, "corner" Corner;
    PadMode: "constant" Zero, "edge" Edge, "reflect" Reflect, "wrap" Wrap;
    PictureLayout: "hwc" Hwc, "chw" Chw;
    Scores: "probabilities" Probabilities, "logits" Logits, "softmax" SoftmaxLogits;
    Rotation: "0" None, "90" By90, "180" By180, "270" By270;
}
