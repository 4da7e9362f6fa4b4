//! A camera writes padded RGB rows straight into device memory, and the host reads BGR from it.

use clops_core::{DType, Operator, Reverse, TensorInfo};
use clops_driver::{Device, Error};

const PITCH: usize = 2048;

fn main() -> Result<(), Error> {
    let frame =
        TensorInfo::new(DType::U8, &[480, 640, 3])?.with_layout(&[PITCH as isize, 3, 1], 0)?;
    let swap = Reverse::new(&frame, &[2])?;

    let gpu = Device::open()?;
    let (mut rgb, mut bgr) =
        (gpu.host_visible_tensor(&frame)?, gpu.host_visible_tensor(swap.output())?);
    let mut swap = gpu.configure(&swap)?;

    for number in 0..3 {
        // The guard hands the memory back at the end of this statement.
        for row in gpu.map::<u8>(&mut rgb)?.chunks_mut(PITCH) {
            row[..640 * 3].as_chunks_mut().0.fill([200, 100, number]);
        }
        swap.run(&rgb, &mut bgr)?;
        assert!(gpu.map::<u8>(&mut bgr)?.chunks(3).all(|pixel| pixel == [number, 100, 200]));
    }
    println!("swapped the channels of 3 mapped frames on {}", gpu.info().name);
    Ok(())
}
