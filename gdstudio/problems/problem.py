"""The settings that say what is minimized."""

from msgspec import Struct

from gdstudio.data.dataset import Dataset
from gdstudio.errors import InputError, check_choice, check_range
from gdstudio.problems.generated import Curve, Pattern, check_interval
from gdstudio.problems.losses import LOSSES

Source = Dataset | Curve | Pattern


class Interval(Struct, frozen=True, tag="interval", forbid_unknown_fields=True):
    """Hold out the noise-free true function of generated data, over another range of x."""

    low: float = 10.0
    high: float = 20.0
    count: int = 10

    def __post_init__(self) -> None:
        check_interval(self.low, self.high)


class Split(Struct, frozen=True, tag="split", forbid_unknown_fields=True):
    """Hold out a seeded random share of the rows."""

    share: float = 0.25
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 < self.share < 1:
            raise InputError(f"The held-out share must be between 0 and 1, not {self.share:g}.")
        check_range(self.seed, 0, 2**53, "seed")


class Fit(Struct, frozen=True, tag="fit", omit_defaults=True, forbid_unknown_fields=True):
    """Fit a model to data."""

    data: Source
    model: str = "linear"
    loss: str = "mse"
    standardize: bool = False
    holdout: Dataset | Interval | Split | None = None
    activation: str = "tanh"
    l1: float = 0.0
    l2: float = 0.0

    def __post_init__(self) -> None:
        check_choice(self.loss, LOSSES, "loss")
        check_range(self.l1, 0, 1e100, "L1 penalty")
        check_range(self.l2, 0, 1e100, "L2 penalty")


class Surface(Struct, frozen=True, tag="surface", omit_defaults=True, forbid_unknown_fields=True):
    """Minimize a function from the gallery, or a typed one."""

    formula: str
    noise: float = 0.0  # the standard deviation of what is added to each gradient
    stretch: float = 10.0  # the bowl's condition number
    rotation: float = 30.0  # the bowl's turn, in degrees

    def __post_init__(self) -> None:
        check_range(self.noise, 0, 1e100, "gradient noise")
        check_range(self.stretch, 1, 10**12, "stretch")
        check_range(self.rotation, -360, 360, "rotation")


Problem = Fit | Surface
