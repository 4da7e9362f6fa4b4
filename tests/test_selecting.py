"""Seeded cases of the reducing and selecting operators, against NumPy and ONNX Runtime.

Each kind yields nodes, each with the outputs that it must give, and perhaps a bound on their error.
"""

import numpy as np
import pytest
from command import assert_same
from onnx_command import run
from onnx_graph import Graph, by_onnx_runtime


def node(operator, *arrays, **attributes):
    """What adds the node to a graph and its arrays to the inputs, and returns the names of its outputs."""

    def add(graph, inputs):
        own = {graph.input(f"in{len(graph.inputs)}", array.dtype): array for array in arrays}
        inputs.update(own)
        return list(np.ravel(graph.add(operator, *own, **attributes)))

    return add


def with_onnx_runtime(add):
    graph, inputs = Graph(21), {}
    return add, by_onnx_runtime(graph.model(*add(graph, inputs)), inputs)


def drawn(random, dtype):
    """An array with many ties, and one of its axes."""
    shape, is_float = random.integers(1, 6, random.integers(1, 4)), dtype[0] == "f"
    shape[random.integers(len(shape))] = random.choice([3, 40, 700, 3000])
    values = random.integers(-random.choice([3, 999]), 99, shape)
    return (values / 8 if is_float else values).astype(dtype), int(random.integers(len(shape)))


def extremes(random, seed):
    array, axis = drawn(random, ["f4", "i4", "u1", "i1", "i8", "u8", "f2"][seed % 7])
    if array.dtype in ("f4", "i4"):
        yield with_onnx_runtime(node("ArgMax", array.copy(), axis=axis, keepdims=0, select_last_index=1))
    if array.dtype.kind == "f":
        array[random.random(array.shape) < 0.002] = np.nan
    for name in ["max", "min"]:
        yield node(f"Reduce{name.title()}", array, np.int64([axis]), keepdims=0), [getattr(array, name)(axis)]
        yield node(f"Arg{name.title()}", array, axis=axis, keepdims=0), [getattr(array, f"arg{name}")(axis)]


def sums(random, seed):
    array, axis = drawn(random, "f4")
    array = random.normal(1, 3, array.shape).astype("f4")
    axes = (axis,) if seed % 2 else tuple(range(axis, array.ndim))
    roundings = np.ceil(np.log2(np.prod([array.shape[it] for it in axes])))
    for name, more in [("sum", 0), ("mean", 1)]:
        exact, magnitude = (getattr(it.astype("f8"), name)(axes) for it in (array, abs(array)))
        operator, bound = f"Reduce{name.title()}", (roundings + more) * 2.0**-24 * magnitude
        yield node(operator, array, np.int64(axes), keepdims=0), [exact], bound
        yield with_onnx_runtime(node(operator, (array * 1000).astype("i4"), np.int64(axes), keepdims=0))


def softmax(random, _):
    array, axis = drawn(random, "f4")
    array = random.normal(0, random.choice([1, 5]), array.shape).astype("f4")
    below = array.astype("f8") - array.max(axis, keepdims=True)
    exact = np.exp(below) / np.exp(below).sum(axis, keepdims=True)
    add, [theirs] = with_onnx_runtime(node("Softmax", array, axis=axis))
    yield add, [exact], (8 + 2 * np.log2(array.shape[axis]) - below) * 2.0**-24 * exact
    yield add, [theirs], 1e-5 * theirs


def top_k(random, seed):
    array, axis = drawn(random, ["f4", "i4", "i8"][seed % 3])
    k = int(min(random.choice([1, 5, 300, 3000]), array.shape[axis]))
    for largest in [0, 1]:
        add, expected = with_onnx_runtime(node("TopK", array, np.int64([k]), count=2, axis=axis, largest=largest))
        assert_same(expected[1], np.argsort(-array if largest else array, axis, "stable").take(range(k), axis))
        yield add, expected


def compress_and_non_zero(random, seed):
    array, axis = drawn(random, ["f4", "u1", "i8", "i4"][seed % 4])
    mask = random.random(array.shape[axis]) < random.random()
    for add, expected in [
        (node("Compress", array, mask, axis=axis), np.compress(mask, array, axis)),
        (node("NonZero", array), np.argwhere(array).T),
    ]:
        yield add, [expected]
        yield with_onnx_runtime(add)


def gather_and_scatter_elements(random, seed):
    array, axis = drawn(random, ["f4", "i4"][seed % 2])
    shape = [random.integers(1, extent + 1) for extent in array.shape]
    shape[axis] = random.integers(1, 20)
    indices = random.integers(-array.shape[axis], array.shape[axis], shape)
    yield with_onnx_runtime(node("GatherElements", array, indices, axis=axis))
    updates = random.normal(0, 9, shape).astype(array.dtype)
    for reduction in ["none", "add", "max"]:
        yield with_onnx_runtime(node("ScatterElements", array, indices, updates, axis=axis, reduction=reduction))


def suppression(random, seed):
    batch, classes, count = random.integers(1, 3), random.integers(1, 4), random.choice([5, 90, 1500])
    boxes = (random.integers(0, 12, (batch, count, 4)) / random.choice([1, 7])).astype("f4")
    scores = (random.integers(0, random.choice([4, 9999]), (batch, classes, count)) / 4).astype("f4")
    most, iou = np.int64([random.choice([3, 50, 9999])]), np.float32([random.choice([0, 0.25, 0.5, 1])])
    limits = most, iou, np.float32([0.25])
    yield with_onnx_runtime(node("NonMaxSuppression", boxes, scores, *limits, center_point_box=seed % 2))


@pytest.mark.parametrize(
    "kind", [extremes, sums, softmax, top_k, compress_and_non_zero, gather_and_scatter_elements, suppression]
)
def test_seeded_cases(kind):
    """They are all one model, since opening a device takes longer than any of them."""
    graph, inputs, wanted = Graph(21), {}, {}
    for seed in range(40):
        for add, outputs, *bound in kind(np.random.default_rng(seed), seed):
            for name, expected in zip(add(graph, inputs), outputs, strict=True):
                wanted[name] = f"seed {seed}, {name}", np.asarray(expected), bound
    on_cpu, on_device = (run(graph.model(*wanted), inputs, device)[0] for device in ("cpu", "opencl"))
    for found, other, (case, expected, bound) in zip(on_cpu, on_device, wanted.values(), strict=True):
        assert_same(other, found, case)
        assert_same(np.signbit(other[found == 0]), np.signbit(found[found == 0]), case)
        if bound:
            assert np.all(abs(found - expected) <= bound[0]), case
        else:
            assert_same(found, expected, case)
