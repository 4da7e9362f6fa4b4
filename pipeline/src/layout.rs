//! Gives each tensor of a pass its place. Temporaries that are never needed together share bytes.

use crate::error::{Error, Result};
use crate::graph::{Kind, Node};
use crate::pass::{Pass, Place};
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;
use core::ops::Range;

/// Each tensor starts on a cache line of its own.
const ALIGNMENT: usize = 64;

/// Adds to the buffer of `constants`, and returns the size of that of temporaries.
pub(crate) fn lay_out(
    passes: &mut [Pass],
    nodes: &[Node],
    outputs: &[usize],
    constants: &mut Vec<u8>,
) -> Result<usize> {
    let (mut places, mut last_read) = (alloc::vec![None; nodes.len()], alloc::vec![0; nodes.len()]);
    for (output, &node) in outputs.iter().enumerate() {
        places[node] = Some(Place::Output(output));
    }
    for (number, pass) in passes.iter().enumerate() {
        pass.reads.iter().chain(&pass.count).for_each(|read| last_read[read.stored] = number);
    }
    let mut arena = Arena::default();
    for (number, pass) in passes.iter_mut().enumerate() {
        for slot in pass.writes.iter_mut().chain(&mut pass.reads).chain(&mut pass.count) {
            let Node { kind, info, .. } = &nodes[slot.stored];
            slot.place = match (places[slot.stored].take(), kind) {
                (Some(place), _) => place,
                (_, &Kind::Input(input)) => Place::Input(input),
                (_, Kind::Constant(bytes)) => Place::Constant(append(constants, bytes)?),
                _ => Place::Temporary(arena.take(info.buffer_bytes())?),
            };
            places[slot.stored] = Some(slot.place.clone());
        }
        // A selector writes all of its outputs, even those that nothing reads.
        for done in pass.slots().chain(&pass.count).filter(|slot| last_read[slot.stored] <= number)
        {
            if let Some(Place::Temporary(bytes)) = places[done.stored].take()
                && !bytes.is_empty()
            {
                arena.give_back(bytes);
            }
        }
    }
    Ok(arena.peak)
}

fn append(constants: &mut Vec<u8>, bytes: &[u8]) -> Result<Range<usize>> {
    let start = constants.len().next_multiple_of(ALIGNMENT);
    let more = start - constants.len() + bytes.len();
    constants.try_reserve(more).or(Err(Error::OutOfMemory { bytes: more }))?;
    constants.resize(start, 0);
    constants.extend_from_slice(bytes);
    Ok(start..constants.len())
}

/// Hands out the smallest gap that fits, and otherwise grows.
#[derive(Default)]
struct Arena {
    /// The end of each gap, by its start.
    gaps: BTreeMap<usize, usize>,
    /// The length and the start of each.
    by_length: BTreeSet<(usize, usize)>,
    /// Where the last tensor in use ends.
    top: usize,
    peak: usize,
}

impl Arena {
    fn take(&mut self, bytes: usize) -> Result<Range<usize>> {
        let len = bytes.next_multiple_of(ALIGNMENT);
        if len == 0 {
            return Ok(0..0);
        }
        if let Some(&(room, start)) = self.by_length.range((len, 0)..).next() {
            self.close(start..start + room);
            self.open(start + len..start + room);
            return Ok(start..start + len);
        }
        let start = self.top;
        let end = start.checked_add(len).filter(|&end| end <= isize::MAX as usize);
        self.top = end.ok_or(clops_core::Error::SizeOverflow)?;
        self.peak = self.peak.max(self.top);
        Ok(start..self.top)
    }

    fn give_back(&mut self, Range { mut start, mut end }: Range<usize>) {
        if let Some((&before, _)) =
            self.gaps.range(..start).next_back().filter(|gap| *gap.1 == start)
        {
            self.close(before..start);
            start = before;
        }
        if let Some(&after) = self.gaps.get(&end) {
            self.close(end..after);
            end = after;
        }
        if end == self.top { self.top = start } else { self.open(start..end) }
    }

    fn open(&mut self, gap: Range<usize>) {
        if !gap.is_empty() {
            self.gaps.insert(gap.start, gap.end);
            self.by_length.insert((gap.len(), gap.start));
        }
    }

    fn close(&mut self, gap: Range<usize>) {
        self.gaps.remove(&gap.start);
        self.by_length.remove(&(gap.len(), gap.start));
    }
}
