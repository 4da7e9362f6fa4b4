//! The innermost levels of a copy, where they are too narrow to be loops of their own.

use crate::cpu::common::walk::Offsets;
use crate::cpu::simd::base::vector::WIDTH;
use crate::plan::Nest;

/// Neighbouring bytes of a pixel that are neighbours in a source too.
#[derive(Clone, Copy)]
pub(super) struct Fragment<'a> {
    pub src: &'a [u8],
    /// Which of the nest's sources it follows, and how far from that one's offset it starts.
    pub slot: usize,
    pub offset: isize,
    pub len: usize,
}

impl<'a> Fragment<'a> {
    /// Its source, from where it lies in the pixel at `at`.
    #[inline(always)]
    pub fn source_at(&self, at: &Offsets) -> &'a [u8] {
        &self.src[at.src[self.slot].wrapping_add_signed(self.offset)..]
    }
}

/// At most a vector of the destination, such as a pixel, that `nest.axes[depth]` repeats with no gap.
pub(super) struct Pixel<'a> {
    pub fragments: heapless::Vec<Fragment<'a>, WIDTH, u8>,
    pub size: usize,
    pub depth: usize,
}

impl<'a> Pixel<'a> {
    /// The widest pixel of a copy from one source.
    pub fn of(nest: &Nest, src: &'a [u8]) -> Option<Self> {
        let mut pixel = Self::of_row(nest, &[Fragment { src, slot: 0, offset: 0, len: nest.row }])?;
        for pair in nest.axes.windows(2) {
            let (axis, size) = (pair[0], pixel.size * pair[0].extent);
            if size > WIDTH || pair[1].dst != size as isize {
                break;
            }
            let inner = pixel.fragments.len();
            for number in inner..inner * axis.extent {
                let mut fragment = pixel.fragments[number - inner];
                fragment.offset += axis.src[0];
                pixel.fragments.push(fragment).ok()?;
            }
            (pixel.size, pixel.depth) = (size, pixel.depth + 1);
        }
        Some(pixel)
    }

    /// The size and the number of its fragments, if each is an element of a dense plane.
    pub fn planes(&self, nest: &Nest) -> Option<(usize, usize)> {
        let (size, along) = (self.fragments[0].len, nest.axis(self.depth));
        let is_plane =
            |fragment: &Fragment| fragment.len == size && along.src[fragment.slot] == size as isize;
        self.fragments.iter().all(is_plane).then_some((size, self.fragments.len()))
    }

    /// The row as a pixel, made up of `fragments`.
    pub fn of_row(nest: &Nest, fragments: &[Fragment<'a>]) -> Option<Self> {
        // Preparing a loop over pixels costs as much as moving this many rows one by one.
        const FEWEST_ROWS: usize = 32;
        let repeats = nest.axis(0).dst == nest.row as isize && nest.count_from(0) >= FEWEST_ROWS;
        if !(1..=WIDTH).contains(&nest.row) || !repeats {
            return None;
        }
        Some(Self {
            fragments: heapless::Vec::from_slice(fragments).ok()?,
            size: nest.row,
            depth: 0,
        })
    }
}
