"""Warps, and frames for an encoder, beside the calls that applications chain."""

import cv2
import numpy as np
from kinds import prepared
from measure import F32, Array, codes, job, rng
from others import libyuv

INVERSE = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
HD = 1920, 1080


def turned(count: int, scale: float) -> Array:
    """Matrices from an output's pixels to those of a 1080p frame."""
    angles, corners = rng.uniform(-0.5, 0.5, count), rng.uniform(0.2, 0.6, (count, 2)) * HD
    sin, cos = scale * np.sin(angles), scale * np.cos(angles)
    return np.stack([cos, -sin, corners[:, 0], sin, cos, corners[:, 1]], 1).reshape(-1, 2, 3).astype(F32)


def warps() -> None:
    nv12, rgb, faces = codes(1620, 1920), codes(1080, 1920, 3), turned(8, 1.7)

    def decoded() -> Array:
        return cv2.cvtColor(nv12, cv2.COLOR_YUV2RGB_NV12, rgb)

    def aligned(picture: Array) -> list[Array]:
        return [cv2.warpAffine(picture, it, (112, 112), flags=INVERSE) for it in faces]

    ours = prepared(nv12, (112, 112), format="nv12", transforms=faces)
    job("warp-faces-nv12", clops=ours, opencv=lambda: aligned(decoded()))
    job("warp-faces-rgb", clops=prepared(rgb, (112, 112), transforms=faces), opencv=lambda: aligned(rgb))
    lines = np.concatenate([turned(12, 1.3), np.tile(np.array([[[1e-4, -2e-4, 1]]], F32), (12, 1, 1))], 1)
    job(
        "warp-text",
        clops=prepared(rgb, (320, 48), transforms=lines),
        opencv=lambda: [cv2.warpPerspective(rgb, it, (320, 48), flags=INVERSE) for it in lines],
    )
    camera, view = (np.array([[f, 0, x], [0, f, y], [0, 0, 1]], F32) for f, x, y in [(1200, 960, 540), (400, 320, 180)])
    distortion = np.array([-0.3, 0.1, 0, 0], F32)
    lens = cv2.initUndistortRectifyMap(camera, distortion, np.eye(3), view, (640, 360), cv2.CV_32FC2)[0]
    ours = prepared(nv12, (640, 360), format="nv12", map=lens)
    job("warp-lens", clops=ours, opencv=lambda: cv2.remap(decoded(), lens, np.empty(0), cv2.INTER_LINEAR))
    planes = codes(1080, 1920), codes(540, 960), codes(540, 960)
    job(
        "warp-to-i420",
        clops=prepared(rgb, HD, channels="i420"),
        opencv=lambda: cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420),
        libyuv=libyuv(("RAWToI420", rgb, *planes, *HD)),
    )


def formats() -> None:
    nv12, rgb, small = codes(1620, 1920), codes(720, 1280, 3), codes(810, 960)
    y, uv, rgba = nv12[:1080], nv12[1080:], codes(1080, 1920, 4)
    job(
        "format-to-rgba",
        clops=prepared(nv12, HD, format="nv12", channels="rgba", filter="bilinear-fast"),
        opencv=lambda: cv2.cvtColor(nv12, cv2.COLOR_YUV2RGBA_NV12, rgba),
        libyuv=libyuv(("NV12ToABGR", y, uv, rgba, *HD)),
    )
    ours = prepared(nv12, (960, 540), format="nv12", channels="nv12", filter="bilinear-fast")
    job("format-mosaic", clops=ours, libyuv=libyuv(("NV12Scale", y, uv, *HD, small[:540], small[540:], 960, 540, 2)))
    nv24, whole, model = codes(3240, 1920), codes(1080, 1920, 3), codes(360, 640, 3)
    planes = [nv24[:1080], nv24[1080:].reshape(1080, 1920, 2)]
    job(
        "format-nv24",
        clops=prepared(nv24, (640, 360), format="nv24"),
        opencv=lambda: cv2.resize(cv2.cvtColor(cv2.merge(planes, whole), cv2.COLOR_YUV2RGB, whole), (640, 360), model),
    )
    p010 = codes(1620, 3840)

    def narrowed() -> Array:
        return cv2.cvtColor(cv2.convertScaleAbs(p010.view("u2"), nv12, 1 / 256), cv2.COLOR_YUV2RGB_NV12, whole)

    ours = prepared(p010, (640, 360), format="p010")
    job("format-p010", clops=ours, opencv=lambda: cv2.resize(narrowed(), (640, 360), model))
    ours = prepared(rgb, (352, 352), fit="stretch", filter="area")
    job("format-area", clops=ours, opencv=lambda: cv2.resize(rgb, (352, 352), interpolation=cv2.INTER_AREA))
