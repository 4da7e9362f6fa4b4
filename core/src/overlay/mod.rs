//! What is drawn for an object, in whole pixels. cl/shapes.cl and cl/paint.cl repeat it.

pub(crate) mod font;
pub(crate) mod label;
pub(crate) mod palette;
pub(crate) mod scene;
pub(crate) mod shape;
