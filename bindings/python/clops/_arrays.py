"""Turns what users pass into NumPy arrays."""

from __future__ import annotations

import importlib
import mmap
import os
import reprlib
import sys
import warnings
from types import SimpleNamespace
from typing import Any, Tuple

import numpy as np
from numpy.typing import NDArray

from . import _native

Array = NDArray[Any]
Settings = Tuple[Any, ...]
Quant = Tuple[float, int]

# Python's own values have no width, and take the type of the tensors beside them.
# Each is listed with the kinds of type that take it with no closer look.
UNTYPED: dict[type, str] = {bool: "b", int: "iuf", float: "f", list: "", tuple: ""}
# The kinds of type whose values each kind can take.
_HELD = {"b": "b", "i": "biu", "u": "biu"}
# The range of each integer type, by its kind and size.
_RANGES = {
    **{("u", size): range(256**size) for size in (1, 2, 4, 8)},
    **{("i", size): range(-(256**size) // 2, 256**size // 2) for size in (1, 2, 4, 8)},
}
# NumPy's kind for each of DLPack's codes. 4 is bf16.
_KINDS = {0: "i", 1: "u", 2: "f", 4: "u", 6: "b"}


def _in_place(producer: Any) -> Array:
    """The producer's own memory."""
    try:
        capsule = producer.__dlpack__(max_version=(1, 0), copy=False)
    except TypeError:
        # The protocol had no copies before it had these arguments.
        capsule = producer.__dlpack__()
    address, is_read_only, (code, size), shape, strides = _native.dlpack_layout(capsule)
    if code not in _KINDS:
        raise TypeError(f"clops has no type for DLPack's code {code}")
    interface = {
        "version": 3,
        "data": (address, is_read_only),
        "typestr": f"={_KINDS[code]}{size}",
        "shape": tuple(shape),
        "strides": tuple(strides) if strides else None,
    }
    # The array keeps this, and so the capsule, which frees the producer's tensor when it goes.
    array: Array = np.asarray(SimpleNamespace(capsule=capsule, __array_interface__=interface))
    return array.view(importlib.import_module("ml_dtypes").bfloat16) if code == 4 else array


def as_array(data: Any) -> Array:
    """It copies nothing that has memory of its own on the CPU."""
    if type(data) is np.ndarray:
        return data
    if isinstance(data, np.ndarray):
        if isinstance(data, np.ma.MaskedArray):
            raise TypeError("clops would ignore a mask; pass the array's filled()")
        return np.asarray(data)
    if hasattr(data, "__dlpack__"):
        try:
            return np.from_dlpack(data)
        except (BufferError, RuntimeError):
            # NumPy has no bf16.
            return _in_place(data)
    return np.frombuffer(data, np.uint8) if isinstance(data, (bytes, mmap.mmap)) else np.asarray(data)


def as_output(data: Any) -> Array:
    if isinstance(data, np.ndarray):
        return as_array(data)
    if not hasattr(data, "__dlpack__"):
        raise TypeError(f"out must be an array, not {type(data).__name__}")
    return _in_place(data)


def as_outputs(out: Any) -> Any:
    return tuple(out) if type(out) in (tuple, list) else (out,)


def typed(value: Any, dtype: np.dtype[Any]) -> Any:
    """Gives `dtype` to Python's own values, unless that would do more than round a float."""
    if (kinds := UNTYPED.get(type(value))) is None:
        return value
    extremes = [value]
    if dtype.kind not in kinds:
        value, given = np.asarray(value), value
        if value.size and value.dtype.kind not in _HELD.get(dtype.kind, "biuf"):
            raise TypeError(f"{reprlib.repr(given)} is not of type {dtype}; cast the tensor first")
        extremes = [int(value.min()), int(value.max())] if value.size and dtype.kind in "iu" else []
    # NumPy 1 would wrap them.
    if dtype.kind in "iu":
        for extreme in extremes:
            if extreme not in _RANGES[dtype.kind, dtype.itemsize]:
                raise OverflowError(f"{extreme} is out of range for {dtype}")
    return np.array(value, dtype if dtype.isnative else dtype.newbyteorder())


def element(value: Any, dtype: np.dtype[Any]) -> bytes:
    plain = value if type(value) in UNTYPED else np.asarray(value).item()
    data: bytes = typed(bool(plain) if dtype.kind == "b" and plain in (0, 1) else plain, dtype).tobytes()
    return data


def warn(message: str) -> None:
    """At the first caller outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, RuntimeWarning, stacklevel=level)


def cut_short(result: Any, axis: int, count: int, is_new: bool) -> Any:
    """The first `count` positions of an axis. Those of a new result do not keep much more memory alive."""
    part = result[(slice(None),) * (axis % result.ndim) + (slice(count),)] if axis else result[:count]
    is_wasteful = result.size > 2 * part.size + (1 << 14)
    return part.copy() if is_new and is_wasteful else part
