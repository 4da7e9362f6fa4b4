//! The steps one by one, for each pixel of the output.

use super::{Cropping, Prepare};
use crate::PixelFormat::*;
use crate::conversion::Conversion;
use crate::picture::color::{Yuv, grey_of, widen_rgb565};
use crate::picture::filter::{Scale, level_of_sum};
use crate::picture::mapping::WayBack;
use crate::picture::warp::Matrix;
use crate::reference::{for_each_position, joined};
use crate::{Channels, DType, Filter, Mapping, Rect, Rotation, View, ViewMut};

/// The levels of a pixel, in the order of the output's channels. Grey has its level three times.
type Pixel = [u8; 3];

impl Prepare {
    pub(super) fn by_definition(&self, inputs: &[View], output: &mut ViewMut) {
        let (shape, is_yuv) = (output.info.shape(), self.model.channels.yuv().is_some());
        let batch = &shape[..shape.len().saturating_sub(if is_yuv { 2 } else { 3 })];
        for_each_position(batch, |picture| {
            let (picture, pixel) = (&picture[..batch.len()], self.picture(inputs, picture[0]));
            if is_yuv {
                self.write_yuv(pixel, picture, output)
            } else {
                self.write_channels(pixel, picture, output)
            }
        });
    }

    fn write_channels(
        &self,
        pixel: impl Fn(usize, usize) -> Pixel,
        picture: &[usize],
        output: &mut ViewMut,
    ) {
        let (info, model) = (output.info, &self.model);
        for_each_position(&[model.size[1], model.size[0]], |[y, x, ..]| {
            for (channel, &level) in pixel(x, y).iter().enumerate().take(model.channels.count()) {
                let real = (f32::from(level) - model.levels.means[channel])
                    / model.levels.deviations[channel];
                let element = output.at(&joined(picture, &model.layout.arrange([y, x, channel])));
                let conversion = info.quant().map_or(Conversion::Cast, Conversion::Quantize);
                conversion.apply(DType::F32, &real.to_ne_bytes(), info.dtype(), element);
            }
            if model.channels.has_alpha() {
                output.at(&joined(picture, &[y, x, 3]))[0] = 255;
            }
        });
    }

    fn write_yuv(
        &self,
        pixel: impl Fn(usize, usize) -> Pixel,
        picture: &[usize],
        output: &mut ViewMut,
    ) {
        let ([width, height], planes, shape) =
            (self.model.size, self.yuv_planes(), output.info.shape());
        let mut put = |plane: usize, row: usize, column: usize, value| {
            let byte = planes[plane].0 + row * planes[plane].1 + column;
            let at: &[usize] =
                if let [.., _, len] = shape { &[byte / len, byte % len] } else { &[byte] };
            output.at(&joined(picture, at))[0] = value;
        };
        let step = if self.model.channels == Channels::Nv12 { 2 } else { 1 };
        for_each_position(&[height / 2, width / 2], |[row, column, ..]| {
            let mut sums = [0; 3];
            for (x, y) in (0..4).map(|it| (2 * column + it % 2, 2 * row + it / 2)) {
                let pixel = pixel(x, y);
                put(0, y, x, if self.keeps_yuv() { pixel[0] } else { self.to_yuv().luma(pixel) });
                sums = [0, 1, 2].map(|it| sums[it] + i32::from(pixel[it]));
            }
            let means = [1, 2].map(|it| ((sums[it] + 2) / 4) as u8);
            let [u, v] = if self.keeps_yuv() { means } else { self.to_yuv().chroma(sums) };
            put(1, row, step * column, u);
            put(2, row, step * column, v);
        });
    }

    /// What gives each pixel of one picture.
    fn picture<'a>(
        &'a self,
        inputs: &'a [View],
        number: usize,
    ) -> impl Fn(usize, usize) -> Pixel + 'a {
        let (others, level) = (&inputs[self.planes()..], self.model.fill);
        let fill =
            if self.keeps_yuv() { [self.to_yuv().luma([level; 3]), 128, 128] } else { [level; 3] };
        let crop = if self.cropping == Some(Cropping::Boxes) {
            self.box_at(others, number)
        } else {
            Some(self.crop)
        };
        let way_back = self.way_back(others, number);
        move |x, y| {
            let stored =
                |at| self.components(inputs, &[number][..self.frame.batch.is_some().into()], at);
            let warped =
                |position| self.sampler().levels(position, fill, |at| self.colour(stored(at)));
            match (way_back, crop) {
                _ if self.cropping == Some(Cropping::Map) => {
                    warped([0, 1].map(|it| others[0].real_at(&[y, x, it])))
                }
                (WayBack::Warp(matrix), _) => warped(matrix.apply([x as f32, y as f32])),
                (WayBack::Crop(Mapping { spans: [across, down], .. }), Some(crop))
                    if across.shown().contains(&x) && down.shown().contains(&y) =>
                {
                    let at = [across.resized(x), down.resized(y)];
                    self.pixel([across.scale, down.scale], at, |x, y| {
                        stored(self.before_turning(crop, x, y))
                    })
                }
                _ => fill,
            }
        }
    }

    /// Here and below, `others` are the inputs after the planes.
    pub(in crate::ops) fn way_back(&self, others: &[View], number: usize) -> WayBack {
        let placement = self.placement();
        let way_back = match self.cropping {
            None => Some(WayBack::Crop(self.mapping())),
            Some(Cropping::Boxes) => self
                .box_at(others, number)
                .map(|it| WayBack::Crop(Mapping { placement, spans: placement.of_box(it) })),
            Some(Cropping::Transforms) if is_used(others, number) => {
                let (matrices, outer) = (others[0], others[0].info.rank() - 2);
                let read =
                    |row, column| matrices.real_at(&joined(&[number][..outer], &[row, column]));
                Some(WayBack::Warp(Matrix::new(matrices.info.shape()[outer] == 3, read)))
            }
            _ => None,
        };
        way_back.unwrap_or(WayBack::Nowhere)
    }

    fn box_at(&self, others: &[View], number: usize) -> Option<Rect> {
        let corners = [0, 1, 2, 3].map(|it| others[0].real_at(&[number, it]));
        Rect::around(corners, self.frame.size).filter(|_| is_used(others, number))
    }

    /// One pixel of the resized picture, from the components of those of the turned one.
    fn pixel(
        &self,
        scales: [Scale; 2],
        at: [usize; 2],
        components: impl Fn(usize, usize) -> [u8; 3],
    ) -> Pixel {
        let subsampling = match self.frame.format {
            _ if self.model.filter != Filter::BilinearFast => None,
            Nv12 | Nv21 | I420 | P010 | Nv15 => Some([2, 2]),
            Yuyv | Uyvy | Nv16 | I422 => Some([2, 1]),
            Nv24 | I444 => Some([1, 1]),
            _ => None,
        };
        let Some([across, down]) = subsampling.map(|it| self.placement().turned(it)) else {
            return self.resized(scales, at, |x, y| self.colour(components(x, y)));
        };
        let [y, ..] = self.resized(scales, at, &components);
        let [_, u, v] = self.resized(scales, [at[0] / across, at[1] / down], |x, y| {
            components((x * across).min(scales[0].from - 1), (y * down).min(scales[1].from - 1))
        });
        self.colour([y, u, v])
    }

    fn resized(
        &self,
        scales: [Scale; 2],
        at: [usize; 2],
        pixel: impl Fn(usize, usize) -> Pixel,
    ) -> Pixel {
        let filter = self.filter();
        if filter.is_antialiased() {
            let [across, down] = [0, 1].map(|axis| {
                scales[axis].taps(filter, at[axis]).zip(scales[axis].weights(filter, at[axis]))
            });
            let row = |y| weighted_sums(across.clone(), |x| pixel(x, y)).map(level_of_sum);
            return weighted_sums(down, row).map(level_of_sum);
        }
        let [across, down] = [0, 1].map(|axis| {
            let pair = scales[axis].pair(filter, at[axis] as i32, axis == 0);
            [0, 1].map(|tap| (pair.taps[tap] as usize, i32::from(pair.weights[tap])))
        });
        if filter == Filter::BilinearFast {
            let [upper, lower] =
                down.map(|(y, _)| weighted_sums(across.into_iter(), |x| pixel(x, y)));
            return [0, 1, 2].map(|channel| {
                let sum = upper[channel] / 16 * down[0].1 + lower[channel] / 16 * down[1].1;
                ((((sum + 1024) >> 11) + 64) >> 7) as u8
            });
        }
        let [upper, lower] = down.map(|(y, weight)| {
            weighted_sums(across.into_iter(), |x| pixel(x, y))
                .map(|sum| (weight * (sum >> 4)) >> 16)
        });
        [0, 1, 2].map(|channel| ((upper[channel] + lower[channel] + 2) >> 2) as u8)
    }

    /// Where a pixel of the cropped, rotated and mirrored picture lies in the frame.
    fn before_turning(&self, crop: Rect, x: usize, y: usize) -> [usize; 2] {
        let (right, bottom) = (crop.width - 1, crop.height - 1);
        let mirrored = |last: usize| if self.frame.is_mirrored { last - x } else { x };
        let (x, y) = match self.frame.rotation {
            Rotation::None => (mirrored(right), y),
            Rotation::By90 => (y, bottom - mirrored(bottom)),
            Rotation::By180 => (right - mirrored(right), bottom - y),
            Rotation::By270 => (right - y, mirrored(bottom)),
        };
        [crop.x + x, crop.y + y]
    }

    /// A pixel's Y, U and V, or its red, green and blue.
    fn components(&self, planes: &[View], frame: &[usize], [x, y]: [usize; 2]) -> [u8; 3] {
        let byte = |plane: usize, at: [usize; 3]| planes[plane].at(&joined(frame, &at))[0];
        let (own, paired) = (|at| byte(0, [y, x, at]), |at| byte(0, [y, x / 2, at]));
        let chroma = |plane, at| byte(plane, [y / 2, x / 2, at]);
        let wide = |plane, at| byte(plane, [y, x / 2, at]);
        // Ten bits from a bit of a block.
        let deep = |plane, [row, block]: [usize; 2], bit: usize| {
            let word = u16::from_le_bytes([0, 1].map(|it| byte(plane, [row, block, bit / 8 + it])));
            (((word >> (bit % 8) & 1023) + 2) / 4).min(255) as u8
        };
        match self.frame.format {
            Nv16 => [own(0), wide(1, 0), wide(1, 1)],
            Nv24 => [own(0), byte(1, [y, x, 0]), byte(1, [y, x, 1])],
            I422 => [own(0), wide(1, 0), wide(2, 0)],
            I444 => [0, 1, 2].map(|plane| byte(plane, [y, x, 0])),
            P010 => [deep(0, [y, x], 6), deep(1, [y / 2, x / 2], 6), deep(1, [y / 2, x / 2], 22)],
            Nv15 => {
                let [u, v] = [0, 10].map(|bit| deep(1, [y / 2, x / 4], x / 2 % 2 * 20 + bit));
                [deep(0, [y, x / 4], x % 4 * 10), u, v]
            }
            Nv12 => [own(0), chroma(1, 0), chroma(1, 1)],
            Nv21 => [own(0), chroma(1, 1), chroma(1, 0)],
            I420 => [own(0), chroma(1, 0), chroma(2, 0)],
            Yuyv => [2 * (x % 2), 1, 3].map(paired),
            Uyvy => [2 * (x % 2) + 1, 0, 2].map(paired),
            Grey => [own(0); 3],
            Rgb | Rgba => [0, 1, 2].map(own),
            Bgr | Bgra => [2, 1, 0].map(own),
            Rgb565 => widen_rgb565(own(0), own(1)),
        }
    }

    fn colour(&self, components: [u8; 3]) -> Pixel {
        let yuv = Yuv::new(self.frame.matrix, self.frame.is_full_range);
        let rgb @ [red, green, blue] = match self.model.channels {
            _ if !self.frame.format.is_yuv() || self.keeps_yuv() => components,
            Channels::Grey => [components[0]; 3],
            _ if self.model.filter == Filter::BilinearFast => yuv.to_rgb_fast(components),
            _ => yuv.to_rgb(components),
        };
        match self.model.channels {
            Channels::Rgb | Channels::Rgba | Channels::Nv12 | Channels::I420 => rgb,
            Channels::Bgr | Channels::Bgra => [blue, green, red],
            // The weights add up to 1, so what is grey already stays as it is.
            Channels::Grey => [grey_of(rgb); 3],
        }
    }
}

fn is_used(others: &[View], number: usize) -> bool {
    others.get(1).is_none_or(|count| (number as i64) < count.index_at(&[]))
}

fn weighted_sums(
    taps: impl Iterator<Item = (usize, i32)>,
    pixel: impl Fn(usize) -> Pixel,
) -> [i32; 3] {
    taps.fold([0; 3], |sums, (tap, weight)| {
        let pixel = pixel(tap);
        [0, 1, 2].map(|channel| sums[channel] + weight * i32::from(pixel[channel]))
    })
}
