//! The forms of `Prepare` whose crops come from a tensor.

use super::{Cropping, Prepare};
use crate::ops::prelude::*;
use crate::{Filter, Frame, ModelInput, Rect};

impl Cropping {
    /// What errors call it.
    pub fn operand(self) -> Operand {
        match self {
            Self::Boxes => Operand::Boxes,
            Self::Transforms => Operand::Transforms,
            Self::Map => Operand::Map,
        }
    }
}

impl Prepare {
    /// Makes a picture of each box in one frame, and gives the output an outermost axis for them.
    ///
    /// `boxes` is i32 or f32 `[n, 4]`, of x1, y1, x2 and y2. Each is rounded outwards and clipped to
    /// the frame. One that is then empty gives the fill, as does one with a NaN or past `count`, which
    /// is one i32 or u32.
    pub fn boxes(
        frame: &Frame,
        boxes: &TensorInfo,
        count: Option<&TensorInfo>,
        model: &ModelInput,
    ) -> Result<Self> {
        let prepare = Self::new(frame, model)?;
        if model.filter.is_antialiased() {
            return Err(Error::FixedCrop);
        }
        let is_box = matches!(boxes.dtype(), DType::I32 | DType::F32);
        check::supported(Operand::Boxes, boxes.dtype(), is_box, "i32 or f32")?;
        check::shape_except(Operand::Boxes, boxes.shape(), &[0, 4], 0)?;
        let [width, height] = frame.traits.size;
        [[width, 1], [1, height]].into_iter().try_for_each(|it| prepare.placement().check(it))?;
        prepare.cropped_by(Cropping::Boxes, boxes, count)
    }

    /// Makes a picture by each matrix in one frame, and gives the output an outermost axis for them.
    ///
    /// `matrices` is f32 `[n, 2, 3]`, or `[n, 3, 3]` for a perspective. One matrix may lack that axis, and then so
    /// does the output. Each takes an output's pixel `(x, y, 1)` to a position in the frame as it is stored, whose
    /// pixels' centres are whole numbers. That is OpenCV's `WARP_INVERSE_MAP`, and leaves no part for a fit or a rotation.
    /// A position that is not finite gives the fill, as does a matrix past `count`.
    ///
    /// ```
    /// # use clops_core::*;
    /// let (frame, matrix) = (Frame::new(PixelFormat::Grey, 3, 1)?, TensorInfo::new(DType::F32, &[2, 3])?);
    /// let warp = Prepare::transforms(&frame, &matrix, None, &ModelInput::new(4, 1).channels(Channels::Grey).fill(0))?;
    ///
    /// let inputs = [View::new(&frame.planes()[0], &[10u8, 20, 60]), View::new(&matrix, &[1f32, 0.0, 0.5, 0.0, 1.0, 0.0])];
    /// let mut row = [0u8; 4];
    /// warp.run_views(&inputs, ViewMut::new(warp.output(), &mut row))?;
    /// assert_eq!(row, [15, 40, 30, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn transforms(
        frame: &Frame,
        matrices: &TensorInfo,
        count: Option<&TensorInfo>,
        model: &ModelInput,
    ) -> Result<Self> {
        let expected = match (matrices.shape(), count) {
            ([_, 2 | 3, 3], _) | ([2 | 3, 3], None) => {
                return Self::warp(frame, Cropping::Transforms, matrices, count, model);
            }
            (_, None) => "[n, 2, 3] or [n, 3, 3], or one such matrix",
            _ => "[n, 2, 3] or [n, 3, 3]",
        };
        Err(Error::Form { operand: Operand::Transforms, expected })
    }

    /// Reads each pixel at the position that `map` lists for it, as OpenCV's `remap` does, in a frame or in each of a batch.
    ///
    /// `map` is f32 `[height, width, 2]`, with the output's size. Its x and y are as for [`transforms`](Self::transforms).
    pub fn map(frame: &Frame, map: &TensorInfo, model: &ModelInput) -> Result<Self> {
        check::shape(Operand::Map, map.shape(), &[model.size[1], model.size[0], 2])?;
        Self::warp(frame, Cropping::Map, map, None, model)
    }

    /// For the bindings: the form for any `others`, which are such a tensor and any count.
    #[doc(hidden)]
    pub fn with_others(
        frame: &Frame,
        (cropping, others): (Cropping, &[TensorInfo]),
        model: &ModelInput,
        crop: Option<Rect>,
    ) -> Result<Self> {
        let mut prepare = match (cropping, others) {
            (_, []) => Self::new(frame, model)?,
            (Cropping::Boxes, [boxes, rest @ ..]) => {
                Self::boxes(frame, boxes, rest.first(), model)?
            }
            (Cropping::Transforms, [all, rest @ ..]) => {
                Self::transforms(frame, all, rest.first(), model)?
            }
            (Cropping::Map, [map, ..]) => Self::map(frame, map, model)?,
        };
        crop.map_or(Ok(()), |crop| prepare.replace_crop(crop))?;
        Ok(prepare)
    }

    fn warp(
        frame: &Frame,
        cropping: Cropping,
        positions: &TensorInfo,
        count: Option<&TensorInfo>,
        model: &ModelInput,
    ) -> Result<Self> {
        check::dtype(cropping.operand(), positions.dtype(), DType::F32)?;
        match model.filter {
            Filter::Bilinear | Filter::Nearest => {
                Self::new(frame, &model.fit(crate::Fit::Stretch))?
                    .cropped_by(cropping, positions, count)
            }
            filter => Err(Error::WarpFilter { filter }),
        }
    }

    fn cropped_by(
        mut self,
        cropping: Cropping,
        crops: &TensorInfo,
        count: Option<&TensorInfo>,
    ) -> Result<Self> {
        count.map_or(Ok(()), check::count)?;
        self.cropping = Some(cropping);
        self.inputs.extend([crops].into_iter().chain(count).cloned());
        if self.has_several_crops() {
            check::rank(Operand::Input(0), self.inputs[0].rank(), 3)?;
            self.outputs[0] = self.model.descriptor(Some(crops.shape()[0]))?;
        }
        Ok(self)
    }

    pub(in crate::ops) fn cropping(&self) -> Option<Cropping> {
        self.cropping
    }

    /// Whether the input after the planes has an outermost axis for the pictures.
    pub(in crate::ops) fn has_several_crops(&self) -> bool {
        match self.cropping {
            Some(Cropping::Boxes) => true,
            Some(Cropping::Transforms) => self.inputs[self.planes()].rank() == 3,
            _ => false,
        }
    }
}
