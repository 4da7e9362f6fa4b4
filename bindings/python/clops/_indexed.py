"""The functions that read or write by indices."""

from __future__ import annotations

from typing import Any

from ._apply import apply
from ._arrays import typed
from ._device import DeviceLike
from ._movement import Ints, listed
from ._operand import Operand, as_operand, leader_of

__all__ = ["gather", "gather_elements", "gather_nd", "scatter", "scatter_elements"]


def gather(
    data: Any,
    indices: Any,
    axis: int = 0,
    *,
    skip_out_of_range: bool = False,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """As `numpy.take`. In all gathers, negative indices count from the end.

    One that is out of range raises `IndexError`, or with `skip_out_of_range` reads zero.
    """
    return apply("gather", (axis, skip_out_of_range), (data, indices), out, device)


def gather_nd(
    data: Any,
    indices: Any,
    batch_axes: int = 0,
    *,
    skip_out_of_range: bool = False,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """Reads the slice that each tuple on the last axis of `indices` names, as ONNX's GatherND does."""
    return apply("gather_nd", (batch_axes, skip_out_of_range), (data, indices), out, device)


def gather_elements(
    data: Any,
    indices: Any,
    axis: int = 0,
    *,
    skip_out_of_range: bool = False,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """As `numpy.take_along_axis`, with no broadcasting."""
    return apply("gather_elements", (axis, skip_out_of_range), (data, indices), out, device)


def _start(data: Any, shape: Any, indices: Any, updates: Any, out: Any, device: DeviceLike) -> tuple[Any, ...]:
    """The shape and type of any zeros that a scatter starts from, those of an output in place, and its operands."""
    if (data is None) == (shape is None):
        raise TypeError("a scatter starts from data, or from zeros if that is None and it has shape=")
    if data is None:
        return (listed(shape), as_operand(updates).dtype), None, (indices, updates)
    is_out, data = out is data, as_operand(data)
    updates = typed(updates, data.dtype)
    # An array is its own output only if no device works on a copy of it.
    if is_out and (isinstance(data, Operand) or (device is None and leader_of((indices, updates)) is None)):
        return None, (data.shape, data.dtype), (indices, updates)
    return None, None, (data, indices, updates)


def scatter(
    data: Any,
    indices: Any,
    updates: Any,
    reduce: str = "update",
    *,
    shape: Ints | None = None,
    wrap_negative: bool = True,
    skip_out_of_range: bool = False,
    include_self: bool | None = None,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """Applies the updates one by one to a copy of `data`, at the tuples on the last axis of `indices`.

    `reduce` is "update", "add", "sub", "mul", "min", "max" or "mean". If `data` is None, it starts from zeros of `shape`.
    `out=data` works in place. An index out of range raises `IndexError`, unless `skip_out_of_range`; without
    `wrap_negative`, negative ones are out of range. With `include_self=False`, only the updates count where any land,
    which is the default for a mean into zeros.
    """
    zeros, in_place, operands = _start(data, shape, indices, updates, out, device)
    form = zeros, in_place, wrap_negative, skip_out_of_range, include_self
    return apply("scatter", (form, reduce), operands, out, device)


def scatter_elements(
    data: Any,
    indices: Any,
    updates: Any,
    axis: int = 0,
    reduce: str = "update",
    *,
    shape: Ints | None = None,
    wrap_negative: bool = True,
    skip_out_of_range: bool = False,
    include_self: bool | None = None,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """The same for single elements along one axis, as in `numpy.put_along_axis`. It has no mean."""
    zeros, in_place, operands = _start(data, shape, indices, updates, out, device)
    form = zeros, in_place, wrap_negative, skip_out_of_range, include_self
    return apply("scatter_elements", (form, reduce, axis), operands, out, device)
