"""Moving the playhead: by a step, by an epoch, and along a scrubber."""

import math
from dataclasses import dataclass

from gdstudio.experiment.study import Study
from gdstudio.training.trajectory import Trajectory, Unit


@dataclass(frozen=True)
class Timeline:
    """Positions count in `unit`. A step is one of the selected run's, for as long as that lasts."""

    study: Study
    unit: Unit
    selected: int

    @property
    def end(self) -> float:
        return self.study.end(self.unit)

    @property
    def _runs(self) -> list[Trajectory]:
        order = sorted(self.study.shown, key=lambda index: index != self.selected)
        return [self.study.results[index].trajectory for index in order]

    @property
    def _stride(self) -> float:
        return 1 / self._runs[0].batches.per_epoch if self.unit == "epoch" and self._runs else 1.0

    def resolved(self, position: float | None) -> float:
        return self.end if position is None else min(position, self.end)

    def after(self, position: float | None, by_epoch: bool = False) -> float:
        now = self.resolved(position)
        for run in self._runs:
            step, stride = run.step_at(now, self.unit), run.batches.per_epoch if by_epoch else 1
            if step < run.steps:
                return run.position(min((step // stride + 1) * stride, run.steps), self.unit)
        return self.end

    def before(self, position: float | None, by_epoch: bool = False) -> float:
        now = self.resolved(position)
        for run in self._runs:
            if run.position(run.steps, self.unit) >= now:
                step, stride = run.step_at(now, self.unit), run.batches.per_epoch if by_epoch else 1
                step -= run.position(step, self.unit) >= now - 1e-9
                return run.position(max(step, 0) // stride * stride, self.unit)
        return 0.0

    def snapped(self, position: float) -> float:
        """The last position, at or before this one, at which some run has a step."""
        steps = ((run, run.step_at(max(position, 0.0), self.unit)) for run in self._runs)
        return max((run.position(step, self.unit) for run, step in steps), default=0.0)

    # Most happens early, so a scrubber is logarithmic, and playback speeds up as it goes.

    def to_share(self, position: float | None) -> float:
        knee = 3 * self._stride
        return math.log1p(self.resolved(position) / knee) / (math.log1p(self.end / knee) or 1)

    def from_share(self, share: float) -> float:
        knee = 3 * self._stride
        position = knee * math.expm1(share * math.log1p(self.end / knee))
        return self.end if share >= 1 else self.snapped(position + self._stride / 2)

    def played(self, position: float, seconds: float) -> float:
        return position + seconds * max(4 * self._stride, 0.4 * position)
