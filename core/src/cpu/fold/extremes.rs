//! Finds the best element of each segment.

use super::coming::BURST;
use super::keys::{Key, Keyed, Keying, best_key};
use super::reader::{PIECE, STRIP, SegmentReader};
use crate::plan::advance;
use bytemuck::Zeroable;

/// Columns note positions in integers as narrow as their keys, for this many at a time.
const ROUND: usize = 127;

#[repr(C, align(32))]
pub(in crate::cpu) struct Extremes<N: Keyed> {
    keys: [N::Key; STRIP],
    turns: [N::Key; STRIP],
    positions: [u32; STRIP],
    keying: Keying<N>,
    takes_last: bool,
}

impl<N: Keyed> Extremes<N> {
    pub fn new(keying: Keying<N>, takes_last: bool) -> Self {
        let zeros = [Zeroable::zeroed(); _];
        Self { keying, takes_last, keys: zeros, turns: zeros, positions: [0; _] }
    }

    /// Begins a strip of `reader`. Returns the best key and its position, in each of `count` segments from the one at `start`.
    pub fn find(
        &mut self,
        reader: &mut SegmentReader<N>,
        start: usize,
        count: usize,
    ) -> (&[N::Key], &[u32]) {
        reader.begin(start, count);
        if reader.by_columns {
            self.in_columns(reader, start, count);
        } else {
            for segment in 0..count {
                let start = advance(start, segment, reader.plan.beside().src[0]);
                (self.keys[segment], self.positions[segment]) = self.in_one(reader, start);
            }
        }
        (&self.keys[..count], &self.positions[..count])
    }

    /// Finds the best piece, and then searches that alone.
    fn in_one(&self, reader: &mut SegmentReader<N>, start: usize) -> (N::Key, u32) {
        let (keying, takes_last, len) = (self.keying, self.takes_last, reader.plan.len);
        let piece = |first: usize| first..len.min(first.saturating_add(PIECE));
        in_vectors!({
            let (mut best, mut best_piece) = (N::Key::MIN, 0);
            for first in (0..len).step_by(PIECE) {
                reader.after_piece(start, first).fetch(piece(first).len() * size_of::<N>());
                let key = best_key(keying, reader.piece(start, piece(first)));
                if key > best || (takes_last && key == best) {
                    (best, best_piece) = (key, first);
                }
            }
            // The least of the inverted positions is the last.
            let (flip, mut found) = (0u32.wrapping_sub(takes_last.into()), u32::MAX);
            for (position, key) in keying.keys(reader.piece(start, piece(best_piece))).enumerate() {
                found = found.min(if key == best { position as u32 ^ flip } else { u32::MAX });
            }
            // It is gone if a camera is still writing the buffer.
            (best, best_piece as u32 + (found ^ flip).min(piece(best_piece).len() as u32 - 1))
        })
    }

    /// For the last of ties, it starts from the other end.
    fn in_columns(&mut self, reader: &mut SegmentReader<N>, start: usize, count: usize) {
        let (keying, takes_last, len) = (self.keying, self.takes_last, reader.plan.len);
        let (keys, positions) = (&mut self.keys[..count], &mut self.positions[..count]);
        let in_order =
            |turn: u32| if takes_last { (len as u32 - 1).wrapping_sub(turn) } else { turn };
        let lead = SegmentReader::<N>::lead(count);
        let (none, turns) = (N::Key::from(-1), &mut self.turns[..count]);
        in_vectors!({
            keys.fill(N::Key::MIN);
            for first in (0..len).step_by(ROUND) {
                turns.fill(none);
                for turn in 0..ROUND.min(len - first) {
                    let position = in_order((first + turn) as u32) as usize;
                    let mut coming = reader.after_row(start, position, count, lead);
                    let row = reader.row(start, position, count);
                    let (parts, rest) = row.as_chunks::<BURST>();
                    let (turn, width) = (N::Key::from(turn as i8), BURST / size_of::<N>());
                    for (part, at) in parts.iter().zip((0..).step_by(width)) {
                        coming.fetch(BURST);
                        improve(
                            &mut keys[at..][..width],
                            &mut turns[at..][..width],
                            part,
                            keying,
                            turn,
                        );
                    }
                    coming.fetch(rest.len());
                    let done = parts.len() * width;
                    improve(&mut keys[done..], &mut turns[done..], rest, keying, turn);
                }
                let found =
                    |turn: N::Key| in_order(first as u32 + turn.max(0.into()).into() as u32);
                if first == 0 {
                    for (position, &turn) in positions.iter_mut().zip(&*turns) {
                        *position = found(turn);
                    }
                    continue;
                }
                for (position, &turn) in positions.iter_mut().zip(&*turns) {
                    *position = if turn == none { *position } else { found(turn) };
                }
            }
        })
    }
}

#[inline(always)]
fn improve<N: Keyed>(
    bests: &mut [N::Key],
    turns: &mut [N::Key],
    row: &[u8],
    keying: Keying<N>,
    turn: N::Key,
) {
    for ((best, best_turn), key) in bests.iter_mut().zip(turns).zip(keying.keys(row)) {
        // Turns only grow. A maximum keeps the compiler from storing under a mask, which is slow.
        *best_turn = (*best_turn).max(if key > *best { turn } else { N::Key::from(-1) });
        *best = key.max(*best);
    }
}
