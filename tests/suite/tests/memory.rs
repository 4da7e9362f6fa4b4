//! Mapping and adopting memory, and sharing it between queues and threads.
#![allow(unsafe_code, reason = "adopting raw handles is unsafe")]

use anyhow::Result;
use clops_core::{Concat, DType, Fill, Floor, Operand, Operator, Reverse};
use clops_driver::*;
use clops_tests::layer::{self, Quirks};
use clops_tests::{dense, device};

#[test]
fn every_type_is_send_and_sync() {
    fn shared<T: Send + Sync>() {}
    shared::<(Device, DeviceInfo, Survey, Library, Event, Error)>();
    shared::<(Tensor, TensorView, TensorViewMut, Mapped<f32>, Configured<Floor>)>();

    let (gpu, info) = (device(), dense(DType::U8, &[3]));
    let input = gpu.upload(&info, &[1u8, 2, 3]).unwrap();
    let mirror = |gpu: Device| -> Result<Vec<u8>, Error> {
        let mut output = gpu.tensor(&info)?;
        gpu.configure(&Reverse::new(&info, &[0])?)?.run(&input, &mut output)?;
        gpu.download(&output)
    };
    // Oclgrind simulates one kernel at a time, so the threads take turns.
    for handle in [gpu.clone(), gpu.new_queue().unwrap()] {
        let mirrored = std::thread::scope(|scope| scope.spawn(|| mirror(handle)).join().unwrap());
        assert_eq!(mirrored, Ok(vec![3, 2, 1]));
    }
}

#[test]
fn a_mapping_is_closed_even_if_its_guard_is_forgotten() -> Result<()> {
    let (gpu, info) = (layer::open(Quirks::default())?, dense(DType::F32, &[2]));
    let (mut floor, mut data) =
        (gpu.configure(&Floor::new(&info)?)?, gpu.host_visible_tensor(&info)?);
    let mut values = gpu.map::<f32>(&mut data)?;
    assert_eq!(*values, [0.0; 2]);
    values.copy_from_slice(&[1.5, -1.5]);
    std::mem::forget(values);
    floor.run_in_place(&mut data)?;
    let values = gpu.map::<f32>(&mut data)?;
    assert_eq!(*values, [1.0, -2.0]);
    std::mem::forget(values);
    drop(data);
    assert_eq!(
        ["clEnqueueMapBuffer", "clEnqueueUnmapMemObject"].map(|call| layer::record().count(call)),
        [2, 2]
    );
    Ok(())
}

#[test]
fn inputs_may_be_none_or_a_mix_of_tensors_and_views() -> Result<()> {
    let (gpu, pair) = (device(), dense(DType::U8, &[2]));
    let (mut sevens, ramp, last) =
        (gpu.tensor(&pair)?, gpu.upload(&pair, &[1u8, 2])?, pair.narrow(0, 1, 1)?);
    gpu.configure(&Fill::new(&pair, 7u8)?)?.run((), &mut sevens)?;
    let mut joined = gpu.tensor(&dense(DType::U8, &[3]))?;
    let mut join = gpu.configure(&Concat::new([pair.clone(), pair], 0)?)?;
    join.run([(&sevens).into(), ramp.view(&last)], &mut joined)?;
    assert_eq!(gpu.download::<u8>(&joined)?, [7, 7, 2]);
    join.run((ramp.view(&last), &sevens), &mut joined)?;
    assert_eq!(gpu.download::<u8>(&joined)?, [2, 7, 7]);
    Ok(())
}

#[test]
fn disjoint_parts_of_one_buffer_may_be_input_and_output() -> Result<()> {
    let (gpu, whole) = (device(), dense(DType::U8, &[2, 100]));
    let start: Vec<_> = (0..200).collect();
    for (axis, len) in [(0, 1), (1, 50)] {
        let (from, to) = (whole.narrow(axis, 0, len)?, whole.narrow(axis, len, len)?);
        let (mirror, mut buffer) =
            (Reverse::new(&from, &[1])?.with_output(&to)?, gpu.upload(&whole, &start)?);
        let (inputs, output) = buffer.disjoint_views([&from], &to)?;
        gpu.configure(&mirror)?.run(inputs, output)?;
        let mut expected = start.clone();
        mirror.run::<u8>(&start, &mut expected)?;
        assert_eq!(gpu.download::<u8>(&buffer)?, expected);
        assert_eq!(
            buffer.disjoint_views([&from, &whole], &to).err(),
            Some(Error::Aliased { input: 1 })
        );
    }
    Ok(())
}

#[test]
fn a_cameras_pitched_buffer_is_taken_whole() -> Result<()> {
    let (gpu, frame) = (device(), dense(DType::U8, &[6, 20]).with_layout(&[32, 1], 0)?);
    let camera: Vec<_> = (0..=255).collect();
    let (pitched, tight) = (&camera[..6 * 32], &camera[..frame.buffer_len()]);
    // Some cameras also add rows.
    for data in [&camera[..], pitched, tight] {
        let mut tensor = gpu.upload(&frame, data)?;
        assert_eq!(gpu.download::<u8>(&tensor)?, data);
        gpu.write(&mut tensor, pitched)?;
    }
    for mut tensor in [gpu.tensor(&frame)?, gpu.host_visible_tensor(&frame)?] {
        assert_eq!(gpu.download::<u8>(&tensor)?.len(), tight.len());
        gpu.map(&mut tensor)?.copy_from_slice(tight);
        gpu.map(&mut tensor)?.copy_from_slice(pitched);
        assert_eq!(*gpu.map::<u8>(&mut tensor)?, *pitched);
        gpu.write(&mut tensor, pitched)?;
        assert_eq!(gpu.download::<u8>(&tensor)?, pitched);
    }
    Ok(())
}

#[test]
fn transfers_check_their_type_and_length() -> Result<()> {
    let (gpu, info) = (device(), dense(DType::F32, &[2]));
    assert_eq!(gpu.upload(&info, &[1f32]).err(), Some(Error::Length { expected: 8, found: 4 }));
    let mut tensor = gpu.tensor(&info)?;
    assert_eq!(gpu.write(&mut tensor, &[1f32; 3]), Err(Error::Length { expected: 8, found: 12 }));
    assert!(matches!(gpu.download::<i32>(&tensor), Err(Error::Invalid(_))));
    Ok(())
}

#[test]
fn another_contexts_tensors_and_events_are_refused() -> Result<()> {
    let (gpu, other, info) = (device(), Device::open()?, dense(DType::F32, &[2]));
    let (foreign, mut own) = (other.tensor(&info)?, gpu.tensor(&info)?);
    let refusal = gpu.configure(&Floor::new(&info)?)?.run(&foreign, &mut own);
    assert_eq!(refusal, Err(Error::ForeignTensor { operand: Operand::Input(0) }));
    assert_eq!(gpu.wait_for(&other.event()?), Err(Error::ForeignEvent));
    Ok(())
}

#[test]
fn an_event_orders_two_queues_whose_inputs_are_dropped_in_flight() -> Result<()> {
    let (first, info) = (device(), dense(DType::F32, &[500]));
    let second = first.new_queue()?;
    let (mut floor, mut mirror) =
        (first.configure(&Floor::new(&info)?)?, second.configure(&Reverse::new(&info, &[0])?)?);
    let input = first.upload(&info, &(0..500).map(|i| i as f32 + 0.5).collect::<Vec<_>>())?;
    let (mut middle, mut output) = (first.tensor(&info)?, second.tensor(&info)?);
    floor.run(&input, &mut middle)?;
    second.wait_for(&first.event()?)?;
    mirror.run(&middle, &mut output)?;
    drop((input, middle, mirror));
    let done = second.event()?;
    done.wait()?;
    assert!(done.is_done()?);
    assert_eq!(
        first.download::<f32>(&output)?,
        (0..500).rev().map(|i| i as f32).collect::<Vec<_>>()
    );
    Ok(())
}

#[test]
fn an_adopted_queue_and_buffer_outlive_their_first_owners() -> Result<()> {
    let (owner, info) = (layer::open(Quirks::default())?, dense(DType::U8, &[3]));
    let original = owner.upload(&info, &[1u8, 2, 3])?;
    // SAFETY: both handles are live, and nothing else uses the buffer afterwards.
    let (gpu, input) = unsafe {
        let gpu = Device::adopt(&owner.info().library, owner.raw_queue())?;
        let input = gpu.adopt_buffer(&info, original.raw_buffer())?;
        assert!(matches!(
            gpu.adopt_buffer(&dense(DType::U8, &[17]), original.raw_buffer()),
            Err(Error::Invalid(_))
        ));
        (gpu, input)
    };
    assert_eq!(gpu.raw_context(), owner.raw_context());
    drop((original, owner));
    let mut output = gpu.tensor(&info)?;
    gpu.configure(&Reverse::new(&info, &[0])?)?.run(&input, &mut output)?;
    assert_eq!(gpu.download::<u8>(&output)?, [3, 2, 1]);
    drop((gpu, input, output));
    assert!(layer::record().references.is_empty());
    Ok(())
}

#[test]
fn unsuitable_handles_are_refused() -> Result<()> {
    let gpu = layer::open(Quirks { out_of_order: true, ..Quirks::default() })?;
    let (info, foreign) =
        (dense(DType::F32, &[4]), Survey::of(&gpu.info().library).best()?.open()?);
    // SAFETY: the arguments are OpenCL's, and the handles are live.
    unsafe {
        assert_eq!(
            Device::adopt(&gpu.info().library, gpu.raw_queue()).err(),
            Some(Error::OutOfOrderQueue)
        );
        let refusal = gpu.adopt_buffer(&info, foreign.tensor(&info)?.raw_buffer()).err();
        assert_eq!(refusal, Some(Error::Unusable { reason: "it belongs to another context" }));

        let args = [gpu.raw_context() as u64, cl_sys::CL_MEM_READ_ONLY, 16, 0, 0];
        let mut read_only = gpu.adopt_buffer(&info, layer::real("clCreateBuffer", &args) as _)?;
        let refusal = gpu.configure(&Floor::new(&info)?)?.run_in_place(&mut read_only);
        assert_eq!(
            refusal,
            Err(Error::Unusable { reason: "it is read-only, and so cannot be an output" })
        );
    }
    Ok(())
}
