"""A YOLOv8's raw outputs in an NPU's blocks, beside the loop that applications write themselves."""

import ctypes
import functools
import platform
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import clops
import numpy as np
from measure import F32, I8, Array, codes, job, rng


class Tensor(ctypes.Structure):
    _fields_ = (("codes", ctypes.c_void_p), ("scale", ctypes.c_float), ("zero", ctypes.c_int))


@functools.cache
def by_hand() -> Any:
    if platform.machine() == "aarch64":
        return ctypes.CDLL("libby-hand.so").decode
    with tempfile.NamedTemporaryFile() as library:
        flags = ["-O3", "-march=x86-64-v3", "-shared", "-fPIC", "-o", library.name]
        subprocess.run(["gcc", *flags, Path(__file__).with_name("by_hand.c"), "-lm"], check=True)
        return ctypes.CDLL(library.name).decode


def level(side: int, objects: int) -> list[Array]:
    """Bins, scores and their sums. Each object is seen by 9 anchors, and one anchor in five has a class just above 0."""
    bins, scores = codes(4, side, side, 16, dtype=I8) // 4, np.full((5, side, side, 16), -128, I8)
    scores[0, ..., 0] += (rng.random((side, side)) < 0.2).astype(I8)
    for kind, (y, x) in enumerate(rng.integers(0, side - 3, (objects, 2))):
        scores[kind // 16, y : y + 3, x : x + 3, kind % 16] = rng.integers(-40, 120, (3, 3))
    sums = np.full((1, side, side, 16), -128, I8)
    sums[0, ..., 0] = ((scores + F32(128)).sum((0, 3)) - 128).clip(max=127)
    return [bins[None], scores[None], sums[None]]


def yolov8(name: str, objects: int, score: float, each: int = 2) -> None:
    outputs = [it for side in (80, 40, 20) for it in level(side, objects // 3)[:each]]
    quant = [(0.1, 0), (1 / 255, -128), (1 / 255, -128)][:each] * 3
    tensors = (Tensor * len(outputs))(*(Tensor(it.ctypes.data, *own) for it, own in zip(outputs, quant, strict=True)))
    rows = np.empty((300, 6), F32)
    decoder = clops.Decoder("yolov8", *outputs, size=(640, 640), classes=80, logits=False, quant=quant, score=score)
    arguments = tensors, each, ctypes.c_float(score), ctypes.c_void_p(rows.ctypes.data)
    job(name, clops=lambda: decoder(*outputs), hand=lambda: by_hand()(*arguments))


def decoding() -> None:
    yolov8("decode-yolov8", 12, 0.25)
    yolov8("decode-yolov8-sums", 12, 0.25, each=3)
    yolov8("decode-yolov8-crowd", 180, 0.25)
    yolov8("decode-yolov8-evaluation", 12, 0.001)
    yolov8("decode-yolov8-empty", 0, 0.25)
