"""What the plots of data share: rows as dots, predictions for them, and ranges that hold them."""

import numpy as np

from gdstudio.arrays import Array, Indices
from gdstudio.experiment.view import Box
from gdstudio.figures.marks import Entry, Line, Playhead, Points
from gdstudio.figures.scale import Scale
from gdstudio.figures.scene import Scene, Shown
from gdstudio.problems.fitting import FitObjective

_MOST_POINTS = 2000  # more rows than this are drawn as an even sample
DASH_DOT = (6, 2, 1, 2)


def fitted(scene: Scene) -> FitObjective:
    objective = scene.study.objective
    assert isinstance(objective, FitObjective)
    return objective


def some_rows(count: int) -> Indices:
    if count <= _MOST_POINTS:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, _MOST_POINTS, replace=False))


def dots(x: Array, y: Array, colour: str) -> Points:
    """The more there are, the smaller and fainter."""
    size = float(np.interp(np.log10(max(len(x), 1)), [1, 2, 3], [8, 5, 3]))
    return Points(x, y, colour, size, opacity=1.0 if len(x) < 60 else 0.6)


def prediction(scene: Scene, run: Shown, playhead: Playhead, x: Array) -> Array:
    return fitted(scene).predict(run.trajectory.params[run.step_at(playhead)], x)


def true_function(scene: Scene, x: Array, y: Array) -> tuple[Line, Entry]:
    colour = scene.palette.muted
    return Line(x, y, colour, 1.2, DASH_DOT), Entry("true function", colour, DASH_DOT)


def box_of(scene: Scene, name: str, x: Array, y: Array) -> Box:
    """The ranges that the user chose for this panel, or else ones that hold these points."""
    around = Scale().padded(x.min(), x.max(), 0.07), Scale().padded(y.min(), y.max(), 0.14)
    return scene.view.ranges.get(name) or around
