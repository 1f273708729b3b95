"""Optimizers that need no rate, because they try points before they move.

Each is a pure function from (probe, theta, loss, gradient, memory) to (theta, memory). Memory is
None on the first step. Returning `theta` unchanged says that no better point could be found.
"""

from collections.abc import Callable
from typing import Any

from gdstudio.arrays import Array
from gdstudio.training.probe import Probe

Search = Callable[[Probe, Array, float, Array, Any], tuple[Array, Any]]


def line_search(probe: Probe, theta: Array, loss: float, gradient: Array, memory: Any) -> Any:
    raise NotImplementedError


barzilai_borwein = newton = bfgs = levenberg_marquardt = line_search
