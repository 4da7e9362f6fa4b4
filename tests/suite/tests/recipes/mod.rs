//! The recipes of docs/selecting.md, word for word.

use anyhow::Result;
use clops_core::*;
use clops_harness::HostTensor;
use clops_pipeline::Pipeline;
use clops_tests::known::row;
use clops_tests::{assert_tested, run};

#[test]
fn the_manual_shows_these_recipes() {
    assert_tested(include_str!("../../../../docs/selecting.md"), include_str!("mod.rs"));
}

#[test]
fn a_detector_with_keypoints() -> Result<()> {
    let quant = Quant::new(1.0 / 128.0, 0)?;
    let mut steps = Pipeline::builder();
    let head = steps.input(&TensorInfo::new(DType::I8, &[56, 8400])?.with_quant(quant)?)?;
    let options = DetectOptions::new().classes(1).most(20).size(640, 640);
    let [rows, anchors, count, _] = steps.detect(head, &options)?;
    let picked = steps.gather(head, anchors, 1)?;
    let codes = steps.slice(picked, &[AxisRange::new(0, 5, 56)])?;
    let keypoints = steps.dequantize(codes, DType::F32)?; // [51, 20], as the model gives them
    let pipeline = steps.finish(&[rows, keypoints, count])?;

    let mut head = HostTensor::zeroed(&TensorInfo::new(DType::I8, &[56, 8400])?.with_quant(quant)?);
    for (row, code) in [(0, 40), (1, 60), (2, 8), (3, 4), (4, 64), (5, 32), (55, 96)] {
        head.bytes[row * 8400 + 777] = code;
    }
    let outputs = run(&pipeline, &[head])?;
    let keypoints = outputs[1].elements::<f32>();
    assert_eq!(outputs[0].elements::<f32>()[..6], [180.0, 290.0, 220.0, 310.0, 0.5, 0.0]);
    assert_eq!((keypoints[0], keypoints[50 * 20]), (0.25, 0.75));
    assert_eq!(outputs[2].elements::<i32>(), [1]);
    Ok(())
}

#[test]
fn a_class_map() -> Result<()> {
    let (mut codes, mut class_map) = (vec![0i8; 21 * 512 * 512], vec![9u8; 512 * 512]);
    codes[20 * 512 * 512 + 1] = 5;
    let logits = TensorInfo::new(DType::I8, &[21, 512, 512])?;
    ArgReduce::max(&logits, &[0], DType::U8)?.run(&codes, &mut class_map)?;
    assert_eq!(class_map[..3], [0, 20, 0]);

    let mut codes = vec![0i8; 32 * 512 * 512];
    // In the first pixel, class 17 is the best, as position 21 is padding.
    (codes[16 * 512 * 512 + 1], codes[16 * 512 * 512 + 5]) = (5, 100);
    let blocks = TensorInfo::new(DType::I8, &[2, 512, 512, 16])?;
    ArgReduce::max(&blocks, &[0, 3], DType::U8)?.first(21)?.run(&codes, &mut class_map)?;
    assert_eq!(class_map[..3], [17, 0, 0]);
    Ok(())
}

#[test]
fn a_top_five() -> Result<()> {
    let mut steps = Pipeline::builder();
    let logits = steps.input(&TensorInfo::new(DType::F32, &[1000])?)?;
    let shares = steps.softmax(logits, 0)?;
    let [best_shares, classes] = steps.top_k(shares, 0, 5)?;

    let mut logits = [0f32; 1000];
    (logits[281], logits[7]) = (200.0, 200.0);
    let outputs = run(&steps.finish(&[best_shares, classes])?, &[row(&logits)])?;
    assert_eq!(outputs, [row(&[0.5f32, 0.5, 0.0, 0.0, 0.0]), row(&[7i32, 281, 0, 1, 2])]);
    Ok(())
}
