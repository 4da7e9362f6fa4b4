//! Any number of inputs, laid end to end on one axis of the output.

use super::{Axis, Copier, Copy, Infos, SOURCES};
use crate::TensorInfo;
use crate::error::Result;

#[derive(Clone, Copy)]
pub struct Join<'a> {
    pub inputs: &'a dyn Infos,
    pub output: &'a TensorInfo,
    pub axis: usize,
    /// Whether the inputs lack the axis, and so each fill one position of it.
    pub is_new: bool,
}

impl Join<'_> {
    /// Hands `executor` a copy for every four inputs.
    // Inlined, so that a concatenation does not keep room on the stack for the views of a stack.
    #[inline(always)]
    pub fn in_pieces(&self, executor: &mut (impl Copier + ?Sized)) -> Result {
        if self.is_new { self.stack(executor) } else { self.concatenate(executor) }
    }

    fn concatenate(&self, executor: &mut (impl Copier + ?Sized)) -> Result {
        let Self { inputs, output, .. } = *self;
        let numbered = (0..inputs.count()).map(|number| (number, inputs.info(number)));
        let mut remaining = numbered.filter(|(_, input)| !input.is_empty());
        let mut start = 0;
        loop {
            let parts: heapless::Vec<_, SOURCES> = remaining.by_ref().take(SOURCES).collect();
            if parts.is_empty() {
                return Ok(());
            }
            let len = parts.iter().map(|(_, input)| input.shape()[self.axis]).sum();
            let stretch = output.narrow(self.axis, start, len)?;
            let mut plan = Copy::EMPTY;
            plan.join(&stretch, self.axis, &parts);
            executor.copy(&plan)?;
            start += len;
        }
    }

    fn stack(&self, executor: &mut (impl Copier + ?Sized)) -> Result {
        let Self { inputs, output, .. } = *self;
        for first in (0..inputs.count()).step_by(SOURCES) {
            let numbers = first..inputs.count().min(first + SOURCES);
            let views: heapless::Vec<_, SOURCES> = numbers
                .clone()
                .map(|number| inputs.info(number).with_unit_axis(self.axis))
                .collect();
            let parts: heapless::Vec<_, SOURCES> = numbers.zip(&views).collect();
            let mut plan = Copy::EMPTY;
            plan.join(&output.narrow(self.axis, first, parts.len())?, self.axis, &parts);
            executor.copy(&plan)?;
        }
        Ok(())
    }

    /// Where the output starts and the axis of its rows, if more inputs than one copy holds
    /// fill those with no gap.
    pub fn rows(&self) -> Option<(usize, Axis)> {
        if self.inputs.count() <= SOURCES {
            return None;
        }
        let first = self.shares().next()?.nest;
        let (along, mut end, mut count) = (first.axis(0), first.dst, 0);
        for share in self.shares() {
            let [axis] = share.nest.axes[..] else { return None };
            let follows = (share.nest.dst, axis.extent, axis.dst) == (end, along.extent, along.dst);
            if !follows || share.sources[0].requant.is_some() {
                return None;
            }
            (end, count) = (end + share.nest.row, count + 1);
        }
        (along.dst == (end - first.dst) as isize && count > SOURCES).then_some((first.dst, along))
    }

    /// For each input that is not empty, the copy of it alone.
    pub fn shares(&self) -> impl Iterator<Item = Copy> {
        let mut end = 0;
        (0..self.inputs.count()).filter_map(move |number| {
            let input = self.inputs.info(number);
            let input = if self.is_new { input.with_unit_axis(self.axis) } else { input.clone() };
            let (mut share, len) = (self.output.clone(), input.shape()[self.axis]);
            share.select(self.axis, end, len, 1);
            end += len;
            (!input.is_empty()).then(|| Copy::new(&share, number, &input))
        })
    }
}
