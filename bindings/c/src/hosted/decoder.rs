//! From a detector's raw outputs to boxes.

use super::handle::{self, creating};
use super::model::{clops_cut, clops_cut_input, with_inputs};
use super::pipeline::clops_pipeline;
use super::runner::infos_of;
use crate::failure::{Failure, Result, clops_status};
use crate::last_error::status;
use crate::memory::Operands;
use crate::operators::picture::{clops_frame, clops_model_input, clops_rect, prepare};
use crate::raw;
use crate::tensor::clops_tensor;
use ::clops_pipeline::{Decoder, DecoderOnCpu, DecoderOptions, Extra, Family, Scores};
use clops_core::{DType, Quant, TensorInfo, View, plan};
use std::ffi::{c_char, c_int, c_void};
use std::mem::MaybeUninit;

/// The settings of a decoder. `clops_decoder_options_init` sets the defaults, and docs/selecting.md explains them.
#[repr(C)]
pub struct clops_decoder_options {
    pub classes: usize,
    /// Of the model's input. A model's own final output needs none, if its boxes are in pixels.
    pub width: usize,
    pub height: usize,
    /// A candidate's score is above this, by default 0.25.
    pub score: f32,
    /// A box suppresses those that it overlaps by more than this. A negative one, the default, stands for the family's own.
    pub iou: f32,
    /// How many rows a picture has room for, by default 300.
    pub most: usize,
    /// The scores still need their sigmoid, or with `takes_softmax` that.
    pub has_logits: bool,
    pub takes_softmax: bool,
    /// Outputs of four axes are NHWC. `clops_tensor_from_rknn` needs no such thing.
    pub is_nhwc: bool,
    pub is_across_classes: bool,
    pub is_multi_label: bool,
    /// A model's own separate boxes [anchors, 4] are two corners, or else a centre and a size. One must then be set.
    pub has_corners: bool,
    pub has_centres: bool,
    /// A head has at most one of these three, which a name such as "yolov8-pose" sets too.
    pub has_angles: bool,
    pub keypoints: usize,
    pub coefficients: usize,
    /// The numbers of a keypoint: 2, or by default 3.
    pub keypoint_numbers: usize,
    /// The bins of each of YOLOv8's distances, or 0 if the shapes tell.
    pub bins: usize,
    /// YOLOv5's, finest level first. With none, they are COCO's nine.
    pub anchors: *const [f32; 2],
    pub anchor_count: usize,
    /// An SSD's: centre x, centre y, width and height, from 0 to 1.
    pub priors: *const [f32; 4],
    pub prior_count: usize,
    pub variances: [f32; 2],
    /// Unless they are NULL, what `clops_prepare` was given. Results are then in the frame's pixels.
    pub frame: *const clops_frame,
    pub model: *const clops_model_input,
    /// The part of that frame that each picture of a batch shows. Their boxes are merged into one list.
    pub tiles: *const clops_rect,
    pub tile_count: usize,
    pub reserved: [u32; 8],
}

/// What a run found in one picture. It points into the decoder, and lasts until its next run.
#[repr(C)]
pub struct clops_found {
    pub count: usize,
    /// Each has x1, y1, x2, y2, score and class. The best is first.
    pub rows: *const [f32; 6],
    /// The keypoints, angle or coefficients of each row in turn, which are `extra_count` numbers.
    pub extras: *const f32,
    pub extra_count: usize,
    /// How many candidates were not looked at, because all the rows were in use.
    pub left_out: usize,
    pub reserved: [u32; 4],
}

/// A decoder with its memory, ready to run on the CPU. The caller owns the handle. One thread at a time may use it.
pub struct clops_decoder {
    decoder: Decoder,
    ready: DecoderOnCpu,
    // Room for the tensors of a run. It is empty between runs, so the lifetime means nothing.
    infos: Vec<TensorInfo>,
    views: Vec<View<'static>>,
}

impl clops_decoder {
    fn new(decoder: Decoder) -> Result<Self> {
        let count = decoder.pipeline().inputs().len();
        Ok(Self {
            ready: decoder.on_cpu()?,
            decoder,
            infos: Vec::with_capacity(count),
            views: Vec::with_capacity(count),
        })
    }

    unsafe fn run(&mut self, outputs: Operands, found: &mut [MaybeUninit<clops_found>]) -> Result {
        let pipeline = self.decoder.pipeline();
        plan::input_count(outputs.inputs.len(), pipeline.inputs().len())?;
        if found.len() != pipeline.outputs()[1].len() {
            return Err(Failure::Argument(
                "found needs one place for each picture, or one for all tiles",
            ));
        }
        outputs.describe(&mut self.infos)?;
        let infos = &mut *std::ptr::from_mut(&mut self.infos[..]);
        outputs.lend(infos, [].as_ptr_range(), &mut self.views, &mut Vec::new())?;
        let extra_count = self.decoder.extra().map_or(0, Extra::numbers);
        for (place, picture) in found.iter_mut().zip(self.ready.run(&self.views)?.pictures()) {
            let (rows, extras, left_out) =
                (picture.rows(), picture.extras().as_ptr(), picture.left_out());
            place.write(clops_found {
                count: rows.len(),
                rows: rows.as_ptr(),
                extras,
                extra_count,
                left_out,
                reserved: [0; _],
            });
        }
        Ok(())
    }
}

unsafe fn options_of(options: *const clops_decoder_options) -> Result<DecoderOptions> {
    let given = raw::one("options", options)?;
    raw::check_reserved("clops_decoder_options", &given.reserved)?;
    let scores = match (given.has_logits, given.takes_softmax) {
        (_, true) => Scores::SoftmaxLogits,
        (true, _) => Scores::Logits,
        _ => Scores::Probabilities,
    };
    let mut options = DecoderOptions::new(given.classes, scores);
    options.size = Some([given.width, given.height]).filter(|&size| size != [0; 2]);
    let keypoints = (given.keypoints > 0).then_some([given.keypoints, given.keypoint_numbers]);
    options.extra =
        Extra::one_of(keypoints, given.has_angles, Some(given.coefficients).filter(|&it| it > 0))?;
    (options.is_nhwc, options.bins) = (given.is_nhwc, Some(given.bins).filter(|&it| it > 0));
    options.anchors = raw::many("anchors", given.anchors, given.anchor_count)?.into();
    options.priors = raw::many("priors", given.priors, given.prior_count)?.into();
    options.has_corners = (given.has_corners != given.has_centres).then_some(given.has_corners);
    (options.variances, options.score, options.most) = (given.variances, given.score, given.most);
    options.iou = if given.iou < 0.0 { None } else { Some(given.iou) };
    (options.across_classes, options.multi_label) = (given.is_across_classes, given.is_multi_label);
    let has_frame = !given.frame.is_null() || !given.model.is_null();
    options.frame = has_frame.then(|| prepare(given.frame, given.model)).transpose()?;
    options.tiles =
        raw::many("tiles", given.tiles, given.tile_count)?.iter().map(|it| it.rect()).collect();
    Ok(options)
}

/// Describes an output of RKNN by the fields of its `rknn_tensor_attr`, from the plain query or a native one. An output
/// in NHWC gets the axes of NCHW, with its own strides. `data` and `bytes` are as in `clops_tensor_init`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_tensor_from_rknn(
    tensor: *mut clops_tensor,
    dims: *const u32,
    n_dims: u32,
    fmt: c_int,
    r#type: c_int,
    zp: i32,
    scale: f32,
    w_stride: u32,
    data: *mut c_void,
    bytes: usize,
) -> clops_status {
    /// `rknn_tensor_type`, but for its 4-bit integers.
    const TYPES: [DType; 10] = {
        use DType::*;
        [F32, F16, QI8, QU8, I16, U16, I32, U32, I64, Bool]
    };
    raw::giving("tensor", tensor, || {
        let dtype = usize::try_from(r#type).ok().and_then(|it| TYPES.get(it));
        let &dtype =
            dtype.ok_or(Failure::Choice { name: "rknn_tensor_type", found: r#type.into() })?;
        let mut shape =
            raw::PerAxis::read("dims", dims, n_dims as usize, |it| Ok(it as usize))?.to_vec();
        let (is_nhwc, width_axis) = match (fmt, shape.len()) {
            (1, 4) => (true, Some(2)),
            (0, 4) | (2, 5) => (false, Some(3)),
            (0..=3, _) => (false, None),
            _ => return Err(Failure::Choice { name: "rknn_tensor_format", found: fmt.into() }),
        };
        let width = width_axis.map(|axis| (axis, shape[axis]));
        width.iter().for_each(|&(axis, width)| shape[axis] = width.max(w_stride as usize));
        let padded = TensorInfo::new(dtype, &shape)?;
        let mut info =
            width.map_or(Ok(padded.clone()), |(axis, width)| padded.narrow(axis, 0, width))?;
        info = if is_nhwc { info.permute(&[0, 3, 1, 2])? } else { info };
        info = if dtype.is_quantized() { info.with_quant(Quant::new(scale, zp)?)? } else { info };
        let described = clops_tensor::of(&info)?;
        Ok(if data.is_null() { described } else { clops_tensor { data, bytes, ..described } })
    })
}

/// Sets the defaults, for a model with so many `classes` and an input of this size. `has_logits` says whether its
/// scores still need their sigmoid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_decoder_options_init(
    options: *mut clops_decoder_options,
    classes: usize,
    has_logits: bool,
    width: usize,
    height: usize,
) -> clops_status {
    raw::giving("options", options, || {
        let DecoderOptions { score, most, variances, .. } =
            DecoderOptions::new(classes, Scores::Logits);
        let zeros = std::mem::zeroed();
        Ok(clops_decoder_options {
            classes,
            has_logits,
            width,
            height,
            score,
            iou: -1.0,
            most,
            keypoint_numbers: 3,
            variances,
            ..zeros
        })
    })
}

/// For a model of a `family` such as "yolov8", "yolo11-pose", "yolov5" or "ssd", whose `outputs` are like these. Their
/// memory is not needed. If they do not fit the family, the message says what was expected.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_decoder_new(
    family: *const c_char,
    outputs: *const clops_tensor,
    output_count: usize,
    options: *const clops_decoder_options,
    decoder: *mut *mut clops_decoder,
) -> clops_status {
    creating("decoder", decoder, || {
        let ((family, extra), mut options) = (
            Family::named(&handle::path("family", family)?.to_string_lossy())?,
            options_of(options)?,
        );
        options.extra = options.extra.or(extra);
        clops_decoder::new(Decoder::new(family, &infos_of(outputs, output_count)?, &options)?)
    })
}

/// The same from a model's own tail, such as that of `clops_model_tail`, which runs on only the anchors that pass.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_cut_decoder(
    cut: *const clops_cut,
    inputs: *const clops_cut_input,
    input_count: usize,
    options: *const clops_decoder_options,
    decoder: *mut *mut clops_decoder,
) -> clops_status {
    creating("decoder", decoder, || {
        with_inputs(raw::many("inputs", inputs, input_count)?, |inputs| {
            clops_decoder::new(raw::one("cut", cut)?.cut.decoder(inputs, &options_of(options)?)?)
        })
    })
}

/// Decodes the model's `outputs` on the CPU, and fills one of `found` for each picture. It allocates nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_decoder_run(
    decoder: *mut clops_decoder,
    outputs: *const clops_tensor,
    output_count: usize,
    found: *mut clops_found,
    picture_count: usize,
) -> clops_status {
    status(|| {
        let decoder = raw::one_mut("decoder", decoder)?;
        let outputs = Operands::new((outputs, output_count), (outputs, 0))?;
        let ran = decoder.run(outputs, raw::many_mut("found", found.cast(), picture_count)?);
        decoder.views.clear();
        decoder.infos.clear();
        ran
    })
}

/// Its steps, for a device or for threads. Their outputs are the rows with all their room, their count, the count
/// left out, and any extras.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_decoder_pipeline(
    decoder: *const clops_decoder,
    pipeline: *mut *mut clops_pipeline,
) -> clops_status {
    creating("pipeline", pipeline, || {
        Ok(clops_pipeline::new(
            raw::one("decoder", decoder)?.decoder.pipeline().clone(),
            Vec::new(),
            None,
        ))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn clops_decoder_free(decoder: *mut clops_decoder) -> clops_status {
    handle::free(decoder)
}
