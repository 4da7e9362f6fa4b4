"""The workloads of `clops bench`, as NumPy arrays. tests/harness/src/workloads/standard.rs defines them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
RANDOM = np.random.default_rng(0)
MILLION = 1 << 20
VIDEO = (12, 2160, 3840, 3)
SQUARE = (8192, 8192)
SCALE, ZERO_POINT = 0.787, 128


@dataclass
class Work:
    """`kind` names a method of each peer, which takes the arrays and then the attribute."""

    kind: str
    arrays: list[Array]
    attribute: Any = None


def data(dtype: str, *shape: int) -> Array:
    if dtype.startswith("f"):
        return np.resize((RANDOM.random(1_000_003) * 200 - 100).astype(dtype), shape)
    return np.resize(RANDOM.integers(0, 256, 1_000_003).astype(dtype), shape)


def concat(dtype: str, outer: tuple[int, ...], widths: list[int]) -> Work:
    return Work("concat", [data(dtype, *outer, width) for width in widths])


def scatter(how: str, dtype: str, shape: tuple[int, ...], count: int, length: int, slots: str = "uniform") -> Work:
    """`how` is zeros, update or add."""
    extent = int(np.prod(shape[:length]))
    flat = np.full(count, extent // 2) if slots == "one" else RANDOM.choice(extent, count, replace=slots == "uniform")
    indices = np.stack(np.unravel_index(flat, shape[:length]), -1)
    return Work("scatter", [data(dtype, *shape), indices, data(dtype, count, *shape[length:])], how)


WORKLOADS: dict[str, Callable[[], Work]] = {
    "floor-f32": lambda: Work("floor", [data("f4", *SQUARE)]),
    "floor-f16": lambda: Work("floor", [data("f2", 16384, 8192)]),
    "floor-points": lambda: Work("floor", [data("f4", 120_000, 3)]),
    "mirror-rgb": lambda: Work("reverse", [data("u1", *VIDEO)], 2),
    "swap-bgr": lambda: Work("reverse", [data("u1", *VIDEO)], 3),
    "mirror-frame": lambda: Work("reverse", [data("u1", 1080, 1920, 3)], 1),
    "reverse-odd": lambda: Work("reverse", [data("f4", 8192, 8191)], 1),
    "reverse-rows": lambda: Work("reverse", [data("f4", *SQUARE)], 0),
    "concat4-wide": lambda: concat("f4", (160, 20, 20), [256] * 4),
    "concat4-odd": lambda: concat("f4", (262_144,), [61, 64, 67, 33]),
    "concat4-planes": lambda: concat("u1", (8, 2160, 3840), [1] * 4),
    "concat4-sppf": lambda: concat("u1", (20, 20), [128] * 4),
    "scatter-pillars": lambda: scatter("zeros", "f4", (496, 432, 64), 12_000, 2, "distinct"),
    "scatter-kv": lambda: scatter("update", "f4", (32, 4096, 128), 32, 2, "distinct"),
    "scatter-rows-add": lambda: scatter("add", "f4", (50_000, 256), 262_144, 1),
    "scatter-points": lambda: scatter("update", "f4", (4096, 4096), MILLION, 2),
    "scatter-points-add": lambda: scatter("add", "f4", (4096, 4096), MILLION, 2),
    "scatter-bins-s32": lambda: scatter("add", "i4", (256,), MILLION, 1),
    "scatter-bins-f32": lambda: scatter("add", "f4", (256,), MILLION, 1),
    "scatter-one-f32": lambda: scatter("add", "f4", (256,), MILLION, 1, "one"),
    "slice-crop": lambda: Work("crop", [data("f4", 16, 2048, 2048)], np.s_[:, 3:-3, 37:-90]),
    "pad-constant": lambda: Work("pad", [data("f4", 64, 1024, 1024)], ([(0, 0), (1, 1), (1, 1)], 0)),
    "pad-letterbox": lambda: Work("pad", [data("u1", 32, 1080, 1920, 3)], ([(0, 0), (420, 420), (0, 0), (0, 0)], 114)),
    "gather-rows": lambda: Work("gather", [data("f4", 262_144, 256), RANDOM.permutation(262_144)]),
    "cast-f32-f16": lambda: Work("cast", [data("f4", *SQUARE)], "float16"),
    "cast-u8-f32": lambda: Work("cast", [data("u1", *SQUARE)], "float32"),
    "quantize-f32": lambda: Work("quantize", [data("f4", *SQUARE)]),
    "dequantize-u8": lambda: Work("dequantize", [data("u1", *SQUARE)]),
    "transpose-f32": lambda: Work("transpose", [data("f4", *SQUARE)], (1, 0)),
    "transpose-to-nhwc": lambda: Work("transpose", [data("f4", 64, 64, 128, 128)], (0, 2, 3, 1)),
    "transpose-to-nchw": lambda: Work("transpose", [data("f4", 64, 128, 128, 64)], (0, 3, 1, 2)),
    "transpose-rgb-to-nhwc": lambda: Work("transpose", [data("u1", 12, 3, 2160, 3840)], (0, 2, 3, 1)),
    "transpose-rgb-to-nchw": lambda: Work("transpose", [data("u1", *VIDEO)], (0, 3, 1, 2)),
    "chain-normalise": lambda: Work("chain", [data("u1", 8, 2160, 3840, 3)], "normalise"),
    "chain-npu": lambda: Work("chain", [data("i1", 128, 6, 80, 80, 16)], "npu"),
    "chain-voxel": lambda: Work("chain", [data("f4", 1 << 24, 4)], "voxel"),
    "chain-four": lambda: Work("chain", [data("f4", 262_144, 64) for _ in range(4)], "four"),
    "chain-blend": lambda: Work(
        "chain", [data("u1", 1 << 25) < 128, data("f4", 1 << 25), data("f4", 1 << 25)], "blend"
    ),
}

HEAD = (4096, 8400)
FUNCTIONS = ("add", "add-f16", "div", "div-255", "sqrt", "exp", "sigmoid", "sigmoid-f16", "clip", "greater")
MATH: dict[str, Callable[[], Work]] = {
    f"math-{name}": partial(lambda name: Work("math", [data("f2" if "f16" in name else "f4", *HEAD)] * 2, name), name)
    for name in (*FUNCTIONS, "gate", "distance")
}
