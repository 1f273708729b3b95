"""Predictions on rows that training never saw, and how far off they are."""

from dataclasses import replace

import numpy as np

from gdstudio.arrays import Array
from gdstudio.figures.fit import box_of, dots, fitted, prediction, some_rows
from gdstudio.figures.marks import DASHED, Axis, Entry, Figure, Line, Mark, Playhead, Points
from gdstudio.figures.scene import Scene, Shown, told_apart
from gdstudio.problems.problem import Fit, Interval


def _rows(scene: Scene) -> tuple[Array, Array, Array, Axis, bool]:
    """The held-out inputs and targets in order, their places along the shared axis, that axis,
    and whether they trace the noise-free true function."""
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
    # Zooming either half moves both, since they share this axis.
    return x, y, along, Axis(label, box_of(scene, "predictions", along, y)[0]), true


def _marks(scene: Scene, along: Array, values: list[Array], joined: bool) -> list[Mark]:
    pairs: list[tuple[Shown, Array]] = list(zip(scene.runs, values, strict=True))
    if joined and len(along) > 1:
        return [*told_apart([replace(run.line(along, y), escapes=False) for run, y in pairs])]
    return [dots(along, y, run.colour) for run, y in pairs]


def _finals(scene: Scene, x: Array) -> list[Array]:
    finals = [prediction(scene, run, None, x) for run in scene.runs if not run.diverged]
    return [final for final in finals if np.isfinite(final).all()]


def predictions(scene: Scene) -> Figure:
    x, y, along, axis, true = _rows(scene)
    ink, data = scene.palette.ink, fitted(scene).data
    seen = np.concatenate([y[np.isfinite(y)], *_finals(scene, x)])

    def moving(playhead: Playhead) -> list[Mark]:
        values = [prediction(scene, run, playhead, x) for run in scene.runs]
        return _marks(scene, along, values, joined=x.shape[1] == 1)

    return Figure(
        replace(axis, label=""),
        Axis(data.target, box_of(scene, "predictions", along, seen)[1]),
        marks=[Line(along, y, ink, 1.2, DASHED) if true else dots(along, y, ink)],
        moving=moving,
        key=[
            Entry("true function", ink, DASHED) if true else Entry("held-out", ink, symbol="circle")
        ],
    )


def errors(scene: Scene) -> Figure:
    x, y, along, axis, true = _rows(scene)
    worst = max((float(np.nanmax(np.abs(final - y))) for final in _finals(scene, x)), default=0.0)
    worst = 1.5 * worst or float(np.nanmax(np.abs(y))) or 1.0

    @np.errstate(all="ignore")
    def moving(playhead: Playhead) -> list[Mark]:
        values = [np.abs(prediction(scene, run, playhead, x) - y) for run in scene.runs]
        marks = _marks(scene, along, values, joined=true)
        for run, error in zip(scene.runs, values, strict=True):
            if error.min() > worst:  # early on the whole error is far above the plot
                marks.append(Points(along.mean(), error.mean(), run.colour, 7, pinned=True))
        return marks

    chosen = scene.view.ranges.get("errors")
    return Figure(
        axis, Axis("absolute error", chosen[1] if chosen else (-0.06 * worst, worst)), moving=moving
    )
