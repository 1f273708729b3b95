"""The settings that a repair changes, in words. They are compared, so that none is missed."""

from collections.abc import Iterator

from gdstudio.experiment.names import rate_text
from gdstudio.notation import counted, number
from gdstudio.problems.losses import LOSSES
from gdstudio.problems.problem import Fit, Problem
from gdstudio.training.optimizers import OPTIMIZERS
from gdstudio.training.settings import Training


def problem_changes(old: Problem, new: Problem) -> Iterator[str]:
    if not (isinstance(old, Fit) and isinstance(new, Fit)):
        return
    if new.standardize != old.standardize:
        yield "standardize"
    if new.loss != old.loss:
        yield LOSSES[new.loss].title.lower()
    if new.l2 != old.l2:
        yield f"L2 penalty {number(new.l2)}"
    inputs = [getattr(fit.data, "inputs", ()) for fit in (old, new)]
    if dropped := [name for name in inputs[0] if name not in inputs[1]]:
        yield f"leave out {' and '.join(dropped)}"


def training_changes(old: Training, new: Training) -> Iterator[str]:
    if new.mistake != old.mistake:
        yield "no mistake"
    if new.branch != old.branch:
        yield "no branch"
    if (new.start, new.start_ranges) != (old.start, old.start_ranges):
        pairs = ", ".join(f"{name} = {number(value)}" for name, value in new.start.items())
        yield f"start at {pairs}" if pairs else "default start"
    if new.seed != old.seed:
        yield f"seed {new.seed}"
    if new.optimizer != old.optimizer:
        yield OPTIMIZERS[new.optimizer].title
    if new.needs_rate and new.rate != old.rate:
        yield rate_text(new)
    if new.schedule != old.schedule:
        yield "cosine decay" if new.schedule == "cosine" else "no schedule"
    for name, value in new.settings.items():
        if value != old.settings.get(name):
            yield f"{name.replace('_', ' ')} {number(value)}"
    if new.clip != old.clip:
        yield "no clipping"
    if new.batch != old.batch:
        yield "full batch"
    if new.tolerance != old.tolerance:
        yield "default tolerance without freezing" if old.freeze else "default tolerance"
    if new.steps != old.steps:
        yield counted(new.steps, "step")
