"""Runs an application of bindings/*/examples on videos of a photograph, beside the model's own code.

usage: application.py COMMAND...
"""

import contextlib
import re
import shlex
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from nudenet import NudeDetector, nudenet
from skimage import data

# GStreamer pads rows to four bytes.
WIDTH, HEIGHT, FRAMES = 642, 482, 3
SIZE = f"width={WIDTH} height={HEIGHT}"
NAMES: list[str] = vars(nudenet)["__labels"]
# The colour of a woman's face, which is class 1.
PINK = 255, 80, 200


def launch(pipeline: str) -> None:
    subprocess.run(["gst-launch-1.0", "--quiet", *shlex.split(pipeline)], check=True)


def frames_of(source: str) -> Any:
    launch(f"{source} ! videoconvert ! video/x-raw,format=RGBx ! filesink location=frames.rgb")
    return np.fromfile("frames.rgb", np.uint8).reshape(FRAMES, HEIGHT, WIDTH, 4)[..., :3].copy()


def sources() -> list[str]:
    """A compressed video in BT.709, and a decoder's padded planes in full range. Two faces drift through them."""
    photograph = cv2.imread(f"{data.data_dir}/astronaut.png", cv2.IMREAD_COLOR_RGB)
    assert photograph is not None
    half = cv2.resize(photograph[:255, 140:310], (360, 540))
    scene = cv2.cvtColor(np.hstack([half, half[:, ::-1] // 4 * 3]), cv2.COLOR_RGB2RGBA)
    np.stack([scene[12 * it :, 30 * it :][:HEIGHT, :WIDTH] for it in range(FRAMES)]).tofile("scene.rgb")
    start = f"filesrc location=scene.rgb ! rawvideoparse format=rgbx {SIZE} ! videoconvert"
    launch(
        f"{start} ! video/x-raw,colorimetry=bt709 ! vp8enc target-bitrate=9000000 ! webmmux ! filesink location=in.webm"
    )

    launch(f"{start} ! video/x-raw,format=NV12,colorimetry=1:4:0:0 ! filesink location=tight.nv12")
    tight = np.fromfile("tight.nv12", np.uint8).reshape(FRAMES, HEIGHT * 3 // 2, -1)
    padded = np.full((FRAMES, 768, 704), 255, np.uint8)
    padded[:, :HEIGHT, :WIDTH], padded[:, 512 : 512 + HEIGHT // 2, :WIDTH] = np.split(tight[..., :WIDTH], [HEIGHT], 1)
    padded.tofile("padded.nv12")
    layout = f"plane-strides=<704,704> plane-offsets=<0,{704 * 512}> frame-size={704 * 768} colorimetry=1:4:0:0"
    return [
        "filesrc location=in.webm ! decodebin",
        f"filesrc location=padded.nv12 ! rawvideoparse format=nv12 {SIZE} {layout}",
    ]


def overlap(a: Any, b: Any) -> float:
    shared = np.prod((np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2])).clip(0))
    return float(shared / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - shared))


def check(application: list[str], source: str) -> int:
    sink = "video/x-raw,format=Y444,colorimetry=1:4:0:0 ! jpegenc quality=100 ! matroskamux ! filesink location=out.mkv"
    launch(f"{source} ! videoconvert ! video/x-raw,format=NV12 ! videoconvert ! {sink}")
    plain = frames_of("filesrc location=out.mkv ! decodebin")
    printed = subprocess.check_output([*application, source, sink], text=True, timeout=300)
    lines = re.findall(r"^(\d+): (\w+) (\S+) at (.*)", printed, re.MULTILINE)
    given, drawn, detector = frames_of(source), frames_of("filesrc location=out.mkv ! decodebin"), NudeDetector()
    for number, (before, after) in enumerate(zip(given, drawn, strict=True)):
        found = [
            (name, float(score), np.array(box.split(), int)) for at, name, score, box in lines if int(at) == number
        ]
        expected = detector.detect(before)
        assert len(found) == len(expected) >= 2, (found, expected)
        # JPEG fills its last blocks with whatever the padding holds.
        is_clear = np.zeros((HEIGHT, WIDTH), bool)
        is_clear[: HEIGHT // 16 * 16, : WIDTH // 16 * 16] = True
        for wanted in expected:
            x, y, width, height = wanted["box"]
            corners = np.array([x, y, x + width, y + height])
            name, score, box = max(found, key=lambda it: overlap(it[2], corners))
            # The package puts black margins on one side, and a letterbox grey ones on both.
            assert name == wanted["class"] and overlap(box, corners) > 0.9, (found, expected)
            assert abs(score - wanted["score"]) < 0.05, (found, expected)
            label = after[box[1] - 15 : box[1] - 1, box[0] + 2 : box[0] + 60].reshape(-1, 3)
            # GStreamer's conversions darken it a little. The other matrix or range would be further off.
            assert np.abs(np.median(label, 0) - PINK).max() <= 9, np.median(label, 0)
            is_clear[max(0, box[1] - 28) : box[3] + 12, box[0] - 12 : box[2] + 64] = False
        assert is_clear.mean() > 0.3 and (after == plain[number])[is_clear].all()
    return len(lines)


def main(*command: str) -> None:
    application = [*command, str(files("nudenet") / "320n.onnx"), "320", "names.txt"]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("names.txt").write_text("".join(f"{name}\r\n" for name in NAMES), "utf-8-sig")
        objects = sum(check(application, source) for source in sources())
        failed = subprocess.run(
            [*application, "filesrc location=names.txt ! decodebin", "fakesink"],
            capture_output=True,
            check=False,
            timeout=300,
        )
        assert failed.returncode == 1 and b"error: " in failed.stderr, failed
    print(f"{Path(command[-1]).name}: found and drew the model's own {objects} objects")


if __name__ == "__main__":
    main(*sys.argv[1:])
