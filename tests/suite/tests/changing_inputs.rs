//! Another queue may overwrite a run's inputs at any moment. The result is then unspecified, but no
//! kernel may leave its buffers, write outside the output's view, or fail to end.
//!
//! The layer changes the inputs between launches, so nothing depends on timing. Guard bytes show
//! stray writes on any device, and Oclgrind reports stray reads too.

use anyhow::{Context, Result, ensure};
use clops_core::{DType, Fill, Operator, Reduction, Scatter, View};
use clops_driver::{Device, Error, Tensor};
use clops_harness::random::Random;
use clops_harness::{Backend, Case, HostTensor};
use clops_pipeline::Pool;
use clops_tests::layer::{self, Quirks};
use clops_tests::{
    dense, each_case, effort, every_name, until_every_kernel_ran, upload, views, views_mut,
};
use memmap2::{Mmap, MmapMut};
use std::collections::BTreeSet;
use std::os::unix::fs::FileExt;
use std::sync::mpsc;

fn open() -> Result<Device, Error> {
    layer::open(Quirks { fast_local_memory: Some(true), ..Quirks::default() })
}

/// What an input of indices may turn into: all out of range, in another order, all the same, or junk.
const CHANGES: [fn(&mut [u64]); 4] = [
    |words| words.fill(u64::MAX),
    |words| words.rotate_left(words.len() / 3),
    |words| words.fill(0),
    |words| Random::new(0, 0).rng.fill(bytemuck::cast_slice_mut(words)),
];

/// A second handle on the same memory, which stands in for another queue's view of it.
#[allow(unsafe_code)]
fn alias(device: &Device, tensor: &Tensor) -> Result<Tensor, Error> {
    // SAFETY: the buffer is live, and both handles use the one in-order queue.
    unsafe { device.adopt_buffer(tensor.info(), tensor.raw_buffer()) }
}

/// Runs `case` with its inputs changed before launch number `moment`, and returns which launches were given one.
fn run_changing(
    device: &Device,
    case: &Case,
    moment: usize,
    change: fn(&mut [u64]),
) -> Result<Vec<bool>> {
    let (inputs, mut outputs) = (upload(device, &case.inputs)?, upload(device, &case.outputs)?);
    let mut ready = case.pipeline.on(device)?;
    let mut changed = Vec::new();
    for (tensor, host) in inputs.iter().zip(&case.inputs) {
        let mut words = host.elements::<u64>();
        change(&mut words);
        changed.push((alias(device, tensor)?, words));
    }

    let (mut launch, other, (sender, readers)) = (0, device.clone(), mpsc::channel());
    let hook = move |buffers: &[u64]| {
        let is_given = |it: &Tensor| buffers.contains(&(it.raw_buffer().addr() as u64));
        sender.send(changed.iter().any(|it| is_given(&it.0))).unwrap();
        for (tensor, words) in changed.iter_mut().filter(|_| launch == moment) {
            other.write::<u8>(tensor, bytemuck::cast_slice(words)).unwrap();
        }
        launch += 1;
    };
    let ran = layer::with_hook(hook, || {
        ready.run(&views(&inputs, &case.inputs), &mut views_mut(&mut outputs, &case.outputs))
    });
    if let Err(error) = ran {
        ensure!(matches!(error.cause(), Some(clops_core::Error::Axis { .. })), error);
    }

    // Junk may raise an alarm.
    match device.finish() {
        Ok(()) | Err(Error::Invalid(_)) => {}
        Err(error) => return Err(error.into()),
    }
    for (output, before) in outputs.iter().zip(&case.outputs) {
        let found = HostTensor { bytes: device.download(output)?, ..before.clone() };
        check_around(found, before.clone()).with_context(|| format!("{:?}", case.pipeline))?;
    }
    Ok(readers.try_iter().collect())
}

/// Fails unless the two buffers are the same outside their view.
fn check_around(mut found: HostTensor, mut before: HostTensor) -> Result<()> {
    let wipe =
        clops_core::with_element!(found.info.dtype(), T => Fill::new(&found.info, T::default()))?;
    wipe.run_views(&[], found.view_mut())?;
    wipe.run_views(&[], before.view_mut())?;
    ensure!(found == before, "bytes outside the view changed");
    Ok(())
}

fn change_before_each_launch(device: &Device, case: Case) -> Result<()> {
    // With little effort, the launches take turns at two pairs of changes. Each pair has one that is out of range.
    let spacing = if effort(100) < 10 { 2 } else { 1 };
    let reads_an_input = run_changing(device, &case, usize::MAX, CHANGES[0])?;
    let fewest_elements = case.inputs.iter().map(|it| it.info.len()).min().unwrap_or(0);
    ensure!(reads_an_input.contains(&true) || fewest_elements == 0, "no launch had an input");
    let mut trials = BTreeSet::new();
    // A change before the first launch gives an operator of one launch junk that no generator makes.
    for moment in 0..reads_an_input.len() {
        // Changes that the same launch is the first to see are the same trial.
        if let Some(reader) = (moment..reads_an_input.len()).find(|&it| reads_an_input[it]) {
            trials
                .extend((moment % spacing..CHANGES.len()).step_by(spacing).map(|it| (reader, it)));
        }
    }
    trials
        .into_iter()
        .try_for_each(|(moment, it)| run_changing(device, &case, moment, CHANGES[it]).map(drop))
}

#[test]
fn every_kernel_stays_in_bounds() -> Result<()> {
    let device = open()?;
    until_every_kernel_ran(&device, |_, case| change_before_each_launch(&device, case))
}

/// Keys in a table that they fill, in a bitmap, and hashed.
#[test]
fn updates_stay_in_bounds_with_each_kind_of_table() -> Result<()> {
    let (device, count) = (open()?, effort(16_384).max(256).next_power_of_two());
    for slots in [count, 8 * count, 100 * count] {
        let mut random = Random::new(0, 0);
        let keys = random.permutation(slots).into_iter().take(count).map(|slot| slot as i32);
        let indices = HostTensor::of(&[count, 1], &keys.collect::<Vec<_>>())?;
        let updates = random.bits(&dense(DType::F32, &[count]), 0);
        let output = random.bits(&dense(DType::F32, &[slots]).with_offset(16)?, 16);
        let op = Scatter::in_place(&output.info, &indices.info, &updates.info, Reduction::Update)?;
        let case = Case { outputs: vec![output], ..Case::new(op, vec![indices, updates]) };
        case.verify(&Backend::OpenCl(device.clone()))?;
        change_before_each_launch(&device, case)?;
    }
    Ok(())
}

/// The CPU's loops read some elements twice, and a camera may write between the two.
#[test]
fn the_cpu_stays_in_bounds_while_a_camera_writes() -> Result<()> {
    each_case(every_name(), 0..effort(40), 20_000, |name, seed, case| {
        let mappings = case.inputs.iter().map(|input| {
            let file = tempfile::tempfile()?;
            file.write_all_at(&input.bytes, 0)?;
            // SAFETY: it is not, for Rust. But this is how a dma-buf is mapped, and that is what is tested.
            #[allow(unsafe_code)]
            Ok(unsafe { (Mmap::map(&file)?, MmapMut::map_mut(&file)?) })
        });
        let (read, mut written): (Vec<_>, Vec<_>) = mappings.collect::<Result<_>>()?;
        let views =
            case.inputs.iter().zip(&read).map(|(it, bytes)| View::from_bytes(&it.info, bytes));
        let (views, mut outputs): (Vec<_>, _) = (views.collect(), case.outputs.clone());
        let mut ready = case.pipeline.on_threads(Pool::new(1 + seed % 2))?;
        std::thread::scope(|scope| {
            // The result may be anything, and so may be an error.
            let runs = scope.spawn(|| {
                let mut outputs: Vec<_> = outputs.iter_mut().map(HostTensor::view_mut).collect();
                (0..3).for_each(|_| drop(ready.run(&views, &mut outputs)))
            });
            let mut random = Random::new(0, 0);
            while !runs.is_finished() {
                for (bytes, input) in written.iter_mut().zip(&case.inputs) {
                    match random.below(3) {
                        0 => bytes.fill(random.pick(&[0, 0x3f, 0x7f, 0xff])),
                        _ => bytes.copy_from_slice(&input.bytes),
                    }
                }
            }
            assert!(runs.join().is_ok(), "{name}, seed {seed}");
        });
        for (found, before) in outputs.into_iter().zip(case.outputs) {
            check_around(found, before)?;
        }
        Ok(())
    })
}
