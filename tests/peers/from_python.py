"""Times the installed Python package, in microseconds: calls on a few elements, and the frame workloads beside OpenCV.

usage: from_python.py [DEVICE]      with a device, such as gpu, it times the frames there instead
"""

import sys
import timeit
from collections.abc import Callable
from typing import Any

import clops
import frames
import numpy as np
from compare import cell, median_microseconds
from on_gpu import Timed

X, INDICES = np.array([[0.5, 1.5, 2.5], [3.5, 4.5, 5.5]], "f4"), np.array([[1], [0]])
CODES, MASK, SCALES, TABLE = X.astype("i1"), np.array([True, False]), X[:, 0].copy(), np.arange(256, dtype="u1")
PIXELS, NV12, RAW = np.zeros((2, 2, 3), "u1"), np.zeros((3, 2), "u1"), np.zeros(6, "u1")
HEAD, BOXES, SCORES = np.ones((5, 2), "f4"), np.array([[[0, 0, 1, 1]]], "f4"), np.ones((1, 1, 1), "f4")
DEEP, COLUMN, OUT = np.zeros((1, 4, 1, 1), "f4"), X[:, :1], X.copy()
PIPELINE = clops.Pipeline(lambda x: clops.floor(x) + 1, X)
# One call for each way through the package.
SMALL: dict[str, Callable[[], Any]] = {
    "floor": lambda: clops.floor(X),
    "floor with out=": lambda: clops.floor(X, out=OUT),
    "reverse": lambda: clops.reverse(X, axis=1),
    "concat": lambda: clops.concat([X, X], axis=-1),
    "scatter": lambda: clops.scatter(X, INDICES, X, reduce="add"),
    "scatter_elements": lambda: clops.scatter_elements(X, INDICES, COLUMN),
    "add": lambda: clops.add(X, X),
    "add with a number": lambda: clops.add(X, 1),
    "divide with a number": lambda: clops.divide(X, 2.0),
    "clip": lambda: clops.clip(X, 1.0, 2.0),
    "where": lambda: clops.where(MASK, SCALES, SCALES),
    "cast": lambda: clops.cast(X, "i4"),
    "quantize": lambda: clops.quantize(X, 0.5),
    "quantize by axis": lambda: clops.quantize(X, SCALES, axis=0),
    "dequantize": lambda: clops.dequantize(CODES, 0.5),
    "requantize": lambda: clops.requantize(CODES, (0.5, 0), (2.0, 1)),
    "look_up": lambda: clops.look_up(CODES, TABLE),
    "gather": lambda: clops.gather(X, INDICES),
    "gather_nd": lambda: clops.gather_nd(X, INDICES),
    "gather_elements": lambda: clops.gather_elements(X, INDICES),
    "stack": lambda: clops.stack([X, X]),
    "split": lambda: clops.split(X, 2),
    "transpose": lambda: clops.transpose(X),
    "tile": lambda: clops.tile(X, 2),
    "broadcast_to": lambda: clops.broadcast_to(X, (2, 2, 3)),
    "pad": lambda: clops.pad(X, 1),
    "pad with a value": lambda: clops.pad(X, 1, value=1.0),
    "full": lambda: clops.full((2, 3), 1.0),
    "depth_to_space": lambda: clops.depth_to_space(DEEP, 2),
    "sum": lambda: clops.sum(X, axis=1),
    "argmax": lambda: clops.argmax(X, axis=1),
    "softmax": lambda: clops.softmax(X),
    "top_k": lambda: clops.top_k(X, 2),
    "compress": lambda: clops.compress(MASK, X),
    "argwhere": lambda: clops.argwhere(X),
    "non_max_suppression": lambda: clops.non_max_suppression(BOXES, SCORES, 1, 0.5),
    "detect": lambda: clops.detect(HEAD, most=2),
    "prepare of RGB": lambda: clops.prepare(PIXELS, (2, 2)),
    "prepare of NV12": lambda: clops.prepare(NV12, (2, 2), format="nv12"),
    "prepare of raw bytes": lambda: clops.prepare(RAW, (2, 2), format="nv12", frame=(2, 2)),
    "a pipeline of two steps": lambda: PIPELINE(X),
}


def prepare(work: frames.Frames, device: clops.Device | None) -> Timed:
    settings: dict[str, Any] = {"format": work.format, "dtype": work.dtype}
    if work.dtype == "int8":
        settings["quant"] = 1, -128
    else:
        settings |= {"mean": frames.MEAN, "std": frames.STD, "layout": "chw"}
    place: Callable[[Any], Any] = device.upload if device else np.asarray
    if work.boxes:
        settings |= {
            "boxes": place(np.array([(x, y, x + w, y + h) for x, y, w, h in work.boxes], "i4")),
            "fit": "stretch",
        }
    frame, size = place(work.pixels()[0]), (work.side, work.side)
    out = clops.prepare(frame, size, **settings)
    return lambda: clops.prepare(frame, size, out=out, **settings), (lambda _: device.finish()) if device else id


def main(which: str | None = None) -> None:
    device = clops.Device(which) if which else None
    print(device or "CPU")
    # The calls take turns, so that a busy moment does not fall on one of them.
    rounds = [[timeit.timeit(call, number=1000) for call in SMALL.values()] for _ in range(0 if device else 100)]
    for name, seconds in zip(SMALL, zip(*rounds)):
        print(f"| {name} | {min(seconds) * 1000:.1f} |")
    for name, make in frames.WORKLOADS.items():
        if theirs := frames.opencv(work := make()):
            print(
                f"| {name} | {cell(median_microseconds(prepare(work, device)))} | {cell(median_microseconds(theirs))} |"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
