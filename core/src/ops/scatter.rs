use crate::error::{Error, Operand, Result};
use crate::info::{MAX_RANK, PerAxis};
use crate::operator::{Checked, Rule};
use crate::plan::{Copy, Executor, Fill, Fusion, Indexed, Infos, is_unused};
use crate::reference::{Cells, Position, for_each_position, joined, modify, resolve_index};
use crate::{DType, Element, Operator, Outcome, TensorInfo, View, ViewMut};
use crate::{bf16, check, cpu, f16};
use core::fmt;

/// How an update is combined with the value that it lands on.
///
/// Integers wrap, and floats round at each step in their own type. Quantised types take
/// `Update`, `Min` and `Max`; bool takes `Update`. The mean is [`ScatterMean`](crate::ScatterMean).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Reduction {
    /// The last update wins.
    #[default]
    Update,
    /// Adds the update.
    Add,
    /// Subtracts the update.
    Sub,
    /// Multiplies by the update.
    Mul,
    /// Keeps the smaller. A NaN loses to a number, and -0 is below +0.
    Min,
    /// Keeps the larger. A NaN loses to a number, and -0 is below +0.
    Max,
}

impl Reduction {
    /// Every reduction.
    pub const ALL: &[Self] = &[Self::Update, Self::Add, Self::Sub, Self::Mul, Self::Min, Self::Max];

    /// The name in lower case, such as `add`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Update => "update",
            Self::Add => "add",
            Self::Sub => "sub",
            Self::Mul => "mul",
            Self::Min => "min",
            Self::Max => "max",
        }
    }

    /// The element of `dtype` that the first update replaces, repeated.
    fn identity(self, dtype: DType) -> [u8; 8] {
        let (size, is_float) = (dtype.size(), dtype.is_float());
        let sign = u64::from(dtype.is_signed()) << (8 * size - 1);
        // Bits, since converting from a float would cost firmware 4 KiB.
        let bits = match (self, dtype) {
            (Self::Mul, DType::F16) => f16::ONE.to_bits().into(),
            (Self::Mul, DType::BF16) => bf16::ONE.to_bits().into(),
            (Self::Mul, DType::F32) => 1f32.to_bits().into(),
            (Self::Mul, DType::F64) => 1f64.to_bits(),
            (Self::Mul, _) => 1,
            // A NaN, and -0.
            (Self::Min | Self::Max, _) if is_float => !0,
            (Self::Add, _) if is_float => sign,
            (Self::Min, _) => !sign,
            (Self::Max, _) => sign,
            (Self::Update | Self::Add | Self::Sub, _) => 0,
        };
        core::array::from_fn(|byte| bits.to_le_bytes()[byte % size])
    }

    fn is_defined_on(self, dtype: DType) -> bool {
        match self {
            Self::Update => true,
            Self::Min | Self::Max => dtype != DType::Bool,
            _ => dtype != DType::Bool && !dtype.is_quantized(),
        }
    }
}

impl fmt::Display for Reduction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// What the output holds before the first update.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Start {
    Data,
    Zeros,
    InPlace,
}

/// Writes updates to the places that index tuples name (ONNX's ScatterND).
///
/// With `indices` of shape `[..batch, k]`, in i32, u32 or i64, `updates` has the shape
/// `[..batch, ..output[k..]]`. On every backend the result is that of applying the updates one by
/// one, in index order. A tuple with a component out of range is skipped whole, and counted.
///
/// The inputs are the data (only after [`new`](Self::new)), the indices and the updates.
///
/// ```
/// # use clops_core::{DType, Reduction, Scatter, TensorInfo};
/// let bins = TensorInfo::new(DType::F32, &[3])?;
/// let indices = TensorInfo::new(DType::I32, &[4, 1])?;
/// let weights = TensorInfo::new(DType::F32, &[4])?;
/// let histogram = Scatter::into_zeros(&bins, &indices, &weights, Reduction::Add)?;
///
/// let mut sums = [0f32; 3];
/// let outcome = histogram.run(None, &[2, 0, 2, 9], &[1.0, 2.0, 4.0, 8.0], &mut sums)?;
/// assert_eq!((sums, outcome.skipped), ([2.0, 0.0, 5.0], 1));
/// # Ok::<(), clops_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scatter {
    /// Data, indices and updates. The data is an input only with `Start::Data`.
    tensors: [TensorInfo; 3],
    output: TensorInfo,
    start: Start,
    reduction: Reduction,
    wrap: bool,
    is_strict: bool,
    pub(super) includes_self: bool,
}

impl Scatter {
    /// The output starts as a copy of `data`.
    pub fn new(
        data: &TensorInfo,
        indices: &TensorInfo,
        updates: &TensorInfo,
        reduction: Reduction,
    ) -> Result<Self> {
        Self::starting(Start::Data, [data, indices, updates], reduction, check_updates)
    }

    /// The output starts as zeros, or as the zero point of a quantised type.
    pub fn into_zeros(
        output: &TensorInfo,
        indices: &TensorInfo,
        updates: &TensorInfo,
        reduction: Reduction,
    ) -> Result<Self> {
        Self::starting(Start::Zeros, [output, indices, updates], reduction, check_updates)
    }

    /// The output starts as it is.
    pub fn in_place(
        output: &TensorInfo,
        indices: &TensorInfo,
        updates: &TensorInfo,
        reduction: Reduction,
    ) -> Result<Self> {
        Self::starting(Start::InPlace, [output, indices, updates], reduction, check_updates)
    }

    /// `agree` checks the output, the indices and the updates against each other.
    pub(super) fn starting(
        start: Start,
        tensors: [&TensorInfo; 3],
        reduction: Reduction,
        agree: impl FnOnce(&TensorInfo, &TensorInfo, &TensorInfo) -> Result,
    ) -> Result<Self> {
        let [data, indices, updates] = tensors;
        let output =
            if start == Start::Data { data.dense_like(data.shape())? } else { data.clone() };
        check::no_overlap(&output)?;
        agree(&output, indices, updates)?;
        if !reduction.is_defined_on(data.dtype()) {
            return Err(Error::Reduction { reduction, dtype: data.dtype() });
        }
        let tensors = [data.clone(), indices.clone(), updates.clone()];
        Ok(Self {
            tensors,
            output,
            start,
            reduction,
            wrap: false,
            is_strict: false,
            includes_self: true,
        })
    }

    /// Whether components in `-extent..0` count from the end, as in ONNX. By default they are out
    /// of range, as in Arm Compute Library.
    #[must_use]
    pub fn wrap_negative(mut self, wrap: bool) -> Self {
        self.wrap = wrap;
        self
    }

    /// Whether a tuple that is out of range is skipped and counted, as it is by default and in Arm Compute
    /// Library. Otherwise it fails the run with [`Error::OutOfRange`]; in place on the CPU, before any write.
    #[must_use]
    pub fn skip_out_of_range(mut self, skips: bool) -> Self {
        self.is_strict = !skips;
        self
    }

    /// Whether an element that updates land on counts its own value, as it does by default. Otherwise only
    /// the updates count, so that the max of negative ones into zeros is not 0.
    #[must_use]
    pub fn include_self(mut self, includes: bool) -> Self {
        self.includes_self = includes;
        self
    }

    /// Runs on the CPU, on buffers laid out as configured.
    ///
    /// `data` is `Some` after [`new`](Self::new), and otherwise `None`.
    pub fn run<T: Element, I: Element>(
        &self,
        data: Option<&[T]>,
        indices: &[I],
        updates: &[T],
        output: &mut [T],
    ) -> Result<Outcome> {
        let inputs = self.views(data, indices, updates);
        let inputs = &inputs[usize::from(data.is_none())..];
        cpu::run_configured(self, &inputs, ViewMut::new(&self.output, output))
    }

    #[inline(always)]
    pub(super) fn views<'a, T: Element, I: Element>(
        &'a self,
        data: Option<&'a [T]>,
        indices: &'a [I],
        updates: &'a [T],
    ) -> [View<'a>; 3] {
        [
            View::new(&self.tensors[0], data.unwrap_or_default()),
            View::new(&self.tensors[1], indices),
            View::new(&self.tensors[2], updates),
        ]
    }

    /// Gives the output what it holds before the first update.
    #[inline(always)]
    pub(super) fn start<E: Executor>(
        &self,
        inputs: &dyn Infos,
        output: &TensorInfo,
        plan: &Indexed,
        executor: &mut E,
    ) -> Result<(), E::Error> {
        match self.start {
            Start::Data => executor.copy(&Copy::new(output, 0, inputs.info(0))),
            Start::Zeros => executor.fill(&Fill::zeros(output)),
            Start::InPlace if self.is_strict => executor.check_indices(plan),
            Start::InPlace => Ok(()),
        }
    }

    /// `tuples` makes the plan from the output, the indices and the updates.
    #[inline(always)]
    pub(super) fn lower_by<E: Executor>(
        &self,
        inputs: &dyn Infos,
        output: &TensorInfo,
        tuples: impl Fn([&TensorInfo; 3], usize) -> Indexed,
        executor: &mut E,
    ) -> Result<(), E::Error> {
        let (first, replaces) = (self.indices_input(), self.replaces_self());
        let (indices, updates) = (inputs.info(first), inputs.info(first + 1));
        let mut plan = self.configure(tuples([output, indices, updates], first));
        if self.start == Start::Zeros && !replaces {
            return executor.scatter_into_zeros(output, &plan, self.reduction);
        }
        self.start(inputs, output, &plan, executor)?;
        if replaces {
            let repeated = updates.with_layout(&[0; MAX_RANK][..updates.rank()], 0)?;
            plan = self.configure(tuples([output, indices, &repeated], first));
            executor.scatter_constant(&plan, self.reduction.identity(output.dtype()))?;
            plan = self.configure(tuples([output, indices, updates], first));
        }
        executor.scatter(&plan, self.reduction)
    }

    #[inline(always)]
    pub(super) fn configure(&self, plan: Indexed) -> Indexed {
        Indexed { wrap: self.wrap, is_strict: self.is_strict, ..plan }
    }

    fn replaces_self(&self) -> bool {
        !self.includes_self && self.reduction != Reduction::Update
    }

    /// For the references. `each` visits the place and the update of every element that is in range.
    pub(super) fn reference_by(
        &self,
        inputs: &[View],
        output: &mut Cells,
        each: impl Fn(&mut dyn FnMut(Position, Position)) -> Outcome,
    ) -> Result<Outcome> {
        let (dtype, updates) = (output.info.dtype(), inputs[inputs.len() - 1]);
        let outcome = self.verdict(each(&mut |_, _| {}))?;
        self.start_reference(inputs, output);
        if self.replaces_self() {
            let identity = &self.reduction.identity(dtype)[..dtype.size()];
            each(&mut |place, _| output.at(&place).copy_from_slice(identity));
        }
        each(&mut |place, update| {
            apply(self.reduction, dtype, output.at(&place), updates.at(&update))
        });
        Ok(outcome)
    }

    pub(super) fn verdict(&self, outcome: Outcome) -> Result<Outcome> {
        outcome.unless(self.is_strict)
    }

    /// For the references.
    pub(super) fn resolve(&self, index: i64, extent: usize) -> Option<usize> {
        resolve_index(index, extent, self.wrap)
    }

    pub(super) fn start_reference(&self, inputs: &[View], output: &mut Cells) {
        let zero = output.info.zero_byte();
        match self.start {
            Start::Data => output.set_each(|at, cell| cell.copy_from_slice(inputs[0].at(&at))),
            Start::Zeros => output.set_each(|_, cell| cell.fill(zero)),
            Start::InPlace => {}
        }
    }

    /// The number of the input that holds the indices. The updates follow it.
    pub(super) fn indices_input(&self) -> usize {
        usize::from(self.start == Start::Data)
    }
}

fn check_updates(output: &TensorInfo, indices: &TensorInfo, updates: &TensorInfo) -> Result {
    check::index_type(indices)?;
    check::encoding(Operand::Updates, updates, output)?;
    let (&len, batch) = indices.shape().split_last().ok_or(Error::ScalarIndices)?;
    let slice = output.shape().get(len..).ok_or(Error::TupleLength { len, rank: output.rank() })?;
    check::rank(Operand::Updates, updates.rank(), batch.len() + slice.len())?;
    check::shape(Operand::Updates, updates.shape(), &joined(batch, slice)[..updates.rank()])
}

impl Operator for Scatter {}

impl Rule for Scatter {
    fn configured(&self) -> (&[TensorInfo], &TensorInfo) {
        (&self.tensors[1 - self.indices_input()..], &self.output)
    }

    fn output_mut(&mut self, _: Checked) -> &mut TensorInfo {
        &mut self.output
    }

    fn operand(&self, input: usize) -> Operand {
        match input + 1 - self.indices_input() {
            0 => Operand::Data,
            1 => Operand::Indices,
            _ => Operand::Updates,
        }
    }

    fn check(&self, inputs: &dyn Infos, output: &TensorInfo) -> Result {
        if self.start == Start::Data {
            check::alike(Operand::Output, output, inputs.info(0))?;
        }
        let first = self.indices_input();
        check_updates(output, inputs.info(first), inputs.info(first + 1))
    }

    fn lower<E: Executor>(
        &self,
        inputs: &dyn Infos,
        output: &TensorInfo,
        executor: &mut E,
    ) -> Result<(), E::Error> {
        self.lower_by(inputs, output, Indexed::scatter, executor)
    }

    fn fusion(&self) -> Fusion {
        if self.start == Start::InPlace { Fusion::InPlace } else { Fusion::Alone }
    }

    fn reference(&self, inputs: &[View], output: &mut Cells) -> Result<Outcome> {
        let info = output.info;
        self.reference_by(inputs, output, |visit| {
            for_each_tuple(self, inputs, info, |batch, tuple| {
                for_each_position(&info.shape()[tuple.len()..], |within| {
                    visit(joined(tuple, &within), joined(batch, &within))
                })
            })
        })
    }
}

/// For the references: visits the place in the batch and the components of each tuple that is in
/// range, in index order, and counts the others.
pub(super) fn for_each_tuple(
    op: &Scatter,
    inputs: &[View],
    output: &TensorInfo,
    mut visit: impl FnMut(&[usize], &[usize]),
) -> Outcome {
    let indices = inputs[op.indices_input()];
    let batch_rank = indices.info.rank() - 1;
    let addressed = &output.shape()[..indices.info.shape()[batch_rank]];
    let mut outcome = Outcome::default();
    for_each_position(&indices.info.shape()[..batch_rank], |batch| {
        let batch = &batch[..batch_rank];
        let index = |axis| indices.index_at(&joined(batch, &[axis]));
        let component = |(axis, &extent)| op.resolve(index(axis), extent);
        match addressed.iter().enumerate().map(component).collect::<Option<PerAxis<_>>>() {
            Some(tuple) => visit(batch, &tuple),
            None => outcome.skipped += usize::from(!(0..addressed.len()).map(index).any(is_unused)),
        }
    });
    outcome
}

/// One step of the reference.
fn apply(reduction: Reduction, dtype: DType, cell: &mut [u8], update: &[u8]) {
    macro_rules! integer {
        ($type:ty) => {{
            let new: $type = bytemuck::pod_read_unaligned(update);
            modify(cell, |old: $type| match reduction {
                Reduction::Update => new,
                Reduction::Add => old.wrapping_add(new),
                Reduction::Sub => old.wrapping_sub(new),
                Reduction::Mul => old.wrapping_mul(new),
                Reduction::Min => old.min(new),
                Reduction::Max => old.max(new),
            })
        }};
    }
    macro_rules! float {
        ($type:ty) => {{
            let new: $type = bytemuck::pod_read_unaligned(update);
            modify(cell, |old: $type| match reduction {
                Reduction::Update => new,
                Reduction::Add => old + new,
                Reduction::Sub => old - new,
                Reduction::Mul => old * new,
                Reduction::Min | Reduction::Max if new.is_nan() => old,
                Reduction::Min | Reduction::Max if old.is_nan() => new,
                Reduction::Min => core::cmp::min_by(old, new, <$type>::total_cmp),
                Reduction::Max => core::cmp::max_by(old, new, <$type>::total_cmp),
            })
        }};
    }
    match dtype {
        DType::Bool | DType::U8 | DType::QU8 => integer!(u8),
        DType::I8 | DType::QI8 => integer!(i8),
        DType::U16 => integer!(u16),
        DType::I16 => integer!(i16),
        DType::U32 => integer!(u32),
        DType::I32 => integer!(i32),
        DType::U64 => integer!(u64),
        DType::I64 => integer!(i64),
        DType::F16 => float!(f16),
        DType::BF16 => float!(bf16),
        DType::F32 => float!(f32),
        DType::F64 => float!(f64),
    }
}
