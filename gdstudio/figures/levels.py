"""From losses to shares of a landscape's scale, and the round losses that get contour lines."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gdstudio.arrays import Array
from gdstudio.experiment.view import Shading
from gdstudio.figures.scale import Scale, roundest

_LEVELS = 10


class Levels(NamedTuple):
    heights: Array  # in the unit that is shown, and NaN where there is no usable one
    shares: Array  # of the scale, from 0 to 1
    contours: list[float]  # their heights; none if the landscape is flat
    contour_shares: list[float]


@np.errstate(all="ignore")
def levels_of(heights: Array, shading: Shading, floor: float | None) -> Levels:
    heights = np.where(np.abs(heights) < 1e300, heights, np.nan)
    seen = heights[~np.isnan(heights)]
    if not len(seen) or np.ptp(seen) <= 1e-14 * np.abs(seen).max():
        return Levels(heights, heights * 0 + 0.5, [], [])
    if shading == "relative":
        heights, seen = heights / np.abs(seen).max(), seen / np.abs(seen).max()
    share_of, contours = _scale(seen, shading, floor)
    return Levels(heights, share_of(heights), contours, share_of(np.array(contours)).tolist())


def _scale(
    seen: Array, shading: Shading, floor: float | None
) -> tuple[Callable[[Array], Array], list[float]]:
    """A function that takes the heights in view to 0 to 1, and the contours' heights."""
    low, high = seen.min(), seen.max()
    if shading != "log":
        ticks = Scale().ticks(low, high, _LEVELS + 2, whole=False)
        return lambda heights: (heights - low) / (high - low), [value for value, _ in ticks]
    # The log of the height above the floor. The offset keeps the floor itself from being -∞.
    base = low if floor is None or floor < 2 * low - high else min(floor, low)
    near, usual = np.quantile(seen[:: 1 + len(seen) // 5000], [0.015, 0.3]) - base
    high = min(high, base + 1e5 * usual) if usual > 0 else high  # a wall of 1e290 hides the rest
    offset = max(near, 1e-9 * (high - base))
    bottom, top = np.log([low - base + offset, high - base + offset])
    bands = (np.arange(_LEVELS)[:, None] + [0.3, 0.99]) / (_LEVELS + 0.3)  # one level in each
    bounds = np.exp(bottom + bands * (top - bottom)) + base - offset
    levels = [roundest(a, b) for a, b in bounds.tolist()]

    def share_of(heights: Array) -> Array:
        logs = np.log(np.minimum(heights, high) - base + offset)
        return np.asarray((logs - bottom) / (top - bottom))

    return share_of, levels
