"""Runs ONNX's own node tests, from the `onnx` package, as files through `clops run`.

The operators are those of the table in docs/onnx.md. Cases of several nodes run on the first device only.

usage: onnx_nodes.py CLOPS DEVICE...
"""

import re
import subprocess
import sys
import tempfile
import warnings
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx.backend.test.case.node import collect_testcases

Array = NDArray[Any]

TABLE = (Path(__file__).parents[1] / "docs/onnx.md").read_text().partition("| Kind |")[2].partition("\n\n")[0]
OPERATORS = set(re.findall(r"`(\w+)`", TABLE))
TYPES = {"bool", "bfloat16", *(f"float{bits}" for bits in (16, 32, 64))} | {
    f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)
}
# ONNX fixes the result of all others to the bit.
ROUNDED = {"Exp", "GlobalAveragePool", "ReduceMean", "ReduceSum", "Sigmoid", "Softmax"}
ROUNDED |= {"Cos", "Erf", "Gelu", "Log", "LogSoftmax", "LpNormalization", "Pow", "ReduceL2", "Sin", "Softplus", "Tanh"}
ROUNDED |= {"Gemm", "MatMul"}
# The forms that must be refused: by a pattern for the cases' names, the words of the refusal.
REFUSED = {
    r"quantizelinear_blocked": "no quantisation by blocks",
    r"test_(basic_)?conv_|causal_conv": "only a 1×1 convolution",
    r"(double|float64).*expanded": "MatMul: input 0: type f64 is not supported",
    r"test_pow_types_int": "floats only",
    r"resize_.*cubic": "only nearest, linear can run",
    r"tf_crop": "is tf_crop_and_resize, and only",
    r"resize_downsample.*antialias": "antialiases only pictures",
    r"test_unpack_": "branch depends on the data",
}
# A device may refuse just these, which are arithmetic on f64.
CPU_ONLY = {f"test_logsoftmax_small_log_probability_float64_axis_{axis}" for axis in (0, 1, -1)}
CPU_ONLY |= {"test_logsoftmax_tied_maxima"}


class LeftOut(Exception):
    pass


def as_array(value: Any) -> Array:
    if isinstance(value, list) or value is None:
        raise LeftOut("clops has no sequences or optionals")
    array = onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)
    if array.dtype.name not in TYPES:
        raise LeftOut(f"clops has no type {array.dtype.name}")
    return array


def compare(found: Array, wanted: Array, is_rounded: bool) -> None:
    tolerance = {2: 1e-2, 4: 2e-6, 8: 1e-12}.get(wanted.itemsize, 0)
    if wanted.dtype.name == "bfloat16":
        found, wanted = found.view(wanted.dtype).astype(np.float32), wanted.astype(np.float32)
    if is_rounded and wanted.dtype.kind == "f":
        np.testing.assert_allclose(found, wanted, rtol=tolerance, atol=tolerance, strict=True)
    else:
        np.testing.assert_array_equal(found, wanted, strict=True)


def run(clops: str, device: str, case: Any) -> None:
    given, expected = ([as_array(value) for value in values] for values in case.data_sets[0])
    with tempfile.TemporaryDirectory() as folder:
        onnx.save(case.model, f"{folder}/model.onnx")
        for number, array in enumerate(given):
            np.save(f"{folder}/in{number}.npy", array)
        flags = [*(f"-iin{it}.npy" for it in range(len(given))), *(f"-oout{it}.npy" for it in range(len(expected)))]
        command = [str(Path(clops).resolve()), "run", "model.onnx", f"--device={device}", *flags]
        ran = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        for pattern, words in REFUSED.items():
            if re.search(pattern, case.name) and words in ran.stderr:
                raise LeftOut(f"they are refused with '{words}'")
        if device != "cpu" and case.name in CPU_ONLY and "runs on the CPU only" in ran.stderr:
            return
        assert ran.returncode == 0, ran.stderr
        nodes = case.model.graph.node
        is_rounded = len(nodes) > 1 or nodes[0].op_type in ROUNDED or bool(re.search("resize_.*linear", case.name))
        for number, wanted in enumerate(expected):
            compare(np.load(f"{folder}/out{number}.npy"), wanted, is_rounded)


def operators_in(graph: onnx.GraphProto) -> set[str]:
    inner = [operators_in(it.g) for node in graph.node for it in node.attribute if it.HasField("g")]
    return {node.op_type for node in graph.node}.union(*inner)


def main(clops: str, *devices: str) -> int:
    warnings.simplefilter("ignore")
    every: list[Any] = collect_testcases()
    cases = [it for it in every if it.model and operators_in(it.model.graph) <= OPERATORS]

    def outcome(case: Any) -> Exception | None:
        try:
            for device in devices if len(case.model.graph.node) == 1 else devices[:1]:
                run(clops, device, case)
        except (LeftOut, AssertionError) as error:
            return error
        return None

    passed: Counter[str] = Counter()
    left_out: dict[str, list[str]] = defaultdict(list)
    failures = 0
    with ThreadPoolExecutor(2) as pool:
        for case, error in zip(cases, pool.map(outcome, cases), strict=True):
            if error is None:
                passed[case.model.graph.node[0].op_type if len(case.model.graph.node) == 1 else "several nodes"] += 1
            elif isinstance(error, LeftOut):
                left_out[str(error)].append(case.name)
            else:
                print(f"FAILED {case.name}: {error}")
                failures += 1
    for why, names in sorted(left_out.items()):
        print(f"left out, since {why}: {', '.join(names)}")
    print(", ".join(f"{operator} {count}" for operator, count in sorted(passed.items())))
    print(
        f"onnx {onnx.__version__}: {passed.total()} node tests pass on {' and '.join(devices)},"
        f" {failures} fail, and {sum(map(len, left_out.values()))} are left out"
    )
    # ONNX has no case of a 1×1 convolution.
    untested = OPERATORS - set(passed) - {"Conv"}
    if untested:
        print(f"FAILED: no case passed for {', '.join(sorted(untested))}")
    return int(failures > 0 or not devices or not OPERATORS or bool(untested))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
