"""Runs an operator where its operands lie, or adds it to their pipeline."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import _native
from ._arrays import Settings, as_array, as_output, as_outputs, warn_of_skipped
from ._device import DeviceLike, resolve
from ._operand import leader_of
from ._value import Value


def apply(name: str, settings: Settings, operands: tuple[Any, ...], out: Any, device: DeviceLike) -> Any:
    """Returns the one result, or a tuple of several."""
    outs = None if out is None else as_outputs(out)
    run = _on_arrays if device is None else _anywhere
    for operand in operands + outs if outs else operands:
        if type(operand) is not np.ndarray:
            run = _anywhere
    results = run(name, settings, operands, outs, device)
    return results if len(results) > 1 else results[0]


def _on_arrays(name: str, settings: Settings, operands: tuple[Any, ...], out: Any, device: DeviceLike) -> Any:
    results, skipped = _native.run(name, settings, operands, out)
    if skipped:
        warn_of_skipped(name, skipped)
    return results


def _anywhere(name: str, settings: Settings, operands: tuple[Any, ...], out: Any, device: DeviceLike) -> Any:
    leader: Any = leader_of(operands + (out or ()))
    if device is None and leader is not None:
        return leader._apply(name, settings, operands, out)
    if isinstance(leader, Value):
        raise TypeError("a step runs where its pipeline does, so it takes no device")
    chosen = resolve(device)
    if leader is not None and leader.device is not chosen:
        raise ValueError(f"a tensor lies on {leader.device!r}, which is not the device {device!r}")
    if chosen:
        return chosen._apply(name, settings, operands, out)
    results = _on_arrays(name, settings, tuple(map(as_array, operands)), out and tuple(map(as_output, out)), None)
    return out or results
