"""Calls of the peers that need setting up. Each is None where that peer is not wanted, or not there."""

import ctypes
import platform
from collections.abc import Sequence
from typing import Any

import numpy as np
from measure import Array, Call, options


def ort(
    operator: str, x: Array, *constants: Any, outputs: int = 1, fed: Sequence[Array] = (), **attributes: Any
) -> Call | None:
    """One node in ONNX Runtime, on `x`, the other inputs `fed`, and then constants."""
    if options.alone:
        return None
    import onnxruntime
    from onnx import helper, numpy_helper

    feeds = {f"x{i}": value for i, value in enumerate((x, *fed))}
    stored = [numpy_helper.from_array(np.asarray(value), f"c{i}") for i, value in enumerate(constants)]
    results = [f"y{i}" for i in range(outputs)]
    node = helper.make_node(operator, [*feeds, *(it.name for it in stored)], results, **attributes)
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(it.dtype), it.shape)
        for name, it in feeds.items()
    ]
    graph = helper.make_graph([node], "job", inputs, [helper.make_empty_tensor_value_info(y) for y in results], stored)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads, settings.log_severity_level = 1, 3
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 19)], ir_version=9)
    session = onnxruntime.InferenceSession(model.SerializeToString(), settings)
    return lambda: session.run(None, feeds)


def libyuv(*calls: tuple[Any, ...]) -> Call | None:
    """Each call is a name and arguments. An array stands for its address and the bytes of its rows."""
    if options.alone:
        return None

    def flat(argument: Any) -> tuple[Any, ...]:
        is_array = isinstance(argument, np.ndarray)
        return (ctypes.c_void_p(argument.ctypes.data), argument.strides[0]) if is_array else (argument,)

    library = ctypes.CDLL("libyuv.so.0")
    bound = [(getattr(library, name), [part for it in rest for part in flat(it)]) for name, *rest in calls]

    def call(_alive: object = calls) -> None:
        for function, arguments in bound:
            assert function(*arguments) == 0

    return call


class AclArray(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("type", ctypes.c_char_p),
        ("rank", ctypes.c_int64),
        ("shape", ctypes.c_int64 * 6),
    )


def acl(name: str, *arrays: Array, numbers: Sequence[int] = ()) -> Call | None:
    """Arm Compute Library, which writes the last array. It counts an axis in `numbers` from the innermost."""
    if options.alone or platform.machine() != "aarch64":
        return None
    library = ctypes.CDLL("libacl-peer.so")
    library.acl_configure.restype = ctypes.c_void_p
    fields = (AclArray(it.ctypes.data, it.dtype.name.encode(), it.ndim, it.shape) for it in arrays)
    described = (AclArray * len(arrays))(*fields)
    configured = library.acl_configure(name.encode(), described, len(arrays), (ctypes.c_int * 4)(*numbers))
    assert configured, "it refused"

    def call(_alive: object = arrays) -> None:
        library.acl_run(ctypes.c_void_p(configured))

    return call
