//! Moves the rows that a gather picks.

use crate::cpu::common::grid::{Grid, GridMut};
use crate::cpu::common::tuples::within;
use crate::cpu::simd::base::arch::Isa;
use crate::cpu::simd::base::vector::{
    Block, IS_FIRMWARE, LINE, WIDTH, copy_array, copy_short, get, prefetch, put,
};
use crate::plan::{Target, advance};

/// How many bytes of rows to have on their way.
const AHEAD: usize = 6144;

const TABLE: usize = if cfg!(test) || IS_FIRMWARE { 256 } else { 4096 };

/// Short rows that share a bounds check.
const GROUP: usize = 8;

/// A few short rows on the stack, a power of two apart. Reading one needs no bounds check.
pub(super) struct Table([u8; TABLE]);

impl Table {
    pub const EMPTY: Self = Self([0; _]);

    /// Whether `rows` of `len` bytes fit, and are read often enough to repay copying them.
    pub fn suits(rows: usize, len: usize, reads: usize) -> bool {
        rows <= TABLE / len.next_power_of_two() && reads >= TABLE
    }

    pub fn fill(&mut self, data: &[u8], from: usize, rows: Target, len: usize) {
        for (row, entry) in
            self.0.chunks_exact_mut(len.next_power_of_two()).take(rows.extent).enumerate()
        {
            copy_short(&mut entry[..len], &data[advance(from, row, rows.stride)..]);
        }
    }
}

/// Unsigned numbers, which say how many strides from `from` each row lies.
#[derive(Clone, Copy)]
pub(super) struct Numbers<'a> {
    pub bytes: &'a [u8],
    pub from: usize,
    pub stride: isize,
    /// A copy of all the rows that they name.
    pub table: Option<&'a Table>,
}

#[inline(always)]
fn value_of<const SIZE: usize>(number: &[u8; SIZE]) -> usize {
    let mut bytes = [0; 8];
    bytes[..SIZE].copy_from_slice(number);
    u64::from_le_bytes(bytes) as usize
}

#[cold]
fn exactly(row: &mut [u8], data: &[u8], at: usize, zero: u8) {
    match data.get(at..).filter(|it| !it.is_empty()) {
        Some(src) => copy_short(row, src),
        None => row.fill(zero),
    }
}

/// Moves rows of `len` bytes to places `pitch` apart. A skipped tuple points outside the data.
pub(super) struct Mover<'a> {
    pub isa: Isa,
    pub data: &'a [u8],
    pub zero: u8,
    pub len: usize,
    pub pitch: isize,
    /// What lands outside it is dropped.
    pub dst: &'a mut [u8],
}

impl Mover<'_> {
    #[inline(always)]
    pub fn is_inside(&self, to: usize, rows: usize) -> bool {
        to <= self.dst.len() && rows * self.len <= self.dst.len() - to
    }

    pub fn rows(&mut self, displacements: &[usize], from: usize, to: usize) {
        const SIZE: usize = size_of::<usize>();
        if self.len > LINE && self.long(displacements, from, to) {
            return;
        }
        let is_packed = self.is_inside(to, displacements.len()) && self.pitch == self.len as isize;
        let run = match self.len {
            _ if !is_packed || self.len > LINE => return self.any(displacements, from, to),
            1..=WIDTH => Self::short::<SIZE>,
            17..=32 => Self::packed::<32, SIZE>,
            _ => Self::packed::<LINE, SIZE>,
        };
        run(
            self,
            Numbers { bytes: bytemuck::cast_slice(displacements), from, stride: 1, table: None },
            to,
        );
    }

    /// For short rows with no gaps between them. Each index has `size` bytes.
    pub fn by_indices(&mut self, indices: Numbers, size: usize, to: usize) {
        let run = match size {
            1 => Self::short::<1>,
            2 => Self::short::<2>,
            4 => Self::short::<4>,
            _ => Self::short::<8>,
        };
        run(self, indices, to);
    }

    fn short<const SIZE: usize>(&mut self, numbers: Numbers, to: usize) {
        let run = match self.len {
            1 => Self::packed::<1, SIZE>,
            2 => Self::packed::<2, SIZE>,
            3..=4 => Self::packed::<4, SIZE>,
            5..=8 => Self::packed::<8, SIZE>,
            _ => Self::packed::<WIDTH, SIZE>,
        };
        run(self, numbers, to);
    }

    /// Moves `N` bytes for each row. What is too much spills over the next row. A number has `SIZE` bytes.
    fn packed<const N: usize, const SIZE: usize>(&mut self, numbers: Numbers, to: usize) {
        let Self { isa, data, zero, len, ref mut dst, .. } = *self;
        let Numbers { bytes, from, stride, table } = numbers;
        vectorized!(isa, {
            // Changes nothing, but spares the stores their bounds checks.
            let (len, mut rest) = (len.clamp(N / 2 + 1, N), bytes.as_chunks::<SIZE>().0);
            let mut room = &mut dst[to..][..rest.len() * len];
            macro_rules! each_group {
                ($row:ident, $number:ident => $copy:expr) => {
                    while let Some((group, later)) = rest.split_first_chunk::<GROUP>()
                        && let Some(rows) = room.get_mut(..GROUP * N)
                    {
                        for (row, $number) in group.iter().map(value_of).enumerate() {
                            let $row = &mut rows[row * len..];
                            $copy;
                        }
                        (room, rest) = (&mut room[GROUP * len..], later);
                    }
                };
            }
            if let Some(Table(table)) = table.filter(|_| N <= WIDTH) {
                each_group!(row, number => copy_array::<N>(row, &table[number % (TABLE / N) * N..]));
            } else {
                each_group!(row, number => match (advance(from, number, stride), data.len().checked_sub(N)) {
                    (at, Some(last)) if at <= last => copy_array::<N>(row, &data[at..]),
                    (at, _) => exactly(&mut row[..len], data, at, zero),
                });
            }
            for (row, number) in room.chunks_exact_mut(len).zip(rest) {
                exactly(row, data, advance(from, value_of(number), stride), zero);
            }
        })
    }

    /// Moves rows a cache line at a time, and fetches that of a later row. Returns false, with nothing
    /// written, unless all land inside.
    fn long(&mut self, displacements: &[usize], from: usize, to: usize) -> bool {
        let Self { isa, data, zero, len, pitch, ref mut dst } = *self;
        let rows = GridMut::checked(dst, to, pitch, displacements.len(), len);
        let (Some(mut rows), Some(last)) = (rows, data.len().checked_sub(len)) else {
            return false;
        };
        let (ahead, end, count) = (AHEAD.div_ceil(len), len - LINE, (len - 1) / LINE);
        vectorized!(
            isa,
            for (tuple, displacement) in displacements.iter().enumerate() {
                let (at, row) = (from.wrapping_add(*displacement), rows.row(tuple));
                if at > last {
                    exactly(row, data, at, zero);
                    continue;
                }
                let (src, later) = (
                    &data[at..][..len],
                    displacements.get(tuple + ahead).map_or(at, |it| from.wrapping_add(*it)),
                );
                let (lines, mut places) =
                    (Grid::dense(src, count, LINE), GridMut::dense(&mut *row, count, LINE));
                for line in 0..count {
                    prefetch(isa, data, later.wrapping_add(line * LINE));
                    put(places.row(line), get::<Block>(isa, lines.row(line)));
                }
                prefetch(isa, data, later.wrapping_add(end));
                put(&mut row[end..], get::<Block>(isa, &src[end..]));
            }
        );
        true
    }

    fn any(&mut self, displacements: &[usize], from: usize, to: usize) {
        let Self { data, zero, len, pitch, ref mut dst, .. } = *self;
        for (tuple, &displacement) in displacements.iter().enumerate() {
            let Some((cut, row)) = within(dst, advance(to, tuple, pitch), len) else { continue };
            match data.get(from.wrapping_add(displacement)..).filter(|it| !it.is_empty()) {
                Some(src) => copy_short(row, &src[cut..]),
                None => row.fill(zero),
            }
        }
    }
}
