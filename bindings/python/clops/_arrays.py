"""Turns what users pass into NumPy arrays."""

from __future__ import annotations

import mmap
import os
import sys
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Settings = tuple[Any, ...]

# Python's own values have no width, and take the type of the tensors beside them.
UNTYPED = frozenset([bool, int, float, list, tuple])


def as_array(data: Any) -> Array:
    """It copies nothing that has memory of its own on the CPU."""
    if isinstance(data, np.ndarray):
        return data
    if hasattr(data, "__dlpack__"):
        return np.from_dlpack(data)
    return np.frombuffer(data, np.uint8) if isinstance(data, (bytes, mmap.mmap)) else np.asarray(data)


def as_output(data: Any) -> Array:
    if not isinstance(data, np.ndarray) and not hasattr(data, "__dlpack__"):
        raise TypeError(f"out must be an array, not {type(data).__name__}")
    return as_array(data)


def typed(value: Any, dtype: np.dtype[Any]) -> Any:
    """Gives `dtype` to Python's own values, unless that would drop a fraction."""
    if type(value) not in UNTYPED:
        return value
    if dtype.kind in "biu" and type(value) is not int and np.size(value) and np.asarray(value).dtype.kind == "f":
        raise TypeError(f"{value!r} is not of type {dtype}; cast the tensor first")
    return np.array(value, dtype)


def element(value: Any, dtype: np.dtype[Any]) -> bytes:
    data: bytes = typed(value if type(value) in UNTYPED else np.asarray(value).item(), dtype).tobytes()
    return data


def warn(message: str) -> None:
    """At the first caller outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, RuntimeWarning, stacklevel=level)


def warn_of_skipped(name: str, skipped: int) -> None:
    warn(f"{name} skipped {skipped} indices that are out of range")
