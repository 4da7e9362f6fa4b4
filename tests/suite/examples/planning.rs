//! Times validating, planning and running scatter, reverse, concatenate and floor on a few elements.

use clops_core::{Concat, DType, Error, Floor, Reduction, Reverse, Scatter};
use clops_tests::dense;
use std::hint::black_box;
use std::time::Instant;

const CALLS: u32 = 100_000;

fn report(name: &str, mut call: impl FnMut() -> Result<(), Error>) -> Result<(), Error> {
    let mut batch = || {
        let start = Instant::now();
        (0..CALLS).try_for_each(|_| call()).map(|()| start.elapsed() / CALLS)
    };
    let mut times = (0..7).map(|_| batch()).collect::<Result<Vec<_>, _>>()?;
    times.sort();
    println!("{name}: {:?}", times[3]);
    Ok(())
}

fn main() -> Result<(), Error> {
    let (image, data) = (dense(DType::F32, &[2, 2, 3]), [1.5f32; 12]);
    let (tuple, row) = (dense(DType::I32, &[1, 2]), dense(DType::F32, &[1, 3]));
    let (four, mut output) = ([(); 4].map(|()| image.clone()), [0f32; 48]);
    report("floor", || Floor::new(black_box(&image))?.run(&data, black_box(&mut output)))?;
    report("reverse", || {
        Reverse::new(black_box(&image), &[1])?.run(&data, black_box(&mut output))
    })?;
    report("concat", || {
        Concat::new(black_box(&four), -1)?.run(&[&data[..]; 4], black_box(&mut output))
    })?;
    report("scatter", || {
        let scatter = Scatter::in_place(black_box(&image), &tuple, &row, Reduction::Add)?;
        scatter.run(None, &[1, 0], &data[..3], black_box(&mut output)).map(drop)
    })
}
