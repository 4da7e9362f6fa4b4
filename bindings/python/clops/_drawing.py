"""Draws what a model found on its frame."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._apply import apply
from ._arrays import Array, as_output, typed
from ._device import DeviceLike, resolve
from ._movement import Ints, listed
from ._operand import Operand, as_operand, leader_of
from ._picture import I32, Size, reals
from ._value import Value

__all__ = ["draw"]


@functools.lru_cache(16)
def _lines(names: tuple[str, ...]) -> Array:
    return np.frombuffer("\n".join(str(it).replace("\n", " ") for it in names).encode(errors="replace"), np.uint8)


def _by_class(names: Sequence[str] | dict[int, str]) -> tuple[str, ...]:
    if isinstance(names, str):
        raise TypeError("names is a list, with one for each class")
    if not isinstance(names, dict):
        return tuple(names)
    # JSON's keys are text.
    numbered = {int(number): name for number, name in names.items()}
    if (last := max(numbered, default=0)) >= 1 << 20:
        raise ValueError(f"names has the class {last}, but there are at most 2^20")
    return tuple(numbered.get(it, "") for it in range(last + 1))


def draw(
    picture: Any,
    /,
    *,
    format: str = "rgb",
    rows: Any = None,
    names: Sequence[str] | dict[int, str] | None = None,
    keypoints: Any = None,
    mask: Any = None,
    classes: Any = None,
    angles: Any = None,
    count: Any = None,
    skeleton: Sequence[tuple[int, int]] | None = None,
    visibility: float = 0.5,
    scale: int | None = None,
    frame: Size | None = None,
    pitch: Ints | None = None,
    stored_rows: int | None = None,
    offsets: Sequence[int] = (),
    matrix: str = "bt601",
    full_range: bool = False,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """Draws on a `picture` of nv12, nv21, rgb, bgr, rgba or bgra in place, or on a copy in `out`, and returns that.

    `rows`, `angles`, `keypoints` and `count` are a decoder's, in the picture's pixels. With the classes' `names`, each row has a label.
    A `mask` of those objects, from `masks`, and a map of `classes` have the picture's size, and are blended in where they are not 0.
    Points with at least this `visibility` are joined by the pairs of a `skeleton`: for 17 points, by default COCO's.
    Lines are 2 * `scale` pixels thick. The picture is shaped as in OpenCV, or is raw bytes as for `prepare`, whose `rows` is `stored_rows` here.
    """
    pitches = () if pitch is None else listed(pitch)
    if type(picture) is tuple:
        raise TypeError("draw takes all planes in one array; give their pitch and offsets with frame=")
    if frame is None and (len(pitches) or stored_rows is not None or len(offsets)):
        raise ValueError("pitch, stored_rows and offsets describe one buffer of raw bytes, and need frame=")
    given: dict[str, Any] = {}
    for name, it in ("rows", rows), ("angles", angles), ("keypoints", keypoints):
        if it is not None:
            given[name] = reals(it)
    if rows is not None and given["rows"].shape == (0,):
        given["rows"] = given["rows"].reshape(0, 6)
    if names is not None and rows is not None:
        given["names"] = _lines(_by_class(names))
    if count is not None:
        given["count"] = typed(count, I32)
    given.update((name, it) for name, it in (("mask", mask), ("classes", classes)) if it is not None)
    like, leader = as_operand(picture), leader_of((picture, *given.values()))
    # A pipeline has the memory of its arguments alone to draw on. An array is copied to a device, and back.
    is_computed = isinstance(leader, Value) and leader._trace.place_of(picture) is None
    travels = not isinstance(picture, Operand) and (leader is not None or resolve(device))
    if out is not None or is_computed or travels:
        given["frame"] = like
    if out is None:
        if isinstance(picture, Operand):
            out = picture
        else:
            out = as_output(picture) if hasattr(picture, "__dlpack__") else np.asarray(memoryview(picture))
    stored = (format, None, frame, pitches, stored_rows, offsets, matrix, full_range, 0, False)
    settings = (*stored, (like.shape, like.dtype), tuple(given), scale, skeleton, visibility)
    return apply("draw", settings, tuple(given.values()), out, device)
