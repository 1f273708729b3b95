"""The engine's graph, tidied into the terms that a person would write."""

import math
from dataclasses import dataclass

import numpy as np

from gdstudio.autograd import Tensor
from gdstudio.autograd.backward import in_order
from gdstudio.autograd.operations import OPERATIONS, Shape


@dataclass(frozen=True, eq=False)
class Term:
    operation: str  # the engine's, or one of: name, number, mean, minimum, ones
    operands: tuple["Term", ...] = ()
    detail: str = ""  # a name, a shape or the axes, as code
    shape: Shape = ()  # smaller than the Tensor's where broadcasting will do the rest
    value: float | None = None
    plain: bool = False  # a Python number rather than an array

    @property
    def truth(self) -> bool:
        """Whether it is True or False in a script, where the engine has 1.0 or 0.0."""
        both = self.operation == "multiply" and all(x.truth for x in self.operands)
        return both or self.operation in ("less", "equal")


class Terms:
    """Equal terms are one object. A size of `rows` stands for that of any batch, `n`."""

    def __init__(self, rows: int | None = None) -> None:
        self.rows, self.n = rows, Term("name", detail="n", plain=True)
        self._of: dict[Tensor, Term] = {}
        self._made: dict[object, Term] = {}

    def name(self, name: str, shape: Shape = (), plain: bool = False) -> Tensor:
        """A Tensor to trace with, which the script knows by this name."""
        tensor = Tensor(np.ones(shape))
        self._of[tensor] = Term("name", (), name, shape, plain=plain)
        return tensor

    def alias(self, tensor: Tensor, other: Tensor) -> None:
        self._of[tensor] = self[other]

    def __getitem__(self, tensor: Tensor) -> Term:
        for node in () if tensor in self._of else in_order([tensor]):
            if node not in self._of:
                self._of[node] = self._convert(node)
        return self._of[tensor]

    def full(self, tensor: Tensor) -> Term:
        """The term with all of its elements, for uses that do not broadcast."""
        term = self[tensor]
        if math.prod(term.shape) == tensor.data.size:
            return term
        ones = self._make("ones", (), self._sizes(tensor.shape, "n"), tensor.shape)
        return self._simple("multiply", term, ones)

    def _convert(self, node: Tensor) -> Term:
        if not node.operation:  # a number, or an array of equal ones
            value = float(node.data.flat[0])
            return self.n if value == self.rows else self._number(value)
        name = node.operation.name
        if node.operation.on_floats:
            return self._simple(name, *(self._of[x] for x in node.inputs))
        operands = tuple(map(self.full, node.inputs))
        x = operands[0]
        if name == "sum":
            axes = sorted(axis + node.ndim for axis in node.options[0])
            if len(axes) == node.ndim:
                return self._make("sum", operands)
            assert axes == [0], "models add up only over their rows"
            return self._make("sum", operands, ", axis=0", node.shape[1:])
        if name != "reshape":
            return self._make(name, operands, "", node.shape)
        if x.shape == node.shape or not x.shape:
            return x
        if x.operation == "reshape" and x.operands[0].shape == node.shape:
            return x.operands[0]
        if x.operation == "matmul" and x.operands[1].operation == "reshape" and node.ndim == 1:
            (vector,) = x.operands[1].operands  # the engine made a column of it
            return self._make("matmul", (x.operands[0], vector), "", node.shape)
        return self._make(name, operands, self._sizes(node.shape, "-1"), node.shape)

    def _simple(self, name: str, *operands: Term) -> Term:
        """An element-by-element operation, less what the chain rule leaves lying about."""
        if all(x.value is not None for x in operands):
            return self._number(OPERATIONS[name].on_arrays(*(x.value for x in operands)))
        a, b = operands[0], operands[-1]
        match name:
            case "multiply" | "divide" | "power" if b.value == 1:
                return a
            case "add" | "subtract" if b.value == 0:
                return a
            case "multiply" if a.value == 1 or (b.value == 0 and a.truth):
                return b
            case "multiply" if a.value == -1:
                return self._simple("negative", b)
            case "multiply" if b.value and a.operation == "divide" and a.operands[1] is self.n:
                return self._simple("divide", self._simple(name, a.operands[0], b), self.n)
            case "divide" if a is b is self.n:
                return self._number(1)
            case "divide" if b is self.n and a.operation == "sum" and not a.shape:
                return self._make("mean", a.operands)
            case "negative" if a.operation == "negative":
                return a.operands[0]
            case "negative" if a.operation == "maximum" and any(
                x.operation == "negative" for x in a.operands
            ):
                name, operands = "minimum", tuple(self._simple(name, x) for x in a.operands)
            case "where" if a.value is not None:
                return operands[1] if a.value else b
        return self._make(name, operands, "", np.broadcast_shapes(*(x.shape for x in operands)))

    def _make(
        self, name: str, operands: tuple[Term, ...], detail: str = "", shape: Shape = ()
    ) -> Term:
        plain = bool(operands) and all(x.plain for x in operands)
        term = Term(name, operands, detail, shape, plain=plain)
        return self._made.setdefault((name, operands, detail), term)

    def _number(self, value: float) -> Term:
        term = Term("number", value=float(value), plain=True)
        return self._made.setdefault(term.value, term)

    def _sizes(self, shape: Shape, rows: str) -> str:
        return ", ".join(rows if size == self.rows else str(size) for size in shape)
