"""The ways to line a history up with a run: a file seldom says how it was recorded."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from gdstudio.arrays import Array, Indices
from gdstudio.data.scaling import Scaling
from gdstudio.diagnosis.checking.records import LOSS, Layout, Record
from gdstudio.experiment.study import Result

_STRIDES = (2, 3, 4, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000)


@dataclass(frozen=True, eq=False)
class Alignment:
    layout: Layout
    steps: Indices  # the number of updates behind each row
    scaling: Scaling | None  # given if the file holds standardized parameters
    start: Array  # in the file's units
    from_row: bool  # the start is the first row, and so only as exact as that is written
    oddness: int  # 0 for the steps as written, 1 if they are shifted, 2 for a guessed stride

    @property
    def params(self) -> list[int]:
        return [i for i in self.layout if i != LOSS]

    def laid_out(self, values: Array) -> Array:
        """The file's columns as the parameters and then the loss, with NaN for those it lacks."""
        columns = np.full((len(values), len(self.start) + 1), np.nan)
        columns[:, list(self.layout)] = values[:, list(self.layout.values())]
        return columns

    def to_own(self, points: Array) -> Array:
        return self.scaling.to_own(points) if self.scaling else points


def alignments_of(record: Record, result: Result, scaling: Scaling | None) -> list[Alignment]:
    """The likeliest first. `scaling` is that of the space that the user trained in."""
    objective = result.trajectory.batches.objective
    ours = objective.to_own(result.trajectory.params[0])
    timings, found = _timings(record, result), []
    for layout, units in product(record.layouts, dict.fromkeys([None, scaling])):
        params = [i for i in layout if i != LOSS]
        if units and not params:
            continue
        start = units.to_trained(ours) if units else ours
        for known in (start, 0 * start) if start.any() else (start,):
            found += [Alignment(layout, s, units, known, False, odd) for s, odd in timings]
        first = start.copy()
        first[params] = record.values[0, [layout[i] for i in params]]
        if params and (np.abs(first) < 1e150).all():
            shifted = {(s - s[0]).tobytes(): (s - s[0], odd) for s, odd in reversed(timings)}
            found += [Alignment(layout, s, units, first, True, odd) for s, odd in shifted.values()]
    return sorted(found, key=lambda alignment: (alignment.from_row, alignment.oddness))


def _timings(record: Record, result: Result) -> list[tuple[Indices, int]]:
    """A loop may count steps or epochs, from 0 or 1, and record before or after its update."""
    rows, budget = len(record.values), result.training.steps
    counts = np.arange(rows) if record.counter is None else np.minimum(record.counter, 1e12)
    timings = [
        ((counts.astype(np.intp) + shift) * per, int(shift != 0 or per != 1))
        for per in dict.fromkeys([1, result.trajectory.batches.per_epoch])
        for shift in (0, 1, -1)
        if counts[0] + shift >= 0
    ]
    if record.counter is None:
        for stride in sorted({*_STRIDES, budget // rows, budget // (rows - 1)} - {0, 1}):
            firsts = {0, 1, stride - 1, stride} if stride * (rows - 1) <= budget else set()
            timings += [(first + stride * np.arange(rows), 2) for first in sorted(firsts)]
    return timings
