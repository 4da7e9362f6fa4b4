//! Finds the rectangles that may meet a given one: a hashed grid, with coarser levels for the larger ones.
//!
//! A rectangle is listed in the cells that it touches, on the finest level where those are at most two by two.
//! Coordinates become cells by a function that never falls, so no rounding can part two that meet.

/// The cells in which a rectangle may be listed.
const LINKS: usize = 4;
const BUCKETS: usize = 3;

/// The words of 32 bits for each rectangle.
pub(super) const INDEX_WORDS: usize = LINKS + BUCKETS;

/// How many rectangles choose the size of a cell.
pub(super) const SAMPLES: usize = 9;

const END: u32 = u32::MAX;

/// Left, top, right and bottom, on the finest level.
pub(super) type Cells = [i32; 4];

pub(super) struct Index<'a> {
    /// The first link in each bucket, and the one after each link.
    buckets: &'a mut [u32],
    links: &'a mut [u32],
    /// Cells for each unit of length.
    scales: [f32; 2],
    /// A bit for each level in use. A level is how far cells are shifted.
    levels: u32,
    /// Above every number that is listed.
    end: usize,
}

impl<'a> Index<'a> {
    /// For numbers below `room`. With no `samples`, there is one cell.
    pub fn new(words: &'a mut [u32], room: usize, samples: impl Iterator<Item = [f32; 4]>) -> Self {
        let (buckets, links) = words[..INDEX_WORDS * room].split_at_mut(BUCKETS * room);
        buckets.fill(END);
        // The third longest sides are those of a large rectangle, but not of a freak.
        let (mut longest, mut count) = ([[0f32; 3]; 2], 0);
        for sides in samples {
            for (axis, longest) in longest.iter_mut().enumerate() {
                let mut side = sides[axis + 2] - sides[axis];
                longest.iter_mut().for_each(|it| (*it, side) = (it.max(side), it.min(side)));
            }
            count += 1;
        }
        let scale = |side: f32| if count < 3 { 0.0 } else { 0.7 / side.max(f32::MIN_POSITIVE) };
        Self { buckets, links, scales: longest.map(|it| scale(it[2])), levels: 0, end: 0 }
    }

    #[inline(always)]
    pub fn cells(&self, sides: [f32; 4]) -> Cells {
        let ([left, top, right, bottom], [x, y]) = (sides, self.scales);
        [(left * x) as i32, (top * y) as i32, (right * x) as i32, (bottom * y) as i32]
    }

    /// Steps of irrational sizes spread neighbours evenly.
    #[inline(always)]
    fn bucket(&self, group: u32, level: u32, x: i32, y: i32) -> usize {
        let hash = (group.wrapping_mul(0x9e37_79b9))
            .wrapping_add(level.wrapping_mul(0x6a09_e667))
            .wrapping_add((y as u32).wrapping_mul(0x91e1_0da5))
            .wrapping_add((x as u32).wrapping_mul(0xc13f_a9a9));
        ((u64::from(hash) * u64::from(self.buckets.len() as u32)) >> 32) as usize
    }

    /// Numbers must rise.
    #[inline(always)]
    pub fn insert(&mut self, number: usize, group: u32, cells: Cells) {
        let mut level = 0;
        while spans(cells.map(|cell| cell >> level)).iter().any(|&span| span > 1) {
            level = (level + 2).min(31);
        }
        let ([left, top, right, bottom], mut link) = (cells.map(|it| it >> level), LINKS * number);
        for y in i64::from(top)..i64::from(bottom) + 1 {
            for x in i64::from(left)..i64::from(right) + 1 {
                let bucket = self.bucket(group, level, x as i32, y as i32);
                self.links[link] = core::mem::replace(&mut self.buckets[bucket], link as u32);
                link += 1;
            }
        }
        (self.levels, self.end) = (self.levels | 1 << level, number + 1);
    }

    /// Whether `test` holds for a number. It is given each of `group` that shares a cell, and maybe any lower one
    /// than the last listed, in no order and perhaps twice.
    #[inline(always)]
    pub fn any(&self, group: u32, cells: Cells, mut test: impl FnMut(usize) -> bool) -> bool {
        let mut levels = self.levels;
        while levels != 0 {
            let level = levels.trailing_zeros();
            let cells @ [left, top, right, bottom] = cells.map(|cell| cell >> level);
            let [across, down] = spans(cells).map(u64::from);
            if across * down + across + down > (self.end + LINKS) as u64 {
                return (0..self.end).any(test);
            }
            let (mut x, mut y) = (left, top);
            loop {
                let mut link = self.buckets[self.bucket(group, level, x, y)] as usize;
                while let Some(&next) = self.links.get(link) {
                    if test(link / LINKS) {
                        return true;
                    }
                    link = next as usize;
                }
                (x, y) = match (x < right, y < bottom) {
                    (true, _) => (x + 1, y),
                    (_, true) => (left, y + 1),
                    _ => break,
                };
            }
            levels &= levels - 1;
        }
        false
    }
}

/// One less than the cells on each axis.
#[inline(always)]
fn spans([left, top, right, bottom]: Cells) -> [u32; 2] {
    [right.wrapping_sub(left) as u32, bottom.wrapping_sub(top) as u32]
}

#[cfg(test)]
mod tests {
    extern crate std;
    use super::*;

    #[test]
    fn a_search_among_spread_out_rectangles_meets_few() {
        const COUNT: usize = 10_000;
        for (columns, [width, height]) in [(100, [1.0, 1.0]), (COUNT, [1e-9, 5e8]), (1, [3.0, 3.0])]
        {
            // The first is also a sample.
            let sides = |number: usize| {
                let [x, y] =
                    [(number % columns) as f32 * width, (number / columns) as f32 * height];
                if number == 0 {
                    [-1e30, -1e30, f32::INFINITY, 1e30]
                } else {
                    [x, y, x + width, y + height]
                }
            };
            let mut words = std::vec![0; INDEX_WORDS * COUNT];
            let (mut index, mut met) = (Index::new(&mut words, COUNT, (0..SAMPLES).map(sides)), 0);
            for number in 0..COUNT {
                let cells = index.cells(sides(number));
                index.any(0, cells, |_| {
                    met += 1;
                    false
                });
                index.insert(number, 0, cells);
            }
            assert!((COUNT..30 * COUNT).contains(&met), "{met} in {columns} columns");
        }
    }
}
