"""An experiment's bookmarks as a deck of pictures, between which only the runs move."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec.structs
import numpy as np

from gdstudio.analysis.plane import Plane
from gdstudio.arrays import Array
from gdstudio.errors import InputError
from gdstudio.experiment.experiment import Bookmark
from gdstudio.export.options import Options
from gdstudio.export.sheet import Slide
from gdstudio.figures.marks import Axis
from gdstudio.figures.plots import PLOTS, columns_of
from gdstudio.figures.scene import Scene
from gdstudio.work import Work


def deck_of(scene: Scene, options: Options) -> Work[list[Slide]]:
    if not scene.study.experiment.bookmarks:
        raise InputError("This experiment has no bookmarks to export.")
    deck: list[Slide] = []
    for mark in scene.study.experiment.bookmarks:
        there = _at(options.grounded(scene), mark)
        if deck and len(scene.study.objective.names) > 2:
            # A slice follows the selected run, unless the scene is given one beforehand.
            vars(there)["plane"] = _borrowed(deck[0].scene.plane, there)
        deck.append(Slide(there, columns_of(options.figure, there), mark.text))
        yield
    for columns in zip(*(slide.columns for slide in deck), strict=True):
        for place, same in enumerate(zip(*columns, strict=True)):  # one panel, on every slide
            across, up = [figure.x for figure in same], [figure.y for figure in same]
            for column, figure in zip(columns, same, strict=True):
                x, y = _widest(figure.x, across), _widest(figure.y, up)
                column[place] = replace(figure, x=x, y=y)
    return deck


def _at(scene: Scene, mark: Bookmark) -> Scene:
    view = scene.view
    timed = [name for plot in PLOTS.values() if plot.home == "time" for name in plot.panels]
    unsuited = () if mark.unit == view.unit else timed  # their ranges are in the view's unit
    view = msgspec.structs.replace(
        view,
        playhead=mark.at,
        unit=mark.unit,
        selected=view.selected if mark.run is None else mark.run,
        ranges={name: box for name, box in view.ranges.items() if name not in unsuited},
    )
    return replace(scene, view=view)


@np.errstate(all="ignore")
def _borrowed(plane: Plane, scene: Scene) -> Plane:
    """The same plane, with the share that it holds of this scene's path."""
    if np.array_equal(plane.origin, scene.plane.origin):
        return scene.plane
    path: Array = scene.selected.trajectory.params
    path = path[:: 1 + len(path) // 500]
    moves = path[(np.abs(path) < 1e100).all(axis=1)] - path[0]
    whole = (moves**2).sum()
    return replace(plane, share=float(((moves @ plane.basis.T) ** 2).sum() / whole) if whole else 1)


def _widest(axis: Axis, others: Sequence[Axis]) -> Axis:
    """A range that holds those of all the axes that measure the same thing."""
    same = [other for other in others if other.label == axis.label]
    ranges = [other.range for other in same if other.scale == same[0].scale]
    return replace(same[0], range=(min(r[0] for r in ranges), max(r[1] for r in ranges)))
