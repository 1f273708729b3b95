"""What the plots of data share: rows as dots, predictions for them, and ranges that hold them."""

from dataclasses import replace

import numpy as np

from gdstudio.arrays import Array, Indices
from gdstudio.experiment.view import Box
from gdstudio.figures.marks import DASH_DOT, Entry, Line, Mark, Playhead, Points
from gdstudio.figures.scale import Scale
from gdstudio.figures.scene import Scene
from gdstudio.figures.shown import Shown
from gdstudio.problems.fitting import FitObjective

_MOST_POINTS = 2000  # more rows than this are drawn as an even sample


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


def predicted_label(scene: Scene) -> str:
    data = fitted(scene).data
    if fitted(scene).classifies:
        return f"chance that {data.target} is {data.classes[1] if data.classes else 1}"
    return f"predicted {data.target}"


def dots_within(box: Box, x: Array, y: Array, colour: str) -> list[Mark]:
    """Points above or below the plot wait at its edge, so that early steps are not blank."""
    low, high = box[1]
    inset, across = 0.04 * (high - low), x.clip(*box[0])
    shown = dots(x, y, colour)
    marks: list[Mark] = [shown]
    for out, edge, angle in (y > high, high - inset, -90), (y < low, low + inset, 90):
        if out.any():
            level = np.full(out.sum(), edge)
            marks.append(replace(shown, x=across[out], y=level, symbol="pointer", angle=angle))
    return marks


def sample_key(scene: Scene, drawn: int) -> list[Entry]:
    rows, muted = fitted(scene).rows, scene.palette.muted
    return [Entry(f"{drawn:,} of {rows:,} rows", muted, symbol="circle")] if drawn < rows else []
