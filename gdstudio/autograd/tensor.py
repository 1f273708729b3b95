"""An array that remembers how it was computed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from numpy.typing import ArrayLike

from gdstudio.arrays import Array, Indices
from gdstudio.autograd.backward import backpropagate, in_order
from gdstudio.autograd.operations import OPERATIONS, Operation, Rule, Shape

Operand: TypeAlias = "Tensor | ArrayLike"
Axes = int | tuple[int, ...] | None


def _unary(name: str) -> Callable[[Tensor], Tensor]:
    return lambda x: apply(name, x)


def _binary(name: str) -> Callable[[Tensor, Operand], Tensor]:
    return lambda x, y: apply(name, x, y)


def _reflected(name: str) -> Callable[[Tensor, Operand], Tensor]:
    return lambda x, y: apply(name, y, x)


class Tensor:
    """A float64 array `data`, and `grad`, into which `backward()` adds a gradient."""

    __slots__ = ("_data", "_grad", "constant", "inputs", "operation", "options")

    def __init__(self, data: ArrayLike, *, constant: bool = False) -> None:
        self._data: Array = np.array(data, dtype=np.float64)
        self._grad: Array | None = None
        self.constant = constant  # true of plain numbers and arrays, which need no gradient
        self.operation: Operation | None = None
        self.inputs: tuple[Tensor, ...] = ()
        self.options: tuple[Any, ...] = ()

    @property
    def data(self) -> Array:
        return self._data

    @data.setter
    def data(self, value: ArrayLike) -> None:
        self._data = np.asarray(value, dtype=np.float64)

    @property
    def grad(self) -> Array:
        if self._grad is None:
            self._grad = np.zeros_like(self._data)
        return self._grad

    @grad.setter
    def grad(self, value: ArrayLike | None) -> None:
        self._grad = None if value is None else np.asarray(value, dtype=np.float64)

    @property
    def shape(self) -> Shape:
        return self._data.shape

    @property
    def ndim(self) -> int:
        return self._data.ndim

    @property
    def rules(self) -> tuple[Rule | None, ...]:
        return self.operation.rules if self.operation else ()

    def backward(self) -> None:
        """Add this value's gradient to the `grad` of every Tensor it was computed from."""
        order = in_order([self])
        variables = [node for node in order if not node.constant]
        for node, gradient in backpropagate(order, _seed(self), variables):
            node.grad = node.grad + gradient.data

    def detach(self) -> Tensor:
        """The same numbers with no history, so that no gradient flows back through them."""
        return Tensor(self._data, constant=True)

    def item(self) -> float:
        return self._data.item()

    __float__ = item

    def __bool__(self) -> bool:
        return bool(self._data)

    def __len__(self) -> int:
        return len(self._data)

    def __iter__(self) -> Iterator[Tensor]:
        return (self[i] for i in range(len(self)))

    def __repr__(self) -> str:
        return f"Tensor({np.array2string(self._data, separator=', ', prefix='Tensor(')})"

    # Element by element

    __add__, __radd__ = _binary("add"), _reflected("add")
    __sub__, __rsub__ = _binary("subtract"), _reflected("subtract")
    __mul__, __rmul__ = _binary("multiply"), _reflected("multiply")
    __truediv__, __rtruediv__ = _binary("divide"), _reflected("divide")
    __rpow__ = _reflected("power")
    __lt__, __gt__, equals = _binary("less"), _reflected("less"), _binary("equal")
    __neg__, __abs__, abs = _unary("negative"), _unary("absolute"), _unary("absolute")
    sqrt, exp, log = _unary("sqrt"), _unary("exp"), _unary("log")
    sin, cos, tan = _unary("sin"), _unary("cos"), _unary("tan")
    arcsin, arccos, arctan = _unary("arcsin"), _unary("arccos"), _unary("arctan")
    sinh, cosh, tanh = _unary("sinh"), _unary("cosh"), _unary("tanh")
    sigmoid, softplus = _unary("sigmoid"), _unary("softplus")
    sign, floor = _unary("sign"), _unary("floor")

    def __le__(self, other: Operand) -> Tensor:
        return (self < other) + self.equals(other)

    def __ge__(self, other: Operand) -> Tensor:
        return (self > other) + self.equals(other)

    def __pow__(self, exponent: Operand) -> Tensor:
        if isinstance(exponent, int | float) and exponent in (2, 3, 4):
            square = apply("square", self)  # products are many times faster than a general power
            return square if exponent == 2 else square * (self if exponent == 3 else square)
        return apply("power", self, exponent)

    def relu(self) -> Tensor:
        return maximum(self, 0.0)

    def where(self, test: Operand, other: Operand) -> Tensor:
        """This value where `test` is not zero, and `other` elsewhere."""
        return where(test, self, other)

    # Across elements

    def __matmul__(self, other: Operand) -> Tensor:
        right = lift(other)
        if right.ndim == 1:  # as in NumPy, a vector counts as a column on the right...
            column = self @ right.reshape(-1, 1)
            return column.reshape(column.shape[:-1])
        if self.ndim == 1:  # ...and as a row on the left
            row = self.reshape(1, -1) @ right
            return row.reshape(row.shape[:-2] + row.shape[-1:])
        return apply("matmul", self, right)

    def __rmatmul__(self, other: Operand) -> Tensor:
        return lift(other) @ self

    def sum(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        axes = normalize_axis_tuple(range(self.ndim) if axis is None else axis, self.ndim)
        if not axes:
            return self
        total = apply("sum", self, options=(tuple(a - self.ndim for a in axes),))
        kept = tuple(length for a, length in enumerate(self.shape) if a not in axes)
        return total if keepdims else total.reshape(kept)

    def mean(self, axis: Axes = None, keepdims: bool = False) -> Tensor:
        total = self.sum(axis, keepdims)
        return total / (self._data.size / total.data.size)

    def reshape(self, *shape: Any) -> Tensor:
        new = self._data.reshape(*shape).shape
        return self if new == self.shape else apply("reshape", self, options=(self.shape, new))

    def swapaxes(self, a: int, b: int) -> Tensor:
        from_right = tuple(normalize_axis_index(axis, self.ndim) - self.ndim for axis in (a, b))
        return apply("swapaxes", self, options=from_right)

    @property
    def T(self) -> Tensor:
        flipped = self
        for axis in range(self.ndim // 2):
            flipped = flipped.swapaxes(axis, -1 - axis)
        return flipped

    def __getitem__(self, key: Any) -> Tensor:
        size = self._data.size
        positions = np.asarray(np.arange(size).reshape(self.shape)[key])
        return apply("take", self.reshape(-1), options=(size, positions))

    def place(self, size: int, positions: Indices) -> Tensor:
        """The reverse of indexing: a vector of zeros with these values added at `positions`."""
        return apply("place", self, options=(size, positions))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Operand, **more: Any) -> Any:
        """NumPy calls this for `array * tensor` and for `np.exp(tensor)`."""
        name = ufunc.__name__
        if method != "__call__" or more:
            return NotImplemented
        if name in _COMPOSED:
            return _COMPOSED[name](*map(lift, inputs))
        return apply(name, *inputs) if name in OPERATIONS else NotImplemented


def lift(value: Operand) -> Tensor:
    return value if isinstance(value, Tensor) else Tensor(value, constant=True)


def apply(name: str, *operands: Operand, options: tuple[Any, ...] = ()) -> Tensor:
    """Compute one operation, and record it as a node of the graph."""
    operation = OPERATIONS[name]
    inputs = tuple([lift(operand) for operand in operands])
    node = Tensor.__new__(Tensor)  # skips the copy that protects a caller's own array
    node._data = np.asarray(operation.on_arrays(*[x._data for x in inputs], *options))
    node._grad = None
    node.constant = all([x.constant for x in inputs])  # noqa: C419 - a list is faster here
    node.operation, node.inputs, node.options = operation, inputs, options
    return node


def where(test: Operand, x: Operand, y: Operand) -> Tensor:
    return apply("where", test, x, y)


def maximum(x: Operand, y: Operand) -> Tensor:
    return apply("maximum", x, y)


def minimum(x: Operand, y: Operand) -> Tensor:
    return -maximum(-lift(x), -lift(y))


def stack(parts: Sequence[Operand]) -> Tensor:
    """Join values of one shape along a new first axis."""
    first, *rest = map(lift, parts)
    slots = np.arange(len(parts) * first.data.size).reshape(len(parts), *first.shape)
    total = first.place(slots.size, slots[0, ...])
    for i, part in enumerate(rest, 1):
        total = total + part.place(slots.size, slots[i, ...])
    return total.reshape(slots.shape)


_COMPOSED: dict[str, Callable[..., Tensor]] = {
    "matmul": Tensor.__matmul__,
    "minimum": minimum,
    "greater": Tensor.__gt__,
    "greater_equal": Tensor.__ge__,
    "less_equal": Tensor.__le__,
}


def _seed(result: Tensor) -> Tensor:
    if result.data.size != 1:
        raise ValueError(
            f"A gradient starts from one number, not from shape {result.shape}. "
            "Take its .sum() or .mean() first."
        )
    return lift(np.ones(result.shape))


def gradients(result: Tensor, sources: Sequence[Tensor]) -> list[Tensor]:
    """The gradient of `result` for each source, as Tensors that can be differentiated again."""
    found = dict(backpropagate(in_order([result]), _seed(result), sources))
    return [found[s] if s in found else lift(np.zeros(s.shape)) for s in sources]


def hessian(result: Tensor, sources: Sequence[Tensor]) -> Array:
    """The exact second derivatives of `result`, over the elements of the sources in order."""
    slopes = [slope for gradient in gradients(result, sources) for slope in gradient.reshape(-1)]
    rows = [[second.data.ravel() for second in gradients(slope, sources)] for slope in slopes]
    return np.array([np.concatenate(row) for row in rows])
