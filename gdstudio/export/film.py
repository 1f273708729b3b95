"""The frames of an animation. What stands still is drawn once."""

from collections.abc import Iterator
from itertools import chain, groupby

import numpy as np
from numpy.typing import NDArray

from gdstudio.errors import InputError
from gdstudio.experiment.timeline import Timeline
from gdstudio.export.lettering import house_style
from gdstudio.export.options import Options
from gdstudio.export.sheet import Sheet
from gdstudio.figures.scene import Scene
from gdstudio.work import Work

Pixels = NDArray[np.uint8]  # rows, columns, RGBA


def playheads_of(scene: Scene, options: Options) -> list[float]:
    """Where the playhead is in each frame."""
    timeline = Timeline(scene.study, scene.view.unit, scene.view.selected)
    first, last = options.first, timeline.resolved(options.last)
    if first > last:
        raise InputError(f"The animation starts too late: the runs end at {scene.moment(None)}.")
    if options.pacing == "even":
        between = map(timeline.snapped, np.linspace(first, last, options.frames).tolist())
    else:
        shares = np.linspace(timeline.to_share(first), timeline.to_share(last), options.frames)
        between = map(timeline.from_share, shares.tolist())
    return [first, *[min(max(at, first), last) for at in between][1:-1], last]


class Film:
    def __init__(self, scene: Scene, options: Options) -> None:
        self.playheads, self.sheet = playheads_of(scene, options), Sheet.of(scene, options)

    def prepare(self) -> Work[None]:
        page, canvas = self.sheet.page, self.sheet.canvas
        yield from self.sheet.survey()
        # A backdrop lies behind all else, so a panel with one has nothing that stands still.
        self._restless = [p for p in self.sheet.panels if p.figure.backdrop(self.playheads[0])]
        with house_style():
            for panel in self.sheet.panels:
                for artist in () if panel in self._restless else panel.still(self.playheads[0]):
                    panel.axes.add_artist(artist)
            canvas.draw()  # type: ignore[no-untyped-call]
        self._still = canvas.copy_from_bbox(page.bbox)  # type: ignore[no-untyped-call]

    def frame(self, playhead: float) -> Pixels:
        """The pixels last only until the next frame is drawn."""
        renderer = self.sheet.canvas.renderer
        renderer.restore_region(self._still)
        with house_style():
            for panel in self.sheet.panels:
                below = panel.still(playhead) if panel in self._restless else ()
                for artist in chain(below, panel.moving(playhead)):
                    artist.draw(renderer)
            self.sheet.caption(playhead).draw(renderer)
        return np.asarray(renderer.buffer_rgba())

    def shots(self) -> Iterator[tuple[Pixels, range]]:
        """Each different picture, with the numbers of the frames that show it."""
        done = 0
        for playhead, same in groupby(self.playheads):
            frames = range(done, done + len(list(same)))
            yield self.frame(playhead), frames
            done = frames.stop
