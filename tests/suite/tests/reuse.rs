//! One configured operator, run again and again with other tensors and layouts.

use anyhow::Result;
use clops_core::{DType, Floor, Reduction, Reverse, ReverseBy, Scatter};
use clops_tests::{dense, device};

#[test]
fn a_repeated_run_follows_its_tensors_and_their_layouts() -> Result<()> {
    let (gpu, whole) = (device(), dense(DType::I32, &[4]));
    let sources = [gpu.upload(&whole, &[1, 2, 3, 4])?, gpu.upload(&whole, &[5, 6, 7, 8])?];
    let (head, tail) = (dense(DType::I32, &[3]), dense(DType::I32, &[3]).with_offset(1)?);
    let mut reverse = gpu.configure(&Reverse::new(&whole, &[0])?)?;
    for (source, from, to, expected) in [
        (0, &whole, &whole, [4, 3, 2, 1]),
        (1, &whole, &whole, [8, 7, 6, 5]),
        (1, &head, &head, [7, 6, 5, 0]),
        (1, &tail, &head, [8, 7, 6, 0]),
        (1, &tail, &tail, [0, 8, 7, 6]),
        (0, &tail, &tail, [0, 4, 3, 2]),
    ] {
        let mut output = gpu.upload(&whole, &[0; 4])?;
        reverse.run(sources[source].view(from), output.view_mut(to))?;
        assert_eq!(gpu.download::<i32>(&output)?, expected);
    }
    Ok(())
}

#[test]
fn a_run_in_place_may_follow_an_ordinary_one() -> Result<()> {
    let (gpu, info) = (device(), dense(DType::F32, &[2]));
    let (mut data, mut other) = (gpu.upload(&info, &[1.5f32, -1.5])?, gpu.tensor(&info)?);
    let mut floor = gpu.configure(&Floor::new(&info)?)?;
    floor.run(&data, &mut other)?;
    floor.run_in_place(&mut data)?;
    assert_eq!(gpu.download::<f32>(&data)?, [1.0, -2.0]);
    floor.run(&gpu.upload(&info, &[2.5f32, 3.5])?, &mut other)?;
    assert_eq!(gpu.download::<f32>(&other)?, [2.0, 3.0]);
    Ok(())
}

#[test]
fn each_run_reads_its_own_axes() -> Result<()> {
    let (gpu, info, axes) = (device(), dense(DType::I32, &[2, 2]), dense(DType::I32, &[1]));
    let (source, mut output) = (gpu.upload(&info, &[1, 2, 3, 4])?, gpu.tensor(&info)?);
    let mut reverse = gpu.configure(&ReverseBy::new(&info, &axes)?)?;
    let mut tensors = [gpu.tensor(&axes)?, gpu.tensor(&axes)?];
    // They come in another tensor, and then in the same one again.
    for (number, axis, expected) in
        [(0, 1, [2, 1, 4, 3]), (1, 0, [3, 4, 1, 2]), (1, -1, [2, 1, 4, 3])]
    {
        gpu.write(&mut tensors[number], &[axis])?;
        reverse.run([&source, &tensors[number]], &mut output)?;
        assert_eq!(gpu.download::<i32>(&output)?, expected);
    }
    Ok(())
}

#[test]
fn each_run_counts_its_own_skipped_tuples() -> Result<()> {
    let (gpu, pair) = (device(), dense(DType::F32, &[2]));
    for most in [2, 300] {
        let (tuples, weights) = (dense(DType::I32, &[most, 1]), dense(DType::F32, &[most]));
        let (ones, mut sums) = (gpu.upload(&weights, &vec![1f32; most])?, gpu.tensor(&pair)?);
        let mut add =
            gpu.configure(&Scatter::in_place(&pair, &tuples, &weights, Reduction::Add)?)?;
        assert_eq!(add.skipped()?, 0);
        // So many tuples, of which so many come first and name a slot.
        for (len, good) in [(most, 2), (most, 1), (most, 0), (most, 0), (most.min(7), 0), (0, 0)] {
            let places: Vec<_> =
                (0..most).map(|it| if it < good { it as i32 } else { 9 }).collect();
            let (indices, weights) = (gpu.upload(&tuples, &places)?, weights.narrow(0, 0, len)?);
            add.run([indices.view(&tuples.narrow(0, 0, len)?), ones.view(&weights)], &mut sums)?;
            assert_eq!(add.skipped()?, len - good);
        }
        assert_eq!(gpu.download::<f32>(&sums)?, [2.0, 1.0]);
    }
    Ok(())
}
