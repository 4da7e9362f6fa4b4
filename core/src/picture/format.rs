named! {
    /// How a frame's pixels are stored.
    ///
    /// Each **plane** of a frame is a u8 tensor `[rows, columns, bytes]`. Halves are rounded up.
    pub enum PixelFormat {
        /// Y in `[height, width, 1]`, and U and V in `[height / 2, width / 2, 2]`.
        Nv12 = "nv12",
        /// The same with V before U.
        Nv21 = "nv21",
        /// Y in `[height, width, 1]`, and then U and V in a `[height / 2, width / 2, 1]` each.
        I420 = "i420",
        /// Y, U, Y and V for each two pixels, in `[height, width / 2, 4]`.
        Yuyv = "yuyv",
        /// U, Y, V and Y for each two pixels, in `[height, width / 2, 4]`.
        Uyvy = "uyvy",
        /// `[height, width, 1]`.
        Grey = "grey",
        /// `[height, width, 3]`.
        Rgb = "rgb",
        /// `[height, width, 3]`, blue first.
        Bgr = "bgr",
        /// `[height, width, 4]`. Alpha is ignored.
        Rgba = "rgba",
        /// `[height, width, 4]`, blue first. Alpha is ignored.
        Bgra = "bgra",
        /// `[height, width, 2]`: a little-endian word with red in its highest five bits.
        Rgb565 = "rgb565",
    }
}

use PixelFormat::*;

impl PixelFormat {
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
