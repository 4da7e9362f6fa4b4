//! Holds the keys of a part of a segment, in groups, and the best of each group.

use crate::cpu::common::GROUP;
use crate::cpu::fold::{IS_ROOMY, Key, Keyed, Keying, PIECE, SegmentReader};

const GROUPS: usize = if IS_ROOMY { GROUP } else { 4 };

pub(super) const SPAN: usize = GROUPS * GROUP;

/// The least key pads it, and stands in for those that were taken.
#[repr(C, align(32))]
pub(super) struct Span<K> {
    groups: [[K; GROUP]; GROUPS],
    bests: [K; GROUP],
    /// A bit for each key of a group that exists and was not taken.
    left: [u32; GROUP],
}

#[inline(always)]
fn greatest<K: Key>(keys: &[K; GROUP]) -> K {
    if_simd!(isa => return crate::cpu::simd::keys::greatest(isa, keys));
    keys.iter().fold(K::MIN, |best, &key| best.max(key))
}

/// A bit for each key that is not below `bar`.
#[inline(always)]
fn reaching<K: Key>(keys: &[K; GROUP], bar: K) -> u32 {
    if_simd!(isa => return crate::cpu::simd::keys::reaching(isa, keys, bar));
    keys.iter().rev().fold(0, |bits, &key| bits << 1 | u32::from(key >= bar))
}

#[inline(always)]
fn ones(mut bits: u32) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let place = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}

impl<K: Key> Span<K> {
    pub const EMPTY: Self = Self { groups: [[K::MIN; _]; _], bests: [K::MIN; _], left: [0; _] };

    /// Reads up to `SPAN` positions of the segment at `start`.
    pub fn read<N: Keyed<Key = K>>(
        &mut self,
        reader: &mut SegmentReader<N>,
        start: usize,
        positions: core::ops::Range<usize>,
        keying: Keying<N>,
    ) {
        let (first, len) = (positions.start, positions.len());
        in_vectors!({
            (self.bests, self.left) = ([K::MIN; _], [0; _]);
            self.groups[(len - 1) / GROUP] = [K::MIN; _];
            let mut coming = reader.after_piece(start, first);
            for from in (0..len).step_by(PIECE) {
                let end = len.min(from + PIECE);
                let keys = keying.keys(reader.piece(start, first + from..first + end));
                for (to, key) in self.groups.as_flattened_mut()[from..].iter_mut().zip(keys) {
                    *to = key;
                }
                for number in from / GROUP..end.div_ceil(GROUP) {
                    coming.fetch(GROUP * size_of::<K>());
                    (self.bests[number], self.left[number]) =
                        (greatest(&self.groups[number]), u32::MAX);
                }
            }
            self.left[(len - 1) / GROUP] >>= len.wrapping_neg() % GROUP;
        })
    }

    #[inline(always)]
    pub fn best(&self) -> K {
        greatest(&self.bests)
    }

    /// Takes the first of the best keys, which must be above the least, and returns its place. No step
    /// branches on the data.
    #[inline(always)]
    pub fn take(&mut self, best: K) -> usize {
        let number = reaching(&self.bests, best).trailing_zeros() as usize % GROUPS;
        let group = &mut self.groups[number];
        let place = reaching(group, best).trailing_zeros() as usize % GROUP;
        group[place] = K::MIN;
        self.bests[number] = greatest(group);
        self.left[number] &= !(1 << place);
        number * GROUP + place
    }

    /// Visits each key that is not below `bar`, in order, with its place.
    #[inline(always)]
    pub fn visit_from(&self, bar: K, mut visit: impl FnMut(usize, K)) {
        for number in ones(reaching(&self.bests, bar)).take_while(|&number| number < GROUPS) {
            let group = &self.groups[number];
            for place in ones(reaching(group, bar) & self.left[number]) {
                visit(number * GROUP + place, group[place]);
            }
        }
    }
}
