//! For small cases whose right values are known.

use crate::backends;
use clops_core::{Element, Error, Quant, TensorInfo};
use clops_harness::{Case, HostTensor};
use clops_pipeline::Op;
use std::borrow::Borrow;
use std::fmt::Debug;

/// A dense tensor.
pub fn tensor<T: Element>(shape: &[usize], elements: &[T]) -> HostTensor {
    HostTensor::of(shape, elements).unwrap()
}

/// A tensor of rank 1.
pub fn row<T: Element>(elements: &[T]) -> HostTensor {
    tensor(&[elements.len()], elements)
}

/// The same bytes, with a scale and a zero point.
pub fn quantized(mut tensor: HostTensor, scale: f32, zero_point: i32) -> HostTensor {
    tensor.info = tensor.info.with_quant(Quant::new(scale, zero_point).unwrap()).unwrap();
    tensor
}

/// Runs `op` on every backend. It compares as text, which tells -0 from 0 and takes any NaN for any other.
#[track_caller]
pub fn expect<T: Element + Debug>(op: impl Op, inputs: &[impl Borrow<HostTensor>], expected: &[T]) {
    expect_output(op, inputs, 0, expected, 0);
}

/// The same for the operator that `make` gives for one input.
#[track_caller]
pub fn unary<T: Element + Debug, O: Op>(
    input: &HostTensor,
    make: impl FnOnce(&TensorInfo) -> Result<O, Error>,
    expected: &[T],
) {
    expect(make(&input.info).unwrap(), &[input], expected);
}

/// The same for any one of its outputs, and for a run that skips tuples.
#[track_caller]
pub fn expect_output<T: Element + Debug>(
    op: impl Op,
    inputs: &[impl Borrow<HostTensor>],
    number: usize,
    expected: &[T],
    skipped: usize,
) {
    let mut case = Case::new(op, inputs.iter().map(|it| it.borrow().clone()).collect());
    case.outputs[number].bytes = vec![0xa5; case.outputs[number].bytes.len() + 32];
    for backend in backends() {
        let (outputs, found_skipped) = case.result(&backend).unwrap();
        let (info, bytes) = (&outputs[number].info, &outputs[number].bytes);
        let found = format!("{:?}", &outputs[number].elements::<T>()[..info.len()]);
        assert_eq!((found, found_skipped), (format!("{expected:?}"), skipped), "on {backend}");
        assert_eq!(bytes[info.buffer_bytes()..], [0xa5; 32], "guard bytes on {backend}");
    }
}
