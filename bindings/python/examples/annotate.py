"""Draws what a YOLOv8 or YOLO11 finds on a video or a camera's stream. ONNX Runtime takes the place of the NPU.

usage: annotate.py MODEL.onnx SIDE NAMES.txt SOURCE SINK

SIDE is that of the model's input, and NAMES has a line for each class. SOURCE and SINK are GStreamer's, such as
"filesrc location=in.mp4 ! decodebin" or "v4l2src", and "vp8enc deadline=1 ! webmmux ! filesink location=out.webm".
It needs Debian's python3-gst-1.0 and gir1.2-gst-plugins-base-1.0, and PyPI's onnxruntime.
"""

from __future__ import annotations

import contextlib
import os
import sys
from itertools import count
from pathlib import Path
from typing import Any

import clops
import gi
import onnxruntime

gi.require_versions({"Gst": "1.0", "GstVideo": "1.0"})
from gi.repository import Gst, GstVideo


def infer(npu: Any, nv12: Any, frame: dict[str, Any], side: int) -> Any:
    # With RKNNLite, which normalises by itself, this function is:
    #     return npu.inference(inputs=[clops.prepare(nv12, (side, side), **frame)[None]])
    planes = clops.prepare(nv12, (side, side), **frame, std=255, dtype="f4", layout="chw")
    return npu.run(None, {"images": planes[None]})


def describe(caps: Any, buffer: Any) -> dict[str, Any]:
    """A decoder or a camera may name its own layout. Otherwise it is GStreamer's, whose rows are padded too."""
    width, height = caps.get_value("width"), caps.get_value("height")
    layout = GstVideo.buffer_get_video_meta(buffer) or GstVideo.buffer_add_video_meta(
        buffer, GstVideo.VideoFrameFlags.NONE, GstVideo.VideoFormat.NV12, width, height
    )
    colour = GstVideo.VideoColorimetry()
    colour.from_string(caps.get_string("colorimetry") or "0:0:0:0")
    return {
        "format": "nv12",
        "frame": (width, height),
        "pitch": layout.stride[:2],
        "offsets": layout.offset[:2],
        "matrix": colour.matrix.value_nick if colour.matrix else "bt709" if height > 576 else "bt601",
        "full_range": colour.range.value_nick == "0-255",
    }


def play(description: str) -> Any:
    def stop_on_error(_: Any, message: Any) -> None:
        print("error:", message.parse_error()[0].message, file=sys.stderr, flush=True)
        os._exit(1)

    pipeline = Gst.parse_launch(description)
    pipeline.get_bus().enable_sync_message_emission()
    pipeline.get_bus().connect("sync-message::error", stop_on_error)
    pipeline.set_state(Gst.State.PLAYING)
    return pipeline


def main(model: str, side: int, names: list[str], source: str, sink: str) -> None:
    npu, decoders = onnxruntime.InferenceSession(model), {}
    Gst.init(None)
    reader = play(f"{source} ! videoconvert ! video/x-raw,format=NV12 ! appsink name=end sync=false max-buffers=2")
    writer = play(f"appsrc name=end format=time block=true ! videoconvert ! {sink}")
    frames, encoder = reader.get_by_name("end"), writer.get_by_name("end")

    with contextlib.suppress(KeyboardInterrupt):
        for number, sample in zip(count(), iter(lambda: frames.emit("pull-sample"), None)):
            # The video's decoder may still need its own.
            buffer, caps = sample.get_buffer().copy_deep(), sample.get_caps()
            frame = describe(caps[0], buffer)
            with buffer.map(Gst.MapFlags.READ | Gst.MapFlags.WRITE) as memory:
                outputs, size = infer(npu, memory.data, frame, side), frame["frame"]
                if size not in decoders:
                    decoders[size] = clops.Decoder(
                        "yolov8", outputs, size=(side, side), classes=len(names), logits=False, frame=size
                    )
                rows = decoders[size](outputs).rows
                clops.draw(memory.data, **frame, rows=rows, names=names)
            for *box, score, label in rows.tolist():
                print(f"{number}: {names[int(label)]} {score:.2f} at", *(f"{it:.0f}" for it in box))
            encoder.set_property("caps", caps)
            encoder.emit("push-buffer", buffer)

    reader.set_state(Gst.State.NULL)
    encoder.emit("end-of-stream")
    writer.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, Gst.MessageType.EOS)
    writer.set_state(Gst.State.NULL)


if __name__ == "__main__":
    if len(sys.argv) != 6:
        sys.exit(__doc__)
    names = Path(sys.argv[3]).read_text("utf-8-sig").rstrip().splitlines()
    main(sys.argv[1], int(sys.argv[2]), names, *sys.argv[4:])
