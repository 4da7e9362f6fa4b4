//! What is refused, and which shorter runs a configured operator accepts.

use anyhow::Result;
use clops_core::DType::*;
use clops_core::*;
use clops_harness::random::Random;
use clops_harness::{Backend, Case, HostTensor};
use clops_pipeline::{EVERY_PASS, Op, Pipeline};
use clops_tests::known::{row, tensor};
use clops_tests::{agreed, dense, device, effort};
use std::sync::Arc;

#[track_caller]
fn refused<T>(result: Result<T, Error>, message: &str) {
    assert_eq!(result.map(drop).unwrap_err().to_string(), message);
}

#[test]
fn sizes_that_overflow_are_refused_on_every_target() {
    let half = 1 << (usize::BITS / 2);
    for shape in [&[half, half][..], &[usize::MAX], &[half, 0, half], &[usize::MAX / 8 + 1]] {
        assert_eq!(TensorInfo::new(F32, shape), Err(Error::SizeOverflow), "{shape:?}");
    }
    let (row, large) = (dense(U8, &[3]), dense(U8, &[usize::MAX / 2]));
    let refusals = [
        row.with_layout(&[isize::MAX], 0).err(),
        row.with_offset(usize::MAX).err(),
        Concat::new(vec![large.clone(); 3], 0).err(),
        Tile::new(&large, &[3]).err(),
        Pad::new(&large, &[[isize::MAX; 2]], PadMode::Edge).err(),
        Cast::new(&large, F64).err(),
        DepthToSpace::new(&dense(U8, &[1; 4]), half, DepthOrder::Dcr).err(),
    ];
    assert_eq!(refusals, [Some(Error::SizeOverflow); 7]);
}

#[test]
fn four_gibibytes_are_refused_before_any_allocation() {
    let (gpu, info) = (device(), TensorInfo::new(U8, &[1 << 16, 1 << 16]));
    // A 32-bit host cannot even describe it.
    assert_eq!(info.is_err(), usize::BITS == 32);
    let too_large = info.unwrap_or(dense(U8, &[i32::MAX as usize]));
    assert!(matches!(gpu.tensor(&too_large), Err(clops_driver::Error::TooLarge { .. })));
    let op = Reverse::new(&too_large, &[0]).unwrap();
    assert!(matches!(gpu.configure(&op), Err(clops_driver::Error::TooLarge { .. })));
}

#[test]
fn descriptors_are_checked() {
    refused(TensorInfo::new(U8, &[1; 9]), "rank 9 is above the limit of 8");
    refused(
        dense(U8, &[3]).with_layout(&[-1], 1),
        "the view reaches 1 elements before the start of its buffer",
    );
    refused(Quant::new(0.0, 0), "scale 0 is not finite and positive");
    refused(
        dense(I8, &[]).with_quant(Quant::new(1.0, 200).unwrap()),
        "zero point 200 is outside the range of qi8",
    );
}

#[test]
fn an_output_that_overlaps_itself_is_refused() {
    let info = dense(F32, &[3, 4]);
    for strides in [[0, 1], [3, 1], [1, 1], [-3, 1]] {
        let floor = Floor::new(&info).unwrap().with_output(&info.with_layout(&strides, 8).unwrap());
        assert!(matches!(floor, Err(Error::Overlap { .. })), "{strides:?}");
    }
}

#[test]
fn each_refusal_names_its_cause() -> Result<()> {
    let (matrix, tuples) = (dense(F32, &[2, 3]), dense(I32, &[4, 1]));
    let stored = |scale| dense(U8, &[4]).with_quant(Quant::new(scale, 0)?);
    refused(
        Floor::new(&tuples),
        "input 0: type i32 is not supported; expected f16, bf16, f32 or f64",
    );
    refused(
        Concat::new([matrix.clone(), dense(F32, &[3, 3])], 1),
        "input 1: expected extent 2 on axis 0, found 3",
    );
    refused(Concat::new([], 0), "at least one input is needed");
    refused(
        Scatter::new(&matrix, &tuples, &dense(F32, &[4, 2]), Reduction::Add),
        "updates: expected extent 3 on axis 1, found 2",
    );
    refused(
        Scatter::new(&matrix, &dense(I32, &[3]), &matrix, Reduction::Add),
        "indices: tuples of length 3 cannot address 2 axes",
    );
    refused(
        Scatter::new(&stored(1.0)?, &tuples, &stored(1.0)?, Reduction::Add),
        "add is not defined on qu8",
    );
    refused(
        Scatter::new(&stored(1.0)?, &tuples, &stored(2.0)?, Reduction::Max),
        "updates: expected scale 1 and zero point 0, found scale 2 and zero point 0",
    );
    assert!(matches!(
        Reverse::new(&stored(1.0)?, &[0])?.with_output(&stored(2.0)?),
        Err(Error::Quantization { .. })
    ));
    refused(Transpose::new(&matrix, &[0, -2]), "axis 0 is named twice");
    refused(Transpose::new(&matrix, &[0]), "expected one entry for each of the 2 axes, found 1");
    refused(Slice::new(&matrix, &[AxisRange::new(1, 0, 2).step_by(0)]), "the step on axis 1 is 0");
    refused(Broadcast::new(&matrix, &[4]), "extent 3 on axis 1 cannot be broadcast to 4");
    refused(Split::new(&matrix, 1, &[1, 1]), "the pieces add up to 2, but axis 1 has extent 3");
    refused(Stack::new([dense(U8, &[1; 8])], 0), "rank 9 is above the limit of 8");
    refused(
        Pad::new(&matrix, &[[-2, 1], [0, 0]], PadMode::Wrap),
        "axis 0 is empty, so only a constant can pad it",
    );
    refused(Pad::constant(&matrix, &[[0, 0]; 2], 1u8), "value: expected type f32, found u8");
    refused(
        SpaceToDepth::new(&dense(U8, &[1, 1, 4, 3]), 2, DepthOrder::Dcr),
        "extent 3 on axis 3 cannot be divided by 2",
    );
    refused(
        SpaceToDepth::new(&dense(U8, &[1, 1, 4, 4]), 0, DepthOrder::Dcr),
        "extent 4 on axis 2 cannot be divided by 0",
    );
    refused(
        GatherNd::new(&matrix, &tuples, 2),
        "indices: 2 batch axes are more than the 1 that the shapes allow",
    );
    refused(
        Dequantize::new(&dense(U8, &[1]), F32),
        "input 0: type u8 is not supported; expected qu8 or qi8",
    );
    Ok(())
}

#[test]
fn a_refused_run_writes_nothing() -> Result<()> {
    let mut random = Random::new(0, 0);
    let (good, gpu) = (dense(F32, &[2, 3]), device());
    let op = Concat::new(vec![good.clone(); 6], 1)?;
    let (mut short, untouched) = (random.bits(&good, 0), random.bits(op.output(), 0));
    short.bytes.pop();
    let bad = [dense(F32, &[3, 3]), dense(F32, &[2, 4]), dense(I32, &[2, 3]), dense(F32, &[6])]
        .map(|info| random.bits(&info, 0));
    // The fault is in the last input, which a second launch would take.
    for last in bad.into_iter().chain([short]) {
        let inputs = [vec![random.bits(&good, 0); 5], vec![last]].concat();
        for backend in [Backend::Cpu(1), Backend::Cpu(2), Backend::OpenCl(gpu.clone())] {
            let mut outputs = [untouched.clone()];
            let mut staged =
                backend.stage(&Pipeline::of(Arc::new(op.clone())), &inputs, &mut outputs)?;
            let Err(clops_pipeline::Error::Invalid(refusal)) = staged.run(EVERY_PASS, 1) else {
                panic!("{backend} ran")
            };
            assert_eq!(refusal.operand(), Some(Operand::Input(5)));
            staged.fetch()?;
            assert_eq!(staged.outputs[0], untouched);
        }
    }
    Ok(())
}

/// Holds a run into an output of this shape to the reference.
fn run_shorter(op: impl Op, inputs: &[HostTensor], shape: &[usize]) -> Result<()> {
    let output = Random::new(0, 0).bits(&dense(op.output().dtype(), shape), 0);
    agreed(&Case { outputs: vec![output], ..Case::new(op, inputs.to_vec()) }).map(drop)
}

#[test]
fn a_run_may_have_fewer_points_at_another_offset() -> Result<()> {
    let mut random = Random::new(0, 0);
    let (most, slots) = (effort(700).max(200), effort(3000).max(300));
    let (points, tuples, grid) =
        (dense(I32, &[most, 4]), dense(U32, &[most, 1]), dense(I32, &[slots, 4]));
    for count in [most, most * 2 / 3, 100, 1, 0] {
        let fewer = |info: &TensorInfo| info.narrow(0, most - count, count);
        let places: Vec<_> = (0..most).map(|_| random.below(slots + 100) as u32).collect();
        let indices = HostTensor { info: fewer(&tuples)?, ..row(&places) };
        let inputs = [indices, random.bits(&fewer(&points)?, 0)];
        run_shorter(ScatterMean::into_zeros(&grid, &tuples, &points)?, &inputs, grid.shape())?;
        for how in [Reduction::Update, Reduction::Add] {
            run_shorter(Scatter::into_zeros(&grid, &tuples, &points, how)?, &inputs, grid.shape())?;
        }
        run_shorter(Transpose::new(&points, &[1, 0])?, &inputs[1..], &[4, count])?;
    }
    Ok(())
}

#[test]
fn a_run_may_be_shorter_on_any_axis() -> Result<()> {
    let mut random = Random::new(0, 0);
    let (cache, token) = (dense(F16, &[2, 40, 8]), dense(F16, &[2, 1, 8]));
    let (frame, rows, ids) = (dense(U8, &[30, 90, 3]), dense(I32, &[9, 50]), dense(I32, &[200, 1]));
    for len in [39, 7, 0] {
        let parts = [random.bits(&cache.narrow(1, 0, len)?, 0), random.bits(&token, 0)];
        run_shorter(Concat::new([cache.clone(), token.clone()], 1)?, &parts, &[2, len + 1, 8])?;

        let region = [random.bits(&frame.narrow(0, 5, len / 2)?.narrow(1, len, 2 + len)?, 0)];
        run_shorter(Reverse::new(&frame, &[1])?, &region, region[0].info.shape())?;
        let pad = Pad::new(&frame, &[[0, 0], [3, 3], [0, 0]], PadMode::Reflect)?;
        run_shorter(pad, &region, &[len / 2, len + 8, 3])?;

        let columns: Vec<_> = (0..200).map(|_| random.below(10) as i32).collect();
        let updates = [tensor(&[200, 1], &columns), random.bits(&dense(I32, &[200, len]), 0)];
        let wide = dense(I32, &[200, 50]);
        run_shorter(Scatter::in_place(&rows, &ids, &wide, Reduction::Add)?, &updates, &[9, len])?;
        run_shorter(ScatterMean::in_place(&rows, &ids, &wide)?, &updates, &[9, len])?;
    }
    Ok(())
}

#[test]
fn a_supplied_output_keeps_the_shape_even_where_no_input_implies_it() -> Result<()> {
    let (bins, tuples, weights) = (dense(F32, &[3]), dense(I32, &[4, 1]), dense(F32, &[4]));
    let longer = dense(F32, &[100]);
    let refusal =
        Some(Error::Extent { operand: Operand::Output, axis: 0, expected: 3, found: 100 });
    let sum = Scatter::into_zeros(&bins, &tuples, &weights, Reduction::Add)?;
    let mean = ScatterMean::in_place(&bins, &tuples, &weights)?;
    assert_eq!(sum.with_output(&longer).err(), refusal);
    assert_eq!(mean.with_output(&longer).err(), refusal);
    assert_eq!(Fill::new(&bins, 1f32)?.with_output(&longer).err(), refusal);
    Ok(())
}

#[test]
fn an_even_split_shortens_only_its_last_piece() -> Result<()> {
    let five = dense(U8, &[5]);
    let sizes: Vec<_> = Split::even(&five, 0, 3)?.map(|piece| piece.output().len()).collect();
    assert_eq!(sizes, [2, 2, 1]);
    assert_eq!(
        Split::even(&five, 0, 4).err(),
        Some(Error::Indivisible { axis: 0, extent: 5, by: 4 })
    );
    assert_eq!(Split::new(&five, 0, &[2, 1, 1, 1])?.len(), 4);
    Ok(())
}

#[test]
fn bytes_are_not_taken_for_another_type_on_a_device() -> Result<()> {
    let gpu = device();
    let mut floats = gpu.tensor(&dense(F32, &[4]))?;
    let refusal = |operand| Some(Error::Type { operand, expected: F32, found: U8 }.into());
    assert_eq!(gpu.write(&mut floats, &[1u8; 4]).err(), refusal(Operand::Output));
    assert_eq!(gpu.download::<u8>(&floats).err(), refusal(Operand::Input(0)));
    assert_eq!(gpu.map::<u8>(&mut floats).err(), refusal(Operand::Output));
    assert_eq!(gpu.download::<u8>(&gpu.upload(&dense(Bool, &[1]), &[1u8])?)?, [1]);
    Ok(())
}
