"""Writes ONNX models for the tests, and runs them in ONNX Runtime."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Array = NDArray[Any]


class Graph:
    """`graph.Add(x, 1.5)` adds a node and returns its output's name.

    An operand is a tensor's name, None for one that is left out, or a constant: int64 or float32 unless it is an array.
    """

    def __init__(self, opset: int = 17) -> None:
        self.opset = opset
        self.nodes: list[onnx.NodeProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self.stored: list[onnx.TensorProto] = []

    def input(self, name: str, dtype: Any = "f4", shape: Sequence[int | str] | None = None) -> str:
        self.inputs.append(helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape))
        return name

    def constant(self, value: Any) -> str:
        array = np.asarray(value)
        if array.dtype == np.float64 and not isinstance(value, np.ndarray):
            array = array.astype("f4")
        self.stored.append(numpy_helper.from_array(array, f"constant{len(self.stored)}"))
        return str(self.stored[-1].name)

    def add(self, operator: str, *operands: Any, out: str | None = None, count: int = 1, **attributes: Any) -> Any:
        name = f"/{operator}_{len(self.nodes)}"
        inputs = ["" if it is None else it if isinstance(it, str) else self.constant(it) for it in operands]
        outputs = [out] if out else [f"{name}_output_{number}" for number in range(count)]
        self.nodes.append(helper.make_node(operator, inputs, outputs, name, **attributes))
        return outputs[0] if count == 1 else outputs

    def __getattr__(self, operator: str) -> Any:
        return lambda *operands, **attributes: self.add(operator, *operands, **attributes)

    def model(self, *outputs: str) -> onnx.ModelProto:
        """Its outputs are declared with no type or shape."""
        declared = [onnx.ValueInfoProto(name=name) for name in outputs]
        graph = helper.make_graph(self.nodes, "test", self.inputs, declared, self.stored)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=10)


def session(model: onnx.ModelProto, optimises: bool = False) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    if not optimises:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])


def by_onnx_runtime(model: onnx.ModelProto, inputs: Mapping[str, Array]) -> list[Array]:
    return list(session(model).run(None, dict(inputs)))
