"""The part of a landscape that is shown until the user chooses another."""

import numpy as np

from gdstudio.arrays import Array
from gdstudio.experiment.view import Box
from gdstudio.figures.scale import Scale
from gdstudio.figures.scene import Scene
from gdstudio.problems.terrain import SurfaceObjective


@np.errstate(all="ignore")
def extent(scene: Scene) -> Box:
    """A view that holds the starts and the optimum. It ignores paths, so it stays put while a rate
    is dragged, except on a slice, where they can go anywhere, or with no optimum to go by."""
    study, plane, objective = scene.study, scene.plane, scene.study.objective
    runs = scene.runs or [scene.selected]
    results = [result for run in runs for result in (run.result, *run.result.crowd)]
    points = plane.flatten(np.array([result.trajectory.params[0] for result in results]))
    if isinstance(objective, SurfaceObjective) and objective.classic:
        points = np.vstack([points, np.transpose(objective.classic.window)])
        return _around(points, 0.0)
    paths = [np.empty((0, 2))]
    if not study.optimum or len(objective.names) > 2:
        calm = [run.trajectory.params for run in runs if not run.diverged]
        paths += [plane.flatten(part) for p in calm for part in (p[:50], p[:: 1 + len(p) // 500])]
    if not (study.optimum and plane.pair):
        points = np.vstack([points, *paths])
        size = float(np.ptp(points, axis=0).max()) or float(np.abs(points).max()) or 1.0
        return _around(np.vstack([points, points[0] + 0.15 * size, points[0] - 0.15 * size]), 0.25)

    best = plane.flatten(study.optimum.point)
    mirrored, least = 2 * best - points, np.zeros(2)
    if study.curvature:
        hessian = plane.basis @ study.curvature.hessian @ plane.basis.T
        (low, high), directions = np.linalg.eigh(hessian)
        if high > 10 * low and objective.quadratic:
            # A path in a narrow valley swings across it, but never overshoots along it.
            across = directions[:, 1]
            swing = np.outer((points - best) @ across, across)
            mirrored = np.vstack([points + 0.6 * swing, points - 2.6 * swing])
        gap = np.fmax(runs[0].trajectory.loss[0] - study.optimum.loss, 0.1 * objective.scale)
        least = np.nan_to_num(0.015 * np.sqrt(2 * gap / np.diag(hessian)), posinf=0)
    twins = [plane.flatten(twin) for twin in study.optimum.twins[:4]]
    points = np.vstack([points, mirrored, *twins, *paths])
    least = np.minimum(least, np.ptp(points, axis=0).max() or np.inf)
    return _around(np.vstack([points, best - least, best + least]), 0.11)


def _around(points: Array, room: float) -> Box:
    x, y = (Scale().padded(column.min(), column.max(), room) for column in points.T)
    return x, y


def span(scene: Scene) -> tuple[float, float]:
    objective, optimum = scene.study.objective, scene.study.optimum
    points = [run.trajectory.params[0, 0] for run in (scene.selected, *scene.runs)]
    if isinstance(objective, SurfaceObjective) and objective.classic:
        return min(*points, objective.classic.window[0][0]), max(
            *points, objective.classic.window[0][1]
        )
    goal = optimum.point[0] if optimum else 0.0
    points += [2 * goal - point for point in points]
    return Scale().padded(min(points), max(points), 0.15)
