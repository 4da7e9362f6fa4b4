//! Finds a frame and its planes in what Python calls a picture.

use crate::errors::{Result, value_error};
use crate::settings::Object;
use crate::source::{Source, Viewing};
use clops_core::PixelFormat::*;
use clops_core::{ColorMatrix, Frame, PixelFormat, Rotation, TensorInfo};
use clops_pipeline::catalogue::next;

/// What the caller says of a picture. Its shape tells the rest.
pub struct Picture {
    format: PixelFormat,
    /// How many arguments are its planes, or nothing if one has them all.
    pub planes: Option<usize>,
    /// With this, one argument is raw bytes. Without, it is shaped as in OpenCV.
    size: Option<[usize; 2]>,
    pitches: Vec<usize>,
    rows: Option<usize>,
    offsets: Vec<usize>,
    matrix: ColorMatrix,
    is_full_range: bool,
    rotation: Rotation,
    is_mirrored: bool,
}

impl Picture {
    pub fn read<'py>(all: &mut impl Iterator<Item = Object<'py>>) -> Result<Self> {
        Ok(Self {
            format: next(all)?,
            planes: next(all)?,
            size: next(all)?,
            pitches: next(all)?,
            rows: next(all)?,
            offsets: next(all)?,
            matrix: next(all)?,
            is_full_range: next(all)?,
            rotation: next(all)?,
            is_mirrored: next(all)?,
        })
    }

    fn frame(&self, [width, height]: [usize; 2], batch: Option<usize>) -> Result<Frame> {
        let mut frame = Frame::new(self.format, width, height)?;
        if self.planes.is_none() && self.size.is_some() {
            frame = frame.with_layout(&self.pitches, self.rows, &self.offsets)?;
        }
        if let Some(count) = batch {
            frame = frame.with_batch(count)?;
        }
        let frame = frame.with_matrix(self.matrix).with_full_range(self.is_full_range);
        Ok(frame.with_rotation(self.rotation).with_mirror(self.is_mirrored))
    }

    /// The frame that `arguments` start with, and the sources of its planes. It has none if they are arguments as they are.
    pub fn find(&self, arguments: &[TensorInfo]) -> Result<(Frame, Vec<Source>)> {
        let Some(shape) = arguments.first().filter(|_| self.planes != Some(0)) else {
            return value_error("a picture has at least one plane");
        };
        match (self.planes, self.size) {
            (Some(count), _) => self.in_planes(&arguments[..count.min(arguments.len())]),
            (_, Some(size)) => self.in_bytes(shape.shape(), size),
            _ if self.format.planes() > 1 => self.in_rows(shape.shape()),
            _ => self.in_pixels(shape.shape()),
        }
    }

    /// The pixels and the bytes in a column of the first plane.
    fn block(&self) -> (usize, usize) {
        let [_, columns, bytes] = self.format.plane_shape(0, [4, 1]);
        (4 / columns, bytes)
    }

    /// The frame whose first plane has this shape.
    fn around(&self, first: &[usize]) -> Result<Frame> {
        let (format, (pixels, bytes)) = (self.format, self.block());
        let (batch, height, columns) = match *first {
            [height, columns, depth] if depth == bytes => (None, height, columns),
            [count, height, columns, depth] if depth == bytes => (Some(count), height, columns),
            _ => {
                return value_error(format!(
                    "a picture of {format} is [height, width, {}] or a batch of them, not {first:?}; is format= right?",
                    bytes / pixels
                ));
            }
        };
        let width = columns.saturating_mul(pixels);
        self.frame(self.size.unwrap_or([width, height]), batch)
    }

    fn in_planes(&self, planes: &[TensorInfo]) -> Result<(Frame, Vec<Source>)> {
        // The bytes of a row may lie on one axis.
        let deep = |number: usize, plane: &TensorInfo| match (
            plane.shape(),
            self.format.plane_shape(number, [1; 2])[2],
        ) {
            (&[rows, len], bytes) if len % bytes == 0 => vec![rows, len / bytes, bytes],
            (shape, _) => shape.to_vec(),
        };
        let (frame, found) = (self.around(&deep(0, &planes[0]))?, planes.len());
        if found != frame.planes().len() {
            let (name, expected) = (self.format.name(), frame.planes().len());
            return value_error(format!("{name} has {expected} planes, not {found}"));
        }
        for (number, (plane, expected)) in planes.iter().zip(frame.planes()).enumerate() {
            let (format, first, expected) = (self.format, planes[0].shape(), expected.shape());
            if deep(number, plane) != expected {
                let beside = if number > 0 { format!(" beside {first:?}") } else { String::new() };
                return value_error(format!(
                    "plane {number} of {format}{beside} is {expected:?}; found {:?}",
                    plane.shape()
                ));
            }
        }
        let sources = planes.iter().enumerate().map(|(argument, plane)| match plane.rank() {
            2 => Source {
                argument,
                ..source(plane.shape(), false, vec![Viewing::Reshape(deep(argument, plane))])
            },
            _ => Source::whole(argument),
        });
        Ok((frame, sources.collect()))
    }

    fn in_pixels(&self, shape: &[usize]) -> Result<(Frame, Vec<Source>)> {
        let plane = match (self.format, shape) {
            (Grey, &[height, width]) => vec![height, width, 1],
            (Yuyv | Uyvy, &[ref outer @ .., width, 2]) if !outer.is_empty() => {
                if width % 2 == 1 {
                    return value_error(format!(
                        "{} of an odd width needs raw bytes and frame=; found {shape:?}",
                        self.format.name()
                    ));
                }
                [outer, &[width / 2, 4]].concat()
            }
            _ => return Ok((self.around(shape)?, Vec::new())),
        };
        Ok((
            self.around(&plane)?,
            vec![source(shape, plane.len() == 4, vec![Viewing::Reshape(plane)])],
        ))
    }

    /// The rows of Y are followed by those of the chroma.
    fn in_rows(&self, shape: &[usize]) -> Result<(Frame, Vec<Source>)> {
        let (format, (pixels, bytes)) = (self.format, self.block());
        let bytes_of = |plane, size| format.plane_shape(plane, size).iter().product::<usize>();
        // The rows that two of the picture's take.
        let pair = (0..format.planes()).map(|it| bytes_of(it, [4, 2])).sum::<usize>()
            / bytes_of(0, [4, 1]);
        let size = |rows: usize, len: usize| {
            let size = [len / bytes * pixels, rows.checked_mul(2)? / pair];
            let all =
                (0..format.planes()).map(|it| bytes_of(it, size.map(|side| side.min(1 << 15))));
            (len.is_multiple_of(bytes) && Some(all.sum()) == rows.checked_mul(len)
                || size.iter().any(|&it| it >= 1 << 15))
            .then_some(size)
        };
        let found = match *shape {
            [ref batch @ .., rows, len] if batch.len() < 2 => {
                size(rows, len).map(|size| (batch, rows, size))
            }
            _ => None,
        };
        let Some((batch, rows, size @ [_, height])) = found else {
            let rows = if pair % 2 == 1 { format!("{pair} / 2") } else { (pair / 2).to_string() };
            let len = match (bytes, pixels) {
                (1, _) => String::new(),
                (_, 1) => format!(" * {bytes}"),
                _ => format!(" * {bytes} / {pixels}"),
            };
            return value_error(format!(
                "{format} is u8 [height * {rows}, width{len}] with even sides, or needs frame=; found {shape:?}"
            ));
        };
        let (frame, axis) = (self.frame(size, batch.first().copied())?, batch.len());
        let sources = frame.planes().iter().enumerate().map(|(number, plane)| {
            let (start, len) = if number == 0 { (0, height) } else { (height, rows - height) };
            let mut steps = Vec::with_capacity(4);
            steps.push(Viewing::Narrow { axis, start, len });
            if format.planes() == 3 && number > 0 {
                // U may end in the middle of a row.
                let [len, columns, _] = format.plane_shape(number, size);
                steps.push(Viewing::Reshape([batch, &[2 * len, columns]].concat()));
                steps.push(Viewing::Narrow { axis, start: (number - 1) * len, len });
            }
            steps.push(Viewing::Reshape(plane.shape().to_vec()));
            source(shape, axis == 1, steps)
        });
        let sources = sources.collect();
        Ok((frame, sources))
    }

    fn in_bytes(&self, shape: &[usize], size: [usize; 2]) -> Result<(Frame, Vec<Source>)> {
        let (frame, &[found]) = (self.frame(size, None)?, shape) else {
            return value_error(format!("frame= is for a row of raw bytes, not for {shape:?}"));
        };
        let end = |it: &TensorInfo| it.offset() + it.shape()[0] * it.strides()[0].unsigned_abs();
        let needed = frame.planes().iter().map(end).max().unwrap_or(0);
        frame.check_buffer(found)?;
        if found < needed {
            return value_error(format!(
                "such a frame has {needed} bytes, but there are {found}; check its size and pitch"
            ));
        }
        let sources = frame.planes().iter().map(|plane| {
            let (rows, pitch) = (plane.shape()[0], plane.strides()[0].unsigned_abs());
            let (mut steps, row) = (Vec::with_capacity(4), plane.len() / rows);
            steps.push(Viewing::Narrow { axis: 0, start: plane.offset(), len: rows * pitch });
            if pitch > row {
                steps.push(Viewing::Reshape(vec![rows, pitch]));
                steps.push(Viewing::Narrow { axis: 1, start: 0, len: row });
            }
            steps.push(Viewing::Reshape(plane.shape().to_vec()));
            source(shape, false, steps)
        });
        let sources = sources.collect();
        Ok((frame, sources))
    }
}

fn source(shape: &[usize], is_batch: bool, steps: Vec<Viewing>) -> Source {
    Source { argument: 0, steps, shape: shape.to_vec(), is_batch }
}
