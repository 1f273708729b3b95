"""A small landscape over the map, since the large one is hidden behind it."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, Qt
from PySide6.QtWidgets import QWidget

from gdstudio.figures.map_preview import backdrop
from gdstudio.figures.marks import Mark
from gdstudio.figures.scene import Scene
from gdstudio.gui.plotting.canvas import Canvas
from gdstudio.gui.worker import Worker

_NEAR = 40  # pixels from the pointer at which it gives way


class MapInset(Canvas):
    def __init__(self, parent: QWidget, worker: Worker) -> None:
        super().__init__("map inset", worker)
        self.setParent(parent)
        self.setAccessibleName("Preview on the landscape")
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot.showAxes(False)
        self.plot.layout.setContentsMargins(3, 3, 3, 3)
        self._scene: Scene | None = None

    def preview(self, scene: Scene, marks: Sequence[Mark]) -> None:
        if scene is not self._scene:
            self._scene = scene
            self.display(backdrop(scene), scene.palette)
            self.box.setBorder(scene.palette.muted)
        self.overlays["preview"] = marks
        self.show()
        self.box.update()

    def stand_clear(self, area: QRect, across: float, down: float) -> None:
        """Take a top corner of the map's area, and the other one if the pointer comes near."""
        width, height = max(150, area.width() // 3), max(110, area.height() // 3)
        left = self.isHidden() or self.x() < area.center().x()
        from_its_side = across if left else area.width() - across
        if down < 1.3 * height + _NEAR and from_its_side < width + _NEAR:
            left = not left
        top = area.top() + area.height() // 10  # below the colour key
        self.setGeometry(area.left() + 6 if left else area.right() - 6 - width, top, width, height)
