use crate::error::{Error, Operand, Result};
use crate::operator::Rule;
use crate::plan::{Executor, Infos, Lookup, is_unused};
use crate::reference::{Cells, for_each_position, joined, resolve_index};
use crate::{Element, Operator, Outcome, TensorInfo, View, ViewMut, check, cpu};

/// Reads the slices that index tuples name (ONNX's GatherND).
///
/// The inputs are the data and the indices, in u8, u16, i32, u32 or i64. They share their first `b` axes.
/// With indices of shape `[..batch, k]`, the output has the shape `[..batch, ..data[b + k..]]`.
/// The components follow the rules of [`Gather`](crate::Gather).
#[derive(Clone, Debug)]
pub struct GatherNd {
    inputs: [TensorInfo; 2],
    output: TensorInfo,
    shared: usize,
    is_strict: bool,
}

impl GatherNd {
    /// `batch_axes` is `b`, ONNX's `batch_dims`.
    pub fn new(data: &TensorInfo, indices: &TensorInfo, batch_axes: usize) -> Result<Self> {
        check::gather_index_type(indices)?;
        let output = gathered(data, indices, batch_axes)?;
        Ok(Self {
            inputs: [data.clone(), indices.clone()],
            output,
            shared: batch_axes,
            is_strict: true,
        })
    }

    skip_out_of_range!();

    /// Runs on the CPU, on buffers laid out as configured.
    pub fn run<T: Element, I: Element>(
        &self,
        data: &[T],
        indices: &[I],
        output: &mut [T],
    ) -> Result<Outcome> {
        let inputs = [View::new(&self.inputs[0], data), View::new(&self.inputs[1], indices)];
        cpu::run_configured(self, &&inputs[..], ViewMut::new(&self.output, output))
    }
}

fn gathered(data: &TensorInfo, indices: &TensorInfo, shared: usize) -> Result<TensorInfo> {
    let (&len, batch) = indices.shape().split_last().ok_or(Error::ScalarIndices)?;
    let limit = batch.len().min(data.rank());
    if shared > limit {
        return Err(Error::BatchAxes { found: shared, limit });
    }
    let (outer, rest) = data.shape().split_at(shared);
    check::shape(Operand::Indices, &batch[..shared], outer)?;
    data.dense_from(&[batch, rest.get(len..).ok_or(Error::TupleLength { len, rank: rest.len() })?])
}

impl Operator for GatherNd {}

impl Rule for GatherNd {
    const INFERS_OUTPUT: bool = true;

    configured!(inputs);

    fn operand(&self, input: usize) -> Operand {
        if input == 0 { Operand::Data } else { Operand::Indices }
    }

    fn check(&self, inputs: &dyn Infos, output: &TensorInfo) -> Result {
        check::alike(
            Operand::Output,
            output,
            &gathered(inputs.info(0), inputs.info(1), self.shared)?,
        )
    }

    fn lower<E: Executor>(
        &self,
        inputs: &dyn Infos,
        output: &TensorInfo,
        executor: &mut E,
    ) -> Result<(), E::Error> {
        let (data, indices) = (inputs.info(0), inputs.info(1));
        let addressed = self.shared..self.shared + indices.shape()[indices.rank() - 1];
        let batch = |axis: usize| [(axis < self.shared).then_some(axis), Some(axis)];
        executor
            .gather(&Lookup::new([output, data, indices], addressed, batch).strict(self.is_strict))
    }

    fn reference(&self, inputs: &[View], output: &mut Cells) -> Result<Outcome> {
        let (data, indices) = (inputs[0], inputs[1]);
        let batch_rank = indices.info.rank() - 1;
        let end = self.shared + indices.info.shape()[batch_rank];
        let mut outcome = Outcome::default();
        for_each_position(&indices.info.shape()[..batch_rank], |batch| {
            let (mut outer, batch) = (Some(batch), &batch[..batch_rank]);
            let mut is_used = true;
            for axis in self.shared..end {
                let index = indices.index_at(&joined(batch, &[axis - self.shared]));
                is_used &= !is_unused(index);
                let index = resolve_index(index, data.info.shape()[axis], true);
                outer = outer.zip(index).map(|(outer, index)| joined(&outer[..axis], &[index]));
            }
            outcome.skipped += usize::from(outer.is_none() && is_used);
            for_each_position(&data.info.shape()[end..], |within| {
                match (outer, output.at(&joined(batch, &within))) {
                    (Some(outer), cell) => {
                        cell.copy_from_slice(data.at(&joined(&outer[..end], &within)))
                    }
                    (None, cell) => cell.fill(data.info.zero_byte()),
                }
            });
        });
        outcome.unless(self.is_strict)
    }
}
