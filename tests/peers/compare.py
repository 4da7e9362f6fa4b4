"""Times clops and its peers in one run, and prints a Markdown table in microseconds.

usage: compare.py CLOPS cpu|gpu [--against cpu] [NAME...]
"""

import argparse
import json
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping
from typing import Any

import frames
import masks
import on_cpu
import on_gpu
import selecting
import tails
from workloads import MATH, WORKLOADS


def median_microseconds(timed: on_gpu.Timed) -> float:
    """The method of `clops bench`."""
    call, wait = timed

    def seconds_per_call(calls: int) -> float:
        start, result = time.perf_counter(), None
        for _ in range(calls):
            result = call()
        wait(result)
        return (time.perf_counter() - start) / calls

    seconds_per_call(1)
    calls = max(1, min(20, int(0.1 / seconds_per_call(1))))
    return 1e6 * statistics.median(seconds_per_call(calls) for _ in range(7))


def cell(microseconds: float | None) -> str:
    return "" if microseconds is None else f"{microseconds:,.{1 if microseconds < 100 else 0}f}"


def print_table(
    results: list[Any],
    workloads: Mapping[str, Callable[[], Any]],
    peers: Mapping[str, Callable[[Any], on_gpu.Timed | None]],
) -> None:
    """The results for `workloads`, if there are any, each beside its peers."""
    rows = [row for row in results if row["name"] in workloads]
    if not rows:
        return
    launch = ["Empty launch"] if rows[0]["launch_microseconds"] else []
    header = ["Workload", "clops", "Copy", "Of copy speed", *launch]
    print(f"\n| {' | '.join([*header, *peers])} |")
    print("|---|" + "--:|" * (len(header) + len(peers) - 1))
    for row in rows:
        ours, copy, work = row["microseconds"], row["copy_microseconds"], workloads[row["name"]]()
        cells = [row["name"], cell(ours), cell(copy), f"{copy / ours:.0%}", cell(row["launch_microseconds"])]
        theirs = [cell(timed and median_microseconds(timed)) for timed in (peer(work) for peer in peers.values())]
        print(f"| {' | '.join(cells[: len(header)] + theirs)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clops")
    parser.add_argument("device", choices=["cpu", "gpu"])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--against", default="reference", help="as in `clops bench`")
    options = parser.parse_intermixed_args()
    bench = [options.clops, "bench", "--json", f"--device={options.device}", f"--against={options.against}"]
    report = json.loads(subprocess.check_output(bench + options.names))
    is_gpu = options.device == "gpu"
    print(report["device"])
    print_table(report["results"], WORKLOADS, on_gpu.PEERS if is_gpu else on_cpu.PEERS)
    print_table(report["results"], MATH, on_gpu.PEERS if is_gpu else {})
    print_table(report["results"], frames.WORKLOADS, frames.ON_GPU if is_gpu else frames.ON_CPU)
    print_table(report["results"], masks.WORKLOADS, masks.ON_GPU if is_gpu else {})
    print_table(report["results"], selecting.WORKLOADS, selecting.ON_GPU if is_gpu else selecting.ON_CPU)
    print_table(report["results"], tails.WORKLOADS, {} if is_gpu else tails.ON_CPU)


if __name__ == "__main__":
    main()
