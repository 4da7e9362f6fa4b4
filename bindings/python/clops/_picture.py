"""From a camera's frame to a model's input, and points back again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Tuple

import numpy as np
from numpy.typing import DTypeLike

from ._apply import apply
from ._arrays import typed
from ._device import DeviceLike, resolve
from ._movement import Ints, listed
from ._operand import Operand, as_operand, leader_of
from ._pipeline import Pipeline
from ._value import Prepared, Value

__all__ = ["prepare", "to_frame", "transforms_from_boxes", "transforms_from_corners", "transforms_from_landmarks"]

Size = Tuple[int, int]

F32, I32 = np.dtype(np.float32), np.dtype(np.int32)


def _crops(count: Any, **given: Any) -> tuple[str, tuple[Any, ...]]:
    """Which tensor says what the pictures show, and the operands that it and its count add."""
    names = [name for name, it in given.items() if it is not None]
    if len(names) > 1:
        raise ValueError(f"{names[0]}= and {names[1]}= exclude each other")
    if count is not None and names in ([], ["map"]):
        raise ValueError("a count needs boxes= or transforms=")
    if not names:
        return "boxes", ()
    crops = typed(given[names[0]], F32) if names == ["boxes"] else reals(given[names[0]])
    return names[0], (crops,) if count is None else (crops, typed(count, I32))


def reals(numbers: Any) -> Any:
    """OpenCV's matrices are f64, and its corners often whole."""
    operand = as_operand(numbers)
    return operand if operand.dtype == F32 else operand.astype(F32)


def _bytes_of(words: Any) -> Any:
    if type(words) is tuple:
        return tuple(map(_bytes_of, words))
    if not isinstance(words, np.ndarray) or words.dtype.itemsize != 2 or words.dtype.kind != "u":
        return words
    is_in_order = words.dtype == np.dtype("<u2") and words.strides[-1] == 2
    return (words if is_in_order else np.ascontiguousarray(words, "<u2")).view(np.uint8)


def prepare(
    picture: Any,
    size: Size,
    *,
    format: str = "rgb",
    frame: Size | None = None,
    pitch: Ints | None = None,
    rows: int | None = None,
    offsets: Sequence[int] = (),
    matrix: str = "bt601",
    full_range: bool = False,
    crop: tuple[int, int, int, int] | None = None,
    boxes: Any = None,
    transforms: Any = None,
    map: Any = None,
    count: Any = None,
    rotate: int = 0,
    mirror: bool = False,
    fit: str = "letterbox",
    short_side: int | None = None,
    fill: int = 114,
    border: str = "fill",
    filter: str = "bilinear",
    channels: str = "rgb",
    mean: float | Sequence[float] = 0.0,
    std: float | Sequence[float] = 1.0,
    dtype: DTypeLike = np.uint8,
    quant: tuple[float, int] | None = None,
    layout: str = "hwc",
    at: tuple[int, int] | None = None,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """Converts colour, crops, rotates, resizes to `size`, normalises and quantises, in one pass.

    `picture` is shaped as in OpenCV, with or without an axis for a batch, which for grey is [n, height, width, 1].
    It may also be a tuple of planes, or a camera's raw bytes with their `frame` size. Those may have a `pitch`, or one for
    each plane, and be stored in more `rows`, as a decoder's 1080p is in 1,088, or have each plane's `offsets`.
    Sizes are a width and a height.
    `crop` is x, y, width and height. With `boxes` of x1, y1, x2 and y2, it makes a picture of each of the first `count`.
    So it does with `transforms`, [n, 2, 3] or [n, 3, 3], which take an output's pixel to the frame as it is stored.
    A `map` [height, width, 2] lists those positions. Outside the frame lies the `fill`, or with `border="edge"` its edge.
    With `channels` of nv12 or i420, `at` is an x and a y in the larger frame `out`, whose other pixels stay.
    The other settings are those of docs/prepare.md.
    """
    pitches = () if pitch is None else listed(pitch)
    if (len(pitches) or rows is not None or len(offsets)) and (frame is None or type(picture) is tuple):
        raise ValueError("pitch, rows and offsets describe one buffer of raw bytes, and need frame=")
    if format == "p010":
        picture = _bytes_of(picture)
    operands, planes = (picture, len(picture)) if type(picture) is tuple else ((picture,), None)
    cropping, larger = "boxes", None
    if boxes is not None or transforms is not None or map is not None or count is not None:
        cropping, crops = _crops(count, boxes=boxes, transforms=transforms, map=map)
        operands += crops
        if cropping != "boxes" and (rotate or mirror or short_side is not None or fit not in ("letterbox", "stretch")):
            raise ValueError(f"{cropping}= places each pixel itself, and takes no fit, short_side, rotate or mirror")
    if at is not None:
        if out is None or (not isinstance(out, Operand) and (leader_of(operands) is not None or resolve(device))):
            raise TypeError("at= needs the frame to write into as out=, which must lie where the work runs")
        larger = as_operand(out).shape, np.uint8
    stored = (format, planes, frame, pitches, rows, offsets, matrix, full_range, rotate, mirror)
    model = (size, fit, short_side, fill, filter, channels, mean, std, dtype, quant, layout, border)
    return apply("prepare", (*stored, model, cropping, larger, at, crop), operands, out, device)


def described(
    frame: Any, size: Any, crop: Any, rotate: int, mirror: bool, fit: str, short_side: Any, cropping: str = "boxes"
) -> Prepared:
    """The arguments and the settings of some `prepare` that places a frame of this size so."""
    model = (size, fit, short_side, 0, "bilinear", "grey", 0, 1, np.uint8, None, "hwc", "fill")
    stored = ("grey", None, None, (), None, (), "bt601", False, rotate, mirror)
    return ([(tuple(frame)[::-1], np.uint8)], *stored, model, cropping, None, None, crop)


def to_frame(
    points: Any,
    frame: Size | Value | Pipeline,
    size: Size | None = None,
    *,
    clip: bool = False,
    boxes: Any = None,
    transforms: Any = None,
    count: Any = None,
    step: int = 0,
    crop: tuple[int, int, int, int] | None = None,
    rotate: int = 0,
    mirror: bool = False,
    fit: str = "letterbox",
    short_side: int | None = None,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """Takes points [..., 2], keypoints [..., 3], boxes [..., 4] or rows [..., 6] from a prepared picture to its frame.

    `frame` is the `Value` that `prepare` gave, or a `Pipeline` whose first call of `prepare`, or call number `step`,
    made the picture. Else it is the frame's size, followed by the other settings that `prepare` had.
    With `boxes` or `transforms`, the outermost axis has a position for each; a `Value` brings its own.
    `clip` keeps x and y inside.
    """
    cropping, crops = _crops(count, boxes=boxes, transforms=transforms)
    is_described = not isinstance(frame, (Value, Pipeline))
    if is_described == (size is None) or not (
        is_described or (crop, rotate, mirror, fit, short_side) == (None, 0, False, "letterbox", None)
    ):
        raise TypeError("to_frame takes either what prepare gave, or the frame's size and the settings of prepare")
    if isinstance(frame, Value):
        if crops or device is not None:
            raise TypeError("a prepared value brings its own boxes, transforms and device")
        trace = frame._trace
        result = Value(trace, trace.builder.to_frame(trace.node_of(typed(points, F32)), frame._node, clip))
        return trace.write([result], [out])[0]
    if isinstance(frame, Pipeline):
        picture, has_crops, *settings = frame._prepare(step)
        if has_crops != bool(crops) or cropping != settings[-4]:
            raise TypeError("to_frame takes boxes= or transforms= if that call of prepare had them, and only then")
        if isinstance(leader := leader_of((points, *crops)), Value):
            frame._fixes_a_crop = leader._trace.fixes_a_crop = True
    else:
        picture, *settings = described(frame, size, crop, rotate, mirror, fit, short_side, cropping)
    given = reals(points)
    is_deep = given.ndim > 3 and not crops and out is None
    operands = (given.reshape(-1, given.shape[-1]) if is_deep else given, *crops)
    moved = apply("to_frame", (clip, picture, *settings), operands, out, device)
    return moved.reshape(given.shape) if is_deep else moved


def transforms_from_landmarks(landmarks: Any, template: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """The `transforms` [n, 2, 3] that bring `landmarks` [n, points, 2 or 3] nearest to a `template` [points, 2].

    Each is a turn, a scale and a shift, by least squares. The template is in the output's pixels.
    """
    return apply("transforms_from_landmarks", (), (reals(landmarks), reals(template)), out, device)


def transforms_from_boxes(boxes: Any, angles: Any, size: Size, *, out: Any = None, device: DeviceLike = None) -> Any:
    """The `transforms` [n, 2, 3] with which an output of this `size` shows each of some turned boxes.

    They are a decoder's: x1, y1, x2 and y2 in [n, 4 or 6], turned clockwise about their centres by `angles` in radians.
    """
    return apply("transforms_from_boxes", (size,), (reals(boxes), reals(angles)), out, device)


def transforms_from_corners(corners: Any, size: Size, *, out: Any = None, device: DeviceLike = None) -> Any:
    """The `transforms` [n, 3, 3] that take the corners of an output of this `size` to each four `corners` [n, 4, 2].

    Those go clockwise from the top left.
    """
    return apply("transforms_from_corners", (size,), (reals(corners),), out, device)
