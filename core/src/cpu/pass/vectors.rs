//! The writer for a vector unit. It fetches ahead, and streams a large output past the caches.

use super::arguments::Subpass;
use super::frame::Places;
use super::program::{Program, STAGES_IN_REGISTERS, STEPS_PER_STAGE};
use super::registers::{Threaded, follow};
use super::writer::{Tail, Writer};
use crate::cpu::common::tiles::CHUNK;
use crate::cpu::simd::{Ahead, Isa, Output, Singles};
use crate::plan::Space;
use fearless_simd::Simd;

/// The most elements between two turns at fetching.
const LONGEST_PIECE: usize = 8 * CHUNK;

pub(super) struct Vectors<'a, 'dst> {
    isa: Isa,
    part: &'a Subpass<'a>,
    output: &'a mut Output<'dst>,
    ahead: Ahead<'a>,
    /// How far the next tile lies from this one in the output.
    moved: usize,
    tail: Tail,
}

impl<'a, 'dst> Vectors<'a, 'dst> {
    pub fn new(isa: Isa, part: &'a Subpass<'a>, output: &'a mut Output<'dst>) -> Self {
        Self { isa, part, output, ahead: Ahead::new(isa), moved: 0, tail: [0; CHUNK] }
    }

    fn piece(&self, size: usize) -> usize {
        (self.output.piece() >> size.trailing_zeros()).min(LONGEST_PIECE) / CHUNK * CHUNK
    }

    /// Lets `fill` make each piece, in whole chunks.
    #[inline(always)]
    fn by_pieces(&mut self, size: usize, at: usize, len: usize, mut fill: impl FnMut(&mut [u8])) {
        let (piece, is_tail) = (self.piece(size) * size, len < CHUNK);
        let (Self { isa, output, ahead, tail, .. }, mut at, end) =
            (self, at * size, (at + len) * size);
        isa.vectorize(
            #[inline(always)]
            move || {
                let tail = &mut bytemuck::cast_slice_mut(tail)[..CHUNK * size];
                while at < end {
                    let bytes = piece.min(end - at);
                    let room = &mut output.room(at, bytes)[..bytes];
                    fill(if is_tail { tail } else { room });
                    if is_tail {
                        return room.copy_from_slice(&tail[..bytes]);
                    }
                    ahead.fetch();
                    at += bytes;
                }
            },
        );
    }
}

impl Writer for Vectors<'_, '_> {
    fn start(&mut self, tile: &Space, next: Option<&Space>) {
        let piece = self.piece(self.part.plan.recipe.output.size());
        self.moved = next.map_or(0, |next| next.start[0].wrapping_sub(tile.start[0]) as usize);
        self.ahead.clear();
        let Some(next) = next else { return };
        for (input, (induction, size)) in self.part.input_inductions().enumerate() {
            if next.start[induction] != tile.start[induction] && self.part.may_read(input, next) {
                let memory = self.part.inputs.view(input).bytes;
                self.ahead.add(memory, next, induction, size, tile.len().div_ceil(piece));
            }
        }
    }

    fn write(&mut self, program: &Program, frame: &mut Places, at: usize, len: usize) {
        let (isa, size, later) = (self.isa, program.size, at.wrapping_add(self.moved));
        self.output
            .prefetch_shared([later, later.wrapping_add(len)].map(|end| end.wrapping_mul(size)));
        if !program.uses_registers {
            return self.by_pieces(
                size,
                at,
                len,
                #[inline(always)]
                |room| frame.fill(program, room),
            );
        }
        let mut bounds = heapless::Vec::<_, { STAGES_IN_REGISTERS * STEPS_PER_STAGE }>::new();
        bounds.extend(program.steps.iter().map(|step| Threaded::new(step, frame.cursors)));
        let bounds = &bounds[..];
        self.by_pieces(
            size,
            at,
            len,
            #[inline(always)]
            move |mut room| {
                let mut values = Singles::zero(isa);
                while let Some(output) = room.split_off_mut(..CHUNK * size) {
                    for bound in bounds {
                        values = follow(isa, bound, values, frame, output);
                    }
                    frame.first += CHUNK;
                }
            },
        );
    }
}
