"""Everything that is computed from an experiment."""

from dataclasses import dataclass, replace
from functools import cached_property

from gdstudio.analysis.optimum import Optimum
from gdstudio.analysis.stability import Stability
from gdstudio.analysis.verdict import Verdict
from gdstudio.arrays import Array
from gdstudio.experiment.experiment import Experiment
from gdstudio.experiment.names import run_names
from gdstudio.problems.curvature import Curvature
from gdstudio.problems.objective import Objective
from gdstudio.training.settings import Training
from gdstudio.training.trajectory import Trajectory, Unit
from gdstudio.work import Work


@dataclass(frozen=True, eq=False)
class Result:
    training: Training
    rates: Array  # one for each parameter, with `auto` worked out
    trajectory: Trajectory
    stability: Stability | None
    verdict: Verdict | None  # None while the run is still being computed
    crowd: tuple["Result", ...] = ()  # the same run from further random starts


@dataclass(frozen=True, eq=False)
class Study:
    experiment: Experiment
    objective: Objective
    optimum: Optimum | None
    curvature: Curvature | None  # at the optimum, or else at the first run's start
    results: tuple[Result, ...]  # one for each run
    done: bool

    @cached_property
    def names(self) -> tuple[str, ...]:
        return run_names(self.experiment.runs)

    @cached_property
    def shown(self) -> list[int]:
        return [i for i, run in enumerate(self.experiment.runs) if not run.hidden]

    def exact(self) -> Work["Study"]:
        """For a table of every step: the runs on show, with no loss only interpolated."""
        results = list(self.results)
        for index in self.shown:
            trajectory = yield from results[index].trajectory.exact()
            results[index] = replace(results[index], trajectory=trajectory)
        return replace(self, results=tuple(results))

    def end(self, unit: Unit) -> float:
        """Where the longest run on show ends."""
        runs = [self.results[i].trajectory for i in self.shown]
        return max((run.position(run.steps, unit) for run in runs), default=0.0)

    @property
    def progress(self) -> float:
        """The share of the steps asked for that are done."""
        left = sum(r.training.steps - r.trajectory.steps for r in self.results if not r.verdict)
        return 1 - left / max(1, sum(r.training.steps for r in self.results))
