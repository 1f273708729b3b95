"""The data, with what each run predicts at the playhead."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gdstudio.arrays import Array, Indices
from gdstudio.experiment.view import Box
from gdstudio.figures.marks import (
    DASHED,
    DOTTED,
    Axis,
    Entry,
    Figure,
    Handles,
    Line,
    Mark,
    Playhead,
    Points,
    Rule,
)
from gdstudio.figures.relief import contours, grid, shaded
from gdstudio.figures.scale import Scale
from gdstudio.figures.scene import Scene, Shown, told_apart
from gdstudio.notation import number
from gdstudio.problems.fitting import FitObjective
from gdstudio.problems.models import Linear
from gdstudio.problems.problem import Interval

MOST_POINTS = 2000  # more rows than this are drawn as an even sample


def fitted(scene: Scene) -> FitObjective:
    objective = scene.study.objective
    assert isinstance(objective, FitObjective)
    return objective


def some_rows(count: int) -> Indices:
    if count <= MOST_POINTS:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, MOST_POINTS, replace=False))


def dots(x: Array, y: Array, colour: str) -> Points:
    """Points that get smaller and fainter as they get more."""
    size = float(np.interp(np.log10(max(len(x), 1)), [1, 2, 3], [8, 5, 3]))
    return Points(x, y, colour, size, opacity=1.0 if len(x) < 60 else 0.6)


def _dots_within(box: Box, x: Array, y: Array, colour: str) -> list[Mark]:
    """Points above or below the plot wait at its edge, so that early steps are not blank."""
    (low, high), shown = box[1], dots(x, y, colour)
    inset, across = 0.04 * (high - low), x.clip(*box[0])
    return [
        shown,
        *(
            replace(shown, x=across[out], y=np.full(out.sum(), edge), symbol="pointer", angle=angle)
            for out, edge, angle in ((y > high, high - inset, -90), (y < low, low + inset, 90))
            if out.any()
        ),
    ]


def prediction(scene: Scene, run: Shown, playhead: Playhead, x: Array) -> Array:
    return fitted(scene).predict(run.trajectory.params[run.step_at(playhead)], x)


def box_of(scene: Scene, name: str, x: Array, y: Array) -> Box:
    automatic = tuple(Scale().padded(v.min(), v.max(), room) for v, room in ((x, 0.07), (y, 0.14)))
    return scene.view.ranges.get(name) or (automatic[0], automatic[1])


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
    x, y = data.x[:, 0], data.y
    rows = some_rows(len(y))
    # The range takes in the start's own line if that is near, so that the first steps show.
    start = prediction(scene, scene.selected, 0, x[rows, None])
    near = start[np.abs(start - y.mean()) < 1.5 * np.ptp(y)]
    box = box_of(scene, "fit", x, np.concatenate([y[rows], near, [y.min(), y.max()]]))
    along = np.linspace(*box[0], 240)
    straight = objective.model == Linear(1) and not objective.classifies
    ends = along[[0, -1]] if straight else along

    marks: list[Mark] = []
    key = _sample_key(scene)
    if objective.truth:
        marks.append(Line(along, objective.truth.over(along), palette.muted, 1.2, DOTTED))
        key.append(Entry("true", palette.muted, DOTTED))
    if optimum:
        marks.append(
            Line(along, objective.predict(optimum.point, along[:, None]), palette.ink, 1.0, DASHED)
        )
        key.append(Entry("best fit", palette.ink, DASHED))
    marks.append(dots(x[rows], y[rows], palette.ink))
    drawn_already = isinstance(getattr(scene.study.experiment.problem, "holdout", None), Interval)
    if held and not drawn_already:
        some = some_rows(len(held.y))
        marks.append(
            replace(dots(held.x[some, 0], held.y[some], palette.ground), outline=palette.ink)
        )
        key.append(Entry("held-out", palette.ink, symbol="ring"))

    def moving(playhead: Playhead) -> list[Mark]:
        lines = [
            replace(run.line(ends, prediction(scene, run, playhead, ends[:, None])), escapes=False)
            for run in scene.runs
        ]
        gone = [
            Points(along.mean(), line.y[len(ends) // 2], line.colour, 7, pinned=True)
            for line in lines
            if line.y.min() > box[1][1] or line.y.max() < box[1][0]
        ]
        return [*told_apart(lines), *gone, *_batch(scene, playhead, x, y)]

    label = f"chance that {data.target} is {data.classes[1]}" if data.classes else data.target
    return Figure(
        Axis(data.inputs[0], box[0]),
        Axis(label, box[1]),
        marks=marks,
        moving=moving,
        key=key,
        handles=Handles(rows, x[rows], y[rows]),
        readout=lambda x, y: f"{data.inputs[0]} {number(x)}   {data.target} {number(y)}",
    )


def _boundary(scene: Scene) -> Figure:
    objective, optimum, palette = fitted(scene), scene.study.optimum, scene.palette
    data = objective.data
    (x, y), rows = data.x.T, some_rows(len(data.y))
    box = box_of(scene, "fit", x, y)
    across, up = np.linspace(*box[0], 64), np.linspace(*box[1], 48)
    points = grid(across, up).reshape(-1, 2)

    def chances(point: Array) -> Array:
        return objective.predict(point, points).reshape(len(up), len(across))

    def border(chance: Array) -> Array:
        return contours(across, up, chance, [0.5])[0].T

    fixed: list[Mark] = []
    key = _sample_key(scene)
    for label, name in enumerate(data.classes or ("0", "1")):
        mine = rows[data.y[rows] == label]
        fill = palette.ink if label else palette.ground
        fixed.append(replace(dots(x[mine], y[mine], fill), size=6, opacity=1, outline=palette.ink))
        key.append(Entry(name, palette.ink, symbol="circle" if label else "ring"))
    if optimum:
        bx, by = border(chances(optimum.point))
        fixed.append(Line(bx, by, palette.ink, 1.0, DASHED))
        key.append(Entry("best fit", palette.ink, DASHED))

    def backdrop(playhead: Playhead) -> list[Mark]:
        run = scene.selected
        return [
            shaded(
                across, up, chances(run.trajectory.params[run.step_at(playhead)]), palette.classes
            )
        ]

    def moving(playhead: Playhead) -> list[Mark]:
        borders = [
            border(chances(run.trajectory.params[run.step_at(playhead)])) for run in scene.runs
        ]
        lines = [
            replace(run.line(*xy), escapes=False)
            for run, xy in zip(scene.runs, borders, strict=True)
        ]
        return [*lines, *_batch(scene, playhead, x, y)]

    axes = Axis(data.inputs[0], box[0]), Axis(data.inputs[1], box[1])
    handles = Handles(rows, x[rows], y[rows])
    return Figure(*axes, backdrop=backdrop, marks=fixed, moving=moving, key=key, handles=handles)


def _against_actual(scene: Scene) -> Figure:
    """With several inputs there is no curve to draw, but a perfect fit lies on the diagonal."""
    data, palette = fitted(scene).data, scene.palette
    rows = some_rows(len(data.y))
    x, y = data.x[rows], data.y[rows]
    box = box_of(scene, "fit", y, y)
    diagonal = np.array(box[0])

    def moving(playhead: Playhead) -> list[Mark]:
        return _dots_within(
            box, y, prediction(scene, scene.selected, playhead, x), scene.selected.colour
        )

    return Figure(
        Axis(f"actual {data.target}", box[0]),
        Axis(f"predicted {data.target}", box[1]),
        marks=[Line(diagonal, diagonal, palette.ink, 1.0, DASHED)],
        moving=moving,
        key=[*_sample_key(scene), Entry("perfect", palette.ink, DASHED)],
    )


def residuals(scene: Scene) -> Figure:
    """What the selected run leaves unexplained. A pattern here means that the model is wrong."""
    objective, optimum, run = fitted(scene), scene.study.optimum, scene.selected
    data = objective.data
    rows = some_rows(len(data.y))
    x, y = data.x[rows], data.y[rows]
    last = optimum.point if optimum else run.trajectory.params[0 if run.diverged else -1]
    final = objective.predict(last, x)
    size = float(np.nan_to_num(np.abs(y - final), posinf=0).max())
    size = max(size, 1e-9 * np.ptp(y))
    single = len(data.inputs) == 1
    across = x[:, 0] if single else np.append(y, final[np.isfinite(final)])
    box = box_of(scene, "residuals", across, np.array([-size, size]))

    def moving(playhead: Playhead) -> list[Mark]:
        predicted = prediction(scene, run, playhead, x)
        return _dots_within(box, x[:, 0] if single else predicted, y - predicted, run.colour)

    return Figure(
        Axis(data.inputs[0] if single else f"predicted {data.target}", box[0]),
        Axis("actual − predicted", box[1]),
        marks=[Rule("y", 0, scene.palette.muted, DASHED)],
        moving=moving,
        key=_sample_key(scene),
    )


def _sample_key(scene: Scene) -> list[Entry]:
    rows, run, key = fitted(scene).rows, scene.selected, []
    if rows > MOST_POINTS:
        key.append(Entry(f"{MOST_POINTS:,} of {rows:,} rows", scene.palette.ink, symbol="circle"))
    if run.trajectory.batches.random and run in scene.runs:
        key.append(Entry("next batch", run.colour, symbol="ring"))
    return key


def _batch(scene: Scene, playhead: Playhead, x: Array, y: Array) -> Sequence[Mark]:
    """Rings around the rows that the selected run's next step is taken on."""
    run = scene.selected
    step = run.step_at(playhead)
    batches = run.trajectory.batches_at(step)
    if not batches.random or run not in scene.runs:
        return []
    rows = batches.rows_at(step)[:500]
    return [Points(x[rows], y[rows], run.colour, 11, "ring")]
