"""Naming each run for what sets it apart."""

from collections.abc import Callable, Sequence

from gdstudio.experiment.experiment import Run
from gdstudio.notation import number
from gdstudio.training.mistakes import MISTAKES
from gdstudio.training.optimizers import OPTIMIZERS
from gdstudio.training.schedules import SCHEDULES
from gdstudio.training.settings import Training


def rate_text(training: Training) -> str:
    if isinstance(training.rate, dict):
        return "rates " + ", ".join(number(rate) for rate in training.rate.values())
    return "auto rate" if training.rate == "auto" else f"rate {number(training.rate)}"


def _pairs(values: dict[str, float]) -> str:
    return ", ".join(f"{name} {number(value)}" for name, value in values.items())


_TRAITS: tuple[Callable[[Training], str], ...] = (
    lambda t: OPTIMIZERS[t.optimizer].title,
    lambda t: rate_text(t) if t.needs_rate else "",
    lambda t: MISTAKES[t.mistake].title.lower() if t.mistake else "",
    lambda t: f"batch {t.batch:,}" if t.batch else "full batch",
    lambda t: SCHEDULES[t.schedule].title.lower(),
    lambda t: _pairs(t.settings),
    lambda t: f"clip {number(t.clip)}" if t.clip else "",
    lambda t: f"from {_pairs(t.start)}" if 0 < len(t.start) < 4 else "",
    lambda t: f"seed {t.seed}",
)


def run_names(runs: Sequence[Run]) -> tuple[str, ...]:
    """A different name for each run: its own, or else the first traits that tell it apart."""
    names: list[str] = []
    traits = [[trait(run.training) for trait in _TRAITS] for run in runs]
    for run, own in zip(runs, traits, strict=True):
        parts: list[str] = []
        alike = [
            t for t, r in zip(traits, runs, strict=True) if r.hidden <= run.hidden and not r.name
        ]
        for i, trait in enumerate(own):
            same = [other for other in alike if other[i] == trait]
            if len(same) < len(alike):
                parts.append(trait)
            alike = same
        name = ", ".join(filter(None, parts)) or own[run.training.optimizer == "gd"]
        name = run.name or name + (f" from step {b.step:,}" if (b := run.training.branch) else "")
        copies = (name, *(f"{name} ({n})" for n in range(2, len(runs) + 2)))
        names.append(next(copy for copy in copies if copy not in names))
    return tuple(names)
