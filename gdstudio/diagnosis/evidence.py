"""What can be measured about a finished run. Each fact is worked out when it is first asked for."""

from functools import cached_property

import numpy as np

from gdstudio.analysis.rates import smoothed
from gdstudio.analysis.verdict import median, target
from gdstudio.arrays import Array
from gdstudio.autograd.tensor import lift
from gdstudio.experiment.study import Study
from gdstudio.notation import number
from gdstudio.problems.curvature import newton_step
from gdstudio.problems.fitting import FitObjective
from gdstudio.problems.models import Network

Words = tuple[str, str] | None  # a headline and a detail, if the evidence bears them out

_AFFORDABLE = 3e6  # numbers handled in looking around the run's end


class Evidence:
    """Losses are compared with each other, and so are distances: nothing depends on units."""

    def __init__(self, study: Study, index: int) -> None:
        result = study.results[index]
        assert result.verdict
        self.objective, self.optimum = study.objective, study.optimum
        self.curvature, self.stability = study.curvature, result.stability
        self.training, self.rates, self.run = result.training, result.rates, result.trajectory
        self.status = result.verdict.status
        self.fit = self.objective if isinstance(self.objective, FitObjective) else None
        self.network = bool(self.fit and isinstance(self.fit.model, Network))
        self.loss = self.run.loss[self.run.branched :]  # of its own steps
        self.late = slice(-max(1, min(len(self.loss) // 4, 2000)), None)
        self.typical = float(median(self.loss[self.late]))
        self.best = self.optimum.loss if self.optimum else 0.0
        self.gap = abs(self.typical - self.best) if self.optimum or self.fit else 0.0
        self.allowed = float(target(self.objective, self.best, self.run.loss[0])) - self.best
        self.rounding = 1e-12 * (abs(self.typical) + self.objective.scale)

    @cached_property
    def load(self) -> float:
        """The rate as a share of its limit; 0 where there is none."""
        return self.stability.load(self.rates) if self.stability else 0.0

    @cached_property
    def learning_well(self) -> bool:
        """A network has no known best, so it is enough that it explains most of the data."""
        share = self.typical / min(self.objective.scale, self.run.loss[0])
        return self.network and (share < 0.02 or (self.status == "unfinished" and share < 0.8))

    @property
    def short(self) -> bool:
        """Whether it neither arrived nor blew up."""
        return self.status in ("unfinished", "stalled") and not self.learning_well

    @cached_property
    def bounces(self) -> bool:
        """Whether its last moves mostly undo each other."""
        points = self.run.params[self.run.branched :][-max(3, min(len(self.loss) // 4, 200)) :]
        path = np.abs(np.diff(points, axis=0)).sum(axis=0)
        wasted = path > 2 * np.abs(points[-1] - points[0]) + 1e-9 * self.size
        return bool(wasted.mean() >= 0.5)

    @cached_property
    def hovers(self) -> bool:
        """Whether bouncing, and not the way still to go, is what keeps its loss up."""
        if self.status == "diverged" or self.learning_well or not self.bounces:
            return False
        if self.status == "stalled" and (self.network or not self.affordable):
            return True
        return self.affordable and self.typical - self.centre_loss > 0.3 * self.gap

    @cached_property
    def centre(self) -> Array:
        """Where it ended, or what it bounces around."""
        points = self.run.params[self.run.branched :]
        count = max(2, min(len(points) // 8, 1000) * 2)  # even, so that a zigzag cancels
        return np.asarray(points[-count:].mean(axis=0) if self.bounces else points[-1])

    @cached_property
    def _slope(self) -> tuple[Array, Array]:
        return self.objective.slope(self.centre)

    @property
    def centre_loss(self) -> float:
        return float(self._slope[0])

    @property
    def gradient(self) -> Array:
        return self._slope[1]

    @cached_property
    def size(self) -> Array:
        """What counts as a long way, for each parameter."""
        size = np.maximum(np.abs(self.run.params[0]), np.abs(self.run.params[-1]))
        if self.fit and not self.network:  # each has a unit of its own
            size = np.where(size > 0, size, np.abs(self.optimum.point) if self.optimum else 0)
            return np.where(size > 0, size, 1.0)
        return np.asarray(np.maximum(size, size.mean() or 1.0))

    @property
    def affordable(self) -> bool:
        return self.objective.cost < _AFFORDABLE

    @cached_property
    def hessian(self) -> Array | None:
        """At the centre. None where it is too dear, or there is none."""
        if self.objective.cost * len(self.centre) > _AFFORDABLE:
            return None
        hessian = self.objective.hessian(self.centre)
        return hessian if np.isfinite(hessian * np.outer(self.size, self.size)).all() else None

    @cached_property
    def bottom(self) -> float | None:
        """The loss at the bottom of the bowl that the run is well inside, if it is in one."""
        if self.hessian is None or not (self.hessian.diagonal() > 0).all():
            return None
        step, drop = newton_step(self.hessian, self.gradient)
        inside = drop < 0.01 * (self.gap or self.objective.scale)
        if not (inside and (np.abs(step) < self.size / 10).all()):
            return None
        bottom = self.centre_loss - float(drop)
        beyond = self.objective.loss(self.centre + 8 * step)  # x³ looks like a bowl, but falls on
        return None if beyond < bottom - self.rounding else bottom

    @property
    def steps_to_go(self) -> float:
        """To within 1%, if the gap goes on shrinking as it did over the second half."""
        half = len(self.loss) // 2
        before, now = np.abs(self.loss[[half, -1]] - self.best)
        pace = np.log(before / now) / max(half, 1)
        return float(np.log(now / self.allowed) / pace) if pace > 0 else np.inf

    def changes(self, moves: Array) -> Array:
        """How the loss differs both ways along each move from the centre."""
        return self.objective.loss(self.centre + np.stack([moves, -moves])) - self.centre_loss

    @cached_property
    def fault(self) -> str:
        """NumPy's words for the first thing that fails in the last loss, if anything does."""
        point = self.run.params[-1]
        if np.isfinite(self.run.loss[-1]) or not np.isfinite(point).all():
            return ""
        try:
            with np.errstate(all="raise", under="ignore"):
                self.objective.function(lift(point), *map(lift, self.objective.whole))
        except FloatingPointError as error:
            return str(error)
        return ""

    @cached_property
    def narrowness(self) -> float:
        """The condition number, leaving out directions that change nothing."""
        if not (self.curvature and self.optimum):
            return 1.0
        kinks = self.fit and smoothed(self.fit, self.optimum)
        bends = (kinks or self.curvature).eigenvalues
        bends = bends[bends > (0 if self.optimum.unique else 1e-12 * bends[-1])]
        return float(bends[-1] / bends[0]) if len(bends) else 1.0

    # Phrases that many findings share

    def place(self, point: Array) -> str:
        if len(point) > 3:
            return "its last point"
        point = np.where(np.abs(point) < 1e-5 * np.abs(self.run.params[0]), 0, point)
        pairs = zip(self.objective.names, self.objective.to_own(point), strict=True)
        return ", ".join(f"{name} = {number(value, 3)}" for name, value in pairs)

    @property
    def rate(self) -> str:
        return "The mix of rates" if np.ptp(self.rates) else number(self.rates[0])

    @property
    def standing(self) -> str:
        falling = (np.diff(self.loss[self.late]) <= 0).all()
        loss = self.typical if self.hovers and not falling else self.loss[-1]
        if not self.optimum:
            return number(loss)
        if loss - self.best < 0.001 * abs(self.best):  # both would print alike
            return f"{number(loss)}, {number(loss - self.best, 3)} above the best"
        best = self.best if abs(self.best) > 1e-18 * self.objective.scale else 0.0  # only rounding
        return f"{number(loss)}; the best is {number(best)}"
