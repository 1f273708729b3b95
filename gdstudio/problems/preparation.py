"""From a problem's settings to its objective."""

from gdstudio.problems.fitting import fit_objective
from gdstudio.problems.objective import Objective
from gdstudio.problems.problem import Fit, Problem
from gdstudio.problems.terrain import surface_objective


def objective_of(problem: Problem) -> Objective:
    return fit_objective(problem) if isinstance(problem, Fit) else surface_objective(problem)
