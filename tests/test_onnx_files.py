"""`clops run` on models that are damaged, too large or stored in several files."""

import os
import resource
from pathlib import Path

import numpy as np
import onnx
import pytest
from command import assert_refused, assert_same, limited, result
from onnx import TensorProto, helper, numpy_helper
from onnx_command import save
from onnx_graph import Graph

X = {"x": np.float32([1, 2, 3])}
WEIGHTS = np.float32([10, 20, 30])


def adding(weights):
    graph = Graph()
    graph.stored.append(weights)
    graph.Add(graph.input("x"), weights.name, out="y")
    graph.Neg("x", out="negated")
    return graph.model("y")


def assert_refused_in_little_memory(model, *words):
    Path("out.npy").unlink(missing_ok=True)
    ran = limited(f"{save(model, X)} --device cpu -o out.npy", resource.RLIMIT_AS, 200 << 20)
    assert ran.returncode == 1 and all(word in ran.stderr for word in words), ran.stderr
    assert "memory" not in ran.stderr and not Path("out.npy").exists()


def test_a_file_cut_short_anywhere_is_refused():
    model = adding(numpy_helper.from_array(WEIGHTS, "w"))
    line, whole = save(model, X), model.SerializeToString()
    for length in range(0, len(whole), 3):
        Path("model.onnx").write_bytes(whole[:length])
        assert_refused(line, "model.onnx")


@pytest.mark.parametrize("start", [b"version https://git-lfs.github.com/spec/v1\n", b"<!DOCTYPE html>", b"PK\3\4"])
def test_another_kind_of_file_is_named_as_such(start):
    Path("model.onnx").write_bytes(start * 9)
    assert_refused("run model.onnx", "not an ONNX model")


def test_a_file_of_two_gibibytes_is_not_read():
    with open("model.onnx", "wb") as file:
        file.truncate(1 << 31)
    assert "2 GiB" in limited("run model.onnx", resource.RLIMIT_AS, 200 << 20).stderr


def test_cycles_and_missing_or_repeated_names_are_refused():
    graph = Graph()
    graph.Neg(graph.Add(graph.input("x"), "y"), out="y")
    graph.Add("x", "absent", out="z")
    assert_refused_in_little_memory(graph.model("y"), "cycle")
    assert_refused_in_little_memory(graph.model("z"), 'nothing in the model gives the tensor "absent"')
    graph.Abs("x", out="z")
    assert_refused_in_little_memory(graph.model("z"), '"z" is defined twice')


def test_nodes_may_come_in_any_order_and_a_long_chain_needs_no_deep_stack():
    graph = Graph()
    last = graph.input("x")
    for _ in range(50_000):
        last = graph.Identity(last)
    graph.Neg(last, out="y")
    graph.nodes.reverse()
    assert_same(result(f"{save(graph.model('y'), X)} --device cpu"), -X["x"])


@pytest.mark.parametrize(
    ("dims", "words"), [([1 << 28], "but it has 12"), ([2], "but it has 12"), ([-3], "-3"), ([1 << 40] * 3, "")]
)
@pytest.mark.parametrize("is_raw", [False, True])
def test_a_tensor_that_lies_about_its_size_is_refused(dims, words, is_raw):
    weights = helper.make_tensor("w", TensorProto.FLOAT, [3], WEIGHTS.tobytes() if is_raw else WEIGHTS, is_raw)
    weights.dims[:] = dims
    assert_refused_in_little_memory(adding(weights), "Add", words)


@pytest.mark.parametrize(
    "huge",
    [
        lambda graph: graph.ConstantOfShape([1 << 29]),
        lambda graph: graph.ConstantOfShape([1 << 20, 1 << 20]),
        lambda graph: graph.Range(0.0, 1e9, 1.0),
        lambda graph: graph.Expand(1.0, [30_000, 30_000]),
        lambda graph: graph.Tile([1.0, 2.0], [1 << 28]),
        lambda graph: graph.Pad([1.0], [0, 1 << 29]),
        lambda graph: graph.Add(*(graph.ConstantOfShape(shape) for shape in ([30_000, 1], [30_000]))),
    ],
)
def test_constants_that_would_fold_to_gigabytes_are_refused(huge):
    graph = Graph()
    graph.Add(graph.input("x"), graph.ReduceSum(huge(graph), keepdims=0), out="y")
    assert_refused_in_little_memory(graph.model("y"), "1 node cannot run", "iB")


def stored_at(location, **entries):
    weights = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[3], data_location=TensorProto.EXTERNAL)
    for key, value in {"location": location, **entries}.items():
        weights.external_data.add(key=key, value=str(value))
    return adding(weights)


def test_weights_are_read_from_beside_the_model_wherever_the_command_runs():
    os.mkdir("models")
    model = adding(numpy_helper.from_array(WEIGHTS, "w"))
    line = save(model, X).replace("model.onnx", "models/split.onnx")
    onnx.save(model, "models/split.onnx", save_as_external_data=True, location="split.data", size_threshold=0)
    assert_same(result(f"{line} --device cpu"), X["x"] + WEIGHTS)


def test_weights_may_start_anywhere_in_a_file_below_the_model():
    os.mkdir("data")
    Path("data/all").write_bytes(b"12345" + WEIGHTS.tobytes() + b"6")
    assert_same(result(f"{save(stored_at('data/all', offset=5, length=12), X)} --device cpu"), X["x"] + WEIGHTS)
    assert_refused_in_little_memory(stored_at("data/all", offset=7), "only 11 from byte 7")
    assert_refused_in_little_memory(stored_at("data/all", length=1 << 40), "takes 12 bytes")
    assert_refused_in_little_memory(stored_at("data/all", offset=-1), "offset is not a whole number")
    assert_refused_in_little_memory(stored_at("data"), "not a regular file")


def test_weights_that_the_cut_does_not_need_may_be_absent():
    line = f"{save(stored_at('absent.data'), X)} --device cpu"
    assert_same(result(f"{line} --until negated"), -X["x"])
    assert_refused(line, "absent.data")


def test_weights_elsewhere_are_not_read(monkeypatch):
    elsewhere = Path("elsewhere.data").resolve()
    elsewhere.write_bytes(WEIGHTS.tobytes())
    os.mkdir("models")
    monkeypatch.chdir("models")
    os.symlink(elsewhere, "link.data")
    for location in ["../elsewhere.data", elsewhere, "link.data"]:
        assert_refused_in_little_memory(stored_at(location), "only files beside the model")


def test_a_download_cache_of_links_works():
    line = save(stored_at("model.data"), X)
    os.mkdir("blobs")
    os.mkdir("snapshot")
    os.rename("model.onnx", "blobs/1")
    Path("blobs/2").write_bytes(WEIGHTS.tobytes())
    os.symlink("../blobs/1", "snapshot/model.onnx")
    os.symlink("../blobs/2", "snapshot/model.data")
    assert_same(result(f"{line.replace('model.onnx', 'snapshot/model.onnx')} --device cpu"), X["x"] + WEIGHTS)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"])
def test_weights_in_typed_fields_equal_raw_ones(dtype):
    weights, x = np.array([-3, 0, 100]).astype(dtype), np.ones(3, dtype)
    model = adding(helper.make_tensor("w", helper.np_dtype_to_tensor_dtype(weights.dtype), [3], weights))
    model.graph.input[0].type.tensor_type.elem_type = model.graph.initializer[0].data_type
    assert_same(result(f"{save(model, {'x': x})} --device cpu"), x + weights)


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_a_sparse_constant_is_filled_in(indices):
    values, places = numpy_helper.from_array(np.float32([7, 9]), "w"), numpy_helper.from_array(np.int64(indices))
    graph = Graph()
    graph.Add(graph.input("x"), graph.Constant(sparse_value=helper.make_sparse_tensor(values, places, [2, 3])), out="y")
    assert_same(result(f"{save(graph.model('y'), X)} --device cpu"), np.float32([[1, 9, 3], [1, 2, 12]]))
