"""Runs `clops run` on models and arrays, in the current folder."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx
from command import clops
from onnx_graph import Array


def save(model: onnx.ModelProto, inputs: Mapping[str, Array]) -> str:
    """Writes the files, and returns the start of a command that reads them."""
    Path("model.onnx").write_bytes(model.SerializeToString())
    return f"run model.onnx {input_flags(inputs)}"


def input_flags(inputs: Mapping[str, Array]) -> str:
    for number, array in enumerate(inputs.values()):
        np.save(f"in{number}.npy", array)
    return " ".join(f"-i {name}=in{number}.npy" for number, name in enumerate(inputs))


def results(line: str, count: int, device: str = "cpu") -> tuple[list[Array], list[str]]:
    """The outputs, and the lines of `--explain`."""
    files = [f"out{number}.npy" for number in range(count)]
    ran = clops(f"{line} --device {device} --explain {' '.join(f'-o {file}' for file in files)}")
    return [np.load(file) for file in files], ran.stdout.splitlines()


def run(model: onnx.ModelProto, inputs: Mapping[str, Array], device: str = "cpu") -> tuple[list[Array], list[str]]:
    return results(save(model, inputs), len(model.graph.output), device)


def assert_close(found: Array, expected: Array, case: str = "", roundings: int = 8) -> None:
    """For floats that went through a sum or an exponential. They may be off by so many roundings of the largest."""
    if expected.dtype.kind != "f":
        return np.testing.assert_array_equal(found, expected, strict=True, err_msg=case)
    bound = roundings * float(np.finfo(expected.dtype).eps * np.abs(expected).max(initial=1))
    return np.testing.assert_allclose(found, expected, rtol=0, atol=bound, strict=True, err_msg=case)
