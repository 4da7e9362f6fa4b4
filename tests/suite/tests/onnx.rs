//! What only the library does with ONNX cuts. `tests/test_onnx_*.py` hold their results to ONNX Runtime's.

use anyhow::Result;
use clops_core::DType::*;
use clops_core::*;
use clops_harness::HostTensor;
use clops_harness::random::Random;
use clops_harness::workloads::{YOLOV8_TAIL, yolov8_tail};
use clops_pipeline as pipeline;
use clops_pipeline::onnx::{Error, Input, Model};
use clops_tests::known::row;
use clops_tests::{assert_tested, dense, run};

/// A field of Protocol Buffers that holds under 16,384 bytes.
fn field(tag: u8, bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let len = bytes.as_ref().len();
    [&[tag << 3 | 2, len as u8 | 0x80, (len >> 7) as u8], bytes.as_ref()].concat()
}

/// A model of opset 17 with no declarations. Each node is its output, its operator and its inputs.
fn model(nodes: &[&str]) -> Result<Model> {
    let node = |words: &&str| {
        let tags = [2, 4].into_iter().chain(std::iter::repeat(1));
        let fields = tags.zip(words.split(' ')).flat_map(|(tag, word)| field(tag, word));
        field(1, fields.collect::<Vec<_>>())
    };
    let graph: Vec<_> = nodes.iter().flat_map(node).collect();
    Ok(Model::from_bytes([field(7, graph), field(8, [2 << 3, 17])].concat())?)
}

/// `[1, blocks, rows, columns, 16]` of codes as `[1, channels, rows, columns]` of f32.
fn unpacked(blocks: &HostTensor, channels: usize) -> Result<HostTensor> {
    let (&[_, _, rows, columns, _], Some(quant)) = (blocks.info.shape(), blocks.info.quant())
    else {
        unreachable!()
    };
    let real = |(channel, pixel): (usize, usize)| {
        let code = blocks.bytes[(channel / 16 * rows * columns + pixel) * 16 + channel % 16] as i8;
        (i32::from(code) - quant.zero_point()) as f32 * quant.scale()
    };
    let places = (0..channels).flat_map(|channel| (0..rows * columns).map(move |it| (channel, it)));
    Ok(HostTensor::of(&[1, channels, rows, columns], &places.map(real).collect::<Vec<_>>())?)
}

#[test]
fn an_npus_blocks_give_the_bytes_of_their_floats_in_as_few_passes() -> Result<()> {
    let (plain, blocked) = (yolov8_tail([32, 64], false)?, yolov8_tail([32, 64], true)?);
    assert!(blocked.passes().len() <= plain.passes().len(), "{blocked}");
    let mut random = Random::new(0, 0);
    let codes: Vec<_> = blocked.inputs().iter().map(|info| random.bits(info, 16)).collect();
    let reals = codes.iter().map(|it| unpacked(it, 16 * it.info.shape()[1]));
    assert!(run(&blocked, &codes)? == run(&plain, &reals.collect::<Result<Vec<_>>>()?)?);
    Ok(())
}

#[test]
fn the_manual_shows_a_recipe_that_runs() -> Result<()> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, YOLOV8_TAIL)?;
    let (path, from) =
        (file.path(), ["boxes8", "classes8", "boxes16", "classes16", "boxes32", "classes32"]);
    let (blocks, channels) =
        (yolov8_tail([32, 32], true)?.inputs().to_vec(), [64, 80].into_iter().cycle());

    let cut = Model::open(path)?.cut(&from, &["output0"])?;
    let inputs: Vec<_> =
        blocks.iter().zip(channels).map(|(info, count)| Input::blocked(info, count)).collect();
    let pipeline = cut.pipeline(&inputs)?;

    assert_eq!(pipeline.outputs(), [dense(F32, &[1, 84, 21])]);
    assert_tested(include_str!("../../../docs/onnx.md"), include_str!("onnx.rs"));
    Ok(())
}

#[test]
fn padded_blocks_strides_and_codes_fuse_into_the_first_pass() -> Result<()> {
    let negate = model(&["y Neg x"])?.cut(&["x"], &["y"])?;
    let info = dense(I8, &[1, 2, 3, 5, 16]).with_quant(Quant::new(0.25, -7)?)?;
    let blocks = Random::new(0, 0).bits(&info, 0);
    let pipeline = negate.pipeline(&[Input::blocked(&info, 21)])?;
    let expected: Vec<_> = unpacked(&blocks, 21)?.elements::<f32>().iter().map(|it| -it).collect();
    assert_eq!(run(&pipeline, &[blocks])?, [HostTensor::of(&[1, 21, 3, 5], &expected)?]);
    assert_eq!(pipeline.passes().len(), 1);
    let message = negate.pipeline(&[Input::blocked(&info, 33)]).unwrap_err().to_string();
    assert!(message.contains("room for 32 channels, not 33"), "{message}");

    // The caller's scale takes the place of the model's.
    let (scale, cut) =
        (row(&[2f32]), model(&["y DequantizeLinear x scale"])?.cut(&["x", "scale"], &["y"])?);
    let info = dense(I8, &[2]).with_layout(&[-2], 2)?.with_quant(Quant::new(0.25, 1)?)?;
    let pipeline = cut.pipeline(&[Input::tensor(&info), Input::constant(scale.view())])?;
    let codes = HostTensor { info, bytes: vec![3, 0, 0xfb] };
    assert_eq!(run(&pipeline, &[codes])?, [row(&[-1.5f32, 0.5])]);
    assert_eq!(pipeline.passes().len(), 1);
    Ok(())
}

/// A mean that divides by a folded `Size` would be silently wrong.
#[test]
fn a_shorter_input_is_refused() -> Result<()> {
    let cut = model(&["y Neg x", "size Size x"])?.cut(&["x"], &["y", "size"])?;
    let refusal =
        cut.pipeline(&[Input::tensor(&dense(F32, &[4]))])?.outputs_for(&[dense(F32, &[3])]);
    assert!(matches!(refusal, Err(pipeline::Error::FixedLength { configured: 4, found: 3, .. })));
    Ok(())
}

#[test]
fn a_length_that_depends_on_the_data_is_counted_or_waited_for() -> Result<()> {
    let model = model(&["kept Compress x mask", "negated Neg kept", "sum ReduceSum negated"])?;
    let mask = HostTensor { info: dense(Bool, &[3]), bytes: vec![1, 0, 1] };
    let given = [row(&[1f32, 2.0, 4.0]), mask];
    let inputs = [Input::tensor(&given[0].info), Input::tensor(&given[1].info)];

    let cut = model.cut(&["x", "mask"], &["negated"])?;
    assert!(
        matches!(cut.pipeline(&inputs), Err(Error::DependsOnData { name }) if name == "negated")
    );
    let section = cut.build(&inputs)?;
    let outputs = run(section.pipeline(), &given)?;
    let trimmed = section.trimmed(0, &[outputs[0].view(), outputs[1].view()])?;
    assert!(section.wait().is_none() && section.trimmed(0, &[outputs[0].view()]).is_err());
    assert_eq!(outputs[0].elements::<f32>()[..trimmed.len()], [-1.0, -4.0]);

    let first = model.cut(&["x", "mask"], &["sum"])?.build(&inputs)?;
    let (wait, tensors) =
        (first.wait().unwrap(), [&given[..], &run(first.pipeline(), &given)?].concat());
    assert_eq!(wait.to_string(), "the length of \"negated\"");
    assert!(wait.resume(&[]).is_err() && wait.resume(&[given[0].view()]).is_err());
    let last =
        wait.resume(&wait.awaited().iter().map(|&it| tensors[it].view()).collect::<Vec<_>>())?;
    assert_eq!(run(last.pipeline(), &tensors)?, [row(&[-5f32])]);
    Ok(())
}

#[test]
fn only_inputs_whose_elements_reach_a_setting_decide_shapes() -> Result<()> {
    let model = model(&["own Shape x", "shape Mul own times", "y Expand x shape"])?;
    let cut = model.cut(&["x", "times"], &["y"])?;
    assert_eq!([0, 1].map(|input| cut.decides_shape(input)), [false, true]);
    Ok(())
}

#[test]
fn a_refusal_suggests_cuts_that_work() -> Result<()> {
    let model = model(&["a Neg x", "b Atan a", "c Abs b", "d Sinh c", "y Add d a"])?;
    let Err(Error::Refused(refusal)) = model.cut(&["x"], &["y"]) else { panic!("it was taken") };
    let suggestions = [refusal.before().unwrap(), refusal.after().unwrap()];
    assert_eq!(
        suggestions.map(ToString::to_string),
        ["--from x --until a", "--from a --from d --until y"]
    );
    Ok(())
}

/// Every start of a model, and seeded changes to its bytes.
#[test]
fn a_damaged_file_never_panics() {
    let infos = yolov8_tail([32, 32], false).unwrap().inputs().to_vec();
    let build = |bytes: &[u8]| {
        Model::from_bytes(bytes)?
            .cut(&[], &[])?
            .build(&infos.iter().map(Input::tensor).collect::<Vec<_>>())
    };
    assert!((0..YOLOV8_TAIL.len()).step_by(7).all(|len| build(&YOLOV8_TAIL[..len]).is_err()));
    let (mut random, mut built) = (Random::new(0, 0), 0);
    for _ in 0..clops_tests::effort(1500).max(100) {
        let mut bytes = YOLOV8_TAIL.to_vec();
        bytes[random.below(YOLOV8_TAIL.len())] = random.rng.u8(..);
        built += usize::from(build(&bytes).is_ok());
    }
    assert!(built > 0, "no change got as far as the operators");
}
