//! Drivers that fail, and drivers that are odd.

use anyhow::Result;
use clops_core::{DType, Floor, Gather, Reduction, Reverse, Scatter};
use clops_driver::{Device, DeviceKind, Error, IfMissing, Survey, Tensor};
use clops_harness::{Backend, Case, HostTensor};
use clops_pipeline::EVERY_PASS;
use clops_tests::layer::{self, Quirks};
use clops_tests::{basic_bundle, basic_cases, dense, effort, pipeline_case, scatter_case};

/// Fails each call in turn, from opening the device to dropping it. `work` asserts its own result.
fn fail_each_call(quirks: Quirks, work: impl Fn(Device) -> Result<(), Error>) {
    // With less effort, calls are sampled.
    for call in (0..).step_by(100 / effort(100).min(100)) {
        let result =
            layer::open(Quirks { fail_call: Some(call), ..quirks.clone() }).and_then(&work);
        let record = layer::record();
        let Some(failed) = record.failed else { return result.unwrap() };
        let message = result.err().map(|error| error.to_string());
        assert!(message.iter().all(|it| it.contains(failed)), "call {call}, {failed}: {message:?}");
        let leaks: usize = record.references.values().sum();
        assert_eq!(leaks, usize::from(failed.starts_with("clRelease")), "call {call}, {failed}");
    }
}

fn fail_each_call_of(case: &Case) {
    let bundle = basic_bundle();
    fail_each_call(Quirks::default(), |device| {
        clops_tests::load_bundle(&device, bundle, IfMissing::Fail)?;
        let (output, skipped) =
            case.result(&Backend::OpenCl(device)).map_err(|error| match error {
                clops_pipeline::Error::Device(error) => error,
                other => panic!("{other}"),
            })?;
        case.compare_with(&Backend::Reference, &output, skipped).unwrap();
        Ok(())
    });
}

#[test]
fn any_call_of_a_movement_a_scatter_or_a_pipeline_may_fail() -> Result<()> {
    let cases = basic_cases(40)?;
    cases[2..4].iter().chain(&cases[5..]).chain([&pipeline_case()?]).for_each(fail_each_call_of);
    Ok(())
}

#[test]
fn any_call_of_building_mapping_importing_and_waiting_may_fail() {
    let info = dense(DType::F32, &[2]);
    let quirks = Quirks { extensions: Some("cl_arm_import_memory_host"), ..Quirks::default() };
    fail_each_call(quirks, |device| {
        let mut floor = device.configure(&Floor::new(&info)?)?;
        let mut input = device.host_visible_tensor(&info)?;
        let mut output = device.import_host(&info, memmap2::MmapMut::map_anon(128).unwrap())?;
        device.import_host(&info, memmap2::MmapMut::map_anon(8).unwrap())?;
        device.map::<f32>(&mut input)?.copy_from_slice(&[1.5, -1.5]);
        floor.run(&input, &mut output)?;
        let (other, event) = (device.new_queue()?, device.event()?);
        other.wait_for(&event)?;
        event.is_done()?;
        event.wait()?;
        assert_eq!(other.map::<f32>(&mut output)?[..2], [1.0, -2.0]);
        device.export_bundle().map(drop)
    });
}

#[test]
fn a_run_after_a_failed_one_is_right() -> Result<()> {
    let case = scatter_case(300, 40, Reduction::Add)?;
    let backend = Backend::OpenCl(layer::open(Quirks::default())?);
    for call in (0..).step_by(100 / effort(100).min(100)) {
        let mut output = case.outputs.clone();
        let mut staged = backend.stage(&case.pipeline, &case.inputs, &mut output)?;
        layer::fail_in(call);
        if staged.run(EVERY_PASS, 1).is_ok() {
            return Ok(());
        }
        staged.run(EVERY_PASS, 1)?;
        let skipped = staged.fetch()?;
        case.compare_with(&Backend::Reference, staged.outputs, skipped)?;
    }
    unreachable!()
}

#[test]
fn each_kind_of_wait_reports_a_fault_once_on_each_queue() -> Result<()> {
    let (gpu, info) = (layer::open(Quirks::default())?, dense(DType::I32, &[1, 1]));
    let (other, indices, mut sums) = (gpu.new_queue()?, gpu.tensor(&info)?, gpu.tensor(&info)?);
    let mut add = gpu.configure(&Scatter::in_place(&info, &info, &info, Reduction::Add)?)?;
    add.run([&indices, &indices], &mut sums)?;
    type Wait<'a> = &'a dyn Fn(&mut Tensor) -> Result<(), Error>;
    let waits: [Wait; 7] = [
        &|_| gpu.finish(),
        &|_| gpu.event()?.wait(),
        &|_| gpu.event()?.is_done().map(drop),
        &|_| add.skipped().map(drop),
        &|tensor| gpu.read(tensor, &mut [0]),
        &|tensor| gpu.write(tensor, &[0]),
        &|tensor| gpu.map::<i32>(tensor).map(drop),
    ];
    let fault = Err(Error::Fault { message: "job 7 was killed".into() });
    for wait in waits {
        layer::report_fault(c"job 7 was killed\n");
        assert_eq!([wait(&mut sums), wait(&mut sums)], [fault.clone(), Ok(())]);
        assert_eq!([other.finish(), other.finish()], [fault.clone(), Ok(())]);
    }
    assert_eq!(gpu.new_queue()?.finish(), Ok(()));

    // The application may keep the context, and the driver go on reporting to it.
    drop((add, indices, sums, other, gpu));
    layer::report_fault(c"late");
    Ok(())
}

#[test]
fn a_drivers_advice_is_no_fault() -> Result<()> {
    let gpu = layer::open(Quirks::default())?;
    layer::report_fault(c"Performance hint: the buffer will be copied");
    assert_eq!(gpu.finish(), Ok(()));
    layer::report_fault(c"Warning: the job failed");
    assert!(gpu.finish().is_err());
    Ok(())
}

#[test]
fn a_device_that_would_give_other_bytes_is_passed_over() {
    use cl_sys::*;
    type Answers = &'static [(u32, &'static [u8])];
    let flaws: [(Answers, _); 4] = [
        (
            &[(CL_DEVICE_PROFILE, b"EMBEDDED_PROFILE\0"), (CL_DEVICE_EXTENSIONS, b"cl_khr_icd\0")],
            "64-bit integers",
        ),
        (
            &[(
                CL_DEVICE_SINGLE_FP_CONFIG,
                &const { (CL_FP_ROUND_TO_ZERO | CL_FP_INF_NAN).to_ne_bytes() },
            )],
            "towards zero",
        ),
        (&[(CL_DEVICE_LOCAL_MEM_SIZE, &const { 1024u64.to_ne_bytes() })], "local memory"),
        (&[(CL_DEVICE_MAX_PARAMETER_SIZE, &const { 256usize.to_ne_bytes() })], "of arguments"),
    ];
    for (answers, flaw) in flaws {
        let error = layer::open(Quirks { answers, ..Quirks::default() }).unwrap_err().to_string();
        assert!(error.contains(flaw), "{error}");
    }
}

#[test]
fn each_thread_hears_of_its_own_bad_indices_once() -> Result<()> {
    let (gpu, one) = (clops_tests::device(), dense(DType::I32, &[1]));
    let start = |index: i32| -> Result<Tensor, Error> {
        let (indices, mut output) = (gpu.upload(&one, &[index])?, gpu.tensor(&one)?);
        gpu.configure(&Gather::new(&one, &one, 0)?)?.run([&indices, &indices], &mut output)?;
        Ok(output)
    };
    let output = start(7)?;
    let others = std::thread::scope(|scope| scope.spawn(|| gpu.download::<i32>(&start(0)?)).join());
    assert_eq!(others.unwrap(), Ok(vec![0]));
    let error = Error::Invalid(clops_core::Error::OutOfRange { count: 1 });
    assert_eq!((gpu.download::<i32>(&output), gpu.finish()), (Err(error), Ok(())));
    Ok(())
}

#[test]
fn a_build_error_comes_with_its_log() -> Result<()> {
    let device = layer::open(Quirks { bad_source: true, ..Quirks::default() })?;
    let error = device.configure(&Floor::new(&dense(DType::F32, &[1]))?).unwrap_err().to_string();
    assert!(
        error.starts_with("clBuildProgram failed on round-f32") && error.contains("no_such_name"),
        "{error}"
    );
    Ok(())
}

#[test]
fn a_loader_without_platforms_is_explained() {
    let error = layer::open(Quirks { no_platforms: true, ..Quirks::default() }).unwrap_err();
    assert_eq!(
        error.to_string(),
        "no OpenCL device was found\n  the test layer: it has no platform"
    );
}

#[test]
fn a_gpu_behind_empty_platforms_and_a_cpu_runs_with_groups_of_64() -> Result<()> {
    let quirks = Quirks {
        empty_platforms: true,
        gpu_last: true,
        group_limit: Some(64),
        ..Quirks::default()
    };
    let survey = Survey::of(&layer::library(quirks));
    assert_eq!(survey.passed_over[..2], ["the test layer: Empty: it has no device"; 2]);
    assert_eq!((&*survey.best()?.name, survey.best()?.kind), ("Mali-LODX r0p0", DeviceKind::Gpu));
    let backend = Backend::OpenCl(survey.best()?.open()?);
    basic_cases(757)?.iter().try_for_each(|case| case.verify(&backend))
}

#[test]
fn up_to_four_inputs_and_a_few_tuples_take_one_launch() -> Result<()> {
    let backend = Backend::OpenCl(layer::open(Quirks::default())?);
    let cases = basic_cases(757)?;
    // Scatter into zeros has a launch to clear them.
    for (case, launches) in [(&cases[0], 1), (&cases[1], 1), (&cases[3], 1), (&cases[4], 2)] {
        let before = layer::launches();
        case.verify(&backend)?;
        assert_eq!(layer::launches() - before, launches, "{:?}", case.pipeline);
    }
    Ok(())
}

#[test]
fn long_work_is_split_into_bounded_launches() -> Result<()> {
    let backend = Backend::OpenCl(layer::open(Quirks::default())?);
    let bytes: Vec<_> = (0..5 << 18).map(|at: u32| (at % 251) as u8).collect();
    let input = HostTensor::of(&[bytes.len() / 5, 5], &bytes)?;
    let mirror = Case::new(Reverse::new(&input.info, &[0])?, vec![input]);
    // Emulators would take minutes over these, so there only the launches are looked at.
    let run = |case: &Case| match effort(100) {
        100.. => case.verify(&backend).unwrap(),
        _ => drop(layer::rehearse(|| drop(case.result(&backend)))),
    };
    run(&mirror);
    // Each item moves 64 single bytes, and one core takes 2^19 steps in a launch.
    assert_eq!((layer::launches(), layer::record().largest_launch), (3, 1 << 13));
    assert_eq!(layer::record().count("clFlush"), 2);

    // One slot's chain is cut every 2^14 updates, with a fill and six launches for each piece.
    run(&scatter_case(3 << 14, 1, Reduction::Add)?);
    assert_eq!(layer::launches(), 3 + 1 + 3 * 6);
    Ok(())
}

#[test]
fn scratch_memory_follows_the_tuples_and_not_the_output() -> Result<()> {
    let device = layer::open(Quirks::default())?;
    let scratch = |count, slots, reduction| {
        let [output, updates] = [slots, count].map(|len| dense(DType::F32, &[len]));
        let op = Scatter::in_place(&output, &dense(DType::I32, &[count, 1]), &updates, reduction);
        let before = layer::record().buffer_bytes;
        device.configure(&op.unwrap()).unwrap();
        layer::record().buffer_bytes - before
    };
    for reduction in [Reduction::Update, Reduction::Add] {
        assert_eq!(scratch(1000, 10, reduction), scratch(1000, 10_000_000, reduction));
        assert!(scratch(10_000, 10, reduction) <= 40 * 10_000);
    }
    Ok(())
}
