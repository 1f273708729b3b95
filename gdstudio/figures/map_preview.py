"""The run under the pointer on a map: words about it, and its path for the other plots."""

from collections.abc import Generator, Hashable
from dataclasses import dataclass, replace

import numpy as np

from gdstudio.analysis.verdict import Verdict
from gdstudio.experiment.dials import Dial
from gdstudio.figures.landscape import landscape
from gdstudio.figures.marks import Field, Figure, Label, Line, Mark, Points, Text
from gdstudio.figures.scene import Scene
from gdstudio.figures.viewport import Viewport
from gdstudio.notation import counted, number
from gdstudio.training.trajectory import Trajectory


def point_text(dials: tuple[Dial, ...], point: dict[str, float]) -> str:
    return ", ".join(f"{dial.label} {number(point[dial.name], 12)}" for dial in dials)


def _outcome_text(trajectory: Trajectory, verdict: Verdict) -> str:
    first, when = verdict.first_within_1pct, f"after {counted(trajectory.steps, 'step')}"
    if verdict.status == "converged" and first is not None:
        return f"converged: within 1% at step {first:,}"
    return f"{verdict.status}: loss {number(trajectory.loss[-1])} {when}"


def preview_marks(
    scene: Scene, settings: str, trajectory: Trajectory, verdict: Verdict
) -> dict[str, list[Mark]]:
    """A run that is not in the experiment, as marks for the panels that show it."""
    ink, ground = scene.palette.ink, scene.palette.ground
    path, loss = trajectory.params, trajectory.loss
    with np.errstate(all="ignore"):
        x, y = scene.plane.flatten(path).T if path.shape[1] > 1 else (path[:, 0], loss)
    return {
        "map": [
            Text(1, 1, text, ink, 1, (-8, down), halo=ground, in_corner=True)
            for text, down in ((settings, -31), (_outcome_text(trajectory, verdict), -13))
        ],
        "loss": [Line(trajectory.positions(scene.view.unit), loss, ink, 1.6)],
        "landscape": [
            Line(x, y, ink, 1.3, escapes=not loss[-1] <= loss[0]),
            Points(x[0], y[0], ink, 7, "square", ground),
            Points(x[-1], y[-1], ink, 7, outline=ground, pinned=True),
        ],
    }


def backdrop(scene: Scene) -> Figure:
    """The landscape with the minima alone, to preview runs on."""
    figure = landscape(scene)
    stars = [m for m in figure.moving(None) if isinstance(m, Points) and m.symbol == "star"]
    marks = [mark for mark in figure.marks if not isinstance(mark, Label)]
    marks += [replace(star, size=17) for star in stars]
    field = figure.field and _Unlabelled(figure.field)
    return Figure(figure.x, figure.y, field=field, marks=marks, round=figure.round)


@dataclass(frozen=True)
class _Unlabelled:
    field: Field

    @property
    def subject(self) -> Hashable:
        return self.field.subject

    def survey(self, viewport: Viewport, finest: float) -> Generator[list[Mark] | None, None, None]:
        for marks in self.field.survey(viewport, finest):
            yield marks and [mark for mark in marks if not isinstance(mark, Label)]
