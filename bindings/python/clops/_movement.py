"""The functions that only move elements."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from typing import Any, Union

import numpy as np
from numpy.typing import DTypeLike

from ._apply import apply
from ._arrays import as_outputs, element
from ._device import DeviceLike, Tensor
from ._operand import Operand, alike, as_operand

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
    order = tuple(reversed(range(as_operand(x).ndim))) if axes is None else axes
    return apply("transpose", (order,), (x,), out, device)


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
        return apply("pad_constant", (pads, element(value, x.dtype)), (x,), out, device)
    return apply("pad", (pads, mode), (x,), out, device)


def full(shape: Ints, value: Any, dtype: DTypeLike = np.float32, *, out: Any = None, device: DeviceLike = None) -> Any:
    """A tensor of one value."""
    dtype = np.dtype(dtype)
    return apply("fill", ((listed(shape), dtype), element(value, dtype)), (), out, device)


def depth_to_space(x: Any, block: int, order: str = "dcr", *, out: Any = None, device: DeviceLike = None) -> Any:
    """Moves the channels of NCHW into blocks of pixels, in ONNX's order "dcr" or "crd"."""
    return apply("depth_to_space", (block, order), (x,), out, device)


def space_to_depth(x: Any, block: int, order: str = "dcr", *, out: Any = None, device: DeviceLike = None) -> Any:
    """The way back."""
    return apply("space_to_depth", (block, order), (x,), out, device)


def _may_overlap(a: Any, b: Any) -> bool:
    if isinstance(a, Tensor) and isinstance(b, Tensor):
        return a._native.overlaps(b._native)
    return isinstance(a, np.ndarray) and isinstance(b, np.ndarray) and np.may_share_memory(a, b)


def split(
    x: Any, sections: Ints, axis: int = 0, *, out: Sequence[Any] | None = None, device: DeviceLike = None
) -> list[Any]:
    """Dense copies of the pieces that `numpy.split` gives: so many equal ones, or those between some positions."""
    x = as_operand(x)
    if not -x.ndim <= axis < x.ndim:
        raise ValueError(f"axis {axis} is out of range for rank {x.ndim}")
    extent, out = x.shape[axis], as_outputs(out)
    if isinstance(sections, (int, np.integer)):
        if sections < 1 or extent % sections:
            raise ValueError(f"extent {extent} on axis {axis} has no {sections} equal pieces")
        sections = [extent // sections * piece for piece in range(1, sections)]
    ranges = [(axis, start, end, 1) for start, end in zip([0, *sections], [*sections, extent])]
    if out is not None and len(out) != len(ranges):
        raise ValueError(f"expected {len(ranges)} outputs, found {len(out)}")
    # The pieces run in turn, so an early one must not change what a later one reads.
    if any(_may_overlap(x, as_operand(to)) for to in out or ()):
        x = copy(x)
    return [apply("slice", ([it],), (x,), to, device) for it, to in zip(ranges, out or itertools.repeat(None))]
