//! Picks listed pixels out of a line of the frame, and decodes them.

use crate::cpu::Inputs;
use crate::cpu::common::strip::{Picked, TAPS};
use crate::picture::color::{grey_of, widen_rgb565};
use crate::plan::advance;
use crate::plan::sample::{Coding, Pixels, Sample};

pub(super) struct LineReader<'a> {
    pixels: &'a Pixels,
    planes: [&'a [u8]; 3],
    /// Where each component of the picture starts.
    origins: [usize; 3],
    /// The positions along a line, in the frame's own numbers.
    positions: heapless::Vec<u16, TAPS>,
    #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
    picker: crate::cpu::simd::sample::Picker,
}

impl<'a> LineReader<'a> {
    #[inline(always)]
    pub fn new(plan: &'a Sample, inputs: &'a dyn Inputs) -> Self {
        Self {
            pixels: &plan.pixels,
            planes: plan.pixels.components.map(|component| inputs.view(component.input).bytes),
            origins: [0; 3],
            positions: heapless::Vec::new(),
            #[cfg(any(
                target_arch = "x86_64",
                all(target_arch = "aarch64", target_feature = "neon")
            ))]
            picker: crate::cpu::simd::sample::Picker::new(),
        }
    }

    pub fn start(&mut self, picture: usize) {
        self.origins =
            self.pixels.components.map(|it| advance(it.offset, picture, it.picture_stride));
    }

    /// Sets the positions to pick, of which there are at most `TAPS`.
    pub fn list(&mut self, positions: impl Iterator<Item = usize>) {
        self.positions.clear();
        self.positions.extend(positions.map(|position| position as u16));
        if_simd!(_isa => self.picker.plan(self.pixels, &self.positions));
    }

    /// Where each component of a line starts, moved along by an even number of positions.
    fn starts(&self, line: usize, moved: isize) -> [usize; 3] {
        core::array::from_fn(|number| {
            let component = &self.pixels.components[number];
            let start = self.origins[number].wrapping_add(component.distance(1, line));
            advance(start, (moved >> component.shifts[0]) as usize, component.strides[0])
        })
    }

    /// Starts to fetch what `read` will need.
    #[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(unused_variables))]
    pub fn expect(&self, line: usize, moved: isize) {
        if_simd!(isa => self.picker.prefetch(isa, self.planes, self.starts(line, moved)));
    }

    /// Reads the first `count` positions of `line`, each `moved` along by an even number, as their red,
    /// green and blue or their grey.
    pub fn read(&self, line: usize, moved: isize, count: usize, channels: &mut [Picked; 3]) {
        self.pick(self.starts(line, moved), count, channels);
        decode(self.pixels, channels, count);
    }

    fn pick(&self, starts: [usize; 3], count: usize, channels: &mut [Picked; 3]) {
        if_simd!(isa => if self.picker.pick(isa, &self.planes, starts, count, channels) {
            return;
        });
        for (number, picked) in channels.iter_mut().enumerate().take(self.pixels.count) {
            let (component, plane) = (self.pixels.components[number], self.planes[number]);
            for (byte, &position) in picked.iter_mut().zip(&self.positions[..count]) {
                *byte = plane[starts[number].wrapping_add(component.distance(0, position.into()))];
            }
        }
    }
}

fn decode(pixels: &Pixels, channels: &mut [Picked; 3], count: usize) {
    match pixels.coding {
        Coding::Plain => {}
        Coding::Yuv(yuv) => {
            if_simd!(isa => return crate::cpu::simd::sample::decode_yuv(isa, yuv, channels, count));
            change_each(channels, count, |pixel| yuv.to_rgb(pixel));
        }
        Coding::Rgb565 => change_each(channels, count, |[low, high, _]| widen_rgb565(low, high)),
    }
    if pixels.makes_grey {
        change_each(channels, count, |rgb @ [_, green, blue]| [grey_of(rgb), green, blue]);
    }
}

fn change_each([a, b, c]: &mut [Picked; 3], count: usize, change: impl Fn([u8; 3]) -> [u8; 3]) {
    in_vectors!(for at in 0..count.min(TAPS) {
        [a[at], b[at], c[at]] = change([a[at], b[at], c[at]]);
    })
}
