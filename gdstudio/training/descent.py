"""The training loop, run a short stretch at a time so that it can be watched and cancelled."""

from bisect import bisect
from operator import itemgetter

import numpy as np

from gdstudio.arrays import Array
from gdstudio.errors import InputError
from gdstudio.notation import counted
from gdstudio.problems.fitting import FitObjective
from gdstudio.problems.objective import Objective
from gdstudio.training import stopping
from gdstudio.training.batches import Batches
from gdstudio.training.settings import Training
from gdstudio.training.steppers import Carry, Moment, Searcher, Stretch, stepper_for, taking_over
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


def step_cost(objective: Objective, training: Training) -> float:
    """In microseconds. It comes from sizes, not a clock, so every machine does the same work."""
    numbers = objective.cost + min(training.batch or 0, objective.rows) + 25 * bool(training.batch)
    microseconds = 2 + min(numbers, 25) * (numbers > 8) + numbers / 50
    return microseconds if training.needs_rate else 100 + 10 * microseconds


class Descent:
    """One run, from `start` at `rate`. Both have an entry for each parameter, as trained.

    A branch is given its `parent`'s trajectory, which must reach the branch unless it has ended.
    """

    def __init__(
        self,
        objective: Objective,
        training: Training,
        start: Array,
        rate: Array,
        parent: Trajectory | None = None,
    ) -> None:
        self.objective, self.training, self.parent = objective, training, parent
        self.batches = Batches(objective, training.batch, training.seed)
        self.ending: stopping.Ending = ""
        self._count = 0  # entries recorded
        if parent and training.branch:
            self._count = min(training.branch.step, parent.steps, training.steps)
            self.stepper, self._carry = taking_over(
                parent.moment(self._count), training, self.batches, rate
            )
        else:
            self.stepper = stepper_for(training, self.batches, rate)
            self._carry = self.stepper.begin(start)
        self._checkpoints: list[tuple[int, Carry]] = []
        self._first = self._count

        # The system lends memory only as it is written to, so a run that ends early costs little.
        entries = training.steps + 1
        self._params = np.empty((entries, len(start)))
        self._loss, self._gradient_size = np.empty(entries), np.empty(entries)
        holds_out = isinstance(objective, FitObjective) and objective.held_out
        self._held_out_loss = np.empty(entries) if holds_out else None
        searches = any(not t.needs_rate for t in training.lineage)
        self._evaluations = np.zeros(entries + 1) if searches else None
        if parent:
            self._inherit(parent)

    def _inherit(self, parent: Trajectory) -> None:
        n = self._first
        self._params[:n], self._loss[:n] = parent.params[:n], parent.loss[:n]
        self._gradient_size[:n] = parent.gradient_size[:n]
        if self._held_out_loss is not None and parent.held_out_loss is not None:
            self._held_out_loss[:n] = parent.held_out_loss[:n]
        if self._evaluations is not None:
            self._evaluations[: n + 1] = parent.positions("evaluation")[: n + 1]

    @property
    def trajectory(self) -> Trajectory:
        """The entries so far. Later steps only add to the arrays behind it, so it never changes."""
        n, first, parent, epochs = self._count, self._first, self.parent, None
        if parent and (parent.epochs is not None or parent.batches.size != self.batches.size):
            before = parent.positions("epoch")[: first + 1]
            epochs = np.append(
                before, before[-1] + np.arange(1, n - first) / self.batches.per_epoch
            )
        held_out, evaluations = (
            None if column is None else column[:n]
            for column in (self._held_out_loss, self._evaluations)
        )
        columns = self._params[:n], self._loss[:n], self._gradient_size[:n], held_out
        return Trajectory(
            *columns, evaluations, epochs, self.batches, self.ending, self.moment, first
        )

    @np.errstate(all="ignore")
    def moment(self, step: int) -> Moment:
        """The run's whole state at a recorded step, taken again from the checkpoint before it."""
        if self.parent and step < self._first:
            return self.parent.moment(step)
        first, carry = self._checkpoints[bisect(self._checkpoints, step, key=itemgetter(0)) - 1]
        return Moment(
            self.stepper,
            self.stepper.take(carry, first, step - first)[1] if step > first else carry,
        )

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
        self._checkpoints.append((first, self._carry))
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
        if self._evaluations is not None:
            each = np.ones(kept) if stretch.evaluations is None else stretch.evaluations[:kept]
            spent = self._evaluations[first] + each.cumsum()
            self._evaluations[first + 1 : first + kept + 1] = spent
        self._count, self.ending = first + kept, ending

    def _stretch_length(self) -> int:
        length = int(8000 / step_cost(self.objective, self.training))
        if self.training.tolerance != 0:  # steps beyond the end are wasted, so begin with a few
            length = min(length, max(128 if self.training.needs_rate else 4, self._count))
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
            if self._count == self._first:
                move[0], still[0] = np.inf, False  # no move of this run's led to its start
            done = stopping.settled(self.objective, params, move, loss, gradient)
            if isinstance(self.stepper, Searcher) and not self.batches.random:
                done |= still  # it found no better point, and would find none again
        if (ends := overflowed | done).any():
            last = int(ends.argmax())
            return last + 1, "overflow" if overflowed[last] else "tolerance"
        return len(loss), "limit" if self._count + len(loss) > self.training.steps else ""
