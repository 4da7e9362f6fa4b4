"""How `clops run` cuts a model, matches files to tensors, waits and refuses."""

import re
from pathlib import Path

import numpy as np
import onnx.defs
import pytest
from command import assert_refused, assert_same, clops, on_each_device, result
from onnx_command import assert_close, run, save
from onnx_graph import Graph, by_onnx_runtime

A, B = np.float32([[1, -2, 3], [4, 5, -6]]), np.float32([10, 20, 30])


def two_by_two():
    graph = Graph()
    a, b = graph.input("a", shape=["rows", 3]), graph.input("b=c", shape=[3])
    graph.Neg(graph.Sub(a, b, out="difference"), out="negated")
    graph.Abs(a, out="sizes")
    save(graph.model("negated", "sizes"), {"a": A, "b=c": B})
    return "run model.onnx --device cpu"


@pytest.mark.parametrize(
    "flags",
    [
        "-i in0.npy -i in1.npy -o n.npy -o s.npy",
        "-i b=c=in1.npy -i in0.npy -o sizes=s.npy -o n.npy",
        "--from b=c --from a -i in1.npy -i in0.npy --until sizes --until negated -o s.npy -o n.npy",
    ],
)
def test_files_go_by_name_or_in_order(flags):
    assert clops(f"{two_by_two()} {flags}").stdout == ""
    assert_same(np.load("n.npy"), B - A)
    assert_same(np.load("s.npy"), abs(A))


def test_a_cut_starts_and_ends_at_any_tensor():
    line = two_by_two()
    assert_same(result(f"{line} --from difference --until negated -i in1.npy"), -B)
    assert_same(result(f"{line} --until difference -i in0.npy -i in1.npy"), A - B)
    assert_same(result(f"{line} --until sizes -i in0.npy"), abs(A))
    assert_same(result(f"{line} --from sizes --until sizes -i in1.npy"), B)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("-i in0.npy -o n.npy -o s.npy", '["b=c"] got none'),
        ("-i in0.npy -i in1.npy -o n.npy", '["sizes"] got none'),
        ("-i in0.npy -i in1.npy -i in1.npy -o n.npy -o s.npy", "one too many"),
        ("-i in0.npy -i bee=in1.npy -o n.npy -o s.npy", 'no tensor named "bee"'),
        ("-i in0.npy -i in1.npy -o n.npy -o ./n.npy", "two outputs"),
    ],
)
def test_files_that_do_not_fit_the_cut_are_wrong_usage(flags, words):
    assert words in clops(f"{two_by_two()} {flags}", status=2).stderr
    assert not Path("n.npy").exists()


def test_a_wrong_name_type_or_shape_is_refused():
    line = f"{two_by_two()} --until sizes"
    assert_refused(f"{line} --from nope -i in0.npy", 'no tensor named "nope"')
    for array, words in [(A.astype("f8"), "declares f32"), (B, "declares rank 2"), (A.T, "extent 3 on axis 1")]:
        np.save("wrong.npy", array)
        assert_refused(f"{line} -i wrong.npy", "wrong.npy", words)


def test_one_message_lists_every_node_and_its_cuts_run():
    graph = Graph()
    scaled = graph.Mul(graph.input("x"), 2.0, out="scaled")
    inner = graph.Cast(graph.Sinh(graph.PRelu(graph.Atan(graph.Atan(scaled)), scaled)), to=onnx.TensorProto.STRING)
    graph.Relu(graph.Custom(inner, domain="com.example", out="my logits"), out="y")
    message = clops(f"{save(graph.model('y'), {'x': A})} -o out.npy", status=1).stderr
    assert "6 nodes cannot run" in message and all(f'"{node.name}"' in message for node in graph.nodes[1:-1])
    assert "before them: --from x --until scaled\n" in message
    assert "after them: --from 'my logits' --until y\n" in message
    assert_same(result("run model.onnx --from x --until scaled -i in0.npy --device cpu"), 2 * A)


def test_many_nodes_do_not_bury_the_cuts():
    graph = Graph()
    value = graph.input("x")
    for _ in range(300):
        value = graph.Atan(value)
    graph.Relu(value, out="y")
    message = clops(f"{save(graph.model('y'), {'x': A})} -o out.npy", status=1).stderr
    assert f'at "{graph.nodes[0].name}", "{graph.nodes[1].name}" and 298 more\nTo run what comes after' in message


def test_the_manual_lists_exactly_the_operators_that_run():
    manual = (Path(__file__).parent.parent / "docs/onnx.md").read_text().split("## Operators")[1].split("\n\n")[2]
    names = {schema.name for schema in onnx.defs.get_all_schemas_with_history() if not schema.domain}
    graph = Graph()
    graph.input("x")
    branches = dict.fromkeys(["then_branch", "else_branch"], Graph().model("x").graph)
    for name in names:
        graph.add(name, "x", out=name, **(branches if name == "If" else {}))
    save(graph.model(*names), {})
    unknown = re.findall(r"(\w+): clops has no such operator", clops("run model.onnx", status=1).stderr)
    assert names - set(unknown) == set(re.findall(r"`(\w+)`", manual))


@on_each_device
def test_an_index_out_of_range_fails_the_run(device):
    graph = Graph()
    graph.Gather(graph.input("x"), graph.input("at", "i8"), out="y")
    assert_refused(
        f"{save(graph.model('y'), {'x': B, 'at': np.int64([0, 3, -4])})} --device {device}", "2 out of range"
    )


@on_each_device
@pytest.mark.parametrize("least", [0.0, 4.5, 9.0])
def test_explain_shows_the_wait_for_a_length(device, least):
    graph = Graph()
    x = graph.input("x")
    kept = graph.Compress(x, graph.Reshape(graph.Greater(x, least), [-1]), out="kept")
    graph.Concat(kept, [7.0], kept, axis=0, out="y")
    model = graph.model("y", "kept")
    found, passes = run(model, {"x": A}, device)
    for own, expected in zip(found, by_onnx_runtime(model, {"x": A}), strict=True):
        assert_same(own, expected)
    assert sum('waits for the length of "kept"' in line for line in passes) == 1


OLDER_FORMS = [
    (9, lambda graph, x: graph.Slice(x, starts=[1, -2], ends=[9, 99], axes=[1, 2])),
    (10, lambda graph, x: graph.Slice(x, [0, 1], [1, 3], None, [1, 2])),
    (10, lambda graph, x: graph.Pad(x, pads=[0, 1, 0, 2, 0, 0, 1, 1], value=1.5)),
    (10, lambda graph, x: graph.Clip(x, min=-0.5)),
    (9, lambda graph, x: graph.TopK(x, k=2, axis=2, count=2)[1]),
    (9, lambda graph, x: graph.Upsample(x, [1.0, 1.0, 2.0, 3.0])),
    (7, lambda graph, x: graph.Upsample(x, scales=[1.0, 1.0, 2.0, 2.0])),
    (10, lambda graph, x: graph.Resize(x, [1.0, 1.0, 3.0, 2.0])),
    (11, lambda graph, x: graph.Softmax(x, axis=2)),
    (12, lambda graph, x: graph.Softmax(x)),
    (11, lambda graph, x: graph.Split(x, axis=3, split=[1, 4], count=2)[1]),
    (11, lambda graph, x: graph.Squeeze(graph.Unsqueeze(x, axes=[-1, 1]), axes=[1])),
    (11, lambda graph, x: graph.ReduceSum(x, axes=[-1, 1], keepdims=0)),
    (17, lambda graph, x: graph.ReduceMax(x, axes=[2])),
]


@pytest.mark.parametrize(("opset", "node"), OLDER_FORMS)
def test_older_opsets_have_their_own_forms(opset, node):
    graph = Graph(opset)
    model = graph.model(node(graph, graph.input("x")))
    inputs = {"x": np.random.default_rng(opset).normal(0, 1, (2, 3, 4, 5)).astype("f4")}
    assert_close(run(model, inputs)[0][0], by_onnx_runtime(model, inputs)[0])


@pytest.mark.parametrize("opset", [6, 99])
def test_an_opset_that_may_mean_something_else_is_refused(opset):
    graph = Graph(opset)
    graph.Add(graph.input("x"), 1.0, out="y")
    assert_refused(save(graph.model("y"), {"x": A}), f"the model has opset {opset}")


def test_a_cut_is_precompiled_with_its_own_kernels():
    graph, x = Graph(), np.linspace(-4, 4, 1 << 14, dtype="f4")
    graph.HardSigmoid(graph.Atan(graph.input("x"), out="scores"), out="y")
    save(graph.model("y"), {"x": x})
    part = "model.onnx --from scores -i in0.npy --device opencl"
    assert "pass, own pass\n" in clops(f"precompile {part} -o cut.bundle").stderr
    assert_same(result(f"run {part} --bundle cut.bundle"), np.clip(x * np.float32(0.2) + np.float32(0.5), 0, 1))
