//! What results of fixed capacity share: their counts, and what their unused places hold.

use crate::ops::prelude::*;
use crate::plan::CountOffsets;

/// How much of a result of fixed capacity is in use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Counts {
    /// How many places are in use. They are the first ones.
    pub kept: usize,
    /// How many more there was no room for.
    pub left_out: usize,
}

/// The most that a count holds.
pub(super) const MOST_COUNTED: usize = i32::MAX as usize;

pub(super) fn count_info() -> Result<TensorInfo> {
    TensorInfo::new(DType::I32, &[])
}

/// The type of a list of indices. It is signed, so that its least value is never in range.
pub(super) fn index_info(index_type: DType) -> Result<TensorInfo> {
    let is_supported = matches!(index_type, DType::I32 | DType::I64);
    check::supported(Operand::Indices, index_type, is_supported, "i32 or i64")?;
    TensorInfo::new(index_type, &[])
}

/// The shape of a result whose capacity is its outermost extent, if it is `output` 0, and otherwise of a count.
pub(super) fn result_or_count(output: usize, shape: &[usize]) -> Result<Shape> {
    check::positions(shape[0], MOST_COUNTED)?;
    per_axis(if output == 0 { shape } else { &[] })
}

/// The counts are the last two outputs.
pub(super) fn count_offsets(run: Run) -> CountOffsets {
    [2, 1].map(|from_end| run.outputs[run.outputs.len() - from_end].offset() * size_of::<i32>())
}

/// Lends `run` the views of two counts, and returns what it leaves there.
pub(super) fn counting(run: impl FnOnce([ViewMut; 2]) -> Result<usize>) -> Result<Counts> {
    let (info, mut counts) = (count_info()?, [[0; 4]; 2]);
    run(counts.each_mut().map(|bytes| ViewMut::from_bytes(&info, bytes)))?;
    let [kept, left_out] = counts.map(|bytes| u32::from_ne_bytes(bytes) as usize);
    Ok(Counts { kept, left_out })
}

/// For the references.
impl ViewMut<'_> {
    pub(super) fn put(&mut self, at: &[usize], value: Value) {
        value.store(self.info.dtype(), self.at(at));
    }

    pub(super) fn put_index(&mut self, at: &[usize], index: usize) {
        self.put(at, Value::Integer(index as i128));
    }

    pub(super) fn get(&mut self, at: &[usize]) -> f64 {
        Value::load(self.info.dtype(), self.at(at)).to_f64()
    }

    pub(super) fn index(&mut self, at: &[usize]) -> usize {
        self.get(at) as usize
    }

    pub(super) fn mark_unused(&mut self) {
        let dtype = self.info.dtype();
        self.set_each(|_, element| Value::Float(f64::NEG_INFINITY).store(dtype, element));
    }
}

/// For the references: sets the last two outputs.
pub(super) fn put_counts(outputs: &mut [ViewMut], kept: usize, left_out: usize) {
    if let [.., first, second] = outputs {
        first.put_index(&[], kept);
        second.put_index(&[], left_out);
    }
}
