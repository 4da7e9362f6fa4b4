"""OpenCL devices, and tensors that stay on them."""

from __future__ import annotations

import functools
import math
import pickle
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Union

import numpy as np
from numpy.typing import DTypeLike

from . import _native
from ._arrays import Array, Settings, as_array, as_output, typed
from ._operand import Operand, Range, alike, as_operand, check_true_division

# How many configured operators a device keeps. Each holds its scratch memory.
_MOST_CONFIGURED = 128
# With fewer, the CPU is done before a GPU has taken the arrays and launched a kernel.
_BYTES_FOR_A_GPU = 1 << 20


def devices() -> list[str]:
    """The names of the OpenCL devices, GPUs first. Number N is "opencl:N"."""
    return [name for name, _ in _native.devices()[0]]


def _find(which: str) -> tuple[int, str, bool]:
    """Its number, its name, and whether it is a GPU."""
    kind, _, digits = str(which).partition(":")
    if which not in ("gpu", "opencl") and not (kind == "opencl" and digits.isdecimal()):
        raise ValueError(f"a device is 'gpu', 'opencl' or 'opencl:N', or for device= 'cpu' or 'auto', not {which!r}")
    (found, passed_over), number = _native.devices(), int(digits or 0)
    if number >= len(found) or (which == "gpu" and not found[0][1]):
        others = [f"opencl:{place} is {name}" for place, (name, _) in enumerate(found)]
        raise RuntimeError("\n  ".join([f"there is no device {which!r}", *others, *passed_over]))
    return number, *found[number]


class Device:
    """An OpenCL device with one in-order queue: "gpu", the best of any kind as "opencl", or "opencl:N".

    Each is opened once, and `device=` shares it. A `separate` one has its own tensors, kernels and queue.
    """

    name: str
    is_gpu: bool
    _shared: ClassVar[dict[int, Device]] = {}

    def __new__(cls, which: str = "opencl", *, separate: bool = False) -> Device:  # noqa: PYI034
        number, name, is_gpu = _find(which)
        if separate or number not in cls._shared:
            device = super().__new__(cls)
            device._open(number, name, is_gpu)
            return device if separate else cls._shared.setdefault(number, device)
        return cls._shared[number]

    def _open(self, number: int, name: str, is_gpu: bool) -> None:
        self.name, self.is_gpu = name, is_gpu
        self._native = native = _native.Device(number)

        # Settings may hold lists, so they are pickled to make a key.
        @functools.lru_cache(_MOST_CONFIGURED)
        def configured(name: str, settings: bytes, inputs: tuple[Any, ...]) -> _native.Runner:
            return _native.configure(name, pickle.loads(settings), inputs, native)

        self._configured = configured

    def __repr__(self) -> str:
        return f"<Device {self.name}>"

    def upload(self, data: Any) -> Tensor:
        """A copy of an array on this device. This waits for the queue."""
        array = as_array(data)
        return Tensor(self, self._native.upload(array if array.flags.c_contiguous else array.copy()))

    def zeros(self, shape: int | Sequence[int], dtype: DTypeLike = np.float32) -> Tensor:
        """A new tensor, for `out=`. This waits for the queue."""
        return Tensor(self, self._native.zeros((np.atleast_1d(shape).tolist(), dtype)))

    def flush(self) -> None:
        """Starts the work on the queue, which a Mali holds back until asked."""
        self._native.flush()

    def finish(self) -> None:
        """Waits for all work on the queue. Like any wait, it raises what this thread's kernels found in their data."""
        self._native.finish()

    def load_bundle(self, bundle: bytes, *, build_missing: bool = False) -> None:
        """Takes kernels from a bundle. Unless `build_missing`, nothing is compiled from then on.

        A bundle is machine code, so trust its source as you do that of a module.
        """
        self._native.load_bundle(bundle, build_missing)

    def export_bundle(self) -> bytes:
        """A bundle of all kernels that were loaded or built so far."""
        return self._native.export_bundle()

    def _own(self, operand: Any) -> Tensor:
        return operand if isinstance(operand, Tensor) else self.upload(operand)

    def _apply(self, name: str, settings: Settings, operands: Sequence[Any], out: Any) -> tuple[Any, ...]:
        given = [it if isinstance(it, Tensor) else as_array(it) for it in operands]
        runner = self._configured(name, pickle.dumps(settings), tuple((it.shape, it.dtype) for it in given))
        return self._run(runner, given, out)

    def _run(self, runner: _native.Runner, operands: Sequence[Any], out: Sequence[Any] | None) -> tuple[Any, ...]:
        """The results lie where `out` does. Without that, they stay on the device if any operand lies there."""
        inputs = [self._own(it) for it in operands]
        if out and all(it is None or isinstance(it, Tensor) for it in out):
            given = [None if it is None else it._native for it in out]
            apart = [it.copy() if any(to and it._native.overlaps(to) for to in given) else it for it in inputs]
            ran = runner.run_on_device([it._native for it in apart], given)
            return tuple(Tensor(self, new) if it is None else it for it, new in zip(out, ran))
        results = tuple(Tensor(self, it) for it in runner.run_on_device([it._native for it in inputs], None))
        if out is None:
            stays = any(isinstance(it, Tensor) for it in operands)
            return results if stays else tuple(it.numpy() for it in results)
        if len(out) != len(results):
            raise ValueError(f"expected {len(results)} outputs, found {len(out)}")
        for result, to in zip(results, out):
            _native.run("reverse", ((),), (result.numpy(),), (as_output(to),))
        return tuple(out)


def _in_place(name: str) -> Callable[[Tensor, Any], Tensor]:
    def method(self: Tensor, other: Any) -> Tensor:
        if name == "div":
            check_true_division(self)
        self._apply(name, (), alike((self, other)), (self,))
        return self

    return method


class Tensor(Operand):
    """An array on a device, from `Device.upload`, `Device.zeros` or a function that was given one.

    Indexing and transposing give views of the same memory, and so does reshaping where it can.
    """

    device: Device

    def __init__(self, device: Device, native: _native.Tensor) -> None:
        self.device, self._native, self.shape, self.dtype = device, native, native.shape, native.dtype

    def numpy(self) -> Array:
        """Waits for the queue, and copies the elements to the host."""
        return self.device._native.download(self._native)

    def copy(self) -> Tensor:
        """A dense copy on the same device."""
        return self._one("reverse", ((),), (self,))

    __copy__ = copy
    __iadd__, __isub__, __imul__, __itruediv__ = map(_in_place, ["add", "sub", "mul", "div"])
    __imod__, __iand__, __ior__, __ixor__ = map(_in_place, ["mod", "and", "or", "xor"])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a tensor on a device reaches the host only as a copy")
        return np.asarray(self.numpy(), dtype)

    def __int__(self) -> int:
        return int(self.numpy())

    def __float__(self) -> float:
        return float(self.numpy())

    def __setitem__(self, key: Any, data: Any) -> None:
        part = self[key]
        self._apply(
            "broadcast_to",
            (part.shape,),
            (typed(data.item() if isinstance(data, np.generic) else data, self.dtype),),
            (part,),
        )

    def _apply(self, name: str, settings: Settings, operands: Sequence[Any], out: Any) -> tuple[Any, ...]:
        return self.device._apply(name, settings, operands, out)

    def _sliced(self, ranges: Sequence[Range]) -> Tensor:
        return Tensor(self.device, self._native.slice(ranges))

    def _transposed(self, axes: Sequence[int]) -> Tensor:
        return Tensor(self.device, self._native.transpose(axes))

    def _reshaped(self, shape: tuple[int, ...]) -> Tensor:
        view = self._native.reshape(shape)
        return Tensor(self.device, view) if view else self.copy()._reshaped(shape)


DeviceLike = Union[Device, str, None]


@functools.lru_cache(None)
def _named(which: str) -> Device | None:
    if which == "auto":
        return Device("gpu") if any(is_gpu for _, is_gpu in _native.devices()[0]) else None
    return None if which == "cpu" else Device(which)


def resolve(device: DeviceLike) -> Device | None:
    """None stands for the CPU."""
    if not isinstance(device, (Device, str, type(None))):
        raise TypeError(f"a device is a Device or a name, not {device!r}")
    return _named(device) if isinstance(device, str) else device


def device_for(operands: Sequence[Any], device: DeviceLike) -> Device | None:
    """Where a job on these runs. Unless a device is named, that is where any of them lies."""
    if device in (None, "auto") and (tensors := [it for it in operands if isinstance(it, Tensor)]):
        return tensors[0].device
    sizes = (math.prod(it.shape) * it.dtype.itemsize for it in map(as_operand, operands))
    return None if device == "auto" and sum(sizes) < _BYTES_FOR_A_GPU else resolve(device)
