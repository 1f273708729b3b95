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
from gdstudio.autograd.slips import check_differentiable, real_numbers

Operand: TypeAlias = "Tensor | ArrayLike"
Axes = int | tuple[int, ...] | None


def _unary(name: str) -> Callable[[Tensor], Tensor]:
    return lambda x: apply(name, x)


def _binary(name: str) -> Callable[[Tensor, Operand], Tensor]:
    return lambda x, y: apply(name, x, y)


def _reflected(name: str) -> Callable[[Tensor, Operand], Tensor]:
    return lambda x, y: apply(name, y, x)


def _augmented(name: str, sign: str) -> Callable[[Tensor, Operand], Tensor]:
    """`total += x` makes a new node, as a graph needs. So it cannot update a parameter."""

    def method(x: Tensor, y: Operand) -> Tensor:
        if x._grad is not None and not x.inputs and lift(y).constant:
            raise TypeError(
                f"p {sign} ... would make a new Tensor, and leave the parameter as it was. "
                f"Write p.data {sign} ... instead."
            )
        return apply(name, x, y)

    return method


class Tensor:
    """A float64 array `data`, and `grad`, into which `backward()` adds a gradient."""

    __slots__ = ("_data", "_grad", "_read", "constant", "inputs", "operation", "options")

    def __init__(self, data: Operand, *, constant: bool = False) -> None:
        self._data: Array = np.array(_numbers(data))  # a copy: updates spare the caller's array
        self._grad: Array | None = None
        self.constant = constant  # true of plain numbers and arrays, which need no gradient
        # How it was computed. `apply` fills these in, and a leaf has none.
        self.operation: Operation | None = None
        self.inputs: tuple[Tensor, ...] = ()
        self.options: tuple[Any, ...] = ()  # what the operation takes besides Tensors, such as axes
        self._read: Sequence[Array] = ()  # the inputs' arrays at the time

    @property
    def data(self) -> Array:
        return self._data

    @data.setter
    def data(self, value: Operand) -> None:
        self._data = _numbers(value).view()  # a new object even after -=, which `outdated` sees

    @property
    def grad(self) -> Array:
        if self._grad is None:
            self._grad = np.zeros_like(self._data)
        return self._grad

    @grad.setter
    def grad(self, value: Operand | None) -> None:
        self._grad = None if value is None else np.full(self.shape, _numbers(value))

    @property
    def shape(self) -> Shape:
        return self._data.shape

    @property
    def ndim(self) -> int:
        return self._data.ndim

    @property
    def size(self) -> int:
        return self._data.size

    @property
    def rules(self) -> tuple[Rule | None, ...]:
        return self.operation.rules if self.operation else ()

    @property
    def outdated(self) -> bool:
        """Whether an input has been given other data since this was computed."""
        for source, array in zip(self.inputs, self._read):  # noqa: B905, SIM110 - a loop is faster
            if source._data is not array:
                return True
        return False

    def backward(self) -> None:
        """Add this value's gradient to the `grad` of every Tensor it was computed from."""
        order = in_order([self])
        check_differentiable(self, order)
        variables = [node for node in order if not node.constant]
        for node, gradient in backpropagate(order, lift(np.ones(self.shape)), variables):
            earlier = 0.0 if node._grad is None else node._grad
            node._grad = np.asarray(earlier + gradient.data)

    # Leaving the graph

    def detach(self) -> Tensor:
        """The same numbers with no history, so that no gradient flows back through them."""
        return Tensor(self._data, constant=True)

    def item(self) -> float:
        return self._data.item()

    __float__ = item

    def __round__(self, digits: int | None = None) -> float:
        return round(self.item(), digits)

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec else repr(self)

    def __copy__(self) -> Tensor:
        """With numbers of its own, so that it keeps a parameter's value through later updates."""
        return self * 1 if self.inputs else Tensor(self, constant=self.constant)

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
    __iadd__, __isub__ = _augmented("add", "+="), _augmented("subtract", "-=")
    __imul__, __itruediv__ = _augmented("multiply", "*="), _augmented("divide", "/=")
    __lt__, __gt__, equals = _binary("less"), _reflected("less"), _binary("equal")
    __neg__, __abs__, abs = _unary("negative"), _unary("absolute"), _unary("absolute")
    sqrt, exp, log = _unary("sqrt"), _unary("exp"), _unary("log")
    sin, cos, tan = _unary("sin"), _unary("cos"), _unary("tan")
    arcsin, arccos, arctan = _unary("arcsin"), _unary("arccos"), _unary("arctan")
    sinh, cosh, tanh = _unary("sinh"), _unary("cosh"), _unary("tanh")
    sigmoid, softplus = _unary("sigmoid"), _unary("softplus")
    sign, floor = _unary("sign"), _unary("floor")

    __hash__ = object.__hash__  # sets and dicts still tell nodes apart by identity

    def __eq__(self, other: Any) -> Any:
        return self.equals(other) if isinstance(other, _COMPARABLE) else NotImplemented

    def __ne__(self, other: Any) -> Any:
        return 1 - self.equals(other) if isinstance(other, _COMPARABLE) else NotImplemented

    def __pos__(self) -> Tensor:
        return self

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

    def sum(self, axis: Axes = None, keepdims: bool = False, **from_numpy: None) -> Tensor:
        """`np.sum(tensor)` calls this, and passes `dtype` and `out` as None."""
        for name, value in from_numpy.items():
            if value is not None:
                raise TypeError(f"A Tensor's sum and mean take axis and keepdims, not {name}.")
        axes = range(self.ndim) if axis is None else normalize_axis_tuple(axis, self.ndim)
        if not axes:
            return self
        # The operation counts axes from the right and keeps them, so its gradient broadcasts back.
        total = apply("sum", self, options=(tuple(a - self.ndim for a in axes),))
        kept = tuple(length for a, length in enumerate(self.shape) if a not in axes)
        return total if keepdims else total.reshape(kept)

    def mean(self, axis: Axes = None, keepdims: bool = False, **from_numpy: None) -> Tensor:
        total = self.sum(axis, keepdims, **from_numpy)
        return total / (self.size / total.size)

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
        if isinstance(key, Tensor):  # its ones and zeros could be truths or positions
            raise IndexError("Index with a NumPy array rather than a Tensor, as in t[t.data > 0].")
        # NumPy picks the positions, so every kind of index works, with one rule for them all.
        positions = np.asarray(np.arange(self.size).reshape(self.shape)[key])
        return apply("take", self.reshape(-1), options=(self.size, positions))

    def place(self, size: int, positions: Indices) -> Tensor:
        """The reverse of indexing: a vector of zeros with these values added at `positions`."""
        return apply("place", self, options=(size, positions))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Operand, **more: Any) -> Any:
        """NumPy calls this for `array * tensor` and for `np.exp(tensor)`."""
        name = ufunc.__name__
        if method == "__call__" and not more:
            if name in _COMPOSED:
                return _COMPOSED[name](*map(lift, inputs))
            if name in OPERATIONS:
                return apply(name, *inputs)
        raise TypeError(
            f"NumPy's {name} has no gradient when used this way. Use the Tensor's own operations, "
            "or its .data where no gradient is needed. An array cannot take a Tensor in place."
        )


def _numbers(value: Operand) -> Array:
    return value.detach().data if isinstance(value, Tensor) else real_numbers(value)


def lift(value: Operand) -> Tensor:
    return value if isinstance(value, Tensor) else Tensor(value, constant=True)


def apply(name: str, *operands: Operand, options: tuple[Any, ...] = ()) -> Tensor:
    """Compute one operation, and record it as a node of the graph."""
    operation = OPERATIONS[name]
    inputs, arrays, constant, kind = tuple(map(lift, operands)), [], True, Tensor
    for source in inputs:
        arrays.append(source._data)
        constant = constant and source.constant
        kind = kind if type(source) is Tensor else type(source)  # a subclass passes on, as in NumPy
    node = kind.__new__(kind)  # skips the copy that protects a caller's own array
    node._data = np.asarray(operation.on_arrays(*arrays, *options))
    node._grad, node._read, node.constant = None, arrays, constant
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
    if other := {part.shape for part in rest} - {first.shape}:
        raise ValueError(f"stack joins values of one shape, not {first.shape} and {min(other)}.")
    slots = np.arange(len(parts) * first.size).reshape(len(parts), *first.shape)
    total = first.place(slots.size, slots[0, ...])
    for i, part in enumerate(rest, 1):
        total = total + part.place(slots.size, slots[i, ...])
    return total.reshape(slots.shape)


_COMPARABLE = (Tensor, int, float, list, tuple, np.ndarray, np.generic)
# NumPy's functions that are made of several operations.
_COMPOSED: dict[str, Callable[..., Tensor]] = {
    "matmul": Tensor.__matmul__,
    "minimum": minimum,
    "not_equal": Tensor.__ne__,
    "greater": Tensor.__gt__,
    "greater_equal": Tensor.__ge__,
    "less_equal": Tensor.__le__,
}
