//! Prepares a detector's input from each frame of a V4L2 camera, such as /dev/video0. Where there is
//! no camera, give it a file of raw YUYV frames of 640 × 480.

use anyhow::{Context, Result, ensure};
use clops_core::{DType, Frame, ModelInput, Operator, PixelFormat, Prepare, Quant};
use linuxvideo::format::{PixFormat, PixelFormat as Fourcc};
use std::fs;
use std::os::unix::fs::FileTypeExt;

const WIDTH: u32 = 640;
const HEIGHT: u32 = 480;

/// How many frames are taken from a camera.
const FRAMES: usize = 30;

/// Configures once, and returns what to do with each frame.
fn preparer(frame: &Frame) -> Result<impl FnMut(&[u8]) -> Result<()> + use<>> {
    let model = ModelInput::new(320, 320).quantize(DType::I8, Quant::new(1.0, -128)?);
    let prepare = Prepare::new(frame, &model)?;
    let mut input = vec![0i8; prepare.output().len()];
    Ok(move |bytes: &[u8]| {
        prepare.run(bytes, &mut input)?;
        // An application hands `input` to its NPU here.
        let centre = &input[(160 * 320 + 160) * 3..][..3];
        println!("{}, with {centre:?} at its centre", prepare.output());
        Ok(())
    })
}

fn from_camera(path: &str) -> Result<()> {
    let wanted = PixFormat::new(WIDTH, HEIGHT, Fourcc::YUYV);
    let camera = linuxvideo::Device::open(path)?.video_capture(wanted)?;
    // The driver answers with the nearest format that it has.
    let format = camera.format();
    ensure!(format.pixel_format() == Fourcc::YUYV, "the camera has no YUYV");
    let frame = Frame::new(PixelFormat::Yuyv, format.width() as usize, format.height() as usize)?;
    let mut prepare = preparer(&frame.with_pitch(format.bytes_per_line() as usize)?)?;
    let mut stream = camera.into_stream()?;
    // Each frame is read where the driver put it. One that it marks as damaged is left out.
    (0..FRAMES).try_for_each(|_| {
        stream.dequeue(|buffer| Ok(if buffer.is_error() { Ok(()) } else { prepare(&buffer) }))?
    })
}

fn from_file(path: &str) -> Result<()> {
    let frame = Frame::new(PixelFormat::Yuyv, WIDTH as usize, HEIGHT as usize)?;
    let (bytes, len) = (fs::read(path)?, frame.buffer_bytes());
    ensure!(bytes.len() % len == 0, "{} bytes are no whole number of frames of {len}", bytes.len());
    bytes.chunks(len).try_for_each(preparer(&frame)?)
}

fn main() -> Result<()> {
    let path = std::env::args().nth(1).context("usage: camera DEVICE|FILE")?;
    let is_camera = fs::metadata(&path).context(path.clone())?.file_type().is_char_device();
    if is_camera { from_camera(&path) } else { from_file(&path) }.context(path)
}
