//! Draws on a frame, in place.

use super::{Count, Strided};
pub use crate::overlay::font::{GLYPH_ROWS, GLYPHS, Glyph};
pub use crate::overlay::label::MOST_LETTERS;
pub use crate::overlay::palette::Colours;
pub use crate::overlay::scene::Scene;

/// One plane of the frame.
#[derive(Clone, Copy, Debug)]
pub struct Plane {
    /// Its axes go down, across and through a sample's bytes.
    pub place: Strided<3>,
    /// Which bytes of a colour a sample has.
    pub first: usize,
    pub size: usize,
    /// 1 if four pixels share a sample.
    pub shift: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Drawing<'a> {
    pub scene: Scene<'a>,
    pub luma_or_rgb: Plane,
    pub chroma: Option<Plane>,
    pub colours: &'a Colours,
    pub objects: usize,
    pub count: Option<Count>,
    /// The rows, the angles and the keypoints. Each has axes for the objects, their points, and the numbers of those.
    pub numbers: [Option<Strided<3>>; 3],
    /// With their length.
    pub names: Option<(Strided<1>, usize)>,
    pub maps: [Option<Blended>; 2],
}

/// A mask or a map of classes, which is blended in.
#[derive(Clone, Copy, Debug)]
pub struct Blended {
    pub place: Strided<2>,
    /// The bytes of an element.
    pub size: usize,
    /// Its values take their objects' colours.
    pub is_of_objects: bool,
}
