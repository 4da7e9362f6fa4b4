//! Prefetches from within a loop, a few lines at a time. Many at once would stall the core.

/// The most bytes to fetch at a time.
pub(super) const BURST: usize = 256;

/// A place in memory that will be wanted soon. It may lie outside the buffer.
#[derive(Clone, Copy)]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
pub(in crate::cpu) struct Coming<'a> {
    pub buffer: &'a [u8],
    pub at: usize,
}

impl Coming<'_> {
    /// Starts to fetch `len` bytes, and moves past them. Arm cores are left to their own prefetchers.
    #[inline(always)]
    pub fn fetch(&mut self, len: usize) {
        #[cfg(target_arch = "x86_64")]
        crate::cpu::simd::prefetch_stretch(self.buffer, self.at, len);
        self.at = self.at.wrapping_add(len);
    }
}
