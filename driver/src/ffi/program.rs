//! Building programs, and their kernels.

use super::{Context, Id, Kernel, Memory, Program, call, check, create, faults};
use crate::error::{Error, Result};
use cl_sys::*;
use std::ffi::CString;
use std::ptr::{null, null_mut};

/// The texts are this project's own, and hold no NUL.
fn c_string(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

impl Context {
    pub fn program_from_source(&self, sources: &[&str]) -> Result<Program> {
        let (texts, lengths): (Vec<*const c_char>, Vec<_>) =
            sources.iter().map(|text| (text.as_ptr().cast::<c_char>(), text.len())).unzip();
        let (count, texts, lengths) = (texts.len() as u32, texts.as_ptr(), lengths.as_ptr());
        // SAFETY: both lists have `count` entries, and each text has its length.
        let raw = unsafe {
            create!(self.api, clCreateProgramWithSource(self.raw, count, texts, lengths))
        }?;
        Ok(Program { api: self.api.clone(), raw })
    }

    /// `binary` is what this driver made of a program, as far as checksums can tell.
    pub fn program_from_binary(&self, device: Id, binary: &[u8]) -> Result<Program> {
        let (len, start) = (binary.len(), binary.as_ptr());
        // SAFETY: there is one device, and one binary of that length.
        let raw = unsafe {
            create!(
                self.api,
                clCreateProgramWithBinary(self.raw, 1, &device.0, &len, &start, null_mut())
            )
        }?;
        Ok(Program { api: self.api.clone(), raw })
    }
}

impl Program {
    pub fn build(self, device: Id, name: &'static str, options: &str) -> Result<Self> {
        let options = c_string(options);
        // SAFETY: there is one device, and with no callback the call blocks.
        let status = faults::listen_during("clBuildProgram", || unsafe {
            (self.api.clBuildProgram)(self.raw, 1, &device.0, options.as_ptr(), None, null_mut())
        });
        if status == CL_SUCCESS {
            return Ok(self);
        }
        let log = self.build_query(device, CL_PROGRAM_BUILD_LOG).text();
        let log = log.unwrap_or_else(|error| format!("there is no log: {error}"));
        Err(Error::Build { program: name, status, log })
    }

    pub fn binary(&self, device: Id) -> Result<Vec<u8>> {
        // An adopted context may have more devices than ours, each with a place in these lists.
        let devices: Vec<usize> = self.query(CL_PROGRAM_DEVICES).list()?;
        let sizes: Vec<usize> = self.query(CL_PROGRAM_BINARY_SIZES).list()?;
        let mut binaries: Vec<Vec<u8>> = sizes.iter().map(|&size| vec![0; size]).collect();
        let mut places: Vec<_> = binaries.iter_mut().map(|binary| binary.as_mut_ptr()).collect();
        let (bytes, list) = (size_of_val(&places[..]), places.as_mut_ptr().cast());
        // SAFETY: each place has the size that the driver just asked for.
        unsafe {
            call!(
                self.api,
                clGetProgramInfo(self.raw, CL_PROGRAM_BINARIES, bytes, list, null_mut())
            )
        }?;
        let ours = devices.iter().zip(binaries).find(|&(&id, _)| id == device.0.addr());
        let binary = ours.map(|(_, binary)| binary).unwrap_or_default();
        check("clGetProgramInfo", if binary.is_empty() { CL_INVALID_BINARY } else { CL_SUCCESS })?;
        Ok(binary)
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let name = c_string(name);
        // SAFETY: the name ends in NUL.
        let raw = unsafe { create!(self.api, clCreateKernel(self.raw, name.as_ptr())) }?;
        Ok(Kernel { api: self.api.clone(), raw })
    }
}

pub enum Argument<'a> {
    Buffer(&'a Memory),
    Value(&'a [u8]),
    /// This many bytes of local memory.
    Local(usize),
}

impl Kernel {
    pub fn set(&mut self, index: usize, argument: Argument) -> Result {
        let (size, value) = match argument {
            Argument::Buffer(memory) => (size_of::<cl_mem>(), (&raw const memory.raw).cast()),
            Argument::Value(bytes) => (bytes.len(), bytes.as_ptr().cast()),
            Argument::Local(bytes) => (bytes, null()),
        };
        // SAFETY: OpenCL copies `size` bytes from `value`, and `&mut self` keeps other threads out.
        unsafe { call!(self.api, clSetKernelArg(self.raw, index as u32, size, value)) }
    }
}
