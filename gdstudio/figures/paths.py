"""What stands on a landscape: paths, starts, balls and landmarks."""

from collections.abc import Callable
from functools import partial

import numpy as np

from gdstudio.arrays import Array, Indices
from gdstudio.figures.marks import (
    Handles,
    Line,
    Mark,
    Playhead,
    Points,
    Text,
    Trail,
)
from gdstudio.figures.scene import Locate, Scene, Shown, told_apart
from gdstudio.notation import counted, number
from gdstudio.problems.truth import true_point


def cast(
    scene: Scene, locate: Locate, flatten: Callable[[Array], Array]
) -> tuple[list[Trail], Callable[[Playhead], list[Mark]], Handles]:
    """The runs' trails; the starts, landmarks and balls that stand on them; the starts' handles."""
    palette, runs = scene.palette, scene.runs
    # A chosen range may be a close-up, in which any step could show.
    close_up = "landscape" in scene.view.ranges
    drawn = [None if close_up and run.trajectory.ending else run.trajectory.outline for run in runs]
    paths = [
        locate(run.trajectory, slice(None) if steps is None else steps)
        for run, steps in zip(runs, drawn, strict=True)
    ]
    lines = told_apart([run.line(x, y) for run, (x, y) in zip(runs, paths, strict=True)])
    trails = [
        Trail(line, partial(_index_at, run, steps))
        for run, steps, line in zip(runs, drawn, lines, strict=True)
    ]
    starts = {(x[0], y[0]): run.index for run, (x, y) in zip(runs, paths, strict=True)}
    fixed, truth = _optimum(scene, flatten), _truth(scene, flatten)
    x, y = np.array(list(starts)).reshape(-1, 2).T
    handles = Handles(np.array(list(starts.values())), x, y)
    if starts:
        fixed.append(Points(x, y, palette.ink, 9, "square", palette.ground))
        fixed.append(Text(x[-1], y[-1], "start", palette.ink, 0.5, (0, 17), halo=palette.ground))

    def actors(playhead: Playhead) -> list[Mark]:
        marks = list(fixed)
        for run in runs:
            if run.selected:
                marks[:0] = _last_steps(run, locate, playhead)
            marks.append(run.ball(locate, playhead, palette.ground))
        return marks + truth  # it is often so near the optimum that a ball would hide it

    return trails, actors, handles


def _index_at(run: Shown, steps: Indices | None, playhead: Playhead) -> int:
    step = run.step_at(playhead)
    return step if steps is None else int(steps.searchsorted(step, "right")) - 1


def _last_steps(run: Shown, locate: Locate, playhead: Playhead) -> list[Mark]:
    """Dots on the recent steps show the pace, and the latest stands out of a dense trail."""
    step = run.step_at(playhead)
    x, y = locate(run.trajectory, slice(max(0, step - 30), step + 1))
    return [run.line(x[-2:], y[-2:]), Points(x[:-1], y[:-1], run.colour, 5)]


def _optimum(scene: Scene, flatten: Callable[[Array], Array]) -> list[Mark]:
    study, ink, ground = scene.study, scene.palette.ink, scene.palette.ground
    marks: list[Mark] = []
    if optimum := study.optimum:
        x, y = flatten(np.array([optimum.point, *optimum.twins]))
        name = "best fit" if study.objective.rows else "minimum"
        name = name if optimum.unique else f"one {name} of many"
        name = name if optimum.exact else f"{name} found"
        rounding = 0 < abs(optimum.loss) < 1e-20 * study.objective.scale
        loss = "≈ 0" if rounding else number(optimum.loss)
        marks.append(Points(x, y, ground, 25, "star", ink))  # hollow, so that a ball rests in it
        marks.append(Text(x[0], y[0], f"{name}, loss {loss}", ink, 0, (19, 0), halo=ground))
    return marks


def _truth(scene: Scene, flatten: Callable[[Array], Array]) -> list[Mark]:
    truth, ink, ground = true_point(scene.study.objective), scene.palette.ink, scene.palette.ground
    if truth is None:
        return []
    (x, y), name = flatten(truth[None])[:, 0], "true line" if len(truth) == 2 else "truth"
    return [
        Points(x, y, ink, 8, "diamond", ground),
        Text(x, y, name, ink, 1, (-16, 15), halo=ground),
    ]


def crowds(scene: Scene, locate: Locate) -> list[Mark]:
    marks: list[Mark] = []
    for run in scene.runs:
        paths = [
            locate(result.trajectory, result.trajectory.outline) for result in run.result.crowd
        ]
        marks += [Line(x, y, run.colour, 1.0, opacity=0.4, escapes=run.diverged) for x, y in paths]
        if paths:
            x, y = np.transpose([(x[0], y[0]) for x, y in paths])
            marks.append(Points(x, y, run.colour, 5, "square", opacity=0.7))
    return marks


def titled(scene: Scene, kind: str) -> str:
    run = scene.selected
    steps = counted(run.trajectory.steps, "iteration") + " so far" * scene.view.concealed
    return f"{kind}  ·  {run.name}: {steps}"
