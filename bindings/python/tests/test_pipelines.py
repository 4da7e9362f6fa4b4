"""Pipelines, frames and ONNX cuts."""

from functools import partial

import clops
import cv2
import numpy as np
import onnx_tails
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnx_graph import Graph, by_onnx_runtime

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(0, 9, (100, 4)).astype("f4")
NV12 = RANDOM.integers(0, 256, (36, 40), "u1")


def cells(points):
    return clops.floor(points[:, :2] / [0.5, 2]).astype("i4")


def test_a_chain_is_one_pass_and_takes_fewer_points(device):
    pipeline, out = clops.Pipeline(cells, POINTS, device=device), np.empty((7, 2), "i4")
    assert pipeline.passes == ["slice, div, floor, cast: from input 0 to output 0, i32 [100, 2]"]
    assert pipeline(POINTS[::-15], out=out) is out
    assert_array_equal(out, np.floor(POINTS[::-15, :2] / [0.5, 2]))
    with pytest.raises(ValueError, match="above the configured 100"):
        pipeline(np.tile(POINTS, (2, 1)))


def test_a_pipeline_runs_from_its_bundle_on_tensors_that_stay(gpu):
    fresh = clops.Device(separate=True)
    fresh.load_bundle(clops.Pipeline(cells, POINTS, device=gpu).export_bundle())
    points, out = fresh.upload(POINTS), fresh.zeros((100, 2), "i4")
    assert clops.Pipeline(cells, points)(points, out=out) is out
    assert_array_equal(out.numpy(), clops.Pipeline(cells, POINTS)(POINTS))
    with pytest.raises(RuntimeError, match="the bundle lacks"):
        clops.softmax(points)
    with pytest.raises(ValueError, match="damaged"):
        fresh.load_bundle(b"junk")


def test_codes_are_plain_bytes_between_steps(call):
    def steps(x, **more):
        codes = clops.pad(clops.quantize(x, 0.5, 3, **more), 1, **more)
        return clops.dequantize(codes, 2, 1, **more)

    assert_array_equal(call(steps, POINTS), (np.pad(np.round(POINTS * 2) + 3, 1) - 1) * 2)


def test_what_a_pipeline_cannot_hold_is_refused():
    kept = []
    clops.Pipeline(lambda x: kept.append(x) or x, POINTS)
    for function, error, words in [
        (lambda x: x if x[0, 0] else -x, TypeError, "no elements"),
        (np.sort, TypeError, "no elements"),
        (clops.argwhere, TypeError, "trim=False"),
        (lambda x: x[[1, 2]], IndexError, "use gather"),
        (lambda x: x + kept[0], ValueError, "another pipeline"),
        (lambda x: -kept[0], ValueError, "already built"),
        (lambda x: clops.floor(x.T, out=x.T), TypeError, "not into a view"),
        (lambda x: clops.floor(x, out=kept[0]), TypeError, "whole argument or result"),
        (lambda x: clops.ceil(clops.floor(x, out=x), out=x), ValueError, "only once"),
        (lambda x: None, TypeError, "returned nothing"),
    ]:
        with pytest.raises(error, match=words):
            clops.Pipeline(function, POINTS)


@pytest.mark.parametrize("view", [lambda x: x[1:], lambda x: x.T, lambda x: x.reshape(-1), lambda x: x[1:].T[0]])
@pytest.mark.parametrize("tensor", [lambda x: x, lambda x: x + 1])
def test_a_view_never_shows_what_was_overwritten(view, tensor):
    def viewing(is_early, use):
        def steps(x):
            early = view(whole := tensor(x))
            clops.floor(whole, out=whole)
            return use(early if is_early else view(whole))

        return steps

    for use in lambda it: it, lambda it: -it, lambda it: it.reshape(1, -1):
        with pytest.raises(ValueError, match="take it afterwards"):
            clops.Pipeline(viewing(True, use), POINTS)
        found = clops.Pipeline(viewing(False, use), POINTS)(POINTS.copy())
        assert_array_equal(found, use(view(np.floor(tensor(POINTS)))))


def test_auto_keeps_a_small_job_on_the_cpu(monkeypatch, gpu):
    monkeypatch.setattr(clops._device, "_named", lambda _: gpu)
    for example, expected in (POINTS, None), (np.zeros(1 << 18, "f4"), gpu), (gpu.upload(POINTS), gpu):
        assert clops.Pipeline(clops.floor, example, device="auto").device is expected
        assert_array_equal(clops.floor(example, device="auto"), np.floor(np.asarray(example)))


def pitched(rows, pitch):
    return np.pad(rows, [(0, 0), (0, pitch - rows.shape[1])])


@pytest.mark.parametrize(
    ("picture", "settings", "code"),
    [
        (NV12, {"format": "nv12"}, cv2.COLOR_YUV2RGB_NV12),
        (pitched(NV12, 48)[:, :40], {"format": "nv21"}, cv2.COLOR_YUV2RGB_NV21),
        (NV12, {"format": "i420"}, cv2.COLOR_YUV2RGB_I420),
        (NV12[:27, 2:], {"format": "i420"}, cv2.COLOR_YUV2RGB_I420),
        (NV12.reshape(18, 40, 2), {"format": "yuyv"}, cv2.COLOR_YUV2RGB_YUYV),
        (NV12, {"format": "grey"}, cv2.COLOR_GRAY2RGB),
        (NV12.reshape(24, 20, 3), {"format": "bgr"}, cv2.COLOR_BGR2RGB),
    ],
)
def test_frames_equal_opencv(call, picture, settings, code):
    expected = cv2.resize(cv2.cvtColor(picture, code), (16, 10))
    prepare = partial(clops.prepare, size=(16, 10), fit="stretch", **settings)
    assert_array_equal(call(prepare, picture), expected, strict=True)
    # In a pipeline, a picture that is no argument is taken apart by steps.
    assert_array_equal(call(lambda it, **more: prepare(clops.copy(it, **more), **more), picture), expected)
    if settings["format"] != "grey":
        assert_array_equal(call(prepare, np.stack([picture] * 2)), [expected] * 2)


def test_a_frame_may_be_raw_bytes_or_planes(call):
    prepare = partial(clops.prepare, size=(8, 8), format="nv12", dtype="i1", quant=(1, -128), layout="chw")
    expected, raw = prepare(NV12), pitched(NV12, 48).ravel()
    assert_array_equal(call(prepare, raw, frame=(40, 24), pitch=48), expected)
    assert_array_equal(
        call(lambda *both, **more: prepare(both, **more), NV12[:24], NV12[24:].reshape(12, 20, 2)), expected
    )
    assert_array_equal(prepare(NV12.tobytes(), frame=(40, 24)), expected)
    with pytest.raises(ValueError, match="has 1440 bytes, but there are 1728"):
        prepare(raw, frame=(40, 24))


def test_a_pipeline_takes_the_planes_of_any_view_and_of_fewer_frames(device):
    prepare = partial(clops.prepare, size=(8, 8), format="i420")
    frames = np.stack([NV12, ~NV12, NV12 // 2])
    pipeline = clops.Pipeline(prepare, frames, device=device)
    # No view has the chroma of I420 whose rows run backwards.
    given = (clops.Device(device).upload(frames) if device else frames)[1:, ::-1]
    assert_array_equal(np.asarray(pipeline(given)), [prepare(it[::-1].copy()) for it in frames[1:]])
    first = (clops.Device(device).upload(frames) if device else frames)[0]
    assert_array_equal(np.asarray(prepare(first)), prepare(NV12))
    with pytest.raises(ValueError, match=r"input 0: expected \[3, 36, 40\], found \[3, 36, 38\]"):
        pipeline(frames[..., 2:])


def test_crops_boxes_and_the_way_back():
    settings = {"format": "nv12", "rotate": 90, "std": 255, "dtype": "f4"}
    expected = clops.prepare(NV12, (8, 8), crop=(4, 2, 10, 10), **settings)
    assert_array_equal(clops.prepare(NV12, (8, 8), boxes=[[4, 2, 14, 12]], **settings)[0], expected)
    pipeline = clops.Pipeline(lambda it: clops.prepare(it, (8, 8), **settings), NV12)
    pipeline.set_crop((4, 2, 10, 10))
    assert_array_equal(pipeline(NV12), expected)
    assert len(pipeline.passes) == 1
    assert_array_equal(
        clops.to_frame([[0, 140, 10, 150]], (1920, 1080), (640, 640), mirror=True), [[1890, 0, 1920, 30]]
    )
    assert_array_equal(clops.to_frame([0, 140], (1920, 1080), (640, 640), mirror=True), [1920, 0])


def test_cuts_trim_wait_and_take_an_npus_form(device):
    graph = Graph()
    flat = graph.Reshape(graph.Atan(graph.input("x"), out="scores"), [-1])
    positive = graph.Compress(flat, graph.Greater(flat, 0.0), axis=0, out="positive")
    graph.Tile(positive, graph.input("times", "i8"), out="repeated")
    model = clops.Model(graph.model("repeated").SerializeToString())
    with pytest.raises(ValueError, match="Atan: clops has no such operator"):
        model.cut()
    codes, form = np.uint8([[[14, 8, 12, 99]]]), {"quant": {"scores": (0.5, 10)}, "channels": {"scores": 3}}
    assert_array_equal(model.cut("scores", "positive").pipeline(codes, **form, device=device)(codes), [2, 1])
    whole = model.cut("scores").pipeline(codes, **form, constants={"times": [2]}, device=device)
    assert_array_equal(whole(codes), [2, 1, 2, 1])
    with pytest.raises(FileNotFoundError, match="missing.onnx"):
        clops.Model("missing.onnx")


def test_a_yolo_tail_equals_onnx_runtime():
    model = onnx_tails.yolov8(3).model("output0")
    cut = clops.Model(model.SerializeToString()).tail()
    shapes = [(1, channels, 64 // stride, 96 // stride) for stride in onnx_tails.STRIDES for channels in (64, 3)]
    levels = [RANDOM.normal(0, 2, shape).astype("f4") for shape in shapes]
    assert_allclose(cut.pipeline(*levels)(*levels), by_onnx_runtime(model, dict(zip(cut.inputs, levels)))[0], atol=1e-4)
