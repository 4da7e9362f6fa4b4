"""Seeded random graphs give what ONNX Runtime gives with its optimiser off."""

import os

import pytest
from command import assert_same
from onnx_command import assert_close, run
from onnx_graph import by_onnx_runtime
from onnx_random import RandomGraph

FIRST = int(os.environ.get("CLOPS_FIRST_SEED", "0"))


@pytest.mark.parametrize(("device", "seeds"), [("cpu", range(400)), ("opencl", range(400, 440))])
def test_random_graphs_equal_onnx_runtime(device: str, seeds: range) -> None:
    waits = 0
    for seed in seeds:
        drawn = RandomGraph(FIRST + seed)
        model = drawn.graph.model(*drawn.outputs)
        found, passes = run(model, drawn.inputs, device)
        waits += any("waits" in line for line in passes)
        for name, own, expected in zip(drawn.outputs, found, by_onnx_runtime(model, drawn.inputs), strict=True):
            (assert_close if name in drawn.rounded else assert_same)(own, expected, f"seed {FIRST + seed}, {name}")
    assert 0 < waits < len(seeds) / 2
