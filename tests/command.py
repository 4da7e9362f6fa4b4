"""Runs the command for the tests. CLOPS names the executable."""

import os
import resource
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.typing import NDArray

CLOPS = str(Path(os.environ["CLOPS"]).resolve())
on_each_device = pytest.mark.parametrize("device", ["cpu", "opencl"])


def attempt(line: str, **options: Any) -> subprocess.CompletedProcess[str]:
    return subprocess.run([CLOPS, *line.split()], capture_output=True, text=True, check=False, **options)


def clops(line: str, status: int = 0, **environment: str) -> subprocess.CompletedProcess[str]:
    ran = attempt(line, env=os.environ | environment)
    assert ran.returncode == status, f"{line}: {ran.stderr}"
    return ran


def limited(line: str, limit: int, amount: int) -> subprocess.CompletedProcess[str]:
    """Runs the command with at most `amount` of a resource."""
    return attempt(line, preexec_fn=lambda: resource.setrlimit(limit, (amount, amount)), timeout=120)


def result(line: str, **environment: str) -> Any:
    assert "device: " in clops(f"{line} -o out.npy", 0, **environment).stderr
    return np.load("out.npy")


def assert_same(found: NDArray[Any], expected: NDArray[Any], case: str = "") -> None:
    np.testing.assert_array_equal(found, expected, strict=True, err_msg=case)


def assert_refused(line: str, *words: str) -> None:
    Path("out.npy").write_bytes(b"precious")
    before = sorted(os.listdir())
    message = clops(f"{line} -o out.npy", status=1).stderr
    assert all(word in message for word in words), message
    assert (Path("out.npy").read_bytes(), sorted(os.listdir())) == (b"precious", before)
