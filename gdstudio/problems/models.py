"""What makes a prediction from inputs. A model's parameters are one vector, `theta`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from gdstudio.arrays import Array, Indices
from gdstudio.autograd import Tensor
from gdstudio.autograd.tensor import lift
from gdstudio.errors import InputError
from gdstudio.notation import counted
from gdstudio.problems.formula import Formula
from gdstudio.problems.parser import in_natural_order, parse

MOST_PARAMETERS = 1000
HIGHEST_DEGREE = 20
ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {"tanh": Tensor.tanh, "relu": Tensor.relu}


@dataclass(frozen=True)
class Linear:
    """w·x + b, over the inputs themselves or the powers of one input."""

    size: int
    powers: bool = False

    @cached_property
    def names(self) -> tuple[str, ...]:
        return ("w", "b") if self.size == 1 else (*(f"w{i + 1}" for i in range(self.size)), "b")

    def features(self, x: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.asfortranarray(x ** np.arange(1, self.size + 1)) if self.powers else x

    def __call__(self, theta: Tensor, x: Tensor) -> Tensor:
        if self.size == 1:
            return theta[0] * x.reshape(-1) + theta[1]
        return x @ theta[:-1] + theta[-1]

    def weights(self, theta: Tensor) -> list[Tensor]:
        return [theta[:-1]]


@dataclass(frozen=True)
class Network:
    """Dense layers of the given widths, from the inputs to one output."""

    widths: tuple[int, ...]
    activation: str

    @cached_property
    def names(self) -> tuple[str, ...]:
        names = []
        for layer, (before, after) in enumerate(pairwise(self.widths), 1):
            names += [f"w{layer}_{i + 1}_{j + 1}" for i in range(before) for j in range(after)]
            names += [f"b{layer}_{j + 1}" for j in range(after)]
        return tuple(names)

    def features(self, x: Array) -> Array:
        return x

    def layers(self, theta: Tensor) -> list[tuple[Tensor, Tensor]]:
        layers, at = [], 0
        for before, after in pairwise(self.widths):
            end = at + before * after
            layers.append((theta[at:end].reshape(before, after), theta[end : end + after]))
            at = end + after
        return layers

    def __call__(self, theta: Tensor, x: Tensor) -> Tensor:
        *hidden, (last_weights, last_bias) = self.layers(theta)
        for weights, bias in hidden:
            x = ACTIVATIONS[self.activation](x @ weights + bias)
        return (x @ last_weights + last_bias).reshape(-1)

    def weights(self, theta: Tensor) -> list[Tensor]:
        return [weights for weights, _ in self.layers(theta)]

    def initial(self, rng: "np.random.Generator") -> Array:
        """Random, since equal units would stay equal; scaled so that signals keep their size."""
        sizes = [(before + 1) * after for before, after in pairwise(self.widths)]
        return np.asarray(rng.normal(0, np.repeat(self.widths[:-1], sizes) ** -0.5))


@dataclass(frozen=True)
class Typed:
    """A formula over the inputs, whose other names are its parameters."""

    formula: Formula
    columns: tuple[tuple[str, int], ...]  # each name that is an input, with its column
    names: tuple[str, ...]

    def features(self, x: Array) -> Array:
        return x

    def __call__(self, theta: Tensor, x: Tensor) -> Tensor:
        single = x.shape[1] == 1
        inputs = {name: x.reshape(-1) if single else x[:, i] for name, i in self.columns}
        return self.formula(inputs | dict(zip(self.names, theta, strict=True)))

    def weights(self, theta: Tensor) -> list[Tensor]:
        return [theta]


Model = Linear | Network | Typed


def groups_of(model: Model | None, names: tuple[str, ...]) -> dict[str, Indices]:
    """The positions of each part of theta that has a name of its own, in that part's shape."""
    every = np.arange(len(names))
    if isinstance(model, Network):
        return {
            f"{letter}{number}": part.data.astype(np.intp)
            for number, layer in enumerate(model.layers(lift(every)), 1)
            for letter, part in zip("Wb", layer, strict=True)
        }
    if isinstance(model, Linear) and model.size > 1:
        return {"w": every[:-1], "b": np.array(every[-1])}
    return {name: np.array(position) for position, name in enumerate(names)}


def kind_of(text: str) -> str:
    """One of linear, logistic, poly, net and formula."""
    head = text.partition(":")[0].strip().lower()
    return head if head in ("linear", "logistic", "poly", "net") else "formula"


def model_of(text: str, inputs: tuple[str, ...], activation: str = "tanh") -> Model:
    """Read `linear`, `logistic`, `poly:N`, `net:8,8` or a formula."""
    kind, sizes = kind_of(text), text.partition(":")[2]
    model: Model
    if kind == "formula":
        model = _typed(text, inputs)
    elif kind == "poly":
        if not re.fullmatch(r"\s*[0-9]{1,2}\s*", sizes) or not 1 <= int(sizes) <= HIGHEST_DEGREE:
            raise InputError(
                f"A polynomial needs a degree from 1 to {HIGHEST_DEGREE}, as in poly:2."
            )
        if len(inputs) > 1:
            raise InputError(f"A polynomial takes one input. Choose one of: {', '.join(inputs)}.")
        model = Linear(int(sizes), powers=True)
    elif kind == "net":
        if not re.fullmatch(r"\s*[1-9][0-9]{0,2}(\s*,\s*[1-9][0-9]{0,2}){0,7}\s*", sizes):
            raise InputError("A network needs the widths of 1 to 8 layers, as in net:8,8.")
        if activation not in ACTIVATIONS:
            raise InputError(f"The activation must be tanh or relu, not '{activation}'.")
        widths = (len(inputs), *map(int, sizes.split(",")), 1)
        check_size(sum((before + 1) * after for before, after in pairwise(widths)))
        model = Network(widths, activation)
    elif sizes:
        raise InputError(f"The model {kind} takes no size: leave out ':{sizes}'.")
    else:
        model = Linear(len(inputs))
    check_size(len(model.names))
    return model


def check_size(parameters: int) -> None:
    if parameters > MOST_PARAMETERS:
        raise InputError(f"That makes {parameters:,} parameters; the limit is {MOST_PARAMETERS:,}.")


def input_names(inputs: tuple[str, ...]) -> dict[str, int]:
    """The names by which a formula can call each input column."""
    numbered = {f"x{i + 1}": i for i in range(len(inputs))}
    return ({"x": 0} if len(inputs) == 1 else {}) | numbered | {n: i for i, n in enumerate(inputs)}


def _typed(text: str, inputs: tuple[str, ...]) -> Typed:
    formula, known = parse(text, inputs), input_names(inputs)
    if len(inputs) == 1 and inputs[0] != "x1" and formula.names & {"x", *inputs}:
        del known["x1"]  # the input has a name already, so this is the x1 of (x - x1)(x - x2)
    columns = tuple((name, i) for name, i in known.items() if name in formula.names)
    parameters = in_natural_order(formula.names - known.keys())
    if "x" in parameters:
        raise InputError(
            f"In the formula, x could be any input of: {', '.join(inputs)}. "
            "Use a column's name, or x1, x2 and so on."
        )
    if not columns:
        raise InputError(
            f"The formula '{text}' uses no input. Use x, or a column's name: {', '.join(inputs)}. "
            "The built-in models are linear, poly:N, logistic and net:8,8."
        )
    if not parameters:
        raise InputError(f"The formula '{text}' has no parameter to fit.")
    for name in parameters:
        _check_parameter(name, inputs, numbered="x1" in dict(columns))
    return Typed(formula, columns, parameters)


def _check_parameter(name: str, inputs: tuple[str, ...], numbered: bool) -> None:
    """Refuse a name that was probably meant as data. It would be fitted as one more constant."""
    by_case = {column.casefold(): column for column in inputs if len(column) > 3}  # Km is not km
    if name.casefold() in by_case:
        advice = f"The input is called {by_case[name.casefold()]}."
    elif numbered and re.fullmatch("x[1-9]", name):
        advice = f"The data has {counted(len(inputs), 'input')}."
    elif name == "y":
        advice = "Write only the prediction, as in a*x + b."
    else:
        return
    raise InputError(
        f"In the formula, '{name}' would be a parameter; if it is one, rename it. {advice}"
    )
