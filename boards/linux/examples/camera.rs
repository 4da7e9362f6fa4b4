//! Prepares a detector's input from each frame of a V4L2 camera, such as /dev/video0. Where there is
//! no camera, give it a file of raw YUYV frames of 640 × 480.

use anyhow::{Context, Result, bail, ensure};
use clops_core::{ColorMatrix, DType, Frame, ModelInput, Operator, PixelFormat, Prepare, Quant};
use linuxvideo::format::{PixFormat, PixelFormat as Fourcc};
use std::fs;
use std::os::fd::AsRawFd;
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

/// V4L2's `v4l2_format`, for its fields that linuxvideo does not show.
#[repr(C)]
struct Format {
    kind: u32,
    union_alignment: [usize; 0],
    pixels: [u32; 50],
}

/// The camera's `colorspace`, `ycbcr_enc` and `quantization`.
#[expect(unsafe_code, reason = "it is a system call")]
fn colorimetry(camera: &fs::File) -> Result<[u32; 3]> {
    const VIDEO_CAPTURE: u32 = 1;
    const VIDIOC_G_FMT: libc::Ioctl = libc::_IOWR::<Format>(b'V' as u32, 4);
    let mut format = Format { kind: VIDEO_CAPTURE, union_alignment: [], pixels: [0; 50] };
    // SAFETY: the request carries the size of what it fills.
    let status = unsafe { libc::ioctl(camera.as_raw_fd(), VIDIOC_G_FMT, &raw mut format) };
    ensure!(status == 0, std::io::Error::last_os_error());
    Ok([6, 9, 10].map(|field| format.pixels[field]))
}

/// The matrix, and whether the range is full. A zero leaves either to the colour space.
fn matrix_and_range([space, encoding, quantization]: [u32; 3]) -> Result<(ColorMatrix, bool)> {
    let matrix = match (encoding, space) {
        // Rec. 709, xvYCC 709, and the spaces Rec. 709 and DCI-P3.
        (2 | 4, _) | (0, 3 | 12) => ColorMatrix::Bt709,
        (6.., _) | (0, 2 | 10) => bail!("the camera's matrix is BT.2020's or SMPTE 240M's"),
        _ => ColorMatrix::Bt601,
    };
    // Of all spaces, only JPEG's has the full range by default.
    Ok((matrix, matches!((quantization, space), (1, _) | (0, 7))))
}

fn from_camera(path: &str) -> Result<()> {
    let wanted = PixFormat::new(WIDTH, HEIGHT, Fourcc::YUYV);
    let camera = linuxvideo::Device::open(path)?.video_capture(wanted)?;
    // The driver answers with the nearest format that it has.
    let format = camera.format();
    ensure!(format.pixel_format() == Fourcc::YUYV, "the camera has no YUYV");
    let frame = Frame::new(PixelFormat::Yuyv, format.width() as usize, format.height() as usize)?;
    let (matrix, is_full_range) = matrix_and_range(colorimetry(&fs::File::open(path)?)?)?;
    let frame = frame.with_matrix(matrix).with_full_range(is_full_range);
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

#[test]
fn colours_are_read_as_v4l2_defines_them() -> Result<()> {
    use ColorMatrix::{Bt601, Bt709};
    assert_eq!(size_of::<Format>(), 200 + size_of::<usize>());
    assert_eq!(matrix_and_range([8, 0, 0])?, (Bt601, false));
    assert_eq!(matrix_and_range([7, 0, 0])?, (Bt601, true));
    assert_eq!(matrix_and_range([3, 0, 0])?, (Bt709, false));
    assert_eq!(matrix_and_range([8, 2, 1])?, (Bt709, true));
    assert!(matrix_and_range([10, 0, 0]).is_err());
    Ok(())
}
