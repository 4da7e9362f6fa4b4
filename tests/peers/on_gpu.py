"""PyTorch and JAX. Each function returns a call to time, and what waits for its results."""

import os
from collections.abc import Callable
from typing import Any

from workloads import SCALE, ZERO_POINT, Work

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
Timed = tuple[Callable[[], Any], Callable[[Any], Any]]


def chain(work: Work, compiled: bool) -> Timed | None:
    """The chains of tests/harness/src/workloads/chains.rs, eager or under `torch.compile`."""
    import torch

    if work.kind not in ("chain", "math"):
        return None
    torch.use_deterministic_algorithms(False)
    offsets, factors = (torch.tensor(three).cuda() for three in ([123.675, 116.28, 103.53], [0.0171, 0.0175, 0.0174]))
    x, *rest = (torch.from_numpy(array).cuda() for array in work.arrays)
    calls: dict[str, Callable[[], Any]] = {
        "normalise": lambda: ((x.flip(2, 3).float() - offsets) * factors).half().permute(0, 3, 1, 2).contiguous(),
        "npu": lambda: ((x.permute(0, 1, 4, 2, 3).flatten(1, 2)[:, :85].float() - 3) * 0.05).sigmoid().contiguous(),
        "voxel": lambda: ((x[:, :3] - offsets) * factors).floor().int(),
        "four": lambda: ((torch.cat([x, *rest], -1).flip(-1).floor() / 0.5).round() + 128).clamp(0, 255).byte(),
        "blend": lambda: torch.where(x, rest[0] * 0.25 + rest[1] * 0.75, rest[0]),
        "add": lambda: x + rest[0],
        "div": lambda: x / rest[0],
        "div-255": lambda: x / 255,
        "sqrt": lambda: x.sqrt(),
        "exp": lambda: x.exp(),
        "sigmoid": lambda: x.sigmoid(),
        "clip": lambda: x.clamp(0, 6),
        "greater": lambda: x > 0,
        "gate": lambda: (x * 0.125).sigmoid() * rest[0],
        "distance": lambda: (x - rest[0]).abs().sqrt().clamp(max=9) / 9,
    }
    call = calls[work.attribute.removesuffix("-f16")]
    return torch.compile(call) if compiled else call, lambda _: torch.cuda.synchronize()


def pytorch(work: Work, deterministic: bool = True) -> Timed | None:
    import torch

    if work.kind != "scatter" and not deterministic:
        return None
    if work.kind in ("chain", "math"):
        return chain(work, compiled=False)
    # This mode also clears new memory by default, which would slow the other operators for nothing.
    torch.use_deterministic_algorithms(deterministic and work.kind == "scatter")
    torch.utils.deterministic.fill_uninitialized_memory = False
    x, *rest = (torch.from_numpy(array).cuda() for array in work.arrays)
    given = work.attribute
    tuples = tuple(column.contiguous() for column in rest[0].T) if work.kind == "scatter" else ()
    quantized = torch._make_per_tensor_quantized_tensor(x, SCALE, ZERO_POINT) if work.kind == "dequantize" else x
    calls: dict[str, Callable[[], Any]] = {
        "floor": lambda: torch.floor(x),
        "reverse": lambda: torch.flip(x, [given]),
        "concat": lambda: torch.cat([x, *rest], -1),
        "scatter": lambda: (x.zero_() if given == "zeros" else x).index_put_(tuples, rest[1], given == "add"),
        "crop": lambda: x[given].contiguous(),
        "pad": lambda: torch.nn.functional.pad(x, [n for pair in given[0][::-1] for n in pair], value=given[1]),
        "gather": lambda: torch.index_select(x, 0, rest[0]),
        "cast": lambda: x.to(getattr(torch, given)),
        "quantize": lambda: torch.quantize_per_tensor(x, SCALE, ZERO_POINT, torch.quint8),
        "dequantize": lambda: quantized.dequantize(),
        "transpose": lambda: x.permute(given).contiguous(),
    }
    if work.kind == "scatter" and given == "add" and not deterministic:
        # Accumulating by index_put_ sorts in either mode. This is the form with atomics.
        rows = x.view(-1, *rest[1].shape[1:])
        flat = sum(column * (x.stride(axis) // rows.stride(0)) for axis, column in enumerate(tuples))
        calls["scatter"] = lambda: rows.index_add_(0, flat, rest[1])
    return calls[work.kind], lambda _: torch.cuda.synchronize()


def jax_jit(work: Work) -> Timed | None:
    """Its scatter is left out: it is racy by default, as PyTorch's second figure is."""
    import jax
    import jax.numpy as jnp

    given = work.attribute
    functions: dict[str, Callable[..., Any]] = {
        "floor": jnp.floor,
        "reverse": lambda x: jnp.flip(x, given),
        "concat": lambda *xs: jnp.concatenate(xs, -1),
        "crop": lambda x: x[given],
        "pad": lambda x: jnp.pad(x, given[0], constant_values=given[1]),
        "gather": lambda x, rows: x[rows],
        "cast": lambda x: x.astype(given),
        "quantize": lambda x: jnp.clip(jnp.rint(x / SCALE) + ZERO_POINT, 0, 255).astype("uint8"),
        "dequantize": lambda x: (x.astype("float32") - ZERO_POINT) * SCALE,
        "transpose": lambda x: jnp.transpose(x, given),
    }
    if work.kind not in functions:
        return None
    compiled, arrays = jax.jit(functions[work.kind]), jax.device_put(work.arrays)
    return lambda: compiled(*arrays), jax.block_until_ready


PEERS: dict[str, Callable[[Work], Timed | None]] = {
    "PyTorch": pytorch,
    "PyTorch, racy": lambda work: pytorch(work, deterministic=False),
    "JAX": jax_jit,
    "torch.compile": lambda work: chain(work, compiled=True),
}
