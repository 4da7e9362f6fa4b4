"""The functions that reduce or select."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._apply import apply
from ._arrays import warn
from ._device import DeviceLike
from ._movement import Ints, listed
from ._operand import as_operand
from ._value import Value

Quant = tuple[float, int]


def max(
    x: Any,
    axis: Ints | None = None,
    *,
    keepdims: bool = False,
    first: int | None = None,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """The largest on some axes, or on all. A NaN wins.

    In all reductions, `first` reads only so many positions of the axes, as for an NPU's padded channels.
    """
    return apply("reduce", ("max", listed(axis), keepdims, first), (x,), out, device)


def min(
    x: Any,
    axis: Ints | None = None,
    *,
    keepdims: bool = False,
    first: int | None = None,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """The smallest on some axes, or on all. A NaN wins."""
    return apply("reduce", ("min", listed(axis), keepdims, first), (x,), out, device)


def sum(
    x: Any,
    axis: Ints | None = None,
    *,
    keepdims: bool = False,
    first: int | None = None,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """The sum, in the same type and in the same order on every device. Integers wrap."""
    return apply("reduce", ("sum", listed(axis), keepdims, first), (x,), out, device)


def mean(
    x: Any,
    axis: Ints | None = None,
    *,
    keepdims: bool = False,
    first: int | None = None,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """The mean, in the same type. That of integers is truncated."""
    return apply("reduce", ("mean", listed(axis), keepdims, first), (x,), out, device)


def argmax(
    x: Any,
    axis: Ints | None = None,
    *,
    keepdims: bool = False,
    first: int | None = None,
    last: bool = False,
    dtype: DTypeLike = np.int64,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """The position of the largest, in row-major order of the axes. Ties go to the first, unless `last`."""
    return apply("arg_reduce", (True, listed(axis), keepdims, first, last, dtype), (x,), out, device)


def argmin(
    x: Any,
    axis: Ints | None = None,
    *,
    keepdims: bool = False,
    first: int | None = None,
    last: bool = False,
    dtype: DTypeLike = np.int64,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """The same for the smallest."""
    return apply("arg_reduce", (False, listed(axis), keepdims, first, last, dtype), (x,), out, device)


def softmax(x: Any, axis: int = -1, *, out: Any = None, device: DeviceLike = None) -> Any:
    """Softmax of floats along an axis."""
    return apply("softmax", (axis,), (x,), out, device)


def top_k(
    x: Any,
    k: int,
    axis: int = -1,
    *,
    largest: bool = True,
    dtype: DTypeLike = np.int64,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """The best `k` along an axis, best first, and their positions. Ties go to the lower position."""
    return apply("top_k", (k, axis, largest, dtype), (x,), out, device)


def _trimmed(result: Any, count: Any, left_out: Any, axis: int = 0) -> Any:
    if isinstance(result, Value):
        raise TypeError("in a pipeline, a length cannot depend on the data; pass trim=False")
    if int(left_out):
        warn(f"there was no room for {int(left_out)} more")
    return result[(slice(None),) * (axis % result.ndim) + (slice(int(count)),)] if axis else result[: int(count)]


def compress(
    mask: Any,
    x: Any,
    axis: int = 0,
    *,
    capacity: int | None = None,
    trim: bool = True,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """The slices of one axis that a mask keeps, up to `capacity`.

    Unless `trim`, it returns room for `capacity` slices, their count, and the count left out.
    """
    room = as_operand(mask).size if capacity is None else capacity
    results = apply("compress", (axis, room), (x, mask), out, device)
    return _trimmed(results[0], results[1], results[2], axis) if trim else results


def argwhere(
    x: Any,
    *,
    capacity: int | None = None,
    dtype: DTypeLike = np.int64,
    trim: bool = True,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """The positions of the elements that are not zero, one to a row. `capacity` and `trim` are as in `compress`."""
    results = apply("non_zero", (as_operand(x).size if capacity is None else capacity, dtype), (x,), out, device)
    return _trimmed(*results) if trim else results


def non_max_suppression(
    boxes: Any,
    scores: Any,
    most_per_class: int,
    iou: float,
    score: float | None = None,
    *,
    centred: bool = False,
    boxes_quant: Quant | None = None,
    scores_quant: Quant | None = None,
    dtype: DTypeLike = np.int64,
    trim: bool = True,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """Rows of picture, class and box, from boxes [pictures, n, 4] and scores [pictures, classes, n], as in ONNX.

    8-bit inputs need their scale and zero point. Unless `trim`, it returns room for all rows, and their count.
    """
    settings = (most_per_class, iou, score, centred, dtype), (boxes_quant, scores_quant)
    results = apply("non_max_suppression", settings, (boxes, scores), out, device)
    return _trimmed(results[0], results[1], 0) if trim else results


def detect(
    head: Any,
    score: float = 0.25,
    iou: float = 0.45,
    most: int = 300,
    *,
    quant: Quant | None = None,
    classes: int | None = None,
    candidates: int | None = None,
    blocked: bool = False,
    trim: bool = True,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """Rows of x1, y1, x2, y2, score and class, best first, from a YOLO-style head [4 + classes, anchors].

    An 8-bit head needs `quant`, its scale and zero point. `blocked` reads one in an NPU's blocks. Only the first
    `classes` rows after the box are scores, and only the best `candidates` anchors are looked at.
    Unless `trim`, it returns `most` rows, their anchors, their count, and the count of candidates left out.
    """
    if quant is None and as_operand(head).dtype.itemsize == 1:
        raise TypeError("an 8-bit head needs quant=(scale, zero_point)")
    results = apply("detect", ((score, iou, most, candidates, classes), quant, blocked), (head,), out, device)
    return _trimmed(results[0], results[2], results[3]) if trim else results
