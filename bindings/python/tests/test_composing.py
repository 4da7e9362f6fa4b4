"""Threads for any call, and steps that are pipelines, that work in place, or that map back to a frame."""

import os
import tracemalloc

import clops
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from onnx_graph import Graph

RANDOM = np.random.default_rng(0)
NV12 = RANDOM.integers(0, 256, (6, 8), "u1")


@pytest.mark.filterwarnings("ignore:there was no room")
def test_any_call_gives_the_same_bytes_on_threads():
    scores = RANDOM.random((84, 8400), "f4") ** 200
    calls = [clops.floor, clops.transpose, clops.argwhere, clops.detect, lambda it: clops.top_k(it.ravel(), 300)[1]]
    expected, before = [call(scores) for call in calls], len(os.listdir("/proc/self/task"))
    clops.set_threads(3)
    try:
        assert len(os.listdir("/proc/self/task")) == before + 2
        for call, result in zip(calls, expected):
            assert_array_equal(call(scores), result, strict=True)
    finally:
        clops.set_threads(1)


def test_a_pipeline_is_a_step_of_another(device):
    before = clops.Pipeline(lambda it: clops.prepare(it, (4, 4), format="nv12"), NV12)
    halve = clops.Pipeline(lambda it: it.astype("f4") / 2, before(NV12))
    both = clops.Pipeline(lambda it: clops.floor(halve(before(it))), NV12, device=device)
    assert [line.partition(":")[0] for line in both.passes] == ["prepare", "cast, div, floor"]
    assert_array_equal(both(NV12), before(NV12) // 2)
    for pipeline in both, before:
        pipeline.set_crop((2, 0, 4, 4))
    assert_array_equal(both(NV12), before(NV12) // 2)
    with pytest.raises(ValueError, match="whose crop was changed"):
        clops.Pipeline(before, NV12)
    with pytest.raises(ValueError, match="extent"):
        clops.Pipeline(halve, np.zeros((5, 4, 3), "u1"))


def test_a_cut_is_a_step_and_keeps_its_lengths(device):
    graph, x = Graph(), np.float32([-1.5, 0.5, 2.5])
    positive = graph.Compress(signs := graph.Sign(graph.input("x"), out="signs"), graph.Greater(signs, 0.0), out="kept")
    graph.Tile(positive, np.int64([2]), out="repeated")
    model = clops.Model(graph.model("repeated").SerializeToString())
    signed = clops.Pipeline(lambda it: model.cut(until="signs")(clops.floor(it)) * 2, x, device=device)
    assert (len(signed.passes), signed(x).tolist()) == (1, [-2, 0, 2])
    with pytest.raises(ValueError, match="must be 3"):
        signed(x[:2])
    kept, count = clops.Pipeline(model.cut(until="kept"), x, device=device)(x)
    assert (kept.tolist(), count) == ([1, 1, 0], 2)
    with pytest.raises(ValueError, match="cannot be a step"):
        clops.Pipeline(model.cut(), x)


def test_a_step_in_place_copies_nothing():
    def update(cache, place, row):
        clops.scatter(cache, place, row * 2, out=cache)

    cache, place, row = np.ones((4096, 256), "f4"), np.int32([[7]]), np.full((1, 256), 3, "f4")
    pipeline = clops.Pipeline(update, cache, place, row)
    tracemalloc.start()
    assert pipeline(cache, place, row) is None
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (cache[7].tolist(), cache.sum(), peak < 100_000) == ([6] * 256, 4101 * 256, True)


def test_steps_see_an_argument_before_and_after_it_is_written(device):
    def update(counts, place):
        before = clops.sum(counts)
        clops.scatter(counts, place, [1.0], "add", out=counts)
        return before, clops.sum(counts), counts

    counts, place = np.float32([1, 2]), np.int32([[1]])
    inner = clops.Pipeline(update, counts, place)
    pipeline = clops.Pipeline(inner, counts, place, device=device)
    if device:
        with pytest.raises(TypeError, match="must lie on its device"):
            pipeline(counts, place)
        counts = clops.Device(device).upload(counts)
    pipeline(counts, place)
    before, after, same = pipeline(counts, place)
    assert (float(before), float(after), np.asarray(counts).tolist(), same is counts) == (4, 5, [1, 4], True)


def test_a_pipeline_that_returns_its_input_hides_no_argument():
    def update(cache):
        clops.scatter(cache, [[0]], [5], out=cache)
        return same(cache)

    def clear(cache):
        old = same(cache)
        clops.copy(np.zeros(2, "f4"), out=cache)
        return old

    cache = np.float32([1, 2])
    same = clops.Pipeline(lambda it: it, cache)
    assert (clops.Pipeline(update, cache)(cache).tolist(), cache.tolist()) == ([5, 2], [5, 2])
    assert (clops.Pipeline(clear, cache)(cache).tolist(), cache.tolist()) == ([5, 2], [0, 0])
    with pytest.raises(ValueError, match="expected 1 outputs, found 2"):
        clops.Pipeline(lambda a, b: same(a, out=(a, b)), cache, cache)


def test_the_way_back_follows_the_crop(device):
    def both(frame, rows):
        picture = clops.prepare(frame, (4, 4), format="nv12")
        return picture, clops.to_frame(rows, picture, clip=True)

    rows = np.float32([[1, 0, 2, 2, 0.5, 7]])
    pipeline = clops.Pipeline(both, NV12, rows, device=device)
    assert pipeline(NV12, rows)[1].tolist() == [[2, 0, 4, 2, 0.5, 7]]
    pipeline.set_crop((4, 0, 4, 4))
    assert pipeline(NV12, rows)[1].tolist() == [[5, 0, 6, 2, 0.5, 7]]
    assert clops.to_frame(rows, pipeline, device=device).tolist() == [[5, 0, 6, 2, 0.5, 7]]
    after = clops.Pipeline(lambda it: clops.to_frame(it, pipeline), rows, device=device)
    assert after(rows).tolist() == [[5, 0, 6, 2, 0.5, 7]]
    before = clops.Pipeline(lambda it: clops.prepare(it, (4, 4), format="nv12"), NV12)
    for followed in pipeline, clops.Pipeline(lambda a, b: (before(a), clops.to_frame(b, before)), NV12, rows):
        with pytest.raises(ValueError, match="as it was"):
            followed.set_crop((0, 0, 4, 4))
    with pytest.raises(TypeError, match="either"):
        clops.to_frame(rows, pipeline, mirror=True)


def test_keypoints_go_back_from_each_box():
    boxes, points = np.float32([[0, 0, 2, 2], [4, 0, 8, 4]]), np.float32([[[2, 4, 0.5]]] * 2)
    crops = clops.Pipeline(lambda frame, boxes: clops.prepare(frame, (4, 4), format="nv12", boxes=boxes), NV12, boxes)
    assert clops.to_frame(points, crops, boxes=boxes).tolist() == [[[1, 2, 0.5]], [[6, 4, 0.5]]]
    with pytest.raises(TypeError, match="boxes="):
        clops.to_frame(points, crops)
