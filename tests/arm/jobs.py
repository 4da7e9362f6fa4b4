"""Runs the jobs. `python tests/arm/jobs.py | python tests/arm/table.py` times them on the host."""

import cv2
import decoding
import drawn
import everyday
import segmenting
import warps
import whole
from measure import wants

cv2.setNumThreads(1)
cv2.ocl.setUseOpenCL(False)
for prefix, module in ("", everyday), ("drawn-", drawn):
    families = {"frame": module.frames, "move": module.movement, "math": module.arithmetic, "select": module.selecting}
    for family, run in families.items():
        if wants(prefix + family):
            run()
if wants("decode"):
    decoding.decoding()
if wants("warp"):
    warps.warps()
if wants("mask"):
    segmenting.masks()
if wants("product"):
    segmenting.others()
if wants("whole"):
    whole.frames()
if wants("format"):
    warps.formats()
