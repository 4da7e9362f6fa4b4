mod cropping;
mod lower;
mod reference;
mod yuv;

use super::prelude::*;
use crate::picture::frame::Traits;
use crate::picture::placement::{Placement, Span};
use crate::{
    Channels, ColorMatrix, Filter, Fit, Frame, Mapping, ModelInput, PictureLayout, PixelFormat,
    Rect, Rotation, cpu,
};

operator! {
    /// Turns a camera's frame into a model's input: it converts colour, crops, rotates, mirrors, resizes,
    /// places, normalises and quantises, and writes the output once.
    ///
    /// The bytes are those of OpenCV's separate calls for the default [`Filter`], and of Pillow's for the
    /// antialiased ones. Its inputs are the [frame's planes](Frame::planes), and then any boxes, matrices or map, and their count.
    ///
    /// ```
    /// # use clops_core::{DType, Frame, ModelInput, Operator, PictureLayout, PixelFormat, Prepare};
    /// let frame = Frame::new(PixelFormat::Nv12, 1920, 1080)?;
    /// let yolo = ModelInput::new(640, 640).normalize([0.0; 3], [255.0; 3]).cast(DType::F32);
    /// let prepare = Prepare::new(&frame, &yolo.layout(PictureLayout::Chw))?;
    /// assert_eq!(prepare.output().shape(), [3, 640, 640]);
    ///
    /// let (bytes, mut input) = (vec![128; frame.buffer_bytes()], vec![0f32; 3 * 640 * 640]);
    /// prepare.run(&bytes, &mut input)?;
    /// assert_eq!((input[0], input[320 * 640]), (114.0 / 255.0, 130.0 / 255.0));
    /// assert_eq!(prepare.mapping().box_to_frame([0.0, 140.0, 10.0, 150.0]), [0.0, 0.0, 30.0, 30.0]);
    /// # Ok::<(), clops_core::Error>(())
    /// ```
    pub struct Prepare(heapless::Vec<TensorInfo, 5> => 1) { frame: Traits, model: ModelInput, crop: Rect, only_converts: bool, cropping: Option<Cropping>, destination: Option<Destination> }
}

named! {
    /// What the input after a frame's planes holds.
    #[expect(missing_docs, reason = "only clops names it")]
    pub enum Cropping {
        Boxes = "boxes",
        Transforms = "transforms",
        Map = "map",
    }
}

/// A part of a larger frame.
#[derive(Clone, Copy, Debug)]
struct Destination {
    /// The first byte and the pitch of Y, U and V.
    planes: [(usize, usize); 3],
    /// Its matrix, and whether its range is full.
    standard: (ColorMatrix, bool),
}

impl Prepare {
    /// Makes a picture of each frame. A batch of frames gives the output an outermost axis.
    pub fn new(frame: &Frame, model: &ModelInput) -> Result<Self> {
        let Traits { size, batch, .. } = frame.traits;
        let prepare = Self {
            inputs: frame.planes().iter().cloned().collect(),
            outputs: [model.descriptor(batch)?],
            frame: frame.traits,
            model: *model,
            crop: Rect::new(0, 0, size[0], size[1]),
            only_converts: false,
            cropping: None,
            destination: None,
        };
        prepare.placement().check(size)?;
        Ok(prepare)
    }

    /// Only resizes u8 `[height, width, 1 or 3]`, or a batch of those.
    pub fn resize(
        picture: &TensorInfo,
        width: usize,
        height: usize,
        filter: Filter,
    ) -> Result<Self> {
        let (format, channels) = match picture.shape().last() {
            Some(1) => (PixelFormat::Grey, Channels::Grey),
            _ => (PixelFormat::Rgb, Channels::Rgb),
        };
        let model = ModelInput::new(width, height).fit(Fit::Stretch).filter(filter);
        Self::new(&Frame::from_tensor(format, picture)?, &model.channels(channels))
    }

    /// Only converts a frame to u8 `[height, width, channels]`, with its rotation and mirroring.
    pub fn convert(frame: &Frame, channels: Channels) -> Result<Self> {
        let Traits { size, rotation, .. } = frame.traits;
        let [width, height] = Placement::new(rotation, false, Fit::Stretch, size).turned(size);
        let model = ModelInput::new(width, height).fit(Fit::Stretch).channels(channels);
        Ok(Self { only_converts: true, ..Self::new(frame, &model)? })
    }

    /// Uses only `crop` of each frame, whose pixels it counts as they are stored. The output keeps
    /// its size, except that of [`convert`](Self::convert), which becomes dense and as large as the crop.
    pub fn with_crop(mut self, crop: Rect) -> Result<Self> {
        self.replace_crop(crop)?;
        if self.only_converts && self.destination.is_none() {
            self.model.size = self.placement().turned([crop.width, crop.height]);
            self.outputs[0] = self.model.descriptor(self.frame.batch)?;
        }
        Ok(self)
    }

    /// Changes the crop between runs, and never the output's size. The antialiased filters refuse it, as their memory depends on it.
    pub fn set_crop(&mut self, crop: Rect) -> Result {
        if self.model.filter.is_antialiased() {
            return Err(Error::FixedCrop);
        }
        self.replace_crop(crop)
    }

    /// Where the crop lies in the output. A warp has none, so its mapping shows nothing and gives NaNs:
    /// [`ToFrame`](crate::ToFrame) follows its matrices.
    pub fn mapping(&self) -> Mapping {
        let mut spans = self.placement().of_crop(self.crop);
        if self.is_warp() {
            spans.iter_mut().for_each(|it| (it.scale.from, it.scale.to) = (0, 0));
        }
        Mapping { placement: self.placement(), spans }
    }

    /// Where one of the [boxes](Self::boxes) lies in its picture, unless it gives only the fill or this is a warp.
    pub fn mapping_of_box(&self, corners: [f32; 4]) -> Option<Mapping> {
        let (placement, crop) = (self.placement(), Rect::around(corners, self.frame.size)?);
        placement.check([crop.width, crop.height]).ok().filter(|()| !self.is_warp())?;
        Some(Mapping { placement, spans: placement.of_box(crop) })
    }

    /// Runs on the CPU, on one buffer that holds every plane as configured.
    ///
    /// [`run_views`](Operator::run_views) takes several buffers, and boxes. The antialiased filters and
    /// outputs of YUV need [`run_using`](Self::run_using), and so firmware that calls only this does not link them.
    pub fn run<T: Element>(&self, frame: &[u8], output: &mut [T]) -> Result {
        let views = self.views(frame)?;
        let (inputs, mut output) = (&&views[..], [ViewMut::new(self.output(), output).untyped()]);
        run::check_buffers(self, inputs, &output)?;
        check::scratch(0, self.scratch_len())?;
        let plan = self.plan_of(self.own_crop(), inputs, self.canvas(self.output()));
        cpu::interpolate::<T>(&plan, inputs, output[0].reborrow());
        Ok(())
    }

    /// Like [`run`](Self::run), with [`scratch_len`](Operator::scratch_len) words to work in.
    pub fn run_using<T: Element>(
        &self,
        frame: &[u8],
        output: &mut [T],
        scratch: &mut [usize],
    ) -> Result {
        let output = ViewMut::new(self.output(), output).untyped();
        run::configured::<u8, T, 1>(self, &&self.views(frame)?[..], [output], scratch).map(drop)
    }

    fn views<'a>(&'a self, frame: &'a [u8]) -> Result<heapless::Vec<View<'a>, 3>> {
        self.frame.check_buffer(frame.len())?;
        Ok(self.inputs[..self.planes()].iter().map(|plane| View::new(plane, frame)).collect())
    }

    pub(super) fn frame_size(&self) -> [usize; 2] {
        self.frame.size
    }

    pub(super) fn replace_crop(&mut self, crop: Rect) -> Result {
        if self.cropping.is_some() {
            return Err(Error::CropWithBoxes);
        }
        crop.check_inside(self.frame.size)?;
        self.placement().check([crop.width, crop.height])?;
        self.crop = crop;
        Ok(())
    }

    /// How many of its inputs are the frame's.
    #[doc(hidden)]
    pub fn planes(&self) -> usize {
        self.frame.format.planes()
    }

    /// As in OpenCV, the area filter is the bilinear one where that has the same taps and weights.
    fn filter(&self) -> Filter {
        let is_half_or_whole =
            |it: &Span| it.scale.from == it.scale.to || it.scale.from == 2 * it.scale.to;
        match self.model.filter {
            Filter::Area if self.placement().of_crop(self.crop).iter().all(is_half_or_whole) => {
                Filter::Bilinear
            }
            filter => filter,
        }
    }

    pub(super) fn placement(&self) -> Placement {
        let (Traits { rotation, is_mirrored, .. }, ModelInput { fit, size, .. }) =
            (&self.frame, &self.model);
        match self.is_warp() {
            false => Placement::new(*rotation, *is_mirrored, *fit, *size),
            true => Placement::new(Rotation::None, false, Fit::Stretch, *size),
        }
    }

    fn is_warp(&self) -> bool {
        matches!(self.cropping, Some(Cropping::Transforms | Cropping::Map))
    }
}

impl Rule for Prepare {
    fn operand(&self, input: usize) -> Operand {
        match input.checked_sub(self.planes()) {
            None => Operand::Input(input),
            Some(0) => self.cropping.unwrap_or(Cropping::Boxes).operand(),
            Some(_) => Operand::Count,
        }
    }

    /// A plane that lies where it was taken to follow the others is in the buffer of the whole frame.
    fn check_length(&self, input: usize, info: &TensorInfo, bytes: usize) -> Result {
        let is_last_of_several = input > 0 && input + 1 == self.planes();
        if is_last_of_several && *info == self.inputs[input] {
            self.frame.check_buffer(bytes)
        } else {
            Ok(())
        }
    }

    /// Only the number of frames or boxes may differ from what was configured.
    fn shape(&self, inputs: &dyn Infos, _: usize) -> Result<Shape> {
        let leader = if self.has_several_crops() {
            Some(self.planes())
        } else {
            self.frame.batch.map(|_| 0)
        };
        let expected = |configured: &TensorInfo, follows: bool| {
            let (mut shape, leader) = (per_axis(configured.shape())?, leader.filter(|_| follows));
            leader.into_iter().for_each(|input| shape[0] = inputs.info(input).shape()[0]);
            Ok(shape)
        };
        for (input, configured) in self.inputs.iter().enumerate() {
            let follows =
                self.frame.batch.is_some() && input < self.planes() || Some(input) == leader;
            check::shape(
                self.operand(input),
                inputs.info(input).shape(),
                &expected(configured, follows)?,
            )?;
        }
        expected(self.output(), true)
    }

    fn lower(&self, run: Run, executor: &mut (impl Executor + ?Sized)) -> Result {
        match self.model.channels.yuv() {
            Some(_) => executor.encode(&self.encoding(run.inputs, run.output())),
            None => executor.sample(&self.plan(run.inputs, run.output())),
        }
    }

    fn fusion(&self) -> Fusion {
        if self.destination.is_some() { Fusion::InPlace } else { Fusion::Alone }
    }

    fn scratch_words(&self) -> usize {
        let (size, channels) = (self.model.size, self.model.channels);
        let band = channels.yuv().map_or(0, |_| cpu::band_len(size));
        match self.filter() {
            filter if filter.is_antialiased() => {
                band + cpu::antialias_scratch_len(
                    filter,
                    self.placement().of_crop(self.crop),
                    channels.count(),
                )
            }
            _ => band,
        }
    }

    fn sharing(&self) -> Sharing {
        match self.model.layout {
            _ if self.model.channels.yuv().is_some() => self.yuv_sharing(),
            PictureLayout::Chw => Sharing::Pixels(self.output().rank() - 3),
            PictureLayout::Hwc => Sharing::Output,
        }
    }

    fn change_crop(&mut self, crop: Rect) -> Result<Mapping> {
        self.set_crop(crop).map(|()| self.mapping())
    }

    fn reference(&self, inputs: &[View], outputs: &mut [ViewMut]) -> Result<usize> {
        self.by_definition(inputs, &mut outputs[0]);
        Ok(0)
    }
}
