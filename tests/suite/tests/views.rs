//! A view that a descriptor's method makes holds what the operator of the same job writes.

use anyhow::Result;
use clops_core::DType::*;
use clops_core::*;
use clops_harness::random::Random;
use clops_harness::{Backend, Case, HostTensor};
use clops_pipeline::Op;
use clops_tests::dense;

fn result(op: impl Op, input: &HostTensor) -> Result<HostTensor> {
    Ok(Case::new(op, vec![input.clone()]).result(&Backend::Reference)?.0.remove(0))
}

/// A dense copy of the elements that `info` picks from `tensor`, with its quantisation.
fn seen(tensor: &HostTensor, info: TensorInfo) -> Result<HostTensor> {
    result(Reverse::new(&info, &[])?, &HostTensor { info, ..tensor.clone() })
}

#[test]
fn views_match_their_operators() -> Result<()> {
    let mut reshaped = 0;
    for seed in 0..2000 {
        let mut random = Random::new(seed, 100);
        let (dtype, shape) = (random.pick(&[QU8, I16]), random.shape(1));
        let info = random.info(dtype, &shape)?;
        let input = random.input(&info)?;
        let (info, axis) = (&input.info, random.below(shape.len()) as i32 - shape.len() as i32);

        assert_eq!(seen(&input, info.flip(axis)?)?, result(Reverse::new(info, &[axis])?, &input)?);
        let order: Vec<_> =
            random.permutation(shape.len()).iter().map(|&axis| axis as i32).collect();
        assert_eq!(
            seen(&input, info.permute(&order)?)?,
            result(Transpose::new(info, &order)?, &input)?
        );
        let [start, end] = [(); 2].map(|()| random.below(24) as i64 - 12);
        let range = [AxisRange::new(axis, start, end).step_by(random.pick(&[1, 2, -1, -3]))];
        assert_eq!(seen(&input, info.slice(&range)?)?, result(Slice::new(info, &range)?, &input)?);
        let wider = shape.iter().map(|&extent| if extent == 1 { 2 } else { extent });
        let wider: Vec<_> = (shape.len()..8).take(1).map(|_| 3).chain(wider).collect();
        assert_eq!(
            seen(&input, info.broadcast_to(&wider)?)?,
            result(Broadcast::new(info, &wider)?, &input)?
        );

        let (mut factors, mut left) = (Vec::new(), info.len());
        for _ in 0..random.below(5) {
            let divisors: Vec<_> = (1..=left.max(3)).filter(|&by| left % by == 0).collect();
            factors.push(random.pick(&divisors));
            left /= factors[factors.len() - 1];
        }
        factors.push(left);
        let whole = seen(&input, info.clone())?;
        match info.reshape(&factors) {
            Ok(view) => {
                assert_eq!((view.shape(), view.quant()), (&factors[..], info.quant()));
                assert_eq!(seen(&input, view)?.bytes, whole.bytes, "seed {seed}");
                reshaped += 1;
            }
            Err(error) => assert!(matches!(error, Error::NotContiguous { .. })),
        }
        assert!(whole.info.reshape(&factors).is_ok());
    }
    assert!(reshaped > 1000);
    Ok(())
}

#[test]
fn impossible_views_are_refused() -> Result<()> {
    let crop = dense(U8, &[4, 6]).narrow(1, 0, 5)?;
    assert_eq!(crop.reshape(&[20]), Err(Error::NotContiguous { axis: 0 }));
    assert_eq!(crop.reshape(&[21]), Err(Error::ElementCount { expected: 20, found: 21 }));
    assert_eq!(crop.reshape(&[2, 2, 1, 5])?.strides()[..2], [12, 6]);
    assert_eq!(crop.permute(&[1, -1]), Err(Error::RepeatedAxis { axis: 1 }));
    assert_eq!(crop.flip(2), Err(Error::Axis { axis: 2, rank: 2 }));
    assert_eq!(crop.slice(&[AxisRange::new(0, 0, 1).step_by(0)]), Err(Error::ZeroStep { axis: 0 }));
    assert_eq!(crop.broadcast_to(&[4, 1]), Err(Error::Broadcast { axis: 1, extent: 5, to: 1 }));
    assert_eq!(crop.broadcast_to(&[5]), Err(Error::AxisCount { rank: 2, found: 1 }));
    Ok(())
}
