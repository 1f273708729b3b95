"""Turning a traced graph into the text of one flat Python function.

The text is made from the graph alone: operations from the table, names made up here, and the
`repr` of floats. Nothing that a user typed reaches it.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gdstudio.autograd.backward import in_order
from gdstudio.autograd.operations import FLOAT_NAMES, OPERATIONS, Operation, Shape
from gdstudio.autograd.tensor import Tensor

# A NumPy call costs as much as some 25 float operations, so small tensors are faster written out.
UNROLL_LIMIT = 24
_SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}


def is_small(shape: Shape) -> bool:
    return math.prod(shape) <= UNROLL_LIMIT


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
    """Writes a graph line by line. A node becomes Scalars if it is small, or else one array.

    With `many`, a value either is shared or has further leading axes, the same for all values, with
    an entry for each run. With `floats`, Scalars are computed by Python's own arithmetic, which is
    fast but raises on overflow.
    """

    def __init__(self, *, many: bool, floats: bool) -> None:
        self.many, self.floats = many, floats
        self.names: dict[str, Any] = {**FLOAT_NAMES, "np": np, "gather": gather}
        self.names.update({name: op.on_arrays for name, op in OPERATIONS.items()})
        self._lines: dict[str, tuple[list[str], Sequence[str]]] = {}  # expression: targets, reads
        self._scalars: dict[Tensor, Any] = {}  # an object array of Scalars in the node's shape
        self._arrays: dict[Tensor, str] = {}
        self._fixed: set[Tensor] = set()  # nodes that no input affects
        self._made_by: dict[str, Operation] = {}  # for Scalars whose memory is theirs alone

    def write(self, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> str:
        """The source of `def replay(...)`, to be run with `names` as its globals."""
        arguments, body, results = self._body(inputs, outputs)
        lines = [text for text, _, _ in body] + [f"return {', '.join(results)},"]
        return "\n    ".join([f"def replay({', '.join(arguments)}):", *lines])

    def write_loop(
        self, inputs: Sequence[Tensor], outputs: Sequence[Tensor], carried: int, fixed: int
    ) -> str:
        """The same as a loop, for `Replay.scan`. It returns early if Python's floats raise."""
        arguments, body, results = self._body(inputs, outputs)
        carry, each = arguments[:carried], arguments[carried + fixed :]
        changing, before, within = {*carry, *each}, list[str](), list[str]()
        for text, targets, reads in body:  # what is the same on every turn is computed once
            varies = not changing.isdisjoint(reads)
            changing.update(targets * varies)
            (within if varies else before).append(text)
        within.append(f"keep(({', '.join(results[:-carried])}, {carry[0]}))")
        within.append(f"{', '.join(carry)}, = {', '.join(results[-carried:])},")
        return "\n".join(
            [
                f"def replay(keep, turns, {', '.join(arguments[: carried + fixed])}):",
                "  try:",
                *(f"    {text}" for text in before),
                f"    for [{', '.join(each)}] in turns:",
                *(f"      {text}" for text in within),
                "  except (ArithmeticError, ValueError): pass",
                f"  return {', '.join(carry)},",
            ]
        )

    def _body(
        self, inputs: Sequence[Tensor], outputs: Sequence[Tensor]
    ) -> tuple[list[str], list[tuple[str, list[str], Sequence[str]]], list[str]]:
        """The arguments' names; each line with what it sets and reads; the results' names."""
        arguments = [f"a{i}" for i in range(len(inputs))]
        for node, name in zip(inputs, arguments, strict=True):
            if not node.ndim:
                self._scalars[node] = self._arrange([name], ())
            elif is_small(node.shape):
                self._unpack(node, name)
            else:
                self._arrays[node] = name
        for node in in_order(outputs):
            if node not in self._scalars and node not in self._arrays:
                self._compute(node)
        results = [self._pack(node) for node in outputs]

        # Walking backwards from the results drops every line that nothing reads.
        needed, body = set(results), list[tuple[str, list[str], Sequence[str]]]()
        for expression, (targets, reads) in reversed(self._lines.items()):
            if not needed.isdisjoint(targets):
                # Many runs make large arrays: freeing each after its last use keeps them in cache.
                done = [n for n in dict.fromkeys(reads) if n not in needed and n[0] == "v"]
                if self.many and done:
                    body.append((f"del {', '.join(done)}", [], done))
                needed.update(reads)
                line = self.many and self._in_place(targets[0], reads, done)
                body.append((line or f"{', '.join(targets)} = {expression}", targets, reads))
        # Scalars refer to this object. Dropping them leaves no cycle for the collector to find.
        self._scalars.clear()
        return arguments, body[::-1], results

    def _in_place(self, target: str, reads: Sequence[str], done: Sequence[str]) -> str:
        """Arithmetic that overwrites an operand at its last use, or "" if there is no such way."""
        operation = self._made_by.get(target)
        if sign := operation and _SIGNS.get(operation.name):
            for spent, other in (reads, reads[::-1]) if sign in "+*" else (reads,):
                if spent in done and spent in self._made_by:
                    return f"{target} = {spent}; {target} {sign}= {other}"
        return ""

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
            call = f"{operation.name}({', '.join(reads + options)})"
            self._arrays[node] = self._line(call, reads)

    def _unrolls(self, node: Tensor) -> bool:
        parts = (node, *node.inputs)
        if node.operation is OPERATIONS["matmul"]:
            return is_small((*node.shape, node.inputs[0].shape[-1]))
        return all(is_small(part.shape) for part in parts)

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
        if neutral in texts:
            texts.remove(neutral)
            return Scalar(texts[0], self._scalar)
        if self.floats:
            expression = operation.on_floats.format(*texts)
        else:
            expression = f"{operation.name}({', '.join(texts)})"
        name = self._line(expression, texts)
        if isinstance(operation.on_arrays, np.ufunc):
            self._made_by[name] = operation
        return Scalar(name, self._scalar)

    def _line(self, expression: str, reads: Sequence[str]) -> str:
        """Name an expression. Asking for the same one again costs nothing."""
        targets, _ = self._lines.setdefault(expression, ([f"v{len(self._lines)}"], reads))
        return targets[0]

    def _hold(self, value: Any) -> str:
        """Name a value that is fixed for the life of the program."""
        if isinstance(value, int | tuple):
            return repr(value)
        name = f"k{len(self.names)}"
        self.names[name] = value
        return name

    def _unpack(self, node: Tensor, name: str, *, from_array: bool = False) -> None:
        """Give each element of the flat sequence, or the array, called `name` a name of its own."""
        size = node.data.size
        if not from_array:
            flat = name
        elif self.many:
            flat = f"np.moveaxis(reshape({name}, {node.shape}, ({size},)), -1, 0)"
        else:
            flat = f"{name}.ravel().tolist()"
        fresh = [f"v{len(self._lines)}_{i}" for i in range(size)]
        texts, _ = self._lines.setdefault(flat if size > 1 else f"{flat}[0]", (fresh, [name]))
        self._scalars[node] = self._arrange(texts, node.shape)

    def _arrange(self, texts: Sequence[str], shape: Shape) -> Any:
        return np.array([Scalar(text, self._scalar) for text in texts], object).reshape(shape)

    def _as_scalars(self, node: Tensor) -> Any:
        if node not in self._scalars:
            if node in self._fixed:
                literals = [_text(value) for value in node.data.flat]
                self._scalars[node] = self._arrange(literals, node.shape)
            else:
                self._unpack(node, self._arrays[node], from_array=True)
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
                self._arrays[node] = self._line(expression, texts)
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
        if not is_small(node.shape):
            return self._as_array(node)
        texts = [_text(element) for element in self._as_scalars(node).flat]
        return self._line(f"({', '.join(texts)}{',' if node.ndim else ''})", texts)


def _text(element: Any) -> str:
    if isinstance(element, Scalar):
        return element.text
    literal = repr(float(element))
    return f"({literal})" if literal[0] == "-" else literal


def gather(elements: Sequence[Any], shape: Shape) -> Any:
    joined = np.stack(np.broadcast_arrays(*elements), axis=-1)
    return joined.reshape(joined.shape[:-1] + shape)
