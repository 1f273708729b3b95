"""Plots over the course of training: the loss, the gradient's size and the parameters."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gdstudio.arrays import Array, Indices
from gdstudio.experiment.view import Box, Range
from gdstudio.figures.history import history_entry, history_marks, recorded
from gdstudio.figures.marks import (
    DASHED,
    DOTTED,
    SOLID,
    Axis,
    Dash,
    Entry,
    Figure,
    Line,
    Mark,
    Playhead,
    Rule,
)
from gdstudio.figures.scale import Scale
from gdstudio.figures.scene import Scene, Shown, told_apart
from gdstudio.notation import number
from gdstudio.training.trajectory import Trajectory, Unit

_UNITS = {"step": "step", "epoch": "epoch", "evaluation": "evaluations of the loss or gradient"}
_DASHES: tuple[Dash, ...] = (SOLID, DASHED, DOTTED, (6, 2, 1, 2), (9, 3), (1, 1))

Values = Callable[[Trajectory, Any], Any]  # of a step, or of an array of steps
Series = tuple[Shown, Values, Dash]


def loss(scene: Scene) -> Figure:
    study, palette = scene.study, scene.palette
    series: list[Series] = [(run, lambda t, at: t.loss[at], SOLID) for run in scene.runs]
    key: list[Entry] = []
    marks: list[Mark] = []
    best: list[float] = []
    if study.optimum:
        # A best loss of zero would stretch a logarithmic axis down to the rounding error.
        zero = abs(study.optimum.loss) <= 1e-12 * study.objective.scale
        best = [] if zero and scene.view.log_values else [study.optimum.loss]
        marks = [Rule("y", value, palette.muted, DASHED) for value in best]
        key = [Entry("best loss", palette.muted, DASHED) for value in best]
    if scene.selected.trajectory.held_out_loss is not None:
        series += [
            (run, lambda t, at: np.asarray(t.held_out_loss)[at], DOTTED) for run in scene.runs
        ]
        key.append(Entry("held-out", palette.muted, DOTTED))
    if (own := recorded(scene, ("step", "loss"))) is not None:
        steps = own[:, 0] / (
            scene.selected.trajectory.batches.per_epoch if scene.view.unit == "epoch" else 1
        )
        marks += history_marks(scene, steps, own[:, 1])
        key.append(history_entry(scene))
    figure = _over_time(
        scene, "loss", study.objective.loss_label, series, scene.view.log_values, best
    )
    return replace(figure, marks=[*marks, *figure.marks], key=key)


def gradient(scene: Scene) -> Figure:
    series: list[Series] = [(run, lambda t, at: t.gradient_size[at], SOLID) for run in scene.runs]
    return _over_time(scene, "gradient", "length of the gradient", series, scene.view.log_values)


def parameters(scene: Scene) -> Figure:
    """In the data's own units. With more than two, only the selected run's first few."""
    names, optimum, muted = scene.study.objective.names, scene.study.optimum, scene.palette.muted
    shown = list(enumerate(_DASHES[: len(names)]))
    runs = scene.runs if len(names) <= 2 else [scene.selected]

    def own(index: int, run: Trajectory, at: Any) -> Array:
        return scene.study.objective.to_own(run.params[at])[..., index]

    series: list[Series] = [(run, partial(own, i), dash) for run in runs for i, dash in shown]
    best = optimum.own[: len(shown)].tolist() if optimum else []
    label = "value" if len(shown) == len(names) else f"the first {len(shown)} of {len(names)}"
    figure = _over_time(scene, "parameters", label, series, False, best)
    rules = [Rule("y", value, scene.palette.faint) for value in best]
    key = [Entry(names[i], muted, dash) for i, dash in shown]
    return replace(figure, marks=[*rules, *figure.marks], key=key)


def _over_time(
    scene: Scene,
    name: str,
    label: str,
    series: Sequence[Series],
    log: bool,
    also: Sequence[float] = (),
) -> Figure:
    view, palette = scene.view, scene.palette
    end = max(scene.study.end(view.unit), 1.0)
    first = min((run.trajectory.position(1, "epoch") for run in scene.runs), default=1.0)
    time = Scale(view.log_steps, first if view.unit == "epoch" else 1.0)
    drawn = [_steps_in_view(run, view.ranges.get(name)) for run, _, _ in series]
    located = [(run, partial(_locate, values, view.unit), dash) for run, values, dash in series]
    lines = told_apart(
        [
            replace(run.line(*locate(run.trajectory, steps)), dash=dash, escapes=False)
            for (run, locate, dash), steps in zip(located, drawn, strict=True)
        ]
    )
    scale, heights = _heights([run for run, _, _ in series], lines, log, also)
    box = view.ranges.get(name) or (time.padded(0, end, 0.03), heights)
    if scale.log and not scale.knee and box[1][0] <= 0:  # a range chosen on another scale
        box = (box[0], heights)

    def moving(playhead: Playhead) -> list[Mark]:
        now = end if playhead is None else min(playhead, end)
        balls = [
            run.ball(locate, playhead, palette.ground, 7)
            for run, locate, dash in located
            if dash == SOLID or name == "parameters"
        ]
        return [Rule("x", now, palette.muted), *balls]

    return Figure(
        Axis(_UNITS[view.unit], box[0], time, whole=True),
        Axis(label, box[1], scale),
        marks=lines,
        moving=moving,
        readout=lambda x, y: f"{view.unit} {number(max(x, 0), 3)}   {number(y)}",
    )


def _locate(values: Values, unit: Unit, run: Trajectory, at: Any) -> tuple[Array, Array]:
    return run.positions(unit, at), values(run, at)


def _steps_in_view(run: Shown, box: Box | None) -> Indices:
    """The run's outline, and every step of a close-up."""
    first, last = (run.step_at(max(end, 0.0)) for end in box[0]) if box else (0, 0)
    outline = run.trajectory.outline
    return np.union1d(outline, np.arange(first, last + 1)) if 0 < last - first < 50_000 else outline


def _heights(
    runs: Sequence[Shown], lines: Sequence[Line], log: bool, also: Sequence[float]
) -> tuple[Scale, Range]:
    """A scale and range for the values. A diverging run leaves it rather than wrecking it."""
    parts = [np.array(also, float)]
    for run, line in zip(runs, lines, strict=True):
        values = line.y
        if run.diverged:
            usual = max(abs(values[0]), *np.abs(also), 0.0) or 1.0
            limit = (30 if log else 2) * usual if np.isfinite(usual) else 1.0
            values = np.clip(values[np.isfinite(values)], -limit, limit)
        if len(values):
            low, high = values.min(), values.max()
            tiny = values.min(where=values > 0, initial=np.inf) if low <= 0 else low
            parts.append(np.array([low, high, tiny]))
    seen = np.concatenate(parts)
    seen = seen[np.isfinite(seen)]
    if not seen.any():
        return Scale(), (-1.0, 1.0)
    low, high = float(seen.min()), float(seen.max())
    knee = 0.0
    if log and low < 0:
        knee = 10 ** np.floor(np.log10(0.01 * float(np.abs(seen).max()) + 1e-300))
    elif log and low == 0:
        knee = max(float(seen[seen > 0].min()), 1e-30 * high, 1e-300)
    scale = Scale(log, knee)
    return scale, scale.padded(low, high, 0.06)
