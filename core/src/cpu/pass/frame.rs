//! The places that steps read and write while they work along a line.

use super::program::{Application, Instruction, Place, Program, SLOTS};
use core::mem::take;

/// An argument, from the start of the line.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub bytes: &'a [u8],
    /// How far each element moves it: 0 if every block is the same.
    pub advance: usize,
}

/// Carries out an application on `len` elements. Every slice holds at least as many.
pub(super) type Apply = fn(&Application, [&[u8]; 3], &mut [u8], usize, isize);

pub(super) struct Places<'a, 'room> {
    pub cursors: &'a [Cursor<'a>],
    pub slots: &'a mut [&'room mut [u8]; SLOTS],
    /// The place of the current block in the line.
    pub first: usize,
    /// The most elements in a block.
    pub block: usize,
    pub apply: Apply,
    /// The stride of a table's entries.
    pub entry_step: i64,
}

impl<'a> Cursor<'a> {
    pub const NONE: Self = Self { bytes: &[], advance: 0 };

    #[inline(always)]
    pub fn at(&self, element: usize) -> &'a [u8] {
        &self.bytes[element * self.advance..]
    }
}

impl Places<'_, '_> {
    #[inline(always)]
    pub fn slot(&self, slot: u8) -> &[u8] {
        self.slots[usize::from(slot) % SLOTS]
    }

    #[inline(always)]
    #[allow(dead_code, reason = "only a vector unit stores from registers")]
    pub fn slot_or<'a>(&'a mut self, slot: Option<u8>, output: &'a mut [u8]) -> &'a mut [u8] {
        slot.map_or(output, |slot| self.slots[usize::from(slot) % SLOTS])
    }

    #[inline(always)]
    fn read(&self, place: Place) -> &[u8] {
        match place {
            Place::Argument(argument) => {
                self.cursors.get(usize::from(argument)).unwrap_or(&Cursor::NONE).at(self.first)
            }
            Place::Slot(slot) => self.slot(slot),
            _ => &[],
        }
    }

    /// Fills `output` by a program that uses no registers, and moves on.
    #[inline(always)]
    pub fn fill(&mut self, program: &Program, output: &mut [u8]) {
        for output in output.chunks_mut(self.block * program.size) {
            let len = output.len() >> program.size.trailing_zeros();
            for step in program.steps.iter() {
                if let Instruction::Apply(application) = step {
                    self.apply(application, output, len);
                }
            }
            self.first += len;
        }
    }

    #[inline(never)]
    pub fn apply(&mut self, application: &Application, output: &mut [u8], len: usize) {
        let [a, b, c] = application.from;
        let own = application.to.slot().map(usize::from);
        let mut slot = own.map(|own| take(&mut self.slots[own]));
        let from = [self.read(a), self.read(b), self.read(c)];
        (self.apply)(
            application,
            from,
            slot.as_deref_mut().unwrap_or(output),
            len,
            self.entry_step as isize,
        );
        if let Some((own, slot)) = own.zip(slot) {
            self.slots[own] = slot;
        }
    }
}
