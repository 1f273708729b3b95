"""The training loop, run a short stretch at a time so that it can be watched and cancelled."""

import numpy as np

from gdstudio.arrays import Array
from gdstudio.errors import InputError
from gdstudio.notation import counted
from gdstudio.problems.fitting import FitObjective
from gdstudio.problems.objective import Objective
from gdstudio.training import stopping
from gdstudio.training.batches import Batches
from gdstudio.training.optimizers import OPTIMIZERS
from gdstudio.training.settings import Training
from gdstudio.training.steppers import Replayer, Searcher, Stretch
from gdstudio.training.trajectory import Trajectory
from gdstudio.work import Work, complete

MOST_VALUES = 50_000_000  # steps × parameters: 400 MB of history


def check_history(objective: Objective, training: Training, starts: int) -> None:
    most = MOST_VALUES // (len(objective.names) * starts)
    if training.steps > most:
        size = counted(len(objective.names), "parameter") + f" and {starts} starts" * (starts > 1)
        raise InputError(
            f"With {size}, the steps must be at most {most:,}, not {training.steps:,}."
        )


class Descent:
    """One run, from `start` at `rate`. Both have an entry for each parameter, as trained."""

    def __init__(self, objective: Objective, training: Training, start: Array, rate: Array) -> None:
        self.objective, self.training = objective, training
        self.batches = Batches(objective, training.batch, training.seed)
        search = OPTIMIZERS[training.optimizer].search
        self.stepper = (
            Searcher(search, self.batches) if search else Replayer(training, self.batches, rate)
        )
        self.ending: stopping.Ending = ""
        self._carry = self.stepper.begin(start)
        self._count = 0  # entries recorded

        # The system lends memory only as it is written to, so a run that ends early costs little.
        entries = training.steps + 1
        self._params = np.empty((entries, len(start)))
        self._loss, self._gradient_size = np.empty(entries), np.empty(entries)
        holds_out = isinstance(objective, FitObjective) and objective.held_out
        self._held_out_loss = np.empty(entries) if holds_out else None
        self._evaluations = np.zeros(entries + 1) if search else None

    @property
    def trajectory(self) -> Trajectory:
        """The entries so far. Later steps only add to the arrays behind it, so it never changes."""
        n = self._count
        held_out, evaluations = (
            None if column is None else column[:n]
            for column in (self._held_out_loss, self._evaluations)
        )
        columns = self._params[:n], self._loss[:n], self._gradient_size[:n]
        return Trajectory(*columns, held_out, evaluations, self.batches, self.ending)

    def run(self) -> Work[Trajectory]:
        while not self.ending:
            self.advance()
            yield
        return self.trajectory

    def finish(self) -> Trajectory:
        return complete(self.run())

    @np.errstate(all="ignore")  # overflow is a result here, not a fault
    def advance(self) -> None:
        """Take a few milliseconds' worth of steps."""
        first = self._count
        stretch, self._carry = self.stepper.take(self._carry, first, self._stretch_length())
        loss, gradient = stretch.loss, stretch.gradient
        if self.batches.random:  # the steps saw only their batches
            loss, gradient = self.objective.slope(stretch.params)

        kept, ending = self._find_end(stretch, loss, gradient)
        new = slice(first, first + kept)
        self._params[new], self._loss[new] = stretch.params[:kept], loss[:kept]
        self._gradient_size[new] = np.hypot.reduce(np.abs(gradient[:kept]), axis=1)
        if self._held_out_loss is not None and isinstance(self.objective, FitObjective):
            self._held_out_loss[new] = self.objective.held_out_loss(stretch.params[:kept])
        if self._evaluations is not None and stretch.evaluations is not None:
            spent = self._evaluations[first] + stretch.evaluations[:kept].cumsum()
            self._evaluations[first + 1 : first + kept + 1] = spent
        self._count, self.ending = first + kept, ending

    def _stretch_length(self) -> int:
        """Estimated from sizes, never from a clock, so that every machine does the same work."""
        cost = self.objective.cost + self.batches.random * self.batches.size
        microseconds = 2 + min(cost, 25) * (cost > 8) + cost / 50
        searching = isinstance(self.stepper, Searcher)
        length = int(8000 / (100 + 10 * microseconds if searching else microseconds))
        if self.training.tolerance != 0:  # steps beyond the end are wasted, so begin with a few
            length = min(length, max(4 if searching else 128, self._count))
        if self.batches.random:
            length = min(length, self.batches.per_block - self._count % self.batches.per_block)
        return min(max(length, 1), self.training.steps + 1 - self._count)

    def _find_end(
        self, stretch: Stretch, loss: Array, gradient: Array
    ) -> tuple[int, stopping.Ending]:
        """How many of the stretch's entries belong to the run, and why it ends there."""
        params, tolerance = stretch.params, self.training.tolerance
        overflowed = stopping.overflowed(params, loss)
        if tolerance is not None:
            done = stopping.under_tolerance(stretch.gradient, tolerance)
        else:
            before = self._params[self._count - 1] if self._count else params[0]
            move = np.diff(params, axis=0, prepend=before[None])
            still = np.asarray(~move.any(axis=1))
            if not self._count:
                move[0], still[0] = np.inf, False  # no move led to the start
            done = stopping.settled(self.objective, params, move, loss, gradient)
            if isinstance(self.stepper, Searcher) and not self.batches.random:
                done |= still  # it found no better point, and would find none again
        if (ends := overflowed | done).any():
            last = int(ends.argmax())
            return last + 1, "overflow" if overflowed[last] else "tolerance"
        return len(loss), "limit" if self._count + len(loss) > self.training.steps else ""
