use super::matmul::{check_factor, steps_at, sum_of_products};
use super::prelude::*;
use super::resize::interpolated;
use crate::picture::placement::{Placement, Span, check_side};
use crate::plan::{
    Count, Fill, Masking, Numbers, Stretch, Strided, coefficient_scale, whole_coefficient,
};
use crate::{Fit, Mapping, PictureLayout, Prepare, Rect, Rotation, cpu};
use core::ops::Range;

/// So many products of a coefficient and a code fit 32 bits.
const MOST_CHANNELS: usize = 256;

/// The settings of [`Masks`].
#[derive(Clone, Copy, Debug)]
pub struct MaskOptions {
    size: [usize; 2],
    /// Where the model's input lies, unless the map is that.
    mapping: Option<Mapping>,
    layout: PictureLayout,
    is_separate: bool,
}

impl MaskOptions {
    /// A map of this size, which shows what the model's input does. The boxes are in its pixels.
    pub const fn new(width: usize, height: usize) -> Self {
        Self {
            size: [width, height],
            mapping: None,
            layout: PictureLayout::Chw,
            is_separate: false,
        }
    }

    /// A map of the whole frame that `prepare` reads, as that is stored. The boxes are in the frame's pixels.
    pub fn in_frame(prepare: &Prepare) -> Result<Self> {
        let [width, height] = prepare.frame_size();
        match prepare.cropping() {
            None => Ok(Self { mapping: Some(prepare.mapping()), ..Self::new(width, height) }),
            Some(_) => Err(Error::MaskOfCrops),
        }
    }

    /// How prototypes of three or four axes lie. By default their channels come first.
    #[must_use]
    pub const fn layout(self, layout: PictureLayout) -> Self {
        Self { layout, ..self }
    }

    /// Gives a bool `[n, height, width]` in place of the one map.
    #[must_use]
    pub const fn separate(self) -> Self {
        Self { is_separate: true, ..self }
    }
}

operator! {
    /// The masks of a segmenter, as one map `[height, width]` in which 0 is nothing and `i + 1` is object `i`.
    ///
    /// It is Ultralytics' `process_mask`: an object's coefficients times the prototypes, resized as by [`Resize`](crate::Resize),
    /// above 0, and where `x1 <= x < x2` and `y1 <= y < y2`. Where two objects meet, the lower wins. The map is u8, or u16 if
    /// there is room for over 255 objects. It works only inside the boxes.
    ///
    /// The sums are those of [`MatMul`](crate::MatMul). For quantised prototypes, an object's coefficients are first rounded
    /// by at most 2^-14 of its greatest, and the sums are then exact. A NaN or an infinity among them leaves the object out.
    ///
    /// ```
    /// # use clops_core::*;
    /// let reals = |shape: &[usize]| TensorInfo::new(DType::F32, shape);
    /// let (coefficients, prototypes, boxes) = (reals(&[1, 1])?, reals(&[1, 1, 2])?, reals(&[1, 4])?);
    /// let masks = Masks::new(&coefficients, &prototypes, &boxes, None, &MaskOptions::new(6, 1))?;
    ///
    /// let inputs = [View::new(&coefficients, &[2f32]), View::new(&prototypes, &[1f32, -1.0]), View::new(&boxes, &[0.5f32, 0.0, 6.0, 1.0])];
    /// let mut map = [9u8; 6];
    /// masks.run_with_scratch(&inputs, ViewMut::new(masks.output(), &mut map), &mut vec![0; masks.scratch_len()])?;
    /// assert_eq!(map, [0, 1, 1, 0, 0, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub struct Masks(heapless::Vec<TensorInfo, 4> => 1) {
        options: MaskOptions,
        axes: [Option<usize>; 4],
        stretches: [Stretch; 2],
        seen: [Range<usize>; 2],
    }
}

/// For an axis of the frame: where its pixels lie among `extent` prototypes, and which of them the model saw.
fn stretch_of(span: &Span, extent: usize) -> (Stretch, Range<usize>) {
    let (from, to, shown) = (span.scale.from as u64, span.scale.to as u64, span.shown());
    // The taps of the crop whose centres lie in what is shown.
    let [start, end] = [shown.start, shown.end]
        .map(|it| ((2 * span.resized(it) as u64 * from + to - 1) / (2 * to)) as usize);
    let (step, share) = (to as f64 / from as f64, extent as f64 / span.side as f64);
    let (seen, tap, sign) = match span.is_backwards {
        true => (span.first + 1 - end..span.first + 1 - start, end as f64 - 1.0, -1.0),
        false => (span.first + start..span.first + end, start as f64, 1.0),
    };
    let first = ((tap + 0.5) * step + span.margin as f64) * share - 0.5;
    (Stretch::new(seen.start, [first, sign * step * share], extent), seen)
}

impl Masks {
    /// Its inputs are these, in this order.
    ///
    /// `coefficients` is f32 `[n, channels]`, with up to 256 channels and 65,535 objects. `boxes` is f32 `[n, 4 or 6]`, and
    /// `count` one i32 or u32. The `prototypes` are f32, f16 or quantised: `[channels, height, width]` or
    /// `[height, width, channels]`, with or without a batch of one, or RKNN's `[1, blocks, height, width, channels]`.
    pub fn new(
        coefficients: &TensorInfo,
        prototypes: &TensorInfo,
        boxes: &TensorInfo,
        count: Option<&TensorInfo>,
        options: &MaskOptions,
    ) -> Result<Self> {
        check::dtype(Operand::Coefficients, coefficients.dtype(), DType::F32)?;
        check::dtype(Operand::Boxes, boxes.dtype(), DType::F32)?;
        check_factor(Operand::Prototypes, prototypes)?;
        count.map_or(Ok(()), check::count)?;
        let [y, x, block, channel] = match (prototypes.shape(), options.layout) {
            ([1, _, _, _, _], _) => [2, 3, 1, 4].map(Some),
            (shape @ ([_, _, _] | [1, _, _, _]), layout) => {
                let [y, x, channel] =
                    if layout == PictureLayout::Chw { [1, 2, 0] } else { [0, 1, 2] }
                        .map(|it| Some(it + shape.len() - 3));
                [y, x, None, channel]
            }
            _ => {
                return Err(Error::Form {
                    operand: Operand::Prototypes,
                    expected: "of one picture, with 3 to 5 axes",
                });
            }
        };
        let (size @ [width, height], sides) =
            (options.size, [x, y].map(|it| prototypes.shape()[it.unwrap_or(0)]));
        size.into_iter().chain(sides).try_for_each(check_side)?;
        let Mapping { placement, spans } = options.mapping.unwrap_or_else(|| {
            let placement = Placement::new(Rotation::None, false, Fit::Stretch, size);
            Mapping { placement, spans: placement.of_box(Rect::new(0, 0, width, height)) }
        });
        let ([(across, columns), (down, rows)], [x, y]) = (
            placement.turned([0, 1].map(|it| stretch_of(&spans[it], sides[it]))),
            placement.turned([x, y]),
        );
        let dtype = match coefficients.shape().first() {
            _ if options.is_separate => DType::Bool,
            Some(256..) => DType::U16,
            _ => DType::U8,
        };
        Self {
            inputs: [coefficients, prototypes, boxes].into_iter().chain(count).cloned().collect(),
            outputs: [TensorInfo::new(dtype, &[])?],
            options: *options,
            axes: [y, x, block, channel],
            stretches: [across, down],
            seen: [columns, rows],
        }
        .inferred()
    }

    /// For the bindings: the same, with the inputs in a list.
    #[doc(hidden)]
    pub fn of_all(inputs: &[TensorInfo], options: &MaskOptions) -> Result<Self> {
        check::input_count(inputs.len(), inputs.len().clamp(3, 4))?;
        Self::new(&inputs[0], &inputs[1], &inputs[2], inputs.get(3), options)
    }

    /// The blocks of channels, and the channels of each.
    fn blocks(&self) -> [usize; 2] {
        [2, 3].map(|it| self.axes[it].map_or(1, |axis| self.inputs[1].shape()[axis]))
    }

    /// For the reference.
    fn covers(&self, inputs: &[View], object: usize, pixel: [usize; 2]) -> bool {
        let is_inside = |axis: usize| {
            let [low, high] = [axis, axis + 2].map(|it| inputs[2].real_at(&[object, it]));
            (low..high).contains(&(pixel[axis] as f32)) && self.seen[axis].contains(&pixel[axis])
        };
        if !(is_inside(0)
            && is_inside(1)
            && inputs.get(3).is_none_or(|count| (object as i64) < count.index_at(&[0])))
        {
            return false;
        }
        let (channels, [_, block], are_whole) =
            (inputs[0].info.shape()[1], self.blocks(), inputs[1].info.quant().is_some());
        let given = |channel| inputs[0].real_at(&[object, channel]);
        let Some(scale) = coefficient_scale((0..channels).map(given)) else { return false };
        let factors = |x, y, channel: usize| {
            let mut position = Position::default();
            for (axis, index) in self.axes.into_iter().zip([y, x, channel / block, channel % block])
            {
                axis.into_iter().for_each(|axis| position[axis] = index);
            }
            let coefficient = if are_whole {
                whole_coefficient(given(channel), scale).into()
            } else {
                given(channel)
            };
            [coefficient, steps_at(&inputs[1], &position)]
        };
        interpolated(&self.stretches, pixel, |x, y| {
            sum_of_products(channels, are_whole, |it| factors(x, y, it))
        }) > 0.0
    }
}

impl Rule for Masks {
    fn operand(&self, input: usize) -> Operand {
        [Operand::Coefficients, Operand::Prototypes, Operand::Boxes, Operand::Count][input.min(3)]
    }

    /// Only the number of objects may differ from what was configured.
    fn shape(&self, inputs: &dyn Infos, _: usize) -> Result<Shape> {
        let &[objects, channels @ 1..=MOST_CHANNELS] = inputs.info(0).shape() else {
            return Err(Error::Form {
                operand: Operand::Coefficients,
                expected: "[n, channels], with 1 to 256 channels",
            });
        };
        check::positions(objects, u16::MAX.into())?;
        if !matches!(inputs.info(2).shape(), &[found, 4 | 6] if found == objects) {
            return Err(Error::Form {
                operand: Operand::Boxes,
                expected: "[n, 4 or 6], with a box for each row of coefficients",
            });
        }
        for input in (1..inputs.count()).step_by(2) {
            check::shape(
                self.operand(input),
                inputs.info(input).shape(),
                self.inputs[input].shape(),
            )?;
        }
        let [blocks, block] = self.blocks();
        if channels > blocks * block
            || (self.axes[2].is_none() && channels < block)
            || channels.div_ceil(block) < blocks
        {
            return Err(Error::Prototypes { channels: blocks * block, coefficients: channels });
        }
        per_axis(
            &[objects, self.options.size[1], self.options.size[0]]
                [usize::from(!self.options.is_separate)..],
        )
    }

    fn scratch_words(&self) -> usize {
        cpu::masks_scratch_len(self.inputs[0].shape()[1], self.stretches[0].last + 1)
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        let [objects, channels] = run.input(0).last_extents();
        executor.fill(&Fill::zeros(run.output()))?;
        executor.masks(&Masking {
            objects,
            count: (run.inputs.count() > 3).then(|| Count::of(3, run.input(3))),
            coefficients: Strided::last(0, run.input(0), &[]),
            boxes: Strided::last(2, run.input(2), &[]),
            prototypes: Numbers::new(Strided::of(1, run.input(1), self.axes), run.input(1)),
            channels,
            block: self.blocks()[1].min(channels),
            stretches: self.stretches,
            seen: self.seen.clone(),
            size: self.options.size,
            output: Strided::last(0, run.output(), &[]),
            dtype: run.output().dtype(),
        })
    }

    fn element(&self, inputs: &[View], at: Position, bytes: &mut [u8]) {
        let owner = match self.options.is_separate {
            true => self.covers(inputs, at[0], [at[2], at[1]]).into(),
            false => (0..inputs[0].info.shape()[0])
                .position(|it| self.covers(inputs, it, [at[1], at[0]]))
                .map_or(0, |it| it + 1),
        };
        Value::Integer(owner as i128).store(self.output().dtype(), bytes);
    }
}
