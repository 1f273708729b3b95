"""One step of training, written once in Tensors and then traced."""

from dataclasses import dataclass

from gdstudio.autograd import Tensor, gradients
from gdstudio.problems.objective import Function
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

    def apply(self, values: dict[str, Tensor]) -> list[Tensor]:
        """Run the lines, changing `values` as they go, and return each line's result."""
        values |= {"gradient": values["g"], "before": values["theta"]}
        if "clip" in self.numbers:
            values["size"] = (values["g"] ** 2).sum().sqrt()
        results = []
        for target, formula in self.lines:
            values[target] = formula(values)
            results.append(values[target])
        return results


def step(update: Update, *inputs: Tensor) -> list[Tensor]:
    """From (theta, t, *state, rate, *numbers, *batch) to (loss, gradient, theta, t, *state)."""
    names = ("theta", "t", *update.state, "rate", *update.numbers)
    values, batch = dict(zip(names, inputs, strict=False)), inputs[len(names) :]

    loss = update.function(values["theta"], *batch)  # forward
    (gradient,) = gradients(loss, [values["theta"]])  # zero the gradients, and backward
    values |= {"loss": loss, "g": gradient}
    update.apply(values)  # step

    return [loss, gradient, values["theta"], values["t"] + 1, *(values[n] for n in update.state)]


def assemble(
    function: Function, training: Training, per_epoch: int
) -> tuple[Update, dict[str, float], dict[str, float]]:
    """A run's update, the starting values of its state, and the values of its numbers."""
    optimizer, schedule = OPTIMIZERS[training.optimizer], SCHEDULES[training.schedule]
    numbers = training.values | {"steps": float(training.steps), "epoch": float(per_epoch)}
    parts = [schedule.text, optimizer.text]
    if training.clip:
        parts.insert(0, _CLIP)
        numbers["clip"] = training.clip
    if training.freeze and training.tolerance:
        parts.append(_FREEZE)
        numbers["tolerance"] = training.tolerance
    zero = frozenset(name for name, value in numbers.items() if value == 0)
    lines = read_lines("\n".join(parts), zero)

    used = set().union(*(line.formula.names for line in lines))
    state = {k: v for k, v in {**schedule.state, **optimizer.state}.items() if k in used}
    numbers = {k: v for k, v in numbers.items() if k in used}
    return Update(function, lines, tuple(state), tuple(numbers)), state, numbers
