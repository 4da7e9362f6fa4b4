"""From a camera's frame to a model's input, and points back again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _native
from ._apply import apply
from ._arrays import Array, as_array, typed
from ._device import DeviceLike
from ._movement import Ints, listed

Size = tuple[int, int]

_F32, _I32 = np.dtype(np.float32), np.dtype(np.int32)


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
    if count is not None and boxes is None:
        raise ValueError("a count needs boxes=")
    operands, planes = (picture, len(picture)) if type(picture) is tuple else ((picture,), None)
    if boxes is not None:
        operands += (typed(boxes, _F32),) if count is None else (typed(boxes, _F32), typed(count, _I32))
    stored = (format, planes, frame, pitches, rows, offsets, matrix, full_range, rotate, mirror)
    model = (size, fit, short_side, fill, filter, channels, mean, std, dtype, quant, layout)
    return apply("prepare", (stored, model, crop), operands, out, device)


def to_frame(
    points: Any,
    frame: Size,
    size: Size,
    *,
    crop: tuple[int, int, int, int] | None = None,
    rotate: int = 0,
    mirror: bool = False,
    fit: str = "letterbox",
    short_side: int | None = None,
) -> Array:
    """Takes points [..., 2] or boxes [..., 4] from a prepared picture of `size` back to its `frame`, with no clipping.

    The settings are those that `prepare` had.
    """
    given = as_array(points)
    if given.shape[-1:] not in ((2,), (4,)):
        raise ValueError(f"expected points [..., 2] or boxes [..., 4], found {given.shape}")
    model = (size, fit, short_side, 0, "bilinear", "grey", 0, 1, np.uint8, None, "hwc")
    settings = ("grey", None, None, (), None, (), "bt601", False, rotate, mirror), model, crop
    moved = np.array(_native.to_frame(frame, settings, given.reshape(-1, 2).tolist()), np.float32)
    # A turn or a mirror may swap a box's corners.
    return np.sort(moved.reshape(-1, given.shape[-1] // 2, 2), axis=1).reshape(given.shape)
