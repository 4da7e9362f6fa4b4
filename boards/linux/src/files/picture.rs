//! PNG and JPEG, as `[height, width, channels]` and the way up that a viewer shows them.

use anyhow::{Context, Result, anyhow, bail};
use clops_core::{DType, TensorInfo};
use clops_pipeline::host::HostTensor;
use image::codecs::{jpeg::JpegEncoder, png::PngDecoder, png::PngEncoder};
use image::metadata::Orientation;
use image::{
    ColorType, DynamicImage, GrayImage, ImageDecoder, ImageEncoder, ImageFormat, RgbImage,
};
use std::io::{Cursor, Write};
use zune_jpeg::zune_core::{colorspace::ColorSpace, options::DecoderOptions};
use zune_jpeg::{JpegDecoder, errors::DecodeErrors};

const JPEG_QUALITY: u8 = 95;
const MOST_BYTES: u64 = i32::MAX as u64;

fn check_size(bytes: u64) -> Result<()> {
    anyhow::ensure!(
        bytes <= MOST_BYTES,
        "the picture claims {bytes} bytes, above the limit of 2 GiB"
    );
    Ok(())
}

fn upright(mut picture: DynamicImage, orientation: Orientation) -> Result<HostTensor> {
    picture.apply_orientation(orientation);
    let (color, channels) = (picture.color(), picture.color().channel_count());
    let dtype = if color.bytes_per_pixel() == channels { DType::U8 } else { DType::U16 };
    let shape = [picture.height() as usize, picture.width() as usize, channels.into()];
    Ok(HostTensor { info: TensorInfo::new(dtype, &shape)?, bytes: picture.into_bytes() })
}

pub fn read_png(file: Cursor<Vec<u8>>) -> Result<HostTensor> {
    const DAMAGED: &str = "the PNG is truncated or damaged";
    let mut decoder = PngDecoder::new(file).context(DAMAGED)?;
    check_size(decoder.total_bytes())?;
    let orientation = decoder.orientation().context(DAMAGED)?;
    upright(DynamicImage::from_decoder(decoder).context(DAMAGED)?, orientation)
}

fn refusal(error: DecodeErrors) -> anyhow::Error {
    let cause = error.to_string();
    // The decoder has one variant for unknown coding methods, and only words for the other causes.
    let says = |words| cause.to_lowercase().contains(words);
    let is_unknown = matches!(error, DecodeErrors::Unsupported(_));
    let verdict = if says("could not allocate") {
        "too large for the memory that is left"
    } else if is_unknown || says("cannot decode") || says("unsupported") {
        "of an unsupported form"
    } else {
        "truncated or damaged"
    };
    anyhow!("the JPEG is {verdict}: {}", cause.trim())
}

/// The `image` crate's own use of this decoder fills a truncated picture with grey.
pub fn read_jpeg(file: Cursor<Vec<u8>>) -> Result<HostTensor> {
    // Lenient with the headers, between which some cameras put padding, and strict with the pixels.
    let options = DecoderOptions::default().set_max_width(1 << 16).set_max_height(1 << 16);
    let mut decoder = JpegDecoder::new_with_options(file, options.set_strict_mode(false));
    decoder.decode_headers().map_err(refusal)?;
    let is_grey = decoder.input_colorspace() == Some(ColorSpace::Luma);
    decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(if is_grey {
        ColorSpace::Luma
    } else {
        ColorSpace::RGB
    }));
    check_size(decoder.output_buffer_size().map_or(u64::MAX, |bytes| bytes as u64))?;
    let pixels = decoder.decode().map_err(refusal)?;
    let picture = decoder.dimensions().and_then(|(width, height)| match is_grey {
        true => GrayImage::from_raw(width as u32, height as u32, pixels).map(DynamicImage::from),
        false => RgbImage::from_raw(width as u32, height as u32, pixels).map(DynamicImage::from),
    });
    let orientation = decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif));
    upright(
        picture.context("the JPEG has too few pixels")?,
        orientation.unwrap_or(Orientation::NoTransforms),
    )
}

pub fn write(file: impl Write, tensor: &HostTensor, format: ImageFormat) -> Result<()> {
    use ColorType::*;
    let info = &tensor.info;
    let (height, width, channels) = match *info.shape() {
        [height, width] => (height, width, 1),
        [height, width, channels] => (height, width, channels),
        _ => (0, 0, 0),
    };
    let color = match (info.dtype(), channels, format) {
        _ if info.is_empty() => bail!("{info} is empty, and a picture cannot be; write .npy"),
        (DType::U8 | DType::QU8, 1 | 3, _) | (DType::U8 | DType::QU8, 2 | 4, ImageFormat::Png) => {
            [L8, La8, Rgb8, Rgba8]
        }
        (DType::U16, 1..=4, ImageFormat::Png) => [L16, La16, Rgb16, Rgba16],
        (.., ImageFormat::Png) => {
            bail!("a PNG holds u8 or u16 [height, width, 1 to 4], not {info}; write .npy")
        }
        _ => bail!("a JPEG holds u8 [height, width, 1 or 3], not {info}; write .png or .npy"),
    }[channels - 1];
    let (width, height) = (width.try_into()?, height.try_into()?);
    Ok(match format {
        ImageFormat::Png => {
            PngEncoder::new(file).write_image(&tensor.bytes, width, height, color.into())
        }
        _ => JpegEncoder::new_with_quality(file, JPEG_QUALITY).write_image(
            &tensor.bytes,
            width,
            height,
            color.into(),
        ),
    }?)
}
