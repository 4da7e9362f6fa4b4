//! Turns rows of levels into the output's elements, and stores those that this thread may.

use crate::Storage;
use crate::cpu::common::strip::STRIP;
use crate::cpu::window::Window;
use crate::plan::{Sample, advance};
use core::ops::Range;

/// The most windows that one thread is given: one for each channel.
pub(crate) const MOST_PLANES: usize = 3;

impl Window<'_> {
    fn meets(&self, bytes: &Range<usize>) -> bool {
        bytes.start < self.origin + self.bytes.len() && self.origin < bytes.end
    }

    /// `len` bytes from `start`, if it has them all.
    fn get(&mut self, start: usize, len: usize) -> Option<&mut [u8]> {
        self.bytes.get_mut(start.wrapping_sub(self.origin)..)?.get_mut(..len)
    }
}

/// The rows of one picture, whatever their type.
pub(super) trait Rows {
    /// Those of `rows` from the first that is this thread's to write to the last.
    fn wanted(&self, rows: Range<usize>) -> Range<usize>;

    /// `levels` start with the red, green and blue of these columns, or with their grey.
    fn write(&mut self, y: usize, columns: Range<usize>, levels: [&[u8]; 3]);
}

/// Writes elements of `SIZE` bytes.
pub(super) struct PictureWriter<'a, 'b, const SIZE: usize> {
    plan: &'a Sample,
    windows: &'a mut [Window<'b>],
    /// Where the picture starts.
    origin: usize,
    rows: Range<usize>,
    tables: [[[u8; SIZE]; 256]; 3],
    /// What every table adds to a level, if that is all that they do.
    offset: Option<u8>,
}

impl<'a, 'b, const SIZE: usize> PictureWriter<'a, 'b, SIZE> {
    #[inline(always)]
    pub fn new(plan: &'a Sample, windows: &'a mut [Window<'b>]) -> Self {
        Self { plan, windows, origin: 0, rows: 0..0, tables: [[[0; SIZE]; 256]; 3], offset: None }
    }

    pub fn tabulate<T: Storage>(&mut self) {
        let (levels, channels) = (&self.plan.levels, self.plan.canvas.channels);
        let low_end = if cfg!(target_endian = "little") { 0 } else { 4 - SIZE };
        let scaling = |channel: usize| (levels.means[channel], levels.deviations[channel]);
        let are_alike = (1..channels).all(|channel| scaling(channel) == scaling(0));
        let computed = if are_alike { 1 } else { channels };
        let is_kept = are_alike && levels.keeps(0);
        for (channel, table) in self.tables.iter_mut().enumerate().take(computed) {
            for (level, element) in table.iter_mut().enumerate() {
                let word =
                    if is_kept { level as u32 } else { levels.element::<T>(channel, level as u8) };
                element.copy_from_slice(&word.to_ne_bytes()[low_end..][..SIZE]);
            }
        }
        if are_alike {
            let [first, others @ ..] = &mut self.tables;
            others.iter_mut().for_each(|table| table.copy_from_slice(first));
            let offset = first[0][0];
            let adds = |(at, it): (usize, &[u8; SIZE])| it[..] == [offset.wrapping_add(at as u8)];
            self.offset = (is_kept || first.iter().enumerate().all(adds)).then_some(offset);
        }
    }

    /// Turns to a picture, and tells whether any of it is this thread's.
    pub fn start(&mut self, picture: usize) -> bool {
        self.origin = advance(self.plan.canvas.offset, picture, self.plan.canvas.picture_stride);
        let mut wanted = (0..self.plan.placement.size[1]).filter(|&y| self.wants(y));
        self.rows =
            wanted.next().map_or(0..0, |first| first..wanted.next_back().unwrap_or(first) + 1);
        !self.rows.is_empty()
    }

    /// Writes the fill everywhere but in these columns of these rows.
    pub fn fill_around(&mut self, [columns, rows]: [Range<usize>; 2]) {
        let (width, fill) = (self.plan.placement.size[0], [self.plan.fill; STRIP]);
        for y in self.rows.clone() {
            let kept = if rows.contains(&y) { columns.clone() } else { 0..0 };
            for margin in [0..kept.start, kept.end..width] {
                for x in margin.clone().step_by(STRIP) {
                    self.write(y, x..margin.end.min(x + STRIP), [&fill; 3]);
                }
            }
        }
    }

    fn wants(&self, y: usize) -> bool {
        (0..self.plan.canvas.channels).any(|channel| {
            let bytes = self.reach(&(0..self.plan.placement.size[0]), y, channel);
            self.windows.iter().any(|window| window.meets(&bytes))
        })
    }

    fn place(&self, x: usize, y: usize, channel: usize) -> usize {
        let canvas = &self.plan.canvas;
        let pixel = advance(advance(self.origin, y, canvas.strides[1]), x, canvas.strides[0]);
        advance(pixel, channel, canvas.channel_stride)
    }

    /// From the lowest byte to the highest of one channel in some columns of a row.
    fn reach(&self, columns: &Range<usize>, y: usize, channel: usize) -> Range<usize> {
        let [first, last] = [columns.start, columns.end - 1].map(|x| self.place(x, y, channel));
        first.min(last)..first.max(last) + SIZE
    }

    /// Writes whole pixels, if they follow each other in one window.
    fn write_packed(&mut self, start: usize, rows: [&[u8]; 3]) -> bool {
        let canvas = &self.plan.canvas;
        let is_packed =
            [canvas.channel_stride, canvas.strides[0]] == [SIZE as isize, 3 * SIZE as isize];
        let len = 3 * SIZE * rows[0].len();
        let bytes = self.windows[0].get(start, len).filter(|_| is_packed);
        bytes.map(|bytes| pack(bytes, rows, &self.tables, self.offset)).is_some()
    }
}

impl<const SIZE: usize> Rows for PictureWriter<'_, '_, SIZE> {
    fn wanted(&self, rows: Range<usize>) -> Range<usize> {
        rows.start.max(self.rows.start)..rows.end.min(self.rows.end)
    }

    fn write(&mut self, y: usize, columns: Range<usize>, levels: [&[u8]; 3]) {
        let canvas = &self.plan.canvas;
        let order = if canvas.is_reversed { [2, 1, 0] } else { [0, 1, 2] };
        let rows = order.map(|channel| &levels[channel][..columns.len()]);
        if self.write_packed(self.place(columns.start, y, 0), rows) {
            return;
        }
        for (channel, row) in rows.into_iter().enumerate().take(canvas.channels) {
            let (start, bytes) =
                (self.place(columns.start, y, channel), self.reach(&columns, y, channel));
            let (table, stride) = (&self.tables[channel], canvas.strides[0]);
            for window in self.windows.iter_mut().filter(|window| window.meets(&bytes)) {
                if let Some(dense) =
                    window.get(start, bytes.len()).filter(|_| stride == SIZE as isize)
                {
                    if_simd!(isa => {
                        let by = [self.plan.levels.means[channel], self.plan.levels.deviations[channel]];
                        if SIZE > 1 && crate::cpu::simd::sample::normalize::<SIZE>(isa, dense, row, by) {
                            continue;
                        }
                    });
                    look_up(dense, row, table, self.offset);
                    continue;
                }
                for (x, &level) in row.iter().enumerate() {
                    if let Some(element) = window.get(advance(start, x, stride), SIZE) {
                        element.copy_from_slice(&table[usize::from(level)]);
                    }
                }
            }
        }
    }
}

fn look_up<const SIZE: usize>(
    bytes: &mut [u8],
    levels: &[u8],
    table: &[[u8; SIZE]; 256],
    offset: Option<u8>,
) {
    let elements = bytes.as_chunks_mut::<SIZE>().0.iter_mut().zip(levels);
    match offset {
        Some(offset) if SIZE == 1 => {
            elements.for_each(|(element, level)| element[0] = level.wrapping_add(offset))
        }
        _ => elements.for_each(|(element, &level)| *element = table[usize::from(level)]),
    }
}

#[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(unused_variables))]
fn pack<const SIZE: usize>(
    bytes: &mut [u8],
    [a, b, c]: [&[u8]; 3],
    tables: &[[[u8; SIZE]; 256]; 3],
    offset: Option<u8>,
) {
    if_simd!(isa => if let Some(offset) = offset
        && crate::cpu::simd::sample::pack_bytes(isa, bytes, [a, b, c], offset)
    {
        return;
    });
    let pixels = bytes.as_chunks_mut::<SIZE>().0.as_chunks_mut::<3>().0;
    for (((pixel, &a), &b), &c) in pixels.iter_mut().zip(a).zip(b).zip(c) {
        pixel[0] = tables[0][usize::from(a)];
        pixel[1] = tables[1][usize::from(b)];
        pixel[2] = tables[2][usize::from(c)];
    }
}
