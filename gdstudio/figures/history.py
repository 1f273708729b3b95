"""A user's own history, drawn as rings that the matching run should thread."""

from collections.abc import Sequence

import numpy as np

from gdstudio.arrays import Array
from gdstudio.figures.marks import DOTTED, Entry, Line, Mark, Points
from gdstudio.figures.scene import Scene


def recorded(scene: Scene, names: Sequence[str]) -> Array | None:
    """These columns of the history, if there is one and it has them all."""
    history = scene.study.experiment.history
    if history is None or not set(names) <= set(history.columns):
        return None
    return history.rows.array[:, [history.columns.index(name) for name in names]]


def history_marks(scene: Scene, x: Array, y: Array) -> list[Mark]:
    """The rings get sparser as the steps get shorter."""
    some = np.unique(np.geomspace(1, max(len(x), 1), 60).astype(int))[: len(x)] - 1
    ink = scene.palette.ink
    return [Line(x, y, ink, 1.0, DOTTED, escapes=True), Points(x[some], y[some], ink, 8, "ring")]


def history_entry(scene: Scene) -> Entry:
    history = scene.study.experiment.history
    return Entry(history.name if history else "", scene.palette.ink, DOTTED, "ring")
