"""The functions that only move elements."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Sequence, Union

import numpy as np
from numpy.typing import DTypeLike

from ._apply import apply
from ._arrays import element
from ._device import DeviceLike
from ._operand import Operand, alike, as_operand

# fmt: off
__all__ = [
    "broadcast_to", "concat", "copy", "depth_to_space", "full", "pad", "reverse", "space_to_depth", "split", "stack",
    "tile", "transpose",
]
# fmt: on

Ints = Union[int, Sequence[int]]


def listed(numbers: Any) -> Any:
    """A lone number becomes a tuple of one."""
    return (numbers,) if isinstance(numbers, (int, np.integer)) else numbers


def reverse(x: Any, axis: Ints | Operand | None = None, *, out: Any = None, device: DeviceLike = None) -> Any:
    """Reverses some axes, or all. In a pipeline or on a device, the axes may be a tensor of i32 or u32."""
    if isinstance(axis, Operand):
        return apply("reverse_by", (), (x, axis), out, device)
    return apply("reverse", (listed(axis),), (x,), out, device)


def concat(tensors: Iterable[Any], axis: int = 0, *, out: Any = None, device: DeviceLike = None) -> Any:
    """Joins tensors on an axis."""
    return apply("concat", (axis,), alike(tuple(tensors)), out, device)


def stack(tensors: Iterable[Any], axis: int = 0, *, out: Any = None, device: DeviceLike = None) -> Any:
    """Joins tensors on a new axis."""
    return apply("stack", (axis,), alike(tuple(tensors)), out, device)


def copy(x: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """A dense copy. Of `x[...]`, that is a slice."""
    return apply("reverse", ((),), (x,), out, device)


def transpose(x: Any, axes: Sequence[int] | None = None, *, out: Any = None, device: DeviceLike = None) -> Any:
    """A dense copy with the axes in another order, by default backwards."""
    return apply("transpose", (axes,), (x,), out, device)


def tile(x: Any, repeats: Ints, *, out: Any = None, device: DeviceLike = None) -> Any:
    """Repeats it on its last axes."""
    x, repeats = as_operand(x), tuple(listed(repeats))
    x = x[(None,) * (len(repeats) - x.ndim)] if len(repeats) > x.ndim else x
    return apply("tile", ((1,) * (x.ndim - len(repeats)) + repeats,), (x,), out, device)


def broadcast_to(x: Any, shape: Ints, *, out: Any = None, device: DeviceLike = None) -> Any:
    """A dense copy in a larger shape."""
    return apply("broadcast_to", (listed(shape),), (x,), out, device)


def _pairs(widths: Any, rank: int) -> Any:
    """One width stands for a pair, and one pair for those of all axes."""
    if type(widths) is int:
        return [(widths, widths)] * rank
    rows = listed(widths)
    rows = [rows] if len(rows) and isinstance(rows[0], (int, np.integer)) else rows
    pairs = [(row[0], row[0]) if len(row) == 1 else row for row in rows]
    return pairs * rank if len(pairs) == 1 else pairs


def pad(
    x: Any, pad_width: Any, mode: str = "constant", *, value: Any = 0, out: Any = None, device: DeviceLike = None
) -> Any:
    """Pads as `numpy.pad` does, by "constant", "edge", "reflect" or "wrap". Negative widths crop."""
    x = as_operand(x)
    pads = _pairs(pad_width, x.ndim)
    if mode == "constant" and (type(value) is not int or value != 0):
        return apply("pad", (pads, mode, element(value, x.dtype)), (x,), out, device)
    return apply("pad", (pads, mode), (x,), out, device)


def full(shape: Ints, value: Any, dtype: DTypeLike = np.float32, *, out: Any = None, device: DeviceLike = None) -> Any:
    """A tensor of one value."""
    dtype = np.dtype(dtype)
    return apply("fill", (listed(shape), dtype, element(value, dtype)), (), out, device)


def depth_to_space(x: Any, block: int, order: str = "dcr", *, out: Any = None, device: DeviceLike = None) -> Any:
    """Moves the channels of NCHW into blocks of pixels, in ONNX's order "dcr" or "crd"."""
    return apply("depth_to_space", (block, order), (x,), out, device)


def space_to_depth(x: Any, block: int, order: str = "dcr", *, out: Any = None, device: DeviceLike = None) -> Any:
    """The way back."""
    return apply("space_to_depth", (block, order), (x,), out, device)


def split(
    x: Any, sections: Ints, axis: int = 0, *, out: Sequence[Any] | None = None, device: DeviceLike = None
) -> list[Any]:
    """Dense copies of the pieces that `numpy.split` gives: so many equal ones, or those between some positions."""
    pieces = apply("split", (sections, axis), (x,), out, device)
    return list(pieces) if type(pieces) is tuple else [pieces]
