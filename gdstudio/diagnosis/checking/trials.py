"""Guesses at a user's loop: ours, and ours with one thing changed."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import msgspec.structs
import numpy as np

from gdstudio.arrays import Array
from gdstudio.autograd import Tensor
from gdstudio.experiment.study import Result
from gdstudio.notation import number
from gdstudio.problems.fitting import FitObjective, fit_objective
from gdstudio.problems.models import Typed
from gdstudio.problems.objective import Function, Objective
from gdstudio.problems.problem import Fit, Problem
from gdstudio.training.descent import Descent, check_history
from gdstudio.training.mistakes import MISTAKES, MOST_TURNS, mistakes_of
from gdstudio.training.settings import Training
from gdstudio.training.steppers import Replayer
from gdstudio.training.trajectory import Trajectory
from gdstudio.work import Work


@dataclass(frozen=True, eq=False)
class Trial:
    objective: Objective
    training: Training
    rates: Array
    parent: "Trial | None" = None  # what it branches from
    turn: int = 0  # places by which the parameters are rotated, so that the last is updated first
    _runs: dict[tuple[bytes, float], Trajectory] = field(default_factory=dict, init=False)

    def own(self, points: Array) -> Array:
        return self.objective.to_own(np.roll(points, -self.turn, -1) if self.turn else points)

    def run(self, start: Array, steps: int, nudge: float = 1.0) -> Work[Trajectory]:
        """At least so many steps from a start in own units, unless the run ends sooner."""
        key, training = (start.tobytes(), nudge), self.training
        if (run := self._runs.get(key)) and (run.steps >= steps or run.ending not in ("", "limit")):
            return run
        before = None
        if self.parent and training.branch:
            before = yield from self.parent.run(start, min(steps, training.branch.step), nudge)
        # A cosine schedule is spread over all the steps.
        length = max(steps, training.steps) if training.schedule == "cosine" else steps
        tolerance = training.tolerance if training.freeze else 0.0
        training = msgspec.structs.replace(training, steps=length, tolerance=tolerance)
        check_history(self.objective, training, 1)
        trained, rates = np.roll([self.objective.to_trained(start), self.rates], self.turn, -1)
        descent = Descent(self.objective, training, trained, rates * nudge, before)
        while not descent.ending and (not run or run.steps < steps):
            descent.advance()
            run = self._runs[key] = descent.trajectory
            yield
        return descent.trajectory


def trial_of(result: Result) -> Trial:
    run, trial = result.trajectory, None
    lineage = result.training.lineage
    for parent, child in zip(lineage[:0:-1], lineage[-2::-1], strict=True):
        assert child.branch
        stepper = run.moment(min(max(child.branch.step - 1, 0), run.steps)).stepper
        rates = stepper.rate if isinstance(stepper, Replayer) else result.rates
        trial = Trial(run.batches.objective, parent, rates, trial)
    return Trial(run.batches.objective, result.training, result.rates, trial)


@dataclass(frozen=True)
class _Turned:
    """A loss that takes its last parameter first."""

    function: Function

    def __call__(self, theta: Tensor, /, *batch: Any) -> Tensor:
        return self.function(np.roll(np.eye(len(theta)), -1, 0) @ theta, *batch)


class Suspect(NamedTuple):
    cause: str
    text: str  # finishes "The file is reproduced by ..."
    trial: Trial


def suspects_of(ours: Trial) -> Iterator[Suspect]:
    objective, training = ours.objective, ours.training
    for name in ["", *mistakes_of(training.optimizer)]:
        if name == training.mistake or (name == "one-by-one" and len(ours.rates) > MOST_TURNS):
            continue
        trial = replace(ours, training=msgspec.structs.replace(training, mistake=name))
        if not name:
            yield Suspect("no-mistake", "the same run without its mistake", trial)
            continue
        yield Suspect(name, text := f"a classic mistake: {MISTAKES[name].title.lower()}", trial)
        if name == "one-by-one" and len(ours.rates) > 1 and not ours.parent:
            turned = replace(objective, function=_Turned(objective.function))
            turned = replace(turned, held_out=None) if isinstance(turned, FitObjective) else turned
            first = f"{text}, {objective.names[-1]} first"
            yield Suspect(name, first, replace(trial, objective=turned, turn=1))

    if training.optimizer not in ("gd", "momentum", "nesterov"):
        return  # the others undo a gradient's scale
    factors = [("half", "a missing factor of 2 in the gradient", 0.5)]
    factors.append(("double", "an extra factor of 2 in the gradient", 2.0))
    if isinstance(objective, FitObjective):
        rows = min(training.batch or objective.rows, objective.rows)
        if objective.function.loss.summed:
            factors.append(("mean", "a mean in place of a sum", 1 / rows))
        else:
            text = "a sum in place of a mean"
            factors.append(("sum", text, rows))
            factors.append(("half-sum", f"{text}, with a missing factor of 2", rows / 2))
            factors.append(("double-sum", f"{text}, with an extra factor of 2", rows * 2))
    for cause, text, factor in factors:
        rates = ours.rates * factor
        same = f". A rate of {number(rates[0])} would do the same" if np.ptp(rates) == 0 else ""
        yield Suspect(cause, text + same, replace(ours, rates=rates))


def rescaled(ours: Trial, problem: Problem) -> Suspect | None:
    """The same run with standardizing switched over."""
    objective = ours.objective
    if not (isinstance(problem, Fit) and isinstance(objective, FitObjective)):
        return None
    if isinstance(objective.model, Typed) or ours.parent:
        return None
    other = fit_objective(msgspec.structs.replace(problem, standardize=not problem.standardize))
    cause, how = ("standardized", "") if other.scaling else ("not-standardized", "not ")
    text = f"training on inputs that are {how}standardized"
    return Suspect(cause, text, replace(ours, objective=other))


def at_rate(base: Suspect, rate: float) -> Suspect:
    rates = np.full(len(base.trial.rates), rate)
    text = " with ".join(filter(None, [base.text, f"a rate of {number(rate)}"]))
    return Suspect(base.cause or "rate", text, replace(base.trial, rates=rates))
