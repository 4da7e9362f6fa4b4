//! The options of `clops prepare`.

use crate::files::output_path;
use crate::usage::{List, named, one_of};
use clap::Args;
use clops_core::*;
use clops_pipeline::catalogue::{Misspelled, parse};
use std::path::PathBuf;

const TYPES: &[DType] = &[DType::U8, DType::I8, DType::F16, DType::F32];

#[derive(Args)]
#[group(skip)]
pub struct Options {
    /// A PNG, a JPEG or a .npy of u8 pixels, or with --format a file of raw bytes
    #[arg(value_name = "IN")]
    pub input: PathBuf,
    /// The file to write: .npy, .png or .jpg
    #[arg(short, long, value_name = "OUT", value_parser = output_path())]
    pub output: PathBuf,
    /// The output's width and height
    #[arg(long, value_name = "WxH", value_parser = parse::<[usize; 2]>)]
    pub size: [usize; 2],
    /// How the raw bytes store pixels
    #[arg(long, requires = "frame", value_parser = named::<PixelFormat>())]
    pub format: Option<PixelFormat>,
    /// The raw frame's width and height
    #[arg(long, requires = "format", value_name = "WxH", value_parser = parse::<[usize; 2]>)]
    pub frame: Option<[usize; 2]>,
    /// The distance between the raw frame's rows; the chroma has its share of that, unless each plane has its own
    #[arg(long, requires = "format", value_name = "BYTES[,...]", value_delimiter = ',')]
    pub pitch: Vec<usize>,
    /// The rows that the raw frame is stored in, as a decoder keeps 1080p in 1088
    #[arg(long, requires = "format", value_name = "N")]
    pub rows: Option<usize>,
    /// Where each plane of the raw frame starts
    #[arg(long, requires = "format", value_name = "BYTES,...", value_delimiter = ',')]
    pub offsets: Vec<usize>,
    /// The standard of YUV, in the frame and in the output
    #[arg(long, default_value = "bt601", value_parser = named::<ColorMatrix>())]
    pub matrix: ColorMatrix,
    /// Y, U and V span 0 to 255, as in JPEG
    #[arg(long)]
    pub full_range: bool,
    /// The output's channels
    #[arg(long, default_value = "rgb", value_parser = named::<Channels>())]
    pub channels: Channels,
    /// Use only this part of the frame
    #[arg(long, value_name = "X,Y,W,H", value_parser = parse::<Rect>)]
    pub crop: Option<Rect>,
    /// Make a picture of each box: int32 or float32 [n, 4], of x1, y1, x2, y2
    #[arg(long, value_name = "FILE", conflicts_with_all = ["crop", "transforms", "map"])]
    pub boxes: Option<PathBuf>,
    /// Make a picture by each matrix from an output's pixel to the frame: float32 [n, 2, 3] or [n, 3, 3], or one
    #[arg(long, value_name = "FILE", conflicts_with_all = ["crop", "map", "rotate", "mirror", "fit"])]
    pub transforms: Option<PathBuf>,
    /// Read each pixel at the x and y that this lists: float32 [height, width, 2]
    #[arg(long, value_name = "FILE", conflicts_with_all = ["crop", "rotate", "mirror", "fit"])]
    pub map: Option<PathBuf>,
    /// What those two read outside the frame
    #[arg(long, default_value = "fill", value_parser = named::<Border>())]
    pub border: Border,
    /// Start from this larger frame of nv12 or i420, a .npy of [height * 3 / 2, width]
    #[arg(long, value_name = "FILE", requires = "at")]
    pub into: Option<PathBuf>,
    /// Where the picture goes in that
    #[arg(long, value_name = "X,Y", requires = "into", value_parser = parse::<[usize; 2]>)]
    pub at: Option<[usize; 2]>,
    /// Turn the crop clockwise by this many degrees
    #[arg(long, default_value = "0", value_parser = named::<Rotation>())]
    pub rotate: Rotation,
    /// Then mirror it left to right
    #[arg(long)]
    pub mirror: bool,
    /// letterbox, corner, stretch, cover, or cover:SHORT to resize the short side to SHORT and keep the centre
    #[arg(long, default_value = "letterbox", value_parser = fit)]
    pub fit: Fit,
    /// The level of the margins, before normalising
    #[arg(long, default_value_t = 114, value_name = "V")]
    pub fill: u8,
    /// bilinear and area are OpenCV's, and those that end in -aa are Pillow's
    #[arg(long, default_value = "bilinear", value_parser = named::<Filter>())]
    pub filter: Filter,
    /// Subtracted from each level of 0 to 255, in the order of the output's channels
    #[arg(long, default_value = "0", value_name = "M[,M,M]", value_parser = parse::<List<f32>>, allow_hyphen_values = true)]
    pub mean: List<f32>,
    /// What the difference is divided by
    #[arg(long, default_value = "1", value_name = "S[,S,S]", value_parser = parse::<List<f32>>, allow_hyphen_values = true)]
    pub std: List<f32>,
    /// The output's type
    #[arg(long, default_value = "u8", value_name = "TYPE", value_parser = one_of(TYPES, DType::name))]
    pub to: DType,
    /// Quantise to u8 or i8 with this scale and zero point
    #[arg(long, value_name = "SCALE:ZERO", value_parser = parse::<Quant>)]
    pub quant: Option<Quant>,
    /// The order of the output's axes
    #[arg(long, default_value = "hwc", value_parser = named::<PictureLayout>())]
    pub layout: PictureLayout,
}

fn fit(text: &str) -> Result<Fit, Misspelled> {
    text.strip_prefix("cover:")
        .map_or_else(|| parse(text), |short| parse(short).map(Fit::ShortSide))
}
