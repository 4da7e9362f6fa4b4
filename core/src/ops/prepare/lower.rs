//! Reduces every format and layout to offsets and strides.

use super::{Cropping, Prepare};
use crate::picture::format::{Samples, Scheme};
use crate::plan::Infos;
use crate::plan::sample::*;
use crate::plan::{Count, Strided};
use crate::{Channels, DType, Filter, PictureLayout, TensorInfo};

impl Prepare {
    pub(super) fn plan(&self, inputs: &dyn Infos, output: &TensorInfo) -> Sample {
        self.plan_of(self.crops(inputs, self.planes()), inputs, self.canvas(output))
    }

    /// The same for an output of Y, U and V.
    pub(super) fn encoding(&self, inputs: &dyn Infos, output: &TensorInfo) -> Encoding {
        let ([width, height], [_, picture_stride, down, across]) =
            (self.model.size, batched_strides(output));
        let canvas = Canvas {
            pictures: if output.rank() == 3 { output.shape()[0] } else { 1 },
            channels: 3,
            offset: 0,
            picture_stride: (3 * width * height) as isize,
            strides: [3, 3 * width as isize],
            channel_stride: 1,
            is_reversed: false,
            has_alpha: false,
        };
        let mut sample = self.plan_of(self.crops(inputs, self.planes()), inputs, canvas);
        let factors = self.to_yuv();
        if self.keeps_yuv() {
            (sample.pixels.coding, sample.fill) = (Coding::KeptYuv, factors.luma([sample.fill; 3]));
        }
        Encoding {
            sample,
            factors: Some(factors).filter(|_| !self.keeps_yuv()),
            planes: self.yuv_planes(),
            is_interleaved: self.model.channels == Channels::Nv12,
            offset: output.offset(),
            row: output.shape()[output.rank() - 1],
            strides: [picture_stride, down, across],
        }
    }

    pub(super) fn plan_of(&self, crops: Crops, inputs: &dyn Infos, canvas: Canvas) -> Sample {
        Sample {
            pixels: self.pixels(inputs),
            crops,
            placement: self.placement(),
            filter: self.filter(),
            fill: self.model.fill,
            levels: self.model.levels,
            canvas,
        }
    }

    fn pixels(&self, inputs: &dyn Infos) -> Pixels {
        let Scheme { samples, blocks, subsampling, places } = self.frame.format.scheme();
        let wants_grey = self.model.channels == Channels::Grey;
        let (count, coding) = match samples {
            Samples::Rgb => (3, Coding::Plain),
            Samples::Rgb565 => (2, Coding::Rgb565),
            _ if wants_grey => (1, Coding::Plain),
            Samples::Grey => (3, Coding::Plain),
            _ => (3, Coding::Yuv(Yuv::new(self.frame.matrix, self.frame.is_full_range))),
        };
        let placement = self.placement();
        let components = [0, 1, 2].map(|number| {
            let number = if number < count { number } else { 0 };
            let ((plane, byte), [across, down]) =
                (places[number], if number > 0 { subsampling } else { [0; 2] });
            let (info, (shift, bytes)) =
                (inputs.info(plane.into()), blocks[usize::from(plane > 0)]);
            let ([picture_stride, row, column, step], mask) =
                (batched_strides(info), (1 << shift) - (1 << across));
            Component {
                input: plane.into(),
                offset: info.offset().wrapping_add_signed(step.wrapping_mul(byte.into())),
                picture_stride,
                strides: placement.turned([column, row]),
                shifts: placement.turned([shift, down]),
                masks: placement.turned([mask, 0]),
                steps: placement.turned([
                    if mask > 0 { step.wrapping_mul((bytes >> shift).into()) } else { 0 },
                    0,
                ]),
                high_byte: step,
                lift: if bytes == 5 { 6 - 2 * byte } else { 0 },
            }
        });
        Pixels {
            components,
            count,
            coding,
            makes_grey: wants_grey && count > 1,
            is_deep: samples == Samples::DeepYuv,
        }
    }

    /// Any boxes, matrices or map are `input`, and their count follows them.
    pub(in crate::ops) fn crops(&self, inputs: &dyn Infos, input: usize) -> Crops {
        let Some(cropping) = self.cropping else { return self.own_crop() };
        let (info, next) = (inputs.info(input), input + 1);
        let place @ Strided { offset, strides, .. } = Strided::last(input, info, &[]);
        let count = (next < inputs.count()).then(|| Count::of(next, inputs.info(next)));
        let kind = match cropping {
            Cropping::Boxes => {
                let (strides, is_float) = ([strides[1], strides[2]], info.dtype() == DType::F32);
                return Crops::Boxes(Boxes {
                    input,
                    offset,
                    strides,
                    is_float,
                    count,
                    frame: self.frame.size,
                });
            }
            Cropping::Map => WarpKind::Map,
            Cropping::Transforms if info.shape()[info.rank() - 2] == 2 => WarpKind::Affine,
            Cropping::Transforms => WarpKind::Perspective,
        };
        Crops::Warps(Warps { kind, place, count, sampler: self.sampler() })
    }

    pub(super) fn own_crop(&self) -> Crops {
        Crops::Alike(self.placement().of_crop(self.crop))
    }

    pub(super) fn sampler(&self) -> Sampler {
        Sampler {
            frame: self.frame.size,
            is_nearest: self.model.filter == Filter::Nearest,
            border: self.model.border,
        }
    }

    pub(super) fn canvas(&self, output: &TensorInfo) -> Canvas {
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
            is_reversed: matches!(self.model.channels, Channels::Bgr | Channels::Bgra),
            has_alpha: self.model.channels.has_alpha(),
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
