"""The record of a run. Entry 0 is the start, and entry k the state after k updates."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from gdstudio.arrays import Array, Indices, lengths
from gdstudio.notation import number
from gdstudio.problems.fitting import FitObjective
from gdstudio.training.batches import Batches
from gdstudio.training.outline import EXACT, extremes, glimpse
from gdstudio.training.steppers import Moment
from gdstudio.training.stopping import Ending
from gdstudio.work import Work

Unit = Literal["step", "epoch", "evaluation"]
_COLUMNS = ("params", "loss", "gradient_size", "held_out_loss", "skipped", "evaluations", "epochs")


@dataclass(frozen=True, eq=False)
class Trajectory:
    params: Array  # in the space trained in
    loss: Array  # on all rows
    gradient_size: Array  # the length of the gradient on all rows
    held_out_loss: Array | None
    skipped: NDArray[np.bool_]  # where those three are only interpolated, on large data
    evaluations: Array | None  # made so far; None if that is the number of steps
    epochs: Array | None  # None unless a branch changed their length
    batches: Batches
    ending: Ending
    moment: Callable[[int], Moment]
    branched: int  # the step from which its own settings apply

    @property
    def steps(self) -> int:
        return len(self.loss) - 1

    @cached_property
    def own_params(self) -> Array:
        """The parameters in the data's own units."""
        return self.batches.objective.to_own(self.params)

    @cached_property
    def outline(self) -> Indices:
        """The steps that a plot of the whole run needs."""
        count = len(self.loss)
        if not self.ending and count > EXACT:
            return glimpse(count)
        return extremes((self.loss, self.gradient_size, *self.params.T[:2]), 0, count)

    @property
    def epoch_losses(self) -> Array:
        """The loss at the start and after each whole epoch."""
        if self.epochs is None:
            return self.loss[:: self.batches.per_epoch]
        return self.loss[
            np.searchsorted(self.epochs, np.arange(int(self.epochs[-1] + 1e-9) + 1) - 1e-9)
        ]

    def exact(self, since: int = 0) -> Work["Trajectory"]:
        """The same run with every step from `since` on measured."""
        if not self.skipped[since:].any():
            return self
        objective, loss, size = self.batches.objective, self.loss.copy(), self.gradient_size.copy()
        held_out = None if self.held_out_loss is None else self.held_out_loss.copy()
        for step in since + np.flatnonzero(self.skipped[since:])[:, None]:
            loss[step], gradient = objective.slope(self.params[step])
            size[step] = lengths(gradient)
            if held_out is not None and isinstance(objective, FitObjective):
                held_out[step] = objective.held_out_loss(self.params[step])
            yield
        left = self.skipped & (np.arange(len(loss)) < since)
        return replace(self, loss=loss, gradient_size=size, held_out_loss=held_out, skipped=left)

    def loss_text(self, step: int) -> str:
        return f"≈ {number(self.loss[step], 3)}" if self.skipped[step] else number(self.loss[step])

    def batches_at(self, step: int) -> Batches:
        """In a branch, the steps before it drew their parent's batches."""
        return self.moment(step).stepper.batches if step < self.branched else self.batches

    def until(self, step: int) -> "Trajectory":
        """The run as it would have been with that step as its limit."""
        columns = {k: v[: step + 1] for k in _COLUMNS if (v := getattr(self, k)) is not None}
        return replace(self, ending="limit", **columns)

    def positions(self, unit: Unit, steps: Indices | None = None) -> Array:
        """Where some steps, or all, lie on an axis that counts in `unit`."""
        steps = np.arange(len(self.loss)) if steps is None else steps
        uneven = self._uneven(unit)
        return np.asarray(steps / self._per(unit) if uneven is None else uneven[steps])

    def position(self, step: int, unit: Unit) -> float:
        uneven = self._uneven(unit)
        return step / self._per(unit) if uneven is None else float(uneven[min(step, self.steps)])

    def step_at(self, position: float | None, unit: Unit) -> int:
        """The last entry at or before a position. A finished run holds its last frame."""
        if position is None:
            return self.steps
        if (uneven := self._uneven(unit)) is not None:
            return int(np.searchsorted(uneven, position + 1e-9, "right")) - 1
        return int(min(position * self._per(unit) + 1e-6, self.steps))  # k/n × n may fall short

    def _per(self, unit: Unit) -> int:
        return self.batches.per_epoch if unit == "epoch" else 1

    def _uneven(self, unit: Unit) -> Array | None:
        return {"step": None, "epoch": self.epochs, "evaluation": self.evaluations}[unit]
