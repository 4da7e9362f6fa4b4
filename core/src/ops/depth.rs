use super::movement::Movement;
use crate::error::{Error, Operand, Result};
use crate::info::{PerAxis, per_axis};
use crate::plan::{Executor, Loops};
use crate::reference::{Position, joined};
use crate::{TensorInfo, check};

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

movement! {
    /// Turns `[n, c * block², h, w]` into `[n, c, h * block, w * block]`.
    ///
    /// For NHWC data, give the descriptors this shape and [NHWC strides](TensorInfo::with_layout).
    DepthToSpace(Blocks<true>)
}

movement! {
    /// Turns `[n, c, h * block, w * block]` into `[n, c * block², h, w]`.
    ///
    /// For NHWC data, give the descriptors this shape and [NHWC strides](TensorInfo::with_layout).
    SpaceToDepth(Blocks<false>)
}

impl DepthToSpace {
    /// Fails unless the rank is 4, and `block²` divides the channels.
    pub fn new(input: &TensorInfo, block: usize, order: DepthOrder) -> Result<Self> {
        Self::of(input, Blocks { block, order })
    }
}

impl SpaceToDepth {
    /// Fails unless the rank is 4, and `block` divides the height and the width.
    pub fn new(input: &TensorInfo, block: usize, order: DepthOrder) -> Result<Self> {
        Self::of(input, Blocks { block, order })
    }
}

#[derive(Clone, Debug)]
struct Blocks<const TO_SPACE: bool> {
    block: usize,
    order: DepthOrder,
}

impl<const TO_SPACE: bool> Movement for Blocks<TO_SPACE> {
    fn shape(&self, input: &[usize]) -> Result<PerAxis<usize>> {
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

    fn plan<E: Executor>(
        &self,
        input: &TensorInfo,
        output: &TensorInfo,
        executor: &mut E,
    ) -> Result<(), E::Error> {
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
        loops.copy(executor)
    }

    fn origin(&self, input: &[usize], [n, c, y, x, ..]: Position) -> Result<Position, [u8; 8]> {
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
        Ok(joined(&origin, &[]))
    }
}
