"""From a camera's frame to a model's input, and points back again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._apply import apply
from ._arrays import typed
from ._device import DeviceLike
from ._movement import Ints, listed
from ._operand import as_operand, leader_of
from ._pipeline import Pipeline
from ._value import Prepared, Value

__all__ = ["prepare", "to_frame"]

Size = tuple[int, int]

_F32, _I32 = np.dtype(np.float32), np.dtype(np.int32)


def _boxes(boxes: Any, count: Any) -> tuple[Any, ...]:
    if boxes is None and count is not None:
        raise ValueError("a count needs boxes=")
    return tuple(typed(it, dtype) for it, dtype in ((boxes, _F32), (count, _I32)) if it is not None)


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
    count: Any = None,
    rotate: int = 0,
    mirror: bool = False,
    fit: str = "letterbox",
    short_side: int | None = None,
    fill: int = 114,
    filter: str = "bilinear",
    channels: str = "rgb",
    mean: float | Sequence[float] = 0.0,
    std: float | Sequence[float] = 1.0,
    dtype: DTypeLike = np.uint8,
    quant: tuple[float, int] | None = None,
    layout: str = "hwc",
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """Converts colour, crops, rotates, resizes to `size`, normalises and quantises, in one pass.

    `picture` is shaped as in OpenCV, with or without an axis for a batch, which for grey is [n, height, width, 1].
    It may also be a tuple of planes, or a camera's raw bytes with their `frame` size. Those may have a `pitch`, or one for
    each plane, and be stored in more `rows`, as a decoder's 1080p is in 1,088, or have each plane's `offsets`.
    Sizes are a width and a height.
    `crop` is x, y, width and height. With `boxes` of x1, y1, x2 and y2, it makes a picture of each of the first `count`.
    The other settings are those of docs/prepare.md.
    """
    pitches = () if pitch is None else listed(pitch)
    if (len(pitches) or rows is not None or len(offsets)) and (frame is None or type(picture) is tuple):
        raise ValueError("pitch, rows and offsets describe one buffer of raw bytes, and need frame=")
    operands, planes = (picture, len(picture)) if type(picture) is tuple else ((picture,), None)
    if boxes is not None or count is not None:
        operands += _boxes(boxes, count)
    stored = (format, planes, frame, pitches, rows, offsets, matrix, full_range, rotate, mirror)
    model = (size, fit, short_side, fill, filter, channels, mean, std, dtype, quant, layout)
    return apply("prepare", (*stored, model, crop), operands, out, device)


def described(frame: Any, size: Any, crop: Any, rotate: int, mirror: bool, fit: str, short_side: Any) -> Prepared:
    """The arguments and the settings of some `prepare` that places a frame of this size so."""
    model = (size, fit, short_side, 0, "bilinear", "grey", 0, 1, np.uint8, None, "hwc")
    picture = [(tuple(frame)[::-1], np.uint8)]
    return (picture, "grey", None, None, (), None, (), "bt601", False, rotate, mirror, model, crop)


def to_frame(
    points: Any,
    frame: Size | Value | Pipeline,
    size: Size | None = None,
    *,
    clip: bool = False,
    boxes: Any = None,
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
    With `boxes`, the outermost axis has a position for each; a `Value` brings its own. `clip` keeps x and y inside.
    """
    is_described = not isinstance(frame, (Value, Pipeline))
    if is_described == (size is None) or not (
        is_described or (crop, rotate, mirror, fit, short_side) == (None, 0, False, "letterbox", None)
    ):
        raise TypeError("to_frame takes either what prepare gave, or the frame's size and the settings of prepare")
    if isinstance(frame, Value):
        if boxes is not None or count is not None or device is not None:
            raise TypeError("a prepared value brings its own boxes and device")
        trace = frame._trace
        result = Value(trace, trace.builder.to_frame(trace.node_of(typed(points, _F32)), frame._node, clip))
        return trace.write([result], [out])[0]
    if isinstance(frame, Pipeline):
        picture, has_boxes, *settings = frame._prepare(step)
        if has_boxes != (boxes is not None):
            raise TypeError("to_frame takes boxes= if that call of prepare had them, and only then")
        if isinstance(leader := leader_of((points, boxes, count)), Value):
            frame._fixes_a_crop = leader._trace.fixes_a_crop = True
    else:
        picture, *settings = described(frame, size, crop, rotate, mirror, fit, short_side)
    given = as_operand(points)
    given = given if given.dtype == _F32 else given.astype(_F32)
    is_deep = given.ndim > 3 and boxes is None and out is None
    operands = (given.reshape(-1, given.shape[-1]) if is_deep else given, *_boxes(boxes, count))
    moved = apply("to_frame", (clip, picture, *settings), operands, out, device)
    return moved.reshape(given.shape) if is_deep else moved
