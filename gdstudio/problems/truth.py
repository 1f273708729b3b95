"""The parameters behind generated data."""

from functools import lru_cache

import numpy as np

from gdstudio.arrays import Array
from gdstudio.problems.fitting import FitObjective
from gdstudio.problems.objective import Objective


@lru_cache(maxsize=1)
@np.errstate(all="ignore")
def true_point(objective: Objective) -> Array | None:
    """Where the model is the true function exactly. None if it is nowhere, or none is known."""
    if not (isinstance(objective, FitObjective) and objective.truth and objective.convex):
        return None
    x = np.linspace(objective.data.x.min(), objective.data.x.max(), 50)
    y, zero = objective.truth.over(x), np.zeros(len(objective.names))
    # The model is linear in its parameters, so its Jacobian is the same everywhere.
    batch = objective.features(x[:, None]), y, np.array(float(len(x)))
    residuals, jacobian = objective.jacobian(zero, batch)
    if not (np.isfinite(residuals).all() and np.isfinite(jacobian).all()):
        return None
    point, _, rank, _ = np.linalg.lstsq(jacobian, -residuals)
    fits = np.abs(jacobian @ point + residuals).max() <= 1e-9 * np.abs(y).max()
    return np.asarray(point, np.float64) if fits and rank == len(point) else None
