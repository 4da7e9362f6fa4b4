"""`clops detect`, against a detector's last steps written in NumPy."""

import os

import numpy as np
import onnx
import onnx_tails
from command import assert_refused, assert_same, clops, on_each_device, result
from PIL import Image


def detections(head, score, iou, most):
    scores, classes = head[4:].max(0), head[4:].argmax(0)
    corners = np.concatenate([head[:2] - head[2:4] / 2, head[:2] + head[2:4] / 2]).T
    areas, kept = np.prod(corners[:, 2:] - corners[:, :2], 1), []
    for anchor in [it for it in np.argsort(-scores, stable=True) if scores[it] > np.float32(score)]:
        others = [it for it in kept if classes[it] == classes[anchor]]
        low, high = np.maximum(corners[others], corners[anchor]), np.minimum(corners[others], corners[anchor])
        shared = np.prod((high[:, 2:] - low[:, :2]).clip(0), 1)
        if len(kept) < most and not np.any(shared / (areas[others] + areas[anchor] - shared) > np.float32(iou)):
            kept.append(anchor)
    return np.column_stack([corners, scores, classes]).astype("f4")[kept]


@on_each_device
def test_seeded_heads_equal_numpy(device):
    for seed in range(12):
        random = np.random.default_rng(seed)
        codes = random.integers(1, 256, (4 + random.choice([1, 3, 80]), random.choice([7, 300, 2100])), "u1")
        real = codes * np.float32(1 / 255)
        head, flags = [
            (real, ""),
            (real[None].astype("f2"), ""),
            (codes, f"--quant {1 / 255}:0"),
            (np.asfortranarray(codes.astype("i2") - 128, "i1"), f"--quant {1 / 255}:-128"),
        ][seed % 4]
        score, iou, most = random.choice([0.25, 0.97]), random.choice([0.1, 0.45]), random.choice([20, 300])
        np.save("head.npy", head)
        found = result(f"detect head.npy {flags} --score {score} --iou {iou} --max {most} --device {device}")
        assert_same(found, detections(real if flags else head.reshape(real.shape).astype("f4"), score, iou, most), seed)


def test_boxes_go_back_through_the_letterbox():
    # The photograph is halved, and lies 16 rows down in the model's input.
    Image.new("L", (128, 64)).save("photo.png")
    np.save("head.npy", np.float32([[20, 9e9], [30, 0], [10, 9], [8, 9], [0.9, 0.8]]))
    rows = result("detect head.npy --draw photo.png --size 64x64 --picture boxes.png")
    assert_same(rows[0], np.float32([15, 26, 25, 34, 0.9, 0]))
    assert Image.open("boxes.png").getbbox() == (30, 20, 50, 36)
    # An 8-bit export has its boxes from 0 to 1.
    np.save("codes.npy", np.int8([[40], [60], [20], [16], [115]]))
    clops(f"detect codes.npy --quant {1 / 128}:0 --draw photo.png --size 64x64 --picture codes.png -o out.npy")
    assert Image.open("codes.png").getbbox() == (30, 20, 50, 36)


@on_each_device
def test_raw_outputs_by_their_family_and_by_their_model(device):
    # Cell 5 of row 3 sees class 17, two cells far to each side, on the finest of three levels in blocks of 16.
    names = []
    for side in 8, 4, 2:
        bins, logits = np.full((1, 4, side, side, 16), -128, "i1"), np.full((1, 2, side, side, 16), -128, "i1")
        if side == 8:
            bins[0, :, 3, 5, 2], logits[0, 1, 3, 5, 1] = 127, 0
        names += [f"bins{side}.npy", f"logits{side}.npy"]
        np.save(names[-2], bins)
        np.save(names[-1], logits)
    onnx.save(onnx_tails.yolov8(20).model("output0"), "tail.onnx")
    line = f"detect {' '.join(names)} {'--quant 0.5:0 ' * 6} --size 64x64 --device {device}"
    for way in "--family yolov8 --scores logits", "--model tail.onnx":
        assert_same(result(f"{line} {way} --classes 20"), np.float32([[28, 12, 60, 44, 0.5, 17]]))
        assert_same(result(f"{line} {way} --classes 20 --frame 128x96"), np.float32([[56, 8, 120, 72, 0.5, 17]]))
        assert_refused(f"{line} {way} --classes 80", "bins8.npy", "80")
    clops(f"{line} -o new.npy", status=2)
    clops(f"{line} --family yolov8 --classes 20 -o new.npy", status=2)


def test_keypoints_go_to_a_file_of_their_own():
    np.save("head.npy", np.float32([[[20, 9], [30, 0], [10, 9], [8, 9], [0.9, 0.1], [21, 0], [31, 0]]]))
    line = "detect head.npy --family yolov8 --scores probabilities --classes 1 --keypoints 1:2 --extra points.npy"
    assert_same(result(line), np.float32([[15, 26, 25, 34, 0.9, 0]]))
    assert_same(np.load("points.npy"), np.float32([[[21, 31]]]))


def test_nothing_found_and_too_much_found():
    np.save("head.npy", np.float32([[0, 10, 20], [0, 0, 0], [1, 1, 1], [1, 1, 1], [0.9, 0.8, 0.7]]))
    assert result("detect head.npy --score 0.95").shape == (0, 6)
    assert "2 more candidates" in clops("detect head.npy --max 1 -o out.npy").stderr
    assert "warning" not in clops("detect head.npy --max 3 -o out.npy").stderr
    np.save("turned.npy", np.zeros((8400, 84), "f4"))
    assert_refused("detect turned.npy", "turned.npy", "transpose it")


def test_refusals():
    for name, head in {
        "codes": np.zeros((6, 9), "i1"),
        "short": np.zeros((4, 9), "f4"),
        "f64": np.zeros((6, 9)),
    }.items():
        np.save(name, head)
    assert_refused("detect codes.npy", "codes.npy", "--quant")
    assert_refused("detect short.npy", "short.npy", "4 rows")
    assert_refused("detect f64.npy", "f64 is not supported")
    assert_refused("detect codes.npy --quant 1:0 --draw none.png --size 8x8 --picture boxes.png", "none.png")
    for flags in ["--iou 1.5", "--score nan", "--draw a.png", "--draw a.png --size 8x8 --picture ./new.npy"]:
        clops(f"detect codes.npy --quant 1:0 {flags} -o new.npy", status=2)
    assert not os.path.exists("new.npy")
