"""The YOLOv8 tail of tests/harness/src/workloads/tails.rs, in ONNX Runtime with all its optimisations."""

from collections.abc import Callable
from pathlib import Path

import onnxruntime
from on_gpu import Timed
from workloads import RANDOM, Array

MODEL = Path(__file__).parents[1] / "harness/src/workloads/yolov8-tail.onnx"


def levels() -> dict[str, Array]:
    return {
        f"{name}{stride}": RANDOM.uniform(-8, 8, (1, channels, 640 // stride, 640 // stride)).astype("f4")
        for stride in (8, 16, 32)
        for name, channels in (("boxes", 64), ("classes", 80))
    }


def onnx_runtime(inputs: dict[str, Array], knows_shapes: bool) -> Timed:
    """Told the shapes, it folds the anchor grid as clops does."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    extents = {f"{side}/{stride}": 640 // stride for side in ("height", "width") for stride in (8, 16, 32)}
    for name, extent in ({"batch": 1} | extents if knows_shapes else {}).items():
        options.add_free_dimension_override_by_name(name, extent)
    session = onnxruntime.InferenceSession(str(MODEL), options, providers=["CPUExecutionProvider"])
    return lambda: session.run(None, inputs), id


WORKLOADS = {"tail-yolov8": levels}
ON_CPU: dict[str, Callable[[dict[str, Array]], Timed | None]] = {
    "ONNX Runtime": lambda inputs: onnx_runtime(inputs, False),
    "ONNX Runtime, shapes fixed": lambda inputs: onnx_runtime(inputs, True),
}
