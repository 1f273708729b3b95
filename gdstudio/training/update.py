"""One step of training, written once in Tensors and then traced."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gdstudio.autograd import Tensor, gradients, where
from gdstudio.problems.objective import Function
from gdstudio.training.mistakes import MISTAKES, Mistake
from gdstudio.training.optimizers import OPTIMIZERS
from gdstudio.training.rules import Line, read_lines
from gdstudio.training.schedules import SCHEDULES
from gdstudio.training.settings import Training

# `size` is the whole gradient's length. The 1e-6 is that of torch's clip_grad_norm_.
_CLIP = "g = g*min(1, clip/(size + 0.000001))"
_FREEZE = "theta = where(abs(gradient) < tolerance, before, theta)"


@dataclass(frozen=True)
class Update:
    """The lines of a run's update, and the names of what they are given. It holds no setting's
    value, so runs that differ only in numbers share one trace."""

    function: Function
    lines: tuple[Line, ...]
    state: tuple[str, ...]
    numbers: tuple[str, ...]
    one_by_one: bool

    @property
    def inputs(self) -> tuple[str, ...]:
        return ("theta", "t", *self.state, "rate", *self.numbers)

    def apply(self, values: dict[str, Tensor]) -> list[Tensor]:
        """Run the lines, changing `values` as they go, and return each line's result."""
        values |= {"gradient": values["g"], "before": values["theta"]}
        results = []
        for target, formula in self.lines:
            if "size" in formula.names:
                values["size"] = (values["g"] ** 2).sum().sqrt()
            values[target] = formula(values)
            results.append(values[target])
        return results


def step(update: Update, *inputs: Tensor) -> list[Tensor]:
    """From (theta, t, *state, rate, *numbers, *batch) to (loss, gradient, theta, t, *state)."""
    given, batch = dict(zip(update.inputs, inputs, strict=False)), inputs[len(update.inputs) :]
    values = _once(update, given, batch)
    loss, gradient = values["loss"], values["gradient"]
    if update.one_by_one:  # each parameter moves alone, on a gradient that sees the earlier moves
        for turn, own in enumerate(np.eye(len(gradient))):
            moved = _once(update, given, batch) if turn else values
            given = given | {n: where(own, moved[n], given[n]) for n in ("theta", *update.state)}
        values = given
    return [loss, gradient, values["theta"], values["t"] + 1, *(values[n] for n in update.state)]


def _once(update: Update, given: dict[str, Tensor], batch: Sequence[Tensor]) -> dict[str, Tensor]:
    loss = update.function(given["theta"], *batch)  # forward
    (gradient,) = gradients(loss, [given["theta"]])  # zero the gradients, and backward
    values = given | {"loss": loss, "g": gradient}
    update.apply(values)  # step
    return values


def assemble(
    function: Function, training: Training, per_epoch: int, delay: float = 0.0
) -> tuple[Update, dict[str, float], dict[str, float]]:
    """A run's update, the starting values of its state, and the values of its numbers.

    In a branch, the schedule's count of steps may be `delay` behind the optimizer's.
    """
    optimizer, schedule = OPTIMIZERS[training.optimizer], SCHEDULES[training.schedule]
    mistake = MISTAKES.get(training.mistake, Mistake(""))
    numbers = training.values | {"steps": float(training.steps), "epoch": float(per_epoch)}
    parts = [mistake.text, schedule.text, optimizer.text]
    if delay:
        parts[1] = re.sub(r"\bt\b", "(t - delay)", schedule.text)
        numbers |= {"delay": delay, "steps": training.steps - max(delay, 0)}
    if training.clip:
        parts.insert(1, _CLIP)
        numbers["clip"] = training.clip
    if training.freeze and training.tolerance:
        parts.append(_FREEZE)
        numbers["tolerance"] = training.tolerance
    text = "\n".join(parts)
    for piece in mistake.drops:
        text = text.replace(piece, "")
    lines = read_lines(text, frozenset(name for name, value in numbers.items() if value == 0))

    used = set().union(*(line.formula.names for line in lines))
    kept = {**mistake.state, **schedule.state, **optimizer.state}
    state = {k: v for k, v in kept.items() if k in used}
    numbers = {k: v for k, v in numbers.items() if k in used}
    one_by_one = training.mistake == "one-by-one"
    return Update(function, lines, tuple(state), tuple(numbers), one_by_one), state, numbers
