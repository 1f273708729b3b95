"""The part of a landscape that is shown until the user chooses another."""

import numpy as np

from gdstudio.analysis.optimum import Optimum
from gdstudio.arrays import Array
from gdstudio.experiment.view import Box, Range
from gdstudio.figures.scale import Scale
from gdstudio.figures.scene import Scene
from gdstudio.figures.shown import Shown
from gdstudio.problems.terrain import SurfaceObjective


@np.errstate(all="ignore")
def extent(scene: Scene) -> Box:
    """A view that holds the starts and the optimum. It ignores paths, so it stays put while a rate
    is dragged, except on a slice, where they can go anywhere, or with no optimum to go by."""
    study, plane, objective = scene.study, scene.plane, scene.study.objective
    starts = plane.flatten(_starts(scene))
    if isinstance(objective, SurfaceObjective) and objective.classic:
        x, y = map(_widened, objective.classic.window, starts.T)
        return x, y
    paths = [np.empty((0, 2))]
    if not study.optimum or len(objective.names) > 2:
        calm = [run.trajectory.params for run in _runs(scene) if not run.diverged]
        paths += [plane.flatten(part) for p in calm for part in (p[:50], p[:: 1 + len(p) // 500])]
    if study.optimum and plane.pair:
        return _around(_with_optimum(scene, study.optimum, starts, paths), 0.11)
    points = np.vstack([starts, *paths])
    size = float(np.ptp(points, axis=0).max()) or float(np.abs(points).max()) or 1.0
    return _around(np.vstack([points, points[0] + 0.15 * size, points[0] - 0.15 * size]), 0.25)


def span(scene: Scene) -> Range:
    """The same for one parameter. Random starts are left out: far up the curve, they would flatten
    its dips."""
    objective, optimum = scene.study.objective, scene.study.optimum
    starts = np.array([run.trajectory.params[0, 0] for run in (scene.selected, *scene.runs)])
    if isinstance(objective, SurfaceObjective) and objective.classic:
        return _widened(objective.classic.window[0], starts)
    goal = optimum.point[0] if optimum else 0.0
    points = np.append(starts, 2 * goal - starts)
    return Scale().padded(points.min(), points.max(), 0.15)


def _runs(scene: Scene) -> list[Shown]:
    return scene.runs or [scene.selected]


def _starts(scene: Scene) -> Array:
    results = [result for run in _runs(scene) for result in (run.result, *run.result.crowd)]
    return np.array([result.trajectory.params[0] for result in results])


def _widened(window: Range, starts: Array) -> Range:
    """A classic surface's usual range, with every start far enough in to be seen and dragged."""
    low, high = min(window[0], starts.min()), max(window[1], starts.max())
    room = 0.03 * (high - low)
    return float(min(low, starts.min() - room)), float(max(high, starts.max() + room))


def _with_optimum(scene: Scene, optimum: Optimum, starts: Array, paths: list[Array]) -> Array:
    """Points to keep in view: these, the minima, and where paths from the starts may swing to."""
    plane, objective, curvature = scene.plane, scene.study.objective, scene.study.curvature
    best = plane.flatten(optimum.point)
    swings, least = 2 * best - starts, np.zeros(2)
    if curvature:
        hessian = plane.basis @ curvature.hessian @ plane.basis.T
        (low, high), directions = np.linalg.eigh(hessian)
        if high > 10 * low and objective.quadratic:
            # A path in a narrow valley swings across it, but never overshoots along it.
            across = directions[:, 1]
            swing = np.outer((starts - best) @ across, across)
            swings = np.vstack([starts + 0.6 * swing, starts - 2.6 * swing])
        # An axis along which the start is already right still needs a size.
        gap = np.fmax(_runs(scene)[0].trajectory.loss[0] - optimum.loss, 0.1 * objective.scale)
        least = np.nan_to_num(0.015 * np.sqrt(2 * gap / np.diag(hessian)), posinf=0)
    twins = [plane.flatten(twin) for twin in optimum.twins[:4]]
    points = np.vstack([starts, swings, *twins, *paths])
    least = np.minimum(least, np.ptp(points, axis=0).max() or np.inf)
    return np.vstack([points, best - least, best + least])


def _around(points: Array, room: float) -> Box:
    x, y = (Scale().padded(column.min(), column.max(), room) for column in points.T)
    return x, y
