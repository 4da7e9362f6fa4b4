//! Turns a batch of index tuples into byte offsets.

use super::combine::CACHED;
use crate::cpu::common::number::load;
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::vector::prefetch;
use crate::plan::{Indexed, advance, is_unused};
use crate::{DType, Element};

/// How many tuples to decode at a time.
pub(super) const BATCH: usize = 256;

/// The displacement of a tuple that is out of range. No buffer is large enough for it to land in.
pub(super) const SKIPPED: usize = isize::MIN as usize;

/// Stands for `SKIPPED` until the tuples are counted, which a selector's unused places are not.
const UNUSED: usize = SKIPPED + 1;

/// Reads tuples that lie `stride` apart.
#[derive(Clone, Copy)]
pub(super) struct Decoder<'a> {
    pub isa: Isa,
    pub plan: &'a Indexed,
    pub indices: &'a [u8],
    pub stride: isize,
}

impl<'a> Decoder<'a> {
    /// Finds how far each tuple from byte `at` points from tuple zero, starts to fetch that far
    /// from `origin` in `buffer`, and counts the tuples that are out of range.
    pub fn decode(
        self,
        at: usize,
        displacements: &mut [usize],
        buffer: &[u8],
        origin: usize,
    ) -> usize {
        let uncached = (buffer.len() > CACHED).then_some((buffer, origin));
        match self.plan.index_type {
            DType::U8 => self.decode_as::<u8>(at, displacements, uncached),
            DType::U16 => self.decode_as::<u16>(at, displacements, uncached),
            DType::I32 => self.decode_as::<i32>(at, displacements, uncached),
            DType::U32 => self.decode_as::<u32>(at, displacements, uncached),
            _ => self.decode_as::<i64>(at, displacements, uncached),
        }
    }

    /// The bytes of `count` tuples from byte `at` and the stride of their axis, if they are dense
    /// single indices that are neither negative nor too large.
    pub fn in_range(self, at: usize, count: usize) -> Option<(&'a [u8], isize)> {
        let (size, [target]) = (self.plan.index_type.size(), &self.plan.targets[..]) else {
            return None;
        };
        let indices =
            self.indices.get(at..)?.get(..count * size).filter(|_| self.stride == size as isize)?;
        let largest = match size {
            1 => largest::<u8>(self.isa, indices),
            2 => largest::<u16>(self.isa, indices),
            4 => largest::<u32>(self.isa, indices),
            _ => largest_of_64_bits(self.isa, indices),
        };
        // A negative index reads as too large.
        (i32::try_from(largest).is_ok() && (largest as usize) < target.extent)
            .then_some((indices, target.stride))
    }

    fn decode_as<I: Element + Into<i64>>(
        self,
        at: usize,
        displacements: &mut [usize],
        uncached: Option<(&[u8], usize)>,
    ) -> usize {
        let is_done = match self.plan.targets.len() {
            1 => self.plain::<I, 1>(at, displacements, uncached),
            2 => self.plain::<I, 2>(at, displacements, uncached),
            3 => self.plain::<I, 3>(at, displacements, uncached),
            4 => self.plain::<I, 4>(at, displacements, uncached),
            _ => false,
        };
        if is_done { 0 } else { self.general::<I>(at, displacements, uncached) }
    }

    /// The usual case: dense tuples that are all in range, and displacements of 32 bits, of
    /// which a vector holds twice as many. Returns false for any other.
    fn plain<I: Element + Into<i64>, const LEN: usize>(
        self,
        at: usize,
        displacements: &mut [usize],
        uncached: Option<(&[u8], usize)>,
    ) -> bool {
        vectorized!(self.isa, {
            let size = size_of::<I>();
            let is_dense = LEN == 1 || self.plan.component_stride == size as isize;
            if !is_dense || self.stride != (LEN * size) as isize {
                return false;
            }
            let (mut lasts, mut strides, mut reach) = ([0; LEN], [0; LEN], 0u64);
            for (axis, target) in self.plan.targets.iter().enumerate().take(LEN) {
                // A negative index then reads as too large.
                let (Ok(extent @ 1..), Ok(stride)) =
                    (i32::try_from(target.extent), u32::try_from(target.stride))
                else {
                    return false;
                };
                (lasts[axis], strides[axis]) = (extent as u32 - 1, stride);
                reach = reach.saturating_add(u64::from(lasts[axis]) * u64::from(stride));
            }
            if reach > u32::MAX.into() {
                return false;
            }
            let (mut largest, mut high_bits) = ([0; LEN], 0);
            let mut displacement = |tuple: &[u8]| {
                let mut sum = 0u32;
                for axis in 0..LEN {
                    let index: i64 = load::<I>(&tuple[axis * size..]).into();
                    high_bits |= if size > 4 { (index >> 32) as u32 } else { 0 };
                    largest[axis] = largest[axis].max(index as u32);
                    sum = sum.wrapping_add((index as u32).wrapping_mul(strides[axis]));
                }
                sum as usize
            };
            let tuples = displacements.iter_mut().zip(self.indices[at..].chunks_exact(LEN * size));
            match uncached {
                Some((buffer, origin)) => {
                    for (sum, tuple) in tuples {
                        *sum = displacement(tuple);
                        prefetch(self.isa, buffer, origin.wrapping_add(*sum).min(buffer.len()));
                    }
                }
                None => {
                    for (sum, tuple) in tuples {
                        *sum = displacement(tuple);
                    }
                }
            }
            high_bits == 0 && (0..LEN).all(|axis| largest[axis] <= lasts[axis])
        })
    }

    fn general<I: Element + Into<i64>>(
        self,
        mut at: usize,
        displacements: &mut [usize],
        uncached: Option<(&[u8], usize)>,
    ) -> usize {
        let Self { isa, plan, indices, stride } = self;
        displacements.fill(0);
        for target in &plan.targets {
            let wrap = if plan.wrap { target.extent as i64 } else { 0 };
            // An empty output's strides may be anything, and so add up to `SKIPPED`.
            let step = if plan.slice.is_empty() { 0 } else { target.stride };
            for (tuple, sum) in displacements.iter_mut().enumerate() {
                let index: i64 = load::<I>(&indices[advance(at, tuple, stride)..]).into();
                let mark = SKIPPED + usize::from(is_unused(index) | (*sum == UNUSED));
                let index = if index < 0 { index + wrap } else { index };
                let is_in_range = (*sum | 1 != UNUSED) & ((index as u64) < target.extent as u64);
                *sum = if is_in_range { advance(*sum, index as usize, step) } else { mark };
            }
            at = advance(at, 1, plan.component_stride);
        }
        if let Some((buffer, origin)) = uncached {
            for &sum in &*displacements {
                prefetch(isa, buffer, origin.wrapping_add(sum).min(buffer.len()));
            }
        }
        let skipped = displacements.iter().filter(|&&sum| sum == SKIPPED).count();
        displacements.iter_mut().for_each(|sum| *sum -= usize::from(*sum == UNUSED));
        skipped
    }
}

fn largest<I: Element + Ord + Into<u32>>(isa: Isa, indices: &[u8]) -> u32 {
    vectorized!(isa, {
        let mut largest = I::zeroed();
        for index in indices.chunks_exact(size_of::<I>()) {
            largest = largest.max(load(index));
        }
        largest.into()
    })
}

/// `u32::MAX` if it is more. Vectors cannot compare 64 bits as fast.
fn largest_of_64_bits(isa: Isa, indices: &[u8]) -> u32 {
    let bits = vectorized!(isa, {
        let mut bits = 0;
        for index in indices.as_chunks().0 {
            bits |= u64::from_ne_bytes(*index);
        }
        bits
    });
    if bits > u32::MAX.into() { u32::MAX } else { largest::<u32>(isa, indices) }
}
