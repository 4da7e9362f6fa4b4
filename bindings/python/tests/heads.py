"""Each family's decoding in NumPy, of every anchor, on made-up outputs in NCHW."""

from typing import Any, NamedTuple

import numpy as np

Array = Any
SIZE = 256, 192
STRIDES = 8, 16, 32
ANCHORS = np.float32([[10, 13], [16, 30], [33, 23], [30, 61], [62, 45], [59, 119], [116, 90], [156, 198], [373, 326]])


class Decoded(NamedTuple):
    """A row for each anchor."""

    corners: Array
    scores: Array
    extra: Array = None


def sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-np.float64(x)))


def level(random: Any, stride: int, channels: int, middle: float = 0, spread: float = 1) -> Array:
    """The numbers are sixteenths from -8 to 8, which codes and halves hold exactly."""
    reals = random.normal(middle, spread, (1, channels, SIZE[1] // stride, SIZE[0] // stride))
    return ((reals * 16).round().clip(-128, 127) / 16).astype("f4")


def by_anchor(maps: list[Array]) -> Array:
    return np.concatenate([it[0].reshape(it.shape[1], -1).T for it in maps]).astype("f8")


def cells(repeats: int = 1) -> tuple[Array, Array]:
    grids = [np.mgrid[: SIZE[1] // it, : SIZE[0] // it][::-1].reshape(2, -1).T for it in np.repeat(STRIDES, repeats)]
    return np.concatenate(grids), np.repeat(np.repeat(STRIDES, repeats), [len(it) for it in grids])[:, None]


def around(centres: Array, sizes: Array) -> Array:
    return np.hstack([centres - sizes / 2, centres + sizes / 2])


def distances(bins: Array) -> Array:
    if bins.shape[1] == 4:
        return bins
    shares = np.exp(bins.reshape(len(bins), 4, -1))
    return shares @ np.arange(shares.shape[2]) / shares.sum(2)


def yolov8(bins: Array, logits: Array, extra: Array = None, kind: str = "", is_26: bool = False) -> Decoded:
    (cell, stride), sides = cells(), distances(bins)
    offset, size = (sides[:, 2:] - sides[:, :2]) / 2, sides[:, 2:] + sides[:, :2]
    if kind == "angles":
        extra = extra[:, 0] if is_26 else (sigmoid(extra[:, 0]) - 0.25) * np.pi
        turned = (offset @ [1, 1j]) * np.exp(1j * extra)
        offset = np.column_stack([turned.real, turned.imag])
    elif kind == "keypoints":
        points = extra.reshape(len(extra), -1, 3)
        places = points[..., :2] + 0.5 if is_26 else 2 * points[..., :2]
        extra = np.dstack([(places + cell[:, None]) * stride[:, None], sigmoid(points[..., 2])])
    return Decoded(around((cell + 0.5 + offset) * stride, size * stride), sigmoid(logits), extra)


def yolov5(maps: list[Array], score: float) -> Decoded:
    kinds = [kind for it in maps for kind in np.split(it, 3, 1)]
    (cell, stride), shares = cells(3), sigmoid(by_anchor(kinds))
    anchors = np.repeat(ANCHORS, [it[0, 0].size for it in kinds], 0)
    corners = around((2 * shares[:, :2] - 0.5 + cell) * stride, (2 * shares[:, 2:4]) ** 2 * anchors)
    return Decoded(corners, shares[:, 5:] * shares[:, 4:5] * (shares[:, 4:5] > score))


def yolox(maps: list[Array]) -> Decoded:
    (cell, stride), fields = cells(), by_anchor(maps)
    corners = around((fields[:, :2] + cell) * stride, np.exp(fields[:, 2:4]) * stride)
    return Decoded(corners, sigmoid(fields[:, 5:]) * sigmoid(fields[:, 4:5]))


def ssd(offsets: Array, scores: Array, landmarks: Array, priors: Array) -> Decoded:
    centres, sizes = priors[:, :2] * SIZE, priors[:, 2:] * SIZE
    corners = around(centres + offsets[:, :2] * 0.1 * sizes, sizes * np.exp(offsets[:, 2:] * 0.2))
    return Decoded(corners, scores, centres[:, None] + landmarks.reshape(len(priors), -1, 2) * 0.1 * sizes[:, None])


def iou(a: Array, b: Array) -> Array:
    shared = (np.minimum(a[2:], b[:, 2:]) - np.maximum(a[:2], b[:, :2])).clip(0).prod(1)
    return shared / ((a[2:] - a[:2]).prod() + (b[:, 2:] - b[:, :2]).prod(1) - shared)


def kept(
    decoded: Decoded, score: float, overlap: float = 0.45, multi_label: bool = False, across_classes: bool = False
) -> tuple[Array, Array]:
    """The rows that suppression keeps, and their anchors."""
    corners, scores, _ = decoded
    is_best = np.arange(scores.shape[1]) == scores.argmax(1)[:, None]
    anchors, classes = np.nonzero((scores > score) & (is_best | multi_label))
    chosen: list[int] = []
    for it in np.argsort(-scores[anchors, classes], kind="stable"):
        rivals = [other for other in chosen if across_classes or classes[other] == classes[it]]
        chosen += [it] * (
            len(chosen) < 300 and not np.any(iou(corners[anchors[it]], corners[anchors[rivals]]) > overlap)
        )
    anchors, classes = anchors[chosen], classes[chosen]
    return np.column_stack([corners[anchors], scores[anchors, classes], classes]), anchors
