//! Precompiled kernels.

use anyhow::Result;
use clops_core::{DType, Floor, Function};
use clops_driver::bundle::{self, Bundle, Entry, Identity};
use clops_driver::{Error, IfMissing};
use clops_harness::random::Random;
use clops_harness::{Backend, Case, HostTensor};
use clops_pipeline::Pipeline;
use clops_tests::layer::{self, Quirks};
use clops_tests::{basic_bundle, basic_cases, dense, effort, load_bundle, pipeline_case};

/// Written by the first release, on Oclgrind. It is embedded so that it reaches a board with the test.
const VERSION_1: &[u8] = include_bytes!("../fixtures/version-1.bundle");

#[test]
fn a_version_1_bundle_opens_whole() -> Result<()> {
    let bundle = Bundle::parse(VERSION_1)?;
    assert_eq!(
        bundle.identity().fields().map(|(_, text)| text),
        [
            "Oclgrind Simulator",
            "OpenCL 1.2 (Oclgrind 21.10)",
            "Oclgrind 21.10",
            "OpenCL 1.2 (Oclgrind 21.10)"
        ]
    );
    let entries: Vec<_> = bundle
        .entries()
        .map(|entry| (entry.name, entry.fingerprint, entry.binary.len(), &entry.binary[..2]))
        .collect();
    assert_eq!(
        entries,
        [
            ("fill", 0xf5565b274db34f68, 14600, &b"BC"[..]),
            ("round-f32", 0x5e43efdc42bf5268, 26896, &b"BC"[..])
        ]
    );
    Ok(())
}

#[test]
fn a_version_1_bundle_is_stale_for_todays_kernels_and_can_be_rebuilt() -> Result<()> {
    let (device, old) = (layer::open(Quirks::default())?, Bundle::parse(VERSION_1)?);
    let for_this_device: Vec<u8> =
        bundle::write(&device.info().identity(), &old.entries().collect::<Vec<_>>());
    let refusal = load_bundle(&device, &for_this_device, IfMissing::Fail);
    assert!(
        matches!(&refusal, Err(Error::StaleBundle { what, .. }) if what == "kernel source for fill"),
        "{refusal:?}"
    );
    basic_cases(3)?[0].verify(&Backend::OpenCl(device.clone()))?;
    Ok(load_bundle(&device, &device.export_bundle()?, IfMissing::Fail)?)
}

#[test]
fn no_shape_builds_from_source() -> Result<()> {
    let (bundle, device) = (basic_bundle(), layer::open(Quirks::default())?);
    load_bundle(&device, bundle, IfMissing::Fail)?;
    let backend = Backend::OpenCl(device);
    for width in 1..=effort(200) {
        basic_cases(width)?.iter().try_for_each(|case| case.verify(&backend))?;
    }
    pipeline_case()?.verify(&backend)?;
    let record = layer::record();
    assert_eq!(record.count("clCreateProgramWithSource"), 0);
    assert_eq!(record.count("clCreateProgramWithBinary"), Bundle::parse(bundle)?.entries().count());
    Ok(())
}

#[test]
fn the_caller_chooses_what_a_missing_program_means() -> Result<()> {
    let (bundle, device) = (basic_bundle(), layer::open(Quirks::default())?);
    let floor = Floor::new(&dense(DType::F16, &[1]))?;
    load_bundle(&device, bundle, IfMissing::Fail)?;
    assert_eq!(device.configure(&floor).err(), Some(Error::NotInBundle { program: "round-f16" }));
    load_bundle(&device, bundle, IfMissing::Build)?;
    device.configure(&floor)?;
    assert_eq!(
        (device.source_builds(), layer::record().count("clCreateProgramWithSource")),
        (1, 1)
    );
    // What was loaded and never used is kept too.
    assert_eq!(
        Bundle::parse(&device.export_bundle()?)?.entries().count(),
        Bundle::parse(bundle)?.entries().count() + 1
    );
    Ok(())
}

#[test]
fn a_stale_bundle_says_what_differs() -> Result<()> {
    let (bundle, device) = (Bundle::parse(basic_bundle())?, layer::open(Quirks::default())?);
    let differs = |bytes: &[u8]| match load_bundle(&device, bytes, IfMissing::Fail) {
        Err(Error::StaleBundle { what, bundled, .. }) => (what, bundled),
        other => panic!("{other:?}"),
    };
    for (number, (what, _)) in bundle.identity().fields().into_iter().enumerate() {
        let mut fields = bundle.identity().fields().map(|(_, text)| text);
        fields[number] = "other";
        assert_eq!(
            differs(&bundle::write::<Vec<u8>>(&Identity::new(fields), &[])),
            (what.into(), "other".into())
        );
    }
    for name in ["copy", "of-a-later-release"] {
        let (what, _) =
            differs(&bundle::write::<Vec<u8>>(&bundle.identity(), &[Entry::new(name, 7, b"old")]));
        assert_eq!(what, format!("kernel source for {name}"));
    }
    // A refused bundle does not forbid building.
    basic_cases(3)?[0].verify(&Backend::OpenCl(device))?;
    assert_eq!(layer::record().count("clCreateProgramWithBinary"), 0);
    Ok(())
}

#[test]
fn a_damaged_bundle_never_reaches_the_driver() -> Result<()> {
    let device = layer::open(Quirks::default())?;
    let copy = clops_kernels::program::COPY.fingerprint();
    let good: Vec<u8> =
        bundle::write(&device.info().identity(), &[Entry::new("copy", copy, &[7; 300])]);
    load_bundle(&device, &good, IfMissing::Build)?;

    let (mut random, calls) = (Random::new(0, 0), layer::record().calls);
    let truncated = (0..good.len()).map(|len| good[..len].to_vec());
    let corrupted = (0..2000).map(|_| {
        let (mut bytes, start) = (good.clone(), random.below(good.len()));
        bytes[start..]
            .iter_mut()
            .take(1 + random.below(4))
            .for_each(|byte| *byte ^= random.rng.u8(1..));
        bytes
    });
    for bytes in truncated.chain(corrupted).chain([[&good[..], &[0]].concat()]) {
        let refusal = load_bundle(&device, &bytes, IfMissing::Fail);
        assert!(matches!(refusal, Err(Error::DamagedBundle(_))), "{refusal:?}");
    }
    assert_eq!(layer::record().calls, calls);
    Ok(())
}

/// Takes so many floats through `function` with a scalar, `times` times, in one pass.
fn chain(len: usize, function: Function, scalar: f32, times: usize) -> Result<Case> {
    let (mut steps, ramp) = (Pipeline::builder(), (0..len).map(|it| it as f32).collect::<Vec<_>>());
    let input = HostTensor::of(&[len], &ramp)?;
    let (first, scalar) = (steps.input(&input.info)?, steps.constant(&[], &[scalar])?);
    let last = (0..times).try_fold(first, |value, _| steps.call(function, &[value, scalar]))?;
    Ok(Case::of_pipeline(steps.finish(&[last])?, vec![input]))
}

#[test]
fn a_pipelines_bundle_has_its_own_kernel_and_other_passes_take_the_general_one() -> Result<()> {
    let (large, maker) = (clops_driver::LARGE_PASS, layer::open(Quirks::default())?);
    let own = chain(large, Function::Div, 3.0, 1)?;
    let ready = own.pipeline.on(&maker)?;
    chain(large + 5, Function::Div, 7.0, 1)?.pipeline.on(&maker)?;
    assert_eq!(maker.source_builds(), 1, "other shapes and scalars share a kernel");
    let bundle = ready.export_bundle()?;
    drop((ready, maker));

    for if_missing in [IfMissing::Fail, IfMissing::Build] {
        let device = layer::open(Quirks::default())?;
        load_bundle(&device, &bundle, if_missing)?;
        for (case, loaded) in [(&own, 1), (&chain(large, Function::Mul, 3.0, 2)?, 2)] {
            case.verify(&Backend::OpenCl(device.clone()))?;
            assert_eq!(layer::record().count("clCreateProgramWithBinary"), loaded);
        }
        assert_eq!(layer::record().count("clCreateProgramWithSource"), 0);
    }
    Ok(())
}

#[test]
fn only_so_many_own_kernels_are_built() -> Result<()> {
    use Function::*;
    let device = layer::open(Quirks::default())?;
    for function in [Add, Mul, Div, Min, Max, Mod, Rem] {
        for times in 1..=10 {
            chain(clops_driver::LARGE_PASS, function, 3.0, times)?.pipeline.on(&device)?;
        }
    }
    assert_eq!(device.source_builds(), 64 + 1);
    Ok(())
}
