//! Lays the points of two lidars over a camera frame, in static buffers. Both boards run this.

use clops_core::{Concat, DType, Element, Error, Floor, Reduction, Reverse, Scatter, TensorInfo};
use static_cell::ConstStaticCell;

pub const HEIGHT: usize = 4;
pub const WIDTH: usize = 8;
const POINTS: usize = 6;

/// Each byte holds its own position, so that a misplaced one shows.
static FRAME: [u8; HEIGHT * WIDTH * 3] = {
    let (mut bytes, mut at) = ([0; _], 0);
    while at < bytes.len() {
        bytes[at] = at as u8;
        at += 1;
    }
    bytes
};

// Points are (x, y) in pixels. The last one lies just left of the frame.
static FRONT: [f32; 6] = [0.5, 0.25, 7.9, 3.5, 2.25, 1.0];
static REAR: [f32; 6] = [2.75, 1.5, 5.0, 2.99, -0.5, 2.0];
static ECHOES: [f32; POINTS] = [1.0, 2.0, 0.25, 0.5, 4.0, 8.0];
static CLASSES: [u8; POINTS] = [1, 2, 9, 3, 4, 5];

pub struct Buffers {
    xy: [f32; POINTS * 2],
    yx: [f32; POINTS * 2],
    pixels: [i32; POINTS * 2],
    pub echoes: [f32; HEIGHT * WIDTH],
    classes: [u8; HEIGHT * WIDTH],
    mirrored: [u8; HEIGHT * WIDTH * 3],
    pub fused: [u8; HEIGHT * WIDTH * 4],
}

static BUFFERS: ConstStaticCell<Buffers> = ConstStaticCell::new(Buffers {
    xy: [0.0; _],
    yx: [0.0; _],
    pixels: [0; _],
    echoes: [0.0; _],
    classes: [0; _],
    mirrored: [0; _],
    fused: [0; _],
});

/// Runs once, and returns the buffers and how many points fell outside the frame.
pub fn run() -> Result<(&'static Buffers, usize), Error> {
    let b = BUFFERS.take();
    merge(b)?;
    flip(&[POINTS, 2], &b.xy, &mut b.yx)?;
    locate(b)?;
    let skipped = splat(&b.pixels, &ECHOES, Reduction::Add, &mut b.echoes)?;
    splat(&b.pixels, &CLASSES, Reduction::Max, &mut b.classes)?;
    flip(&[HEIGHT, WIDTH, 3], &FRAME, &mut b.mirrored)?;
    fuse(b)?;
    Ok((b, skipped))
}

// The steps are not inlined, so that their descriptors take turns on the stack.

/// Joins the two sweeps.
#[inline(never)]
fn merge(b: &mut Buffers) -> Result<(), Error> {
    let sweep = TensorInfo::new(DType::F32, &[3, 2])?;
    Concat::new(&[sweep.clone(), sweep], 0)?.run(&[&FRONT, &REAR], &mut b.xy)
}

/// Reverses axis 1: turns (x, y) into (row, column), or mirrors a frame.
#[inline(never)]
fn flip<T: Element>(shape: &[usize], input: &[T], output: &mut [T]) -> Result<(), Error> {
    Reverse::new(&TensorInfo::new(T::DTYPE, shape)?, &[1])?.run(input, output)
}

/// Finds the pixel of each point.
#[inline(never)]
fn locate(b: &mut Buffers) -> Result<(), Error> {
    Floor::new(&TensorInfo::new(DType::F32, &[POINTS, 2])?)?.run_in_place(&mut b.yx)?;
    b.pixels = b.yx.map(|whole| whole as i32);
    Ok(())
}

/// Gathers one value of each point into `plane`, and returns how many points missed it.
#[inline(never)]
fn splat<T: Element>(
    pixels: &[i32],
    values: &[T],
    reduction: Reduction,
    plane: &mut [T],
) -> Result<usize, Error> {
    // Borrowed, because `?` would move the operator, and so keep two on the stack.
    match &onto_plane(T::DTYPE, reduction) {
        Ok(scatter) => Ok(scatter.run(None, pixels, values, plane)?.skipped),
        Err(error) => Err(*error),
    }
}

#[inline(never)]
fn onto_plane(dtype: DType, reduction: Reduction) -> Result<Scatter, Error> {
    let plane = TensorInfo::new(dtype, &[HEIGHT, WIDTH])?;
    let pixels = TensorInfo::new(DType::I32, &[POINTS, 2])?;
    Scatter::into_zeros(&plane, &pixels, &TensorInfo::new(dtype, &[POINTS])?, reduction)
}

/// Adds the classes to the mirrored frame as its fourth channel.
#[inline(never)]
fn fuse(b: &mut Buffers) -> Result<(), Error> {
    let layers = [
        TensorInfo::new(DType::U8, &[HEIGHT, WIDTH, 3])?,
        TensorInfo::new(DType::U8, &[HEIGHT, WIDTH, 1])?,
    ];
    Concat::new(&layers, -1)?.run(&[&b.mirrored, &b.classes], &mut b.fused)
}
