"""Going from a point to the bottom of its valley, as closely as floats allow."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gdstudio.arrays import Array
from gdstudio.autograd import Tensor
from gdstudio.problems.curvature import EPSILON, newton_step
from gdstudio.problems.fitting import FitLoss, FitObjective
from gdstudio.problems.losses import LOSSES
from gdstudio.problems.objective import Function, Objective
from gdstudio.training.probe import Probe
from gdstudio.training.searches import Search, bfgs, levenberg_marquardt
from gdstudio.work import Work


class Low(NamedTuple):
    point: Array
    loss: float  # infinite outside the formula's domain


def descend(
    objective: Objective, point: Array, steps: int, search: Search = levenberg_marquardt
) -> Work[Low]:
    """Take at most `steps` steps, and fewer if the loss stops falling."""
    probe, memory = Probe(objective, objective.whole), None
    loss, gradient = probe.slope(point)
    for _ in range(steps):
        yield
        if not (np.isfinite(loss) and np.isfinite(gradient).all()):
            break
        point, memory = search(probe, point, loss, gradient, memory)
        before, (loss, gradient) = loss, probe.slope(point)
        if not before - loss > EPSILON**2 * objective.scale:
            break
    return Low(point, np.inf if np.isnan(loss) else loss)


def settle(objective: Objective, point: Array, steps: int = 1000) -> Work[Low]:
    """Descend past any kinks, and then polish the last digits."""
    if isinstance(objective, FitObjective):
        point = yield from _round_the_kinks(objective, point)
    else:  # BFGS learns the direction of a crease, of which the Hessian shows nothing
        point, _ = yield from descend(objective, point, steps, bfgs)
        point = yield from _snap(objective, point, point.round(3) + 0.0)
    low = yield from descend(objective, point, steps)
    return (yield from _polish(objective, low))


def _polish(objective: Objective, low: Low) -> Work[Low]:
    """A bowl's loss is flat to rounding over half of the digits, but its gradient is not. So take
    Newton's steps, without asking for a lower loss, while the drop that they promise shrinks."""
    hessian = objective.hessian(low.point)
    step, drop = newton_step(hessian, objective.slope(low.point)[1])
    highest = low.loss + 1e-12 * (abs(low.loss) + objective.scale)
    for _ in range(5):
        yield
        point = low.point + step
        loss, gradient = objective.slope(point)
        before, (step, drop) = drop, newton_step(hessian, gradient)
        if not (drop < before / 2 and loss <= highest):
            break
        low = Low(point, float(loss))
    return low


@dataclass(frozen=True)
class _Rounded:
    """A fit's loss with its kinks rounded: |v| becomes √(v² + width²), at most `width` more."""

    exact: FitLoss
    rows: bool  # whether each row's loss is replaced too, or only the L1 penalty

    def __call__(self, theta: Tensor, /, *batch: Tensor) -> Tensor:
        (x, y, count, width), exact = batch, self.exact
        prediction, (weights,) = exact.model(theta, x), exact.model.weights(theta)
        if self.rows:
            total = ((prediction - y) ** 2 + width**2).sqrt().mean()
        else:
            total = exact.loss(prediction, y, count)
        if exact.l1:
            total = total + (((exact.l1 * weights) ** 2 + width**2).sqrt() - width).sum()
        return total + exact.l2 * (weights**2).sum()


def _round_the_kinks(objective: FitObjective, point: Array) -> Work[Array]:
    """Newton's methods stall at a kink, so follow the minimum while a rounded one is sharpened."""
    exact, loss = objective.function, float(objective.loss(point))
    for share in 10.0 ** -np.arange(1, 11):
        width = share * loss
        # Huber's loss is the absolute error, already rounded at a width of 1.
        rows = exact.loss is LOSSES["mae"] or (exact.loss is LOSSES["huber"] and width > 1)
        if not (rows or exact.l1):
            return point
        rounded = altered(objective, _Rounded(exact, rows), np.array(width))
        point, _ = yield from descend(rounded, point, 200)
        loss = float(objective.loss(point))
    return (yield from _snap(objective, point, np.zeros_like(point)))  # L1 gives true zeros


def _snap(objective: Objective, point: Array, plain: Array) -> Work[Array]:
    """Give each parameter its plain value, if the loss is no higher there."""
    loss = objective.loss(point)
    for only in np.eye(len(point), dtype=bool):
        yield
        snapped = np.where(only, plain, point)
        if (reached := objective.loss(snapped)) <= loss:
            point, loss = snapped, reached
    return point


def altered(objective: Objective, function: Function, *numbers: Array) -> Objective:
    """With another loss. Its numbers join the batch, so that one trace serves all their values."""
    return replace(objective, function=function, whole=(*objective.whole, *numbers))
