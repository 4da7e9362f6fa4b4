"""Draws what a YOLOv8 or YOLO11 export finds in a photograph. ONNX Runtime takes the place of the NPU.

usage: yolo.py MODEL.onnx CLASSES PHOTO PICTURE      after: pip install onnx onnxruntime pillow
"""

import sys

import clops
import numpy as np
import onnx
import onnxruntime
from PIL import Image, ImageDraw, ImageOps

DEFAULT_SIDE = 640


def main(path: str, classes: str, photo_path: str, picture_path: str) -> None:
    # The NPU gets the convolutions, and clops what follows them.
    tail, model = clops.Model(path).tail(), onnx.load(path)
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in tail.inputs)
    npu = onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    (wanted,) = npu.get_inputs()
    height, width = (it if isinstance(it, int) else DEFAULT_SIDE for it in wanted.shape[2:])
    dtype = np.float16 if "16" in wanted.type else np.float32

    photo = ImageOps.exif_transpose(Image.open(photo_path)).convert("RGB")
    planes = clops.prepare(np.asarray(photo), (width, height), std=255, dtype=dtype, layout="chw")
    features = npu.run(tail.inputs, {wanted.name: planes[None]})
    # Build this once, and call it for each frame.
    decoder = tail.decoder(*features, classes=int(classes), size=(width, height), frame=photo.size)

    pen = ImageDraw.Draw(photo)
    for *box, score, label in decoder(*features).rows.tolist():
        print(f"class {label:.0f}, score {score:.2f}, box", *(f"{it:.0f}" for it in box))
        pen.rectangle(box, outline="yellow", width=3)
        pen.text((box[0] + 5, box[1] + 5), f"{label:.0f}: {score:.2f}", fill="yellow")
    photo.save(picture_path)


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
