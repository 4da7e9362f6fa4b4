//! Exchanges elements and pixels, to reverse in place.

use super::Unit;
use super::runs::Runs;
use super::vector::copy_array;
use crate::plan::{Nest, advance};

/// Returns false, with nothing written, unless the row has one of the common narrow sizes.
pub(in crate::cpu) fn swap(_: Unit, nest: &Nest, data: &mut [u8]) -> bool {
    let run = match nest.row {
        1 => run::<1>,
        2 => run::<2>,
        3 => run::<3>,
        4 => run::<4>,
        6 => run::<6>,
        8 => run::<8>,
        12 => run::<12>,
        16 => run::<16>,
        _ => return false,
    };
    run(nest, data);
    true
}

fn run<const SIZE: usize>(nest: &Nest, data: &mut [u8]) {
    let along = nest.axis(0);
    for (at, count) in Runs::new(nest, 0) {
        for step in 0..count {
            let (a, b) = (advance(at.dst, step, along.dst), advance(at.src[0], step, along.src[0]));
            let mut held = [0; SIZE];
            copy_array::<SIZE>(&mut held, &data[a..a + SIZE]);
            data.copy_within(b..b + SIZE, a);
            copy_array::<SIZE>(&mut data[b..b + SIZE], &held);
        }
    }
}
