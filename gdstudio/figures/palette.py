"""Colour belongs to runs; everything else is quiet."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gdstudio.arrays import Array


@dataclass(frozen=True)
class Palette:
    ground: str
    ink: str
    muted: str
    faint: str
    contour: str
    relief: tuple[str, ...]  # from the lowest loss to the highest
    classes: tuple[str, ...]  # from class 0, through undecided, to class 1
    runs: tuple[str, ...]  # one for each optimizer; the first eight suit colour-blind readers

    def run(self, colour: int) -> str:
        return self.runs[colour % len(self.runs)]


def rgb_of(*colours: str) -> Array:
    """A row of red, green and blue, from 0 to 255, for each colour."""
    return np.array([list(bytes.fromhex(colour[1:])) for colour in colours], float)


def hex_of(rgb: ArrayLike) -> str:
    return "#" + np.asarray(rgb, np.uint8)[:3].tobytes().hex()


def blended(shares: Array, colours: tuple[str, ...]) -> Array:
    """Rows of red, green and blue, so far along from the first colour to the last."""
    stops = np.linspace(0, 1, len(colours))
    return np.column_stack([np.interp(shares, stops, part) for part in rgb_of(*colours).T])


LIGHT = Palette(
    ground="#ffffff",
    ink="#1d2433",
    muted="#5b6579",
    faint="#c9cfda",
    contour="#56688a",
    relief=("#fdfef6", "#e9f3ea", "#d3e4e6", "#bacddf", "#a4b9d5"),
    classes=("#cfe0f2", "#ffffff", "#fbe3c8"),
    runs=(  # mostly Okabe and Ito's at first
        *("#7b4f9d", "#009e73", "#0072b2", "#d55e00", "#cc79a7", "#b88a00", "#3ba7e0", "#5c5c5c"),
        *("#882255", "#117733", "#332288", "#ee3377", "#8c510a", "#86a816", "#c43cd6", "#c81919"),
    ),
)
DARK = Palette(
    ground="#181c24",
    ink="#e8ebf2",
    muted="#a3acbf",
    faint="#434b5c",
    contour="#9db0d3",
    relief=("#46585c", "#374a55", "#2b3a4c", "#222d40", "#1a2233"),
    classes=("#1f3a58", "#20242c", "#56381c"),
    runs=(
        *("#b98ee0", "#2fd0a0", "#56b4e9", "#ff8a3d", "#f09ac8", "#f0d442", "#a5dcff", "#c4c4c4"),
        *("#c2667f", "#4cb944", "#7d7dff", "#ff5c9e", "#c49a6c", "#bdf06e", "#e561f5", "#ff5347"),
    ),
)
