//! Warps a **chunk** of a row at a time, in stages that each go through all of it: `places` finds its positions,
//! `taps` fetches the four pixels around each, and the loops here decode and blend those.
//!
//! A pixel whose taps are near the frame's edge or beyond it is made again by itself.

mod places;
mod taps;

use super::arithmetic::{Shorts, blend_across, half_difference, narrow, rounded_product};
use super::converter::{Colour, grey, of_rgb565};
use crate::cpu::common::crops::Warp;
use crate::cpu::common::picture::Rows;
use crate::cpu::simd::base::arch::{Isa, Register};
use crate::cpu::simd::base::shuffles::write_pixels;
use crate::cpu::simd::base::vector::{REGISTER, WIDTH, get, get_apart, put};
use crate::picture::color::GREY;
use crate::plan::sample::{Coding, Sample};
use core::ops::Range;
use fearless_simd::prelude::*;
use places::{CHUNK, LANES, Places};
use taps::{Fetcher, Plane, Planes};

/// For each channel or component: the upper two taps, and then the lower two.
type Taps<'a> = [[&'a Plane; 4]; 3];

/// Returns false, with nothing written, if the frame is too small.
#[inline(never)]
pub(crate) fn warp(isa: Isa, warp: &Warp, rows: &mut dyn Rows) -> bool {
    let Some(fetcher) = Fetcher::new(warp) else { return false };
    let (plan, is_nearest) = (warp.source.plan, warp.warps.sampler.is_nearest);
    let ([width, height], channels) = (plan.placement.size, plan.canvas.channels);
    let (mut places, mut planes) = (Places::EMPTY, Planes::EMPTY);
    let (mut decoded, mut held) = ([[[0; CHUNK]; 4]; 3], [0; 3 * CHUNK]);
    let blend = match (channels, is_nearest) {
        (1, true) => blend::<1, true>,
        (1, false) => blend::<1, false>,
        (_, true) => blend::<3, true>,
        (_, false) => blend::<3, false>,
    };
    let (wanted, colour) = (rows.wanted(0..height), Colour::of(plan, false));
    for y in wanted.clone() {
        for start in (0..width).step_by(CHUNK) {
            let columns = start..width.min(start + CHUNK);
            let count = columns.len().next_multiple_of(REGISTER);
            let alone = places.find(isa, warp, [start, y], count, fetcher.limits);
            let room = rows.room(y, columns.clone(), count * channels, y + 1 < wanted.end);
            let (is_in_place, levels) =
                (room.is_some(), room.unwrap_or(&mut held[..count * channels]));
            if alone < count {
                let stored = fetcher.fetch(isa, &places, count, &mut planes);
                let corners = if is_nearest { 1 } else { 4 };
                blend(
                    isa,
                    decode(isa, (plan, colour), stored, [corners, count], &mut decoded),
                    &places,
                    levels,
                );
            }
            if alone > 0 {
                make_alone(warp, &places, (columns.clone(), y), levels);
            }
            if !is_in_place {
                rows.write(y, columns, &held);
            }
        }
    }
    true
}

#[inline(never)]
fn make_alone(
    warp: &Warp,
    places: &Places,
    (columns, y): (Range<usize>, usize),
    levels: &mut [u8],
) {
    let channels = warp.source.plan.canvas.channels;
    for (mut bits, first) in places.alone.into_iter().zip((0..columns.len()).step_by(LANES)) {
        while let at = first + bits.trailing_zeros() as usize
            && bits != 0
            && at < columns.len()
        {
            let pixel = levels[at * channels..][..channels].iter_mut();
            pixel.zip(warp.levels(columns.start + at, y)).for_each(|(place, level)| *place = level);
            bits &= bits - 1;
        }
    }
}

/// The levels of so many `corners` of `count` pixels. They go into `room` unless they are as stored.
#[inline(always)]
fn decode<'a>(
    isa: Isa,
    (plan, colour): (&Sample, Option<Colour>),
    stored: Taps<'a>,
    [corners, count]: [usize; 2],
    room: &'a mut [[Plane; 4]; 3],
) -> Taps<'a> {
    let (pixels, [first, second, third]) = (&plan.pixels, stored);
    let in_order =
        |[a, b, c]: Taps<'a>| if plan.canvas.is_reversed { [c, b, a] } else { [a, b, c] };
    macro_rules! each_corner {
        ($from:expr, $planes:ident => $levels:expr) => {
            vectorized!(isa, {
                let from: Taps = $from;
                for corner in 0..corners.min(4) {
                    for at in (0..count.min(CHUNK) / REGISTER).map(|it| it * REGISTER) {
                        let $planes: [Register; 3] = each!(3, it => get(isa, &from[it][corner][at..]));
                        for (channel, levels) in $levels.into_iter().enumerate() {
                            put(&mut room[channel][corner][at..], levels);
                        }
                    }
                }
                let room: &'a [[Plane; 4]; 3] = room;
                each!(3, channel => room[channel].each_ref())
            })
        };
    }
    match (colour, pixels.coding, pixels.makes_grey) {
        (Some(colour), ..) => {
            each_corner!(each!(3, it => stored[colour.order[it]]), planes => colour.of_planes(isa, planes))
        }
        (_, Coding::Rgb565, true) => {
            each_corner!(stored, planes => [grey(isa, &of_rgb565(planes[0], planes[1]), &GREY)])
        }
        (_, Coding::Rgb565, false) => {
            in_order(each_corner!(stored, planes => of_rgb565(planes[0], planes[1])))
        }
        (.., true) => each_corner!(stored, planes => [grey(isa, &planes, &GREY)]),
        _ => in_order([first, second, third]),
    }
}

/// Fills `levels`, as `Sampler::levels` does.
fn blend<const CHANNELS: usize, const IS_NEAREST: bool>(
    isa: Isa,
    taps: Taps,
    places: &Places,
    levels: &mut [u8],
) {
    vectorized!(isa, {
        let lower: &[u8] = bytemuck::cast_slice(&places.lower);
        for (pixels, number) in
            levels.chunks_exact_mut(CHANNELS * REGISTER).zip(0..CHUNK / REGISTER)
        {
            let at = number * REGISTER;
            let right: Register = get(isa, &places.right[at..]);
            let lower: [Shorts; 2] = each!(2, half => get_apart(isa, #[inline(always)] |vector| &lower[2 * at + (2 * vector + half) * WIDTH..]).bitcast());
            let channels = each!(CHANNELS, channel => {
                let taps: [Register; 4] = each!(4, corner => get(isa, &taps[channel][if IS_NEAREST { 0 } else { corner }][at..]));
                let [above, below] = each!(2, row => blend_across(isa, [taps[2 * row], taps[2 * row + 1]], right));
                let [low, high] = each!(2, half => {
                    let start = (above[half].bitcast::<<Isa as Simd>::u16s>() >> 1).bitcast::<Shorts>();
                    start + rounded_product(isa, half_difference(isa, below[half], above[half]), lower[half])
                });
                if IS_NEAREST { taps[0] } else { narrow::<7>(isa, low, high) }
            });
            match channels[..] {
                [a, b, c] => write_pixels::<1, 3>(isa, pixels, [a, b, c]),
                _ => put(pixels, channels[0]),
            }
        }
    })
}
