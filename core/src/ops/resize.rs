use super::folded::extreme;
use super::prelude::*;
use crate::plan::{Ending, Numbers, Resizing, Stretch, Strided, mix};
use crate::{Function, cpu};

/// Up to here, a position is right to a 4,096th of a step.
const LONGEST: usize = 1 << 20;

/// A label has 16 bits until it is stored.
const MOST_CLASSES: usize = 1 << 16;

named! {
    /// Where the positions of a resized axis lie on the input's: ONNX's `coordinate_transformation_mode`.
    pub enum Alignment {
        /// The outer edges meet, as in OpenCV and by default in PyTorch.
        HalfPixel = "half_pixel",
        /// The same, except that a single position takes the first.
        PytorchHalfPixel = "pytorch_half_pixel",
        /// The first positions meet, and so do the last.
        Corners = "align_corners",
        /// The first positions meet, and the step is the ratio of the extents.
        Asymmetric = "asymmetric",
    }
}

impl Alignment {
    /// Where the output's first position lies, and the step. ONNX's `scale` may be more than `to` over `from`.
    #[doc(hidden)]
    pub fn line(self, from: usize, to: usize, scale: f64) -> [f64; 2] {
        match self {
            Self::PytorchHalfPixel | Self::Corners if to < 2 => [0.0; 2],
            Self::HalfPixel | Self::PytorchHalfPixel => [0.5 / scale - 0.5, 1.0 / scale],
            Self::Corners => [0.0, (from as f64 - 1.0) / (to as f64 - 1.0)],
            Self::Asymmetric => [0.0, 1.0 / scale],
        }
    }
}

/// What becomes of the resized values.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Then {
    Stored,
    ArgMax {
        keeps_axis: bool,
    },
    /// The results for less, equal and greater.
    Compared {
        verdicts: [bool; 3],
        with: f32,
    },
}

operator! {
    /// ONNX's linear `Resize` of the last two axes, for f32, f16 and 8-bit codes. Each has 1 to 1,048,576 positions.
    ///
    /// It mixes two neighbours across, and then two of those results down, as `a * (1 - w) + b * w` in f32. The result is
    /// rounded to the nearest of the input's type. [`argmax`](Self::argmax) and [`above`](Self::above) give the bytes
    /// that a second operator would, and store no resized values. A pipeline finds those by itself.
    ///
    /// ```
    /// # use clops_core::{Alignment, DType, Operator, Resize, TensorInfo};
    /// let logits = TensorInfo::new(DType::F32, &[2, 1, 2])?; // classes, height, width
    /// let classes = Resize::new(&logits, 4, 1, Alignment::HalfPixel)?.argmax(DType::U8)?;
    ///
    /// let mut map = [0u8; 4];
    /// classes.run(&[9f32, 0.0, 0.0, 1.0], &mut map, &mut vec![0; classes.scratch_len()])?;
    /// assert_eq!(map, [0, 0, 0, 1]);
    /// # Ok::<(), clops_core::Error>(())
    /// ```
    pub struct Resize(1 => 1) { size: [usize; 2], stretches: [Stretch; 2], then: Then, ending: Ending }
}

/// An f32 as the nearest element of `dtype`.
fn rounded(value: f32, dtype: DType) -> Value {
    let (nearest, bytes) = (
        if dtype.is_float() { value } else { libm::roundevenf(value) },
        &mut [0; 4][..dtype.size()],
    );
    Value::Float(nearest.into()).store(dtype, bytes);
    Value::load(dtype, bytes)
}

/// For the references: mixes the four numbers around a pixel, which `read` takes by their x and y.
pub(super) fn interpolated(
    stretches: &[Stretch; 2],
    pixel: [usize; 2],
    read: impl Fn(usize, usize) -> f32,
) -> f32 {
    let [across, down] = [0, 1].map(|it| stretches[it].taps(pixel[it]));
    mix(
        down.weights,
        down.positions.map(|y| mix(across.weights, across.positions.map(|x| read(x, y)))),
    )
}

fn is_true(verdicts: [bool; 3], value: f32, other: f32) -> bool {
    value.partial_cmp(&other).is_some_and(|order| verdicts[(order as i8 + 1) as usize])
}

impl Then {
    /// Rounding keeps the order, so a comparison after it is one with some bound before it. Halving finds that.
    fn ending(self, dtype: DType) -> Ending {
        let (verdicts, with) = match self {
            Self::Stored => return Ending::Values,
            Self::ArgMax { .. } => return Ending::ArgMax,
            Self::Compared { verdicts, with } => (verdicts, with),
        };
        let is_below = verdicts[0];
        let in_order = |place: i64| f32::from_bits((place ^ (place >> 63 & 0x7fff_ffff)) as u32);
        let (mut low, mut high) = (!0x7f80_0000, 0x7f80_0001);
        while low < high {
            let middle = (low + high) >> 1;
            let is_past =
                is_true(verdicts, rounded(in_order(middle), dtype).to_f32(), with) != is_below;
            (low, high) = if is_past { (low, middle) } else { (middle + 1, high) };
        }
        match in_order(low) {
            // Even infinity is below, so every number is.
            bound if bound.is_nan() && is_below => {
                Ending::Compared { bound: f32::NEG_INFINITY, is_below: false }
            }
            bound => Ending::Compared { bound, is_below },
        }
    }
}

impl Resize {
    /// The last axis becomes `width` long, and the one before it `height`.
    pub fn new(
        input: &TensorInfo,
        width: usize,
        height: usize,
        alignment: Alignment,
    ) -> Result<Self> {
        let [from_height, from_width] = input.last_extents();
        let line = |from: usize, to: usize| alignment.line(from, to, to as f64 / from as f64);
        Self::along(input, [width, height], [line(from_width, width), line(from_height, height)])
    }

    /// The same, with where each axis's first position lies, and its step.
    #[doc(hidden)]
    pub fn along(input: &TensorInfo, size: [usize; 2], lines: [[f64; 2]; 2]) -> Result<Self> {
        let is_taken =
            matches!(input.dtype().stored_as(), DType::F32 | DType::F16 | DType::U8 | DType::I8);
        check::supported(
            Operand::Input(0),
            input.dtype(),
            is_taken && input.dtype() != DType::Bool,
            "f32, f16, u8 or i8",
        )?;
        let &[.., height, width] = input.shape() else {
            return Err(Error::Form {
                operand: Operand::Input(0),
                expected: "[.., height, width]",
            });
        };
        if let Some(side) =
            [width, height].into_iter().chain(size).find(|it| !(1..=LONGEST).contains(it))
        {
            return Err(Error::Side { side, limit: LONGEST });
        }
        let stretches = [Stretch::new(0, lines[0], width), Stretch::new(0, lines[1], height)];
        Self::of([input], [input], size, stretches, Then::Stored, Ending::Values)
    }

    /// Gives only [`ArgReduce::max`](crate::ArgReduce::max) on the axis before the height, of up to 65,536 classes.
    pub fn argmax(self, index_type: DType) -> Result<Self> {
        self.then(Then::ArgMax { keeps_axis: false }, index_type)
    }

    /// Gives only a bool that says whether each result is above `threshold`. Codes are compared as they are stored.
    pub fn above(self, threshold: f32) -> Result<Self> {
        self.then(Then::Compared { verdicts: [false, false, true], with: threshold }, DType::Bool)
    }

    /// It and then `argmax` as one operator, if they can be.
    #[doc(hidden)]
    pub fn with_argmax(&self, argmax: &crate::ArgReduce) -> Option<Self> {
        let keeps_axis = argmax.finds_first_greatest_on(self.output().rank().checked_sub(3)?)?;
        (self.then == Then::Stored)
            .then(|| self.clone().then(Then::ArgMax { keeps_axis }, argmax.output().dtype()).ok())?
    }

    /// The same for a comparison with one number, which is its first input if it `is_reversed`.
    #[doc(hidden)]
    pub fn with_comparison(
        &self,
        function: Function,
        number: View,
        is_reversed: bool,
    ) -> Option<Self> {
        let [less, equal, greater] =
            function.verdicts().filter(|it| it[0] != it[2] && self.then == Then::Stored)?;
        let verdicts = if is_reversed { [greater, equal, less] } else { [less, equal, greater] };
        let with = number.value_at(&Position::default()).to_f32();
        self.clone().then(Then::Compared { verdicts, with }, DType::Bool).ok()
    }

    fn then(self, then: Then, dtype: DType) -> Result<Self> {
        Self {
            then,
            ending: then.ending(self.inputs[0].dtype()),
            outputs: [TensorInfo::new(dtype, &[])?],
            ..self
        }
        .inferred()
    }

    /// Runs on the CPU, on buffers laid out as configured, with [`scratch_len`](Operator::scratch_len) words to work in.
    pub fn run<T: Element, U: Element>(
        &self,
        input: &[T],
        output: &mut [U],
        scratch: &mut [usize],
    ) -> Result {
        let inputs = [View::new(&self.inputs[0], input)];
        self.run_with_scratch(&inputs, ViewMut::new(self.output(), output), scratch).map(drop)
    }
}

impl Rule for Resize {
    fn shape(&self, inputs: &dyn Infos, _: usize) -> Result<Shape> {
        let (found, operand) = (inputs.info(0).shape(), Operand::Input(0));
        let (mut shape, first) = (per_axis(found)?, found.len() - 2);
        shape[first..].copy_from_slice(&[self.stretches[1].last + 1, self.stretches[0].last + 1]);
        check::shape(operand, found, &shape)?;
        shape[first..].copy_from_slice(&[self.size[1], self.size[0]]);
        if let Then::ArgMax { keeps_axis } = self.then {
            let Some(axis) = first.checked_sub(1).filter(|&it| found[it] > 0) else {
                return Err(Error::Form {
                    operand,
                    expected: "[.., classes, height, width], with a class or more",
                });
            };
            check::positions(found[axis], MOST_CLASSES)
                .and(check::holds_positions(self.output().dtype(), found[axis]))?;
            shape[axis] = 1;
            if !keeps_axis {
                shape.remove(axis);
            }
        }
        Ok(shape)
    }

    fn kept_axis(&self, axis: usize) -> Option<usize> {
        let own = if matches!(self.then, Then::ArgMax { .. }) { 3 } else { 2 };
        (axis + own < self.inputs[0].rank()).then_some(axis)
    }

    fn scratch_words(&self) -> usize {
        let [channels, _, width] = self.inputs[0].last_extents();
        cpu::scaling_scratch_len(
            if matches!(self.then, Then::ArgMax { .. }) { channels } else { 1 },
            width,
        )
    }

    fn weight(&self, run: Run) -> usize {
        let [height, width] = run.input(0).last_extents();
        [self.size[0], self.size[1], size_of::<f32>()]
            .into_iter()
            .fold(run.input(0).len() / height / width, usize::saturating_mul)
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        let (input, mut output, mut outcome) = (run.input(0), run.output().clone(), Ok(()));
        if output.is_empty() {
            return outcome;
        } else if output.rank() < input.rank() {
            output = output.with_unit_axis(output.rank() - 2);
        }
        let ([batch, channels, _, _], [width, height]) = (input.last_extents(), self.size);
        for_each_position(&input.shape()[..input.rank().saturating_sub(4)], |outer| {
            let plan = Resizing {
                extents: [batch, channels, height, width],
                input: Numbers {
                    zero_point: 0,
                    ..Numbers::new(Strided::last(0, input, &outer), input)
                },
                stretches: self.stretches,
                ending: self.ending,
                output: Strided::last(0, &output, &outer),
                dtype: output.dtype(),
            };
            outcome = outcome.and_then(|()| executor.resize(&plan));
        });
        outcome
    }

    fn element(&self, inputs: &[View], at: Position, bytes: &mut [u8]) {
        let (input, rank, own) = (inputs[0], inputs[0].info.rank(), self.output().rank());
        let resized = |outer: Position| {
            let read = |x, y| input.value_at(&joined(&outer[..rank - 2], &[y, x])).to_f32();
            rounded(
                interpolated(&self.stretches, [at[own - 1], at[own - 2]], read),
                input.info.dtype(),
            )
        };
        let value = match self.then {
            Then::Stored => resized(at),
            Then::Compared { verdicts, with } => {
                Value::Integer(is_true(verdicts, resized(at).to_f32(), with).into())
            }
            Then::ArgMax { .. } => {
                let best = extreme(
                    0..input.info.shape()[rank - 3],
                    |it| resized(moved_to(at, rank - 3, it)),
                    false,
                );
                Value::Integer(best.unwrap_or(0) as i128)
            }
        };
        value.store(self.output().dtype(), bytes);
    }
}
