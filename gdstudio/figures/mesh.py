"""The landscape as a lit surface over the square from -1 to 1, whichever way it is looked at."""

import math
from collections.abc import Generator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gdstudio.arrays import Array, grid
from gdstudio.experiment.view import Box
from gdstudio.figures.levels import levels_of
from gdstudio.figures.relief import Heights, contours, shaded
from gdstudio.figures.scale import distinct_labels

TALL = 0.8  # the height of the highest point; the lowest is at 0
_SIDE = 181  # the most vertices along a side
_BUDGETS = (2e6, 1e8)  # numbers handled by a first look, and by the last
_LIGHT = np.array([-0.45, -0.35, 0.82])


@dataclass(frozen=True, eq=False)
class Mesh:
    z: Array  # a row for each y; NaN where the loss has no value
    colours: NDArray[np.uint8]  # RGBA for each vertex, with the light already on it
    contours: list[Array]  # rows of (x, y, z), with NaN between separate lines
    ticks: list[tuple[float, str]]  # the height of each contour, and its loss

    def over(self, x: Array, y: Array) -> Array:
        """The surface's points above some of the square's."""
        return np.stack([x, y, sample(self.z, x, y)], axis=-1)

    def height_near(self, x: Array, y: Array) -> Array:
        """That of the nearest vertex: rougher than `over`, and quicker."""
        half = (len(self.z) - 1) / 2
        i, j = (((np.fmin(np.fmax(a, -1), 1) + 1) * half + 0.5).astype(int) for a in (x, y))
        return np.asarray(self.z[j, i])

    def triangles(self) -> tuple[Array, NDArray[np.intp]]:
        """The vertices, and the three corners of each triangle that has a height all over."""
        n = len(self.z)
        side = np.linspace(-1, 1, n)
        first = np.arange(n * n).reshape(n, n)[:-1, :-1].reshape(-1, 1, 1)
        faces = (first + np.array([[0, 1, n], [1, n + 1, n]])).reshape(-1, 3)
        vertices = np.dstack([grid(side, side), np.nan_to_num(self.z)]).reshape(-1, 3)
        return vertices, faces[np.isfinite(self.z.ravel())[faces].all(axis=1)]


def sample(values: Array, x: Array, y: Array) -> Array:
    """Interpolate a grid over the square. Points beyond it get the value at its edge."""
    n, flat = len(values), values.ravel()
    u, v = (np.fmin(np.fmax((a + 1) / 2, 0), 1 - 1e-9) * (n - 1) for a in (x, y))
    i, j = u.astype(np.intp), v.astype(np.intp)
    at, u, v = j * n + i, u - i, v - j
    near, far = (flat[k] + u * (flat[k + 1] - flat[k]) for k in (at, at + n))
    return np.asarray(near + v * (far - near))


def meshes(field: Heights, box: Box) -> Generator[Mesh | None, None, None]:
    """Yield a coarse mesh if a fine one is slow, then the fine one, and None between them."""
    cost = field.section.cost
    for side in sorted({min(max(math.isqrt(int(b / cost)), 9), _SIDE) for b in _BUDGETS}):
        x, y = (np.linspace(*ends, side) for ends in box)
        yield _mesh(field, (yield from field.section.over(x, y)))


@np.errstate(all="ignore")
def _mesh(field: Heights, heights: Array) -> Mesh:
    _, shares, levels, at = levels_of(heights, field.shading, field.floor)
    side = np.linspace(-1, 1, len(heights))
    lines = [
        np.column_stack([line, np.full(len(line), TALL * share)])
        for line, share in zip(contours(side, side, shares, at), at, strict=True)
    ]
    ticks = [(TALL * s, text) for s, text in zip(at, distinct_labels(levels), strict=True)]

    colours = shaded(side, side, shares, field.palette.relief).pixels[::-1].copy()
    dy, dx = np.nan_to_num(np.gradient(TALL * shares, side[1] - side[0]))
    facing = (_LIGHT[2] - _LIGHT[0] * dx - _LIGHT[1] * dy) / np.sqrt(1 + dx**2 + dy**2)
    light = (facing[..., None] - _LIGHT[2]) * (74, 66, 52)  # shadows lean to blue
    rgb = colours[..., :3].astype(float)
    lit = rgb + light + 0.18 * (185 - rgb)  # towards grey, to leave room for both light and shadow
    colours[..., :3] = lit.clip(0.6 * rgb, 255).round()  # or a dark theme's shadows turn black
    return Mesh(TALL * shares, colours, lines, ticks)
