"""Classic mistakes, which can be switched on to see what each does to a run."""

from dataclasses import dataclass

from gdstudio.training.optimizers import OPTIMIZERS
from gdstudio.training.rules import Rule


@dataclass(frozen=True)
class Mistake(Rule):
    """Its lines go before the update's. `drops` are pieces that it leaves out of them."""

    drops: tuple[str, ...] = ()


MISTAKES = {
    "not-zeroed": Mistake("Gradients not zeroed", "g = g + stale\nstale = g", state={"stale": 0.0}),
    "wrong-sign": Mistake("The wrong sign", "g = -g"),
    "one-by-one": Mistake("Parameters updated one by one"),  # `update.step` takes them in turns
    "uncorrected": Mistake("No bias correction", drops=("/(1 - beta1^t)", "/(1 - beta2^t)")),
}
MOST_TURNS = 50  # parameters that can be updated one by one


def mistakes_of(optimizer: str) -> list[str]:
    """The mistakes that can be made with an optimizer."""
    if OPTIMIZERS[optimizer].search:
        return []
    return [name for name in MISTAKES if name != "uncorrected" or optimizer in ("adam", "adamw")]
