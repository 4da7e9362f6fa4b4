//! The innermost levels of a copy, where they are too narrow to be loops of their own.

use crate::cpu::common::walk::Offsets;
use crate::cpu::simd::base::vector::WIDTH;
use crate::plan::Nest;

/// Neighbouring bytes of a cell that are neighbours in a source too.
#[derive(Clone, Copy)]
pub(super) struct Strand<'a> {
    pub src: &'a [u8],
    /// Which of the nest's sources it follows, and how far from that one's offset it starts.
    pub slot: usize,
    pub offset: isize,
    pub len: usize,
}

impl<'a> Strand<'a> {
    /// Its source, from where it lies in the cell at `at`.
    #[inline(always)]
    pub fn source_at(&self, at: &Offsets) -> &'a [u8] {
        &self.src[at.src[self.slot].wrapping_add_signed(self.offset)..]
    }
}

/// At most a vector of the destination, such as a pixel, that `nest.axes[depth]` repeats with no gap.
pub(super) struct Cell<'a> {
    pub strands: heapless::Vec<Strand<'a>, WIDTH, u8>,
    pub size: usize,
    pub depth: usize,
}

impl<'a> Cell<'a> {
    /// The widest cell of a copy from one source.
    pub fn of(nest: &Nest, src: &'a [u8]) -> Option<Self> {
        let mut cell = Self::of_row(nest, &[Strand { src, slot: 0, offset: 0, len: nest.row }])?;
        for pair in nest.axes.windows(2) {
            let (axis, size) = (pair[0], cell.size * pair[0].extent);
            if size > WIDTH || pair[1].dst != size as isize {
                break;
            }
            let inner = cell.strands.len();
            for number in inner..inner * axis.extent {
                let mut strand = cell.strands[number - inner];
                strand.offset += axis.src[0];
                cell.strands.push(strand).ok()?;
            }
            (cell.size, cell.depth) = (size, cell.depth + 1);
        }
        Some(cell)
    }

    /// The size and the number of its strands, if each is an element of a dense plane.
    pub fn planes(&self, nest: &Nest) -> Option<(usize, usize)> {
        let (size, along) = (self.strands[0].len, nest.axis(self.depth));
        let is_plane =
            |strand: &Strand| strand.len == size && along.src[strand.slot] == size as isize;
        self.strands.iter().all(is_plane).then_some((size, self.strands.len()))
    }

    /// The row as a cell, made up of `strands`.
    pub fn of_row(nest: &Nest, strands: &[Strand<'a>]) -> Option<Self> {
        // Preparing a loop over cells costs as much as moving this many rows one by one.
        const FEWEST_ROWS: usize = 32;
        let repeats = nest.axis(0).dst == nest.row as isize && nest.count_from(0) >= FEWEST_ROWS;
        if !(1..=WIDTH).contains(&nest.row) || !repeats {
            return None;
        }
        Some(Self { strands: heapless::Vec::from_slice(strands).ok()?, size: nest.row, depth: 0 })
    }
}
