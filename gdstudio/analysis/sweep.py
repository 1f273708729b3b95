"""One run with one or two of its settings left open: what a map is made of."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from gdstudio.analysis.optimum import Optimum
from gdstudio.analysis.stability import Stability, stability_of
from gdstudio.analysis.verdict import Verdict, verdict_of
from gdstudio.arrays import Array
from gdstudio.problems.curvature import Curvature
from gdstudio.problems.objective import Objective
from gdstudio.training.batches import Batches
from gdstudio.training.descent import Descent
from gdstudio.training.optimizers import OPTIMIZERS
from gdstudio.training.settings import Training
from gdstudio.training.trajectory import Trajectory
from gdstudio.work import Work

Point = Mapping[str, float]  # by axis: lr, lr.w, start.w, batch or a setting's name
Points = Mapping[str, Array]  # the same, with an entry for each run


@dataclass(frozen=True, eq=False)
class Sweep:
    objective: Objective
    training: Training  # without a branch
    start: Array  # in the space trained in
    rates: Array  # with `auto` worked out: every run of the map keeps that rate
    optimum: Optimum | None
    curvature: Curvature | None

    @cached_property
    def batches(self) -> Batches:
        return Batches(self.objective, self.training.batch, self.training.seed)

    @cached_property
    def stability(self) -> Stability | None:
        return stability_of(self.training, self.batches, self.curvature)

    @cached_property
    def own_start(self) -> Array:
        """In the data's own units, and with exactly the digits that were typed."""
        pairs = zip(self.objective.names, self.objective.to_own(self.start), strict=True)
        return np.array([self.training.start.get(name, value) for name, value in pairs], float)

    @cached_property
    def place(self) -> dict[str, float]:
        """The run's own value on each axis. With unequal rates it has no `lr`."""
        place = {**self.training.values, "batch": float(self.batches.size)}
        for name, start, rate in zip(self.objective.names, self.own_start, self.rates, strict=True):
            place |= {f"start.{name}": float(start), f"lr.{name}": float(rate)}
        return place | {"lr": float(self.rates[0]) if np.ptp(self.rates) == 0 else np.nan}

    def subject(self, axes: tuple[str, ...]) -> Hashable:
        """Equal for sweeps that differ only along these axes, and so have the same map."""
        ones = dict.fromkeys(axes, np.ones(()))
        rest = replace(self.training, rate="auto", settings={}, start={}, start_ranges={})
        rest = replace(rest, batch=None) if "batch" in axes else rest
        vectors = self.starts(ones).tobytes(), self.rates_at(ones).tobytes()
        return self.objective, axes, rest, vectors, str(self.settings(ones))

    def starts(self, points: Points) -> Array:
        """Like the next two, it has an axis for the runs only if they differ in it."""
        own = self._vector(self.own_start, "start.", points)
        return self.start if own is self.own_start else self.objective.to_trained(own)

    def rates_at(self, points: Points) -> Array:
        shared = points["lr"][..., None] * np.ones(len(self.rates)) if "lr" in points else None
        return self._vector(self.rates if shared is None else shared, "lr.", points)

    def settings(self, points: Points) -> dict[str, Array]:
        return {k: points.get(k, np.array(v)) for k, v in self.training.values.items()}

    def _vector(self, base: Array, prefix: str, points: Points) -> Array:
        for i, name in enumerate(self.objective.names):
            if (values := points.get(prefix + name)) is not None:
                base = np.where(np.arange(len(self.start)) == i, values[..., None], base)
        return base

    def at(self, point: Point) -> "Sweep":
        """The same run with these values set."""
        points = {name: np.array(value, float) for name, value in point.items()}
        training, names, rates = self.training, self.objective.names, self.rates_at(points)
        if training.needs_rate:
            rate = dict(zip(names, rates.tolist(), strict=True))
            training = replace(training, rate=rate if np.ptp(rates) else float(rates[0]))
        if (own := self._vector(self.own_start, "start.", points)) is not self.own_start:
            training = replace(training, start=dict(zip(names, own.tolist(), strict=True)))
        if size := int(point.get("batch", 0)):
            training = replace(training, batch=size if size < self.objective.rows else None)
        settings = {k: float(v) for k, v in point.items() if k in training.available}
        training = replace(training, settings=training.settings | settings)
        start = self.starts(points)
        return Sweep(self.objective, training, start, rates, self.optimum, self.curvature)

    def run(self) -> Work[tuple[Trajectory, Verdict]]:
        trajectory = yield from Descent(self.objective, self.training, self.start, self.rates).run()
        return trajectory, verdict_of(trajectory, self.optimum, self.stability, self.rates)

    def stability_at(self, points: Points) -> Stability:
        """With an axis for the runs. Only for a sweep that has a stability."""
        bound, settings = OPTIMIZERS[self.training.optimizer].bound, self.settings(points)
        assert bound and self.curvature and self.stability
        decay = settings["weight_decay"][..., None, None] * np.eye(len(self.rates))
        return Stability(self.curvature.hessian + decay, bound(settings), self.stability.kind)  # type: ignore[arg-type]

    @np.errstate(all="ignore")
    def stiffest(self, points: Points) -> tuple[Array, Array]:
        return self.stability_at(points).stiffest(self.rates_at(points))
