"""The lines and words around a surface in three dimensions: its rim, its floor and its axes."""

import math

import numpy as np

from gdstudio.arrays import Array
from gdstudio.figures.camera import Camera
from gdstudio.figures.marks import Axis, Line, Mark, Text
from gdstudio.figures.mesh import TALL, Mesh
from gdstudio.figures.palette import Palette
from gdstudio.figures.viewport import Viewport

_CORNERS = np.array([[-1.0, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])
_UP = np.array([0, 0, TALL])
_PIECE = 2000  # points in a line; a longer one would be thinned like a path


def visible(
    lines: list[Array], mesh: Mesh, camera: Camera, colour: str, opacity: float, behind: float = 0
) -> list[Mark]:
    """Lines in space, with another opacity where they are `behind` the surface."""
    gap = np.full((1, 3), np.nan)
    points = np.vstack([gap, *(part for line in lines for part in (line, gap))])
    seen, marks = camera.sees(mesh, points)[:, None], list[Mark]()
    for chosen, strength in (~seen, behind), (seen, opacity):
        x, y = np.where(chosen, camera.project(points), np.nan).T
        for at in range(0, len(x), _PIECE) if strength else ():
            piece = slice(at, at + _PIECE + 1)
            marks.append(Line(x[piece], y[piece], colour, 1.0, opacity=strength, scenery=True))
    return marks


def scaffold(top: Viewport, name: str, mesh: Mesh, camera: Camera, palette: Palette) -> list[Mark]:
    """`top` is the view from above, and `name` that of the height."""
    ends = zip(_CORNERS, np.roll(_CORNERS, 1, axis=0), strict=True)
    floor = [np.linspace(a, b, len(mesh.z)) for a, b in ends]
    rim = [mesh.over(edge[:, 0], edge[:, 1]) for edge in floor]
    posts = [np.linspace(corner, mesh.over(*corner[:2]), 30) for corner in _CORNERS]
    marks = visible(floor + posts, mesh, camera, palette.faint, 1.0)
    marks += visible(rim, mesh, camera, palette.contour, 0.8)
    for index, axis in enumerate((top.x, top.y)):
        marks += _floor_axis(axis, index, camera, palette)
    return marks + _height_axis(name, mesh, camera, palette)


def _floor_axis(axis: Axis, index: int, camera: Camera, palette: Palette) -> list[Mark]:
    """Ticks and a name, along the nearer of the floor's two edges that run this way."""
    along, out = np.eye(3)[index], np.eye(3)[1 - index]
    out = out * math.copysign(1, out @ camera.axes[2])  # from the floor's centre to that edge
    way, middle = camera.project(along), camera.project(out)
    length = float(np.hypot(*way))
    normal = np.array([way[1], -way[0]]) / length
    normal *= math.copysign(1, normal @ middle)  # on the page, and away from the floor
    right, down = float(normal[0]), -float(normal[1])

    marks, widest = list[Mark](), 0
    for place, text in _floor_ticks(axis, length):
        x, y = np.transpose([middle + place * way + reach * normal for reach in (0, 0.02)])
        align, offset = 0.5 - round(1.2 * right) / 2, (4 * right, 9 * down)
        marks.append(Line(x, y, palette.muted, 1.0))
        marks.append(Text(x[1], y[1], text, palette.muted, align, offset, small=True))
        widest = max(widest, len(text))
    angle = (90 - math.degrees(math.atan2(way[1], way[0]))) % 180 - 90  # never upside down
    gap = 32 + 6 * widest * right**2  # pixels, to clear the ticks' labels
    most = round(20 + 30 * length)  # letters
    label = axis.label if len(axis.label) <= most else axis.label[: most - 1] + "…"
    x, y = middle.tolist()
    return [*marks, Text(x, y, label, palette.muted, 0.5, (gap * right, gap * down), angle)]


def _floor_ticks(axis: Axis, length: float) -> list[tuple[float, str]]:
    """Their places from -1 to 1, on an edge foreshortened to this share of its length."""
    if length <= 0.25:
        return []
    low, high = axis.range
    inner = axis.scale.padded(low, high, -0.035)  # the corners are crowded
    ticks = axis.scale.ticks(*inner, 6.5 * length, whole=False)
    return [(2 * (value - low) / (high - low) - 1, text) for value, text in ticks]


def _height_axis(name: str, mesh: Mesh, camera: Camera, palette: Palette) -> list[Mark]:
    """The contours' losses, up the corner that is furthest to the left."""
    corner = _CORNERS[camera.project(_CORNERS)[:, 0].argmin()]
    x, foot = camera.project(corner)
    head = camera.project(corner + _UP)[1]
    if head - foot < 0.15:  # seen from above, it has no length
        return []
    marks: list[Mark] = [Line(np.array([x, x]), np.array([foot, head]), palette.muted, 1.0)]
    last = -math.inf
    for z, text in mesh.ticks:
        if (y := foot + (head - foot) * z / TALL) - last > 0.11 / camera.zoom:
            marks.append(Line(np.array([x - 0.02, x]), np.array([y, y]), palette.muted, 1.0))
            marks.append(Text(x - 0.02, y, text, palette.muted, 1, (-3, 0), small=True))
            last = y
    return [*marks, Text(x - 0.02, head, name, palette.muted, 1, (-3, -16))]
