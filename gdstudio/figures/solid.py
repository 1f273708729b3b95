"""The landscape in three dimensions: its own marks, laid on the surface and seen by a camera."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import msgspec.structs
import numpy as np

from gdstudio.arrays import Array
from gdstudio.figures.camera import Camera, Still
from gdstudio.figures.landscape import landscape
from gdstudio.figures.marks import Axis, Figure, Label, Line, Mark, Playhead, Points, Text, Trail
from gdstudio.figures.mesh import TALL, Mesh, meshes
from gdstudio.figures.placing import Strokes, place, strokes
from gdstudio.figures.relief import Heights
from gdstudio.figures.scaffold import scaffold, visible
from gdstudio.figures.scene import Scene
from gdstudio.figures.viewport import Viewport

_SIDE = 700.0  # pixels of the view from above, in which paths are thinned and clipped
_BEHIND = 0.4  # the opacity of a path where the surface is in front of it


def solid(scene: Scene) -> Figure:
    plan = Plan(scene)
    *_, mesh = filter(None, meshes(plan.field, plan.top.box))
    return plan.figure(mesh, Camera.of(*scene.view.camera))


@dataclass(frozen=True, eq=False)
class Plan:
    """The landscape from above, with all the work that depends on neither heights nor camera."""

    scene: Scene

    @cached_property
    def flat(self) -> Figure:
        view = msgspec.structs.replace(self.scene.view, arrows=False, curvature_axes=False)
        return landscape(replace(self.scene, view=view))

    @cached_property
    def top(self) -> Viewport:
        return Viewport.of(self.flat, _SIDE, _SIDE)

    @property
    def field(self) -> Heights:
        assert isinstance(self.flat.field, Heights)
        return self.flat.field

    @property
    def subject(self) -> object:
        """Plans with equal subjects share their mesh."""
        return self.field.subject, self.top.box

    @cached_property
    def paths(self) -> list[Strokes]:
        return [strokes(trail.line, self.top) for trail in self.flat.trails]

    def figure(self, mesh: Mesh, camera: Camera) -> Figure:
        flat, palette, lens = self.flat, self.scene.palette, _Lens(self.top, mesh, camera)
        name = "loss ÷ its maximum" if self.scene.view.shading == "relative" else "loss"
        marks = [
            *visible(mesh.contours, mesh, camera, palette.contour, 0.55, behind=0.13),
            *scaffold(self.top, name, mesh, camera, palette),
            *(raised for mark in flat.marks for raised in lens.raised(mark)),
        ]
        trails = [
            part
            for path, trail in zip(self.paths, flat.trails, strict=True)
            for part in lens.trails(path, trail)
        ]

        def moving(playhead: Playhead) -> list[Mark]:
            return [raised for mark in flat.moving(playhead) for raised in lens.raised(mark)]

        x, y = (Axis("", ends, ticked=False) for ends in self._ranges(mesh, camera))
        still = Still(mesh, camera)
        return Figure(x, y, flat.title, still, marks, trails, moving, key=flat.key, round=True)

    def _ranges(self, mesh: Mesh, camera: Camera) -> list[tuple[float, float]]:
        """Room for the surface at any azimuth. Zooming closes in on its lowest part."""
        side, low = np.linspace(-1, 1, len(mesh.z)), np.nan_to_num(mesh.z, nan=TALL) < 0.1 * TALL
        rows, columns = np.nonzero(low)
        goal = np.array([side[columns].mean(), side[rows].mean(), 0] if low.any() else [0, 0, 0])
        share = min(1, 1 / camera.zoom)
        centre = camera.project(share * np.array([0, 0, 0.4 * TALL]) + (1 - share) * goal)
        level, rise = camera.axes[1, 2], camera.axes[2, 2]
        reach = np.array([1.68, 1.42 * rise + 0.5 * TALL * level + 0.15]) / camera.zoom
        return [(c - r, c + r) for c, r in zip(centre.tolist(), reach.tolist(), strict=True)]


@dataclass(frozen=True)
class _Lens:
    """Takes what is placed in the view from above to where the camera sees it."""

    top: Viewport
    mesh: Mesh
    camera: Camera
    _labels: dict[Label, Label] = field(default_factory=dict)  # each stays itself in every frame

    def lift(self, x: Array, y: Array) -> Array:
        x, y = np.clip([2 * x / _SIDE - 1, 1 - 2 * y / _SIDE], -1, 1)
        return np.nan_to_num(self.mesh.over(x, y))  # where the loss has no value, on the floor

    def ends(self, path: Strokes) -> Array:
        """Both ends of each segment."""
        return self.lift(path.segments[:, ::2], path.segments[:, 1::2])

    def line(self, path: Strokes, ends: Array) -> Line:
        x, y = replace(path, segments=self.camera.project(ends).reshape(-1, 4)).joined().T
        return replace(path.style, x=x, y=y, escapes=False)

    def trails(self, path: Strokes, trail: Trail) -> Iterator[Trail]:
        """The steps that the surface hides, drawn faintly, and then the others."""
        ends = self.ends(path)
        seen = self.camera.sees(self.mesh, ends.mean(axis=1))
        for chosen, opacity in (~seen, _BEHIND), (seen, 1.0):
            if chosen.any():
                part = replace(path, ends=path.ends[chosen])
                yield _trail(replace(self.line(part, ends[chosen]), opacity=opacity), part, trail)

    def raised(self, mark: Mark) -> Iterator[Mark]:
        if isinstance(mark, Text):
            yield from [mark] if mark.in_corner else self._texts([mark])
        elif isinstance(mark, Label):
            if mark not in self._labels:
                self._labels[mark] = replace(mark, choices=tuple(self._texts(mark.choices)))
            if self._labels[mark].choices:
                yield self._labels[mark]
        else:
            for placed in place(mark, self.top):
                if isinstance(placed, Strokes) and len(placed.segments):
                    yield self.line(placed, self.ends(placed))
                elif isinstance(placed, Points):
                    yield self._points(placed)

    def _texts(self, texts: Sequence[Text]) -> list[Text]:
        """Those that stand over the floor."""
        x, y = self.top.to_pixels([text.x for text in texts], [text.y for text in texts])
        inside = np.flatnonzero((np.minimum(x, y) >= 0) & (np.maximum(x, y) <= _SIDE)).tolist()
        seen = self.camera.project(self.lift(x[inside], y[inside])).tolist()
        return [replace(texts[i], x=x, y=y) for i, (x, y) in zip(inside, seen, strict=True)]

    def _points(self, placed: Points) -> Points:
        x, y = self.camera.project(self.lift(np.array(placed.x), np.array(placed.y))).T
        angle = 0.0
        if placed.symbol == "pointer":  # it turns with the ground
            turn = math.radians(placed.angle)
            right, up = self.camera.project(np.array([math.cos(turn), -math.sin(turn), 0]))
            angle = math.degrees(math.atan2(-up, right))
        return replace(placed, x=x, y=y, angle=angle, pinned=placed.pinned and bool(len(x)))


def _trail(line: Line, path: Strokes, whole: Trail) -> Trail:
    """A trail through a thinned path, whose points no longer count its steps."""
    drawn = np.isfinite(line.x)
    points = np.append(0, np.flatnonzero(drawn[1:] & drawn[:-1]) + 1)
    return Trail(line, lambda playhead: int(points[path.count_until(whole.step_at(playhead))]))
