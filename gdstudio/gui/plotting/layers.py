"""Keeping what has been painted, so that a frame repaints only what moved."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QFont, QPainter, QPixmap

from gdstudio.figures.labels import Arrangement
from gdstudio.figures.marks import Figure, Label, Line, Mark, Playhead, alike
from gdstudio.figures.placing import AHEAD, Placed, place, strokes
from gdstudio.figures.viewport import Viewport
from gdstudio.gui.plotting.painting import blank, paint, paint_strokes


class _Trail:
    """A whole path, and the part of it up to the playhead, which playback only adds to.

    Only the area that the path covers is ever wiped or copied.
    """

    def __init__(self, whole: QPixmap, part: QPixmap) -> None:
        self._whole, self._part, self._count, self._area = whole, part, 0, QRect()

    def draw(self, line: Line, viewport: Viewport) -> None:
        self._wipe(self._whole)
        self._wipe(self._part)
        self.line, self.strokes = line, strokes(line, viewport)
        if len(points := self.strokes.segments.reshape(-1, 2)):
            low, high = points.min(axis=0) - line.width - 2, points.max(axis=0) + line.width + 2
            self._area = QRectF(QPointF(*low), QPointF(*high)).toAlignedRect()
        with QPainter(self._whole) as painter:
            paint_strokes(painter, self.strokes)

    def paint(self, painter: QPainter, until: int | None = None) -> None:
        pixmap = self._whole if until is None else self._until(until)
        painter.save()
        painter.setClipRect(self._area, Qt.ClipOperation.IntersectClip)
        painter.drawPixmap(0, 0, pixmap)
        painter.restore()

    def _until(self, step: int) -> QPixmap:
        count = self.strokes.count_until(step)
        if count == len(self.strokes.ends):
            return self._whole
        if count != self._count:
            if count < self._count or self.line.dash:  # a dash pattern cannot be added to
                self._wipe(self._part)
            with QPainter(self._part) as painter:
                paint_strokes(painter, self.strokes, self._count, count)
            self._count = count
        return self._part

    def _wipe(self, pixmap: QPixmap) -> None:
        self._count = 0
        with QPainter(pixmap) as painter:
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Source)
            painter.fillRect(self._area, Qt.GlobalColor.transparent)


class Layers:
    """The pictures for one viewport. A new figure keeps those whose marks are unchanged."""

    def __init__(self, viewport: Viewport, ratio: float, font: QFont) -> None:
        self.viewport, self.ratio, self.font = viewport, ratio, font
        self._figure: Figure | None = None
        self._relief: Sequence[Mark] = ()
        self._ground: QPixmap | None = None  # the relief, painted
        self._still = self._blank()
        self._placed: list[tuple[Mark, list[Placed]]] = []
        self._trails: list[_Trail] = []
        self._labels: Arrangement  # of the figure that was last painted

    def paint(
        self, painter: QPainter, figure: Figure, relief: Sequence[Mark], playhead: Playhead
    ) -> None:
        if figure is not self._figure or relief is not self._relief:
            self._compose(figure, relief)
        self.paint_marks(painter, figure.backdrop(playhead))
        painter.drawPixmap(0, 0, self._still)
        for kept, trail in zip(self._trails, figure.trails, strict=True):
            kept.paint(painter, trail.step_at(playhead))
        self.paint_marks(painter, figure.moving(playhead))

    def paint_marks(self, painter: QPainter, marks: Iterable[Mark]) -> None:
        paint(painter, (part for mark in marks for part in self._labels.place(mark)), self.font)

    def _blank(self) -> QPixmap:
        return blank(self.viewport.width, self.viewport.height, self.ratio)

    def _compose(self, figure: Figure, relief: Sequence[Mark]) -> None:
        """Paint all that stands still: the relief, the marks, the faint whole paths and labels."""
        self._keep_trails(figure)
        marks = [mark for mark in figure.marks if not isinstance(mark, Label)]
        self._placed = [(mark, self._place(i, mark)) for i, mark in enumerate(marks)]
        placed = [part for _, parts in self._placed for part in parts]
        paths = [trail.strokes for trail in self._trails]
        self._labels = Arrangement(figure, relief, self.viewport, [*paths, *placed])
        if relief is not self._relief:
            self._ground = self._painted(relief) if relief else None
        self._figure, self._relief = figure, relief

        if self._ground is None:
            self._still.fill(Qt.GlobalColor.transparent)
        with QPainter(self._still) as painter:
            if self._ground is not None:
                painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Source)
                painter.drawPixmap(0, 0, self._ground)
                painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceOver)
            paint(painter, placed, self.font)
            self.paint_marks(painter, (m for m in (*relief, *figure.marks) if isinstance(m, Label)))
            painter.setOpacity(AHEAD)
            for trail in self._trails:
                trail.paint(painter)

    def _painted(self, relief: Sequence[Mark]) -> QPixmap:
        """Without its labels, since they make way for the paths."""
        pixmap = self._blank()
        with QPainter(pixmap) as painter:
            self.paint_marks(painter, (mark for mark in relief if not isinstance(mark, Label)))
        return pixmap

    def _keep_trails(self, figure: Figure) -> None:
        unchanged = [
            next((old for old in self._trails if alike(old.line, trail.line)), None)
            for trail in figure.trails
        ]
        # A drag redraws paths on every frame, and fresh memory costs more than the drawing.
        spare = [old for old in self._trails if old not in unchanged]
        self._trails = []
        for kept, trail in zip(unchanged, figure.trails, strict=True):
            if kept is None:
                kept = spare.pop() if spare else _Trail(self._blank(), self._blank())
                kept.draw(trail.line, self.viewport)
            self._trails.append(kept)

    def _place(self, index: int, mark: Mark) -> list[Placed]:
        if index < len(self._placed) and alike(self._placed[index][0], mark):
            return self._placed[index][1]
        return place(mark, self.viewport)
