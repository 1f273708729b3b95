"""Predictions on rows that training never saw, and how far off they are."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gdstudio.arrays import Array
from gdstudio.figures.coinciding import told_apart
from gdstudio.figures.marks import Axis, Entry, Figure, Mark, Playhead, Points
from gdstudio.figures.scatter import box_of, dots, fitted, prediction, some_rows, true_function
from gdstudio.figures.scene import Scene
from gdstudio.problems.problem import Fit, Interval


class _Rows(NamedTuple):
    """The held-out rows, in their order along the axis that both panels share."""

    x: Array
    y: Array
    along: Array
    axis: Axis
    true: bool  # whether they trace the true function, without noise


def predictions(scene: Scene) -> Figure:
    x, y, along, axis, true = _rows(scene)
    ink, target = scene.palette.ink, fitted(scene).data.target
    seen = np.concatenate([y[np.isfinite(y)], *_finals(scene, x)])
    mark: Mark
    if true:
        mark, entry = true_function(scene, along, y)
    else:
        mark, entry = dots(along, y, ink), Entry("held-out rows", ink, symbol="circle")

    def moving(playhead: Playhead) -> list[Mark]:
        values = [prediction(scene, run, playhead, x) for run in scene.runs]
        return _marks(scene, along, values, joined=x.shape[1] == 1)

    up = Axis(target, box_of(scene, "predictions", along, seen)[1])
    return Figure(replace(axis, label=""), up, marks=[mark], moving=moving, key=[entry])


def errors(scene: Scene) -> Figure:
    x, y, along, axis, true = _rows(scene)
    worst = max((float(np.nanmax(np.abs(final - y))) for final in _finals(scene, x)), default=0.0)
    top = 1.5 * worst or float(np.nanmax(np.abs(y))) or 1.0

    @np.errstate(all="ignore")
    def moving(playhead: Playhead) -> list[Mark]:
        values = [np.abs(prediction(scene, run, playhead, x) - y) for run in scene.runs]
        marks = _marks(scene, along, values, joined=true)
        for run, error in zip(scene.runs, values, strict=True):
            if error.min() > top:  # early on the whole error is far above the plot
                marks.append(Points(along.mean(), error.mean(), run.colour, 7, pinned=True))
        return marks

    box = scene.view.ranges.get("errors")
    up = Axis("absolute error", box[1] if box else (-0.06 * top, top))
    return Figure(axis, up, moving=moving)


def _rows(scene: Scene) -> _Rows:
    objective, problem = fitted(scene), scene.study.experiment.problem
    held = objective.held_out
    assert held
    rows = some_rows(len(held.y))
    x, y, single = held.x[rows], held.y[rows], len(held.inputs) == 1
    true = isinstance(problem, Fit) and isinstance(problem.holdout, Interval)
    if true and objective.truth:
        x = np.linspace(x.min(), x.max(), 120)[:, None]
        y = objective.truth.over(x[:, 0])
    order = np.argsort(x[:, 0] if single else y)
    x, y = x[order], y[order]
    along = x[:, 0] if single else np.arange(1.0, len(y) + 1)
    label = held.inputs[0] if single else f"held-out rows, in order of {held.target}"
    return _Rows(x, y, along, Axis(label, box_of(scene, "predictions", along, y)[0]), true)


def _marks(scene: Scene, along: Array, values: list[Array], joined: bool) -> list[Mark]:
    pairs = zip(scene.runs, values, strict=True)
    if joined and len(along) > 1:
        return [*told_apart([run.line(along, y) for run, y in pairs])]
    return [dots(along, y, run.colour) for run, y in pairs]


def _finals(scene: Scene, x: Array) -> list[Array]:
    finals = [prediction(scene, run, None, x) for run in scene.runs if not run.diverged]
    return [final for final in finals if np.isfinite(final).all()]
