//! Seeded random movements, conversions and gathers, to find the layouts that nobody tuned for.

use super::maker::{Work, Workload, list, workload};
use crate::random::Random;
use anyhow::Result;
use clops_core::DType::{self, *};
use clops_core::*;
use clops_pipeline::Op;

/// The first word of a random layout's name.
pub const FAMILY: &str = "layout";

/// The bytes that each case reads and writes, roughly.
const TRAFFIC: usize = 192 << 20;

const NUMBERS: [DType; 13] = [U8, I8, U16, I16, U32, I32, U64, I64, F16, BF16, F32, F64, Bool];

type Kind = fn(&mut Draw) -> Result<Workload>;

const KINDS: [Kind; 12] = [
    transpose, transpose, reverse, slice, pad, pad, concat, concat, repeat, blocks, convert, gather,
];

struct Draw {
    random: Random,
    traffic: usize,
    may_be_in_place: bool,
}

impl Draw {
    fn dtype(&mut self) -> DType {
        self.random.pick(&[U8, U8, U8, F16, F16, F32, F32, I64])
    }

    fn channels(&mut self) -> usize {
        if self.random.one_in(3) { self.random.pick(&[3, 3, 4]) } else { 1 + self.random.below(17) }
    }

    /// Short or long, and as often odd as round.
    fn side(&mut self) -> usize {
        match self.random.below(4) {
            0 => self.random.pick(&[7, 13, 14, 20, 28, 40, 56, 80, 112]),
            1 => self.random.pick(&[64, 128, 224, 256, 512, 640]),
            2 => 5 + self.random.below(60),
            _ => 65 + self.random.below(700),
        }
    }

    /// The three inner axes of a batch of pictures or of feature maps, and which is the channel's.
    fn picture(&mut self) -> (Vec<usize>, usize) {
        let (mut shape, channel) = (vec![self.side(), self.side()], self.random.pick(&[0, 2, 2]));
        shape.insert(channel, self.channels());
        (shape, channel)
    }

    /// How many times `bytes` fit in the traffic.
    fn batch(&self, bytes: usize) -> usize {
        self.traffic.div_ceil(bytes)
    }

    /// A case of the operator that `make` gives for a batch of `inner`, as long as the traffic needs.
    fn case<T: Op + Clone>(
        &self,
        name: &str,
        (dtype, inner): (DType, &[usize]),
        make: impl Fn(&TensorInfo) -> Result<T, Error>,
    ) -> Result<Workload> {
        let of = |batch: usize| make(&TensorInfo::new(dtype, &[&[batch], inner].concat())?);
        let one = of(1)?;
        let traffic = |op: &T| op.inputs().iter().chain(op.outputs()).map(bytes_touched).sum();
        let op = of(self.batch(traffic(&one)))?;
        let name = format!("{name}-{dtype}-{}", list(inner, "x"));
        Ok(workload(name, move |make| Ok(Work { traffic: traffic(&op), ..make.work(op.clone())? })))
    }
}

/// Where a view skips bytes, memory still moves whole lines.
fn bytes_touched(view: &TensorInfo) -> usize {
    const LINE: usize = 64;
    let size = view.dtype().size();
    let strides = view.strides().iter().map(|stride| stride.unsigned_abs() * size);
    let mut axes: Vec<_> = strides.zip(view.shape()).collect();
    axes.sort_unstable();
    let (mut stretch, mut count) = (size, 1);
    for (stride, &extent) in axes {
        if count == 1 && stride < stretch + LINE {
            stretch += (extent - 1) * stride;
        } else {
            count *= extent;
        }
    }
    count * if count > 1 { stretch + LINE - size } else { stretch }
}

fn transpose(draw: &mut Draw) -> Result<Workload> {
    let (dtype, (inner, _)) = (draw.dtype(), draw.picture());
    let order =
        draw.random.pick(&[[0, 1, 3, 2], [0, 2, 1, 3], [0, 2, 3, 1], [0, 3, 1, 2], [0, 3, 2, 1]]);
    draw.case(&format!("transpose{}", list(&order, "")), (dtype, &inner), |input| {
        Transpose::new(input, &order)
    })
}

fn reverse(draw: &mut Draw) -> Result<Workload> {
    let (dtype, (inner, _)) = (draw.dtype(), draw.picture());
    let axes: &[i32] = draw.random.pick(&[&[1][..], &[2], &[3], &[1, 2], &[2, 3], &[1, 3]]);
    let name = format!("reverse{}", list(axes, ""));
    let apart = draw.case(&name, (dtype, &inner), |input| Reverse::new(input, axes))?;
    let moves_something = axes.iter().any(|&axis| inner[axis as usize - 1] > 1);
    if !(draw.may_be_in_place && moves_something && draw.random.one_in(3)) {
        return Ok(apart);
    }
    Ok(workload(format!("{}-in-place", apart.name), move |make| {
        let mut work = (apart.make)(make)?;
        work.case.outputs[0] = work.case.inputs[0].clone();
        work.in_place = Some(Reverse::new(&work.case.outputs[0].info, axes)?);
        Ok(work)
    }))
}

/// A copy from a view, so that the traffic counts only what it reaches.
fn slice(draw: &mut Draw) -> Result<Workload> {
    let (dtype, (inner, _)) = (draw.dtype(), draw.picture());
    let (mut ranges, mut names) = (Vec::new(), Vec::new());
    // One step and small cuts keep the whole buffer within a few times the traffic.
    let stepped = draw.random.pick(&[0, 1, 2, 3]);
    for (axis, &extent) in (1..).zip(&inner) {
        let [start, cut] = [0; 2].map(|_| draw.random.below(extent.div_ceil(6)));
        let step = if axis == stepped { draw.random.pick(&[2, 2, 3]) } else { 1 };
        if step > 1 || draw.random.rng.bool() {
            ranges.push(AxisRange::new(axis, start as i64, (extent - cut) as i64).step_by(step));
            names.push(format!("{start}:{}:{step}", extent - cut));
        } else {
            names.push(":".into());
        }
    }
    draw.case(&format!("slice[{}]", names.join(",")), (dtype, &inner), |input| {
        Reverse::new(&input.slice(&ranges)?, &[])
    })
}

fn pad(draw: &mut Draw) -> Result<Workload> {
    use PadMode::*;
    let (dtype, (inner, channel)) = (draw.dtype(), draw.picture());
    let mode = draw.random.pick(&[Zero, Zero, Edge, Reflect, Wrap]);
    let (mut pads, pads_channels) = (vec![[0, 0]; 4], draw.random.one_in(4));
    let border = draw.random.pick(&[[1, 1], [1, 1], [0, 1], [2, 2], [3, 3], [0, 5]]);
    for axis in (0..3).filter(|&axis| (axis == channel) == pads_channels) {
        pads[axis + 1] = border;
    }
    let name = format!("pad{}-{mode:?}", list(pads[1..].as_flattened(), "")).to_lowercase();
    draw.case(&name, (dtype, &inner), |input| Pad::new(input, &pads, mode))
}

fn concat(draw: &mut Draw) -> Result<Workload> {
    let (dtype, count) = (draw.dtype(), draw.random.pick(&[2, 2, 3, 4, 5, 6, 8, 12, 16]));
    let (same, are_equal) = (draw.random.pick(&[1, 1, 2, 3, 4, 16, 32]), draw.random.rng.bool());
    let width = |_| if are_equal { same } else { draw.channels() };
    let widths: Vec<_> = (0..count).map(width).collect();
    draw.case(&format!("concat{}", list(&widths, "+")), (dtype, &[61]), |input| {
        let part = |&width| TensorInfo::new(dtype, &[input.shape(), &[width]].concat());
        Concat::new(widths.iter().map(part).collect::<Result<Vec<_>, _>>()?, -1)
    })
}

fn repeat(draw: &mut Draw) -> Result<Workload> {
    let (dtype, (mut inner, _), axis) = (draw.dtype(), draw.picture(), draw.random.below(3));
    let mut repeats = [1; 4];
    repeats[axis + 1] = 2 + draw.random.below(3);
    if draw.random.rng.bool() {
        // A broadcast.
        repeats[axis + 1] = std::mem::replace(&mut inner[axis], 1);
    }
    draw.case(&format!("tile{}", list(&repeats[1..], "x")), (dtype, &inner), |input| {
        Tile::new(input, &repeats)
    })
}

fn blocks(draw: &mut Draw) -> Result<Workload> {
    let (dtype, block) = (draw.dtype(), draw.random.pick(&[2, 2, 3, 4]));
    let (channels, height, width) = (draw.channels(), draw.side(), draw.side());
    let order = draw.random.pick(&[DepthOrder::Dcr, DepthOrder::Crd]);
    let name = |verb| format!("{verb}{block}-{order:?}").to_lowercase();
    if draw.random.rng.bool() {
        let inner = [channels * block * block, height, width];
        draw.case(&name("to-space"), (dtype, &inner), |it| DepthToSpace::new(it, block, order))
    } else {
        let inner = [channels, height * block, width * block];
        draw.case(&name("to-depth"), (dtype, &inner), |it| SpaceToDepth::new(it, block, order))
    }
}

fn convert(draw: &mut Draw) -> Result<Workload> {
    let (real, quant) = (draw.random.pick(&[F32, F32, F16, BF16]), Quant::new(0.37, 3)?);
    let (inner, _) = draw.picture();
    let order = draw.random.pick(&[[0, 1, 2, 3], [0, 1, 2, 3], [0, 3, 1, 2], [0, 2, 3, 1]]);
    let name = |verb: &str| format!("{verb}-from{}", list(&order, ""));
    match draw.random.below(4) {
        0 => draw.case(&name("quantize"), (real, &inner), |input| {
            Quantize::new(&input.permute(&order)?, I8, quant)
        }),
        1 => draw.case(&name(&format!("dequantize-{real}")), (U8, &inner), |input| {
            Dequantize::new(&input.with_quant(quant)?.permute(&order)?, real)
        }),
        _ => {
            let [from, to] = [0; 2].map(|_| draw.random.pick(&NUMBERS));
            draw.case(&name(&format!("cast-{to}")), (from, &inner), |input| {
                Cast::new(&input.permute(&order)?, to)
            })
        }
    }
}

fn gather(draw: &mut Draw) -> Result<Workload> {
    let (dtype, rows) = (draw.dtype(), draw.random.pick(&[21, 80, 256, 256, 4096, 50_000]));
    let width = if draw.random.one_in(4) { draw.side() } else { draw.channels() };
    let index_type = draw.random.pick(&[if rows <= 256 { U8 } else { U16 }, I32, I32, I64]);
    let count = draw.batch(index_type.size() + width * dtype.size());
    let (table, indices) =
        (TensorInfo::new(dtype, &[rows, width])?, TensorInfo::new(index_type, &[count])?);
    let op = Gather::new(&table, &indices, 0)?;
    Ok(workload(format!("gather-by-{index_type}-{dtype}-{rows}x{width}"), move |make| {
        let (mut work, mut random) = (make.work(op.clone())?, Random::new(rows as u64, 0));
        for index in work.case.inputs[1].bytes.chunks_exact_mut(index_type.size()) {
            index.copy_from_slice(&(random.below(rows) as u64).to_le_bytes()[..index.len()]);
        }
        Ok(work)
    }))
}

/// Random layouts. Case number `n` is the same for any `count`. Only the CPU reverses in place.
pub fn all(seed: u32, count: u16, shrink: u16, may_be_in_place: bool) -> Result<Vec<Workload>> {
    let case = |number: u16| {
        let random = Random::new(u64::from(seed) << 16 | u64::from(number), 0);
        let draw = &mut Draw { random, traffic: TRAFFIC / usize::from(shrink), may_be_in_place };
        let drawn = KINDS[usize::from(number) % KINDS.len()](draw)?;
        Ok(Workload { name: format!("{FAMILY}-{number}-{}", drawn.name), ..drawn })
    };
    (0..count).map(case).collect()
}
