"""How one looks at a study. It is saved beside the experiment, and stays out of undo."""

import math
from typing import Literal

from msgspec import Struct

from gdstudio.errors import InputError, check_range
from gdstudio.experiment.map_axes import MapAxes
from gdstudio.training.trajectory import Unit

Range = tuple[float, float]
Box = tuple[Range, Range]
Shading = Literal["log", "linear", "relative"]


class View(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    playhead: float | None = None  # in `unit`; None rests at the end, wherever that is
    unit: Unit = "step"
    selected: int = 0
    ranges: dict[str, Box] = {}  # by plot; a plot that is not here chooses its own
    log_steps: bool = True
    log_values: bool = True
    shading: Shading = "log"
    arrows: bool = False
    curvature_axes: bool = False
    plane: tuple[str, str] | Literal["path"] | None = None  # the slice shown of a larger space
    camera: tuple[float, float, float] = (-60.0, 35.0, 1.0)  # in 3D: azimuth, elevation and zoom
    map: MapAxes = MapAxes()
    concealed: bool = False  # the paths ahead and the verdicts wait for a question's answer

    def __post_init__(self) -> None:
        check_range(self.playhead or 0, 0, 1e15, "playhead")
        check_range(self.selected, 0, 10**6, "selected run")
        for plot, box in self.ranges.items():
            if not all(low < high and math.isfinite(high - low) for low, high in box):
                raise InputError(f"The ranges of the {plot} plot must run from low to high.")
