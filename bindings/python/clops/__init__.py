"""Tensor operators for Arm SoCs: everything around the NPU, with the same bytes on the CPU and on a GPU.

Each function takes NumPy arrays, DLPack producers on the CPU, `Tensor`s on a device, or the `Value`s of a
`Pipeline`, and returns the same kind. `out=` names where the result goes, and `device=` where the work runs.
docs/python.md is the guide.
"""

from ._arithmetic import (
    abs,
    add,
    bitwise_and,
    bitwise_or,
    bitwise_xor,
    cast,
    ceil,
    clip,
    dequantize,
    divide,
    equal,
    exp,
    floor,
    fmod,
    greater,
    greater_equal,
    invert,
    less,
    less_equal,
    look_up,
    maximum,
    minimum,
    mod,
    multiply,
    negative,
    quantize,
    requantize,
    round,
    sigmoid,
    sqrt,
    subtract,
    trunc,
    trunc_divide,
    where,
)
from ._device import Device, Tensor, devices
from ._indexed import gather, gather_elements, gather_nd, scatter, scatter_elements
from ._movement import (
    broadcast_to,
    concat,
    copy,
    depth_to_space,
    full,
    pad,
    reverse,
    space_to_depth,
    split,
    stack,
    tile,
    transpose,
)
from ._onnx import Cut, Model
from ._picture import prepare, to_frame
from ._pipeline import Pipeline
from ._selecting import (
    argmax,
    argmin,
    argwhere,
    compress,
    detect,
    max,
    mean,
    min,
    non_max_suppression,
    softmax,
    sum,
    top_k,
)
from ._value import Value

# fmt: off
__all__ = [
    "Cut", "Device", "Model", "Pipeline", "Tensor", "Value", "abs", "add", "argmax", "argmin", "argwhere",
    "bitwise_and", "bitwise_or", "bitwise_xor", "broadcast_to", "cast", "ceil", "clip", "compress", "concat", "copy",
    "depth_to_space", "dequantize", "detect", "devices", "divide", "equal", "exp", "floor", "fmod", "full", "gather",
    "gather_elements", "gather_nd", "greater", "greater_equal", "invert", "less", "less_equal", "look_up", "max",
    "maximum", "mean", "min", "minimum", "mod", "multiply", "negative", "non_max_suppression", "pad", "prepare",
    "quantize", "requantize", "reverse", "round", "scatter", "scatter_elements", "sigmoid", "softmax", "space_to_depth",
    "split", "sqrt", "stack", "subtract", "sum", "tile", "to_frame", "top_k", "transpose", "trunc", "trunc_divide",
    "where",
]
# fmt: on
