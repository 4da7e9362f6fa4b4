"""Draws the README's chart from the GPU table of docs/performance.md.

usage: chart.py docs/performance.md docs/gpu.svg
"""

import sys
from pathlib import Path

from matplotlib import pyplot

SHOWN = [
    "floor-f32",
    "mirror-rgb",
    "swap-bgr",
    "reverse-odd",
    "concat4-odd",
    "concat4-planes",
    "transpose-rgb-to-nchw",
    "scatter-rows-add",
    "scatter-pillars",
    "scatter-points",
    "scatter-bins-f32",
    "scatter-one-f32",
]
PEERS = {"clops": "#0b6e4f", "PyTorch": "#e07a3f", "JAX": "#7f93b8"}


def gpu_table(page: str) -> dict[str, dict[str, str]]:
    lines = next(block for block in page.split("\n\n") if "| PyTorch |" in block).splitlines()
    header, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def main(page: str, picture: str) -> None:
    table = gpu_table(Path(page).read_text())
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "clops"})
    figure, axes = pyplot.subplots(figsize=(8, 6), layout="constrained")
    for place, (peer, colour) in enumerate(PEERS.items()):
        rows = [(number, table[name]) for number, name in enumerate(SHOWN) if table[name][peer]]
        ratios = [float(row[peer].replace(",", "")) / float(row["clops"].replace(",", "")) for _, row in rows]
        bars = axes.barh([number + 0.28 * (place - 1) for number, _ in rows], ratios, 0.28, color=colour, label=peer)
        axes.bar_label(bars, [f"{row[peer]} µs" for _, row in rows], padding=3, fontsize=8)
    axes.set_yticks(range(len(SHOWN)), SHOWN)
    axes.invert_yaxis()
    axes.set_xlabel("time, as a multiple of that of clops (shorter is faster)")
    axes.set_title("The same work on an NVIDIA H200; PyTorch's scatter in its repeatable mode", fontsize=11)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(picture, metadata={"Date": None})


if __name__ == "__main__":
    main(*sys.argv[1:])
