"""What stands on a landscape: paths, starts, balls and landmarks."""

from collections.abc import Callable
from functools import partial

import numpy as np

from gdstudio.arrays import Array, Indices
from gdstudio.figures.coinciding import told_apart
from gdstudio.figures.labels import beside
from gdstudio.figures.marks import Handles, Line, Mark, Playhead, Points, Text, Trail
from gdstudio.figures.scene import Scene
from gdstudio.figures.shown import Locate, Shown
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
    lines = told_apart([run.path(x, y) for run, (x, y) in zip(runs, paths, strict=True)])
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
        name = Text(x[-1], y[-1], "start", palette.ink, 0.5, (0, 17), halo=palette.ground)
        fixed.append(beside(name, 13))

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
    return [run.path(x[-2:], y[-2:]), Points(x[:-1], y[:-1], run.colour, 5)]


def _optimum(scene: Scene, flatten: Callable[[Array], Array]) -> list[Mark]:
    study, ink, ground = scene.study, scene.palette.ink, scene.palette.ground
    optimum = study.optimum
    if not optimum:
        return []
    x, y = flatten(np.array([optimum.point, *optimum.twins]))
    name = "best fit" if study.objective.rows else "minimum"
    if not optimum.unique:
        name = f"one {name} of many"
    if not optimum.exact:
        name += " found"
    rounding = 0 < abs(optimum.loss) < 1e-20 * study.objective.scale
    loss = "≈ 0" if rounding else number(optimum.loss)
    return [
        Points(x, y, ground, 25, "star", ink),  # hollow, so that a ball rests in it
        beside(Text(x[0], y[0], f"{name}, loss {loss}", ink, 0, (19, 0), halo=ground), 19),
    ]


def _truth(scene: Scene, flatten: Callable[[Array], Array]) -> list[Mark]:
    truth, ink, ground = true_point(scene.study.objective), scene.palette.ink, scene.palette.ground
    if truth is None:
        return []
    (x, y), name = flatten(truth[None])[:, 0], "true line" if len(truth) == 2 else "truth"
    return [
        Points(x, y, ink, 8, "diamond", ground),
        beside(Text(x, y, name, ink, 1, (-16, 15), halo=ground), 24),  # clear of a star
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


def corner_note(text: str, colour: str, ground: str, line: int = 0) -> Text:
    """On this line of the plot's top left corner."""
    return Text(0, 0, text, colour, 0, (8, 13 + 19 * line), halo=ground, in_corner=True)


def titled(scene: Scene, kind: str) -> str:
    run = scene.selected
    steps = counted(run.trajectory.steps, "iteration") + (" so far" if scene.view.concealed else "")
    return f"{kind}  ·  {run.name}: {steps}"
