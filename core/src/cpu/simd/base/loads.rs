use super::arch::{Isa, read};
use super::vector::{Vector, WIDTH};
use fearless_simd::prelude::*;

/// Evenly spaced stretches of `V` vectors in a buffer, whose bounds were checked once for all of them. A check for
/// each load would halve the speed of the loops that shuffle.
#[derive(Clone, Copy)]
pub(crate) struct Loads<'a, const V: usize> {
    src: &'a [u8],
    next: usize,
    stride: isize,
    count: usize,
}

impl<'a, const V: usize> Loads<'a, V> {
    pub const NONE: Self = Self { src: &[], next: 0, stride: 0, count: 0 };

    /// `None` unless there are some, and all lie in `src`.
    #[inline(always)]
    pub fn new(src: &'a [u8], first: usize, stride: isize, count: usize) -> Option<Self> {
        let reach = isize::try_from(count.checked_sub(1)?).ok()?.checked_mul(stride)?;
        let highest = first.checked_add_signed(reach)?.max(first);
        (highest <= src.len().checked_sub(V * WIDTH)?).then_some(Self {
            src,
            next: first,
            stride,
            count,
        })
    }

    /// How many are left.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.count
    }

    /// The bytes of the next one, which must exist.
    #[inline(always)]
    pub fn next_bytes(&mut self) -> &'a [u8] {
        assert!(self.count > 0);
        self.count -= 1;
        // SAFETY: `new` checked the first and the last load, and this one lies between them.
        #[allow(unsafe_code)]
        let bytes = unsafe { self.src.get_unchecked(self.next..self.next + V * WIDTH) };
        self.next = self.next.wrapping_add_signed(self.stride);
        bytes
    }

    /// The next `N`, which must exist.
    #[inline(always)]
    pub fn take<const N: usize>(&mut self, isa: Isa) -> [[Vector; V]; N] {
        // Spares each load its own check.
        assert!(N <= self.count);
        let mut all = [[Vector::splat(isa, 0); V]; N];
        for vectors in &mut all {
            for (vector, bytes) in vectors.iter_mut().zip(self.next_bytes().as_chunks().0) {
                *vector = read(isa, bytes);
            }
        }
        all
    }
}
