//! Resizes by many taps, in two launches. The weights are written when the operator is configured.

use super::picture::{LEVEL_WORDS, canvas, planes, source, step};
use super::{Buffer, Launcher, Provider, Result};
use crate::params::{Divisor, Filtering, Taps};
use crate::program::ANTIALIAS;
use clops_core::plan::Sample;
use clops_core::plan::sample::Span;

/// Both axes, whose tables follow those of the levels.
fn axes(plan: &Sample, spans: [Span; 2]) -> [Taps; 2] {
    let mut table = LEVEL_WORDS;
    spans.map(|span| {
        let taps = Taps {
            start: span.shown().start as u32,
            shown: span.shown().len() as u32,
            table: table as u32,
            first: span.in_frame(span.all_taps(plan.filter).start) as u32,
            step: step(span.is_backwards),
        };
        table += span.shown().len() * (2 + span.scale.most_taps(plan.filter));
        taps
    })
}

/// What any plan leaves between its two launches.
pub(super) fn scratch_bytes(plan: &Sample) -> u64 {
    let pixels =
        |[across, down]: [Span; 2]| down.all_taps(plan.filter).len() * across.shown().len();
    4 * plan.canvas.pictures as u64 * plan.antialiased().map_or(0, pixels) as u64
}

pub(super) fn provide(plan: &Sample, spans: [Span; 2], provider: &mut dyn Provider) -> Result {
    for (span, axis) in spans.iter().zip(axes(plan, spans)) {
        let lowest = span.all_taps(plan.filter).start;
        for (number, at) in span.shown().map(|shown| span.resized(shown)).enumerate() {
            let taps = span.scale.taps(plan.filter, at);
            let head = [(taps.start - lowest) as i32, taps.len() as i32];
            for (row, word) in
                head.into_iter().chain(span.scale.weights(plan.filter, at)).enumerate()
            {
                let place = axis.table as usize + row * axis.shown as usize + number;
                provider.table(4 * place, &word.to_ne_bytes());
            }
        }
    }
    provider.scratch(scratch_bytes(plan));
    provider.program(&ANTIALIAS)
}

impl Launcher<'_> {
    pub(super) fn antialias(&mut self, plan: &Sample, spans: [Span; 2], dst: Buffer) -> Result {
        let ([across, down], lines) = (axes(plan, spans), spans[1].all_taps(plan.filter).len());
        let over = |[width, height]: [usize; 2]| Filtering {
            items: (plan.canvas.pictures * height * width) as u32,
            lines: lines as u32,
            width: Divisor::new(width),
            height: Divisor::new(height),
            across,
            down,
        };
        let steps = spans.map(|span| span.scale.most_taps(plan.filter));

        let (source, filtering) = (source(plan), over([across.shown as usize, lines]));
        let [first, second, third] = planes(plan);
        let buffers = [Buffer::Scratch, first, second, third, Buffer::Tables];
        let call = ANTIALIAS.call("filter_across", &buffers, &[&source, &filtering]);
        self.launch(&call, filtering.items as usize, steps[0])?;

        let (canvas, filtering) = (canvas(plan), over(plan.placement.size));
        let buffers = [dst, Buffer::Scratch, Buffer::Tables];
        let call = ANTIALIAS.call("filter_down", &buffers, &[&canvas, &filtering]);
        self.launch(&call, filtering.items as usize, steps[1])
    }
}
