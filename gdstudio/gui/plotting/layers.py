"""Keeping what has been painted, so that a frame repaints only what moved."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QFont, QPainter, QPixmap

from gdstudio.figures.marks import Figure, Line, Mark, Playhead, alike
from gdstudio.figures.placing import AHEAD, Placed, place, strokes
from gdstudio.figures.viewport import Viewport
from gdstudio.gui.plotting.painting import blank, paint, paint_strokes


class _Trail:
    """A whole path, and the part of it up to the playhead, which playback only adds to.

    Only the area that the path covers is ever wiped or copied.
    """

    def __init__(self, whole: QPixmap, part: QPixmap) -> None:
        self._whole, self._part, self._count, self._area = whole, part, 0, QRect()

    def draw(self, line: Line, viewport: Viewport) -> "_Trail":
        self._wipe(self._whole)
        self._wipe(self._part)
        self.line, self._strokes = line, strokes(line, viewport)
        if len(points := self._strokes.segments.reshape(-1, 2)):
            low, high = points.min(axis=0) - line.width - 2, points.max(axis=0) + line.width + 2
            self._area = QRectF(QPointF(*low), QPointF(*high)).toAlignedRect()
        with QPainter(self._whole) as painter:
            paint_strokes(painter, self._strokes)
        return self

    def paint(self, painter: QPainter, until: int | None = None) -> None:
        count = None if until is None else self._strokes.count_until(until)
        whole = count is None or count == len(self._strokes.ends)
        if count is not None and not whole and count != self._count:
            if count < self._count or self.line.dash:  # a dash pattern cannot be added to
                self._wipe(self._part)
            with QPainter(self._part) as adding:
                paint_strokes(adding, self._strokes, self._count, count)
            self._count = count
        painter.save()
        painter.setClipRect(self._area, Qt.ClipOperation.IntersectClip)
        painter.drawPixmap(0, 0, self._whole if whole else self._part)
        painter.restore()

    def _wipe(self, pixmap: QPixmap) -> None:
        self._count = 0
        with QPainter(pixmap) as painter:
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Source)
            painter.fillRect(self._area, Qt.GlobalColor.transparent)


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
            kept.paint(painter, trail.step_at(playhead))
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
                trail.paint(painter)
        return still

    def _place(self, index: int, mark: Mark) -> tuple[Mark, list[Placed]]:
        if index < len(self._placed) and alike(self._placed[index][0], mark):
            return self._placed[index]
        return mark, place(mark, self.viewport)
