"""From a camera's frame to a model's input, and points back again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _native
from ._apply import apply
from ._arrays import Array, Settings, as_array, typed
from ._device import DeviceLike
from ._operand import Operand, as_operand
from ._value import Split

Size = tuple[int, int]

_PLANAR = ("nv12", "nv21", "i420")


def _as_opencv_has_it(format: str) -> Split:
    """Splits one picture, or a batch of them, into its planes."""

    def planar(rows: Any) -> Sequence[Any]:
        if rows.ndim not in (2, 3) or rows.shape[-2] % 3 or rows.shape[-1] % 2:
            raise ValueError(
                f"{format} is [height * 3 / 2, width] with even sides, or needs frame=; found {rows.shape}"
            )
        *batch, height, width = rows.shape
        y, rest, half = (
            rows[..., : height // 3 * 2, :, None],
            rows[..., height // 3 * 2 :, :],
            (height // 3, width // 2),
        )
        if format != "i420":
            return y, rest.reshape(*batch, *half, 2)
        both = rest.reshape(*batch, 2, *half, 1)
        return y, both[..., 0, :, :, :], both[..., 1, :, :, :]

    def packed(pixels: Any) -> Sequence[Any]:
        if format in ("yuyv", "uyvy") and pixels.ndim > 2 and pixels.shape[-1] == 2:
            if pixels.shape[-2] % 2:
                raise ValueError(f"{format} of an odd width needs raw bytes and frame=; found {pixels.shape}")
            return (pixels.reshape(*pixels.shape[:-2], -1, 4),)
        return (pixels[..., None] if format == "grey" and pixels.ndim == 2 else pixels,)

    return planar if format in _PLANAR else packed


def _from_bytes(frame: Settings, has_pitch: bool) -> Split:
    planes = _native.frame_planes(frame)
    needed = max(offset + shape[0] * strides[0] for shape, strides, offset in planes)

    def split(data: Any) -> Sequence[Any]:
        if data.ndim != 1:
            raise ValueError(f"frame= is for a row of raw bytes, not for {data.shape}")
        # With no pitch, bytes to spare are more likely a pitch that was forgotten.
        if data.size < needed or (data.size > needed and not has_pitch):
            raise ValueError(f"such a frame has {needed} bytes, but there are {data.size}; check its size and pitch")
        return [
            data[offset : offset + rows * pitch]
            .reshape(rows, pitch)[:, : columns * depth]
            .reshape(rows, columns, depth)
            for (rows, columns, depth), (pitch, _, _), offset in planes
        ]

    return split


def _three(levels: float | Sequence[float]) -> Any:
    return (levels,) * 3 if isinstance(levels, (int, float, np.generic)) else levels


def prepare(
    picture: Any,
    size: Size,
    *,
    format: str = "rgb",
    frame: Size | None = None,
    pitch: int | None = None,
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
    It may also be a tuple of planes, or a
    camera's raw bytes, whose `frame` size and any `pitch` are then given. Sizes are a width and a height.
    `crop` is x, y, width and height. With `boxes` of x1, y1, x2 and y2, it makes a picture of each of the first `count`.
    The other settings are those of docs/prepare.md.
    """
    if (pitch is not None and frame is None) or (count is not None and boxes is None):
        raise ValueError("a pitch needs frame=, and a count needs boxes=")
    stored = (matrix, full_range, rotate, mirror)
    if type(picture) is tuple:
        planes: Sequence[Any] = [it[..., None] if it.ndim == 2 else it for it in map(as_operand, picture)]
    else:
        picture = as_operand(picture)
        split = (
            _as_opencv_has_it(format)
            if frame is None
            else _from_bytes((format, frame, pitch, None, *stored), pitch is not None)
        )
        planes = picture._views(split) if isinstance(picture, Operand) else split(picture)
    if not planes or planes[0].ndim not in (3, 4):
        # A format that does not exist is the likelier mistake.
        _native.frame_planes((format, (1, 1), None, None, *stored))
        raise ValueError(
            f"a picture is [height, width, channels] or a batch of them, not {[it.shape for it in planes]}"
        )
    *batch, height, columns, _ = planes[0].shape
    if frame is None:
        frame = (2 * columns if format in ("yuyv", "uyvy") else columns, height)
    model = (size, fit, short_side, fill, filter, channels, _three(mean), _three(std), dtype, quant, layout)
    settings = (format, frame, None, batch[0] if batch else None, *stored), model, crop
    others = [typed(it, np.dtype(kind)) for it, kind in ((boxes, np.float32), (count, np.int32)) if it is not None]
    return apply("prepare", settings, (*planes, *others), out, device)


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
    model = (size, fit, short_side, 0, "bilinear", "grey", (0, 0, 0), (1, 1, 1), np.uint8, None, "hwc")
    settings = ("grey", frame, None, None, "bt601", False, rotate, mirror), model, crop
    moved = np.array(_native.to_frame(settings, given.reshape(-1, 2).tolist()), np.float32)
    # A turn or a mirror may swap a box's corners.
    return np.sort(moved.reshape(-1, given.shape[-1] // 2, 2), axis=1).reshape(given.shape)
