"""When a run ends. Steps are taken in stretches, and each stretch is then searched for the end."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from gdstudio.arrays import Array, Indices
from gdstudio.problems.curvature import newton_step
from gdstudio.problems.objective import Objective

Ending = Literal["", "limit", "tolerance", "overflow"]  # empty while the run goes on

FEW = 8  # up to so many parameters, the default rule looks at each point's own Hessian


def sampled_steps(steps: int) -> Indices:
    """The steps whose losses show a run's trend."""
    return np.linspace(0, steps, min(steps, 32) + 1).round().astype(np.intp)


def visible_gain(objective: Objective, loss: Array) -> Array:
    """A smaller gain could not be seen in a float."""
    return 1e-16 * (np.abs(loss) + 1e-6 * objective.scale)  # the loss itself may head for zero


def standstill(objective: Objective, loss: Array) -> Array:
    """A move that gains less than this has stopped paying."""
    return 1e-12 * (np.abs(loss) + objective.scale)


def overflowed(params: Array, loss: Array) -> NDArray[np.bool_]:
    return ~(np.isfinite(loss) & np.isfinite(params).all(axis=-1))


def under_tolerance(gradient: Array, tolerance: float) -> NDArray[np.bool_]:
    return np.asarray((np.abs(gradient) < tolerance).all(axis=-1))


def settled(
    objective: Objective, params: Array, move: Array, loss: Array, gradient: Array
) -> NDArray[np.bool_]:
    """The default rule: even Newton's step could not lower the loss by more than its rounding.

    A small gradient would not do. Its size depends on the units, and it is also small far from the
    minimum, in a slow valley. `move` is the step that led to each point.
    """
    visible = visible_gain(objective, loss)
    # Curvature is dear, so it is only looked at where the last move has stopped paying.
    found = np.asarray(np.abs((gradient * move).sum(axis=-1)) <= standstill(objective, loss))
    found &= ~overflowed(params, loss) & objective.affords_hessian
    if found.any() and params.shape[-1] > FEW:
        # With many parameters, first ask whether a step straight downhill would already gain.
        slope = gradient[found]
        bend = (objective.bend(params[found], slope) * slope).sum(axis=-1)
        found[found] = (slope**2).sum(axis=-1) ** 2 <= 2 * bend * visible[found]
    if found.any():
        # A bowl has one Hessian. With many parameters only the last point's can be afforded.
        one = objective.quadratic or params.shape[-1] > FEW
        if one and not objective.quadratic:
            found[: np.flatnonzero(found)[-1]] = False
        hessian = objective.hessian(params[found][-1] if one else params[found])
        _, drop = newton_step(hessian, gradient[found])
        found[found] = drop <= visible[found]
    return found
