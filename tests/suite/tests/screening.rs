//! The loops and kernels that mark and fetch rows, against plain ones. A screen that marks too many changes no result.

use anyhow::{Context, Result, ensure};
use clops_core::DType::*;
use clops_core::plan::{self, Bar, Conversion, Executor, Picking, Screening, Segments};
use clops_core::rule::{Checked, Described, Rule, Run};
use clops_core::*;
use clops_driver::RowCount;
use clops_harness::random::Random;
use clops_harness::workloads::yolov8_detector;
use clops_harness::{Backend, Case, HostTensor};
use clops_pipeline::{AnyOp, Pipeline, Reordering};
use clops_tests::{backends, dense, device, effort, upload};
use std::slice::from_ref;
use std::sync::Arc;

/// Rows in a flat tensor, by their loops and by the element that each position is.
#[derive(Clone, Debug)]
struct Part {
    segments: Segments,
    rows: Vec<Vec<usize>>,
}

/// Also gives the length of the tensor.
fn any_part(random: &mut Random, input: usize, dtype: DType) -> (Part, usize) {
    let mut extent =
        |most: usize| 1 + random.pick(&[0, 2, 15, 16, 40, 150]).min(random.size.min(most));
    let mut extents = [extent(150), extent(2), extent(150), extent(16)];
    extents[0] += random.below(3);
    // The first two loops go across the rows. They lie in any order, and some have gaps or run backwards.
    let (mut strides, mut offset, mut stride) = ([0; 4], random.pick(&[0, 0, 1, 5]), 1);
    for axis in random.permutation(4) {
        strides[axis] = stride as isize;
        if random.one_in(12) {
            (offset, strides[axis]) = (offset + (extents[axis] - 1) * stride, -strides[axis]);
        }
        stride = match random.below(5) {
            0 => stride * extents[axis] + 1,
            1 => (stride * extents[axis]).next_multiple_of(random.pick(&[4, 16])),
            _ => stride * extents[axis],
        };
    }
    let loops = [[0, 1], [2, 3]].map(|axes| axes.map(|it| (extents[it], strides[it])));
    let whole = extents[2] * extents[3];
    let [skipped, cut] = [(); 2].map(|()| random.pick(&[0, 0, 1, 5]).min((whole - 1) / 2));
    let len = whole - skipped - cut;
    let at = |[(extent, inner), (_, outer)]: [(usize, isize); 2], position: usize| {
        (position % extent) as isize * inner + (position / extent) as isize * outer
    };
    let element = |row, it| offset.wrapping_add_signed(at(loops[0], row) + at(loops[1], it));
    let row = |row| (skipped..skipped + len).map(|it| element(row, it)).collect();
    let rows = (0..extents[0] * extents[1]).map(row).collect();
    let segments = Segments::over(input, dtype, offset, loops.map(IntoIterator::into_iter));
    (Part { segments: Segments { skipped, len, ..segments }, rows }, stride + 5)
}

#[derive(Clone, Debug)]
struct Planned {
    tensors: [Vec<TensorInfo>; 2],
    screens: Vec<(Screening, Vec<Vec<usize>>)>,
    picks: Vec<(Picking, Vec<Vec<usize>>)>,
}

// SAFETY: it runs only on the tensors that its plans were made for.
#[allow(unsafe_code)]
unsafe impl Described for Planned {
    fn descriptors(&self) -> [&[TensorInfo]; 2] {
        self.tensors.each_ref().map(Vec::as_slice)
    }

    fn descriptors_mut(&mut self, _: Checked) -> [&mut [TensorInfo]; 2] {
        self.tensors.each_mut().map(Vec::as_mut_slice)
    }
}

impl Rule for Planned {
    fn check_shape(&self, _: Run, _: usize, _: Operand) -> plan::Result {
        Ok(())
    }

    /// Threads share a screen, but no pick.
    fn weight(&self, run: Run) -> usize {
        if self.picks.is_empty() { run.output().len() } else { 0 }
    }

    fn lower(&self, _: Run, executor: &mut (impl Executor + ?Sized)) -> plan::Result {
        executor.screen(&mut self.screens.iter().map(|it| it.0.clone()))?;
        executor.pick(&mut self.picks.iter().map(|it| it.0.clone()))
    }

    fn reference(&self, inputs: &[View], outputs: &mut [ViewMut]) -> plan::Result<usize> {
        let dst = outputs[0].bytes_mut();
        let element = |plan: &Segments, at: usize| {
            &inputs[plan.input].bytes()[at * plan.dtype.size()..][..plan.dtype.size()]
        };
        for (Screening { segments, bar }, rows) in &self.screens {
            let bits =
                |at| element(segments, at).iter().rfold(0, |bits, &it| bits << 8 | u32::from(it));
            for (mark, row) in dst[segments.dst..].iter_mut().zip(rows) {
                *mark |= u8::from(row.iter().any(|&at| bits(at) ^ bar.flip >= bar.least));
            }
        }
        for (plan @ Picking { segments, .. }, rows) in &self.picks {
            for (place, &number) in inputs[0].bytes()[plan.list..].as_chunks().0.iter().enumerate()
            {
                let row =
                    usize::try_from(i64::from(i32::from_ne_bytes(number)) - i64::from(plan.first));
                let room = dst[segments.dst + place * plan.row_stride..].chunks_mut(plan.size());
                for (to, &at) in
                    room.zip(row.ok().and_then(|it| rows.get(it)).into_iter().flatten())
                {
                    match plan.widening {
                        Some(how) => how.apply(segments.dtype, element(segments, at), F32, to),
                        None => to.copy_from_slice(element(segments, at)),
                    }
                }
            }
        }
        Ok(0)
    }
}

fn verify(
    seeds: usize,
    draw: impl Fn(&mut Random) -> Result<(Planned, Vec<HostTensor>)>,
) -> Result<()> {
    let backends = backends();
    (0..seeds).try_for_each(|seed| {
        let (op, inputs) = draw(&mut Random::new(seed as u64, [16, 40, 150][seed % 3]))?;
        let case = Case { computes: true, ..Case::new(op, inputs) };
        backends[1..].iter().try_for_each(|backend| {
            let (found, _) = case.result(backend)?;
            case.compare_with(&backends[0], &found, 0)
                .with_context(|| format!("seed {seed}, on {backend}"))
        })
    })
}

#[test]
fn a_screen_marks_just_the_rows_that_reach_its_bar() -> Result<()> {
    verify(effort(600), |random| {
        let (mut inputs, mut screens, mut rows) = (Vec::new(), Vec::new(), 0);
        for input in 0..random.pick(&[1, 1, 2, 4]) {
            let dtype = random.pick(&[U8, I8, F16, F32]);
            let (part, len) = any_part(random, input, dtype);
            let rank = random.pick(&[-100, -1, 0, 1, 100]) << (8 * (dtype.size() - 1));
            let bar = Bar::of_rank(dtype, rank);
            // Whatever lies between the rows reaches the bar, as do about half of the rows.
            let mut keys = vec![bar.least; len];
            for &at in part.rows.iter().flatten() {
                let (any, passes) =
                    (random.rng.u32(..bar.least), random.one_in(2 * part.segments.len));
                keys[at] = if passes {
                    bar.least + random.rng.u32(..20)
                } else {
                    random.pick(&[any, bar.least - 1])
                };
            }
            let bytes = keys
                .iter()
                .flat_map(|key| (key ^ bar.flip).to_le_bytes().into_iter().take(dtype.size()));
            inputs.push(HostTensor { info: dense(dtype, &[len]), bytes: bytes.collect() });
            let segments = Segments { dst: random.pick(&[0, rows, rows]), ..part.segments };
            rows = rows.max(segments.dst + part.rows.len());
            screens.push((Screening { segments: segments.in_any_order(), bar }, part.rows));
        }
        let tensors =
            [inputs.iter().map(|it| it.info.clone()).collect(), vec![dense(Bool, &[rows])]];
        Ok((Planned { tensors, screens, picks: Vec::new() }, inputs))
    })
}

#[test]
fn a_pick_fetches_just_the_listed_rows() -> Result<()> {
    verify(effort(300), |random| {
        let (output, rows) =
            (random.pick(&[U8, I16, F32, F32, F32, I64]), random.pick(&[1, 7, 40]));
        let (mut inputs, mut picks, mut first) = (Vec::new(), Vec::new(), random.below(2));
        for input in 1..=random.pick(&[1, 1, 2, 4]) {
            let dtype = if output == F32 { random.pick(&[F32, F16, QU8, QI8]) } else { output };
            let (part, len) = any_part(random, input, dtype);
            let info = random.info(dtype.stored_as(), &[len])?;
            let quant = Quant::new(random.pick(&[0.07, 1e-42]), 3)?;
            let widening = match dtype {
                F16 => Some(Conversion::Cast),
                _ => dtype.is_quantized().then_some(Conversion::Dequantize(quant)),
            };
            let segments = Segments { dst: random.below(2) * output.size(), ..part.segments };
            let plan =
                Picking { segments, first: first as i32, list: 4, rows, row_stride: 0, widening };
            first += part.rows.len();
            inputs.push(random.bits(&info, 0));
            picks.push((plan, part.rows));
        }
        let columns = picks.iter().map(|it| it.0.segments.len).fold(0, usize::max) + 1;
        picks.iter_mut().for_each(|it| it.0.row_stride = columns * output.size());
        let numbers = (0..=rows)
            .map(|_| if random.one_in(9) { i32::MIN } else { random.below(first + 2) as i32 - 1 });
        inputs.insert(0, HostTensor::of(&[rows + 1], &numbers.collect::<Vec<_>>())?);
        let tensors = [
            inputs.iter().map(|it| it.info.clone()).collect(),
            vec![dense(output, &[rows, columns])],
        ];
        Ok((Planned { tensors, screens: Vec::new(), picks }, inputs))
    })
}

#[test]
fn a_detectors_tail_lists_only_the_anchors_that_pass() -> Result<()> {
    for is_blocked in [false, true] {
        // With no room for candidates, all are counted as left out.
        let options = DetectOptions::new().candidates(0);
        let case = yolov8_detector([160, 320], is_blocked, &options, Reordering::WhereItPays)?;
        let (mut ready, mut listed) = (case.pipeline.on_cpu()?, None);
        let (outputs, ran) = case.lend(|from, to| {
            ready.run_passes(0..2, from, to)?;
            listed = ready.rows_for(2, to);
            ready.run(from, to)
        });
        let candidates = ran.map(|_| outputs[3].elements::<i32>()[0] as usize)?;
        assert!((3..50).contains(&candidates), "{candidates}");
        assert_eq!(listed, Some(candidates), "{}", case.pipeline);
    }
    Ok(())
}

/// Skipping changes no result either.
#[test]
fn a_device_leaves_the_rows_past_a_count() -> Result<()> {
    const ROWS: usize = 555;
    let gpu = device();
    for seed in 0..effort(60).max(15) {
        let mut random = Random::new(seed as u64, 0);
        let mut shape = vec![random.pick(&[1, 3, 4]), random.pick(&[2, 16, 21])];
        let (axis, used) = (seed % 3, random.pick(&[0, 1, 4, 17, 50]));
        shape.insert(axis, ROWS);
        let across = (axis as i32 + 1 + random.below(2) as i32) % 3;
        let [reals, bytes] = [F32, I8].map(|dtype| dense(dtype, &shape));
        let (op, axis): (AnyOp, _) = match (seed / 3 % 5, axis - usize::from(axis as i32 > across))
        {
            (0, _) => (Arc::new(Elementwise::new(Function::Sigmoid, &[&reals])?), axis),
            (1, _) => (Arc::new(Softmax::new(&reals, across)?), axis),
            (2, kept) => (Arc::new(Reduce::new(&reals, Aggregate::Sum, &[across])?), kept),
            (3, kept) => (Arc::new(Reduce::new(&bytes, Aggregate::Sum, &[across])?), kept),
            (_, kept) => (Arc::new(ArgReduce::max(&bytes, &[across], I32)?), kept),
        };
        let (input, before) = (random.moderate(&op.inputs()[0], 0), random.bits(op.output(), 0));
        let (from, mut to) = (upload(&gpu, from_ref(&input))?, upload(&gpu, from_ref(&before))?);
        let count = gpu.upload(&dense(I32, &[]), &[used as i32])?;
        let count = RowCount { count: count.as_view(), scores: None, axis };
        op.configure(&gpu)?.run_by(
            &from[0].view(&input.info),
            &to[0].view_mut(&before.info),
            &count,
        )?;

        let found: Vec<u8> = gpu.download(&to[0])?;
        let expected = Case::of_pipeline(Pipeline::of(op.clone()), vec![input]);
        let expected = expected.result(&Backend::Reference)?.0.remove(0).bytes;
        let row = before.info.strides()[axis] as usize * before.info.dtype().size();
        for (number, found) in found.chunks(row).enumerate() {
            let wanted = match number % ROWS {
                place if place < used => &expected,
                place if place >= used + 128 => &before.bytes,
                _ => continue,
            };
            ensure!(found == &wanted[number * row..][..row], "seed {seed}, row {number} of {op:?}");
        }
    }
    Ok(())
}
