"""A study as seen through a view: what every plot is made from."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from gdstudio.analysis.plane import Plane, pair_plane, path_plane
from gdstudio.arrays import Array
from gdstudio.experiment.study import Result, Study
from gdstudio.experiment.view import Box, View
from gdstudio.figures.marks import Entry, Line, Playhead, Points
from gdstudio.figures.palette import LIGHT, Palette
from gdstudio.problems.fitting import FitObjective
from gdstudio.training.trajectory import Trajectory, Unit


@dataclass(frozen=True, eq=False)
class Shown:
    """A run on show."""

    index: int
    name: str
    colour: str
    selected: bool
    result: Result
    unit: Unit

    @property
    def trajectory(self) -> Trajectory:
        return self.result.trajectory

    @property
    def diverged(self) -> bool:
        verdict = self.result.verdict
        if verdict:
            return verdict.status == "diverged"
        return not self.trajectory.loss[-1] <= self.trajectory.loss[0]

    def step_at(self, playhead: Playhead) -> int:
        return self.trajectory.step_at(playhead, self.unit)

    def line(self, x: Array, y: Array) -> Line:
        return Line(x, y, self.colour, 2.2 if self.selected else 1.4, escapes=self.diverged)

    def ball(self, locate: "Locate", playhead: Playhead, ground: str, size: float = 10) -> Points:
        """Where the run is at the playhead, or last was if it has overflowed."""
        step = self.step_at(playhead)
        x, y = locate(self.trajectory, step)
        if step and (math.isnan(x) or math.isnan(y)):
            x, y = locate(self.trajectory, step - 1)
        return Points(x, y, self.colour, size + 2 * self.selected, outline=ground, pinned=True)


Locate = Callable[[Trajectory, Any], Any]  # the x and y of a step, a slice or an array of steps


@dataclass(frozen=True, eq=False)
class Scene:
    study: Study
    view: View
    palette: Palette = LIGHT

    @cached_property
    def selected(self) -> Shown:
        """The selected run, even if it is hidden."""
        return self._shown(min(self.view.selected, len(self.study.results) - 1), selected=True)

    @cached_property
    def runs(self) -> list[Shown]:
        """The runs on show, with the selected one last so that it is drawn on top."""
        others = [self._shown(i) for i in self.study.shown if i != self.selected.index]
        return others + [self.selected] * (self.selected.index in self.study.shown)

    @property
    def legend(self) -> list[Entry]:
        return [Entry(run.name, run.colour) for run in sorted(self.runs, key=lambda run: run.index)]

    def moment(self, playhead: Playhead) -> str:
        """Such as "step 14 of 2,000"."""
        end = self.study.end(self.view.unit)
        now, end_text = (
            f"{value:,.3f}".rstrip("0").rstrip(".")
            for value in (end if playhead is None else min(playhead, end), end)
        )
        return f"{self.view.unit} {now} of {end_text}"

    def caption(self, playhead: Playhead, timed: bool = True) -> str:
        title, moment = self.study.experiment.title, self.moment(playhead) * timed
        return f"{title}: {moment}" if title and timed else title or moment.capitalize()

    @cached_property
    def plane(self) -> Plane:
        """What the landscape shows of two or more parameters."""
        objective, optimum, wanted = self.study.objective, self.study.optimum, self.view.plane
        names, path = objective.names, self.selected.trajectory.params
        pair = (0, 1)
        if isinstance(wanted, tuple) and set(wanted) <= set(names) and wanted[0] != wanted[1]:
            pair = names.index(wanted[0]), names.index(wanted[1])
        elif len(names) > 2 and (wanted == "path" or not optimum):
            return path_plane(path)
        through = optimum.point if optimum else path[0 if self.selected.diverged else -1]
        return pair_plane(objective, pair, through)

    def ranges_that_suit(self, study: Study, view: View) -> dict[str, Box]:
        """Which of the chosen ranges still make sense once the problem has changed."""
        old, new = self.study.objective, study.objective
        kept = dict(view.ranges) if old.labels == new.labels else {}
        if isinstance(old, FitObjective) and isinstance(new, FitObjective):
            same_columns = (old.data.inputs, old.data.target) == (new.data.inputs, new.data.target)
            box = view.ranges.get("fit")
            rows = new.data.rows.array[:, :2]
            if (
                box
                and same_columns
                and _holds(box, rows.min(axis=0))
                and _holds(box, rows.max(axis=0))
            ):
                kept["fit"] = box
            else:
                kept.pop("fit", None)
        box = kept.get("landscape")
        if box and study.optimum and len(new.names) == 2 and not _holds(box, study.optimum.point):
            del kept["landscape"]
        return {name: box for name, box in kept.items() if name in ("landscape", "fit")}

    def _shown(self, index: int, selected: bool = False) -> Shown:
        study = self.study
        colour = self.palette.run(study.experiment.runs[index].colour)
        result, view = study.results[index], self.view
        if view.concealed:  # every plot then knows only what has happened so far
            so_far = result.trajectory.until(result.trajectory.step_at(view.playhead, view.unit))
            result = replace(result, trajectory=so_far, verdict=None, crowd=())
        return Shown(index, study.names[index], colour, selected, result, view.unit)


def _holds(box: Box, point: Array) -> bool:
    return all(low <= value <= high for (low, high), value in zip(box, point, strict=True))


def told_apart(lines: list[Line]) -> list[Line]:
    """Break up each line that would hide an earlier one, so that both colours show."""
    shares, samples = np.arange(12) / 11, np.empty((len(lines), 24))
    for sample, line in zip(samples, lines, strict=True):
        some = (shares * (len(line.x) - 1)).astype(int)
        sample[:12], sample[12:] = line.x[some], line.y[some]
    with np.errstate(all="ignore"):
        same = (np.abs(samples[:, None] - samples) <= 2e-3 * np.abs(samples)).all(axis=-1)
    covered = np.tril(same, -1).sum(axis=1).tolist()
    return [
        replace(line, dash=(3 / n, 3)) if n else line
        for line, n in zip(lines, covered, strict=True)
    ]
