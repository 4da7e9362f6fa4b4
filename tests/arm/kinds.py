"""The kinds of job, each in clops and in what its author would use instead."""

from collections.abc import Callable
from typing import Any

import clops
import cv2
import numpy as np
from measure import F32, U8, Array, Call, codes, job, rng
from others import libyuv, ort

Shape = tuple[int, ...]
Size = tuple[int, int]
# libyuv, and OpenCV on Arm, resize with other bytes than the default filter's. They meet the fast one.
FAST = "bilinear-fast"


def prepared(picture: Array, size: Size, **settings: Any) -> Call:
    out = clops.prepare(picture, size, **settings)
    return lambda: clops.prepare(picture, size, out=out, **settings)


def letterbox(name: str, width: int, height: int, side: int) -> None:
    """The peers are given their buffers, with the margins already filled. libyuv resizes before it converts."""
    nv12, rows = codes(height * 3 // 2, width), round(height * side / width)
    rgb, inner, small = codes(height, width, 3), codes(rows, side, 3), codes(rows + (rows + 1) // 2, side)
    scale = ("NV12Scale", nv12[:height], nv12[height:], width, height, small[:rows], small[rows:], side, rows, 2)
    colour = ("NV12ToRAW", small[:rows], small[rows:], inner, side, rows)

    def chain() -> object:
        return cv2.resize(cv2.cvtColor(nv12, cv2.COLOR_YUV2RGB_NV12, rgb), (side, rows), inner)

    job(name, clops=prepared(nv12, (side, side), format="nv12"), opencv=chain)
    job(f"{name}-fast", clops=prepared(nv12, (side, side), format="nv12", filter=FAST), libyuv=libyuv(scale, colour))


def resize(name: str, shape: Shape, size: Size, filter: str = FAST) -> None:
    x, channels = codes(*shape), "rgb" if len(shape) == 3 else "grey"
    out = cv2.resize(x, size)
    how = cv2.INTER_NEAREST_EXACT if filter == "nearest" else cv2.INTER_LINEAR
    ours = prepared(x, size, format=channels, channels=channels, fit="stretch", filter=filter)
    job(name, clops=ours, opencv=lambda: cv2.resize(x, size, out, interpolation=how))


def convert(name: str, format: str, shape: Shape, size: Size, code: int, channels: str = "rgb") -> None:
    x = codes(*shape)
    out = cv2.cvtColor(x, code)
    job(name, clops=prepared(x, size, format=format, channels=channels), opencv=lambda: cv2.cvtColor(x, code, out))


def plain(name: str, function: Callable[..., Array], *arguments: Any, **peers: Call | None) -> None:
    out = function(*arguments)
    job(name, clops=lambda: function(*arguments, out=out), **peers)


def reduction(name: str, kind: str, x: Array, axis: int | Shape) -> None:
    operator = {"max": "ReduceMax", "min": "ReduceMin", "sum": "ReduceSum", "mean": "ReduceMean"}.get(kind)
    runtime = (
        ort(operator, x, np.atleast_1d(axis).astype(np.int64))
        if operator
        else ort("Arg" + kind[3:].title(), x, axis=axis)
    )
    plain(name, getattr(clops, kind), x, axis, numpy=lambda: getattr(x, kind)(axis), ort=runtime)


def transpose(name: str, x: Array, axes: Shape, **peers: Call | None) -> None:
    out = np.ascontiguousarray(x.transpose(axes))
    plain(
        name,
        clops.transpose,
        x,
        axes,
        numpy=lambda: np.copyto(out, x.transpose(axes)),
        ort=ort("Transpose", x, perm=axes),
        **peers,
    )


def detect(name: str, classes: int, anchors: int, score: float, dtype: Any) -> None:
    """40 objects that 10 anchors each see, over scores as low as a trained model's."""
    head = np.vstack(
        [
            rng.random((2, anchors)) * 640,
            rng.random((2, anchors)) * 100 + 20,
            rng.random((classes, anchors)) ** 8 * 0.002,
        ]
    ).astype(F32)
    for thing, seen in enumerate(rng.permutation(anchors)[:400].reshape(40, 10)):
        head[:4, seen] = head[:4, seen[:1]] + rng.random((4, 10)) * 4
        head[4 + thing % classes, seen] = 0.3 + rng.random(10) * 0.7
    scale, quant = 1, None
    if dtype == U8:
        head[:4] /= 700
        head, scale, quant = (head * 255).round().astype(U8), 255, (1 / 255, 0)

    def by_hand() -> object:
        best = head[4:].max(0)
        keep = np.flatnonzero(best > score * scale)
        box: Any = head[:4, keep].T.astype(F32)
        box[:, :2] -= box[:, 2:] / 2
        return cv2.dnn.NMSBoxesBatched(box, best[keep].astype(F32), head[4:, keep].argmax(0).astype("i4"), 0, 0.45)

    job(name, clops=lambda: clops.detect(head, score, quant=quant), opencv=by_hand)
