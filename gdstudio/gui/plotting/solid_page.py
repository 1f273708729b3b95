"""The 3D tab. OpenGL draws its surface where it can, and the worker does where it cannot."""

from dataclasses import astuple, replace
from functools import cache, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QPointF, QSizeF, Qt, qInstallMessageHandler
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent

from gdstudio.experiment.view import View
from gdstudio.figures.camera import Camera
from gdstudio.figures.marks import Figure
from gdstudio.figures.mesh import Mesh, meshes
from gdstudio.figures.solid import Plan
from gdstudio.figures.viewport import Viewport
from gdstudio.gui.plotting.page import PlotPage
from gdstudio.gui.plotting.slices import SliceBar
from gdstudio.gui.session import Session
from gdstudio.gui.widgets import label
from gdstudio.gui.worker import Job, Priority

if TYPE_CHECKING:
    from gdstudio.gui.plotting.opengl import Renderer

_HELP = "Drag or press W, A, S, D to orbit. Scroll or press +, − to zoom. Double-click to reset."
_KEYS = {  # the turn, the tilt and the zoom
    "a": (10, 0, 1),
    "d": (-10, 0, 1),
    "w": (0, 5, 1),
    "s": (0, -5, 1),
    "+": (0, 0, 1.2),
    "=": (0, 0, 1.2),
    "-": (0, 0, 1 / 1.2),
}
_TURN = 0.4  # degrees for a pixel of dragging


@cache
def probe() -> "Renderer | str":
    """The OpenGL renderer, or why there is none."""
    handler = qInstallMessageHandler(lambda *_: None)  # the tab says it, in plainer words
    try:
        from gdstudio.gui.plotting.opengl import Renderer

        return Renderer()
    except ModuleNotFoundError:
        return "PyOpenGL is not installed"
    except RuntimeError as error:
        return str(error)
    except Exception:  # what PyOpenGL raises for a missing library depends on the system
        return "the system's OpenGL could not be loaded"
    finally:
        qInstallMessageHandler(handler)


class SolidPage(PlotPage):
    def __init__(self, name: str, session: Session) -> None:
        self._grip: QPointF | None = None  # where the pointer last was in a drag
        super().__init__(name, session)
        self.note = label(role="hint")
        self.note.setContentsMargins(10, 2, 10, 4)
        self.note.hide()
        self.layout_.addWidget(self.note)
        self.layout_.insertWidget(0, SliceBar(session))
        self.camera = Camera.of(*session.view.camera)
        self._wanted: Plan | None = None
        self._shown: tuple[Plan, Mesh] | None = None
        self._failure = ""
        canvas = self.canvas
        canvas.setStatusTip(_HELP)
        canvas.setAccessibleDescription(_HELP)
        canvas.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        canvas.plot.showAxes(False)
        canvas.plot.layout.setContentsMargins(0, 0, 0, 0)
        canvas.installEventFilter(self)
        canvas.viewport().installEventFilter(self)
        canvas.viewport().setCursor(Qt.CursorShape.OpenHandCursor)
        canvas.box.sigResized.connect(self._draw)

    def refresh(self) -> None:
        scene, old = self.session.scene, self._wanted
        stale = not old or old.scene is not scene
        if scene and stale and self.isVisible() and self.plot.applies(scene.study):
            self._wanted = plan = Plan(scene)
            if self._grip is None:
                self.camera = Camera.of(*scene.view.camera)
            if not (old and old.subject == plan.subject):
                work = meshes(plan.field, plan.top.box)
                job = Job(work, Priority.LANDSCAPES, partial(self._show, plan))
                self.session.worker.submit("mesh", job)
            if self._shown and self._shown[0].subject == plan.subject:
                self._show(plan, self._shown[1])
        self._follow()

    def _show(self, plan: Plan, mesh: Mesh) -> None:
        """The last whole picture stays until the heights for a new one have come."""
        if self._wanted and self._wanted.subject == plan.subject:
            plan = self._wanted  # it has the same heights, and newer paths
        self._shown = plan, mesh
        self._draw()

    def _draw(self) -> None:
        if not self._shown:
            return
        plan, mesh = self._shown
        self.scene = plan.scene
        figure = self._with_opengl(plan.figure(mesh, self.camera), mesh, plan.scene.palette.ground)
        self.canvas.display(figure, plan.scene.palette)
        self.strip.display(figure.title, list(figure.key))

    def _with_opengl(self, figure: Figure, mesh: Mesh, ground: str) -> Figure:
        renderer = self._failure or probe()
        if not isinstance(renderer, str):
            view = Viewport.of(figure, self.canvas.box.width(), self.canvas.box.height())
            size = (QSizeF(view.width, view.height) * self.devicePixelRatioF()).toSize()
            try:
                picture = renderer.picture(mesh, self.camera, view.box, size, ground)
                return replace(figure, field=None, marks=[picture, *figure.marks])
            except RuntimeError as error:
                renderer = self._failure = str(error)
        self.note.setText(f"A still rendering, redrawn after each turn: {renderer}.")
        self.note.show()
        return figure

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Orbit and zoom, in place of the canvas's own panning."""
        if isinstance(event, QMouseEvent):
            self._mouse(event)
        elif isinstance(event, QWheelEvent):
            self._move(0, 0, 1.15 ** (event.angleDelta().y() / 120))
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            if not (move := _KEYS.get(event.text().lower())):
                return False
            self._move(*move)
        else:
            return False
        return True

    def _mouse(self, event: QMouseEvent) -> None:
        before = self._grip
        self._grip = event.position() if event.buttons() & Qt.MouseButton.LeftButton else None
        if event.type() == QEvent.Type.MouseButtonDblClick:
            self._grip = None
            self.session.look(camera=View().camera)
        elif before is not None:
            way = event.position() - before
            self._move(-_TURN * way.x(), _TURN * way.y(), 1)

    def _move(self, turn: float, tilt: float, zoom: float) -> None:
        old = self.camera
        self.camera = Camera.of(old.azimuth + turn, old.elevation + tilt, old.zoom * zoom)
        if self._grip is None:
            self.session.look(camera=astuple(self.camera))
        else:  # telling the session would redraw every other plot, so that waits for the release
            self._draw()
