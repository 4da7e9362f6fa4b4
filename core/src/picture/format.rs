/// How a frame's pixels are stored.
///
/// Each **plane** of a frame is a u8 tensor `[rows, columns, bytes]`. Halves are rounded up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum PixelFormat {
    /// Y in `[height, width, 1]`, and U and V in `[height / 2, width / 2, 2]`.
    Nv12,
    /// The same with V before U.
    Nv21,
    /// Y in `[height, width, 1]`, and then U and V in a `[height / 2, width / 2, 1]` each.
    I420,
    /// Y, U, Y and V for each two pixels, in `[height, width / 2, 4]`.
    Yuyv,
    /// U, Y, V and Y for each two pixels, in `[height, width / 2, 4]`.
    Uyvy,
    /// `[height, width, 1]`.
    Grey,
    /// `[height, width, 3]`.
    Rgb,
    /// `[height, width, 3]`, blue first.
    Bgr,
    /// `[height, width, 4]`. Alpha is ignored.
    Rgba,
    /// `[height, width, 4]`, blue first. Alpha is ignored.
    Bgra,
    /// `[height, width, 2]`: a little-endian word with red in its highest five bits.
    Rgb565,
}

use PixelFormat::*;

impl PixelFormat {
    /// Every format.
    pub const ALL: &[Self] = &[Nv12, Nv21, I420, Yuyv, Uyvy, Grey, Rgb, Bgr, Rgba, Bgra, Rgb565];

    /// The short name, such as `nv12`.
    pub const fn name(self) -> &'static str {
        match self {
            Nv12 => "nv12",
            Nv21 => "nv21",
            I420 => "i420",
            Yuyv => "yuyv",
            Uyvy => "uyvy",
            Grey => "grey",
            Rgb => "rgb",
            Bgr => "bgr",
            Rgba => "rgba",
            Bgra => "bgra",
            Rgb565 => "rgb565",
        }
    }

    pub(crate) const fn planes(self) -> usize {
        match self {
            Nv12 | Nv21 => 2,
            I420 => 3,
            _ => 1,
        }
    }

    pub(crate) const fn plane_shape(self, plane: usize, [width, height]: [usize; 2]) -> [usize; 3] {
        match (self, plane) {
            (Nv12 | Nv21 | I420, 0) | (Grey, _) => [height, width, 1],
            (Nv12 | Nv21, _) => [height.div_ceil(2), width.div_ceil(2), 2],
            (I420, _) => [height.div_ceil(2), width.div_ceil(2), 1],
            (Yuyv | Uyvy, _) => [height, width.div_ceil(2), 4],
            (Rgb565, _) => [height, width, 2],
            (Rgb | Bgr, _) => [height, width, 3],
            (Rgba | Bgra, _) => [height, width, 4],
        }
    }
}
