//! Holds an operator's settings in the caller's memory, and runs it on the CPU with no heap.
//!
//! A `clops_op` is a closure that makes the operator from its inputs' descriptors. Only that closure names
//! the operator's code, so a program links just the operators whose functions it calls.

use crate::failure::{Failure, Result, clops_status};
use crate::last_error::{keep_skipped, status};
use crate::memory::Operands;
use crate::raw;
use crate::tensor::{self, clops_tensor};
use clops_core::rule::MOST_OUTPUTS;
use clops_core::{Error, Operator, Outcome, TensorInfo};
#[cfg(not(feature = "std"))]
use clops_core::{View, ViewMut};
#[cfg(feature = "std")]
pub use clops_pipeline::Op as Made;
use core::mem::MaybeUninit;

/// The most inputs of a call that uses no heap.
pub(crate) const MOST_INPUTS: usize = 8;
const MOST_TENSORS: usize = MOST_INPUTS + MOST_OUTPUTS;
const MARK: u64 = u64::from_ne_bytes(*b"clops_op");

/// An operator with its settings, but with no tensors yet. A function such as `clops_floor` fills it.
///
/// It owns nothing, so copy it or let it go as you like, within one process. Threads may share one.
#[repr(C)]
pub struct clops_op {
    opaque: [MaybeUninit<u64>; 64],
}

/// A validated operator. Unlike a host's, it brings the code of its own loops and no other.
#[cfg(not(feature = "std"))]
pub trait Made {
    fn descriptors(&self) -> [&[TensorInfo]; 2];
    fn scratch_words(&self) -> usize;
    fn run(
        &self,
        inputs: &[View],
        outputs: &mut [ViewMut],
        scratch: &mut [usize],
    ) -> Result<Outcome, Error>;
}

#[cfg(not(feature = "std"))]
impl<Op: Operator> Made for Op {
    fn descriptors(&self) -> [&[TensorInfo]; 2] {
        [self.inputs(), self.outputs()]
    }

    fn scratch_words(&self) -> usize {
        self.scratch_len()
    }

    fn run(
        &self,
        inputs: &[View],
        outputs: &mut [ViewMut],
        scratch: &mut [usize],
    ) -> Result<Outcome, Error> {
        self.run_with_scratch(inputs, outputs, scratch)
    }
}

pub trait Shared: Clone + Send + Sync + 'static {}

impl<T: Clone + Send + Sync + 'static> Shared for T {}

/// What is done with an operator while it lies on its maker's stack.
type Then<'a> = &'a mut dyn FnMut(&dyn Made) -> Result<(), Error>;

/// Validates the operator for its inputs and for any outputs that the caller has, and lends it out.
pub trait Maker: Fn(&[TensorInfo], &[TensorInfo], Then) -> Result<(), Error> {}

impl<F: Fn(&[TensorInfo], &[TensorInfo], Then) -> Result<(), Error>> Maker for F {}

/// The contents of a `clops_op`: what a pipeline calls its step, and its maker.
pub type Filled<'a> = (&'static str, &'a dyn Maker);

/// What a `clops_op` starts with.
#[repr(C)]
struct Head {
    mark: u64,
    open: unsafe fn(&clops_op) -> Filled,
}

#[repr(C)]
struct Stored<F>(Head, &'static str, F);

impl clops_op {
    fn holding<F: Maker + Shared>(name: &'static str, maker: F) -> Self {
        unsafe fn open<F: Maker + 'static>(op: &clops_op) -> Filled<'_> {
            let Stored(_, name, maker) = &*core::ptr::from_ref(op).cast::<Stored<F>>();
            (name, maker)
        }
        const {
            assert!(
                size_of::<Stored<F>>() <= size_of::<Self>()
                    && align_of::<Stored<F>>() <= align_of::<Self>()
            );
            assert!(!core::mem::needs_drop::<F>());
        }
        let head = Head { mark: MARK, open: open::<F> };
        let mut op = Self { opaque: [MaybeUninit::zeroed(); _] };
        // SAFETY: it fits, as asserted.
        unsafe { (&raw mut op).cast::<Stored<F>>().write(Stored(head, name, maker)) };
        op
    }

    pub unsafe fn filled<'a>(op: *const Self) -> Result<Filled<'a>> {
        let op = raw::one("op", op)?;
        if op.opaque[0].assume_init() != MARK {
            return Err(Failure::NoOperator);
        }
        Ok(((*core::ptr::from_ref(op).cast::<Head>()).open)(op))
    }
}

pub fn exactly<const N: usize>(inputs: &[TensorInfo]) -> Result<&[TensorInfo; N], Error> {
    inputs.try_into().or(Err(Error::InputCount { expected: N, found: inputs.len() }))
}

/// An operator with any number of inputs.
pub fn variadic<Op: Operator + Made>(
    name: &'static str,
    make: impl Fn(&[TensorInfo]) -> Result<Op, Error> + Shared,
) -> Result<clops_op> {
    Ok(clops_op::holding(name, move |inputs: &[TensorInfo], outputs: &[TensorInfo], then: Then| {
        let op = make(inputs)?;
        let only = outputs.first().filter(|_| op.outputs().len() == 1);
        then(&only.into_iter().try_fold(op, Op::with_output)?)
    }))
}

pub fn operator<Op: Operator + Made, const N: usize>(
    name: &'static str,
    make: impl Fn(&[TensorInfo; N]) -> Result<Op, Error> + Shared,
) -> Result<clops_op> {
    variadic(name, move |inputs| make(exactly(inputs)?))
}

unsafe fn on_the_stack(
    operands: Operands,
    infos: &mut heapless::Vec<TensorInfo, MOST_TENSORS>,
) -> Result {
    raw::check_count("inputs to a call with no heap", operands.inputs.len(), MOST_INPUTS)?;
    raw::check_count("outputs", operands.outputs.len(), MOST_OUTPUTS)?;
    operands.describe(infos)
}

/// Validates an operator for up to 8 `inputs`, whose memory is not needed, and describes its dense
/// `outputs`. Their `data` is NULL, and their `bytes` is what they need.
///
/// Unless `scratch_count` is NULL, it gets the scratch memory that a run can use, in values of `size_t`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_op_infer(
    op: *const clops_op,
    inputs: *const clops_tensor,
    input_count: usize,
    outputs: *mut clops_tensor,
    output_count: usize,
    scratch_count: *mut usize,
) -> clops_status {
    status(|| {
        let (mut infos, mut described) = (heapless::Vec::new(), Ok(()));
        on_the_stack(Operands::new((inputs, input_count), (outputs, 0))?, &mut infos)?;
        clops_op::filled(op)?.1(&infos, &[], &mut |made| {
            described = tensor::describe(made.descriptors()[1], outputs, output_count)
                .and_then(|()| raw::offer("scratch_count", scratch_count, made.scratch_words()));
            Ok(())
        })?;
        described
    })
}

/// Validates an operator for up to 8 inputs, and runs it on the calling thread. A refused run writes no output.
///
/// From its lowest element to its highest, an output may overlap no other tensor, and no other thread may
/// use those bytes meanwhile.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_op_run(
    op: *const clops_op,
    inputs: *const clops_tensor,
    input_count: usize,
    outputs: *const clops_tensor,
    output_count: usize,
) -> clops_status {
    let none = core::ptr::null_mut();
    clops_op_run_with_scratch(op, inputs, input_count, outputs, output_count, none, 0, none)
}

/// The same, with memory lent to work in. Top-k, suppression, detection, products, resizing, masks, the antialiased
/// filters, outputs of YUV and a large `clops_scatter_mean` need it.
///
/// Unless `skipped` is NULL, it gets the number of index tuples that were out of range.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_op_run_with_scratch(
    op: *const clops_op,
    inputs: *const clops_tensor,
    input_count: usize,
    outputs: *const clops_tensor,
    output_count: usize,
    scratch: *mut usize,
    scratch_count: usize,
    skipped: *mut usize,
) -> clops_status {
    status(|| {
        let (make, operands) = (
            clops_op::filled(op)?.1,
            Operands::new((inputs, input_count), (outputs, output_count))?,
        );
        let (mut infos, mut outcome) = (heapless::Vec::new(), Outcome::default());
        keep_skipped(0);
        raw::offer("skipped", skipped, 0)?;
        on_the_stack(operands, &mut infos)?;
        let (given, scratch) = (infos.clone(), raw::many_mut("scratch", scratch, scratch_count)?);
        let mut inputs = heapless::Vec::<_, MOST_INPUTS>::new();
        let mut outputs = heapless::Vec::<_, MOST_OUTPUTS>::new();
        operands.lend(&mut infos, scratch.as_ptr_range(), &mut inputs, &mut outputs)?;
        make(&given[..input_count], &given[input_count..], &mut |made| {
            made.run(&inputs, &mut outputs, scratch).map(|ran| outcome = ran)
        })?;
        keep_skipped(outcome.skipped);
        raw::offer("skipped", skipped, outcome.skipped)
    })
}
