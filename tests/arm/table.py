"""Sets clops beside the fastest peer of each job. It reads the lines of cycles.py, or those of a timed jobs.py."""

import argparse
import statistics
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

COLUMNS = "A55", "A76", "host"
HEADER = "| Job |"
MOST_GROWTH = 1.2
# The jobs whose names start so have means of their own.
OWN_KINDS = "drawn", "decode", "warp", "format", "mask", "product", "whole"
# Anything closer is noise.
LEVEL = 0.95


class Contest(NamedTuple):
    ours: float
    peer: str
    theirs: float

    def __str__(self) -> str:
        return f"{self.ours:.1f} | {self.peer} | {self.theirs:.1f} | {self.theirs / self.ours:.2f}"


Table = dict[str, dict[str, Contest]]


def published(page: Path) -> Table:
    rows = ([cell.strip() for cell in line.split("|")[1:]] for line in page.read_text().splitlines())
    return {
        row[0].strip("`"): {
            core: Contest(float(row[at]), row[at + 1], float(row[at + 2])) for core, at in zip(COLUMNS, (1, 5))
        }
        for row in rows
        if row and row[0].startswith("`")
    }


def measured(lines: Iterable[str], known: Table) -> Table:
    """Where the lines have no peer, it is the known one."""
    times: dict[str, dict[str, dict[str, float]]] = {}
    for name, who, *cells in map(str.split, lines):
        for column, time in (cell.split("=") for cell in cells):
            if column in COLUMNS:
                times.setdefault(name, {}).setdefault(column, {})[who] = float(time)
    table: Table = {}
    for name, columns in times.items():
        for column, ways in columns.items():
            ours = ways.pop("clops")
            peer, theirs = min(ways.items(), key=lambda way: way[1]) if ways else known[name][column][1:]
            table.setdefault(name, {})[column] = Contest(ours, peer, theirs)
    return table


def summary(gains: list[float]) -> str:
    behind = sum(gain < LEVEL for gain in gains)
    return f"geometric mean {statistics.geometric_mean(gains):.2f}, {behind} of {len(gains)} behind"


def kind_of(name: str) -> str:
    return next((kind for kind in OWN_KINDS if name.startswith(kind)), "everyday")


def shown(table: Table) -> str:
    columns = list(next(iter(table.values())))
    lines = [HEADER + "".join(f" {column}: µs | Best peer | µs | Gain |" for column in columns)]
    lines += ["|---|" + "--:|---|--:|--:|" * len(columns)]
    lines += [f"| `{name}` | {' | '.join(map(str, row.values()))} |" for name, row in table.items()] + [""]
    for kind in "everyday", *OWN_KINDS:
        rows = [row for name, row in table.items() if kind_of(name) == kind]
        for column in columns if rows else ():
            lines += [f"- {column}, {kind}: {summary([row[column].theirs / row[column].ours for row in rows])}."]
    return "\n".join(lines) + "\n"


def complaints(found: Table, known: Table) -> Iterable[str]:
    yield from (f"{name} did not run" for name in known.keys() - found.keys())
    for name, row in found.items():
        for core, contest in row.items():
            if contest.ours > MOST_GROWTH * known[name][core].ours:
                yield f"{name} takes {contest.ours} µs on the {core}, not {known[name][core].ours}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for action in "--check", "--renew", "--show":
        parser.add_argument(action, type=Path, metavar="PAGE")
    options = parser.parse_args()
    page = options.check or options.renew or options.show
    known = published(page) if page else {}
    found = measured(sys.stdin, known)
    if options.renew:
        page.write_text(page.read_text().split(HEADER)[0] + shown(known | found))
    elif not options.check:
        print(shown(found), end="")
    elif faults := list(complaints(found, known)):
        sys.exit("\n".join([*faults, "error: if that is intended, run tests/arm/run --renew"]))
    else:
        print(f"none of {len(found)} modelled times has grown by a fifth")


if __name__ == "__main__":
    main()
