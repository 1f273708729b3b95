"""What the selected run leaves unexplained. A pattern here means that the model is wrong."""

import numpy as np

from gdstudio.figures.marks import DASHED, Axis, Figure, Mark, Playhead, Rule
from gdstudio.figures.scatter import (
    box_of,
    dots_within,
    fitted,
    predicted_label,
    prediction,
    sample_key,
    some_rows,
)
from gdstudio.figures.scene import Scene


def residuals(scene: Scene) -> Figure:
    objective, optimum, run = fitted(scene), scene.study.optimum, scene.selected
    data, rows = objective.data, some_rows(objective.rows)
    x, y, single = data.x[rows], data.y[rows], len(data.inputs) == 1
    # The range suits where the run ends, or else the best fit if the run has blown up.
    last = run.trajectory.params[-1]
    if run.diverged:
        last = optimum.point if optimum else run.trajectory.params[0]
    final = objective.predict(last, x)
    size = np.nan_to_num(np.abs(y - final), posinf=0).max()
    if size <= 1e-9 * np.ptp(y):  # the end is exact, so leave the room to the steps before it
        size = np.ptp(y) / 4
    across = x[:, 0] if single else np.append(y, final[np.isfinite(final)])
    box = box_of(scene, "residuals", across, np.array([-size, size]))

    def moving(playhead: Playhead) -> list[Mark]:
        predicted = prediction(scene, run, playhead, x)
        return dots_within(box, x[:, 0] if single else predicted, y - predicted, run.colour)

    return Figure(
        Axis(data.inputs[0] if single else predicted_label(scene), box[0]),
        Axis("actual − predicted", box[1]),
        marks=[Rule("y", 0, scene.palette.muted, DASHED)],
        moving=moving,
        key=sample_key(scene, len(rows)),
    )
