//! Keeps each box that overlaps no better one too much.

use super::best::{Entry, ranking_scratch_len};
use crate::cpu::common::number::load;
use crate::plan::{BoxTable, Nms, advance};
use crate::{DType, f16};

/// The words of 32 bits for each kept box: its corners and its class.
const KEPT_WORDS: usize = 5;

/// Kept boxes are tested so many at a time, with no branch.
const GROUP: usize = 32;

/// The words that it takes to suppress among the best `candidates` of `len` boxes.
pub(crate) fn nms_scratch_len(candidates: usize, len: usize, most_kept: usize) -> usize {
    let kept_bytes = most_kept.min(len) * KEPT_WORDS * size_of::<u32>();
    kept_bytes.div_ceil(size_of::<usize>()) + ranking_scratch_len(candidates, len)
}

/// The boxes of one picture.
pub(super) struct Boxes<'a> {
    table: &'a BoxTable,
    src: &'a [u8],
    start: usize,
}

impl<'a> Boxes<'a> {
    pub fn new(table: &'a BoxTable, src: &'a [u8], batch: usize) -> Self {
        Self { table, src, start: advance(0, batch, table.batch_stride) }
    }

    pub fn real(&self, at: usize) -> f32 {
        let quant = self.table.reals.quant;
        let dequantized = |code: f32| (code - quant.zero_point() as f32) * quant.scale();
        match self.table.reals.dtype {
            DType::F32 => load(&self.src[at..]),
            DType::F16 => load::<f16>(&self.src[at..]).to_f32(),
            DType::QI8 => dequantized((self.src[at] as i8).into()),
            _ => dequantized(self.src[at].into()),
        }
    }

    fn corners(&self, number: usize) -> [f32; 4] {
        let start = advance(self.start, number, self.table.stride);
        let given = self.table.offsets.map(|offset| self.real(start.wrapping_add(offset)));
        let [x, y, width, height] = given;
        let around = [x - width * 0.5, y - height * 0.5, x + width * 0.5, y + height * 0.5];
        if self.table.is_centred {
            return around;
        }
        // A NaN stays, and so makes the area one.
        let ordered = |a: f32, b: f32| if a < b { (a, b) } else { (b, a) };
        let ((left, right), (top, bottom)) =
            (ordered(given[0], given[2]), ordered(given[1], given[3]));
        [left, top, right, bottom]
    }
}

/// The kept boxes, as a row for each of their words.
pub(super) struct Keeper<'a> {
    rows: &'a mut [u32],
    iou: f32,
}

impl<'a> Keeper<'a> {
    /// Also returns the words that it leaves.
    pub fn new(words: &'a mut [u32], nms: &Nms, len: usize) -> (Self, &'a mut [u32]) {
        let (rows, rest) = words.split_at_mut(nms.most_kept.min(len) * KEPT_WORDS);
        (Self { rows, iou: nms.iou }, rest)
    }

    /// Visits the candidates that it keeps, with their classes and corners. Returns how many it looked at.
    pub fn sift(
        &mut self,
        candidates: &[Entry],
        boxes: &Boxes,
        class_of: impl Fn(&Entry) -> u32,
        mut visit: impl FnMut(&Entry, u32, [f32; 4]),
    ) -> usize {
        let (room, mut kept) = (self.rows.len() / KEPT_WORDS, 0);
        for (looked_at, entry) in candidates.iter().enumerate() {
            if kept == room {
                return looked_at;
            }
            let (sides, class) = (boxes.corners(entry.position as usize), class_of(entry));
            if !self.suppresses(kept, sides, class) {
                for (row, word) in sides.map(f32::to_bits).into_iter().chain([class]).enumerate() {
                    self.rows[row * room + kept] = word;
                }
                kept += 1;
                visit(entry, class, sides);
            }
        }
        candidates.len()
    }

    /// Whether any of the first `kept` boxes does.
    fn suppresses(&self, kept: usize, own: [f32; 4], class: u32) -> bool {
        let area = |[left, top, right, bottom]: [f32; 4]| (right - left) * (bottom - top);
        let (least, most) =
            (|a: f32, b| if a < b { a } else { b }, |a: f32, b| if a > b { a } else { b });
        let room = self.rows.len() / KEPT_WORDS;
        in_vectors!({
            for first in (0..kept).step_by(GROUP) {
                let count = GROUP.min(kept - first);
                let row = |number: usize| &self.rows[number * room + first..][..count];
                let (lefts, tops, rights, bottoms, classes) =
                    (row(0), row(1), row(2), row(3), row(4));
                let mut found = false;
                for at in 0..count {
                    let real = |row: &[u32]| f32::from_bits(row[at]);
                    let other = [real(lefts), real(tops), real(rights), real(bottoms)];
                    let width = least(own[2], other[2]) - most(own[0], other[0]);
                    let height = least(own[3], other[3]) - most(own[1], other[1]);
                    let iou = width * height / (area(own) + area(other) - width * height);
                    found |=
                        (classes[at] == class) & (width > 0.0) & (height > 0.0) & (iou > self.iou);
                }
                if found {
                    return true;
                }
            }
            false
        })
    }
}
