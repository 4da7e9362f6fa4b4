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


def _is_drawn_in_place(picture: Any, others: Sequence[Any], device: DeviceLike) -> bool:
    """Otherwise it is an input, which is copied to where the work runs."""
    if isinstance(picture, Value):
        trace = picture._trace
        return any(it is picture and place not in trace.written for place, it in enumerate(trace.arguments))
    leader = leader_of(others)
    return not isinstance(leader, Value) and (
        isinstance(picture, Operand) or not (leader is not None or resolve(device))
    )


def draw(
    picture: Any,
    /,
    *,
    format: str = "rgb",
    rows: Any = None,
    names: Sequence[str] | dict[int, str] | None = None,
    keypoints: Any = None,
    mask: Any = None,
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
    A `mask` of the picture's size, from `masks` or of classes, is blended in where it is not 0.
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
        if isinstance(names, str):
            raise TypeError("names is a list, with one for each class")
        by_class = (names.get(it, "") for it in range(max(names, default=0) + 1)) if isinstance(names, dict) else names
        given["names"] = _lines(tuple(by_class))
    if count is not None:
        given["count"] = typed(count, I32)
    if mask is not None:
        given["mask"] = mask
    like = as_operand(picture)
    if out is not None or not _is_drawn_in_place(picture, tuple(given.values()), device):
        given["frame"] = like
    if out is None and not isinstance(leader_of((picture, *given.values())), Value):
        is_bytes = not isinstance(picture, Operand) and not hasattr(picture, "__dlpack__")
        out = (
            picture
            if isinstance(picture, Operand)
            else np.asarray(memoryview(picture))
            if is_bytes
            else as_output(picture)
        )
    elif "frame" not in given:
        out = picture
    stored = (format, None, frame, pitches, stored_rows, offsets, matrix, full_range, 0, False)
    settings = (*stored, (like.shape, like.dtype), tuple(given), scale, skeleton, visibility)
    return apply("draw", settings, tuple(given.values()), out, device)
