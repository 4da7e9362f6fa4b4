"""Holds the counts of tests/instructions to the table in a page, or rewrites that table."""

import argparse
import re
import sys
from pathlib import Path

HEADER = "| Workload | NEON | AVX2 |\n|---|--:|--:|\n"
MOST_GROWTH = 1.2


def counts(log: Path) -> dict[str, float]:
    """Instructions for each byte, by workload."""
    runs = (line.split() for line in log.read_text().splitlines() if not line.endswith(" start"))
    return {name: int(instructions) / int(size) for instructions, name, size in runs}


def complaints(published: dict[str, float], found: dict[str, float]) -> list[str]:
    if not found or published.keys() != found.keys():
        return [f"the table and the run differ in these workloads: {sorted(published.keys() ^ found.keys())}"]
    # A count that fell is renewed too, so that it cannot grow back unseen.
    moved = (name for name in found if not 1 / MOST_GROWTH < found[name] / published[name] < MOST_GROWTH)
    return [f"{name} takes {found[name]:.3g} instructions a byte, not {published[name]}" for name in moved]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("neon", type=Path)
    parser.add_argument("--renew", type=Path, metavar="AVX2")
    options = parser.parse_args()
    prose, table = options.page.read_text().split(HEADER)
    neon = counts(options.neon)
    if options.renew:
        avx2 = counts(options.renew)
        rows = (f"| `{name}` | {count:.3g} | {avx2[name]:.3g} |\n" for name, count in neon.items())
        options.page.write_text(prose + HEADER + "".join(rows))
        return
    published = {name: float(count) for name, count in re.findall(r"\| `(.+)` \| (\S+) \|", table)}
    if faults := complaints(published, neon):
        sys.exit("\n".join([*faults, "error: if that is intended, run tests/instructions --renew"]))
    print(f"all {len(neon)} counts are within a fifth of the table")


if __name__ == "__main__":
    main()
