//! Packed pixels become a model's normalised planes, in one pass of a pipeline.

use crate::HEAP;
use clops_core::{DType, TensorInfo, View, ViewMut};
use clops_pipeline::{Error, Pipeline};

const PIXELS: usize = 20 * 30;
const MEANS: [f32; 3] = [123.7, 116.3, 103.5];
const SPREAD: f32 = 58.4;

pub fn run() -> Result<(), Error> {
    let frame = TensorInfo::new(DType::U8, &[20, 30, 3])?;
    let mut steps = Pipeline::builder();
    let pixels = steps.input(&frame)?;
    let (means, spread) = (steps.constant(&[3], &MEANS)?, steps.constant(&[], &[SPREAD])?);
    let real = steps.cast(pixels, DType::F32)?;
    let centred = steps.sub(real, means)?;
    let scaled = steps.div(centred, spread)?;
    let planes = steps.transpose(scaled, &[2, 0, 1])?;
    let pipeline = steps.finish(&[planes])?;
    let mut ready = pipeline.on_cpu()?;

    let pixels: [u8; 3 * PIXELS] = core::array::from_fn(|byte| (byte * 7) as u8);
    let mut planes = [0f32; 3 * PIXELS];
    ready.run(
        &[View::new(&frame, &pixels)],
        &mut [ViewMut::new(&pipeline.outputs()[0], &mut planes)],
    )?;
    for (at, &found) in planes.iter().enumerate() {
        let (channel, pixel) = (at / PIXELS, at % PIXELS);
        defmt::assert_eq!(
            found,
            (f32::from(pixels[3 * pixel + channel]) - MEANS[channel]) / SPREAD
        );
    }
    defmt::info!(
        "the planes are right; passes: {}, heap: {} bytes",
        pipeline.passes().len(),
        HEAP.used()
    );
    Ok(())
}
