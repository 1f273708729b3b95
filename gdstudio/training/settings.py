"""Everything that decides a run's path, once the problem is given."""

import math
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from gdstudio.errors import InputError, check_choice, check_range
from gdstudio.training.mistakes import MISTAKES, mistakes_of
from gdstudio.training.optimizers import OPTIMIZERS
from gdstudio.training.rules import Setting
from gdstudio.training.schedules import SCHEDULES

MOST_STEPS = 10_000_000

Rate = float | dict[str, float] | Literal["auto"]


class Branch(Struct, frozen=True, forbid_unknown_fields=True):
    """The run follows `parent` for so many steps before its own settings take over."""

    parent: "Training"  # its start is that of the run that branches from it
    step: int


class Training(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    optimizer: str = "gd"
    rate: Rate = "auto"
    schedule: str = "constant"
    settings: dict[str, float] = {}  # of the optimizer and the schedule, where not their defaults
    clip: float | None = None  # the longest that a gradient may be
    batch: int | None = None  # None for all rows
    seed: int = 0
    steps: int = 10_000
    tolerance: float | None = None  # None for the default rule; 0 never stops
    freeze: bool = False
    start: dict[str, float] = {}  # in the data's own units
    start_ranges: dict[str, tuple[float, float]] = {}  # drawn from, where `start` is silent
    start_seed: int = 0
    mistake: str = ""
    branch: Branch | None = None

    def __post_init__(self) -> None:
        check_choice(self.optimizer, OPTIMIZERS, "optimizer")
        check_choice(self.schedule, SCHEDULES, "schedule")
        if self.mistake:
            check_choice(self.mistake, MISTAKES, "mistake")
            if self.mistake not in mistakes_of(self.optimizer):
                raise InputError(
                    f"The mistake {self.mistake} cannot be made with {self.optimizer}."
                )
        if self.branch:
            check_range(self.branch.step, 0, MOST_STEPS, "step to branch at")
            check_range(len(self.lineage), 1, 20, "number of branches in a row")
        if self.rate != "auto":
            for rate in self.rate.values() if isinstance(self.rate, dict) else [self.rate]:
                if not 0 < rate < math.inf:
                    raise InputError(f"The learning rate must be above 0, not {rate:g}.")
        for name, value in self.settings.items():
            if name not in self.available:
                raise InputError(
                    f"The optimizer {self.optimizer} has no setting '{name}'. "
                    f"It has: {', '.join(self.available) or 'none'}."
                )
            check_range(value, self.available[name].low, self.available[name].high, name)
        check_range(self.steps, 0, MOST_STEPS, "number of steps")
        check_range(self.seed, 0, 2**53, "seed")
        check_range(self.start_seed, 0, 2**53, "seed")
        check_range(1 if self.batch is None else self.batch, 1, 2**53, "batch size")
        check_range(self.tolerance or 0, 0, 1e300, "tolerance")
        if self.clip is not None and not 0 < self.clip < math.inf:
            raise InputError(f"The length to clip gradients at must be above 0, not {self.clip:g}.")
        if self.freeze and not self.tolerance:
            raise InputError("To let parameters rest (freeze), set a tolerance above 0.")
        for name, value in self.start.items():
            check_range(value, -1e150, 1e150, f"start of {name}")
        for name, (low, high) in self.start_ranges.items():
            if not -1e150 <= low <= high <= 1e150:
                raise InputError(f"The start range of {name} must run from low to high.")

    @property
    def needs_rate(self) -> bool:
        return OPTIMIZERS[self.optimizer].search is None

    @property
    def lineage(self) -> list["Training"]:
        """This run, the one that it branches from, and so on."""
        return [self, *self.branch.parent.lineage] if self.branch else [self]

    @property
    def parent(self) -> "Training":
        """The run that this one branches from."""
        assert self.branch
        start = {name: getattr(self, name) for name in ("start", "start_ranges", "start_seed")}
        return replace(self.branch.parent, **start)

    @property
    def available(self) -> dict[str, Setting]:
        return {**OPTIMIZERS[self.optimizer].settings, **SCHEDULES[self.schedule].settings}

    @property
    def values(self) -> dict[str, float]:
        """Every setting of the optimizer and the schedule, defaults included."""
        return {name: float(s.default) for name, s in self.available.items()} | self.settings

    def using(self, optimizer: str | None = None, schedule: str | None = None) -> "Training":
        """Change the optimizer or the schedule, and drop the settings that belonged to it."""
        optimizer, schedule = optimizer or self.optimizer, schedule or self.schedule
        known = Training(optimizer, schedule=schedule).available
        kept = {name: value for name, value in self.settings.items() if name in known}
        mistake = self.mistake if self.mistake in mistakes_of(optimizer) else ""
        return replace(self, optimizer=optimizer, schedule=schedule, settings=kept, mistake=mistake)
