"""The functions that read or write by indices."""

from __future__ import annotations

from typing import Any

from ._apply import apply
from ._arrays import Settings, typed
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


def _scatter(
    name: str,
    form: Settings,
    settings: Settings,
    data: Any,
    shape: Any,
    indices: Any,
    updates: Any,
    out: Any,
    device: DeviceLike,
) -> Any:
    if (data is None) == (shape is None):
        raise TypeError("a scatter starts from data, or from zeros if that is None and it has shape=")
    if data is None:
        like = listed(shape), as_operand(updates).dtype
        return apply(name, ((like, None, *form), *settings), (indices, updates), out, device)
    is_out, data = out is data, as_operand(data)
    updates = typed(updates, data.dtype)
    # An array is its own output only if no device works on a copy of it.
    if is_out and (isinstance(data, Operand) or (device is None and leader_of((indices, updates)) is None)):
        return apply(name, ((None, (data.shape, data.dtype), *form), *settings), (indices, updates), out, device)
    return apply(name, ((None, None, *form), *settings), (data, indices, updates), out, device)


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
    form = wrap_negative, skip_out_of_range, include_self
    return _scatter("scatter", form, (reduce,), data, shape, indices, updates, out, device)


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
    form = wrap_negative, skip_out_of_range, include_self
    return _scatter("scatter_elements", form, (reduce, axis), data, shape, indices, updates, out, device)
