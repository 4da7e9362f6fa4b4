"""NumPy and ONNX Runtime on one thread, writing into an output that exists wherever they can."""

from collections.abc import Callable
from typing import Any

import numpy as np
from on_gpu import Timed
from onnx import helper, numpy_helper
from workloads import SCALE, ZERO_POINT, Array, Work


def numpy_scatter(work: Work, flattened: bool) -> Timed:
    """One index into merged axes is NumPy's fast form. Working it out is not timed."""
    (x, indices, updates), how = work.arrays, work.attribute
    columns = tuple(column.astype(np.intp) for column in indices.T)
    rows = x.reshape(-1, *updates.shape[1:]) if flattened else x
    where: Any = np.ravel_multi_index(columns, x.shape[: len(columns)]) if flattened else columns

    def call() -> None:
        if how == "zeros":
            x.fill(0)
        if how == "add":
            np.add.at(rows, where, updates)
        else:
            rows[where] = updates

    return call, id


def numpy_by_tuples(work: Work) -> Timed | None:
    has_tuples = work.kind == "scatter" and work.arrays[1].shape[1] > 1
    return numpy_scatter(work, flattened=False) if has_tuples else None


def numpy(work: Work) -> Timed | None:
    if work.kind == "chain":
        return None
    (x, *rest), given = work.arrays, work.attribute
    if work.kind == "scatter":
        return numpy_scatter(work, flattened=True)
    views: dict[str, Callable[[], Array]] = {
        "reverse": lambda: np.flip(x, given),
        "crop": lambda: x[given],
        "transpose": lambda: x.transpose(given),
        "cast": lambda: x,
    }
    if work.kind in views:
        view = views[work.kind]()
        copy = np.empty(view.shape, given if work.kind == "cast" else x.dtype)
        return lambda: np.copyto(copy, view, "unsafe"), id
    calls: dict[str, Callable[[Any], Any]] = {
        "floor": lambda out: np.floor(x, out=out),
        "concat": lambda out: np.concatenate(work.arrays, -1, out=out),
        "pad": lambda _: np.pad(x, given[0], constant_values=given[1]),
        "gather": lambda out: np.take(x, rest[0], 0, out=out, mode="wrap"),
        "quantize": lambda _: (np.rint(x / np.float32(SCALE)) + ZERO_POINT).clip(0, 255).astype(np.uint8),
        "dequantize": lambda out: np.multiply(np.subtract(x, np.float32(ZERO_POINT), out=out), SCALE, out=out),
    }
    output = calls[work.kind](None)
    return lambda: calls[work.kind](output), id


def onnx_node(work: Work) -> tuple[str, list[Any], dict[str, Any]]:
    """The operator, its constant inputs and its attributes."""
    given, quant = work.attribute, [np.float32(SCALE), np.uint8(ZERO_POINT)]
    match work.kind:
        case "reverse":
            return "Slice", [[-1], [-(2**62)], [given], [-1]], {}
        case "crop":
            return "Slice", [[cut.start or 0 for cut in given], [cut.stop or 2**62 for cut in given]], {}
        case "scatter":
            return "ScatterND", [], {"reduction": "add" if given == "add" else "none"}
        case "pad":
            return "Pad", [np.transpose(given[0]).ravel(), work.arrays[0].dtype.type(given[1])], {}
        case "cast":
            return "Cast", [], {"to": helper.np_dtype_to_tensor_dtype(np.dtype(given))}
        case "quantize" | "dequantize":
            return f"{work.kind.title()}Linear", quant, {}
        case _:
            return work.kind.title(), [], {"concat": {"axis": -1}, "transpose": {"perm": given}}.get(work.kind, {})


def onnx_runtime(work: Work) -> Timed | None:
    """Its scatter includes one copy of the data."""
    return None if work.kind == "chain" else bound_node(work.arrays, *onnx_node(work))


def bound_node(arrays: list[Array], op: str, values: list[Any], attributes: dict[str, Any]) -> Timed:
    """A model of one node, whose inputs are `arrays` and then the constant `values`."""
    import onnxruntime

    feed = {f"in{number}": array for number, array in enumerate(arrays)}
    constants = [numpy_helper.from_array(np.asarray(value), f"given{number}") for number, value in enumerate(values)]
    inputs = [
        helper.make_tensor_value_info(n, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape) for n, a in feed.items()
    ]
    outputs = ["values", "out"] if op == "TopK" else ["out"]
    node = helper.make_node(op, [*feed, *(constant.name for constant in constants)], outputs, **attributes)
    graph = helper.make_graph([node], op, inputs, [helper.make_empty_tensor_value_info("out")], constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
    binding, output = session.io_binding(), onnxruntime.OrtValue.ortvalue_from_numpy(session.run(None, feed)[0].copy())
    for name, array in feed.items():
        binding.bind_cpu_input(name, array)
    binding.bind_ortvalue_output("out", output)
    return lambda: (session.run_with_iobinding(binding), feed, output), id


PEERS: dict[str, Callable[[Work], Timed | None]] = {
    "NumPy": numpy,
    "NumPy, by tuples": numpy_by_tuples,
    "ONNX Runtime": onnx_runtime,
}
