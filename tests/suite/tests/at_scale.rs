//! The benchmark's random layouts, and other cases that are too large for the seeded ones, on a device.
//! Only there does a work-item make many rounds of moves, and a transpose take many tiles.

use anyhow::{Context, Result};
use clops_core::DType::{self, *};
use clops_core::*;
use clops_harness::random::Random;
use clops_harness::workloads::{self, Work};
use clops_harness::{Backend, Case, HostTensor};
use clops_pipeline::{AnyOp, Pipeline};
use clops_tests::known::row;
use clops_tests::layer::{self, Quirks};
use clops_tests::{dense, device, effort};
use std::sync::Arc;

#[test]
fn at_scale_random_layouts_match_the_cpu() -> Result<()> {
    for (seed, (is_fast, group_limit)) in (0..).zip([(true, None), (false, None), (true, Some(64))])
    {
        let quirks = Quirks { fast_local_memory: Some(is_fast), group_limit, ..Quirks::default() };
        let backend = Backend::OpenCl(layer::open(quirks)?);
        let (count, shrink) = (effort(100) as u16 + 44, 60_000 / effort(100) as u16);
        let mut compared = 0;
        for layout in workloads::layouts(seed, count, shrink, false)? {
            let Work { case, traffic, .. } = layout.work(1)?;
            // A layout holds at least one picture, which may be too much for an interpreter.
            if traffic > effort(4 << 20) {
                continue;
            }
            case.verify_against(&Backend::Cpu(1), &backend).context(layout.name)?;
            compared += 1;
        }
        assert!(compared > 0, "every layout of seed {seed} was too large");
    }
    Ok(())
}

#[test]
fn at_scale_a_long_row_of_any_length_is_copied_whole() -> Result<()> {
    for (length, offset) in [((8 << 20) + 4099, 0), (8 << 20, 5)] {
        let input = Random::new(0, 0).bits(&dense(U8, &[length]).with_offset(offset)?, 0);
        let case = Case::new(Reverse::new(&input.info, &[])?, vec![input]);
        let (found, _) = case.result(&Backend::OpenCl(device()))?;
        assert!(found[0].bytes == case.inputs[0].bytes[offset..], "{length} bytes from {offset}");
    }
    Ok(())
}

/// Work-items look up several tuples at once, until one of them is out of range.
#[test]
fn at_scale_gathers_skip_a_few_tuples_among_many() -> Result<()> {
    let (mut random, backend) = (Random::new(0, 0), Backend::OpenCl(device()));
    for (dtype, width) in [(U8, 1), (U8, 3), (U8, 13), (U8, 131), (U16, 3), (U16, 115), (U32, 4)] {
        let count = effort(40_000).max(4000) / width + 1;
        let mut index = |_| match random.one_in(200) {
            true => random.pick(&[-22, 21, i32::MIN, i32::MAX]),
            false => random.below(42) as i32 - 21,
        };
        let indices = HostTensor::of(&[count], &(0..count).map(&mut index).collect::<Vec<_>>())?;
        // Oclgrind takes a whole block for uninitialised if any of its padding is.
        let table = random.bits(&dense(dtype, &[21, width]), 16);
        let op = Gather::new(&table.info, &indices.info, 0)?.skip_out_of_range(true);
        Case::new(op, vec![table, indices]).verify(&backend).context(width)?;
    }
    Ok(())
}

/// The rows of such a slice look like the slices of many tuples.
#[test]
fn at_scale_gathers_count_one_tuple_of_a_broadcast_slice_once() -> Result<()> {
    let (data, index) = (dense(U8, &[2, 64, 3]), HostTensor::of(&[1], &[7])?);
    let rows = Random::new(0, 0).bits(&data.with_layout(&[3, 0, 1], 0)?, 16);
    let case =
        Case::new(Gather::new(&data, &index.info, 0)?.skip_out_of_range(true), vec![rows, index]);
    assert_eq!(case.result(&Backend::OpenCl(device()))?.1, 1);
    Ok(())
}

fn verify_cast(input: &HostTensor, to: DType) -> Result<()> {
    let op = Cast::new(&input.info, to)?;
    let case = Case { computes: true, ..Case::new(op, vec![input.clone()]) };
    case.verify(&Backend::OpenCl(device()))
}

/// Casts of f64 take a short cut where all of a work-item's numbers are normal as f32s.
#[test]
fn at_scale_doubles_near_a_tie_round_once() -> Result<()> {
    let mut random = Random::new(0, 0);
    let near_tie = |_| {
        let exponent = if random.one_in(8) {
            random.pick(&[896, 897, 1150, 1151])
        } else {
            995 + random.below(48)
        };
        // Half of the last place of an f32, an f16, a bf16 or anything else.
        let any = random.below(52);
        let half = 1 << random.pick(&[28, 41, 44, any]);
        let fraction =
            if random.one_in(8) { u64::MAX } else { random.rng.u64(..) } >> 12 & !(half - 1) | half;
        let bits = u64::from(random.rng.bool()) << 63 | (exponent as u64) << 52 | fraction;
        f64::from_bits(bits + random.below(3) as u64 - 1)
    };
    let doubles = row(&(0..effort(20_000).max(500)).map(near_tie).collect::<Vec<_>>());
    [F32, F16, BF16, I16, U8, Bool].into_iter().try_for_each(|to| verify_cast(&doubles, to))
}

#[test]
fn at_scale_every_16_bit_number_becomes_its_double() -> Result<()> {
    let all_bits: Vec<_> = (0..=u16::MAX).step_by(100 / effort(100).max(1)).collect();
    [F16, BF16, I16, U16].into_iter().try_for_each(|from| {
        verify_cast(&HostTensor { info: dense(from, &[all_bits.len()]), ..row(&all_bits) }, F64)
    })
}

/// Each slot's updates have their own size, so that sums stay subnormal, tie, overflow or meet an infinity.
#[test]
fn at_scale_sums_of_halves_round_at_each_step() -> Result<()> {
    const LARGEST: [usize; 6] = [0x0003, 0x0500, 0x3c00, 0x5400, 0x7400, 0x7c10];
    let (mut random, count) = (Random::new(0, 0), effort(12_000).max(1200));
    for (width, reduction) in [(1, Reduction::Add), (8, Reduction::Add), (3, Reduction::Sub)] {
        let slots: Vec<_> = (0..count).map(|_| random.below(LARGEST.len()) as i32).collect();
        let update = |at: usize| {
            random.below(LARGEST[slots[at / width] as usize]) as u16 | random.pick(&[0, 0x8000])
        };
        let bits: Vec<_> = (0..count * width).map(update).collect();
        let updates = HostTensor { info: dense(F16, &[count, width]), ..row(&bits) };
        let (indices, output) = (HostTensor::of(&[count, 1], &slots)?, dense(F16, &[6, width]));
        let op = Scatter::into_zeros(&output, &indices.info, &updates.info, reduction)?;
        let case = Case { computes: true, ..Case::new(op, vec![indices, updates]) };
        case.verify(&Backend::OpenCl(device())).context(width)?;
    }
    Ok(())
}

/// Segments of several chunks, runs that merge more than once, and candidates in several stretches.
#[test]
fn at_scale_selections_match_the_cpu() -> Result<()> {
    let long = effort(300_000).max(9000);
    for group_limit in [None, Some(32)].into_iter().skip(usize::from(effort(100) < 10)) {
        let backend = Backend::OpenCl(layer::open(Quirks { group_limit, ..Quirks::default() })?);
        let mut random = Random::new(0, 0);
        let mut check = |op: AnyOp| -> Result<()> {
            let mut inputs: Vec<_> = op.inputs().iter().map(|info| random.bits(info, 0)).collect();
            for input in &mut inputs {
                random.overwrite(input, |random| Some(random.below(999) as f64 / 1024.0));
            }
            let case = Case::of_pipeline(Pipeline::of(op), inputs);
            case.verify_against(&Backend::Cpu(1), &backend)?;
            case.verify_against(&Backend::Cpu(1), &Backend::Cpu(3))
        };
        for (shape, axis) in [(&[long][..], 0), (&[long / 4, 5], 0), (&[3, long / 8], 1)] {
            for dtype in [F32, I64] {
                let input = dense(dtype, shape);
                check(Arc::new(Reduce::new(&input, Aggregate::Mean, &[axis])?.keep_type()?))?;
                check(Arc::new(ArgReduce::min(&input, &[axis], I32)?.last_of_ties()))?;
            }
            check(Arc::new(Softmax::new(&dense(F32, shape), axis)?))?;
        }
        for (dtype, len, k) in [(U8, long, 3), (F32, long / 2, 300), (F64, long / 4, long / 4)] {
            check(Arc::new(TopK::largest(&dense(dtype, &[len]), 0, k, I32)?))?;
        }
        // These rank subranges first.
        for (dtype, shape, axis) in [(I64, [2, long / 7], 1), (U8, [long / 7, 3], 0)] {
            check(Arc::new(TopK::smallest(&dense(dtype, &shape), axis, 33, I32)?))?;
        }
        let planes = dense(I8, &[2, 21, 75]);
        check(Arc::new(ArgReduce::min(&planes, &[1], U8)?.last_of_ties()))?;
        check(Arc::new(Reduce::new(&planes, Aggregate::Max, &[1])?))?;
        check(Arc::new(NonZero::new(&dense(U8, &[9, long / 4]), long, I64)?))?;
        let (points, mask) = (dense(U8, &[long / 2, 3]), dense(Bool, &[long / 2]));
        check(Arc::new(Compress::new(&points, &mask, 0, long / 2)?))?;
        let boxes = effort(5000).max(1100);
        for [classes, len] in [[2, boxes], [if effort(100) < 10 { 9 } else { effort(70_000) }, 1]] {
            let infos = [[1, len, 4], [1, classes, len]].map(|shape| dense(F32, &shape));
            let options = SuppressionOptions::new(len, 0.02);
            check(Arc::new(NonMaxSuppression::new(&infos[0], &infos[1], &options)?))?;
        }
        let options = DetectOptions::new().score(0.02).iou(0.1).most(boxes - 9);
        for options in [options, options.score(0.957).candidates(33)] {
            check(Arc::new(Detect::new(&dense(F16, &[6, boxes]), &options)?))?;
        }
    }
    Ok(())
}

/// The CPU finds rivals by a grid, which boxes of many sizes take to its coarser levels. A device tries them all.
#[test]
fn at_scale_scattered_boxes_match_the_cpu() -> Result<()> {
    let (backend, anchors) =
        (Backend::OpenCl(layer::open(Quirks::default())?), effort(3000).max(1100));
    let plain = DetectOptions::new().classes(2).most(anchors / 2);
    let forms = [plain, plain.turned(), plain.weighted(1), plain.joined()];
    for seed in 0..effort(24).max(4) {
        let random = &mut Random::new(seed as u64, 0);
        let (unit, doublings) = (random.pick(&[1.0, 1e-6, 1e6]), random.pick(&[1.0, 4.0, 9.0]));
        let mut draw = |row| match (row, random.rng.f32()) {
            (0..4, _) if random.one_in(300) => {
                random.pick(&[f32::NAN, f32::INFINITY, -1e30, 1e30, 0.0])
            }
            (0 | 1, share) => (share - 0.5) * 100.0 * unit,
            (2 | 3, share) => (share * share * doublings).exp2() * unit,
            (4 | 5, share) => share,
            (_, share) => share * 7.0,
        };
        let reals: Vec<_> = (0..7 * anchors).map(|at| draw(at / anchors)).collect();
        let head = HostTensor::of(&[7, anchors], &reals)?;
        let options = forms[seed % 4].iou(random.pick(&[0.0, 0.1, 0.3, 0.6]));
        let options = random.pick(&[options, options.multi_label(), options.across_classes()]);
        let case =
            Case { computes: true, ..Case::new(Detect::new(&head.info, &options)?, vec![head]) };
        case.verify_against(&Backend::Cpu(1), &backend).context(seed)?;
        case.verify_against(&Backend::Cpu(1), &Backend::Cpu(3)).context(seed)?;
    }
    Ok(())
}
