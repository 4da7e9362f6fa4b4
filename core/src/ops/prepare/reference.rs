//! The steps one by one, for each pixel of the output.

use super::Prepare;
use crate::PixelFormat::*;
use crate::conversion::Conversion;
use crate::picture::color::{Yuv, grey_of, widen_rgb565};
use crate::picture::filter::{Scale, level_of_sum};
use crate::reference::{for_each_position, joined};
use crate::{Channels, DType, Filter, Rect, Rotation, View, ViewMut};

/// The levels of a pixel, in the order of the output's channels. Grey has its level three times.
type Pixel = [u8; 3];

impl Prepare {
    pub(super) fn by_definition(&self, inputs: &[View], output: &mut ViewMut) {
        let (info, model) = (output.info, &self.model);
        let batch = &info.shape()[..info.rank() - 3];
        for_each_position(batch, |picture| {
            let picture = &picture[..batch.len()];
            let frame = if self.has_boxes() { &[] } else { picture };
            let placed = match self.has_boxes() {
                true => self
                    .box_at(&inputs[self.planes()..], picture[0])
                    .map(|it| (it, self.placement().of_box(it))),
                false => Some((self.crop, self.placement().of_crop(self.crop))),
            };
            for_each_position(&[model.size[1], model.size[0]], |[y, x, ..]| {
                let pixel = match placed {
                    Some((crop, [across, down]))
                        if across.shown().contains(&x) && down.shown().contains(&y) =>
                    {
                        let at = [across.resized(x), down.resized(y)];
                        let (scales, stored) =
                            ([across.scale, down.scale], |x, y| self.before_turning(crop, x, y));
                        self.pixel(scales, at, |x, y| self.components(inputs, frame, stored(x, y)))
                    }
                    _ => [model.fill; 3],
                };
                for (channel, &level) in pixel.iter().enumerate().take(model.channels.count()) {
                    let real = (f32::from(level) - model.levels.means[channel])
                        / model.levels.deviations[channel];
                    let element =
                        output.at(&joined(picture, &model.layout.arrange([y, x, channel])));
                    let conversion = info.quant().map_or(Conversion::Cast, Conversion::Quantize);
                    conversion.apply(DType::F32, &real.to_ne_bytes(), info.dtype(), element);
                }
            });
        });
    }

    /// `inputs` start with the boxes.
    pub(in crate::ops) fn box_at(&self, inputs: &[View], number: usize) -> Option<Rect> {
        let (boxes, count) = (inputs[0], inputs.get(1));
        let corners = [0, 1, 2, 3].map(|it| boxes.real_at(&[number, it]));
        let is_used = count.is_none_or(|count| (number as i64) < count.index_at(&[]));
        Rect::around(corners, self.frame.size).filter(|_| is_used)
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
            Nv12 | Nv21 | I420 => Some([2, 2]),
            Yuyv | Uyvy => Some([2, 1]),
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
        let filter = self.model.filter;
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
        match self.frame.format {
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
        let is_yuv = matches!(self.frame.format, Nv12 | Nv21 | I420 | Yuyv | Uyvy);
        let rgb @ [red, green, blue] = match self.model.channels {
            _ if !is_yuv => components,
            Channels::Grey => [components[0]; 3],
            _ if self.model.filter == Filter::BilinearFast => yuv.to_rgb_fast(components),
            _ => yuv.to_rgb(components),
        };
        match self.model.channels {
            Channels::Rgb => rgb,
            Channels::Bgr => [blue, green, red],
            // The weights add up to 1, so what is grey already stays as it is.
            Channels::Grey => [grey_of(rgb); 3],
        }
    }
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
