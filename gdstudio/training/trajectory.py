"""The record of a run. Entry 0 is the start, and entry k the state after k updates."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from gdstudio.arrays import Array
from gdstudio.training.batches import Batches
from gdstudio.training.stopping import Ending

Unit = Literal["step", "epoch", "evaluation"]
_COLUMNS = ("params", "loss", "gradient_size", "held_out_loss", "evaluations")


@dataclass(frozen=True, eq=False)
class Trajectory:
    params: Array  # in the space trained in
    loss: Array  # on all rows
    gradient_size: Array  # the length of the gradient on all rows
    held_out_loss: Array | None
    evaluations: Array | None  # made so far; None if that is the number of steps
    batches: Batches
    ending: Ending

    @property
    def steps(self) -> int:
        return len(self.loss) - 1

    @cached_property
    def own_params(self) -> Array:
        """The parameters in the data's own units."""
        return self.batches.objective.to_own(self.params)

    @property
    def epoch_losses(self) -> Array:
        """The loss at the start and after each whole epoch."""
        return self.loss[:: self.batches.per_epoch]

    def until(self, step: int) -> "Trajectory":
        """The run as it would have been with that step as its limit."""
        columns = {k: v[: step + 1] for k in _COLUMNS if (v := getattr(self, k)) is not None}
        return replace(self, ending="limit", **columns)

    def positions(self, unit: Unit) -> Array:
        """Where each entry lies on an axis that counts in `unit`."""
        if unit == "evaluation" and self.evaluations is not None:
            return self.evaluations
        steps = np.arange(len(self.loss), dtype=np.float64)
        return steps / self.batches.per_epoch if unit == "epoch" else steps

    def position(self, step: int, unit: Unit) -> float:
        if unit == "evaluation" and self.evaluations is not None:
            return float(self.evaluations[step])
        return step / self.batches.per_epoch if unit == "epoch" else float(step)

    def step_at(self, position: float | None, unit: Unit) -> int:
        """The last entry at or before a position. A finished run holds its last frame."""
        if position is None:
            return self.steps
        if unit == "evaluation" and self.evaluations is not None:
            return int(np.searchsorted(self.evaluations, position, "right")) - 1
        steps = position * (self.batches.per_epoch if unit == "epoch" else 1)
        return int(min(steps + 1e-6, self.steps))  # k / n × n may round to just under k
