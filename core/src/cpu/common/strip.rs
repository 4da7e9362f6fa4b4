//! The sizes in which pictures are resized.

/// The most columns of the output that are worked on at once. Firmware keeps its stack small.
pub(crate) const STRIP: usize = if cfg!(target_os = "none") || cfg!(test) { 16 } else { 320 };

/// The most pixels that are picked from a line at once: two for each column.
pub(crate) const TAPS: usize = 2 * STRIP;

/// A loop over a strip goes on to a multiple of this, so that vectors can do all of it.
pub(crate) const LANES: usize = if STRIP < 32 { STRIP } else { 32 };

/// One channel of the picked pixels, with room for a vector that starts at the last.
pub(crate) type Picked = [u8; TAPS + 16];
