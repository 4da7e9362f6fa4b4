//! Takes the place of a neural network, so that the demo needs no download. It only matches colours,
//! but it reads and writes what a YOLO model would.

use super::scene::CLASSES;
use anyhow::Result;
use clops_core::{DType, ModelInput, Quant};
use clops_pipeline::host::HostTensor;

pub const SIDE: usize = 320;

/// Each square of this side has an anchor.
const CELL: usize = 8;

/// How far a colour may be from that of its class, summed over the channels.
const TOLERANCE: f32 = 60.0;

pub fn input() -> Result<ModelInput> {
    Ok(ModelInput::new(SIDE, SIDE).quantize(DType::I8, Quant::new(1.0, -128)?))
}

/// The head: for each anchor, the box of the colour under it and a score for each class.
pub fn run(input: &HostTensor) -> Result<HostTensor> {
    let likeness = |[x, y]: [usize; 2], class: usize| {
        let levels = input.bytes[3 * (y * SIDE + x)..].iter().map(|&code| f32::from(code ^ 128));
        let distance: f32 = levels.zip(CLASSES[class].1).map(|(a, b)| (a - b).abs()).sum();
        (1.0 - distance / TOLERANCE).max(0.0)
    };
    let (cells, rows) = (SIDE / CELL, 4 + CLASSES.len());
    let mut head = vec![0f32; rows * cells * cells];
    for (anchor, class) in
        (0..cells * cells).flat_map(|it| (0..CLASSES.len()).map(move |class| (it, class)))
    {
        let centre = [anchor % cells, anchor / cells].map(|cell| cell * CELL + CELL / 2);
        let mut set = |row: usize, value| head[row * cells * cells + anchor] = value;
        if likeness(centre, class) == 0.0 {
            continue;
        }
        set(4 + class, likeness(centre, class));
        for axis in 0..2 {
            let is_alike = |&place: &usize| {
                let mut point = centre;
                point[axis] = place;
                likeness(point, class) > 0.0
            };
            let start = centre[axis] - (0..centre[axis]).rev().take_while(is_alike).count();
            let end = centre[axis] + (centre[axis]..SIDE).take_while(is_alike).count();
            set(axis, (start + end) as f32 / 2.0);
            set(2 + axis, (end - start) as f32);
        }
    }
    Ok(HostTensor::of(&[rows, cells * cells], &head)?)
}
