"""An experiment is an immutable value: a problem and its runs. Every edit makes a new one."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from gdstudio.data.dataset import Values
from gdstudio.errors import InputError, check_range
from gdstudio.notation import listed
from gdstudio.problems.objective import Objective
from gdstudio.problems.preparation import objective_of
from gdstudio.problems.problem import Problem
from gdstudio.training.descent import check_history
from gdstudio.training.mistakes import MOST_TURNS
from gdstudio.training.settings import Training
from gdstudio.training.trajectory import Unit

MOST_RUNS = 64
MOST_STARTS = 200


class Run(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    training: Training = Training()
    name: str = ""  # if empty, the run is named for what sets it apart
    colour: int = 0  # a place in the palette
    hidden: bool = False
    starts: int = 1  # more than one repeats the run from random starts

    def __post_init__(self) -> None:
        check_range(self.starts, 1, MOST_STARTS, "number of starts")


class Bookmark(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A frame worth stopping at."""

    at: float  # counted in `unit`
    text: str = ""
    unit: Unit = "step"
    run: int | None = None  # the run to select

    def __post_init__(self) -> None:
        check_range(self.at, 0, 1e15, "bookmark's step")
        check_range(self.run or 0, 0, MOST_RUNS, "bookmark's run")


class History(Struct, frozen=True, forbid_unknown_fields=True):
    """A user's own record of a run, drawn over the runs for comparison."""

    name: str
    columns: tuple[str, ...]  # "step", then "loss" or all the parameters in own units, or both
    rows: Values

    def __post_init__(self) -> None:
        table = self.rows.array
        if self.columns[:1] != ("step",) or table.shape[1:] != (len(self.columns),):
            raise InputError(f"The history {self.name} needs a step and a value for each column.")


class Experiment(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    problem: Problem
    runs: tuple[Run, ...] = (Run(),)
    title: str = ""
    notes: str = ""
    question: str = ""  # asked before the paths ahead and the verdicts are shown
    bookmarks: tuple[Bookmark, ...] = ()
    history: History | None = None

    def __post_init__(self) -> None:
        check_range(len(self.runs), 1, MOST_RUNS, "number of runs")

    def checked(self) -> Objective:
        """The problem's objective, once it is sure that every run suits it."""
        objective = objective_of(self.problem)
        for run in self.runs:
            for training in run.training.lineage:
                _check(training, objective)
                check_history(objective, training, run.starts)
        return objective

    def with_run(self, index: int, **changes: Any) -> "Experiment":
        runs = list(self.runs)
        runs[index] = replace(runs[index], **changes)
        return replace(self, runs=tuple(runs))

    def with_training(self, index: int, **changes: Any) -> "Experiment":
        return self.with_run(index, training=replace(self.runs[index].training, **changes))

    def adding(self, run: Run) -> "Experiment":
        """Append a run, in the first colour that is free."""
        free = min(set(range(len(self.runs) + 1)) - {other.colour for other in self.runs})
        return replace(self, runs=(*self.runs, replace(run, colour=free)))

    def without(self, index: int) -> "Experiment":
        return self.reordered([i for i in range(len(self.runs)) if i != index])

    def reordered(self, order: Sequence[int]) -> "Experiment":
        """Keep these runs, in this order. A bookmark follows its run, or goes with it."""
        places = {None: None} | {old: new for new, old in enumerate(order)}
        marks = tuple(replace(m, run=places[m.run]) for m in self.bookmarks if m.run in places)
        return replace(self, runs=tuple(self.runs[i] for i in order), bookmarks=marks)

    def with_problem(self, problem: Problem) -> tuple["Experiment", list[str]]:
        """Change the problem. Also gives the names of the settings that had to be reset."""
        objective = objective_of(problem)
        names, runs, reset = set(objective.names), [], set()
        for run in self.runs:
            old, changes = run.training, dict[str, Any]()
            if not {*old.start, *old.start_ranges} <= names:
                changes |= {"start": {}, "start_ranges": {}}
            if isinstance(old.rate, dict) and set(old.rate) != names:
                changes["rate"] = "auto"
            if old.batch and not objective.rows:
                changes["batch"] = None
            if old.branch and set(objective_of(self.problem).names) != names:
                changes["branch"] = None
            if old.mistake == "one-by-one" and len(names) > MOST_TURNS:
                changes["mistake"] = ""
            reset |= changes.keys() - {"start_ranges"}
            runs.append(replace(run, training=replace(old, **changes)))
        history = self.history if set(objective_of(self.problem).names) == names else None
        return replace(self, problem=problem, runs=tuple(runs), history=history), sorted(reset)


def _check(training: Training, objective: Objective) -> None:
    rates = training.rate if isinstance(training.rate, dict) else {}
    names = listed(objective.names)
    starts = {**training.start, **training.start_ranges}
    for what, given in ("start", starts), ("learning rate", rates):
        if unknown := [name for name in given if name not in objective.names]:
            raise InputError(f"The {what} names '{unknown[0]}', but the parameters are: {names}.")
    if isinstance(training.rate, dict) and (missing := set(objective.names) - rates.keys()):
        raise InputError(f"The learning rate of {min(missing)} is missing. Give one for: {names}.")
    if training.mistake == "one-by-one" and len(objective.names) > MOST_TURNS:
        raise InputError(f"At most {MOST_TURNS} parameters can be updated one by one.")
    if training.batch and not objective.rows:
        raise InputError("A surface has no rows to draw a batch from. Give it gradient noise.")
