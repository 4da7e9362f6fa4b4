"""The forms of `detect`, against their definitions in NumPy and float64."""

import clops
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


def crowd(seed, extras):
    """A head of 3 classes, in which 8 anchors see each of 40 objects."""
    random = np.random.default_rng(seed)
    objects = random.uniform([0, 0, 10, 10] + [-3] * extras, [300, 300, 90, 40] + [3] * extras, (40, 4 + extras))
    seen = objects.repeat(8, 0).T + random.normal(0, [[4]] * 2 + [[1.5]] * 2 + [[0.2]] * extras, (4 + extras, 320))
    return np.vstack([seen[:4], random.random((3, 320)) ** 3, seen[4:]]).astype("f4")


def candidates(head, multi_label):
    """Their anchors, classes and scores, best first."""
    scores = head[4:7].T
    anchors, classes = np.nonzero((scores > 0.25) & (multi_label | (scores == scores.max(1, keepdims=True))))
    order = np.argsort(-scores[anchors, classes], kind="stable")
    return anchors[order], classes[order], scores[anchors, classes][order].astype("f8")


def corners_of(head):
    return np.vstack([head[:2] - head[2:4] / 2, head[:2] + head[2:4] / 2]).T.astype("f8")


def probiou(centres, sizes, angles):
    """One less the Hellinger distance, between the Gaussians of each two boxes."""
    turns = np.moveaxis([[np.cos(angles), -np.sin(angles)], [np.sin(angles), np.cos(angles)]], 2, 0)
    covariances = turns * (sizes**2 / 12)[:, None] @ turns.swapaxes(1, 2)
    means, apart = (covariances[:, None] + covariances) / 2, centres[:, None] - centres
    own = np.linalg.det(covariances)
    distances = np.einsum("abi,abij,abj->ab", apart, np.linalg.inv(means), apart) / 8
    distances += np.log(np.linalg.det(means) / np.sqrt(np.outer(own, own))) / 2
    return 1 - np.sqrt(-np.expm1(-distances.clip(0)))


@pytest.mark.parametrize("seed", range(12))
def test_turned_boxes_fall_by_probiou(device, seed):
    head, iou, across, multi = crowd(seed, 1), [0.02, 0.45, 0.7][seed % 3], bool(seed & 1), bool(seed & 2)
    anchors, classes, scores = candidates(head, multi)
    columns = head.T[anchors].astype("f8")
    overlaps = probiou(columns[:, :2], columns[:, 2:4], columns[:, 7]) * (across | (classes[:, None] == classes))
    worst = np.triu(overlaps, 1).max(0)
    assert np.abs(worst - iou).min() > 1e-5, "rounding would decide"
    expected = np.column_stack([corners_of(head)[anchors], scores, classes])[worst < iou]
    assert 10 < len(expected) < len(anchors)
    form = {"turned": True, "across_classes": across, "multi_label": multi}
    assert_array_equal(clops.detect(head, 0.25, iou, 999, device=device, **form), expected)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("form", [{"weighted": 4}, {"joined": True}])
def test_each_box_takes_in_those_that_it_suppresses(device, seed, form):
    head, across, multi, most = crowd(seed, 4), bool(seed & 1), bool(seed & 2), 15 if seed & 4 else 300
    anchors, classes, scores = candidates(head, multi)
    boxes, extras = corners_of(head)[anchors], head[7:].T[anchors]
    areas, is_left, expected = np.prod(boxes[:, 2:] - boxes[:, :2], 1), np.ones(len(anchors), bool), []
    while is_left.any() and len(expected) < most:
        best = is_left.argmax()
        sides = np.minimum(boxes[:, 2:], boxes[best, 2:]) - np.maximum(boxes[:, :2], boxes[best, :2])
        shared = sides.clip(0).prod(1)
        whole = np.minimum(areas, areas[best]) if "joined" in form else areas + areas[best] - shared
        taken = is_left & (shared / whole > 0.45) & (across | (classes == classes[best]))
        if "joined" in form:
            expected.append([*boxes[taken, :2].min(0), *boxes[taken, 2:].max(0), scores[best], classes[best]])
        else:
            box, rest = (np.average(it[taken], 0, scores[taken]) for it in (boxes, extras))
            expected.append([*box, scores[best], classes[best], *rest])
        is_left &= ~taken
    options = {"classes": 3, "across_classes": across, "multi_label": multi, **form}
    rows, _, count, _ = clops.detect(head, most=most, trim=False, device=device, **options)
    assert_allclose(rows[: int(count)], expected, rtol=1e-6, atol=1e-5)


def test_a_batch_gives_the_rows_of_each_picture(gpu):
    heads = np.stack([crowd(seed, 0) for seed in range(3)])
    expected = [clops.detect(head).tolist() for head in heads]
    for given in heads, gpu.upload(heads):
        assert [np.asarray(rows).tolist() for rows in clops.detect(given)] == expected
    assert [it.shape for it in clops.detect(heads, trim=False)] == [(3, 300, 6), (3, 300), (3,), (3,)]
    assert clops.detect(heads[:1]).tolist() == expected[0]


def test_corners_give_what_their_centres_and_sizes_do():
    head = crowd(0, 0)
    assert_array_equal(
        clops.detect(np.vstack([corners_of(head).T, head[4:]]).astype("f4"), corners=True), clops.detect(head)
    )


def test_forms_that_exclude_each_other_are_refused():
    with pytest.raises(ValueError, match="exclude each other"):
        clops.detect(crowd(0, 1), turned=True, weighted=0)
    with pytest.raises(TypeError, match="pass 0 for none"):
        clops.detect(crowd(0, 1), weighted=True)
