//! Transposes matrices of any shape and any element onto the stack. A column is contiguous in a
//! source, and a row in the result.

use super::column_heads::Heads;
use crate::cpu::simd::base::arch::{Isa, VECTORS_PER_REGISTER, vectors_of, write};
use crate::cpu::simd::base::firmware::IS_FIRMWARE;
use crate::cpu::simd::base::order::overlapping;
use crate::cpu::simd::base::vector::{WIDTH, copy_array, copy_ends, copy_short, read_transposed};

/// The most bytes of results.
pub(super) const ROOM: usize = if cfg!(test) || IS_FIRMWARE { 4096 } else { 16 << 10 };

/// The most bytes of an element.
pub(super) const WIDEST: usize = 128;

/// How many bytes are made between two pauses.
pub(super) const SPELL: usize = 1024;

/// Elements that share a walk down their columns.
const ABREAST: usize = 4;

/// What follows the results lets a loop end with whole vectors, and needs no bounds check.
#[repr(align(64))]
pub(super) struct Room(pub [u8; ROOM + ABREAST * WIDEST]);

/// The shape that some matrices share.
pub(super) struct Matrices<'a, 'b> {
    pub size: usize,
    /// There are at least `WIDTH` heads, even if there are fewer columns.
    pub heads: &'b Heads<'a>,
    pub columns: usize,
    /// Where each row starts in the result. Rows of under `WIDTH` bytes are in rising order.
    pub rows: &'b [u16],
}

/// One matrix: how far it lies from the heads, and where its result starts.
pub(super) type Corner = (isize, usize);

impl Matrices<'_, '_> {
    /// Calls `pause` now and then, so that the caller can prefetch.
    #[inline(never)]
    pub fn turn(
        &self,
        isa: Isa,
        corners: &mut dyn Iterator<Item = Corner>,
        room: &mut Room,
        pause: &mut dyn FnMut(),
    ) {
        let run = match self.size {
            1 => Self::by_zips::<1, 16>,
            2 => Self::by_zips::<2, 8>,
            4 => Self::by_zips::<4, 4>,
            3 => Self::by_moves::<4, 2>,
            5..=8 => Self::by_moves::<8, 4>,
            9..=16 => Self::by_moves::<16, 8>,
            17..=32 => Self::by_moves::<32, 16>,
            33..=64 => Self::by_moves::<64, 32>,
            _ => Self::by_moves::<WIDEST, 64>,
        };
        run(self, isa, corners, room, &mut Pauses { pause, made: 0 });
    }

    /// In squares of `LANES` elements, as many at once as a register has vectors.
    fn by_zips<const SIZE: usize, const LANES: usize>(
        &self,
        isa: Isa,
        corners: &mut dyn Iterator<Item = Corner>,
        room: &mut Room,
        pauses: &mut Pauses,
    ) {
        vectorized!(isa, {
            let mut squares = [Square { x: 0, shift: 0, rows: &[], to: 0 }; VECTORS_PER_REGISTER];
            let mut waiting = 0;
            let reach = self.rows.len().next_multiple_of(LANES) * SIZE;
            for (shift, to) in corners {
                if !self.heads.have(shift, reach) {
                    // A square that waits might spill over this matrix later.
                    if core::mem::take(&mut waiting) > 0 {
                        self.zip_all::<SIZE, LANES>(isa, &[squares[0]; _], room);
                    }
                    self.one_by_one((shift, to), room);
                    continue;
                }
                for x in overlapping(self.columns, LANES) {
                    for (down, rows) in self.rows.chunks(LANES).enumerate() {
                        let shift = shift + (down * WIDTH) as isize;
                        squares[waiting] = Square { x, shift, rows, to: to + x * SIZE };
                        waiting += 1;
                        if waiting == VECTORS_PER_REGISTER {
                            waiting = 0;
                            self.zip_all::<SIZE, LANES>(isa, &squares, room);
                        }
                    }
                    pauses.count(self.rows.len() * SIZE * LANES.min(self.columns - x));
                }
            }
            if waiting > 0 {
                self.zip_all::<SIZE, LANES>(isa, &[squares[0]; _], room);
            }
        })
    }

    /// A short row spills over the start of the next, which is written after it.
    #[inline(always)]
    fn zip_all<const SIZE: usize, const LANES: usize>(
        &self,
        isa: Isa,
        squares: &[Square; VECTORS_PER_REGISTER],
        Room(room): &mut Room,
    ) {
        let mut columns = [[&[][..]; LANES]; VECTORS_PER_REGISTER];
        for (columns, square) in columns.iter_mut().zip(squares) {
            *columns = self.heads.take(square.x, square.shift, WIDTH);
        }
        let registers = read_transposed::<SIZE, LANES>(
            isa,
            #[inline(always)]
            |square, lane| &columns[square][lane].as_chunks().0[0],
        );
        for (number, square) in squares.iter().enumerate() {
            for (lane, &register) in registers.iter().enumerate() {
                let Some(&row) = square.rows.get(lane) else { break };
                let at = (square.to + usize::from(row)) % ROOM;
                write(&mut room[at..].as_chunks_mut().0[0], vectors_of(register)[number]);
            }
        }
    }

    /// Moves `N` bytes for each element, which has more than `HALF`. They spill over the next
    /// element, so the last column is moved last, and exactly.
    fn by_moves<const N: usize, const HALF: usize>(
        &self,
        isa: Isa,
        corners: &mut dyn Iterator<Item = Corner>,
        room: &mut Room,
        pauses: &mut Pauses,
    ) {
        vectorized!(isa, {
            let (size, rows) = (self.size.clamp(HALF, N), self.rows);
            let spilling = self.columns - usize::from(size < N);
            let spilling = if spilling < ABREAST { 0 } else { spilling };
            let reach = (rows.len() - 1) * size + N;
            for (shift, to) in corners {
                if !self.heads.have(shift, reach) {
                    self.one_by_one((shift, to), room);
                    continue;
                }
                for x in overlapping(spilling, ABREAST).take(spilling) {
                    let elements = self.heads.elements::<ABREAST, N>(x, shift, (rows.len(), size));
                    for (elements, &row) in elements.zip(rows) {
                        let pixels = &mut room.0[(to + x * size + usize::from(row)) % ROOM..];
                        for (number, element) in elements.iter().enumerate() {
                            copy_array::<N>(&mut pixels[number * size..], element);
                        }
                    }
                    pauses.count(rows.len() * size * ABREAST);
                }
                for x in spilling..self.columns {
                    let [column] = self.heads.take(x, shift, reach);
                    for (element, &row) in column.chunks_exact(size).zip(rows) {
                        let at = (to + x * size + usize::from(row)) % ROOM;
                        copy_ends::<HALF>(&mut room.0[at..at + size], element);
                    }
                    pauses.count(rows.len() * size);
                }
            }
        })
    }

    /// For the matrix at the end of a source, which has no bytes to spare.
    #[cold]
    fn one_by_one(&self, (shift, to): Corner, Room(room): &mut Room) {
        for x in 0..self.columns {
            let [column] = self.heads.take(x, shift, self.rows.len() * self.size);
            for (element, &row) in column.chunks_exact(self.size).zip(self.rows) {
                copy_short(
                    &mut room[to + x * self.size + usize::from(row)..][..self.size],
                    element,
                );
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Square<'a> {
    x: usize,
    shift: isize,
    rows: &'a [u16],
    to: usize,
}

struct Pauses<'a> {
    pause: &'a mut dyn FnMut(),
    made: usize,
}

impl Pauses<'_> {
    #[inline(always)]
    fn count(&mut self, bytes: usize) {
        self.made += bytes;
        while self.made >= SPELL {
            self.made -= SPELL;
            (self.pause)();
        }
    }
}
