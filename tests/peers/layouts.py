"""Times the random layouts beside PyTorch, and prints a summary in Markdown.

A report is what `clops bench --json layout` printed. Each name says what its case does.
"""

import argparse
import json
import re
import statistics
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from compare import median_microseconds

TYPE = r"bool|bf16|[uif]\d+"
SCALE, ZERO_POINT = 0.37, 3
Call = Callable[[], Any]


@dataclass
class Layout:
    verb: str
    detail: str
    dtype: str
    # The first input, as it lies in memory.
    shape: list[int]
    # The shapes of all the inputs, as the operator sees them.
    inputs: list[list[int]]

    def numbers(self) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", self.detail)]

    def digits(self) -> list[int]:
        """Axes and borders take one digit each."""
        return [int(digit) for digit in re.findall(r"\d+", self.detail)[-1]]

    def blocks(self) -> tuple[list[int], list[int]]:
        """The shape and the order of axes that make depth to space, or back, a transpose."""
        (n, c, h, w), [b], is_dcr = self.shape, self.numbers(), "dcr" in self.detail
        if self.verb == "to-depth":
            return [n, c, h // b, b, w // b, b], [0, 3, 5, 1, 2, 4] if is_dcr else [0, 1, 3, 5, 2, 4]
        if is_dcr:
            return [n, b, b, c // b**2, h, w], [0, 3, 4, 1, 5, 2]
        return [n, c // b**2, b, b, h, w], [0, 1, 4, 2, 5, 3]

    def cuts(self) -> tuple[slice, ...]:
        ranges = ([int(n) if n else None for n in cut.split(":")] for cut in self.detail[1:-1].split(","))
        return slice(None), *(slice(*bounds) for bounds in ranges)

    def result(self) -> str:
        """The type that a conversion gives."""
        return "i8" if self.verb == "quantize" else self.detail.split("-")[1]


def parse(row: dict[str, Any]) -> Layout:
    found = re.match(rf"layout-\d+-((?:to-)?[a-z]+)(.*)-({TYPE})-([\dx]+)(?:-in-place)?$", row["name"])
    if not found:
        raise ValueError(f"{row['name']} is not a random layout")
    verb, detail, dtype, inner = found.groups()
    first = row["inputs"][0]
    shape = first if verb == "gather" else [first[0], *map(int, inner.split("x"))]
    return Layout(verb, detail, dtype, shape, row["inputs"])


def long_name(dtype: str) -> str:
    kind = dtype.rstrip("0123456789")
    return {"u": "uint", "i": "int", "f": "float", "bf": "bfloat"}.get(kind, kind) + dtype.removeprefix(kind)


def pytorch(case: Layout, device: str) -> Call:
    def tensor(shape: list[int]) -> Any:
        return (torch.rand(shape, device=device) * 100).to(getattr(torch, long_name(case.dtype)))

    x = tensor(case.shape)

    def copy(view: Any, to: str = case.dtype) -> Call:
        out = torch.empty(view.shape, dtype=getattr(torch, long_name(to)), device=device)
        return lambda: out.copy_(view)

    match case.verb:
        case "transpose":
            return copy(x.permute(case.digits()))
        case "reverse":
            axes = case.digits()
            return lambda: x.flip(axes)
        case "slice":
            return copy(x[case.cuts()])
        case "to-depth" | "to-space":
            return copy(x.reshape(case.blocks()[0]).permute(case.blocks()[1]))
        case "tile":
            repeats = [1, *case.numbers()]
            return lambda: x.repeat(repeats)
        case "pad":
            name, pads = case.detail.split("-")[1], np.reshape(case.digits(), (3, 2))[::-1].ravel().tolist()
            mode = {"zero": "constant", "edge": "replicate", "wrap": "circular"}.get(name, name)
            return lambda: torch.nn.functional.pad(x[:, None], pads, mode)
        case "concat":
            parts = [tensor(shape) for shape in case.inputs]
            return lambda: torch.cat(parts, -1)
        case "gather":
            rows = torch.randint(len(x), case.inputs[1], dtype=torch.int32, device=device)
            return lambda: x.index_select(0, rows)
        case "cast":
            return copy(x.permute(case.digits()), case.result())
        case "quantize":
            view = x.permute(case.digits())
            return lambda: torch.quantize_per_tensor(view.float(), SCALE, ZERO_POINT, torch.qint8).contiguous()
        case _:
            codes = torch._make_per_tensor_quantized_tensor(x, SCALE, ZERO_POINT).permute(case.digits())
            to = getattr(torch, long_name(case.result()))
            return lambda: codes.dequantize().to(to, memory_format=torch.contiguous_format).contiguous()


def peer_microseconds(case: Layout, device: str) -> float | None:
    try:
        return median_microseconds((pytorch(case, device), lambda _: getattr(torch, device).synchronize()))
    except RuntimeError as refusal:
        # It reflects and wraps by no more than an axis holds.
        if case.verb != "pad":
            raise
        print(f"left out: {case}: {refusal}")
        return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    parser.add_argument("device", choices=["cuda", "cpu"], help="where PyTorch runs")
    options = parser.parse_args()
    shares: dict[str, list[float]] = defaultdict(list)
    gains: dict[str, list[float]] = defaultdict(list)
    kinds = {
        "to-depth": "depth",
        "to-space": "depth",
        "cast": "convert",
        "quantize": "convert",
        "dequantize": "convert",
    }
    for row in json.loads(options.report.read_text())["results"]:
        case, ours = parse(row), row["microseconds"]
        theirs = peer_microseconds(case, options.device)
        if theirs and ours > 1.05 * theirs:
            print(f"behind: {row['name']} takes {ours / theirs:.2f} times as long", flush=True)
        for kind in (kinds.get(case.verb, case.verb), "all"):
            shares[kind].append(row["copy_microseconds"] / ours)
            gains[kind] += [theirs / ours] if theirs else []
    print("\n| Kind | Cases | Median | Worst | Under 40% | Under 50% | Times the peer's speed: median | Worst |")
    print("|---|" + "--:|" * 7)
    for kind, share in sorted(shares.items(), key=lambda item: (item[0] == "all", -statistics.median(item[1]))):
        low = " | ".join(str(sum(one < floor for one in share)) for floor in (0.4, 0.5))
        gain = f"{statistics.median(gains[kind]):.1f} | {min(gains[kind]):.2f}" if gains[kind] else " | "
        print(f"| {kind} | {len(share)} | {statistics.median(share):.0%} | {min(share):.0%} | {low} | {gain} |")


if __name__ == "__main__":
    main()
