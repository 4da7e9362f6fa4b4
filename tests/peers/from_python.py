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
PIXELS, PIPELINE = np.zeros((2, 2, 3), "u1"), clops.Pipeline(lambda x: clops.floor(x) + 1, X)
SMALL: dict[str, Callable[[], Any]] = {
    "floor(x)": lambda: clops.floor(X),
    "reverse(x, axis=1)": lambda: clops.reverse(X, axis=1),
    "concat([x, x], axis=-1)": lambda: clops.concat([X, X], axis=-1),
    'scatter(x, indices, x, reduce="add")': lambda: clops.scatter(X, INDICES, X, reduce="add"),
    "add(x, x)": lambda: clops.add(X, X),
    "add(x, 1)": lambda: clops.add(X, 1),
    'cast(x, "i4")': lambda: clops.cast(X, "i4"),
    "gather(x, indices)": lambda: clops.gather(X, INDICES),
    "transpose(x)": lambda: clops.transpose(X),
    "pad(x, 1)": lambda: clops.pad(X, 1),
    "broadcast_to(x, (2, 2, 3))": lambda: clops.broadcast_to(X, (2, 2, 3)),
    "quantize(x, 0.5)": lambda: clops.quantize(X, 0.5),
    "argwhere(x)": lambda: clops.argwhere(X),
    "split(x, 2)": lambda: clops.split(X, 2),
    "prepare(pixels, (2, 2))": lambda: clops.prepare(PIXELS, (2, 2)),
    "pipeline(x)": lambda: PIPELINE(X),
    "sum(x, axis=1)": lambda: clops.sum(X, axis=1),
    "argmax(x, axis=1)": lambda: clops.argmax(X, axis=1),
    "softmax(x)": lambda: clops.softmax(X),
    "top_k(x, 2)": lambda: clops.top_k(X, 2),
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
    for name, call in {} if device else SMALL.items():
        print(f"| `{name}` | {min(timeit.repeat(call, number=10_000, repeat=7)) * 100:.1f} |")
    for name, make in frames.WORKLOADS.items():
        if theirs := frames.opencv(work := make()):
            print(
                f"| {name} | {cell(median_microseconds(prepare(work, device)))} | {cell(median_microseconds(theirs))} |"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
