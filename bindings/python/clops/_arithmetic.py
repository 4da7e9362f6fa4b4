"""The functions that compute each element by itself."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._apply import apply
from ._arrays import typed
from ._device import DeviceLike
from ._operand import alike, as_operand, check_true_division

# fmt: off
__all__ = [
    "abs", "add", "bitwise_and", "bitwise_or", "bitwise_xor", "cast", "ceil", "clip", "cos", "dequantize", "divide",
    "equal", "erf", "exp", "floor", "fmod", "greater", "greater_equal", "invert", "less", "less_equal", "log",
    "look_up", "maximum", "minimum", "mod", "multiply", "negative", "pow", "quantize", "requantize", "round", "sigmoid",
    "sign", "sin", "sqrt", "subtract", "tanh", "trunc", "trunc_divide", "where",
]
# fmt: on

_F32 = np.dtype(np.float32)


def floor(x: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """Rounds floats down."""
    return apply("floor", (), (x,), out, device)


def ceil(x: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """Rounds floats up."""
    return apply("ceil", (), (x,), out, device)


def round(x: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """Rounds floats to the nearest whole number, and ties to the even one."""
    return apply("round", (), (x,), out, device)


def trunc(x: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """Rounds floats towards zero."""
    return apply("trunc", (), (x,), out, device)


def negative(x: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """`-x`. Integers wrap."""
    return apply("neg", (), (x,), out, device)


def abs(x: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """The magnitude. Integers wrap."""
    return apply("abs", (), (x,), out, device)


def sign(x: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """-1, 0 or 1. A NaN stays."""
    return apply("sign", (), (x,), out, device)


def sqrt(x: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """The correctly rounded square root of floats."""
    return apply("sqrt", (), (x,), out, device)


def exp(x: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """The exponential of floats, or 0 below the least normal number."""
    return apply("exp", (), (x,), out, device)


def sigmoid(x: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """`1 / (1 + exp(-x))` of floats."""
    return apply("sigmoid", (), (x,), out, device)


def log(x: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """The natural logarithm of floats."""
    return apply("log", (), (x,), out, device)


def tanh(x: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """The hyperbolic tangent of floats."""
    return apply("tanh", (), (x,), out, device)


def erf(x: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """The error function of floats."""
    return apply("erf", (), (x,), out, device)


def sin(x: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """The sine of floats. Beyond 65,536 either way it is NaN, except for float64."""
    return apply("sin", (), (x,), out, device)


def cos(x: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """The cosine of floats, in the range of `sin`."""
    return apply("cos", (), (x,), out, device)


def invert(x: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """`~x` of bools or integers."""
    return apply("not", (), (x,), out, device)


def add(a: Any, b: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """`a + b`. As in all these functions, the operands have one type and broadcast."""
    return apply("add", (), alike((a, b)), out, device)


def subtract(a: Any, b: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """`a - b`."""
    return apply("sub", (), alike((a, b)), out, device)


def multiply(a: Any, b: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """`a * b`."""
    return apply("mul", (), alike((a, b)), out, device)


def pow(a: Any, b: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """`a ** b` of floats, or 0 below the least normal number."""
    return apply("pow", (), alike((a, b)), out, device)


def mod(a: Any, b: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """The remainder with the sign of `b`. Integers give 0 by zero."""
    return apply("mod", (), alike((a, b)), out, device)


def fmod(a: Any, b: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """The remainder with the sign of `a`. Integers give 0 by zero."""
    return apply("rem", (), alike((a, b)), out, device)


def minimum(a: Any, b: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """The lesser. A NaN wins."""
    return apply("min", (), alike((a, b)), out, device)


def maximum(a: Any, b: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """The greater. A NaN wins."""
    return apply("max", (), alike((a, b)), out, device)


def equal(a: Any, b: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """`a == b`."""
    return apply("equal", (), alike((a, b)), out, device)


def less(a: Any, b: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """`a < b`."""
    return apply("less", (), alike((a, b)), out, device)


def less_equal(a: Any, b: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """`a <= b`."""
    return apply("less-or-equal", (), alike((a, b)), out, device)


def greater(a: Any, b: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """`a > b`."""
    return apply("greater", (), alike((a, b)), out, device)


def greater_equal(a: Any, b: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """`a >= b`."""
    return apply("greater-or-equal", (), alike((a, b)), out, device)


def bitwise_and(a: Any, b: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """`a & b` of bools or integers."""
    return apply("and", (), alike((a, b)), out, device)


def bitwise_or(a: Any, b: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """`a | b` of bools or integers."""
    return apply("or", (), alike((a, b)), out, device)


def bitwise_xor(a: Any, b: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """`a ^ b` of bools or integers."""
    return apply("xor", (), alike((a, b)), out, device)


def divide(a: Any, b: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """`a / b` of floats."""
    operands = alike((a, b))
    check_true_division(operands[0])
    return apply("div", (), operands, out, device)


def trunc_divide(a: Any, b: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """The quotient of integers, rounded towards zero. By zero, it is 0."""
    operands = alike((a, b))
    if as_operand(operands[0]).dtype.kind not in "iu":
        raise TypeError("trunc_divide takes integers")
    return apply("div", (), operands, out, device)


def clip(x: Any, low: Any, high: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """`minimum(maximum(x, low), high)`. One of the bounds may be None."""
    if low is None or high is None:
        return minimum(x, high, out=out, device=device) if low is None else maximum(x, low, out=out, device=device)
    return apply("clip", (), alike((x, low, high)), out, device)


def where(condition: Any, a: Any, b: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """`a` where the bools of `condition` are true, and elsewhere `b`."""
    return apply("where", (), (condition, *alike((a, b))), out, device)


def cast(x: Any, dtype: DTypeLike, *, out: Any = None, device: DeviceLike = None) -> Any:
    """Converts. Floats saturate as integers, and a NaN gives 0."""
    return apply("cast", (np.dtype(dtype),), (x,), out, device)


def look_up(x: Any, table: Any, *, out: Any = None, device: DeviceLike = None) -> Any:
    """Replaces each byte by the entry of a table of 256 that its bits number."""
    return apply("look_up", (), (x, table), out, device)


def _per_axis(x: Any, scale: Any, zero_point: Any, codes: np.dtype[Any]) -> tuple[Any, ...]:
    if type(scale) is not np.ndarray:
        scale = as_operand(typed(scale, _F32))
    if isinstance(zero_point, (int, np.integer)):
        size = scale.size
        return x, scale, np.full(size, typed(int(zero_point), codes)) if zero_point else np.zeros(size, codes)
    zeros = as_operand(typed(zero_point, codes))
    if zeros.dtype != codes:
        raise TypeError(f"the zero points are {zeros.dtype}, but the codes are {codes}")
    return x, scale, zeros


def quantize(
    x: Any,
    scale: Any,
    zero_point: Any = 0,
    dtype: DTypeLike = np.int8,
    *,
    axis: int | None = None,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """The 8-bit codes `round(x / scale) + zero_point`, saturated.

    With `axis`, each of its positions has a scale and a zero point. Those are tensors.
    """
    if axis is None:
        return apply("quantize", (np.dtype(dtype), (scale, zero_point)), (x,), out, device)
    return apply("quantize_axis", (axis,), _per_axis(x, scale, zero_point, np.dtype(dtype)), out, device)


def dequantize(
    codes: Any,
    scale: Any,
    zero_point: Any = 0,
    dtype: DTypeLike = np.float32,
    *,
    axis: int | None = None,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """The floats `(codes - zero_point) * scale`. `axis` is as in `quantize`."""
    if axis is None:
        return apply("dequantize", (np.dtype(dtype), (scale, zero_point)), (codes,), out, device)
    operands = _per_axis(codes, scale, zero_point, as_operand(codes).dtype)
    return apply("dequantize_axis", (axis, np.dtype(dtype)), operands, out, device)


def requantize(
    codes: Any,
    old: tuple[float, int],
    new: tuple[float, int],
    dtype: DTypeLike | None = None,
    *,
    out: Any = None,
    device: DeviceLike = None,
) -> Any:
    """Codes for another scale and zero point, by default of the same type."""
    to = as_operand(codes).dtype if dtype is None else np.dtype(dtype)
    return apply("requantize", (to, old, new), (codes,), out, device)
