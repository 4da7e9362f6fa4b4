"""Drawing, against OpenCV and in each way that it can run."""

import clops
import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

ROWS = np.float32([[20, 30, 90, 80, 0.9, 0], [60, 50, 200, 70, 0.4, 1]])
GREEN, PINK, CYAN = (60, 255, 60), (255, 80, 200), (0, 230, 255)


def blank(*shape):
    return np.full(shape or (96, 160, 3), 40, np.uint8)


def outlined():
    picture = blank()
    for (x1, y1, x2, y2), colour in zip(ROWS[:, :4].astype(int).tolist(), (GREEN, PINK)):
        for inset in range(2):
            cv2.rectangle(picture, (x1 + inset, y1 + inset), (x2 - 1 - inset, y2 - 1 - inset), colour)
    return picture


def test_boxes_are_drawn_in_place(device):
    picture = blank()
    assert clops.draw(picture, rows=ROWS, device=device) is picture
    assert_array_equal(picture, outlined())
    assert_array_equal(clops.draw(blank(), format="bgr", rows=ROWS, device=device), outlined()[..., ::-1])
    assert_array_equal(clops.draw(blank(96, 160, 4), format="rgba", rows=ROWS, device=device)[..., :3], outlined())


def test_every_way_to_run(gpu):
    tensor, untouched, copy = gpu.upload(blank()), blank(), blank() * 0
    clops.draw(tensor, rows=ROWS)
    clops.draw(untouched, rows=ROWS, out=copy)
    assert_array_equal(untouched, blank())
    in_place = blank()
    clops.Pipeline(lambda it, rows: clops.draw(it, rows=rows), in_place, ROWS)(in_place, ROWS)
    later = clops.Pipeline(lambda it, rows: clops.draw(it + 1, rows=rows), blank(), ROWS, device=gpu)(blank() - 1, ROWS)
    for found in tensor.numpy(), copy, in_place, later, clops.draw(blank(), rows=gpu.upload(ROWS)):
        assert_array_equal(found, outlined())


def test_a_pipeline_loses_no_drawing():
    def on_a_result(picture):
        clops.draw(brighter := picture + 1, rows=ROWS)
        return brighter

    assert_array_equal(clops.Pipeline(on_a_result, blank())(blank() - 1), outlined())
    with pytest.raises(ValueError, match="only once"):
        clops.Pipeline(lambda it: clops.draw(clops.draw(it, rows=ROWS), rows=ROWS), blank())
    for function in lambda it, rows: clops.draw(it[:50], rows=rows), lambda _, rows: clops.draw(blank(), rows=rows):
        with pytest.raises(TypeError, match="not into a view or a constant"):
            clops.Pipeline(function, blank(), ROWS)


def test_the_colours_of_classes_do_not_follow_the_objects(device):
    classes, rows = np.random.default_rng(0).integers(0, 3, (96, 160), "u1"), [[2, 2, 20, 20, 0.9, 5]]
    expected = clops.draw(clops.draw(blank(), mask=classes), rows=rows)
    assert_array_equal(clops.draw(blank(), classes=classes, rows=rows, device=device), expected)


def test_names_by_number():
    rows = [[2, 22, 60, 60, 0.9, 1]]
    assert_array_equal(
        clops.draw(blank(), rows=rows, names={"1": "a"}), clops.draw(blank(), rows=rows, names=["", "a"])
    )
    with pytest.raises(ValueError, match="at most 2"):
        clops.draw(blank(), rows=rows, names={1 << 40: "a"})


@pytest.mark.parametrize("matrix", ["bt601", "bt709"])
def test_nv12_shows_the_same_colours(matrix):
    stored = {"format": "nv12", "matrix": matrix}
    nv12 = clops.prepare(blank(), (160, 96), channels="nv12", matrix=matrix)
    padded = np.full((156, 192), 7, np.uint8)
    padded[:96, :160], padded[104:152, :160] = nv12[:96], nv12[96:]
    raw = bytearray(padded)
    clops.draw(raw, frame=(160, 96), pitch=192, stored_rows=104, rows=ROWS, **stored)
    clops.draw(nv12, rows=ROWS, **stored)
    assert_allclose(clops.prepare(nv12, (160, 96), **stored), outlined(), atol=3)
    padded[:96, :160], padded[104:152, :160] = nv12[:96], nv12[96:]
    assert bytes(raw) == padded.tobytes()


def test_labels():
    def label(*names):
        return clops.draw(blank(), rows=ROWS[:1], names=list(names))[14:30, 20:]

    ink = (label("cat") == 0).all(2)
    assert ink.reshape(16, -1)[:, :64].reshape(16, 8, 8).any((0, 2)).tolist() == [1, 1, 1, 0, 1, 1, 1, 1]
    assert (label("cat")[:, :64][~ink[:, :64]] == GREEN).all() and (label("cat")[:, 64:] == 40).all()
    assert_array_equal(label("猫"), label("🐈"))
    assert_array_equal(label("a\nb", "c"), label("a b"))
    assert_array_equal(label(), label("0"))
    assert (label("é") != label("猫")).any() and (label("é") != label("e")).any()
    assert_array_equal(clops.draw(blank(), rows=ROWS, names={1: "b"}), clops.draw(blank(), rows=ROWS, names=["0", "b"]))


def is_near(found, expected):
    grown = [cv2.dilate(it.astype("u1"), np.ones((3, 3), "u1")) for it in (found, expected)]
    return found.any() and grown[0][expected > 0].all() and grown[1][found].all()


def test_limbs_and_turned_boxes_lie_where_opencvs_do():
    points = np.float32([[[10, 10, 1], [150, 40, 0.9], [120, 90, 0.6], [30, 80, 0.1]]])
    drawn = clops.draw(blank(), keypoints=points, skeleton=[(0, 1), (1, 2), (2, 3)])
    corners = points[0, :3, :2].astype("i4")
    expected = cv2.polylines(np.zeros((96, 160), "u1"), [corners], False, 1, 2)
    for centre in corners.tolist():
        cv2.circle(expected, centre, 3, 1, -1)
    assert is_near((drawn != 40).any(2), expected) and (drawn[10, 10] == 255).all()
    drawn = clops.draw(blank(), rows=ROWS[:1], angles=[0.5])
    corners = cv2.boxPoints(((55, 55), (70, 50), np.degrees(0.5))).round().astype("i4")
    assert is_near((drawn != 40).any(2), cv2.polylines(np.zeros((96, 160), "u1"), [corners], True, 1, 1))


def test_a_mask_is_blended_in_its_objects_colour(device):
    mask = np.random.default_rng(0).integers(0, 4, (96, 160), "u1")
    hidden = np.float32([[0, 0, 0, 0, 1, 2], [0, 0, 0, 0, 1, 0]])
    for rows, colours in (None, [GREEN, PINK, CYAN]), (hidden, [CYAN, GREEN, CYAN]):
        expected = (np.array([(40, 40, 40), *colours])[mask] + 41) // 2
        assert_array_equal(clops.draw(blank(), mask=mask, rows=rows, device=device), expected)


def test_what_cannot_be_drawn():
    lost = np.float32(
        [[np.nan, 0, 9, 9, 1, 0], [-1e30, -np.inf, 1e30, np.inf, 1, 0], [300, 5, 400, 50, 1, 0], [9, 9, 5, 20, 1, 0]]
    )
    assert_array_equal(clops.draw(blank(), rows=lost), blank())
    assert_array_equal(clops.draw(blank(), rows=ROWS, count=0, names=["a"]), clops.draw(blank(), rows=[]))
    read_only = blank()
    read_only.flags.writeable = False
    for picture, settings, words in [
        (read_only, {}, "read-only|writ"),
        (blank(), {"mask": blank(64, 64)}, "frame's size"),
        (blank(), {"classes": blank(64, 64)}, "^classes.*frame's size"),
        (blank(144, 160), {"format": "i420"}, "can be drawn on"),
        (blank(), {"keypoints": np.zeros((1, 3, 2)), "skeleton": [(0, 3)]}, "3 keypoints"),
        (blank(), {"rows": ROWS[:, :5]}, "4 or 6"),
    ]:
        with pytest.raises(ValueError, match=words):
            clops.draw(picture, **settings)
