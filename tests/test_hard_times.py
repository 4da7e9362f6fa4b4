"""The command when memory, threads or disk space run out, and when it is interrupted."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import CLOPS, assert_same, limited
from PIL import Image


@pytest.mark.parametrize(
    "line",
    [
        "floor in.npy",
        "reverse in.png --axis 1",
        "reverse in.jpg --axis 1",
        "scatter in.npy --indices i.npy --updates in.npy --reduce mean",
    ],
)
def test_any_limit_on_memory_gives_the_result_or_a_message(line):
    np.save("in.npy", np.ones(1 << 19, np.float32))
    np.save("i.npy", np.arange(1 << 19, dtype=np.int32)[:, None])
    for name in ["in.png", "in.jpg"]:
        Image.new("RGB", (1500, 1000), "teal").save(name)
    files, line = os.listdir(), f"{line} --device cpu -o out.npy"
    # Below some limit, the program cannot even be loaded.
    least = next(n for n in range(1, 999) if limited("--version", resource.RLIMIT_AS, n << 20).returncode == 0)
    statuses = []
    while statuses[-6:] != [0] * 6:
        ran = limited(line, resource.RLIMIT_AS, (least + len(statuses)) << 20)
        assert ran.returncode == 0 or (ran.returncode == 1 and "memory" in ran.stderr), ran.stderr
        assert "panicked" not in ran.stderr
        assert set(os.listdir()) - {"out.npy"} == set(files)
        statuses.append(ran.returncode)
    assert statuses[0] == 1


def test_a_limit_on_a_files_size_is_a_failed_write():
    ran = limited("fill --shape 100000 --device cpu -o out.npy", resource.RLIMIT_FSIZE, 4096)
    assert (ran.returncode, os.listdir()) == (1, []) and "out.npy" in ran.stderr


def test_a_full_standard_error_changes_nothing_else():
    np.save("in.npy", np.float32([1.5]))
    with open("/dev/full", "w") as full:
        for line, status in [("floor in.npy -o out.npy", 0), ("floor none.npy -o out.npy", 1), ("floor", 2)]:
            assert subprocess.run([CLOPS, *line.split()], stderr=full, check=False).returncode == status
    assert_same(np.load("out.npy"), np.float32([1]))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_leaves_no_file_behind(number):
    np.save("in.npy", np.arange(40_000))
    # The command stalls with finished pieces in hand, once its messages have filled the pipe.
    pieces = [word for piece in range(8000) for word in ["-o", f"{piece}.npy"]]
    words = [CLOPS, "split", "in.npy", "--axis", "0", "--device", "cpu", *pieces]
    # A shell's background jobs start with interrupts ignored.
    with subprocess.Popen(["env", "--default-signal", *words], stderr=subprocess.PIPE) as run:
        while not any(Path().glob(".clops-*")):
            assert run.poll() is None
        run.send_signal(number)
        assert run.wait() == -number
    assert os.listdir() == ["in.npy"]
