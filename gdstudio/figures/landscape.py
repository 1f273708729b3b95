"""The loss over the parameters, with each run's path."""

import numpy as np

from gdstudio.analysis.section import Section
from gdstudio.arrays import Array, Indices
from gdstudio.experiment.view import Box
from gdstudio.figures.curve import curve
from gdstudio.figures.extent import extent
from gdstudio.figures.history import history_entry, history_marks, recorded
from gdstudio.figures.labels import beside
from gdstudio.figures.marks import DASHED, Axis, Figure, Label, Line, Mark, Playhead, Text
from gdstudio.figures.paths import cast, corner_note, crowds, titled
from gdstudio.figures.relief import Heights
from gdstudio.figures.scene import Scene
from gdstudio.notation import number
from gdstudio.problems.fitting import FitObjective
from gdstudio.problems.terrain import SurfaceObjective
from gdstudio.training.trajectory import Trajectory

_MOST_ROWS = 2000  # a landscape that must visit every row for every pixel uses a sample
_SHADINGS = {"log": "", "linear": ", linear scale", "relative": " ÷ its maximum"}


def landscape(scene: Scene) -> Figure:
    objective = scene.study.objective
    if len(objective.names) == 1:
        return curve(scene)
    plane = scene.plane
    box = scene.view.ranges.get("landscape") or extent(scene)
    field, sampled = _heights(scene)

    def locate(run: Trajectory, steps: Indices | slice) -> Array:
        return plane.flatten(run.params[steps]).T

    trails, actors, handles = cast(scene, locate, lambda points: plane.flatten(points).T)
    marks, key = _curvature_axes(scene, box), []
    if (history := recorded(scene, objective.names)) is not None:
        marks += history_marks(scene, *plane.flatten(objective.to_trained(history)).T)
        key.append(history_entry(scene))
    sliced = len(objective.names) > 2

    def moving(playhead: Playhead) -> list[Mark]:
        return [*actors(playhead), _slice_note(scene, playhead)] if sliced else actors(playhead)

    def readout(x: float, y: float) -> str:
        names = [objective.names[i] for i in plane.pair] if plane.pair else ["u", "v"]
        loss = float(field.section.height(np.array([x, y])))
        return f"{names[0]} {number(x)}   {names[1]} {number(y)}   loss {number(loss)}"

    kind = "Slice of the " + objective.loss_label if sliced else objective.loss_label.capitalize()
    kind += _SHADINGS[scene.view.shading] + f" on {_MOST_ROWS:,} sampled rows" * sampled
    return Figure(
        Axis(plane.labels[0], box[0]),
        Axis(plane.labels[1], box[1]),
        titled(scene, kind),
        field,
        [*marks, *crowds(scene, locate)],
        trails,
        moving,
        key=key,
        round=bool(plane.pair) and (objective.scaling is not None or _is_classic(scene)),
        handles=handles if plane.pair else None,
        readout=readout,
    )


def _is_classic(scene: Scene) -> bool:
    objective = scene.study.objective
    return isinstance(objective, SurfaceObjective) and objective.classic is not None


def _heights(scene: Scene) -> tuple[Heights, bool]:
    """The field, and whether it makes do with a sample of the rows."""
    objective, optimum, plane = scene.study.objective, scene.study.optimum, scene.plane
    batch, most = objective.whole, max(_MOST_ROWS, 2 * len(plane.origin))
    sampled = isinstance(objective, FitObjective) and len(batch[0]) > most
    if sampled:
        rows = np.random.default_rng(0).choice(objective.rows, _MOST_ROWS, replace=False)
        batch = (*objective.batch(rows)[:-1], batch[-1])  # they stand for all the rows

    shading, arrows, palette = scene.view.shading, scene.view.arrows, scene.palette
    subject = objective, plane.origin.tobytes(), plane.basis.tobytes(), shading, arrows, palette
    floor = optimum.loss if optimum and plane.pair else None
    section = Section(objective, plane, batch)
    return Heights(subject, section, floor, shading, palette, arrows), sampled


def _curvature_axes(scene: Scene, box: Box) -> list[Mark]:
    """The directions in which the bowl bends most and least, with how much."""
    study, plane, ink, ground = scene.study, scene.plane, scene.palette.ink, scene.palette.ground
    if not (scene.view.curvature_axes and study.optimum and study.curvature and plane.pair):
        return []
    bends, directions = np.linalg.eigh(plane.basis @ study.curvature.hessian @ plane.basis.T)
    centre, spans = plane.flatten(study.optimum.point), np.ptp(box, axis=1)
    marks: list[Mark] = []
    for bend, direction in zip(bends, directions.T, strict=True):
        reach = direction / np.abs(direction / spans).max()  # one view's width or height
        x, y = (centre + np.outer([-3, 3], reach)).T
        inwards = np.sign(reach @ ((np.mean(box, axis=1) - centre) / spans**2)) or -1
        text = f"curvature {number(bend, 3)}"
        spots = centre + np.outer([0.3, 0.38, 0.22, -0.3, -0.22, 0.14], inwards * reach)
        choices = [
            choice
            for at, up in spots.tolist()
            for choice in beside(Text(at, up, text, ink, 0.5, (0, -15), halo=ground), 9).choices
        ]
        marks += [Line(x, y, ink, 1.0, DASHED, 0.7), Label(tuple(choices))]
    return marks


def _slice_note(scene: Scene, playhead: Playhead) -> Text:
    run, plane = scene.selected, scene.plane
    step = run.step_at(playhead)
    with np.errstate(all="ignore"):
        shadow = plane.lift(plane.flatten(run.trajectory.params[step]))
    on_slice = float(scene.study.objective.loss(shadow))
    note = f"True loss {run.trajectory.loss_text(step)}; on this slice {number(on_slice)}"
    if not plane.pair:
        note += f", which holds {plane.share:.1%} of the path"
    return corner_note(note, scene.palette.ink, scene.palette.ground)
