//! From a camera's frame to a model's input, and points back again.

use super::prelude::*;
use crate::last_error::status;
use core::ffi::c_void;

/// A rectangle of whole pixels.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct clops_rect {
    pub x: usize,
    pub y: usize,
    pub width: usize,
    pub height: usize,
}

/// A picture as a camera or a decoder stores it, without its data. Fill it with `clops_frame_init`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct clops_frame {
    pub width: usize,
    pub height: usize,
    /// Unless it is 0, rows start so many bytes apart. The planes follow each other, as in V4L2.
    pub pitch: usize,
    /// Unless both are 0 for a plane, they take the place of its pitch and of where it starts. A pitch of 0 is kept.
    pub plane_pitches: [usize; 3],
    pub plane_offsets: [usize; 3],
    /// Unless it is 0, so many frames follow each other, and the output has an axis for them.
    pub batch: usize,
    /// Unless it is all zeros, only this part is used. It counts pixels as they are stored.
    pub crop: clops_rect,
    pub format: MaybeUninit<clops_format>,
    pub matrix: MaybeUninit<clops_matrix>,
    pub rotation: MaybeUninit<clops_rotation>,
    /// Y, U and V span 0 to 255, as in JPEG.
    pub is_full_range: bool,
    /// It is mirrored left to right, after any rotation.
    pub is_mirrored: bool,
    /// Unless it is 0, each plane is stored as if the frame were so high, as a decoder keeps 1080p in 1,088 rows.
    pub rows: u32,
    pub reserved: [u32; 7],
}

/// The picture that a model takes. Fill it with `clops_model_input_init`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct clops_model_input {
    pub width: usize,
    pub height: usize,
    /// Unless it is 0, the short side is resized to this and the centre is kept, whatever `fit` is.
    pub short_side: usize,
    pub fit: MaybeUninit<clops_fit>,
    pub filter: MaybeUninit<clops_filter>,
    pub channels: MaybeUninit<clops_channels>,
    pub layout: MaybeUninit<clops_layout>,
    /// Each level, from 0 to 255, becomes `(level - mean) / std`.
    pub mean: [f32; 3],
    pub std: [f32; 3],
    /// That is cast to U8, I8, F16 or F32, or quantised to QU8 or QI8 with this scale and zero point.
    pub dtype: MaybeUninit<clops_dtype>,
    pub scale: f32,
    pub zero_point: i32,
    /// The level of the margins.
    pub fill: u8,
    pub border: MaybeUninit<clops_border>,
    pub reserved: [u32; 7],
}

impl clops_rect {
    pub fn rect(self) -> Rect {
        Rect::new(self.x, self.y, self.width, self.height)
    }
}

/// A checked `clops_frame`. A `Frame` itself is too large for a `clops_op`.
#[derive(Clone, Copy)]
pub(super) struct Stored(clops_frame, PixelFormat, ColorMatrix, Rotation);

impl Stored {
    pub unsafe fn read(frame: *const clops_frame) -> Result<Self> {
        let &frame = raw::one("frame", frame)?;
        raw::check_reserved("clops_frame", &frame.reserved)?;
        Ok(Self(frame, chosen(frame.format)?, chosen(frame.matrix)?, chosen(frame.rotation)?))
    }

    pub fn frame(&self) -> Result<Frame, Error> {
        let &Self(given, format, matrix, rotation) = self;
        let mut frame = Frame::new(format, given.width, given.height)?;
        if given.pitch != 0 {
            frame = frame.with_pitch(given.pitch)?;
        }
        if given.rows != 0 {
            frame = frame.with_rows(given.rows as usize)?;
        }
        for plane in
            (0..3).filter(|&it| (given.plane_pitches[it], given.plane_offsets[it]) != (0, 0))
        {
            let pitch = match (given.plane_pitches[plane], frame.planes().get(plane)) {
                (0, Some(info)) => info.strides()[0] as usize,
                (pitch, _) => pitch,
            };
            frame = frame.with_plane(plane, pitch, given.plane_offsets[plane])?;
        }
        if given.batch != 0 {
            frame = frame.with_batch(given.batch)?;
        }
        let frame = frame.with_matrix(matrix).with_full_range(given.is_full_range);
        Ok(frame.with_rotation(rotation).with_mirror(given.is_mirrored))
    }

    /// Any `others` are the tensor of its crops, and their count.
    fn prepare(
        &self,
        model: &ModelInput,
        others: (Cropping, &[TensorInfo]),
    ) -> Result<Prepare, Error> {
        let crop = self.0.crop;
        Prepare::with_others(
            &self.frame()?,
            others,
            model,
            (crop != clops_rect::default()).then(|| crop.rect()),
        )
    }
}

const NO_OTHERS: (Cropping, &[TensorInfo]) = (Cropping::Boxes, &[]);

/// Any inputs after the planes are those of `cropping`, and `finish` has the last word.
unsafe fn preparing(
    frame: *const clops_frame,
    model: *const clops_model_input,
    cropping: Option<Cropping>,
    finish: impl Fn(Prepare) -> Result<Prepare, Error> + crate::op::Shared,
) -> Result<clops_op> {
    let (frame, model) = (Stored::read(frame)?, model_input(model)?);
    let planes = finish(frame.prepare(&model, NO_OTHERS)?)?.planes();
    variadic("prepare", move |inputs| {
        let others = inputs.get(planes..).unwrap_or_default();
        plan::input_count(
            inputs.len(),
            inputs.len().max(planes + usize::from(cropping.is_some())),
        )?;
        let prepare =
            finish(frame.prepare(&model, (cropping.unwrap_or(Cropping::Boxes), others))?)?;
        rule::check_run(&prepare, rule::Run { inputs: &inputs, outputs: &[prepare.output()] })
            .map(|()| prepare)
    })
}

unsafe fn model_input(model: *const clops_model_input) -> Result<ModelInput> {
    let given = raw::one("model", model)?;
    raw::check_reserved("clops_model_input", &given.reserved)?;
    let (fit, dtype) = (chosen(given.fit)?, chosen(given.dtype)?);
    let model = ModelInput::new(given.width, given.height)
        .fit(if given.short_side == 0 { fit } else { Fit::ShortSide(given.short_side) })
        .filter(chosen(given.filter)?)
        .channels(chosen(given.channels)?)
        .layout(chosen(given.layout)?)
        .normalize(given.mean, given.std)
        .border(chosen(given.border)?)
        .fill(given.fill);
    Ok(match dtype.is_quantized() {
        true => model.quantize(dtype, Quant::new(given.scale, given.zero_point)?),
        false => model.cast(dtype),
    })
}

/// The `clops_prepare` of these two, with no boxes.
pub(crate) unsafe fn prepare(
    frame: *const clops_frame,
    model: *const clops_model_input,
) -> Result<Prepare> {
    Ok(Stored::read(frame)?.prepare(&model_input(model)?, NO_OTHERS)?)
}

/// One upright frame with no gaps. Y, U and V are BT.601 in limited range.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_frame_init(
    frame: *mut clops_frame,
    format: MaybeUninit<clops_format>,
    width: usize,
    height: usize,
) -> clops_status {
    raw::giving("frame", frame, || {
        Frame::new(chosen(format)?, width, height)?;
        Ok(clops_frame { format, width, height, ..core::mem::zeroed() })
    })
}

/// Describes the frame's one to three planes, in `bytes` bytes at `data`. `planes` has room for three.
/// Bytes to spare are refused if they could be a pitch or rows that the frame does not name.
///
/// `data` may be NULL, as in `clops_tensor_init`. Each plane may then be given its own `data` or `buffer`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_frame_planes(
    frame: *const clops_frame,
    data: *const c_void,
    bytes: usize,
    planes: *mut clops_tensor,
    count: *mut usize,
) -> clops_status {
    raw::giving("count", count, || {
        let frame = Stored::read(frame)?.frame()?;
        let bytes = if data.is_null() { frame.buffer_bytes() } else { bytes };
        frame.check_buffer(bytes)?;
        for (plane, info) in raw::many_mut("planes", planes.cast::<MaybeUninit<_>>(), 3)?
            .iter_mut()
            .zip(frame.planes())
        {
            plane.write(clops_tensor { data: data.cast_mut(), bytes, ..clops_tensor::of(info)? });
        }
        Ok(frame.planes().len())
    })
}

/// RGB as u8 [height, width, 3], letterboxed by the bilinear filter between margins of 114.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_model_input_init(
    model: *mut clops_model_input,
    width: usize,
    height: usize,
) -> clops_status {
    raw::giving("model", model, || {
        let dtype = MaybeUninit::new(clops_dtype::U8);
        Ok(clops_model_input {
            width,
            height,
            dtype,
            std: [1.0; 3],
            scale: 1.0,
            fill: 114,
            ..core::mem::zeroed()
        })
    })
}

/// Converts colour, crops, rotates, resizes, normalises and quantises in one pass. Its inputs are the
/// frame's planes.
///
/// If boxes [n, 4] of x1, y1, x2 and y2 follow those, and perhaps their count, it makes a picture of each box.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_prepare(
    op: *mut clops_op,
    frame: *const clops_frame,
    model: *const clops_model_input,
) -> clops_status {
    making("op", op, || preparing(frame, model, None, Ok))
}

/// The same for a model whose channels are NV12 or I420, into a `larger` frame from the even column `x` and row `y`.
/// The output is that frame's whole buffer, as U8 of rank 1, whose other bytes stay as they are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_prepare_into(
    op: *mut clops_op,
    frame: *const clops_frame,
    model: *const clops_model_input,
    larger: *const clops_frame,
    x: usize,
    y: usize,
) -> clops_status {
    making("op", op, || {
        let larger = Stored::read(larger)?;
        preparing(frame, model, None, move |prepare| prepare.into_frame(&larger.frame()?, x, y))
    })
}

/// Like `clops_prepare`, with a picture for each F32 matrix [n, 2, 3] or [n, 3, 3]. Those follow the planes, and their
/// count may follow them. Each takes an output's pixel to the frame as it is stored, as with OpenCV's `WARP_INVERSE_MAP`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_warp(
    op: *mut clops_op,
    frame: *const clops_frame,
    model: *const clops_model_input,
) -> clops_status {
    making("op", op, || preparing(frame, model, Some(Cropping::Transforms), Ok))
}

/// The same, with a map F32 [height, width, 2] after the planes, which lists the x and the y of each pixel.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_remap(
    op: *mut clops_op,
    frame: *const clops_frame,
    model: *const clops_model_input,
) -> clops_status {
    making("op", op, || preparing(frame, model, Some(Cropping::Map), Ok))
}

/// Makes matrices [n, 2, 3] for `clops_warp`, which bring F32 landmarks [n, points, 2 or 3] nearest to a template
/// [points, 2] in the output. Those are its inputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_transforms_from_landmarks(op: *mut clops_op) -> clops_status {
    making("op", op, || {
        operator("transforms_from_landmarks", |[landmarks, template]| {
            Transforms::from_landmarks(landmarks, template)
        })
    })
}

/// Makes those with which an output of this size shows each of some turned boxes. Its inputs are a decoder's:
/// x1, y1, x2 and y2 in [n, 4 or 6], and clockwise angles [n] in radians.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_transforms_from_boxes(
    op: *mut clops_op,
    width: usize,
    height: usize,
) -> clops_status {
    making("op", op, || {
        operator("transforms_from_boxes", move |[boxes, angles]| {
            Transforms::from_boxes(boxes, angles, width, height)
        })
    })
}

/// Makes matrices [n, 3, 3] that take the corners of an output of this size to each four of its input [n, 4, 2 or 3],
/// clockwise from the top left.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_transforms_from_corners(
    op: *mut clops_op,
    width: usize,
    height: usize,
) -> clops_status {
    making("op", op, || {
        operator("transforms_from_corners", move |[corners]| {
            Transforms::from_corners(corners, width, height)
        })
    })
}

/// Takes F32 points, keypoints, boxes or rows of `clops_detect` from the output of that `clops_prepare` back to
/// the frame. If it `clips`, they stay inside. Any boxes of that operator, or the matrices of a `clops_warp`, and their
/// count, are further inputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_to_frame(
    op: *mut clops_op,
    frame: *const clops_frame,
    model: *const clops_model_input,
    clips: bool,
) -> clops_status {
    making("op", op, || {
        let (frame, model) = (Stored::read(frame)?, model_input(model)?);
        frame.prepare(&model, NO_OTHERS)?;
        variadic("to_frame", move |inputs| {
            let (points, others) = inputs.split_first().ok_or(Error::NoInputs)?;
            let has_matrices = others.first().is_some_and(|it| it.shape().last() == Some(&3));
            let cropping = if has_matrices { Cropping::Transforms } else { Cropping::Boxes };
            let op = ToFrame::new(&frame.prepare(&model, (cropping, others))?, points)?;
            Ok(if clips { op.clipped() } else { op })
        })
    })
}

/// Replaces a point x, y of the model's input by the point of the frame that it shows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_point_to_frame(
    frame: *const clops_frame,
    model: *const clops_model_input,
    point: *mut f32,
) -> clops_status {
    status(|| {
        let (prepare, point) = (prepare(frame, model)?, raw::one_mut("point", point.cast())?);
        *point = prepare.mapping().to_frame(*point);
        Ok(())
    })
}

/// The same for a box x1, y1, x2, y2, whose corners stay in order. It is not clipped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_box_to_frame(
    frame: *const clops_frame,
    model: *const clops_model_input,
    corners: *mut f32,
) -> clops_status {
    status(|| {
        let (prepare, corners) = (prepare(frame, model)?, raw::one_mut("corners", corners.cast())?);
        *corners = prepare.mapping().box_to_frame(*corners);
        Ok(())
    })
}
