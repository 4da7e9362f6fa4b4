//! Mapping, adopting and importing memory, and sharing it between queues and threads.
#![allow(unsafe_code, reason = "adopting raw handles and importing a dma-buf are unsafe")]

use anyhow::Result;
use cl_sys::*;
use clops_core::{Concat, DType, Fill, Floor, Operand, Reverse};
use clops_driver::*;
use clops_harness::{Case, HostTensor};
use clops_tests::layer::{self, Quirks};
use clops_tests::{basic_cases, dense, device};
use memmap2::MmapMut;
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::ptr::null_mut;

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
    gpu.configure(&Concat::new([pair.clone(), pair], 0)?)?
        .run([(&sevens).into(), ramp.view(&last)], &mut joined)?;
    assert_eq!(gpu.download::<u8>(&joined)?, [7, 7, 2]);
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

type Handle = *mut c_void;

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
    // SAFETY: the signature is OpenCL's, and the handles are live.
    unsafe {
        assert_eq!(
            Device::adopt(&gpu.info().library, gpu.raw_queue()).err(),
            Some(Error::OutOfOrderQueue)
        );
        let refusal = gpu.adopt_buffer(&info, foreign.tensor(&info)?.raw_buffer()).err();
        assert_eq!(refusal, Some(Error::Unusable { reason: "it belongs to another context" }));

        let create = layer::real::<
            unsafe extern "system" fn(Handle, u64, usize, Handle, *mut i32) -> Handle,
        >("clCreateBuffer");
        let mut read_only = gpu.adopt_buffer(
            &info,
            create(gpu.raw_context(), CL_MEM_READ_ONLY, 16, null_mut(), null_mut()),
        )?;
        let refusal = gpu.configure(&Floor::new(&info)?)?.run_in_place(&mut read_only);
        assert_eq!(refusal, Err(Error::Unusable { reason: "kernels may not write it" }));
    }
    Ok(())
}

/// Runs `case` with every tensor on imported memory of exactly its size, which may end inside a block.
fn on_imports<Keep>(
    gpu: &Device,
    case: &Case,
    import: impl Fn(&HostTensor) -> Result<(Tensor, Keep)>,
    read: impl Fn(&mut Tensor, &Keep, &mut [u8]) -> Result<()>,
) -> Result<()> {
    let inputs = case.inputs.iter().map(&import).collect::<Result<Vec<_>>>()?;
    let (mut output, mut found) = (import(&case.output)?, case.output.clone());
    let mut op = case.op.on_device(gpu)?;
    op.run(
        &inputs
            .iter()
            .zip(&case.inputs)
            .map(|((tensor, _), host)| tensor.view(&host.info))
            .collect::<Vec<_>>(),
        output.0.view_mut(&case.output.info),
    )?;
    gpu.finish()?;
    read(&mut output.0, &output.1, &mut found.bytes)?;
    case.compare(&found, op.skipped()?)
}

#[test]
fn the_operators_run_on_imported_host_memory() -> Result<()> {
    let gpu = layer::open(Quirks {
        extensions: Some("cl_arm_import_memory cl_arm_import_memory_host"),
        ..Quirks::default()
    })?;
    let import = |host: &HostTensor| {
        let bytes = dense(DType::U8, &[host.bytes.len()]);
        let mut tensor = gpu.import_host(&bytes, MmapMut::map_anon(host.bytes.len())?)?;
        gpu.write(&mut tensor, &host.bytes)?;
        Ok((tensor, ()))
    };
    for case in basic_cases(61)? {
        on_imports(&gpu, &case, import, |tensor, (), bytes| {
            bytes.copy_from_slice(&gpu.map(tensor)?);
            Ok(())
        })?;
    }

    struct Skewed(MmapMut);
    impl AsMut<[u8]> for Skewed {
        fn as_mut(&mut self) -> &mut [u8] {
            &mut self.0[64..]
        }
    }
    let refusal = gpu.import_host(&dense(DType::U8, &[8]), Skewed(MmapMut::map_anon(4096)?));
    assert!(matches!(refusal, Err(Error::Misaligned { alignment: 4096.. })));
    Ok(())
}

fn import_file(gpu: &Device, host: &HostTensor) -> Result<(Tensor, std::fs::File)> {
    let file = tempfile::tempfile()?;
    file.write_all_at(&host.bytes, 0)?;
    // SAFETY: the file has that many bytes, and is kept with the tensor.
    Ok((unsafe { gpu.import_dma_buf(&host.info, file.as_fd(), host.bytes.len()) }?, file))
}

#[test]
fn the_operators_run_on_a_dma_buf_by_either_extension() -> Result<()> {
    for extension in ["cl_arm_import_memory_dma_buf", "cl_khr_external_memory_dma_buf"] {
        let gpu = layer::open(Quirks { extensions: Some(extension), ..Quirks::default() })?;
        for case in basic_cases(61)? {
            on_imports(
                &gpu,
                &case,
                |host| import_file(&gpu, host),
                |_, file, bytes| Ok(file.read_exact_at(bytes, 0)?),
            )?;
        }
        let handovers = ["Acquire", "Release"]
            .map(|verb| layer::record().count(&format!("clEnqueue{verb}ExternalMemObjectsKHR")));
        assert_eq!((handovers[0], handovers[0] > 0), (handovers[1], extension.contains("khr")));
    }
    Ok(())
}

#[test]
fn a_device_without_the_extensions_says_so() -> Result<()> {
    let gpu = layer::open(Quirks { extensions: Some("cl_khr_icd"), ..Quirks::default() })?;
    let host = HostTensor::of(&[1], &[0u8])?;
    let error = import_file(&gpu, &host).unwrap_err().to_string();
    assert!(
        error.ends_with(
            "lacks both cl_arm_import_memory_dma_buf and cl_khr_external_memory_dma_buf"
        ),
        "{error}"
    );
    let refusal = gpu.import_host(&host.info, MmapMut::map_anon(1)?).err();
    assert_eq!(refusal, Some(Error::ImportUnsupported { needed: "cl_arm_import_memory_host" }));
    Ok(())
}
