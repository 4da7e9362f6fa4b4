"""Seeded random graphs. ONNX Runtime runs each node as it is drawn, so that later ones can fit its result."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from onnx.helper import np_dtype_to_tensor_dtype
from onnx_graph import Array, Graph, by_onnx_runtime

TYPES = ["f4", "f4", "f4", "f2", "i8", "i4", "u1", "i1", "?"]
# Their last bits may differ, so nothing is computed from them.
ROUNDED = {"Exp", "Sigmoid", "Softmax", "ReduceSum", "ReduceMean", "Conv"}

Node = tuple[str, list[Any], dict[str, Any]]


def node(operator: str, *operands: Any, **attributes: Any) -> Node:
    return operator, list(operands), attributes


class RandomGraph:
    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.graph = Graph(self.pick([11, 12, 13, 17, 18, 19, 21]))
        self.inputs: dict[str, Array] = {}
        self.values: dict[str, Array] = {}
        self.rounded: list[str] = []
        self.new_input(self.pick(TYPES), [self.below(5) + 1 for _ in range(self.below(4) + 1)])
        wanted = self.below(14) + 2
        for _ in range(10 * wanted):
            if len(self.graph.nodes) < wanted:
                # Recent values are read most, which makes chains.
                self.try_node(self.pick(self.pick([list(self.values), list(self.values)[-2:], list(self.values)[-1:]])))
        read = {name for node in self.graph.nodes for name in node.input}
        self.outputs = [name for name in self.values if name not in read and name not in self.inputs] + self.rounded

    def below(self, end: int) -> int:
        return int(self.random.integers(end))

    def pick(self, choices: list[Any]) -> Any:
        return choices[self.below(len(choices))]

    def data(self, dtype: Any, shape: Any) -> Array:
        numbers = self.random.integers(0 if np.dtype(dtype).kind in "ub" else -6, 7, shape)
        scaled = {"f": numbers / 4, "b": numbers % 2}.get(np.dtype(dtype).kind, numbers)
        return np.asarray(scaled).astype(dtype)

    def new_input(self, dtype: Any, shape: Any) -> str:
        name = self.graph.input(
            f"x{len(self.inputs)}", dtype, [f"n{len(self.inputs)}_{it}" for it in range(len(shape))]
        )
        self.inputs[name] = self.values[name] = self.data(dtype, shape)
        return name

    def partner(self, dtype: Any, shape: Any) -> str | Array:
        """A tensor of the graph, a new input or a constant."""
        alike = [name for name, it in self.values.items() if (it.dtype, it.shape) == (dtype, tuple(shape))]
        if alike and self.below(3):
            return str(self.pick(alike))
        return self.new_input(dtype, shape) if self.below(3) == 0 else self.data(dtype, shape)

    def try_node(self, name: str) -> None:
        x = self.values[name]
        operator, operands, attributes = self.pick(self.choices(name, x))()
        count = attributes.pop("count", 1)
        # ONNX Runtime takes these, though a scalar has no axis, and ONNX adds no bools.
        if (x.ndim == 0 and operator.startswith(("Arg", "Reduce", "Softmax"))) or (
            x.dtype == bool and "add" in attributes.values()
        ):
            return
        alone = Graph(self.graph.opset)
        given = {it: self.values[it] for it in operands if isinstance(it, str)}
        for it, value in given.items():
            alone.input(it, value.dtype)
        outputs = np.ravel(alone.add(operator, *operands, count=count, out=None if count > 1 else "y", **attributes))
        try:
            results = by_onnx_runtime(alone.model(*outputs), given)
        except Exception:  # noqa: BLE001 (its exceptions have no base of their own)
            # It lacks the type, or the attributes do not fit the shape.
            return
        if all(0 < it.size < 4000 and it.ndim <= 6 and np.abs(it.astype("f8")).max() < 2000 for it in results):
            names = list(np.ravel(self.graph.add(operator, *operands, count=count, **attributes)))
            if operator in ROUNDED and x.dtype.kind == "f":
                self.rounded += map(str, names)
            else:
                self.values.update(zip(map(str, names), results, strict=True))

    def choices(self, name: str, x: Array) -> list[Callable[[], Node]]:
        pick, below, opset = self.pick, self.below, self.graph.opset
        data, partner = partial(self.data, x.dtype), partial(self.partner, x.dtype)
        own = below(max(x.ndim, 1))
        axis, extent = own - pick([0, x.ndim]), (*x.shape, 1)[own]

        def resized(length: int) -> tuple[int, ...]:
            return (*x.shape[:own], length, *x.shape[own + 1 :])

        def broadcast(dtype: Any) -> str | Array:
            smaller = [pick([1, it]) for it in x.shape[below(x.ndim + 1) :]]
            return self.partner(dtype, pick([x.shape, smaller]))

        def with_list(operator: str, key: str, items: list[int], since: int, **attributes: Any) -> Node:
            """The list was an attribute before it became an input."""
            if opset >= since:
                return node(operator, name, items, **attributes)
            return node(operator, name, **{key: items}, **attributes)

        def reduce() -> Node:
            operator = pick(["ReduceMax", "ReduceMin", "ReduceSum", "ReduceMean"])
            axes = pick([[axis], [int(it) for it in self.random.permutation(max(x.ndim, 1))[:2]]])
            return with_list(operator, "axes", axes, 13 if operator == "ReduceSum" else 18, keepdims=below(2))

        def indices(shape: Any) -> Array:
            return np.asarray(self.random.integers(-extent, extent, shape))

        def by_tensor() -> Node:
            """Gathers with x as the indices."""
            if x.dtype.kind != "i":
                return node("Cast", name, to=7)
            length = int(np.abs(x.astype("i8")).max()) + 1
            if below(2) and x.shape[-1:] == (1,):
                return node("GatherND", self.partner("f4", [length, 2]), name)
            return node("Gather", self.partner("f4", [2, length]), name, axis=1)

        def scatter() -> Node:
            how = {"reduction": pick(["none", "add", "max"])} if opset >= 18 else {}
            places = self.random.permutation(x.shape[0] if x.ndim else 1)[:2, None]
            if below(2):
                return node("ScatterND", name, places, partner((len(places), *x.shape[1:])), **how)
            return node("ScatterElements", name, indices(resized(1)), partner(resized(1)), axis=axis, **how)

        def divide() -> Node:
            divisor = np.asarray(pick([2, 3, 7] if x.dtype.kind == "u" else [2, -3, 7]), x.dtype)
            fmod = pick([1, int(x.dtype.kind == "f")])
            return node("Mod", name, divisor, fmod=fmod) if below(2) else node("Div", name, divisor)

        def pad() -> Node:
            mode = pick(["constant", "edge", "reflect"])
            pads = [below(min(3, it) if mode == "reflect" else 3) for it in 2 * x.shape]
            return node("Pad", name, np.array(pads, "i8"), data(()), mode=mode)

        def resize() -> Node:
            where = pick(["asymmetric", "half_pixel", "align_corners", "pytorch_half_pixel"])
            nearest = pick(["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"])
            region, scales = np.zeros(0, "f4"), np.array([pick([1, 1, 2, 3, 0.5]) for _ in x.shape], "f4")
            return node("Resize", name, region, scales, coordinate_transformation_mode=where, nearest_mode=nearest)

        def quantise() -> Node:
            shape, is_code = pick([(), (extent,)]) if opset >= 13 else (), x.itemsize == 1
            scales = np.full(shape, pick([0.5, 0.1]), "f4")
            zeros = self.data(x.dtype if is_code else pick(["u1", "i1"]), shape)
            operator = "DequantizeLinear" if is_code else "QuantizeLinear"
            return node(operator, name, scales, zeros, **({"axis": axis} if shape else {}))

        def split() -> Node:
            return with_list("Split", "split", [extent // 2, extent - extent // 2], 13, axis=axis, count=2)

        def reshape() -> Node:
            merged = [*x.shape[:own], -1, *x.shape[own + 2 :]]
            return node("Reshape", name, pick([[-1], [0, -1], merged, [1, *merged], [*x.shape[:own], -1, 2]]))

        binary = ["Add", "Sub", "Mul", "Min", "Max", "Equal", "Less", "Greater", "And", "Or", "Xor"]
        unary = ["Abs", "Neg", "Relu", "Floor", "Ceil", "Round", "Sqrt", "Not", "Identity", "Exp", "Sigmoid"]
        step = pick([1, 1, 2, -1])
        span = [[pick([0, 1, -1, -9, 2])], [pick([(2**63 - 1) * int(np.sign(step)), -1, 2, -9])], [axis], [step]]
        return [
            *3 * [lambda: node(pick(binary), *[name, broadcast(x.dtype)][:: pick([1, -1])])],
            *2 * [lambda: node(pick(unary), name)],
            lambda: node("Cast", name, to=np_dtype_to_tensor_dtype(np.dtype(pick(["f4", "f2", "i4", "i8", "?"])))),
            lambda: node("Clip", name, pick([None, data(())]), data(())),
            lambda: node("Where", broadcast("?"), name, broadcast(x.dtype)),
            lambda: node("Transpose", name, perm=[int(it) for it in self.random.permutation(max(x.ndim, 1))]),
            lambda: node("Slice", name, *span),
            lambda: node("Concat", name, partner(resized(pick([extent, 2]))), axis=axis),
            lambda: node("Expand", name, [2, *(pick([1, 3 if it == 1 else it]) for it in x.shape)]),
            lambda: node("Tile", name, np.array([pick([1, 1, 2]) for _ in x.shape], "i8")),
            lambda: node("Flatten", name, axis=axis),
            lambda: with_list(pick(["Squeeze", "Unsqueeze"]), "axes", [axis], 13),
            lambda: node(pick(["Shape", "Size"]), name),
            lambda: node("Gather", name, indices(pick([(), (1,), (3,), (2, 2)])), axis=axis),
            lambda: node("GatherElements", name, indices(resized(2)), axis=axis),
            lambda: node(pick(["ArgMax", "ArgMin"]), name, axis=axis, keepdims=below(2)),
            lambda: node("Softmax", name, axis=axis),
            lambda: node("Conv", name, data((1, *x.shape[1:2], *[1] * (x.ndim - 2))), data(1)),
            lambda: node("TopK", name, [below(extent) + 1], axis=axis, largest=below(2), count=2),
            lambda: node("NonZero" if x.ndim else "Identity", name),
            *2 * [lambda: node("Compress", name, self.partner("?", [extent]), axis=axis)],
            *(reduce, by_tensor, scatter, divide, pad, resize, quantise, split, reshape),
        ]
