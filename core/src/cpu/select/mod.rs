//! Carries out the plans of selectors.

mod best;
mod compact;
mod lists;
mod sieve;
mod span;

pub(crate) use best::ranking_scratch_len;
pub(crate) use sieve::sieve_scratch_len;

use super::Inputs;
use super::common::number::with_number;
use super::fold::{Extremes, Keyed, Keying, Reader, put, put_integer, strips};
use crate::error::{Error, Result};
use crate::plan::{
    Compaction, Detection, LARGEST_SHARE, Order, Ranking, Selecting, Suppression, advance,
};
use crate::{Storage, ViewMut, f16};
use best::Best;
use compact::compact;
use core::marker::PhantomData;
use lists::{mark_unused, put_indices, put_row};
use sieve::{Boxes, Keeper};
use span::Span;

/// The executor for selectors. What they compare is stored as `S`.
pub(crate) struct Selection<'a, 'b, S> {
    inputs: &'a dyn Inputs,
    outputs: &'a mut [ViewMut<'b>],
    scratch: &'a mut [usize],
    storage: PhantomData<S>,
}

impl<S: Storage> Selecting for Selection<'_, '_, S> {
    type Error = Error;

    fn top_k(&mut self, plan: &Ranking) -> Result {
        with_number!(S, plan.fibers.dtype, N => self.rank::<N>(plan));
        Ok(())
    }

    fn compact(&mut self, plan: &Compaction) -> Result {
        let (found, capacity) = with_number!(S, plan.mask.dtype, N => compact::<N>(plan, self.inputs, self.outputs[0].bytes)?);
        self.put_counts(&plan.counts, [found.min(capacity), found.saturating_sub(capacity)]);
        Ok(())
    }

    fn suppress(&mut self, plan: &Suppression) -> Result {
        with_number!(S, plan.scores.dtype, N => self.sieve_classes::<N>(plan); u8, i8, f16, f32);
        Ok(())
    }

    fn detect(&mut self, plan: &Detection) -> Result {
        let score = with_number!(S, plan.scores.dtype, N => self.sieve_anchors::<N>(plan); u8, i8, f16, f32);
        if score > plan.highest_score { Err(Error::NotAProbability { score }) } else { Ok(()) }
    }
}

impl<'a, 'b, S> Selection<'a, 'b, S> {
    pub fn new(
        inputs: &'a dyn Inputs,
        outputs: &'a mut [ViewMut<'b>],
        scratch: &'a mut [usize],
    ) -> Self {
        Self { inputs, outputs, scratch, storage: PhantomData }
    }

    /// The counts are the last outputs.
    fn put_counts<const N: usize>(&mut self, offsets: &[usize; N], counts: [usize; N]) {
        for ((output, &at), count) in
            (self.outputs.iter_mut().rev()).zip(offsets.iter().rev()).zip(counts.into_iter().rev())
        {
            put(output.bytes, at, count as i32);
        }
    }

    fn rank<N: Keyed>(&mut self, Ranking { fibers, order, k, index_type }: &Ranking) {
        let mut reader = Reader::<N>::of_pieces(fibers, self.inputs.view(0).bytes);
        let (keying, onwards) = (Keying::new(fibers.dtype, *order), fibers.onwards());
        let (words, mut span) = (bytemuck::cast_slice_mut(self.scratch), Span::EMPTY);
        strips(fibers, None, 1, |mut at, _| {
            let (mut best, start) = (Best::new(words, *k, fibers.len, i64::MIN), at.src[0]);
            best.offer_fiber(&mut reader, start, keying, &mut span);
            for entry in best.sorted() {
                put(self.outputs[0].bytes, at.dst, reader.element(start, entry.position as usize));
                put_integer(
                    self.outputs[1].bytes,
                    at.src[1],
                    index_type.size(),
                    entry.position.into(),
                );
                at.step(&onwards, 1);
            }
        });
    }

    fn sieve_classes<N: Keyed>(&mut self, plan: &Suppression) {
        let Suppression { scores, classes, sieve, selected, .. } = plan;
        let mut reader = Reader::<N>::of_pieces(scores, self.inputs.view(1).bytes);
        let keying = Keying::new(scores.dtype, Order { prefers_nan: false, ..Order::LARGEST });
        let (words, mut fiber, mut count) = (bytemuck::cast_slice_mut(self.scratch), 0, 0);
        // Fibers that keep nothing may be of any number.
        if sieve.most_kept > 0 {
            let mut span = Span::EMPTY;
            strips(scores, None, 1, |at, _| {
                let (batch, class) = (fiber / classes, fiber % classes);
                let (mut keeper, words) = Keeper::new(words, sieve, scores.len);
                let boxes = Boxes::new(&sieve.boxes, self.inputs.view(0).bytes, batch);
                let mut best = Best::new(words, scores.len, scores.len, *sieve.passing.start());
                best.offer_fiber(&mut reader, at.src[0], keying, &mut span);
                keeper.sift(best.sorted(), &boxes, |entry, _| {
                    let row = [batch, class, entry.position as usize];
                    put_indices(self.outputs[0].bytes, selected, count, &row);
                    count += 1;
                });
                fiber += 1;
            });
        }
        mark_unused(self.outputs[0].bytes, selected, count, 3);
        self.put_counts(&[plan.count], [count]);
    }

    /// Returns the highest score that it kept, or 0.
    fn sieve_anchors<N: Keyed>(&mut self, plan: &Detection) -> f32 {
        let Detection { scores, candidates, sieve, rows, anchors, .. } = plan;
        let head = self.inputs.view(0).bytes;
        let (mut reader, boxes) =
            (Reader::<N>::new(scores, head), Boxes::new(&sieve.boxes, head, 0));
        let mut extremes = Extremes::new(Keying::new(scores.dtype, Order::LARGEST), false);
        let (mut keeper, words) =
            Keeper::new(bytemuck::cast_slice_mut(self.scratch), sieve, scores.count());
        let mut best = Best::new(words, *candidates, scores.count(), i64::MIN);
        let (mut anchor, mut passed, mut count, mut highest) = (0, 0, 0, 0f32);
        strips(scores, None, reader.width(), |at, width| {
            let (keys, classes) = extremes.find(&mut reader, at.src[0], width);
            for (&key, &class) in keys.iter().zip(classes) {
                if sieve.passing.contains(&key.into()) {
                    best.offer(key.into(), anchor, class);
                    passed += 1;
                }
                anchor += 1;
            }
        });
        let looked_at = keeper.sift(best.sorted(), &boxes, |entry, corners @ [x1, y1, x2, y2]| {
            let is_share = corners.iter().all(|corner| corner.abs() <= LARGEST_SHARE);
            let [width, height] = if is_share { plan.size } else { [1.0; 2] };
            let anchor = entry.position as usize;
            let column = advance(scores.src[0], anchor, scores.beside().src[0]);
            let score = boxes.real(scores.locate(column, entry.class as usize));
            highest = highest.max(score);
            put_row(
                self.outputs[0].bytes,
                rows,
                count,
                [x1 * width, y1 * height, x2 * width, y2 * height, score, entry.class as f32],
            );
            put_indices(self.outputs[1].bytes, anchors, count, &[anchor]);
            count += 1;
        });
        (count..rows.capacity).for_each(|row| put_row(self.outputs[0].bytes, rows, row, [0.0; 6]));
        mark_unused(self.outputs[1].bytes, anchors, count, 1);
        self.put_counts(&plan.counts, [count, passed - looked_at]);
        highest
    }
}
