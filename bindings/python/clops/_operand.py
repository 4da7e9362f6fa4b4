"""What a tensor on a device and a value in a pipeline share: Python's operators and indexing."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Tuple, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from ._arrays import UNTYPED, Settings, as_array, typed

if TYPE_CHECKING:
    from typing_extensions import Self

_NOTHING = np.dtype([])

Kind = TypeVar("Kind", bound="Operand")

# An axis, a start, an end and a step, as in ONNX's Slice.
Range = Tuple[int, int, int, int]


def as_operand(data: Any) -> Any:
    return data if type(data) is np.ndarray or isinstance(data, Operand) else as_array(data)


def alike(operands: tuple[Any, ...]) -> tuple[Any, ...]:
    """Python's own values take the type of the first operand that has one."""
    for first in operands:
        if type(first) not in UNTYPED:
            break
    else:
        return operands
    dtype, results = None, []
    for operand in operands:
        if type(operand) in UNTYPED:
            if dtype is None:
                dtype = as_operand(first).dtype
            operand = typed(operand, dtype)
        results.append(operand)
    return tuple(results)


def leader_of(operands: Sequence[Any]) -> Operand | None:
    """The one that decides where an operator runs: a pipeline's value, or else a tensor on a device."""
    return max((it for it in operands if isinstance(it, Operand)), key=lambda it: it._priority, default=None)


def check_true_division(dividend: Any) -> None:
    if as_operand(dividend).dtype.kind in "biu":
        raise TypeError("dividing integers needs a cast to a float type, or trunc_divide")


def _binary(name: str, is_reflected: bool = False) -> Callable[[Kind, Any], Kind]:
    def method(self: Kind, other: Any) -> Kind:
        if name == "div":
            check_true_division(self)
        return self._one(name, (), alike((other, self) if is_reflected else (self, other)))

    return method


def _positions(axis: int, extent: int, index: Any) -> range:
    if isinstance(index, slice):
        return range(*index.indices(extent)) or range(0)
    if isinstance(index, bool) or not hasattr(index, "__index__") or np.ndim(index):
        raise IndexError(f"an index is an integer, a slice, None or ..., not {index!r}; use gather or compress")
    if not -extent <= operator.index(index) < extent:
        raise IndexError(f"index {index} is out of range for axis {axis}, whose extent is {extent}")
    return range(extent)[index:][:1]


class Operand:
    """The base of `Tensor` and `Value`."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    # NumPy then leaves `array + operand` to the reflected methods.
    __array_ufunc__ = None
    _priority = 0

    def _apply(self, name: str, settings: Settings, operands: Sequence[Any], out: Any) -> tuple[Any, ...]:
        raise NotImplementedError

    def _reshaped(self, shape: tuple[int, ...]) -> Self:
        raise NotImplementedError

    def _sliced(self, ranges: Sequence[Range]) -> Self:
        return self._one("slice", (ranges,), (self,))

    def _transposed(self, axes: Sequence[int]) -> Self:
        return self._one("transpose", (axes,), (self,))

    def _one(self, name: str, settings: Settings, operands: Sequence[Any]) -> Self:
        leader: Any = leader_of(operands)
        result: Self = leader._apply(name, settings, operands, None)[0]
        return result

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def T(self) -> Self:
        return self.transpose()

    def astype(self, dtype: DTypeLike) -> Self:
        """As `clops.cast`."""
        return self._one("cast", (np.dtype(dtype),), (self,))

    def transpose(self, *axes: Any) -> Self:
        """As NumPy's method."""
        given = axes[0] if len(axes) == 1 and np.ndim(axes[0]) else axes
        return self._transposed(tuple(given) or tuple(reversed(range(self.ndim))))

    def reshape(self, *shape: Any) -> Self:
        """As NumPy's method, in row-major order."""
        # Elements of no size take no memory.
        return self._reshaped(np.empty(self.shape, _NOTHING).reshape(*shape).shape)

    def __getitem__(self, key: Any) -> Self:
        indices = list(key) if isinstance(key, tuple) else [key]
        left = self.ndim - sum(it is not None and it is not Ellipsis for it in indices)
        gaps = [place for place, it in enumerate(indices) if it is Ellipsis] or [len(indices)]
        if left < 0 or len(gaps) > 1:
            raise IndexError(f"{key!r} does not suit the shape {self.shape}")
        indices[gaps[0] : gaps[0] + 1] = [slice(None)] * left
        axes, ranges, shape = enumerate(self.shape), [], []
        for index in indices:
            if index is None:
                shape.append(1)
                continue
            axis, extent = next(axes)
            chosen = _positions(axis, extent, index)
            shape += [len(chosen)] * isinstance(index, slice)
            # An axis that is not sliced may still be shorter in a run.
            if chosen != range(extent):
                # ONNX would count an end of -1 from the last position.
                ranges.append((axis, chosen.start, chosen.stop if chosen.stop >= 0 else -extent - 1, chosen.step))
        part = self._sliced(ranges) if ranges else self
        return part if tuple(shape) == part.shape else part._reshaped(tuple(shape))

    def __len__(self) -> int:
        return len(np.empty(self.shape, _NOTHING))

    def __iter__(self) -> Iterator[Self]:
        return (self[index] for index in range(len(self)))

    def __bool__(self) -> bool:
        return bool(np.asarray(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}(shape={self.shape}, dtype={self.dtype})"

    def __matmul__(self, other: Any) -> Self:
        return self._one("matmul", (None, None), alike((self, other)))

    def __rmatmul__(self, other: Any) -> Self:
        return self._one("matmul", (None, None), alike((other, self)))

    def __neg__(self) -> Self:
        return self._one("neg", (), (self,))

    def __abs__(self) -> Self:
        return self._one("abs", (), (self,))

    def __invert__(self) -> Self:
        return self._one("not", (), (self,))

    def __eq__(self, other: object) -> Self:  # type: ignore[override]
        return NotImplemented if other is None else self._one("equal", (), alike((self, other)))

    def __ne__(self, other: object) -> Self:  # type: ignore[override]
        return NotImplemented if other is None else ~self.__eq__(other)

    __add__, __radd__ = _binary("add"), _binary("add", True)
    __sub__, __rsub__ = _binary("sub"), _binary("sub", True)
    __mul__, __rmul__ = _binary("mul"), _binary("mul", True)
    __truediv__, __rtruediv__ = _binary("div"), _binary("div", True)
    __mod__, __rmod__ = _binary("mod"), _binary("mod", True)
    __pow__, __rpow__ = _binary("pow"), _binary("pow", True)
    __and__, __rand__ = _binary("and"), _binary("and", True)
    __or__, __ror__ = _binary("or"), _binary("or", True)
    __xor__, __rxor__ = _binary("xor"), _binary("xor", True)
    __lt__, __le__ = _binary("less"), _binary("less-or-equal")
    __gt__, __ge__ = _binary("greater"), _binary("greater-or-equal")
