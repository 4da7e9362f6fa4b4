"""The warps of `clops prepare` against OpenCV's, which are given the converted frame."""

import cv2
import numpy as np
import pytest
from command import assert_refused, assert_same, clops, on_each_device, result
from skimage import data as photographs
from test_prepare import FORMATS, drawn_frame, drawn_size, save_raw

BORDERS = {"fill": cv2.BORDER_CONSTANT, "edge": cv2.BORDER_REPLICATE}


def drawn_matrices(random, count, frame, size):
    """Each turns, scales and slants an output, and puts its centre somewhere in the frame."""
    centred = np.array([[1, 0, -size[0] / 2], [0, 1, -size[1] / 2], [0, 0, 1]])
    matrices = []
    for angle, scale in zip(random.uniform(-3, 3, count), random.uniform(0.3, 3, count), strict=True):
        (x, y), sin, cos = random.uniform(0, frame), scale * np.sin(angle), scale * np.cos(angle)
        slanted = np.vstack([np.eye(2, 3), [*random.uniform(-0.3, 0.3, 2) / size, 1]])
        matrices.append([[cos, -sin, x], [sin, cos, y], [0, 0, 1]] @ slanted @ centred)
    return np.float32(matrices)


def assert_warps_agree(line, rgb, random, size, border):
    line += f" --size {size[0]}x{size[1]} --border {border} --fill 200"
    options = {"borderMode": BORDERS[border], "borderValue": [200] * 3}
    matrices = drawn_matrices(random, 3, rgb.shape[1::-1], size)
    for warp, given in (cv2.warpPerspective, matrices), (cv2.warpAffine, matrices[:, :2]):
        np.save("matrices.npy", given)
        expected = [warp(rgb, it, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, **options) for it in given]
        assert abs(result(f"{line} --transforms matrices.npy").astype(int) - expected).max() <= 1, line
    positions = random.uniform(-3, np.add(rgb.shape[1::-1], 3), (*size[::-1], 2)).astype("f4")
    np.save("map.npy", positions)
    line += " --map map.npy"
    assert abs(result(line).astype(int) - cv2.remap(rgb, positions, None, cv2.INTER_LINEAR, **options)).max() <= 1, line
    assert_same(result(f"{line} --filter nearest"), cv2.remap(rgb, positions, None, cv2.INTER_NEAREST, **options), line)


@on_each_device
@pytest.mark.parametrize("name", FORMATS)
def test_seeded_frames_are_within_one(device, name):
    random = np.random.default_rng([FORMATS.index(name), device == "cpu"])
    for border in [*BORDERS] * (3 if device == "cpu" else 1):
        width, height = drawn_size(random, 300)
        planes, rgb, _ = drawn_frame(random, name, width, height)
        save_raw(planes)
        line = f"prepare in.raw --format {name} --frame {width}x{height} --device {device}"
        assert_warps_agree(line, rgb, random, drawn_size(random, 150), border)


@on_each_device
@pytest.mark.parametrize("name", ["astronaut", "chelsea", "coffee"])
def test_photographs_are_within_one(device, name):
    np.save("in.npy", photo := getattr(photographs, name)())
    assert_warps_agree(f"prepare in.npy --device {device}", photo, np.random.default_rng(len(name)), (320, 112), "fill")


@on_each_device
def test_senseless_matrices_give_the_fill(device):
    np.save("in.npy", np.zeros((40, 40, 3), np.uint8))
    matrices = np.tile(np.float32([[1, 0, 1], [0, 1, 1], [0, 0, 1]]), (6, 1, 1))
    matrices[0, 0, 0], matrices[1, 1, 2], matrices[2, 2, 2], matrices[3, 2, 1] = np.nan, np.inf, 0, np.nan
    matrices[4, :2] *= 1e30
    np.save("matrices.npy", matrices)
    found = result(f"prepare in.npy --size 33x9 --transforms matrices.npy --device {device}")
    assert [np.unique(it).tolist() for it in found] == [[114]] * 5 + [[0]]


def test_refusals_name_their_cause():
    np.save("in.npy", np.zeros((4, 4, 3), np.uint8))
    for name, shape in {"matrices": (1, 2, 3), "square": (1, 4, 4), "map": (5, 4, 2)}.items():
        np.save(f"{name}.npy", np.zeros(shape, "f4"))
    line = "prepare in.npy --size 4x4"
    assert_refused(f"{line} --transforms square.npy", "square.npy", "[1, 4, 4]")
    assert_refused(f"{line} --map map.npy", "map.npy", "[5, 4, 2]")
    assert_refused(f"{line} --transforms matrices.npy --filter area", "bilinear")
    clops(f"{line} --transforms matrices.npy --rotate 90 -o out.npy", status=2)
