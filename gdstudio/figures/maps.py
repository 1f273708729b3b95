"""The map: how the selected run would turn out at every value of one or two of its settings."""

import numpy as np

from gdstudio.analysis.basins import best_minima, has_basins
from gdstudio.analysis.sweep import Sweep
from gdstudio.analysis.verdict import STATUSES, target
from gdstudio.experiment.dials import Dial, chosen_dials, sweep_of
from gdstudio.experiment.study import Result
from gdstudio.experiment.view import Range
from gdstudio.figures.map_colours import failures, with_room_for_key
from gdstudio.figures.map_field import Runs, within_budget
from gdstudio.figures.marks import DASHED, Axis, Entry, Figure, Mark, Points, Text
from gdstudio.figures.scale import Scale
from gdstudio.figures.scene import Scene
from gdstudio.notation import counted
from gdstudio.training.optimizers import OPTIMIZERS
from gdstudio.training.stopping import sampled_steps

_LIMITS = {"exact": "limit", "full-batch": "full-batch limit", "local": "local limit"}


def subject_of(scene: Scene) -> tuple[Sweep, tuple[Dial, ...]]:
    """The run that is mapped, and the axes."""
    sweep = sweep_of(scene.study, scene.selected.index)
    return sweep, chosen_dials(sweep, scene.view.map.names)


def map_of_runs(scene: Scene) -> Figure:
    whole, dials = subject_of(scene)
    sweep = within_budget(whole, dials)
    names, palette = tuple(dial.name for dial in dials), scene.palette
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
    own_rates = isinstance(training.rate, dict)  # which can make up for the valley
    if own_rates or not (np.isfinite(stretch) and training.needs_rate):
        return 1.0
    steps = 4 * stretch ** (1.0 if training.optimizer == "gd" else 0.5)
    return float(10 ** np.floor(np.log10(max(1, min(steps, training.steps / 2)))))


def _axis(dial: Dial, chosen: Range | None) -> Axis:
    scale = Scale(dial.log)
    if chosen and (chosen[0] > 0 or not dial.log):
        ends = chosen
    elif dial.name.startswith("start."):  # the run's own start may be at the very end
        ends = scale.padded(*dial.usual, 0.03)
    else:
        ends = dial.usual
    return Axis(dial.label, ends, scale, dial.whole)


def _minima(scene: Scene, sweep: Sweep, names: tuple[str, ...]) -> list[Mark]:
    starts = [f"start.{name}" for name in sweep.objective.names]
    if not (len(names) == 2 and set(names) == set(starts) and sweep.optimum):
        return []
    own = sweep.objective.to_own(np.array(best_minima(sweep)))
    x, y = (own[:, starts.index(name)] for name in names)
    return [Points(x, y, scene.palette.ink, 17, "star", scene.palette.ground)]


def _own_place(scene: Scene, sweep: Sweep, names: tuple[str, ...], up: Axis) -> list[Mark]:
    run, palette = scene.selected, scene.palette
    x = sweep.place[names[0]]
    y = sweep.place[names[1]] if len(names) > 1 else _pace(sweep, run.result)
    if y is None:  # it waits just below the top
        y = up.scale.padded(*up.range, -0.025)[1]
    return [
        Points(x, y, palette.ink, 17, outline=palette.ground),
        Points(x, y, run.colour, 12, outline=palette.ground, pinned=True),
    ]


def _pace(sweep: Sweep, result: Result) -> float | None:
    """The steps to converge, counted as the map counts them."""
    verdict, run = result.verdict, result.trajectory
    if not verdict or verdict.status != "converged":
        return None
    if verdict.first_within_1pct is not None:
        return verdict.first_within_1pct
    steps = np.minimum(sampled_steps(sweep.training.steps), run.steps)
    levelled = run.loss[steps] <= target(sweep.objective, run.loss[-1], run.loss[0])
    return float(steps[levelled.argmax()])
