"""Changes that may help a run. Each takes an experiment of that one run, and returns it as it is
where it does not apply."""

from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from gdstudio.arrays import Array
from gdstudio.data.dataset import Dataset, Values
from gdstudio.diagnosis.evidence import Evidence
from gdstudio.diagnosis.shortfalls import spare_input
from gdstudio.experiment.experiment import Experiment
from gdstudio.problems.models import Typed
from gdstudio.problems.problem import Fit
from gdstudio.training.settings import Training

Remedy = Callable[[Experiment, Evidence], Experiment]

_MEANS = {"sse": "mse", "half-sse": "half-mse"}


def _training(trial: Experiment) -> Training:
    return trial.runs[0].training


def _setting(**changes: object) -> Remedy:
    return lambda trial, e: trial.with_training(0, **changes)


def _then(*remedies: Remedy) -> Remedy:
    """The first remedy and, if that applies, the others with it."""

    def combined(trial: Experiment, e: Evidence) -> Experiment:
        if remedies[0](trial, e) == trial:
            return trial
        for remedy in remedies:
            trial = remedy(trial, e)
        return trial

    return combined


def _rate(trial: Experiment, e: Evidence) -> Experiment:
    return trial.with_training(0, rate="auto") if _training(trial).needs_rate else trial


def _using(optimizer: str) -> Remedy:
    def switch(trial: Experiment, e: Evidence) -> Experiment:
        old = _training(trial)
        if old.optimizer == optimizer:
            return trial
        return trial.with_run(0, training=replace(old.using(optimizer, "constant"), rate="auto"))

    return switch


def _curved(trial: Experiment, e: Evidence) -> Experiment:
    """An optimizer that measures curvature, which noise would mislead."""
    squares = e.fit and e.fit.function.loss.squared and not e.network
    trial = _using("levenberg-marquardt" if squares else "bfgs")(trial, e)
    return trial.with_training(0, batch=None, clip=None)


def _standardize(trial: Experiment, e: Evidence) -> Experiment:
    if not (isinstance(trial.problem, Fit) and e.fit) or isinstance(e.fit.model, Typed):
        return trial
    if e.objective.quadratic and e.narrowness < 5:
        return trial
    return replace(trial, problem=replace(trial.problem, standardize=True))


def _mean(trial: Experiment, e: Evidence) -> Experiment:
    fit = trial.problem
    if not (isinstance(fit, Fit) and fit.loss in _MEANS):
        return trial
    return replace(trial, problem=replace(fit, loss=_MEANS[fit.loss]))


def _penalty(trial: Experiment, e: Evidence) -> Experiment:
    fit = trial.problem
    if not isinstance(fit, Fit):
        return trial
    return replace(trial, problem=replace(fit, l2=fit.l2 or 0.01))


def _drop(trial: Experiment, e: Evidence) -> Experiment:
    fit, name = trial.problem, spare_input(e)
    if not (name and isinstance(fit, Fit) and isinstance(fit.data, Dataset)):
        return trial
    column = fit.data.inputs.index(name)

    def without(data: Dataset) -> Dataset:
        inputs = data.inputs[:column] + data.inputs[column + 1 :]
        origins = tuple(origin for origin in data.origins if origin[0] != name)
        rows = Values(np.delete(data.rows.array, column, axis=1))
        return replace(data, inputs=inputs, rows=rows, origins=origins)

    holdout = without(fit.holdout) if isinstance(fit.holdout, Dataset) else fit.holdout
    return trial.with_problem(replace(fit, data=without(fit.data), holdout=holdout))[0]


def _decay(trial: Experiment, e: Evidence) -> Experiment:
    old = _training(trial)
    return trial.with_run(0, training=old.using(schedule="cosine")) if old.needs_rate else trial


def _steady(trial: Experiment, e: Evidence) -> Experiment:
    """Take away whatever shortens the steps."""
    return trial.with_run(0, training=replace(_training(trial).using(None, "constant"), clip=None))


def _no_decay(trial: Experiment, e: Evidence) -> Experiment:
    old = _training(trial)
    if not old.values.get("weight_decay"):
        return trial
    return trial.with_training(0, settings=old.settings | {"weight_decay": 0.0})


def _starting(trial: Experiment, e: Evidence, point: Array, digits: int) -> Experiment:
    values = (float(f"{value:.{digits}g}") for value in e.objective.to_own(point))
    start = dict(zip(e.objective.names, values, strict=True))
    return trial.with_training(0, start=start, start_ranges={}, branch=None)


def _nudge(trial: Experiment, e: Evidence) -> Experiment:
    if e.network:
        return _restart(trial, e)
    # By uneven shares, to leave any line of symmetry.
    shares = 0.1 / np.arange(len(e.size), 0, -1) ** 2
    start = e.run.params[0]
    return _starting(trial, e, start + shares * np.where(start, start, np.abs(start).max() or 1), 2)


def _restart(trial: Experiment, e: Evidence) -> Experiment:
    old = _training(trial)
    if e.network:  # other random weights
        seed = old.seed + (not old.start and not old.start_ranges)
        return trial.with_training(0, start={}, start_ranges={}, seed=seed, branch=None)
    if e.objective.convex or not e.optimum:
        return _default_start(trial, e)
    best = e.optimum.point  # start a little off it, so that there is a descent to watch
    return _starting(trial, e, best * 1.05 if e.fit else best + 0.1, 2 if e.fit else 3)


_default_start = _setting(start={}, start_ranges={}, branch=None)
_no_tolerance = _setting(tolerance=None, freeze=False)
_standardized = _then(_standardize, _rate)

# For each finding, in the order to try them.
REMEDIES: dict[str, tuple[Remedy, ...]] = {
    "outside-domain": (_rate, _restart),
    "no-gradient": (_nudge, _rate, _restart),
    "overflow": (_restart,),
    "summed-loss": (_mean,),
    "rate-too-high": (_standardized, _rate),
    "weight-decay": (_no_decay,),
    "saddle": (_nudge, _restart),
    "local-minimum": (_restart,),
    "no-minimum": (_penalty,),
    "flat-region": (_standardized, _restart, _then(_restart, _curved), _using("adam")),
    "stopped-early": (_no_tolerance,),
    "batch-noise": (_decay, _rate, _setting(batch=None)),
    "jitter": (_decay, _rate),
    "rate-too-low": (_steady, _standardized, _rate),
    "ill-conditioned": (_standardized, _using("momentum"), _curved),
    "too-few-steps": (_rate,),
    "stuck": (_rate, _using("gd"), _restart),
    "collinear": (_drop, _penalty),
}
# What is added to a remedy whose trial comes up with a finding of its own.
FOLLOW_UPS: dict[str, Remedy] = {
    "outside-domain": _rate,
    "summed-loss": _rate,
    "rate-too-high": _rate,
    "rate-too-low": _then(_rate, _steady),
    "weight-decay": _no_decay,
    "stopped-early": _no_tolerance,
    "batch-noise": _decay,
    "jitter": _decay,
    "collinear": _drop,
}
LAST_RESORTS = (
    _standardized,
    _then(_restart, _rate),
    _curved,
    _then(_restart, _curved, _no_tolerance),
    _then(_default_start, _curved, _no_tolerance),
)
