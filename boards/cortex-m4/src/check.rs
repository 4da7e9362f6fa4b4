//! What the firmware tests and logs. Both boards run this.

use crate::pipeline::{self, HEIGHT, WIDTH};
use clops_core::{DType, Error, Reverse, TensorInfo};

/// Row, column, summed echo and highest class of each pixel that points land on.
const HITS: [(usize, usize, f32, u8); 4] =
    [(0, 0, 1.0, 1), (3, 7, 2.0, 2), (1, 2, 0.75, 9), (2, 5, 4.0, 4)];

/// Runs the pipeline, and panics if a result is wrong.
pub fn results() -> Result<(), Error> {
    let (buffers, skipped) = pipeline::run()?;
    defmt::assert_eq!(skipped, 1);
    for (at, pixel) in buffers.fused.as_chunks::<4>().0.iter().enumerate() {
        let (y, x) = (at / WIDTH, at % WIDTH);
        let hit = HITS.iter().find(|hit| (hit.0, hit.1) == (y, x));
        let (echo, class) = hit.map_or((0.0, 0), |hit| (hit.2, hit.3));
        let red = ((y * WIDTH + WIDTH - 1 - x) * 3) as u8;
        defmt::assert_eq!((*pixel, buffers.echoes[at]), ([red, red + 1, red + 2, class], echo));
    }
    defmt::info!("all {} pixels are right; {} point fell outside", HEIGHT * WIDTH, skipped);
    Ok(())
}

/// Logs a validation error.
#[inline(never)]
pub fn refusal() -> Result<(), Error> {
    let frame = TensorInfo::new(DType::U8, &[HEIGHT, WIDTH, 3])?;
    let refusal = defmt::unwrap!(Reverse::new(&frame, &[3]).err());
    defmt::info!("reversing axis 3 of {} is refused: {}", frame, refusal);
    Ok(())
}
