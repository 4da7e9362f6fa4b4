//! What building a pipeline fuses, folds, drops and refuses.

use anyhow::Result;
use clops_core::DType::*;
use clops_core::{AxisRange, Function, Operand, View, ViewMut};
use clops_driver::{Device, IfMissing, bundle::Bundle};
use clops_harness::Case;
use clops_harness::random::Random;
use clops_pipeline::{Builder, Error, Pipeline, Value};
use clops_tests::{agreed, dense, device, effort};

/// Holds the pipeline to its steps on every backend, and returns its count of passes.
fn passes(steps: Builder, output: Value) -> Result<usize> {
    let (pipeline, mut random) = (steps.finish(&[output])?, Random::new(7, 500));
    let inputs =
        pipeline.inputs().iter().map(|info| random.numbers(info)).collect::<Result<_, _>>()?;
    agreed(&Case { computes: true, ..Case::of_pipeline(pipeline.clone(), inputs) })?;
    Ok(pipeline.passes().len())
}

/// `[1, 2, 3, 5, 16]` as an NPU stores `[1, 21, 3, 5]`, after `skipped` other channels.
fn unpacked(steps: &mut Builder, skipped: i64) -> Result<Value> {
    let blocks = steps.input(&dense(F32, &[1, 2, 3, 5, 16]))?;
    let by_channel = steps.transpose(blocks, &[0, 1, 4, 2, 3])?;
    let padded = steps.reshape(by_channel, &[1, 32, 3, 5])?;
    Ok(steps.slice(padded, &[AxisRange::new(1, skipped, skipped + 21)])?)
}

fn packed(steps: &mut Builder, planes: Value) -> Result<Value> {
    let &[_, channels, height, width] = steps.info(planes)?.shape() else {
        anyhow::bail!("not NCHW")
    };
    let padded =
        steps.pad(planes, &[[0, 0], [0, (32 - channels) as isize], [0, 0], [0, 0]], 0f32)?;
    let blocks = steps.reshape(padded, &[1, 2, 16, height, width])?;
    Ok(steps.transpose(blocks, &[0, 1, 3, 4, 2])?)
}

#[test]
fn movement_a_border_eight_steps_and_any_view_are_one_pass() -> Result<()> {
    for (skipped, is_joined) in [(0, false), (3, false), (0, true), (5, true)] {
        let mut steps = Pipeline::builder();
        let planes = unpacked(&mut steps, skipped)?;
        let mirrored = steps.reverse(planes, &[1, 3])?;
        let mut value = match is_joined {
            true => {
                let others =
                    [1, 2, 1].map(|width| steps.input(&dense(F32, &[1, 21, 3, width])).unwrap());
                steps.concat(&[others[0], mirrored, others[1], others[2]], 3)?
            }
            false => steps.pad(mirrored, &[[0, 0], [0, 0], [0, 0], [1, 3]], 0.5f32)?,
        };
        let tensors =
            [&[3, 9][..], &[21, 3, 9], &[9]].map(|shape| steps.input(&dense(F32, shape)).unwrap());
        let functions = [Function::Add, Function::Mul, Function::Max, Function::Sub];
        for (step, function) in functions.repeat(2).into_iter().enumerate() {
            let by_channel = steps.constant(&[21, 1, 1], &[step as f32 + 0.5; 21])?;
            value = steps.call(function, &[value, *tensors.get(step).unwrap_or(&by_channel)])?;
        }
        let output = if is_joined {
            steps.transpose(value, &[0, 2, 3, 1])?
        } else {
            packed(&mut steps, value)?
        };
        assert_eq!(passes(steps, output)?, 1, "{skipped} skipped, joined: {is_joined}");
    }
    Ok(())
}

#[test]
fn bytes_that_meet_only_constants_match_through_a_table() -> Result<()> {
    let mut steps = Pipeline::builder();
    let (pixels, means) =
        (steps.input(&dense(U8, &[9, 31, 3]))?, steps.constant(&[3], &[1f32, 20.0, 99.0])?);
    let real = steps.cast(pixels, F32)?;
    let ratios = steps.div(real, means)?;
    let scores = steps.sigmoid(ratios)?;
    let planes = steps.transpose(scores, &[2, 0, 1])?;
    assert_eq!(passes(steps, planes)?, 1);
    Ok(())
}

/// The CPU runs such a pass in pieces, one for each joined input.
#[test]
fn joins_of_long_inputs_match_through_any_view() -> Result<()> {
    let every = |axis, start, step| AxisRange::new(axis, start, 1 << 40).step_by(step);
    let backwards = AxisRange::new(1, -1, -1 << 40).step_by(-1);
    for range in [every(0, 0, 1), every(0, 1, 2), every(1, 7, 1), every(1, 2, 3), backwards] {
        let mut steps = Pipeline::builder();
        let [left, right] = [900, 1001].map(|len| steps.input(&dense(F32, &[3, len])));
        let (left, right, codes) = (left?, right?, steps.input(&dense(U8, &[1901, 2]))?);
        let (floors, shares) = (steps.floor(right)?, steps.sigmoid(left)?);
        let above = steps.concat(&[shares, floors], 1)?;
        let (columns, two) = (steps.transpose(codes, &[1, 0])?, steps.constant(&[], &[2f32])?);
        let real = steps.cast(columns, F32)?;
        let halves = steps.div(real, two)?;
        let joined = steps.concat(&[above, halves, above], 0)?;
        let chosen = steps.slice(joined, &[range])?;
        assert_eq!(passes(steps, chosen)?, 1);
    }
    Ok(())
}

#[test]
fn what_does_not_fit_splits_by_itself() -> Result<()> {
    let mut steps = Pipeline::builder();
    let mut sum = steps.input(&dense(I32, &[6, 4]))?;
    for _ in 0..19 {
        let other = steps.input(&dense(I32, &[6, 4]))?;
        sum = steps.add(sum, other)?;
    }
    assert_eq!(passes(steps, sum)?, 3);

    let mut steps = Pipeline::builder();
    let matrix = steps.input(&dense(I32, &[6, 4]))?;
    let turned = steps.transpose(matrix, &[1, 0])?;
    let reshaped = steps.reshape(turned, &[6, 4])?;
    assert_eq!(passes(steps, reshaped)?, 2);
    Ok(())
}

#[test]
fn constants_are_folded_and_unused_steps_dropped() -> Result<()> {
    let mut steps = Pipeline::builder();
    let x = steps.input(&dense(F32, &[2]))?;
    let table = steps.constant(&[3], &[1f32, 2.0, 3.0])?;
    let picks = steps.constant(&[2], &[2, 0])?;
    let picked = steps.gather(table, picks, 0)?;
    steps.gather(x, picks, 0)?;
    let sum = steps.add(x, picked)?;
    let printed = steps.finish(&[sum])?.to_string();
    assert_eq!(
        printed,
        "add: from input 0 to output 0, f32 [2]\n0 bytes of temporaries, 0 of constants"
    );
    Ok(())
}

#[test]
fn temporaries_share_memory_and_the_limit_on_steps_holds() -> Result<()> {
    let mut steps = Pipeline::builder();
    let (mut value, order) =
        (steps.input(&dense(U8, &[1000]))?, steps.input(&dense(I32, &[1000]))?);
    for _ in 0..effort(10_000) {
        value = steps.gather(value, order, 0)?;
    }
    assert_eq!(steps.finish(&[value])?.temporary_bytes(), 2 * 1024);

    let (mut steps, info) = (Pipeline::builder(), dense(U8, &[]));
    let refused =
        std::iter::repeat_with(|| steps.input(&info)).enumerate().find(|(_, added)| added.is_err());
    assert_eq!(refused, Some((100_000, Err(Error::TooManySteps { limit: 100_000 }))));
    Ok(())
}

#[test]
fn a_refusal_names_its_step_and_changes_nothing() -> Result<()> {
    let mut steps = Pipeline::builder();
    let (x, indices) = (steps.input(&dense(F32, &[4]))?, steps.input(&dense(I32, &[4, 1]))?);
    assert_eq!(
        steps.add(x, indices).unwrap_err().to_string(),
        "step 2 (add): input 1: expected type f32, found i32"
    );
    assert!(matches!(steps.constant(&[3], &[1u8]), Err(Error::Step { step: 2, .. })));
    assert_eq!(Pipeline::builder().floor(x), Err(Error::ForeignValue));
    Ok(())
}

#[test]
fn a_run_may_have_fewer_points_unless_a_step_depends_on_their_number() -> Result<()> {
    let infos = |a, b, c| [a, b, c].map(|len| dense(F32, &[len, 2]));
    let mut steps = Pipeline::builder();
    let [a, b, c] = infos(5, 5, 5).map(|info| steps.input(&info).unwrap());
    let sum = steps.add(a, b)?;
    let outputs = [steps.transpose(sum, &[1, 0])?, steps.reverse(c, &[0])?];
    let pipeline = steps.finish(&outputs)?;
    assert_eq!(pipeline.outputs_for(&infos(3, 3, 5))?, [dense(F32, &[2, 3]), dense(F32, &[5, 2])]);
    let differs =
        clops_core::Error::Extent { operand: Operand::Input(1), axis: 0, expected: 3, found: 4 };
    assert_eq!(pipeline.outputs_for(&infos(3, 4, 5)), Err(differs.into()));
    assert_eq!(
        pipeline.outputs_for(&infos(3, 3, 4)),
        Err(Error::FixedLength { input: 2, configured: 5, found: 4, step: 5 })
    );

    // The last output is too short, and the first is not written either.
    let (inputs, mut first, mut second) = (infos(5, 5, 5), [0f32; 10], [0f32; 9]);
    let views = inputs.each_ref().map(|info| View::new(info, &[1f32; 10]));
    let mut outputs =
        [ViewMut::new(&pipeline.outputs()[0], &mut first), ViewMut::new(&inputs[2], &mut second)];
    assert!(matches!(
        pipeline.on_cpu()?.run(&views, &mut outputs),
        Err(Error::Output { output: 1, .. })
    ));
    assert_eq!(first, [0.0; 10]);
    Ok(())
}

#[test]
fn a_pipeline_saves_just_its_kernels_and_they_serve_any_chain() -> Result<()> {
    let chain = |function| -> Result<Pipeline> {
        let mut steps = Pipeline::builder();
        let x = steps.input(&dense(F32, &[3]))?;
        let whole = steps.floor(x)?;
        let y = steps.call(function, &[whole])?;
        Ok(steps.finish(&[y])?)
    };
    let gpu = device();
    gpu.configure(&clops_core::Fill::new(&dense(U8, &[1]), 0u8)?)?;
    let bundle = chain(Function::Exp)?.on(&gpu)?.export_bundle()?;
    assert_eq!(
        Bundle::parse(&bundle)?.entries().map(|entry| entry.name).collect::<Vec<_>>(),
        ["pass"]
    );

    let fresh = Device::open()?;
    clops_tests::load_bundle(&fresh, &bundle, IfMissing::Fail)?;
    let (x, mut y) =
        (fresh.upload(&dense(F32, &[3]), &[4.5f32, 9.0, 0.2])?, fresh.tensor(&dense(F32, &[3]))?);
    chain(Function::Sqrt)?.on(&fresh)?.run(&x, &mut [&mut y])?;
    assert_eq!(fresh.download::<f32>(&y)?, [2.0, 3.0, 0.0]);
    Ok(())
}
