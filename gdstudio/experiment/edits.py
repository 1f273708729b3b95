"""Edits that touch several settings at once. Each returns a new experiment."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from gdstudio.arrays import Array
from gdstudio.data.dataset import Dataset, Values
from gdstudio.errors import InputError
from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.experiment.fresh import fresh_experiment
from gdstudio.problems.problem import Fit, Interval, Problem
from gdstudio.training.settings import Branch, Training


def _start(training: Training) -> object:
    return training.start, training.start_ranges, training.start_seed


def with_start(experiment: Experiment, index: int, together: bool, **changes: object) -> Experiment:
    """Change a run's start, and with it those of all the runs that start there too."""
    old = _start(experiment.runs[index].training)
    for i, run in enumerate(experiment.runs):
        if i == index or (together and _start(run.training) == old):
            experiment = experiment.with_training(i, **changes)
    return experiment


def branching(experiment: Experiment, index: int, step: int) -> Experiment:
    """Add a run that follows run `index` up to `step`, and can then be given other settings."""
    old = parent = experiment.runs[index].training
    while parent.branch and step <= parent.branch.step:
        parent = parent.branch.parent
    more = old.steps if step >= old.steps else 0  # at its very end, it gets as many steps again
    return experiment.adding(Run(replace(old, branch=Branch(parent, step), steps=old.steps + more)))


def rounded_start(values: Mapping[str, float], resolution: Array) -> dict[str, float]:
    """Drop the digits that are finer than a dragging hand can mean."""
    return {
        name: round(value, int(-np.floor(np.log10(step)))) if 0 < step < np.inf else value
        for (name, value), step in zip(values.items(), resolution, strict=True)
    }


def changing_problem(experiment: Experiment, problem: Problem) -> tuple[Experiment, list[str]]:
    """Like `Experiment.with_problem`; also, a run left at its defaults takes the new defaults."""
    old, new = (fresh_experiment(p).runs[0].training for p in (experiment.problem, problem))
    runs = tuple(replace(r, training=new) if r.training == old else r for r in experiment.runs)
    return replace(experiment, runs=runs).with_problem(problem)


def moving_to(experiment: Experiment, problem: Problem) -> Experiment:
    """Take another problem altogether. Only a comparison of optimizers still means something."""
    names = dict.fromkeys(run.training.optimizer for run in experiment.runs if not run.hidden)
    if len(names) < 2:
        return fresh_experiment(problem)
    steps = max(run.training.steps for run in experiment.runs if not run.hidden)
    runs = (Run(Training(name, steps=steps), colour=i) for i, name in enumerate(names))
    return Experiment(problem, tuple(runs))


def with_row(fit: Fit, old: Array | None, new: Array | None) -> Fit:
    """Add, move or delete one row of the data. Generated data becomes a table."""
    data = fit.data if isinstance(fit.data, Dataset) else fit.data.dataset()
    rows = data.rows.array
    at = len(rows)
    if old is not None:
        if len(old) != rows.shape[1] or not (same := (rows == old).all(axis=1)).any():
            raise InputError("That point is no longer in the data.")
        at = int(same.argmax())
    rows = np.vstack([rows[:at], *([] if new is None else [new]), rows[at + 1 :]])
    if not len(rows):
        raise InputError("The last point cannot be deleted.")
    holdout = None if isinstance(fit.holdout, Interval) else fit.holdout
    name = data.name.removesuffix(" (edited)") + " (edited)"
    return replace(fit, data=replace(data, name=name, rows=Values(rows)), holdout=holdout)
