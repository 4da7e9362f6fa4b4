//! Turns levels into the output's elements, which have `SIZE` bytes.

use crate::Storage;
use crate::picture::levels::Levels;

pub(super) struct Elements<const SIZE: usize> {
    pub tables: [[[u8; SIZE]; 256]; 3],
    /// Whether all channels have the same table.
    pub are_alike: bool,
    /// What every table adds to a level, if that is all that they do.
    pub offset: Option<u8>,
    /// The mean and the deviation of each channel whose floats a vector unit computes as its table has them.
    scalings: [Option<[f32; 2]>; 3],
}

impl<const SIZE: usize> Elements<SIZE> {
    pub const EMPTY: Self =
        Self { tables: [[[0; _]; _]; _], are_alike: false, offset: None, scalings: [None; _] };

    pub fn tabulate<T: Storage>(&mut self, levels: &Levels, channels: usize) {
        let low_end = if cfg!(target_endian = "little") { 0 } else { 4 - SIZE };
        let scaling = |channel: usize| [levels.means[channel], levels.deviations[channel]];
        self.are_alike = (1..channels).all(|channel| scaling(channel) == scaling(0));
        let is_kept = self.are_alike && levels.keeps(0);
        for (channel, table) in
            self.tables.iter_mut().enumerate().take(if self.are_alike { 1 } else { channels })
        {
            for (level, element) in table.iter_mut().enumerate() {
                let word =
                    if is_kept { level as u32 } else { levels.element::<T>(channel, level as u8) };
                element.copy_from_slice(&word.to_ne_bytes()[low_end..][..SIZE]);
            }
            if_simd!(isa => if SIZE > 1 {
                let (all, mut computed): ([u8; 256], _) = (core::array::from_fn(|level| level as u8), *table);
                crate::cpu::simd::normalize(isa, SIZE, scaling(channel), &all, computed.as_flattened_mut());
                self.scalings[channel] = (computed == *table).then_some(scaling(channel));
            });
        }
        if self.are_alike {
            let [first, others @ ..] = &mut self.tables;
            others.iter_mut().for_each(|table| table.copy_from_slice(first));
            let offset = first[0][0];
            let adds = |(at, it): (usize, &[u8; SIZE])| it[..] == [offset.wrapping_add(at as u8)];
            self.offset = (is_kept || first.iter().enumerate().all(adds)).then_some(offset);
            self.scalings = [self.scalings[0]; _];
        }
    }

    /// Fills `bytes` with the elements of one channel.
    pub fn of_channel(&self, channel: usize, levels: &[u8], bytes: &mut [u8]) {
        let table = &self.tables[channel];
        if_simd!(isa => match (self.offset, self.scalings[channel]) {
            (Some(0), _) => return bytes.copy_from_slice(&levels[..bytes.len()]),
            (Some(offset), _) => return bytes.iter_mut().zip(levels).for_each(|(byte, level)| *byte = level.wrapping_add(offset)),
            (_, Some(scaling)) => return crate::cpu::simd::normalize(isa, SIZE, scaling, levels, bytes),
            _ if SIZE == 1 => return crate::cpu::simd::look_up(isa, &table.as_flattened().as_chunks().0[0], levels, bytes),
            _ => {}
        });
        for (at, element) in bytes.as_chunks_mut().0.iter_mut().enumerate() {
            *element = table[usize::from(levels[at])];
        }
    }

    /// Fills `bytes` with whole pixels.
    pub fn of_pixels(&self, levels: &[u8], bytes: &mut [u8]) {
        if self.are_alike {
            return self.of_channel(0, levels, bytes);
        }
        for (pixel, levels) in
            bytes.as_chunks_mut().0.as_chunks_mut::<3>().0.iter_mut().zip(levels.as_chunks::<3>().0)
        {
            *pixel = [0, 1, 2].map(|channel| self.tables[channel][usize::from(levels[channel])]);
        }
    }
}
