"""Turns what users pass into NumPy arrays."""

from __future__ import annotations

import importlib
import mmap
import os
import reprlib
import sys
import warnings
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native

Array = NDArray[Any]
Settings = tuple[Any, ...]

# Python's own values have no width, and take the type of the tensors beside them.
# Each is listed with the kinds of type that take it with no closer look.
UNTYPED: dict[type, str] = {bool: "b", int: "iuf", float: "f", list: "", tuple: ""}
# The kinds of type whose values each kind can take.
_HELD = {"b": "b", "i": "biu", "u": "biu"}


def _from_dlpack(producer: Any) -> Array:
    try:
        return np.from_dlpack(producer)
    except (BufferError, RuntimeError):
        # NumPy has no bf16.
        capsule = producer.__dlpack__()
        if not (layout := _native.bf16_layout(capsule)):
            raise
    address, shape, strides = layout
    interface = {"data": (address, True), "shape": tuple(shape), "strides": strides and tuple(strides) or None}
    # The array keeps this, and so the capsule, which frees the producer's tensor when it goes.
    owner = SimpleNamespace(capsule=capsule, __array_interface__={"version": 3, "typestr": "=u2", **interface})
    halves: Array = np.asarray(owner).view(importlib.import_module("ml_dtypes").bfloat16)
    return halves


def as_array(data: Any) -> Array:
    """It copies nothing that has memory of its own on the CPU."""
    if type(data) is np.ndarray:
        return data
    if isinstance(data, np.ndarray):
        if isinstance(data, np.ma.MaskedArray):
            raise TypeError("clops would ignore a mask; pass the array's filled()")
        return np.asarray(data)
    if hasattr(data, "__dlpack__"):
        return _from_dlpack(data)
    return np.frombuffer(data, np.uint8) if isinstance(data, (bytes, mmap.mmap)) else np.asarray(data)


def as_output(data: Any) -> Array:
    if not isinstance(data, np.ndarray) and not hasattr(data, "__dlpack__"):
        raise TypeError(f"out must be an array, not {type(data).__name__}")
    return as_array(data)


def as_outputs(out: Any) -> Any:
    return tuple(out) if type(out) in (tuple, list) else (out,)


def typed(value: Any, dtype: np.dtype[Any]) -> Any:
    """Gives `dtype` to Python's own values, unless that would do more than round a float."""
    if (kinds := UNTYPED.get(type(value))) is None:
        return value
    if dtype.kind not in kinds:
        found = np.asarray(value)
        if found.size and found.dtype.kind not in _HELD.get(dtype.kind, "biuf"):
            raise TypeError(f"{reprlib.repr(value)} is not of type {dtype}; cast the tensor first")
        # NumPy checks the range only of Python's own integers.
        value = found.tolist() if dtype.kind in "iu" else found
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


def warn_of_skipped(name: str, skipped: int) -> None:
    warn(f"{name} skipped {skipped} indices that are out of range")
