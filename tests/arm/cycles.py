"""Turns trace.c's windows into modelled time: `cycles.py NAMES TRACE`, with "job who" in NAMES for each of TRACE.

LLVM's pipeline models give the cycles of each window, as if no load missed and every branch were foreseen. The
missed lines give a time for memory. A job takes the longer of the two.
"""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# LLVM has no model of the A76 itself. The Neoverse N1 is the same pipeline.
# Then come an RK3588's MHz, and the bytes that one core's memcpy reads and writes in a µs there (sbc-bench).
CORES = {"A55": ("cortex-a55", 1800, 12200), "A76": ("neoverse-n1", 2300, 21600)}
FEATURES = "-mattr=+v8.2a,+dotprod,+fullfp16,+rcpc,+crypto,+crc"
LINE = 64


def run(*command: str, text: str) -> str:
    return subprocess.run([*command, FEATURES], input=text, capture_output=True, text=True, check=True).stdout


def disassembled(words: list[str]) -> dict[str, str]:
    listing = "\n".join(" ".join(f"0x{word[i : i + 2]}" for i in (6, 4, 2, 0)) for word in words)
    output = run("llvm-mc-19", "-triple=aarch64", "--disassemble", text=listing)
    lines = [line.split("//")[0].strip() for line in output.splitlines()]
    lines = [line for line in lines if line and not line.startswith(".")]
    # The models charge 100 cycles for a call, but the trace already holds what it leads to.
    return dict(zip(words, (re.sub(r"^bl(r?)\b", r"b\1", line) for line in lines), strict=True))


def regions_of(windows: list[str]) -> str:
    words = [re.findall(".{8}", window) for window in windows]
    text = disassembled(sorted({word for window in words for word in window}))
    listings = ("\n".join(text[word] for word in window) for window in words)
    return "".join(f"# LLVM-MCA-BEGIN\n{listing}\n# LLVM-MCA-END\n" for listing in listings)


def cycles_per_instruction(regions: str, model: str) -> float:
    options = ["-iterations=1", "-instruction-info=0", "-resource-pressure=0", "-skip-unsupported-instructions=any"]
    report = run("llvm-mca-19", "-mtriple=aarch64", f"-mcpu={model}", *options, text=regions)
    cycles, instructions = (
        re.findall(rf"^{it}: +(\d+)", report, re.MULTILINE) for it in ("Total Cycles", "Instructions")
    )
    return sum(map(int, cycles)) / sum(map(int, instructions))


def modelled(name: str, trace: str) -> str:
    count, misses, *windows = trace.split()
    cells, regions = [name, f"instructions={count}"], regions_of(windows)
    for core, (model, clock, bandwidth) in CORES.items():
        work, memory = int(count) * cycles_per_instruction(regions, model) / clock, int(misses) * LINE / bandwidth
        cells += [f"{core}={max(work, memory):.1f}", f"{core}-work={work:.1f}", f"{core}-memory={memory:.1f}"]
    return " ".join(cells)


if __name__ == "__main__":
    with ThreadPoolExecutor(2) as pool:
        print(*pool.map(modelled, *(Path(path).read_text().splitlines() for path in sys.argv[1:])), sep="\n")
