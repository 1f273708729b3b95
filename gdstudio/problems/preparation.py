"""From a problem's settings to its objective."""

from functools import lru_cache

from gdstudio.problems.fitting import fit_objective
from gdstudio.problems.objective import Objective
from gdstudio.problems.problem import Fit, Problem
from gdstudio.problems.terrain import surface_objective


@lru_cache(maxsize=3)  # an edit to a run finds its problem ready, and so does an undo
def objective_of(problem: Problem) -> Objective:
    return fit_objective(problem) if isinstance(problem, Fit) else surface_objective(problem)
