//! Fetches the components of the four pixels around each position of a chunk.
//!
//! Components that are neighbours form a **group**. One load, a **unit**, holds them for a left tap and the right one.

use super::places::{CHUNK, LANES, Lanes, Places, low_bytes, low_halves};
use crate::cpu::common::crops::Warp;
use crate::cpu::common::picture::Source;
use crate::cpu::simd::base::arch::{Isa, Register, VECTORS_PER_REGISTER, prefetch_address};
use crate::cpu::simd::base::shuffles::{read_pixels, transposed};
use crate::cpu::simd::base::vector::{REGISTER, WIDTH, get, get_apart, put, repeated};
use crate::picture::warp::FRACTIONS;
use crate::plan::sample::Component;
use fearless_simd::prelude::*;

const LONGEST_UNIT: usize = 8;

/// Of all units together.
const MOST_BYTES: usize = 12;

/// The next rows of the output are likely to read this many lines further down.
const LINES_AHEAD: usize = 4;

/// A byte for each pixel of a chunk.
pub(super) type Plane = [u8; CHUNK];

#[repr(align(64))]
pub(super) struct Planes {
    /// Each byte of each group's unit, in the upper line and the lower one.
    bytes: [[Plane; 2]; MOST_BYTES],
    units: [[u8; LONGEST_UNIT * CHUNK]; 2],
    offsets: [u32; CHUNK],
}

impl Planes {
    pub const EMPTY: Self = Self { bytes: [[[0; _]; _]; _], units: [[0; _]; _], offsets: [0; _] };
}

#[derive(Clone, Copy)]
struct Group<'a> {
    /// From the first unit, and from the one below it. They are equally long.
    lines: [&'a [u8]; 2],
    /// Its bytes among those of all units.
    first: usize,
    unit: usize,
    strides: [u32; 2],
    shifts: [u8; 2],
}

/// Where a component lies among the planes: its byte for a left tap, and for a right one.
type Slot = [usize; 2];

pub(super) struct Fetcher<'a> {
    source: &'a Source<'a>,
    /// With none, each component of each tap is read by itself.
    groups: heapless::Vec<Group<'a>, 3>,
    slots: [Slot; 3],
    /// The highest positions whose loads lie in the frame.
    pub limits: [u32; 2],
}

/// Its strides and shifts, if its samples are evenly spaced and its lines go forwards.
fn spacing(it: &Component) -> Option<([usize; 2], [u8; 2])> {
    let (across, shift) = match it.masks[0] {
        0 => (it.strides[0], it.shifts[0]),
        1 if it.strides[0] == 2 * it.steps[0] => (it.steps[0], 0),
        _ => return None,
    };
    (across > 0 && it.strides[1] > 0)
        .then_some(([across as usize, it.strides[1] as usize], [shift, it.shifts[1]]))
}

impl<'a> Fetcher<'a> {
    /// `None` if no position has all its taps in the frame.
    pub fn new(warp: &Warp<'a>) -> Option<Self> {
        let (source, sides) = (warp.source, warp.warps.sampler.frame);
        Self::in_groups(source, sides).or_else(|| {
            let slots = [0, 1, 2].map(|number| [2 * number, 2 * number + 1]);
            Some(Self {
                source,
                groups: heapless::Vec::new(),
                slots,
                limits: limits(sides.map(|it| it - 1))?,
            })
        })
    }

    fn in_groups(source: &'a Source<'a>, sides: [usize; 2]) -> Option<Self> {
        let (pixels, origins) = (&source.plan.pixels, source.origins);
        let (mut groups, mut slots, mut ends) =
            (heapless::Vec::<Group, 3>::new(), [[0; 2]; 3], sides.map(|it| it - 1));
        for (number, component) in pixels.components.iter().enumerate() {
            let own @ (strides, shifts) = spacing(component)
                .filter(|it| !pixels.is_deep || component.high_byte == 1 && it.0[0] % 2 == 0)?;
            let members = (0..3).filter(|&it| {
                let other = &pixels.components[it];
                other.input == component.input
                    && spacing(other) == Some(own)
                    && origins[it].abs_diff(origins[number]) < strides[0]
            });
            let (first, last) = (
                members.clone().map(|it| origins[it]).min()?,
                members.map(|it| origins[it]).max()?,
            );
            let used = last - first + strides[0] + 1 + usize::from(pixels.is_deep);
            let (unit, byte) = (
                Some(used).filter(|&it| it <= LONGEST_UNIT)?.next_power_of_two(),
                origins[number] - first,
            );
            let lower = source.planes[number].get(first.checked_add(strides[1])?..)?;
            let lines = [&source.planes[number][first..][..lower.len()], lower];
            let is_same = |it: &Group| {
                core::ptr::eq(it.lines[0], lines[0])
                    && it.shifts == shifts
                    && it.unit == unit
                    && it.strides.map(|it| it as usize) == strides
            };
            let group = groups.iter().position(is_same).unwrap_or(groups.len());
            if group == groups.len() {
                u32::try_from(
                    strides[1].checked_mul(sides[1])?.checked_add(LONGEST_UNIT * sides[0])?,
                )
                .ok()?;
                let first = groups.last().map_or(0, |it| it.first + it.unit);
                (first + unit <= MOST_BYTES).then_some(())?;
                groups.extend([Group {
                    lines,
                    first,
                    unit,
                    strides: strides.map(|it| it as u32),
                    shifts,
                }]);
            }
            slots[number] = [byte, byte + strides[0]].map(|it| groups[group].first + it);
            let spare = [(unit - used).div_ceil(strides[0]), 0];
            ends = [0, 1].map(|it| {
                ends[it].min(
                    (sides[it].div_ceil(1 << shifts[it]) - 1).saturating_sub(spare[it])
                        << shifts[it],
                )
            });
        }
        Some(Self { source, groups, slots, limits: limits(ends)? })
    }

    /// For each component of `count` pixels: the upper two taps, and then the lower two.
    #[inline(always)]
    pub fn fetch<'p>(
        &self,
        isa: Isa,
        places: &Places,
        count: usize,
        planes: &'p mut Planes,
    ) -> [[&'p Plane; 4]; 3] {
        if self.groups.is_empty() {
            self.one_by_one(places, count, planes);
        }
        for group in &self.groups {
            let fetch = match group.unit {
                2 => in_units_of::<2>,
                4 => in_units_of::<4>,
                _ => in_units_of::<8>,
            };
            fetch(isa, group, places, count, planes);
            if self.source.plan.pixels.is_deep {
                round(isa, &mut planes.bytes[group.first..][..group.unit], count);
            }
            if group.shifts != [0; 2] {
                self.share(isa, group, places, count, &mut planes.bytes);
            }
        }
        each!(3, number => each!(4, corner => &planes.bytes[self.slots[number][corner % 2]][corner / 2]))
    }

    #[inline(never)]
    fn one_by_one(&self, places: &Places, count: usize, planes: &mut Planes) {
        let source = self.source;
        for at in 0..count {
            let [x, y] = [0, 1].map(|axis| {
                (u32::from_ne_bytes(places.fixed[axis].as_flattened().as_chunks().0[at])
                    >> FRACTIONS[axis]) as usize
            });
            for (number, bytes) in
                planes.bytes.chunks_exact_mut(2).enumerate().take(source.plan.pixels.count)
            {
                (0..4).for_each(|it| {
                    bytes[it % 2][it / 2][at] = source.component(number, [x + it % 2, y + it / 2])
                });
            }
        }
    }

    /// In a subsampled group, the tap after an even position has the sample of that position.
    fn share(
        &self,
        isa: Isa,
        group: &Group,
        places: &Places,
        count: usize,
        bytes: &mut [[Plane; 2]; MOST_BYTES],
    ) {
        let (shifts, own) = (group.shifts, group.first..group.first + group.unit);
        vectorized!(isa, {
            let (mut parities, count) = ([[0; CHUNK]; 2], count.min(CHUNK));
            for line in 0..count / LANES {
                for (axis, parities) in parities.iter_mut().enumerate() {
                    put(
                        &mut parities[line * LANES..],
                        low_bytes(low_halves(get(isa, &places.fixed[axis][line])) >> 8),
                    );
                }
            }
            let odd = each!(2, axis => Register::splat(isa, shifts[axis] << (FRACTIONS[axis] - 8)));
            for &[left, right] in self.slots.iter().filter(|it| own.contains(&it[0])) {
                let [left, right] = [left % MOST_BYTES, right % MOST_BYTES];
                for at in (0..count / REGISTER).map(|it| it * REGISTER) {
                    let [across, down] = each!(2, axis => (get::<Register>(isa, &parities[axis][at..]) & odd[axis]).simd_eq(odd[axis]));
                    let [a, b, c, d]: [Register; 4] =
                        each!(4, it => get(isa, &bytes[[left, right][it % 2]][it / 2][at..]));
                    let (b, d) = (across.select(b, a), across.select(d, c));
                    put(&mut bytes[right][0][at..], b);
                    put(&mut bytes[left][1][at..], down.select(c, a));
                    put(&mut bytes[right][1][at..], down.select(d, b));
                }
            }
        })
    }
}

/// Those of positions whose first taps lie before these `ends`.
fn limits(ends: [usize; 2]) -> Option<[u32; 2]> {
    let [across, down] = [0, 1].map(|axis| ((ends[axis] as u32) << FRACTIONS[axis]).checked_sub(1));
    Some([across?, down?])
}

fn in_units_of<const UNIT: usize>(
    isa: Isa,
    group: &Group,
    places: &Places,
    count: usize,
    planes: &mut Planes,
) {
    let (&Group { lines: [upper, lower], strides, shifts, .. }, count) = (group, count.min(CHUNK));
    let (Some(last), Some(upper)) = (lower.len().checked_sub(UNIT), upper.get(..lower.len()))
    else {
        return;
    };
    let (Planes { bytes, units, offsets }, last) =
        (planes, u32::try_from(last).unwrap_or(u32::MAX));
    vectorized!(isa, {
        for line in 0..count / LANES {
            let [across, down] = each!(2, axis => (get::<Lanes>(isa, &places.fixed[axis][line]) >> (FRACTIONS[axis] + u32::from(shifts[axis]))) * strides[axis]);
            put(bytemuck::cast_slice_mut(&mut offsets[line * LANES..]), (across + down).min(last));
        }
        let ahead =
            lower.as_ptr().addr().wrapping_add((strides[1] as usize).wrapping_mul(LINES_AHEAD));
        let [above, below] =
            units.each_mut().map(|it| it.as_chunks_mut::<UNIT>().0.as_chunks_mut::<LANES>().0);
        // SAFETY: each offset that is used was just made at most `last`, after which both lines have a unit.
        #[allow(unsafe_code)]
        let unit = |line: &[u8], at: u32| unsafe {
            line.as_ptr().add(at as usize).cast::<[u8; UNIT]>().read()
        };
        for ((offsets, above), below) in
            offsets[..count].as_chunks::<LANES>().0.iter().zip(above).zip(below)
        {
            prefetch_address(isa, ahead.wrapping_add(offsets[0] as usize));
            prefetch_address(isa, ahead.wrapping_add(offsets[LANES / 2] as usize));
            // Several loads wait together.
            for at in (0..LANES / 4).map(|it| 4 * it) {
                let found =
                    each!(4, it => [unit(upper, offsets[at + it]), unit(lower, offsets[at + it])]);
                above[at..][..4].copy_from_slice(&each!(4, it => found[it][0]));
                below[at..][..4].copy_from_slice(&each!(4, it => found[it][1]));
            }
        }
        let bytes = &mut bytes[group.first..][..UNIT];
        for at in (0..count / REGISTER).map(|it| it * REGISTER) {
            let split: [[Register; UNIT]; 2] =
                each!(2, line => split(isa, &units[line][at * UNIT..][..REGISTER * UNIT]));
            for (byte, [above, below]) in bytes.iter_mut().enumerate() {
                put(&mut above[at..], split[0][byte]);
                put(&mut below[at..], split[1][byte]);
            }
        }
    })
}

/// A register of each byte of a unit.
#[inline(always)]
fn split<const UNIT: usize>(isa: Isa, units: &[u8]) -> [Register; UNIT] {
    if VECTORS_PER_REGISTER > 1 {
        // With no instruction for it, each vector is sorted by byte, and is then a row of a square.
        let by_byte = repeated(
            isa,
            each!(WIDTH, at => (at % (WIDTH / UNIT) * UNIT + at / (WIDTH / UNIT)) as u8),
        );
        let rows = each!(UNIT, row => get_apart(isa, #[inline(always)] |vector| &units[(vector * UNIT + row) * WIDTH..]));
        return transposed(isa, each!(UNIT, row => rows[row].swizzle_dyn_within_blocks(by_byte)));
    } else if UNIT == 2 {
        let both = read_pixels::<1, 2>(isa, units);
        return each!(UNIT, byte => both[byte % 2]);
    }
    let [first, second] =
        each!(2, half => read_pixels::<1, 4>(isa, &units[half * (UNIT / 8) * 4 * REGISTER..]));
    each!(UNIT, byte => match (UNIT, byte) {
        (4, _) => first[byte % 4],
        (_, ..4) => first[byte % 4].unzip_low(second[byte % 4]),
        _ => first[byte % 4].unzip_high(second[byte % 4]),
    })
}

/// Puts eight bits in place of the low byte of each word.
fn round(isa: Isa, bytes: &mut [[Plane; 2]], count: usize) {
    vectorized!(isa, {
        for (low, high) in
            bytes.as_chunks_mut().0.iter_mut().flat_map(|[low, high]| low.iter_mut().zip(high))
        {
            for at in (0..count.min(CHUNK) / REGISTER).map(|it| it * REGISTER) {
                let rounded = get::<Register>(isa, &high[at..])
                    .saturating_add(get::<Register>(isa, &low[at..]) >> 7);
                put(&mut low[at..], rounded);
            }
        }
    })
}
