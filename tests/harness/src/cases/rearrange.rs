use super::filled::filled;
use super::movement::{any_axis, any_tensor};
use crate::Case;
use crate::random::Random;
use clops_core::*;

/// A tensor that leaves room to grow.
fn small_tensor(random: &mut Random) -> Result<TensorInfo, Error> {
    let size = random.size;
    random.size /= 4;
    let info = any_tensor(random, 0);
    random.size = size;
    info
}

fn any_element<T: Element>(random: &mut Random) -> T {
    bytemuck::pod_read_unaligned(&random.rng.u64(..).to_ne_bytes()[..size_of::<T>()])
}

pub fn slice(random: &mut Random) -> Result<Case, Error> {
    let input = any_tensor(random, 0)?;
    let mut ranges = Vec::new();
    for axis in random.permutation(input.rank()).into_iter().take(3) {
        let (extent, step) = (
            input.shape()[axis] as i64,
            random.pick(&[1, 1, 1, 1, 2, 2, 3, 4, -1, -1, -2, i64::MAX, i64::MIN]),
        );
        let low = random.pick(&[0, 0, 1, extent / 3, 1 - extent, i64::MIN]);
        let high = random.pick(&[extent, -1, extent - extent / 4, i64::MAX]);
        let (start, end) = if (step > 0) != random.one_in(20) { (low, high) } else { (high, low) };
        ranges.push(AxisRange::new(axis as i32, start, end).step_by(step));
    }
    ranges.truncate(random.below(4));
    filled(random, Slice::new(&input, &ranges)?)
}

pub fn transpose(random: &mut Random) -> Result<Case, Error> {
    let mut input = any_tensor(random, 0)?;
    // Tiles in local memory serve only matrices that are larger than most cases.
    if random.size >= 1000 && random.one_in(4) {
        let matrix = [(64 + random.below(100)) / input.dtype().size(), 32 + random.below(40)];
        let input = random.info(input.dtype(), &matrix)?;
        return filled(random, Transpose::new(&input, &[1, 0])?);
    }
    if random.one_in(4) {
        let planes = [random.pick(&[2, 3, 4]), random.extent(random.size / 4)];
        input = random.info(input.dtype(), &planes)?;
    }
    let permutation: Vec<_> =
        random.permutation(input.rank()).into_iter().map(|axis| axis as i32).collect();
    filled(random, Transpose::new(&input, &permutation)?)
}

pub fn tile(random: &mut Random) -> Result<Case, Error> {
    let input = small_tensor(random)?;
    let options: &[_] = if input.rank() > 5 { &[1, 1, 2] } else { &[1, 1, 1, 2, 2, 3] };
    let repeats: Vec<_> = (0..input.rank())
        .map(|_| if random.one_in(60) { 0 } else { random.pick(options) })
        .collect();
    filled(random, Tile::new(&input, &repeats)?)
}

pub fn broadcast(random: &mut Random) -> Result<Case, Error> {
    let full = any_tensor(random, 0)?;
    let dropped = [0, random.below(full.rank() + 1)];
    let order = random.permutation(2);
    let [input, target] = [0, 1].map(|side| {
        let extents = full.shape()[dropped[order[side]]..].iter();
        extents
            .map(|&extent| if random.one_in(3 + 3 * side) { 1 } else { extent })
            .collect::<Vec<_>>()
    });
    let input = random.info(full.dtype(), &input)?;
    filled(random, Broadcast::new(&input, &target)?)
}

pub fn split(random: &mut Random) -> Result<Case, Error> {
    let input = any_tensor(random, 1)?;
    let axis = any_axis(random, input.rank()).1;
    let split = Split::even(&input, axis, 1 + random.below(4));
    let pieces: Vec<_> = split.or_else(|_| Split::even(&input, axis, 2))?.collect();
    let piece = pieces[random.below(pieces.len())].clone();
    filled(random, piece)
}

pub fn stack(random: &mut Random) -> Result<Case, Error> {
    let any = small_tensor(random)?;
    let input = random.info(any.dtype(), &any.shape()[..any.rank().min(7)])?;
    let (axis, count) = (any_axis(random, input.rank() + 1).1, random.pick(&[1, 2, 3, 4, 6]));
    filled(random, Stack::new(vec![input; count], axis)?)
}

pub fn pad(random: &mut Random) -> Result<Case, Error> {
    let (input, mode) = (
        small_tensor(random)?,
        random.pick(&[PadMode::Zero, PadMode::Edge, PadMode::Reflect, PadMode::Wrap]),
    );
    let mut pads = vec![[0; 2]; input.rank()];
    for axis in random.permutation(input.rank()).into_iter().take(2) {
        let extent = input.shape()[axis] as isize;
        let (crop, long) = (-(extent - 1).max(0) / 2, (3 * extent).min(14));
        if extent > 0 || mode == PadMode::Zero {
            pads[axis] = [0, 1].map(|_| random.pick(&[0, 1, 1, 2, 3, long, crop]));
        }
    }
    let op = match mode == PadMode::Zero && random.rng.bool() {
        true => {
            clops_core::with_element!(input.dtype(), T => Pad::constant(&input, &pads, any_element::<T>(random)))
        }
        false => Pad::new(&input, &pads, mode),
    };
    filled(random, op?)
}

/// The deep tensor, its block and its order.
fn blocks(random: &mut Random) -> Result<(TensorInfo, usize, DepthOrder), Error> {
    let (dtype, block) = (random.pick(DType::ALL), random.pick(&[1, 2, 2, 2, 3, 4]));
    let shape = [
        1 + random.below(2),
        random.pick(&[1, 1, 2, 3, 0]) * block * block,
        1 + random.below(3),
        random.extent(random.size / 16),
    ];
    Ok((random.info(dtype, &shape)?, block, random.pick(&[DepthOrder::Dcr, DepthOrder::Crd])))
}

pub fn depth_to_space(random: &mut Random) -> Result<Case, Error> {
    let (deep, block, order) = blocks(random)?;
    filled(random, DepthToSpace::new(&deep, block, order)?)
}

pub fn space_to_depth(random: &mut Random) -> Result<Case, Error> {
    let (deep, block, order) = blocks(random)?;
    filled(
        random,
        SpaceToDepth::new(DepthToSpace::new(&deep, block, order)?.output(), block, order)?,
    )
}

pub fn fill(random: &mut Random) -> Result<Case, Error> {
    let output = any_tensor(random, 0)?;
    let op = clops_core::with_element!(output.dtype(), T => Fill::new(&output, any_element::<T>(random)))?;
    filled(random, op)
}
