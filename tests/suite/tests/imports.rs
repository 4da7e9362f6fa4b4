//! Importing host memory and dma-bufs, against the layer's imitation. A file stands in for a dma-buf.
#![allow(unsafe_code, reason = "importing a dma-buf is unsafe, and so is standing in for ioctl")]

use anyhow::Result;
use cl_sys::libc::{self, c_int, c_ulong};
use clops_core::{DType, Floor};
use clops_driver::*;
use clops_harness::{Backend, HostTensor};
use clops_tests::layer::{self, Quirks};
use clops_tests::{basic_cases, dense, views};
use memmap2::MmapMut;
use std::cell::RefCell;
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;

thread_local! {
    /// The flags of each `DMA_BUF_IOCTL_SYNC`.
    static SYNCS: RefCell<Vec<u64>> = RefCell::default();
}

/// Takes the place of the C library's function in this program, since a file refuses that request.
#[unsafe(no_mangle)]
unsafe extern "C" fn ioctl(descriptor: c_int, request: c_ulong, argument: *const u64) -> c_int {
    // SAFETY: that request points to its flags, and any other goes on as it came.
    unsafe {
        if request != 0x4008_6200 {
            return libc::syscall(libc::SYS_ioctl, descriptor, request, argument) as c_int;
        }
        SYNCS.with_borrow_mut(|syncs| syncs.push(*argument));
    }
    0
}

const DMA_BUF: [&str; 2] = ["cl_arm_import_memory_dma_buf", "cl_khr_external_memory_dma_buf"];

fn open(extensions: &'static str) -> Result<Device, Error> {
    layer::open(Quirks { extensions: Some(extensions), ..Quirks::default() })
}

/// Runs the basic cases with every tensor on imported memory of exactly its size, which may end inside a block.
fn on_imports<Keep>(
    gpu: &Device,
    import: impl Fn(&HostTensor) -> Result<(Tensor, Keep)>,
    read: impl Fn(&mut Tensor, &Keep, &mut [u8]) -> Result<()>,
) -> Result<()> {
    basic_cases(61)?.iter().try_for_each(|case| {
        let (inputs, _kept): (Vec<_>, Vec<_>) =
            case.inputs.iter().map(&import).collect::<Result<_>>()?;
        let (mut output, mut found) = (import(&case.outputs[0])?, case.outputs[0].clone());
        let mut op = case.pipeline.on(gpu)?;
        op.run(&views(&inputs, &case.inputs), &mut [output.0.view_mut(&found.info)])?;
        gpu.finish()?;
        read(&mut output.0, &output.1, &mut found.bytes)?;
        case.compare_with(&Backend::Reference, &[found], op.skipped()?)
    })
}

#[test]
fn the_operators_run_on_imported_host_memory() -> Result<()> {
    let gpu = open("cl_arm_import_memory cl_arm_import_memory_host")?;
    // The layer refuses to import part of a cache line.
    for multiple in [1, 128] {
        let import = |host: &HostTensor| {
            let memory = MmapMut::map_anon(host.bytes.len().next_multiple_of(multiple))?;
            let mut tensor = gpu.import_host(&dense(DType::U8, &[host.bytes.len()]), memory)?;
            gpu.write(&mut tensor, &host.bytes)?;
            Ok((tensor, ()))
        };
        on_imports(&gpu, import, |tensor, (), bytes| {
            bytes.copy_from_slice(&gpu.map(tensor)?[..bytes.len()]);
            Ok(())
        })?;
        assert_eq!(layer::record().count("clImportMemoryARM") > 0, multiple == 128);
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
    for extension in DMA_BUF {
        let gpu = open(extension)?;
        let import = |host: &HostTensor| import_file(&gpu, host);
        on_imports(&gpu, import, |_, file, bytes| Ok(file.read_exact_at(bytes, 0)?))?;
        let handovers = ["Acquire", "Release"]
            .map(|verb| layer::record().count(&format!("clEnqueue{verb}ExternalMemObjectsKHR")));
        assert_eq!((handovers[0], handovers[0] > 0), (handovers[1], extension.contains("khr")));
    }
    Ok(())
}

#[test]
fn a_device_without_the_extensions_says_so() -> Result<()> {
    let gpu = open("cl_khr_icd")?;
    let host = HostTensor::of(&[1], &[0u8])?;
    let error = import_file(&gpu, &host).unwrap_err().to_string();
    let lack = format!("lacks both {}", DMA_BUF.join(" and "));
    assert!(error.contains(&lack) && error.contains("Mesa"), "{error}");
    let refusal = gpu.import_host(&host.info, MmapMut::map_anon(1)?).err();
    assert_eq!(refusal, Some(Error::ImportUnsupported { needed: "cl_arm_import_memory_host" }));
    Ok(())
}

#[test]
fn a_driver_that_names_no_kind_of_memory_takes_both_in_any_type() -> Result<()> {
    let (gpu, host) = (open("cl_arm_import_memory")?, HostTensor::of(&[32], &[0f32; 32])?);
    let mut floor = gpu.configure(&Floor::new(&host.info)?)?;
    // The dma-buf's own descriptor is closed at once.
    for mut tensor in
        [gpu.import_host(&host.info, MmapMut::map_anon(128)?)?, import_file(&gpu, &host)?.0]
    {
        gpu.write(&mut tensor, &[1.5f32, -1.5])?;
        floor.run_in_place(&mut tensor)?;
        assert_eq!(gpu.map::<f32>(&mut tensor)?[..3], [1.0, -2.0, 0.0]);
    }
    assert_eq!(layer::record().count("clImportMemoryARM"), 2);
    Ok(())
}

#[test]
fn a_driver_that_names_one_kind_of_memory_takes_no_other() -> Result<()> {
    let gpu = open("cl_arm_import_memory cl_arm_import_memory_dma_buf")?;
    let refusal = gpu.import_host(&dense(DType::F32, &[32]), MmapMut::map_anon(128)?);
    assert!(matches!(refusal, Err(Error::ImportUnsupported { .. })));
    Ok(())
}

#[test]
fn the_cpus_caches_are_synchronised_around_each_mapping_of_a_dma_buf() -> Result<()> {
    let (start, end) = (3, 7);
    for extension in DMA_BUF {
        let (gpu, host) = (open(extension)?, HostTensor::of(&[1], &[0f32])?);
        let (mut tensor, mut floor) =
            (import_file(&gpu, &host)?.0, gpu.configure(&Floor::new(&host.info)?)?);
        let mut mapped = gpu.map::<f32>(&mut tensor)?;
        mapped[0] = 2.5;
        std::mem::forget(mapped);
        assert_eq!(SYNCS.take(), [start]);
        floor.run_in_place(&mut tensor)?;
        assert_eq!(SYNCS.take(), [end]);
        assert_eq!(*gpu.map::<f32>(&mut tensor)?, [2.0]);
        assert_eq!(SYNCS.take(), [start, end]);
    }
    Ok(())
}

#[test]
fn a_read_only_dma_buf_is_mapped_and_read_but_is_no_output() -> Result<()> {
    for extension in DMA_BUF {
        let (gpu, host) = (open(extension)?, HostTensor::of(&[1], &[2.5f32])?);
        let written = tempfile::NamedTempFile::new()?;
        written.as_file().write_all_at(&host.bytes, 0)?;
        let file = std::fs::File::open(&written)?;
        // SAFETY: the file has that many bytes.
        let mut frame = unsafe { gpu.import_dma_buf(&host.info, file.as_fd(), 4) }?;
        assert_eq!(*gpu.map_to_read::<f32>(&mut frame)?, [2.5]);
        assert_eq!(SYNCS.take(), [1, 5]);
        let (mut floor, mut output) =
            (gpu.configure(&Floor::new(&host.info)?)?, gpu.tensor(&host.info)?);
        floor.run(&frame, &mut output)?;
        assert_eq!(gpu.download::<f32>(&output)?, [2.0]);
        for refusal in [floor.run(&output, &mut frame), gpu.map::<f32>(&mut frame).map(drop)] {
            assert!(refusal.unwrap_err().to_string().contains("read-only"));
        }
    }
    Ok(())
}
