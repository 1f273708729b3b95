"""Optimizers that need no rate, because they try points before they move.

Each is a pure function from (probe, theta, loss, gradient, memory) to (theta, memory). Memory is
None on the first step. Returning `theta` unchanged says that no better point could be found.

A trial outside a formula's domain has a loss of NaN, which fails every comparison and so counts as
too long a step. Callers silence NumPy's warnings about such trials.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gdstudio.arrays import Array
from gdstudio.problems.curvature import EPSILON
from gdstudio.training.probe import Probe

Search = Callable[[Probe, Array, float, Array, Any], tuple[Array, Any]]

_ENOUGH = 1e-4  # Armijo's rule: the share of the promised drop that a step must deliver
_TRIES = 100  # halvings or doublings of one step: a factor of 1e30
_FLAT = 1e-15  # of the largest curvature or slope: a smaller one is rounding


def line_search(
    probe: Probe, theta: Array, loss: float, gradient: Array, rate: float | None
) -> tuple[Array, float | None]:
    """Go straight downhill, about as far as the loss keeps falling. Remember that rate."""
    trial = rate or _cautious_rate(theta, loss, gradient)
    share = _lowest_along(probe, theta, loss, gradient, -trial * gradient)
    if share:
        return theta - share * trial * gradient, share * trial
    return line_search(probe, theta, loss, gradient, None) if rate else (theta, None)


class Previous(NamedTuple):
    theta: Array
    gradient: Array
    kept: Any  # Barzilai-Borwein's recent losses, or BFGS's inverse Hessian


def barzilai_borwein(
    probe: Probe, theta: Array, loss: float, gradient: Array, previous: Previous | None
) -> tuple[Array, Previous]:
    """Go downhill at 1 / curvature, as the last move and its change of gradient measured it.

    Its speed comes from steps that go uphill for a while, so a step need only beat the worst of
    the last ten losses (Raydan, 1997).
    """
    recent = (*previous.kept[-9:], loss) if previous else (loss,)
    memory = Previous(theta, gradient, recent)
    if previous:
        move, change = theta - previous.theta, gradient - previous.gradient
        if move @ change > 0:  # otherwise the ground bends down, and the rate would be negative
            step = -(move @ move) / (move @ change) * gradient
            if share := _backtrack(probe, theta, max(recent), gradient, step)[0]:
                return theta + share * step, memory
    return line_search(probe, theta, loss, gradient, None)[0], memory


def newton(
    probe: Probe, theta: Array, loss: float, gradient: Array, memory: None
) -> tuple[Array, None]:
    """Jump to the bottom of the bowl that has the loss's slope and curvature: −H⁻¹·gradient."""
    hessian = probe.hessian(theta)
    if np.isfinite(hessian).all():
        sizes = _sizes(np.sqrt(np.abs(hessian.diagonal())), theta, loss, gradient)
        bends, directions = _principal_bends(hessian, sizes)
        curved = bends > _FLAT * bends.max()  # a flat direction has no bottom to jump to
        step = -directions[:, curved] @ (gradient @ directions[:, curved] / bends[curved])
        if share := _backtrack(probe, theta, loss, gradient, step)[0]:
            return theta + share * step, None
    return line_search(probe, theta, loss, gradient, None)[0], None


def bfgs(
    probe: Probe, theta: Array, loss: float, gradient: Array, previous: Previous | None
) -> tuple[Array, Previous]:
    """Take Newton's step with an estimate of H⁻¹ that each move's change of gradient corrects."""
    inverse = None
    if previous:
        move, change, inverse = theta - previous.theta, gradient - previous.gradient, previous.kept
        if (bend := move @ change) > 0:  # learning from any other move would point steps uphill
            if inverse is None:
                inverse = np.eye(len(theta)) * (bend / (change @ change))
            # The least change that keeps it symmetric and makes inverse @ change equal move.
            guess, along = inverse @ change, move / bend
            half = np.outer((bend + change @ guess) / 2 * along - guess, along)
            inverse = inverse + half + half.T
    if inverse is not None:
        step = -inverse @ gradient
        if share := _past_the_bend(probe, theta, loss, gradient, step):
            return theta + share * step, Previous(theta, gradient, inverse)
    return line_search(probe, theta, loss, gradient, None)[0], Previous(theta, gradient, None)


class Trust(NamedTuple):
    damping: float
    sizes: Array | float  # how strongly each parameter has lately acted on the loss


def levenberg_marquardt(
    probe: Probe, theta: Array, loss: float, gradient: Array, trust: Trust | None
) -> tuple[Array, Trust | None]:
    """Step by −(H + damping·sizes²)⁻¹·gradient: Newton's step, or with much damping a short one
    downhill. Damping falls while the bowl predicts the loss well, and rises when a step fails.

    For a sum of squares H is 2JᵀJ, which needs only the residuals' first derivatives.
    """
    root = probe.root(theta)
    matrix = probe.hessian(theta) if root is None else root
    damping, remembered = trust or Trust(1e-3, 0.0)
    if np.isfinite(matrix).all():
        now = np.sqrt(np.abs(matrix.diagonal())) if root is None else np.hypot.reduce(root, axis=0)
        # Sizes fade slowly, or a parameter that nears a plateau would be flung far onto it.
        sizes = _sizes(np.maximum(now, 0.5 * remembered), theta, loss, gradient)
        if root is None:
            bends, directions = _principal_bends(matrix, sizes)
        else:  # forming JᵀJ would lose half of the digits
            _, singular, rows = np.linalg.svd(root / sizes)
            bends, directions = singular**2, (rows / sizes).T
        slopes = gradient @ directions
        slopes[np.abs(slopes) < _FLAT * np.abs(slopes).max()] = 0
        if slopes @ (slopes / bends) <= EPSILON * abs(loss):
            return theta, trust  # even the undamped step promises nothing
        for failures in range(1, 25):
            lengths = slopes / (bends + damping)
            promised = float(lengths @ (slopes - bends * lengths / 2))
            point = theta - directions @ lengths
            if not promised > EPSILON * abs(loss) or (point == theta).all():
                break
            if (delivered := (loss - probe.loss(point)) / promised) > _ENOUGH:
                easing = max(1 / 3, 1 - (2 * min(delivered, 1) - 1) ** 3)  # Nielsen, 1999
                return point, Trust(max(damping * easing, _FLAT**2), sizes)
            damping *= 2**failures
    if trust is None or np.any(remembered):  # the memory may be what holds it back
        return levenberg_marquardt(probe, theta, loss, gradient, Trust(_FLAT, 0.0))
    return line_search(probe, theta, loss, gradient, None)[0], None


def _cautious_rate(theta: Array, loss: float, gradient: Array) -> float:
    """A rate that moves a tenth of theta's size, or more if the loss could not show so little."""
    slope = math.hypot(*gradient) or math.inf
    return max(0.1 * max(math.hypot(*theta), 1), 1e-12 * abs(loss) / slope) / slope


def _sizes(sizes: Array, theta: Array, loss: float, gradient: Array) -> Array:
    """Dividing by these removes the parameters' units. One with no curvature gets a stand-in."""
    if sizes.all():
        return sizes
    rate = _cautious_rate(theta, loss, gradient)
    return np.where(sizes > 0, sizes, rate**-0.5 if 0 < rate < math.inf else 1.0)


def _principal_bends(hessian: Array, sizes: Array) -> tuple[Array, Array]:
    """Curvatures, and a column for the direction of each. Negative ones are made positive, which
    turns a step towards a saddle or a summit into a step away from it."""
    bends, directions = np.linalg.eigh(np.clip(hessian / sizes / sizes[:, None], -1e100, 1e100))
    return np.abs(bends), directions / sizes[:, None]


def _backtrack(
    probe: Probe, theta: Array, loss: float, gradient: Array, step: Array
) -> tuple[float, float]:
    """Halve a step until it delivers enough. Return the share of it left, or 0, and its loss."""
    share, promised = 1.0, -float(gradient @ step)
    for _ in range(_TRIES):
        point = theta + share * step
        if not share * promised > EPSILON * abs(loss) or (point == theta).all():
            break  # any gain from here on would be lost in rounding
        if loss - (reached := probe.loss(point)) > _ENOUGH * share * promised:
            return share, reached
        share /= 2
    return 0.0, loss


def _past_the_bend(probe: Probe, theta: Array, loss: float, gradient: Array, step: Array) -> float:
    """A share of a step that delivers enough, and ends on a slope at most half as steep, or 0.

    These are Wolfe's weak conditions. They take a step across a kink, which BFGS then learns.
    """
    short, share, long, slope = 0.0, 1.0, math.inf, float(gradient @ step)
    for _ in range(_TRIES):
        if not -share * slope > EPSILON * abs(loss):
            break
        reached, there = probe.slope(theta + share * step)
        if not reached < loss + _ENOUGH * share * slope:
            long = share
        elif there @ step < slope / 2:
            short = share
        else:
            return share
        share = 2 * short if long == math.inf else (short + long) / 2
    return short


def _lowest_along(probe: Probe, theta: Array, loss: float, gradient: Array, step: Array) -> float:
    """The power of two times a step that lowers the loss most, or 0 if none does."""
    share, lowest = _backtrack(probe, theta, loss, gradient, step)
    if not share:
        return share
    for factor in (2, 0.5) if share == 1 else (0.5,):
        before = share
        for _ in range(_TRIES):
            if not (reached := probe.loss(theta + factor * share * step)) < lowest:
                break
            share, lowest = factor * share, reached
        if share != before:
            break
    return share
