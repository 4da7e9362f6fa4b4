"""What a vision application does for each frame, at its real size."""

import clops
import cv2
import numpy as np
from kinds import FAST, convert, detect, letterbox, plain, prepared, reduction, resize, transpose
from measure import F16, F32, I8, I32, U8, codes, job, reals, rng
from others import acl, ort
from PIL import Image


def frames() -> None:
    letterbox("frame-1080p", 1920, 1080, 640)
    letterbox("frame-720p", 1280, 720, 640)
    letterbox("frame-4mp", 2688, 1520, 640)
    letterbox("frame-1080p-416", 1920, 1080, 416)
    resize("frame-resize-rgb", (480, 640, 3), (224, 224))
    resize("frame-resize-720p", (720, 1280, 3), (544, 306))
    resize("frame-enlarge-rgb", (240, 320, 3), (640, 480))
    resize("frame-resize-grey", (1080, 1920), (800, 450))
    resize("frame-nearest-grey", (128, 128), (1280, 720), "nearest")
    convert("frame-nv12-to-rgb", "nv12", (1620, 1920), (1920, 1080), cv2.COLOR_YUV2RGB_NV12)
    convert("frame-yuyv-to-rgb", "yuyv", (480, 640, 2), (640, 480), cv2.COLOR_YUV2RGB_YUYV)
    convert("frame-bgr-to-rgb", "bgr", (720, 1280, 3), (1280, 720), cv2.COLOR_BGR2RGB)
    convert("frame-bgr-to-grey", "bgr", (720, 1280, 3), (1280, 720), cv2.COLOR_BGR2GRAY, "grey")
    x, inner = codes(720, 1280, 3), codes(640, 360, 3)
    job(
        "frame-turn",
        clops=prepared(x, (640, 640), rotate=90, filter=FAST),
        opencv=lambda: cv2.resize(cv2.rotate(x, cv2.ROTATE_90_CLOCKWISE), (360, 640), inner),
    )
    ours = prepared(x, (320, 320), format="bgr", fit="stretch", std=255, dtype=F32, layout="chw")
    job("frame-blob", clops=ours, opencv=lambda: cv2.dnn.blobFromImage(x, 1 / 255, (320, 320), swapRB=True))
    corners = rng.integers(0, 400, (16, 2))
    boxes = np.hstack([corners, corners + rng.integers(40, 300, (16, 2))]).astype(F32)
    job(
        "frame-crops",
        clops=prepared(x, (112, 112), boxes=boxes, fit="stretch", filter=FAST),
        opencv=lambda: [cv2.resize(x[b:d, a:c], (112, 112)) for a, b, c, d in boxes.astype(int).tolist()],
    )
    picture = Image.fromarray(x)
    job(
        "frame-antialias",
        clops=prepared(x, (398, 224), fit="stretch", filter="bilinear-aa"),
        pillow=lambda: picture.resize((398, 224), Image.Resampling.BILINEAR),
    )


def movement() -> None:
    x, planes = codes(640, 640, 3), list(codes(3, 640, 640))
    transpose("move-to-planes", x, (2, 0, 1), opencv=lambda: cv2.split(x, planes))
    transpose("move-to-pixels", codes(3, 640, 640), (1, 2, 0), opencv=lambda: cv2.merge(planes, x))
    head, turned = reals(84, 8400), reals(8400, 84)
    transpose("move-head", head, (1, 0), opencv=lambda: cv2.transpose(head, turned), acl=acl("transpose", head, turned))
    transpose("move-unblock", codes(5, 80, 80, 16, dtype=I8), (0, 3, 1, 2))
    grey, upright = codes(720, 1280), codes(1280, 720)
    transpose(
        "move-grey", grey, (1, 0), opencv=lambda: cv2.transpose(grey, upright), acl=acl("transpose", grey, upright)
    )
    out = x.copy()
    plain(
        "move-mirror",
        clops.reverse,
        x,
        1,
        opencv=lambda: cv2.flip(x, 1, out),
        acl=acl("reverse", x, np.array([1], I32), out),
    )
    four = [codes(20, 20, 256, dtype=I8) for _ in range(4)]
    peers = {
        "ort": ort("Concat", four[0], fed=four[1:], axis=-1),
        "acl": acl("concat", *four, np.concatenate(four, -1), numbers=[0]),
    }
    plain("move-concat", clops.concat, four, -1, numpy=lambda: np.concatenate(four, -1), **peers)
    small = reals(1, 64, 56, 56)
    plain("move-pad", clops.pad, small, [(0, 0), (0, 0), (1, 1), (1, 1)], ort=ort("Pad", small, [0, 0, 1, 1] * 2))
    classes, palette = codes(512, 512) % 21, codes(21, 3)
    plain("move-palette", clops.gather, palette, classes, numpy=lambda: palette.take(classes, 0))
    grid, cells, pillars = (
        np.zeros((496 * 432, 64), I8),
        rng.permutation(496 * 432)[:12000, None].astype("i4"),
        codes(12000, 64, dtype=I8),
    )
    job(
        "move-scatter",
        clops=lambda: clops.scatter(grid, cells, pillars, out=grid),
        numpy=lambda: grid.__setitem__(cells[:, 0], pillars),
    )


def arithmetic() -> None:
    a, b, out = reals(80, 8400), reals(80, 8400), reals(80, 8400)
    plain("math-floor", clops.floor, a, numpy=lambda: np.floor(a, out), ort=ort("Floor", a), acl=acl("floor", a, out))
    plain(
        "math-add",
        clops.add,
        a,
        b,
        numpy=lambda: np.add(a, b, out),
        opencv=lambda: cv2.add(a, b, out),
        acl=acl("add", a, b, out),
    )
    plain(
        "math-scale-rows",
        clops.multiply,
        a,
        b[:, :1],
        numpy=lambda: np.multiply(a, b[:, :1], out),
        ort=ort("Mul", a, b[:, :1].copy()),
    )
    plain("math-clip", clops.clip, a, 0, 6, numpy=lambda: np.clip(a, 0, 6, out), ort=ort("Clip", a, F32(0), F32(6)))
    plain("math-greater", clops.greater, a, 0.25, numpy=lambda: a > 0.25)
    plain("math-exp", clops.exp, a, numpy=lambda: np.exp(a, out), ort=ort("Exp", a), opencv=lambda: cv2.exp(a, out))
    plain("math-sigmoid", clops.sigmoid, a, ort=ort("Sigmoid", a), acl=acl("sigmoid", a, out))
    plain("math-quantize", clops.quantize, a, 0.03, 3, ort=ort("QuantizeLinear", a, F32(0.03), I8(3)))
    q, half = codes(80, 8400, dtype=I8), a.astype(F16)
    plain("math-dequantize", clops.dequantize, q, 0.03, 3, ort=ort("DequantizeLinear", q, F32(0.03), I8(3)))
    plain("math-widen", clops.cast, half, F32, numpy=lambda: half.astype(F32), ort=ort("Cast", half, to=1))
    plain("math-multiply-f16", clops.multiply, half, half, numpy=lambda: half * half, ort=ort("Mul", half, fed=[half]))
    x, y, table = codes(720, 1280), codes(720, 1280), codes(256)
    plain("math-max-u8", clops.maximum, x, y, numpy=lambda: np.maximum(x, y), opencv=lambda: cv2.max(x, y))
    plain("math-table", clops.look_up, x, table, opencv=lambda: cv2.LUT(x, table))


def selecting() -> None:
    reduction("select-max-columns", "max", reals(80, 8400), 0)
    reduction("select-max-rows", "max", reals(8400, 80), 1)
    reduction("select-argmax-planes", "argmax", reals(19, 256, 256), 0)
    reduction("select-argmax-pixels", "argmax", reals(256, 256, 21), 2)
    reduction("select-argmax-text", "argmax", reals(40, 6625), 1)
    reduction("select-sum-columns", "sum", reals(384, 768), 0)
    reduction("select-mean-planes", "mean", reals(1280, 7, 7), (1, 2))
    reduction("select-max-points", "max", reals(120000, 3), 0)
    for name, x, axis in ("bins", reals(4, 16, 8400), 1), ("pairs", reals(16800, 2), 1), ("rows", reals(40, 6625), 1):
        plain(
            f"select-softmax-{name}",
            clops.softmax,
            x,
            axis,
            ort=ort("Softmax", x, axis=axis),
            acl=acl("softmax", x, x.copy(), numbers=[x.ndim - 1 - axis]),
        )
    x = reals(1000)
    job("select-top5", clops=lambda: clops.top_k(x, 5), ort=ort("TopK", x, [5], outputs=2))
    x = reals(24000)
    job(
        "select-top300",
        clops=lambda: clops.top_k(x, 300),
        ort=ort("TopK", x, [300], outputs=2),
        numpy=lambda: np.argpartition(x, -300),
    )
    mask = reals(80, 8400) > 3
    job("select-nonzero", clops=lambda: clops.argwhere(mask), numpy=lambda: np.flatnonzero(mask))
    detect("select-detect-f32", 80, 8400, 0.25, F32)
    detect("select-detect-u8", 80, 8400, 0.25, U8)
