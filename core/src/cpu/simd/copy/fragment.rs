use crate::cpu::common::walk::Offsets;

/// What one source gives to each row of a copy. Its number is its slot in the nest.
#[derive(Clone, Copy)]
pub(super) struct Fragment<'a> {
    pub src: &'a [u8],
    /// Where it lies in the row.
    pub offset: usize,
    pub len: usize,
}

impl Fragment<'_> {
    /// Where it starts in its source, in the row at `at`.
    #[inline(always)]
    pub fn start(&self, slot: usize, at: &Offsets) -> usize {
        at.src[slot].wrapping_add(self.offset)
    }
}
