//! NumPy's `.npy`, versions 1 to 3.

use super::allocate::allocate;
use anyhow::{Context, Result, bail, ensure};
use clops_core::{DType, TensorInfo};
use clops_pipeline::host::HostTensor;
use npyz::{Endianness, NpyHeader, Order, WriterBuilder};
use std::fs::File;
use std::io::{BufReader, Read, Seek, Write};

pub const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy's code. It has no bf16, and stores that of `ml_dtypes` and JAX as two raw bytes.
fn code(dtype: DType) -> String {
    let kind = match dtype {
        DType::Bool => 'b',
        DType::BF16 => 'V',
        _ if dtype.is_float() => 'f',
        _ if dtype.is_signed() => 'i',
        _ => 'u',
    };
    format!("{kind}{}", dtype.size())
}

/// npyz trusts the header's length, and recurses into its brackets, so both are bounded first.
fn read_header(file: &mut impl Read) -> Result<NpyHeader> {
    const LONGEST: usize = 1 << 16;
    let mut header = Vec::new();
    let mut extend = |header: &mut Vec<u8>, by: usize| {
        ensure!(
            file.take(by as u64).read_to_end(header)? == by,
            "the file is truncated in its header"
        );
        Ok(())
    };
    extend(&mut header, 8)?;
    let length_bytes = if header[6] == 1 { 2 } else { 4 };
    extend(&mut header, length_bytes)?;
    let length = header[8..].iter().rev().fold(0, |length, &byte| length << 8 | usize::from(byte));
    ensure!(length <= LONGEST, "the header claims {length} bytes, above the limit of {LONGEST}");
    extend(&mut header, length)?;
    let brackets = header[8 + length_bytes..].iter().filter(|byte| b"([{".contains(byte)).count();
    ensure!(brackets <= 2, "structured types are not supported");
    NpyHeader::from_reader(&header[..]).context("the header is damaged")
}

/// `start` was read from `file` already, and is no longer than the header.
pub fn read(start: &[u8], mut file: BufReader<File>) -> Result<HostTensor> {
    let header = read_header(&mut start.chain(&mut file))?;
    let npyz::DType::Plain(plain) = header.dtype() else {
        bail!("structured types are not supported")
    };
    let Some(&dtype) = DType::ALL.iter().find(|&&dtype| plain.to_string()[1..] == code(dtype))
    else {
        bail!(
            "type '{plain}' is not supported; expected bool, an integer, or a float of 16 to 64 bits"
        );
    };
    let shape = header.shape().iter().map(|&extent| usize::try_from(extent).unwrap_or(usize::MAX));
    let mut info = TensorInfo::new(dtype, &shape.collect::<Vec<_>>())?;
    if header.order() == Order::Fortran {
        let strides: Vec<_> = header.strides().iter().map(|&stride| stride as isize).collect();
        info = info.with_layout(&strides, 0)?;
    }

    let (needed, metadata) = (info.buffer_bytes() as u64, file.get_ref().metadata()?);
    // A pipe has no length, and is found short as it is read.
    let found = if metadata.is_file() {
        metadata.len().saturating_sub(file.stream_position()?)
    } else {
        needed
    };
    ensure!(
        found >= needed,
        "the file is truncated: {info} needs {needed} bytes of data, but it has {found}"
    );
    ensure!(found == needed, "{} bytes follow the array; a file may hold only one", found - needed);
    let mut tensor = allocate(&info)?;
    file.read_exact(&mut tensor.bytes).context("the file is truncated")?;
    if plain.endianness() == Endianness::Big {
        tensor.bytes.chunks_exact_mut(dtype.size()).for_each(<[u8]>::reverse);
    }
    Ok(tensor)
}

pub fn write(file: &mut impl Write, tensor: &HostTensor) -> Result<()> {
    let dtype = tensor.info.dtype();
    let order = if dtype.size() == 1 { '|' } else { '<' };
    let plain = format!("{order}{}", code(dtype)).parse()?;
    let shape: Vec<_> = tensor.info.shape().iter().map(|&extent| extent as u64).collect();
    let options = npyz::WriteOptions::new_header_only().dtype(npyz::DType::Plain(plain));
    options.shape(&shape).writer(&mut *file).write_header_only()?;
    Ok(file.write_all(&tensor.bytes)?)
}
