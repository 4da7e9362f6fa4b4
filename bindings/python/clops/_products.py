"""Small matrix products, resized tensors, and the masks that are made of both."""

from __future__ import annotations

from typing import Any

from ._apply import apply
from ._arrays import Quant, typed
from ._device import DeviceLike
from ._operand import alike
from ._picture import I32, Size, described, reals

__all__ = ["masks", "matmul", "resize"]


def matmul(
    a: Any,
    b: Any,
    *,
    quant: tuple[Quant | None, Quant | None] | None = None,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """As NumPy's, for products with one small side, such as faces against a gallery's `.T`.

    Each is f32, f16, or 8 bits with its scale and zero point in `quant`. The result is f16 if both are, and else f32.
    """
    if quant is not None and (len(quant) != 2 or not all(it is None or hasattr(it, "__len__") for it in quant)):
        raise ValueError("quant needs a scale and a zero point, or None, for each of the two inputs")
    return apply("matmul", (None, None) if quant is None else tuple(quant), alike((a, b)), out, device)


def resize(x: Any, size: Size, *, coordinates: str = "half_pixel", out: Any = None, device: DeviceLike = None) -> Any:
    """Resizes the last two axes of f32, f16 or 8-bit codes linearly, to a width and a height. `prepare` resizes pictures.

    `coordinates` is half_pixel, pytorch_half_pixel, align_corners or asymmetric, as in ONNX.
    In a `Pipeline`, an `argmax` over the axis before those, or a comparison with a number, stores no resized values.
    """
    return apply("resize", (size, coordinates), (x,), out, device)


def masks(
    coefficients: Any,
    prototypes: Any,
    boxes: Any,
    size: Size,
    *,
    count: Any = None,
    quant: Quant | None = None,
    layout: str = "nchw",
    separate: bool = False,
    frame: Size | None = None,
    crop: tuple[int, int, int, int] | None = None,
    rotate: int = 0,
    mirror: bool = False,
    fit: str = "letterbox",
    short_side: int | None = None,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """A segmenter's masks, as one map of the model's `size` in which 0 is nothing and `i + 1` is object `i`.

    `coefficients` [n, channels], `boxes` [n, 4 or 6] and `count` are a decoder's. `prototypes` of 8 bits need their
    `quant`. Their channels come first unless `layout="nhwc"`, and five axes are NC1HWC2.
    Where two objects meet, the lower wins. The map is u8, or u16 if n is over 255. `separate` gives a bool map for each.
    With the `frame`'s size, and any `fit`, `crop`, `rotate` and `mirror` that `prepare` had, the boxes and the map are in its pixels.
    """
    if layout not in ("nchw", "nhwc"):
        raise ValueError(f"{layout!r} is none of nchw, nhwc")
    given = reals(coefficients), prototypes, reals(boxes)
    operands, settings = given if count is None else (*given, typed(count, I32)), (layout[1:], quant, separate)
    if frame is not None:
        back = described(frame, size, crop, rotate, mirror, fit, short_side)
        return apply("masks_in_frame", (*settings, *back), operands, out, device)
    if (crop, rotate, mirror, fit, short_side) != (None, 0, False, "letterbox", None):
        raise TypeError("the way back to a frame needs frame=")
    return apply("masks", (size, *settings), operands, out, device)
