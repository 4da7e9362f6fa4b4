//! What results of fixed capacity share: their counts, and what their unused places hold.

use crate::conversion::Value;
use crate::error::{Operand, Result};
use crate::plan::{CountOffsets, Infos};
use crate::reference::{Cells, joined};
use crate::{DType, TensorInfo, check};

/// The most that a count holds.
pub(super) const MOST_COUNTED: usize = i32::MAX as usize;

pub(super) fn count_info() -> Result<TensorInfo> {
    TensorInfo::new(DType::I32, &[])
}

/// A list of indices. Its type is signed, so that its least value is never in range.
pub(super) fn index_list(index_type: DType, shape: &[usize]) -> Result<TensorInfo> {
    let is_supported = matches!(index_type, DType::I32 | DType::I64);
    check::supported(Operand::Indices, index_type, is_supported, "i32 or i64")?;
    check::positions(shape[0], MOST_COUNTED)?;
    TensorInfo::new(index_type, shape)
}

/// The counts are the last two outputs.
pub(super) fn count_offsets(outputs: &dyn Infos) -> CountOffsets {
    [2, 1].map(|from_end| outputs.info(outputs.count() - from_end).offset() * size_of::<i32>())
}

/// For the references.
impl Cells<'_> {
    pub(super) fn put(&mut self, at: &[usize], value: Value) {
        value.store(self.info.dtype(), self.at(&joined(at, &[])));
    }

    pub(super) fn put_index(&mut self, at: &[usize], index: usize) {
        self.put(at, Value::Integer(index as i128));
    }

    pub(super) fn index(&mut self, at: &[usize]) -> usize {
        Value::load(self.info.dtype(), self.at(&joined(at, &[]))).to_f64() as usize
    }

    pub(super) fn mark_unused(&mut self) {
        let dtype = self.info.dtype();
        self.set_each(|_, cell| Value::Float(f64::NEG_INFINITY).store(dtype, cell));
    }
}

/// For the references: sets the last two outputs.
pub(super) fn put_counts(outputs: &mut [Cells], kept: usize, left_out: usize) {
    if let [.., first, second] = outputs {
        first.put_index(&[], kept);
        second.put_index(&[], left_out);
    }
}
