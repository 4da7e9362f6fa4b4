"""Checks what Mesa's Mali compiler made of each kernel, and prints it as a Markdown table.

Usage: mali_report.py GPU < LOG, where LOG is the output of `mali build` with shaders dumped.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

# The main paths of floor, reverse and concatenate, and the fewest 128-bit loads and stores in each.
MAIN_PATHS = {
    "round_blocks": (1, 1),
    "round_rows": (2, 1),
    "units16": (1, 1),
    "rows": (2, 1),
    "flip": (2, 1),
    "flip_triples": (4, 3),
    "interleave2": (4, 2),
    "interleave3": (6, 3),
    "interleave4": (8, 4),
}
# These have no partial blocks, so every store is whole.
ALIGNED = {"round_blocks", "units16"}

# A line of the final disassembly, which its indent tells from the earlier dumps: Valhall's,
# Bifrost's or Midgard's. Bifrost reads arguments with `.ubo`.
ACCESS = re.compile(r"(?:   |    \+|)(LOAD|STORE|LD|ST)\.[iu]?(\d+)\b(?!\S*\.ubo)")
STATISTICS = re.compile(r"shader: (\d+) inst")


@dataclass
class Kernel:
    """One compilation. Accesses are counted by their width in bits."""

    program: str
    name: str
    scratch: int = 0
    instructions: int = 0
    registers: int = 0
    spills: int = 0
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
        if found := re.match(r"program (\S+) has (.*)", line):
            promised += [(found[1], name) for name in found[2].split()]
            kernel.program = found[1]
        elif found := re.search(r"\bscratch: (\d+)", line):
            kernel.scratch = int(found[1])
        elif found := re.search(r"impl __wrapped_(\w+)", line):
            kernel.name = found[1]
        elif "MESA: error" in line:
            kernel.errors.append(line.strip())
        elif found := STATISTICS.search(line):
            kernel.instructions = int(found[1])
            kernel.registers = number(r"(\d+) registers", line)
            kernel.spills = number(r"(\d+):\d+ spills", line)
            compiled.append(kernel)
            kernel = Kernel(kernel.program, "")
        elif found := ACCESS.match(line):
            accesses = kernel.loads if found[1].startswith("L") else kernel.stores
            accesses[int(found[2])] += 1
    return promised, compiled


def flaws(kernel: Kernel) -> Iterable[str]:
    yield from kernel.errors
    if kernel.spills:
        yield f"{kernel.spills} spills"
    if kernel.scratch:
        yield f"{kernel.scratch} bytes of private memory"
    if kernel.registers == 0:
        yield "registers were never allocated"
    loads, stores = MAIN_PATHS.get(kernel.name, (0, 0))
    if kernel.loads[128] < loads or kernel.stores[128] < stores:
        yield f"fewer than {loads} loads and {stores} stores of 128 bits"
    if kernel.name in ALIGNED and set(kernel.stores) != {128}:
        yield "a store of under 128 bits"


def row(kernel: Kernel) -> str:
    loads, stores = (f"{kind[128]} of {kind.total()}" for kind in (kernel.loads, kernel.stores))
    cells = (kernel.program, f"`{kernel.name}`", kernel.instructions, loads, stores, kernel.registers)
    return "| " + " | ".join(map(str, cells)) + " |"


def main() -> None:
    gpu = sys.argv[1]
    promised, compiled = parse(sys.stdin)
    # Mesa compiles each kernel twice. Both are checked, and the general one, which is first, is shown.
    shown = {(kernel.program, kernel.name): kernel for kernel in reversed(compiled)}
    problems = [f"{kernel.program}, {kernel.name}: {flaw}" for kernel in compiled for flaw in flaws(kernel)]
    problems += [f"{', '.join(names)}: never compiled" for names in promised if names not in shown]
    problems += [f"{name}: in no program" for name in MAIN_PATHS.keys() - {name for _, name in promised}]

    print("| Program | Kernel | Instructions | 128-bit loads | 128-bit stores | Registers |")
    print("|---|---|--:|--:|--:|--:|")
    for names in promised:
        if names in shown:
            print(row(shown[names]))
    if problems:
        sys.exit("\n".join(f"error: {gpu}, {problem}" for problem in dict.fromkeys(problems)))


if __name__ == "__main__":
    main()
