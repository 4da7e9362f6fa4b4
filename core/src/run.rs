//! Runs an operator on the CPU, whole or in shares. It is for the other crates of clops alone.
#![allow(missing_docs)]

pub use crate::cpu::Inputs;

use crate::cpu::{Cpu, MOST_PLANES, Phase, Window};
use crate::error::Result;
use crate::plan::{Infos, span};
use crate::rule::{Erased, MOST_OUTPUTS, Rule, Run, Sharing, check_run, output_name};
use crate::{Element, Storage, TensorInfo, Untyped, View, ViewMut, check};
use core::ops::Range;

/// Shares meet at multiples of this: a cache line, and a whole number of any element.
const GRAIN: usize = 64;

pub type PerOutput<T> = heapless::Vec<T, MOST_OUTPUTS>;

pub fn untyped<'a, S: Storage>(outputs: &'a mut [ViewMut<S>]) -> Result<PerOutput<ViewMut<'a>>> {
    check::output_count(outputs.len(), outputs.len().min(MOST_OUTPUTS))?;
    Ok(outputs.iter_mut().map(ViewMut::reborrow).collect())
}

/// Whether the buffers hold their views.
pub(crate) fn check_buffers(
    op: &(impl Rule + ?Sized),
    inputs: &dyn Inputs,
    outputs: &[ViewMut],
) -> Result {
    check::input_count(inputs.count(), op.descriptors()[0].len())?;
    for number in 0..inputs.count() {
        let view = inputs.view(number);
        view.check(op.operand(number))?;
        op.check_length(number, view.info, view.bytes.len())?;
    }
    let mut numbered = outputs.iter().enumerate();
    numbered.try_for_each(|(number, output)| output.as_view().check(output_name(op, number)))
}

/// Checks descriptors and buffers, and returns the outputs' descriptors.
pub fn check_views<'a>(
    op: &(impl Rule + ?Sized),
    inputs: &dyn Inputs,
    outputs: &[ViewMut<'a>],
) -> Result<PerOutput<&'a TensorInfo>> {
    check::output_count(outputs.len(), op.descriptors()[1].len())?;
    let infos: PerOutput<_> = outputs.iter().map(ViewMut::info).collect();
    check_run(op, Run { inputs, outputs: &infos })?;
    check_buffers(op, inputs, outputs).map(|()| infos)
}

/// Runs on views of the configured descriptors, which need no second check. Only the code for inputs
/// stored as `S` and outputs stored as `T` is linked.
// Not inlined, so that plans are not on the stack while the caller configures.
#[inline(never)]
pub(crate) fn configured<S: Storage, T: Storage, const N: usize>(
    op: &impl Rule,
    inputs: &dyn Inputs,
    outputs: [ViewMut; N],
    scratch: &mut [usize],
) -> Result<usize> {
    check_buffers(op, inputs, &outputs)?;
    check::scratch(scratch.len(), op.scratch_words())?;
    let (infos, mut windows) = (outputs.each_ref().map(ViewMut::info), outputs.map(Window::whole));
    let mut cpu = Cpu::<S, T, false>::new(inputs, &mut windows, scratch);
    op.lower(Run { inputs, outputs: &infos }, &mut cpu)?;
    Ok(cpu.skipped)
}

/// Like `configured`, for one output.
pub(crate) fn views<S: Storage, T: Element>(
    op: &impl Rule,
    inputs: &[View],
    output: &mut [T],
) -> Result<usize> {
    configured::<S, T, 1>(
        op,
        &inputs,
        [ViewMut::new(&op.descriptors()[1][0], output).untyped()],
        &mut [],
    )
}

/// Any number of buffers beside their descriptors, with no array of views on the stack.
struct Slices<'a, T>(&'a [TensorInfo], &'a [&'a [T]]);

impl<T> Infos for Slices<'_, T> {
    fn count(&self) -> usize {
        self.1.len()
    }

    fn info(&self, input: usize) -> &TensorInfo {
        &self.0[input]
    }
}

impl<T: Element> Inputs for Slices<'_, T> {
    fn view(&self, input: usize) -> View<'_> {
        View::new(&self.0[input], self.1[input])
    }
}

/// Like `configured`, for inputs of one type and one output.
pub(crate) fn slices<T: Element, U: Element>(
    op: &impl Rule,
    buffers: &[&[T]],
    output: &mut [U],
) -> Result {
    let [inputs, outputs] = op.descriptors();
    let output = ViewMut::new(&outputs[0], output).untyped();
    configured::<T, U, 1>(op, &Slices(inputs, buffers), [output], &mut []).map(drop)
}

/// Checks `data` as both the input and the output of `op`, and lets `work` change it.
#[inline(never)]
pub(crate) fn in_place<T: Storage>(
    op: &impl Rule,
    data: ViewMut<T>,
    work: impl FnOnce(&mut Cpu<T, T, false>, &TensorInfo) -> Result,
) -> Result {
    let (info, no_inputs): (_, &[View]) = (data.info, &[]);
    check_run(op, Run { inputs: &&[info][..], outputs: &[info] })?;
    data.as_view().check(op.operand(0))?;
    work(&mut Cpu::new(&no_inputs, &mut [Window::whole(data)], &mut []), info)
}

/// The part of a checked run that one thread may do.
#[derive(Debug)]
pub struct Share<'a> {
    /// The same bytes of each plane of the one output, or all of each output, or none.
    windows: PerOutput<Window<'a>>,
    phase: Phase,
}

impl<'a> Share<'a> {
    /// All of a run.
    pub fn whole(outputs: impl Iterator<Item = ViewMut<'a>>) -> Self {
        Self { windows: outputs.map(Window::whole).collect(), phase: Phase::WHOLE }
    }

    /// What is left of a whole run after so many `scans`. The `words` of each follow its own scratch memory.
    pub fn after(self, scans: usize, words: usize) -> Self {
        Self { phase: Phase::Last { scans, words }, ..self }
    }

    /// Number `number` of so many `scans`. It fills its scratch memory.
    pub fn scan(number: usize, scans: usize) -> Self {
        Self {
            windows: [Window { bytes: &mut [], origin: 0 }].into(),
            phase: Phase::Scan { number, scans },
        }
    }

    /// Cuts an output into at least one share, and at most `count`.
    pub fn of_output(
        output: ViewMut<'a>,
        count: usize,
        sharing: Sharing,
    ) -> impl Iterator<Item = Self> {
        let (info, Range { start, end }) = (output.info, span(output.info));
        // If channels are planes, each is cut alike, so that no two shares compute the same pixel.
        let plane = match sharing {
            Sharing::Pixels(axis) => {
                info.strides()[axis].unsigned_abs().saturating_mul(info.dtype().size())
            }
            _ => 0,
        };
        let (start, ends) = match sharing {
            Sharing::Planes(firsts) => {
                let spread = (end - start) as u64;
                (
                    start,
                    firsts
                        .map(|it| (it as u64).saturating_mul(spread) / info.len().max(1) as u64)
                        .map(|it| it as usize),
                )
            }
            _ if plane > 0 && (2..=MOST_PLANES).contains(&(end - start).div_ceil(plane)) => {
                (start, [plane, plane.saturating_mul(2)])
            }
            _ => (start / GRAIN * GRAIN, [end; 2]),
        };
        let [first, second] = ends.map(|it| start.saturating_add(it).min(end));
        let mut rest = &mut output.bytes[start..end];
        let mut planes = [start..first, first..second, second..end].map(|it| {
            // Pixels need planes of one length, though the last has no gap after it.
            let len = it
                .len()
                .max(plane.min(first - start))
                .max(1)
                .div_ceil(count.max(1))
                .next_multiple_of(GRAIN);
            (it.start, len, rest.split_off_mut(..it.len()).unwrap_or_default().chunks_mut(len))
        });
        let used = planes.iter().rposition(|it| it.2.len() > 0).unwrap_or(0) + 1;
        // An empty output has indices to count and axes to check all the same.
        (0..planes.iter().map(|it| it.2.len()).fold(1, usize::max)).map(move |number| {
            let windows = planes[..used].iter_mut().map(|(start, len, chunks)| Window {
                bytes: chunks.next().unwrap_or_default(),
                origin: *start + number * *len,
            });
            let phase = if number == 0 { Phase::WHOLE } else { Phase::Later };
            Self { windows: windows.collect(), phase }
        })
    }

    /// Returns how many tuples it skipped. Only the code for outputs stored as `T` is linked.
    pub(crate) fn run<T: Storage, const IS_CUT: bool>(
        mut self,
        (inputs, outputs): (&dyn Inputs, &[&TensorInfo]),
        scratch: &mut [usize],
        lower: impl FnOnce(Run, &mut Cpu<Untyped, T, IS_CUT>) -> Result,
    ) -> Result<usize> {
        let mut cpu = Cpu::new(inputs, &mut self.windows, scratch);
        cpu.phase = self.phase;
        lower(Run { inputs, outputs }, &mut cpu)?;
        // Every share sees every index, and one reports them.
        Ok(if self.phase == Phase::Later { 0 } else { cpu.skipped })
    }

    /// The same for any operator and type. Each crate that calls this compiles every loop, so only one should.
    #[inline]
    pub fn run_erased(
        self,
        op: &dyn Erased,
        tensors: (&dyn Inputs, &[&TensorInfo]),
        scratch: &mut [usize],
    ) -> Result<usize> {
        self.run::<Untyped, true>(tensors, scratch, |run, cpu| op.lower_erased(run, cpu))
    }
}

/// Runs as `Operator::run_with_scratch` does, so that tests reach that code with an operator of any type.
#[inline]
pub fn whole(
    op: &dyn Erased,
    inputs: &[View],
    outputs: &mut [ViewMut],
    scratch: &mut [usize],
) -> Result<usize> {
    let infos = check_views(op, &inputs, outputs)?;
    let whole = Share::whole(outputs.iter_mut().map(ViewMut::reborrow));
    whole.run::<Untyped, false>((&inputs, &infos), scratch, |run, cpu| op.lower_erased(run, cpu))
}
