"""The selecting workloads of tests/harness/src/workloads/selecting.rs, by the calls that users write today."""

from collections.abc import Callable
from typing import Any

import numpy as np
from on_cpu import bound_node
from on_gpu import Timed
from workloads import RANDOM, Array, Work, data

ROWS = (65_536, 1000)


def head() -> Array:
    """40 objects, each seen by 10 anchors."""
    anchor = np.arange(8400)
    found, view = anchor // 21 % 40, anchor // 840 % 10
    rows = (np.arange(84 * 8400) % 97 / 1000).reshape(84, 8400)
    rows[:4] = np.stack([40 + found % 8 * 78 + view, 60 + found // 8 * 125 + view, 50 + view, 90 - view]) / 640
    rows[4 + found * 7 % 80, anchor] = np.where(anchor % 21 == 0, 0.3 + anchor * 37 % 650 / 1000, 0.1)
    return rows.astype("f4")


WORKLOADS: dict[str, Callable[[], Work]] = {
    "argmax-classes": lambda: Work("argmax", [data("i1", 32, 21, 512, 512)]),
    "argmax-rows": lambda: Work("argmax", [data("f4", *ROWS)]),
    "softmax-rows": lambda: Work("softmax", [data("f4", *ROWS)]),
    "topk-rows": lambda: Work("topk", [data("f4", *ROWS)], 5),
    "topk-long": lambda: Work("topk", [data("f4", 672_000)], 300),
    "compress-points": lambda: Work("compress", [data("f4", 1 << 23, 4), RANDOM.random(1 << 23) < 0.5]),
    "detect-yolo": lambda: Work("detect", [head()]),
}


def pytorch(work: Work, device: str) -> Timed:
    import torch
    from torchvision.ops import batched_nms

    torch.set_num_threads(1)
    torch.use_deterministic_algorithms(False)
    x, *rest = (torch.from_numpy(array).to(device) for array in work.arrays)

    def detect() -> Any:
        scores, classes = x[4:].max(0)
        passing = (scores > 0.25).nonzero()[:, 0]
        boxes, scores, classes = x[:4, passing].T, scores[passing], classes[passing]
        corners = torch.cat([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2], 1)
        kept = batched_nms(corners, scores, classes, 0.45)[:300]
        return torch.cat([corners[kept], scores[kept, None], classes[kept, None]], 1)

    calls: dict[str, Callable[[], Any]] = {
        "argmax": lambda: x.argmax(1),
        "softmax": lambda: x.softmax(1),
        "topk": lambda: x.topk(work.attribute),
        "compress": lambda: x[rest[0]],
        "detect": detect,
    }
    return calls[work.kind], (lambda _: torch.cuda.synchronize()) if device == "cuda" else id


def numpy(work: Work) -> Timed:
    """Its detector suppresses with OpenCV."""
    import cv2

    cv2.setNumThreads(1)
    x, *rest = work.arrays

    def softmax() -> Array:
        powers: Array = x - x.max(1, keepdims=True)
        np.exp(powers, out=powers)
        powers /= powers.sum(1, keepdims=True)
        return powers

    def top_k() -> Array:
        best = np.argpartition(x, -work.attribute)[..., -work.attribute :]
        return np.take_along_axis(best, np.argsort(-np.take_along_axis(x, best, -1)), -1)

    def detect() -> Any:
        scores = x[4:].max(0)
        passing = np.flatnonzero(scores > 0.25)
        boxes: Any = x[:4, passing].T
        boxes[:, :2] -= boxes[:, 2:] / 2
        return boxes[cv2.dnn.NMSBoxesBatched(boxes, scores[passing], x[4:, passing].argmax(0), 0.25, 0.45)]

    calls: dict[str, Callable[[], Any]] = {
        "argmax": lambda: x.argmax(1),
        "softmax": softmax,
        "topk": top_k,
        "compress": lambda: np.compress(rest[0], x, 0),
        "detect": detect,
    }
    return calls[work.kind], id


def onnx_runtime(work: Work) -> Timed | None:
    nodes: dict[str, tuple[str, list[Any], dict[str, Any]]] = {
        "argmax": ("ArgMax", [], {"axis": 1}),
        "softmax": ("Softmax", [], {"axis": 1}),
        "topk": ("TopK", [[work.attribute]], {}),
        "compress": ("Compress", [], {"axis": 0}),
    }
    return bound_node(work.arrays, *nodes[work.kind]) if work.kind in nodes else None


Peers = dict[str, Callable[[Work], Timed | None]]
ON_GPU: Peers = {"PyTorch": lambda work: pytorch(work, "cuda")}
ON_CPU: Peers = {"NumPy": numpy, "ONNX Runtime": onnx_runtime, "PyTorch": lambda work: pytorch(work, "cpu")}
