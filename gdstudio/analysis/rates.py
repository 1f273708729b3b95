"""Choosing a rate: `auto`, from the curvature, and the best one under a budget, for a fair race."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from gdstudio.analysis.optimum import Optimum
from gdstudio.analysis.stability import stability_of
from gdstudio.analysis.verdict import sampled_jacobian, target
from gdstudio.arrays import Array
from gdstudio.problems.curvature import Curvature, curvature_at
from gdstudio.problems.fitting import FitObjective
from gdstudio.problems.losses import LOSSES
from gdstudio.problems.models import Network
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
_TRIAL_ROWS = 10_000


class _Gentle(NamedTuple):
    rate: float  # of plain descent: as calm as the steps allow
    noise: float  # the size of a batch's gradient at the optimum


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
        if isinstance(objective, FitObjective) and len(objective.whole[0]) > _TRIAL_ROWS:
            rows = np.random.default_rng(0).choice(objective.rows, _TRIAL_ROWS, replace=False)
            objective = objective.sampled(rows)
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
    distance, gentle = _distance(objective, start, optimum), None
    if isinstance(objective, FitObjective) and optimum and curvature:
        curvature = smoothed(objective, optimum) or curvature
        if batches.random or _kinked(objective, optimum) or _l1_jitter(objective, optimum):
            gentle = _gentle(objective, training, batches.size, start, optimum, curvature)
    if (bound := OPTIMIZERS[training.optimizer].bound) is None:
        return _adaptive_rate(training, batches, distance, gentle)

    low = max(float(curvature.eigenvalues[0]), 0.0) if curvature else 0.0
    high = _steepest_bend(objective, batches, start, optimum, curvature)
    slope = float(np.abs(objective.slope(start)[1]).max())
    if not 0 < high < np.inf:  # straight slopes: only the distance gives a scale
        return 0.003 * distance / slope if 0 < slope < np.inf else 0.1

    # On a bowl, 2/(low + high) shrinks the steepest and the flattest direction equally. In a
    # narrow valley that is almost the limit, so a tenth is kept in hand.
    rate = min(2 / (low + high), 1.8 / high) if objective.quadratic else 1 / high
    rate *= min(1.0, bound(training.values) / 2)
    if isinstance(objective, FitObjective) and (batches.random or gentle):
        rate *= batches.size / (batches.size + 2 * len(start))  # one row's bowl can be far steeper
        if gentle:
            rate = min(rate, gentle.rate)
        if gentle and _kinked(objective, optimum) and slope > 0:  # the steps must still get there
            rate = max(rate, 3 * distance / (slope * (training.steps + 1)))
        rate *= 1 - training.values.get("momentum", 0.0)
        if objective.function.loss.summed:  # a batch's sum is only a share of the whole
            rate *= objective.rows / batches.size
    return rate


def _distance(objective: Objective, start: Array, optimum: Optimum | None) -> float:
    """About how far a parameter has to go."""
    if isinstance(objective, FitObjective) and isinstance(objective.model, Network):
        start = start[: -1 - objective.model.widths[-2]]  # the last layer has the target's units
    known = np.abs(optimum.point - start).max() if optimum else 0.0
    return float(known or np.abs(start).mean() or 1.0)


def _adaptive_rate(
    training: Training, batches: Batches, distance: float, gentle: _Gentle | None
) -> float:
    name, steps = training.optimizer, training.steps + 1
    length = distance * max(_SHARE_OF_DISTANCE.get(name, 0.02), min(0.2, 5 / steps))
    if gentle:  # these divide each gradient by its usual size, which is then its noise
        calm = max(gentle.rate * gentle.noise, 3 * distance / steps)
        length = min(length, calm * steps**0.5 if name == "adagrad" else calm)
    if name == "adadelta":  # at rate 1 its steps are about √eps long, and grow on a slope
        unit = 2 * training.values["eps"] ** 0.5
        return length / unit if gentle and batches.random else max(1.0, 2e-5 * distance / unit)
    return length


def _steepest_bend(
    objective: Objective,
    batches: Batches,
    start: Array,
    optimum: Optimum | None,
    curvature: Curvature | None,
) -> float:
    bends = [curvature]
    if not objective.quadratic and optimum:  # the ground may be steeper on the way
        bends += [curvature_at(objective, p) for p in (start, (start + optimum.point) / 2)]
    high = max((float(np.abs(c.eigenvalues).max()) for c in bends if c), default=0.0)
    logistic = isinstance(objective, FitObjective) and objective.classifies and objective.convex
    if logistic and optimum and curvature and not batches.random:
        # Its bowl flattens towards the bottom, and its slope is bounded, so overshooting at first
        # costs little. Classes that barely overlap need the longer steps.
        return float(np.clip(1.5 * curvature.eigenvalues[-1], high / 20, high))
    return high


def _gentle(
    objective: FitObjective,
    training: Training,
    batch: int,
    start: Array,
    optimum: Optimum,
    curvature: Curvature,
) -> _Gentle:
    """Noise keeps the loss above the best by a share of about rate × trace / (2 × batch)."""
    bends, loss = np.abs(curvature.eigenvalues), max(optimum.loss, 1e-9 * objective.scale)
    quiet, close = 0.003 * batch / bends.sum(), 5e-5 * loss
    if jitter := _l1_jitter(objective, optimum):
        quiet, close = min(quiet, 1e-4 * loss / jitter), 1e-7 * loss
    # Along each direction, the gap in loss shrinks by exp(-2 × rate × bend) each step.
    gaps = bends * ((start - optimum.point) @ curvature.directions) ** 2 / 2
    needed = np.log(np.maximum(gaps / close, 1)) / (2 * bends * (training.steps + 1))
    rate = float(max(quiet, needed[bends > 1e-9 * bends.max()].max(initial=0.0)))
    if training.schedule != "constant":  # a falling rate calms the run by itself
        rate *= 10
    return _Gentle(rate, float(np.sqrt(2 * loss * bends.mean() / batch)))


def _l1_jitter(objective: FitObjective, optimum: Optimum) -> float:
    """The loss that a rate of 1 costs, as weights whose best value is 0 hop across it."""
    return objective.function.l1**2 * int((optimum.point[objective.penalized] == 0).sum())


def _kinked(objective: FitObjective, optimum: Optimum | None) -> bool:
    """Whether the slope stays steep up to the bottom, as Huber's does when errors are over 1."""
    loss = objective.function.loss
    return loss is LOSSES["mae"] or bool(loss is LOSSES["huber"] and optimum and optimum.loss > 1)


def smoothed(objective: FitObjective, optimum: Optimum) -> Curvature | None:
    """The bowl that many kinks add up to, if the errors are about normal: 2/π × JᵀJ / loss."""
    if not _kinked(objective, optimum):
        return None
    slopes = sampled_jacobian(objective, optimum.point)
    loss = max(optimum.loss, 1e-3 * objective.scale)
    hessian = 2 / np.pi * slopes.T @ slopes / len(slopes) / loss
    return Curvature(hessian, *np.linalg.eigh(hessian)) if np.isfinite(hessian).all() else None


def best_rate(
    objective: Objective, training: Training, start: Array, optimum: Optimum | None, around: float
) -> Work[float]:
    """The rate that gets within 1% soonest and stays there, or else ends lowest."""
    scores: dict[float, tuple[float, float]] = {}
    best = around
    for powers in (np.arange(-2, 3.1, 0.5), np.arange(-0.375, 0.4, 0.125)):  # coarse, then fine
        for rate in [_rounded(best * 10**power) for power in sorted(powers, key=abs)]:
            if rate not in scores:
                record = min((steps for steps, _ in scores.values()), default=np.inf)
                rates = np.full(len(start), rate)
                descent = Descent(objective, training, start, rates, goal=-np.inf)
                scores[rate] = yield from _score(descent, optimum, record)
        best = min(sorted(scores), key=scores.__getitem__)
    return best


def _score(descent: Descent, optimum: Optimum | None, record: float) -> Work[tuple[float, float]]:
    """The last step that is not within 1%, and the loss near the end. Lower is better."""
    goal = -np.inf
    while not descent.ending:
        descent.advance()
        run = descent.trajectory
        if optimum:
            goal = float(target(descent.objective, optimum.loss, run.loss[0]))
        if run.ending == "overflow" or (run.steps > record and run.loss[-1] >= goal):
            return np.inf, np.inf  # it can no longer win
        yield
    late = float(run.loss[-1 - run.steps // 20 :].max())
    if late < goal:
        return float(np.flatnonzero(run.loss >= goal).max(initial=0)), late
    return np.inf, late if run.ending == "limit" else float(run.loss[-1])


def _run(objective: Objective, training: Training, start: Array, rate: float) -> Work[Trajectory]:
    return Descent(objective, training, start, np.full(len(start), rate)).run()


def _rounded(rate: float) -> float:
    return float(f"{np.clip(rate, 1e-300, 1e300):.2g}")
