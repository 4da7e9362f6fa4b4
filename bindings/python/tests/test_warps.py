"""Warps and their matrices against OpenCV, and the frames that go to an encoder.

OpenCV 4, which NumPy 1.26 gets, rounds positions to 1/32. So pictures are smooth, or positions are such.
"""

from functools import partial

import clops
import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

RANDOM = np.random.default_rng(0)
NV12 = RANDOM.integers(0, 256, (90, 80), np.uint8)
RGB = cv2.cvtColor(NV12, cv2.COLOR_YUV2RGB_NV12)
CORNERS = np.array([[[10, 5], [70, 12], [66, 40], [7, 30]], [[50, 50], [20, 55], [15, 9], [60, 4]]])


def test_corners_give_opencvs_crop(call):
    matrices = call(clops.transforms_from_corners, CORNERS.astype("f4"), size=(32, 16))
    upright = np.float32([[0, 0], [32, 0], [32, 16], [0, 16]])
    expected = [cv2.getPerspectiveTransform(upright, it.astype("f4")) for it in CORNERS]
    assert_allclose(matrices, expected, rtol=1e-4, atol=1e-6)
    smooth = cv2.resize(RGB[:3, :4], (80, 60))
    crops = call(lambda it, **more: clops.prepare(it, (32, 16), transforms=expected, **more), smooth)
    assert_allclose(crops, [cv2.warpPerspective(smooth, np.linalg.inv(it), (32, 16)) for it in expected], atol=1)
    assert_allclose(clops.to_frame([upright] * 2, (80, 60), (32, 16), transforms=matrices), CORNERS, atol=1e-3)


def test_landmarks_give_the_inverse_of_the_least_squares_similarity(call):
    landmarks, template = RANDOM.uniform(0, 99, (4, 5, 3)).astype("f4"), RANDOM.uniform(0, 32, (5, 2)).astype("f4")
    for points, found in zip(landmarks, call(clops.transforms_from_landmarks, landmarks, template), strict=True):
        terms = [row for x, y, _ in points for row in ([x, -y, 1, 0], [y, x, 0, 1])]
        a, b, x, y = np.linalg.lstsq(np.float64(terms), template.ravel(), rcond=None)[0]
        assert_allclose(found, np.linalg.inv([[a, -b, x], [b, a, y], [0, 0, 1]])[:2], rtol=1e-3)


def test_a_turned_box_shows_its_pixels():
    matrices = clops.transforms_from_boxes([[20, 10, 50, 30]] * 2, [0, np.pi / 2], (30, 20))
    upright, turned = clops.prepare(RGB, (30, 20), transforms=matrices)
    assert_array_equal(upright, RGB[10:30, 20:50])
    assert_array_equal(turned, np.rot90(RGB[5:35, 26:46]))


def test_a_pipeline_warps_as_many_as_are_counted_and_takes_points_back(device):
    def crops(frame, corners, count, points):
        matrices = clops.transforms_from_corners(corners, (32, 16))
        pictures = clops.prepare(frame, (32, 16), format="nv12", transforms=matrices, count=count)
        return pictures, clops.to_frame(points, pictures)

    given = NV12, CORNERS.astype("f4"), np.int32([1]), np.zeros((2, 2), "f4")
    pictures, points = map(np.asarray, clops.Pipeline(crops, *given, device=device)(*given))
    assert_array_equal(
        pictures[:1], clops.prepare(RGB, (32, 16), transforms=clops.transforms_from_corners(CORNERS[:1], (32, 16)))
    )
    assert (pictures[1] == 114).all()
    assert_array_equal(points, [CORNERS[0, 0], [0, 0]])


def test_a_map_is_opencvs(call):
    positions = RANDOM.integers(-5 * 32, 85 * 32, (7, 40, 2)).astype("f4") / 32
    found = call(lambda it, map, **more: clops.prepare(it, (40, 7), map=map, border="edge", **more), RGB, positions)
    assert_allclose(found, cv2.remap(RGB, positions, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), atol=1)


def test_p010_is_taken_as_words_of_either_order(call):
    prepare = partial(clops.prepare, size=(80, 60), format="p010")
    assert_array_equal(call(prepare, (NV12.astype("<u2") << 8).view("u1")), RGB)
    assert_array_equal([prepare((NV12.astype("u2") << 8).astype(it)) for it in ("<u2", ">u2")], [RGB] * 2)


def test_a_mosaic_is_written_in_place(device):
    def tile(camera, wall, x):
        clops.prepare(camera, (40, 30), channels="nv12", at=(x, 2), out=wall)

    expected = np.full((48, 84), 7, np.uint8)
    wall = expected.copy() if device is None else clops.Device(device).upload(expected)
    for x, camera in (0, RGB), (44, RGB[::-1]):
        expected[np.r_[2:32, 33:48], x : x + 40] = clops.prepare(camera, (40, 30), channels="nv12")
    tile(RGB, wall, 0)
    clops.Pipeline(partial(tile, x=44), RGB, wall)(RGB[::-1], wall)
    assert_array_equal(np.asarray(wall), expected)


@pytest.mark.parametrize(
    ("settings", "error", "words"),
    [
        ({"boxes": [[0, 0, 1, 1]], "transforms": np.eye(3)[None]}, ValueError, "exclude each other"),
        ({"map": np.zeros((4, 4, 2)), "count": 1}, ValueError, "a count needs"),
        ({"map": np.zeros((4, 5, 2))}, ValueError, "map"),
        ({"channels": "nv12", "at": (0, 0)}, TypeError, "out="),
    ],
)
def test_refusals(settings, error, words):
    with pytest.raises(error, match=words):
        clops.prepare(RGB, (4, 4), **settings)
