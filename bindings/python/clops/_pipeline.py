"""Many steps as one callable."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from . import _native
from ._arrays import as_array, as_output, as_outputs
from ._device import Device, DeviceLike, Tensor, resolve
from ._operand import as_operand
from ._value import Trace


def device_for(examples: Sequence[Any], device: DeviceLike) -> Device | None:
    on_devices = [it.device for it in examples if isinstance(it, Tensor)]
    return on_devices[0] if device is None and on_devices else resolve(device)


class Pipeline:
    """The steps of `function`, fused into few passes over memory, with the bytes that they give one by one.

    `function` is called once, with a `Value` of the shape and type of each example, and returns one or several.
    The pipeline runs on `device`, or where the examples lie. On the CPU it uses `threads`, up to 64.
    """

    device: Device | None

    def __init__(
        self, function: Callable[..., Any], *examples: Any, device: DeviceLike = None, threads: int = 1
    ) -> None:
        trace = Trace()
        returned = function(*[trace.input(as_operand(it)) for it in examples])
        if returned is None:
            raise TypeError("the pipeline's function returned nothing")
        self._is_tuple = isinstance(returned, (tuple, list))
        plan = trace.builder.finish([trace.number_of(it) for it in (returned if self._is_tuple else [returned])])
        self._prepared, self._arguments = trace.prepared, len(examples)
        self._configure(plan, device_for(examples, device), threads)

    def _configure(self, plan: _native.Plan, device: Device | None, threads: int) -> None:
        self._plan, self.device, self._threads = plan, device, threads
        self._runner = plan.configure(device._native if device else None, threads)

    def _run(self, runner: _native.Runner, inputs: tuple[Any, ...], out: Any) -> tuple[Any, ...]:
        outs = None if out is None else as_outputs(out)
        if self.device:
            return self.device._run(runner, inputs, outs)
        if (results := runner.run_on_cpu(inputs, outs)) is not None:
            return results
        if Tensor in map(type, inputs):
            raise ValueError("the pipeline runs on the CPU, but a tensor lies on a device")
        ran: Any = runner.run_on_cpu(tuple(map(as_array, inputs)), outs and tuple(map(as_output, outs)))
        return outs or tuple(ran)

    def __call__(self, *arguments: Any, out: Any = None) -> Any:
        """Runs it. The arguments may have any strides, and a shorter outermost axis than the examples.

        `out` is a tuple if there are several results. Those of a device stay there if any argument lies there.
        """
        if len(arguments) != self._arguments:
            raise TypeError(f"expected {self._arguments} arguments, found {len(arguments)}")
        results = self._run(self._runner, arguments, out)
        return results if self._is_tuple else results[0]

    @property
    def passes(self) -> list[str]:
        """A line for each pass."""
        return self._plan.passes()

    def __str__(self) -> str:
        return "\n".join(self.passes)

    def skipped(self) -> int:
        """How many indices the latest run skipped, by `skip_out_of_range`. On a device, this waits."""
        return self._runner.skipped()

    def set_crop(self, crop: tuple[int, int, int, int], step: int = 0) -> None:
        """Changes the crop of the first call of `prepare`, or of a later one, for later runs."""
        if not 0 <= step < len(self._prepared):
            raise ValueError(f"there is no step {step} among the pipeline's {len(self._prepared)} calls of prepare")
        self._runner.set_crop(self._prepared[step], crop)

    def export_bundle(self) -> bytes:
        """A bundle of just the kernels that it needs, for `Device.load_bundle`."""
        return self._runner.export_bundle()
