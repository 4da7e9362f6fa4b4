"""Models that others trained, against their own decoding and cropping. tests/python installs their packages."""

from importlib.resources import files

import clops
import cv2
import numpy as np
import onnx
import onnxruntime
from ai_edge_litert.interpreter import Interpreter
from mediapipe.python.solutions.face_detection import FaceDetection
from nudenet import NudeDetector
from numpy.testing import assert_allclose
from rapidocr import RapidOCR
from skimage.data import astronaut


def four_faces(side):
    face = clops.prepare(astronaut(), (side // 2, side // 2), crop=(130, 30, 200, 200), filter="bilinear")
    return np.vstack([np.hstack([face, face[:, ::-1]]), np.hstack([face[:, ::-1] // 2, face // 4 * 3])])


def test_a_yolov8_by_its_family_and_from_its_file():
    path, picture = str(files("nudenet") / "320n.onnx"), four_faces(320)
    expected = NudeDetector().detect(picture)
    tail, model = clops.Model(path).tail(), onnx.load(path)
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in tail.inputs)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    outputs = session.run(
        tail.inputs, {"images": clops.prepare(picture, (320, 320), std=255, dtype="f4", layout="chw")[None]}
    )

    assert len(expected) >= 4
    settings = {"size": (320, 320), "classes": 18, "across_classes": True}
    for decoder in tail.decoder(*outputs, **settings), clops.Decoder("yolov8", *outputs, logits=True, **settings):
        rows = decoder(*outputs).rows
        assert_allclose(rows[:, 4], [it["score"] for it in expected], atol=1e-5)
        # The package truncates its boxes.
        assert_allclose(
            np.hstack([rows[:, :2], rows[:, 2:4] - rows[:, :2]]) - 0.5, [it["box"] for it in expected], atol=0.501
        )


def test_a_reader_gets_the_lines_of_a_tilted_page():
    lines = [
        f"{count} {words}"
        for count in (17, 402)
        for words in ("boxes of apples", "trains at noon", "green bottles", "letters to write")
    ]
    page = np.full((720, 720, 3), 235, np.uint8)
    for number, line in enumerate(lines):
        cv2.putText(page, line, (170, 200 + 48 * number), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (20, 20, 20), 2, cv2.LINE_AA)
    page = cv2.warpAffine(page, cv2.getRotationMatrix2D((360, 360), 12, 1), (720, 720), borderMode=cv2.BORDER_REPLICATE)
    ocr = RapidOCR()
    expected = ocr(page, use_cls=False)
    assert list(expected.txts) == lines

    matrices = clops.transforms_from_corners(expected.boxes, (320, 48))
    settings = {"border": "edge", "mean": 127.5, "std": 127.5, "dtype": "f4", "layout": "chw"}
    scores = ocr.text_rec.session(clops.prepare(page, (320, 48), transforms=matrices, **settings))
    assert [text for text, _ in ocr.text_rec.postprocess_op(scores)[0]] == lines


def test_blazeface():
    picture = four_faces(128)
    with FaceDetection(0.5, 0) as graph:
        expected = graph.process(picture).detections
    model = Interpreter(str(files("mediapipe") / "modules/face_detection/face_detection_short_range.tflite"))
    model.allocate_tensors()
    model.set_tensor(0, clops.prepare(picture, (128, 128), mean=127.5, std=127.5, dtype="f4")[None])
    model.invoke()
    outputs = [model.get_tensor(it["index"]) for it in model.get_output_details()]
    grids = [
        ((x + 0.5) / side, (y + 0.5) / side, 1, 1)
        for side, count in [(16, 2), (8, 6)]
        for y, x, _ in np.ndindex(side, side, count)
    ]
    found = clops.Decoder("blazeface", *outputs, size=(128, 128), classes=1, logits=True, priors=grids, score=0.5)(
        *outputs
    )

    assert len(expected) >= 4
    assert_allclose(found.rows[:, 4], [it.score[0] for it in expected], atol=1e-4)
    boxes = [it.location_data.relative_bounding_box for it in expected]
    assert_allclose(
        found.rows[:, :4] / 128,
        [(it.xmin, it.ymin, it.xmin + it.width, it.ymin + it.height) for it in boxes],
        atol=1e-4,
    )
    points = [[(point.x, point.y) for point in it.location_data.relative_keypoints] for it in expected]
    assert_allclose(found.keypoints / 128, points, atol=1e-4)
