// clops: tensor operators for Arm SoCs. docs/c.md is the guide.
// This file is generated from bindings/c/src, by `make header`.
//
// - Each function returns a status. After a failure, clops_last_error says why.
// - A pointer may be NULL only where that is said, or where its count is 0. Any other must point at what
//   its type and count say. None is kept after the call, unless that is said.
// - Shapes are outermost first, of rank 0 to 8. A negative axis counts from the end.
// - The `reserved` end of a struct must be zero. Later releases put new fields there, and their zero
//   means what this release does. The `init` functions see to it.
// - Each handle is freed by its own `free`, which also takes NULL. Handles may be freed in any order. A
//   function that fails to make one sets it to NULL.
// - Firmware has the functions up to clops_device_count, which use no heap.

#ifndef CLOPS_H
#define CLOPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// What every function returns. Later releases may add errors.
enum clops_status
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    CLOPS_OK,
    // A null pointer, an unknown enum value, a short buffer, overlapping outputs and the like.
    CLOPS_ERROR_ARGUMENT,
    // The tensors or the settings do not suit the operator or the pipeline, or an index, a scale or a score is wrong.
    CLOPS_ERROR_INVALID,
    // The device cannot do this, though the CPU or another device may.
    CLOPS_ERROR_UNSUPPORTED,
    // There is no such OpenCL device, or no OpenCL.
    CLOPS_ERROR_NO_DEVICE,
    // An OpenCL call failed, or the device reported a fault. The outputs are unspecified.
    CLOPS_ERROR_DEVICE,
    // A bundle is stale or damaged, or lacks a program.
    CLOPS_ERROR_BUNDLE,
    // An ONNX file cannot be read, or its cut cannot run.
    CLOPS_ERROR_MODEL,
    // There is not enough memory for a model, a constant or a pipeline's buffers.
    CLOPS_ERROR_MEMORY,
    // A fault in clops itself. The handles of that call are good only for freeing.
    CLOPS_ERROR_INTERNAL,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum clops_status clops_status;
#else
typedef uint32_t clops_status;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The type of a tensor's elements. A bool is one byte. QU8 and QI8 have a scale and a zero point.
enum clops_dtype
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    CLOPS_DTYPE_BOOL,
    CLOPS_DTYPE_U8,
    CLOPS_DTYPE_I8,
    CLOPS_DTYPE_U16,
    CLOPS_DTYPE_I16,
    CLOPS_DTYPE_U32,
    CLOPS_DTYPE_I32,
    CLOPS_DTYPE_U64,
    CLOPS_DTYPE_I64,
    CLOPS_DTYPE_F16,
    CLOPS_DTYPE_BF16,
    CLOPS_DTYPE_F32,
    CLOPS_DTYPE_F64,
    CLOPS_DTYPE_QU8,
    CLOPS_DTYPE_QI8,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum clops_dtype clops_dtype;
#else
typedef uint32_t clops_dtype;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How an axis is numbered. Arm Compute Library counts from the innermost.
enum clops_axis_order
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    CLOPS_AXIS_ORDER_OUTERMOST_FIRST,
    CLOPS_AXIS_ORDER_INNERMOST_FIRST,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum clops_axis_order clops_axis_order;
#else
typedef uint32_t clops_axis_order;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What pads a tensor. For a quantised type, zero is the zero point.
enum clops_pad_mode
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    CLOPS_PAD_MODE_ZERO,
    CLOPS_PAD_MODE_EDGE,
    CLOPS_PAD_MODE_REFLECT,
    CLOPS_PAD_MODE_WRAP,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum clops_pad_mode clops_pad_mode;
#else
typedef uint32_t clops_pad_mode;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// ONNX's two orders of the channels in a block.
enum clops_depth_order
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    CLOPS_DEPTH_ORDER_DCR,
    CLOPS_DEPTH_ORDER_CRD,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum clops_depth_order clops_depth_order;
#else
typedef uint32_t clops_depth_order;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// An elementwise function. docs/operators.md has the rules.
enum clops_function
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    CLOPS_FUNCTION_ADD,
    CLOPS_FUNCTION_SUB,
    CLOPS_FUNCTION_MUL,
    CLOPS_FUNCTION_DIV,
    CLOPS_FUNCTION_MOD,
    CLOPS_FUNCTION_REM,
    CLOPS_FUNCTION_MIN,
    CLOPS_FUNCTION_MAX,
    CLOPS_FUNCTION_NEG,
    CLOPS_FUNCTION_ABS,
    CLOPS_FUNCTION_SQRT,
    CLOPS_FUNCTION_EXP,
    CLOPS_FUNCTION_SIGMOID,
    CLOPS_FUNCTION_CLIP,
    CLOPS_FUNCTION_EQUAL,
    CLOPS_FUNCTION_LESS,
    CLOPS_FUNCTION_LESS_OR_EQUAL,
    CLOPS_FUNCTION_GREATER,
    CLOPS_FUNCTION_GREATER_OR_EQUAL,
    CLOPS_FUNCTION_AND,
    CLOPS_FUNCTION_OR,
    CLOPS_FUNCTION_XOR,
    CLOPS_FUNCTION_NOT,
    CLOPS_FUNCTION_WHERE,
    CLOPS_FUNCTION_SIGN,
    CLOPS_FUNCTION_LOG,
    CLOPS_FUNCTION_POW,
    CLOPS_FUNCTION_TANH,
    CLOPS_FUNCTION_ERF,
    CLOPS_FUNCTION_SIN,
    CLOPS_FUNCTION_COS,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum clops_function clops_function;
#else
typedef uint32_t clops_function;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How a scatter combines an update with what is there.
enum clops_reduction
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    CLOPS_REDUCTION_UPDATE,
    CLOPS_REDUCTION_ADD,
    CLOPS_REDUCTION_SUB,
    CLOPS_REDUCTION_MUL,
    CLOPS_REDUCTION_MIN,
    CLOPS_REDUCTION_MAX,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum clops_reduction clops_reduction;
#else
typedef uint32_t clops_reduction;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a scatter's output starts as: a copy of its first input, zeros, or what it holds already.
// CLOPS_START_EMPTY is zeros that do not count: where updates land, only they do.
enum clops_start
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    CLOPS_START_DATA,
    CLOPS_START_ZEROS,
    CLOPS_START_IN_PLACE,
    CLOPS_START_EMPTY,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum clops_start clops_start;
#else
typedef uint32_t clops_start;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What `clops_reduce` gives.
enum clops_aggregate
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    CLOPS_AGGREGATE_MAX,
    CLOPS_AGGREGATE_MIN,
    CLOPS_AGGREGATE_SUM,
    CLOPS_AGGREGATE_MEAN,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum clops_aggregate clops_aggregate;
#else
typedef uint32_t clops_aggregate;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How a frame's pixels are stored. docs/prepare.md has the planes of each.
enum clops_format
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    CLOPS_FORMAT_NV12,
    CLOPS_FORMAT_NV21,
    CLOPS_FORMAT_I420,
    CLOPS_FORMAT_YUYV,
    CLOPS_FORMAT_UYVY,
    CLOPS_FORMAT_GREY,
    CLOPS_FORMAT_RGB,
    CLOPS_FORMAT_BGR,
    CLOPS_FORMAT_RGBA,
    CLOPS_FORMAT_BGRA,
    CLOPS_FORMAT_RGB565,
    CLOPS_FORMAT_NV16,
    CLOPS_FORMAT_NV24,
    CLOPS_FORMAT_I422,
    CLOPS_FORMAT_I444,
    CLOPS_FORMAT_P010,
    CLOPS_FORMAT_NV15,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum clops_format clops_format;
#else
typedef uint32_t clops_format;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The matrix of a YUV format.
enum clops_matrix
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    CLOPS_MATRIX_BT601,
    CLOPS_MATRIX_BT709,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum clops_matrix clops_matrix;
#else
typedef uint32_t clops_matrix;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The clockwise turn that makes a frame upright.
enum clops_rotation
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    CLOPS_ROTATION_NONE,
    CLOPS_ROTATION_BY90,
    CLOPS_ROTATION_BY180,
    CLOPS_ROTATION_BY270,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum clops_rotation clops_rotation;
#else
typedef uint32_t clops_rotation;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How a picture takes the shape of a model's input.
enum clops_fit
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    CLOPS_FIT_LETTERBOX,
    CLOPS_FIT_STRETCH,
    CLOPS_FIT_COVER,
    CLOPS_FIT_CORNER,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum clops_fit clops_fit;
#else
typedef uint32_t clops_fit;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How a picture is resized. Those that end in AA, and AREA, are antialiased, and need scratch memory.
enum clops_filter
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    CLOPS_FILTER_BILINEAR,
    CLOPS_FILTER_NEAREST,
    CLOPS_FILTER_BILINEAR_AA,
    CLOPS_FILTER_BICUBIC_AA,
    CLOPS_FILTER_BILINEAR_FAST,
    CLOPS_FILTER_AREA,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum clops_filter clops_filter;
#else
typedef uint32_t clops_filter;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The channels of a model's input, or of a frame for a display or an encoder. NV12 and I420 need scratch memory.
enum clops_channels
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    CLOPS_CHANNELS_RGB,
    CLOPS_CHANNELS_BGR,
    CLOPS_CHANNELS_GREY,
    CLOPS_CHANNELS_RGBA,
    CLOPS_CHANNELS_BGRA,
    CLOPS_CHANNELS_NV12,
    CLOPS_CHANNELS_I420,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum clops_channels clops_channels;
#else
typedef uint32_t clops_channels;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The order of a picture's axes.
enum clops_layout
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    CLOPS_LAYOUT_HWC,
    CLOPS_LAYOUT_CHW,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum clops_layout clops_layout;
#else
typedef uint32_t clops_layout;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a warp reads outside the frame.
enum clops_border
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    CLOPS_BORDER_FILL,
    CLOPS_BORDER_EDGE,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum clops_border clops_border;
#else
typedef uint32_t clops_border;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Where the positions of a resized axis lie: ONNX's half_pixel, pytorch_half_pixel, align_corners and asymmetric.
enum clops_alignment
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    CLOPS_ALIGNMENT_HALF_PIXEL,
    CLOPS_ALIGNMENT_PYTORCH_HALF_PIXEL,
    CLOPS_ALIGNMENT_CORNERS,
    CLOPS_ALIGNMENT_ASYMMETRIC,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum clops_alignment clops_alignment;
#else
typedef uint32_t clops_alignment;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What an input of `clops_draw` holds. docs/drawing.md has the shapes.
enum clops_overlay
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    CLOPS_OVERLAY_ROWS,
    CLOPS_OVERLAY_COUNT,
    CLOPS_OVERLAY_ANGLES,
    CLOPS_OVERLAY_KEYPOINTS,
    CLOPS_OVERLAY_NAMES,
    CLOPS_OVERLAY_MASK,
    CLOPS_OVERLAY_CLASSES,
    CLOPS_OVERLAY_FRAME,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum clops_overlay clops_overlay;
#else
typedef uint32_t clops_overlay;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Memory on a device. The caller owns the handle, and may free it while work on it is in flight.
//
// Threads may use one at once in runs and reads. Writing and mapping need it alone.
typedef struct clops_buffer clops_buffer;

// Collects the steps of a pipeline. Each is validated as it is added, and one that is refused changes nothing.
//
// The caller owns the handle. One thread at a time may use it.
typedef struct clops_builder clops_builder;

// The nodes between some of a model's tensors. The caller owns the handle, and threads may share it.
typedef struct clops_cut clops_cut;

// A decoder with its memory, ready to run on the CPU. The caller owns the handle. One thread at a time may use it.
typedef struct clops_decoder clops_decoder;

// An OpenCL device with one in-order queue. The caller owns the handle, and threads may share it.
//
// The device closes, and waits for its queue, once its buffers and runners are freed too.
typedef struct clops_device clops_device;

// An ONNX file. The caller owns the handle, and threads may share it.
typedef struct clops_model clops_model;

// Steps that were validated and fused. The caller owns the handle, and threads may share it.
typedef struct clops_pipeline clops_pipeline;

// An operator or a pipeline with its kernels and memory, ready to run any number of times.
//
// The caller owns the handle. One thread at a time may use it.
typedef struct clops_runner clops_runner;

// Describes the caller's memory, and owns nothing. Fill it with `clops_tensor_init`, and then change any field.
//
// Element [i, j, ..] lies at `offset + i * strides[0] + j * strides[1] + ..`, counted in elements.
typedef struct clops_tensor {
    // Memory of the host, of any alignment. That of an input is only read, so const may be cast away.
    void *data;
    // How many bytes there are from `data` on.
    size_t bytes;
    // Memory on a device, in place of `data` and `bytes`.
    struct clops_buffer *buffer;
    size_t rank;
    int64_t shape[8];
    // They may be negative, and an input's may be 0.
    int64_t strides[8];
    int64_t offset;
    clops_dtype dtype;
    // For QU8 and QI8, a stored `q` stands for `(q - zero_point) * scale`.
    float scale;
    int32_t zero_point;
    uint32_t reserved[7];
} clops_tensor;

// An operator with its settings, but with no tensors yet. A function such as `clops_floor` fills it.
//
// It owns nothing, so copy it or let it go as you like, within one process. Threads may share one.
typedef struct clops_op {
    uint64_t opaque[64];
} clops_op;

// The positions on one axis from `start` up to `end`, as in ONNX's Slice. INT64_MAX runs to the last
// position, and INT64_MIN back to the first.
typedef struct clops_range {
    int32_t axis;
    int64_t start;
    int64_t end;
    int64_t step;
} clops_range;

// The rarer settings of a reduction. All zeros are the defaults.
typedef struct clops_reduce_options {
    // Unless it is 0, only so many positions of the axes are read, as for an NPU's padded channels.
    size_t first;
    // The reduced axes stay, with extent 1.
    bool keeps_axes;
    // Of equal elements, argmax and argmin take the last.
    bool takes_last;
    // Unless it is 0, a sum or a mean of integers has their type, and so wraps or is truncated. Otherwise it has 64 bits.
    uint32_t keeps_type;
    uint32_t reserved[6];
} clops_reduce_options;

// The settings of `clops_detect`. `clops_detect_options_init` sets the defaults.
typedef struct clops_detect_options {
    // An anchor is a candidate if its best score is above this, by default 0.25.
    float score;
    // A candidate goes if it overlaps a kept box of its class by more than this, by default 0.45.
    float iou;
    // How many rows the output has, by default 300.
    size_t most;
    // How many of the best candidates are looked at. 0 stands for all.
    size_t candidates;
    // How many rows after the box are scores. 0 stands for all.
    size_t classes;
    // The head is in an NPU's blocks: [blocks, anchors, rows in a block], or RKNN's five axes. It needs `classes`.
    bool is_blocked;
    // Unless both are 0, the model's width and height, which turn boxes from 0 to 1 into pixels.
    uint32_t size[2];
    // A box is x1, y1, x2, y2, and not a centre and a size.
    bool has_corners;
    // A box suppresses those of any class.
    bool is_across_classes;
    // Each score above the threshold is a candidate. `candidates` of 0 then stands for 30,000.
    bool is_multi_label;
    // The row after the classes is an angle in radians, and a box falls to any better one by ProbIoU.
    // At most one of this and the next two may be set.
    bool is_turned;
    // Each kept box becomes the mean, weighted by score, of itself and all that it suppresses.
    bool is_weighted;
    // The overlap is over the smaller area, and each kept box grows to hold all that it suppresses.
    bool is_joined;
    // With `is_weighted`, so many rows after the classes are averaged too, and follow the class in each row.
    uint32_t extras;
    uint32_t reserved[2];
} clops_detect_options;

// A rectangle of whole pixels.
typedef struct clops_rect {
    size_t x;
    size_t y;
    size_t width;
    size_t height;
} clops_rect;

// A picture as a camera or a decoder stores it, without its data. Fill it with `clops_frame_init`.
typedef struct clops_frame {
    size_t width;
    size_t height;
    // Unless it is 0, rows start so many bytes apart. The planes follow each other, as in V4L2.
    size_t pitch;
    // Unless both are 0 for a plane, they take the place of its pitch and of where it starts. A pitch of 0 is kept.
    size_t plane_pitches[3];
    size_t plane_offsets[3];
    // Unless it is 0, so many frames follow each other, and the output has an axis for them.
    size_t batch;
    // Unless it is all zeros, only this part is used. It counts pixels as they are stored.
    struct clops_rect crop;
    clops_format format;
    clops_matrix matrix;
    clops_rotation rotation;
    // Y, U and V span 0 to 255, as in JPEG.
    bool is_full_range;
    // It is mirrored left to right, after any rotation.
    bool is_mirrored;
    // Unless it is 0, each plane is stored as if the frame were so high, as a decoder keeps 1080p in 1,088 rows.
    uint32_t rows;
    uint32_t reserved[7];
} clops_frame;

// The picture that a model takes. Fill it with `clops_model_input_init`.
typedef struct clops_model_input {
    size_t width;
    size_t height;
    // Unless it is 0, the short side is resized to this and the centre is kept, whatever `fit` is.
    size_t short_side;
    clops_fit fit;
    clops_filter filter;
    clops_channels channels;
    clops_layout layout;
    // Each level, from 0 to 255, becomes `(level - mean) / std`.
    float mean[3];
    float std[3];
    // That is cast to U8, I8, F16 or F32, or quantised to QU8 or QI8 with this scale and zero point.
    clops_dtype dtype;
    float scale;
    int32_t zero_point;
    // The level of the margins.
    uint8_t fill;
    clops_border border;
    uint32_t reserved[7];
} clops_model_input;

// How to draw. All zeros are the defaults.
typedef struct clops_draw_style {
    // From 1 to 8. Lines are twice as thick, and letters 16 times as high. By default it suits the frame.
    size_t scale;
    // Unless it is NULL, up to 64 pairs of points to join, which are copied. By default 17 points are COCO's person.
    const uint16_t (*limbs)[2];
    size_t limb_count;
    // The least visibility of a point that is drawn, by default 0.5.
    float visibility;
    uint32_t reserved[7];
} clops_draw_style;

// A tensor in a pipeline that is being built. It means something only to its own builder.
typedef uint32_t clops_value;

// How one input of a cut is given. Start from all zeros.
typedef struct clops_cut_input {
    // A quantised one is dequantised by its own scale and zero point, even where the model has others.
    struct clops_tensor tensor;
    // Unless it is 0, the tensor is in an NPU's NC1HWC2, and holds so many channels.
    size_t channels;
    // Its elements on the host are the same in all runs, which therefore do not take it. Give those inputs
    // so that decide a shape, as axes, pads and k do.
    bool is_constant;
    uint32_t reserved[7];
} clops_cut_input;

// The settings of a decoder. `clops_decoder_options_init` sets the defaults, and docs/selecting.md explains them.
typedef struct clops_decoder_options {
    size_t classes;
    // Of the model's input. A model's own final output needs none, if its boxes are in pixels.
    size_t width;
    size_t height;
    // A candidate's score is above this, by default 0.25.
    float score;
    // A box suppresses those that it overlaps by more than this. A negative one, the default, stands for the family's own.
    float iou;
    // How many rows a picture has room for, by default 300.
    size_t most;
    // The scores still need their sigmoid, or with `takes_softmax` that.
    bool has_logits;
    bool takes_softmax;
    // Outputs of four axes are NHWC. `clops_tensor_from_rknn` needs no such thing.
    bool is_nhwc;
    bool is_across_classes;
    bool is_multi_label;
    // A model's own separate boxes [anchors, 4] are two corners, or else a centre and a size. One must then be set.
    bool has_corners;
    bool has_centres;
    // A head has at most one of these three, which a name such as "yolov8-pose" sets too.
    bool has_angles;
    size_t keypoints;
    size_t coefficients;
    // The numbers of a keypoint: 2, or by default 3.
    size_t keypoint_numbers;
    // The bins of each of YOLOv8's distances, or 0 if the shapes tell.
    size_t bins;
    // YOLOv5's, finest level first. With none, they are COCO's nine.
    const float (*anchors)[2];
    size_t anchor_count;
    // An SSD's: centre x, centre y, width and height, from 0 to 1.
    const float (*priors)[4];
    size_t prior_count;
    float variances[2];
    // Unless they are NULL, what `clops_prepare` was given. Results are then in the frame's pixels.
    const struct clops_frame *frame;
    const struct clops_model_input *model;
    // The part of that frame that each picture of a batch shows. Their boxes are merged into one list.
    const struct clops_rect *tiles;
    size_t tile_count;
    uint32_t reserved[8];
} clops_decoder_options;

// What a run found in one picture. It points into the decoder, and lasts until its next run.
typedef struct clops_found {
    size_t count;
    // Each has x1, y1, x2, y2, score and class. The best is first.
    const float (*rows)[6];
    // The keypoints, angle or coefficients of each row in turn, which are `extra_count` numbers.
    const float *extras;
    size_t extra_count;
    // How many candidates were not looked at, because all the rows were in use.
    size_t left_out;
    uint32_t reserved[4];
} clops_found;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The message of this thread's latest failure, or "". It lasts until the thread's next failure.
//
// Firmware has one message for the whole program, of at most 191 bytes.
const char *clops_last_error(void);

// How many index tuples this thread's latest run on the CPU skipped, as they were out of range. For a device,
// ask `clops_runner_skipped`. Firmware has one count for the whole program.
size_t clops_last_skipped(void);

// A dense row-major tensor in `bytes` bytes at `data`, with a scale of 1 and a zero point of 0.
//
// Only a run needs the memory. If `data` is NULL, the tensor's `bytes` becomes what it needs.
clops_status clops_tensor_init(struct clops_tensor *tensor,
                               clops_dtype dtype,
                               const int64_t *shape,
                               size_t rank,
                               void *data,
                               size_t bytes);

// Keeps `count` positions of one axis from `start`, in the same memory: a crop, or fewer points.
clops_status clops_tensor_narrow(struct clops_tensor *tensor, int32_t axis, size_t start, size_t count);

// Describes the memory of a `DLTensor` on the CPU, which stays its owner's.
clops_status clops_tensor_from_dlpack(struct clops_tensor *tensor, const void *dl_tensor);

// Fills a `DLTensor` for a tensor on the host. Its shape and strides point into `tensor`, which must
// outlive it. DLPack has no quantisation, so QU8 and QI8 become plain bytes.
clops_status clops_tensor_to_dlpack(const struct clops_tensor *tensor, void *dl_tensor);

// Validates an operator for up to 8 `inputs`, whose memory is not needed, and describes its dense
// `outputs`. Their `data` is NULL, and their `bytes` is what they need.
//
// Unless `scratch_count` is NULL, it gets the scratch memory that a run can use, in values of `size_t`.
clops_status clops_op_infer(const struct clops_op *op,
                            const struct clops_tensor *inputs,
                            size_t input_count,
                            struct clops_tensor *outputs,
                            size_t output_count,
                            size_t *scratch_count);

// Validates an operator for up to 8 inputs, and runs it on the calling thread. A refused run writes no output.
//
// From its lowest element to its highest, an output may overlap no other tensor, and no other thread may
// use those bytes meanwhile.
clops_status clops_op_run(const struct clops_op *op,
                          const struct clops_tensor *inputs,
                          size_t input_count,
                          const struct clops_tensor *outputs,
                          size_t output_count);

// The same, with memory lent to work in. Top-k, suppression, detection, products, resizing, masks, the antialiased
// filters, outputs of YUV and a large `clops_scatter_mean` need it.
//
// Unless `skipped` is NULL, it gets the number of index tuples that were out of range.
clops_status clops_op_run_with_scratch(const struct clops_op *op,
                                       const struct clops_tensor *inputs,
                                       size_t input_count,
                                       const struct clops_tensor *outputs,
                                       size_t output_count,
                                       size_t *scratch,
                                       size_t scratch_count,
                                       size_t *skipped);

// Reverses up to 8 axes. With none, it is a copy.
clops_status clops_reverse(struct clops_op *op, const int32_t *axes, size_t count);

// Reverses the axes that a second input lists, in u32 or i32. On a device, each run waits to read them.
clops_status clops_reverse_by(struct clops_op *op, clops_axis_order order);

// Joins its inputs on an axis. Quantised ones are requantised to the output. One that is inferred covers
// the range of them all.
clops_status clops_concat(struct clops_op *op, int32_t axis);

// Joins its inputs on a new axis.
clops_status clops_stack(struct clops_op *op, int32_t axis);

// Keeps a range on some axes.
clops_status clops_slice(struct clops_op *op, const struct clops_range *ranges, size_t count);

// Gives number `piece` of the `count` pieces of an axis, whose `sizes` add up to its extent. If `sizes` is
// NULL they are equal, and the last gets what is left.
clops_status clops_split(struct clops_op *op, int32_t axis, const size_t *sizes, size_t count, size_t piece);

// Axis `i` of the output is axis `axes[i]` of the input.
clops_status clops_transpose(struct clops_op *op, const int32_t *axes, size_t rank);

// Repeats the input on each axis.
clops_status clops_tile(struct clops_op *op, const int64_t *repeats, size_t rank);

// Broadcasts the input with a shape, as ONNX's Expand does.
clops_status clops_broadcast(struct clops_op *op, const int64_t *shape, size_t rank);

// `pads` has two numbers for each axis: before it, and after it. Negative ones crop.
clops_status clops_pad(struct clops_op *op, const int64_t *pads, size_t rank, clops_pad_mode mode);

// The same with the element at `value`, whose `dtype` is the input's.
clops_status clops_pad_constant(struct clops_op *op,
                                const int64_t *pads,
                                size_t rank,
                                clops_dtype dtype,
                                const void *value);

// Sets an output of the type and shape of `like` to the element at `value`. It has no input.
clops_status clops_fill(struct clops_op *op, const struct clops_tensor *like, const void *value);

// Moves the channels of NCHW into blocks of `block` by `block` pixels.
clops_status clops_depth_to_space(struct clops_op *op, size_t block, clops_depth_order order);

// The way back.
clops_status clops_space_to_depth(struct clops_op *op, size_t block, clops_depth_order order);

// Rounds floats down.
clops_status clops_floor(struct clops_op *op);

// Rounds floats up.
clops_status clops_ceil(struct clops_op *op);

// Rounds floats to the nearest whole number, and ties to the even one.
clops_status clops_round(struct clops_op *op);

// Rounds floats towards zero.
clops_status clops_trunc(struct clops_op *op);

// Converts between types that are not quantised.
clops_status clops_cast(struct clops_op *op, clops_dtype to);

// From f16, bf16 or f32 to QU8 or QI8.
clops_status clops_quantize(struct clops_op *op, clops_dtype to, float scale, int32_t zero_point);

// From QU8 or QI8 to either, with another scale and zero point.
clops_status clops_requantize(struct clops_op *op, clops_dtype to, float scale, int32_t zero_point);

// From QU8 or QI8 to f16, bf16 or f32.
clops_status clops_dequantize(struct clops_op *op, clops_dtype to);

// Its inputs are the floats, and an f32 scale and a u8 or i8 zero point for each position of `axis`.
clops_status clops_quantize_axis(struct clops_op *op, int32_t axis);

// The way back, from u8 or i8.
clops_status clops_dequantize_axis(struct clops_op *op, int32_t axis, clops_dtype to);

// Applies a function to one to three inputs, which broadcast as in NumPy.
clops_status clops_elementwise(struct clops_op *op, clops_function function);

// Replaces each byte of its first input by an entry of its second, a table of 256.
clops_status clops_look_up(struct clops_op *op);

// Its inputs are the data and the indices, as for all gathers. An index out of range fails the run; on a
// device, the thread's next wait.
clops_status clops_gather(struct clops_op *op, int32_t axis);

// ONNX's GatherND.
clops_status clops_gather_nd(struct clops_op *op, size_t batch_axes);

// ONNX's GatherElements.
clops_status clops_gather_elements(struct clops_op *op, int32_t axis);

// The same three gathers, in which an index out of range reads zero, and is counted.
clops_status clops_gather_or_zero(struct clops_op *op, int32_t axis);

clops_status clops_gather_nd_or_zero(struct clops_op *op, size_t batch_axes);

clops_status clops_gather_elements_or_zero(struct clops_op *op, int32_t axis);

// ONNX's ScatterND. The result is that of applying the updates one by one, in index order.
//
// With CLOPS_START_DATA its inputs are the data, the indices and the updates, and `like` is not read.
// Otherwise they are the last two, and the output has the type and shape of `like`.
// A tuple out of range is skipped, and `clops_last_skipped` counts it. So is a negative one, unless `wraps_negative`.
clops_status clops_scatter(struct clops_op *op,
                           clops_reduction reduction,
                           clops_start start,
                           const struct clops_tensor *like,
                           bool wraps_negative);

// The same, with the mean of each element and its updates. Zeros that it starts from do not count.
clops_status clops_scatter_mean(struct clops_op *op,
                                clops_start start,
                                const struct clops_tensor *like,
                                bool wraps_negative);

// The same for ONNX's ScatterElements.
clops_status clops_scatter_elements(struct clops_op *op,
                                    int32_t axis,
                                    clops_reduction reduction,
                                    clops_start start,
                                    const struct clops_tensor *like,
                                    bool wraps_negative);

// Reduces some axes. `options` may be NULL.
clops_status clops_reduce(struct clops_op *op,
                          clops_aggregate aggregate,
                          const int32_t *axes,
                          size_t count,
                          const struct clops_reduce_options *options);

// The position of the largest element on some axes, in any integer type that holds it. `options` may be NULL.
clops_status clops_argmax(struct clops_op *op,
                          const int32_t *axes,
                          size_t count,
                          clops_dtype index_type,
                          const struct clops_reduce_options *options);

// The same for the smallest.
clops_status clops_argmin(struct clops_op *op,
                          const int32_t *axes,
                          size_t count,
                          clops_dtype index_type,
                          const struct clops_reduce_options *options);

// Softmax along one axis.
clops_status clops_softmax(struct clops_op *op, int32_t axis);

// Its outputs are the `k` largest or smallest elements of an axis, best first, and their positions.
clops_status clops_top_k(struct clops_op *op,
                         int32_t axis,
                         size_t k,
                         bool takes_largest,
                         clops_dtype index_type);

// Its inputs are the data and a mask for one axis. Its outputs are room for `capacity` kept slices, their
// count, and the count left out. Each count is an i32 of rank 0.
clops_status clops_compress(struct clops_op *op, int32_t axis, size_t capacity);

// Its outputs are the positions [capacity, rank] of the elements that are not zero, their count, and the
// count left out.
clops_status clops_non_zero(struct clops_op *op, size_t capacity, clops_dtype index_type);

// ONNX's NonMaxSuppression, on boxes and scores. If `score` is NULL, all scores take part. Its outputs are
// rows of picture, class and box, and their count.
clops_status clops_non_max_suppression(struct clops_op *op,
                                       size_t most_per_class,
                                       float iou,
                                       const float *score,
                                       bool is_centred,
                                       clops_dtype index_type);

// Sets the defaults.
clops_status clops_detect_options_init(struct clops_detect_options *options);

// Turns a YOLO-style head [4 + classes, anchors] into boxes. Its outputs are f32 rows of x1, y1, x2, y2, score
// and class; each row's anchor; their count; and the count of candidates that were not looked at.
// With a leading batch other than 1, each output has a first axis for the pictures.
clops_status clops_detect(struct clops_op *op,
                          const struct clops_detect_options *options);

// One upright frame with no gaps. Y, U and V are BT.601 in limited range.
clops_status clops_frame_init(struct clops_frame *frame, clops_format format, size_t width, size_t height);

// Describes the frame's one to three planes, in `bytes` bytes at `data`. `planes` has room for three.
// Bytes to spare are refused if they could be a pitch or rows that the frame does not name.
//
// `data` may be NULL, as in `clops_tensor_init`. Each plane may then be given its own `data` or `buffer`.
clops_status clops_frame_planes(const struct clops_frame *frame,
                                const void *data,
                                size_t bytes,
                                struct clops_tensor *planes,
                                size_t *count);

// RGB as u8 [height, width, 3], letterboxed by the bilinear filter between margins of 114.
clops_status clops_model_input_init(struct clops_model_input *model, size_t width, size_t height);

// Converts colour, crops, rotates, resizes, normalises and quantises in one pass. Its inputs are the
// frame's planes.
//
// If boxes [n, 4] of x1, y1, x2 and y2 follow those, and perhaps their count, it makes a picture of each box.
clops_status clops_prepare(struct clops_op *op,
                           const struct clops_frame *frame,
                           const struct clops_model_input *model);

// The same for a model whose channels are NV12 or I420, into a `larger` frame from the even column `x` and row `y`.
// The output is that frame's whole buffer, as U8 of rank 1, whose other bytes stay as they are.
clops_status clops_prepare_into(struct clops_op *op,
                                const struct clops_frame *frame,
                                const struct clops_model_input *model,
                                const struct clops_frame *larger,
                                size_t x,
                                size_t y);

// Like `clops_prepare`, with a picture for each F32 matrix [n, 2, 3] or [n, 3, 3]. Those follow the planes, and their
// count may follow them. Each takes an output's pixel to the frame as it is stored, as with OpenCV's `WARP_INVERSE_MAP`.
clops_status clops_warp(struct clops_op *op,
                        const struct clops_frame *frame,
                        const struct clops_model_input *model);

// The same, with a map F32 [height, width, 2] after the planes, which lists the x and the y of each pixel.
clops_status clops_remap(struct clops_op *op,
                         const struct clops_frame *frame,
                         const struct clops_model_input *model);

// Makes matrices [n, 2, 3] for `clops_warp`, which bring F32 landmarks [n, points, 2 or 3] nearest to a template
// [points, 2] in the output. Those are its inputs.
clops_status clops_transforms_from_landmarks(struct clops_op *op);

// Makes those with which an output of this size shows each of some turned boxes. Its inputs are a decoder's:
// x1, y1, x2 and y2 in [n, 4 or 6], and clockwise angles [n] in radians.
clops_status clops_transforms_from_boxes(struct clops_op *op, size_t width, size_t height);

// Makes matrices [n, 3, 3] that take the corners of an output of this size to each four of its input [n, 4, 2 or 3],
// clockwise from the top left.
clops_status clops_transforms_from_corners(struct clops_op *op,
                                           size_t width,
                                           size_t height);

// Takes F32 points, keypoints, boxes or rows of `clops_detect` from the output of that `clops_prepare` back to
// the frame. If it `clips`, they stay inside. Any boxes of that operator, or the matrices of a `clops_warp`, and their
// count, are further inputs.
clops_status clops_to_frame(struct clops_op *op,
                            const struct clops_frame *frame,
                            const struct clops_model_input *model,
                            bool clips);

// Replaces a point x, y of the model's input by the point of the frame that it shows.
clops_status clops_point_to_frame(const struct clops_frame *frame,
                                  const struct clops_model_input *model,
                                  float *point);

// The same for a box x1, y1, x2, y2, whose corners stay in order. It is not clipped.
clops_status clops_box_to_frame(const struct clops_frame *frame,
                                const struct clops_model_input *model,
                                float *corners);

// Multiplies [.., rows, depth] by [.., depth, columns], as NumPy does. Each is F32, F16, QU8 or QI8, and may be a transposed
// view. The output is F16 if both are, and else F32.
clops_status clops_matmul(struct clops_op *op);

// Resizes the last two axes of F32, F16 or 8-bit codes, linearly.
clops_status clops_resize(struct clops_op *op, size_t width, size_t height, clops_alignment alignment);

// The same, but it gives only the argmax on the axis before those: a map of classes. A pipeline finds this by itself.
clops_status clops_resize_argmax(struct clops_op *op,
                                 size_t width,
                                 size_t height,
                                 clops_alignment alignment,
                                 clops_dtype index_type);

// The same, but it gives only a BOOL that says whether each result is above `threshold`.
clops_status clops_resize_above(struct clops_op *op,
                                size_t width,
                                size_t height,
                                clops_alignment alignment,
                                float threshold);

// A segmenter's masks, as one map [height, width] in which 0 is nothing and `i + 1` is object `i`. The lower of two wins. It is
// U8, or U16 with room for over 255 objects. If it `is_separate`, it is BOOL [n, height, width].
//
// Its inputs are a decoder's coefficients [n, channels], the prototypes, its rows [n, 4 or 6], and perhaps its count. Prototypes
// are F32, F16, QU8 or QI8, in this `layout` or in NC1HWC2. `clops_tensor_from_rknn` gives CHW.
clops_status clops_masks(struct clops_op *op,
                         size_t width,
                         size_t height,
                         clops_layout layout,
                         bool is_separate);

// The same for the whole frame of that `clops_prepare`, in whose pixels the rows are.
clops_status clops_masks_in_frame(struct clops_op *op,
                                  const struct clops_frame *frame,
                                  const struct clops_model_input *model,
                                  clops_layout layout,
                                  bool is_separate);

// Draws boxes, labels, keypoints and a blended mask on a frame of NV12, NV21, RGB, BGR, RGBA or BGRA, in place. `style` may be NULL.
//
// `overlays` says what each input holds. The output is the frame's whole buffer, as U8 of rank 1.
clops_status clops_draw(struct clops_op *op,
                        const struct clops_frame *frame,
                        const clops_overlay *overlays,
                        size_t overlay_count,
                        const struct clops_draw_style *style);

// How many OpenCL devices can be opened. CLOPS_OPENCL_LIBRARY in the environment names another library.
clops_status clops_device_count(size_t *count);

// Opens one of them. GPUs come first, so number 0 is the best.
clops_status clops_device_open(size_t number, struct clops_device **device);

// Works on the application's in-order `cl_command_queue`, and retains it. `library` is the name or path of
// the OpenCL library that made it, such as "libOpenCL.so.1".
clops_status clops_device_adopt(const char *library, void *queue, struct clops_device **device);

// A handle with a queue of its own, which shares this one's buffers and kernels.
clops_status clops_device_new_queue(const struct clops_device *device, struct clops_device **other);

// Its name, which lasts as long as the handle, and whether it is a GPU. Either place may be NULL.
clops_status clops_device_describe(const struct clops_device *device, const char **name, bool *is_gpu);

// Its `cl_command_queue`, which is not retained for the caller.
clops_status clops_device_queue(const struct clops_device *device, void **queue);

// Starts the work on the queue, which a Mali holds back until asked. It does not wait.
clops_status clops_device_flush(const struct clops_device *device);

// Waits for all work on the queue.
clops_status clops_device_finish(const struct clops_device *device);

// Takes kernels from a bundle, which is copied. Unless `builds_missing`, nothing is compiled from then on.
//
// A stale or damaged bundle is refused and changes nothing. A bundle is machine code, so trust it as you
// do your program.
clops_status clops_device_load_bundle(const struct clops_device *device,
                                      const void *bytes,
                                      size_t size,
                                      bool builds_missing);

// Writes a bundle of all kernels that were loaded or built so far, and its `size`. If `bytes` is NULL, it
// gives just the size.
clops_status clops_device_export_bundle(const struct clops_device *device,
                                        void *bytes,
                                        size_t capacity,
                                        size_t *size);

clops_status clops_device_free(struct clops_device *device);

// `size` bytes of zeros. If `is_host_visible`, an SoC maps them without copying. This waits for the queue.
clops_status clops_buffer_new(const struct clops_device *device,
                              size_t size,
                              bool is_host_visible,
                              struct clops_buffer **buffer);

// Works on the application's `cl_mem`, from the device's context, and retains it.
//
// While a run or a mapping uses it, nothing else may write it; nor read it, if they write.
clops_status clops_buffer_adopt(const struct clops_device *device,
                                void *memory,
                                struct clops_buffer **buffer);

// Works on the first `size` bytes of a dma-buf, on the same terms. The descriptor stays the caller's.
//
// A run looks at no fence: wait for the producer before it, and for the device before handing the buffer on.
clops_status clops_buffer_import_dma_buf(const struct clops_device *device,
                                         int descriptor,
                                         size_t size,
                                         struct clops_buffer **buffer);

// Its `cl_mem`, which is not retained for the caller.
clops_status clops_buffer_memory(const struct clops_buffer *buffer, void **memory);

// Replaces its first `size` bytes, after earlier work on its device's queue.
clops_status clops_buffer_write(struct clops_buffer *buffer, const void *data, size_t size);

// Waits for its device's queue, and reads its first `size` bytes. A dma-buf is mapped instead.
clops_status clops_buffer_read(const struct clops_buffer *buffer, void *data, size_t size);

// Waits for all work on the device, and lends its bytes to the host. `size` may be NULL.
//
// The mapping ends at `clops_buffer_unmap`, or at any other use of the buffer. That of a read-only buffer
// must not be written.
clops_status clops_buffer_map(struct clops_buffer *buffer, void **data, size_t *size);

clops_status clops_buffer_unmap(struct clops_buffer *buffer);

clops_status clops_buffer_free(struct clops_buffer *buffer);

// Validates an operator for any number of inputs, and prepares it for `device`, or for the CPU if that is
// NULL. The tensors' memory is not needed. With an `output_count` of 0, the outputs are inferred.
//
// Runs may then have other memory, strides and offsets, and shorter extents.
clops_status clops_op_configure(const struct clops_op *op,
                                const struct clops_device *device,
                                const struct clops_tensor *inputs,
                                size_t input_count,
                                const struct clops_tensor *outputs,
                                size_t output_count,
                                struct clops_runner **runner);

// Checks the tensors and runs. It allocates nothing and compiles nothing.
//
// On a device, each tensor needs a `buffer`, and the work is only enqueued. An output may share a buffer with
// another tensor only if the two keep to different stretches of it, or of its rows.
clops_status clops_runner_run(struct clops_runner *runner,
                              const struct clops_tensor *inputs,
                              size_t input_count,
                              const struct clops_tensor *outputs,
                              size_t output_count);

// Has a runner on the CPU use so many `threads` from now on, of which the caller of a run is one. It uses at
// least 1 and at most 64, and the results are the same on any number.
clops_status clops_runner_set_threads(struct clops_runner *runner, size_t threads);

// How many index tuples of the latest run were out of range. On a device, this waits for the queue.
clops_status clops_runner_skipped(const struct clops_runner *runner, size_t *skipped);

// In a pipeline, changes the crop of the `clops_prepare` or `clops_to_frame` step that gave `value`, for later runs.
clops_status clops_runner_set_crop(struct clops_runner *runner,
                                   clops_value value,
                                   struct clops_rect crop);

// Like `clops_device_export_bundle`, with just the kernels that this runner needs.
clops_status clops_runner_export_bundle(const struct clops_runner *runner,
                                        void *bytes,
                                        size_t capacity,
                                        size_t *size);

clops_status clops_runner_free(struct clops_runner *runner);

// How many inputs and outputs a run has, and a line of text for each pass, which lasts as long as the
// handle. Any of the places may be NULL.
clops_status clops_pipeline_describe(const struct clops_pipeline *pipeline,
                                     size_t *input_count,
                                     size_t *output_count,
                                     const char **passes);

// Like `clops_op_infer`. The inputs may be shorter on their outermost axis than the pipeline was built for.
clops_status clops_pipeline_infer(const struct clops_pipeline *pipeline,
                                  const struct clops_tensor *inputs,
                                  size_t input_count,
                                  struct clops_tensor *outputs,
                                  size_t output_count);

// Prepares it for `device`. If that is NULL, it runs on `threads` of the CPU, of which the caller of
// a run is one. It uses at least 1 and at most 64. The results are the same everywhere.
clops_status clops_pipeline_configure(const struct clops_pipeline *pipeline,
                                      const struct clops_device *device,
                                      size_t threads,
                                      struct clops_runner **runner);

clops_status clops_pipeline_free(struct clops_pipeline *pipeline);

clops_status clops_builder_new(struct clops_builder **builder);

// Adds the next input of a run, with the longest outermost extent that it will have. Its memory is not needed.
clops_status clops_builder_input(struct clops_builder *builder,
                                 const struct clops_tensor *tensor,
                                 clops_value *value);

// Adds a copy of a tensor on the host.
clops_status clops_builder_constant(struct clops_builder *builder,
                                    const struct clops_tensor *tensor,
                                    clops_value *value);

// Adds any operator, and gives a value for each of its outputs. That of a scatter in place must be among the
// pipeline's outputs.
clops_status clops_builder_add(struct clops_builder *builder,
                               const struct clops_op *op,
                               const clops_value *inputs,
                               size_t input_count,
                               clops_value *outputs,
                               size_t output_count);

// Adds the steps of another pipeline, which fuse with those around them, and gives a value for each of its
// outputs. A model's section must not wait.
clops_status clops_builder_add_pipeline(struct clops_builder *builder,
                                        const struct clops_pipeline *pipeline,
                                        const clops_value *inputs,
                                        size_t input_count,
                                        clops_value *outputs,
                                        size_t output_count);

// Adds `clops_to_frame` with the settings and any boxes of the `clops_prepare` step that gave `prepared`. It
// follows that step's crop.
clops_status clops_builder_to_frame(struct clops_builder *builder,
                                    clops_value points,
                                    clops_value prepared,
                                    bool clips,
                                    clops_value *value);

// Adds the same elements in row-major order, in another shape.
clops_status clops_builder_reshape(struct clops_builder *builder,
                                   clops_value input,
                                   const int64_t *shape,
                                   size_t rank,
                                   clops_value *value);

// The type and shape of a value.
clops_status clops_builder_describe(const struct clops_builder *builder,
                                    clops_value value,
                                    struct clops_tensor *tensor);

// Drops the steps that `outputs` do not need, and fuses the rest. The builder is then good only for freeing.
clops_status clops_builder_finish(struct clops_builder *builder,
                                  const clops_value *outputs,
                                  size_t output_count,
                                  struct clops_pipeline **pipeline);

clops_status clops_builder_free(struct clops_builder *builder);

// Reads a model. Weights in other files are read when a cut that needs them is built, and only from beside it.
clops_status clops_model_open(const char *path,
                              struct clops_model **model);

// The same for a model in memory, which is copied.
clops_status clops_model_from_bytes(const void *bytes, size_t size, struct clops_model **model);

// The nodes that compute the tensors `until` from the tensors `from`, and from any of the model's inputs.
// With no `until`, they compute the model's outputs. A refusal's message suggests a cut that would run.
clops_status clops_model_cut(const struct clops_model *model,
                             const char *const *from,
                             size_t from_count,
                             const char *const *until,
                             size_t until_count,
                             struct clops_cut **cut);

// The cut that follows all the nodes which clops cannot run, such as convolutions.
clops_status clops_model_tail(const struct clops_model *model, struct clops_cut **cut);

clops_status clops_model_free(struct clops_model *model);

// How many inputs and outputs it has. Either place may be NULL.
clops_status clops_cut_describe(const struct clops_cut *cut, size_t *input_count, size_t *output_count);

// The name of an input, which lasts as long as the handle, and whether its elements decide a shape. Either
// place may be NULL.
clops_status clops_cut_input_name(const struct clops_cut *cut,
                                  size_t input,
                                  const char **name,
                                  bool *decides_shape);

// The name of an output, which lasts as long as the handle.
clops_status clops_cut_output_name(const struct clops_cut *cut, size_t output, const char **name);

// The whole cut as one pipeline, for inputs of these shapes. It fails if a shape depends on the data.
clops_status clops_cut_pipeline(const struct clops_cut *cut,
                                const struct clops_cut_input *inputs,
                                size_t input_count,
                                struct clops_pipeline **pipeline);

// The same for a cut whose shapes may depend on the data. Its outputs are then followed by their counts; see
// `clops_pipeline_length`. Where it has to wait, the pipeline ends there; see `clops_pipeline_awaited`.
clops_status clops_cut_build(const struct clops_cut *cut,
                             const struct clops_cut_input *inputs,
                             size_t input_count,
                             struct clops_pipeline **pipeline);

clops_status clops_cut_free(struct clops_cut *cut);

// If the length of an output depends on the data, gives its `axis` and the number of the output that counts
// the positions in use, an i32. Otherwise both are SIZE_MAX.
clops_status clops_pipeline_length(const struct clops_pipeline *pipeline,
                                   size_t output,
                                   size_t *axis,
                                   size_t *count_output);

// Which tensors must be read before the rest of a cut can be built. `count` is 0 if there is no rest.
//
// The next pipeline's inputs are this one's inputs and then its outputs, and `numbers` are places in that list.
// They last as long as the handle.
clops_status clops_pipeline_awaited(const struct clops_pipeline *pipeline,
                                    const size_t **numbers,
                                    size_t *count);

// Builds the next pipeline of a cut, from the awaited tensors on the host.
clops_status clops_pipeline_resume(const struct clops_pipeline *pipeline,
                                   const struct clops_tensor *awaited,
                                   size_t count,
                                   struct clops_pipeline **next);

// Describes an output of RKNN by the fields of its `rknn_tensor_attr`, from the plain query or a native one. An output
// in NHWC gets the axes of NCHW, with its own strides. `data` and `bytes` are as in `clops_tensor_init`.
clops_status clops_tensor_from_rknn(struct clops_tensor *tensor,
                                    const uint32_t *dims,
                                    uint32_t n_dims,
                                    int fmt,
                                    int type,
                                    int32_t zp,
                                    float scale,
                                    uint32_t w_stride,
                                    void *data,
                                    size_t bytes);

// Sets the defaults, for a model with so many `classes` and an input of this size. `has_logits` says whether its
// scores still need their sigmoid.
clops_status clops_decoder_options_init(struct clops_decoder_options *options,
                                        size_t classes,
                                        bool has_logits,
                                        size_t width,
                                        size_t height);

// For a model of a `family` such as "yolov8", "yolo11-pose", "yolov5" or "ssd", whose `outputs` are like these. Their
// memory is not needed. If they do not fit the family, the message says what was expected.
clops_status clops_decoder_new(const char *family,
                               const struct clops_tensor *outputs,
                               size_t output_count,
                               const struct clops_decoder_options *options,
                               struct clops_decoder **decoder);

// The same from a model's own tail, such as that of `clops_model_tail`, which runs on only the anchors that pass.
clops_status clops_cut_decoder(const struct clops_cut *cut,
                               const struct clops_cut_input *inputs,
                               size_t input_count,
                               const struct clops_decoder_options *options,
                               struct clops_decoder **decoder);

// Decodes the model's `outputs` on the CPU, and fills one of `found` for each picture. It allocates nothing.
clops_status clops_decoder_run(struct clops_decoder *decoder,
                               const struct clops_tensor *outputs,
                               size_t output_count,
                               struct clops_found *found,
                               size_t picture_count);

// Its steps, for a device or for threads. Their outputs are the rows with all their room, their count, the count
// left out, and any extras.
clops_status clops_decoder_pipeline(const struct clops_decoder *decoder,
                                    struct clops_pipeline **pipeline);

clops_status clops_decoder_free(struct clops_decoder *decoder);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* CLOPS_H */
