"""From losses to shares of a landscape's scale, and the round losses that get contour lines."""

from collections.abc import Callable

import numpy as np

from gdstudio.arrays import Array
from gdstudio.experiment.view import Shading
from gdstudio.figures.scale import Scale, roundest

_LEVELS = 10


def levels_of(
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
    return (
        lambda heights: (
            (np.log(np.minimum(heights, high) - base + offset) - bottom) / (top - bottom)
        ),
        levels,
    )
