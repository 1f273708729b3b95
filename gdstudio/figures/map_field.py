"""Surveying a map: ever finer grids of runs over the part in view, within a budget."""

import math
from collections.abc import Generator, Hashable
from dataclasses import dataclass, replace

import msgspec.structs
import numpy as np

from gdstudio.analysis.basins import basins_of, best_minima
from gdstudio.analysis.flock import weight
from gdstudio.analysis.maps import grid_points, outcomes_of
from gdstudio.analysis.sweep import Sweep
from gdstudio.arrays import Array
from gdstudio.experiment.dials import Dial
from gdstudio.figures.map_marks import Chart, in_view, spread
from gdstudio.figures.marks import Mark
from gdstudio.figures.palette import Palette
from gdstudio.figures.viewport import Viewport
from gdstudio.work import quietly

# Work is estimated from sizes, never from a clock, so that every machine draws the same map.
_BUDGETS = (0.012, 0.25, 2.0, 12.0)  # roughly seconds on one core, for each pass
_FEWEST = 36  # runs in a pass
_MOST_BATCHES = 12  # each size is a loop of its own
_TURN = 40e-6  # seconds that a step takes, however few runs go side by side


def _seconds_a_step(sweep: Sweep) -> float:
    """For one run."""
    seconds = 2e-8 * weight(sweep)
    return seconds if sweep.training.needs_rate else 1e-4 + seconds * min(4 * len(sweep.start), 40)


def within_budget(sweep: Sweep, dials: tuple[Dial, ...], seconds: float = _BUDGETS[-1]) -> Sweep:
    """The sweep with no more steps than the coarsest map can afford."""
    by_batch = any(dial.whole for dial in dials)
    loops = min(sweep.objective.rows, _MOST_BATCHES) if by_batch else 1
    each = _FEWEST * _seconds_a_step(_typical(sweep, dials)) + _TURN * loops
    most = int(float(f"{max(seconds / each, 1):.1g}"))
    if sweep.training.steps <= most:
        return sweep
    return replace(sweep, training=msgspec.structs.replace(sweep.training, steps=most))


def _typical(sweep: Sweep, dials: tuple[Dial, ...]) -> Sweep:
    return sweep.at({dial.name: dial.allowed[1] // 4 or 1 for dial in dials if dial.whole})


@dataclass(frozen=True, eq=False)
class Runs:
    """A field in which each cell is a whole run."""

    sweep: Sweep
    dials: tuple[Dial, ...]
    by_basin: bool
    palette: Palette

    @property
    def subject(self) -> Hashable:
        return self.sweep.subject(tuple(dial.name for dial in self.dials)), self.palette

    def survey(self, viewport: Viewport, finest: float) -> Generator[list[Mark] | None, None, None]:
        chart = Chart(self.dials, viewport, self.palette)
        if not all(low < high for low, high in chart.box):
            yield [chart.note("No run can have these values")]
            return
        minima, marks, done = best_minima(self.sweep), list[Mark](), 0
        each, steps = _seconds_a_step(_typical(self.sweep, self.dials)), self.sweep.training.steps
        for budget in _BUDGETS:
            # The first look is also cut short, since even a few runs take long over many steps.
            sweep = self.sweep if marks else within_budget(self.sweep, self.dials, 2 * budget)
            runs = budget / (each * (min(steps, sweep.training.steps) + 30))
            values = self._values(chart, finest, max(runs, _FEWEST))
            if (count := math.prod(map(len, values.values()))) < 1.5 * done:
                continue
            if marks:
                yield [*marks, chart.note("Sharpening…")]
            points, basins = grid_points(values), None
            outcomes = yield from quietly(outcomes_of(sweep, points))
            if self.by_basin:
                basins = yield from basins_of(sweep, points, outcomes, minima)
            marks = chart.marks(sweep, values, outcomes, basins)
            if sweep is self.sweep or outcomes.steps.max() < sweep.training.steps:
                done, steps = count, int(outcomes.steps.mean())
        yield marks

    def _values(self, chart: Chart, finest: float, runs: float) -> dict[str, Array]:
        """Each axis's values, for about so many runs in all."""
        viewport, axes = chart.viewport, dict(zip(self.dials, chart.axes, strict=False))
        pixels = dict(zip(self.dials, (viewport.width, viewport.height), strict=False))
        values = {}
        for dial in filter(lambda dial: dial.whole, self.dials):
            low, high = dial.nearest(np.array(in_view(dial, axes[dial])))
            space = np.linspace if high - low < _MOST_BATCHES else np.geomspace
            values[dial] = np.unique(space(low, high, _MOST_BATCHES).round())
            runs /= len(values[dial])
            del pixels[dial]
        for dial, length in pixels.items():
            cell = max(finest, (math.prod(pixels.values()) / runs) ** (1 / len(pixels)))
            count, axis = max(int(length / cell), 2), axes[dial]
            values[dial] = dial.nearest(spread(axis, in_view(dial, axis), 2 * count + 1)[1::2])
        return {dial.name: values[dial] for dial in self.dials}
