"""Many steps as one callable."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from typing import Any

from . import _native
from ._arrays import as_array, as_output, as_outputs
from ._device import Device, DeviceLike, device_for
from ._operand import Operand, as_operand, leader_of
from ._value import Prepared, Trace, Value


class Pipeline:
    """The steps of `function`, fused into few passes over memory, with the bytes that they give one by one.

    `function` is called once, with a `Value` of the shape and type of each example, and returns one or several.
    A step with `out=` one of those writes into that argument of each run.
    The pipeline runs on `device`, or where the examples lie. On the CPU it uses `threads`, up to 64.
    """

    device: Device | None
    # Whether a step, here or in another pipeline, maps back from a crop as it was then.
    _fixes_a_crop = False
    _is_recropped = False

    def __init__(
        self, function: Callable[..., Any], *examples: Any, device: DeviceLike = None, threads: int = 1
    ) -> None:
        trace = Trace([as_operand(it) for it in examples])
        returned = function(*trace.arguments)
        self._is_tuple = isinstance(returned, (tuple, list))
        results = list(returned) if self._is_tuple else [] if returned is None else [returned]
        # The arguments that it writes come first, so that a step in place gets their memory.
        values = [trace.arguments[it] for it in trace.written]
        values += [it for it in results if not any(it is own for own in values)]
        if not values:
            raise TypeError("the pipeline's function returned nothing")
        outputs = [trace.node_of(it) for it in values]
        self._written, self._outputs, self._arguments = trace.written, len(outputs), len(examples)
        own, others = {id(trace.arguments[it]): at for at, it in enumerate(trace.written)}, count(len(trace.written))
        self._results = [own[id(it)] if id(it) in own else next(others) for it in results]
        self._prepared, self._fixes_a_crop = trace.prepared, trace.fixes_a_crop
        # One that nothing reads beforehand is no input, and so needs no copy.
        unread = (it for it in trace.written if trace.inputs[it] not in outputs)
        self._unread = {it for it in unread if trace.builder.withdraw(trace.inputs[it])}
        self.device = device_for(examples, device)
        self._runner = trace.builder.finish(outputs, self.device._native if self.device else None, threads)

    @classmethod
    def _of(cls, runner: _native.Runner, device: Device | None) -> Pipeline:
        """One that was built already, and has several results."""
        self = cls.__new__(cls)
        self._runner, self.device, self._is_tuple = runner, device, True
        self._arguments, self._written, self._prepared = runner.inputs(), [], []
        return self

    def _run(self, runner: _native.Runner, inputs: tuple[Any, ...], out: Any) -> tuple[Any, ...]:
        outs = None if out is None else as_outputs(out)
        if not self.device and (results := runner.run_on_cpu(inputs, outs)) is not None:
            return results
        if isinstance(leader := leader_of(inputs + (outs or ())), Value):
            return self._as_a_step(leader._trace, inputs, outs)
        if self.device:
            return self.device._run(runner, inputs, outs)
        if leader is not None:
            raise ValueError("the pipeline runs on the CPU, but a tensor lies on a device")
        arrays = outs and tuple(None if it is None else as_output(it) for it in outs)
        ran: Any = runner.run_on_cpu(tuple(map(as_array, inputs)), arrays)
        return tuple(new if it is None else it for it, new in zip(outs, ran)) if outs else tuple(ran)

    def _as_a_step(self, trace: Trace, inputs: tuple[Any, ...], outs: Any) -> tuple[Any, ...]:
        if self._runner.awaited() is not None:
            raise ValueError("the cut waits for a shape that depends on the data, and so cannot be a step")
        if self._is_recropped:
            raise ValueError("a pipeline whose crop was changed cannot be a step; set the crop of the outer one")
        nodes = trace.builder.add_pipeline(self._runner, [trace.node_of(it) for it in inputs])
        trace.prepared += self._prepared
        trace.fixes_a_crop |= self._fixes_a_crop
        return trace.write([Value(trace, node) for node in nodes], outs)

    def _run_in_place(self, arguments: tuple[Any, ...], out: Any) -> tuple[Any, ...]:
        given = {output: arguments[argument] for output, argument in enumerate(self._written)}
        outs = () if out is None else as_outputs(out)
        if out is not None and len(outs) != len(self._results):
            raise ValueError(f"expected {len(self._results)} outputs, found {len(outs)}")
        for output, to in zip(self._results, outs):
            if given.setdefault(output, to) is not to:
                raise ValueError(f"a result is argument {self._written[output]}, and can go nowhere else")
        if self.device and not all(isinstance(it, Operand) for it in given.values()):
            raise TypeError("the pipeline writes into an argument, so that and any out= must lie on its device")
        inputs = tuple(it for argument, it in enumerate(arguments) if argument not in self._unread)
        ran = self._run(self._runner, inputs, [given.get(it) for it in range(self._outputs)])
        return tuple(ran[it] for it in self._results)

    def __call__(self, *arguments: Any, out: Any = None) -> Any:
        """Runs it. The arguments may have any strides, and a shorter outermost axis than the examples.

        `out` is a tuple if there are several results. Those of a device stay there if any argument lies there.
        Called on the `Value`s of another pipeline, it becomes steps of that one.
        """
        if len(arguments) != self._arguments:
            raise TypeError(f"expected {self._arguments} arguments, found {len(arguments)}")
        results = self._run_in_place(arguments, out) if self._written else self._run(self._runner, arguments, out)
        return results if self._is_tuple else results[0] if results else None

    @property
    def passes(self) -> list[str]:
        """A line for each pass."""
        return self._runner.passes()

    def __str__(self) -> str:
        return self._runner.describe()

    def skipped(self) -> int:
        """How many indices the latest run skipped, by `skip_out_of_range`. On a device, this waits."""
        return self._runner.skipped()

    def set_crop(self, crop: tuple[int, int, int, int], step: int = 0) -> None:
        """Changes the crop of the first call of `prepare`, or of a later one, for later runs and for `to_frame`."""
        settings = self._prepare(step)
        if self._fixes_a_crop:
            raise ValueError("a step maps back from the crop as it was; give its to_frame the value that prepare gave")
        self._runner.set_crop(step, crop)
        self._prepared[step], self._is_recropped = (*settings[:-1], tuple(crop)), True

    def _prepare(self, step: int) -> Prepared:
        if not 0 <= step < len(self._prepared):
            raise ValueError(f"there is no step {step} among the pipeline's {len(self._prepared)} calls of prepare")
        return self._prepared[step]

    def export_bundle(self) -> bytes:
        """A bundle of just the kernels that it needs, for `Device.load_bundle`."""
        return self._runner.export_bundle()
