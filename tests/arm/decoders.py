"""Times decoders and masks on the host, beside the packages edgefirst-decoder, edgefirst-image and onnxruntime.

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
from edgefirst.image import ImageProcessor, MaskResolution
from edgefirst.tensor import Tensor, TensorMemory
from measure import F32, I8, Array, Call, codes, job, reals, wants
from onnx_graph import Graph, session
from segmenting import scattered

BINS, SCORES, PIXELS = (0.1, 0), (1 / 255, -128), (3.0, -128)
SIZE, SETTINGS = (640, 640), (0.25, 0.45, edgefirst.Nms.ClassAware)


def tensors_of(outputs: Sequence[Array], quant: Sequence[tuple[float, int] | None]) -> list[Any]:
    tensors = [Tensor(list(it.shape), it.dtype.name, TensorMemory.MEM) for it in outputs]
    for tensor, output, own in zip(tensors, outputs, quant, strict=True):
        tensor.from_numpy(output)
        if own:
            tensor.set_quantization_per_tensor(*own)
    return tensors


def by_edgefirst(decoder: Any, outputs: Sequence[Array], quant: Sequence[tuple[float, int] | None]) -> Call:
    # By default it looks only at the best 300 candidates.
    decoder.pre_nms_top_k = 0
    tensors = tensors_of(outputs, quant)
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

    stored = [
        (it / scale + zero).round().clip(-128, 127).astype(I8)
        for it, (scale, zero) in ((head[:, :4], PIXELS), (head[:, 4:], SCORES))
    ]
    apart = clops.Decoder("yolov8", *stored, classes=80, logits=False, quant=[PIXELS, SCORES])
    boxes, scores = edgefirst.Output.boxes(shape=[1, 4, 8400]), edgefirst.Output.scores(shape=[1, 80, 8400])
    peer = edgefirst.Decoder.new_from_outputs(
        [boxes.with_quantization(*PIXELS), scores.with_quantization(*SCORES)], *SETTINGS
    )
    job(f"{name}-head-i8", clops=lambda: apart(*stored), edgefirst=by_edgefirst(peer, stored, [PIXELS, SCORES]))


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

    values = [(it + F32(128.5)) / 256 if number % 2 else it * F32(0.1) for number, it in enumerate(planes)]
    logits = [np.log(it / (1 - it)) if number % 2 else it for number, it in enumerate(values)]
    tail = clops.Model(onnx_tails.yolov8().model("output0").SerializeToString()).tail()
    head, from_file = tail.pipeline(*logits)(*logits), tail.decoder(*logits, classes=80)
    decoded(name, head)
    by_name = clops.Decoder("yolov8", *logits, size=SIZE, classes=80, logits=True)
    job(f"{name}-file", clops=lambda: from_file(*logits), family=lambda: by_name(*logits))

    corners = np.concatenate([head[:, :2] - head[:, 2:4] / 2, head[:, :2] + head[:, 2:4] / 2], 1)
    graph(f"{name}-gather", gather_after_suppression(), [corners.transpose(0, 2, 1).copy(), head[:, 4:].copy()])
    graph(f"{name}-tail", onnx_tails.with_suppression(80), logits)


def masks(name: str, objects: int, is_nhwc: bool, quant: tuple[float, int] | None) -> None:
    """Each object has a class of its own, so that none is suppressed. The peer gives a tile for each, and no map."""
    corners, head = scattered(objects, *SIZE), np.zeros((1, 4 + 100 + 32, 8400), F32)
    head[0, :4, :objects] = np.hstack([(corners[:, :2] + corners[:, 2:]) / 2, corners[:, 2:] - corners[:, :2]]).T / 640
    head[0, 4 : 4 + objects, :objects], head[0, 104:] = np.eye(objects) * 0.9, reals(32, 8400) / 4
    names = edgefirst.DimName
    axes = [(names.Batch, 1), (names.Height, 160), (names.Width, 160)]
    axes.insert(3 if is_nhwc else 1, (names.NumProtos, 32))
    shape = [extent for _, extent in axes]
    prototypes = codes(*shape, dtype=I8) if quant else reals(*shape)
    of_head = (1 / 127, 0) if quant else None
    outputs = [edgefirst.Output.detection(shape=list(head.shape)), edgefirst.Output.protos(dshape=axes)]
    if quant and of_head:
        outputs = [it.with_quantization(*own) for it, own in zip(outputs, (of_head, quant), strict=True)]
    given = tensors_of([clops.quantize(head, *of_head, dtype=I8) if of_head else head, prototypes], [of_head, quant])
    found, peer = edgefirst.Decoder.new_from_outputs(outputs, *SETTINGS).decode_proto(given), ImageProcessor()
    boxes, coefficients, layout = found[0] * 640, head[0, 104:, :objects].T.copy(), "nhwc" if is_nhwc else "nchw"
    assert len(boxes) == objects
    job(
        f"masks-{name}",
        clops=lambda: clops.masks(coefficients, prototypes, boxes, SIZE, quant=quant, layout=layout),
        edgefirst=lambda: peer.materialize_masks(*found, resolution=MaskResolution.Scaled(*SIZE)),
    )


if wants("masks"):
    for objects in 3, 8, 100:
        masks(f"{objects}-nchw", objects, False, BINS)
        masks(f"{objects}-nhwc", objects, True, BINS)
        masks(f"{objects}-f32", objects, False, None)
for name, objects in ("empty", 0), ("few", 12), ("crowd", 180):
    if wants(name):
        scene(name, objects)
