"""Looking at a mesh from afar: where its points appear, which are hidden, and its picture."""

import math
from collections.abc import Generator, Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gdstudio.arrays import Array
from gdstudio.experiment.view import Range
from gdstudio.figures.marks import Image, Mark
from gdstudio.figures.mesh import Mesh, sample
from gdstudio.figures.viewport import Viewport


@dataclass(frozen=True)
class Camera:
    """Angles are in degrees. There is no perspective, so equal heights look equal."""

    azimuth: float
    elevation: float
    zoom: float

    @classmethod
    def of(cls, azimuth: float, elevation: float, zoom: float) -> "Camera":
        """The nearest camera that looks down on the surface from a sensible distance."""
        return cls((azimuth + 180) % 360 - 180, min(max(elevation, 5), 90), min(max(zoom, 0.5), 8))

    @cached_property
    def axes(self) -> Array:
        """Rows that point rightwards, upwards and towards the eye."""
        a, e = math.radians(self.azimuth), math.radians(self.elevation)
        right = [-math.sin(a), math.cos(a), 0]
        eye = [math.cos(a) * math.cos(e), math.sin(a) * math.cos(e), math.sin(e)]
        return np.array([right, np.cross(eye, right), eye])

    def project(self, points: Array) -> Array:
        return points @ self.axes[:2].T

    def sees(self, mesh: Mesh, points: Array) -> NDArray[np.bool_]:
        """Whether the way from each point to the eye stays on one side of the surface."""
        eye = self.axes[2]
        ways = np.linspace(0.17, 1.6, 20) ** 2  # the distances that are looked at
        x, y, z = (points[:, [i]] + ways * eye[i] for i in range(3))
        gap = np.where((np.abs(x) <= 1) & (np.abs(y) <= 1), z - mesh.height_near(x, y), 0)
        return np.asarray(~((gap > 0.01).any(axis=1) & (gap < -0.01).any(axis=1)))


@dataclass(frozen=True)
class Still:
    """A field whose one mark is the picture of a mesh, made without OpenGL."""

    mesh: Mesh
    camera: Camera

    @property
    def subject(self) -> Hashable:
        return self

    def survey(self, viewport: Viewport, finest: float) -> Generator[list[Mark] | None, None, None]:
        for cell in (4.0, finest / 1.5):
            columns, rows = (max(2, int(size / cell)) for size in (viewport.width, viewport.height))
            across, up = _middles(viewport.x.range, columns), _middles(viewport.y.range, rows)
            strips = []
            for at in range(0, columns, 64):
                strips.append(self._strip(across[at : at + 64], up[::-1]))
                yield None
            yield [Image(np.hstack(strips), viewport.box)]

    @np.errstate(all="ignore")
    def _strip(self, across: Array, up: Array) -> NDArray[np.uint8]:
        """A column of pixels sees one upright cut through the surface. Walking along the cut away
        from the eye, a point shows if it appears above, or below, all those before it."""
        mesh, (right, upwards, _) = self.mesh, self.camera.axes
        away, feet = np.array([-right[1], right[0]]), np.outer(across, right[:2])
        walls = np.sort((np.array([-1, 1])[:, None, None] - feet) / (away + 1e-12), axis=0)
        enter, leave = walls[0].max(axis=1), walls[1].min(axis=1)
        depth = np.linspace(enter, leave, min(2 * len(up), 2 * len(mesh.z) + 40), axis=1)
        x, y = (feet[:, [i]] + depth * away[i] for i in (0, 1))
        appears = mesh.over(x, y) @ upwards

        hits = np.full((len(up), len(across)), np.nan)
        for column in np.flatnonzero(enter < leave):
            real = np.isfinite(appears[column])
            if real.any():
                cut, depths = appears[column, real], depth[column, real]
                horizon = np.append(np.minimum.accumulate(cut)[::-1], np.maximum.accumulate(cut))
                depths = np.append(depths[::-1], depths)
                hits[:, column] = np.interp(up, horizon, depths, left=np.nan, right=np.nan)
        pixels, hit = np.zeros((*hits.shape, 4), np.uint8), np.isfinite(hits)
        x, y = ((feet[:, i] + hits * away[i])[hit] for i in (0, 1))
        pixels[hit] = np.column_stack([sample(part, x, y) for part in self._channels]).round()
        return pixels

    @cached_property
    def _channels(self) -> Array:
        return np.ascontiguousarray(np.moveaxis(self.mesh.colours, -1, 0), float)


def _middles(ends: Range, count: int) -> Array:
    """Of so many equal cells."""
    low, high = ends
    return low + (np.arange(count) + 0.5) * (high - low) / count
