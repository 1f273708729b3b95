"""The arrays that a run fills as it goes."""

from collections.abc import Callable

import numpy as np

from gdstudio.arrays import Array, lengths
from gdstudio.problems.fitting import FitObjective
from gdstudio.training.batches import Batches
from gdstudio.training.settings import Training
from gdstudio.training.skipping import Measured
from gdstudio.training.steppers import Moment, Stretch
from gdstudio.training.stopping import Ending
from gdstudio.training.trajectory import Trajectory


class Record:
    """A branch's record begins with the first `branched` entries of its parent."""

    def __init__(
        self, batches: Batches, training: Training, parent: Trajectory | None, branched: int
    ) -> None:
        self._batches, self._branched, self.count = batches, branched, branched
        objective, entries = batches.objective, training.steps + 1
        # The system lends memory only as it is written to, so a run that ends early costs little.
        self.params = np.empty((entries, len(objective.names)))
        self.loss, self._gradient_size = np.empty(entries), np.empty(entries)
        self._skipped = np.zeros(entries, bool)
        holds_out = isinstance(objective, FitObjective) and objective.held_out
        self._held_out_loss = np.empty(entries) if holds_out else None
        searches = any(not t.needs_rate for t in training.lineage)
        self._evaluations = np.zeros(entries + 1) if searches else None
        self.earlier_epochs: Array | None = None  # only if a branch has changed their length
        if parent:
            self._inherit(parent)

    def _inherit(self, parent: Trajectory) -> None:
        n = self._branched
        self.params[:n], self.loss[:n] = parent.params[:n], parent.loss[:n]
        self._gradient_size[:n], self._skipped[:n] = parent.gradient_size[:n], parent.skipped[:n]
        if self._held_out_loss is not None and parent.held_out_loss is not None:
            self._held_out_loss[:n] = parent.held_out_loss[:n]
        if self._evaluations is not None:
            self._evaluations[: n + 1] = parent.positions("evaluation")[: n + 1]
        if parent.epochs is not None or parent.batches.size != self._batches.size:
            self.earlier_epochs = parent.positions("epoch")[: n + 1]

    def add(self, stretch: Stretch, found: Measured) -> None:
        """Record these steps. The measurements may go on beyond them."""
        first, count, objective = self.count, len(stretch.params), self._batches.objective
        new = slice(first, first + count)
        self.params[new], self.loss[new] = stretch.params, found.loss[:count]
        self._gradient_size[new] = lengths(found.gradient[:count])
        if found.skipped is not None:
            self._skipped[new] = found.skipped[:count]
        if self._held_out_loss is not None and isinstance(objective, FitObjective):
            measured = ~self._skipped[new]
            self._held_out_loss[new][measured] = objective.held_out_loss(stretch.params[measured])
        if self._evaluations is not None:
            each = np.ones(count) if stretch.evaluations is None else stretch.evaluations
            self._evaluations[first + 1 : new.stop + 1] = self._evaluations[first] + each.cumsum()
        self.count = new.stop
        if self._skipped[new].any():
            self._bridge(first)

    def _bridge(self, first: int) -> None:
        """Give the skipped steps from `first` on values between those of their neighbours."""
        steps = np.arange(first - 1, self.count)  # a run's first step is never skipped
        steps = steps[steps >= self._branched]
        gaps, known = steps[self._skipped[steps]], steps[~self._skipped[steps]]
        for column in self._gradient_size, self._held_out_loss:
            if column is not None:
                column[gaps] = np.interp(gaps, known, column[known])

    def trajectory(self, ending: Ending, moment: Callable[[int], Moment]) -> Trajectory:
        """The entries so far. Later steps only add to the arrays behind it, so it never changes."""
        n, epochs = self.count, self.earlier_epochs
        if epochs is not None:
            later = np.arange(1, n - self._branched) / self._batches.per_epoch
            epochs = np.append(epochs, epochs[-1] + later)
        return Trajectory(
            params=self.params[:n],
            loss=self.loss[:n],
            gradient_size=self._gradient_size[:n],
            held_out_loss=None if self._held_out_loss is None else self._held_out_loss[:n],
            skipped=self._skipped[:n],
            evaluations=None if self._evaluations is None else self._evaluations[:n],
            epochs=epochs,
            batches=self._batches,
            ending=ending,
            moment=moment,
            branched=self._branched,
        )
