"""The frame workloads of tests/harness/src/workloads/frames.rs, by the calls that users chain today.

On the CPU each peer has one thread, and writes into outputs that exist wherever it can.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from on_gpu import Timed
from workloads import Array, data

os.environ |= {"RAYON_NUM_THREADS": "1", "EDGEFIRST_DISABLE_GL": "1"}
MEAN, STD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)


@dataclass
class Frames:
    """`format` is nv12, bgr, or rgb for the antialiased one. Only an i8 output is not normalised or CHW."""

    format: str
    width: int
    height: int
    side: int
    dtype: str
    count: int = 1
    boxes: list[tuple[int, int, int, int]] = field(default_factory=list)
    matrices: list[Array] = field(default_factory=list)

    def pixels(self) -> Array:
        shape = (self.height * 3 // 2, self.width) if self.format == "nv12" else (self.height, self.width, 3)
        return data("u1", self.count, *shape)

    def letterbox(self) -> tuple[int, int]:
        """The resized height, and the margin above and below it."""
        height = round(self.height * self.side / self.width)
        return height, (self.side - height) // 2


def box(number: int) -> tuple[int, int, int, int]:
    width, height = 40 + number * 97 % 301, 40 + number * 173 % 301
    return number * 389 % (1920 - width), number * 241 % (1080 - height), width, height


def matrix(number: int) -> Array:
    angle, scale = number * 37 % 101 / 100 - 0.5, 1 + number % 11 / 10
    sin, cos = scale * np.sin(angle), scale * np.cos(angle)
    return np.array([[cos, -sin, 120 + number * 389 % 1480], [sin, cos, 120 + number * 241 % 640]], "f4")


WORKLOADS: dict[str, Callable[[], Frames]] = {
    "frame-nv12": lambda: Frames("nv12", 1920, 1080, 640, "int8"),
    "frame-5mp": lambda: Frames("nv12", 2592, 1944, 640, "int8"),
    "frame-bgr": lambda: Frames("bgr", 1024, 768, 640, "float32"),
    "frames-5mp": lambda: Frames("nv12", 2592, 1944, 640, "int8", 32),
    "frames-bgr": lambda: Frames("bgr", 1024, 768, 640, "float32", 64),
    "crops-nv12": lambda: Frames("nv12", 1920, 1080, 112, "float16", boxes=[box(number) for number in range(64)]),
    "faces-nv12": lambda: Frames("nv12", 1920, 1080, 112, "float16", matrices=[matrix(it) for it in range(64)]),
    "frame-antialias": lambda: Frames("rgb", 1920, 1080, 224, "float32"),
}


def opencv(work: Frames) -> Timed | None:
    """Its crops stay f32, since a blob cannot be f16."""
    import cv2

    if work.format == "rgb" or work.count > 1:
        return None
    cv2.setNumThreads(1)
    frame, (height, margin) = work.pixels()[0], work.letterbox()
    rgb, small, padded = (
        np.empty((*sides, 3), "u1") for sides in [(work.height, work.width), (height, work.side), (work.side,) * 2]
    )
    options = cv2.dnn.Image2BlobParams()
    options.mean, options.scalefactor, options.swapRB = MEAN, [1 / it for it in STD], work.format == "bgr"
    options.size = work.side, work.side
    inverse = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    blob = np.empty((len(work.boxes or work.matrices) or 1, 3, work.side, work.side), "f4")

    def call() -> Any:
        picture = cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12, rgb) if work.format == "nv12" else frame
        if work.boxes:
            crops = [picture[y : y + h, x : x + w] for x, y, w, h in work.boxes]
            return cv2.dnn.blobFromImagesWithParams(crops, blob, options)
        if work.matrices:
            crops = [cv2.warpAffine(picture, it, options.size, flags=inverse) for it in work.matrices]
            return cv2.dnn.blobFromImagesWithParams(crops, blob, options)
        cv2.resize(picture, (work.side, height), small)
        cv2.copyMakeBorder(small, margin, margin, 0, 0, cv2.BORDER_CONSTANT, padded, (114,) * 3)
        if work.dtype == "int8":
            return np.bitwise_xor(padded, 128, out=padded)
        return cv2.dnn.blobFromImageWithParams(padded, blob, options)

    return call, id


def normalised(picture: Array) -> Array:
    planes: Array = picture.transpose(2, 0, 1).astype("f4", order="C")
    planes -= np.array(MEAN, "f4")[:, None, None]
    planes /= np.array(STD, "f4")[:, None, None]
    return planes


def pillow(work: Frames) -> Timed | None:
    from PIL import Image

    if work.format != "rgb":
        return None
    picture, bilinear = Image.fromarray(work.pixels()[0]), Image.Resampling.BILINEAR
    return lambda: normalised(np.asarray(picture.resize((455, 256), bilinear))[16:240, 116:340]), id


def pytorch(work: Frames, device: str, compiled: bool = False) -> Timed | None:
    import torch
    from torch.nn.functional import grid_sample, interpolate, pad

    if (device == "cpu" and work.format != "rgb") or (compiled and (work.boxes or work.format == "rgb")):
        return None
    torch.set_num_threads(1)
    frames, (height, margin) = torch.from_numpy(work.pixels()).to(device), work.letterbox()
    mean, std = (torch.tensor(three, device=device)[:, None, None] for three in (MEAN, STD))

    if work.matrices:
        # From -1 to 1 across the frame. The grid is made beforehand, and all faces are rows of one picture.
        pixels = np.dstack([*np.meshgrid(*[range(work.side)] * 2), np.ones((work.side,) * 2)])
        positions = np.vstack([pixels @ it.T for it in work.matrices]) / (work.width - 1, work.height - 1) * 2 - 1
        grid = torch.from_numpy(positions[None]).float().to(device)

    def colours() -> Any:
        if work.format != "nv12":
            planes = frames.permute(0, 3, 1, 2)
            return planes.flip(1).float() if work.format == "bgr" else planes if device == "cpu" else planes.float()
        y = (frames[:, : work.height].float() - 16).clamp(min=0) * 1.164
        chroma = frames[:, work.height :].unflatten(2, (-1, 2)).float() - 128
        u, v = chroma.repeat_interleave(2, 1).repeat_interleave(2, 2).unbind(3)
        return torch.stack([y + 1.596 * v, y - 0.813 * v - 0.391 * u, y + 2.018 * u], 1).clamp(0, 255)

    def call() -> Any:
        rgb, size = colours(), (work.side, work.side)
        if work.format == "rgb":
            small = interpolate(rgb, (256, 455), mode="bilinear", antialias=True)[..., 16:240, 116:340]
        elif work.matrices:
            small = grid_sample(rgb, grid, align_corners=True)[0].unflatten(1, (-1, work.side)).transpose(0, 1)
        elif work.boxes:
            crops = [interpolate(rgb[..., y : y + h, x : x + w], size, mode="bilinear") for x, y, w, h in work.boxes]
            small = torch.cat(crops)
        else:
            small = pad(interpolate(rgb, (height, work.side), mode="bilinear"), (0, 0, margin, margin), value=114)
        if work.dtype == "int8":
            return (small.round() - 128).to(torch.int8).permute(0, 2, 3, 1).contiguous()
        return ((small.contiguous() - mean) / std).to(getattr(torch, work.dtype))

    wait = id if device == "cpu" else lambda _: torch.cuda.synchronize()
    return torch.compile(call, dynamic=False) if compiled else call, wait


def edgefirst(work: Frames) -> Timed | None:
    """It has no BGR, so it gets RGB. Each crop is a call."""
    from edgefirst.image import ImageProcessor, PixelFormat, Region

    if work.format == "rgb" or work.count > 1 or work.matrices:
        return None
    processor, is_plain = ImageProcessor(), work.dtype == "int8"
    frame = processor.create_image(
        work.width, work.height, PixelFormat.Nv12 if work.format == "nv12" else PixelFormat.Rgb
    )
    frame.from_numpy(work.pixels()[0])
    output = processor.create_image(
        work.side, work.side, PixelFormat.Rgb if is_plain else PixelFormat.PlanarRgb, work.dtype
    )
    calls: list[dict[str, Any]] = [{"source": Region(*box)} for box in work.boxes] or [
        {"letterbox": (114, 114, 114, 255)}
    ]
    return lambda: [
        processor.convert(frame, output, normalization=None if is_plain else (MEAN, STD), **it) for it in calls
    ], id


def kornia(work: Frames) -> Timed | None:
    """Its fused preprocessor takes no YUV on a CPU, so for NV12 this only converts and resizes."""
    import kornia_rs

    if work.format == "rgb" or work.count > 1 or work.boxes or work.matrices:
        return None
    frame, size = work.pixels().ravel(), (work.letterbox()[0], work.side)
    if work.format == "nv12":
        convert, resize = kornia_rs.imgproc.rgb_from_nv12, kornia_rs.imgproc.resize
        return lambda: resize(convert(frame, work.width, work.height), size, "bilinear", antialias=False), id
    fused = kornia_rs.Preprocessor(format="bgr", mean=[it / 255 for it in MEAN], std=[it / 255 for it in STD])
    return lambda: fused.run(frame, work.width, work.height, work.side, work.side), id


def fast_image_resize(work: Frames) -> Timed | None:
    """Through its author's Python package. It only resizes, and is given just the part that is kept."""
    from cykooz_resizer import CropBox, FilterType, ImageData, PixelType, ResizeAlg, ResizeOptions, Resizer

    if work.format != "rgb":
        return None
    frame = ImageData(work.width, work.height, PixelType.U8x3, work.pixels().tobytes())
    output, resizer = ImageData(work.side, work.side, PixelType.U8x3), Resizer()
    options = ResizeOptions(ResizeAlg.convolution(FilterType.bilinear), crop_box=CropBox(489.5, 67.5, 945, 945))
    return lambda: resizer.resize(frame, output, options), id


Peers = dict[str, Callable[[Frames], Timed | None]]
ON_GPU: Peers = {
    "PyTorch": lambda work: pytorch(work, "cuda"),
    "torch.compile": lambda work: pytorch(work, "cuda", compiled=True),
}
ON_CPU: Peers = {
    "OpenCV": opencv,
    "edgefirst-image": edgefirst,
    "kornia-rs": kornia,
    "fast_image_resize": fast_image_resize,
    "Pillow": pillow,
    "PyTorch": lambda work: pytorch(work, "cpu"),
}
