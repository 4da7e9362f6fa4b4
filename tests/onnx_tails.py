"""The ends of models, node for node in the way that PyTorch's exporter writes them.

usage: onnx_tails.py      writes the YOLOv8 tail that `clops bench` times
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx_graph import Graph

BENCHMARK = Path(__file__).parent / "harness/src/workloads/yolov8-tail.onnx"
STRIDES = (8, 16, 32)
BINS = 16


def extent(graph: Graph, tensor: str, axis: int) -> Any:
    return graph.Gather(graph.Shape(tensor), axis, axis=0)


def shape(graph: Graph, *extents: int | str) -> Any:
    return graph.Concat(*(graph.Unsqueeze(it, [0]) if isinstance(it, str) else [it] for it in extents), axis=0)


def anchor_grid(graph: Graph, level: str, stride: int) -> tuple[str, str]:
    """The centre of each cell, and its stride."""
    height, width = extent(graph, level, 2), extent(graph, level, 3)
    ys, xs = (graph.Add(graph.Range(0.0, graph.Cast(it, to=1), 1.0), 0.5) for it in (height, width))
    grid = shape(graph, height, width)
    ys, xs = graph.Expand(graph.Reshape(ys, [-1, 1]), grid), graph.Expand(graph.Reshape(xs, [1, -1]), grid)
    centres = graph.Reshape(graph.Concat(graph.Unsqueeze(xs, [-1]), graph.Unsqueeze(ys, [-1]), axis=-1), [-1, 2])
    zeros = graph.ConstantOfShape(shape(graph, graph.Mul(height, width), 1))
    return centres, graph.Add(zeros, float(stride))


def yolov8(classes: int = 80, as_corners: bool = False) -> Graph:
    """From the last convolutions of each level to `output0`, which is [batch, 4 + classes, anchors]."""
    graph, levels = Graph(), []
    for stride in STRIDES:
        sides: list[int | str] = [f"height/{stride}", f"width/{stride}"]
        boxes = graph.input(f"boxes{stride}", "f4", ["batch", 4 * BINS, *sides])
        levels.append(graph.Concat(boxes, graph.input(f"classes{stride}", "f4", ["batch", classes, *sides]), axis=1))
    rows = shape(graph, extent(graph, levels[0], 0), 4 * BINS + classes, -1)
    joined = graph.Concat(*(graph.Reshape(level, rows) for level in levels), axis=2)
    grids = [anchor_grid(graph, level, stride) for level, stride in zip(levels, STRIDES, strict=True)]
    centres, strides = (graph.Transpose(graph.Concat(*part, axis=0), perm=[1, 0]) for part in zip(*grids, strict=True))
    boxes, logits = graph.Split(joined, [4 * BINS, classes], axis=1, count=2)

    batch, anchors = extent(graph, boxes, 0), extent(graph, boxes, 2)
    bins = graph.Transpose(graph.Reshape(boxes, shape(graph, batch, 4, BINS, anchors)), perm=[0, 2, 1, 3])
    weights = np.arange(BINS, dtype="f4").reshape(1, BINS, 1, 1)
    ones = [1, 1]
    sums = graph.Conv(graph.Softmax(bins, axis=1), weights, dilations=ones, group=1, kernel_shape=ones, strides=ones)
    distances = graph.Reshape(sums, shape(graph, batch, 4, anchors))

    half = graph.Div(graph.Add(graph.Gather(graph.Shape(distances), [1], axis=0), [1]), [2])
    middle, end = graph.Mul(half, [1]), graph.Mul(half, [2])
    centres = graph.Unsqueeze(centres, [0])
    low = graph.Sub(centres, graph.Slice(distances, [0], middle, [1]))
    high = graph.Add(centres, graph.Slice(distances, middle, end, [1]))
    sides_of_boxes = [low, high] if as_corners else [graph.Div(graph.Add(low, high), 2.0), graph.Sub(high, low)]
    pixels = graph.Mul(graph.Concat(*sides_of_boxes, axis=1), strides)
    graph.Concat(pixels, graph.Sigmoid(logits), axis=1, out="output0")
    return graph


def without_suppression(classes: int, most: int) -> Graph:
    """YOLOv10's way to `rows`: the best anchors, and then the best of their classes."""
    graph = yolov8(classes, as_corners=True)
    boxes, scores = graph.Split(graph.Transpose("output0", perm=[0, 2, 1]), [4, classes], axis=-1, count=2)
    _, anchors = graph.TopK(graph.ReduceMax(scores, axes=[-1], keepdims=0), [most], axis=-1, count=2)
    anchors = graph.Unsqueeze(anchors, [-1])
    boxes = graph.GatherElements(boxes, graph.Tile(anchors, [1, 1, 4]), axis=1)
    scores = graph.GatherElements(scores, graph.Tile(anchors, [1, 1, classes]), axis=1)
    scores, places = graph.TopK(graph.Flatten(scores, axis=1), [most], axis=-1, count=2)
    chosen = graph.Tile(graph.Unsqueeze(graph.Div(places, classes), [-1]), [1, 1, 4])
    labels = graph.Cast(graph.Unsqueeze(graph.Mod(places, classes), [-1]), to=1)
    graph.Concat(
        graph.GatherElements(boxes, chosen, axis=1), graph.Unsqueeze(scores, [-1]), labels, axis=-1, out="rows"
    )
    return graph


def with_suppression(classes: int) -> Graph:
    """`rows` has the picture, the box, the class and the score of each detection."""
    graph = yolov8(classes, as_corners=True)
    boxes, scores = graph.Split("output0", [4, classes], axis=1, count=2)
    boxes = graph.Transpose(boxes, perm=[0, 2, 1])
    selected = graph.NonMaxSuppression(boxes, scores, [100], [0.45], [0.9], out="selected")
    picture, label = (graph.Unsqueeze(graph.Gather(selected, column, axis=1), [1]) for column in (0, 1))
    corners = graph.GatherND(boxes, graph.Gather(selected, [0, 2], axis=1))
    score = graph.Reshape(graph.GatherND(scores, selected), [-1, 1])
    graph.Concat(graph.Cast(picture, to=1), corners, graph.Cast(label, to=1), score, axis=1, out="rows")
    return graph


def segmentation() -> Graph:
    """From logits to a class map at eight times their size."""
    graph = Graph(13)
    logits = graph.input("logits", "f4", ["batch", 21, "height", "width"])
    sides = graph.Mul(graph.Slice(graph.Shape(logits), [2], [4], [0]), [8, 8])
    sizes = graph.Concat(graph.Slice(graph.Shape(logits), [0], [2], [0]), sides, axis=0)
    large = graph.Resize(logits, None, None, sizes, coordinate_transformation_mode="asymmetric", nearest_mode="floor")
    graph.Cast(graph.ArgMax(large, axis=1, keepdims=0), to=onnx.TensorProto.UINT8, out="classes")
    return graph


if __name__ == "__main__":
    onnx.save(yolov8().model("output0"), BENCHMARK)
