"""The functions that reduce or select."""

from __future__ import annotations

import builtins
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._apply import apply
from ._arrays import Quant, cut_short, warn
from ._device import DeviceLike
from ._movement import Ints, listed
from ._operand import as_operand
from ._value import Value

# fmt: off
__all__ = [
    "argmax", "argmin", "argwhere", "compress", "detect", "max", "mean", "min", "non_max_suppression", "softmax", "sum",
    "top_k",
]
# fmt: on

_FEW = 1024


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
    return apply("reduce", ("max", listed(axis), keepdims, first, True), (x,), out, device)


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
    return apply("reduce", ("min", listed(axis), keepdims, first, True), (x,), out, device)


def sum(
    x: Any,
    axis: Ints | None = None,
    *,
    keepdims: bool = False,
    first: int | None = None,
    keep_type: bool = False,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """The sum, in the same order on every device. That of integers has 64 bits, or with `keep_type` wraps."""
    return apply("reduce", ("sum", listed(axis), keepdims, first, keep_type), (x,), out, device)


def mean(
    x: Any,
    axis: Ints | None = None,
    *,
    keepdims: bool = False,
    first: int | None = None,
    keep_type: bool = False,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """The mean. That of integers is a float64, or with `keep_type` is truncated."""
    return apply("reduce", ("mean", listed(axis), keepdims, first, keep_type), (x,), out, device)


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
    return apply("argmax", (True, listed(axis), keepdims, first, last, dtype), (x,), out, device)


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
    return apply("argmax", (False, listed(axis), keepdims, first, last, dtype), (x,), out, device)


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


def _check_trimmable(result: Any) -> None:
    if isinstance(result, Value):
        raise TypeError("in a pipeline, a length cannot depend on the data; pass trim=False")


def _trimmed(result: Any, count: Any, left_out: Any, out: Any, axis: int = 0) -> Any:
    _check_trimmable(result)
    if int(left_out):
        warn(f"there was no room for {int(left_out)} more")
    return cut_short(result, axis, int(count), out is None)


def _with_room(run: Callable[[int], Any], most: int, capacity: int | None, trim: bool, out: Any, axis: int = 0) -> Any:
    """Calls `run` with a capacity. If that is free, a small one is tried first: it tells how many there are."""
    is_free = trim and capacity is None and out is None
    result, count, left_out = results = run(
        builtins.min(most, _FEW) if is_free else most if capacity is None else capacity
    )
    if not trim:
        return results
    _check_trimmable(result)
    if is_free and (needed := int(count) + int(left_out)) > _FEW:
        # A device keeps each capacity configured, so it gets few different ones.
        room = needed if isinstance(result, np.ndarray) else builtins.min(most, 1 << needed.bit_length())
        result, count, left_out = run(room)
    return _trimmed(result, count, left_out, out, axis)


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
    most = as_operand(mask).size
    return _with_room(
        lambda room: apply("compress", (axis, room), (x, mask), out, device), most, capacity, trim, out, axis
    )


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
    most = as_operand(x).size
    return _with_room(lambda room: apply("non_zero", (room, dtype), (x,), out, device), most, capacity, trim, out)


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
    results = apply("suppression", settings, (boxes, scores), out, device)
    return _trimmed(results[0], results[1], 0, out) if trim else results


def detect(
    head: Any,
    score: float = 0.25,
    iou: float = 0.45,
    most: int = 300,
    *,
    quant: Quant | None = None,
    size: tuple[int, int] | None = None,
    classes: int | None = None,
    candidates: int | None = None,
    blocked: bool = False,
    corners: bool = False,
    across_classes: bool = False,
    multi_label: bool = False,
    turned: bool = False,
    weighted: int | None = None,
    joined: bool = False,
    trim: bool = True,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """Rows of x1, y1, x2, y2, score and class, best first, from a YOLO-style head [4 + classes, anchors].

    An 8-bit head needs `quant`, its scale and zero point. With the model's `size`, boxes from 0 to 1 become pixels.
    Only the first `classes` rows after the box are scores; a head in an NPU's blocks needs that, and `blocked`.
    Every anchor above `score` counts, unless only the best `candidates` are asked for.
    Unless `trim`, it returns `most` rows, their anchors, their count, and the count of candidates left out.
    With a leading batch other than 1, it returns a list of rows, or unless `trim` each of those for every picture.

    With `corners`, a box is x1, y1, x2, y2. With `across_classes`, it suppresses those of any class.
    With `multi_label`, every score above `score` counts, by default up to 30,000 of them.
    At most one of these may be given:

    - `turned`: the row after the classes is an angle in radians, and a box falls to any better one by ProbIoU.
      The rows hold the boxes unturned.
    - `weighted`: each box becomes the mean, weighted by score, of itself and all that it suppresses. So many rows after
      the classes, which may be 0, are averaged too and follow the class.
    - `joined`: the overlap is over the smaller area, and each box grows to hold all that it suppresses.
    """
    if quant is None and as_operand(head).dtype.itemsize == 1:
        raise TypeError("an 8-bit head needs quant=(scale, zero_point)")
    if isinstance(weighted, bool):
        raise TypeError("weighted is the number of rows to average after the classes; pass 0 for none")
    options = (
        score,
        iou,
        most,
        candidates,
        classes,
        size,
        corners,
        across_classes,
        multi_label,
        turned,
        weighted,
        joined,
    )
    rows, _, count, left_out = results = apply("detect", (options, quant, blocked), (head,), out, device)
    if not trim:
        return results
    _check_trimmable(rows)
    if len(rows.shape) == 2:
        return _trimmed(rows, count, left_out, out)
    return [_trimmed(*picture, out) for picture in zip(rows, np.asarray(count), np.asarray(left_out))]
