"""The values that a pipeline's function computes with. Each operation on one adds a step."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn, Tuple

from . import _native
from ._arrays import Settings, as_array
from ._operand import Operand, Range, as_operand

# A call of `prepare`: the shapes and types of its picture's arguments, whether a tensor has its crops, and its settings.
# Those end with its crop.
Prepared = Tuple[Any, ...]


class Trace:
    """A pipeline that is being built."""

    def __init__(self, examples: Sequence[Any]) -> None:
        self.builder = _native.Builder()
        self.prepared: list[Prepared] = []
        self.inputs = [self.builder.input((it.shape, it.dtype.newbyteorder("="))) for it in examples]
        self.arguments = [Value(self, node) for node in self.inputs]
        self.written: list[int] = []
        # Whether a step maps back from a crop as it is now.
        self.fixes_a_crop = False

    def node_of(self, operand: Any) -> _native.Node:
        if not isinstance(operand, Value):
            return self.builder.constant(as_array(operand))
        if operand._trace is not self:
            raise ValueError("a value belongs to another pipeline")
        # Whether NumPy's would show the new elements depends on each run's strides.
        if operand._base is not None and operand._base[0]._node is not operand._base[1]:
            raise ValueError("a view was taken before its tensor was written; take it afterwards")
        return operand._node

    def write(self, results: Sequence[Value], out: Sequence[Any] | None) -> tuple[Value, ...]:
        """Has the values that `out` names stand for the results from here on. A run writes those that are arguments."""
        if out is not None and len(out) != len(results):
            raise ValueError(f"expected {len(results)} outputs, found {len(out)}")
        return tuple(results if out is None else map(self._write_one, results, out))

    def _write_one(self, result: Value, to: Any) -> Value:
        if to is None:
            return result
        if not isinstance(to, Value) or to._trace is not self or to._base is not None:
            raise TypeError("a pipeline writes only into a whole argument or result, and not into a view or a constant")
        if (result.shape, result.dtype) != (to.shape, to.dtype):
            raise ValueError(f"out is {to!r}, but the result is {result!r}")
        if (place := self.place_of(to)) is not None:
            if place in self.written:
                raise ValueError("a pipeline writes each argument only once")
            self.written.append(place)
        to._node = result._node
        return to

    def place_of(self, value: Any) -> int | None:
        """Which argument it is, if any."""
        return next((place for place, it in enumerate(self.arguments) if it is value), None)


class Value(Operand):
    """A tensor in a pipeline that is being built. It has a shape and a type, but no elements."""

    _priority = 1
    # If NumPy's would be a view: of which value, and what that stood for then.
    _base: tuple[Value, _native.Node] | None = None

    def __init__(self, trace: Trace, node: _native.Node) -> None:
        self._trace, self._node = trace, node
        shape, self.dtype = trace.builder.describe(node)
        self.shape = tuple(shape)

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        raise TypeError("a pipeline's value has no elements yet; use the functions of clops on it, such as where")

    def _apply(self, name: str, settings: Settings, operands: Sequence[Any], out: Any) -> tuple[Any, ...]:
        trace = self._trace
        nodes = trace.builder.add(name, settings, [trace.node_of(it) for it in operands])
        if name == "prepare":
            picture = [as_operand(it) for it in operands[: settings[1] or 1]]
            trace.prepared.append(([(it.shape, it.dtype) for it in picture], len(operands) > len(picture), *settings))
        return trace.write([Value(trace, node) for node in nodes], out)

    def _reshaped(self, shape: tuple[int, ...]) -> Value:
        return self._as_own_view(Value(self._trace, self._trace.builder.reshape(self._trace.node_of(self), shape)))

    def _sliced(self, ranges: Sequence[Range]) -> Value:
        return self._as_own_view(super()._sliced(ranges))

    def _transposed(self, axes: Sequence[int]) -> Value:
        return self._as_own_view(super()._transposed(axes))

    def _as_own_view(self, view: Value) -> Value:
        view._base = self._base or (self, self._node)
        return view
