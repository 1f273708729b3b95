"""The reference that runs are measured against."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from gdstudio.analysis.least_squares import bottom_of_bowl, solve, standard_errors, triangle
from gdstudio.arrays import Array
from gdstudio.problems.fitting import FitObjective
from gdstudio.problems.objective import Objective


@dataclass(frozen=True, eq=False)
class Optimum:
    point: Array  # in the space trained in
    own: Array  # the same, in the data's own units
    loss: float
    exact: bool  # from a closed form or known; otherwise the best that a search found
    unique: bool = True  # False if a whole line of points does as well, as with collinear inputs
    twins: tuple[Array, ...] = ()  # other, separate minima with the same loss
    errors: Array | None = None  # least squares' standard errors, in the data's own units


def default_start(objective: Objective, seed: int) -> Generator[None, None, Array]:
    yield
    return objective.initial(seed)


def find_optimum(objective: Objective, start: Array) -> Generator[None, None, Optimum | None]:
    if not objective.quadratic:
        return None
    errors = None
    if isinstance(objective, FitObjective):
        r = yield from triangle(objective, np.zeros_like(start))
        solution, errors = solve(objective, r), standard_errors(objective, r)
    else:
        solution = bottom_of_bowl(objective, start)
    if solution is None:
        return None
    point = objective.to_trained(solution.own)
    loss = float(objective.loss(point))
    return Optimum(point, solution.own, loss, True, solution.unique, errors=errors)
