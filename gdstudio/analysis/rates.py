"""Choosing a rate: `auto`, from the curvature, and the best one under a budget, for a fair race."""

import numpy as np
from msgspec.structs import replace

from gdstudio.analysis.optimum import Optimum
from gdstudio.analysis.stability import stability_of
from gdstudio.analysis.verdict import target
from gdstudio.arrays import Array
from gdstudio.problems.curvature import Curvature, curvature_at
from gdstudio.problems.fitting import FitObjective
from gdstudio.problems.objective import Objective
from gdstudio.training.batches import Batches
from gdstudio.training.descent import Descent
from gdstudio.training.optimizers import OPTIMIZERS
from gdstudio.training.settings import Training
from gdstudio.training.trajectory import Trajectory
from gdstudio.work import Work

# An adaptive optimizer's rate is about the length of its steps, so it is set to a share of the
# distance to go. Those that never shorten their steps end up jittering by that much.
_SHARE_OF_DISTANCE = {"adagrad": 0.5, "rmsprop": 0.002, "lion": 0.002}
_TRIAL_STEPS = 100


def auto_rate(
    objective: Objective,
    training: Training,
    start: Array,
    optimum: Optimum | None,
    curvature: Curvature | None,
) -> Work[float]:
    """A safe, fast rate. Where theory cannot vouch for it, a short trial run does."""
    training = replace(training, mistake="", branch=None)
    batches = Batches(objective, training.batch, training.seed)
    rate = _guess(objective, training, batches, start, optimum, curvature)
    stability = stability_of(training, batches, curvature)
    if not (stability and stability.kind == "exact"):
        trial = replace(
            training, steps=min(training.steps, _TRIAL_STEPS), tolerance=0, freeze=False
        )
        for attempt in rate / 3.0 ** np.arange(12):
            loss = (yield from _run(objective, trial, start, attempt)).loss
            slack = 0.05 * abs(loss[0]) if batches.random else 1e-12 * objective.scale
            if np.isfinite(loss[-1]) and loss[len(loss) // 2 :].max() <= loss[0] + slack:
                rate = attempt
                break
    return _rounded(rate)


@np.errstate(all="ignore")
def _guess(
    objective: Objective,
    training: Training,
    batches: Batches,
    start: Array,
    optimum: Optimum | None,
    curvature: Curvature | None,
) -> float:
    bound = OPTIMIZERS[training.optimizer].bound
    distance = float(np.abs(optimum.point - start).max()) if optimum else 0.0
    distance = distance or float(np.abs(start).mean()) or 1.0
    if training.optimizer == "adadelta":
        return 1.0  # it sets its own scale
    if bound is None:
        share = _SHARE_OF_DISTANCE.get(training.optimizer, 0.02)
        return distance * max(share, min(0.2, 5 / (training.steps + 1)))

    bends = [curvature]
    if not objective.quadratic and optimum:  # the ground may be steeper on the way
        bends += [curvature_at(objective, p) for p in (start, (start + optimum.point) / 2)]
    high = max((float(np.abs(c.eigenvalues).max()) for c in bends if c), default=0.0)
    low = max(float(curvature.eigenvalues[0]), 0.0) if curvature else 0.0
    if not 0 < high < np.inf:  # straight slopes: only the distance gives a scale
        slope = float(np.abs(objective.slope(start)[1]).max())
        return 0.003 * distance / slope if 0 < slope < np.inf else 0.1

    # On a bowl, 2/(low + high) shrinks the steepest and the flattest direction equally. In a
    # narrow valley that is almost the limit, so a tenth is kept in hand.
    rate = min(2 / (low + high), 1.8 / high) if objective.quadratic else 1 / high
    rate *= min(1.0, bound(training.values) / 2)
    if isinstance(objective, FitObjective) and batches.random and curvature:
        # Batch noise leaves the loss higher by a share of about rate × trace / (2 × batch).
        push = 1 - training.values.get("momentum", 0.0)
        quiet = 0.004 * batches.size / float(np.abs(curvature.eigenvalues).sum() or high)
        in_time = 8 / (low * (training.steps + 1)) if low else rate
        few_rows = batches.size / (batches.size + 2 * len(start))
        rate = min(rate * few_rows, max(quiet, in_time)) * push
    return rate


def best_rate(
    objective: Objective, training: Training, start: Array, optimum: Optimum | None, around: float
) -> Work[float]:
    """The rate that gets within 1% soonest and stays there, or else ends lowest."""
    scores: dict[float, tuple[float, float]] = {}
    best = around
    for powers in (np.arange(-2, 3.1, 0.5), np.arange(-0.375, 0.4, 0.125)):  # coarse, then fine
        for rate in {_rounded(best * 10**power) for power in powers} - scores.keys():
            run = yield from _run(objective, training, start, rate)
            late = float(run.loss[-1 - run.steps // 20 :].max())
            if run.ending == "overflow":
                scores[rate] = (np.inf, np.inf)
            elif optimum and late < (goal := target(objective, optimum.loss, run.loss[0])):
                scores[rate] = (float(np.flatnonzero(run.loss >= goal).max(initial=0)), late)
            else:
                scores[rate] = (np.inf, late if run.ending == "limit" else float(run.loss[-1]))
        best = min(sorted(scores), key=scores.__getitem__)
    return best


def _run(objective: Objective, training: Training, start: Array, rate: float) -> Work[Trajectory]:
    return Descent(objective, training, start, np.full(len(start), rate)).run()


def _rounded(rate: float) -> float:
    return float(f"{np.clip(rate, 1e-300, 1e300):.2g}")
