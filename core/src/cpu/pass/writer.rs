//! Runs a program along a line, and writes the results.

use super::frame::Places;
use super::program::Program;
use crate::cpu::common::tiles::CHUNK;
use crate::plan::Space;

/// A chunk of the widest type, for the tail of a line.
pub(super) type Tail = [u64; CHUNK];

pub(super) trait Writer {
    /// Hears of each tile before its lines.
    fn start(&mut self, _tile: &Space, _next: Option<&Space>) {}

    /// Writes `len` elements from element `at`: whole chunks, or less than one.
    fn write(&mut self, program: &Program, frame: &mut Places, at: usize, len: usize);
}

/// The writer that needs no vector unit.
impl Writer for &mut [u8] {
    fn write(&mut self, program: &Program, frame: &mut Places, at: usize, len: usize) {
        let size = program.size;
        let dst = &mut self[at * size..][..len * size];
        if len >= CHUNK {
            return frame.fill(program, dst);
        }
        let mut tail: Tail = [0; CHUNK];
        let tail = &mut bytemuck::cast_slice_mut(&mut tail)[..CHUNK * size];
        frame.fill(program, tail);
        dst.copy_from_slice(&tail[..dst.len()]);
    }
}
