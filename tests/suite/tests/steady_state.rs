//! After configuring, runs take no heap and create nothing. One test, so that it has the process to itself.
#![allow(unsafe_code, reason = "an allocator is unsafe to implement")]

use anyhow::Result;
use clops_driver::Error::NoKernel;
use clops_harness::cases::pipelines::draw;
use clops_harness::random::Random;
use clops_harness::workloads::yolov8_tail;
use clops_harness::{Case, HostTensor, cases};
use clops_pipeline::{Error, Pool};
use clops_tests::layer::{self, Quirks};
use clops_tests::{basic_cases, device, each_case, effort, every_name, pipeline_case, with_runner};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: it only forwards to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: by the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: by the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn resident_kibibytes() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let mut words = status.split_whitespace().skip_while(|&word| word != "VmRSS:");
    words.nth(1).unwrap().parse().unwrap()
}

fn allocations(work: impl FnOnce()) -> usize {
    let before = ALLOCATIONS.get();
    work();
    ALLOCATIONS.get() - before
}

fn pipelines_on_the_cpu_allocate_nothing() -> Result<()> {
    let check = |case: &Case, threads| {
        let mut ready = case.pipeline.on_threads(Pool::new(threads))?;
        let (_, count) = case.lend(|from, to| allocations(|| _ = ready.run(from, to).unwrap()));
        assert_eq!(count, 0, "{:?}", case.pipeline);
        anyhow::Ok(())
    };
    for seed in 0..effort(100) {
        check(&draw(&mut Random::new(seed as u64, 20_000), 2)[1], 1 + seed % 3)?;
    }
    each_case(every_name(), 1..2, effort(200_000), |_, _, case| check(&case, 3))
}

#[test]
fn runs_allocate_nothing_create_nothing_and_stay_flat() -> Result<()> {
    let mut all = basic_cases(9)?;
    all.push(pipeline_case()?);
    let basic = all.len();
    // An emulated interpreter would take minutes just to build the others' programs.
    if effort(100) >= 100 {
        for (_, generate) in cases::ALL {
            all.push(generate(&mut Random::new(1, 50))?);
        }
        let tail = yolov8_tail([32, 32], true)?;
        let codes = tail.inputs().iter().map(HostTensor::zeroed).collect();
        all.push(Case::of_pipeline(tail, codes));
    }
    let (gpu, layered) = (device(), layer::open(Quirks::default())?);
    all.retain(|case| !matches!(case.pipeline.on(&gpu), Err(Error::Device(NoKernel { .. }))));
    assert!(all.len() >= effort(25).max(basic));
    let runs = effort(10_000).div_ceil(all.len());

    for case in &all {
        let count = with_runner(&gpu, case, |run| allocations(|| run(runs)))?;
        assert_eq!(count, 0, "{:?}", case.pipeline);

        let creations = || {
            ["Buffer", "Kernel", "ProgramWithSource", "ProgramWithBinary"]
                .map(|what| layer::record().count(&format!("clCreate{what}")))
        };
        with_runner(&layered, case, |run| {
            let before = creations();
            run(2);
            assert_eq!(creations(), before, "{:?}", case.pipeline);
        })?;
    }

    pipelines_on_the_cpu_allocate_nothing()?;

    // The driver's own memory: a caller that never waits is held back.
    let growth = with_runner(&layered, &all[0], |run| {
        // qemu-user grows with each launch that Oclgrind runs, so under emulation they are dropped.
        let mut run = |times| match effort(100) {
            100.. => run(times),
            _ => drop(layer::rehearse(|| run(times))),
        };
        run(effort(10_000).max(600));
        let before = resident_kibibytes();
        run(effort(100_000));
        resident_kibibytes().saturating_sub(before)
    })?;
    assert!(growth < 2048, "memory grew by {growth} KiB");
    assert!(layer::record().longest_backlog <= 512);
    Ok(())
}
