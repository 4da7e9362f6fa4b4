"""Checks what Mesa's Mali compiler made of each kernel, and prints it as a Markdown table.

Usage: report.py GPU < LOG, where LOG is the output of `mali build` with shaders dumped.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple


class Budget(NamedTuple):
    """The fewest accesses of 128 bits, and the most narrower ones."""

    wide_loads: int
    wide_stores: int
    narrow_loads: int
    narrow_stores: int


# What a partial block at the end of a line takes: four words, and the bytes of two more.
EDGE = 12


def tiled(loads: int, blocks: int) -> Budget:
    """Staging a tile takes one narrow store to local memory, and a narrow load for each block."""
    return Budget(loads, blocks + 1, blocks, blocks * EDGE + 1)


# The main paths of floor, reverse and concatenate. `rows` and `flip` take up to four lines at once.
MAIN_PATHS = {
    "round_blocks": Budget(1, 1, 0, 0),
    "round_rows": Budget(2, 1, 0, EDGE),
    "units16": Budget(1, 1, 0, 0),
    "rows": Budget(8, 1, 0, 4 * EDGE),
    "flip": Budget(8, 1, 0, 4 * EDGE),
    "flip_triples": tiled(4, 3),
    "interleave2": tiled(4, 2),
    "interleave3": tiled(6, 3),
    "interleave4": tiled(8, 4),
}

# The programs and kernels of a camera's job that keep to 32 registers, as the chains do.
FULL_PROGRAMS = {"sample", "warp", "encode", "transforms", "to-frame", "rank", "nms"}
FULL_KERNELS = {"convert_fours", "convert_lanes", "find_extreme_bytes"}

# For the estimates: an assumed GPU's cores, its MHz, and the bytes that its memory moves in a µs.
MACHINES = {"g610": (4, 1000, 27_000), "g52": (2, 800, 8_000)}
# A job of each program: how often the kernel's code is run through, and the bytes that cross memory.
# A chain takes four elements at a time, and `sample` one pixel.
JOBS = {
    "chain-normalise": ("a million elements", 250_000, 3e6),
    "chain-npu": ("a million elements", 250_000, 5.13e6),
    "chain-voxel": ("a million elements", 250_000, 9.33e6),
    "chain-four": ("a million elements", 250_000, 5e6),
    "chain-blend": ("a million elements", 250_000, 13e6),
    "sample": ("1080p NV12 to 640 × 360 RGB", 640 * 360, 1920 * 1080 * 1.5 + 640 * 360 * 3),
}

# A line of the final disassembly, which its indent tells from the earlier dumps: Valhall's,
# Bifrost's or Midgard's. Bifrost reads arguments with `.ubo`.
ACCESS = re.compile(r"(?:   |    \+|)(LOAD|STORE|LD|ST)\.[iu]?(\d+)\b(?!\S*\.ubo)")
STATISTICS = re.compile(r"shader: (\d+) inst")
CYCLES = re.compile(r"([\d.]+) (fma|cvt|sfu|arith|ls|ldst),")


@dataclass
class Kernel:
    """One compilation. Accesses are counted by their width in bits."""

    program: str
    name: str
    scratch: int = 0
    instructions: int = 0
    registers: int = 0
    spills: int = 0
    local: int = 0
    cycles: dict[str, float] = field(default_factory=dict)
    loads: Counter[int] = field(default_factory=Counter)
    stores: Counter[int] = field(default_factory=Counter)
    errors: list[str] = field(default_factory=list)


def number(pattern: str, line: str) -> int:
    found = re.search(pattern, line)
    if not found:
        sys.exit(f"error: nothing like {pattern!r} in Mesa's statistics: {line}")
    return int(found[1])


def parse(log: Iterable[str]) -> tuple[list[tuple[str, str]], list[Kernel]]:
    """Returns the kernels that the programs promise, and every compilation."""
    promised: list[tuple[str, str]] = []
    compiled: list[Kernel] = []
    kernel = Kernel("", "")
    for line in log:
        # A log has millions of lines, so the slow patterns see only those that can match.
        if line.startswith("program ") and (found := re.match(r"program (\S+) has (.*)", line)):
            promised += [(found[1], name) for name in found[2].split()]
            kernel.program = found[1]
        elif "scratch: " in line and (found := re.search(r"\bscratch: (\d+)", line)):
            kernel.scratch = int(found[1])
        elif "__wrapped_" in line and (found := re.search(r"impl __wrapped_(\w+)", line)):
            kernel.name = found[1]
        elif "_shared" in line and re.search(r"@(load|store)_shared", line):
            kernel.local += 1
        elif "MESA: error" in line:
            kernel.errors.append(line.strip())
        elif found := STATISTICS.search(line):
            kernel.instructions = int(found[1])
            kernel.registers = number(r"(\d+) registers", line)
            kernel.spills = number(r"(\d+):\d+ spills", line)
            kernel.cycles = {unit: float(count) for count, unit in CYCLES.findall(line)}
            compiled.append(kernel)
            kernel = Kernel(kernel.program, "")
        elif found := ACCESS.match(line):
            accesses = kernel.loads if found[1].startswith("L") else kernel.stores
            accesses[int(found[2])] += 1
    return promised, compiled


def flaws(kernel: Kernel, gpu: str) -> Iterable[str]:
    yield from kernel.errors
    if kernel.spills:
        yield f"{kernel.spills} spills"
    if kernel.scratch:
        yield f"{kernel.scratch} bytes of private memory"
    if kernel.registers == 0:
        yield "registers were never allocated"
    if kernel.program.startswith("chain-") and kernel.local and gpu != "t860":
        yield f"{kernel.local} accesses of local memory"
    is_held = kernel.program.startswith("chain-") or kernel.program in FULL_PROGRAMS or kernel.name in FULL_KERNELS
    if kernel.registers > 32 and is_held:
        yield f"{kernel.registers} registers, which halve its threads"
    if budget := MAIN_PATHS.get(kernel.name):
        for kind, widths, fewest_wide, most_narrow in (
            ("loads", kernel.loads, budget.wide_loads, budget.narrow_loads),
            ("stores", kernel.stores, budget.wide_stores, budget.narrow_stores),
        ):
            if widths[128] < fewest_wide or widths.total() - widths[128] > most_narrow:
                yield f"its main path lost 128-bit {kind}; by width, it has {dict(widths)}"


def row(kernel: Kernel) -> str:
    loads, stores = (f"{kind[128]} of {kind.total()}" for kind in (kernel.loads, kernel.stores))
    cells = (kernel.program, f"`{kernel.name}`", kernel.instructions, loads, stores, kernel.registers)
    return "| " + " | ".join(map(str, cells)) + " |"


def print_estimates(kernels: Iterable[Kernel], cores: int, megahertz: int, bandwidth: int) -> None:
    print(f"\n[Estimates](../../docs/mali.md#estimates) for {cores} cores at {megahertz} MHz", end=" ")
    print(f"and {bandwidth // 1000} GB/s:\n")
    print("| Program | Job | Cycles in each unit | The busiest unit, µs | Memory, µs |\n|---|---|---|--:|--:|")
    for kernel in kernels:
        job, runs, traffic = JOBS[kernel.program]
        units = ", ".join(f"{unit} {cycles:.1f}" for unit, cycles in kernel.cycles.items())
        work = runs * max(kernel.cycles.values()) / cores / megahertz
        print(f"| {kernel.program} | {job} | {units} | {work:,.0f} | {traffic / bandwidth:,.0f} |")


def main() -> None:
    gpu = sys.argv[1]
    promised, compiled = parse(sys.stdin)
    # Mesa compiles each kernel twice. Both are checked, and the general one, which is first, is shown.
    shown = {(kernel.program, kernel.name): kernel for kernel in reversed(compiled)}
    problems = [f"{kernel.program}, {kernel.name}: {flaw}" for kernel in compiled for flaw in flaws(kernel, gpu)]
    problems += [f"{', '.join(names)}: never compiled" for names in promised if names not in shown]
    problems += [f"{name}: in no program" for name in MAIN_PATHS.keys() - {name for _, name in promised}]

    print("| Program | Kernel | Instructions | 128-bit loads | 128-bit stores | Registers |")
    print("|---|---|--:|--:|--:|--:|")
    for names in promised:
        if names in shown:
            print(row(shown[names]))
    if gpu in MACHINES:
        print_estimates((shown[names] for names in promised if names[0] in JOBS and names in shown), *MACHINES[gpu])
    if problems:
        sys.exit("\n".join(f"error: {gpu}, {problem}" for problem in dict.fromkeys(problems)))


if __name__ == "__main__":
    main()
