"""Turning a traced graph into straight lines of Python, without dead or repeated work.

For w*x + b, where w is a pair and x and b are numbers, the lines are:

    v0_0, v0_1 = a0
    v1 = v0_0 * a1
    v2 = v0_1 * a1
    v3 = v1 + a2
    v4 = v2 + a2
    v5 = (v3, v4,)

They are made from the graph alone: operations from the table, names made up here, and the `repr`
of floats. Nothing that a user typed reaches them.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from gdstudio.autograd.backward import in_order, post_order
from gdstudio.autograd.operations import FLOAT_NAMES, OPERATIONS, Operation, Shape
from gdstudio.autograd.tensor import Tensor

# A NumPy call costs as much as some 25 float operations, so small tensors are faster written out.
UNROLL_LIMIT = 24


def is_small(shape: Shape) -> bool:
    return math.prod(shape) <= UNROLL_LIMIT


# A ufunc can be told where to write. A view may share the memory of what it reads.
LineKind = Literal["ufunc", "view", "copy"]


class Line(NamedTuple):
    targets: list[str]
    expression: str
    reads: Sequence[str]
    kind: LineKind = "view"
    shape: Shape = ()

    def __str__(self) -> str:
        return f"{', '.join(self.targets)} = {self.expression}"


class Scalar:
    """One element of an unrolled tensor, as a name or a literal in the program.

    It can add and multiply, so NumPy's own sum, matmul and indexing unroll themselves when they
    are handed an array of these.
    """

    __slots__ = ("text", "write")

    def __init__(self, text: str, write: Callable[..., "Scalar"]) -> None:
        self.text, self.write = text, write

    def __add__(self, other: "Scalar") -> "Scalar":
        return self.write(OPERATIONS["add"], self, other)

    __radd__ = __add__

    def __mul__(self, other: "Scalar") -> "Scalar":
        return self.write(OPERATIONS["multiply"], self, other)


class Program:
    """The `lines` that compute `results` from `arguments`, with `names` as their globals.

    A node becomes Scalars if it is small, or else one array.

    With `many`, a value either is shared or has further leading axes, the same for all values, with
    an entry for each run. With `floats`, Scalars are computed by Python's own arithmetic, which is
    fast but raises on overflow.
    """

    def __init__(
        self,
        inputs: Sequence[Tensor],
        outputs: Sequence[Tensor],
        *,
        many: bool = False,
        floats: bool = False,
    ) -> None:
        self.many, self.floats = many, floats
        self.names: dict[str, Any] = {**FLOAT_NAMES, "np": np, "gather": gather}
        self.names.update({name: op.on_arrays for name, op in OPERATIONS.items()})
        self._written: dict[str, Line] = {}  # by expression, so that none is written twice
        self._scalars: dict[Tensor, Any] = {}  # an object array of Scalars in the node's shape
        self._arrays: dict[Tensor, str] = {}
        self._numbers: dict[str, str] = {}
        self._fixed: set[Tensor] = set()  # nodes that no input affects

        self.arguments = [f"a{i}" for i in range(len(inputs))]
        for node, name in zip(inputs, self.arguments, strict=True):
            self._receive(node, name)
        for node in in_order(outputs):
            if node not in self._scalars and node not in self._arrays:
                self._compute(node)
        self.results = [self._pack(node) for node in outputs]
        # For each argument and result, the names of a small tensor's elements, or else its own.
        self.elements = {
            name: [*map(_text, self._scalars[node].flat)] if is_small(node.shape) else [name]
            for name, node in zip(self.arguments + self.results, [*inputs, *outputs], strict=True)
        }
        self.lines = _needed_for(self.results, list(self._written.values()))
        # Scalars refer to this object. Dropping them leaves no cycle for the collector to find.
        self._scalars.clear()

    def _receive(self, node: Tensor, name: str) -> None:
        if not node.ndim:
            self._scalars[node] = self._arrange([name], ())
        elif is_small(node.shape):
            self._unpack(node, name, name)
        else:
            self._arrays[node] = name

    def _compute(self, node: Tensor) -> None:
        operation = node.operation
        if operation is None or self._fixed.issuperset(node.inputs):
            self._fixed.add(node)  # its value is known now, so it is never computed again
        elif (same := self._unchanged_input(node)) is not None:
            self._arrays[node] = self._as_array(same)
        elif self._unrolls(node):
            elements = [self._as_scalars(source) for source in node.inputs]
            if operation.on_floats:
                each = np.frompyfunc(lambda *xs: self._scalar(operation, *xs), len(elements), 1)
                self._scalars[node] = np.asarray(each(*elements), dtype=object)
            else:
                moved = operation.on_arrays(*elements, *node.options)
                self._scalars[node] = np.asarray(moved, dtype=object)
        else:
            reads = [self._as_operand(source, node) for source in node.inputs]
            options = [self._hold(option) for option in node.options]
            # Over rows of data np.power is several times faster, and its last digit matters less.
            name = "np.power" if operation.name == "power" else operation.name
            call = f"{name}({', '.join(reads + options)})"
            self._arrays[node] = self._line(call, reads, _kind(operation), node.shape)

    def _unrolls(self, node: Tensor) -> bool:
        if node.operation is OPERATIONS["matmul"]:  # what counts is the number of products
            return is_small((*node.shape, node.inputs[0].shape[-1]))
        return all(is_small(part.shape) for part in (node, *node.inputs))

    def _unchanged_input(self, node: Tensor) -> Tensor | None:
        """The x of a large x * 1, which the derivative of a sum leaves behind."""
        if node.operation is OPERATIONS["multiply"] and not is_small(node.shape):
            for x, y in (node.inputs, node.inputs[::-1]):
                if y in self._fixed and x.shape == node.shape and (y.data == 1).all():
                    return x
        return None

    def _scalar(self, operation: Operation, *elements: Any) -> Scalar:
        texts = [_text(element) for element in elements]
        neutral = {"add": "0.0", "multiply": "1.0"}.get(operation.name)
        if neutral in texts:  # the chain rule leaves many an x + 0 and x * 1
            texts.remove(neutral)
            return Scalar(texts[0], self._scalar)
        if self.floats:
            expression = operation.on_floats.format(*texts)
        else:
            operands = (text if text[0] in "av" else self._number(text) for text in texts)
            expression = f"{operation.name}({', '.join(operands)})"
        return Scalar(self._line(expression, texts, _kind(operation)), self._scalar)

    def _number(self, literal: str) -> str:
        """Name a number as an array, which NumPy would otherwise make of it in every call."""
        if literal not in self._numbers:
            self._numbers[literal] = self._hold(np.array(float(literal.strip("()"))))
        return self._numbers[literal]

    def _line(
        self, expression: str, reads: Sequence[str], kind: LineKind = "view", shape: Shape = ()
    ) -> str:
        """Name an expression. Asking for the same one again costs nothing."""
        line = Line([f"v{len(self._written)}"], expression, reads, kind, shape)
        return self._written.setdefault(expression, line).targets[0]

    def _hold(self, value: Any) -> str:
        """Name a value that is fixed for the life of the program."""
        if isinstance(value, int | tuple):
            return repr(value)
        name = f"k{len(self.names)}"
        self.names[name] = value
        return name

    def _unpack(self, node: Tensor, flat: str, source: str) -> None:
        """Name each element of `flat`, a sequence that is made from the value called `source`."""
        names = [f"v{len(self._written)}_{i}" for i in range(node.size)]
        line = Line(names, flat if node.size > 1 else f"{flat}[0]", [source])
        line = self._written.setdefault(line.expression, line)
        self._scalars[node] = self._arrange(line.targets, node.shape)

    def _arrange(self, texts: Sequence[str], shape: Shape) -> Any:
        return np.array([Scalar(text, self._scalar) for text in texts], object).reshape(shape)

    def _as_scalars(self, node: Tensor) -> Any:
        if node not in self._scalars:
            if node in self._fixed:
                literals = [_text(value) for value in node.data.flat]
                self._scalars[node] = self._arrange(literals, node.shape)
            else:
                array = self._arrays[node]
                if self.many:
                    flat = f"np.moveaxis(reshape({array}, {node.shape}, ({node.size},)), -1, 0)"
                else:
                    flat = f"{array}.ravel().tolist()"
                self._unpack(node, flat, array)
        return self._scalars[node]

    def _as_array(self, node: Tensor) -> str:
        if node not in self._arrays:
            if node in self._fixed:
                self._arrays[node] = self._hold(node.data.copy())
            else:
                texts = [_text(element) for element in self._scalars[node].flat]
                if self.many:
                    expression = f"gather(({', '.join(texts)},), {node.shape})"
                else:
                    nested = np.array(texts, object).reshape(node.shape).tolist()
                    expression = f"np.array({nested})".replace("'", "")
                self._arrays[node] = self._line(expression, texts, "copy")
        return self._arrays[node]

    def _as_operand(self, source: Tensor, node: Tensor) -> str:
        name = self._as_array(source)
        broadcasts = node.operation and (node.operation.on_floats or len(node.inputs) > 1)
        if self.many and broadcasts and source.ndim < node.ndim and source not in self._fixed:
            # Broadcasting pads on the left, where the runs are: pad between them and the rest.
            padded = (1,) * (node.ndim - source.ndim) + source.shape
            return self._line(f"reshape({name}, {source.shape}, {padded})", [name])
        return name

    def _pack(self, node: Tensor) -> str:
        """A result takes the form of an argument, so that it can be passed straight back in."""
        if not is_small(node.shape):
            return self._as_array(node)
        texts = [_text(element) for element in self._as_scalars(node).flat]
        return self._line(f"({', '.join(texts)}{',' if node.ndim else ''})", texts)


def _kind(operation: Operation) -> LineKind:
    if not operation.on_floats:
        return "copy" if operation.name in ("sum", "matmul", "place") else "view"
    return "ufunc" if isinstance(operation.on_arrays, np.ufunc) else "copy"


def _needed_for(results: Sequence[str], lines: Sequence[Line]) -> list[Line]:
    """Walking back from the results drops every line that nothing reads. It also puts each line
    just before its first use, so that few arrays are alive at once."""
    makers = {name: line for line in lines for name in line.targets}
    names = post_order(results, lambda name: makers[name].reads if name in makers else ())
    return list({id(makers[name]): makers[name] for name in names if name in makers}.values())


def _text(element: Any) -> str:
    if isinstance(element, Scalar):
        return element.text
    literal = repr(float(element))
    return f"({literal})" if literal[0] == "-" else literal


def gather(elements: Sequence[Any], shape: Shape) -> Any:
    """One array from a small tensor's elements, each of them shared or an array over the runs."""
    joined = np.stack(np.broadcast_arrays(*elements), axis=-1)
    return joined.reshape(joined.shape[:-1] + shape)
