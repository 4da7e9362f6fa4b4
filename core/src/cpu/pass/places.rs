//! The places that steps read and write while they work along a line.

use super::ahead::Ahead;
use super::program::{Place, Program, SLOTS, Step};
use crate::cpu::common::tiles::CHUNK;
use core::mem::take;

/// An argument, from the start of the line.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub bytes: &'a [u8],
    /// How far each element moves it: 0 if every block is the same.
    pub advance: usize,
}

/// Carries out a step on so many elements, which are whole chunks. Every slice holds at least as many,
/// but a function repeats an operand that has fewer.
pub(in crate::cpu) type Apply<'a> = &'a dyn Fn(&Step, [&[u8]; 3], &mut [u8], usize);

pub(super) struct Places<'a, 'room> {
    pub cursors: &'a [Cursor<'a>],
    pub slots: &'a mut [&'room mut [u8]; SLOTS],
    /// The most elements in a block.
    pub block: usize,
    pub apply: Apply<'a>,
    pub ahead: &'a mut Ahead,
}

impl Places<'_, '_> {
    /// Fills `output`, which is whole chunks or less than one.
    pub fn fill(&mut self, program: &Program, output: &mut [u8]) {
        if output.len() < CHUNK * program.size {
            let tail = &mut [0; CHUNK * size_of::<u64>()][..CHUNK * program.size];
            self.fill(program, tail);
            return output.copy_from_slice(&tail[..output.len()]);
        }
        for (output, number) in output.chunks_mut(self.block * program.size).zip(0..) {
            let len = output.len() >> program.size.trailing_zeros();
            for step in program.steps.iter() {
                self.ahead.fetch_a_share();
                let mut slot = step.to.slot().map(|own| (own, take(&mut self.slots[own])));
                let from = step.from.map(|place| self.read(place, number * self.block));
                (self.apply)(step, from, slot.as_mut().map_or(output, |slot| slot.1), len);
                if let Some((own, slot)) = slot {
                    self.slots[own] = slot;
                }
            }
        }
    }

    /// The block that starts at element `first` of the line.
    #[inline(always)]
    fn read(&self, place: Place, first: usize) -> &[u8] {
        match place {
            Place::Argument(argument) => {
                let Cursor { bytes, advance } = self.cursors[usize::from(argument)];
                &bytes[first * advance..]
            }
            Place::Slot(slot) => self.slots[usize::from(slot)],
            _ => &[],
        }
    }
}
