"""Seeded cases of the reducing and selecting operators, against NumPy and ONNX Runtime."""

import json
import subprocess
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from command import CLOPS, assert_same
from onnx import helper

TYPES = {"bool": "?", "u8": "u1", "i8": "i1", "i32": "i4", "i64": "i8", "u64": "u8", "f16": "f2", "f32": "f4"}
NAMES = {np.dtype(code): name for name, code in TYPES.items()}
SEEDS = range(40)
# A flag is set by any text.
ON, OFF = "on", None


@pytest.fixture(scope="module")
def select():
    """Runs an operator of the catalogue on the CPU and on OpenCL, which must agree, and returns its outputs."""
    program = Path(CLOPS).parent / "examples/selections"
    with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def run(operator, arrays, *settings):
            inputs = [{"type": NAMES[it.dtype], "shape": it.shape, "bytes": list(it.tobytes())} for it in arrays]
            texts = [None if it is None else str(it) for it in settings]
            case = {"operator": operator, "inputs": inputs, "settings": texts}
            print(json.dumps(case), file=process.stdin, flush=True)
            outputs = json.loads(process.stdout.readline())
            return [np.frombuffer(bytes(it["bytes"]), TYPES[it["type"]]).reshape(it["shape"]) for it in outputs]

        yield run


def onnx(operator, *arrays, outputs=1, **attributes):
    feed = {f"in{number}": np.asarray(array) for number, array in enumerate(arrays)}
    inputs = [helper.make_tensor_value_info(n, helper.np_dtype_to_tensor_dtype(a.dtype), None) for n, a in feed.items()]
    names = [f"out{number}" for number in range(outputs)]
    node = helper.make_node(operator, list(feed), names, **attributes)
    graph = helper.make_graph([node], operator, inputs, [helper.make_empty_tensor_value_info(it) for it in names])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, feed)


def drawn(seed, types):
    """An array with many ties, one of its axes, and the source of further choices."""
    random = np.random.default_rng(seed)
    shape = random.integers(1, 6, random.integers(1, 4))
    shape[random.integers(len(shape))] = random.choice([3, 40, 700, 3000])
    dtype = np.dtype(types[seed % len(types)])
    values = random.integers(-random.choice([3, 999]), 99, shape) / (8 if dtype.kind == "f" else 1)
    array = (values if dtype.kind == "f" else values.astype("i8")).astype(dtype)
    return array, int(random.integers(len(shape))), random


def test_extremes(select):
    for seed in SEEDS:
        array, axis, random = drawn(seed, ["f4", "i4", "u1", "i1", "i8", "u8", "f2"])
        if array.dtype in ("f4", "i4"):
            (last,) = onnx("ArgMax", array, axis=axis, keepdims=0, select_last_index=1)
            assert_same(select("argmax", [array], ON, axis, OFF, None, ON, "i64")[0], last)
        if array.dtype.kind == "f":
            array[random.random(array.shape) < 0.002] = np.nan
        for name, largest in [("max", ON), ("min", OFF)]:
            (values,) = select("reduce", [array], name, axis, OFF, None, ON)
            (places,) = select("argmax", [array], largest, axis, OFF, None, OFF, "i64")
            assert_same(values, np.asarray(getattr(array, name)(axis)), f"{name} {seed}")
            assert_same(places, np.asarray(getattr(array, f"arg{name}")(axis)), f"arg{name} {seed}")


def test_sums_are_within_their_bound_of_f64(select):
    for seed in SEEDS:
        array, axis, random = drawn(seed, ["f4"])
        array = random.normal(1, 3, array.shape).astype("f4")
        axes = (axis,) if seed % 2 else tuple(range(axis, array.ndim))
        settings = ",".join(map(str, axes)), OFF, None, ON
        roundings = np.ceil(np.log2(np.prod([array.shape[it] for it in axes])))
        for name, more in [("sum", 0), ("mean", 1)]:
            exact, magnitude = (getattr(it.astype("f8"), name)(axes) for it in (array, abs(array)))
            (found,) = select("reduce", [array], name, *settings)
            assert np.all(abs(found - exact) <= (roundings + more) * 2.0**-24 * magnitude)
        whole = (array * 1000).astype("i4")
        for name in ["sum", "mean"]:
            (expected,) = onnx(f"Reduce{name.title()}", whole, np.int64(axes), keepdims=0)
            assert_same(select("reduce", [whole], name, *settings)[0], expected, f"{name} {seed}")


def test_softmax_is_within_its_bound_of_f64(select):
    for seed in SEEDS:
        array, axis, random = drawn(seed, ["f4"])
        array = random.normal(0, random.choice([1, 5]), array.shape).astype("f4")
        below = array.astype("f8") - array.max(axis, keepdims=True)
        exact = np.exp(below) / np.exp(below).sum(axis, keepdims=True)
        (found,) = select("softmax", [array], axis)
        assert np.all(abs(found - exact) <= (8 + 2 * np.log2(array.shape[axis]) - below) * 2.0**-24 * exact), seed
        np.testing.assert_allclose(found, onnx("Softmax", array, axis=axis)[0], rtol=1e-5)


def test_top_k(select):
    for seed in SEEDS:
        array, axis, random = drawn(seed, ["f4", "i4", "i8"])
        k = int(min(random.choice([1, 5, 300, 3000]), array.shape[axis]))
        for largest, name in enumerate(["smallest", "largest"]):
            values, indices = select("top_k", [array], k, axis, ON if largest else OFF, "i64")
            expected = onnx("TopK", array, np.int64([k]), outputs=2, axis=axis, largest=largest)
            assert_same(values, expected[0])
            assert_same(indices, expected[1], f"{name} {seed}")
            assert_same(indices, np.argsort(-array if largest else array, axis, "stable").take(range(k), axis))


def test_compress_and_non_zero(select):
    for seed in SEEDS:
        array, axis, random = drawn(seed, ["f4", "u1", "i8", "i4"])
        mask = random.random(array.shape[axis]) < random.random()
        kept, count, _ = select("compress", [array, mask], axis, mask.size)
        assert_same(kept.take(range(count), axis), np.compress(mask, array, axis))
        assert_same(kept.take(range(count), axis), onnx("Compress", array, mask, axis=axis)[0])
        tuples, count, _ = select("non_zero", [array], array.size, "i64")
        assert_same(tuples[:count], np.argwhere(array))
        assert_same(tuples[:count].T, onnx("NonZero", array)[0])


def test_gather_and_scatter_elements(select):
    for seed in SEEDS:
        array, axis, random = drawn(seed, ["f4", "i4"])
        shape = [random.integers(1, extent + 1) for extent in array.shape]
        shape[axis] = random.integers(1, 20)
        indices = random.integers(-array.shape[axis], array.shape[axis], shape)
        (gathered,) = onnx("GatherElements", array, indices, axis=axis)
        assert_same(select("gather_elements", [array, indices], axis, OFF)[0], gathered)
        updates = random.normal(0, 9, shape).astype(array.dtype)
        for ours, theirs in [("update", "none"), ("add", "add"), ("max", "max")]:
            (expected,) = onnx("ScatterElements", array, indices, updates, axis=axis, reduction=theirs)
            (found,) = select("scatter_elements", [array, indices, updates], "::wraps::", ours, axis)
            assert_same(found, expected, f"{ours} {seed}")


def test_suppression(select):
    for seed in SEEDS:
        random = np.random.default_rng(seed)
        batch, classes, count = random.integers(1, 3), random.integers(1, 4), random.choice([5, 90, 1500])
        boxes = (random.integers(0, 12, (batch, count, 4)) / random.choice([1, 7])).astype("f4")
        scores = (random.integers(0, random.choice([4, 9999]), (batch, classes, count)) / 4).astype("f4")
        most, iou, centred = int(random.choice([3, 50, 9999])), float(random.choice([0, 0.25, 0.5, 1])), seed % 2
        options = f"{most}:{iou}:0.25:{'centred' if centred else ''}:i64"
        rows, found = select("suppression", [boxes, scores], options, ":")
        limits = np.int64([most]), np.float32([iou]), np.float32([0.25])
        assert_same(rows[:found], onnx("NonMaxSuppression", boxes, scores, *limits, center_point_box=centred)[0], seed)
