"""Runs ONNX's own node tests, from the `onnx` package, through the command.

usage: onnx_nodes.py CLOPS DEVICE...
"""

import subprocess
import sys
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx.backend.test.case.node import collect_testcases

Array = NDArray[Any]
Words = list[str | Array]

TYPES = {"bool": "bool", "bfloat16": "bf16"} | {
    f"{kind}{bits}": f"{kind[0]}{bits}" for kind in ("int", "uint", "float") for bits in (8, 16, 32, 64)
}
PLAIN = {"Floor": "floor", "Ceil": "ceil", "Round": "round"}
# The rest of the operators that ONNX has a node for.
OTHERS = [
    "Cast",
    "Concat",
    "ConstantOfShape",
    "DepthToSpace",
    "DequantizeLinear",
    "Expand",
    "Gather",
    "GatherND",
    "Pad",
    "QuantizeLinear",
    "ScatterND",
    "Slice",
    "SpaceToDepth",
    "Split",
    "Tile",
    "Transpose",
]


class OutOfScope(Exception):
    pass


def commas(values: Iterable[object]) -> str:
    return ",".join(map(str, values))


def quantisation(scale: Array, zero: Array | None, stored: Array) -> str:
    if stored.dtype.itemsize != 1:
        raise OutOfScope("quantisation is to 8 bits only")
    if scale.size != 1:
        raise OutOfScope("quantisation is per tensor only")
    return f"--quant={scale.item()}:{0 if zero is None else zero.item()}"


def slice_words(inputs: dict[int, Array]) -> Words:
    starts, ends = inputs[1], inputs[2]
    axes, steps = inputs.get(3, np.arange(len(starts))), inputs.get(4, np.ones_like(starts))
    return [f"--range={a}={s}:{e}:{t}" for a, s, e, t in zip(axes, starts, ends, steps, strict=True)]


def pad_words(inputs: dict[int, Array], mode: str) -> Words:
    pads = np.zeros((2, inputs[0].ndim), int)
    pads[:, inputs.get(3, slice(None))] = inputs[1].reshape(2, -1)
    words: Words = [f"--pads={commas(f'{before}:{after}' for before, after in pads.T)}", f"--mode={mode}"]
    return words + ([f"--value={inputs[2].item()}"] if 2 in inputs and mode == "constant" else [])


def command(op: str, attributes: dict[str, Any], inputs: dict[int, Array], first: Array) -> Words:
    """The command's words, in which an array stands for its file. `first` is the first output."""
    x, axis, to = inputs[0], f"--axis={attributes.get('axis', 0)}", TYPES[first.dtype.name]
    match op:
        case "Cast":
            return ["cast", x, "--to", to]
        case "Concat":
            return ["concat", *inputs.values(), axis]
        case "ConstantOfShape":
            value = onnx.numpy_helper.to_array(attributes["value"]).item()
            return ["fill", "--shape", commas(x), "--type", to, f"--value={value}"]
        case "DepthToSpace" | "SpaceToDepth":
            name = "depth-to-space" if op == "DepthToSpace" else "space-to-depth"
            order = attributes.get("mode", b"DCR").decode().lower()
            return [name, x, f"--block={attributes['blocksize']}", f"--order={order}"]
        case "DequantizeLinear":
            return ["dequantize", x, quantisation(inputs[1], inputs.get(2), x), "--to", to]
        case "QuantizeLinear":
            return ["quantize", x, quantisation(inputs[1], inputs.get(2), first), "--to", to]
        case "Expand":
            return ["broadcast", x, "--shape", commas(inputs[1])]
        case "Gather":
            return ["gather", x, "--strict", "--indices", inputs[1], axis]
        case "GatherND":
            batch = f"--batch-axes={attributes.get('batch_dims', 0)}"
            return ["gather-nd", x, "--strict", "--indices", inputs[1], batch]
        case "Pad":
            return ["pad", x, *pad_words(inputs, attributes.get("mode", b"constant").decode())]
        case "ScatterND":
            reduce = "--reduce=" + attributes.get("reduction", b"none").decode().replace("none", "update")
            return ["scatter", x, "--strict", "--wrap-negative", "--indices", inputs[1], "--updates", inputs[2], reduce]
        case "Slice":
            return ["slice", x, *slice_words(inputs)]
        case "Split":
            return ["split", x, axis, *(["--sizes", commas(inputs[1])] if 1 in inputs else [])]
        case "Tile":
            return ["tile", x, "--repeats", commas(inputs[1])]
        case "Transpose":
            return ["transpose", x, *(["--perm", commas(attributes["perm"])] if "perm" in attributes else [])]
        case _:
            return [PLAIN[op], x]


def run(clops: str, device: str, words: Words, expected: list[Array]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        arguments = []
        for number, word in enumerate(words):
            arguments.append(word if isinstance(word, str) else f"{folder}/in{number}.npy")
            if not isinstance(word, str):
                np.save(arguments[-1], word)
        outputs = [Path(folder, f"out{number}.npy") for number in range(len(expected))]
        arguments += [f"--device={device}", *(f"--output={path}" for path in outputs)]
        ran = subprocess.run([clops, *arguments], capture_output=True, text=True, check=False)
        if ran.returncode != 0:
            raise AssertionError(ran.stderr)
        for path, wanted in zip(outputs, expected, strict=True):
            found = np.load(path)
            if wanted.dtype.name == "bfloat16":
                found, wanted = found.view(wanted.dtype).astype(np.float32), wanted.astype(np.float32)
            np.testing.assert_array_equal(found, wanted, strict=True)


def as_array(value: Any) -> Array:
    array = onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)
    if array.dtype.name not in TYPES:
        raise OutOfScope(f"clops has no type {array.dtype.name}")
    return array


def main(clops: str, *devices: str) -> int:
    warnings.simplefilter("ignore")
    passed: dict[str, int] = dict.fromkeys([*PLAIN, *OTHERS], 0)
    left_out: dict[str, list[str]] = defaultdict(list)
    failures = 0
    for case in collect_testcases():
        if not case.model or not case.data_sets or "_expanded" in case.name:
            continue
        node, *others = case.model.graph.node
        if others or node.op_type not in passed:
            continue
        try:
            given, expected = ([as_array(value) for value in values] for values in case.data_sets[0])
            places = [place for place, name in enumerate(node.input) if name]
            attributes = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
            words = command(node.op_type, attributes, dict(zip(places, given, strict=True)), expected[0])
            for device in devices:
                run(clops, device, words, expected)
            passed[node.op_type] += 1
        except OutOfScope as reason:
            left_out[str(reason)].append(case.name)
        except AssertionError as error:
            print(f"FAILED {case.name}: {error}")
            failures += 1
    for why, names in sorted(left_out.items()):
        print(f"left out, since {why}: {', '.join(names)}")
    print(", ".join(f"{op} {count}" for op, count in passed.items()))
    print(
        f"onnx {onnx.__version__}: {sum(passed.values())} node tests pass on {' and '.join(devices)},"
        f" {failures} fail, and {sum(map(len, left_out.values()))} are left out"
    )
    return int(failures > 0 or not devices or 0 in passed.values())


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
