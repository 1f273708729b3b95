"""The Map tab, worked with the mouse."""

import numpy as np
import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from gdstudio.analysis.maps import DIVERGED
from gdstudio.experiment.view import MapAxes
from gdstudio.figures import map_field
from gdstudio.figures.map_colours import failures
from gdstudio.figures.marks import Text


@pytest.fixture
def grids(monkeypatch):
    """Every grid that is computed, on budgets that keep the tests short."""
    computed, compute = [], map_field.outcomes_of
    monkeypatch.setattr(map_field, "_BUDGETS", (0.01, 0.05))
    monkeypatch.setattr(map_field, "outcomes_of", lambda *a: computed.append(a[1]) or compute(*a))
    return computed


def click(user, x, y):
    spot = user.spot("map", x, y)
    QTest.mouseClick(user.canvas("map").viewport(), Qt.MouseButton.LeftButton, pos=spot)
    user.wait()


def test_the_painted_border_is_the_limit_and_nothing_is_computed_before_it_is_seen(user, grids):
    user.type("Steps", "300")
    assert not grids
    user.canvas("map")
    red = user.inked("map", failures(user.session.palette)[DIVERGED])
    limit = user.spot("map", 2 / 120.044, 3)
    assert abs(np.flatnonzero(red[limit.y(), :])[-1] - user.spot("map", 4 * 2 / 120.044, 3).x()) < 3
    assert red[limit.y(), limit.x() + 4 : limit.x() + 40].all()
    assert not red[limit.y(), limit.x() - 40 : limit.x() - 4].any()


def test_a_click_is_one_undoable_edit_that_leaves_the_map_alone(user, grids):
    user.type("Steps", "200")
    user.choose("Optimizer", "momentum")
    before = user.session.experiment
    user.canvas("map")
    computed = len(grids)
    click(user, 0.01, 0.5)
    assert user.session.training.rate == pytest.approx(0.01, rel=0.03)
    assert user.session.training.settings["momentum"] == pytest.approx(0.5, abs=0.01)
    user.press("Ctrl+Z")
    assert user.session.experiment == before
    assert len(grids) == computed


def test_adopting_a_start_keeps_the_range_and_the_map(user, grids):
    user.type("Steps", "50")
    user.canvas("map")
    user.choose("Map across", "start.w")
    user.choose("Map up", "start.b")
    computed = len(grids)
    click(user, 4, 7)
    assert user.session.training.start == pytest.approx({"w": 4, "b": 7}, abs=0.1)
    assert len(grids) == computed


def test_pointing_previews_a_run_without_editing(user, grids):
    before, canvas, pages = user.session.experiment, user.canvas("map"), user.window.plots.pages
    QTest.mouseMove(canvas.viewport(), user.spot("map", 0.03, 10))
    user.wait()
    assert user.find("Preview on the landscape")
    assert any("diverged" in mark.text for mark in canvas.overlays["map preview"])
    (line,) = pages["loss"].canvas.overlays["map preview"]
    assert line.y[0] == pytest.approx(777.5) and line.y[1] > line.y[0]
    QApplication.sendEvent(canvas, QEvent(QEvent.Type.Leave))
    assert not pages["loss"].canvas.overlays["map preview"] and pages["map"].inset.isHidden()
    assert user.session.experiment is before


def test_panning_recomputes_and_other_axes_drop_the_range(user, grids):
    user.type("Steps", "50")
    user.canvas("map")
    highest = grids[-1]["lr"].max()
    user.drag_on("map", (0.02, 5), (0.01, 5), (0.002, 5))
    assert grids[-1]["lr"].max() == pytest.approx(10 * highest, rel=0.1)
    user.choose("Map up", "batch")
    assert set(grids[-1]["batch"]) == {1, 2, 3, 4}
    user.choose("Map across", "batch")  # the pickers swap
    assert list(grids[-1]) == ["batch", "lr"] and "map" not in user.session.view.ranges
    user.choose("Optimizer", "newton")  # which has no rate
    assert list(grids[-1]) == ["start.w", "start.b"]


def test_a_question_hides_the_map(user, grids):
    user.session.look(concealed=True)
    before, canvas = user.session.experiment, user.canvas("map")
    click(user, 0.01, 10)
    assert not grids and user.session.experiment is before
    assert all(isinstance(mark, Text) for mark in canvas.figure.marks)


def test_the_colour_key_stands_above_the_runs_and_holding_the_range_keeps_it(user, grids):
    user.type("Steps", "200")
    user.choose("Optimizer", "momentum")
    canvas, before = user.canvas("map"), user.session.experiment
    user.session.look(map=MapAxes("lr", "momentum"), ranges={"map": ((0.001, 0.1), (0.0, 0.5))})
    user.wait()
    assert grids[-1]["momentum"].max() == pytest.approx(0.5, abs=0.03)
    click(user, 0.01, 0.52)
    assert user.session.experiment is before
    user.window.plots.pages["map"].hold_range()
    assert user.session.view.ranges["map"][1] == pytest.approx((0, 0.5))
    assert canvas.figure.y.range[1] > 0.52
