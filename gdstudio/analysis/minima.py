"""Whether the place where descent ended is a minimum, and whether two such places are one."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gdstudio.analysis.minimize import Low, altered, descend, settle
from gdstudio.arrays import Array
from gdstudio.autograd import Tensor
from gdstudio.problems.objective import Function, Objective
from gdstudio.work import Work

Kind = Literal["point", "valley", "none"]  # a valley's whole floor is equally low

# Uneven, to miss twins that lie in between, and crowded at the ends, to catch a narrow valley.
_SHARES = np.array([0, 0.001, 0.02, 0.382, 0.707, 0.98, 0.999, 1])[:, None]


def margin(objective: Objective, loss: float) -> float:
    """Losses that are closer than this are tied: a millionth, plus rounding."""
    return 1e-6 * abs(loss) + (1e-20 if objective.rows else 1e-13) * objective.scale


def same_place(objective: Objective, a: Array, b: Array) -> bool:
    """Whether no ridge parts two low points."""
    losses = objective.loss(a + _SHARES * (b - a))
    highest = max(losses[0], losses[-1])
    return bool((losses <= highest + margin(objective, highest)).all())


def kind_of_low(objective: Objective, low: Low) -> Work[Kind]:
    """A vanishing gradient proves nothing: exp(x) has one too, far to the left."""
    if not np.isfinite(low.loss) or (not objective.rows and _falls_further(objective, low)):
        return "none"
    if (yield from _is_bowl(objective, low)):
        return "point"
    if (yield from _slides_away(objective, low.point)):
        return "none"
    size = _size(objective, low.point)
    nudges = 0.05 * size * np.random.default_rng(0).choice([-1.3, -0.7, 0.5, 1], (2, len(size)))
    for nudge in (*nudges, *-nudges):  # on a valley's floor, a nudged point does not come back
        point, loss = yield from settle(objective, low.point + nudge, 200)
        tied = loss <= low.loss + margin(objective, low.loss)
        if tied and (np.abs(point - low.point) > 0.01 * size).any():
            return "valley"
    return "point"


def _falls_further(objective: Objective, low: Low) -> bool:
    """Whether a surface drops into a pole here, as log(x) does, or lower far off, as x·sin(x) does.

    At a pole even the last digits of the point change the loss.
    """
    nudges = np.diag(1e-14 * np.abs(low.point) + 1e-100)
    changes = np.abs(objective.loss(low.point + np.vstack([nudges, -nudges])) - low.loss)
    far = low.point * np.linspace(3, 10, 50)[:, None]
    lower = objective.loss(far) < low.loss - abs(low.loss) / 2 - objective.scale
    return bool((changes > 1e-4 * objective.scale).any() or lower.any())


def _is_bowl(objective: Objective, low: Low) -> Work[bool]:
    """Whether the loss rises as the Hessian predicts, both ways along each of its directions."""
    hessian = objective.hessian(low.point)
    unit = hessian.diagonal() ** -0.5
    if not np.isfinite(scaled := hessian * unit * unit[:, None]).all():
        return False
    bends, directions = np.linalg.eigh(scaled)
    steps = (directions * unit[:, None] * np.sqrt(2 / bends)).T  # each should raise the loss by 1
    # The rise must be above rounding and within the bowl. Which size is both, varies.
    for rise in objective.scale * 100.0 ** -np.arange(3, 12):
        yield
        risen = objective.loss(low.point + np.sqrt(rise) * np.stack([steps, -steps])) - low.loss
        steps = steps[~(np.abs(risen / rise - 1) < 0.2).all(axis=0)]
        if not len(steps):
            return True
    return False


@dataclass(frozen=True)
class _Tethered:
    function: Function

    def __call__(self, theta: Tensor, /, *batch: Tensor) -> Tensor:
        *own, stiffness = batch
        return self.function(theta, *own) + ((stiffness * theta) ** 2).sum()


def _slides_away(objective: Objective, point: Array) -> Work[bool]:
    """Tie the point to the origin with an ever weaker spring. It comes to rest near a real
    minimum, but slides on and on towards a loss that is only approached."""
    if not objective.rows and np.abs(point).max() > 1e9:
        return True  # too far gone for a spring to fetch it back
    for strength in (1e-2, 1e-5, 1e-8, 1e-12):
        held, size = point, _size(objective, point)
        stiffness = np.sqrt(strength * objective.scale) / size
        tethered = altered(objective, _Tethered(objective.function), stiffness)
        point, _ = yield from descend(tethered, held, 200)
    gained = objective.loss(held) - objective.loss(point) > 1e-12 * objective.scale
    return bool(gained and (np.abs(point) - np.abs(held) > 0.1 * size).any())


def _size(objective: Objective, point: Array) -> Array:
    """A fit's parameters have units, so only their own values say what is large for them."""
    return np.where(point, np.abs(point), 1) if objective.rows else np.maximum(np.abs(point), 1)
