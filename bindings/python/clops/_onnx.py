"""Pipelines from cuts of ONNX models."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _native
from ._arrays import Quant, as_array, cut_short
from ._decoder import Decoder, settings_of
from ._device import Device, DeviceLike, device_for
from ._operand import as_operand
from ._pipeline import Pipeline
from ._value import Value


class Model:
    """An ONNX file, by its path or its bytes."""

    inputs: list[str]
    outputs: list[str]

    def __init__(self, source: str | os.PathLike[str] | bytes) -> None:
        try:
            self._native = _native.Model.from_bytes(source) if isinstance(source, bytes) else _native.Model.open(source)
        except OSError as error:
            raise type(error)(f"{source!s}: {error}") from None
        self.inputs, self.outputs = self._native.names()

    def cut(self, start: str | Sequence[str] = (), until: str | Sequence[str] = ()) -> Cut:
        """The nodes that compute the tensors `until`, or else the model's outputs, from `start` and its inputs."""
        start, until = ([names] if isinstance(names, str) else list(names) for names in (start, until))
        return Cut(self._native.cut(start, until))

    def tail(self) -> Cut:
        """The cut that follows all the nodes which clops cannot run, such as convolutions."""
        return Cut(self._native.tail())


class Cut:
    """The nodes between some of a model's tensors, from `Model.cut` or `Model.tail`."""

    inputs: list[str]
    outputs: list[str]

    def __init__(self, native: _native.Cut) -> None:
        self._native = native
        self.inputs, self.outputs = native.names()

    def pipeline(
        self,
        *examples: Any,
        quant: Mapping[str, tuple[float, int]] | None = None,
        channels: Mapping[str, int] | None = None,
        constants: Mapping[str, Any] | None = None,
        device: DeviceLike = None,
        threads: int = 1,
    ) -> Pipeline:
        """Builds it for the shapes and types of `examples`, one for each input that is not among the `constants`.

        By the inputs' names, `quant` has the scale and zero point of an NPU's codes, and `channels` the channels
        of a tensor in NC1HWC2. Give as a constant what decides a shape, or each run waits for it and builds the rest.
        """
        chosen = device_for(examples, device)
        given = self._given(examples, quant or {}, channels or {}, constants or {})
        runner = self._native.build(given, chosen._native if chosen else None, threads)
        return _Sections(runner, len(self.outputs), chosen, threads)

    def decoder(
        self,
        *examples: Any,
        quant: Mapping[str, Quant] | Sequence[Quant | None] | None = None,
        channels: Mapping[str, int] | Sequence[int | None] | None = None,
        constants: Mapping[str, Any] | None = None,
        device: DeviceLike = None,
        threads: int = 1,
        **settings: Any,
    ) -> Decoder:
        """A `Decoder` that runs this cut, on only the anchors that pass, and suppresses the boxes in its outputs.

        It takes the arguments of `pipeline`, in which `quant` and `channels` may also be lists, and the settings of `Decoder`.
        """
        names = [name for name in self.inputs if name not in (constants or {})]

        def by_name(given: Any) -> Any:
            if isinstance(given, Sequence) and len(given) != len(names):
                raise ValueError(f"expected an entry for each of {names}, found {len(given)}")
            return dict(zip(names, given)) if isinstance(given, Sequence) else given or {}

        given, chosen = (
            self._given(examples, by_name(quant), by_name(channels), constants or {}),
            device_for(examples, device),
        )
        made = self._native.decoder(
            given, settings_of(**{"logits": False, **settings}), chosen._native if chosen else None, threads
        )
        decoder = Decoder.__new__(Decoder)
        decoder._take(*made, chosen)
        return decoder

    def _given(self, examples: Sequence[Any], quant: Any, channels: Any, constants: Mapping[str, Any]) -> list[Any]:
        if unknown := {*quant, *channels, *constants} - {*self.inputs}:
            raise ValueError(f"the cut's inputs are {self.inputs}, not {sorted(unknown)}")
        names = [name for name in self.inputs if name not in constants]
        if len(examples) != len(names):
            raise TypeError(f"expected an example for each of {names}, found {len(examples)}")
        arrays = {name: as_array(it) for name, it in constants.items()}
        likes = {**arrays, **dict(zip(names, map(as_operand, examples)))}
        return [
            ((likes[it].shape, likes[it].dtype), quant.get(it), channels.get(it), arrays.get(it)) for it in self.inputs
        ]

    def __call__(self, *operands: Any, **settings: Any) -> Any:
        """Runs it once, with the settings of `pipeline`. Called on the `Value`s of a pipeline, it becomes steps of that.

        There, a result whose length depends on the data keeps all its room, and the counts follow the results.
        """
        return self.pipeline(*operands, **settings)(*operands)


class _Sections(Pipeline):
    """Waits wherever a shape depends on the data, and trims its results."""

    def __init__(self, runner: _native.Runner, outputs: int, device: Device | None, threads: int) -> None:
        self._runner, self._outputs, self.device, self._threads = runner, outputs, device, threads
        self._prepared = []

    def __call__(self, *arguments: Any, out: Any = None) -> Any:
        runner = self._runner
        if Value in map(type, arguments):
            results = self._run(runner, arguments, out)
            return results if len(results) > 1 else results[0]
        while (awaited := runner.awaited()) is not None:
            arguments += self._run(runner, arguments, None)
            runner = runner.resume([np.asarray(as_operand(arguments[it])) for it in awaited], self._threads)
        results = self._run(runner, arguments, out)
        trimmed = list(results[: self._outputs])
        for output in range(self._outputs):
            if length := runner.length(output):
                trimmed[output] = cut_short(results[output], length[0], int(results[length[1]]), out is None)
        return tuple(trimmed) if self._outputs > 1 else trimmed[0]
