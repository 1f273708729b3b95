"""Plots over the course of training: the loss, the gradient's size and the parameters."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gdstudio.arrays import Array, Indices
from gdstudio.experiment.view import Box, Range
from gdstudio.figures.coinciding import told_apart
from gdstudio.figures.history import history_entry, history_marks, recorded
from gdstudio.figures.marks import (
    DASH_DOT,
    DASH_DOT_DOT,
    DASHED,
    DOTTED,
    LONG_DASHED,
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
from gdstudio.figures.scene import Scene
from gdstudio.figures.shown import Shown
from gdstudio.notation import number
from gdstudio.training.trajectory import Trajectory

_UNITS = {"step": "step", "epoch": "epoch", "evaluation": "evaluations of the loss or gradient"}
_DASHES = (SOLID, DASHED, DOTTED, DASH_DOT, LONG_DASHED, DASH_DOT_DOT)
_KEY_LETTERS = 24  # of the names of many parameters, about what fits in the key


class Series(NamedTuple):
    run: Shown
    values: Callable[[Trajectory, Any], Any]  # of a step, or of an array of steps
    dash: Dash = SOLID
    has_ball: bool = True

    def locate(self, trajectory: Trajectory, at: Any) -> tuple[Array, Array]:
        return trajectory.positions(self.run.unit, at), self.values(trajectory, at)

    def line(self, box: Box | None) -> Line:
        x, y = self.locate(self.run.trajectory, _steps_in_view(self.run, box))
        # A close-up may lie between two steps, where a line has no point in view.
        return replace(self.run.line(x, y) if box else self.run.path(x, y), dash=self.dash)


def loss(scene: Scene) -> Figure:
    study, view, muted = scene.study, scene.view, scene.palette.muted
    series = [Series(run, lambda t, at: t.loss[at]) for run in scene.runs]
    best = [study.optimum.loss] if study.optimum else []
    if best and view.log_values and abs(best[0]) <= 1e-12 * study.objective.scale:
        best = []  # a best loss of zero would stretch the axis down to the rounding error
    marks: list[Mark] = [Rule("y", value, muted, LONG_DASHED) for value in best]
    key = [Entry("best loss", muted, LONG_DASHED)] if best else []
    if scene.selected.trajectory.held_out_loss is not None:
        series += [Series(run, _held_out_loss, DOTTED, has_ball=False) for run in scene.runs]
        key.append(Entry("held-out loss", muted, DOTTED))
    if (own := recorded(scene, ("step", "loss"))) is not None:
        per_unit = scene.selected.trajectory.batches.per_epoch if view.unit == "epoch" else 1
        marks += history_marks(scene, own[:, 0] / per_unit, own[:, 1])
        key.append(history_entry(scene))
    figure = _over_time(scene, "loss", study.objective.loss_label, series, view.log_values, best)
    return replace(figure, marks=[*marks, *figure.marks], key=key)


def _held_out_loss(run: Trajectory, at: Any) -> Any:
    return np.asarray(run.held_out_loss)[at]


def gradient(scene: Scene) -> Figure:
    series = [Series(run, lambda t, at: t.gradient_size[at]) for run in scene.runs]
    return _over_time(scene, "gradient", "length of the gradient", series, scene.view.log_values)


def parameters(scene: Scene) -> Figure:
    """In the data's own units. With more than two, only the selected run's first few."""
    names, optimum, muted = scene.study.objective.names, scene.study.optimum, scene.palette.muted
    count = min(len(names), len(_DASHES))
    while len(names) > len(_DASHES) and count > 3 and len("".join(names[:count])) > _KEY_LETTERS:
        count -= 1
    shown = list(enumerate(_DASHES[:count]))
    runs = scene.runs if len(names) <= 2 else [scene.selected]

    def own(index: int, run: Trajectory, at: Any) -> Array:
        return scene.study.objective.to_own(run.params[at])[..., index]

    series = [Series(run, partial(own, i), dash) for run in runs for i, dash in shown]
    best = optimum.own[:count].tolist() if optimum else []
    label = "value" if count == len(names) else f"first {count} of {len(names)} values"
    figure = _over_time(scene, "parameters", label, series, False, best)
    rules = [Rule("y", value, scene.palette.faint) for value in best]
    key = [Entry("best", scene.palette.faint)] if best else []
    key += [Entry(names[i], muted, dash) for i, dash in shown]
    return replace(figure, marks=[*rules, *figure.marks], key=key)


def _over_time(
    scene: Scene,
    name: str,
    label: str,
    series: Sequence[Series],
    log: bool,
    also: Sequence[float] = (),
) -> Figure:
    """The range of values holds those in `also` too."""
    view, palette = scene.view, scene.palette
    end = max(scene.study.end(view.unit), 1.0)
    first = min((run.trajectory.position(1, "epoch") for run in scene.runs), default=1.0)
    time = Scale(view.log_steps, first if view.unit == "epoch" else 1.0)
    lines = told_apart([one.line(view.ranges.get(name)) for one in series])
    scale, heights = _heights([one.run for one in series], lines, log, also)
    box = view.ranges.get(name) or (time.padded(0, end, 0.03), heights)
    if scale.log and not scale.knee and box[1][0] <= 0:  # a range chosen on another scale
        box = (box[0], heights)

    def moving(playhead: Playhead) -> list[Mark]:
        now = end if playhead is None else min(playhead, end)
        balls = [s.run.ball(s.locate, playhead, palette.ground, 7) for s in series if s.has_ball]
        return [Rule("x", now, palette.muted), *balls]

    return Figure(
        Axis(_UNITS[view.unit], box[0], time, whole=True),
        Axis(label, box[1], scale),
        marks=lines,
        moving=moving,
        readout=lambda x, y: f"{view.unit} {number(max(x, 0), 3)}   {number(y)}",
    )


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
        values = _reined_in(line.y, log, also) if run.diverged else line.y
        if len(values):
            low, high = values.min(), values.max()
            tiny = values.min(where=values > 0, initial=np.inf) if low <= 0 else low
            parts.append(np.array([low, high, tiny]))
    seen = np.concatenate(parts)
    seen = seen[np.isfinite(seen)]
    if not seen.any():
        return Scale(), (-1.0, 1.0)
    low, high = float(seen.min()), float(seen.max())
    knee = 0.0  # where a logarithmic scale turns linear, so that zero and less stay on it
    if log and low < 0:
        knee = 10 ** np.floor(np.log10(0.01 * float(np.abs(seen).max()) + 1e-300))
    elif log and low == 0:
        knee = max(float(seen[seen > 0].min()), 1e-30 * high, 1e-300)
    scale = Scale(log, knee)
    return scale, scale.padded(low, high, 0.06)


def _reined_in(values: Array, log: bool, also: Sequence[float]) -> Array:
    """A diverging run's values, cut off a little beyond where it began."""
    usual = max(abs(values[0]), *np.abs(also), 0.0) or 1.0
    room = 30 if log else 2
    limit = room * usual if np.isfinite(usual) else 1.0
    return np.asarray(np.clip(values[np.isfinite(values)], -limit, limit))
