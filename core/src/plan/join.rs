//! Any number of inputs, laid end to end on one axis of the output.

use super::{Axis, Copier, Copy, Infos, Nest, Requant, SOURCES, Source, advance};
use crate::TensorInfo;
use crate::error::Result;

#[derive(Clone, Copy)]
pub struct Join<'a> {
    pub inputs: &'a dyn Infos,
    pub output: &'a TensorInfo,
    /// Inputs that lack it each fill one of its positions.
    pub axis: usize,
}

impl Join<'_> {
    /// Hands `executor` a copy for every four inputs.
    pub fn in_pieces(&self, executor: &mut (impl Copier + ?Sized)) -> Result {
        self.pieces(SOURCES).try_for_each(|plan| executor.copy(&plan))
    }

    /// A copy for every so many `sources` of the inputs that are not empty.
    pub fn pieces(&self, sources: usize) -> impl Iterator<Item = Copy> {
        let mut remaining = (0..self.inputs.count()).filter(|&it| !self.inputs.info(it).is_empty());
        let mut end = 0;
        core::iter::from_fn(move || {
            let inputs: heapless::Vec<_, SOURCES> = remaining.by_ref().take(sources).collect();
            let len = inputs.iter().map(|&input| self.view(input).shape()[self.axis]).sum();
            let mut stretch = self.output.clone();
            stretch.select(self.axis, end, len, 1);
            end += len;
            (len > 0).then(|| self.piece(&stretch, &inputs))
        })
    }

    /// An input, with the axis.
    fn view(&self, input: usize) -> TensorInfo {
        let info = self.inputs.info(input);
        if info.rank() < self.output.rank() { info.with_unit_axis(self.axis) } else { info.clone() }
    }

    fn piece(&self, dst: &TensorInfo, inputs: &[usize]) -> Copy {
        if let [input] = *inputs {
            return Copy::new(dst, input, &self.view(input));
        }
        let mut plan = Copy { nest: Nest::EMPTY, sources: heapless::Vec::new(), split: 0 };
        let Copy { nest, sources, .. } = &mut plan;
        let (split, mut end) = (dst.rank() - 1 - self.axis, 0);
        nest.write(dst, dst.rank());
        for (slot, &input) in inputs.iter().enumerate() {
            let src = &self.view(input);
            nest.read(slot, src);
            let (level, extent) = (&mut nest.axes[split], src.shape()[self.axis]);
            if extent == 1 {
                // Never stepped along, so it may take the stride that merges best.
                level.src[slot..].fill(level.dst);
            }
            let offset = advance(nest.src[slot], end, level.src[slot].wrapping_neg());
            nest.src[slot..].fill(offset);
            end += extent;
            let _ = sources.push(Source { input, end, requant: Requant::between(src, dst) });
        }
        let (split, step) = nest.simplify_around(dst.dtype().size(), Some(split));
        sources.iter_mut().for_each(|source| source.end *= step);
        plan.split = split;
        plan
    }

    /// Where the output starts and the axis of its rows, if more inputs than one copy holds
    /// fill those with no gap.
    pub fn rows(&self) -> Option<(usize, Axis)> {
        if self.inputs.count() <= SOURCES {
            return None;
        }
        let first = self.pieces(1).next()?.nest;
        let (along, mut end, mut count) = (first.axis(0), first.dst, 0);
        for share in self.pieces(1) {
            let [axis] = share.nest.axes[..] else { return None };
            let follows = (share.nest.dst, axis.extent, axis.dst) == (end, along.extent, along.dst);
            if !follows || share.sources[0].requant.is_some() {
                return None;
            }
            (end, count) = (end + share.nest.row, count + 1);
        }
        (along.dst == (end - first.dst) as isize && count > SOURCES).then_some((first.dst, along))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DType;

    fn joined(dst: &[usize], axis: usize, part: &[usize]) -> Copy {
        let dst = TensorInfo::new(DType::U16, dst).unwrap();
        let part = TensorInfo::new(DType::U16, part).unwrap();
        Join { inputs: &&[&part, &part][..], output: &dst, axis }.pieces(2).next().unwrap()
    }

    #[test]
    fn a_join_on_the_outermost_axis_is_one_split_row() {
        let plan = joined(&[4, 5], 0, &[2, 5]);
        assert_eq!((plan.split, plan.nest.row, plan.nest.axes.len()), (0, 40, 0));
        assert_eq!((plan.sources[0].end, plan.sources[1].end), (20, 40));
    }

    #[test]
    fn planes_join_inside_a_short_row() {
        let plan = joined(&[3, 5, 2], 2, &[3, 5, 1]);
        assert_eq!((plan.split, plan.nest.row, plan.nest.axes.len()), (0, 4, 1));
        assert_eq!((plan.nest.axis(0).extent, plan.nest.axis(0).src[1]), (15, 2));
        let second = plan.single(1);
        assert_eq!((second.row, second.dst, second.src[0]), (2, 2, 0));
    }
}
