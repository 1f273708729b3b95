import os
import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, QSize, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from gdstudio.experiment.view import View
from gdstudio.figures.camera import Camera, Still
from gdstudio.figures.marks import Axis
from gdstudio.figures.mesh import Mesh
from gdstudio.figures.viewport import Viewport
from gdstudio.gui.plotting import solid_page


@pytest.fixture
def without_opengl(monkeypatch):
    monkeypatch.setattr(solid_page, "probe", lambda: "this display offers no OpenGL")


def surface(user):
    """Which pixels have the surface's muted blues and greys."""
    pixels = user.pixels("3d")
    return (np.ptp(pixels, axis=-1) < 60) & (pixels.min(axis=-1) > 110) & (pixels[..., 0] < 225)


def test_the_tab_shows_a_surface_and_paths_and_leaves_the_window_alone(user):
    handle = user.window.winId()
    assert surface(user).mean() > 0.15
    assert user.inked("3d", user.session.palette.run(3)).sum() > 300
    assert user.window.winId() == handle
    assert user.window.plots.pages["3d"].note.isVisible() == isinstance(solid_page.probe(), str)
    assert user.inked("landscape", user.session.palette.run(3)).sum() > 300


def test_without_pyopengl_the_probe_says_so(qapp, monkeypatch):
    monkeypatch.setitem(sys.modules, "OpenGL", None)
    monkeypatch.delitem(sys.modules, "gdstudio.gui.plotting.opengl", raising=False)
    assert solid_page.probe.__wrapped__() == "PyOpenGL is not installed"


def test_if_opengl_fails_later_the_still_takes_over_and_says_why(user, monkeypatch):
    class Lost:
        def picture(self, *_):
            raise RuntimeError("OpenGL has stopped answering")

    monkeypatch.setattr(solid_page, "probe", Lost)
    assert surface(user).mean() > 0.15
    assert "stopped answering" in user.window.plots.pages["3d"].note.text()


def test_opengl_is_not_imported_until_the_tab_is_opened(tmp_path):
    script = (
        "import sys\n"
        "from gdstudio.gui.launch import application\n"
        "app = application()\n"
        "from gdstudio.gui.window import MainWindow\n"
        "window = MainWindow(); window.show()\n"
        "while not window.session.worker.idle: app.processEvents()\n"
        "window.close_now()\n"
        "print(window.session.settled, 'OpenGL' in sys.modules)"
    )
    homes = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(tmp_path))
    ran = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | homes, capture_output=True
    )
    assert ran.stdout.split() == [b"True", b"False"], ran.stderr


@pytest.mark.usefixtures("without_opengl")
def test_dragging_keys_and_the_wheel_move_the_camera_and_a_double_click_resets_it(user):
    canvas, before, (azimuth, elevation, _) = user.canvas("3d"), surface(user), View().camera
    area, middle = canvas.viewport(), QPoint(200, 150)
    user.drag(area, middle, middle + QPoint(50, 0), middle + QPoint(100, 25))
    assert user.session.view.camera == pytest.approx((azimuth - 40, elevation + 10, 1))
    assert (surface(user) != before).mean() > 0.04

    turned, plain = surface(user).mean(), Qt.KeyboardModifier.NoModifier
    spot, buttons, phase = QPointF(middle), Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(spot, spot, QPoint(), QPoint(0, -360), buttons, plain, phase, False)
    QApplication.sendEvent(area, wheel)
    zoom = user.session.view.camera[2]
    assert zoom < 0.8 and surface(user).mean() == pytest.approx(turned * zoom**2, rel=0.15)

    QTest.keyClicks(canvas, "a" + "w" * 20)
    assert user.session.view.camera == pytest.approx((azimuth - 30, 90, zoom))
    QTest.mouseDClick(area, Qt.MouseButton.LeftButton, pos=middle)
    assert user.session.view.camera == View().camera
    assert np.array_equal(surface(user), before)
    assert "3d" not in user.session.view.ranges and not user.session.history.canUndo()


@pytest.mark.usefixtures("without_opengl")
def test_paths_follow_the_playhead_and_edits_and_the_surface_follows_the_problem(user):
    orange = user.session.palette.run(3)
    at_14, valley = user.inked("3d", orange).sum(), surface(user)
    user.press("Left", times=10)
    assert 0 < user.inked("3d", orange).sum() < 0.6 * at_14
    user.type("Learning rate", "0.0001")
    assert user.inked("3d", orange).sum() < 0.2 * at_14
    user.click("Standardize inputs")
    assert (surface(user) != valley).mean() > 0.04


def test_opengl_draws_what_the_still_does(qapp):
    renderer = solid_page.probe()
    if isinstance(renderer, str):
        pytest.skip(renderer)
    x, y = np.meshgrid(*[np.linspace(-1, 1, 60)] * 2)
    colours = np.dstack([127 * (x + 1), 127 * (y + 1), 0 * x + 200, 0 * x + 255]).astype(np.uint8)
    mesh, camera = Mesh(0.4 + 0.4 * np.sin(3 * x + y), colours, [], []), Camera(-50, 20, 1)
    viewport = Viewport(Axis("", (-2, 2)), Axis("", (-1, 2)), 201, 150)
    still = list(Still(mesh, camera).survey(viewport, 1.5))[-1][0].pixels[..., :3].astype(int)
    drawn = renderer.picture(mesh, camera, viewport.box, QSize(201, 150), "#000000").pixels
    assert still.any(axis=-1).mean() > 0.1
    assert (abs(drawn[..., :3] - still).max(axis=-1) > 6).mean() < 0.005
