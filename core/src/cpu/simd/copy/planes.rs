//! Packs two to four dense planes into pixels, and unpacks them.

use super::fragment::Fragment;
use crate::cpu::common::grid::{Grid, GridMut};
use crate::cpu::common::walk::Walk;
use crate::cpu::simd::base::arch::{Isa, Register};
use crate::cpu::simd::base::order::stretches;
use crate::cpu::simd::base::shuffles::{read_pixels, write_pixels};
use crate::cpu::simd::base::vector::{REGISTER, get, put};
use crate::plan::Nest;

/// The bytes of each plane in one step.
const STEP: usize = 32;
const REGISTERS: usize = STEP / REGISTER;

/// The instance of `$loop` for a size of elements and a number of planes.
macro_rules! instance {
    ($loop:ident, $size:expr, $planes:expr) => {
        instance!($loop, ($size, $planes); 1 2, 1 3, 1 4, 2 2, 2 3, 2 4, 4 2, 4 3, 4 4)
    };
    ($loop:ident, $key:expr; $($size:literal $planes:literal),*) => {
        match $key {
            $(($size, $planes) => $loop::<$size, $planes>,)*
            _ => return false,
        }
    };
}

/// Returns false, with nothing written, unless each fragment is an element of a dense plane.
pub(super) fn pack(isa: Isa, nest: &Nest, fragments: &[Fragment], dst: &mut [u8]) -> bool {
    let (size, along) = (fragments[0].len, nest.axes[0]);
    let are_planes = fragments
        .iter()
        .zip(along.src)
        .all(|(it, stride)| (it.len, stride) == (size, size as isize));
    let suits = are_planes && along.dst == nest.row as isize && along.extent * size >= STEP;
    let run = instance!(pack_as, size, if suits { fragments.len() } else { 0 });
    run(isa, nest, fragments, dst);
    true
}

fn pack_as<const SIZE: usize, const N: usize>(
    isa: Isa,
    nest: &Nest,
    fragments: &[Fragment],
    dst: &mut [u8],
) {
    vectorized!(isa, {
        let len = nest.axes[0].extent * SIZE;
        for at in Walk::outer(nest, 1) {
            for (start, count) in stretches(len, STEP) {
                let planes = each!(N, slot => Grid::new(fragments[slot].src, fragments[slot].start(slot, &at) + start, STEP as isize, count, STEP));
                let mut pixels =
                    GridMut::new(dst, at.dst + N * start, (N * STEP) as isize, count, N * STEP);
                for step in 0..count {
                    let all = each!(REGISTERS, at => each!(N, plane => get::<Register>(isa, &planes[plane].row(step)[at * REGISTER..])));
                    for (at, planes) in all.into_iter().enumerate() {
                        write_pixels::<SIZE, N>(
                            isa,
                            &mut pixels.row(step)[at * N * REGISTER..],
                            planes,
                        );
                    }
                }
            }
        }
    })
}

/// The first axis runs along the planes, and the second through a pixel. Returns false, with nothing
/// written, unless the pixels are dense.
pub(super) fn unpack(isa: Isa, nest: &Nest, src: &[u8], dst: &mut [u8]) -> bool {
    let (along, planes) = (nest.axes[0], nest.axes[1]);
    let (len, pixel) = (along.extent * nest.row, planes.extent * nest.row);
    let suits = along.src[0] == pixel as isize && len >= STEP;
    let run = instance!(unpack_as, nest.row, if suits { planes.extent } else { 0 });
    for at in Walk::outer(nest, 2) {
        run(isa, &src[at.src[0]..], GridMut::new(dst, at.dst, planes.dst, planes.extent, len));
    }
    true
}

/// Unpacks pixels of three bytes. Returns false, with nothing written, if they are too few.
pub(crate) fn split_pixels(isa: Isa, pixels: &[u8], planes: GridMut) -> bool {
    (planes.len() >= STEP).then(|| unpack_as::<1, 3>(isa, pixels, planes)).is_some()
}

fn unpack_as<const SIZE: usize, const N: usize>(isa: Isa, pixels: &[u8], mut planes: GridMut) {
    vectorized!(
        isa,
        for (start, count) in stretches(planes.len(), STEP) {
            let pixels = Grid::new(pixels, N * start, (N * STEP) as isize, count, N * STEP);
            let mut planes = planes.reborrow().parts([0, N, start, STEP], [0, STEP], count);
            for step in 0..count {
                let all = each!(REGISTERS, at => read_pixels::<SIZE, N>(isa, &pixels.row(step)[at * N * REGISTER..]));
                for plane in 0..N {
                    for (at, registers) in all.iter().enumerate() {
                        put(&mut planes.get(step).row(plane)[at * REGISTER..], registers[plane]);
                    }
                }
            }
        }
    )
}
