"""The settings that a map can vary, and the ranges worth looking at."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from gdstudio.analysis.sweep import Sweep
from gdstudio.arrays import Array
from gdstudio.experiment.starts import ranges_around
from gdstudio.experiment.study import Study
from gdstudio.experiment.view import Range
from gdstudio.problems.terrain import SurfaceObjective

_MEMORIES = ("momentum", "beta1", "alpha", "rho")  # the setting that matters most after the rate


@dataclass(frozen=True)
class Dial:
    name: str  # as on the command line
    label: str
    usual: Range
    allowed: Range
    log: bool = False

    @property
    def whole(self) -> bool:
        return self.name == "batch"

    def nearest(self, values: Array) -> Array:
        """The closest values that can be set."""
        return np.clip(np.round(values) if self.whole else values, *self.allowed)


def sweep_of(study: Study, index: int) -> Sweep:
    """A branch is mapped as if its own settings had applied from the start."""
    result = study.results[index]
    training, start = replace(result.training, branch=None), result.trajectory.params[0].copy()
    return Sweep(study.objective, training, start, result.rates, study.optimum, study.curvature)


def dials_of(sweep: Sweep) -> dict[str, Dial]:
    objective, training, dials = sweep.objective, sweep.training, []
    rates = _rate_range(sweep), (1e-300, 1e300), True
    if training.needs_rate:
        dials.append(Dial("lr", "learning rate", *rates))
    for name, setting in training.available.items():
        high = setting.high if setting.high <= 1 else 5 * setting.default or 1.0
        usual = (1e-12, 1.0) if name == "eps" else (setting.low, high)
        dials.append(Dial(name, name, usual, (setting.low, setting.high), name == "eps"))
    if objective.rows > 1:
        rows = objective.rows
        dials.append(Dial("batch", "batch size", (0.75, rows + 0.49), (1, rows), True))
    for name, usual in _start_ranges(sweep).items():
        dials.append(Dial(f"start.{name}", f"start of {name}", usual, (-1e150, 1e150)))
    if training.needs_rate and len(objective.names) > 1:
        dials += [
            Dial(f"lr.{name}", f"rate of {name}", _own_rates(sweep, i, rates[0]), *rates[1:])
            for i, name in enumerate(objective.names)
        ]
    return {dial.name: dial for dial in dials}


def chosen_dials(sweep: Sweep, wanted: tuple[str, ...]) -> tuple[Dial, ...]:
    """The wanted axes if they apply to this run, and otherwise those that tell most about it."""
    dials, training, names = dials_of(sweep), sweep.training, sweep.objective.names[:2]
    if len(set(wanted) & dials.keys()) < len(wanted):
        basins = sweep.optimum and sweep.optimum.twins and not sweep.objective.rows
        if basins or not training.needs_rate:
            wanted = tuple(f"start.{name}" for name in names)
        elif isinstance(training.rate, dict) and len(names) > 1:
            wanted = tuple(f"lr.{name}" for name in names)
        else:
            wanted = ("lr", *[name for name in training.available if name in _MEMORIES][:1])
    return tuple(dials[name] for name in wanted)


def _rate_range(sweep: Sweep) -> Range:
    """It must not depend on the rate or the momentum, or adopting a point would move the map."""
    if sweep.stability and sweep.curvature:
        limit, narrowness = sweep.curvature.max_stable_rate, sweep.curvature.condition_number
        in_time = np.clip(0.3 * narrowness / (sweep.training.steps + 1), 0.003, 0.03)
        # Momentum lengthens the steps, so lower rates are worth a look.
        lowest = limit * float(in_time) / (5 if "momentum" in sweep.training.available else 1)
        return lowest, 4 * limit
    if sweep.training.optimizer == "adadelta":
        return 0.01, 1000.0
    if sweep.training.mistake and sweep.curvature and sweep.curvature.max_stable_rate < np.inf:
        return sweep.curvature.max_stable_rate / 1e3, 100 * sweep.curvature.max_stable_rate
    # An adaptive optimizer's rate is about the length of its steps.
    goal = sweep.optimum.point if sweep.optimum else 0.0
    reach = 10 ** np.round(np.log10(np.clip(np.abs(goal - sweep.start).max() or 1, 1e-99, 1e99)))
    return 1e-4 * float(reach), 3 * float(reach)


def _own_rates(sweep: Sweep, index: int, shared: Range) -> Range:
    """A parameter along which the loss bends less can take a higher rate of its own."""
    if sweep.stability and sweep.curvature and sweep.curvature.hessian[index, index] > 0:
        ratio = sweep.curvature.eigenvalues[-1] / sweep.curvature.hessian[index, index]
        gain = min(float(ratio), 1e30)
        return shared[0] * gain, shared[1] * gain
    return shared


def _start_ranges(sweep: Sweep) -> dict[str, Range]:
    objective = sweep.objective
    if isinstance(objective, SurfaceObjective) and objective.classic:
        return dict(zip(objective.names, objective.classic.window, strict=True))
    goal = sweep.optimum.point if sweep.optimum else np.zeros(len(sweep.start))
    return ranges_around(objective, sweep.start, goal)
