"""Drawing figures with matplotlib. One pixel of a mark is 1/96 of an inch."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path

from gdstudio.figures.marks import (
    Dash,
    Entry,
    Figure,
    Image,
    Mark,
    Playhead,
    Points,
    Text,
    outline_of,
)
from gdstudio.figures.palette import Palette
from gdstudio.figures.placing import AHEAD, Placed, Strokes, place, strokes
from gdstudio.figures.viewport import Viewport

POINT = 72 / 96  # points in a pixel
FONT = 13 * POINT


class Panel:
    """A figure on matplotlib axes, which stay in the data's own coordinates."""

    def __init__(self, axes: Axes, figure: Figure, palette: Palette) -> None:
        self.axes, self.figure = axes, figure
        self._order = 0.0
        axes.set_facecolor("none")
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(palette.faint)
        axes.tick_params(color=palette.faint, labelcolor=palette.muted, labelsize=FONT - 1)
        axes.set_xlabel(figure.x.label, color=palette.muted, size=FONT, parse_math=False)
        axes.set_ylabel(figure.y.label, color=palette.muted, size=FONT, parse_math=False)
        axes.set_title(figure.title, loc="left", color=palette.ink, size=FONT, parse_math=False)
        for axis, set_scale in (figure.x, axes.set_xscale), (figure.y, axes.set_yscale):
            if axis.scale.log:
                set_scale("function", functions=(axis.scale.forward, axis.scale.inverse))
        axes.set_autoscale_on(False)
        self.measure()

    def measure(self) -> None:
        """Set the ranges and ticks to suit the room that the axes have now."""
        size = np.array(self.axes.get_window_extent().size) * 96 / self.axes.figure.dpi
        self.viewport = Viewport.of(self.figure, *size.tolist())
        for axis, ticks in zip(
            (self.axes.xaxis, self.axes.yaxis), self.viewport.ticks(), strict=True
        ):
            axis.set_ticks([value for value, _ in ticks], [label for _, label in ticks])
        self.axes.set(xlim=self.viewport.x.range, ylim=self.viewport.y.range)

    def draw_frame(self, relief: Sequence[Mark], playhead: Playhead) -> None:
        figure = self.figure
        self.draw([*figure.backdrop(playhead), *relief, *figure.marks])
        trails = [(strokes(t.line, self.viewport), t.step_at(playhead)) for t in figure.trails]
        for placed, step in trails:
            self._strokes(placed, placed.count_until(step), None, AHEAD)
        for placed, step in trails:
            self._strokes(placed, 0, placed.count_until(step))
        self.draw(figure.moving(playhead))

    def draw(self, marks: Sequence[Mark]) -> None:
        for mark in marks:
            for placed in place(mark, self.viewport):
                self._draw(placed)

    def _draw(self, placed: Placed) -> None:
        match placed:
            case Strokes():
                self._strokes(placed, 0, None)
            case Points():
                x, y = self.viewport.to_data(placed.x, placed.y)
                self._add(self.axes.add_line(Line2D(x, y, **_marker(placed))))
            case Text():
                self._text(placed)
            case Image():
                x, y = self.viewport.to_data(*placed.box)
                extent = (x[0], x[1], y[1], y[0])
                smoothing = "bilinear" if placed.smooth else "nearest"
                self._add(
                    self.axes.imshow(
                        placed.pixels, extent=extent, aspect="auto", interpolation=smoothing
                    )
                )

    def _strokes(self, placed: Strokes, start: int, stop: int | None, fade: float = 1.0) -> None:
        points, style = placed.joined(start, stop), placed.style
        if len(points):
            line = Line2D(
                *self.viewport.to_data(*points.T),
                color=style.colour,
                linewidth=style.width * POINT,
                linestyle=_dashes(style.dash),
                alpha=style.opacity * fade,
                solid_capstyle="round",
            )
            self._add(self.axes.add_line(line))

    def _text(self, text: Text) -> None:
        x, y = self.viewport.to_data(text.x, text.y)
        artist = self.axes.text(
            float(x),
            float(y),
            text.text,
            color=text.colour,
            size=FONT - (2 if text.small else 0.5),
            ha=("left", "center", "right")[round(2 * text.align)],
            va="center_baseline",
            rotation=-text.angle,
            rotation_mode="anchor",
            parse_math=False,
            clip_on=True,
        )
        if text.halo:  # a box rather than an outline, which would turn the letters into paths
            artist.set_bbox(
                {"fc": text.halo, "ec": "none", "alpha": 0.7, "boxstyle": "round,pad=0.2"}
            )
        self._add(artist)

    def _add(self, artist: Artist) -> None:
        self._order += 0.001
        artist.set_zorder(self._order)
        artist.set_in_layout(False)


def sample(entry: Entry) -> Line2D:
    """What stands beside an entry's text in a legend."""
    if entry.symbol:
        return Line2D([], [], **_marker(Points((), (), entry.colour, 7, entry.symbol)))
    return Line2D(
        [], [], color=entry.colour, linestyle=_dashes(entry.dash), linewidth=1 + (not entry.dash)
    )


def _dashes(dash: Dash) -> Any:
    return (0, dash) if dash else "-"


def _marker(points: Points) -> dict[str, Any]:
    corners, size, marker = outline_of(points.symbol, points.angle), points.size, MarkerStyle("o")
    if corners is not None:
        marker = MarkerStyle(Path(np.vstack([corners, corners[:1]]) * (1, -1), closed=True))
        size *= 2 * np.abs(corners).max()  # matplotlib scales a path to fill the marker's size
    ring = points.symbol == "ring"
    return {
        "linestyle": "none",
        "marker": marker,
        "markersize": size * POINT,
        "markerfacecolor": "none" if ring else points.colour,
        "markeredgecolor": points.colour if ring else points.outline or "none",
        "markeredgewidth": (1.6 if ring else 1.2) * POINT,
        "alpha": points.opacity,
    }
