"""Linear and logarithmic axes, and where their ticks go."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gdstudio.arrays import Array
from gdstudio.notation import number

_BETWEEN_DECADES = ((0.3, (1, 2, 5)), (0.45, (1, 3)))  # for ticks less than so many decades apart


@dataclass(frozen=True)
class Scale:
    """With a `knee`, a logarithmic scale turns linear below it, so zero and less stay visible."""

    log: bool = False
    knee: float = 0.0

    def forward(self, values: ArrayLike) -> Array:
        values = np.asarray(values, dtype=np.float64)
        if not self.log:
            return values
        with np.errstate(all="ignore"):
            if self.knee:
                return np.asarray(np.sign(values) * np.log10(1 + np.abs(values) / self.knee))
            return np.asarray(np.log10(np.maximum(values, 1e-320)))

    def inverse(self, places: ArrayLike) -> Array:
        places = np.asarray(places, dtype=np.float64)
        if not self.log:
            return places
        with np.errstate(all="ignore"):
            if self.knee:
                return np.asarray(np.sign(places) * self.knee * (10 ** np.abs(places) - 1))
            return np.asarray(10**places)

    def padded(self, low: float, high: float, share: float = 0.05) -> tuple[float, float]:
        """A range around two values, with some room at each end and never empty."""
        a, b = self.forward([low, high]).tolist()
        if b - a > 1e-13 * abs(b):
            room = share * (b - a)
        elif self.log:
            room = 0.3
        else:
            room = abs(b) / 4 or 1
        low, high = np.clip(self.inverse([a - room, b + room]), -1e300, 1e300).tolist()
        return low, high

    def ticks(self, low: float, high: float, room: float, whole: bool) -> list[tuple[float, str]]:
        """Round values between two, with their labels, on an axis with room for so many."""
        values = self._decades(low, high, room) if self.log else []
        for count in (max(room, 2.5), 4, 6):  # one tick alone would not give the scale
            if len(values) < 2:
                step = max(_round_up((high - low) / count), whole)
                multiples = range(math.ceil(low / step), math.floor(high / step) + 1)
                values = [i * step for i in multiples if not whole or i >= 0]
        return list(zip(values, distinct_labels(values), strict=True))

    def _decades(self, low: float, high: float, room: float) -> list[float]:
        gap = max(float(np.ptp(self.forward([low, high]))) / max(room, 2), 1e-3)
        top = math.floor(math.log10(max(abs(low), abs(high), 1e-300)))
        bottom = math.floor(math.log10(self.knee or max(low, 1e-300)))
        stride = int(max(1, _round_up(0.7 * gap)))
        decades = [10.0**p for p in range(bottom, top + 1) if p % stride == 0]
        between = next((ms for most, ms in _BETWEEN_DECADES if gap < most), (1,))
        sizes = [m * decade for decade in decades for m in between if m * decade >= self.knee]
        wanted = [0.0, *sizes, *(-size for size in sizes)] if self.knee else sizes
        kept: dict[float, float] = {}
        for value, place in zip(wanted, self.forward(wanted).tolist(), strict=True):
            if low <= value <= high and all(abs(place - p) > 0.3 * gap for p in kept.values()):
                kept[value] = place
        return sorted(kept)


def _round_up(size: float) -> float:
    """The next of 1, 2, 5, 10, 20 and so on."""
    decade: float = 10.0 ** math.floor(math.log10(size))
    return next((m for m in (1, 2, 5) if m * decade >= size), 10) * decade


def roundest(low: float, high: float) -> float:
    """The number between two that takes the fewest digits to write."""
    top = math.floor(math.log10(max(abs(low), abs(high))))
    for power in range(top + 1, max(top - 16, -300), -1):
        for step in (10.0**power, 10.0**power / 2, 10.0**power / 5):
            if low <= (value := round((low + high) / 2 / step) * step) <= high:
                return value
    return low


def distinct_labels(values: list[float]) -> list[str]:
    """Each value with the digits it needs, and no trace of binary rounding."""
    slack = 1e-3 * min(np.diff(sorted(values)).tolist(), default=math.inf)

    def label(value: float) -> str:
        close = min(slack, 1e-6 * abs(value))
        fits = (d for d in range(4, 17) if abs(float(f"{value:.{d}g}") - value) <= close)
        return number(value, next(fits, 17))

    return [label(value) for value in values]
