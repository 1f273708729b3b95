"""How many steps a run takes from each of many starts."""

import numpy as np

from gdstudio.figures.marks import Axis, Entry, Figure, Label, Line, Mark, Points, Text
from gdstudio.figures.scale import Scale
from gdstudio.figures.scene import Scene
from gdstudio.notation import number


def spread(scene: Scene) -> Figure:
    """A row for each run, and in it a dot for each start, piled where counts are alike."""
    palette, marks = scene.palette, list[Mark]()
    runs = sorted((run for run in scene.runs if run.result.crowd), key=lambda run: -run.index)
    crowds = [(run.result, *run.result.crowd) for run in runs]
    every = [result.trajectory.steps for crowd in crowds for result in crowd] or [0]
    across = Scale().padded(min(every), max(every), 0.08)
    tallest = np.interp(len(runs), [2, 6], [0.55, 0.1])  # of a row, leaving room for its heading
    for row, (run, crowd) in enumerate(zip(runs, crowds, strict=True)):
        steps = np.array([result.trajectory.steps for result in crowd], float)
        done = np.array([bool(r.verdict and r.verdict.status == "converged") for r in crowd])
        bins = ((steps - across[0]) / np.ptp(across) * 50).astype(int)
        pile = np.array([(bins[:i] == b).sum() for i, b in enumerate(bins)])
        y = row + 0.1 + pile * min(0.08, tallest / max(pile.max(), 1))
        median = number(float(np.median(steps)))
        summary = f"{run.name}: {done.sum()} of {len(done)} converge, median {median}"
        marks += [
            Line(np.array(across), np.full(2, float(row)), palette.faint, 1.0, scenery=True),
            Points(steps[done], y[done], run.colour, 6),
            Points(steps[~done], y[~done], run.colour, 6, "ring"),
            _heading(summary, 1 - (row + 1) / len(runs), palette.ink),
        ]
    box = scene.view.ranges.get("spread")
    return Figure(
        Axis("steps until the run ended", box[0] if box else across, whole=True),
        Axis("starts", (0, max(len(runs), 1)), ticked=False),
        marks=marks,
        timed=False,
        key=[
            Entry("converged", palette.muted, symbol="circle"),
            Entry("did not", palette.muted, symbol="ring"),
        ],
    )


def _heading(text: str, top: float, colour: str) -> Label:
    """At the top of a row, on whichever side the dots leave free."""
    choices = [
        Text(side, top, text, colour, side, (inwards, 9), small=True, in_corner=True)
        for side, inwards in ((0.0, 4), (1.0, -4), (0.5, 0))
    ]
    return Label(tuple(choices))
