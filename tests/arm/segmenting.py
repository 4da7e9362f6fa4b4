"""Masks, class maps, products and drawing, beside what applications write for them."""

import clops
import cv2
import numpy as np
from kinds import plain
from measure import F32, U8, Array, codes, job, reals, rng
from others import ort


def scattered(count: int, width: int, height: int) -> Array:
    """Boxes with sides of 30 to 250."""
    starts = rng.random((count, 2)) * [width - 250, height - 250]
    return np.hstack([starts, starts + rng.uniform(30, 250, (count, 2))]).astype(F32)


def instances(name: str, count: int, layout: str = "nchw", dtype: type = np.int8) -> None:
    """The peer works only inside each box too."""
    shape = (32, 160, 160) if layout == "nchw" else (160, 160, 32)
    stored = reals(*shape) if dtype == F32 else codes(*shape, dtype=dtype)
    prototypes = stored if layout == "nchw" else stored.transpose(2, 0, 1)
    coefficients, boxes = reals(count, 32), scattered(count, 640, 640)

    def by_hand() -> Array:
        owners = np.zeros((640, 640), U8)
        for number in range(count - 1, -1, -1):
            left, top, right, bottom = (boxes[number] // 4).astype(int).tolist()
            inside = prototypes[:, top:bottom, left:right].astype(F32)
            logits = (coefficients[number] @ inside.reshape(32, -1)).reshape(inside.shape[1:])
            owners[4 * top : 4 * bottom, 4 * left : 4 * right][cv2.resize(logits, None, fx=4, fy=4) > 0] = number + 1
        return owners

    job(
        name,
        clops=lambda: clops.masks(coefficients, stored, boxes, (640, 640), quant=(0.02, 0), layout=layout),
        opencv=by_hand,
    )


def product(name: str, a: Array, b: Array) -> None:
    job(name, clops=lambda: clops.matmul(a, b), numpy=lambda: a @ b, ort=ort("MatMul", a, b.copy()))


def masks() -> None:
    instances("mask-instances", 8)
    instances("mask-crowd", 100)
    logits = reals(19, 64, 128)
    classes = clops.Pipeline(lambda it: clops.argmax(clops.resize(it, (1024, 512)), 0, dtype=U8), logits)
    job(
        "mask-classes",
        clops=lambda: classes(logits),
        opencv=lambda: cv2.resize(logits.transpose(1, 2, 0).copy(), (1024, 512)).argmax(2),
    )
    product("mask-gallery", reals(4, 512), reals(2000, 512).T)
    nv12, rows = codes(1620, 1920), np.hstack([scattered(20, 1920, 1080), np.tile(np.array([0.9, 0], F32), (20, 1))])

    def by_hand() -> None:
        luma, chroma = nv12[:1080], nv12[1080:].reshape(540, 960, 2)
        for left, top, right, bottom in rows[:, :4].astype(int).tolist():
            cv2.rectangle(luma, (left, top), (right, bottom), 145, 2)
            cv2.rectangle(chroma, (left // 2, top // 2), (right // 2, bottom // 2), (54, 34), 1)
            cv2.putText(luma, "person 0.90", (left, top + 20), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 235)

    job("mask-draw", clops=lambda: clops.draw(nv12, format="nv12", rows=rows, names=["person"]), opencv=by_hand)


def others() -> None:
    """The other layouts and shapes."""
    instances("product-masks-nhwc", 3, "nhwc")
    instances("product-masks-floats", 3, dtype=F32)
    product("product-one-face", reals(1, 128), reals(1000, 128).T)
    product("product-by-rows", reals(12, 32), reals(32, 6400))
    saliency, out = reals(160, 160), reals(480, 640)
    plain("product-resize", clops.resize, saliency, (640, 480), opencv=lambda: cv2.resize(saliency, (640, 480), out))
