//! Prints, as JSON, the microseconds that ndarray and rten take for one workload of `clops bench`.
//!
//! ndarray writes into an output that exists, and rten takes its output from its pool. A peer that
//! lacks the operator is left out: neither has f16 floor, and rten offers no way to name a reduction.

use ndarray::{Array, Array2, Axis, Dimension, IntoDimension, Zip, s};
use rten::{BufferPool, ExtractBuffer, ops};
use rten_tensor::prelude::*;
use rten_tensor::{NdTensor, Tensor, TensorView};
use std::hint::black_box;
use std::time::Instant;

type Times = Vec<(&'static str, f64)>;

/// These calls take milliseconds, so each is timed alone.
fn median_microseconds(mut call: impl FnMut()) -> f64 {
    let mut times = [0.0; 8].map(|_: f64| {
        let start = Instant::now();
        call();
        start.elapsed().as_secs_f64() * 1e6
    });
    times[1..].sort_by(f64::total_cmp);
    times[4]
}

fn data<T: From<u8>, D: Dimension>(shape: impl IntoDimension<Dim = D>) -> Array<T, D> {
    Array::from_shape_simple_fn(shape, || fastrand::u8(..).into())
}

fn for_rten<T, D: Dimension>(array: &Array<T, D>) -> TensorView<'_, T> {
    TensorView::from_data(array.shape(), array.as_slice().unwrap())
}

fn time_rten<T>(call: impl Fn(&BufferPool) -> Tensor<T>) -> (&'static str, f64) {
    let pool = BufferPool::new();
    (
        "rten",
        median_microseconds(|| {
            black_box(call(&pool)).extract_buffer().into_iter().for_each(|buffer| pool.add(buffer))
        }),
    )
}

fn floor(shape: [usize; 2]) -> Times {
    let input = data::<f32, _>(shape) / 7.0;
    let mut output = input.clone();
    vec![(
        "ndarray",
        median_microseconds(|| {
            Zip::from(black_box(&mut output)).and(&input).for_each(|to, from| *to = from.floor())
        }),
    )]
}

fn reverse<T: Copy + From<u8>, D: Dimension>(input: Array<T, D>, axis: usize) -> Times {
    let (mut output, mut flipped) = (input.clone(), input.view());
    flipped.invert_axis(Axis(axis));
    let [back, end, axes] = [-1, i32::MIN, axis as i32].map(|value| NdTensor::from([value]));
    let slice = |pool: &_| {
        ops::slice(
            pool,
            for_rten(&input),
            &back.view(),
            &end.view(),
            Some(&axes.view()),
            Some(&back.view()),
        )
    };
    vec![
        ("ndarray", median_microseconds(|| black_box(&mut output).assign(&flipped))),
        time_rten(|pool| slice(pool).unwrap()),
    ]
}

fn concat<T: Copy + From<u8>>(rows: usize, widths: [usize; 4]) -> Times {
    let inputs = widths.map(|width| data::<T, _>([rows, width]));
    let mut output = data::<T, _>([rows, widths.iter().sum()]);
    let assign = || {
        let mut start = 0;
        for input in &inputs {
            black_box(&mut output).slice_mut(s![.., start..start + input.ncols()]).assign(input);
            start += input.ncols();
        }
    };
    vec![
        ("ndarray", median_microseconds(assign)),
        time_rten(|pool| ops::concat(pool, &inputs.each_ref().map(for_rten), -1).unwrap()),
    ]
}

/// Updates in place, with the addressed axes merged into one.
fn scatter(slots: usize, width: usize, count: usize, is_zeroed: bool) -> Times {
    let indices = Array2::from_shape_simple_fn([count, 1], || fastrand::i32(0..slots as i32));
    let (updates, mut output) =
        (data::<f32, _>([count, width]), Some(for_rten(&data([slots, width])).to_tensor()));
    let update = || {
        let mut data = output.take().unwrap();
        if is_zeroed {
            data.fill(0.0);
        }
        output = Some(
            ops::scatter_nd(
                &BufferPool::new(),
                data.into_cow(),
                for_rten(&indices),
                for_rten(&updates),
                None,
            )
            .unwrap(),
        );
    };
    vec![("rten", median_microseconds(update))]
}

fn main() {
    let times = match std::env::args().nth(1).unwrap_or_default().as_str() {
        "floor-f32" => floor([8192, 8192]),
        "floor-points" => floor([120_000, 3]),
        "mirror-rgb" => reverse::<u8, _>(data([12, 2160, 3840, 3]), 2),
        "swap-bgr" => reverse::<u8, _>(data([12, 2160, 3840, 3]), 3),
        "mirror-frame" => reverse::<u8, _>(data([1080, 1920, 3]), 1),
        "reverse-odd" => reverse::<f32, _>(data([8192, 8191]), 1),
        "reverse-rows" => reverse::<f32, _>(data([8192, 8192]), 0),
        "concat4-wide" => concat::<f32>(160 * 20 * 20, [256; 4]),
        "concat4-odd" => concat::<f32>(262_144, [61, 64, 67, 33]),
        "concat4-planes" => concat::<u8>(8 * 2160 * 3840, [1; 4]),
        "concat4-sppf" => concat::<u8>(20 * 20, [128; 4]),
        "scatter-pillars" => scatter(496 * 432, 64, 12_000, true),
        "scatter-kv" => scatter(32 * 4096, 128, 32, false),
        "scatter-points" => scatter(4096 * 4096, 1, 1 << 20, false),
        _ => Vec::new(),
    };
    println!(
        "{{{}}}",
        times
            .iter()
            .map(|(peer, time)| format!("\"{peer}\": {time}"))
            .collect::<Vec<_>>()
            .join(", ")
    );
}
