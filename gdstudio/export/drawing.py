"""Turning marks into matplotlib's artists. `point` is the size in points of one of their pixels."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib import text as mpl_text
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path

from gdstudio.export.lettering import FONT, font, plain, width_of, wrapped
from gdstudio.figures.labels import Arrangement
from gdstudio.figures.marks import HALO, Figure, Image, Mark, Playhead, Points, Text, outline_of
from gdstudio.figures.palette import Palette
from gdstudio.figures.placing import AHEAD, LINE, Strokes, place, strokes
from gdstudio.figures.viewport import Viewport


class Panel:
    """A figure on matplotlib axes, whose lines stay in the data's own coordinates."""

    def __init__(
        self, axes: Axes, figure: Figure, viewport: Viewport, palette: Palette, point: float
    ) -> None:
        self.axes, self.figure, self.viewport, self.point = axes, figure, viewport, point
        self.relief: Sequence[Mark] = ()
        self._trails = [strokes(trail.line, viewport) for trail in figure.trails]
        for axis, set_scale in (figure.x, axes.set_xscale), (figure.y, axes.set_yscale):
            if axis.scale.log:
                set_scale("function", functions=(axis.scale.forward, axis.scale.inverse))
        all_ticks = viewport.ticks() if figure.x.ticked else ([], [])
        for side, ticks in zip((axes.xaxis, axes.yaxis), all_ticks, strict=True):
            labels = [label for _, label in ticks]
            face = font("".join(labels), (FONT - 1) * point)
            side.set_ticks([value for value, _ in ticks], labels, font=face, parse_math=False)
            side.set_zorder(0)
        axes.tick_params(color=palette.faint, labelcolor=palette.muted, length=4 * point)
        axes.tick_params(pad=3 * point, width=point)
        axes.spines[:].set(visible=False, color=palette.faint, linewidth=point, zorder=0)
        axes.spines[["left", "bottom"]].set_visible(any(all_ticks))
        axes.set(xlim=viewport.x.range, ylim=viewport.y.range, facecolor="none")

    def still(self, playhead: Playhead) -> Iterator[Artist]:
        """The lower layers. Only a backdrop makes them depend on the playhead."""
        yield from self._marks([*self.figure.backdrop(playhead), *self.relief, *self.figure.marks])
        for placed in self._trails:
            yield from self._strokes(placed, None, AHEAD)

    def moving(self, playhead: Playhead) -> Iterator[Artist]:
        for placed, trail in zip(self._trails, self.figure.trails, strict=True):
            yield from self._strokes(placed, placed.count_until(trail.step_at(playhead)))
        yield from self._marks(self.figure.moving(playhead))

    @cached_property
    def _labels(self) -> Arrangement:
        drawn = [part for mark in self.figure.marks for part in place(mark, self.viewport)]
        return Arrangement(self.figure, self.relief, self.viewport, [*self._trails, *drawn])

    def _marks(self, marks: Sequence[Mark]) -> Iterator[Artist]:
        for placed in (part for mark in marks for part in self._labels.place(mark)):
            match placed:
                case Strokes():
                    yield from self._strokes(placed, None)
                case Points():
                    x, y = self.viewport.to_data(placed.x, placed.y)
                    yield self._own(Line2D(x, y, **marker_style(placed, self.point)))
                case Text():
                    yield from self._text(placed)
                case Image():
                    yield self._image(placed)

    def _strokes(self, placed: Strokes, stop: int | None, fade: float = 1.0) -> Iterator[Artist]:
        points, style = placed.joined(0, stop), placed.style
        if len(points):
            yield self._own(
                Line2D(
                    *self.viewport.to_data(*points.T),
                    color=style.colour,
                    linewidth=style.width * self.point,
                    linestyle=(0, style.dash) if style.dash else "-",
                    alpha=style.opacity * fade,
                    solid_capstyle="round",
                )
            )

    def _image(self, image: Image) -> Artist:
        """Placed by shares of the axes, so that a logarithmic scale does not warp it."""
        (left, right), (top, bottom) = image.box
        width, height = self.viewport.width, self.viewport.height
        extent = (left / width, right / width, 1 - bottom / height, 1 - top / height)
        smoothing = "bilinear" if image.smooth else "nearest"
        artist = AxesImage(self.axes, extent=extent, origin="upper", interpolation=smoothing)
        artist.set(data=image.pixels, transform=self.axes.transAxes)
        return self._own(artist)

    def _text(self, text: Text) -> Iterator[Artist]:
        width, height = self.viewport.width, self.viewport.height
        size, x = FONT - (2.5 if text.small else 0.7), text.x
        lines = [text.text] if text.angle else wrapped(text.text, width - 14, 3, size)
        if not text.angle:  # keep it within the plot
            wide = max((width_of(line, size) for line in lines), default=0)
            x = min(max(x, text.align * wide + 3), width - (1 - text.align) * wide - 3)
        top = min(text.y, height - 8 - LINE * (len(lines) - 1)) if lines[1:] else text.y
        for row, line in enumerate(lines):
            artist = letters(line, text.colour, size * self.point, text.align, -text.angle)
            artist.set(x=x / width, y=1 - (top + row * LINE) / height)
            artist.set_transform(self.axes.transAxes)
            if text.halo:  # a box rather than an outline, which would turn the letters into paths
                artist.set_bbox(
                    {"fc": text.halo, "ec": "none", "alpha": HALO, "boxstyle": "round,pad=0.18"}
                )
            yield self._own(artist)

    def _own(self, artist: Artist) -> Artist:
        """Ready to be added to the axes, or drawn at once. Equal depths keep their order."""
        artist.set_figure(self.axes.figure)
        artist.axes, artist.zorder = self.axes, 1
        artist.set_clip_box(self.axes.bbox)
        if not artist.is_transform_set():
            artist.set_transform(self.axes.transData)
        return artist


def letters(
    text: str, colour: str, size: float, align: float = 0, angle: float = 0, bold: bool = False
) -> mpl_text.Text:
    return mpl_text.Text(
        text=plain(text),
        color=colour,
        fontproperties=font(plain(text), size, bold),
        horizontalalignment=("left", "center", "right")[round(2 * align)],
        verticalalignment="center_baseline",
        rotation=angle,
        rotation_mode="anchor",
        parse_math=False,
    )


def marker_style(points: Points, point: float) -> dict[str, Any]:
    corners, size, marker = outline_of(points.symbol, points.angle), points.size, MarkerStyle("o")
    if corners is not None:
        marker = MarkerStyle(Path(np.vstack([corners, corners[:1]]) * (1, -1), closed=True))
        size *= 2 * np.abs(corners).max()  # matplotlib scales a path to fill the marker's size
    ring = points.symbol == "ring"
    return {
        "linestyle": "none",
        "marker": marker,
        "markersize": size * point,
        "markerfacecolor": "none" if ring else points.colour,
        "markeredgecolor": points.colour if ring else points.outline or "none",
        "markeredgewidth": (1.6 if ring else 1.2) * point,
        "alpha": points.opacity,
    }
