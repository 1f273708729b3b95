"""Taking many steps in a row: by replaying the traced step, or by calling a search."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from gdstudio.arrays import Array
from gdstudio.autograd.replay import Replay, pack, pack_each
from gdstudio.problems.objective import Batch, traced
from gdstudio.training.batches import Batches
from gdstudio.training.optimizers import OPTIMIZERS
from gdstudio.training.probe import Probe
from gdstudio.training.searches import Search
from gdstudio.training.settings import Training
from gdstudio.training.update import assemble, step

Carry = Sequence[Any]  # what one step hands to the next; the parameters come first


class Stretch(NamedTuple):
    """For each of some steps: where it began, its batch's loss and gradient there, and its work."""

    params: Array
    loss: Array
    gradient: Array
    evaluations: Array | None = None  # None if every step takes one

    def part(self, some: slice) -> "Stretch":
        evaluations = None if self.evaluations is None else self.evaluations[some]
        return Stretch(self.params[some], self.loss[some], self.gradient[some], evaluations)


class Replayer:
    def __init__(self, training: Training, batches: Batches, rate: Array, delay: float = 0) -> None:
        self.training, self.batches, self.rate, self.delay = training, batches, rate, delay
        self.update, self.state, self.numbers = assemble(
            batches.objective.function, training, batches.per_epoch, delay
        )

    def begin(self, start: Array) -> Carry:
        state = [pack(np.full(start.shape, value)) for value in self.state.values()]
        return (pack(start), 1.0, *state)

    def values(self, carry: Carry) -> dict[str, Array]:
        """Everything that the update's lines are given, by name."""
        given = (*carry, self.rate, *self.numbers.values())
        return dict(zip(self.update.inputs, map(np.array, given), strict=True))

    def take(self, carry: Carry, first: int, count: int) -> tuple[Stretch, Carry]:
        fixed, results = [pack(self.rate), *self.numbers.values()], []
        if self.batches.random:
            parts = self._alike_batches(first, count)
        else:
            whole = self.batches.objective.whole
            fixed += map(pack, whole)
            parts = [(traced(step, self.update, self.shapes(whole)), [()] * count)]
        for replay, batches in parts:
            kept, carry = replay.scan(carry, fixed, batches)
            results.append(kept)
        loss, gradient, params = map(np.concatenate, zip(*results, strict=True))
        return Stretch(params, loss, gradient), carry

    def shapes(self, batch: Batch) -> tuple[tuple[int, ...], ...]:
        vector = self.rate.shape
        own = (vector, (), *[vector] * len(self.state), vector, *[()] * len(self.numbers))
        return own + tuple(part.shape for part in batch)

    def _alike_batches(self, first: int, count: int) -> list[tuple[Replay, list[Any]]]:
        """The steps' batches, in spells of one shape, each with the replay for that shape."""
        steps: list[Any] = [None] * count
        for positions, stack in self.batches.stacks(first, count):
            replay = traced(step, self.update, self.shapes(tuple(p[0, ...] for p in stack)))
            for i, *batch in zip(positions.tolist(), *map(pack_each, stack), strict=True):
                steps[i] = (replay, batch)
        return [(replay, [b for _, b in spell]) for replay, spell in groupby(steps, itemgetter(0))]


class Searcher:
    def __init__(self, training: Training, batches: Batches, search: Search) -> None:
        self.training, self.batches, self.search = training, batches, search

    def begin(self, start: Array) -> Carry:
        return (start, None)

    def take(self, carry: Carry, first: int, count: int) -> tuple[Stretch, Carry]:
        records = []
        for number in range(first, first + count):
            theta, memory = carry
            probe = Probe(self.batches.objective, self.batches.at(number))
            loss, gradient = probe.slope(theta)
            if np.isfinite(loss) and np.isfinite(gradient).all():
                carry = self.search(probe, theta, loss, gradient, memory)
            records.append((theta, loss, gradient, float(probe.evaluations)))
        return Stretch(*map(np.array, zip(*records, strict=True))), carry


class Moment(NamedTuple):
    """A run as it stood at one step: enough to take that step again, or to go on from it."""

    stepper: Replayer | Searcher
    carry: Carry


def stepper_for(training: Training, batches: Batches, rate: Array) -> Replayer | Searcher:
    search = OPTIMIZERS[training.optimizer].search
    return Searcher(training, batches, search) if search else Replayer(training, batches, rate)


def taking_over(old: Moment, training: Training, batches: Batches, rate: Array) -> Moment:
    """Go on with other settings, keeping whatever state means the same under them."""
    before, new = old.stepper, stepper_for(training, batches, rate)
    theta = np.array(old.carry[0])
    if isinstance(new, Searcher) or isinstance(before, Searcher):
        same = before.training.optimizer == training.optimizer
        return Moment(new, old.carry if same else new.begin(theta))

    values = before.values(old.carry)
    own, earlier = (OPTIMIZERS[t.optimizer].state for t in (training, before.training))
    alike = {training.optimizer, before.training.optimizer}
    related = len(alike) == 1 or alike in ({"momentum", "nesterov"}, {"adam", "adamw"})
    t = float(values["t"]) if related else 1.0  # fresh moments need their bias correction afresh
    scheduled = (
        float(values["t"]) - before.delay if training.schedule == before.training.schedule else 1.0
    )
    new = Replayer(training, batches, rate, delay=t - scheduled)
    kept = [n for n in before.state if related or n not in own.keys() | earlier.keys()]
    state = [values[n] if n in kept else np.full(len(theta), v) for n, v in new.state.items()]
    return Moment(new, (pack(theta), t, *map(pack, state)))
