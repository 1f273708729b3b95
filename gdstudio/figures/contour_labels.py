"""The places where a contour could bear its value without touching its neighbours."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from gdstudio.arrays import Array
from gdstudio.figures.labels import Cells, Spots, along, patch
from gdstudio.figures.marks import Label, Text
from gdstudio.figures.placing import width_of
from gdstudio.figures.viewport import Viewport

_PIECES = 3  # of one contour that get a label
_TRIES = 40  # places along a piece
_CHOICES = 8  # of those, for when paths are in the way
_HEIGHT = 11  # pixels across a label
_GATHER = 0.4  # of the plot's height: labels that gather there read across the lines like a scale
_SEVERAL = -1  # in a cell that no single contour has to itself


def contour_labels(
    lines: Sequence[Array], texts: Sequence[Text], viewport: Viewport
) -> list[Label]:
    """Each text is moved on to its line. The highest contours get the first pick of the room."""
    pieces = [_pieces(line, viewport) for line in lines]
    owners = Cells(viewport, outside=_SEVERAL)
    for owner, its_pieces in enumerate(pieces, 1):
        for spots in its_pieces:
            segments = np.column_stack([spots[:-1], spots[1:]]).view(np.float64)
            cells = owners.at(along(segments))
            before = owners.values[cells]
            owners.values[cells] = np.where((before == 0) | (before == owner), owner, _SEVERAL)
    labels = [
        Label(choices, optional=True)
        for owner, (its_pieces, text) in enumerate(zip(pieces, texts, strict=True), 1)
        for spots in its_pieces[:_PIECES]
        if (choices := tuple(_choices(spots, text, owners, owner)))
    ]
    return labels[::-1]


def _pieces(line: Array, viewport: Viewport) -> list[Spots]:
    """A contour's separate lines in pixels, the longest first. A rough field has specks too many
    to look at."""
    x, y = viewport.to_pixels(line[:, 0], line[:, 1])
    spots, breaks = x + 1j * y, np.flatnonzero(np.isnan(x))
    starts, stops = np.append(0, breaks + 1), np.append(breaks, len(x))
    longest = np.argsort(starts - stops, kind="stable")[: 3 * _PIECES]
    return [spots[starts[i] : stops[i]] for i in longest if stops[i] - starts[i] > 1]


def _choices(spots: Spots, text: Text, owners: Cells, owner: int) -> Iterator[Text]:
    viewport, width = owners.viewport, width_of(text) + 6
    travelled = np.append(0, np.abs(np.diff(spots)).cumsum())
    if not travelled[-1] > 4 * width:
        return
    stops = np.linspace(width / 2, travelled[-1] - width / 2, _TRIES)
    tails, middles, heads = (np.interp(stops + k * width / 2, travelled, spots) for k in (-1, 0, 1))
    angles = np.angle(heads - tails)
    under = middles[:, None] + np.exp(1j * angles)[:, None] * patch(width, _HEIGHT)
    found = owners.values[owners.at(under)]
    clear = ((found == 0) | (found == owner)).all(axis=1)
    clear &= np.abs(heads - tails) > 0.9 * width  # not round a sharp bend
    for at, size in (middles.real, viewport.width), (middles.imag, viewport.height):
        clear &= np.minimum(at, size - at) > width / 2 + 4

    x, y = viewport.to_data(middles.real, middles.imag)
    upright = (np.degrees(angles) + 91) % 180 - 91  # so that on upright lines all read upwards
    distance = np.abs(middles.imag - _GATHER * viewport.height)
    for _ in range(_CHOICES):
        if not clear.any():
            return
        best = np.where(clear, distance, np.inf).argmin()
        yield replace(text, x=float(x[best]), y=float(y[best]), angle=float(upright[best]))
        clear &= np.abs(stops - stops[best]) > max(width, travelled[-1] / (2 * _CHOICES))
