"""A typed formula, held as a list of engine operations. It is never executed as code."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from gdstudio.arrays import Array
from gdstudio.autograd import Tensor, maximum, minimum, where
from gdstudio.autograd.tensor import Operand, lift

CONSTANTS = {"pi": math.pi, "π": math.pi, "e": math.e}

# fmt: off
FUNCTIONS: dict[str, Callable[..., Tensor]] = {
    "exp": Tensor.exp, "ln": Tensor.log, "log": Tensor.log, "sqrt": Tensor.sqrt, "abs": Tensor.abs,
    "log10": lambda x: x.log() / math.log(10), "log2": lambda x: x.log() / math.log(2),
    "sin": Tensor.sin, "cos": Tensor.cos, "tan": Tensor.tan,
    "asin": Tensor.arcsin, "acos": Tensor.arccos, "atan": Tensor.arctan,
    "arcsin": Tensor.arcsin, "arccos": Tensor.arccos, "arctan": Tensor.arctan,
    "sinh": Tensor.sinh, "cosh": Tensor.cosh, "tanh": Tensor.tanh,
    "sigmoid": Tensor.sigmoid, "softplus": Tensor.softplus, "relu": Tensor.relu,
    "sign": Tensor.sign, "floor": Tensor.floor, "min": minimum, "max": maximum, "where": where,
}
_OPERATORS: dict[str, Callable[..., Tensor]] = {
    "+": Tensor.__add__, "-": Tensor.__sub__, "*": Tensor.__mul__, "/": Tensor.__truediv__,
    "<": Tensor.__lt__, ">": Tensor.__gt__, "negate": Tensor.__neg__,
    "^": lambda x, y: x ** (y.item() if y.constant and not y.ndim else y),
}
# fmt: on
_OPERATIONS = FUNCTIONS | _OPERATORS
ARITY = dict.fromkeys(_OPERATIONS, 1) | dict.fromkeys([*"+-*/^<>", "min", "max"], 2) | {"where": 3}

T = TypeVar("T")


@dataclass(frozen=True)
class Name:
    text: str


Term = float | Name | str  # a number, a value to look up, or an operation on earlier terms


@dataclass(frozen=True)
class Formula:
    """Terms in postfix order: `2x + 1` is (2.0, Name("x"), "*", 1.0, "+")."""

    terms: tuple[Term, ...]

    @property
    def names(self) -> set[str]:
        return {term.text for term in self.terms if isinstance(term, Name)}

    def fold(self, leaf: Callable[[float | Name], T], combine: Callable[..., T]) -> T:
        """Work from the leaves up, calling `combine(operation, *operands)`."""
        stack: list[T] = []
        for term in self.terms:
            if isinstance(term, str):
                stack[-ARITY[term] :] = [combine(term, *stack[-ARITY[term] :])]
            else:
                stack.append(leaf(term))
        return stack.pop()

    def __call__(self, values: Mapping[str, Operand]) -> Tensor:
        return self.fold(
            lambda term: lift(values[term.text] if isinstance(term, Name) else term),
            lambda operation, *operands: _OPERATIONS[operation](*operands),
        )

    def over(self, x: Array) -> Array:
        """The values of a formula in x alone."""
        with np.errstate(all="ignore"):
            return self({"x": x}).data + np.zeros_like(x)

    def degree(self, names: Collection[str]) -> float:
        """At most its degree as a polynomial in `names`; infinite if it may not be one."""

        def leaf(term: float | Name) -> tuple[float, float]:  # a degree, and a number's own value
            return (float(term.text in names), 0.0) if isinstance(term, Name) else (0.0, term)

        def combine(operation: str, *operands: tuple[float, float]) -> tuple[float, float]:
            degrees, power = [degree for degree, _ in operands], operands[-1][1]
            if operation in ("+", "-", "negate") or not any(degrees):
                return max(degrees), 0.0
            if operation == "*" or (operation == "/" and not degrees[1]):
                return sum(degrees), 0.0
            whole_power = operation == "^" and power > 0 and power.is_integer()
            return (degrees[0] * power if whole_power else math.inf), 0.0

        return self.fold(leaf, combine)[0]
