use super::filter::Filter;
use super::format::PixelFormat;
use super::levels::Levels;
use super::placement::{Fit, check_side};
use super::warp::Border;
use crate::error::{Error, Operand, Result};
use crate::{DType, Quant, TensorInfo, check};

/// The channels of an output, in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Channels {
    /// Red, green and blue.
    #[default]
    Rgb,
    /// Blue, green and red.
    Bgr,
    /// One channel: Y itself for a YUV format, and otherwise OpenCV's weighted sum.
    Grey,
    /// Red, green, blue and an alpha of 255, for a display. This and those below are plain u8, in the layout `Hwc`.
    Rgba,
    /// Blue, green, red and an alpha of 255.
    Bgra,
    /// NV12 for an encoder, as `[height * 3 / 2, width]`. Both sides are even.
    Nv12,
    /// I420, in the same shape.
    I420,
}

impl Channels {
    /// Those that are resized.
    pub(crate) const fn count(self) -> usize {
        if matches!(self, Self::Grey) { 1 } else { 3 }
    }

    pub(crate) const fn has_alpha(self) -> bool {
        matches!(self, Self::Rgba | Self::Bgra)
    }

    /// The format, if they are Y, U and V.
    pub(crate) const fn yuv(self) -> Option<PixelFormat> {
        match self {
            Self::Nv12 => Some(PixelFormat::Nv12),
            Self::I420 => Some(PixelFormat::I420),
            _ => None,
        }
    }
}

/// The order of a picture's axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum PictureLayout {
    /// `[height, width, channels]`.
    #[default]
    Hwc,
    /// `[channels, height, width]`.
    Chw,
}

impl PictureLayout {
    /// Puts values for the rows, the columns and the channels in this order.
    pub(crate) fn arrange<T>(self, [rows, columns, channels]: [T; 3]) -> [T; 3] {
        match self {
            Self::Hwc => [rows, columns, channels],
            Self::Chw => [channels, rows, columns],
        }
    }
}

/// The picture that a model takes. [`Prepare`](crate::Prepare) validates it, and refuses an 8-bit type that
/// would lose much of the range from 0 to 255.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct ModelInput {
    pub(crate) size: [usize; 2],
    pub(crate) fit: Fit,
    pub(crate) fill: u8,
    pub(crate) border: Border,
    pub(crate) filter: Filter,
    pub(crate) channels: Channels,
    pub(crate) levels: Levels,
    pub(crate) layout: PictureLayout,
}

impl ModelInput {
    /// RGB as u8 `[height, width, 3]`, letterboxed by `Bilinear` between margins of 114. Each side is
    /// 1 to 16,384.
    pub const fn new(width: usize, height: usize) -> Self {
        Self {
            size: [width, height],
            fit: Fit::Letterbox,
            fill: 114,
            border: Border::Fill,
            filter: Filter::Bilinear,
            channels: Channels::Rgb,
            levels: Levels { means: [0.0; 3], deviations: [1.0; 3], dtype: DType::U8, quant: None },
            layout: PictureLayout::Hwc,
        }
    }

    /// How the picture takes this shape.
    pub const fn fit(self, fit: Fit) -> Self {
        Self { fit, ..self }
    }

    /// The level of the margins, which is normalised as any other.
    pub const fn fill(self, fill: u8) -> Self {
        Self { fill, ..self }
    }

    /// What a warp reads outside the frame.
    pub const fn border(self, border: Border) -> Self {
        Self { border, ..self }
    }

    /// How the picture is resized.
    pub const fn filter(self, filter: Filter) -> Self {
        Self { filter, ..self }
    }

    /// The channels, in order.
    pub const fn channels(self, channels: Channels) -> Self {
        Self { channels, ..self }
    }

    /// Each level, from 0 to 255, becomes `(level - mean) / std` in f32. Both are in the order of
    /// the output's channels, and grey takes the first.
    pub const fn normalize(self, mean: [f32; 3], std: [f32; 3]) -> Self {
        Self { levels: Levels { means: mean, deviations: std, ..self.levels }, ..self }
    }

    /// The result is converted as by [`Cast`](crate::Cast), to u8, i8, f16 or f32.
    pub const fn cast(self, dtype: DType) -> Self {
        Self { levels: Levels { dtype, quant: None, ..self.levels }, ..self }
    }

    /// The result is converted as by [`Quantize`](crate::Quantize), to u8 or i8.
    pub const fn quantize(self, dtype: DType, quant: Quant) -> Self {
        Self { levels: Levels { dtype, quant: Some(quant), ..self.levels }, ..self }
    }

    /// The order of the axes.
    pub const fn layout(self, layout: PictureLayout) -> Self {
        Self { layout, ..self }
    }

    /// Validates it, and gives the dense descriptor of one picture or of a batch.
    pub(crate) fn descriptor(&self, batch: Option<usize>) -> Result<TensorInfo> {
        let (Levels { dtype, quant, .. }, channels) = (self.levels, self.channels.count());
        self.size.into_iter().try_for_each(check_side)?;
        let is_plain = matches!(dtype, DType::U8 | DType::I8 | DType::F16 | DType::F32);
        check::supported(
            Operand::Output,
            dtype,
            is_plain || quant.is_some(),
            "u8, i8, f16 or f32",
        )?;
        let ([width, height], has_alpha) = (self.size, self.channels.has_alpha());
        let (is_yuv, pictures) = (self.channels.yuv().is_some(), batch.unwrap_or(1));
        let is_kept = self.layout == PictureLayout::Hwc && (0..3).all(|it| self.levels.keeps(it));
        if (is_yuv || has_alpha) && !is_kept {
            return Err(Error::PlainChannels);
        }
        let [a, b, c] = self.layout.arrange([height, width, channels + usize::from(has_alpha)]);
        let shape: &[usize] = match is_yuv {
            true if (width | height) % 2 == 1 => {
                return Err(Error::OddChroma { x: width, y: height });
            }
            true => &[pictures, height / 2 * 3, width],
            false => &[pictures, a, b, c],
        };
        let mut info = TensorInfo::new(dtype, &shape[batch.is_none().into()..])?;
        if let Some(quant) = quant {
            info = info.with_quant(quant)?;
        }
        (0..channels).try_for_each(|channel| self.levels.check(channel, info.dtype()))?;
        Ok(info)
    }
}
