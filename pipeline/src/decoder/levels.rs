//! Sorts a head's raw outputs into levels, each with a grid of cells, and joins those.

use super::head::{MOST_ANCHORS, Output};
use super::options::DecoderOptions;
use crate::error::Result;
use crate::{Builder, Value};
use alloc::vec::Vec;

/// An output with an axis of channels, a height and a width.
pub struct Map {
    pub output: Output,
    /// Width and height.
    pub grid: [usize; 2],
    /// Its channels, or in blocks the room for them.
    pub room: usize,
    block: Option<usize>,
    is_nhwc: bool,
}

pub struct Level {
    pub maps: Vec<Map>,
    pub stride: usize,
}

/// The cell of one anchor.
pub struct Cell {
    pub x: f32,
    pub y: f32,
    pub stride: f32,
    /// Which of the head's kinds of anchor it has, if each cell has several.
    pub kind: usize,
}

impl Map {
    pub fn new(output: &Output, is_nhwc: bool) -> Result<Self> {
        let (grid, room, block) = match *output.info.shape() {
            [_, blocks, height, width, block] => ([width, height], blocks * block, Some(block)),
            [_, height, width, channels] if is_nhwc => ([width, height], channels, None),
            [_, channels, height, width] => ([width, height], channels, None),
            _ => misfit!(
                "{output} should have four axes, or five in NC1HWC2, as a level of a head has"
            ),
        };
        Ok(Self { output: output.clone(), grid, room, block, is_nhwc })
    }

    /// An NPU pads channels to whole blocks, and some to pairs of blocks.
    pub fn holds(&self, channels: usize) -> bool {
        let units = self.block.map_or([1, 1], |block| [block, 2 * block]);
        units.iter().any(|&unit| channels.checked_next_multiple_of(unit) == Some(self.room))
    }

    pub fn is_blocked(&self) -> bool {
        self.block.is_some()
    }

    /// As f32 `[1, channels, cells]`. `what` says what the channels should be.
    pub fn read(
        &self,
        steps: &mut Builder,
        channels: usize,
        what: &dyn core::fmt::Display,
    ) -> Result<Value> {
        let (Self { output, room, .. }, [width, height]) = (self, self.grid);
        if !self.holds(channels) {
            let has = if self.is_blocked() { "has room for" } else { "has" };
            misfit!("{output} {has} {room} channels, but should have {channels}: {what}");
        }
        let by_channel = match self.block {
            Some(_) => steps.transpose(output.value, &[0, 1, 4, 2, 3])?,
            None if self.is_nhwc => steps.transpose(output.value, &[0, 3, 1, 2])?,
            None => output.value,
        };
        let padded = steps.reshape(by_channel, &[1, *room, width * height])?;
        let codes = steps.part(padded, 1, 0..channels)?;
        steps.reals(codes)
    }

    /// A level's last cells may reach past the picture.
    fn stride(&self, size: [usize; 2]) -> Result<usize> {
        let ([width, height], [across, down], output) = (size, self.grid, &self.output);
        let strides = [width / across].into_iter().chain((0..16).map(|log| 1 << log));
        match strides
            .filter(|&it| it > 0)
            .find(|&it| size.map(|side| side.div_ceil(it)) == self.grid)
        {
            Some(stride) => Ok(stride),
            None => misfit!(
                "{output} has {across} x {down} cells, which no stride makes of {width} x {height}; \
                 check the size, and whether the layout is NCHW or NHWC"
            ),
        }
    }
}

/// Finest first. All have as many maps, in the order that they were given.
pub fn levels(outputs: &[Output], options: &DecoderOptions) -> Result<Vec<Level>> {
    let Some(size) = options.size else {
        misfit!("raw outputs need the size of the model's input")
    };
    let mut levels = Vec::<Level>::new();
    for output in outputs {
        let map = Map::new(output, options.is_nhwc)?;
        let stride = map.stride(size)?;
        match levels.iter_mut().find(|level| level.stride == stride) {
            Some(level) => level.maps.push(map),
            None => levels.push(Level { maps: [map].into(), stride }),
        }
    }
    levels.sort_by_key(|level| level.stride);
    if let Some(odd) = levels.iter().find(|level| level.maps.len() != levels[0].maps.len()) {
        let [(first, expected), (stride, found)] =
            [&levels[0], odd].map(|it| (it.stride, it.maps.len()));
        misfit!(
            "each level should have as many outputs, but stride {first} has {expected} and stride {stride} has \
             {found}; leave out any prototypes of masks"
        );
    }
    Ok(levels)
}

/// Those of all anchors, if each cell has so many `kinds`. Within a level they go kind by kind.
pub fn cells(levels: &[Level], kinds: usize) -> Result<Vec<Cell>> {
    let count = levels
        .iter()
        .map(|it| it.maps[0].grid.iter().product::<usize>())
        .fold(0, usize::saturating_add);
    if count.saturating_mul(kinds) > MOST_ANCHORS {
        misfit!("a head has at most {MOST_ANCHORS} anchors, not {kinds} in each of {count} cells");
    }
    let of_kind = |kind: usize| {
        let Level { maps, stride } = &levels[kind / kinds];
        let ([width, height], stride) = (maps[0].grid, *stride as f32);
        (0..width * height).map(move |at| Cell {
            x: (at % width) as f32,
            y: (at / width) as f32,
            stride,
            kind,
        })
    };
    Ok((0..levels.len() * kinds).flat_map(of_kind).collect())
}

/// What `read` makes of each level, side by side.
pub fn joined(
    steps: &mut Builder,
    levels: &[Level],
    mut read: impl FnMut(&mut Builder, &[Map]) -> Result<Value>,
) -> Result<Value> {
    let values = levels.iter().map(|level| read(steps, &level.maps)).collect::<Result<Vec<_>>>()?;
    steps.concat(&values, 2)
}
