"""How the loss bends at a point, and what that means for a step."""

from dataclasses import dataclass

import numpy as np

from gdstudio.arrays import Array
from gdstudio.problems.fitting import FitObjective
from gdstudio.problems.objective import Objective

EPSILON = float(np.finfo(float).eps)


@dataclass(frozen=True, eq=False)
class Curvature:
    hessian: Array
    eigenvalues: Array  # ascending
    directions: Array  # one column for each eigenvalue

    @property
    def condition_number(self) -> float:
        """How many times steeper the valley is across than along; infinite unless it is a bowl."""
        low, high = float(self.eigenvalues[0]), float(self.eigenvalues[-1])
        return high / low if low > 0 else np.inf

    @property
    def max_stable_rate(self) -> float:
        """A plain step multiplies the error along each direction by 1 − rate × its eigenvalue."""
        high = float(self.eigenvalues[-1])
        return 2 / high if high > 0 else np.inf


@np.errstate(all="ignore")
def curvature_at(objective: Objective, point: Array) -> Curvature | None:
    """None where the loss has no finite second derivative."""
    hessian = objective.hessian(point)
    if not np.isfinite(hessian).all():
        return None
    if isinstance(objective, FitObjective) and objective.quadratic and not objective.function.l2:
        # Here the Hessian is a multiple of JᵀJ. Forming that product loses the small eigenvalue
        # of inputs such as years; the singular values of J keep it.
        _, jacobian = objective.jacobian(point, objective.whole)
        padded = np.vstack([jacobian, np.zeros_like(hessian)])
        _, singular, rows = np.linalg.svd(padded, full_matrices=False)
        lengths = np.linalg.norm(jacobian, axis=0)
        singular[np.linalg.matrix_rank(jacobian / np.where(lengths, lengths, 1)) :] = 0
        if singular.any():
            eigenvalues = singular**2 * (np.trace(hessian) / (singular**2).sum())
            return Curvature(hessian, eigenvalues[::-1], rows[::-1].T)
    return Curvature(hessian, *np.linalg.eigh(hessian))


@np.errstate(all="ignore")
def newton_step(hessian: Array, gradient: Array) -> tuple[Array, Array]:
    """The step to the bottom of the local bowl, and the drop in loss that it promises.

    Neither depends on the parameters' units. The drop is infinite where the loss bends down or
    slopes along a flat direction, since there is then no bottom. Leading axes broadcast.
    """
    usable = np.asarray(np.isfinite(hessian).all(axis=(-2, -1)))
    diagonal = np.abs(np.diagonal(hessian, axis1=-2, axis2=-1))
    unit = np.where(usable[..., None] & (diagonal > 0), diagonal**-0.5, 1.0)
    scaled = hessian * unit[..., None, :] * unit[..., None]
    bends, directions = np.linalg.eigh(np.nan_to_num(scaled, posinf=0, neginf=0))
    slopes = np.einsum("...ij,...i->...j", directions, gradient * unit)
    lengths = slopes / np.maximum(bends, EPSILON)
    step = -unit * np.einsum("...ij,...j->...i", directions, lengths)
    drop = (slopes * lengths).sum(axis=-1) / 2
    return step, np.where(usable & (bends[..., 0] > -1e-9) & (drop >= 0), drop, np.inf)
