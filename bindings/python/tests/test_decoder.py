"""`Decoder`, against each family's formulas in NumPy."""

import clops
import heads
import numpy as np
import onnx_tails
import pytest
from heads import SIZE, STRIDES, by_anchor, kept, level
from numpy.testing import assert_allclose, assert_array_equal
from onnx_graph import Graph, by_onnx_runtime

CLASSES = 21
FORMS = ["f4 nchw", "f2 nhwc", "i1 blocks", "u1 nchw", "i1 nhwc", "f2 blocks"]


def as_an_npu_gives(outputs, form):
    """The same numbers with padded rows, and with high ones in all padding. Also gives a decoder's settings."""
    (dtype, layout), given, quant = form.split(), [], []
    for output in outputs:
        is_share = 0 <= output.min() and output.max() < 1
        scale, zero = (1 / 256, -128) if is_share else (1 / 16, 0)
        quant.append((scale, zero + 128 * (dtype == "u1")))
        stored = output if dtype[0] == "f" else output / scale + quant[-1][1]
        (batch, channels, height, width), block = output.shape, 16 // np.dtype(dtype).itemsize
        room = -(-channels // block) * block if layout == "blocks" else channels
        padded = np.full((batch, room, height, width + 3), 127, dtype)
        padded[:, :channels, :, :width] = stored
        if layout == "blocks":
            given.append(
                padded.reshape(batch, -1, block, height, width + 3).transpose(0, 1, 3, 4, 2).copy()[:, :, :, :width]
            )
        else:
            given.append(padded.transpose(0, 2, 3, 1).copy()[:, :, :width] if layout == "nhwc" else padded[..., :width])
    return given, {"quant": quant, "layout": "nhwc" if layout == "nhwc" else "nchw"}


def decode(family, outputs, form="f4 nchw", **settings):
    given, own = as_an_npu_gives(outputs, form)
    decoder = clops.Decoder(family, *given, **{"size": SIZE, "classes": CLASSES, "logits": True, **own, **settings})
    return decoder(*given)


def yolov8_levels(seed, bins=16, extras=0):
    random = np.random.default_rng(seed)
    kinds = [(4 * bins, 2 * (bins == 1), 1 if bins > 1 else 0.3), (CLASSES, -5, 1.4), (extras, 0, 1)][
        : 2 + bool(extras)
    ]
    return [level(random, stride, *kind) for stride in STRIDES for kind in kinds]


def test_outputs_may_be_one_list_as_runtimes_give_them():
    head = np.zeros((1, 5, 30), "f4")
    head[0, :, 7] = 20, 20, 10, 10, 1
    decoder = clops.Decoder("yolov8", [head], classes=1, logits=False)
    assert decoder([head]).rows.tolist() == decoder(head).rows.tolist() == [[15, 15, 25, 25, 1, 0]]


def assert_found(found, decoded, kind=None, score=0.25, **settings):
    rows, anchors = kept(decoded, score, **settings)
    assert 5 < len(rows) < 300
    assert_allclose(found.rows, rows, atol=2e-3)
    for name in "keypoints", "angles", "coefficients":
        if name == kind:
            assert_allclose(getattr(found, name), decoded.extra[anchors], atol=2e-3)
        else:
            assert getattr(found, name) is None


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("bins", [16, 17, 1])
def test_yolov8_in_every_layout(form, bins):
    outputs = yolov8_levels(bins, bins)
    assert_found(decode("yolov8", outputs, form), heads.yolov8(by_anchor(outputs[::2]), by_anchor(outputs[1::2])))


@pytest.mark.parametrize("form", ["f4 nchw", "i1 blocks"])
@pytest.mark.parametrize("is_joined", [False, True])
@pytest.mark.parametrize(("kind", "setting", "extras"), [("keypoints", 5, 15), ("coefficients", 32, 32)])
def test_extras(form, is_joined, kind, setting, extras, device):
    outputs = yolov8_levels(1, extras=extras)
    expected = heads.yolov8(*(by_anchor(outputs[it::3]) for it in range(3)), kind)
    given = [np.concatenate(outputs[it : it + 3], 1) for it in (0, 3, 6)] if is_joined else outputs
    assert_found(decode("yolo11", given, form, bins=16, device=device, **{kind: setting}), expected, kind)


@pytest.mark.parametrize("family", ["yolov8", "yolo26"])
def test_turned_boxes(family, device):
    outputs = yolov8_levels(2, extras=1)
    expected = heads.yolov8(*(by_anchor(outputs[it::3]) for it in range(3)), "angles", family == "yolo26")
    assert_found(decode(f"{family}-obb", outputs, iou=1, device=device), expected, "angles", overlap=1)
    assert 0 < len(decode(f"{family}-obb", outputs, iou=0.2).rows) < len(kept(expected, 0.25, 1)[0])


@pytest.mark.parametrize("form", ["f4 nchw", "i1 blocks"])
def test_rknns_sums_and_its_outputs_for_all_anchors(form):
    outputs = yolov8_levels(3, extras=15)
    bins, logits, points = outputs[::3], outputs[1::3], outputs[2::3]
    expected = heads.yolov8(by_anchor(bins), by_anchor(logits), by_anchor(points), "keypoints")

    scores = [np.floor(heads.sigmoid(it) * 256).astype("f4") / 256 for it in logits]
    sums = [it.sum(1, keepdims=True).clip(max=255 / 256) for it in scores]
    sums[0][..., :10] = 0
    plain = by_anchor(scores) * (by_anchor(sums) > 0)
    given = [it for own in zip(bins, scores, sums) for it in own]
    assert_found(decode("yolov8", given, form, logits=False), expected._replace(scores=plain))

    given, settings = as_an_npu_gives([np.concatenate(it, 1) for it in zip(bins, logits)], form)
    given.append(expected.extra.transpose(1, 2, 0)[None].astype("f4"))
    settings |= {"quant": [*settings["quant"], None], "size": SIZE, "classes": CLASSES, "logits": True, "bins": 16}
    assert_found(clops.Decoder("yolov8", *given, keypoints=5, **settings)(*given), expected, "keypoints")


@pytest.mark.parametrize("settings", [{"multi_label": True}, {"across_classes": True}])
def test_the_forms_of_suppression(settings):
    outputs = yolov8_levels(4)
    expected = heads.yolov8(by_anchor(outputs[::2]), by_anchor(outputs[1::2]))
    assert_found(decode("yolov8", outputs, score=0.15, **settings), expected, score=0.15, **settings)


def test_heads_that_need_no_suppression():
    outputs = yolov8_levels(5, 1, 15)
    expected = heads.yolov8(*(by_anchor(outputs[it::3]) for it in range(3)), "keypoints", is_26=True)
    assert_found(decode("yolo26", outputs, keypoints=5), expected, "keypoints", overlap=1, multi_label=True)
    assert_found(decode("yolo26", outputs, keypoints=5, iou=0.45), expected, "keypoints")


@pytest.mark.parametrize("form", FORMS)
def test_heads_with_objectness(form):
    random = np.random.default_rng(6)
    maps = [level(random, stride, 3 * (5 + CLASSES), -2.5, 1.3) for stride in STRIDES]
    assert_found(decode("yolov5", maps, form), heads.yolov5(maps, 0.25))
    maps = [level(random, stride, 5 + CLASSES, -1.5, 1.1) for stride in STRIDES]
    assert_found(decode("yolox", maps, form), heads.yolox(maps))
    own = by_anchor(maps)[None].astype("f4")
    assert_found(clops.Decoder("yolox", own, size=SIZE, classes=CLASSES, logits=True)(own), heads.yolox(maps))


def test_priors(device):
    random = np.random.default_rng(7)
    priors = np.hstack([random.random((900, 2)), random.uniform(0.05, 0.2, (900, 2))]).astype("f4")
    offsets, logits, points = (random.normal(0, 1, (1, 900, it)).astype("f4") for it in (4, 3, 10))
    logits[..., 0] += 3
    settings = {"size": SIZE, "priors": priors, "score": 0.5, "device": device}

    def found(family, *outputs, **more):
        return clops.Decoder(family, *outputs, **settings, **more)(*outputs)

    shares = np.exp(logits[0]) / np.exp(logits[0]).sum(1, keepdims=True)
    expected = heads.ssd(offsets[0], shares[:, 1:], points[0], priors)
    assert_found(found("retinaface", offsets, logits, points, classes=2, logits="softmax"), expected, "keypoints", 0.5)
    expected = expected._replace(scores=heads.sigmoid(logits[0] - 2) * [0, 1, 1])
    assert_found(found("tf-ssd", offsets[..., [1, 0, 3, 2]], logits - 2, classes=3, logits=True), expected, None, 0.5)


def test_blazeface_merges_by_score():
    priors = np.float32([[0.5, 0.5, 1, 1], [0.5, 0.5, 1, 1], [0.1, 0.1, 1, 1]])
    regressors = np.float32([[[0, 0, 20, 20, 1, 2], [4, 0, 20, 20, 5, 6], [0, 0, 4, 4, 0, 0]]])
    scores = np.float32([[[0.25], [0.75], [0.125]]])
    settings = {"size": (100, 100), "classes": 1, "logits": False, "priors": priors, "score": 0.2}
    found = clops.Decoder("blazeface", regressors, scores, **settings)(regressors, scores)
    assert (found.rows.tolist(), found.keypoints.tolist()) == ([[43, 40, 63, 60, 0.75, 0]], [[[54, 55]]])


def test_a_models_own_final_output():
    outputs = yolov8_levels(8, extras=15)
    corners, scores, points = expected = heads.yolov8(*(by_anchor(outputs[it::3]) for it in range(3)), "keypoints")
    boxes = np.hstack([(corners[:, :2] + corners[:, 2:]) / 2, corners[:, 2:] - corners[:, :2]])

    def found(family, *outputs, **settings):
        given = [it[None].astype("f4") for it in outputs]
        return clops.Decoder(family, *given, size=SIZE, classes=CLASSES, logits=False, **settings)(*given)

    assert_found(found("yolov8", np.hstack([boxes, scores]).T), expected)
    shares = np.hstack([boxes / (SIZE * 2), scores, (points / (*SIZE, 1)).reshape(-1, 15)])
    assert_found(found("yolov8", shares, keypoints=5), expected, "keypoints")
    assert_found(found("yolov8", scores, corners, corners=True), expected)
    assert_found(
        found("yolov5", np.hstack([boxes, np.full((len(boxes), 1), 0.5), scores]), score=0.125),
        expected._replace(scores=scores / 2),
        score=0.125,
    )
    assert_found(found("yolov10", kept(expected, 0.1)[0]), expected)


def test_a_batch_and_an_empty_picture(device):
    pictures = [yolov8_levels(9), [it - 4 for it in yolov8_levels(10)], yolov8_levels(11)]
    batch = [np.concatenate(it) for it in zip(*pictures)]
    first, empty, last = clops.Decoder("yolov8", *batch, size=SIZE, classes=CLASSES, logits=True, device=device)(*batch)
    assert_array_equal(first.rows, decode("yolov8", pictures[0]).rows)
    assert_array_equal(last.rows, decode("yolov8", pictures[2]).rows)
    assert empty.rows.shape == (0, 6)
    assert decode("yolov8", pictures[0], most=3).left_out > 0


@pytest.mark.parametrize("placing", [{}, {"rotate": 90, "mirror": True, "crop": (10, 20, 960, 480)}])
def test_the_way_back_to_the_frame(placing):
    outputs, frame = yolov8_levels(12, extras=15), (1280, 720)
    plain, found = (decode("yolov8", outputs, keypoints=5, **it) for it in ({}, {"frame": frame, **placing}))
    assert_array_equal(found.rows, clops.to_frame(plain.rows, frame, SIZE, clip=True, **placing))
    assert_array_equal(found.keypoints, clops.to_frame(plain.keypoints, frame, SIZE, **placing))

    def outlines(found):
        (x1, y1, x2, y2), turn = found.rows[:, :4].T, np.exp(1j * found.angles)
        halves = np.outer(x2 - x1, [1, 1, -1, -1]) / 2 + np.outer(y2 - y1, [1j, -1j, 1j, -1j]) / 2
        points = (x1 + x2 + 1j * (y1 + y2))[:, None] / 2 + halves * turn[:, None]
        return np.dstack([points.real, points.imag])

    outputs = yolov8_levels(13, extras=1)
    plain, found = (decode("yolov8-obb", outputs, **it) for it in ({}, {"frame": frame, **placing}))
    assert_allclose(
        np.sort(outlines(found), 1), np.sort(clops.to_frame(outlines(plain), frame, SIZE, **placing), 1), atol=0.01
    )


def test_tiles_merge_an_object_that_an_edge_cuts(device):
    # Each tile is halved. The first sees the left part of an object, and the second all of it and another.
    sides, scores = np.zeros((2, 4, 4, 4), "f4"), np.zeros((2, 2, 4, 4), "f4")
    sides[0, :, 1, 3], scores[0, 1, 1, 3] = (0.5, 1, 0.5, 1), 0.9
    sides[1, :, 1, 1], scores[1, 1, 1, 1] = (0.5, 1, 1.5, 1), 0.8
    sides[1, :, 3, 3], scores[1, 0, 3, 3] = 0.5, 0.7
    settings = {"size": (32, 32), "classes": 2, "logits": False, "frame": (96, 64), "device": device}
    found = clops.Decoder("yolov8", sides, scores, tiles=[(0, 0, 64, 64), (32, 0, 64, 64)], **settings)(sides, scores)
    assert_allclose(found.rows, [[48, 8, 80, 40, 0.9, 1], [80, 48, 96, 64, 0.7, 0]])


@pytest.mark.parametrize("form", FORMS[:3])
def test_an_onnx_tail_is_as_sparse_as_its_family(form, device):
    outputs, model = yolov8_levels(14), onnx_tails.yolov8(CLASSES).model("output0")
    given, settings = as_an_npu_gives(outputs, form)
    settings |= {"quant": settings["quant"] if form[0] == "i" else None, "classes": CLASSES, "device": device}
    decoder = clops.Model(model.SerializeToString()).tail().decoder(*given, **settings)
    assert_found(decoder(*given), heads.yolov8(by_anchor(outputs[::2]), by_anchor(outputs[1::2])))
    screen, _, *others, _ = decoder.pipeline.passes
    assert screen.startswith("screen: from input 1 and input 3 and input 5 to")
    assert all("by the count" in it for it in others)


def test_an_onnx_tail_that_chooses_its_rows():
    outputs, model = yolov8_levels(15), onnx_tails.without_suppression(CLASSES, 200).model("rows")
    tail = clops.Model(model.SerializeToString()).tail()
    [[rows]] = by_onnx_runtime(model, dict(zip(tail.inputs, outputs)))
    found, expected = tail.decoder(*outputs, classes=CLASSES)(*outputs).rows, rows[rows[:, 4] > 0.25]
    assert 5 < len(expected) < 200
    assert_allclose(np.sort(found, 0), np.sort(expected, 0), atol=2e-3)

    moves = Graph()
    moves.Transpose(moves.Reshape(moves.input("x"), [1, 26, -1]), perm=[0, 2, 1], out="y")
    with pytest.raises(ValueError, match="decodes no boxes"):
        clops.Model(moves.model("y").SerializeToString()).tail().decoder(np.zeros((1, 26, 8, 8), "f4"), classes=CLASSES)


def test_it_is_a_step_of_a_pipeline(gpu):
    outputs = yolov8_levels(16)
    decoder = clops.Decoder("yolov8", *outputs, size=SIZE, classes=CLASSES, logits=True)

    def widths(*values):
        found = decoder(*values)
        return found.rows[:, 2] - found.rows[:, 0], found.count

    rows, (found, count) = decoder(*outputs).rows, clops.Pipeline(widths, *outputs, device=gpu)(*outputs)
    assert_array_equal(found, np.pad(rows[:, 2] - rows[:, 0], (0, 300 - count)))


@pytest.mark.parametrize(
    ("family", "change", "settings", "words"),
    [
        ("yolov4", list, {}, "none of yolov5"),
        ("yolov8", list, {"classes": 80}, "output 1, .* has 21 channels, but should have 80"),
        ("yolov8", list, {"size": (640, 640)}, "32 x 24 cells, which no stride makes of 640 x 640"),
        ("yolov8", list, {"layout": "nhwc"}, "NCHW or NHWC"),
        ("yolov8", list, {"logits": False}, "not a probability"),
        ("yolov8", list, {"keypoints": 17}, "a level has 2 outputs"),
        ("yolov8", list, {"keypoints": 17, "angles": True}, "only one of"),
        ("yolov8", list, {"frame": (99, 99), "tiles": [(0, 0, 9, 9)] * 2}, "2 tiles, but a batch of 1"),
        ("yolov8", list, {"most": 0}, "most must be from 1"),
        ("yolov8", lambda it: it[:-1], {}, "stride 8 has 2 and stride 32 has 1"),
        ("yolov8", lambda it: it[::-1], {}, "4 x bins"),
        ("yolov8", lambda it: it + it[1::2], {}, "a level has 3 outputs"),
        ("yolov8", lambda it: [], {}, "needs the model's outputs"),
        ("yolov8", lambda all: [it.astype("i1") for it in all], {}, "needs its scale and zero point"),
        ("yolov8", lambda all: [it.astype("i1") for it in all], {"quant": [(1 / 255, -128)] * 6}, "no logits"),
        (
            "yolov8",
            lambda all: [it.astype("i1") for it in all],
            {"quant": [(0.1, 0)] * 6, "logits": False},
            "are logits",
        ),
        ("yolov5", list, {}, "one output for each level"),
        ("yolov5", lambda it: it[::2], {}, r"should have 78: 3 x \(5 \+ 21 classes"),
        ("ssd", lambda it: it[:2], {}, "its priors"),
    ],
)
def test_outputs_that_do_not_fit_are_refused(family, change, settings, words):
    outputs = change([it + 2 for it in yolov8_levels(17)])
    with pytest.raises(ValueError, match=words):
        clops.Decoder(family, *outputs, **{"size": SIZE, "classes": CLASSES, "logits": True, **settings})(*outputs)
