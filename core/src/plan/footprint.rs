//! Which bytes of its buffer a view takes.

use crate::{Error, TensorInfo};
use core::ops::Range;

/// The distance in bytes of a step on each axis that has steps, and how many it has.
fn steps(info: &TensorInfo) -> impl Iterator<Item = (usize, usize)> + Clone {
    let axes = info.shape().iter().zip(info.strides()).filter(|&(&extent, _)| extent > 1);
    axes.map(|(&extent, stride)| (stride.unsigned_abs() * info.dtype().size(), extent - 1))
}

/// The bytes of its buffer from a view's lowest element to its highest.
pub fn span(info: &TensorInfo) -> Range<usize> {
    info.lowest().unwrap_or(0) * info.dtype().size()..info.buffer_bytes()
}

/// A dense tensor with the type and the quantisation of `model`.
pub fn dense(model: &TensorInfo, shape: &[usize]) -> Result<TensorInfo, Error> {
    model.dense_like(shape)
}

/// `info` with these strides, in a buffer that starts at its lowest element.
pub fn tight(info: &TensorInfo, strides: &[isize]) -> Result<TensorInfo, Error> {
    match info.with_layout(strides, 0) {
        Err(Error::BeforeStart { by }) => info.with_layout(strides, by),
        other => other,
    }
}

/// The bytes of a buffer that holds the view and the gap after its last row, as a camera's does.
pub fn pitched_bytes(info: &TensorInfo) -> usize {
    let Some(lowest) = info.lowest() else { return 0 };
    let ends = steps(info).map(|(stride, last)| {
        (lowest * info.dtype().size() + stride * last).saturating_add(stride)
    });
    ends.fold(info.buffer_bytes(), usize::max)
}

/// Whether two views of one buffer certainly share no byte: one ends before the other starts, or
/// they keep to different parts of each row, for rows as long as any of their strides.
pub fn are_disjoint(a: &TensorInfo, b: &TensorInfo) -> bool {
    let (Some(a_lowest), Some(b_lowest)) = (a.lowest(), b.lowest()) else { return true };
    let whole_buffer = a.buffer_bytes().max(b.buffer_bytes());
    let strides = steps(a).chain(steps(b)).map(|(stride, _)| stride).filter(|&stride| stride > 0);
    strides.chain([whole_buffer]).any(|row| {
        let [(a_start, a_len), (b_start, b_len)] =
            [(a, a_lowest), (b, b_lowest)].map(|(info, lowest)| {
                let reach: usize = steps(info).map(|(stride, last)| stride % row * last).sum();
                (lowest * info.dtype().size() % row, reach + info.dtype().size())
            });
        let distance = (b_start + row - a_start) % row;
        a_len <= distance && distance + b_len <= row
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DType;
    use crate::cpu::testing::{Vec, any_layout, dense};
    use crate::reference::{bytes_at, for_each_position};

    #[test]
    fn the_last_row_gets_its_gap() {
        let frame = dense(DType::U8, &[1080, 1920]).with_layout(&[2048, 1], 0).unwrap();
        assert_eq!(pitched_bytes(&frame), 2048 * 1080);
        assert_eq!(pitched_bytes(&frame.flip(0).unwrap()), 2048 * 1080);
        assert_eq!(pitched_bytes(&frame.with_offset(64).unwrap()), 64 + 2048 * 1080);
        assert_eq!(pitched_bytes(&dense(DType::F32, &[3, 5])), 60);
        assert_eq!(pitched_bytes(&dense(DType::F32, &[3, 0])), 0);
    }

    #[test]
    fn parts_of_one_axis_are_disjoint() {
        let cache = dense(DType::F16, &[4, 6, 8]);
        for axis in 0..3 {
            let part = |start, len| cache.narrow(axis, start, len).unwrap();
            assert!(
                are_disjoint(&part(0, 2), &part(2, 2)) && are_disjoint(&part(3, 1), &part(0, 3))
            );
            assert!(!are_disjoint(&part(0, 3), &part(2, 2)));
        }
    }

    #[test]
    fn views_that_share_a_byte_are_never_disjoint() {
        let (mut rng, mut disjoint) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..20_000 {
            let [a, b] = [(); 2].map(|()| {
                let shape: Vec<_> = (0..rng.usize(..4)).map(|_| rng.usize(1..4)).collect();
                let dtype = [DType::U8, DType::F16, DType::F32][rng.usize(..3)];
                let info = any_layout(&mut rng, dtype, &shape);
                info.with_offset(info.offset() + rng.usize(..12)).unwrap()
            });
            if are_disjoint(&a, &b) {
                let mut taken = Vec::new();
                for_each_position(a.shape(), |at| taken.extend(bytes_at(&a, &at)));
                for_each_position(b.shape(), |at| {
                    assert!(!bytes_at(&b, &at).any(|byte| taken.contains(&byte)), "{a:?} {b:?}")
                });
                disjoint += 1;
            }
        }
        assert!(disjoint > 1000);
    }
}
