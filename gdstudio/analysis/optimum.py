"""The reference that runs are measured against."""

from dataclasses import dataclass, replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gdstudio.analysis.least_squares import bottom_of_bowl, solve, standard_errors, triangle
from gdstudio.analysis.minima import kind_of_low, margin, same_place
from gdstudio.analysis.minimize import Low, descend, settle
from gdstudio.analysis.starts import leaders, rivals, rough, sample_of
from gdstudio.arrays import Array
from gdstudio.problems.fitting import FitObjective
from gdstudio.problems.models import Network, Typed
from gdstudio.problems.objective import Objective
from gdstudio.problems.terrain import SurfaceObjective
from gdstudio.training.searches import bfgs
from gdstudio.work import T, Work


@dataclass(frozen=True, eq=False)
class Optimum:
    point: Array  # in the space trained in
    own: Array  # the same, in the data's own units
    loss: float
    exact: bool  # from a closed form or known; otherwise the best that a search found
    unique: bool = True  # False if a whole line of points does as well, as with collinear inputs
    twins: tuple[Array, ...] = ()  # other, separate minima with the same loss
    errors: Array | None = None  # least squares' standard errors, in the data's own units


class _Survey(NamedTuple):
    """What a search finds with no start to go by."""

    guide: Objective | None  # a cheaper loss to search on, for a fit
    best: Low
    minima: list[Optimum]  # tied with the best; none if that is not a minimum


# Dragging the start asks again on every frame, so whatever does not depend on it is kept.
_convex: WeakKeyDictionary[Objective, Optimum | None] = WeakKeyDictionary()
_surveys: WeakKeyDictionary[Objective, _Survey] = WeakKeyDictionary()
_starts: WeakKeyDictionary[Objective, Array] = WeakKeyDictionary()


def default_start(objective: Objective, seed: int) -> Work[Array]:
    """Where a run starts unless told otherwise. For a formula on data, near the best fit found."""
    return (yield from _without_warnings(_default_start(objective, seed)))


def find_optimum(objective: Objective, start: Array) -> Work[Optimum | None]:
    """The lowest minimum; among tied ones, that reached from `start`. None if there is none, and
    for a network, whose best is out of any search's reach."""
    return (yield from _without_warnings(_find_optimum(objective, start)))


def _without_warnings(work: Work[T]) -> Work[T]:
    """Silence NumPy while `work` runs, but not while it pauses: the setting is the thread's."""
    while True:
        try:
            with np.errstate(all="ignore"):
                next(work)
        except StopIteration as end:
            result: T = end.value
            return result
        yield


def _default_start(objective: Objective, seed: int) -> Work[Array]:
    if not (isinstance(objective, FitObjective) and isinstance(objective.model, Typed)):
        return objective.initial(seed)
    if objective not in _starts:
        if objective.convex:
            best: Optimum | Low | None = yield from _convex_optimum(objective)
        else:
            best = (yield from _survey(objective)).best
        if best is None or not np.isfinite(best.loss):
            return objective.initial(seed)
        _starts[objective] = yield from rough(objective, best.point)
    return _starts[objective].copy()


def _find_optimum(objective: Objective, start: Array) -> Work[Optimum | None]:
    if isinstance(objective, FitObjective):
        if isinstance(objective.model, Network):
            return None
        if objective.convex:
            return (yield from _convex_optimum(objective))
    elif isinstance(objective, SurfaceObjective) and objective.classic:
        return (yield from _known(objective, np.array(objective.classic.minima), start))
    elif objective.quadratic:
        bottom = bottom_of_bowl(objective, start)
        return bottom and _exact(objective, *bottom)
    return (yield from _searched(objective, start))


def _exact(objective: Objective, own: Array, unique: bool = True) -> Optimum:
    point = objective.to_trained(own)
    return Optimum(point, own, float(objective.loss(point)), True, unique)


def _known(objective: Objective, minima: Array, start: Array) -> Work[Optimum | None]:
    if len(minima) > 1:
        end, _ = yield from descend(objective, start, 30, bfgs)
        minima = minima[np.argsort(np.hypot.reduce(minima - end, axis=1))]
    return replace(_exact(objective, minima[0]), twins=tuple(minima[1:])) if len(minima) else None


def _convex_optimum(objective: FitObjective) -> Work[Optimum | None]:
    if objective in _convex:
        return _convex[objective]
    zero, found = np.zeros(len(objective.names)), None
    r = yield from triangle(objective, zero)
    if (squares := solve(objective, r)) and objective.quadratic:
        found = replace(_exact(objective, *squares), errors=standard_errors(objective, r))
    elif squares:
        start = zero if objective.classifies else objective.to_trained(squares.own)
        low = yield from settle(objective, start)
        # Every other loss grows with the residuals, and so has a minimum.
        if not objective.classifies or (yield from kind_of_low(objective, low)) != "none":
            found = Optimum(low.point, objective.to_own(low.point), low.loss, False, squares.unique)
    _convex[objective] = found
    return found


def _survey(objective: Objective) -> Work[_Survey]:
    if objective in _surveys:
        return _surveys[objective]
    guide = sample_of(objective) if isinstance(objective, FitObjective) else None
    lows = []
    for end in (yield from leaders(guide or objective)):
        lows.append((yield from settle(objective, end.point)))
    lowest = min(low.loss for low in lows)
    tied = [low for low in lows if not low.loss > lowest + margin(objective, lowest)]
    minima: list[Optimum] = []
    for low in tied:
        if not any(same_place(objective, low.point, m.point) for m in minima):
            minimum = yield from _judged(objective, low)
            minima += [minimum] if minimum else []
            if minimum and not minimum.unique:
                break  # the rest would be more points of its floor
    best = Low(minima[0].point, minima[0].loss) if minima else tied[0]
    _surveys[objective] = _Survey(guide, best, minima)
    return _surveys[objective]


def _judged(objective: Objective, low: Low) -> Work[Optimum | None]:
    kind, errors = (yield from kind_of_low(objective, low)), None
    if kind == "none":
        return None
    if isinstance(objective, FitObjective) and objective.function.loss.squared and kind == "point":
        errors = standard_errors(objective, (yield from triangle(objective, low.point)))
    return Optimum(low.point, low.point, low.loss, False, kind == "point", errors=errors)


def _searched(objective: Objective, start: Array) -> Work[Optimum | None]:
    """The minimum that descent from `start` reaches, if the survey found none that is lower."""
    guide, best, minima = yield from _survey(objective)
    cheap = guide or objective
    end = yield from descend(guide, start, 1000) if guide else descend(objective, start, 100, bfgs)
    first = None
    if rivals(cheap, end.loss, float(cheap.loss(best.point))):
        reached = (m for m in minima if m.unique and same_place(cheap, end.point, m.point))
        if (first := next(reached, None)) is None:
            low = yield from settle(objective, end.point)
            if low.loss < best.loss - margin(objective, best.loss):
                return (yield from _judged(objective, low))
            if low.loss <= best.loss + margin(objective, best.loss):
                if minima and not minima[0].unique:  # another spot on the same kind of floor
                    return Optimum(low.point, low.point, low.loss, False, unique=False)
                known = (m for m in minima if same_place(objective, low.point, m.point))
                first = next(known, None) or (yield from _judged(objective, low))
    first = first or next(iter(minima), None)
    others = [m.point for m in minima if m.unique and m is not first]
    return first and replace(first, twins=tuple(others))
