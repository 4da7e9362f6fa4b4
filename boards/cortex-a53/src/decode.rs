//! A YOLOv8's raw outputs, as an NPU leaves them in blocks of 16 channels, become boxes.

use crate::HEAP;
use clops_core::{DType, Quant, TensorInfo, View};
use clops_pipeline::{Decoder, DecoderOptions, Error, Family, Scores};

/// One level, of a picture with 128 pixels a side.
const SIDE: usize = 16;
const CLASSES: usize = 20;

pub fn run() -> Result<(), Error> {
    let codes =
        |blocks, quant| TensorInfo::new(DType::I8, &[1, blocks, SIDE, SIDE, 16])?.with_quant(quant);
    let outputs = [codes(4, Quant::new(0.5, 0)?)?, codes(2, Quant::new(1.0 / 256.0, -128)?)?];
    let mut options = DecoderOptions::new(CLASSES, Scores::Probabilities).size(128, 128);
    options.most = 10;
    let mut decoder = Decoder::new(Family::YoloV8, &outputs, &options)?.on_cpu()?;

    // Cell 5 of row 3 sees class 17, two cells far to each side.
    let (mut bins, mut scores) =
        ([[[-128i8; 16]; SIDE * SIDE]; 4], [[[-128i8; 16]; SIDE * SIDE]; 2]);
    bins.iter_mut().for_each(|side| side[3 * SIDE + 5][2] = 127);
    scores[1][3 * SIDE + 5][1] = 64;
    let (bins, scores) = (bins.as_flattened().as_flattened(), scores.as_flattened().as_flattened());

    let heap = HEAP.used();
    let found = decoder.run(&[View::new(&outputs[0], bins), View::new(&outputs[1], scores)])?;
    defmt::assert_eq!(found.rows(), [[28.0, 12.0, 60.0, 44.0, 0.75, 17.0]]);
    defmt::info!("the box is right; heap: {} bytes", heap);
    Ok(())
}
