"""Jobs whose shapes are drawn from a seed, so that no loop is tuned for them."""

import math
from functools import partial
from typing import Any

import clops
import cv2
import numpy as np
from kinds import Size, convert, detect, letterbox, plain, prepared, reduction, resize, transpose
from measure import F16, F32, I8, I32, U8, Array, codes, job, reals, rng
from others import ort


def between(least: int, most: int) -> int:
    return round(math.exp(rng.uniform(math.log(least), math.log(most))))


def tensor(dtype: Any, *shape: int) -> Array:
    """Of 1 to 4 MB. The extent that is -1 makes up for the others."""
    rest = between(1 << 20, 4 << 20) // np.dtype(dtype).itemsize // -math.prod(shape)
    shape = tuple(rest if extent < 0 else extent for extent in shape)
    if np.dtype(dtype).kind == "f":
        return reals(*shape, dtype=dtype)
    return codes(*shape, dtype=dtype) if np.dtype(dtype).itemsize == 1 else codes(*shape).astype(dtype)


def sides(least: int, most: int) -> Size:
    width = between(least, most)
    return width // 2 * 2, round(width * rng.uniform(0.55, 0.8)) // 2 * 2


def frames() -> None:
    for name, least, most in ("small", 700, 1200), ("large", 1400, 2600):
        width, height = sides(least, most)
        letterbox(f"drawn-frame-{name}", width, height, 32 * between(10, 20))
    for name, channels, filter in (
        ("rgb", (3,), "bilinear-fast"),
        ("grey", (), "bilinear-fast"),
        ("nearest", (3,), "nearest"),
    ):
        resize(f"drawn-frame-resize-{name}", (*sides(640, 1920)[::-1], *channels), sides(224, 800), filter)
    width, height = size = sides(640, 1920)
    convert("drawn-frame-i420", "i420", (height * 3 // 2, width), size, cv2.COLOR_YUV2BGR_I420, "bgr")
    convert("drawn-frame-uyvy", "uyvy", (height, width, 2), size, cv2.COLOR_YUV2RGB_UYVY)
    convert("drawn-frame-bgra", "bgra", (height, width, 4), size, cv2.COLOR_BGRA2RGB)
    x = codes(height, width, 3)
    job(
        "drawn-frame-turn",
        clops=prepared(x, (height, width), rotate=270),
        opencv=lambda: cv2.rotate(x, cv2.ROTATE_90_COUNTERCLOCKWISE),
    )
    side = 32 * between(7, 20)
    ours = prepared(x, (side, side), fit="stretch", mean=127.5, std=127.5, dtype=F32, layout="chw")
    job("drawn-frame-blob", clops=ours, opencv=lambda: cv2.dnn.blobFromImage(x, 1 / 127.5, (side, side), (127.5,) * 3))


def movement() -> None:
    for dtype in U8, F16, F32:
        name = np.dtype(dtype).name
        transpose(f"drawn-move-matrix-{name}", tensor(dtype, between(20, 1000), -1), (1, 0))
        transpose(f"drawn-move-to-planes-{name}", tensor(dtype, -1, between(40, 200), between(2, 24)), (2, 0, 1))
        transpose(f"drawn-move-to-pixels-{name}", tensor(dtype, between(2, 24), -1, between(40, 200)), (1, 2, 0))
        x = tensor(dtype, -1, between(100, 900), between(1, 4))
        plain(
            f"drawn-move-mirror-{name}",
            clops.reverse,
            x,
            1,
            numpy=x[:, ::-1].copy,
            opencv=None if dtype == F16 else partial(cv2.flip, x, 1),
        )
        parts = [x, *(np.repeat(x[..., :1], between(1, 6), -1) for _ in range(between(1, 3)))]
        plain(f"drawn-move-concat-{name}", clops.concat, parts, -1, ort=ort("Concat", x, fed=parts[1:], axis=-1))
    x = tensor(F32, -1, between(10, 80), between(10, 80))
    plain("drawn-move-pad", clops.pad, x, [(0, 0), (2, 2), (2, 2)], ort=ort("Pad", x, [0, 2, 2] * 2))
    plain("drawn-move-step", clops.copy, x[:, ::2, ::2], numpy=x[:, ::2, ::2].copy)
    x = tensor(F32, 1, 4 * between(2, 16), -1, between(20, 120))
    plain("drawn-move-depth", clops.depth_to_space, x, 2, ort=ort("DepthToSpace", x, blocksize=2))
    x = tensor(F32, -1, between(4, 64))
    rows = rng.integers(0, len(x), len(x) // 4)
    plain("drawn-move-gather", clops.gather, x, rows, numpy=partial(x.take, rows, 0), ort=ort("Gather", x, fed=[rows]))
    updates = x[: len(rows)].copy()
    mean = partial(clops.scatter, x, rows[:, None], updates, reduce="mean", out=x)
    job("drawn-move-scatter-mean", clops=mean, numpy=partial(np.add.at, x, rows, updates))


def arithmetic() -> None:
    pairs = (
        ("subtract", F32),
        ("divide", F32),
        ("minimum", F32),
        ("less", F32),
        ("add", F16),
        ("add", I8),
        ("equal", U8),
        ("multiply", I32),
    )
    for name, dtype in pairs:
        x = tensor(dtype, -1, between(50, 5000))
        ours, theirs, y = getattr(clops, name), getattr(np, name), x[::-1].copy()
        plain(f"drawn-math-{name}-{x.dtype}", ours, x, y, numpy=partial(theirs, x, y, theirs(x, y)))
    x = tensor(F32, -1, between(3, 90))
    out = x.copy()
    plain("drawn-math-bias", clops.add, x, x[0], numpy=partial(np.add, x, x[0], out), ort=ort("Add", x, x[0]))
    plain("drawn-math-scale", clops.divide, x, 255, numpy=partial(np.divide, x, 255, out), ort=ort("Div", x, F32(255)))
    plain(
        "drawn-math-where",
        clops.where,
        x > 0,
        x,
        -x,
        numpy=partial(np.where, x > 0, x, -x),
        ort=ort("Where", x > 0, fed=[x, -x]),
    )
    plain("drawn-math-sqrt", clops.sqrt, abs(x), numpy=partial(np.sqrt, abs(x), out))
    for source, target in (U8, F32), (F32, U8), (F32, F16), (I32, F32):
        x = abs(tensor(source, -1, between(50, 5000)))
        out = x.astype(target)
        plain(
            f"drawn-math-cast-{x.dtype}-{out.dtype}", clops.cast, x, target, numpy=partial(np.copyto, out, x, "unsafe")
        )
    x = tensor(U8, -1, between(50, 5000))
    plain(
        "drawn-math-clip-uint8",
        clops.clip,
        x,
        16,
        235,
        numpy=partial(np.clip, x, 16, 235, x.copy()),
        ort=ort("Clip", x, U8(16), U8(235)),
    )


def selecting() -> None:
    for kind, dtype in ("max", F32), ("min", U8), ("argmax", F32), ("argmax", I8), ("sum", F32):
        name = f"drawn-select-{kind}-{np.dtype(dtype).name}"
        reduction(f"{name}-columns", kind, tensor(dtype, between(4, 200), -1), 0)
        reduction(f"{name}-short", kind, tensor(dtype, -1, between(4, 100)), 1)
        reduction(f"{name}-long", kind, tensor(dtype, -1, between(300, 30000)), 1)
    x = tensor(F32, -1, between(50, 2000))
    plain("drawn-select-max-turned", clops.max, x.T, numpy=x.T.max)
    for name, x, axis in (
        ("short", tensor(F32, -1, between(4, 100)), 1),
        ("columns", tensor(F32, between(4, 100), -1), 0),
    ):
        plain(f"drawn-select-softmax-{name}", clops.softmax, x, axis, ort=ort("Softmax", x, axis=axis))
    x, k = reals(between(10_000, 200_000)), between(10, 300)
    for name, scores in ("top", x), ("top-rising", np.sort(x)):
        ours = partial(clops.top_k, scores, k)
        job(
            f"drawn-select-{name}",
            clops=ours,
            ort=ort("TopK", scores, [k], outputs=2),
            numpy=partial(np.argpartition, scores, -k),
        )
    x = tensor(F32, -1, between(3, 8))
    mask = x[:, 0] > rng.uniform(0, 2)
    job("drawn-select-compress", clops=partial(clops.compress, mask, x, 0), numpy=partial(np.compress, mask, x, 0))
    detect("drawn-select-detect", between(2, 80), between(2000, 20000), 0.25, F32)
