"""Seeded comparisons with NumPy, where the reference shares its arithmetic with the fast paths."""

import warnings

import numpy as np
import pytest
from command import assert_same, result

INTEGERS = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8"]
FLOATS = ["f2", "f4", "f8"]


def name(dtype):
    dtype = np.dtype(dtype)
    return "bool" if dtype.kind == "b" else f"{dtype.kind}{8 * dtype.itemsize}"


def check(line, array, expected):
    np.save("in.npy", array)
    found = result(f"{line} in.npy --device cpu")
    assert_same(found, expected, f"{line} on {array.dtype} {array.shape}")
    if found.dtype.kind == "f":
        assert_same(np.signbit(found[found == 0]), np.signbit(expected[expected == 0]), line)


def ramp(random):
    shape = random.integers(1, 8, random.integers(1, 4))
    return np.arange(1, shape.prod() + 1, dtype=np.int16).reshape(shape)


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "wrap"])
def test_pad(mode):
    random = np.random.default_rng(1)
    for _ in range(60):
        array = ramp(random)
        # Crops leave at least one position, and pads may be several times the axis.
        pads = [random.integers(-((extent - 1) // 2), 3 * extent, 2) for extent in array.shape]
        kept = tuple(slice(max(-before, 0), min(after, 0) or None) for before, after in pads)
        expected = np.pad(array[kept], np.maximum(pads, 0), mode)
        check(f"pad --mode {mode} --pads={','.join(f'{before}:{after}' for before, after in pads)}", array, expected)


def test_elementwise():
    array = np.float32([[-2.5, 0.0], [np.nan, 7.0]])
    check("elementwise --function sign", array, np.sign(array))
    np.save("row.npy", array[0])
    check("elementwise --function less row.npy", array, array[0] < array)


def test_slice():
    random = np.random.default_rng(2)
    for _ in range(200):
        array, words, ranges = ramp(random), [], []
        for axis, extent in enumerate(array.shape):
            start, end = (None if random.random() < 0.2 else int(random.integers(-10, 11)) for _ in range(2))
            step = int(random.choice([1, 1, 2, 3, -1, -2, -5]))
            words.append(f"--range={axis}={start}:{end}:{step}".replace("None", ""))
            # ONNX moves a start before the beginning to the first position, even when going backwards.
            ranges.append(slice(start if start is None else max(start, -extent), end, step))
        check(f"slice {' '.join(words)}", array, array[tuple(ranges)])


def awkward(dtype):
    """Random bits, and the neighbours of the powers of two, where casts round and saturate."""
    dtype, random = np.dtype(dtype), np.random.default_rng(3)
    if dtype.kind == "b":
        return random.random(50) < 0.5
    edges = [sign * (2**power + step) for sign in (1, -1) for power in range(65) for step in (-1, 0, 1)]
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            near = np.concatenate([np.float64(edges), np.arange(-9, 9) / 2, [-0.0, np.inf, -np.inf]]).astype(dtype)
    else:
        near = np.array([edge % 2**64 for edge in edges], np.uint64).astype(dtype)
    return np.concatenate([near, np.frombuffer(random.bytes(3000 * dtype.itemsize), dtype)])


def saturated(array, dtype):
    """In Python's exact integers, since NumPy leaves a float that is out of range undefined."""
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    return np.array([0 if np.isnan(x) else int(min(max(x, low), high)) for x in array.tolist()], dtype)


@pytest.mark.parametrize("source", ["?", *INTEGERS, *FLOATS])
def test_cast(source):
    array = awkward(source)
    for target in ["?", *INTEGERS, *FLOATS]:
        with warnings.catch_warnings(action="ignore"):
            expected = saturated(array, target) if source in FLOATS and target in INTEGERS else array.astype(target)
        check(f"cast --to {name(target)}", array, expected)


@pytest.mark.parametrize("stored", ["u1", "i1"])
def test_quantisation(stored):
    random, limits = np.random.default_rng(4), np.iinfo(stored)
    codes = np.arange(limits.min, limits.max + 1).astype(stored)
    for real in ["f2", "f4"] * 6:
        scale, other = np.float32(2.0 ** random.uniform(-8, 3, 2))
        zero, other_zero = (int(zero) for zero in random.choice(codes, 2))
        quant = f"--quant {scale}:{zero}"
        ties = (np.arange(-300, 300) + 0.5) * scale
        values = np.concatenate([ties.astype(real), np.nextafter(ties.astype(real), 0), awkward(real)])
        with warnings.catch_warnings(action="ignore"):
            steps = np.nan_to_num(np.rint(values.astype("f4") / scale), nan=0)
        check(f"quantize {quant} --to {name(stored)}", values, saturated(steps.astype("f8") + zero, stored))
        reals = (codes.astype("f4") - zero) * scale
        check(f"dequantize {quant} --to {name(real)}", codes, reals.astype(real))
        requantised = saturated(np.rint(reals / other + np.float32(other_zero)), stored)
        check(f"concat --axis 0 {quant} --out-quant {other}:{other_zero}", codes, requantised)
