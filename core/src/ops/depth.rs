use super::prelude::*;
use crate::plan::Loops;

/// How the positions of a block and the channels share the deeper tensor's channel axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum DepthOrder {
    /// As `[block, block, channels]`: ONNX's default, and TensorFlow's order.
    #[default]
    Dcr,
    /// As `[channels, block, block]`: the order of PyTorch's `pixel_shuffle`.
    Crd,
}

macro_rules! blocks {
    ($(#[$doc:meta])* $name:ident, $to_space:literal) => {
        operator! {
            $(#[$doc])*
            ///
            /// For NHWC data, give the descriptors this shape and [NHWC strides](TensorInfo::with_layout).
            pub struct $name(1 => 1) { blocks: Blocks<$to_space> }
        }

        impl $name {
            /// Fails unless the rank is 4, and the block divides what it is taken from.
            pub fn new(input: &TensorInfo, block: usize, order: DepthOrder) -> Result<Self> {
                Self::of([input], [input], Blocks { block, order })
            }

            run_on_slices!(<T> T => T);
        }

        impl Rule for $name {
            fn shape(&self, inputs: &dyn Infos, _: usize) -> Result<Shape> {
                self.blocks.shape(inputs.info(0).shape())
            }

            fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
                self.blocks.loops(run.input(0), run.output()).copy(executor)
            }

            fn element(&self, inputs: &[View], position: Position, bytes: &mut [u8]) {
                bytes.copy_from_slice(inputs[0].at(&self.blocks.origin(inputs[0].info.shape(), position)));
            }
        }
    };
}

blocks! {
    /// Turns `[n, c * block², h, w]` into `[n, c, h * block, w * block]`.
    DepthToSpace, true
}

blocks! {
    /// Turns `[n, c, h * block, w * block]` into `[n, c * block², h, w]`.
    SpaceToDepth, false
}

#[derive(Clone, Debug)]
struct Blocks<const TO_SPACE: bool> {
    block: usize,
    order: DepthOrder,
}

impl<const TO_SPACE: bool> Blocks<TO_SPACE> {
    fn shape(&self, input: &[usize]) -> Result<Shape> {
        check::rank(Operand::Input(0), input.len(), 4)?;
        let area = self.block.checked_mul(self.block).ok_or(Error::SizeOverflow)?;
        let mut shape = per_axis(input)?;
        for (axis, by) in [(1, area), (2, self.block), (3, self.block)] {
            let extent = input[axis];
            shape[axis] = match (axis == 1) == TO_SPACE {
                true if extent.checked_rem(by) == Some(0) => extent / by,
                true => return Err(Error::Indivisible { axis, extent, by }),
                false => extent.checked_mul(by).ok_or(Error::SizeOverflow)?,
            };
        }
        Ok(shape)
    }

    fn loops<'a>(&self, input: &'a TensorInfo, output: &'a TensorInfo) -> Loops<'a> {
        let (deep, wide) = if TO_SPACE {
            (input.shape(), output.shape())
        } else {
            (output.shape(), input.shape())
        };
        let (block, channels) = (self.block, wide[1]);
        let (per_channel, per_column) = match self.order {
            DepthOrder::Dcr => (1, channels),
            DepthOrder::Crd => (block * block, 1),
        };
        let mut loops = Loops::new(output, input);
        for (extent, in_deep, in_wide) in [
            (deep[0], (0, 1), (0, 1)),
            (channels, (1, per_channel), (1, 1)),
            (block, (1, per_column * block), (2, 1)),
            (block, (1, per_column), (3, 1)),
            (deep[2], (2, 1), (2, block)),
            (deep[3], (3, 1), (3, block)),
        ] {
            let [in_deep, in_wide] = [in_deep, in_wide].map(|(axis, step)| (axis, step as isize));
            let (dst, src) = if TO_SPACE { (in_wide, in_deep) } else { (in_deep, in_wide) };
            loops.repeat(extent, dst, src);
        }
        loops
    }

    fn origin(&self, input: &[usize], [n, c, y, x, ..]: Position) -> Position {
        let (block, area) = (self.block, self.block * self.block);
        let origin = if TO_SPACE {
            let within = y % block * block + x % block;
            let depth = match self.order {
                DepthOrder::Dcr => within * (input[1] / area) + c,
                DepthOrder::Crd => c * area + within,
            };
            [n, depth, y / block, x / block]
        } else {
            let (channel, within) = match self.order {
                DepthOrder::Dcr => (c % input[1], c / input[1]),
                DepthOrder::Crd => (c / area, c % area),
            };
            [n, channel, y * block + within / block, x * block + within % block]
        };
        joined(&origin, &[])
    }
}
