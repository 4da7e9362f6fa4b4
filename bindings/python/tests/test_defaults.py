"""With default settings, a call gives the right result or an error that says what to do."""

from functools import partial

import clops
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from onnx import helper
from onnx_graph import Graph, by_onnx_runtime

f = np.float32


def pipeline_of(graph, output, *examples, **settings):
    return clops.Model(graph.model(output).SerializeToString()).cut().pipeline(*examples, **settings)


@pytest.mark.parametrize("function", [lambda a, b: clops.softmax(a) + b, clops.add])
def test_an_empty_batch_gives_nothing_of_an_earlier_run(function, device):
    x = f([[1, 2, 3]])
    pipeline = clops.Pipeline(function, x, x, device=device)
    pipeline(x, x)
    assert pipeline(x[:0], x[:0]).shape == (0, 3)
    with pytest.raises(ValueError, match="input"):
        pipeline(x[:0], x)


def test_a_decoders_rows_are_named_or_refused(call):
    random = np.random.default_rng(0)
    luma, chroma = random.integers(0, 256, (1088, 1920), "u1"), random.integers(0, 256, (544, 1920), "u1")
    stored, tight = np.vstack([luma, chroma]).ravel(), np.vstack([luma[:1080], chroma[:540]])
    expected, frame = clops.prepare(tight, (32, 18), format="nv12"), {"format": "nv12", "frame": (1920, 1080)}
    with pytest.raises(ValueError, match="give its rows"):
        call(clops.prepare, stored, size=(32, 18), **frame, pitch=1920)
    for raw, layout in [
        (stored, {"rows": 1088}),
        (stored[: 1628 * 1920], {"rows": 1088}),
        (stored, {"pitch": (1920, 1920), "offsets": (0, 1088 * 1920)}),
        (np.pad(tight.ravel(), (0, 4096)), {"pitch": 1920}),
    ]:
        assert_array_equal(call(clops.prepare, raw, size=(32, 18), **frame, **layout), expected)


def test_keypoints_are_no_scores(call):
    head = np.zeros((56, 100), f)
    head[:6, 7] = 50, 50, 20, 20, 0.9, 600
    with pytest.raises(ValueError, match="600 is not a probability"):
        call(clops.detect, head, trim=False)
    assert_array_equal(call(clops.detect, head, classes=1, trim=False)[0][0], f([40, 40, 60, 60, 0.9, 0]))


def test_a_blocks_padding_is_no_class(device):
    head, form = np.full((1, 6, 3, 4, 16), -128, "i1"), {"quant": (1 / 255, -128), "blocked": True, "device": device}
    head[:, 5, ..., 4:] = 0
    with pytest.raises(ValueError, match="number of classes"):
        clops.detect(head.reshape(6, 12, 16), **form)
    assert clops.detect(head, classes=80, **form).shape == (0, 6)
    head[0, 5, 2, 1, 3] = 127
    assert clops.detect(head, classes=80, **form)[:, 4:].tolist() == [[1, 79]]


def test_a_crowd_is_found_whole(device):
    person = np.arange(2000) // 10
    head = f([person % 20 * 30, person // 20 * 30, *np.full((2, 2000), 20), 0.9 - person / 1000])
    assert len(clops.detect(head, device=device)) == 200


def test_boxes_from_0_to_1_become_pixels(device):
    head = np.int8([[64], [32], [16], [8], [96]])
    assert clops.detect(head, quant=(1 / 128, 0), size=(640, 320), device=device).tolist() == [
        [280, 70, 360, 90, 0.75, 0]
    ]


@pytest.mark.parametrize(
    ("gather", "indices"), [(clops.gather, [7]), (clops.gather_nd, [[7]]), (clops.gather_elements, [-3])]
)
def test_a_gather_reads_zero_only_if_asked(call, gather, indices):
    with pytest.raises(IndexError, match="1 out of range"):
        call(gather, f([1, 2]), np.array(indices))
    assert call(gather, f([1, 2]), np.array(indices), skip_out_of_range=True).tolist() == [0]


@pytest.mark.filterwarnings("error")
def test_a_selectors_unused_places_are_no_error(call):
    def picked(x, **more):
        return clops.gather_nd(x, clops.argwhere(x, capacity=3, trim=False, **more)[0], **more)

    assert call(picked, f([0, 5])).tolist() == [5, 0, 0]


def test_a_cut_fails_on_a_bad_index(device):
    graph = Graph()
    pipeline = pipeline_of(graph, graph.Gather(f([1, 2]), graph.input("at", "i8")), np.int64([0]), device=device)
    with pytest.raises(IndexError):
        pipeline(np.int64([7]))
    assert pipeline(np.int64([1])).tolist() == [2]


def test_a_scatter_takes_indices_as_numpy_does(call):
    x, five = f([1, 2, 3]), f([5])
    assert call(clops.scatter, x, np.array([[-1]]), five).tolist() == [1, 2, 5]
    assert call(clops.scatter_elements, x, np.array([-1]), five).tolist() == [1, 2, 5]
    with pytest.raises(IndexError, match="skip_out_of_range"):
        call(clops.scatter, x, np.array([[9]]), five)
    assert call(clops.scatter, x, np.array([[9]]), five, skip_out_of_range=True).tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("reduce", "settings", "expected"),
    [("mean", {}, -10), ("max", {}, 0), ("max", {"include_self": False}, -8), ("mul", {"include_self": False}, 96)],
)
def test_only_the_updates_may_count(call, reduce, settings, expected):
    scatter = partial(clops.scatter, None, reduce=reduce, shape=2, **settings)
    assert call(scatter, np.array([[0], [0]]), f([-8, -12])).tolist() == [expected, 0]


@pytest.mark.parametrize("scale", [0, -1, np.nan, np.inf])
def test_each_scale_is_checked(call, scale):
    with pytest.raises(ValueError, match="scale"):
        call(clops.quantize, f([1, 1]), f([1, scale]), axis=0)


def test_a_callers_quantisation_takes_the_place_of_the_models():
    graph, codes = Graph(), np.int8([10])
    real = graph.DequantizeLinear(graph.input("x", "i1"), f(1), np.int8(0))
    assert pipeline_of(graph, real, codes, quant={"x": (0.5, 2)})(codes).tolist() == [4]
    assert pipeline_of(graph, real, constants={"x": codes}, quant={"x": (0.5, 2)})().tolist() == [4]


@pytest.mark.parametrize(("mode", "nearest"), [("half_pixel", "round_prefer_floor"), ("asymmetric", "floor")])
def test_a_nearest_resize_breaks_ties_as_onnx_runtime_does(mode, nearest):
    for old, new in [(20, 26), (14, 46), (6, 50), (49, 21)]:
        graph, x = Graph(), np.arange(old, dtype=f)
        y = graph.Resize(graph.input("x"), None, None, [new], coordinate_transformation_mode=mode, nearest_mode=nearest)
        assert_array_equal(pipeline_of(graph, y, x)(x), by_onnx_runtime(graph.model(y), {"x": x})[0])


def test_a_box_of_negative_width_overlaps_nothing(device):
    boxes, scores = f([[[5, 5, -2, 2], [5, 5, 2, 2]]]), f([[[0.9, 0.8]]])
    assert len(clops.non_max_suppression(boxes, scores, 2, 0.5, centred=True, device=device)) == 2


def test_an_if_that_follows_from_a_shape_is_taken():
    """PyTorch exports `squeeze(1)` so."""

    def branch(operator, *inputs):
        node = helper.make_node(operator, inputs, [operator])
        return helper.make_graph([node], operator, [], [helper.make_empty_tensor_value_info(operator)])

    graph = Graph()
    is_one = graph.Equal(graph.Gather(graph.Shape(graph.input("x")), [1]), [1])
    y = graph.If(is_one, then_branch=branch("Squeeze", "x", graph.constant([1])), else_branch=branch("Identity", "x"))
    for x, expected in [(f([[1], [2]]), [1, 2]), (f([[1, 2]]), [[1, 2]])]:
        assert pipeline_of(graph, y, x)(x).tolist() == expected
