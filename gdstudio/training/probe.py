"""The loss on one batch, for an optimizer that tries points. It counts the work asked of it."""

from gdstudio.arrays import Array
from gdstudio.problems.fitting import FitObjective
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

    def jacobian(self, theta: Array) -> tuple[Array, Array]:
        assert isinstance(self.objective, FitObjective)
        self.evaluations += len(theta)
        return self.objective.jacobian(theta, self.batch)
