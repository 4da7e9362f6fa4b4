"""Which memory is read and written, and what bad arguments raise."""

import ctypes
import os
import subprocess
import sys
import threading
import tracemalloc
import weakref

import clops
import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

GREY = np.zeros((4, 6), np.uint8)
X = np.arange(24, dtype="f4").reshape(4, 6) / 4
BYTES, RGB = X.astype("u1"), np.zeros((4, 4, 3), "u1")
INT8 = {"dtype": "i1", "quant": (1 / 255, -128)}


class Producer:
    """Offers an array only through DLPack."""

    def __init__(self, array):
        self.array, self.__dlpack_device__ = array, array.__dlpack_device__

    def __dlpack__(self, **settings):
        return self.array.__dlpack__(**settings)


def test_any_view_is_read_where_it_lies():
    large = np.random.default_rng(0).normal(0, 9, (600, 800)).astype("f4")
    unaligned = np.frombuffer(b"?" + large.tobytes(), "f4", offset=1)
    for view in [large[::-1, ::2], large.T, np.broadcast_to(large[0], large.shape), unaligned]:
        # NumPy 1 exports nothing that is read-only.
        for given in [view, Producer(view)] if view.flags.writeable else [view]:
            out = np.empty(view.shape[::-1], "f4").T
            tracemalloc.start()
            assert clops.floor(given, out=out) is out
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            assert peak < 20_000
            assert_array_equal(out, np.floor(view))


class Bf16Producer(Producer):
    """NumPy exports no bf16, so this exports u16 and changes the code of the type."""

    def __init__(self, array):
        self.bits = array.view("u2")
        self.__dlpack_device__ = self.bits.__dlpack_device__

    def __dlpack__(self):
        capsule = self.bits.__dlpack__()
        open_capsule = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = open_capsule(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        # The code follows the address, the device and the rank.
        ctypes.c_uint8.from_address(tensor + ctypes.sizeof(ctypes.c_void_p) + 12).value = 4
        return capsule


def test_bf16_comes_through_dlpack_and_is_let_go():
    halves = X.astype(ml_dtypes.bfloat16)
    for view in [halves, halves[::-1, 1::2].T, halves[1, 1, ...], halves[:0]]:
        producer = Bf16Producer(view)
        assert_array_equal(clops.floor(producer), np.floor(view), strict=True)
        exported = weakref.ref(producer.bits)
        del producer
        assert exported() is None


def test_a_subclass_of_arrays_is_read_and_written(tmp_path):
    mapped = np.memmap(tmp_path / "file", "f4", "w+", shape=X.shape)
    assert clops.floor(X, out=mapped) is mapped
    assert_array_equal(clops.negative(mapped), -np.floor(X), strict=True)


def test_what_no_view_describes_is_copied():
    fields = np.zeros(X.shape, [("tag", "u1"), ("value", "f4")])
    fields["value"] = X
    for given in [X.astype(">f4"), fields["value"], X.tolist(), memoryview(X)]:
        assert_array_equal(clops.floor(given), np.floor(X))
    assert_array_equal(clops.floor(X.astype(ml_dtypes.bfloat16)), np.floor(X).astype(ml_dtypes.bfloat16), strict=True)
    assert clops.pad(np.array([0], ">i2"), 1, value=1).tolist() == [1, 0, 1] and clops.full(1, 1, ">f4") == 1
    assert clops.floor(np.float32(1.5)) == 1 and clops.floor(X[:0]).shape == (0, 6)


@pytest.mark.parametrize("place", ["host", "device=", "tensor"])
def test_out_may_overlap_an_input(place, gpu):
    data, expected = gpu.upload(X) if place == "tensor" else X.copy(), X.copy()
    device = gpu if place == "device=" else None
    clops.reverse(data[:3], 1, out=data[1:], device=device)
    expected[1:] = X[:3, ::-1]
    assert clops.scatter(data, [[0, 1], [0, 1]], [2, 3], "add", out=data, device=device) is data
    expected[0, 1] += 5
    data[2:, 0], expected[2:, 0] = 9, 9
    clops.split(data, 2, out=[data[2:], data[:2]], device=device)
    row, expected = data[0], np.roll(expected, 2, 0)
    row += 1
    expected[0] += 1
    # A device's index of 0 is not false.
    clops.scatter(data, gpu.upload([[0]]), [[1] * 6], "add", out=data, device="opencl" if device else None)
    expected[0] += 1
    assert_array_equal(np.asarray(data), expected)


class Copier(Producer):
    """It hands over a copy, as a producer on another device may."""

    def __dlpack__(self, copy=None, **settings):
        if copy is False:
            raise BufferError("there is no way but a copy")
        return self.array.copy().__dlpack__(**settings)


def test_out_is_a_producers_own_memory():
    for producer, dtype in [(Producer, "f4"), (Bf16Producer, ml_dtypes.bfloat16)]:
        out = np.zeros(X.shape, dtype)
        clops.floor(X.astype(dtype), out=producer(out))
        assert_array_equal(out.astype("f4"), np.floor(X))
    with pytest.raises(BufferError, match="no way but a copy"):
        clops.floor(X, out=Copier(X))


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda: clops.floor(X.astype("i4")), TypeError, "i32 is not supported"),
        (lambda: clops.floor(X.astype("c8")), TypeError, "no type complex64"),
        (lambda: clops.floor("text"), TypeError, "no type <U4"),
        (lambda: clops.add(X, X.astype("f8")), TypeError, "expected type f32, found f64"),
        (lambda: clops.add(X.astype("i4"), 0.5), TypeError, "0.5 is not of type int32"),
        (lambda: clops.add(BYTES, 300), OverflowError, "300"),
        (lambda: clops.divide(X.astype("i4"), 2), TypeError, "cast"),
        (lambda: clops.reverse(X, 2), ValueError, "axis 2 is out of range for rank 2"),
        (lambda: clops.concat([X, X.T]), ValueError, "expected extent 6 on axis 1, found 4"),
        (lambda: clops.concat([]), ValueError, "at least one"),
        (lambda: clops.broadcast_to(X, (4, 1)), ValueError, "cannot be broadcast"),
        (lambda: clops.full((4, 7), 1, out=X.copy()), ValueError, "expected extent 7"),
        (lambda: clops.full((4, 7), 1, out=clops.Device().upload(X)), ValueError, "expected extent 7"),
        (lambda: clops.equal(X > 0, 2), TypeError, "not of type bool"),
        (lambda: clops.add(X, [None]), TypeError, "not of type float32"),
        (lambda: clops.add(BYTES, [np.int64(300)]), OverflowError, "300"),
        (lambda: clops.add(BYTES, [-1]), OverflowError, "-1"),
        (lambda: clops.clip(BYTES, 0, 256), OverflowError, "256"),
        (lambda: clops.pad(BYTES, 1, value=256), OverflowError, "256"),
        (lambda: clops.dequantize(BYTES[:1], [1.0], 256, axis=0), OverflowError, "256"),
        (lambda: clops.sum(np.ma.masked_less(X, 1)), TypeError, "mask"),
        (lambda: clops.quantize(X, X[0], np.zeros(6, "u1"), axis=1), TypeError, "codes are int8"),
        (lambda: clops.prepare(BYTES, (2, 2), frame=(4, 2)), ValueError, "raw bytes"),
        (lambda: clops.prepare(BYTES, (2, 2), format="NV12"), ValueError, "none of nv12"),
        (lambda: clops.prepare((BYTES,), (2, 2), format="nv12"), ValueError, "nv12 has 2 planes, not 1"),
        (lambda: clops.prepare((), (2, 2)), ValueError, "at least one plane"),
        (lambda: clops.prepare(BYTES, (2, 2), format="nv12"), ValueError, "with even sides"),
        (lambda: clops.prepare(X[:3], (2, 2), format="nv12"), TypeError, "expected type u8, found f32"),
        (lambda: clops.prepare(BYTES, (2, 2), format="grey", rotate=45), ValueError, "none of 0, 90"),
        (lambda: clops.prepare(BYTES, (2, 2), format="grey", std=[1, 2]), ValueError, "expected 3 values"),
        (lambda: clops.prepare(RGB, (4, 4), dtype="i1"), ValueError, "saturate; give a quant"),
        (lambda: clops.prepare(RGB, (4, 4), std=255), ValueError, "hardly tell apart; give a quant"),
        (lambda: clops.prepare(RGB, (4, 4), **INT8), ValueError, "saturate; give the mean and std"),
        (lambda: clops.detect(np.zeros((8400, 84), "f4")), ValueError, r"look like \[anchors, 4 \+ classes\]"),
        (lambda: clops.detect(np.zeros((1, 25200, 85), "f4")), ValueError, r"look like \[anchors, 4 \+ classes\]"),
        (lambda: clops.detect(np.zeros((1, 300, 6), "f4")), ValueError, r"look like \[anchors, 4 \+ classes\]"),
        (lambda: clops.split(X, 4, 1), ValueError, "extent 6"),
        (lambda: clops.split(X, 0), ValueError, "extent 4"),
        (lambda: clops.split(X[:0], 1 << 40), ValueError, "at most 65536 pieces"),
        (lambda: clops.split(X, 2, out=[X[:2].copy()]), ValueError, "expected 2 outputs"),
        (lambda: clops.scatter(None, [[0]], X[:1]), TypeError, "shape="),
        (lambda: clops.scatter(X, [[0]], X[:1], shape=(4, 6)), TypeError, "shape="),
        (lambda: clops.tile(X, -1), ValueError, "cannot be -1"),
        (lambda: clops.tile(X, (1 << 25, 1 << 25)), MemoryError, "allocate"),
        (lambda: clops.pad(X, 1, "mean"), ValueError, "none of constant, edge"),
        (lambda: clops.floor(np.zeros([1] * 9)), ValueError, "rank 9"),
        (lambda: clops.floor(X, out=X[:2].copy()), ValueError, "expected extent 4"),
        (lambda: clops.floor(X, out=np.broadcast_to(X, X.shape)), ValueError, "read-only"),
        (lambda: clops.floor(X, out=bytearray(96)), TypeError, "not bytearray"),
        (lambda: clops.top_k(X, 6, dtype="i4", out=(X, X.view("i4"))), ValueError, "share memory"),
        (lambda: clops.floor("photo.jpg"), TypeError, "takes arrays of numbers"),
        (lambda: clops.prepare(GREY, 640, format="grey"), TypeError, r"such as \(640, 480\), found 640"),
        (lambda: clops.prepare(GREY, (8, 8)), ValueError, r"rgb is \[height, width, 3\].* not \[4, 6\]; is format="),
        (lambda: clops.prepare(GREY[..., None], (8, 8)), ValueError, r"rgb is \[height, width, 3\]"),
        (
            lambda: clops.prepare((GREY, GREY), (8, 8), format="nv12"),
            ValueError,
            r"plane 1 of nv12 beside \[4, 6\] is \[2, 3, 2\]; found \[4, 6\]",
        ),
        (lambda: clops.floor(X, device="npu"), ValueError, "not 'npu'"),
        (lambda: clops.floor(X, device="opencl:99"), RuntimeError, "no device 'opencl:99'"),
        (lambda: clops.floor(clops.Device().upload(X), device="cpu"), ValueError, "not the device 'cpu'"),
        (
            lambda: clops.Device().upload(X) + clops.Device(separate=True).upload(X),
            ValueError,
            "another OpenCL context",
        ),
        (lambda: clops.sqrt(X.astype("f8"), device="opencl"), NotImplementedError, "CPU only"),
    ],
)
def test_mistakes_are_ordinary_exceptions(mistake, error, words):
    with pytest.raises(error, match=words):
        mistake()


@pytest.mark.parametrize("is_pipeline", [False, True])
def test_another_thread_sees_a_run_half_done(is_pipeline):
    """It could not while the run held the GIL."""
    given, out = np.ones(1 << 22, "f8"), np.zeros(1 << 22, "f8")
    run = clops.Pipeline(clops.exp, given) if is_pipeline else clops.exp
    for _ in range(50):
        out[:] = 0
        worker = threading.Thread(target=run, args=(given,), kwargs={"out": out})
        worker.start()
        while worker.is_alive():
            first, last = out[:: out.size - 1].tolist()
            if first != last:
                return worker.join()
    pytest.fail("no run was seen half done")


def test_the_stubs_match_and_the_package_needs_no_opencl():
    subprocess.run([sys.executable, "-m", "mypy.stubtest", "clops._native"], check=True)
    script = "import clops; assert clops.devices() == [] and clops.floor([1.5], device='auto') == 1"
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"CLOPS_OPENCL_LIBRARY": "none.so"}, check=True)
