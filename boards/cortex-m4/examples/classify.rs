//! Goes from a 160 × 120 RGB565 frame to the top class.
//!
//! A stand-in takes the place of the model: it scores each of red, green and blue by its mean.
//! Built with `NO_PIPELINE` in the environment, it leaves clops out, which shows the flash that it adds.
#![no_std]
#![no_main]

#[path = "../src/board.rs"]
mod board;

use clops_core::{
    ArgReduce, DType, Error, Fit, Frame, ModelInput, PixelFormat, Prepare, Quant, TensorInfo,
};
use static_cell::ConstStaticCell;

const WIDTH: usize = 160;
const HEIGHT: usize = 120;
const SIDE: usize = 96;
const CLASSES: [&str; 3] = ["red", "green", "blue"];

static FRAME: ConstStaticCell<[[u8; 2]; WIDTH * HEIGHT]> = ConstStaticCell::new([[0; 2]; _]);
static INPUT: ConstStaticCell<[[i8; 3]; SIDE * SIDE]> = ConstStaticCell::new([[0; 3]; _]);

// None of these is inlined, so that each one's descriptors leave the stack before the next step.
#[inline(never)]
fn configure() -> Result<Prepare, Error> {
    let model =
        ModelInput::new(SIDE, SIDE).fit(Fit::Cover).quantize(DType::I8, Quant::new(1.0, -128)?);
    Prepare::new(&Frame::new(PixelFormat::Rgb565, WIDTH, HEIGHT)?, &model)
}

#[inline(never)]
fn prepare(frame: &[u8], input: &mut [i8]) -> Result<(), Error> {
    configure().as_ref().map_err(|error| *error)?.run(frame, input)
}

#[inline(never)]
fn top_class(scores: &[i8]) -> Result<u8, Error> {
    let mut class = [0];
    let argmax = ArgReduce::max(&TensorInfo::new(DType::I8, &[scores.len()])?, &[0], DType::U8)?;
    argmax.run(scores, &mut class).map(|()| class[0])
}

fn stand_in_for_the_model(input: &[[i8; 3]]) -> [i8; 3] {
    let sum = |channel: usize| input.iter().map(|pixel| i32::from(pixel[channel])).sum::<i32>();
    [0, 1, 2].map(|channel| (sum(channel) / input.len() as i32) as i8)
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let (frame, input) = (FRAME.take(), INPUT.take());
    // A camera would fill the frame: here its left third is red, and the rest green.
    for (at, pixel) in frame.iter_mut().enumerate() {
        *pixel = if at % WIDTH < WIDTH / 3 { 0xf800u16 } else { 0x07e0 }.to_le_bytes();
    }
    let is_linked = option_env!("NO_PIPELINE").is_none();
    defmt::assert!(!is_linked || prepare(frame.as_flattened(), input.as_flattened_mut()).is_ok());
    let scores = stand_in_for_the_model(core::hint::black_box(input));
    let Ok(class) = (if is_linked { top_class(&scores) } else { Ok(scores[0] as u8) }) else {
        defmt::panic!("the scores were refused")
    };
    let name = CLASSES[usize::from(class)];
    defmt::info!("the top class is {}; peak stack: {} bytes", name, board::peak_stack());
    semihosting::process::exit(0)
}
