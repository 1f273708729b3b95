"""Computing a study, and reusing whatever an edit left alone."""

import copy
from collections.abc import Generator
from dataclasses import dataclass, replace

import msgspec.structs
import numpy as np

from gdstudio.analysis.optimum import Optimum, find_optimum
from gdstudio.analysis.rates import auto_rate
from gdstudio.analysis.stability import stability_of
from gdstudio.analysis.verdict import target, verdict_of
from gdstudio.arrays import Array
from gdstudio.experiment.experiment import Experiment, Run
from gdstudio.experiment.starts import randomized, start_of
from gdstudio.experiment.study import Result, Study
from gdstudio.problems.curvature import Curvature, curvature_at
from gdstudio.problems.objective import Objective
from gdstudio.training.descent import Descent
from gdstudio.training.settings import Training
from gdstudio.training.trajectory import Trajectory
from gdstudio.work import Work, complete


@dataclass(frozen=True, eq=False)
class Ground:
    """What all the runs of a study are measured against."""

    objective: Objective
    start: Array  # the first run's, from which a searched optimum is reached
    optimum: Optimum | None
    curvature: Curvature | None

    def goal(self, start: Array, training: Training) -> float | None:
        """The loss within 1%, for a run in batches: its first step there must not be skipped."""
        if not training.batch:
            return None
        if not self.optimum:
            return -np.inf
        return float(target(self.objective, self.optimum.loss, self.objective.loss(start)))


class _Job:
    """One run being computed. An interrupted job goes on from where it was."""

    def __init__(
        self,
        ground: Ground,
        training: Training,
        start: Array,
        rates: Array,
        parent: Trajectory | None,
    ) -> None:
        self.ground, self.training, self.rates = ground, training, rates
        goal = ground.goal(start if parent is None else parent.params[0], training)
        self.descent = Descent(ground.objective, training, start, rates, parent, goal)
        self.stability = stability_of(training, self.descent.batches, ground.curvature)
        self.advance()

    def advance(self) -> None:
        self.descent.advance()
        self._judge(self.descent.trajectory)

    def can_stop_at(self, training: Training) -> bool:
        """Whether `training` is this run with fewer steps than it has already taken."""
        same = msgspec.structs.replace(self.training, steps=training.steps) == training
        looks_ahead = (
            training.branch
            or training.schedule == "cosine"
            or (training.rate == "auto" and training.needs_rate)
        )
        return (
            same
            and not looks_ahead
            and training.steps <= self.result.trajectory.steps - bool(self.result.verdict)
        )

    def stopped_at(self, training: Training) -> "_Job":
        job = copy.copy(self)
        job.training = training
        job._judge(complete(self.result.trajectory.until(training.steps).exact(training.steps)))
        return job

    def _judge(self, trajectory: Trajectory) -> None:
        verdict = None
        if trajectory.steps > 20_000:
            _ = trajectory.outline  # worked out here, so that the window need not
        if trajectory.ending:
            verdict = verdict_of(trajectory, self.ground.optimum, self.stability, self.rates)
        self.result = Result(self.training, self.rates, trajectory, self.stability, verdict)


class Lab:
    def __init__(self, ground: Ground | None = None) -> None:
        self._ground = ground
        self._jobs: list[_Job] = []

    def study(self, experiment: Experiment) -> Generator[Study | None, None, Study]:
        """Yield every few milliseconds: the study so far, or None while there is none yet."""
        objective = experiment.checked()
        start = yield from start_of(objective, experiment.runs[0].training)
        ground = yield from self._survey(objective, start)

        crowds: list[list[_Job]] = []
        for run in experiment.runs:
            first = yield from self._job(ground, run.training)
            crowds.append([first])
            for training in _further_starts(run, first):
                crowds[-1].append((yield from self._job(ground, training)))
        self._jobs = list(dict.fromkeys(job for crowd in crowds for job in crowd))

        def snapshot(done: bool) -> Study:
            results = tuple(
                replace(first.result, crowd=tuple(job.result for job in rest))
                if rest
                else first.result
                for first, *rest in crowds
            )
            return Study(experiment, objective, ground.optimum, ground.curvature, results, done)

        while unfinished := [job for job in self._jobs if not job.result.verdict]:
            for job in unfinished:
                yield snapshot(done=False)
                job.advance()
        return snapshot(done=True)

    def _survey(self, objective: Objective, start: Array) -> Work[Ground]:
        old = self._ground
        if old and old.objective is objective:
            same_anywhere = (
                objective.quadratic and old.optimum and (old.optimum.unique or objective.rows)
            )
            if same_anywhere or np.array_equal(old.start, start):
                return old
        optimum = yield from find_optimum(objective, start)
        point = optimum.point if optimum else start
        curvature = curvature_at(objective, point) if objective.affords_hessian else None
        self._ground, self._jobs = Ground(objective, start, optimum, curvature), []
        return self._ground

    def _job(self, ground: Ground, training: Training) -> Work[_Job]:
        for job in self._jobs:
            if job.training == training:
                return job
            if job.can_stop_at(training):
                return job.stopped_at(training)
        parent = None
        if training.branch:
            before = yield from self._job(ground, training.parent)
            while (
                not before.result.verdict and before.result.trajectory.steps < training.branch.step
            ):
                before.advance()
                yield
            parent = before.result.trajectory
            start = parent.params[min(training.branch.step, parent.steps)]
        else:
            start = yield from start_of(ground.objective, training)
        if isinstance(training.rate, dict):
            rates = np.array([training.rate[name] for name in ground.objective.names], float)
        elif training.rate != "auto" or not training.needs_rate:
            rates = np.full(len(start), training.rate if training.needs_rate else np.nan, float)
        else:
            rate = yield from auto_rate(
                ground.objective, training, start, ground.optimum, ground.curvature
            )
            rates = np.full(len(start), rate)
        job = _Job(ground, training, start, rates, parent)
        self._jobs = [*self._jobs[-2000:], job]  # a drag can interrupt many studies in a row
        yield
        return job


def _further_starts(run: Run, first: _Job) -> list[Training]:
    """The run again from other random starts, all at the rate of the first."""
    if run.starts == 1:
        return []
    ground, start = first.ground, first.result.trajectory.params[0]
    training = randomized(ground.objective, run.training, start, ground.optimum)
    auto = training.rate == "auto" and training.needs_rate
    return [
        msgspec.structs.replace(
            training,
            rate=float(first.rates[0]) if auto else training.rate,
            start_seed=training.start_seed + number,
        )
        for number in range(1, run.starts)
    ]


def study_of(experiment: Experiment) -> Study:
    return complete(Lab().study(experiment))
