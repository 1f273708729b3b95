"""A page with its caption, plots and legend. Places are in pixels from the top left."""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Page
from matplotlib.transforms import Affine2D

from gdstudio.export.drawing import Panel, letters
from gdstudio.export.layout import Cell, Frame, frames_of
from gdstudio.export.legend import Legend, entries_of
from gdstudio.export.lettering import FONT, font, house_style, shortened, wrapped
from gdstudio.export.options import Options
from gdstudio.figures.marks import Figure, Playhead
from gdstudio.figures.placing import LINE
from gdstudio.figures.plots import columns_of
from gdstudio.figures.scene import Scene
from gdstudio.figures.viewport import Viewport
from gdstudio.work import Work

_EDGE = 10  # around the page
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


class Slide(NamedTuple):
    scene: Scene
    columns: list[list[Figure]]
    note: str = ""


class Sheet:
    """One slide of a deck. It leaves the room that any of them needs, so that nothing jumps."""

    def __init__(self, deck: Sequence[Slide], options: Options, index: int = 0) -> None:
        self.scene, size = deck[index].scene, options.inches
        # Type is 7 points in a column, 8.6 on a page and 9.75 on a slide.
        self.point = float(np.interp(size[0], [3.5, 6, 7, 10], [0.54, 0.66, 0.66, 0.75]))
        self.width, self.height = (72 * inches / self.point for inches in size)
        by_column = zip(*(slide.columns for slide in deck), strict=True)
        columns = [list(zip(*column, strict=True)) for column in by_column]
        with house_style():
            self.page = Page(size, dpi=options.resolution, facecolor=self.scene.palette.ground)
            self.page.patch.set_visible(options.ground != "transparent")
            self.canvas = FigureCanvasAgg(self.page)
            shares = Affine2D().scale(1 / self.width, -1 / self.height).translate(0, 1)
            self._pixels = shares + self.page.transFigure
            top, bottom = self._note(deck, index), self._legend(deck, index)
            body = Cell(_EDGE, top, self.width - _EDGE, bottom - top)
            frames = frames_of(columns, index, body, wide=self.width > self.height)
            self.panels = [self._panel(frame) for frame in frames]

    @classmethod
    def of(cls, scene: Scene, options: Options) -> "Sheet":
        scene = options.grounded(scene)
        return cls([Slide(scene, columns_of(options.figure, scene))], options)

    def survey(self) -> Work[None]:
        """Compute each panel's field, as sharp as it gets."""
        for panel in self.panels:
            field = panel.figure.field
            for relief in field.survey(panel.viewport, 1.0) if field else ():
                panel.relief = relief or panel.relief
                yield

    def draw(self) -> Work[Page]:
        yield from self.survey()
        playhead = self.scene.view.playhead
        with house_style():
            for panel in self.panels:
                for artist in (*panel.still(playhead), *panel.moving(playhead)):
                    panel.axes.add_artist(artist)
            self.page.add_artist(self.caption(playhead))
        return self.page

    def save(self, file: Path | BinaryIO, kind: str) -> Work[None]:
        page = yield from self.draw()
        yield
        with house_style():
            page.savefig(file, format=kind, metadata=_UNDATED.get(kind))

    def caption(self, playhead: Playhead) -> Artist:
        whole = self.scene.caption(playhead, any(panel.figure.timed for panel in self.panels))
        text = shortened(whole, self.width - 2 * _EDGE, FONT + 1, bold=True)
        made = letters(text, self.scene.palette.ink, (FONT + 1) * self.point, bold=True)
        made.set(x=_EDGE, y=_EDGE + 7, transform=self._pixels, figure=self.page)
        return made

    def _write(self, text: str, x: float, y: float, colour: str, size: float = FONT) -> None:
        made = letters(text, colour, size * self.point)
        made.set(x=x, y=y, transform=self._pixels)
        self.page.add_artist(made)

    def _note(self, deck: Sequence[Slide], index: int) -> float:
        """Write the note below the caption, and say where the plots may begin."""
        notes = [wrapped(slide.note, self.width - 2 * _EDGE, 4) for slide in deck]
        for row, line in enumerate(notes[index]):
            self._write(line, _EDGE, _EDGE + 27 + row * LINE, self.scene.palette.ink)
        rows = max(map(len, notes))
        return _EDGE + 18 + LINE * rows + 5 * bool(rows)

    def _legend(self, deck: Sequence[Slide], index: int) -> float:
        """Write the legend, and say where the plots must end."""
        legends = []
        for scene, columns, _ in deck:
            entries = entries_of(scene, [figure for column in columns for figure in column])
            legends.append(Legend(entries, self.width - _EDGE, 0.27 * self.height))
        left, top = _EDGE / 2, self.height - 6 - max(legend.height for legend in legends)
        mine, palette = legends[index], self.scene.palette
        for x, y, entry in mine.places:
            line = mine.sample(
                entry, left + x, top + y, self.point, bold=entry.colour in palette.runs
            )
            line.set_transform(self._pixels)
            self.page.add_artist(line)
            self._write(entry.text, left + x + mine.indent, top + y, palette.ink, mine.size)
        return top - 4

    def _panel(self, frame: Frame) -> Panel:
        (x, y, width, height), palette = frame.cell, self.scene.palette
        bottom = 1 - (y + height) / self.height
        axes = self.page.add_axes(
            (x / self.width, bottom, width / self.width, height / self.height)
        )
        for row, line in enumerate(reversed(frame.title)):
            self._write(line, x - max(frame.margin - 70, 0), y - 11 - row * LINE, palette.ink)
        for axis, lines in (axes.xaxis, frame.x_label), (axes.yaxis, frame.y_label):
            text, face = "\n".join(lines), font("".join(lines), FONT * self.point)
            axis.set_label_text(text, font=face, color=palette.muted, parse_math=False, va="top")
        axes.xaxis.set_label_coords(0.5, -23 / height)
        axes.yaxis.set_label_coords(-frame.margin / width, 0.5)
        viewport = Viewport.of(frame.figure, width, height)
        return Panel(axes, frame.figure, viewport, palette, self.point)
