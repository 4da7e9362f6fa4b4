"""Runs one job through clops and its peers, on one thread: timed, or once between two marks for trace.c."""

import argparse
import contextlib
import os
import time
from collections.abc import Callable
from typing import Any

import numpy as np

Array = Any
Call = Callable[[], object]
F16, F32, I8, I32, U8 = np.float16, np.float32, np.int8, np.int32, np.uint8

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--traced", action="store_true")
parser.add_argument("--alone", action="store_true", help="leave the peers out")
parser.add_argument("--seed", type=int, default=0, help="of the drawn jobs and of all data")
parser.add_argument("names", nargs="*", help="how the chosen jobs' names start")
options = parser.parse_args()
rng = np.random.default_rng()


def wants(family: str) -> bool:
    """Also seeds the family's data, so that they are the same whichever others run."""
    rng.bit_generator.state = np.random.PCG64([options.seed, *family.encode()]).state
    return not options.names or any(family.startswith(it) or it.startswith(family) for it in options.names)


def codes(*shape: int, dtype: Any = U8) -> Array:
    return rng.integers(0, 256, shape, U8).view(dtype)


def reals(*shape: int, dtype: Any = F32) -> Array:
    return rng.standard_normal(shape, F32).astype(dtype)


def mark(descriptor: int) -> None:
    with contextlib.suppress(OSError):
        os.close(descriptor)


def microseconds(call: Call) -> float:
    def batch(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        return (time.perf_counter() - start) / calls * 1e6

    calls = max(1, min(200, int(5000 / batch(1))))
    return sorted(batch(calls) for _ in range(9))[4]


def job(name: str, **ways: Call | None) -> None:
    if options.names and not name.startswith(tuple(options.names)):
        return
    for who, call in ways.items():
        if call is None or (options.alone and who != "clops"):
            continue
        call()
        if options.traced:
            mark(1000001)
            call()
            mark(1000002)
            print(name, who, flush=True)
        else:
            print(name, who, f"host={microseconds(call):.1f}", flush=True)
