"""The training loop, run a short stretch at a time so that it can be watched and cancelled."""

from bisect import bisect
from operator import itemgetter

import numpy as np

from gdstudio.arrays import Array
from gdstudio.errors import InputError
from gdstudio.notation import counted
from gdstudio.problems.objective import Objective
from gdstudio.training import stopping
from gdstudio.training.batches import Batches
from gdstudio.training.record import Record
from gdstudio.training.settings import Training
from gdstudio.training.skipping import Measured, Skipper, worth_skipping
from gdstudio.training.steppers import Carry, Moment, Searcher, Stretch, stepper_for, taking_over
from gdstudio.training.trajectory import Trajectory
from gdstudio.work import Work

MOST_VALUES = 50_000_000  # steps × parameters: 400 MB of history
_STRETCH = 8000  # estimated microseconds of work between two yields


def check_history(objective: Objective, training: Training, starts: int) -> None:
    most = MOST_VALUES // (len(objective.names) * starts)
    if training.steps > most:
        size = counted(len(objective.names), "parameter")
        size += f" and {starts} starts" if starts > 1 else ""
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
    Given a `goal`, a run on large data may skip measuring its loss: see `skipping`.
    """

    def __init__(
        self,
        objective: Objective,
        training: Training,
        start: Array,
        rate: Array,
        parent: Trajectory | None = None,
        goal: float | None = None,
    ) -> None:
        self.objective, self.training, self.parent = objective, training, parent
        self.batches = Batches(objective, training.batch, training.seed)
        self.ending: stopping.Ending = ""
        self._first = 0  # its own first step
        if parent and training.branch:
            self._first = min(training.branch.step, parent.steps, training.steps)
            self.stepper, self._carry = taking_over(
                parent.moment(self._first), training, self.batches, rate
            )
        else:
            self.stepper = stepper_for(training, self.batches, rate)
            self._carry = self.stepper.begin(start)
        self._checkpoints: list[tuple[int, Carry]] = []
        self._record = record = Record(self.batches, training, parent, self._first)

        self._left: Stretch | None = None  # steps that are taken, but not yet recorded
        self._skipper = None
        if goal is not None and worth_skipping(self.batches) and record.earlier_epochs is None:
            arrived = (record.loss[: self._first] < goal).any()
            allowance = max(1, int(_STRETCH / step_cost(objective, training)))
            judged = self._first + stopping.sampled_steps(training.steps - self._first)
            self._skipper = Skipper(self.batches, -np.inf if arrived else goal, judged, allowance)

    @property
    def trajectory(self) -> Trajectory:
        return self._record.trajectory(self.ending, self.moment)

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

    @np.errstate(all="ignore")  # overflow is a result here, not a fault
    def advance(self) -> None:
        """Take a few milliseconds' worth of steps."""
        stretch, found = self._measured_stretch()
        kept, self.ending = self._find_end(stretch, found.loss, found.gradient)
        self._record.add(stretch.part(slice(kept)), found)

    def _measured_stretch(self) -> tuple[Stretch, Measured]:
        first, stretch = self._record.count, self._left
        if stretch is None:
            self._checkpoints.append((first, self._carry))
            stretch, self._carry = self.stepper.take(self._carry, first, self._stretch_length())
        if not self.batches.random:
            return stretch, Measured(stretch.loss, stretch.gradient)
        if not self._skipper:
            return stretch, Measured(*self.objective.slope(stretch.params))
        ends = stopping.overflowed(stretch.params, stretch.loss)
        if self.training.tolerance is None:  # batches settle only where they fit every row
            ends |= stretch.loss <= 100 * stopping.visible_gain(self.objective, stretch.loss)
        else:
            ends |= stopping.under_tolerance(stretch.gradient, self.training.tolerance)
        found = self._skipper.measure(first, stretch.params, ends)
        reached = len(found.loss)
        self._left = stretch.part(slice(reached, None)) if reached < len(ends) else None
        return stretch.part(slice(reached)), found

    def _stretch_length(self) -> int:
        cost, count = step_cost(self.objective, self.training), self._record.count
        length = int(_STRETCH / (30 + cost / self.batches.per_epoch if self._skipper else cost))
        if self.training.tolerance != 0:  # steps beyond the end are wasted, so begin with a few
            length = min(length, max(128 if self.training.needs_rate else 4, count))
        if self.batches.random:
            length = min(length, self.batches.per_block - count % self.batches.per_block)
        return min(max(length, 1), self.training.steps + 1 - count)

    def _find_end(
        self, stretch: Stretch, loss: Array, gradient: Array
    ) -> tuple[int, stopping.Ending]:
        """How many of the stretch's entries belong to the run, and why it ends there."""
        params, tolerance, count = stretch.params, self.training.tolerance, self._record.count
        overflowed = stopping.overflowed(params, loss)
        if tolerance is not None:
            done = stopping.under_tolerance(stretch.gradient, tolerance)
        else:
            before = self._record.params[count - 1] if count else params[0]
            move = np.diff(params, axis=0, prepend=before[None])
            still = np.asarray(~move.any(axis=1))
            if count == self._first:
                move[0], still[0] = np.inf, False  # no move of this run's led to its start
            done = stopping.settled(self.objective, params, move, loss, gradient)
            if isinstance(self.stepper, Searcher) and not self.batches.random:
                done |= still  # it found no better point, and would find none again
        if (ends := overflowed | done).any():
            last = int(ends.argmax())
            return last + 1, "overflow" if overflowed[last] else "tolerance"
        return len(loss), "limit" if count + len(loss) > self.training.steps else ""
