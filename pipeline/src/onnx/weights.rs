//! Reads the tensors that a model stores, in its own file or beside it.

use super::proto;
use super::reason::{Result, naturals, short_list};
use crate::error::{Error, zeros};
use clops_core::{DType, TensorInfo};
use femtopb::Message;
use femtopb::error::DecodeError;
use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Component, Path};

/// `TensorProto.DataLocation.EXTERNAL`.
const EXTERNAL: i32 = 1;

/// The type that a `TensorProto.DataType` names.
pub fn dtype(number: i64) -> Result<DType> {
    use DType::*;
    Ok(match number {
        1 => F32,
        2 => U8,
        3 => I8,
        4 => U16,
        5 => I16,
        6 => I32,
        7 => I64,
        9 => Bool,
        10 => F16,
        11 => F64,
        12 => U32,
        13 => U64,
        16 => BF16,
        8 => refuse!("clops has no strings"),
        14 | 15 => refuse!("clops has no complex numbers"),
        _ => refuse!("clops has no type for ONNX's data type {number}"),
    })
}

/// A tensor whose elements are not yet read.
pub struct Stored<'a> {
    message: proto::Tensor<'a>,
    pub info: TensorInfo,
}

impl<'a> Stored<'a> {
    pub fn decode(message: &'a [u8]) -> Result<Self> {
        let message = proto::Tensor::decode(message)?;
        let shape = naturals(&short_list(message.dims.iter())?)?;
        Ok(Self { info: TensorInfo::new(dtype(message.data_type.into())?, &shape)?, message })
    }

    /// Memory is reserved only for elements that exist. `model` is the model's path.
    pub fn elements(&self, model: Option<&Path>) -> Result<Cow<'a, [u8]>> {
        let tensor = &self.message;
        if tensor.location == EXTERNAL {
            return self.external(model).map(Cow::Owned);
        }
        if !tensor.raw.is_empty() {
            return self.check_size(tensor.raw.len() as u64).map(|()| Cow::Borrowed(tensor.raw));
        }
        // Smaller integers, and the bits of halves, are each stored as an int32.
        let elements = match self.info.dtype() {
            DType::F32 => self.packed(|| tensor.floats.iter(), f32::to_le_bytes),
            DType::F64 => self.packed(|| tensor.doubles.iter(), f64::to_le_bytes),
            DType::I64 => self.packed(|| tensor.int64s.iter(), i64::to_le_bytes),
            DType::U32 | DType::U64 => self.packed(|| tensor.uint64s.iter(), u64::to_le_bytes),
            _ => self.packed(|| tensor.int32s.iter(), i32::to_le_bytes),
        };
        elements.map(Cow::Owned)
    }

    fn check_size(&self, found: u64) -> Result {
        let (Self { info, message }, needed) = (self, self.info.buffer_bytes());
        if found != needed as u64 {
            refuse!("tensor {:?}: {info} takes {needed} bytes, but it has {found}", message.name);
        }
        Ok(())
    }

    fn packed<T, I: Iterator<Item = Result<T, DecodeError>>, const N: usize>(
        &self,
        numbers: impl Fn() -> I,
        bytes_of: fn(T) -> [u8; N],
    ) -> Result<Vec<u8>> {
        let size = self.info.dtype().size();
        self.check_size(numbers().count() as u64 * size as u64)?;
        let mut bytes = zeros(self.info.buffer_bytes())?;
        for (element, number) in bytes.chunks_exact_mut(size).zip(numbers()) {
            element.copy_from_slice(&bytes_of(number?)[..size]);
        }
        Ok(bytes)
    }

    fn external(&self, model: Option<&Path>) -> Result<Vec<u8>> {
        let (entries, name) = (short_list(self.message.external.iter())?, self.message.name);
        let entry = |key| entries.iter().find(|entry| entry.key == key).map(|entry| entry.value);
        let number = |key| match entry(key).map(str::parse::<u64>).transpose() {
            Ok(number) => Ok(number),
            Err(_) => refuse!("tensor {name:?}: its {key} is not a whole number"),
        };
        let (location, offset) = (entry("location").unwrap_or(""), number("offset")?.unwrap_or(0));
        let blame =
            |error| Error::Refused(format!("tensor {name:?} is stored in {location:?}: {error}"));
        let mut file = open_beside(model, location.as_ref()).map_err(blame)?;
        let rest = file.metadata().map_err(blame)?.len().saturating_sub(offset);
        let length = number("length")?.unwrap_or(self.info.buffer_bytes() as u64);
        self.check_size(length)?;
        if rest < length {
            refuse!(
                "tensor {name:?} takes {length} bytes, but {location:?} has only {rest} from byte {offset}"
            );
        }
        let mut bytes = zeros(self.info.buffer_bytes())?;
        file.seek(SeekFrom::Start(offset))
            .and_then(|_| file.read_exact(&mut bytes))
            .map_err(blame)?;
        Ok(bytes)
    }
}

/// Opens a regular file in the model's folder or below it.
fn open_beside(model: Option<&Path>, location: &Path) -> io::Result<File> {
    let model = model.ok_or(io::Error::other("the model was not opened from a file"))?;
    let outside = || io::Error::other("only files beside the model are read");
    if !location.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err(outside());
    }
    let path = fs::canonicalize(model.with_file_name(location))?;
    // In a download cache, the model and its weights are both links into one other folder.
    let folders = [model.with_file_name("."), fs::canonicalize(model)?.with_file_name(".")];
    if !folders.iter().flat_map(fs::canonicalize).any(|folder| path.starts_with(folder)) {
        return Err(outside());
    }
    if !path.is_file() {
        return Err(io::Error::other("this is not a regular file"));
    }
    File::open(path)
}
