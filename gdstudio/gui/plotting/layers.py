"""Keeping what has been painted, so that a frame repaints only what moved."""

from collections.abc import Sequence

from PySide6.QtGui import QFont, QPainter, QPixmap

from gdstudio.figures.marks import Figure, Line, Mark, Playhead, alike
from gdstudio.figures.placing import AHEAD, Placed, place, strokes
from gdstudio.figures.viewport import Viewport
from gdstudio.gui.plotting.painting import blank, paint, paint_strokes


class _Trail:
    """A whole path, and the part of it up to the playhead, which playback only adds to."""

    def __init__(self, whole: QPixmap, part: QPixmap) -> None:
        self.whole, self._part, self._count = whole, part, 0

    def draw(self, line: Line, viewport: Viewport) -> "_Trail":
        self.line, self.strokes = line, strokes(line, viewport)
        self._count = len(self.strokes.ends)  # more than any part, which is then drawn afresh
        self.whole.fill("transparent")
        with QPainter(self.whole) as painter:
            paint_strokes(painter, self.strokes)
        return self

    def until(self, step: int) -> QPixmap:
        count = self.strokes.count_until(step)
        if count == len(self.strokes.ends):
            return self.whole
        if count != self._count:
            if count < self._count or self.line.dash:  # a dash pattern cannot be added to
                self._part.fill("transparent")
                self._count = 0
            with QPainter(self._part) as painter:
                paint_strokes(painter, self.strokes, self._count, count)
            self._count = count
        return self._part


class Layers:
    """The pictures for one viewport. A new figure keeps those whose marks are unchanged."""

    def __init__(self, viewport: Viewport, ratio: float, font: QFont) -> None:
        self.viewport, self.ratio, self.font = viewport, ratio, font
        self._relief: tuple[Sequence[Mark], QPixmap | None] = ((), None)
        self._placed: list[tuple[Mark, list[Placed]]] = []
        self._trails: list[_Trail] = []
        self._still: QPixmap | None = None
        self._shown: tuple[Figure | None, Sequence[Mark]] = (None, ())

    def blank(self) -> QPixmap:
        return blank(self.viewport.width, self.viewport.height, self.ratio)

    def paint(
        self, painter: QPainter, figure: Figure, relief: Sequence[Mark], playhead: Playhead
    ) -> None:
        if self._still is None or self._shown[0] is not figure or self._shown[1] is not relief:
            self._still, self._shown = self._compose(figure, relief), (figure, relief)
        self.paint_marks(painter, figure.backdrop(playhead))
        painter.drawPixmap(0, 0, self._still)
        for kept, trail in zip(self._trails, figure.trails, strict=True):
            painter.drawPixmap(0, 0, kept.until(trail.step_at(playhead)))
        self.paint_marks(painter, figure.moving(playhead))

    def paint_marks(self, painter: QPainter, marks: Sequence[Mark]) -> None:
        paint(
            painter, (placed for mark in marks for placed in place(mark, self.viewport)), self.font
        )

    def _compose(self, figure: Figure, relief: Sequence[Mark]) -> QPixmap:
        """Everything that stands still: the relief, the marks and the faint whole paths."""
        if self._relief[0] is not relief:
            self._relief = (relief, self.blank())
            with QPainter(self._relief[1]) as painter:
                self.paint_marks(painter, relief)
        self._placed = [self._place(i, mark) for i, mark in enumerate(figure.marks)]
        unchanged = [
            next((old for old in self._trails if alike(old.line, trail.line)), None)
            for trail in figure.trails
        ]
        # A drag redraws paths on every frame, and fresh memory costs more than the drawing.
        spare = [old for old in self._trails if old not in unchanged]
        self._trails = [
            old
            or (spare.pop() if spare else _Trail(self.blank(), self.blank())).draw(
                trail.line, self.viewport
            )
            for old, trail in zip(unchanged, figure.trails, strict=True)
        ]
        still = self._still or self.blank()
        still.fill("transparent")
        with QPainter(still) as painter:
            if relief and self._relief[1]:
                painter.drawPixmap(0, 0, self._relief[1])
            paint(painter, (part for _, placed in self._placed for part in placed), self.font)
            painter.setOpacity(AHEAD)
            for trail in self._trails:
                painter.drawPixmap(0, 0, trail.whole)
        return still

    def _place(self, index: int, mark: Mark) -> tuple[Mark, list[Placed]]:
        if index < len(self._placed) and alike(self._placed[index][0], mark):
            return self._placed[index]
        return mark, place(mark, self.viewport)
