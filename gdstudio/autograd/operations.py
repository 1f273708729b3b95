"""Every operation of the engine, with its derivative beside it.

A rule takes `g`, the gradient that arrives at the result, then the result `out`, the inputs and
any options, and returns the gradient for one input. Rules are written in Tensor operations, so a
gradient can itself be differentiated: that is where exact Hessians come from.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gdstudio.arrays import Array, Indices

if TYPE_CHECKING:
    from gdstudio.autograd.tensor import Tensor

Shape = tuple[int, ...]
Rule = Callable[..., "Tensor"]


@dataclass(frozen=True, eq=False, slots=True)
class Operation:
    name: str
    on_arrays: Callable[..., Any]
    on_floats: str  # a Python expression over `math`; empty unless it works element by element
    rules: tuple[Rule | None, ...]  # one for each input; None where no gradient flows

    def __reduce__(self) -> tuple[Any, ...]:
        """A copied or pickled graph refers to the table, since lambdas cannot be pickled."""
        return _look_up, (self.name,)


OPERATIONS: dict[str, Operation] = {}


def _look_up(name: str) -> Operation:
    return OPERATIONS[name]


def define(name: str, on_arrays: Callable[..., Any], on_floats: str, *rules: Rule | None) -> None:
    OPERATIONS[name] = Operation(name, on_arrays, on_floats, rules)


def _power_by_base(g: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Tensor:
    # x**0 is constant, but the textbook rule gives 0 * 0**-1 at x = 0. Adding 1 there avoids it.
    return g * y * (x + x.equals(0) * y.equals(0)) ** (y - 1)


def _power_by_exponent(g: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Tensor:
    # 0**y is constant too, where the textbook rule gives 0 * log(0).
    return g * out * (x + x.equals(0)).log()


def _sigmoid(x: Array) -> Any:
    small = np.exp(-np.abs(x))  # never overflows
    return np.where(x > 0, 1.0, small) / (1 + small)


def _softplus(x: Array) -> Any:
    return np.maximum(x, 0.0) + np.log1p(np.exp(-np.abs(x)))


# fmt: off
define("add", np.add, "{0} + {1}",
       lambda g, out, x, y: g,
       lambda g, out, x, y: g)
define("subtract", np.subtract, "{0} - {1}",
       lambda g, out, x, y: g,
       lambda g, out, x, y: -g)
define("multiply", np.multiply, "{0} * {1}",
       lambda g, out, x, y: g * y,
       lambda g, out, x, y: g * x)
define("divide", np.divide, "{0} / {1}",
       lambda g, out, x, y: g / y,
       lambda g, out, x, y: -g * out / y)
# np.power takes a short cut for some exponents that answers differently at infinity.
define("power", np.float_power, "math.pow({0}, {1})", _power_by_base, _power_by_exponent)

define("negative", np.negative, "-{0}",           lambda g, out, x: -g)
define("square",   np.square,   "{0} * {0}",      lambda g, out, x: g * 2 * x)
define("sqrt",     np.sqrt,     "math.sqrt({0})", lambda g, out, x: g / (2 * out))
define("exp",      np.exp,      "math.exp({0})",  lambda g, out, x: g * out)
define("log",      np.log,      "math.log({0})",  lambda g, out, x: g / x)
define("sin",      np.sin,      "math.sin({0})",  lambda g, out, x: g * x.cos())
define("cos",      np.cos,      "math.cos({0})",  lambda g, out, x: -g * x.sin())
define("tan",      np.tan,      "math.tan({0})",  lambda g, out, x: g * (1 + out**2))
define("arcsin",   np.arcsin,   "math.asin({0})", lambda g, out, x: g / (1 - x**2).sqrt())
define("arccos",   np.arccos,   "math.acos({0})", lambda g, out, x: -g / (1 - x**2).sqrt())
define("arctan",   np.arctan,   "math.atan({0})", lambda g, out, x: g / (1 + x**2))
define("sinh",     np.sinh,     "math.sinh({0})", lambda g, out, x: g * x.cosh())
define("cosh",     np.cosh,     "math.cosh({0})", lambda g, out, x: g * x.sinh())
define("tanh",     np.tanh,     "math.tanh({0})", lambda g, out, x: g * (1 - out**2))
define("absolute", np.absolute, "abs({0})",       lambda g, out, x: g * x.sign())

define("sigmoid", _sigmoid, "math.exp(min({0}, 0.0)) / (1 + math.exp(-abs({0})))",
       lambda g, out, x: g * out * (1 - out))
define("softplus", _softplus, "max({0}, 0.0) + math.log1p(math.exp(-abs({0})))",
       lambda g, out, x: g * x.sigmoid())

# At a tie the gradient goes to the second input, so relu(x) = maximum(x, 0) has slope 0 at 0.
define("maximum", np.maximum, "{0} if {0} > {1} or {0} != {0} else {1}",
       lambda g, out, x, y: g * (x > y),
       lambda g, out, x, y: g * (1 - (x > y)))
define("where", np.where, "{1} if {0} else {2}",
       None,
       lambda g, out, test, x, y: g.where(test, 0),
       lambda g, out, test, x, y: g.where(test.equals(0), 0))

# Staircases are flat wherever they have a slope. Comparisons give 1.0 or 0.0.
define("sign", np.sign, "1.0 if {0} > 0 else -1.0 if {0} < 0 else abs({0})", None)
define("floor", np.floor, "{0} // 1 if math.isfinite({0}) else {0}", None)
define("less", lambda x, y: np.less(x, y) * 1.0, "1.0 if {0} < {1} else 0.0", None, None)
define("equal", lambda x, y: np.equal(x, y) * 1.0, "1.0 if {0} == {1} else 0.0", None, None)
# fmt: on


# The remaining operations move or add up elements. Each counts its axes from the right and leaves
# further axes on the left alone, which is how replay computes many runs at once.


def _reshape(x: Array, old: Shape, new: Shape) -> Array:
    return x.reshape(x.shape[: x.ndim - len(old)] + new)


def _take(x: Array, size: int, positions: Indices) -> Array:
    return x[..., positions]


def _place(x: Array, size: int, positions: Indices) -> Array:
    result = np.zeros((*x.shape[: x.ndim - positions.ndim], size), x.dtype)
    key: Any = (..., positions)
    np.add.at(result, key, x)  # a repeated position collects every share
    return result


# fmt: off
define("matmul", np.matmul, "",
       lambda g, out, x, y: g @ y.swapaxes(-1, -2),
       lambda g, out, x, y: x.swapaxes(-1, -2) @ g)
define("sum", lambda x, axes: np.add.reduce(x, axes, keepdims=True), "",
       lambda g, out, x, axes: g * np.ones(x.shape))
define("reshape", _reshape, "",
       lambda g, out, x, old, new: g.reshape(old))
define("swapaxes", lambda x, a, b: x.swapaxes(a, b), "",
       lambda g, out, x, a, b: g.swapaxes(a, b))
define("take", _take, "",
       lambda g, out, x, size, positions: g.place(size, positions))
define("place", _place, "",
       lambda g, out, x, size, positions: g[positions])
# fmt: on

FLOAT_NAMES = {"math": math, "inf": math.inf, "nan": math.nan}  # what `on_floats` text may use
