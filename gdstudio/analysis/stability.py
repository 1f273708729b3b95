"""The largest rates at which a run stays in the bowl around the optimum."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from gdstudio.arrays import Array, Indices
from gdstudio.notation import number
from gdstudio.problems.curvature import Curvature
from gdstudio.training.batches import Batches
from gdstudio.training.optimizers import OPTIMIZERS
from gdstudio.training.settings import Training

Kind = Literal["exact", "full-batch", "local"]
_WORDS = {"exact": "Stable below", "full-batch": "Full-batch limit", "local": "Local limit"}


@dataclass(frozen=True, eq=False)
class Stability:
    """A run is stable while every eigenvalue of diag(rates)·Hessian is below `bound`."""

    hessian: Array
    bound: float
    kind: Kind

    @property
    def limit(self) -> float:
        """The limit for one rate shared by all parameters."""
        return 1 / self.load(np.ones(len(self.hessian)))

    def load(self, rates: Array) -> float:
        """The rates as a share of their limit: above 1, the run is unstable."""
        return float(self.stiffest(rates)[0])

    def stiffest(self, rates: Array) -> tuple[Array, Array]:
        """The load, and the direction in which the gradient grows first when it is above 1.

        For a map, the rates, the Hessian and the bound may each have a leading axis of runs.
        """
        largest = rates.max(axis=-1)
        root = np.sqrt(rates / largest[..., None])  # √R·H·√R is symmetric, with R·H's eigenvalues
        if root.ndim > 1 and (root == root[0]).all():
            root = root[0]  # one eigenproblem then serves all the runs
        values, vectors = np.linalg.eigh(self.hessian * root[..., None] * root[..., None, :])
        return values[..., -1] * largest / self.bound, root * vectors[..., -1]

    @np.errstate(all="ignore")
    def theory(self, rates: Array, gradient: Array, moved: ArrayLike) -> Indices:
        """For each run, 1 if it must diverge, and -1 if it cannot. Only for the exact kind."""
        load, direction = self.stiffest(rates)
        excited = (direction * gradient).sum(axis=-1) != 0
        return np.where((load > 1 + 1e-12) & excited & np.asarray(moved), 1, -1)

    def limit_of(self, index: int, rates: Array) -> float | None:
        """One parameter's limit with the other rates as they are; None if they are too high."""
        others = np.arange(len(rates)) != index
        with np.errstate(all="ignore"):
            room = np.diag(self.bound / rates[others]) - self.hessian[np.ix_(others, others)]
        if others.any() and not (np.isfinite(room).all() and np.linalg.eigvalsh(room)[0] > 0):
            return None
        # bound/rates − H must stay positive definite: its Schur complement says up to where.
        link = self.hessian[others, index]
        stiffness = float(self.hessian[index, index] + link @ np.linalg.solve(room, link))
        return self.bound / stiffness if stiffness > 0 else np.inf

    def describe(self, limit: float) -> str:
        return f"{_WORDS[self.kind]} {number(limit)}"


def stability_of(
    training: Training, batches: Batches, curvature: Curvature | None
) -> Stability | None:
    """None for an optimizer that adapts its steps, and where nothing bends upwards."""
    bound = OPTIMIZERS[training.optimizer].bound
    if bound is None or training.mistake or curvature is None or curvature.eigenvalues[-1] <= 0:
        return None
    plain = training.schedule == "constant" and not training.clip
    bowl = batches.objective.quadratic and curvature.eigenvalues[0] >= 0
    kind: Kind = "local" if not (bowl and plain) else "full-batch" if batches.random else "exact"
    decay = training.values.get("weight_decay", 0.0) * np.eye(len(curvature.hessian))
    return Stability(curvature.hessian + decay, bound(training.values), kind)
