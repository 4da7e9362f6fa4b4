//! Moves elements between lanes: from squares to their transposes, and between pixels and planes.

use super::arch::{self, Isa, Register, VECTORS_PER_REGISTER, look_up, vectors_of};
use super::vector::{WIDTH, get_apart, put, repeated};

/// A pick that gives zero.
pub(crate) const ZERO: u8 = 0x80;

/// The picks that widen a byte into each lane of 32 bits, from its `place`.
#[inline(always)]
pub(crate) fn widening(place: impl Fn(usize) -> usize) -> [u8; WIDTH] {
    each!(WIDTH, byte => if byte.is_multiple_of(4) { place(byte / 4) as u8 } else { ZERO })
}

/// Transposes the square of `LANES` elements a side in each vector of some registers.
#[inline(always)]
pub(crate) fn transposed<const LANES: usize>(
    isa: Isa,
    mut registers: [Register; LANES],
) -> [Register; LANES] {
    for _ in 0..const { LANES.ilog2() } {
        let before = registers;
        for pair in 0..LANES / 2 {
            (registers[2 * pair], registers[2 * pair + 1]) =
                arch::zip(isa, WIDTH / LANES, before[pair], before[pair + LANES / 2]);
        }
    }
    registers
}

/// A register of each of the `N` elements of a pixel, which have `SIZE` bytes.
#[inline(always)]
pub(crate) fn read_pixels<const SIZE: usize, const N: usize>(
    isa: Isa,
    bytes: &[u8],
) -> [Register; N] {
    if let Some(planes) = arch::read_pixels::<SIZE, N>(isa, bytes) {
        return planes;
    }
    let pixels =
        each!(N, at => get_apart(isa, #[inline(always)] |half| &bytes[(half * N + at) * WIDTH..]));
    each!(N, plane => look_up(isa, pixels, repeated(isa, const { picks::<N>(SIZE) }[0][plane])))
}

/// The reverse.
#[inline(always)]
pub(crate) fn write_pixels<const SIZE: usize, const N: usize>(
    isa: Isa,
    bytes: &mut [u8],
    planes: [Register; N],
) {
    if arch::write_pixels::<SIZE, N>(bytes, planes) {
        return;
    }
    let pixels = if N == 4 {
        let pairs: [[Register; 2]; 2] =
            each!(2, at => arch::zip(isa, SIZE, planes[at % N], planes[(at + 2) % N]).into());
        let fours: [[Register; 2]; 2] =
            each!(2, at => arch::zip(isa, SIZE, pairs[0][at], pairs[1][at]).into());
        each!(N, at => fours[at / 2][at % 2])
    } else {
        each!(N, at => look_up(isa, planes, repeated(isa, const { picks::<N>(SIZE) }[1][at])))
    };
    for half in 0..VECTORS_PER_REGISTER {
        for (at, &register) in pixels.iter().enumerate() {
            put(&mut bytes[(half * N + at) * WIDTH..], vectors_of(register)[half]);
        }
    }
}

/// Where each byte of `N` vectors of planes lies in those of pixels, and the reverse.
const fn picks<const N: usize>(size: usize) -> [[[u8; WIDTH]; N]; 2] {
    let (mut picks, mut byte) = ([[[0; WIDTH]; N]; 2], 0);
    while byte < N * WIDTH {
        let (plane, at) = (byte / size % N, byte / size / N * size + byte % size);
        picks[0][plane][at] = byte as u8;
        picks[1][byte / WIDTH][byte % WIDTH] = (plane * WIDTH + at) as u8;
        byte += 1;
    }
    picks
}
