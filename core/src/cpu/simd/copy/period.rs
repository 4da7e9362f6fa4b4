//! A stretch of the destination, such as a pixel or a padded row, that a copy repeats many times.
//! Each repeat reads the same bytes, one stride further on in each source.

use crate::cpu::simd::base::firmware::IS_FIRMWARE;
use crate::plan::advance;

/// The most sources of one period.
pub(super) const MOST_SOURCES: usize = if IS_FIRMWARE { 12 } else { 32 };

/// The longest period that may have a fragment for each byte. Four of them fit in one piece of an
/// `Output`.
pub(super) const SHORT_PERIOD: usize = if IS_FIRMWARE { 80 } else { 240 };

#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub bytes: &'a [u8],
    /// From one repeat to the next.
    pub stride: isize,
    /// How far ahead to prefetch.
    pub lead: isize,
    /// Where it starts, if that is the same for every repeat of every run, as for a border's value.
    pub fixed: Option<usize>,
}

/// Neighbouring bytes of a period that are neighbours in a source too.
#[derive(Clone, Copy)]
pub(super) struct Fragment {
    pub source: usize,
    /// From where the repeat starts in that source.
    pub offset: isize,
    pub len: usize,
}

#[derive(Default)]
pub(super) struct Period<'a> {
    pub sources: heapless::Vec<Source<'a>, MOST_SOURCES>,
    /// In the order of the destination.
    pub fragments: heapless::Vec<Fragment, SHORT_PERIOD>,
    pub len: usize,
}

impl<'a> Period<'a> {
    /// Adds bytes at the end. Returns `None` if there is no room for another fragment.
    pub fn push(&mut self, source: usize, offset: isize, len: usize) -> Option<()> {
        self.len += len;
        match self.fragments.last_mut() {
            Some(last) if (last.source, last.offset + last.len as isize) == (source, offset) => {
                last.len += len;
            }
            _ if len > 0 => self.fragments.push(Fragment { source, offset, len }).ok()?,
            _ => {}
        }
        Some(())
    }

    /// The bytes of `fragment` in a repeat, where the first repeat is at `starts` in the sources.
    #[inline(always)]
    pub fn bytes(&self, fragment: &Fragment, starts: &[usize], repeat: usize) -> &'a [u8] {
        let Source { bytes, stride, .. } = self.sources[fragment.source];
        let start = advance(starts[fragment.source], repeat, stride);
        &bytes[start.wrapping_add_signed(fragment.offset)..][..fragment.len]
    }
}
