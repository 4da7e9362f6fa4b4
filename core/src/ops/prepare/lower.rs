//! Reduces every format and layout to offsets and strides.

use super::Prepare;
use crate::PixelFormat::*;
use crate::picture::color::Yuv;
use crate::plan::Infos;
use crate::plan::sample::{Boxes, Canvas, Coding, Component, Count, Crops, Pixels, Sample};
use crate::{Channels, DType, PictureLayout, TensorInfo};

impl Prepare {
    pub(super) fn plan(&self, inputs: &dyn Infos, output: &TensorInfo) -> Sample {
        Sample {
            pixels: self.pixels(inputs),
            crops: self.crops(inputs, self.planes()),
            placement: self.placement(),
            filter: self.model.filter,
            fill: self.model.fill,
            levels: self.model.levels,
            canvas: self.canvas(output),
        }
    }

    fn pixels(&self, inputs: &dyn Infos) -> Pixels {
        let (format, wants_grey) = (self.frame.format, self.model.channels == Channels::Grey);
        let yuv = Coding::Yuv(Yuv::new(self.frame.matrix, self.frame.is_full_range));
        // The plane and the byte of each component, and by how much the last two are subsampled.
        let (places, chroma_shifts, coding) = match format {
            Nv12 => ([(0, 0), (1, 0), (1, 1)], [1, 1], yuv),
            Nv21 => ([(0, 0), (1, 1), (1, 0)], [1, 1], yuv),
            I420 => ([(0, 0), (1, 0), (2, 0)], [1, 1], yuv),
            Yuyv => ([(0, 0), (0, 1), (0, 3)], [1, 0], yuv),
            Uyvy => ([(0, 1), (0, 0), (0, 2)], [1, 0], yuv),
            Grey => ([(0, 0); 3], [0, 0], Coding::Plain),
            Rgb | Rgba => ([(0, 0), (0, 1), (0, 2)], [0, 0], Coding::Plain),
            Bgr | Bgra => ([(0, 2), (0, 1), (0, 0)], [0, 0], Coding::Plain),
            Rgb565 => ([(0, 0), (0, 1), (0, 0)], [0, 0], Coding::Rgb565),
        };
        let (count, coding) = match coding {
            _ if wants_grey && (coding == yuv || format == Grey) => (1, Coding::Plain),
            Coding::Rgb565 => (2, coding),
            _ => (3, coding),
        };
        let placement = self.placement();
        let components = [0, 1, 2].map(|number| {
            let number = if number < count { number } else { 0 };
            let (input, byte) = places[number];
            let [picture_stride, row, column, step] = batched_strides(inputs.info(input));
            let is_paired_luma = number == 0 && matches!(format, Yuyv | Uyvy);
            let (shift, odd) = if is_paired_luma { (1, step.wrapping_mul(2)) } else { (0, 0) };
            Component {
                input,
                offset: inputs.info(input).offset().wrapping_add_signed(step.wrapping_mul(byte)),
                picture_stride,
                strides: placement.turned([column, row]),
                shifts: placement.turned(if number == 0 { [shift, 0] } else { chroma_shifts }),
                odd_steps: placement.turned([odd, 0]),
            }
        });
        Pixels { components, count, coding, makes_grey: wants_grey && count > 1 }
    }

    /// Any boxes are `input`, and their count follows them.
    pub(in crate::ops) fn crops(&self, inputs: &dyn Infos, input: usize) -> Crops {
        if !self.has_boxes() {
            return Crops::Alike(self.placement().of_crop(self.crop));
        }
        let (boxes, next) = (inputs.info(input), input + 1);
        Crops::Boxes(Boxes {
            input,
            offset: boxes.offset().wrapping_mul(4),
            strides: [0, 1].map(|axis| boxes.strides()[axis].wrapping_mul(4)),
            is_float: boxes.dtype() == DType::F32,
            count: (next < inputs.count()).then(|| Count {
                input: next,
                offset: 4 * inputs.info(next).offset(),
                is_signed: inputs.info(next).dtype() == DType::I32,
            }),
            frame: self.frame.size,
        })
    }

    fn canvas(&self, output: &TensorInfo) -> Canvas {
        let [picture_stride, a, b, c] = batched_strides(output);
        let [row, column, channel_stride] = match self.model.layout {
            PictureLayout::Hwc => [a, b, c],
            PictureLayout::Chw => [b, c, a],
        };
        Canvas {
            pictures: if output.rank() == 4 { output.shape()[0] } else { 1 },
            channels: self.model.channels.count(),
            offset: output.offset().wrapping_mul(output.dtype().size()),
            picture_stride,
            strides: [column, row],
            channel_stride,
            is_reversed: self.model.channels == Channels::Bgr,
        }
    }
}

/// The strides in bytes of a batch, or of one picture as a batch. That of a single position is 0.
fn batched_strides(info: &TensorInfo) -> [isize; 4] {
    let mut strides = [0; 4];
    let axes = info.shape().iter().zip(info.strides());
    for (bytes, (&extent, &stride)) in strides[4 - info.rank()..].iter_mut().zip(axes) {
        *bytes = if extent > 1 { stride.wrapping_mul(info.dtype().size() as isize) } else { 0 };
    }
    strides
}
