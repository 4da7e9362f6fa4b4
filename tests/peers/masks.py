"""The workloads of tests/harness/src/workloads/masks.rs, in PyTorch."""

from collections.abc import Callable
from typing import Any

import numpy as np
from on_gpu import Timed
from workloads import Array, Work, data


def boxes(count: int, width: int, height: int) -> Array:
    number = np.arange(count)
    x, y = number * 389 % (width - 250), number * 241 % (height - 250)
    return np.stack([x, y, x + 30 + number * 97 % 221, y + 30 + number * 173 % 221], 1).astype("f4")


def instances(count: int) -> Work:
    return Work("masks", [data("f4", count, 32), data("i1", 32, 160, 160), boxes(count, 640, 640)])


WORKLOADS: dict[str, Callable[[], Work]] = {
    "mask-instances": lambda: instances(8),
    "mask-crowd": lambda: instances(100),
    "mask-empty": lambda: Work("clear", [data("u1", 640, 640)]),
    "mask-classes": lambda: Work("classes", [data("f4", 1, 19, 64, 128)]),
    "mask-gallery": lambda: Work("gallery", [data("f4", 4, 512), data("f4", 2000, 512)]),
    "mask-draw": lambda: Work("draw", [data("u1", 1080, 1920)], boxes(20, 1920, 1080).astype(int).tolist()),
}


def pytorch(work: Work, compiles: bool) -> Timed | None:
    import torch
    from torch.nn.functional import interpolate

    torch.use_deterministic_algorithms(False)
    first, *rest = (torch.from_numpy(array).cuda() for array in work.arrays)
    places = torch.arange(640, device="cuda")

    def masks() -> Any:
        logits = interpolate((first @ rest[0].float().flatten(1)).view(1, -1, 160, 160), (640, 640), mode="bilinear")
        x1, y1, x2, y2 = rest[1].T[..., None, None]
        inside = (logits[0] > 0) & (x1 <= places) & (places < x2) & (y1 <= places[:, None]) & (places[:, None] < y2)
        is_any, owner = inside.to(torch.uint8).max(0)
        return is_any * (owner + 1).to(torch.uint8)

    def draw() -> None:
        """Only the outlines, and only their Y."""
        for x1, y1, x2, y2 in work.attribute:
            for rows in slice(y1, y1 + 4), slice(y2 - 4, y2):
                first[rows, x1:x2] = 145
            for columns in slice(x1, x1 + 4), slice(x2 - 4, x2):
                first[y1:y2, columns] = 145

    call: Callable[[], Any] = {
        "masks": masks,
        "clear": lambda: first.zero_(),
        "classes": lambda: interpolate(first, (512, 1024), mode="bilinear").argmax(1),
        "gallery": lambda: first @ rest[0].T,
        "draw": draw,
    }[work.kind]
    if compiles and work.kind not in ("masks", "classes"):
        return None
    return torch.compile(call, dynamic=False) if compiles else call, lambda _: torch.cuda.synchronize()


ON_GPU: dict[str, Callable[[Work], Timed | None]] = {
    "PyTorch, eager": lambda work: pytorch(work, False),
    "torch.compile": lambda work: pytorch(work, True),
}
