"""The map: how the selected run would turn out at every value of one or two of its settings."""

from collections.abc import Generator, Hashable
from dataclasses import dataclass, replace

import numpy as np

from gdstudio.analysis.basins import best_minima, has_basins
from gdstudio.analysis.sweep import Sweep
from gdstudio.analysis.verdict import STATUSES, Verdict
from gdstudio.experiment.dials import Dial, chosen_dials, sweep_of
from gdstudio.experiment.view import Range
from gdstudio.figures.landscape import landscape
from gdstudio.figures.map_field import Runs, within_budget
from gdstudio.figures.map_marks import failures, with_room_for_key
from gdstudio.figures.marks import DASHED, Axis, Entry, Field, Figure, Line, Mark, Points, Text
from gdstudio.figures.scale import Scale
from gdstudio.figures.scene import Scene
from gdstudio.figures.viewport import Viewport
from gdstudio.notation import counted, number
from gdstudio.training.optimizers import OPTIMIZERS
from gdstudio.training.trajectory import Trajectory

_LIMITS = {"exact": "limit", "full-batch": "full-batch limit", "local": "local limit"}


def subject_of(scene: Scene) -> tuple[Sweep, tuple[Dial, ...]]:
    """The run that is mapped, and the axes."""
    sweep = sweep_of(scene.study, scene.selected.index)
    return sweep, chosen_dials(sweep, scene.view.map.names)


def map_of_runs(scene: Scene) -> Figure:
    (whole, dials), palette = subject_of(scene), scene.palette
    sweep, names = within_budget(whole, dials), tuple(dial.name for dial in dials)
    steps = sweep.training.steps
    # A range belongs to the axes that it was chosen on.
    box = scene.view.ranges.get("map") if names == scene.view.map.names else None
    x = _axis(dials[0], box and box[0])
    if len(dials) > 1:
        y = with_room_for_key(_axis(dials[1], box and box[1]))
    else:
        scale = Scale(log=True, knee=_fewest_steps(scene, sweep))
        heights = box[1] if box else scale.padded(0, max(steps, 1), 0.07)
        y = Axis("steps to converge", heights, scale, whole=True)
    if scene.view.concealed:
        text = "The map waits until the answer is shown."
        return Figure(x, y, marks=[Text(0.5, 0.5, text, palette.muted, 0.5, in_corner=True)])

    by_basin = any(name.startswith("start.") for name in names) and has_basins(sweep)
    title = f"{OPTIMIZERS[sweep.training.optimizer].title}, "
    title += "cut to " * (sweep is not whole) + counted(steps, "step")
    title += ", without the branch" * bool(scene.selected.result.training.branch)
    key = [Entry(STATUSES[i], colour, symbol="square") for i, colour in failures(palette).items()]
    if sweep.stability and sweep.stiffest(dict.fromkeys(names, np.full(1, 0.5)))[0].ndim:
        kind = sweep.stability.kind
        kind = "full-batch" if kind == "exact" and "batch" in names else kind
        key.append(Entry(_LIMITS[kind], palette.ink, DASHED))
    marks = [*_minima(scene, sweep, names), *_own_place(scene, sweep, names, y)]
    return Figure(x, y, title, Runs(sweep, dials, by_basin, palette), marks, key=key, timed=False)


def _fewest_steps(scene: Scene, sweep: Sweep) -> float:
    """About the least that the valley allows. The axis spends little room on counts below it."""
    curvature, training = scene.study.curvature, sweep.training
    stretch = curvature.condition_number if curvature else np.inf
    if not (np.isfinite(stretch) and training.needs_rate):
        return 1.0
    steps = 4 * stretch ** (1.0 if training.optimizer == "gd" else 0.5)
    return float(10 ** np.floor(np.log10(max(1, min(steps, training.steps / 2)))))


def _axis(dial: Dial, chosen: Range | None) -> Axis:
    usable = chosen if chosen and (chosen[0] > 0 or not dial.log) else dial.usual
    return Axis(dial.label, usable, Scale(dial.log), dial.whole)


def _minima(scene: Scene, sweep: Sweep, names: tuple[str, ...]) -> list[Mark]:
    starts = [f"start.{name}" for name in sweep.objective.names]
    if not (len(names) == 2 and set(names) == set(starts) and sweep.optimum):
        return []
    own = sweep.objective.to_own(np.array(best_minima(sweep)))
    x, y = (own[:, starts.index(name)] for name in names)
    return [Points(x, y, scene.palette.ink, 17, "star", scene.palette.ground)]


def _own_place(scene: Scene, sweep: Sweep, names: tuple[str, ...], up: Axis) -> list[Mark]:
    run, palette = scene.selected, scene.palette
    x, y = sweep.place[names[0]], sweep.place[names[-1]]
    if len(names) == 1:
        verdict, y = run.result.verdict, float(up.scale.padded(*up.range, -0.025)[1])
        if verdict and verdict.status == "converged":  # otherwise it waits at the top
            y = (
                run.trajectory.steps
                if verdict.first_within_1pct is None
                else verdict.first_within_1pct
            )
    return [
        Points(x, y, palette.ink, 17, outline=palette.ground),
        Points(x, y, run.colour, 12, outline=palette.ground, pinned=True),
    ]


def point_text(dials: tuple[Dial, ...], point: dict[str, float]) -> str:
    return ", ".join(f"{dial.label} {number(point[dial.name], 12)}" for dial in dials)


def outcome_text(trajectory: Trajectory, verdict: Verdict) -> str:
    first, when = verdict.first_within_1pct, f"after {counted(trajectory.steps, 'step')}"
    if verdict.status == "converged" and first is not None:
        return f"converged: within 1% at step {first:,}"
    return f"{verdict.status}: loss {number(trajectory.loss[-1])} {when}"


def preview_marks(scene: Scene, trajectory: Trajectory) -> dict[str, list[Mark]]:
    """A run that is not in the experiment, as marks for the panels that show it."""
    ink, ground, path, loss = (
        scene.palette.ink,
        scene.palette.ground,
        trajectory.params,
        trajectory.loss,
    )
    with np.errstate(all="ignore"):
        x, y = scene.plane.flatten(path).T if path.shape[1] > 1 else (path[:, 0], loss)
    return {
        "loss": [Line(trajectory.positions(scene.view.unit), loss, ink, 1.6)],
        "landscape": [
            Line(x, y, ink, 1.3, escapes=not loss[-1] <= loss[0]),
            Points(x[0], y[0], ink, 7, "square", ground),
            Points(x[-1], y[-1], ink, 9, outline=ground, pinned=True),
        ],
    }


def backdrop(scene: Scene) -> Figure:
    """The landscape with the minima alone, to preview runs on."""
    figure = landscape(scene)
    stars = [m for m in figure.moving(None) if isinstance(m, Points) and m.symbol == "star"]
    marks = [*figure.marks, *(replace(m, colour=scene.palette.muted, size=13) for m in stars)]
    return Figure(figure.x, figure.y, field=figure.field and _Unlabelled(figure.field), marks=marks)


@dataclass(frozen=True)
class _Unlabelled:
    field: Field

    @property
    def subject(self) -> Hashable:
        return self.field.subject

    def survey(self, viewport: Viewport, finest: float) -> Generator[list[Mark] | None, None, None]:
        for marks in self.field.survey(viewport, finest):
            yield marks and [mark for mark in marks if not isinstance(mark, Text)]
