//! Times building pipelines of more and more steps, in shapes that are hard to fuse.

use anyhow::Result;
use clops_core::{DType, TensorInfo};
use clops_pipeline::{Builder, Error, Pipeline, Value};
use std::time::Instant;

/// Adds a step to the values so far.
type Step = fn(&mut Builder, &[Value]) -> Result<Value, Error>;

const SHAPES: [(&str, Step); 4] = [
    ("a chain", |steps, values| steps.exp(values[values.len() - 1])),
    ("views", |steps, values| steps.transpose(values[values.len() - 1], &[1, 0])),
    ("far branches", |steps, values| steps.add(values[values.len() - 1], values[values.len() / 2])),
    ("mirrored sums", |steps, values| match values {
        [.., a, b] if values.len() % 2 == 0 => steps.add(*a, *b),
        _ => steps.reverse(values[values.len() - 1], &[1]),
    }),
];

fn main() -> Result<()> {
    for (name, step) in SHAPES {
        for count in [1000, 10_000, 99_000] {
            let (start, mut steps) = (Instant::now(), Pipeline::builder());
            let mut values = vec![steps.input(&TensorInfo::new(DType::F32, &[8, 8])?)?];
            for _ in 0..count {
                values.push(step(&mut steps, &values)?);
            }
            let passes = steps.finish(&values[count..])?.passes().len();
            let each = start.elapsed().as_secs_f64() * 1e6 / count as f64;
            println!("{name}, {count} steps: {passes} passes, {each:.0} µs a step");
        }
    }
    Ok(())
}
