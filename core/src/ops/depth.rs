use super::prelude::*;
use crate::plan::Copy;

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
                self.blocks.lower([run.input(0), run.output()], executor)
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

    /// A copy between two views of the shape `[n, c, h, block, w, block]`.
    fn lower(
        &self,
        [src, dst]: [&TensorInfo; 2],
        executor: &mut (impl Executor + ?Sized),
    ) -> Result {
        if dst.is_empty() {
            return Ok(());
        }
        let (deep, wide) = if TO_SPACE { (src, dst) } else { (dst, src) };
        let ([n, _, h, w, ..], c, b) = (joined(deep.shape(), &[]), wide.shape()[1], self.block);
        let deep = match self.order {
            DepthOrder::Dcr => deep.reshape(&[n, b, b, c, h, w])?.permute(&[0, 3, 4, 1, 5, 2])?,
            DepthOrder::Crd => deep.reshape(&[n, c, b, b, h, w])?.permute(&[0, 1, 4, 2, 5, 3])?,
        };
        let wide = wide.reshape(&[n, c, h, b, w, b])?;
        let (src, dst) = if TO_SPACE { (&deep, &wide) } else { (&wide, &deep) };
        executor.copy(&Copy::new(dst, 0, src))
    }

    fn origin(&self, input: &[usize], [n, c, y, x, ..]: Position) -> [usize; 4] {
        let (block, area) = (self.block, self.block * self.block);
        if TO_SPACE {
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
        }
    }
}
