"""From a Python function of Tensors to a formula, which can be saved and shown like a typed one.

The function is called on placeholders. Whatever would make its result depend on their values, other
than through the engine's operations, is refused.
"""

import inspect
import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from gdstudio.autograd import Tensor
from gdstudio.autograd.backward import in_order
from gdstudio.errors import InputError
from gdstudio.notation import exact
from gdstudio.problems.formula import CONSTANTS, FUNCTIONS
from gdstudio.problems.parser import LONGEST, parse

_TEST, _SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(6)  # how tightly each binds
# Each operation's pattern, how tightly it binds, and how tightly its operands must.
_PATTERNS: dict[str, tuple[str, *tuple[int, ...]]] = {
    "add": ("{} + {}", _SUM, _SUM, _PRODUCT),
    "subtract": ("{} - {}", _SUM, _SUM, _PRODUCT),
    "multiply": ("{}*{}", _PRODUCT, _PRODUCT, _POWER),
    "divide": ("{}/{}", _PRODUCT, _PRODUCT, _POWER),
    "power": ("{}^{}", _POWER, _ATOM, _ATOM),
    "square": ("{}^2", _POWER, _ATOM),
    "negative": ("-{}", _SIGN, _POWER),
    "less": ("{} < {}", _TEST, _SUM, _SUM),
    "equal": ("where({} - {}, 0, 1)", _ATOM, _SUM, _PRODUCT),
}
_CALLED = {"absolute": "abs", "maximum": "max"}


class _Peeked(BaseException):
    """Not an Exception, so that the function's own `except` cannot swallow it."""


class _Unknown(Tensor):
    """A Tensor whose value only the engine may see. So is whatever is computed from it."""

    __slots__ = ()

    def _refuse(self, *_: object) -> NoReturn:
        raise _Peeked

    __array__ = __bool__ = __float__ = __int__ = __eq__ = __ne__ = item = detach = _refuse
    data = property(_refuse, _refuse)
    __hash__ = Tensor.__hash__


@dataclass(frozen=True)
class _Text:
    """One element of a Tensor. NumPy adds and multiplies these for sums and matrix products."""

    text: str
    binding: int = _ATOM

    def __add__(self, other: "_Text | int") -> "_Text":
        return _write("add", self, other) if isinstance(other, _Text) else self  # or else it is 0

    __radd__ = __add__

    def __mul__(self, other: "_Text") -> "_Text":
        return _write("multiply", self, other)


def formula_of(function: Callable[..., Any], inputs: Collection[str] = ()) -> str:
    """Each argument without a default is a parameter, or a column if it is among `inputs`."""
    try:
        arguments = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        raise InputError(f"A formula or a function is needed, not {function!r}.") from None
    names = [
        a.name for a in arguments if a.default is a.empty and a.kind <= a.POSITIONAL_OR_KEYWORD
    ]
    for name in names:
        if name not in inputs and (name in CONSTANTS or name.lower() in (*FUNCTIONS, "pi")):
            raise InputError(f"In a formula '{name}' has a meaning already. Rename that argument.")
    columns = [name for name in names if name in inputs]
    text, *others = {t for rows in (2, 3) for t in _trace(function, names, columns, rows)}
    if others:
        raise InputError(
            "The function must give the same result on every call, with no random numbers, and "
            "a model must predict each row from that row alone."
        )
    if unused := set(names) - set(columns) - parse(text, columns).names:
        raise InputError(f"The function's result does not depend on '{min(unused)}'.")
    return text


def _trace(
    function: Callable[..., Any], names: Sequence[str], columns: Sequence[str], rows: int
) -> list[str]:
    """The text of each element of the result. A column's elements are marked with their row."""
    texts: dict[Tensor, Any] = {}
    for name in names:
        marked = [_Text(f"{name}@{row}@") for row in range(rows)]
        own = np.array(marked if name in columns else _Text(name))
        texts[_Unknown(np.ones(own.shape))] = own
    result = _call(function, list(texts))
    if not isinstance(result, Tensor) or result.size != (rows if columns else 1):
        raise InputError(
            "The function must return a Tensor, computed from its arguments: "
            + ("a prediction for each row." if columns else "a single number.")
        )
    for node in in_order([result]):
        if node in texts:
            continue
        if node.constant or not node.operation:
            texts[node] = np.array(np.frompyfunc(_number, 1, 1)(node.data))
            continue
        name, given = node.operation.name, [texts[x] for x in node.inputs]
        each = np.frompyfunc(lambda *parts, name=name: _write(name, *parts), len(given), 1)
        compute = each if node.operation.on_floats else node.operation.on_arrays
        placed = np.array(compute(*given, *node.options))
        texts[node] = np.where(placed == 0, np.array(_Text("0")), placed)
    return [part.text.replace(f"@{row}@", "") for row, part in enumerate(texts[result].flat)]


def _call(function: Callable[..., Any], arguments: list[Tensor]) -> Any:
    try:
        with np.errstate(all="ignore"):
            return function(*arguments)
    except _Peeked:
        raise InputError(
            "The function looks at a Tensor's value, as do if, ==, max(), float(), math.exp(), "
            "np.where() and .data. It is traced once, so it must use Tensor operations only: "
            "x.exp() or np.exp(x), and where, maximum and minimum from gdstudio."
        ) from None
    except (TypeError, ValueError, AttributeError, IndexError) as error:
        raise InputError(
            f"The function fails on Tensors, each of which is one parameter or column: {error}"
        ) from error


def _number(value: float) -> _Text:
    if not math.isfinite(value):
        raise InputError(f"The function's numbers must be finite, not {value}.")
    return _Text("pi" if value == math.pi else exact(value), _SIGN if value < 0 else _ATOM)


def _write(operation: str, *parts: _Text) -> _Text:
    first, last = parts[0], parts[-1]
    if (operation, last.text) in (("power", "1"), ("multiply", "1"), ("add", "0")):
        return first
    if (operation, first.text) in (("multiply", "1"), ("add", "0")):
        return last
    call = f"{_CALLED.get(operation, operation)}({', '.join(['{}'] * len(parts))})"
    pattern, *levels = _PATTERNS.get(operation) or (call,)
    binding, *needs = levels or (_ATOM, *[_TEST] * len(parts))
    pairs = zip(parts, needs, strict=True)
    text = pattern.format(*(p.text if p.binding >= need else f"({p.text})" for p, need in pairs))
    if len(text) - 3 * text.count("@") // 2 > LONGEST:
        raise InputError(f"As a formula, the function has over {LONGEST:,} characters: the limit.")
    return _Text(text, binding)
