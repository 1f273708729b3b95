"""The objective of a surface: a formula in its parameters, with no data."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gdstudio.arrays import Array
from gdstudio.autograd import Tensor
from gdstudio.errors import InputError
from gdstudio.problems.formula import Formula, Name
from gdstudio.problems.objective import Objective
from gdstudio.problems.parser import in_natural_order, parse
from gdstudio.problems.problem import Surface
from gdstudio.problems.surfaces import GALLERY, Classic

_FAR = 5.0  # from the origin: beyond the points that sample the heights around it
_LENGTHS = np.geomspace(1e-2, 1e12, 140)


@dataclass(frozen=True)
class Height:
    formula: Formula
    names: tuple[str, ...]

    def __call__(self, theta: Tensor, *tilt: Tensor) -> Tensor:
        """A noisy surface's batch is a random tilt, which adds itself to the gradient."""
        height = self.formula(dict(zip(self.names, theta, strict=True)))
        return height + (tilt[0] * theta).sum() if tilt else height


@dataclass(frozen=True, eq=False, kw_only=True)
class SurfaceObjective(Objective):
    classic: Classic | None
    noise: float

    @np.errstate(all="ignore")
    def initial(self, seed: int) -> Array:
        if self.classic:
            return np.array(self.classic.start)
        candidates = _sample(len(self.names))
        loss, gradient = self.slope(candidates)
        return np.array(candidates[np.isfinite(loss + gradient.sum(axis=1)).argmax()])


def _sample(size: int) -> Array:
    """Points near the origin first, and then ever further out."""
    spread = (
        np.random.default_rng(0).uniform(-1, 1, (200, size)) * np.geomspace(2, 1e4, 200)[:, None]
    )
    return np.vstack([np.resize([2.0, 1.5, 1.0], size), np.full(size, 0.5), spread.round(1)])


def surface_objective(surface: Surface) -> SurfaceObjective:
    classic = GALLERY.get(surface.formula.strip().lower())
    formula = parse(classic.formula if classic else surface.formula)
    if classic:
        given = {Name("stretch"): surface.stretch, Name("turn"): math.radians(surface.rotation)}
        terms = (
            float(given[t]) if isinstance(t, Name) and t in given else t for t in formula.terms
        )
        formula = Formula(tuple(terms))
    elif len(formula.terms) == 1 and len(next(iter(formula.names), "")) > 3:
        raise InputError(
            f"There is no surface '{surface.formula}'. "
            f"Type a formula, or choose from: {', '.join(GALLERY)}."
        )
    names = in_natural_order(formula.names)
    if not names:
        raise InputError(f"The formula '{surface.formula}' has no parameter to move.")
    objective = SurfaceObjective(
        names=names,
        labels=names,
        loss_label="loss",
        function=Height(formula, names),
        whole=(np.zeros(len(names)),) if surface.noise else (),
        scale=1.0,
        quadratic=formula.degree(names) <= 2,
        convex=False,
        classic=classic,
        noise=surface.noise,
    )
    return replace(objective, scale=_scale(objective))


@np.errstate(all="ignore")
def _scale(objective: SurfaceObjective) -> float:
    """How much the height varies within a few units of where the surface is low.

    That is usually near the origin. Where it is not, the heights there say nothing: those of
    cosh(x - 500) differ by 1e216.
    """
    origin = np.zeros(len(objective.names))
    usual, _ = _relief(objective, origin)
    if not objective.classic and np.abs(low := _downhill(objective)).max() > _FAR:
        spread, lowest = _relief(objective, low)
        height, beyond = objective.loss(low), objective.loss(low * np.linspace(2, 10, 50)[:, None])
        if spread > 0 and -np.inf < height < lowest and not (beyond < height).any():
            return spread  # otherwise it may fall for ever, and has no place to be measured at
    return usual or 1.0


def _relief(objective: Objective, centre: Array) -> tuple[float, float]:
    """The spread of the heights around a point, and the lowest of them."""
    heights = objective.loss(centre + _sample(len(centre)))
    heights = heights[np.isfinite(heights)][:20]  # the nearest ones that have a value
    if not len(heights):
        return 0.0, np.nan
    return float(np.median(heights) - heights.min()), float(heights.min())


def _downhill(objective: Objective) -> Array:
    """Roughly where descent ends. Each round tries every length of step: straight down, along one
    axis, and on from two rounds ago, which follows a valley."""
    before = earlier = point = objective.initial(0)
    axes = np.eye(len(point))
    for turn in range(40):
        height, gradient = objective.slope(point)
        ways = np.array([-gradient, -axes[turn % len(point)] * gradient, point - earlier])
        ways /= np.abs(ways).max(axis=1, keepdims=True)
        trials = (point + _LENGTHS[:, None, None] * ways).reshape(-1, len(point))
        heights = np.nan_to_num(objective.loss(trials), nan=np.inf, posinf=np.inf, neginf=-np.inf)
        if not heights.min() < height:
            break
        earlier, before, point = before, point, trials[heights.argmin()]
    return point
