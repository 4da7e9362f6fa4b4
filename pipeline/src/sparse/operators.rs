//! The operators that only reordering adds. They have no references, as the pipeline's runs the steps as written.

use super::bounds::ranks;
use super::mosaic::{Digit, Mosaic, Part, Span, count};
use crate::graph::{MAX_RANK, Node};
use alloc::{vec, vec::Vec};
use clops_core::plan::{self, Bar, Executor, Picking, Result, Screening, Segments, dense};
use clops_core::rule::{Checked, Described, Rule, Run};
use clops_core::{DType, Operand, TensorInfo};

macro_rules! operators {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty),* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $name {
            inputs: Vec<TensorInfo>,
            outputs: [TensorInfo; 1],
            $($field: $type),*
        }

        // SAFETY: its pipeline alone can run it, on tensors of the shapes that it was made for, or with fewer
        // counted rows, which its plans follow.
        #[allow(unsafe_code)]
        unsafe impl Described for $name {
            fn descriptors(&self) -> [&[TensorInfo]; 2] {
                [&self.inputs, &self.outputs]
            }

            fn descriptors_mut(&mut self, _: Checked) -> [&mut [TensorInfo]; 2] {
                [&mut [], &mut self.outputs]
            }
        }
    )*};
}

operators! {
    /// A bool for each row of a mosaic: whether any of its elements reaches its part's `least`.
    Screen { parts: Mosaic }
    /// The rows of a mosaic that its first input lists, counted from `first`. Other rows hold anything.
    Pick { parts: Mosaic, first: usize, axis: usize }
    /// Counted rows, and the last of them again in all the rest of their room.
    FillUnused { axis: usize }
}

/// Has the parts name inputs instead of nodes. Adds the nodes to `inputs`, and returns the descriptors of those.
fn number_sources(
    nodes: &[Node],
    parts: &mut Mosaic,
    inputs: &mut Vec<usize>,
) -> Option<Vec<TensorInfo>> {
    let own = inputs.len();
    for part in parts {
        if !inputs[own..].contains(&part.source) {
            inputs.push(part.source);
        }
        part.source = inputs.iter().rposition(|&input| input == part.source)?;
        part.spans.iter().all(|span| span.digits.len() <= MAX_RANK).then_some(())?;
    }
    Some(inputs.iter().map(|&input| nodes[input].info.clone()).collect())
}

/// The rows of a part that has rows and columns.
fn segments(part: &Part, run: Run) -> Segments {
    let source = run.input(part.source);
    let starts =
        part.origin.iter().zip(source.strides()).map(|(&at, &stride)| at as isize * stride);
    let stride =
        |digit: &Digit| source.strides().get(digit.axis).map_or(0, |it| it * digit.step as isize);
    let loops = [0, 1]
        .map(|it| part.spans[it].digits.iter().rev().map(|digit| (digit.extent, stride(digit))));
    let offset = source.offset().wrapping_add_signed(starts.sum());
    let Span { skipped, len, .. } = part.spans[1];
    Segments { skipped, len, ..Segments::over(part.source, source.dtype(), offset, loops) }
}

impl Screen {
    /// The first axis of the parts has their `rows`. Also gives its inputs.
    pub fn new(nodes: &[Node], mut parts: Mosaic, rows: usize) -> Option<(Self, Vec<usize>)> {
        for part in &mut parts {
            // The order of a row's elements does not matter, nor do repeats. Only its outermost span can skip any.
            let mut spans = part.spans.split_off(1);
            spans.append(&mut part.folded);
            spans.sort_by_key(Span::is_whole);
            let outer = spans
                .first()
                .filter(|span| !span.is_whole())
                .cloned()
                .unwrap_or(Span::repeating(1));
            let inner = spans.iter().skip(usize::from(outer.len > 1));
            let inner: Vec<_> =
                inner.flat_map(|span| span.digits.clone()).filter(|it| it.step > 0).collect();
            let (len, skipped) = (outer.len * count(&inner), outer.skipped * count(&inner));
            part.spans.push(Span {
                first: 0,
                len,
                skipped,
                digits: [outer.digits, inner].concat(),
            });
        }
        let all = parts.iter().map(|part| ranks(nodes[part.source].info.dtype()));
        let mut all = all.collect::<Option<Vec<_>>>()?.into_iter();
        parts.retain(|part| all.next().is_some_and(|ranks| part.least <= *ranks.end()));
        let (mut sources, outputs) = (Vec::new(), [TensorInfo::new(DType::Bool, &[rows]).ok()?]);
        let inputs = number_sources(nodes, &mut parts, &mut sources)?;
        Some((Self { inputs, outputs, parts }, sources))
    }
}

impl Rule for Screen {
    fn check_shape(&self, _: Run, _: usize, _: Operand) -> Result {
        Ok(())
    }

    /// It passes over memory several times as fast as others write it.
    fn weight(&self, _: Run) -> usize {
        self.parts.iter().map(|part| part.spans[0].len * part.spans[1].len / 8).sum()
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        executor.fill(&plan::Fill::zeros(run.output()))?;
        executor.screen(&mut self.parts.iter().map(|part| {
            let dst = run.output().offset() + part.spans[0].first;
            let segments = Segments { dst, ..segments(part, run).in_any_order() };
            Screening { bar: Bar::of_rank(segments.dtype, part.least), segments }
        }))
    }
}

impl Pick {
    /// The parts have rows and columns. The `output` has its rows on `axis`, and only extents of 1 before that.
    /// Also gives its inputs.
    pub fn new(
        nodes: &[Node],
        mut parts: Mosaic,
        (list, first): (usize, usize),
        (output, axis): (TensorInfo, usize),
    ) -> Option<(Self, Vec<usize>)> {
        let mut sources = vec![list];
        let inputs = number_sources(nodes, &mut parts, &mut sources)?;
        Some((Self { inputs, outputs: [output], parts, first, axis }, sources))
    }

    pub fn axis(&self) -> usize {
        self.axis
    }
}

impl Rule for Pick {
    fn check_shape(&self, _: Run, _: usize, _: Operand) -> Result {
        Ok(())
    }

    /// Threads cannot share its plans.
    fn weight(&self, _: Run) -> usize {
        0
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        let (list, output) = (run.input(0), run.output());
        let size = output.dtype().size();
        executor.pick(&mut self.parts.iter().map(|part| {
            let dst = (output.offset() + part.spans[1].first) * size;
            Picking {
                segments: Segments { dst, ..segments(part, run) },
                first: (self.first + part.spans[0].first) as i32,
                list: list.offset() * size_of::<i32>(),
                rows: list.len(),
                row_stride: output.strides()[self.axis] as usize * size,
                widening: part.widening,
            }
        }))
    }
}

impl FillUnused {
    pub fn new(info: &TensorInfo, axis: usize) -> Result<Self> {
        Ok(Self { inputs: vec![info.clone()], outputs: [dense(info, info.shape())?], axis })
    }
}

impl Rule for FillUnused {
    fn check_shape(&self, _: Run, _: usize, _: Operand) -> Result {
        Ok(())
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        let (input, output, axis) = (run.input(0), run.output(), self.axis);
        if output.is_empty() {
            return Ok(());
        }
        let len = input.shape()[axis];
        executor.copy(&plan::Copy::new(&output.narrow(axis, 0, len)?, 0, input))?;
        let rest = output.narrow(axis, len, output.shape()[axis] - len)?;
        if rest.is_empty() {
            return Ok(());
        }
        let last = input.narrow(axis, len - 1, 1)?.broadcast_to(rest.shape())?;
        executor.copy(&plan::Copy::new(&rest, 0, &last))
    }
}
