"""The data, with what each run predicts at the playhead."""

from dataclasses import replace

import numpy as np

from gdstudio.arrays import Array, grid
from gdstudio.figures.coinciding import told_apart
from gdstudio.figures.marks import (
    DASHED,
    Axis,
    Entry,
    Figure,
    Handles,
    Line,
    Mark,
    Playhead,
    Points,
)
from gdstudio.figures.relief import contours, shaded
from gdstudio.figures.scatter import (
    box_of,
    dots,
    dots_within,
    fitted,
    predicted_label,
    prediction,
    sample_key,
    some_rows,
    true_function,
)
from gdstudio.figures.scene import Scene
from gdstudio.notation import number
from gdstudio.problems.models import Linear
from gdstudio.problems.problem import Interval


def fit(scene: Scene) -> Figure:
    objective = fitted(scene)
    if len(objective.data.inputs) == 1:
        return _curves(scene)
    if len(objective.data.inputs) == 2 and objective.classifies:
        return _boundary(scene)
    return _against_actual(scene)


def _curves(scene: Scene) -> Figure:
    objective, optimum, palette = fitted(scene), scene.study.optimum, scene.palette
    data, held = objective.data, objective.held_out
    x, y, rows = data.x[:, 0], data.y, some_rows(objective.rows)
    # The range takes in the start's own line if that is near, so that the first steps show.
    start = prediction(scene, scene.selected, 0, x[rows, None])
    near = start[np.abs(start - y.mean()) < 1.5 * np.ptp(y)]
    box = box_of(scene, "fit", x, np.concatenate([near, [y.min(), y.max()]]))
    along = np.linspace(*box[0], 240)
    straight = objective.model == Linear(1) and not objective.classifies
    at = along[[0, -1]] if straight else along

    marks, key = list[Mark](), sample_key(scene, len(rows)) + _batch_key(scene)
    if objective.truth:
        line, entry = true_function(scene, along, objective.truth.over(along))
        marks.append(line)
        key.append(entry)
    if optimum:
        best = objective.predict(optimum.point, along[:, None])
        marks.append(Line(along, best, palette.ink, 1.0, DASHED))
        key.append(Entry("best fit", palette.ink, DASHED))
    marks.append(dots(x[rows], y[rows], palette.ink))
    drawn_already = isinstance(getattr(scene.study.experiment.problem, "holdout", None), Interval)
    if held and not drawn_already:
        some = some_rows(len(held.y))
        hollow = dots(held.x[some, 0], held.y[some], palette.ground)
        marks.append(replace(hollow, outline=palette.ink))
        key.append(Entry("held-out rows", palette.ink, symbol="ring"))

    def moving(playhead: Playhead) -> list[Mark]:
        lines = [run.line(at, prediction(scene, run, playhead, at[:, None])) for run in scene.runs]
        gone = [
            Points(along.mean(), line.y[len(at) // 2], line.colour, 7, pinned=True)
            for line in lines
            if line.y.min() > box[1][1] or line.y.max() < box[1][0]
        ]
        return [*told_apart(lines), *gone, *_batch(scene, playhead, x, y)]

    return Figure(
        Axis(data.inputs[0], box[0]),
        Axis(predicted_label(scene) if objective.classifies else data.target, box[1]),
        marks=marks,
        moving=moving,
        key=key,
        handles=Handles(rows, x[rows], y[rows]),
        readout=lambda x, y: f"{data.inputs[0]} {number(x)}   {data.target} {number(y)}",
    )


def _boundary(scene: Scene) -> Figure:
    """Two classes over two inputs, and the line at which each run's chances are even."""
    objective, optimum, palette = fitted(scene), scene.study.optimum, scene.palette
    data = objective.data
    (x, y), rows = data.x.T, some_rows(objective.rows)
    box = box_of(scene, "fit", x, y)
    across, up = np.linspace(*box[0], 64), np.linspace(*box[1], 48)
    points = grid(across, up).reshape(-1, 2)

    def border(chances: Array) -> Array:
        # Between the grid's points a chance can jump from 0 to 1, but its logit is nearly straight.
        chances = chances.clip(1e-15, 1 - 1e-15).reshape(len(up), -1)
        return contours(across, up, np.log(chances / (1 - chances)), [0.0])[0].T

    marks, key = list[Mark](), sample_key(scene, len(rows)) + _batch_key(scene)
    for label, name in enumerate(data.classes or ("0", "1")):
        mine = rows[data.y[rows] == label]
        fill = palette.ink if label else palette.ground
        marks.append(Points(x[mine], y[mine], fill, 6, outline=palette.ink))
        key.append(Entry(f"class {name}", palette.ink, symbol="circle" if label else "ring"))
    if optimum:
        best_x, best_y = border(objective.predict(optimum.point, points))
        marks.append(Line(best_x, best_y, palette.ink, 1.0, DASHED))
        key.append(Entry("best fit", palette.ink, DASHED))

    def backdrop(playhead: Playhead) -> list[Mark]:
        chances = prediction(scene, scene.selected, playhead, points)
        return [shaded(across, up, chances.reshape(len(up), -1), palette.classes)]

    def moving(playhead: Playhead) -> list[Mark]:
        lines = [run.line(*border(prediction(scene, run, playhead, points))) for run in scene.runs]
        return [*lines, *_batch(scene, playhead, x, y)]

    axes = Axis(data.inputs[0], box[0]), Axis(data.inputs[1], box[1])
    handles = Handles(rows, x[rows], y[rows])
    return Figure(*axes, backdrop=backdrop, marks=marks, moving=moving, key=key, handles=handles)


def _against_actual(scene: Scene) -> Figure:
    """With several inputs there is no curve to draw, but a perfect fit lies on the diagonal."""
    data, ink, run = fitted(scene).data, scene.palette.ink, scene.selected
    rows = some_rows(len(data.y))
    x, y = data.x[rows], data.y[rows]
    box = box_of(scene, "fit", y, y)
    diagonal = np.array(box[0])
    return Figure(
        Axis(f"actual {data.target}", box[0]),
        Axis(predicted_label(scene), box[1]),
        marks=[Line(diagonal, diagonal, ink, 1.0, DASHED)],
        moving=lambda at: dots_within(box, y, prediction(scene, run, at, x), run.colour),
        key=[*sample_key(scene, len(rows)), Entry("perfect fit", ink, DASHED)],
    )


def _batch_key(scene: Scene) -> list[Entry]:
    run = scene.selected
    ringed = run.trajectory.batches.random and run in scene.runs
    return [Entry("next batch", run.colour, symbol="ring")] if ringed else []


def _batch(scene: Scene, playhead: Playhead, x: Array, y: Array) -> list[Mark]:
    """Rings around the rows that the selected run's next step is taken on."""
    run = scene.selected
    step = run.step_at(playhead)
    batches = run.trajectory.batches_at(step)
    if not batches.random or run not in scene.runs:
        return []
    rows = batches.rows_at(step)[:500]
    return [Points(x[rows], y[rows], run.colour, 11, "ring")]
