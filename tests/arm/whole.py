"""A frame of bindings/python/examples/annotate.py without its model, beside the same in OpenCV and NumPy."""

from typing import Any

import clops
import cv2
import numpy as np
from measure import F32, Array, codes, job, rng
from segmenting import scattered

NAMES = [f"class {number}" for number in range(80)]


def head_of(objects: int) -> Array:
    """Ten anchors see each object."""
    head, corners = rng.random((1, 84, 8400), F32) / 100, scattered(objects, 640, 360) + F32(140) * (np.arange(4) % 2)
    anchors, owners = rng.choice(8400, 10 * objects, replace=False), np.arange(10 * objects) // 10
    boxes = np.hstack([(corners[:, :2] + corners[:, 2:]) / 2, corners[:, 2:] - corners[:, :2]])
    head[0, :4, anchors] = boxes[owners] + rng.uniform(-2, 2, (len(owners), 4))
    head[0, 4 + owners, anchors] = rng.uniform(0.3, 0.95, len(owners))
    return head


def by_opencv(nv12: Array, head: Array) -> tuple[Any, int]:
    """It draws on the planes, so that it need not convert the frame back."""
    height, width = len(nv12) * 2 // 3, nv12.shape[1]
    small = cv2.resize(cv2.cvtColor(nv12, cv2.COLOR_YUV2RGB_NV12), (640, 360))
    planes = cv2.dnn.blobFromImage(
        cv2.copyMakeBorder(small, 140, 140, 0, 0, cv2.BORDER_CONSTANT, value=[114] * 3), 1 / 255
    )

    scores = head[0, 4:].max(0)
    (anchors,) = np.nonzero(scores > 0.25)
    scores, classes, boxes = scores[anchors], head[0, 4:][:, anchors].argmax(0), head[0, :4][:, anchors].T
    boxes[:, :2] -= boxes[:, 2:] / 2 + np.array([0, 140])
    kept = cv2.dnn.NMSBoxesBatched(boxes.tolist(), scores.tolist(), classes.tolist(), 0.25, 0.45)

    luma, chroma, scale = nv12[:height], nv12[height:].reshape(-1, width // 2, 2), height // 540
    for row in kept:
        x, y, across, down = (boxes[row] * (width / 640)).astype(int).tolist()
        for box, thickness in ((x, y, across, down), 2 * scale), ((x, y - 16 * scale, 96 * scale, 16 * scale), -2):
            cv2.rectangle(luma, box, 145, thickness)
            cv2.rectangle(chroma, [it // 2 for it in box], (54, 34), thickness // 2)
        cv2.putText(
            luma, f"{NAMES[classes[row]]} {scores[row]:.2f}", (x, y - 4), cv2.FONT_HERSHEY_SIMPLEX, scale / 2, 16
        )
    return planes, len(kept)


def frame(name: str, width: int, height: int) -> None:
    nv12, head = codes(height * 3 // 2, width), head_of(8)
    decoder = clops.Decoder("yolov8", head, size=(640, 640), classes=80, logits=False, frame=(width, height))

    def by_clops() -> tuple[Any, int]:
        planes, rows = (
            clops.prepare(nv12, (640, 640), format="nv12", std=255, dtype=F32, layout="chw"),
            decoder(head).rows,
        )
        clops.draw(nv12, format="nv12", rows=rows, names=NAMES)
        return planes, len(rows)

    job(name, clops=by_clops, opencv=lambda: by_opencv(nv12, head))
    assert by_clops()[1] == by_opencv(nv12, head)[1] == 8


def frames() -> None:
    frame("whole-1080p", 1920, 1080)
    frame("whole-720p", 1280, 720)
