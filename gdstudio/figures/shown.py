"""A run as the plots see it: its name, its colour, its line and its ball."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gdstudio.arrays import Array
from gdstudio.experiment.study import Result
from gdstudio.figures.marks import Line, Playhead, Points
from gdstudio.training.trajectory import Trajectory, Unit

Locate = Callable[[Trajectory, Any], Any]  # the x and y of a step, a slice or an array of steps


@dataclass(frozen=True, eq=False)
class Shown:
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
        return Line(x, y, self.colour, self._width)

    def path(self, x: Array, y: Array) -> Line:
        """A line with a point for each step, which may leave the view for good."""
        return Line(x, y, self.colour, self._width, escapes=self.diverged)

    def ball(self, locate: Locate, playhead: Playhead, ground: str, size: float = 10) -> Points:
        """Where the run is at the playhead, or last was if it has overflowed."""
        step = self.step_at(playhead)
        x, y = locate(self.trajectory, step)
        if step and (math.isnan(x) or math.isnan(y)):
            x, y = locate(self.trajectory, step - 1)
        return Points(x, y, self.colour, size + 2 * self.selected, outline=ground, pinned=True)

    @property
    def _width(self) -> float:
        return 2.2 if self.selected else 1.4
