"""Each function equals NumPy, wherever it runs."""

import math
import operator
from functools import partial

import clops
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

RANDOM = np.random.default_rng(0)
X, ROW = RANDOM.normal(0, 9, (4, 6)).astype("f4"), RANDOM.normal(0, 9, 6).astype("f4")
N, M = RANDOM.integers(-99, 99, (4, 6), "i4"), RANDOM.integers(1, 9, 6, "i4")
CODES, TABLE = RANDOM.integers(0, 256, (4, 6), "u1"), RANDOM.permutation(256).astype("i2")
AT, COLUMNS = np.int32([3, -4, 1]), RANDOM.integers(0, 6, (4, 2))
CELLS, SCALES = np.int64([[1], [3], [1]]), np.float32([0.5, 0.25, 2, 4])
DEEP = np.arange(16, dtype="u1").reshape(1, 4, 2, 2)
WIDE = DEEP.reshape(2, 2, 2, 2).transpose(2, 0, 3, 1).reshape(1, 1, 4, 4)


def added(data):
    np.add.at(data, CELLS[:, 0], N[:3])
    return data


def put():
    data = N.copy()
    np.put_along_axis(data, COLUMNS, N[:, :2], 1)
    return data


ONE = ["floor", "ceil", "round", "trunc", "negative", "abs", "copy", "transpose", "max", "min", "argmax", "argmin"]
TWO = ["add", "subtract", "multiply", "divide", "mod", "fmod", "minimum", "maximum"]
COMPARISONS = ["equal", "less", "less_equal", "greater", "greater_equal"]
# A name, its tensors, its settings, and the result.
CASES = [
    *((name, [X], {}, getattr(np, name)(X)) for name in ONE),
    *((name, [X, ROW], {}, getattr(np, name)(X, ROW)) for name in TWO),
    *((name, [N % 9, M], {}, getattr(np, name)(N % 9, M)) for name in COMPARISONS),
    *((name, [N, M], {}, getattr(np, name)(N, M)) for name in ["bitwise_and", "bitwise_or", "bitwise_xor"]),
    ("invert", [N], {}, ~N),
    ("sqrt", [abs(X)], {}, np.sqrt(abs(X))),
    ("trunc_divide", [N, M], {}, (N / M).astype("i4")),
    ("clip", [X], {"low": -2, "high": 3.5}, X.clip(-2, 3.5)),
    ("where", [X > 0, N], {"b": 7}, np.where(X > 0, N, np.int32(7))),
    ("cast", [X], {"dtype": "f2"}, X.astype("f2")),
    ("look_up", [CODES, TABLE], {}, TABLE[CODES]),
    ("quantize", [X], {"scale": 0.5, "zero_point": 3}, (np.round(X * 2) + 3).astype("i1")),
    ("quantize", [X, SCALES], {"axis": 0}, np.round(X / SCALES[:, None]).astype("i1")),
    ("dequantize", [CODES], {"scale": 0.5, "zero_point": 3}, (CODES.astype("f4") - 3) / 2),
    ("dequantize", [CODES, SCALES], {"zero_point": 3, "axis": 0}, (CODES.astype("f4") - 3) * SCALES[:, None]),
    ("requantize", [CODES], {"old": (1, 128), "new": (1, 0), "dtype": "i1"}, (CODES ^ 128).view("i1")),
    ("reverse", [X], {"axis": 1}, X[:, ::-1]),
    ("reverse", [X], {}, np.flip(X)),
    ("tile", [X], {"repeats": 2}, np.tile(X, 2)),
    ("tile", [ROW], {"repeats": (2, 2)}, np.tile(ROW, (2, 2))),
    ("clip", [X], {"low": None, "high": 1}, X.clip(None, 1)),
    ("broadcast_to", [ROW], {"shape": (2, 6)}, np.stack([ROW, ROW])),
    ("pad", [N], {"pad_width": [(1, 0), (2, 3)], "value": -1}, np.pad(N, [(1, 0), (2, 3)], constant_values=-1)),
    ("pad", [N], {"pad_width": 2, "mode": "reflect"}, np.pad(N, 2, "reflect")),
    ("depth_to_space", [DEEP], {"block": 2}, WIDE),
    ("space_to_depth", [WIDE], {"block": 2}, DEEP),
    ("gather", [X, AT], {"axis": 1}, X[:, AT]),
    ("gather_nd", [X, CELLS], {}, X[CELLS[:, 0]]),
    ("gather_elements", [X, COLUMNS], {"axis": 1}, np.take_along_axis(X, COLUMNS, 1)),
    ("scatter", [N, CELLS, N[:3]], {"reduce": "add"}, added(N.copy())),
    ("scatter", [N, CELLS, N[:3]], {"reduce": "mean"}, added(N.copy()) // np.int32([[1], [3], [1], [2]])),
    ("scatter_elements", [N, COLUMNS, N[:, :2]], {"axis": 1}, put()),
    ("sum", [N], {"axis": 0, "keepdims": True}, N.sum(0, keepdims=True)),
    ("sum", [np.uint8([200, 100])], {}, np.uint64(300)),
    ("sum", [np.uint8([200, 100])], {"keep_type": True}, np.uint8(44)),
    ("mean", [np.uint8([0, 1, 1, 1])], {}, np.float64(0.75)),
    ("mean", [N.astype("f4")], {"axis": -1, "first": 4}, N[:, :4].mean(1, "f4")),
    ("argmax", [N * 0], {"axis": 1, "last": True, "dtype": "u1"}, np.full(4, 5, "u1")),
    ("top_k", [X], {"k": 2, "largest": False}, (np.sort(X)[:, :2], X.argsort()[:, :2])),
    (
        "compress",
        [M > 4, X],
        {"axis": 1, "capacity": 1, "trim": False},
        (X[:, M > 4][:, :1], *np.int32([1, sum(M > 4) - 1])),
    ),
    ("argwhere", [N > 0], {"capacity": 2, "trim": False}, (np.argwhere(N > 0)[:2], *np.int32([2, np.sum(N > 0) - 2]))),
]


def assert_same(found, expected):
    found, expected = (it if isinstance(it, tuple) else (it,) for it in (found, expected))
    assert len(found) == len(expected)
    for own, wanted in zip(found, expected):
        assert_array_equal(own, wanted, strict=True)


@pytest.mark.parametrize(("name", "arrays", "settings", "expected"), CASES, ids=[case[0] for case in CASES])
def test_exact_results(call, name, arrays, settings, expected):
    assert_same(call(getattr(clops, name), *arrays, **settings), expected)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "i8", "u2"])
def test_sign(call, dtype):
    numbers = np.array([-3, -0.0, 0, 1, 9, *([np.nan, -np.inf, 6e-8] if dtype[0] == "f" else [])])
    numbers = numbers[int(dtype[0] == "u") :].astype(dtype)
    assert_same(call(clops.sign, numbers), np.sign(numbers))


def test_rounded_results(call):
    assert_allclose(call(clops.exp, X), np.exp(X), 1e-6)
    assert_allclose(call(clops.sigmoid, X), 1 / (1 + np.exp(-X)), 1e-6)
    for name in ("tanh", "sin", "cos"):
        assert_allclose(call(getattr(clops, name), X), getattr(np, name)(X), 1e-6)
    assert_allclose(call(clops.erf, X), np.vectorize(math.erf)(X), 1e-6)
    assert_allclose(call(clops.log, abs(X) + 1), np.log(abs(X) + 1), 1e-6)
    assert_allclose(call(clops.pow, abs(X) + 1, X), (abs(X) + 1) ** X, 1e-6)
    assert_allclose(call(clops.softmax, X), np.exp(X) / np.exp(X).sum(1, keepdims=True), 1e-5)


def test_several_tensors_in_or_out(call):
    assert_same(call(lambda a, b, **more: clops.concat([a, b], axis=-1, **more), X, X[:, :1]), np.hstack([X, X[:, :1]]))
    assert_same(call(lambda a, b, **more: clops.stack([a, b], 1, **more), X, -X), np.stack([X, -X], 1))
    for sections in [1, np.int64(3), [1, 4], np.array([4, -4, 9]), []]:
        pieces = call(lambda x, sections=sections, **more: tuple(clops.split(x, sections, -1, **more)), X)
        assert_same(pieces, tuple(np.split(X, sections, -1)))
    assert_same(call(partial(clops.scatter, None), CELLS, N[:3], reduce="add", shape=(4, 6)), added(N * 0))


def test_lengths_that_depend_on_the_data_are_trimmed(device):
    assert_same(clops.compress(M > 4, X, -1, device=device), X[:, M > 4])
    assert_same(clops.argwhere(N > 0, device=device), np.argwhere(N > 0))
    boxes, scores = np.float32([[[0, 0, 4, 4], [0, 0, 4, 5], [9, 9, 10, 10]]]), np.uint8([[[6, 8, 1]]])
    kept = clops.non_max_suppression(boxes, scores, 3, 0.5, 0.2, scores_quant=(0.1, 0), device=device)
    assert_same(kept, np.int64([[0, 0, 1]]))
    head = np.int8([[20, 22], [40, 40], [16, 16], [8, 8], [0, 0], [1, 2]])
    assert_same(clops.detect(head, quant=(0.5, 0), device=device), np.float32([[7, 18, 15, 22, 1, 1]]))
    assert_same(clops.full((2, 1), 7, "u2", device=device), np.uint16([[7], [7]]))
    with pytest.warns(RuntimeWarning, match="no room for 23 more"):
        clops.argwhere(X, capacity=1, device=device)


def random_key(random):
    def index(extent):
        start, stop = (None if random.random() < 0.3 else int(random.integers(-extent - 2, extent + 2)) for _ in "ab")
        return (
            int(random.integers(-extent, extent))
            if random.random() < 0.3
            else slice(start, stop, int(random.choice([1, 2, -1, -3])))
        )

    return [(index(4),), (index(4), index(6)), (..., index(6)), (None, index(4), ..., None)][random.integers(4)]


def test_indexing_and_operators(gpu):
    names = ["add", "sub", "mul", "truediv", "mod", "lt", "le", "gt", "ge", "eq", "ne"]
    random = np.random.default_rng(1)
    functions = [operator.itemgetter(random_key(random)) for _ in range(200)]
    functions += [lambda x, name=name: getattr(operator, name)(x, 2.5) for name in names]
    functions += [lambda x, name=name: getattr(operator, name)(ROW, x) for name in names]
    functions += [
        lambda x: abs(-x).T.reshape(2, -1),
        lambda x: ~(x > 0) ^ (x < 1) | (x > 3) & True,
        lambda x: x.astype("i2"),
    ]
    for function in functions:
        assert_same(np.asarray(function(gpu.upload(X))), np.asarray(function(X)))
        assert_same(clops.Pipeline(function, X)(X), np.asarray(function(X)))
