"""Runs an operator where its operands lie, or adds it to their pipeline."""

from __future__ import annotations

import os
from typing import Any

from . import _native
from ._arrays import Settings, as_array, as_output, as_outputs
from ._device import DeviceLike, device_for
from ._operand import leader_of
from ._value import Value

os.register_at_fork(after_in_child=_native.forget_claims)


def set_threads(count: int) -> None:
    """Has calls on the CPU use so many threads, up to 64, of which the caller is one. The results stay the same.

    A `Pipeline` has its own `threads`.
    """
    _native.set_threads(count)


def apply(name: str, settings: Settings, operands: tuple[Any, ...], out: Any, device: DeviceLike) -> Any:
    """Returns the one result, or a tuple of several."""
    outs = None if out is None else as_outputs(out)
    # It declines unless all are plain arrays.
    ran = _native.run(name, settings, operands, outs) if device is None else None
    results = ran or _anywhere(name, settings, operands, outs, device)
    return results if len(results) > 1 else results[0]


def _anywhere(name: str, settings: Settings, operands: tuple[Any, ...], out: Any, device: DeviceLike) -> Any:
    leader: Any = leader_of(operands + (out or ()))
    if device is None and leader is not None:
        return leader._apply(name, settings, operands, out)
    if isinstance(leader, Value):
        raise TypeError("a step runs where its pipeline does, so it takes no device")
    chosen = device_for(operands if leader is None else (leader,), device)
    if leader is not None and leader.device is not chosen:
        raise ValueError(f"a tensor lies on {leader.device!r}, which is not the device {device!r}")
    if chosen:
        return chosen._apply(name, settings, operands, out)
    ran = _native.run(name, settings, tuple(map(as_array, operands)), out and tuple(map(as_output, out)))
    return out or ran
