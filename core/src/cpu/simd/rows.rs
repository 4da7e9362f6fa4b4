//! Moves rows of any length, each from up to four sources, in the order of the destination.

use super::Unit;
use super::cell::Strand;
use super::output::{LINE, Output};
use super::runs::{Runs, lead, read_ahead};
use super::vector::copy_short;
use crate::plan::{Nest, advance};

/// `strands` make up the row.
pub(super) fn rows(unit: Unit, nest: &Nest, strands: &[Strand], dst: &mut [u8]) {
    match *strands {
        [a] => run(unit, nest, [a], dst),
        [a, b] => run(unit, nest, [a, b], dst),
        [a, b, c] => run(unit, nest, [a, b, c], dst),
        [a, b, c, d] => run(unit, nest, [a, b, c, d], dst),
        _ => {}
    }
}

#[inline(never)]
fn run<const N: usize>(unit: Unit, nest: &Nest, strands: [Strand; N], dst: &mut [u8]) {
    let along = nest.axis(0);
    let leads = strands.map(|strand| lead(strand.len as isize, along.src[strand.slot]));
    let mut output = Output::new(unit, nest, dst);
    vectorized!(unit, {
        for (at, count) in Runs::new(nest, 0) {
            for step in 0..count {
                let row = advance(at.dst, step, along.dst);
                for (strand, &lead) in strands.iter().zip(&leads) {
                    let from = advance(at.src[strand.slot], step, along.src[strand.slot]);
                    let src = &strand.src[from.wrapping_add_signed(strand.offset)..][..strand.len];
                    write(unit, &mut output, row.wrapping_add_signed(strand.offset), src, lead);
                }
            }
        }
    })
}

#[inline(always)]
fn write(unit: Unit, output: &mut Output, mut to: usize, src: &[u8], lead: isize) {
    if !output.streams() {
        return copy_short(output.room(to, src.len()), src);
    }
    for piece in src.chunks(output.piece()) {
        let room = output.room(to, piece.len());
        let (lines, rest) = piece.as_chunks::<LINE>();
        for (line, to) in lines.iter().zip(room.as_chunks_mut().0) {
            read_ahead(unit, line, 0, lead);
            *to = *line;
        }
        read_ahead(unit, rest, 0, lead);
        copy_short(&mut room[piece.len() - rest.len()..piece.len()], rest);
        to += piece.len();
    }
}
