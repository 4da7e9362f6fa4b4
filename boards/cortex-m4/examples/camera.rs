//! Turns a 160 × 120 RGB565 frame into the 96 × 96 i8 input of a small classifier.
//!
//! Built with `NO_PIPELINE` in the environment, it leaves clops out, which shows the flash that it adds.
#![no_std]
#![no_main]

#[path = "../src/board.rs"]
mod board;

use clops_core::{DType, Error, Fit, Frame, ModelInput, PixelFormat, Prepare, Quant};
use static_cell::ConstStaticCell;

const WIDTH: usize = 160;
const HEIGHT: usize = 120;
const SIDE: usize = 96;

static FRAME: ConstStaticCell<[[u8; 2]; WIDTH * HEIGHT]> = ConstStaticCell::new([[0; 2]; _]);
static INPUT: ConstStaticCell<[[i8; 3]; SIDE * SIDE]> = ConstStaticCell::new([[0; 3]; _]);

// Not inlined, so that the descriptors leave the stack before the run.
#[inline(never)]
fn configure() -> Result<Prepare, Error> {
    let model =
        ModelInput::new(SIDE, SIDE).fit(Fit::Cover).quantize(DType::I8, Quant::new(1.0, -128)?);
    Prepare::new(&Frame::new(PixelFormat::Rgb565, WIDTH, HEIGHT)?, &model)
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let (frame, input) = (FRAME.take(), INPUT.take());
    // A camera would fill the frame: here its left half is red, and its right half blue.
    for (at, pixel) in frame.iter_mut().enumerate() {
        *pixel = if at % WIDTH < WIDTH / 2 { 0xf800u16 } else { 0x001f }.to_le_bytes();
    }
    if option_env!("NO_PIPELINE").is_none() {
        let Ok(prepare) = &configure() else { defmt::panic!("the frame was refused") };
        defmt::assert!(prepare.run(frame.as_flattened(), input.as_flattened_mut()).is_ok());
    }
    for (at, &pixel) in core::hint::black_box(input).iter().enumerate() {
        let expected = if at % SIDE < SIDE / 2 { [120, -128, -128] } else { [-128, -128, 120] };
        defmt::assert!(pixel == expected);
    }
    defmt::info!("the input is right; peak stack: {} bytes", board::peak_stack());
    semihosting::process::exit(0)
}
