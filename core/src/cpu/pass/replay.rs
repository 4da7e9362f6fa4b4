//! Copies into a tile. Tiles of one shape need the same copies from other places, so the shuffles, which
//! take longest to plan, are kept.

use crate::cpu::copy::copy;
use crate::plan::{Axis, Nest};

/// Names the copies of one stage into the tiles of one shape.
type Key = [u8; 2];

#[derive(Default)]
pub(super) struct Replay {
    /// Each is kept with the start of the tile that it was planned for.
    #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
    kept: heapless::Vec<(Key, usize, crate::cpu::simd::Shuffle), 6, u8>,
}

impl Replay {
    /// Makes the copies that `plan` lists, for a tile that starts at byte `start` of `src`.
    #[inline(always)]
    #[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(unused_variables))]
    pub fn copy(
        &mut self,
        key: Option<Key>,
        src: &[u8],
        start: usize,
        home: &mut [u8],
        plan: impl FnOnce(&mut dyn FnMut(Nest)),
    ) {
        if_simd!(isa => if let Some(key) = key {
            let known = self.kept.iter().filter(|it| it.0 == key);
            if known.map(|it| it.2.run(isa, |_| src, start.wrapping_sub(it.1), home)).count() > 0 {
                return;
            }
            let (before, mut is_whole) = (self.kept.len(), true);
            plan(&mut |nest| {
                let (count, mut has_room) = (self.kept.len(), true);
                let keep = &mut |it: &_| has_room &= self.kept.push((key, start, Clone::clone(it))).is_ok();
                let is_plain = load(nest, home, |nest, home| crate::cpu::simd::copy(isa, nest, src, home, keep));
                is_whole &= is_plain && has_room && self.kept.len() > count;
            });
            return self.kept.truncate(if is_whole { usize::MAX } else { before });
        });
        plan(&mut |nest| _ = load(nest, home, |nest, home| copy(nest, src, home)));
    }
}

/// What the outermost loop only repeats is copied once, and then doubled. Returns whether `copy` did it all.
fn load(mut nest: Nest, home: &mut [u8], copy: impl FnOnce(&Nest, &mut [u8])) -> bool {
    let (start, len) = (nest.dst, nest.bytes());
    let repeats = |axis: &Axis| axis.src[0] == 0 && axis.dst as usize * axis.extent == len;
    let repeats = nest.axes.last().copied().filter(repeats).and_then(|_| nest.axes.pop());
    copy(&nest, home);
    let mut done = repeats.map_or(len, |axis| axis.dst as usize);
    while done < len {
        home[start..][..len].copy_within(..done.min(len - done), done);
        done *= 2;
    }
    repeats.is_none()
}
