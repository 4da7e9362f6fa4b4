//! Cuts a pass where the inputs of a join meet.
//!
//! One pass runs the stages of all the joined inputs at every position. A CPU does better with a piece
//! for each input, which has only that input's stages and reads it with no predicate.

use super::fused::Fused;
use super::loops::{Boundary, all_of};
use super::table::tabulated;
use super::trace::trace;
use crate::graph::Node;
use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::ops::Range;

const MOST_PIECES: usize = 16;

/// Pieces that took turns more often than this many elements would share the output's cache lines.
const SHORTEST_RUN: usize = 256;

type Ranges = Vec<Range<usize>>;

/// The pieces of the `whole` pass of these members, or none if it is best left so.
pub(super) fn pieces(nodes: &[Node], members: &[usize], whole: &Fused) -> Vec<Fused> {
    let shape = nodes[members[0]].info.shape();
    let mut waiting: VecDeque<_> =
        halves(shape, &all_of(shape), &whole.boundaries).into_iter().flatten().collect();
    let mut done = Vec::new();
    while let Some(part) = waiting.pop_front() {
        let piece = trace(nodes, members, &part, Some(whole)).ok();
        let Some(piece) = piece.filter(|piece| piece.reads.len() == whole.reads.len()) else {
            return Vec::new();
        };
        let has_room = done.len() + waiting.len() + 2 <= MOST_PIECES;
        match halves(shape, &part, &piece.boundaries).filter(|_| has_room) {
            Some(halves) => waiting.extend(halves),
            None => done.push(tabulated(piece)),
        }
    }
    done
}

/// `part` cut at the first boundary that leaves long runs of the output on both sides.
fn halves(shape: &[usize], part: &Ranges, boundaries: &[Boundary]) -> Option<[Ranges; 2]> {
    let run = |part: &Ranges| {
        let first = (0..shape.len()).rev().find(|&axis| part[axis].len() < shape[axis]);
        part[first.unwrap_or(0)..].iter().map(Range::len).product::<usize>()
    };
    let cut = |&(axis, at): &Boundary| {
        let mut halves = [part.clone(), part.clone()];
        (halves[0][axis].end, halves[1][axis].start) = (at, at);
        halves
    };
    let inside =
        boundaries.iter().filter(|(axis, at)| part[*axis].start < *at && *at < part[*axis].end);
    inside.map(cut).find(|halves| halves.iter().all(|half| run(half) >= SHORTEST_RUN))
}
