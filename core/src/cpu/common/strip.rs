//! The sizes in which pictures are resized, and what passes between the steps.

/// The most columns of the output that are worked on at once. Firmware keeps its stack small.
pub(crate) const STRIP: usize = match (cfg!(target_os = "none"), usize::BITS) {
    (true, 64) => 32,
    (true, _) => 16,
    _ => 320,
};

/// The most pixels that are picked from a line at once: two for each column.
pub(crate) const TAPS: usize = 2 * STRIP;

/// One channel of the picked pixels.
pub(crate) type Picked = [u8; TAPS];

/// For each column, the 32s in the weights of its two taps, and then the rests. A product of either
/// with a level fits 16 bits.
pub(crate) type Weights = [[[u8; 2]; STRIP]; 2];

/// For each column, the weighted sum of its two taps in one channel, without its lowest four bits.
pub(crate) type Sums = [u16; STRIP];
