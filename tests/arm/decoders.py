"""Times decoders on the host, beside the packages edgefirst-decoder and onnxruntime.

usage: PYTHONPATH=tests python tests/arm/decoders.py | python tests/arm/table.py
"""

import json
from collections.abc import Sequence
from typing import Any

import clops
import edgefirst.decoder as edgefirst
import numpy as np
import onnx_tails
from decoding import level
from edgefirst.tensor import Tensor, TensorMemory
from measure import F32, I8, Array, Call, job, wants
from onnx_graph import Graph, session

BINS, SCORES, PIXELS = (0.1, 0), (1 / 255, -128), (3.0, -128)
SIZE, SETTINGS = (640, 640), (0.25, 0.45, edgefirst.Nms.ClassAware)


def by_edgefirst(decoder: Any, outputs: Sequence[Array], quant: Sequence[tuple[float, int] | None]) -> Call:
    # By default it looks only at the best 300 candidates.
    decoder.pre_nms_top_k = 0
    tensors = [Tensor(list(it.shape), it.dtype.name, TensorMemory.MEM) for it in outputs]
    for tensor, output, own in zip(tensors, outputs, quant, strict=True):
        tensor.from_numpy(output)
        if own:
            tensor.set_quantization_per_tensor(*own)
    return lambda: decoder.decode(tensors, 300)


def schema(outputs: Sequence[Array], is_nhwc: bool) -> str:
    def of(
        kind: str, axis: str, levels: Sequence[Array], quant: tuple[float, int], **more: str
    ) -> list[dict[str, Any]]:
        names = ["batch", "height", "width", axis] if is_nhwc else ["batch", axis, "height", "width"]
        return [
            {
                "name": f"{kind}{number}",
                "type": kind,
                "stride": 8 << number,
                "scale_index": number,
                "shape": it.shape,
                **more,
            }
            | {"dshape": [{name: extent} for name, extent in zip(names, it.shape, strict=True)], "dtype": "int8"}
            | {"quantization": {"scale": quant[0], "zero_point": quant[1], "dtype": "int8"}}
            for number, it in enumerate(levels)
        ]

    def joined(kind: str, axis: str, rows: int, **more: Any) -> dict[str, Any]:
        axes = [{"batch": 1}, {axis: rows}, {"num_boxes": 8400}]
        return {"name": kind, "type": kind, "decoder": "ultralytics", "shape": [1, rows, 8400], "dshape": axes, **more}

    boxes = of("boxes", "num_features", outputs[::2], BINS)
    scores = of("scores", "num_classes", outputs[1::2], SCORES, activation_applied="sigmoid")
    both = [
        joined("boxes", "box_coords", 4, outputs=boxes, encoding="dfl", normalized=False),
        joined("scores", "num_classes", 80, outputs=scores, score_format="per_class"),
    ]
    return json.dumps({"schema_version": 2, "outputs": both})


def raw(name: str, planes: Sequence[Array], is_nhwc: bool) -> None:
    outputs, quant = [it.transpose(0, 2, 3, 1).copy() if is_nhwc else it for it in planes], [BINS, SCORES] * 3
    layout = "nhwc" if is_nhwc else "nchw"
    own = clops.Decoder("yolov8", *outputs, size=SIZE, classes=80, logits=False, quant=quant, layout=layout)
    peer = edgefirst.Decoder.new_from_json_str(schema(outputs, is_nhwc), *SETTINGS, SIZE)
    job(f"{name}-{layout}", clops=lambda: own(*outputs), edgefirst=by_edgefirst(peer, outputs, quant))


def decoded(name: str, head: Array) -> None:
    own = clops.Decoder("yolov8", head, classes=80, logits=False)
    peer = edgefirst.Decoder.new_from_outputs([edgefirst.Output.detection(shape=list(head.shape))], *SETTINGS)
    job(f"{name}-head", clops=lambda: own(head), edgefirst=by_edgefirst(peer, [head], [None]))

    codes = [
        (it / scale + zero).round().clip(-128, 127).astype(I8)
        for it, (scale, zero) in ((head[:, :4], PIXELS), (head[:, 4:], SCORES))
    ]
    apart = clops.Decoder("yolov8", *codes, classes=80, logits=False, quant=[PIXELS, SCORES])
    boxes, scores = edgefirst.Output.boxes(shape=[1, 4, 8400]), edgefirst.Output.scores(shape=[1, 80, 8400])
    peer = edgefirst.Decoder.new_from_outputs(
        [boxes.with_quantization(*PIXELS), scores.with_quantization(*SCORES)], *SETTINGS
    )
    job(f"{name}-head-i8", clops=lambda: apart(*codes), edgefirst=by_edgefirst(peer, codes, [PIXELS, SCORES]))


def graph(name: str, nodes: Graph, inputs: Sequence[Array]) -> None:
    model = nodes.model("rows")
    tail, runtime = clops.Model(model.SerializeToString()).tail(), session(model, optimises=True)
    own, named = tail.pipeline(*inputs), dict(zip(tail.inputs, inputs, strict=True))
    job(name, clops=lambda: own(*inputs), ort=lambda: runtime.run(None, named))


def gather_after_suppression() -> Graph:
    nodes = Graph()
    boxes, scores = nodes.input("boxes", "f4", [1, 8400, 4]), nodes.input("scores", "f4", [1, 80, 8400])
    selected = nodes.NonMaxSuppression(boxes, scores, [8400], [0.45], [0.25])
    nodes.Gather(boxes, nodes.Gather(selected, 2, axis=1), axis=1, out="rows")
    return nodes


def scene(name: str, objects: int) -> None:
    blocks = [it for side in (80, 40, 20) for it in level(side, objects // 3)[:2]]
    planes = [it.transpose(0, 1, 4, 2, 3).reshape(1, -1, *it.shape[2:4]).copy() for it in blocks]
    raw(name, planes, is_nhwc=False)
    raw(name, planes, is_nhwc=True)

    reals = [(it + F32(128.5)) / 256 if number % 2 else it * F32(0.1) for number, it in enumerate(planes)]
    logits = [np.log(it / (1 - it)) if number % 2 else it for number, it in enumerate(reals)]
    tail = clops.Model(onnx_tails.yolov8().model("output0").SerializeToString()).tail()
    head, from_file = tail.pipeline(*logits)(*logits), tail.decoder(*logits, classes=80)
    decoded(name, head)
    by_name = clops.Decoder("yolov8", *logits, size=SIZE, classes=80, logits=True)
    job(f"{name}-file", clops=lambda: from_file(*logits), family=lambda: by_name(*logits))

    corners = np.concatenate([head[:, :2] - head[:, 2:4] / 2, head[:, :2] + head[:, 2:4] / 2], 1)
    graph(f"{name}-gather", gather_after_suppression(), [corners.transpose(0, 2, 1).copy(), head[:, 4:].copy()])
    graph(f"{name}-tail", onnx_tails.with_suppression(80), logits)


for name, objects in ("empty", 0), ("few", 12), ("crowd", 180):
    if wants(name):
        scene(name, objects)
