//! The colours that are drawn with.

use crate::PixelFormat;
use crate::picture::color::ToYuv;

/// Classes take the first so many in turn. All are bright enough for black letters.
pub(crate) const HUES: usize = 16;
pub(crate) const INK: usize = HUES;
pub(crate) const WHITE: usize = HUES + 1;

const RGB: [u32; HUES + 2] = [
    0x3cff3c, 0xff50c8, 0x00e6ff, 0xffe600, 0xff8c00, 0x789bff, 0xff5a50, 0xbe82ff, 0x00d7a0,
    0xffb4b4, 0xb4dc00, 0xa0e6ff, 0xe6b46e, 0xff96ff, 0xc8ffb4, 0xc8c8c8, 0x000000, 0xffffff,
];

/// The bytes of each, in the order that a frame stores them.
pub type Colours = [[u8; 4]; RGB.len()];

pub(crate) fn colours(format: PixelFormat, to_yuv: ToYuv) -> Colours {
    RGB.map(|colour| {
        let [_, rgb @ ..] = colour.to_be_bytes();
        let [u, v] = to_yuv.chroma(rgb.map(|it| 4 * i32::from(it)));
        let (levels, mut stored) =
            (if format.is_yuv() { [to_yuv.luma(rgb), u, v] } else { rgb }, [255; 4]);
        for (level, (plane, byte)) in levels.into_iter().zip(format.scheme().places) {
            stored[usize::from(plane + byte)] = level;
        }
        stored
    })
}
