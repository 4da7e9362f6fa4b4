named! {
    /// How a frame's pixels are stored.
    ///
    /// Each **plane** of a frame is a u8 tensor `[rows, columns, bytes]`. Quotients are rounded up.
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
        /// Y in `[height, width, 1]`, and U and V in `[height, width / 2, 2]`.
        Nv16 = "nv16",
        /// Y in `[height, width, 1]`, and U and V in `[height, width, 2]`.
        Nv24 = "nv24",
        /// Y in `[height, width, 1]`, and then U and V in a `[height, width / 2, 1]` each.
        I422 = "i422",
        /// Y, U and V in a `[height, width, 1]` each.
        I444 = "i444",
        /// NV12 with ten bits at the top of each little-endian word: `[height, width, 2]` and `[height / 2, width / 2, 4]`.
        P010 = "p010",
        /// NV12 with four samples of ten bits in five bytes: `[height, width / 4, 5]` and `[height / 2, width / 4, 5]`.
        Nv15 = "nv15",
    }
}

/// What a pixel's three components are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Samples {
    Rgb,
    Grey,
    /// The first two are the low byte and the high one.
    Rgb565,
    Yuv,
    /// Each has ten bits, and starts in its byte.
    DeepYuv,
}

/// Where a format keeps its components. A plane's columns are **blocks** of pixels.
#[derive(Clone, Copy)]
pub(crate) struct Scheme {
    pub samples: Samples,
    /// For the first plane and for the others: the pixels in a block as a power of two, and its bytes.
    pub blocks: [(u8, u8); 2],
    /// The pixels that share the last two components, across and down, as powers of two.
    pub subsampling: [u8; 2],
    /// The plane of each component, and its first byte in a block.
    pub places: [(u8, u8); 3],
}

impl PixelFormat {
    pub(crate) const fn scheme(self) -> Scheme {
        use Samples::*;
        let (samples, blocks, subsampling, places) = match self {
            Self::Nv12 => (Yuv, [(0, 1), (1, 2)], [1, 1], [(0, 0), (1, 0), (1, 1)]),
            Self::Nv21 => (Yuv, [(0, 1), (1, 2)], [1, 1], [(0, 0), (1, 1), (1, 0)]),
            Self::Nv16 => (Yuv, [(0, 1), (1, 2)], [1, 0], [(0, 0), (1, 0), (1, 1)]),
            Self::Nv24 => (Yuv, [(0, 1), (0, 2)], [0, 0], [(0, 0), (1, 0), (1, 1)]),
            Self::I420 => (Yuv, [(0, 1), (1, 1)], [1, 1], [(0, 0), (1, 0), (2, 0)]),
            Self::I422 => (Yuv, [(0, 1), (1, 1)], [1, 0], [(0, 0), (1, 0), (2, 0)]),
            Self::I444 => (Yuv, [(0, 1), (0, 1)], [0, 0], [(0, 0), (1, 0), (2, 0)]),
            Self::Yuyv => (Yuv, [(1, 4); 2], [1, 0], [(0, 0), (0, 1), (0, 3)]),
            Self::Uyvy => (Yuv, [(1, 4); 2], [1, 0], [(0, 1), (0, 0), (0, 2)]),
            Self::P010 => (DeepYuv, [(0, 2), (1, 4)], [1, 1], [(0, 0), (1, 0), (1, 2)]),
            Self::Nv15 => (DeepYuv, [(2, 5); 2], [1, 1], [(0, 0), (1, 0), (1, 1)]),
            Self::Grey => (Grey, [(0, 1); 2], [0, 0], [(0, 0); 3]),
            Self::Rgb => (Rgb, [(0, 3); 2], [0, 0], [(0, 0), (0, 1), (0, 2)]),
            Self::Bgr => (Rgb, [(0, 3); 2], [0, 0], [(0, 2), (0, 1), (0, 0)]),
            Self::Rgba => (Rgb, [(0, 4); 2], [0, 0], [(0, 0), (0, 1), (0, 2)]),
            Self::Bgra => (Rgb, [(0, 4); 2], [0, 0], [(0, 2), (0, 1), (0, 0)]),
            Self::Rgb565 => (Rgb565, [(0, 2); 2], [0, 0], [(0, 0), (0, 1), (0, 0)]),
        };
        Scheme { samples, blocks, subsampling, places }
    }

    #[doc(hidden)]
    pub const fn planes(self) -> usize {
        self.scheme().places[2].0 as usize + 1
    }

    pub(crate) const fn is_yuv(self) -> bool {
        matches!(self.scheme().samples, Samples::Yuv | Samples::DeepYuv)
    }

    #[doc(hidden)]
    pub const fn plane_shape(self, plane: usize, [width, height]: [usize; 2]) -> [usize; 3] {
        let Scheme { blocks, subsampling, .. } = self.scheme();
        let ((across, bytes), down) =
            if plane == 0 { (blocks[0], 0) } else { (blocks[1], subsampling[1]) };
        [height.div_ceil(1 << down), width.div_ceil(1 << across), bytes as usize]
    }

    /// The pitch of the later planes, in proportion to that of the first.
    pub(crate) fn chroma_pitch(self, pitch: usize) -> usize {
        let [first, later] =
            self.scheme().blocks.map(|(across, bytes)| usize::from(bytes) << (2 - across));
        if later < first { pitch.div_ceil(2) } else { pitch.saturating_mul(later / first) }
    }
}
