"""The colours of a map's runs, and the key to them above it."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gdstudio.analysis.maps import CONVERGED, DIVERGED, STALLED, UNFINISHED
from gdstudio.arrays import Array, Indices
from gdstudio.experiment.view import Box
from gdstudio.figures.marks import Axis, Image, Mark, Text
from gdstudio.figures.palette import Palette, blended, hex_of, rgb_of
from gdstudio.figures.scale import Scale
from gdstudio.figures.viewport import Viewport
from gdstudio.notation import number

KEY = 0.08  # the share of the height that the key has to itself, above the runs
_PACE = ("#fde725", "#7ad151", "#22a884", "#2a788e", "#414487")  # from viridis: quick to slow


def with_room_for_key(axis: Axis) -> Axis:
    return _stretched(axis, 1 / (1 - KEY))


def below_key(axis: Axis) -> Axis:
    return _stretched(axis, 1 - KEY)


def _stretched(axis: Axis, by: float) -> Axis:
    low, high = axis.scale.forward(axis.range)
    return replace(axis, range=(axis.range[0], float(axis.scale.inverse(low + by * (high - low)))))


def failures(palette: Palette) -> dict[int, str]:
    """The colours of runs that did not converge: quiet ones, unlike any that stand for a pace."""
    tints = {
        UNFINISHED: (palette.muted, 0.14),
        STALLED: (palette.muted, 0.5),
        DIVERGED: ("#e0483a", 0.3),
    }
    return {
        status: hex_of(blended(np.array([share]), (palette.ground, tint))[0])
        for status, (tint, share) in tints.items()
    }


def by_status(statuses: Indices, palette: Palette) -> NDArray[np.uint8]:
    """A row of red, green and blue for each run. Those that converged are left blank."""
    table = failures(palette) | {CONVERGED: palette.ground}
    return rgb_of(*(table[status] for status in sorted(table))).astype(np.uint8)[statuses]


def basin_hues(palette: Palette) -> tuple[str, ...]:
    return palette.runs[:7]  # the next is a grey, like the failures


def graded(
    values: Array, scale: Scale, basins: Indices | None, palette: Palette
) -> tuple[Array, Array]:
    """A colour for each value, and the two values at which the colours end."""
    ends = np.quantile(values[:: 1 + len(values) // 5000], [0.01, 0.99], method="nearest")
    low, high = scale.forward(ends)
    with np.errstate(all="ignore"):
        shares = np.nan_to_num((scale.forward(values) - low) / (high - low)).clip(0, 1)
    if basins is None:
        return blended(shares, _PACE), ends
    hues = rgb_of(*basin_hues(palette)).take(basins, axis=0, mode="wrap")
    return _light_to_dark(shares, hues), ends


def _light_to_dark(shares: Array, hues: Array) -> Array:
    light, dark = 255 - 0.4 * (255 - hues), 0.6 * hues
    return np.asarray(light + shares[:, None] * (dark - light))


def colour_key(title: str, ends: Array, by_basin: bool, viewport: Viewport, ink: str) -> list[Mark]:
    """A bar of the colours, between the values at its ends."""
    right = viewport.width - 80
    left = right - min(150, viewport.width / 4)
    middle = KEY * viewport.height / 2
    x, y = viewport.to_data([left, right], [middle + 4, middle - 4])
    shares = np.linspace(0, 1, 100)
    colours = _light_to_dark(shares, rgb_of("#909090")) if by_basin else blended(shares, _PACE)

    def words(text: str, at: float, align: float) -> Text:
        offset = (at - viewport.width, 0)
        return Text(1, KEY / 2, text, ink, align, offset, small=True, in_corner=True)

    return [
        cells_image(colours[None], ((x[0], x[1]), (y[0], y[1]))),
        words(f"{title}:  ≤ {number(ends[0], 3)}", left - 6, 1),
        words(f"≥ {number(ends[1], 3)}", right + 6, 0),
    ]


def cells_image(colours: Array | NDArray[np.uint8], box: Box) -> Image:
    pixels = np.full((*colours.shape[:2], 4), 255, np.uint8)
    pixels[..., :3] = colours
    return Image(pixels, box, smooth=False)
