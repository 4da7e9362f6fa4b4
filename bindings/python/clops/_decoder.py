"""From a detector's raw outputs to boxes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from . import _native
from ._arrays import Quant
from ._device import Device, DeviceLike, device_for
from ._operand import as_operand
from ._picture import Size, described
from ._pipeline import Pipeline
from ._value import Value


class Found:
    """What a decoder found in one picture. Each array has a row for each box, best first.

    `rows` has x1, y1, x2, y2, score and class. `keypoints`, `angles` and `coefficients` are None unless the head has them.
    `left_out` candidates were not looked at, for lack of room.
    In a `Pipeline`, or with `trim=False`, the arrays keep all their room, and `count` says how much is in use.
    """

    keypoints: Any = None
    angles: Any = None
    coefficients: Any = None

    def __init__(self, rows: Any, count: Any, left_out: Any) -> None:
        self.rows, self.count, self.left_out = rows, count, left_out

    def __repr__(self) -> str:
        return f"Found({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"


def settings_of(
    *,
    classes: int,
    logits: bool | Literal["softmax"],
    size: Size | None = None,
    layout: str = "nchw",
    score: float = 0.25,
    iou: float | None = None,
    most: int = 300,
    across_classes: bool = False,
    multi_label: bool = False,
    keypoints: int | tuple[int, int] | None = None,
    angles: bool = False,
    coefficients: int | None = None,
    bins: int | None = None,
    anchors: Any = (),
    priors: Any = (),
    variances: tuple[float, float] = (0.1, 0.2),
    corners: bool | None = None,
    frame: Size | None = None,
    tiles: Any = (),
    crop: tuple[int, int, int, int] | None = None,
    rotate: int = 0,
    mirror: bool = False,
    fit: str = "letterbox",
    short_side: int | None = None,
) -> tuple[Any, ...]:
    if layout not in ("nchw", "nhwc"):
        raise ValueError(f"{layout!r} is none of nchw, nhwc")
    if (frame is None or size is None) and (frame, crop, rotate, mirror, fit, short_side) != (
        None,
        None,
        0,
        False,
        "letterbox",
        None,
    ):
        raise TypeError("the way back to a frame needs frame= and the model's size=")
    extra = ((keypoints, 3) if keypoints is not None and np.ndim(keypoints) == 0 else keypoints, angles, coefficients)
    scores = logits if isinstance(logits, str) else "logits" if logits else "probabilities"
    lists = np.reshape(anchors, (-1, 2)).tolist(), np.reshape(priors, (-1, 4)).tolist()
    rectangles = list(map(tuple, np.reshape(tiles, (-1, 4)).tolist()))
    model = (classes, scores, size, layout == "nhwc", *extra, bins, *lists, variances, corners)
    back = described(frame, size, crop, rotate, mirror, fit, short_side) if frame and size else ()
    return ((*model, score, iou, most, across_classes, multi_label, rectangles), *back)


# A wrong keyword is reported under this name.
settings_of.__qualname__ = "Decoder"


def _unpacked(outputs: tuple[Any, ...]) -> tuple[Any, ...]:
    """Runtimes return a list, which NumPy would stack."""
    is_list = len(outputs) == 1 and type(outputs[0]) in (list, tuple) and all(hasattr(it, "shape") for it in outputs[0])
    return tuple(outputs[0]) if is_list else outputs


class Decoder:
    """Turns a detector's raw outputs into boxes. It reads the scores once, and decodes only the anchors that pass.

    `family` is a name such as "yolov8", "yolo11-pose", "yolov5", "yolox", "yolo26", "ssd" or "blazeface", and `outputs` are
    examples of the model's, or one list of them. Four axes are NCHW unless `layout="nhwc"`, and five are NC1HWC2. 8-bit ones need `quant`,
    a scale and a zero point for each. It needs the model's `size` and `classes`, and `logits`: whether the scores still
    need their sigmoid, or "softmax".

    `score`, `iou`, `most`, `across_classes` and `multi_label` say what is kept. A head may have `keypoints=17`, or
    `(17, 2)` with no visibility, `angles=True` or `coefficients=32`. With the `frame`'s size, and any `fit`, `crop`,
    `rotate` and `mirror` that `prepare` had, results are in its pixels. `tiles` are the crops of the frame that a batch shows,
    whose results it merges. docs/selecting.md has the rest: `bins`, `anchors`, `priors`, `variances` and `corners`.
    """

    def __init__(
        self,
        family: str,
        *outputs: Any,
        quant: Sequence[Quant | None] | None = None,
        device: DeviceLike = None,
        threads: int = 1,
        **settings: Any,
    ) -> None:
        outputs = _unpacked(outputs)
        if quant is not None and len(quant) != len(outputs):
            raise ValueError(f"quant needs a scale and a zero point for each of the {len(outputs)} outputs")
        likes = [(it.shape, it.dtype.newbyteorder("=")) for it in map(as_operand, outputs)]
        given, chosen = list(zip(likes, quant or [None] * len(likes))), device_for(outputs, device)
        made = _native.decoder(family, given, settings_of(**settings), chosen._native if chosen else None, threads)
        self._take(*made, chosen)

    def _take(self, runner: _native.Runner, extra: str | None, device: Device | None) -> None:
        self._pipeline, self._extra = Pipeline._of(runner, device), extra

    def __call__(self, *outputs: Any, trim: bool = True) -> Any:
        """A `Found`, or for a batch of several pictures a list of them.

        With `trim=False` it is always one, and a device is not waited for. Called on `Value`s, it becomes steps of their pipeline.
        """
        results = self._pipeline._run(self._pipeline._runner, _unpacked(outputs), None)
        if not trim or type(results[0]) is Value:
            return self._found(*results)
        if self._pipeline.device:
            results = tuple(map(np.asarray, results))
        return list(map(self._trimmed, *results)) if results[1].ndim else self._trimmed(*results)

    def _trimmed(self, rows: Any, count: Any, left_out: Any, extra: Any = None) -> Found:
        count = int(count)
        return self._found(rows[:count], count, int(left_out), None if extra is None else extra[:count])

    def _found(self, rows: Any, count: Any, left_out: Any, extra: Any = None) -> Found:
        found = Found(rows, count, left_out)
        if self._extra:
            setattr(found, self._extra, extra)
        return found

    @property
    def pipeline(self) -> Pipeline:
        """Its steps, whose results are the rows, their count, the count left out, and any extra."""
        return self._pipeline
