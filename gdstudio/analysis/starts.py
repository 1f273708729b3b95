"""Seeded searches for low ground, which need no start from the user."""

from dataclasses import replace

import numpy as np

from gdstudio.analysis.minima import same_place
from gdstudio.analysis.minimize import Low, descend
from gdstudio.arrays import Array
from gdstudio.problems.fitting import FitLoss, FitObjective
from gdstudio.problems.losses import LOSSES
from gdstudio.problems.models import Typed
from gdstudio.problems.objective import Objective
from gdstudio.training.searches import bfgs
from gdstudio.work import Work

_ROWS = 400  # enough to tell good guesses from bad ones
_GUESSES = 1000  # in each round
_LEADERS = 8
_TRIED = 8  # the best guesses of a round, which are descended from


def leaders(objective: Objective) -> Work[list[Low]]:
    """A few separate places that rival the lowest one found, the plainest first."""
    fit = objective if isinstance(objective, FitObjective) else None
    ends = yield from _explore_fit(fit) if fit else _explore_surface(objective)
    ends.sort(key=lambda low: low.loss)
    if fit:  # finish the best cheaply, before any is taken to all the rows
        for index, end in enumerate(ends[:_LEADERS]):
            ends[index] = yield from descend(fit, end.point, 300)
        ends.sort(key=lambda low: low.loss)
    places = ends[:1]
    for end in ends[1:]:
        yield
        close = rivals(objective, end.loss, ends[0].loss)
        if close and not any(same_place(objective, end.point, place.point) for place in places):
            places.append(end)
    places.sort(key=lambda low: _plainness(fit, low.point) if fit else np.abs(low.point).max())
    return [place for rank, place in enumerate(places) if rank < _LEADERS or place is ends[0]]


def rivals(objective: Objective, loss: float, lowest: float) -> bool:
    """Whether an unfinished descent is near enough to the lowest loss to be worth finishing."""
    return loss <= lowest + 0.05 * abs(lowest) + 1e-9 * objective.scale < np.inf


def _explore_surface(objective: Objective) -> Work[list[Low]]:
    """Descend from points at many distances from the origin, and from the lowest of many more."""
    rng = np.random.default_rng(0)
    reach = np.geomspace(1, 1000, 4000)[:, None]
    points = rng.uniform(-1, 1, (len(reach), len(objective.names))) * reach
    losses = objective.loss(points)
    near = np.flatnonzero(losses[:1600] < np.inf)  # within 16 of the origin
    chosen = [*near[:: len(near) // 24 + 1], *np.argsort(losses)[:12]]
    lows = []
    for point in (objective.initial(0), *points[chosen]):
        lows.append((yield from descend(objective, point, 100, bfgs)))
    return lows


def sample_of(objective: FitObjective) -> FitObjective:
    """Least squares on a few of the rows, as a cheap guide to where the real loss is low."""
    table = objective.data.rows.array
    rows = np.arange(min(len(table), _ROWS))
    if len(table) > _ROWS:  # the extremes decide where a formula is defined
        drawn = np.random.default_rng(0).choice(len(table), _ROWS, replace=False)
        rows = np.unique([*drawn, *table.argmin(axis=0), *table.argmax(axis=0)])
    exact, y = objective.function, objective.data.y[rows]
    if exact.loss.squared and not exact.l1:
        return objective.sampled(rows)
    squares = FitLoss(exact.model, LOSSES["mse"], 0.0, 0.0)
    scale = float(y.var() or y[0] ** 2 or 1)
    return replace(objective, function=squares, whole=objective.batch(rows), scale=scale)


def _explore_fit(sample: FitObjective) -> Work[list[Low]]:
    """Rounds of guessing and descending. Later rounds also vary the best fit so far, which finds
    the terms of a sum one at a time."""
    rng, size = np.random.default_rng(0), len(sample.names)
    linear = _linear_parameters(sample)
    lows = []
    for guess in _complete(sample, np.array([np.ones(size), np.zeros(size)]), linear):
        lows.append((yield from descend(sample, guess, 40)))
    for turn in range(min(2 + 2 * (size - len(linear)), 12)):
        guesses = _guess(sample, rng)
        kept = rng.random(guesses.shape) < rng.choice([0, 0.7], (_GUESSES, 1))
        kept[np.arange(_GUESSES), rng.choice(np.setdiff1d(range(size), linear), _GUESSES)] = False
        guesses = np.where(kept, min(lows, key=lambda low: low.loss).point, guesses)
        losses = np.empty(_GUESSES)
        # A guess must survive a slight change, which aliased frequencies do not. Nor do positions
        # such as dates, so some rounds ask less.
        blur = 1e-8 if turn % 3 == 2 else 1e-3
        for part in np.array_split(np.arange(_GUESSES), min(5 * size, _GUESSES)):
            yield
            guesses[part] = _complete(sample, guesses[part], linear)
            losses[part] = sample.loss(guesses[part] * [[[1]], [[1 + blur]]]).max(axis=0)
        # Guesses on one plateau share a loss, and one of them is enough.
        _, distinct = np.unique(np.log(losses / sample.scale).round(2), return_index=True)
        for guess in guesses[distinct[:_TRIED]]:
            low = yield from descend(sample, guess, 40)
            if _plainness(sample, low.point) < 1e9:  # beyond that, rounding could pass for a gain
                lows.append(low)
    return lows


def _guess(sample: FitObjective, rng: "np.random.Generator") -> Array:
    """Values of the kinds that a parameter tends to be, in the data's units."""
    assert isinstance(sample.model, Typed)
    x, y, _ = sample.whole
    shape = (_GUESSES, len(sample.names))
    columns = rng.choice([column for _, column in sample.model.columns], shape)
    place = x[rng.integers(len(x), size=shape), columns]
    span = np.where(np.ptp(x, axis=0), np.ptp(x, axis=0), 1)[columns]

    def between(low: float, high: float) -> Array:
        return np.exp(rng.uniform(np.log(low), np.log(high), shape))

    kinds = [
        (3, place + span * rng.normal(0, 0.02, shape)),  # a position
        (3, span * between(0.01, 3)),  # a width
        (3, between(0.3, 200) / span),  # a rate or a frequency
        (3, between(0.1, 10)),  # an exponent or a phase
        (1, between(0.1, 100) / span ** rng.choice([2, 3], shape)),  # the weight of a power
        (1, between(0.1, 10) * np.abs(y).max() ** rng.choice([1, -1], shape)),  # a height
        (1, between(1e-6, 1e6)),
    ]
    odds = np.array([odds for odds, _ in kinds])
    kind = rng.choice(len(kinds), shape, p=odds / odds.sum())
    sign = np.where(kind, rng.choice([1, 1, 1, -1], shape), 1)
    guesses: Array = sign * np.choose(kind, [values for _, values in kinds])
    return guesses


def _linear_parameters(sample: FitObjective) -> list[int]:
    assert isinstance(sample.model, Typed)
    linear: list[int] = []
    for index in range(len(sample.names)):
        if sample.model.formula.degree([sample.names[i] for i in (*linear, index)]) <= 1:
            linear.append(index)
    return linear


def _complete(sample: FitObjective, guesses: Array, linear: list[int]) -> Array:
    """Parameters that the formula is linear in need no guess: least squares gives their best."""
    guesses[:, linear] = 0
    residuals, jacobian = sample.jacobian(guesses, sample.whole)
    columns = jacobian[..., linear].swapaxes(1, 2)
    gram = columns @ columns.swapaxes(1, 2)
    gram = np.where(np.isfinite(gram), gram, 0)
    ridged = gram + np.eye(len(linear)) * (1e-12 * gram + 1e-300)  # equal terms make it singular
    guesses[:, linear] = -np.linalg.solve(ridged, columns @ residuals[..., None])[..., 0]
    return guesses


def _plainness(sample: FitObjective, point: Array) -> float:
    """Lower for the twin that a person would write: positive, and with no aliased frequency or
    extra turns of phase, which make the curve touchy about a parameter's last digits."""
    _, jacobian = sample.jacobian(point, sample.whole)
    touchiness = np.linalg.norm(jacobian * point) / np.linalg.norm(sample.whole[1])
    return float(np.nan_to_num(touchiness, nan=np.inf) * (1 + (point < 0).sum()))


def rough(objective: Objective, point: Array) -> Work[Array]:
    """Each value cut to two digits, or to as many more as it takes to keep the curve's shape."""
    highest = 1.5 * objective.loss(point) + 0.02 * objective.scale
    short = point.copy()
    for index, value in enumerate(point):
        for digits in range(2, 18):
            yield
            short[index] = float(f"{value:.{digits}g}")
            if objective.loss(short) <= highest:
                break
    return short
