"""Products, resized tensors and masks, against NumPy, OpenCV and ONNX Runtime."""

import re

import clops
import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnx_graph import Graph, by_onnx_runtime

RANDOM = np.random.default_rng(0)


def reals(*shape):
    return RANDOM.standard_normal(shape, "f4")


def codes(*shape, dtype="i1"):
    return RANDOM.integers(0, 256, shape, "u1").view(dtype)


def temporaries(pipeline):
    return int(re.search(r"(\d+) bytes of temporaries", str(pipeline))[1])


@pytest.mark.parametrize(
    ("left", "right"),
    [((4, 512), (512, 70)), ((37,), (3, 37, 5)), ((2, 1, 40, 6), (3, 6, 2)), ((9,), (9,)), ((3, 0), (0, 2))],
)
def test_a_product_is_within_its_roundings(call, left, right):
    a, b = reals(*left), reals(*right)
    found, exact = call(clops.matmul, a, b), a.astype("f8") @ b.astype("f8")
    assert (found.shape, found.dtype) == (np.shape(exact), "f4")
    assert np.all(abs(found - exact) <= (left[-1] / 4 + 3) * 2.0**-24 * (abs(a) @ abs(b)))


def test_a_gallery_in_any_type(call):
    faces, gallery = reals(3, 64), reals(50, 64)
    assert_array_equal(
        call(lambda a, b, **rest: clops.matmul(a, b.T, **rest), faces, gallery), clops.matmul(faces, gallery.T.copy())
    )
    halves = call(clops.matmul, faces.astype("f2"), gallery.T.astype("f2"))
    assert halves.dtype == "f2"
    assert_allclose(halves, faces @ gallery.T, atol=0.03)
    a, b = codes(3, 64, dtype="u1"), codes(64, 50)
    assert_array_equal(call(clops.matmul, a, b, quant=((0.5, 100), (0.25, -3))), (a - 100.0) @ (b + 3.0) / 8)
    assert_allclose(call(clops.matmul, faces, b, quant=(None, (0.25, -3))), faces @ (b + 3.0) / 4, atol=1e-3)
    with pytest.raises(TypeError, match="scale and a zero point"):
        clops.matmul(a, b)
    with pytest.raises(ValueError, match="expected extent 64 on axis 0, found 50"):
        clops.matmul(faces, gallery)


def test_a_product_follows_a_count():
    def likeness(faces, kept):
        return clops.compress(kept, faces, 0, capacity=64, trim=False)[0] @ gallery.T

    faces, gallery, kept = reals(200, 32), reals(300, 32), np.arange(200) % 50 == 7
    pipeline = clops.Pipeline(lambda *them: clops.argmax(likeness(*them), 1), faces, kept)
    assert "by the count" in next(it for it in pipeline.passes if it.startswith("matmul"))
    assert_array_equal(pipeline(faces, kept), [*(faces[kept] @ gallery.T).argmax(1), *[0] * 60])


@pytest.mark.parametrize("size", [(300, 41), (7, 5), (1, 1), (23, 90)])
def test_a_resize_is_onnxs_and_opencvs(call, size):
    x = reals(2, 3, 17, 23)
    for mode in "half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric":
        graph = Graph()
        y = graph.Resize(
            graph.input("x"), None, None, [2, 3, *size[::-1]], mode="linear", coordinate_transformation_mode=mode
        )
        (expected,) = by_onnx_runtime(graph.model(y), {"x": x})
        assert_allclose(call(clops.resize, x, size=size, coordinates=mode), expected, atol=3e-5)
    assert_allclose(call(clops.resize, x[0, 0], size=size), cv2.resize(x[0, 0], size), atol=3e-5)
    grey = codes(17, 23, dtype="u1")
    assert_allclose(call(clops.resize, grey, size=size), cv2.resize(grey.astype("f4"), size), atol=0.501)


def test_infinities_and_equal_sizes_pass_through_a_resize():
    x = np.float32([[-np.inf, 1, np.inf], [2, 3, np.nan]])
    assert_array_equal(clops.resize(x, (3, 2)), x)
    assert_array_equal(clops.resize(np.full((2, 2), -np.inf, "f4"), (9, 9)), np.full((9, 9), -np.inf))


@pytest.mark.parametrize("dtype", ["f4", "f2", "i1"])
def test_what_follows_a_resize_stores_no_logits(device, dtype):
    logits = (reals(1, 6, 9, 11) * 4).astype(dtype)
    large = clops.resize(logits, (70, 50))
    for then, expected in [
        (lambda it: clops.argmax(it, 1, dtype="u1"), large.argmax(1)),
        (lambda it: clops.argmax(it, -3, keepdims=True), large.argmax(1)[:, None]),
        (lambda it: it > 1, large > 1),
        (lambda it: it <= 0, large <= 0),
        (lambda it: clops.greater_equal(2, it), large <= 2),
    ]:
        pipeline = clops.Pipeline(lambda it, then=then: then(clops.resize(it, (70, 50))), logits, device=device)
        assert (len(pipeline.passes), temporaries(pipeline)) == (1, 0)
        assert_array_equal(pipeline(logits), expected)


@pytest.mark.parametrize(
    ("weights", "attributes"),
    [((8, 6, 1, 1), {}), ((4, 3, 1, 1), {"group": 2, "strides": [2, 3]}), ((1, 6, 1, 1), {"pads": [1, 0, 2, 1]})],
)
def test_any_convolution_of_one_pixel(tmp_path, weights, attributes):
    graph, x = Graph(), reals(2, 6, 7, 9)
    model = graph.model(graph.Conv(graph.input("x"), reals(*weights), reals(weights[0]), **attributes))
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    (found,) = run(tmp_path, x)
    assert_allclose(found, by_onnx_runtime(model, {"x": x})[0], atol=1e-5)


def run(folder, *inputs):
    results = clops.Model(folder / "model.onnx").cut().pipeline(*inputs)(*inputs)
    return results if isinstance(results, tuple) else (results,)


@pytest.mark.parametrize("axes", [[0], [1, 2], [3], [0, 2, 3]])
def test_onnx_resizes_any_axes(tmp_path, axes):
    graph, x = Graph(19), reals(3, 4, 5, 6)
    scales = [2.5 if it in axes else 1.0 for it in range(4)]
    (tmp_path / "model.onnx").write_bytes(
        graph.model(graph.Resize(graph.input("x"), None, scales, mode="linear")).SerializeToString()
    )
    expected = x
    for axis in axes:
        places = (np.arange(int(2.5 * x.shape[axis])) + 0.5) / 2.5 - 0.5
        expected = np.apply_along_axis(lambda it, at=places: np.interp(at, np.arange(len(it)), it), axis, expected)
    assert_allclose(run(tmp_path, x)[0], expected, atol=1e-5)


def test_a_tail_leaves_the_big_layers_out(tmp_path):
    graph = Graph()
    scores = graph.Conv(graph.Relu(graph.input("x")), reals(5, 8, 1, 1), out="scores")
    rows = graph.MatMul(graph.Flatten("x"), reals(32, 16), out="rows")
    outputs = graph.Resize(scores, None, [1.0, 1, 4, 4], mode="linear"), graph.MatMul(rows, reals(16))
    (tmp_path / "model.onnx").write_bytes(graph.model(*outputs).SerializeToString())
    assert clops.Model(tmp_path / "model.onnx").tail().inputs == ["scores", "rows"]


def scene(count, size):
    starts = RANDOM.uniform(-0.1, 0.8, (count, 2)) * size
    return reals(count, 32), np.hstack([starts, starts + RANDOM.uniform(0.05, 0.5, (count, 2)) * size]).astype("f4")


def by_hand(coefficients, prototypes, boxes, size, resize=cv2.resize):
    """Each object's mask, and where its logit is too near 0 to tell."""
    x, y = np.arange(size[0]), np.arange(size[1])[:, None]
    x1, y1, x2, y2 = boxes.T[..., None, None]
    logits = np.stack([resize(np.tensordot(it, prototypes, 1), size) for it in coefficients.astype("f8")])
    bound = 2.0**-14 * abs(coefficients).max(1)[:, None, None] * resize(abs(prototypes).sum(0), size)
    inside = (x1 <= x) & (x < x2) & (y1 <= y) & (y < y2)
    return inside & (logits > 0), inside & (abs(logits) <= bound)


def assert_is_the_map(found, masks, unsure):
    expected = np.where(masks.any(0), masks.argmax(0) + 1, 0)
    assert unsure.any(0).mean() < 0.01 and len(np.unique(expected)) > 3
    assert not ((found != expected) & ~unsure.any(0)).any()


@pytest.mark.parametrize("form", ["f4", "f2", "i1", "u1 nhwc", "i1 nc1hwc2"])
def test_masks_are_ultralytics(call, form):
    size, dtype = (160, 96), form[:2]
    (coefficients, boxes), zero = scene(7, size), {"i1": -9, "u1": 120}.get(dtype, 0)
    planes = reals(32, 24, 40).astype(dtype) if "f" in dtype else codes(32, 24, 40, dtype=dtype)
    stored = {"nhwc": planes.transpose(1, 2, 0), "nc1hwc2": planes.reshape(2, 16, 24, 40).transpose(0, 2, 3, 1)}
    arrays = coefficients, stored.get(form[3:], planes)[None].copy(), boxes
    settings = {"size": size, "quant": (0.02, zero), "layout": "nhwc" if "nhwc" in form else "nchw"}
    masks, unsure = by_hand(coefficients, planes.astype("f8") - zero, boxes, size)
    assert_is_the_map(call(clops.masks, *arrays, **settings), masks, unsure)
    assert not ((call(clops.masks, *arrays, separate=True, **settings) != masks) & ~unsure).any()


@pytest.mark.parametrize("placing", [{}, {"rotate": 90, "mirror": True}, {"crop": (40, 10, 200, 100), "fit": "cover"}])
def test_masks_at_the_frames_size(device, placing):
    frame, size = (320, 180), (64, 64)
    (coefficients, boxes), prototypes = scene(9, frame), reals(32, 16, 16)
    origin, x, y = clops.to_frame([[0, 0], [64, 0], [0, 64]], frame, size, **placing).astype("f8")
    centres = np.stack(np.meshgrid(np.arange(320), np.arange(180)), -1) + 0.5
    shares = (centres - origin) @ np.linalg.inv([x - origin, y - origin])
    tents = np.maximum(1 - abs((shares * 16 - 0.5).clip(0, 15)[..., None] - np.arange(16)), 0)
    masks, unsure = by_hand(
        coefficients,
        prototypes,
        boxes,
        frame,
        lambda it, _: np.einsum("yxi,ji,yxj->yx", tents[:, :, 0], it, tents[:, :, 1]),
    )
    left, top, width, height = placing.get("crop", (0, 0, *frame))
    seen = ((shares >= 0) & (shares < 1) & (centres > [left, top]) & (centres < [left + width, top + height])).all(-1)
    found = clops.masks(coefficients, prototypes, boxes, size, frame=frame, device=device, **placing)
    assert_is_the_map(found, masks & seen, unsure)


def test_room_for_many_masks(device):
    (coefficients, boxes), prototypes = scene(300, (64, 64)), codes(32, 16, 16)
    coefficients[0, 3] = boxes[1, 2] = np.nan
    arrays = coefficients, prototypes, boxes, np.int32(5)
    pipeline = clops.Pipeline(
        lambda *it: clops.masks(*it[:3], (64, 64), count=it[3], quant=(1, 0)), *arrays, device=device
    )
    found = pipeline(*arrays)
    assert (found.dtype, temporaries(pipeline), set(found.flat)) == ("u2", 0, {0, 3, 4, 5})
    assert not clops.masks(coefficients[:0], prototypes, boxes[:0], (64, 64), quant=(1, 0), device=device).any()
    with pytest.raises(TypeError, match="scale and a zero point"):
        clops.masks(coefficients, prototypes, boxes, (64, 64))
    with pytest.raises(ValueError, match="channels come last"):
        clops.masks(coefficients, prototypes.T, boxes, (64, 64), quant=(1, 0))
