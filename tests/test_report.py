"""The report from a board, and the choice between its GPU and its cores."""

import re
from pathlib import Path

import numpy as np
from command import clops

# Mesa's driver for the CPU can pose as a GPU.
WITH_A_GPU = {
    "OCL_ICD_VENDORS": "/etc/OpenCL/vendors/rusticl.icd",
    "RUSTICL_ENABLE": "llvmpipe",
    "RUSTICL_DEVICE_TYPE": "gpu",
}


def test_a_report_checks_and_times_the_cores_and_each_device():
    printed = clops("report --seconds 1").stdout
    text = Path("clops-report.md").read_text()
    assert text == printed and "FAILED" not in text
    assert len(re.findall(r"^- check: ok, [1-9]", text, re.MULTILINE)) == text.count("\n## ") - 1 >= 2
    head, _, *rows = ([cell.strip() for cell in it.split("|")[2:-1]] for it in text.splitlines() if it[:1] == "|")
    assert len(rows) == 8 and head[0].startswith("1 x ") and f"## {head[-2]} (OpenCL" in text
    for *times, fastest in rows:
        assert int(times[head.index(fastest)]) == min(map(int, times)) > 0


def test_a_report_that_cannot_be_written_fails_at_once():
    assert "nowhere/report.md" in clops("report -o nowhere/report.md --device cpu", status=1).stderr


def test_only_a_large_job_goes_to_the_gpu_by_itself():
    np.save("small.npy", np.ones(1 << 20, "f4"))
    np.save("large.npy", np.ones(32 << 20, "f4"))
    assert "device: CPU" in clops("floor small.npy -o out.npy", **WITH_A_GPU).stderr
    for line in "floor large.npy -o out.npy", "floor small.npy -o out.npy --device gpu":
        assert "device: llvmpipe" in clops(line, **WITH_A_GPU).stderr
