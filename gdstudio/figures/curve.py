"""The landscape of one parameter."""

import numpy as np

from gdstudio.arrays import Array, Indices
from gdstudio.figures.extent import span
from gdstudio.figures.marks import Axis, Entry, Figure, Line, Mark, Playhead, Text
from gdstudio.figures.paths import cast, crowds, titled
from gdstudio.figures.scale import Scale
from gdstudio.figures.scene import Scene
from gdstudio.notation import number
from gdstudio.training.trajectory import Trajectory


def curve(scene: Scene) -> Figure:
    """With one parameter the landscape is a curve, and the gradient is its tangent's slope."""
    objective, palette = scene.study.objective, scene.palette

    def flatten(points: Array) -> Array:
        return np.array([points[:, 0], objective.loss(points)])

    box = scene.view.ranges.get("landscape")
    x = np.linspace(*(box[0] if box else span(scene)), 400)
    y = objective.loss(x[:, None])
    seen = y[np.abs(y) < 1e300]
    # There is room below the lowest point for its label.
    heights = Scale().padded(seen.min(), seen.max(), 0.14) if len(seen) else (0.0, 1.0)

    def locate(run: Trajectory, steps: Indices | slice) -> tuple[Array, Array]:
        return run.params[steps, 0], run.loss[steps]

    trails, actors, handles = cast(scene, locate, flatten)

    def moving(playhead: Playhead) -> list[Mark]:
        run = scene.selected
        point = run.trajectory.params[run.step_at(playhead)]
        loss, (slope,) = objective.slope(point)
        reach = np.array([-1, 1]) * np.ptp(x) / 6
        with np.errstate(all="ignore"):
            tangent = Line(point + reach, loss + slope * reach, palette.ink, 1.0)
        note = f"Slope, and so gradient: {number(slope)}"
        text = Text(0.5, 0, note, palette.ink, 0.5, (0, 13), halo=palette.ground, in_corner=True)
        return [tangent, *actors(playhead), text]

    def readout(at: float, _: float) -> str:
        loss = float(objective.loss(np.array([at])))
        return f"{objective.names[0]} {number(at)}   loss {number(loss)}"

    return Figure(
        Axis(objective.labels[0], (x[0], x[-1])),
        Axis(objective.loss_label, box[1] if box else heights),
        titled(scene, objective.loss_label.capitalize()),
        marks=[Line(x, y, palette.contour, 2.0), *crowds(scene, locate)],
        trails=trails,
        moving=moving,
        key=[Entry("tangent", palette.ink)],
        handles=handles,
        readout=readout,
    )
