"""The loss on one batch, for an optimizer that tries points. It counts the work asked of it."""

import numpy as np

from gdstudio.arrays import Array
from gdstudio.problems.fitting import FitLoss, FitObjective
from gdstudio.problems.objective import Batch, Objective


class Probe:
    """A loss or a gradient counts as one evaluation; a Hessian or Jacobian as one per parameter."""

    def __init__(self, objective: Objective, batch: Batch) -> None:
        self.objective, self.batch = objective, batch
        self.evaluations = 0

    def loss(self, theta: Array) -> float:
        self.evaluations += 1
        return float(self.objective.loss(theta, self.batch))

    def slope(self, theta: Array) -> tuple[float, Array]:
        self.evaluations += 1
        loss, gradient = self.objective.slope(theta, self.batch)
        return float(loss), gradient

    def hessian(self, theta: Array) -> Array:
        self.evaluations += len(theta)
        return self.objective.hessian(theta, self.batch)

    def root(self, theta: Array) -> Array | None:
        """For a sum of squares, R such that RᵀR is Gauss and Newton's estimate of the Hessian.

        That is 2JᵀJ for residuals with the Jacobian J, weighted as the loss weights its rows. An L2
        penalty counts as further residuals. None for any other kind of loss.
        """
        fit = self.objective
        squares = isinstance(fit.function, FitLoss) and fit.function.loss.squared
        if not (squares and isinstance(fit, FitObjective)):
            return None
        self.evaluations += len(theta)
        _, jacobian = fit.jacobian(theta, self.batch)
        penalty = np.zeros((len(theta), len(theta)))
        penalty[fit.penalized, fit.penalized] = np.sqrt(2 * fit.function.l2)
        rows = np.vstack([np.sqrt(2 * fit.row_weight(self.batch)) * jacobian, penalty])
        return np.asarray(np.linalg.qr(rows, "r"))
