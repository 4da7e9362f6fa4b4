"""The values that a pipeline's function computes with. Each operation on one adds a step."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn

from . import _native
from ._arrays import Settings, as_array
from ._operand import Operand


class Trace:
    """A pipeline that is being built."""

    def __init__(self) -> None:
        self.builder = _native.Builder()
        self.prepared: list[int] = []

    def input(self, like: Any) -> Value:
        return Value(self, self.builder.input((like.shape, like.dtype.newbyteorder("="))))

    def number_of(self, operand: Any) -> int:
        if not isinstance(operand, Value):
            return self.builder.constant(as_array(operand))
        if operand._trace is not self:
            raise ValueError("a value belongs to another pipeline")
        return operand._number


class Value(Operand):
    """A tensor in a pipeline that is being built. It has a shape and a type, but no elements."""

    _priority = 1

    def __init__(self, trace: Trace, number: int) -> None:
        self._trace, self._number = trace, number
        shape, self.dtype = trace.builder.describe(number)
        self.shape = tuple(shape)

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        raise TypeError("a pipeline's value has no elements yet; use the functions of clops on it, such as where")

    def _apply(self, name: str, settings: Settings, operands: Sequence[Any], out: Any) -> tuple[Any, ...]:
        if out is not None:
            raise ValueError("a pipeline's values never change, so its steps take no out")
        trace = self._trace
        numbers = trace.builder.add(name, settings, [trace.number_of(it) for it in operands])
        if name == "prepare":
            trace.prepared += numbers
        return tuple(Value(trace, number) for number in numbers)

    def _reshaped(self, shape: tuple[int, ...]) -> Value:
        return Value(self._trace, self._trace.builder.reshape(self._number, shape))
