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
    heights = objective.loss(_sample(len(names)))
    heights = heights[np.isfinite(heights)][:20]  # the nearest ones that have a value
    spread = float(np.median(heights) - heights.min()) if len(heights) else 0.0
    return replace(objective, scale=spread or 1.0)
