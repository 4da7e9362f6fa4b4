//! Where an output of Y, U and V lies, and by which standard it is made.

use super::{Destination, Prepare};
use crate::ops::prelude::*;
use crate::picture::color::ToYuv;
use crate::{Channels, ColorMatrix, Frame, Rect};

impl Prepare {
    /// Writes its one picture of NV12 or I420 into `frame`, from the even column `x` and row `y`.
    ///
    /// The output becomes that frame's buffer, u8 `[buffer_bytes]`, whose other bytes stay as they are. The frame's
    /// own pitch, rows, offsets, matrix and range hold, so with its whole size this suits any encoder.
    ///
    /// ```
    /// # use clops_core::*;
    /// let (camera, mosaic) = (Frame::new(PixelFormat::Rgb, 2, 2)?, Frame::new(PixelFormat::Nv12, 4, 2)?);
    /// let right = Prepare::convert(&camera, Channels::Nv12)?.into_frame(&mosaic, 2, 0)?;
    ///
    /// let mut bytes = [0u8; 12];
    /// right.run_using(&[255; 12], &mut bytes, &mut vec![0; right.scratch_len()])?;
    /// assert_eq!(bytes, [0, 0, 235, 235, 0, 0, 235, 235, 0, 0, 128, 128]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn into_frame(mut self, frame: &Frame, x: usize, y: usize) -> Result<Self> {
        let (traits, [width, height]) = (frame.traits, self.model.size);
        let is_one = self.frame.batch.or(traits.batch).is_none() && !self.has_several_crops();
        if self.model.channels.yuv() != Some(traits.format) || !is_one {
            return Err(Error::IntoFrame);
        } else if (x | y) % 2 == 1 {
            return Err(Error::OddChroma { x, y });
        }
        Rect::new(x, y, width, height).check_inside(traits.size)?;
        let (scheme, places) = (traits.format.scheme(), frame.places());
        let planes = scheme.places.map(|(plane, byte)| {
            let ((pitch, offset), (shift, bytes)) =
                (places[usize::from(plane)], scheme.blocks[usize::from(plane > 0)]);
            (
                offset
                    + (y >> shift) * pitch
                    + (x >> shift) * usize::from(bytes)
                    + usize::from(byte),
                pitch,
            )
        });
        let spans = frame.planes().iter().enumerate();
        for (plane, info) in spans.clone() {
            if spans
                .clone()
                .take(plane)
                .any(|(_, earlier)| !crate::plan::are_disjoint(earlier, info))
            {
                return Err(Error::SharedPlanes { plane });
            }
        }
        self.destination =
            Some(Destination { planes, standard: (traits.matrix, traits.is_full_range) });
        self.outputs[0] = TensorInfo::new(DType::U8, &[frame.buffer_bytes()])?;
        Ok(self)
    }

    /// For the bindings: the same, in a frame with no gaps that is shaped as in OpenCV, and has this one's standard.
    #[doc(hidden)]
    pub fn into_rows(self, frame: &TensorInfo, [x, y]: [usize; 2]) -> Result<Self> {
        let format = self.model.channels.yuv().ok_or(Error::IntoFrame)?;
        let frame = match *frame.shape() {
            [rows, width] if rows % 3 + width % 2 == 0 => Frame::new(format, width, rows / 3 * 2)?,
            _ => {
                return Err(Error::Form {
                    operand: Operand::Output,
                    expected: "[height * 3 / 2, width], with even sides",
                });
            }
        };
        let (width, frame) = (
            frame.traits.size[0],
            frame.with_matrix(self.frame.matrix).with_full_range(self.frame.is_full_range),
        );
        let mut prepare = self.into_frame(&frame, x, y)?;
        prepare.outputs[0] = TensorInfo::new(DType::U8, &[frame.buffer_bytes() / width, width])?;
        Ok(prepare)
    }

    pub(super) fn yuv_planes(&self) -> [(usize, usize); 3] {
        let [width, height] = self.model.size;
        let luma = width * height;
        match (self.destination, self.model.channels) {
            (Some(destination), _) => destination.planes,
            (_, Channels::Nv12) => [(0, width), (luma, width), (luma + 1, width)],
            _ => [(0, width), (luma, width / 2), (luma + luma / 4, width / 2)],
        }
    }

    fn standard(&self) -> (ColorMatrix, bool) {
        self.destination.map_or((self.frame.matrix, self.frame.is_full_range), |it| it.standard)
    }

    pub(super) fn to_yuv(&self) -> ToYuv {
        ToYuv::new(self.standard().0, self.standard().1)
    }

    /// Whether the frame's Y, U and V are resized as they are, with no colours in between.
    pub(super) fn keeps_yuv(&self) -> bool {
        let is_alike = self.standard() == (self.frame.matrix, self.frame.is_full_range);
        self.frame.format.is_yuv() && self.model.channels.yuv().is_some() && is_alike
    }

    /// Planes are cut alike, so that a share has the chroma of its own rows.
    pub(super) fn yuv_sharing(&self) -> Sharing {
        let ([_, (u, _), (v, _)], output) = (self.yuv_planes(), self.output());
        match self.model.channels {
            _ if output.rank() == 3 && output.shape()[0] > 1 => Sharing::Output,
            Channels::Nv12 => Sharing::Planes([u, output.len()]),
            _ => Sharing::Planes([u.min(v), u.max(v)]),
        }
    }
}
