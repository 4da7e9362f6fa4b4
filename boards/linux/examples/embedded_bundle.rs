//! Carries its kernels inside the executable, so that it never runs a compiler.
//!
//! ```sh
//! clops precompile --operators floor --types f32 -o floor.bundle     # once, on the board
//! CLOPS_BUNDLE=$PWD/floor.bundle cargo run --example embedded_bundle --features embedded-bundle
//! ```
#![allow(unsafe_code, reason = "a bundle is machine code")]

use clops_core::{DType, Floor, TensorInfo};
use clops_driver::{Device, Error, IfMissing};

static BUNDLE: &[u8] = include_bytes!(env!("CLOPS_BUNDLE"));

fn main() -> Result<(), Error> {
    let gpu = Device::open()?;
    // After a driver update this fails with `StaleBundle`. To rebuild instead, log it and go on.
    // SAFETY: the bundle is a part of this program.
    unsafe { gpu.load_bundle(BUNDLE, IfMissing::Fail)? };

    let points = TensorInfo::new(DType::F32, &[3])?;
    let mut tensor = gpu.upload(&points, &[1.5f32, -0.5, 7.0])?;
    gpu.configure(&Floor::new(&points)?)?.run_in_place(&mut tensor)?;

    assert_eq!(gpu.download::<f32>(&tensor)?, [1.0, -1.0, 7.0]);
    assert_eq!(gpu.source_builds(), 0);
    println!("floor ran on {} from an embedded bundle", gpu.info().name);
    Ok(())
}
