"""Data made from a seed: a known function plus noise, or a pattern of two classes."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from msgspec import Struct

from gdstudio.arrays import Array
from gdstudio.data.dataset import Dataset, Values
from gdstudio.errors import InputError, check_choice, check_range
from gdstudio.problems.formula import Formula
from gdstudio.problems.parser import parse

MOST_ROWS = 1_000_000


class Curve(Struct, frozen=True, tag="curve", forbid_unknown_fields=True):
    """Evenly spaced x, and y = function(x) + noise."""

    function: str = "2x + 50"
    low: float = -10.0
    high: float = 10.0
    count: int = 10
    noise: float = 5.0  # half the width if uniform, the standard deviation if normal
    noise_kind: Literal["uniform", "normal"] = "uniform"
    seed: int = 1

    def __post_init__(self) -> None:
        _check(self.count, self.noise, self.seed)
        check_interval(self.low, self.high)

    @property
    def truth(self) -> Formula:
        formula = parse(self.function)
        if others := sorted(formula.names - {"x"}):
            raise InputError(f"The true function may use only x, not '{others[0]}'.")
        return formula

    def dataset(self) -> Dataset:
        x = np.linspace(self.low, self.high, self.count)
        y = self.truth.over(x)
        if not np.isfinite(y).all():
            raise InputError(f"{self.function} has no value at x = {x[~np.isfinite(y)][0]:g}.")
        rng = np.random.default_rng(self.seed)
        if self.noise_kind == "uniform":
            y = y + rng.uniform(-self.noise, self.noise, self.count)
        else:
            y = y + rng.normal(0, self.noise, self.count)
        return Dataset(f"{self.function} with noise", ("x",), "y", Values(np.column_stack([x, y])))


# Each pattern places a point of class c (0 or 1) at a position t (0 to 1) along its shape, as
# the complex number x1 + i·x2.
PATTERNS: dict[str, Callable[[Array, Array], Array]] = {
    "moons": lambda t, c: np.exp(1j * np.pi * (t + c)) + c * (1 + 0.5j),
    "circles": lambda t, c: np.exp(2j * np.pi * t) * (1 - 0.5 * c),
    "xor": lambda t, c: np.exp(1j * np.pi * (0.25 + c / 2 + (t >= 0.5))) * (0.5 + 2 * t % 1),
    "spiral": lambda t, c: np.exp(1j * np.pi * (3 * t + c)) * (0.2 + 1.3 * t),
}


class Pattern(Struct, frozen=True, tag="pattern", forbid_unknown_fields=True):
    """Two classes of points in a plane, which no straight line separates."""

    shape: str = "moons"
    count: int = 200
    noise: float = 0.1
    seed: int = 1

    def __post_init__(self) -> None:
        _check(self.count, self.noise, self.seed, fewest=2)
        check_choice(self.shape, PATTERNS, "pattern")

    def dataset(self) -> Dataset:
        rng = np.random.default_rng(self.seed)
        label = np.arange(self.count, dtype=np.float64) % 2
        z = PATTERNS[self.shape](rng.uniform(size=self.count), label)
        x = np.column_stack([z.real, z.imag]) + rng.normal(0, self.noise, (self.count, 2))
        rows = Values(np.column_stack([x, label]))
        return Dataset(self.shape, ("x1", "x2"), "class", rows, classes=("0", "1"))


def check_interval(low: float, high: float) -> None:
    if not -1e100 <= low < high <= 1e100:
        raise InputError(f"An interval must run from low to high, not from {low:g} to {high:g}.")


def _check(count: int, noise: float, seed: int, fewest: int = 1) -> None:
    check_range(count, fewest, MOST_ROWS, "count of rows")
    check_range(noise, 0, 1e90, "noise")
    check_range(seed, 0, 2**53, "seed")
