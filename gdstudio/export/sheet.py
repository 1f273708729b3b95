"""Laying out one plot or the overview on a page, in pixels from the top left."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Page
from matplotlib.transforms import Affine2D

from gdstudio.export.drawing import Panel, letters, sample
from gdstudio.export.legend import SAMPLE, Legend, entries_of
from gdstudio.export.lettering import FONT, LINE, font, house_style, shortened, width_of, wrapped
from gdstudio.figures.marks import Figure, Playhead
from gdstudio.figures.plots import columns_of
from gdstudio.figures.scene import Scene
from gdstudio.figures.viewport import Viewport
from gdstudio.work import Work

_EDGE = 10  # around the page
_SPILL = 16  # to the right of a plot, for half of its last tick's label


class Slide(NamedTuple):
    scene: Scene
    columns: list[list[Figure]]
    note: str = ""


class Cell(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class Sheet:
    """Given the `deck` that its scene is part of, it leaves the room that any of them needs."""

    def __init__(
        self, scene: Scene, name: str, size: tuple[float, float], deck: Sequence[Slide] = ()
    ) -> None:
        deck = deck or [Slide(scene, columns_of(name, scene))]
        self.scene, self._index = scene, [slide.scene for slide in deck].index(scene)
        # Type is 7 points in a column, 8.6 on a page and 9.75 on a slide.
        self.point = float(np.interp(size[0], [3.5, 6, 7, 10], [0.54, 0.66, 0.66, 0.75]))
        self.width, self.height = (72 * inches / self.point for inches in size)
        self.panels: list[Panel] = []
        with house_style():
            self.page = Page(size, dpi=96, facecolor=scene.palette.ground)
            self.canvas = FigureCanvasAgg(self.page)
            shares = Affine2D().scale(1 / self.width, -1 / self.height).translate(0, 1)
            self._pixels = shares + self.page.transFigure
            top, bottom = self._notes(deck), self._legend(deck)
            body = Cell(_EDGE, top, self.width - _EDGE, bottom - top)
            for stack, cells in self._stacks(deck, body):
                self._stack(stack, cells)

    def survey(self) -> Work[None]:
        """Compute each panel's field, as sharp as it gets."""
        for panel in self.panels:
            field = panel.figure.field
            for relief in field.survey(panel.viewport, 1.0) if field else ():
                panel.relief = relief or panel.relief
                yield

    def draw(self, playhead: Playhead) -> Work[Page]:
        yield from self.survey()
        with house_style():
            for panel in self.panels:
                for artist in (*panel.still(playhead), *panel.moving(playhead)):
                    panel.axes.add_artist(artist)
            self.page.add_artist(self.caption(playhead))
        return self.page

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

    def _notes(self, deck: Sequence[Slide]) -> float:
        """Write the note below the caption, and say where the plots may begin."""
        notes = [wrapped(slide.note, self.width - 2 * _EDGE, 4) for slide in deck]
        for row, line in enumerate(notes[self._index]):
            self._write(line, _EDGE, _EDGE + 27 + row * LINE, self.scene.palette.ink)
        rows = max(map(len, notes))
        return _EDGE + 18 + LINE * rows + 5 * bool(rows)

    def _legend(self, deck: Sequence[Slide]) -> float:
        """Write the legend, and say where the plots must end."""
        legends = []
        for scene, columns, _ in deck:
            entries = entries_of(scene, [figure for column in columns for figure in column])
            legends.append(Legend(entries, self.width - _EDGE, 0.27 * self.height))
        top, mine = self.height - 6 - max(one.height for one in legends), legends[self._index]
        for x, y, entry in mine.places:
            line = sample(entry, _EDGE / 2 + x, top + y, self.point)
            line.set_transform(self._pixels)
            self.page.add_artist(line)
            self._write(
                entry.text, _EDGE / 2 + x + SAMPLE, top + y, self.scene.palette.ink, mine.size
            )
        return top - 4

    def _stacks(
        self, deck: Sequence[Slide], body: Cell
    ) -> list[tuple[list[list[Figure]], list[Cell]]]:
        """Panels that stand above each other, each with its figure on every slide, and their room.

        The overview's side plots go beside the landscape on a wide page, and else below it.
        """
        main, *rest = (
            [[slide.columns[i][j] for slide in deck] for j in range(len(column))]
            for i, column in enumerate(deck[0].columns)
        )
        x, y, width, height = body
        if not rest:
            parts = [(main, body)]
        elif self.width > self.height:
            parts = [(main, body._replace(width=0.57 * width))]
            parts += [(rest[0], Cell(x + 0.57 * width, y, 0.43 * width, height))]
        else:
            parts, each = [(main, body._replace(height=0.6 * height))], width / len(rest[0])
            for i, panel in enumerate(rest[0]):
                parts.append(([panel], Cell(x + i * each, y + 0.6 * height, each, 0.4 * height)))
        return [
            (stack, [Cell(x, y + i * h / len(stack), w, h / len(stack)) for i in range(len(stack))])
            for stack, (x, y, w, h) in parts
        ]

    def _stack(self, stack: list[list[Figure]], cells: list[Cell]) -> None:
        palette, frames, left = self.scene.palette, [], 0.0
        for figures, cell in zip(stack, cells, strict=True):
            titles = [wrapped(f.title, cell.width - 80) for f in figures]
            across = [wrapped(f.x.label, cell.width - 80) for f in figures]
            above = 8 + LINE * max(map(len, titles))
            height = cell.height - above - 24 * figures[0].x.ticked - LINE * max(map(len, across))
            up = [wrapped(f.y.label, height + 16) for f in figures]
            for figure, lines in zip(figures, up, strict=True):
                for guess in range(int(cell.width) - 130, int(cell.width), 20):  # not yet known
                    ticks = Viewport.of(figure, guess, height).ticks()[1]
                    widest = max((width_of(text, FONT - 1) + 11 for _, text in ticks), default=0)
                    left = max(left, LINE * len(lines) + widest)
            texts = titles[self._index], across[self._index], up[self._index]
            frames.append((figures[self._index], cell, above, max(height, 1.0), texts))

        for figure, cell, above, height, (title, x_label, y_label) in frames:
            x, y, width = cell.x + left, cell.y + above, max(cell.width - left - _SPILL, 1.0)
            bounds = np.divide(
                (x, self.height - y - height, width, height), (self.width, self.height) * 2
            )
            axes, viewport = self.page.add_axes(tuple(bounds)), Viewport.of(figure, width, height)
            self.panels.append(Panel(axes, figure, viewport, palette, self.point))
            indent = cell.x + min(left, 70)
            for row, line in enumerate(title[::-1]):
                self._write(line, indent, y - 11 - row * LINE, palette.ink)
            for lines, name, pad in (x_label, axes.xaxis, 23), (y_label, axes.yaxis, left):
                text, upright = "\n".join(lines), name is axes.yaxis
                face = font("".join(lines), FONT * self.point)
                name.set_label_text(
                    text, font=face, color=palette.muted, parse_math=False, va="top"
                )
                name.set_label_coords(*((-pad / width, 0.5) if upright else (0.5, -pad / height)))
