use super::prelude::*;
use super::prepare::{Cropping, Prepare};
use crate::plan::{Coordinates, Strided};
use crate::{Mapping, Rect};

operator! {
    /// Takes points or boxes from the output of a [`Prepare`] back to its frame.
    ///
    /// The input is f32 of rank 1 to 3. Its last axis holds a point, a keypoint and its score, a box, or a row of
    /// [`Detect`](crate::Detect): 2, 3, 4 or 6 numbers. A box's corners stay in order, and other numbers pass through.
    ///
    /// If the `Prepare` has boxes or matrices, they and any count are further inputs, and the outermost axis has a
    /// position for each. What belongs to one that is empty or past the count becomes zero. A matrix is applied as it
    /// is, and a box becomes the upright one around its corners.
    ///
    /// ```
    /// # use clops_core::{DType, Frame, ModelInput, PixelFormat, Prepare, TensorInfo, ToFrame};
    /// let prepare = Prepare::new(&Frame::new(PixelFormat::Nv12, 1920, 1080)?, &ModelInput::new(640, 640))?;
    /// let mut row = [0f32; 6];
    /// let back = ToFrame::new(&prepare, &TensorInfo::new(DType::F32, &[1, 6])?)?.clipped();
    /// back.run(&[10.0, 130.0, 20.0, 150.0, 0.9, 7.0], &mut row)?;
    /// assert_eq!(row, [30.0, 0.0, 60.0, 30.0, 0.9, 7.0]);
    /// # Ok::<(), clops_core::Error>(())
    /// ```
    pub struct ToFrame(heapless::Vec<TensorInfo, 3> => 1) { prepare: Prepare, is_clipped: bool }
}

impl ToFrame {
    /// It takes the frame, the crop and the placement from `prepare`.
    pub fn new(prepare: &Prepare, input: &TensorInfo) -> Result<Self> {
        check::dtype(Operand::Input(0), input.dtype(), DType::F32)?;
        if prepare.cropping() == Some(Cropping::Map) {
            return Err(Error::NoWayBack);
        }
        let inputs =
            [input].into_iter().chain(&prepare.inputs()[prepare.planes()..]).cloned().collect();
        Self { inputs, outputs: [input.clone()], prepare: prepare.clone(), is_clipped: false }
            .inferred()
    }

    /// Clips each x and y to the frame.
    #[must_use]
    pub fn clipped(self) -> Self {
        Self { is_clipped: true, ..self }
    }

    /// Runs on the CPU, on buffers laid out as configured. [`run_views`](Operator::run_views) takes boxes.
    pub fn run(&self, input: &[f32], output: &mut [f32]) -> Result {
        run::slices(self, &[input], output)
    }

    fn limits(&self) -> Option<[f32; 2]> {
        self.is_clipped.then(|| self.prepare.frame_size().map(|side| side as f32))
    }
}

impl Rule for ToFrame {
    fn operand(&self, input: usize) -> Operand {
        if input == 0 {
            Operand::Input(0)
        } else {
            self.prepare.operand(self.prepare.planes() + input - 1)
        }
    }

    fn shape(&self, inputs: &dyn Infos, _: usize) -> Result<Shape> {
        let (shape, least_rank) =
            (inputs.info(0).shape(), 1 + usize::from(self.prepare.has_several_crops()));
        let (rank, width) = (shape.len(), shape.last().copied().unwrap_or(1));
        if !(least_rank..=3).contains(&rank)
            || !matches!(width, 2..=4 | 6)
            || Some(&width) != self.inputs[0].shape().last()
        {
            return Err(Error::Coordinates { rank, width });
        }
        for input in 1..inputs.count() {
            let mut expected = per_axis(self.inputs[input].shape())?;
            if input == 1 && self.prepare.has_several_crops() {
                expected[0] = shape[0];
            }
            check::shape(self.operand(input), inputs.info(input).shape(), &expected)?;
        }
        per_axis(shape)
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        // Whatever it lacks of three axes comes before the last.
        let (both, last) = ([run.output(), run.input(0)], run.output().rank() - 1);
        let axes = [(last > 0).then_some(0), (last > 1).then_some(1), Some(last)];
        executor.to_frame(&Coordinates {
            crops: self.prepare.crops(run.inputs, 1),
            placement: self.prepare.placement(),
            extents: axes.map(|axis| axis.map_or(1, |axis| run.output().shape()[axis])),
            places: both.map(|info| Strided::of(0, info, axes)),
            limits: self.limits(),
        })
    }

    fn change_crop(&mut self, crop: Rect) -> Result<Mapping> {
        self.prepare.replace_crop(crop).map(|()| self.prepare.mapping())
    }

    fn element(&self, inputs: &[View], at: Position, bytes: &mut [u8]) {
        let last = self.output().rank() - 1;
        let columns = 0..self.output().shape()[last];
        let mut numbers: PerAxis<_> = columns
            .map(|it| bytemuck::pod_read_unaligned(inputs[0].at(&moved_to(at, last, it))))
            .collect();
        self.prepare.way_back(&inputs[1..], at[0]).move_to_frame(&mut numbers, self.limits());
        bytes.copy_from_slice(&numbers[at[last]].to_ne_bytes());
    }
}
