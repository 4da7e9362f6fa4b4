//! The header's tensor, and its descriptor.

use crate::choices::{choice_of, chosen, clops_dtype};
use crate::failure::{Failure, Result, clops_status};
use crate::last_error::status;
use crate::raw::{self, MAX_RANK, PerAxis};
use clops_core::{Error, Operand, Quant, TensorInfo, plan};
use core::ffi::c_void;
use core::mem::MaybeUninit;
use core::ptr::null_mut;

/// Memory on a device. The caller owns the handle, and may free it while work on it is in flight.
///
/// Threads may use one at once in runs and reads. Writing and mapping need it alone.
pub struct clops_buffer {
    #[cfg(feature = "std")]
    pub(crate) bytes: clops_driver::Tensor,
    #[cfg(feature = "std")]
    pub(crate) device: clops_driver::Device,
}

/// Describes the caller's memory, and owns nothing. Fill it with `clops_tensor_init`, and then change any field.
///
/// Element [i, j, ..] lies at `offset + i * strides[0] + j * strides[1] + ..`, counted in elements.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct clops_tensor {
    /// Memory of the host, of any alignment. That of an input is only read, so const may be cast away.
    pub data: *mut c_void,
    /// How many bytes there are from `data` on.
    pub bytes: usize,
    /// Memory on a device, in place of `data` and `bytes`.
    pub buffer: *mut clops_buffer,
    pub rank: usize,
    pub shape: [i64; 8],
    /// They may be negative, and an input's may be 0.
    pub strides: [i64; 8],
    pub offset: i64,
    pub dtype: MaybeUninit<clops_dtype>,
    /// For QU8 and QI8, a stored `q` stands for `(q - zero_point) * scale`.
    pub scale: f32,
    pub zero_point: i32,
    pub reserved: [u32; 7],
}

impl clops_tensor {
    /// With no memory, and the `bytes` that it needs.
    pub fn of(info: &TensorInfo) -> Result<Self> {
        Ok(Self {
            data: null_mut(),
            bytes: info.buffer_bytes(),
            buffer: null_mut(),
            rank: info.rank(),
            shape: core::array::from_fn(|axis| info.shape().get(axis).map_or(0, |&it| it as i64)),
            strides: core::array::from_fn(|axis| {
                info.strides().get(axis).map_or(0, |&it| it as i64)
            }),
            offset: info.offset() as i64,
            dtype: choice_of(info.dtype())?,
            scale: info.quant().map_or(1.0, Quant::scale),
            zero_point: info.quant().map_or(0, Quant::zero_point),
            reserved: [0; _],
        })
    }

    pub unsafe fn info(&self) -> Result<TensorInfo> {
        raw::check_reserved("clops_tensor", &self.reserved)?;
        if self.rank > MAX_RANK {
            return Err(Error::RankLimit { rank: self.rank, limit: MAX_RANK }.into());
        }
        let info =
            TensorInfo::new(chosen(self.dtype)?, &raw::shape(self.shape.as_ptr(), self.rank)?)?
                .with_layout(
                    &strides(self.strides.as_ptr(), self.rank)?,
                    raw::number("the offset", self.offset)?,
                )?;
        match info.quant() {
            Some(_) => Ok(info.with_quant(Quant::new(self.scale, self.zero_point)?)?),
            None => Ok(info),
        }
    }

    /// Its type, quantisation and shape alone.
    pub unsafe fn dense_info(&self) -> Result<TensorInfo> {
        let info = self.info()?;
        Ok(plan::dense(&info, info.shape())?)
    }

    #[cfg(feature = "std")]
    pub unsafe fn view<'a>(&self, info: &'a TensorInfo) -> Result<clops_core::View<'a>> {
        self.check_host_memory(Operand::Data, info)?;
        Ok(clops_core::View::from_bytes(
            info,
            raw::many("data", self.data.cast(), info.buffer_bytes())?,
        ))
    }

    /// Whether it lies on the host, in memory that holds `info`.
    pub fn check_host_memory(&self, operand: Operand, info: &TensorInfo) -> Result {
        match self.data.is_null() {
            _ if !self.buffer.is_null() => {
                Err(Failure::Memory(operand, "it lies on a device, not on the host"))
            }
            true if !info.is_empty() => Err(Failure::Memory(operand, "its data is NULL")),
            _ => Ok(plan::check_buffer(operand, info, self.bytes)?),
        }
    }
}

pub unsafe fn strides(strides: *const i64, rank: usize) -> Result<PerAxis<isize>> {
    PerAxis::read("strides", strides, rank, |stride| raw::number("a stride", stride))
}

/// Writes `infos` to the caller's `count` tensors.
pub unsafe fn describe(infos: &[TensorInfo], tensors: *mut clops_tensor, count: usize) -> Result {
    if count != infos.len() {
        return Err(Error::OutputCount { expected: infos.len(), found: count }.into());
    }
    for (tensor, info) in
        raw::many_mut("outputs", tensors.cast::<MaybeUninit<_>>(), count)?.iter_mut().zip(infos)
    {
        tensor.write(clops_tensor::of(info)?);
    }
    Ok(())
}

/// A dense row-major tensor in `bytes` bytes at `data`, with a scale of 1 and a zero point of 0.
///
/// Only a run needs the memory. If `data` is NULL, the tensor's `bytes` becomes what it needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_tensor_init(
    tensor: *mut clops_tensor,
    dtype: MaybeUninit<clops_dtype>,
    shape: *const i64,
    rank: usize,
    data: *mut c_void,
    bytes: usize,
) -> clops_status {
    raw::giving("tensor", tensor, || {
        let dense = clops_tensor::of(&TensorInfo::new(chosen(dtype)?, &raw::shape(shape, rank)?)?)?;
        Ok(if data.is_null() { dense } else { clops_tensor { data, bytes, ..dense } })
    })
}

/// Keeps `count` positions of one axis from `start`, in the same memory: a crop, or fewer points.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_tensor_narrow(
    tensor: *mut clops_tensor,
    axis: i32,
    start: usize,
    count: usize,
) -> clops_status {
    status(|| {
        let tensor = raw::one_mut("tensor", tensor)?;
        let (info, rank) = (tensor.info()?, tensor.rank);
        let counted = if axis < 0 { axis + rank as i32 } else { axis };
        let axis = usize::try_from(counted).or(Err(Error::Axis { axis: axis.into(), rank }))?;
        let narrowed = info.narrow(axis, start, count)?;
        tensor.shape[axis] = count as i64;
        // That of an empty tensor may be anything.
        tensor.offset = if narrowed.is_empty() { 0 } else { narrowed.offset() as i64 };
        Ok(())
    })
}
